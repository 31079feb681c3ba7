"""Tables of strings, and their layout as aligned plain text.

The command line imports this module to print any error, so it must not load pandas.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rich.cells import cell_len
lazy import pandas as pd

_COLUMN_FORMATS = {
    "rank": ",",
    "score": ".6g",
    "rating": ".3g",
    "predicted": ".3g",
    "error": "+.2f",
}


class Grid(NamedTuple):
    """A table of formatted cells, independent of the output format."""

    headers: Sequence[str]
    rows: Sequence[Sequence[str]]


def build_frame_grid(title: str, frame: pd.DataFrame) -> Grid:
    """Return `frame` as a grid, with `title` as the header of its first column."""
    cells = [_format_column(str(name), column) for name, column in frame.items()]
    return Grid([title, *frame.columns[1:]], list(zip(*cells, strict=True)))


def format_columns(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Return `headers` and `rows` as left-aligned columns of plain text."""
    # Rich's tables would wrap or truncate a formula, and parse brackets in words as markup.
    cells = [[escape_unprintable(cell) for cell in row] for row in (headers, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(_pad_cell, row, widths, strict=True)).rstrip() for row in cells)


def escape_unprintable(text: str) -> str:
    """Escape unprintable characters, so that corpus text cannot send terminal control codes."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def _pad_cell(cell: str, width: int) -> str:
    return cell + " " * (width - cell_len(cell))


def _format_column(name: str, column: pd.Series) -> list[str]:
    def format_value(value: object) -> str:
        return format(value, _COLUMN_FORMATS.get(name, "g" if isinstance(value, float) else ""))

    values = zip(column.tolist(), column.isna().tolist(), strict=True)
    return ["" if is_missing else format_value(value) for value, is_missing in values]
