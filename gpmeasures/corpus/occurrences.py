"""The corpus positions of n-grams, grouped by n-gram."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from gpmeasures.array_types import BoolArray, IntArray
from gpmeasures.corpus.arrays import NumericArray, Segments, group_rows
from gpmeasures.corpus.encoded_corpus import TokenCorpus


@dataclass(frozen=True)
class Occurrences:
    """All occurrences of some n-grams of one length, with the n-grams in alphabetical order.

    Slots 0 to `length - 1` are an n-gram's words; -1 is the preceding token and `length` the next.
    """

    corpus: TokenCorpus
    length: int
    first_positions: IntArray
    #: One segment of occurrences per n-gram.
    ngrams: Segments
    #: None if the words are adjacent.
    second_positions: IntArray | None = None
    _type_ids_by_slot: dict[int, NumericArray] = field(default_factory=dict)

    @classmethod
    def from_pairs(
        cls, corpus: TokenCorpus, first: IntArray, second: IntArray, is_adjacent: bool
    ) -> Occurrences:
        """Group the pairs of tokens at the positions `first` and `second` by their words."""
        first_ids = corpus.get_word_ids(first)
        # A partition has a narrow range of first words, so the differences need few key bits.
        minimum_id = first_ids.min(initial=np.iinfo(np.int32).max)
        order, ngrams = group_rows(first_ids - minimum_id, corpus.get_word_ids(second))
        return cls(corpus, 2, first[order], ngrams, None if is_adjacent else second[order])

    @classmethod
    def from_tokens(cls, corpus: TokenCorpus, positions: IntArray) -> Occurrences:
        """Group the tokens at `positions` by their word, as 1-grams."""
        order, ngrams = group_rows(corpus.get_word_ids(positions))
        return cls(corpus, 1, positions[order], ngrams)

    @cached_property
    def word_ids(self) -> list[NumericArray]:
        """One array per slot, with one element per n-gram."""
        return [
            self.corpus.get_word_ids(self._get_positions(slot, self.ngrams.starts))
            for slot in range(self.length)
        ]

    @cached_property
    def sentence_ids(self) -> IntArray:
        """The sentence index of each occurrence."""
        # A binary search is several times faster for sorted queries.
        order, _ = group_rows(self.first_positions)
        sentence_ids = np.empty(len(order), np.int64)
        sentence_ids[order] = (
            np.searchsorted(self.corpus.boundary_positions, self.first_positions[order]) - 1
        )
        return sentence_ids

    def extend_ngrams(self, is_usable: BoolArray) -> Occurrences:
        """Return the n-grams that are one word longer. `is_usable` is indexed by that word's id."""
        next_ids = self.corpus.get_word_ids(self.first_positions + self.length)
        indices = np.flatnonzero(is_usable[next_ids])
        order, ngrams = group_rows(self.ngrams.ids[indices], next_ids[indices])
        positions = self.first_positions[indices[order]]
        return Occurrences(self.corpus, self.length + 1, positions, ngrams)

    def select_ngrams(self, is_selected: BoolArray) -> Occurrences:
        """Return the occurrences of the n-grams for which `is_selected` is true."""
        if is_selected.all():
            return self
        mask = self.ngrams.repeat_values(is_selected)
        ngrams = Segments(self.ngrams.sizes[is_selected])
        second = None if self.second_positions is None else self.second_positions[mask]
        return Occurrences(self.corpus, self.length, self.first_positions[mask], ngrams, second)

    def get_type_ids(self, slot: int) -> NumericArray:
        """Return the token type at `slot` of each occurrence."""
        if slot not in self._type_ids_by_slot:
            self._type_ids_by_slot[slot] = self.corpus.get_type_ids(self._get_positions(slot))
        return self._type_ids_by_slot[slot]

    def get_slot_values(self, values_by_type: NumericArray) -> list[NumericArray]:
        """Return, for each word slot, the value of each occurrence's token type."""
        return [values_by_type.take(self.get_type_ids(slot)) for slot in range(self.length)]

    def group_variants(self, *columns: NumericArray) -> Variants:
        """Group each n-gram's occurrences by `columns`, which have one value per occurrence."""
        order, segments = group_rows(self.ngrams.ids, *columns)
        return Variants(order, segments, Segments.from_runs(self.ngrams.ids[segments.starts]))

    def _get_positions(self, slot: int, indices: IntArray | slice = slice(None)) -> IntArray:
        first = self.first_positions[indices]
        if self.second_positions is None:
            return first + slot
        second = self.second_positions[indices]
        if slot < 0:
            return np.minimum(first, second) + slot
        if slot >= self.length:
            return np.maximum(first, second) + (slot - 1)
        return first if slot == 0 else second


@dataclass(frozen=True)
class Variants:
    """Subgroups of each n-gram's occurrences that share a property, such as the tag sequence."""

    #: Occurrence indices, sorted by variant.
    order: IntArray
    #: One segment of `order` per variant.
    segments: Segments
    #: One segment of variants per n-gram.
    ngrams: Segments

    @property
    def first_indices(self) -> IntArray:
        """The index of each variant's first occurrence."""
        return self.order[self.segments.starts]
