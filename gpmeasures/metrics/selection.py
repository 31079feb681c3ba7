"""Top-1, top-5 and reciprocal rank of each group's first positive row, averaged over ties."""

from dataclasses import dataclass

import numpy as np

from gpmeasures.array_types import BoolArray, FloatArray, IntArray
from gpmeasures.jit import compile_kernel

#: The columns of the results.
TOP1, TOP5, RECIPROCAL_RANK = range(3)


@dataclass(frozen=True)
class GroupLayout:
    """An order of the rows in which each group is contiguous and starts with its positives."""

    order: IntArray
    #: The index in `order` at which each group starts, followed by the row count.
    starts: IntArray
    positive_counts: IntArray

    @classmethod
    def from_labels(cls, labels: BoolArray, group_ids: IntArray) -> GroupLayout:
        _, dense_ids, sizes = np.unique(group_ids, return_inverse=True, return_counts=True)
        order = np.argsort(2 * dense_ids + ~labels, kind="stable")
        return cls(order, np.cumsum([0, *sizes]), np.bincount(dense_ids, labels).astype(np.int64))

    @property
    def sizes(self) -> IntArray:
        return np.diff(self.starts)

    def compute_metrics(self, scores: FloatArray) -> FloatArray:
        """Return (measures × groups × 3) for NaN-free (measures × rows) `scores` in `order`."""
        scores = np.ascontiguousarray(scores)
        return _compute_group_metrics(scores, self.starts, self.positive_counts)


@compile_kernel
def _compute_group_metrics(
    scores: FloatArray, starts: IntArray, positive_counts: IntArray
) -> FloatArray:
    metrics = np.zeros((len(scores), len(positive_counts), 3))
    for measure in range(len(scores)):
        values = scores[measure]
        for group in range(len(positive_counts)):
            negatives_start = starts[group] + positive_counts[group]
            best_score = -np.inf
            tied_positives = 0
            for row in range(starts[group], negatives_start):
                score = values[row]
                tied_positives = 1 if score > best_score else tied_positives + (score == best_score)
                best_score = max(best_score, score)
            higher_negatives = tied_negatives = 0
            negative_scores = values[negatives_start : starts[group + 1]]
            for row in range(len(negative_scores)):
                higher_negatives += negative_scores[row] > best_score
                tied_negatives += negative_scores[row] == best_score
            # Tied rows are in random order. `survival` is P(the first `offset` are negative).
            survival = 1.0
            for offset in range(tied_negatives + 1 if tied_positives else 0):
                probability = survival * tied_positives / (tied_positives + tied_negatives - offset)
                rank = higher_negatives + offset + 1
                metrics[measure, group, TOP1] += probability * (rank == 1)
                metrics[measure, group, TOP5] += probability * (rank <= 5)
                metrics[measure, group, RECIPROCAL_RANK] += probability / rank
                survival -= probability
    return metrics
