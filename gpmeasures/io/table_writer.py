"""Writing tables as TSV, CSV, Parquet, xlsx or TBX, selected by the file extension."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow
from pyarrow import compute
lazy from pyarrow import parquet

from gpmeasures.dataset import cells
from gpmeasures.dataset.schema import GLOSSARY_COLUMNS
from gpmeasures.errors import GpmeasuresError
from gpmeasures.io import excel, provenance
from gpmeasures.io.atomic import lock_file, write_atomically
from gpmeasures.io.outputs import check_judgements_kept, check_output, get_marker_path, write_marker
from gpmeasures.io.tbx import TBX_SUFFIX, is_tbx_path, write_tbx

_TEXT = pyarrow.large_string()
_CONCORDANCE_COLUMNS = {"document", "left", "match", "right"}


def write_table(table: pd.DataFrame, path: str | PathLike[str], *, overwrite: bool = False) -> None:
    """Write a table atomically: a failure leaves an existing file unchanged.

    Args:
        table: The rows to write. The index is not written.
        path: The output file. Its extension selects the format: tsv, csv, parquet, xlsx, or tbx
            for a glossary that was counted with `language`.
        overwrite: Whether to replace a file that contains judgements which `table` lacks, or a
            TBX file that has been edited.
    """
    path = Path(path)
    check_table_suffix(path, allow_tbx=True)
    if not is_tbx_path(path):
        write_batches([table], path, overwrite)
        return
    with lock_file(path):
        with write_atomically(path) as temporary_path:
            write_tbx(table, temporary_path)
            if not overwrite:
                check_judgements_kept(path, temporary_path)
        write_marker(path, is_glossary=True)


def write_batches(batches: Iterable[pd.DataFrame], path: Path, overwrite: bool = False) -> None:
    """Write at least one batch of rows, all with the same columns, to a user's path."""
    check_table_suffix(path)
    check_output(path)
    options = None
    corpus_sizes: set[int] = set()
    columns: set[str] = set()

    def inspect_batches() -> Iterator[pd.DataFrame]:
        nonlocal options
        for batch in batches:
            columns.update(batch.columns)
            options = provenance.get_counting_options(batch) if options is None else options
            if options is not None and "N" in batch:
                corpus_sizes.update(batch["N"].dropna().unique().tolist())
            yield batch

    with lock_file(path):
        with write_atomically(path) as temporary_path:
            serialize_batches(inspect_batches(), temporary_path)
            if not overwrite:
                check_judgements_kept(path, temporary_path)
            provenance.get_sidecar_path(path).unlink(missing_ok=True)
        get_marker_path(path).unlink(missing_ok=True)
        # A marker permits replacement, so a table with further columns must not get one.
        if columns in (set(GLOSSARY_COLUMNS), _CONCORDANCE_COLUMNS):
            write_marker(path, is_glossary=True)
        if options is not None and path.suffix.lower() in (".tsv", ".csv"):
            provenance.write_sidecar(path, options, sorted(corpus_sizes))


def write_stored_table(table: pd.DataFrame, path: Path) -> None:
    """Replace a table of a sweep or a project, whose lock the caller holds."""
    with write_atomically(path) as temporary_path:
        serialize_batches([table], temporary_path)


def serialize_batches(batches: Iterable[pd.DataFrame], path: Path) -> None:
    """Write `batches` to `path` directly, in the format that its extension names."""
    _WRITERS[path.suffix.lower()](iter(batches), path)


def check_table_suffix(path: Path, allow_tbx: bool = False) -> None:
    suffixes = [*_WRITERS, TBX_SUFFIX] if allow_tbx else list(_WRITERS)
    if path.suffix.lower() not in suffixes:
        reason = "only extract writes TBX, so " if is_tbx_path(path) else ""
        raise GpmeasuresError(f"{path}: {reason}the name must end in one of {', '.join(suffixes)}")


def iter_tsv_chunks(batches: Iterable[pd.DataFrame]) -> Iterator[bytes]:
    """Yield `batches` as UTF-8 TSV. It has no quoting, so a tab or line break is an error."""
    tab, line_end, empty = (pyarrow.scalar(text, _TEXT) for text in ("\t", "\n", ""))
    for batch_index, table in enumerate(batches):
        *columns, last = (_format_tsv_column(table, name) for name in table.columns)
        if batch_index == 0:
            yield ("\t".join(table.columns) + "\n").encode()
        terminated = compute.binary_join_element_wise(
            last, line_end, empty, null_handling="replace"
        )
        lines = compute.binary_join_element_wise(*columns, terminated, tab, null_handling="replace")
        for chunk in pyarrow.chunked_array(lines).chunks:
            line_list = pyarrow.LargeListArray.from_arrays([0, len(chunk)], chunk)
            yield compute.binary_join(line_list, empty)[0].as_buffer().to_pybytes()


def _format_tsv_column(table: pd.DataFrame, name: str) -> Any:
    # Arrow formats numbers several times faster than pandas, with the same precision.
    column = table[name]
    if column.dtype.kind not in "iuf":
        column = column.astype("str")
        if (is_invalid := column.str.contains("[\t\r\n]")).any():
            cells.raise_row_error(
                table, is_invalid, f"{name} holds a tab or line break; write CSV or xlsx"
            )
    return pyarrow.array(column).cast(_TEXT)


def _write_tsv(batches: Iterator[pd.DataFrame], path: Path) -> None:
    with path.open("wb") as file:
        file.writelines(iter_tsv_chunks(batches))


def _write_csv(batches: Iterator[pd.DataFrame], path: Path) -> None:
    # Without the byte-order mark, Excel decodes UTF-8 with the system code page.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        for batch_index, table in enumerate(batches):
            text_columns = [
                name for name in table if not pd.api.types.is_numeric_dtype(table[name])
            ]
            escaped = table.copy(deep=False)
            for name in text_columns:
                escaped[name] = excel.escape_formulas(table[name].astype("str").fillna(""))
            headers = list(excel.escape_formulas(pd.Series(table.columns, dtype="str")))
            escaped.to_csv(
                file,
                index=False,
                header=headers if batch_index == 0 else False,
                lineterminator="\r\n",
            )


def _write_parquet(batches: Iterator[pd.DataFrame], path: Path) -> None:
    tables = map(_convert_to_arrow, batches)
    first = next(tables)
    with parquet.ParquetWriter(path, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _convert_to_arrow(table: pd.DataFrame) -> Any:
    # A column of mixed Python objects has no Parquet type.
    dtypes = {name: "str" for name in table.columns if table[name].dtype == object}
    return pyarrow.Table.from_pandas(table.astype(dtypes), preserve_index=False)


_WRITERS: dict[str, Callable[[Iterator[pd.DataFrame], Path], None]] = {
    ".tsv": _write_tsv,
    ".csv": _write_csv,
    ".parquet": _write_parquet,
    ".xlsx": excel.write_workbook,
}
