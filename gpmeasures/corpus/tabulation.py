"""Joining the counts of all partitions into the columns of a candidate table."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pyarrow
from pyarrow import compute

from gpmeasures.array_types import IntArray
from gpmeasures.corpus.arrays import NumericArray, pack_rows, to_numpy
from gpmeasures.corpus.counter import NgramCounts, PartitionCounts
from gpmeasures.corpus.partitions import Marginals
from gpmeasures.corpus.shard_cache import ArrayCache
from gpmeasures.corpus.statistics import COUNT_STATISTICS, PARTNER_SLOTS
from gpmeasures.corpus.tagsets import TAG_NAMES, has_tag
from gpmeasures.corpus.vocabulary import Vocabulary
from gpmeasures.corpus.word_statistics import WORD_STATISTICS, WordStatistics
from gpmeasures.dataset.schema import (
    FUNCTION_WORD_TAGS,
    STOP_COLUMNS,
    TAG_COLUMNS,
    get_count_column_name,
    list_spans,
)

#: Statistics are rounded, because the last digits of a logarithm differ between machines.
_DECIMALS = 6
_WORD_ID_BITS = 31


def round_statistics(columns: dict[str, Any], names: Collection[str]) -> dict[str, Any]:
    """Return `columns`, in which the floating-point columns among `names` are rounded."""
    return columns | {
        name: np.round(np.asarray(columns[name]), _DECIMALS)
        for name in names
        if name in columns and pyarrow.types.is_floating(pyarrow.array(columns[name]).type)
    }


class WordColumnBuilder:
    """A builder of `ngram`, the tag and stop columns, and the word statistics among `names`."""

    def __init__(self, words: WordStatistics, names: Collection[str]) -> None:
        self.vocabulary: Vocabulary = words.vocabulary
        #: By column name: a reduction, and one value per vocabulary word.
        self._word_statistics = {
            name: (reduction, function(words))
            for name, (reduction, function) in WORD_STATISTICS.items()
            if name in names
        }
        self._is_content_word = self.vocabulary.is_content_word

    def build_columns(self, rows: NgramCounts) -> dict[str, Any]:
        """Return the columns for `rows`, whose own columns must include the tag codes."""
        word_ids = rows.word_ids
        columns: dict[str, Any] = {}
        words = [self.vocabulary.display_words.take(ids) for ids in word_ids]
        columns["ngram"] = compute.binary_join_element_wise(*words, " ")
        for slot, ids in enumerate(word_ids):
            tags = to_numpy(rows.columns[TAG_COLUMNS[slot]].fill_null(0))
            is_stop_word = self.vocabulary.is_stop_word[ids] | has_tag(tags, FUNCTION_WORD_TAGS)
            columns[TAG_COLUMNS[slot]] = pyarrow.array(TAG_NAMES).take(tags)
            columns[STOP_COLUMNS[slot]] = is_stop_word.astype(np.int64)
        if self._word_statistics:
            id_matrix = np.array(word_ids, np.intp)
            is_content = self._is_content_word[id_matrix]
            for name, (reduction, values) in self._word_statistics.items():
                columns[name] = reduction(values[id_matrix], is_content)
        return columns


class Tabulator:
    """The cached partitions of one pairing, with an in-memory index of 16 bytes per n-gram."""

    def __init__(
        self,
        words: WordStatistics,
        cache: ArrayCache,
        partition_keys: Sequence[str],
        marginals: Marginals,
        optional_columns: Collection[str],
    ) -> None:
        self.vocabulary: Vocabulary = words.vocabulary
        self.cache = cache
        #: By length: the keys of the partitions that have candidates of that length.
        self.partition_keys: dict[int, list[str]] = defaultdict(list)
        self.marginals = marginals
        self.optional_columns = optional_columns
        self._word_columns = WordColumnBuilder(words, optional_columns)
        #: By slot: the number of distinct pairs with each word in that slot.
        self._partner_counts = {
            slot: np.zeros(len(self.vocabulary.words), np.int64) for slot in PARTNER_SLOTS.values()
        }
        #: By length, sorted. A key packs the index of the prefix's key and the last word id.
        self._keys: dict[int, IntArray] = {}
        self._counts: dict[int, IntArray] = {1: marginals.first}
        self._index_partitions(partition_keys)

    def get_counts(self, word_ids: Sequence[NumericArray]) -> IntArray:
        """Return the counts of n-grams given as one array per slot; 0 for any not in the index."""
        indices = word_ids[0].astype(np.int64)
        for length, last_ids in enumerate(word_ids[1:], 2):
            keys = self._keys[length]
            queries = indices << _WORD_ID_BITS | last_ids
            indices = np.searchsorted(keys, queries)
            indices[keys[indices] != queries] = len(keys) - 1
        return self._counts[len(word_ids)][indices]

    def load_candidates(self, partition_key: str, length: int) -> NgramCounts:
        """Return one partition's candidates of `length` words."""
        return self._load_partition(partition_key).candidates[length]

    def find_candidates(self, word_ids: list[NumericArray]) -> NgramCounts:
        """Return one row for each given n-gram. An absent one has count 0 and null columns."""
        length = len(word_ids)
        partitions = [self.load_candidates(key, length) for key in self.partition_keys[length]]
        keys = pyarrow.concat_arrays([pack_rows(rows.word_ids) for rows in partitions])
        indices = compute.index_in(pack_rows(word_ids), keys)
        columns = {
            name: pyarrow.concat_arrays([rows.columns[name] for rows in partitions]).take(indices)
            for name in partitions[0].columns
        }
        return NgramCounts(word_ids, self.get_counts(word_ids), columns)

    def build_columns(self, rows: NgramCounts) -> dict[str, Any]:
        """Return the table's columns for `rows`, as NumPy or Arrow arrays."""
        word_ids, length = rows.word_ids, len(rows.word_ids)
        span_counts = self._get_span_counts(rows)
        columns = rows.columns | {
            get_count_column_name(*span): counts for span, counts in span_counts.items()
        }
        columns |= self._word_columns.build_columns(rows)
        columns["N"] = np.full(len(rows.counts), self.marginals.total)
        for name in self.optional_columns:
            if name in PARTNER_SLOTS:
                slot = PARTNER_SLOTS[name]
                counts = self._partner_counts[slot][word_ids[slot]]
                # Formulas take the logarithm, and a single word may occur only next to breaks.
                columns[name] = np.maximum(counts, 1) if length == 1 else counts
            if name in COUNT_STATISTICS:
                columns[name] = COUNT_STATISTICS[name](span_counts, length, self.marginals.total)
        return round_statistics(columns, self.optional_columns)

    def _get_span_counts(self, rows: NgramCounts) -> dict[tuple[int, int], IntArray]:
        *proper_spans, full_span = list_spans(len(rows.word_ids))
        span_counts = {full_span: rows.counts}
        for start, stop in proper_spans:
            if stop - start > 1:
                span_counts[start, stop] = self.get_counts(rows.word_ids[start:stop])
            else:
                marginal = self.marginals.first if start == 0 else self.marginals.second
                span_counts[start, stop] = marginal[rows.word_ids[start]]
        return span_counts

    def _load_partition(self, key: str) -> PartitionCounts:
        return PartitionCounts.from_arrays(self.cache.load_arrays(key))

    def _index_partitions(self, cache_keys: Sequence[str]) -> None:
        """Build the n-gram index and sum the partner counts, reading each partition once."""
        keys: dict[int, list[IntArray]] = defaultdict(list)
        counts: dict[int, list[IntArray]] = defaultdict(list)
        for cache_key in cache_keys:
            partition = self._load_partition(cache_key)
            for length in partition.candidates:
                self.partition_keys[length].append(cache_key)
            for slot, words in partition.partners.items():
                self._partner_counts[slot][words.word_ids[0]] += words.counts
            for length, ngrams in partition.ngrams.items():
                indices = ngrams.word_ids[0].astype(np.int64)
                for prefix_length, last_ids in enumerate(ngrams.word_ids[1:-1], 2):
                    # An n-gram's prefix is in the same partition.
                    *previous_keys, partition_keys = keys[prefix_length]
                    indices = np.searchsorted(partition_keys, indices << _WORD_ID_BITS | last_ids)
                    indices += sum(map(len, previous_keys))
                keys[length].append(indices << _WORD_ID_BITS | ngrams.word_ids[-1])
                # A view would keep the entire partition in memory.
                counts[length].append(ngrams.counts.copy())
        for length in list(keys):
            # The last element is a sentinel for all absent n-grams.
            self._keys[length] = np.concatenate([*keys.pop(length), [np.iinfo(np.int64).max]])
            self._counts[length] = np.concatenate([*counts.pop(length), [0]])
