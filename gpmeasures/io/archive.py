"""Named arrays in one Arrow IPC file: semantic spaces, phrase indexes and corpus shards."""

import json
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow

from gpmeasures.errors import FormatVersionError, GpmeasuresError, check_format_version
from gpmeasures.io.atomic import write_atomically


def write_arrays(file: Any, arrays: Mapping[str, Any], header: object = None) -> None:
    """Write arrays of any lengths as the list columns of one row, with a JSON `header`."""
    lists = {
        name: pyarrow.LargeListArray.from_arrays([0, len(array)], pyarrow.array(array))
        for name, array in arrays.items()
    }
    table = pyarrow.table(lists, metadata={"gpmeasures": json.dumps(header)})
    with pyarrow.ipc.new_file(file, table.schema) as writer:
        writer.write_table(table)


def read_arrays(file: Any) -> tuple[dict[str, Any], Any]:
    """Return the arrays and the header that `write_arrays` wrote."""
    reader = pyarrow.ipc.open_file(file)
    batch = reader.get_batch(0)
    header = json.loads(reader.schema.metadata[b"gpmeasures"])
    return {name: batch[name].values for name in batch.schema.names}, header


def _compute_checksum(arrays: Mapping[str, Any]) -> int:
    """Return a CRC-32 of `arrays`. Arrow detects truncation, but not a corrupted byte."""
    checksum = 0
    for array in arrays.values():
        array.validate(full=True)
        is_text = pyarrow.types.is_string(array.type)
        checksum = zlib.crc32(
            "\n".join(array.to_pylist()).encode() if is_text else array.to_numpy(), checksum
        )
    return checksum


@contextmanager
def explain_overwrite_errors() -> Iterator[None]:
    """Append a remedy to load errors, since a file that fails to load is never overwritten."""
    try:
        yield
    except GpmeasuresError as error:
        raise GpmeasuresError(f"{error}; remove it, or use another name") from None


@dataclass(frozen=True)
class ArchiveFormat:
    """A versioned, checksummed file format that stores named arrays."""

    format_name: str
    version: int

    def check_replaceable(self, path: Path) -> None:
        """Raise if `path` exists and is not a valid file of this format."""
        if path.exists():
            with explain_overwrite_errors():
                self.load(path, lambda arrays, header: None)

    def save(self, path: Path, arrays: Mapping[str, Any], header: Mapping[str, Any]) -> None:
        self.check_replaceable(path)
        metadata = {"format": f"gpmeasures {self.format_name}", "version": self.version}
        arrays = {name: pyarrow.array(array) for name, array in arrays.items()}
        with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
            write_arrays(
                file, arrays, {**metadata, "checksum": _compute_checksum(arrays), **header}
            )

    def load[Result](self, path: Path, build: Callable[[dict[str, Any], Any], Result]) -> Result:
        """Memory-map `path`, verify it, and return `build(arrays, header)`."""
        if not path.is_file():
            raise GpmeasuresError(f"there is no {self.format_name} at {path}")
        try:
            arrays, header = read_arrays(pyarrow.memory_map(str(path)))
            if header["format"] != f"gpmeasures {self.format_name}":
                raise ValueError(header["format"])
            check_format_version(path, header["version"], self.version)
            if header["checksum"] != _compute_checksum(arrays):
                raise ValueError(header["checksum"])
            return build(arrays, header)
        except FormatVersionError:
            raise
        except ValueError, KeyError, TypeError, OSError, pyarrow.ArrowException:
            raise GpmeasuresError(f"{path} is no {self.format_name}, or is damaged") from None
