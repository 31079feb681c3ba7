"""F1, average precision and the precision-recall curve of scores against binary labels.

The kernels reduce a ranking to its cut-offs, best first, with the weighted numbers of rows and of
positive rows at or above each.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpmeasures.array_types import BoolArray, FloatArray, IntArray
from gpmeasures.jit import compile_kernel


@dataclass(frozen=True)
class PrecisionRecallCurve:
    """A precision-recall curve, with one point per distinct score in descending order."""

    #: The row indices, by descending score.
    order: IntArray
    thresholds: FloatArray
    #: The weighted number of rows, and of positive rows, that score at least each threshold.
    predicted_positives: FloatArray
    true_positives: FloatArray
    #: The index in `order` after the last row of each threshold.
    ends: IntArray

    @classmethod
    def from_scores(
        cls, scores: ArrayLike, labels: BoolArray, weights: FloatArray | None = None
    ) -> PrecisionRecallCurve:
        """Compute the curve. `weights` has one value per row and defaults to 1."""
        values = replace_nonfinite(scores)
        order = np.argsort(-values)
        sorted_scores = values[order]
        last_indices = np.flatnonzero(np.append(sorted_scores[1:] != sorted_scores[:-1], True))
        sorted_weights = np.ones(len(order)) if weights is None else weights[order]
        return cls(
            order,
            sorted_scores[last_indices],
            np.cumsum(sorted_weights)[last_indices],
            np.cumsum(sorted_weights * labels[order])[last_indices],
            last_indices + 1,
        )

    @property
    def precision(self) -> FloatArray:
        return self.true_positives / self.predicted_positives

    @property
    def recall(self) -> FloatArray:
        return self.true_positives / float(self.true_positives[-1])

    @property
    def best_cutoff(self) -> float:
        """The threshold that maximizes F1, if rows that reach it are predicted positive."""
        half_f1 = self.true_positives / (self.predicted_positives + self.true_positives[-1])
        return float(self.thresholds[np.argmax(half_f1)])


def replace_nonfinite(scores: ArrayLike) -> FloatArray:
    """Return `scores` with NaN and infinities replaced by -inf, so that they tie for last."""
    values = np.asarray(scores, np.float64)
    return np.where(np.isfinite(values), values, -np.inf)


def compute_f1_and_average_precision(
    scores: FloatArray, positive_count: int, negative_weight: float = 1.0
) -> FloatArray:
    """Return best F1 and average precision, as (measures × 2).

    `scores` is (measures × rows), free of NaN, with the positive rows first. It is sorted in
    place here, since NumPy's vectorized sort is several times faster than Numba's.
    """
    scores[:, :positive_count].sort()
    scores[:, positive_count:].sort()
    return compute_sorted_metrics(scores, positive_count, negative_weight)


#: The columns of the results.
BEST_F1, AVERAGE_PRECISION, F1_AT_CUTOFF, PRECISION_AT_K = range(4)


@compile_kernel
def compute_sorted_metrics(
    scores: FloatArray, positive_count: int, negative_weight: float
) -> FloatArray:
    """Return best F1 and average precision, as (measures × 2).

    Each row of `scores` holds the positives' scores in ascending order, then the negatives' in
    ascending order. Only a cut-off at a positive's score can affect the metrics.
    """
    metrics = np.empty((len(scores), 2))
    true_positives, predicted = np.empty(positive_count), np.empty(positive_count)
    last_index = scores.shape[1] - 1
    for measure in range(len(scores)):
        cutoff = 0
        negative_index = last_index
        for positive_index in range(positive_count - 1, -1, -1):
            score = scores[measure, positive_index]
            if positive_index > 0 and scores[measure, positive_index - 1] == score:
                continue
            while negative_index >= positive_count and scores[measure, negative_index] >= score:
                negative_index -= 1
            false_positives = negative_weight * (last_index - negative_index)
            true_positives[cutoff] = positive_count - positive_index
            predicted[cutoff] = true_positives[cutoff] + false_positives
            cutoff += 1
        best_f1, average_precision = _summarize_curve(true_positives, predicted, cutoff)
        metrics[measure, BEST_F1] = best_f1
        metrics[measure, AVERAGE_PRECISION] = average_precision
    return metrics


@compile_kernel
def compute_resampled_metrics(
    ends: IntArray,
    cluster_ids: IntArray,
    labels: BoolArray,
    predictions: BoolArray,
    row_weights: FloatArray,
    draw_counts: NDArray[np.float32],
    k: float,
) -> FloatArray:
    """Return (samples × 4) metrics for rows that are sorted by descending score.

    Cut-off i precedes row `ends[i]`, `predictions` marks the rows above a previously fitted
    cut-off, and `draw_counts[cluster, sample]` is the number of times that a cluster is drawn.
    The inner loops are over the samples, so that they compile to vector instructions.
    """
    sample_count = draw_counts.shape[1]
    positives, true_positives = np.zeros(sample_count), np.zeros(sample_count)
    fixed_predicted, fixed_true_positives = np.zeros(sample_count), np.zeros(sample_count)
    for row in range(len(labels)):
        if labels[row]:
            _add_row(positives, draw_counts, cluster_ids[row], row_weights[row])
        if predictions[row]:
            _add_row(fixed_predicted, draw_counts, cluster_ids[row], row_weights[row])
        if labels[row] and predictions[row]:
            _add_row(fixed_true_positives, draw_counts, cluster_ids[row], row_weights[row])
    predicted, top_positives = np.zeros(sample_count), np.zeros(sample_count)
    previous_predicted, previous_true_positives = np.zeros(sample_count), np.zeros(sample_count)
    best_f1, area = np.zeros(sample_count), np.zeros(sample_count)
    is_within_k = True
    start = 0
    for end in ends:
        has_positive = False
        for row in range(start, end):
            _add_row(predicted, draw_counts, cluster_ids[row], row_weights[row])
            if labels[row]:
                _add_row(true_positives, draw_counts, cluster_ids[row], row_weights[row])
                has_positive = True
        start = end
        if is_within_k:
            is_within_k = False
            for sample in range(sample_count):
                previous, current = previous_predicted[sample], predicted[sample]
                if previous < k and current > previous:
                    # Rows that tie across rank k count at their expected value.
                    fraction = min(1.0, (k - previous) / (current - previous))
                    gain = true_positives[sample] - previous_true_positives[sample]
                    top_positives[sample] += fraction * gain
                previous_predicted[sample] = current
                is_within_k |= current < k
        for sample in range(sample_count if has_positive else 0):
            current = true_positives[sample]
            gain = current - previous_true_positives[sample]
            f1 = _compute_f1(current, predicted[sample], positives[sample])
            best_f1[sample] = max(best_f1[sample], f1 if gain > 0 else 0.0)
            area[sample] += gain * current / predicted[sample] if gain > 0 else 0.0
            previous_true_positives[sample] = current
    metrics = np.zeros((sample_count, 4))
    for sample in range(sample_count):
        if positives[sample]:
            metrics[sample, BEST_F1] = best_f1[sample]
            metrics[sample, AVERAGE_PRECISION] = area[sample] / positives[sample]
            metrics[sample, F1_AT_CUTOFF] = _compute_f1(
                fixed_true_positives[sample], fixed_predicted[sample], positives[sample]
            )
            metrics[sample, PRECISION_AT_K] = top_positives[sample] / min(k, predicted[sample])
    return metrics


@compile_kernel
def _add_row(
    sums: FloatArray, draw_counts: NDArray[np.float32], cluster_id: int, weight: float
) -> None:
    """Add a row's `weight` to each sample's sum, once per draw of its cluster."""
    for sample in range(len(sums)):
        sums[sample] += draw_counts[cluster_id, sample] * weight


@compile_kernel
def _compute_f1(true_positives: float, predicted: float, positives: float) -> float:
    return 2.0 * true_positives / (predicted + positives)


@compile_kernel
def _summarize_curve(
    true_positives: FloatArray, predicted: FloatArray, cutoff_count: int
) -> tuple[float, float]:
    """Return best F1 and average precision over the first `cutoff_count` cut-offs."""
    positives = true_positives[cutoff_count - 1]
    best_f1 = area = previous = 0.0
    for cutoff in range(cutoff_count):
        current = true_positives[cutoff]
        if current > previous:
            best_f1 = max(best_f1, _compute_f1(current, predicted[cutoff], positives))
            area += (current - previous) * current / predicted[cutoff]
            previous = current
    return best_f1, area / positives if positives > 0.0 else 0.0
