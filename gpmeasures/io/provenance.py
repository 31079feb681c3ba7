"""The counting options of a table, stored so that a run can reuse them on another corpus.

A data frame stores them as JSON text in `attrs`, which pandas copies on every operation, and
Parquet stores. An xlsx file has a hidden worksheet. TSV and CSV have a sidecar file, since a
comment line would break other readers.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from gpmeasures.errors import GpmeasuresError, check_format_version
from gpmeasures.io.atomic import write_text

ATTRIBUTE = "counting_options"
WORKSHEET = "gpmeasures counting options"
SIDECAR_SUFFIX = ".counting.json"
#: The key that lists the options in which joined tables differ.
CONFLICTS = "conflicts"
_FORMAT = "gpmeasures counting options"
_VERSION = 1


def get_counting_options(table: pd.DataFrame) -> dict[str, Any] | None:
    """Return the options that differ from the defaults, or None if they are not recorded."""
    text = table.attrs.get(ATTRIBUTE)
    return None if text is None else dict(json.loads(text))


def set_counting_options(table: pd.DataFrame, options: Mapping[str, Any] | None) -> pd.DataFrame:
    """Record `options` in `table`, in place, and return it."""
    if options is not None:
        table.attrs[ATTRIBUTE] = json.dumps(options, ensure_ascii=False, sort_keys=True)
    return table


def merge_counting_options(tables: Iterable[pd.DataFrame]) -> dict[str, Any] | None:
    """Return the options of joined tables: equal values, and the union of patterns or relations."""
    records = [record for table in tables if (record := get_counting_options(table)) is not None]
    if not records:
        return None
    conflicts = {name for record in records for name in record.pop(CONFLICTS, ())}
    merged = {}
    for name in {name for record in records for name in record}:
        values = [record.get(name) for record in records]
        if all(value == values[0] for value in values):
            merged[name] = values[0]
        elif name in ("patterns", "relations") and all(values):
            merged[name] = list(dict.fromkeys(item for value in values for item in value or ()))
        else:
            conflicts.add(name)
    return merged | ({CONFLICTS: sorted(conflicts)} if conflicts else {})


def get_sidecar_path(table_path: Path) -> Path:
    return table_path.with_name(table_path.name + SIDECAR_SUFFIX)


def write_sidecar(table_path: Path, options: Mapping[str, Any], sizes: Sequence[int]) -> None:
    """Write the sidecar. `sizes` are the table's values of N, by which a stale one is detected."""
    record = {"format": _FORMAT, "version": _VERSION, "N": sizes, "options": options}
    write_text(get_sidecar_path(table_path), json.dumps(record, ensure_ascii=False) + "\n")


def attach_sidecar(table: pd.DataFrame, table_path: Path) -> pd.DataFrame:
    """Record in `table` the options of the sidecar of `table_path`, if there is a current one."""
    path = get_sidecar_path(table_path)
    if not path.is_file():
        return table
    try:
        record = json.loads(path.read_bytes())
        version = int(record["version"])
        sizes = set(record["N"])
        options = dict(record["options"])
    except ValueError, KeyError, TypeError:
        raise GpmeasuresError(f"its sidecar {path} is damaged; remove it") from None
    check_format_version(f"its sidecar {path}", version, _VERSION)
    is_stale = "N" in table and sizes and not table["N"].isin(sizes).any()
    return table if is_stale else set_counting_options(table, options)
