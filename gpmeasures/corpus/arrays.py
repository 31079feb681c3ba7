"""Array operations: sort-based grouping, and conversions between Arrow and NumPy."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow
from numpy.typing import NDArray
from pyarrow import compute

from gpmeasures.array_types import BoolArray, IntArray

type NumericArray = NDArray[Any]

#: The bits of a non-negative int64.
_KEY_BITS = 63


def to_numpy(array: Any) -> NumericArray:
    """Convert an Arrow array to NumPy, without a copy where possible."""
    return np.asarray(array.to_numpy(zero_copy_only=False))


def to_mask(array: Any) -> BoolArray:
    """Convert a Boolean Arrow array to a NumPy mask."""
    return to_numpy(array)


def split_lines(text: str) -> Any:
    """Split `text`, which must end with a newline, into an Arrow array of lines."""
    return compute.split_pattern(pyarrow.array([text]), "\n").values[:-1]


def transform_matches(texts: Any, pattern: str, function: Callable[[str], str]) -> Any:
    """Apply `function` to those strings of an Arrow array that match the regex `pattern`."""
    is_match = compute.match_substring_regex(texts, pattern)
    replacements = pyarrow.array(map(function, texts.filter(is_match).to_pylist()), texts.type)
    return compute.replace_with_mask(texts, is_match, replacements)


def encode_sorted(texts: Any) -> tuple[Any, NDArray[np.int32]]:
    """Return the sorted distinct strings of `texts`, and each string's index among them."""
    encoded = texts.dictionary_encode()
    order = to_numpy(compute.sort_indices(encoded.dictionary))
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    return encoded.dictionary.take(order), ranks[to_numpy(encoded.indices)]


def pack_rows(columns: Sequence[NumericArray]) -> Any:
    """Pack each row of the int32 `columns` into one binary value, which Arrow can hash."""
    rows = np.stack(columns, axis=1).astype(np.int32)
    key_type = pyarrow.binary(rows.itemsize * len(columns))
    return pyarrow.FixedSizeBinaryArray.from_buffers(
        key_type, len(rows), [None, pyarrow.py_buffer(rows)]
    )


class Segments:
    """A division of an array into consecutive segments. Reductions need non-empty segments."""

    def __init__(self, sizes: IntArray) -> None:
        self.sizes = sizes
        self.starts: IntArray = np.cumsum(sizes) - sizes

    @classmethod
    def from_runs(cls, values: NumericArray) -> Segments:
        """Return one segment for each run of equal `values`."""
        is_boundary = np.ones(len(values) + 1, bool)
        is_boundary[1:-1] = values[1:] != values[:-1]
        return cls(np.diff(np.flatnonzero(is_boundary)))

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def ids(self) -> IntArray:
        """The segment index of each element."""
        return self.repeat_values(np.arange(len(self)))

    def repeat_values(self, values: NumericArray) -> NumericArray:
        """Repeat each segment's value once for each of its elements."""
        return np.repeat(values, self.sizes)

    def sum(self, values: NumericArray) -> NumericArray:
        dtype = np.float64 if values.dtype.kind == "f" else np.int64
        return np.add.reduceat(values, self.starts, dtype=dtype)

    def max(self, values: NumericArray) -> NumericArray:
        return np.maximum.reduceat(values, self.starts)

    def argmax(self, *keys: NumericArray) -> IntArray:
        """Return the array index of each segment's first maximum. Later `keys` break ties."""
        indices = np.arange(len(keys[0]))
        segments = self
        for key in keys:
            values = key[indices]
            is_maximum = values == segments.repeat_values(segments.max(values))
            indices = indices[is_maximum]
            segments = Segments(segments.sum(is_maximum))
        return indices[segments.starts]


def group_rows(*columns: NumericArray) -> tuple[IntArray, Segments]:
    """Return the stable sort order of the rows, and the segments of equal rows in that order.

    `columns` hold non-negative integers, and the first is the primary sort key.
    """
    row_count = len(columns[0])
    index_bits = row_count.bit_length()
    keys = np.zeros(row_count, np.int64)
    used_bits = 0
    for column in columns:
        column_bits = int(column.max(initial=0)).bit_length()
        if used_bits and used_bits + column_bits + index_bits > _KEY_BITS:
            # Dense ranks sort as the keys do, and need fewer bits.
            order, segments = group_rows(keys)
            keys[order] = segments.ids
            used_bits = len(segments).bit_length()
        keys <<= column_bits
        keys |= column
        used_bits += column_bits
    if used_bits + index_bits > _KEY_BITS:
        order = np.argsort(keys, kind="stable")
        return order, Segments.from_runs(keys[order])
    # With the row index in the low bits, `sort` replaces `argsort` and is several times faster.
    keys <<= index_bits
    keys |= np.arange(row_count)
    keys.sort()
    return keys & ((1 << index_bits) - 1), Segments.from_runs(keys >> index_bits)
