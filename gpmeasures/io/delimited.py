"""Delimited text and workbooks as grids: data frames of unparsed cells."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from pathlib import Path

import pandas as pd
lazy import python_calamine as calamine

from gpmeasures.dataset import cells
from gpmeasures.errors import GpmeasuresError
from gpmeasures.io import excel, provenance
from gpmeasures.io.text import get_format_suffix, read_text

#: The number of rows searched for a header, which may follow titles and comments.
MAX_HEADER_ROWS = 200
WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods")
SEPARATORS = "\t;,|"
#: The maximum number of cells in a line of a list.
MAX_COLUMNS = 1_000


def find_header_row(
    rows: Iterable[Sequence[str]], is_header: Callable[[Sequence[str]], bool]
) -> int | None:
    """Return the index of the first header among the first `MAX_HEADER_ROWS` rows, or None."""
    candidates = enumerate(islice(rows, MAX_HEADER_ROWS))
    return next((index for index, row in candidates if is_header(row)), None)


def detect_separator(line: str, separators: str = SEPARATORS) -> str:
    sniffer = csv.Sniffer()
    sniffer.preferred = list(separators)
    return sniffer.sniff(_mask_quoted_text(line), separators).delimiter


def is_quoted(line: str, separator: str) -> bool:
    """Return whether cells may be quoted. TSV is only if its header is, as in R's exports."""
    return separator != "\t" or bool(re.fullmatch(r'"[^"]*"(\t.*)?\s*', line))


def parse_grid(
    text: str, separator: str, has_quotes: bool, line_offset: int = 0, width: int | None = None
) -> pd.DataFrame:
    """Parse `text`, indexing rows from `line_offset`. `width` defaults to the first line's."""
    try:
        grid = pd.read_csv(
            io.StringIO(text),
            sep=separator,
            header=None,
            names=list(range(width)) if width else None,
            dtype="str",
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=has_quotes,
            quoting=csv.QUOTE_MINIMAL if has_quotes else csv.QUOTE_NONE,
        )
    except pd.errors.ParserError as error:
        # The parser numbers the lines of this block, not those of the file.
        message = re.sub(
            r"(line|row) (\d+)", lambda n: f"{n[1]} {int(n[2]) + line_offset}", str(error)
        )
        raise GpmeasuresError(message) from None
    grid.index += line_offset
    return grid if separator == "\t" else grid.apply(excel.unescape_formulas)


def read_worksheets(path: Path, include_hidden: bool = False) -> list[pd.DataFrame]:
    """Return a grid of typed cells per worksheet, with the counting options in `attrs`."""
    # pandas.read_excel cannot tell which sheets are hidden.
    with path.open("rb") as file, calamine.load_workbook(file) as workbook:
        sheets = {
            sheet.name: _build_grid(workbook.get_sheet_by_name(sheet.name))
            for sheet in workbook.sheets_metadata
            if sheet.typ == calamine.SheetTypeEnum.WorkSheet
            and (
                include_hidden
                or sheet.visible == calamine.SheetVisibleEnum.Visible
                or sheet.name == provenance.WORKSHEET
            )
        }
    options = sheets.pop(provenance.WORKSHEET, None)
    if options is not None and not options.empty:
        for grid in sheets.values():
            provenance.set_counting_options(grid, json.loads("".join(options[0])))
    return list(sheets.values())


def read_list_grid(path: Path, encoding: str, min_columns: int = 1) -> pd.DataFrame:
    """Return the result of `read_typed_list_grid` with every cell as a string."""
    return read_typed_list_grid(path, encoding, min_columns).astype("str")


def read_typed_list_grid(path: Path, encoding: str, min_columns: int = 1) -> pd.DataFrame:
    """Read a list, indexed by line number, without comments, empty rows or empty columns.

    A cell is a stripped string, unless a workbook types it as a number. Terms may contain commas,
    so a comma is a separator only in CSV or if `min_columns` > 1.
    """
    is_workbook = path.suffix.lower() in WORKBOOK_SUFFIXES
    if is_workbook:
        grid = max(read_worksheets(path), key=len, default=pd.DataFrame())
    else:
        is_csv = get_format_suffix(path) == ".csv"
        grid = _parse_list_grid(
            read_text(path, encoding), SEPARATORS if is_csv or min_columns > 1 else "\t;", is_csv
        )
    grid = grid.set_axis(pd.Index(grid.index + 1, name=cells.LINE_INDEX_NAME))
    texts = grid.apply(cells.convert_to_strings)
    is_filled = texts != ""
    if not is_filled.any(axis=None):
        return pd.DataFrame({0: []}, dtype="str")
    grid = grid.where(grid.apply(cells.find_numbers), texts) if is_workbook else texts
    texts = texts.loc[is_filled.any(axis="columns"), is_filled.any()]
    # A tag map may have the tag #, with another cell beside it.
    is_comment = texts.iloc[:, 0].str.match("#.") | (texts.sum(axis="columns") == "#")
    grid = grid.loc[texts.index[~is_comment], texts.columns]
    return grid.set_axis(range(grid.shape[1]), axis="columns")


def _build_grid(sheet: calamine.CalamineSheet) -> pd.DataFrame:
    # A workbook stores an integer as a float, whose text would end in ".0".
    rows = [
        [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row]
        for row in sheet.to_python(skip_empty_area=False)
    ]
    return pd.DataFrame(rows, dtype=object)


def _parse_list_grid(text: str, separators: str, is_csv: bool) -> pd.DataFrame:
    """Parse with a separator that occurs in at least half of the lines, so titles are ignored."""
    lines = text.split("\n")
    content_lines = [
        line for line in lines[:MAX_HEADER_ROWS] if line.strip() and line[0] != "#"
    ] or [""]
    sample = list(map(_mask_quoted_text, content_lines))
    common = "".join(
        candidate
        for candidate in separators
        if 2 * sum(candidate in line for line in sample) >= len(sample)
    )
    separated_lines = [line for line in sample if all(candidate in line for candidate in common)]
    if common and separated_lines:
        separator = detect_separator(separated_lines[-1], common)
    else:
        separator = "," if is_csv else "\t"
    width = 1 + max(line.count(separator) for line in lines)
    if width > MAX_COLUMNS:
        raise GpmeasuresError(f"a line has {width:,} cells; the limit is {MAX_COLUMNS:,}")
    return parse_grid(text or "\n", separator, is_quoted(content_lines[0], separator), width=width)


def _mask_quoted_text(line: str) -> str:
    # Apostrophes are masked too, since the sniffer would treat them as quotes.
    return re.sub(r'"[^"\t]*"', "x", line).replace("'", "x")
