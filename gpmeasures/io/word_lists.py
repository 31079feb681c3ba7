"""Hand-written lists: stop words, lemmas, lexicons, dictionaries and labelled n-grams."""

import csv
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path

import pandas as pd

from gpmeasures.dataset.schema import find_standard_column
from gpmeasures.dataset.validation import normalize_table
from gpmeasures.errors import GpmeasuresError
from gpmeasures.io.delimited import find_header_row, read_list_grid, read_typed_list_grid
from gpmeasures.io.provenance import attach_sidecar
from gpmeasures.io.table_reader import NUMERIC_COLUMNS, MissingHeaderError, read_raw_table
from gpmeasures.io.text import prefix_errors_with_path
from gpmeasures.io.totals import TotalsFilter

WordSource = Iterable[str] | str | PathLike[str] | None
MappingSource = Mapping[str, str] | str | PathLike[str] | None

_NGRAM_HEADERS = (
    "ngram",
    "term",
    "terms",
    "expression",
    "candidate",
    "collocation",
    "form",
    "word",
)


def read_words(path: str | PathLike[str], encoding: str = "utf-8") -> tuple[str, ...]:
    """Read words that are separated by line ends, spaces or commas; `#` starts a comment."""
    with prefix_errors_with_path(Path(path)):
        lines = map(" ".join, read_list_grid(Path(path), encoding).to_numpy().tolist())
        words = re.findall(r'[^\s,;"]+', re.sub("#.*", "", "\n".join(lines)))
        if not words:
            raise GpmeasuresError("the list has no words")
        return tuple(words)


def load_words(source: WordSource, encoding: str = "utf-8") -> tuple[str, ...]:
    """Return the words of a file, a list, or a text that separates them by spaces or commas."""
    if isinstance(source, PathLike) or (isinstance(source, str) and _is_path(source)):
        return read_words(source, encoding)
    return tuple(source.replace(",", " ").split() if isinstance(source, str) else source or ())


def load_mapping(source: MappingSource, encoding: str = "utf-8") -> dict[str, str]:
    """Return the pairs of a file with two columns, or of a mapping."""
    return (
        read_pairs(source, encoding) if isinstance(source, str | PathLike) else dict(source or {})
    )


def read_pairs(path: str | PathLike[str], encoding: str = "utf-8") -> dict[str, str]:
    """Read lines of two words: a form and its lemma, or a tag and its Universal tag."""
    with prefix_errors_with_path(Path(path)):
        pairs: dict[str, str] = {}
        for line, *cells in read_list_grid(Path(path), encoding, 2).itertuples():
            row = list(filter(None, cells))
            row = row[0].split() if len(row) == 1 else row
            if len(row) != 2:
                raise GpmeasuresError(f"line {line} has {len(row)} columns, but needs two")
            if pairs.setdefault(row[0], row[1]) != row[1]:
                raise GpmeasuresError(f"line {line}: {row[0]} is already {pairs[row[0]]}")
        return pairs


def read_entries(
    path: str | PathLike[str], encoding: str = "utf-8", raw_columns: Collection[str] = ()
) -> pd.DataFrame:
    """Read a table with an `ngram` column, or a headerless list with one n-gram per line.

    The second column of a list is `label`. The columns in `raw_columns` are not parsed.
    """
    path = Path(path)
    with prefix_errors_with_path(path):
        try:
            frame = read_raw_table(path, encoding)
            names = [find_standard_column(name) for name in frame.columns]
            if "ngram" not in names and "l1" not in names:
                # The first column has a custom name such as `term`, or the row is not a header.
                if names[0] or not {"label", "rating"} & set(names):
                    raise MissingHeaderError
                frame = frame.rename(columns={frame.columns[0]: "ngram"})
        except MissingHeaderError, csv.Error:
            frame = TotalsFilter().drop_totals(select_entry_columns(read_list_grid(path, encoding)))
        return attach_sidecar(parse_entries(frame, raw_columns), path)


def read_columns(path: Path, names: Mapping[str, Sequence[str]], encoding: str) -> pd.DataFrame:
    """Read the columns `names`, a mapping from each name to its alternative headers.

    The first two are required. Without a header, they are the first two columns of the file.
    """
    aliases = {alias: name for name, others in names.items() for alias in (name, *others)}
    required = list(names)[:2]

    def resolve_aliases(row: Iterable[object]) -> list[str]:
        return [aliases.get(str(cell).casefold().replace(" ", "_"), "") for cell in row]

    grid = read_typed_list_grid(path, encoding, len(required))
    rows = grid.itertuples(index=False)
    index = find_header_row(rows, lambda row: set(required) <= set(resolve_aliases(row)))
    if index is None:
        return _select_columns(grid, required).astype("str")
    table = _select_columns(grid[index + 1 :], resolve_aliases(grid.iloc[index]))
    return table.astype({name: "str" for name in table.columns if name not in NUMERIC_COLUMNS})


def parse_entries(frame: pd.DataFrame, raw_columns: Collection[str] = ()) -> pd.DataFrame:
    """Return the rows that have an `ngram`, with all columns parsed except `raw_columns`."""
    if frame.empty:
        raise GpmeasuresError("the list has no entries")
    entries = normalize_table(frame)
    for header in frame.columns:
        if (name := find_standard_column(str(header)) or "") in raw_columns:
            entries[name] = frame[header]
    if "ngram" not in entries:
        raise GpmeasuresError("the column ngram is missing")
    return entries[entries["ngram"] != ""]


def select_entry_columns(grid: pd.DataFrame) -> pd.DataFrame:
    """Return the `ngram` and judgement columns of a list, without its optional header."""
    index: int | None = 0
    if grid.empty or grid.iloc[0].iloc[0].casefold() not in _NGRAM_HEADERS:
        index = find_header_row(grid.itertuples(index=False), _is_entry_header)
    if index is None:
        return _select_columns(grid, ["ngram", "label"])
    names = _find_judgement_names(grid.iloc[index].tolist())
    headers = ["ngram", *names] if any(names) else ["ngram", "label"]
    return _select_columns(grid[index + 1 :], headers)


def _is_entry_header(row: Sequence[str]) -> bool:
    return find_standard_column(row[0]) == "ngram" or any(_find_judgement_names(row))


def _find_judgement_names(row: Sequence[str]) -> list[str]:
    """Return "label", "rating" or "" for each cell after the first."""
    names = (find_standard_column(cell) or "" for cell in row[1:])
    return [name if name in ("label", "rating") else "" for name in names]


def _select_columns(grid: pd.DataFrame, headers: Sequence[str]) -> pd.DataFrame:
    """Return the first column under each non-empty name in `headers`."""
    indexes = {name: headers.index(name) for name in headers[: grid.shape[1]] if name}
    return grid[list(indexes.values())].set_axis(list(indexes), axis="columns")


def _is_path(text: str) -> bool:
    return Path(text).is_file() or bool(re.fullmatch(r"[^,]*\w\.[a-z]{2,4}", text, re.IGNORECASE))
