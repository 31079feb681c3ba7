"""Reading candidate tables from Parquet, workbooks and delimited text."""

import io
import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, time, timedelta
from functools import reduce
from importlib import resources
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
lazy from pyarrow import parquet

from gpmeasures.dataset import cells
from gpmeasures.dataset.schema import COUNT_COLUMNS, TERMINALS, find_standard_column
from gpmeasures.dataset.terminals import require_columns
from gpmeasures.dataset.validation import validate_table
from gpmeasures.errors import GpmeasuresError, format_truncated_list, warn
from gpmeasures.io.delimited import (
    MAX_HEADER_ROWS,
    SEPARATORS,
    WORKBOOK_SUFFIXES,
    detect_separator,
    find_header_row,
    is_quoted,
    parse_grid,
    read_worksheets,
)
from gpmeasures.io.provenance import attach_sidecar, merge_counting_options, set_counting_options
from gpmeasures.io.records import has_text_column
from gpmeasures.io.text import get_format_suffix, iter_text_blocks, prefix_errors_with_path
from gpmeasures.io.totals import TotalsFilter

#: The batch size of `iter_batches`, for delimited text and for Parquet.
BATCH_BYTES = 2**24
BATCH_ROWS = 200_000

_UNBATCHED = 2**28
_DATE_TYPES = (date, time, timedelta)
_MISSING_HEADER_MESSAGE = (
    "found no header with columns such as ngram, f_a, f_b, f_ab and N, "
    "separated by tabs, commas or semicolons"
)
TABLE_SUFFIXES = (*WORKBOOK_SUFFIXES, ".parquet", ".tsv", ".csv", ".ds")
#: The standard columns that are parsed as numbers. A workbook's numbers stay typed in them.
NUMERIC_COLUMNS = (*TERMINALS, "label", "rating", "chance", "fold", "source_frequency")


class MissingHeaderError(GpmeasuresError):
    """A file has no table header. It may still be a valid list."""


@dataclass(frozen=True, eq=False)
class ValidatedTable:
    """A validated table, which `load_table` returns without validating it again."""

    rows: pd.DataFrame


TableSource = ValidatedTable | pd.DataFrame | str | PathLike[str]
TableSources = TableSource | Sequence[TableSource]


def read_table(path: str | PathLike[str], encoding: str = "utf-8") -> pd.DataFrame:
    """Read and validate a candidate table.

    Args:
        path: A Parquet file, a workbook (xlsx, xls, ods), or delimited text such as TSV or CSV,
            which may be compressed (gz, xz, bz2).
        encoding: The encoding of delimited text. A byte-order mark overrides it.

    Returns:
        One row per candidate, with canonical column names.
    """
    return read_table_with_line_numbers(path, encoding).reset_index(drop=True)


def read_table_with_line_numbers(
    path: str | PathLike[str], encoding: str = "utf-8"
) -> pd.DataFrame:
    """Read and validate a table, indexed by line number so that errors can name the line."""
    with prefix_errors_with_path(Path(path)):
        return attach_sidecar(validate_table(read_raw_table(Path(path), encoding)), Path(path))


def read_raw_table(path: Path, encoding: str) -> pd.DataFrame:
    """Return the unvalidated rows below the header, without a row of totals."""
    return TotalsFilter().drop_totals(
        pd.concat(_iter_frames(path, encoding, _UNBATCHED, _UNBATCHED))
    )


def iter_batches(path: Path, encoding: str) -> Iterator[pd.DataFrame]:
    """Yield validated batches of a table that need not fit in memory."""
    totals_filter = TotalsFilter()
    frames = _iter_frames(path, encoding, BATCH_BYTES, BATCH_ROWS)
    with prefix_errors_with_path(path):
        for batch_index, frame in enumerate(map(totals_filter.drop_totals, frames)):
            if len(frame) or not batch_index:
                table = validate_table(frame)
                totals_filter.add_batch(table)
                yield attach_sidecar(table, path)


def iter_raw_frames(path: Path) -> Iterator[pd.DataFrame]:
    """Yield unvalidated rows in small batches; for a workbook, each table, hidden or not."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return _iter_worksheet_tables(path, include_hidden=True)
    return _iter_frames(path, "utf-8", 2**21, 2**15)


def is_table(path: Path, encoding: str, text_column: str | None = None) -> bool:
    """Return whether `path` has a table extension, or a header with three count columns."""
    # A table with the text column is a corpus of records.
    if get_format_suffix(path) in (".csv", ".tsv") and path.is_file():
        return not (text_column or has_text_column(path, encoding, None))
    if get_format_suffix(path) in TABLE_SUFFIXES or not path.is_file():
        return get_format_suffix(path) in TABLE_SUFFIXES
    try:
        with prefix_errors_with_path(path):
            _, text = next(iter_text_blocks(path, encoding, 2**16), (1, ""))
    except GpmeasuresError:
        return False
    rows = _split_lines(text.split("\n")[:MAX_HEADER_ROWS])
    return find_header_row(rows, _has_count_columns) is not None


def sample_table() -> pd.DataFrame:
    """Return the embedded sample table: Wikipedia trigrams, labelled by membership in WordNet."""
    with resources.as_file(
        resources.files("gpmeasures") / "samples/wikipedia-trigrams.tsv"
    ) as path:
        return read_table(path)


def load_table(source: TableSources) -> pd.DataFrame:
    """Return a validated table from a data frame, a file, or a sequence to concatenate."""
    if isinstance(source, ValidatedTable):
        return source.rows
    if isinstance(source, str | PathLike):
        return read_table_with_line_numbers(source)
    if isinstance(source, pd.DataFrame) or not isinstance(source, Sequence):
        return validate_table(source)
    if not source:
        raise GpmeasuresError("the list of tables is empty")
    if len(source) == 1:
        return load_table(source[0])
    tables = [load_table(table) for table in source]
    return set_counting_options(validate_table(pd.concat(tables)), merge_counting_options(tables))


def split_sources(
    source: TableSources, encoding: str, text_column: str | None = None
) -> tuple[Sequence[Any], bool]:
    """Return `source` as a sequence, and whether its items are corpus files rather than tables."""
    sources = [source] if isinstance(source, str) or not isinstance(source, Sequence) else source
    corpus_paths = [
        item
        for item in sources
        if isinstance(item, str | PathLike) and not is_table(Path(item), encoding, text_column)
    ]
    if 0 < len(corpus_paths) < len(sources):
        raise GpmeasuresError(
            f"{corpus_paths[0]} is no table; pass tables or a corpus, but not both"
        )
    return sources, bool(corpus_paths)


def select_label_column(table: pd.DataFrame, column: str, name: str = "label") -> pd.DataFrame:
    """Return `table` with `column` replacing the column `name`, which is label or rating."""
    if column == "label":
        return table
    require_columns(table, [column])
    if column == "rating":
        return table.drop(columns="label", errors="ignore")
    return table.drop(columns=name, errors="ignore").rename(columns={column: name})


def _iter_frames(
    path: Path, encoding: str, batch_bytes: int, batch_rows: int
) -> Iterator[pd.DataFrame]:
    if path.suffix.lower() == ".parquet":
        return _iter_parquet_frames(path, batch_rows)
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return islice(_iter_worksheet_tables(path), 1)
    return _iter_delimited_frames(path, encoding, batch_bytes)


def _iter_parquet_frames(path: Path, batch_rows: int) -> Iterator[pd.DataFrame]:
    first_row = 1
    with parquet.ParquetFile(path, pre_buffer=False) as file:
        is_large = file.metadata.num_rows > batch_rows
        for batch in file.iter_batches(batch_rows) if is_large else [file.read()]:
            frame = _convert_index_to_columns(batch.to_pandas())
            frame.index += first_row
            first_row += len(frame)
            yield frame


def _convert_index_to_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """Return `frame` with its index levels as columns, except row numbers and copies of columns.

    Unnamed levels of strings are the words, if no column has them.
    """
    columns: dict[Hashable, Any] = {}
    unnamed_words = []
    has_words = _find_known_columns([*frame.index.names, *frame.columns]) & {"ngram", "l1"}
    for position, name in enumerate(frame.index.names):
        level = pd.Series(frame.index.get_level_values(position))
        if name is None and not has_words and pd.api.types.is_string_dtype(level):
            unnamed_words.append(cells.convert_to_strings(level))
        elif name is not None or not pd.api.types.is_integer_dtype(level):
            columns[f"level_{position}" if name is None else name] = level
    if unnamed_words:
        columns["ngram"] = reduce(lambda first, second: first + " " + second, unnamed_words)
    frame = frame.reset_index(drop=True)
    for name in reversed(columns):
        if name not in frame.columns:
            frame.insert(0, name, columns[name])
    return frame


def _find_known_columns(row: Iterable[object]) -> set[str | None]:
    return {find_standard_column(str(cell).strip().strip('"')) for cell in row} - {None}


def _split_lines(lines: Iterable[str]) -> list[list[str]]:
    return [[] if line.startswith("#") else re.split(f"[{SEPARATORS}]", line) for line in lines]


def _has_count_columns(row: Sequence[str]) -> bool:
    return len(_find_known_columns(row) & set(COUNT_COLUMNS)) >= 3


def _locate_table_header(rows: Iterable[Sequence[str]]) -> int:
    index = find_header_row(rows, lambda row: len(_find_known_columns(row)) >= 2)
    if index is None:
        raise MissingHeaderError(_MISSING_HEADER_MESSAGE)
    return index


def _iter_delimited_frames(path: Path, encoding: str, batch_bytes: int) -> Iterator[pd.DataFrame]:
    blocks = iter_text_blocks(path, encoding, batch_bytes)
    stream = io.StringIO(next(blocks, (1, ""))[1])
    lines = list(islice(stream, MAX_HEADER_ROWS))
    header_index = _locate_table_header(_split_lines(lines))
    header = lines[header_index]
    separator = detect_separator(header)
    has_quotes = is_quoted(header, separator)
    first_block = (header_index + 2, "".join(lines[header_index + 1 :]) + stream.read())
    blocks = chain([first_block], blocks)
    for line, text in blocks:
        # A quoted line break may span blocks.
        while has_quotes and text.count('"') % 2 and (next_block := next(blocks, None)):
            text += next_block[1]
        yield _apply_header(parse_grid(header + text, separator, has_quotes, line - 2))


def _iter_worksheet_tables(path: Path, include_hidden: bool = False) -> Iterator[pd.DataFrame]:
    has_table = False
    for grid in read_worksheets(path, include_hidden):
        with suppress(MissingHeaderError):
            table = _apply_header(grid.iloc[_locate_table_header(grid.to_numpy()) :])
            for index, (_, column) in enumerate(list(table.items())):
                table.isetitem(index, _infer_column_type(column).array)
            yield table
            has_table = True
    if not has_table:
        raise MissingHeaderError(_MISSING_HEADER_MESSAGE)


def _infer_column_type(column: pd.Series[Any]) -> pd.Series[Any]:
    """Convert a worksheet's column to numbers or strings, unless a numeric column mixes both."""
    name = find_standard_column(str(column.name))
    is_number = cells.find_numbers(column)
    if name == "ngram" and (dates := [cell for cell in column if isinstance(cell, _DATE_TYPES)]):
        warn(f"the spreadsheet has converted n-grams to dates: {format_truncated_list(dates)}")
    if name not in (None, *NUMERIC_COLUMNS) or not is_number.any():
        return column.astype("str")
    if not (is_number | (column == "")).all():
        return column if name else column.astype("str")
    numbers = pd.to_numeric(column.where(is_number))
    has_integers = not is_number.all() and column[is_number].infer_objects().dtype == "int64"
    return numbers.astype("Int64") if has_integers else numbers


def _apply_header(grid: pd.DataFrame) -> pd.DataFrame:
    """Name the columns by the first row, index by line number, and drop empty rows and columns."""
    is_filled = grid.apply(cells.convert_to_strings) != ""
    grid = grid.loc[is_filled.any(axis="columns"), is_filled.any()]
    headers = [
        name or f"column_{index + 1}"
        for index, name in enumerate(cells.convert_to_strings(grid.iloc[0]))
    ]
    table = grid.iloc[1:].set_axis(headers, axis="columns")
    return table.set_axis(pd.Index(table.index + 1, name=cells.LINE_INDEX_NAME))
