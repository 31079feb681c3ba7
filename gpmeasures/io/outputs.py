"""Output protection: no output replaces an input or a judgement, or is read back as a corpus."""

import csv
import filecmp
import hashlib
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from gpmeasures.dataset import cells
from gpmeasures.dataset.schema import find_standard_column
from gpmeasures.errors import GpmeasuresError, format_truncated_list
from gpmeasures.io.atomic import LOCK_NAME, PARTIAL_PREFIX, write_text
from gpmeasures.io.delimited import read_list_grid
from gpmeasures.io.provenance import SIDECAR_SUFFIX, attach_sidecar, get_counting_options
from gpmeasures.io.table_reader import TABLE_SUFFIXES, MissingHeaderError, iter_raw_frames
from gpmeasures.io.tbx import TBX_SUFFIX, is_tbx_path
from gpmeasures.io.text import get_format_suffix, prefix_errors_with_path
from gpmeasures.io.word_lists import select_entry_columns

#: The file that identifies a run, sweep or project, and all the files that belong to it.
_STORED_FILES = {
    "run.json": ("run.json", "rows.parquet", "result.json"),
    "sweep.json": ("sweep.json", "rows.parquet", "results.tsv"),
    "labels.sqlite": ("labels.sqlite", "candidates.parquet", "corpus.index"),
}
#: Formats that gpmeasures writes, and in which no corpus is stored.
_OUTPUT_SUFFIXES = (".xlsx", ".parquet", ".png", ".svg", TBX_SUFFIX, SIDECAR_SUFFIX)
#: The start of a space or an index, of a page of marked terms or a report, and of a table.
_OUTPUT_START = re.compile(
    rb'ARROW1\0|<!doctype html>\n<meta charset="utf-8">\n<title>Marked terms</title>'
    rb"|<!doctype html>(?s:.*) \xc2\xb7 gpmeasures</title>"
    rb"|(?:\xef\xbb\xbf)?(?:ngram[\t,](?:f_a|surface|label|rating|collocate)|group[\t,]ngram"
    rb"|document[\t,]left[\t,]match"
    rb"|compound[\t,](?:rank|source_frequency))[\t,\r\n]"
)
_JUDGEMENT_COLUMNS = ("label", "rating")
_KEY_COLUMNS = ("group", "compound", "ngram", "translation", "l1", "l2")
#: Computed columns of outputs, apart from those of a candidate table.
_COMPUTED_COLUMNS = r"(previous_)*score|rank|note|splits|frequency|neighbour|cosine"
#: Columns that `count` computes and that users also edit.
_EDITABLE_COLUMNS = ("surface", "type")
#: While these are unchanged, so is the computed value of an editable column.
_IDENTIFYING_COLUMNS = ("f_a", "f_ab", "N", "variants")
#: A custom column without gaps contains judgements only up to this many distinct values.
_MAX_DISTINCT_JUDGEMENTS = 12
_LABEL_PATTERN = r"(?i)[01]|yes|no|true|false|[ynx✓✔×]|[0-9]{1,2}([.,][0-9]+)?"
_OVERWRITE_REMEDY = "use another name, or pass `overwrite`"


def check_output(output: Path, inputs: object = ()) -> None:
    """Raise if `output` would replace a file of a run, sweep or project, or of `inputs`.

    `inputs` is any nesting of sequences. Its items that are not existing paths are ignored.
    """
    if _is_stored_file(output):
        raise GpmeasuresError(f"{output} belongs to a run, sweep or project; use another name")
    check_not_input(output, inputs)


def check_not_input(output: Path, inputs: object) -> None:
    """Raise if `output` is one of `inputs`, or a corpus file inside one of them."""
    if not output.is_file():
        return
    for path in iter_existing_paths(inputs):
        if path.is_dir() and not is_product_output(output):
            is_input = any(file.is_file() and file.samefile(output) for file in path.rglob("*"))
        else:
            is_input = path.samefile(output)
        if is_input:
            raise GpmeasuresError(f"{output} is an input; use another name for the output")


def check_judgements_kept(
    path: Path, replacement: Path | None = None, *, max_batches: int | None = None
) -> None:
    """Raise if `path` contains a judgement that the file `replacement` lacks.

    `max_batches` limits the rows read, for a preliminary check before a long computation.
    """
    if not path.is_file() or has_current_marker(path):
        return
    # A line of a page or a picture can look like a header, but nobody types labels into one.
    if get_format_suffix(path) in (".html", ".htm", ".svg") and is_product_output(path):
        return
    if replacement and filecmp.cmp(path, replacement, shallow=False):
        return
    is_glossary = get_format_suffix(path) in TABLE_SUFFIXES and get_marker_path(path).is_file()
    if (is_glossary or is_tbx_path(path)) and path.stat().st_size:
        raise GpmeasuresError(
            f"{path} may hold edits or judgements, since it is not an unchanged output of "
            f"gpmeasures; {_OVERWRITE_REMEDY}"
        )
    try:
        judgements = _read_judgements(path, _EDITABLE_COLUMNS if replacement else (), max_batches)
    except GpmeasuresError as error:
        if get_format_suffix(path) not in TABLE_SUFFIXES:
            return
        raise GpmeasuresError(
            f"{path} may hold judgements, but cannot be read ({error}); {_OVERWRITE_REMEDY}"
        ) from None
    if replacement and len(judgements):
        judgements = _find_lost_judgements(judgements, replacement)
    if len(judgements):
        columns = format_truncated_list(judgements["column"].unique())
        keys = format_truncated_list(judgements["key"].unique(), 3)
        raise GpmeasuresError(
            f"{path} holds {len(judgements):,} judgements that the new output lacks, under "
            f"{columns} ({keys}); "
            f"{_OVERWRITE_REMEDY}"
        )


def is_product_output(path: Path) -> bool:
    """Return whether gpmeasures wrote `path`, based on its name, its first bytes or its marker."""
    if path.name.lower().endswith(_OUTPUT_SUFFIXES) or _is_stored_file(path):
        return True
    if not path.is_file():
        return False
    with path.open("rb") as file:
        if _OUTPUT_START.match(file.read(1024)):
            return True
    return has_current_marker(path)


def has_current_marker(path: Path) -> bool:
    """Return whether `path` is unchanged since `write_marker` recorded its checksum."""
    marker = get_marker_path(path)
    return marker.is_file() and marker.read_bytes() == _hash_file(path).encode()


def is_auxiliary_file(path: Path) -> bool:
    """Return whether `path` is a marker, a lock, a partial output or in a count's shard cache."""
    return (
        path.name.startswith(PARTIAL_PREFIX)
        or path.name.endswith((".gpmeasures", LOCK_NAME, SIDECAR_SUFFIX))
        or path.parent.match(".*.work")
    )


def write_marker(path: Path, is_glossary: bool = False) -> None:
    """Record in a hidden file that `path` is an output, unless its content shows that.

    A glossary always gets a marker, by which later edits, such as deleted rows, are detected.
    """
    if is_glossary or not is_product_output(path):
        write_text(get_marker_path(path), _hash_file(path))


def write_text_output(path: Path, text: str | Iterable[str]) -> None:
    """Write text to a path that the user chose, so that it is never read back as a corpus."""
    check_output(path)
    write_text(path, text)
    write_marker(path)


def get_marker_path(path: Path) -> Path:
    return path.with_name(f".{path.name}.gpmeasures")


def _hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def iter_existing_paths(source: object) -> Iterator[Path]:
    """Yield the items of any nesting of sequences that are existing paths."""
    if isinstance(source, str | PathLike):
        if source and Path(source).exists():
            yield Path(source)
    elif isinstance(source, list | tuple):
        for item in source:
            yield from iter_existing_paths(item)


def _is_stored_file(path: Path) -> bool:
    if path.match("stored-texts/*/*") and (path.parents[2] / "labels.sqlite").is_file():
        return True
    return any(
        path.name in names and path.with_name(key).is_file() for key, names in _STORED_FILES.items()
    )


def _find_lost_judgements(old: pd.DataFrame, replacement: Path) -> pd.DataFrame:
    new = _read_judgements(replacement, old["column"].unique().tolist())
    # A computed cell was edited only if a row with the same counts has another value.
    old = old[~old["is_computed"] | _match_rows(old, new, ["key", "column", "counts"])]
    # A custom column that the output has too may be data from the input table.
    is_data = old["column"].isin(new["column"].unique()) & ~old["column"].isin(_JUDGEMENT_COLUMNS)
    old = old[~is_data | _match_rows(old, new, ["key"])]
    return old[~_match_rows(old, new, ["key", "column", "value"])]


def _match_rows(left: pd.DataFrame, right: pd.DataFrame, columns: list[str]) -> pd.Series[bool]:
    """Return whether each row of `left` equals a row of `right` in `columns`."""
    joined = left[columns].merge(right[columns].drop_duplicates(), "left", indicator=True)
    return (joined["_merge"] == "both").set_axis(left.index)


def _read_judgements(
    path: Path, extra_columns: Collection[str], max_batches: int | None = None
) -> pd.DataFrame:
    """Return one row for each judgement, and for each filled cell of `extra_columns`."""
    parts = []
    with prefix_errors_with_path(path):
        for frame in islice(_iter_tables(path), max_batches):
            frame = frame.rename(columns=lambda name: find_standard_column(str(name)) or str(name))
            options = get_counting_options(attach_sidecar(frame.iloc[:, :0], path)) or {}
            for name, column in frame.items():
                if name == "surface":
                    texts = cells.convert_to_strings(column)
                    is_judgement = texts.str.fullmatch(_LABEL_PATTERN).to_numpy()
                elif name == "type":
                    is_judgement = np.full(len(frame), not options.get("relations"))
                else:
                    is_judgement = np.full(
                        len(frame), _is_judgement_column(str(name), column, frame)
                    )
                if is_judgement.any() or name in extra_columns:
                    records = _collect_cells(frame, str(name), column)
                    is_selected = (records["value"] != "") & (
                        is_judgement | (name in extra_columns)
                    )
                    parts.append(records.assign(is_computed=~is_judgement)[is_selected])
    if not parts:
        return pd.DataFrame(columns=["key", "counts", "column", "value"], dtype="str")
    return pd.concat(parts, ignore_index=True)


def _is_judgement_column(name: str, column: pd.Series[str], frame: pd.DataFrame) -> bool:
    if name in _JUDGEMENT_COLUMNS:
        return True
    if find_standard_column(name) or name in _KEY_COLUMNS:
        return False
    values = cells.convert_to_strings(column)
    has_gaps = bool((values == "").any())
    if re.fullmatch(_COMPUTED_COLUMNS, name):
        # Users choose these names too. Only the outputs for compounds have gaps in them.
        return has_gaps and "compound" not in frame
    return has_gaps or values.nunique() <= _MAX_DISTINCT_JUDGEMENTS


def _collect_cells(frame: pd.DataFrame, name: str, column: pd.Series[str]) -> pd.DataFrame:
    keys = _join_columns(frame, _KEY_COLUMNS)
    counts = _join_columns(frame, _IDENTIFYING_COLUMNS if name in _EDITABLE_COLUMNS else ())
    values = _normalize_cells(column)
    return pd.DataFrame({"key": keys, "counts": counts, "column": name, "value": values})


def _join_columns(frame: pd.DataFrame, names: Collection[str]) -> pd.Series[str]:
    joined = pd.Series("", frame.index, dtype="str")
    for name in sorted(set(names) & set(frame.columns)):
        joined += " " + _normalize_cells(frame[[name]].iloc[:, 0])
    return joined.str.strip()


def _normalize_cells(column: pd.Series[str]) -> pd.Series[str]:
    # A spreadsheet or pandas may have saved 1 as 1.0.
    return cells.convert_to_strings(column).str.replace(r"^(-?[0-9]+)\.0+$", r"\1", regex=True)


def _iter_tables(path: Path) -> Iterator[pd.DataFrame]:
    """Yield the tables of a file in batches, or else its labelled list."""
    try:
        yield from iter_raw_frames(path)
    except MissingHeaderError, csv.Error:
        grid = read_list_grid(path, "utf-8")
        if grid.empty:
            return
        # The first column of a list contains entries, unless it is the only column.
        if find_standard_column(grid.iloc[0].iloc[min(1, grid.shape[1] - 1)]):
            yield grid[1:].set_axis(grid.iloc[0].tolist(), axis="columns")
        elif grid.shape[1] > 1:
            entries = select_entry_columns(grid)
            has_header = len(entries) < len(grid)
            if has_header or _is_label_list(grid[1][grid[1] != ""]):
                yield entries


def _is_label_list(values: pd.Series[str]) -> bool:
    """Return whether `values` are mostly standard labels, or a repeated pair such as da/ne."""
    is_binary = values.nunique() <= 2 < len(values)
    return is_binary or bool(values.str.fullmatch(_LABEL_PATTERN).mean() >= 0.5)
