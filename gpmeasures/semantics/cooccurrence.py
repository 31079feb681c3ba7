"""Co-occurrence counts of words and n-grams with their contexts."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pyarrow import compute
from scipy import sparse

from gpmeasures.array_types import BoolArray, IntArray
from gpmeasures.corpus.arrays import NumericArray, group_rows, to_mask
from gpmeasures.corpus.encoded_corpus import CHUNK_SIZE, EncodedCorpus
from gpmeasures.corpus.partitions import Pairing
from gpmeasures.corpus.shard_cache import ExecutionOptions
from gpmeasures.jit import compile_kernel
from gpmeasures.parallel import map_tasks, resolve_job_count
from gpmeasures.semantics.options import SpaceOptions

#: A SciPy CSR array with a column for each context.
type SparseMatrix = Any

#: Tokens per task. It is large because summing the tasks' matrices dominates the run time.
_CHUNK_SIZE = 2**23
#: The number of tokens outside a chunk that its windows may cover.
_CHUNK_MARGIN = 2**14
#: Codes of the tokens that have no column: one that occupies a position in the window, one that
#: ends the window, and one that the window skips.
_FILLER, _BOUNDARY, _SKIPPED = -1, -2, -3
#: If more than 1 in this many cells of a row are nonzero, scanning it is faster than sorting.
_SCAN_RATIO = 30


class Occurrences(NamedTuple):
    """The matrix row of each occurrence, and the corpus positions of its outermost tokens."""

    rows: NumericArray
    first_positions: IntArray
    last_positions: IntArray


class NgramMatcher:
    """A lookup table of the distinct n-grams of one length and one pairing."""

    def __init__(self, corpus: EncodedCorpus, pairing: Pairing, word_ids: NumericArray) -> None:
        """Index `word_ids`, which has the shape (n-grams, length) and may have duplicate rows."""
        self.corpus = corpus
        self.pairing = pairing
        self.ngrams, self.inverse_indices = np.unique(word_ids, axis=0, return_inverse=True)
        self._is_first_word = np.zeros(len(corpus.vocabulary.words), bool)
        self._is_first_word[self.ngrams[:, 0]] = True
        # Each level of this trie maps a prefix id and the next word id to a new prefix id.
        self._levels: list[pd.Index[Any]] = []
        prefix_ids = self.ngrams[:, 0].astype(np.int64)
        for next_word_ids in self.ngrams.T[1:]:
            prefix_ids, keys = pd.factorize(prefix_ids << 31 | next_word_ids)
            self._levels.append(pd.Index(keys))
            # pandas builds its hash table on first use, which is not thread-safe.
            self._levels[-1].get_indexer(keys[:1])

    def find_occurrences(self, chunk: slice, is_matched: BoolArray) -> Occurrences:
        """Return the occurrences that start in `chunk`, and set `is_matched` for their tokens."""
        batches = [
            batch
            for start in range(chunk.start, chunk.stop, CHUNK_SIZE)
            for batch in self._iter_occurrences(slice(start, min(start + CHUNK_SIZE, chunk.stop)))
        ]
        occurrences = Occurrences(*map(np.concatenate, zip(*batches, strict=True)))
        is_matched[occurrences.last_positions] = True
        for offset in range(self.ngrams.shape[1] - 1):
            is_matched[occurrences.first_positions + offset] = True
        return occurrences

    def _iter_occurrences(self, chunk: slice) -> Iterator[Occurrences]:
        for pairs in self.pairing.iter_pairs(self.corpus, chunk):
            selected = np.flatnonzero(self._is_first_word.take(pairs.first_word_ids))
            first: IntArray = pairs.positions[selected]
            last = first + (
                pairs.offsets if isinstance(pairs.offsets, int) else pairs.offsets[selected]
            )
            rows = pairs.first_word_ids[selected].astype(np.int64)
            for depth, level in enumerate(self._levels):
                if depth:
                    last += 1
                rows = level.get_indexer(pd.Index(rows << 31 | self.corpus.get_word_ids(last)))
                is_prefix = rows >= 0
                rows, first, last = rows[is_prefix], first[is_prefix], last[is_prefix]
            yield Occurrences(rows, np.minimum(first, last), np.maximum(first, last))


class ContextCounter:
    """A counter of the context words or the documents in which words and n-grams occur."""

    def __init__(
        self,
        corpus: EncodedCorpus,
        options: SpaceOptions,
        context_ids: NumericArray,
        execution: ExecutionOptions,
    ) -> None:
        """Assign a column to each of `context_ids`, in which 0 is a word that `corpus` lacks."""
        self._corpus = corpus
        self._options = options
        self._execution = execution
        by_document = options.contexts == "document"
        self.column_count = int(corpus.document_ids[-1]) + 1 if by_document else len(context_ids)
        words = corpus.vocabulary.words
        default_code = _FILLER if options.contexts == "window" else _SKIPPED
        word_columns = np.full(len(words), default_code, np.int32)
        word_columns[context_ids[context_ids > 0]] = np.flatnonzero(context_ids)
        # A boundary is an empty word. Punctuation counts too, so raw text needs no segmentation.
        word_columns[to_mask(compute.match_substring_regex(words, "^[.!?]*$"))] = _BOUNDARY
        self._type_columns = word_columns[corpus.vocabulary.word_ids]

    def count_words(
        self, word_ids: NumericArray, is_excluded: BoolArray | None = None
    ) -> SparseMatrix:
        """Return a row for each of the distinct `word_ids`, without the `is_excluded` tokens."""
        word_rows = np.full(len(self._corpus.vocabulary.words), -1, np.int32)
        word_rows[word_ids] = np.arange(len(word_ids))
        type_rows = word_rows[self._corpus.vocabulary.word_ids]

        def find_occurrences(chunk: slice) -> Occurrences:
            rows = type_rows.take(self._corpus.get_type_ids(chunk))
            is_counted = rows >= 0 if is_excluded is None else (rows >= 0) & ~is_excluded[chunk]
            offsets = np.flatnonzero(is_counted)
            positions = offsets + chunk.start
            return Occurrences(rows[offsets], positions, positions)

        return self._count_chunks(find_occurrences, len(word_ids), has_gap=False)

    def count_ngrams(self, matcher: NgramMatcher, is_matched: BoolArray) -> SparseMatrix:
        """Return a row for each n-gram of `matcher`, and set `is_matched` for their tokens."""
        return self._count_chunks(
            lambda chunk: matcher.find_occurrences(chunk, is_matched),
            len(matcher.ngrams),
            has_gap=not matcher.pairing.is_adjacent,
        )

    def _count_chunks(
        self, find_occurrences: Callable[[slice], Occurrences], row_count: int, has_gap: bool
    ) -> SparseMatrix:
        def count_chunk(chunk: slice) -> SparseMatrix:
            return self._build_matrix(find_occurrences(chunk), chunk, row_count, has_gap)

        tasks = [(chunk,) for chunk in self._corpus.iter_chunks(_CHUNK_SIZE)]
        total = sparse.csr_array((row_count, self.column_count), dtype=np.float32)
        job_count = resolve_job_count(self._execution.jobs)
        matrices = map_tasks(count_chunk, tasks, job_count, threads=True, ordered=True)
        for completed_count, matrix in enumerate(matrices, 1):
            total += matrix
            self._execution.report_progress("Counting contexts", completed_count, len(tasks))
        return total

    def _build_matrix(
        self, occurrences: Occurrences, chunk: slice, row_count: int, has_gap: bool
    ) -> SparseMatrix:
        rows, first, last = occurrences
        shape = (row_count, self.column_count)
        if self._options.contexts == "document":
            documents = self._corpus.document_ids[
                np.searchsorted(self._corpus.boundary_positions, first) - 1
            ]
            return sparse.csr_array((np.ones(len(rows), np.float32), (rows, documents)), shape)
        start = max(0, int(first.min(initial=chunk.stop)) - _CHUNK_MARGIN)
        stop = int(last.max(initial=start)) + _CHUNK_MARGIN
        columns, offsets = _compact_tokens(self._corpus.tokens[start:stop], self._type_columns)
        first, last = first - start, last - start
        edges = (first, first + 1, last, last + 1) if has_gap else (first, last + 1)
        windows = np.stack([offsets.take(edge) for edge in edges], axis=1)
        counts, indices, row_offsets = _count_windows(
            columns,
            windows.take(group_rows(rows)[0], axis=0),
            np.bincount(rows, minlength=row_count),
            self.column_count,
            self._options.span,
        )
        return sparse.csr_array((counts, indices, row_offsets.astype(np.int32)), shape)


@compile_kernel
def _compact_tokens(
    tokens: NumericArray, type_columns: NumericArray
) -> tuple[NumericArray, NumericArray]:
    """Return the columns of the tokens that are not skipped, and each token's offset in them."""
    columns = np.empty(len(tokens) + 1, np.int32)
    offsets = np.zeros(len(tokens) + 1, np.int32)
    for position in range(len(tokens)):
        column = type_columns[tokens[position] >> 1]
        columns[offsets[position]] = column
        offsets[position + 1] = offsets[position] + (column != _SKIPPED)
    return columns[: offsets[-1]], offsets


@compile_kernel
def _count_windows(
    columns: NumericArray,
    windows: NumericArray,
    occurrence_counts: IntArray,
    column_count: int,
    span: int,
) -> tuple[NumericArray, NumericArray, IntArray]:
    """Return the CSR arrays of a matrix whose row i sums `occurrence_counts[i]` rows of `windows`.

    A row of `windows` has the offsets in `columns` at which the left window ends and the right
    window starts. An occurrence with a gap has two such pairs, whose overlap is counted once.
    """
    capacity = 1 + min(windows.size * span, len(occurrence_counts) * column_count)
    counts, indices = np.empty(capacity, np.float32), np.empty(capacity, np.int32)
    row_offsets = np.zeros(len(occurrence_counts) + 1, np.int64)
    dense_row = np.zeros(column_count, np.float32)
    cell_count = first_occurrence = 0
    for row in range(len(occurrence_counts)):
        for occurrence in range(first_occurrence, first_occurrence + occurrence_counts[row]):
            position = 0
            for side in range(windows.shape[1]):
                edge = windows[occurrence, side]
                if side % 2:
                    limit = windows[occurrence, 2] if side + 1 < windows.shape[1] else len(columns)
                    position, stop, step = edge, min(limit, edge + span), 1
                else:
                    # `position` is the end of the previous window, which this must not overlap.
                    position, stop, step = edge - 1, max(position, edge - span) - 1, -1
                while position != stop and columns[position] != _BOUNDARY:
                    column = columns[position]
                    if column >= 0:
                        indices[cell_count] = column
                        cell_count += dense_row[column] == 0
                        dense_row[column] += 1
                    position += step
        first_occurrence += occurrence_counts[row]
        row_indices = indices[row_offsets[row] : cell_count]
        if _SCAN_RATIO * len(row_indices) > column_count:
            row_indices[:] = np.flatnonzero(dense_row)
        else:
            row_indices.sort()
        for offset in range(len(row_indices)):
            counts[row_offsets[row] + offset] = dense_row[row_indices[offset]]
            dense_row[row_indices[offset]] = 0
        row_offsets[row + 1] = cell_count
    return counts[:cell_count].copy(), indices[:cell_count].copy(), row_offsets
