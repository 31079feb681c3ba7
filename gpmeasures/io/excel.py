"""Writing xlsx workbooks, and escaping text that a spreadsheet would run as a formula."""

import io
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
lazy import xlsxwriter

from gpmeasures.errors import GpmeasuresError
from gpmeasures.io import provenance
from gpmeasures.io.atomic import remove_on_termination

MAX_ROWS = 1_048_575
MAX_CELL_LENGTH = 32_767
_MAX_COLUMN_WIDTH = 120

# A cell that already starts with apostrophes gets one more, so that it round-trips.
_FORMULA_START = "'*[-=+@\t\r]"
_ESCAPED = f"^'({_FORMULA_START})"
_NUMBER = r"[-+]?[0-9]*\.?[0-9]+([eE][-+]?[0-9]+)?"


def escape_formulas(cells: pd.Series[str]) -> pd.Series[str]:
    return cells.mask(cells.str.match(_FORMULA_START) & ~cells.str.fullmatch(_NUMBER), "'" + cells)


def unescape_formulas(cells: pd.Series[str]) -> pd.Series[str]:
    return cells.str.replace(_ESCAPED, r"\1", regex=True)


def write_workbook(batches: Iterator[pd.DataFrame], path: Path) -> None:
    """Write `batches` to one worksheet, and their counting options to a hidden one."""
    tables = []
    for batch in batches:
        tables.append(batch)
        if sum(map(len, tables)) > MAX_ROWS:
            raise GpmeasuresError(
                f"xlsx holds {MAX_ROWS:,} rows, and there are more; write Parquet"
            )
    # XlsxWriter does not clean up on failure, so it gets a temporary directory and a buffer.
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory,
        remove_on_termination(Path(directory)),
    ):
        options = {"constant_memory": True, "nan_inf_to_errors": True, "tmpdir": directory}
        workbook = xlsxwriter.Workbook(buffer := io.BytesIO(), options)
        _write_worksheet(workbook, pd.concat(tables))
        if counting_options := tables[0].attrs.get(provenance.ATTRIBUTE):
            _write_hidden_text(workbook, provenance.WORKSHEET, counting_options)
        try:
            workbook.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
    path.write_bytes(buffer.getbuffer())


def _write_hidden_text(workbook: Any, name: str, text: str) -> None:
    sheet = workbook.add_worksheet(name)
    sheet.hide()
    for row, start in enumerate(range(0, len(text), MAX_CELL_LENGTH // 2)):
        sheet.write_string(row, 0, text[start : start + MAX_CELL_LENGTH // 2])


def _write_worksheet(workbook: Any, table: pd.DataFrame) -> None:
    sheet = workbook.add_worksheet()
    sheet.freeze_panes(1, 0)
    # A cell that is formatted as text remains text when it is edited.
    text_format = workbook.add_format({"num_format": "@"})
    for column, (name, values) in enumerate(table.items()):
        is_text = not pd.api.types.is_numeric_dtype(values) and name not in ("label", "rating")
        width = max(map(len, [str(name), *map(str, values[:200] if is_text else ())]))
        sheet.set_column(
            column,
            column,
            min(max(width + 2, 9), _MAX_COLUMN_WIDTH),
            text_format if is_text else None,
        )
    rows = table.astype(object).where(table.notna(), None).to_numpy()
    for row, row_values in enumerate([table.columns, *rows]):
        for column, value in enumerate(row_values):
            if isinstance(value, int | float):
                sheet.write_number(row, column, value)
            elif len(text := "" if value is None else str(value)) > MAX_CELL_LENGTH:
                raise GpmeasuresError(
                    f"an xlsx cell holds at most {MAX_CELL_LENGTH:,} characters; write CSV"
                )
            elif text:
                sheet.write_string(row, column, text)
