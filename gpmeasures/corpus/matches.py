"""The written text of matches in a corpus index: concordance lines and variants."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow
from pyarrow import compute

from gpmeasures.array_types import IntArray
from gpmeasures.corpus.arrays import group_rows, to_numpy
from gpmeasures.corpus.options import DEFAULT_CONTEXT
from gpmeasures.corpus.shard import BOUNDARY_TYPE_COUNT
from gpmeasures.corpus.surface_forms import build_token_texts, join_spans
from gpmeasures.errors import GpmeasuresError


class CorpusText:
    """The running text of the `arrays` of a CorpusIndex."""

    def __init__(self, arrays: Mapping[str, Any]) -> None:
        self.tokens = to_numpy(arrays["tokens"])
        boundary_texts = pyarrow.array([""] * 2 * BOUNDARY_TYPE_COUNT)
        word_texts = build_token_texts(arrays["written_forms"][BOUNDARY_TYPE_COUNT:])
        self._token_texts = pyarrow.concat_arrays([boundary_texts, word_texts])
        self._part_positions = to_numpy(arrays["part_positions"])
        self._part_counts = to_numpy(arrays["part_counts"])
        self._boundaries = to_numpy(arrays["boundary_positions"])
        #: For each boundary, the number of preceding positions that are not in `_boundaries`.
        self._boundary_ranks = self._boundaries - np.arange(len(self._boundaries))
        self._document_bounds = np.append(to_numpy(arrays["document_starts"]), self._boundaries[-1])
        self._document_names = arrays["document_names"]

    def format_lines(self, first: IntArray, last: IntArray, context: int) -> pd.DataFrame:
        """Return the spans from `first` to `last`, with `context` tokens of their document."""
        starts, stops = self._expand_spans(first, last)
        document_ids = np.searchsorted(self._document_bounds, starts) - 1
        context = min(context, len(self.tokens))
        left_starts, right_stops = self._expand_spans(
            np.maximum(self._skip_tokens(starts, -context), self._document_bounds[document_ids]),
            np.minimum(
                self._skip_tokens(stops - 1, context), self._document_bounds[document_ids + 1]
            ),
        )
        spaces = compute.if_else(self.tokens[stops - 1] & 1 == 0, " ", "")
        right = compute.binary_join_element_wise(spaces, self._join_spans(stops, right_stops), "")
        columns = {
            "document": self._document_names.take(document_ids),
            "left": self._join_spans(left_starts, starts),
            "match": compute.ascii_rtrim_whitespace(self._join_spans(starts, stops)),
            "right": compute.ascii_rtrim_whitespace(right),
        }
        lines: pd.DataFrame = pyarrow.table(columns).to_pandas()
        return lines

    def format_spans(self, first: IntArray, last: IntArray) -> Any:
        """Return the text from each position in `first` to that in `last`, as Arrow strings."""
        return compute.ascii_rtrim_whitespace(self._join_spans(*self._expand_spans(first, last)))

    def _expand_spans(self, first: IntArray, last: IntArray) -> tuple[IntArray, IntArray]:
        """Return half-open spans that split no multiword token, such as French "du"."""
        first_types, last_types = self.tokens[first] >> 1, self.tokens[last] >> 1
        remaining_counts = self._part_counts[last_types] - self._part_positions[last_types]
        return first - self._part_positions[first_types], last + np.maximum(remaining_counts, 1)

    def _skip_tokens(self, positions: IntArray, offset: int) -> IntArray:
        """Return the positions `offset` tokens after `positions`, without counting boundaries."""
        ranks = positions - np.searchsorted(self._boundaries, positions) + offset
        return ranks + np.searchsorted(self._boundary_ranks, ranks, "right")

    def _join_spans(self, starts: IntArray, stops: IntArray) -> Any:
        return join_spans(self.tokens, self._token_texts, starts, stops)


@dataclass(frozen=True)
class Matches:
    """The occurrences of a phrase or of a pair, in corpus order."""

    text: CorpusText
    #: One row per word, and one column per occurrence.
    positions: IntArray

    def __len__(self) -> int:
        return int(self.positions.shape[1])

    def format_lines(
        self, offset: int = 0, limit: int | None = None, context: int = DEFAULT_CONTEXT
    ) -> pd.DataFrame:
        """Return up to `limit` lines from `offset` on, with `context` tokens on each side.

        The columns are `document`, `left`, `match` and `right`. The last three concatenate to the
        text with its spacing. The match of a pair includes the tokens between its words.
        """
        for name, value in {"offset": offset, "limit": limit or 0, "context": context}.items():
            if value < 0:
                raise GpmeasuresError(f"`{name}` must be at least 0, not {value}")
        page = self.positions[:, offset:][:, :limit]
        return self.text.format_lines(page.min(axis=0), page.max(axis=0), context)

    def count_variants(self) -> list[tuple[str, int]]:
        """Return each written form with its count, by descending count and then alphabetically.

        An ellipsis replaces the tokens between the words of a pair.
        """
        positions = np.sort(self.positions, axis=0) if len(self.positions) == 2 else self.positions
        has_gap = positions[-1] - positions[0] >= len(positions)
        order, variants = group_rows(has_gap, *self.text.tokens[positions])
        indices = order[variants.starts]
        first, last, has_gap = positions[0, indices], positions[-1, indices], has_gap[indices]
        format_spans = self.text.format_spans
        pairs = compute.binary_join_element_wise(
            format_spans(first, first), format_spans(last, last), " … "
        )
        texts = compute.if_else(has_gap, pairs, format_spans(first, last))
        counts: Counter[str] = Counter()
        for text, count in zip(texts.to_pylist(), variants.sizes.tolist(), strict=True):
            counts[text] += count
        return sorted(counts.items(), key=lambda item: (-item[1], item[0]))
