"""Token pairs (adjacent, within a window, or in a dependency relation), partitioned on disk.

Every n-gram starts with a pair, and all occurrences of a word pair are in one partition. Each
partition is therefore counted independently and exactly, and the results are concatenated.
1-grams have partitions of their own, in which each token is paired with itself.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gpmeasures.array_types import BoolArray, IntArray
from gpmeasures.corpus.arrays import NumericArray
from gpmeasures.corpus.encoded_corpus import EncodedCorpus, TokenCorpus
from gpmeasures.corpus.options import RELATIONS
from gpmeasures.corpus.shard import RELATION_CODE_COUNT
from gpmeasures.corpus.tagsets import NOUNS, has_tag
from gpmeasures.errors import GpmeasuresError, format_truncated_list, log_note
from gpmeasures.parallel import map_tasks

#: A pseudo-relation: adjacent words, and the words of any relation in either order.
LINKED = "linked"

#: A stored pair is an int64: the first position, then the biased offset in these low bits.
_OFFSET_BITS = 22
_OFFSET_BIAS = 1 << (_OFFSET_BITS - 1)
_PAIR_BYTES = 8
#: Partition indices fit 16 bits, for which NumPy's stable sort is a radix sort.
_MAX_PARTITION_COUNT = 2**16 - 2


class Pairs(NamedTuple):
    """A batch of token pairs."""

    #: The corpus positions of the first tokens.
    positions: IntArray
    #: The signed distances from the first tokens to the second.
    offsets: IntArray | int
    first_word_ids: NumericArray
    second_word_ids: NumericArray


@dataclass(frozen=True)
class Marginals:
    """The marginal frequencies of each word as first and as second word, and the sample size."""

    first: IntArray
    second: IntArray
    total: int


@dataclass(frozen=True)
class Pairing:
    """The rule that pairs tokens: a maximum distance, or a dependency relation."""

    #: 0 pairs each token with itself.
    window: int = 1
    relation: str | None = None

    @property
    def is_adjacent(self) -> bool:
        return self.window == 1 and not self.relation

    def iter_pairs(self, corpus: EncodedCorpus, chunk: slice) -> Iterator[Pairs]:
        """Yield batches of the pairs whose first token, or dependent, is in `chunk`."""
        for first, second in self.iter_dependencies(corpus, chunk):
            yield Pairs(
                first, second - first, corpus.get_word_ids(first), corpus.get_word_ids(second)
            )
        if self.relation in RELATIONS:
            return
        word_ids = corpus.get_word_ids(slice(chunk.start, chunk.stop + self.window))
        size = chunk.stop - chunk.start
        is_in_sentence = word_ids[:size] > 0
        for offset in range(min(1, self.window), self.window + 1):
            is_in_sentence &= word_ids[offset : offset + size] > 0
            indices = np.flatnonzero(is_in_sentence)
            second_ids = word_ids[offset:].take(indices)
            yield Pairs(chunk.start + indices, offset, word_ids.take(indices), second_ids)

    def count_marginals(self, corpus: EncodedCorpus) -> Marginals:
        """Return word frequencies for adjacent pairs, and otherwise the marginals of the pairs."""
        frequencies = corpus.vocabulary.word_counts
        if self.is_adjacent:
            return Marginals(frequencies, frequencies, corpus.token_count)
        first, second = np.zeros_like(frequencies), np.zeros_like(frequencies)
        for chunk in corpus.iter_chunks():
            for batch in self.iter_pairs(corpus, chunk):
                np.add.at(first, batch.first_word_ids, 1)
                np.add.at(second, batch.second_word_ids, 1)
        if self.relation in RELATIONS and not first.any():
            labels = format_truncated_list(corpus.list_dependency_labels(), 20)
            message = f"found no {self.relation} pair among the dependency labels {labels}"
            if not corpus.links.any():
                raise GpmeasuresError(f"{message}; `relations` needs Universal or TIGER labels")
            log_note(message)
        return Marginals(first, second, int(first.sum()))

    def iter_dependencies(
        self, corpus: TokenCorpus, dependents: IntArray | slice
    ) -> Iterator[tuple[IntArray, IntArray]]:
        """Yield the first and second positions of the pairs whose dependent is in `dependents`."""
        if self.relation in RELATIONS:
            yield _find_dependencies(corpus, dependents, self.relation)
        elif self.relation == LINKED:
            for relation in RELATIONS:
                positions = _find_dependencies(corpus, dependents, relation)
                for first, second in (positions, positions[::-1]):
                    # Adjacent pairs are yielded separately, and must not be counted twice.
                    is_separated = second != first + 1
                    yield first[is_separated], second[is_separated]


IDENTITY_PAIRING = Pairing(window=0)


class PairPartitions:
    """A file of the pairs of usable words, in alphabetical partitions of about `size` pairs."""

    def __init__(
        self,
        corpus: EncodedCorpus,
        pairing: Pairing,
        marginals: Marginals,
        is_usable: BoolArray,
        size: int,
    ) -> None:
        self.corpus = corpus
        self.pairing = pairing
        self.path = corpus.directory / "pairs"
        first, second = marginals.first * is_usable, marginals.second * is_usable
        self.count = int(np.clip(np.ceil(first.sum() / size), 1, _MAX_PARTITION_COUNT))
        # Each first word has an interval of [0, count), which is subdivided by the frequencies of
        # the second words. An unusable word maps to infinity, beyond the last partition.
        first_cumulative = np.where(is_usable, np.cumsum(first) - first, np.inf)
        second_cumulative = np.where(is_usable, np.cumsum(second) - second, np.inf)
        self._interval_starts = first_cumulative * self.count / (first.sum() + 1)
        self._interval_widths = np.maximum(first, 0.5) * self.count / (first.sum() + 1)
        self._interval_fractions = second_cumulative / (1.01 * second.sum() + 1)
        #: One row per batch: the file offset, in pairs, of each partition and of the batch's end.
        self._bounds = np.zeros((1, self.count + 1), np.int64)

    def write_pairs(self, jobs: int) -> None:
        """Write all pairs of the corpus to `path`, using `jobs` threads."""
        bounds = list(self._bounds)
        tasks = ((chunk,) for chunk in self.corpus.iter_chunks())
        with self.path.open("wb") as file:
            for batches in map_tasks(self._sort_pairs, tasks, jobs, threads=True, ordered=True):
                for packed_pairs, sizes in batches:
                    file.write(packed_pairs.data)
                    bounds.append(np.cumsum(np.append(bounds[-1][-1], sizes)))
        self._bounds = np.array(bounds)

    def read_partition(self, index: int) -> tuple[IntArray, IntArray]:
        """Return the corpus positions of the first and of the second tokens in one partition."""
        batches = []
        with self.path.open("rb") as file:
            for start, stop in self._bounds[:, index : index + 2].tolist():
                file.seek(start * _PAIR_BYTES)
                batches.append(np.frombuffer(file.read((stop - start) * _PAIR_BYTES), np.int64))
        packed_pairs = np.concatenate(batches)
        positions = packed_pairs >> _OFFSET_BITS
        return positions, positions + (packed_pairs & (2**_OFFSET_BITS - 1)) - _OFFSET_BIAS

    def _sort_pairs(self, chunk: slice) -> list[tuple[IntArray, IntArray]]:
        """Return each batch of pairs, packed and sorted by partition, with its partition sizes."""
        batches = []
        for batch in self.pairing.iter_pairs(self.corpus, chunk):
            first_ids = batch.first_word_ids.astype(np.intp)
            coordinates = self._interval_widths.take(first_ids)
            coordinates *= self._interval_fractions.take(batch.second_word_ids)
            coordinates += self._interval_starts.take(first_ids)
            indices = np.minimum(coordinates, self.count).astype(np.min_scalar_type(self.count))
            sizes = np.bincount(indices, minlength=self.count + 1)[:-1]
            order = np.argsort(indices, kind="stable")[: sizes.sum()]
            packed_pairs = (batch.positions << _OFFSET_BITS) + (batch.offsets + _OFFSET_BIAS)
            batches.append((packed_pairs.take(order), sizes))
        return batches


def _find_dependencies(
    corpus: TokenCorpus, positions: IntArray | slice, relation: str
) -> tuple[IntArray, IntArray]:
    """Return the positions of the adjectives or verbs in `relation`, and those of their nouns."""
    relation_code = 1 + RELATIONS.index(relation)
    indices = np.flatnonzero(corpus.links[positions] % RELATION_CODE_COUNT == relation_code)
    dependents = positions.start + indices if isinstance(positions, slice) else positions[indices]
    heads = dependents + corpus.links[dependents] // RELATION_CODE_COUNT
    is_modifier = relation == "adjective-noun"
    first, second = (dependents, heads) if is_modifier else (heads, dependents)
    tags = corpus.vocabulary.tag_ids
    is_match = has_tag(tags[corpus.get_type_ids(first)], ["ADJ" if is_modifier else "VERB"])
    is_match &= has_tag(tags[corpus.get_type_ids(second)], NOUNS)
    return first[is_match], second[is_match]
