"""Counting one partition of the pairs, and the longer n-grams that start with them."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gpmeasures.array_types import BoolArray, IntArray
from gpmeasures.corpus.arrays import NumericArray, Segments, to_numpy
from gpmeasures.corpus.candidates import is_candidate, matches_phrase_rule
from gpmeasures.corpus.encoded_corpus import EncodedCorpus
from gpmeasures.corpus.lexicon import EncodedEntries
from gpmeasures.corpus.occurrences import Occurrences
from gpmeasures.corpus.options import CandidateOptions
from gpmeasures.corpus.partitions import IDENTITY_PAIRING, Pairing, PairPartitions
from gpmeasures.corpus.statistics import PARTNER_SLOTS, ContextStatistics, TypeFeatures
from gpmeasures.corpus.surface_forms import SurfaceFormSelector
from gpmeasures.corpus.vocabulary import Vocabulary
from gpmeasures.dataset.schema import TAG_COLUMNS
from gpmeasures.dataset.terminal_specs import CONTEXT_STATISTICS

#: The optional columns that `SurfaceFormSelector` builds.
TEXT_COLUMNS = ("surface", "variants", "example")


@dataclass(frozen=True)
class NgramCounts:
    """N-grams of one length with their counts."""

    #: One array per slot.
    word_ids: list[NumericArray]
    counts: IntArray
    #: Tag codes, statistics and texts, by their column names in the candidate table.
    columns: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class PartitionCounts:
    """The result of counting one partition. N-grams are in alphabetical order."""

    #: By length: the frequent n-grams, candidates or not, whose counts other rows may need.
    ngrams: dict[int, NgramCounts] = field(default_factory=dict)
    #: By length: the rows of the table.
    candidates: dict[int, NgramCounts] = field(default_factory=dict)
    #: By slot: single words, each with the number of distinct pairs that have it in that slot.
    partners: dict[int, NgramCounts] = field(default_factory=dict)

    def to_arrays(self) -> dict[str, Any]:
        """Serialize for the shard cache, as arrays named `section/index/role/name`."""
        arrays: dict[str, Any] = {}
        for section, tables in self._get_sections().items():
            for index, table in tables.items():
                prefix = f"{section}/{index}"
                arrays[f"{prefix}/counts/f"] = table.counts
                arrays |= {f"{prefix}/words/{slot}": ids for slot, ids in enumerate(table.word_ids)}
                arrays |= {f"{prefix}/columns/{name}": data for name, data in table.columns.items()}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> PartitionCounts:
        """Deserialize the stored result of `to_arrays`. The `columns` remain Arrow arrays."""
        tables: dict[tuple[str, int], dict[str, Any]] = defaultdict(lambda: defaultdict(dict))
        for key, array in arrays.items():
            section, index, role, name = key.split("/")
            tables[section, int(index)][role][name] = array
        result = cls()
        for (section, length_or_slot), table in tables.items():
            word_ids = [to_numpy(ids) for ids in table["words"].values()]
            counts = NgramCounts(word_ids, to_numpy(table["counts"]["f"]), table["columns"])
            result._get_sections()[section][length_or_slot] = counts
        return result

    def _get_sections(self) -> dict[str, dict[int, NgramCounts]]:
        return {"ngrams": self.ngrams, "candidates": self.candidates, "partners": self.partners}


class PartitionCounter:
    """A counter of candidates and of their `optional_columns`, shared by the worker threads.

    With `entries`, the candidates are their readings, however rare, and no filter applies.
    """

    def __init__(
        self,
        corpus: EncodedCorpus,
        options: CandidateOptions,
        optional_columns: Collection[str],
        entries: EncodedEntries | None,
    ) -> None:
        self.corpus = corpus
        self.vocabulary: Vocabulary = corpus.vocabulary
        self.options = options
        self.optional_columns = optional_columns
        self.entries = entries
        self._partner_slots = [
            slot for name, slot in PARTNER_SLOTS.items() if name in optional_columns
        ]
        #: For each word id, whether the word can be part of a counted n-gram.
        self.is_usable: BoolArray = self.vocabulary.has_letter
        if options.no_filter or options.patterns or entries is not None:
            self.is_usable = self.vocabulary.word_counts > 0
        if entries is not None and not self._partner_slots:
            self.is_usable = self.is_usable & entries.compute_word_mask(len(self.is_usable))
        has_statistics = any(name in CONTEXT_STATISTICS for name in optional_columns)
        self._features = TypeFeatures(self.vocabulary) if has_statistics else None
        self._text_columns = [name for name in TEXT_COLUMNS if name in optional_columns]
        self._selector = SurfaceFormSelector(corpus) if self._text_columns else None

    def list_pairings(self, pairing: Pairing) -> list[Pairing]:
        """Return the pairings to count: `pairing` unless nothing needs it, and one for 1-grams."""
        needs_pairs = max(self.options.lengths) > 1 or self._partner_slots
        pairings = [IDENTITY_PAIRING] if 1 in self.options.lengths else []
        return [*pairings, pairing] if needs_pairs else pairings

    def get_usable_mask(self, pairing: Pairing) -> BoolArray:
        """Return, for each word id, whether the partitions of `pairing` must have its tokens."""
        if pairing != IDENTITY_PAIRING:
            return self.is_usable
        if self.entries is not None:
            return self.is_usable & self.entries.compute_word_mask(len(self.is_usable), [1])
        # A partition has all tokens of a word, so omitting stop words lowers the peak memory.
        is_allowed = ~self.vocabulary.is_stop_word | self.options.no_filter
        return self.is_usable & is_allowed & (self.vocabulary.word_counts >= self.options.min_freq)

    def count_partition(self, partitions: PairPartitions, index: int) -> PartitionCounts:
        """Count the n-grams that start with a pair of the partition `index`."""
        first, second = partitions.read_partition(index)
        if partitions.pairing == IDENTITY_PAIRING:
            words = self._build_candidates(Occurrences.from_tokens(self.corpus, first))
            return PartitionCounts(candidates={1: words})
        occurrences = Occurrences.from_pairs(
            self.corpus, first, second, partitions.pairing.is_adjacent
        )
        del first, second
        result = PartitionCounts()
        for slot in self._partner_slots:
            result.partners[slot] = self._count_partners(occurrences, slot)
        min_count = self.options.min_freq
        if self.entries is not None:
            min_count = 1
            occurrences = occurrences.select_ngrams(
                self.entries.contains_pairs(occurrences.word_ids)
            )
        max_length = max(self.options.lengths)
        for length in range(occurrences.length, max_length + 1):
            if length > occurrences.length:
                occurrences = occurrences.extend_ngrams(self.is_usable)
            # No n-gram is more frequent than its spans, so this pruning loses no candidate.
            occurrences = occurrences.select_ngrams(occurrences.ngrams.sizes >= min_count)
            if length < max_length or self.entries is not None:
                result.ngrams[length] = NgramCounts(occurrences.word_ids, occurrences.ngrams.sizes)
            if length in self.options.lengths:
                result.candidates[length] = self._build_candidates(occurrences)
        return result

    def _count_partners(self, pairs: Occurrences, slot: int) -> NgramCounts:
        first_ids, second_ids = pairs.word_ids
        has_letters = self.vocabulary.has_letter[first_ids] & self.vocabulary.has_letter[second_ids]
        word_ids = np.sort(pairs.word_ids[slot][has_letters])
        words = Segments.from_runs(word_ids)
        return NgramCounts([word_ids[words.starts]], words.sizes)

    def _build_candidates(self, occurrences: Occurrences) -> NgramCounts:
        if self.entries is not None:
            occurrences = occurrences.select_ngrams(
                self.entries.contains_ngrams(occurrences.word_ids)
            )
        tags = select_tags(occurrences)
        if self.entries is None:
            mask = is_candidate(self.vocabulary, self.options, occurrences.word_ids, tags)
            occurrences = occurrences.select_ngrams(mask)
            tags = [codes[mask] for codes in tags]
        columns: dict[str, Any] = {TAG_COLUMNS[slot]: codes for slot, codes in enumerate(tags)}
        if self._features:
            statistics = ContextStatistics(occurrences, self._features)
            columns |= statistics.compute_columns(self.optional_columns)
        if self._selector:
            columns |= self._selector.build_columns(occurrences, self._text_columns)
        return NgramCounts(occurrences.word_ids, occurrences.ngrams.sizes, columns)


def select_tags(occurrences: Occurrences) -> list[NumericArray]:
    """Return the most frequent tag sequences. Ties go to a noun phrase, then alphabetically."""
    vocabulary = occurrences.corpus.vocabulary
    if not vocabulary.is_tagged:
        return [np.zeros(len(occurrences.ngrams), np.int8)] * occurrences.length
    tags = occurrences.get_slot_values(vocabulary.tag_ids)
    variants = occurrences.group_variants(*tags)
    tags = [codes[variants.first_indices] for codes in tags]
    word_ids = [variants.ngrams.repeat_values(ids) for ids in occurrences.word_ids]
    is_noun_phrase = matches_phrase_rule(vocabulary, word_ids, tags)
    selected = variants.ngrams.argmax(2 * variants.segments.sizes + is_noun_phrase)
    return [codes[selected] for codes in tags]
