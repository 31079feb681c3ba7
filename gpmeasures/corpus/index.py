"""A memory-mapped positional index of a corpus, and the search for sequences and pairs of words."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow
from pyarrow import compute

from gpmeasures.array_types import BoolArray, IntArray
from gpmeasures.corpus.arrays import NumericArray, group_rows, to_numpy
from gpmeasures.corpus.document_names import DocumentNamer
from gpmeasures.corpus.encoded_corpus import EncodedCorpus, TokenCorpus
from gpmeasures.corpus.matches import CorpusText, Matches
from gpmeasures.corpus.options import RELATIONS, ReaderOptions, select_options
from gpmeasures.corpus.partitions import LINKED, Pairing
from gpmeasures.corpus.provenance import WORD_OPTIONS
from gpmeasures.corpus.vocabulary import Vocabulary
from gpmeasures.errors import GpmeasuresError, check_choice
from gpmeasures.io.archive import ArchiveFormat

INDEX_FORMAT = ArchiveFormat("corpus index", 1)
#: The file name of the index in a workbench project.
PROJECT_INDEX_NAME = "corpus.index"

#: For each word of a phrase, the distinct word IDs that it matches.
type Slots = Sequence[Sequence[int]]


class CorpusIndex:
    """The stored `arrays` of a corpus, whose keys `build_index` defines. Reads are thread-safe.

    `options` are the recorded counting options. `is_linked` is that of CandidateTableBuilder.
    """

    def __init__(
        self, arrays: Mapping[str, Any], options: Mapping[str, Any], is_linked: bool
    ) -> None:
        self._arrays, self.options, self._is_linked = arrays, options, is_linked
        self.tokens = to_numpy(arrays["tokens"])
        self.display_words = compute.replace_substring(arrays["words"], " ", "_")
        self._word_ids = to_numpy(arrays["word_ids"])
        self._postings = to_numpy(arrays["postings"])
        self._posting_offsets = to_numpy(arrays["posting_offsets"])
        self._text = CorpusText(arrays)

    def save_file(self, path: Path) -> None:
        """Write the index to `path` atomically."""
        INDEX_FORMAT.save(path, self._arrays, {"options": self.options, "linked": self._is_linked})

    @cached_property
    def corpus(self) -> TokenCorpus:
        """The corpus with its full vocabulary, which is derived on first use."""
        arrays = self._arrays
        vocabulary = Vocabulary(
            arrays["types"],
            to_numpy(arrays["type_counts"]),
            ReaderOptions(**select_options(self.options, WORD_OPTIONS)),
            (),
            self.tokens,
            (arrays["words"], self._word_ids),
        )
        return TokenCorpus(arrays["types"], self.tokens, to_numpy(arrays["links"]), vocabulary)

    def find_ngram(self, ngram: str, relation: str | None = None) -> Matches:
        """Return the occurrences that were counted for the table row `ngram`.

        `relation` is the row's `type`. It is required only if several relations were counted.
        """
        slots = [[self._find_word_id(word)] for word in ngram.split(" ")]
        pairings = self.list_pairings(len(slots))
        if len(pairings) > 1:
            if relation is None:
                raise GpmeasuresError("the index has several relations, so `relation` is required")
            check_choice("relation", relation, RELATIONS)
            pairings = [Pairing(relation=relation)]
        return self.get_matches(self.find_positions(slots, pairings[0]))

    def get_matches(self, positions: IntArray) -> Matches:
        """Return the text view of a result of `find_positions`."""
        return Matches(self._text, positions)

    def list_pairings(self, length: int) -> list[Pairing]:
        """Return the pairings by which the n-grams of `length` words were counted."""
        if length != 2:
            return [Pairing()]
        relations = [LINKED] if self._is_linked else self.options.get("relations", [None])
        return [Pairing(self.options.get("window", 1), relation) for relation in relations]

    def find_positions(self, slots: Slots, pairing: Pairing | None = None) -> IntArray:
        """Return the token positions of all matches in corpus order, with one row per slot.

        Without `pairing`, the words are adjacent. Word ID 0 matches nothing.
        """
        if not all(any(word_ids) for word_ids in slots):
            return np.zeros((len(slots), 0), np.int64)
        if pairing is None or pairing.is_adjacent:
            return self._find_sequences(slots)
        batches = []
        if pairing.relation not in RELATIONS:
            batches += self._find_window_pairs(slots, pairing.window)
        if pairing.relation:
            dependents = self._get_postings(sorted({*slots[0], *slots[1]}))
            for first, second in pairing.iter_dependencies(self.corpus, dependents):
                is_match = self._has_word(first, slots[0]) & self._has_word(second, slots[1])
                batches.append(np.stack([first[is_match], second[is_match]]))
        pairs = np.concatenate(batches, axis=1)
        return pairs[:, group_rows(pairs.min(axis=0), pairs.max(axis=0))[0]]

    def get_word_ids(self, positions: IntArray) -> NumericArray:
        """Return the word IDs at `positions`. A position outside the corpus is a boundary."""
        return self._word_ids.take(self.tokens.take(positions, mode="clip") >> 1)

    def _find_word_id(self, word: str) -> int:
        return max(0, int(compute.index(self.display_words, word).as_py()))

    def _find_sequences(self, slots: Slots) -> IntArray:
        anchor, *other_slots = self._sort_by_frequency(slots)
        starts = self._get_postings(slots[anchor]) - anchor
        for slot in other_slots:
            starts = starts[self._has_word(starts + slot, slots[slot])]
        return starts + np.arange(len(slots))[:, np.newaxis]

    def _find_window_pairs(self, slots: Slots, window: int) -> list[IntArray]:
        anchor, other_slot = self._sort_by_frequency(slots)
        positions = self._get_postings(slots[anchor])
        batches = []
        for distance in range(1, window + 1):
            offset = distance * (other_slot - anchor)
            word_ids = self.get_word_ids(positions + offset)
            matches = positions[np.isin(word_ids, slots[other_slot]) & (word_ids > 0)]
            batches.append(np.sort([matches, matches + offset], axis=0))
            positions = positions[word_ids > 0]
        return batches

    def _sort_by_frequency(self, slots: Slots) -> list[int]:
        offsets = self._posting_offsets
        counts = [sum(offsets[word_id + 1] - offsets[word_id] for word_id in ids) for ids in slots]
        return sorted(range(len(slots)), key=counts.__getitem__)

    def _get_postings(self, word_ids: Sequence[int]) -> IntArray:
        offsets = self._posting_offsets
        lists = [self._postings[offsets[word_id] : offsets[word_id + 1]] for word_id in word_ids]
        # The stable sort merges sorted runs in linear time.
        return np.sort(np.concatenate(lists, dtype=np.int64), kind="stable")

    def _has_word(self, positions: IntArray, word_ids: Sequence[int]) -> BoolArray:
        return np.isin(self.get_word_ids(positions), [word_id for word_id in word_ids if word_id])


def build_index(
    corpus: EncodedCorpus, namer: DocumentNamer, options: Mapping[str, Any], is_linked: bool = False
) -> CorpusIndex:
    """Return the index of `corpus`, whose blocks `namer` has recorded. See CorpusIndex."""
    vocabulary = corpus.vocabulary
    document_starts, document_names = namer.list_documents(corpus)
    posting_offsets = np.append(0, np.cumsum(vocabulary.word_counts))
    part_positions, part_counts = corpus.multiword_tokens.extents
    arrays = {
        # By position.
        "tokens": corpus.tokens,
        "links": corpus.links,
        # By type.
        "types": corpus.types,
        "type_counts": vocabulary.type_counts,
        "word_ids": vocabulary.word_ids,
        "written_forms": corpus.multiword_tokens.written_forms,
        "part_positions": part_positions,
        "part_counts": part_counts,
        # By word.
        "words": vocabulary.words,
        "posting_offsets": posting_offsets,
        # Positions.
        "postings": _build_postings(corpus, posting_offsets),
        "boundary_positions": corpus.boundary_positions,
        # By document.
        "document_starts": document_starts,
        "document_names": pyarrow.array(document_names, pyarrow.string()),
    }
    arrow_arrays = {name: pyarrow.array(array) for name, array in arrays.items()}
    index = CorpusIndex(arrow_arrays, dict(options), is_linked)
    index.corpus = corpus
    return index


def load_index(path: str | PathLike[str]) -> CorpusIndex:
    """Memory-map the index at `path`."""
    return INDEX_FORMAT.load(
        Path(path), lambda arrays, header: CorpusIndex(arrays, header["options"], header["linked"])
    )


def _build_postings(corpus: TokenCorpus, offsets: IntArray) -> NumericArray:
    """Return the token positions, sorted by word ID. A counting sort limits the memory use."""
    postings = np.empty(corpus.token_count, np.min_scalar_type(-len(corpus.tokens)))
    next_indices = offsets.copy()
    for chunk in corpus.iter_chunks():
        word_ids = corpus.get_word_ids(chunk)
        indices = np.flatnonzero(word_ids)
        order, words = group_rows(word_ids[indices])
        indices = indices[order]
        distinct_ids = word_ids[indices[words.starts]]
        shifts = words.repeat_values(next_indices[distinct_ids] - words.starts)
        postings[np.arange(len(indices)) + shifts] = chunk.start + indices
        next_indices[distinct_ids] += words.sizes
    return postings
