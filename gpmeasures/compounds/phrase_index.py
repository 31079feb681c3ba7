"""The index of an English corpus: frequencies of words and template instances, by 64-bit hash.

The hash functions are part of the file format.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpmeasures.array_types import IntArray
from gpmeasures.compounds.templates import Shape, Template
from gpmeasures.corpus.arrays import NumericArray, to_numpy
from gpmeasures.errors import GpmeasuresError, format_truncated_list
from gpmeasures.io.archive import ArchiveFormat

type Keys = NDArray[np.uint64]

#: The columns of the counts: all occurrences, and those with a lower-case head and no adjacent
#: word that could fill a slot.
TOTAL, STANDALONE = range(2)

_ARCHIVE = ArchiveFormat("index", 1)
#: Matches any word in a slot. The space prevents a collision with a real word.
_WILDCARD = " any"
_HASH_BASE = 0x9E3779B97F4A7C15


@dataclass(frozen=True, eq=False, repr=False)
class Index:
    """The corpus frequencies of words, of phrases, and of words in the slots of templates."""

    #: Sorted and distinct.
    keys: Keys
    #: The columns `TOTAL` and `STANDALONE` for each key.
    counts: NumericArray
    shapes: frozenset[Shape]
    token_count: int
    #: Identifies the corpus files and the reader options; empty if a stream was read.
    fingerprint: str = ""

    def get_frequencies(self, keys: Keys) -> IntArray:
        """Return the total frequency of each key, or 0 if it is absent."""
        return self.get_counts(keys)[:, TOTAL]

    def get_counts(self, keys: Keys) -> IntArray:
        """Return the columns `TOTAL` and `STANDALONE` for each key, or zeros if it is absent."""
        # Binary search is several times faster with sorted queries.
        order = np.argsort(keys)
        indices = np.empty(len(keys), np.intp)
        indices[order] = np.minimum(np.searchsorted(self.keys, keys[order]), len(self.keys) - 1)
        matches = np.flatnonzero(self.keys[indices] == keys)
        counts = np.zeros((len(keys), 2), np.int64)
        counts[matches] = self.counts[indices[matches]]
        return counts

    def check_templates(self, templates: Iterable[Template]) -> None:
        """Raise unless the index has counts for all `templates`."""
        missing = [template.text for template in templates if template.shape not in self.shapes]
        if missing:
            names = format_truncated_list(missing)
            raise GpmeasuresError(
                f"the index was built without {names}; pass `corpus` to rebuild it"
            )

    def save(self, path: str | PathLike[str]) -> None:
        """Write the index to `path`. An existing file is replaced only if it is an index."""
        shapes = sorted([s.left_length, s.separator, s.right_length] for s in self.shapes)
        header = {"shapes": shapes, "tokens": self.token_count, "source": self.fingerprint}
        _ARCHIVE.save(Path(path), {"keys": self.keys, "counts": self.counts.ravel()}, header)


def load_index(source: Index | str | PathLike[str]) -> Index:
    """Open the index at the path `source`. An `Index` is returned as is."""
    return source if isinstance(source, Index) else _ARCHIVE.load(Path(source), _deserialize_index)


def hash_words(words: Iterable[str]) -> Keys:
    """Return the key of each word, as a read-only array."""
    digests = b"".join([blake2b(word.encode(), digest_size=8).digest() for word in words])
    return np.frombuffer(digests, "<u8")


def hash_phrases(phrases: Sequence[str]) -> Keys:
    """Return the key of each phrase of one or two words."""
    partitions = [phrase.rpartition(" ") for phrase in phrases]
    keys = hash_words(last for _, _, last in partitions).copy()
    bigrams = [index for index, (first, _, _) in enumerate(partitions) if first]
    keys[bigrams] = concatenate_keys(hash_words(partitions[i][0] for i in bigrams), keys[bigrams])
    return keys


def hash_slots(left: Keys | None, separator: str, right: Keys | None) -> Keys:
    """Return the keys of words in the slots around `separator`. None matches any word."""
    wildcard = hash_words([_WILDCARD])
    return join_keys(
        wildcard if left is None else left, [f" {separator}"], wildcard if right is None else right
    )


def concatenate_keys(left: Keys, right: Keys, right_length: int = 1) -> Keys:
    """Return the keys of the phrases `left` followed by `right`, which has `right_length` words.

    A key is a polynomial in the keys of the words, so concatenation is associative.
    """
    return np.asarray(left * np.uint64(pow(_HASH_BASE, right_length, 2**64)) + right)


def join_keys(
    left: Keys, separator_words: Sequence[str], right: Keys, right_length: int = 1
) -> Keys:
    """Return the keys of the phrases `left`, `separator_words` and `right` in sequence."""
    for key in hash_words(separator_words)[:, None]:
        left = concatenate_keys(left, key)
    return concatenate_keys(left, right, right_length)


def _deserialize_index(arrays: dict[str, Any], header: Any) -> Index:
    keys = to_numpy(arrays["keys"])
    shapes = frozenset(
        Shape(left_length=left, separator=separator, right_length=right)
        for left, separator, right in header["shapes"]
    )
    counts = to_numpy(arrays["counts"]).reshape(len(keys), 2)
    return Index(keys, counts, shapes, token_count=header["tokens"], fingerprint=header["source"])
