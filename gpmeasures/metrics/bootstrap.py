"""Confidence intervals and paired significance tests, by the cluster bootstrap."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
lazy from scipy.special import bdtr

from gpmeasures.array_types import BoolArray, FloatArray, IntArray
from gpmeasures.metrics.classification import PrecisionRecallCurve, compute_resampled_metrics

#: Maps draw counts, as (samples × clusters), to metrics, as (measures × samples × metrics).
type Statistic = Callable[[FloatArray], FloatArray]

#: Small enough that a batch stays in the processor's cache while all measures read it.
_MAX_DRAWS_PER_BATCH = 500_000
_TIE_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Estimate:
    """A point estimate with its 95% percentile interval."""

    value: float
    low: float
    high: float

    @classmethod
    def from_samples(cls, samples: FloatArray) -> Estimate:
        """Summarize `samples`: the point estimate, followed by its bootstrap replicates."""
        low, high = np.quantile(samples[1:], [0.025, 0.975])
        return cls(float(samples[0]), float(low), float(high))


def run_bootstrap(
    statistic: Statistic, cluster_count: int, resample_count: int, seed: int
) -> FloatArray:
    """Return (measures × samples × metrics), where sample 0 is the original rows.

    All measures are evaluated on the same resamples, so their differences are paired.
    """
    generator = np.random.default_rng(seed)
    batch_size = max(1, _MAX_DRAWS_PER_BATCH // cluster_count)
    batches = [statistic(np.ones((1, cluster_count)))]
    for start in range(0, resample_count, batch_size):
        shape = min(batch_size, resample_count - start), cluster_count
        resamples = generator.integers(cluster_count, size=shape)
        draw_counts = [np.bincount(resample, minlength=cluster_count) for resample in resamples]
        batches.append(statistic(np.array(draw_counts, float)))
    return np.concatenate(batches, axis=1)


def make_classification_statistic(
    scores: FloatArray,
    predictions: BoolArray,
    labels: BoolArray,
    cluster_ids: IntArray,
    k: int,
    row_weights: FloatArray,
) -> Statistic:
    """Return the statistic for best F1, average precision, F1 of `predictions` and precision at k.

    `scores` and `predictions` are (measures × rows).
    """
    rankings = []
    for measure_scores, measure_predictions in zip(scores, predictions, strict=True):
        curve = PrecisionRecallCurve.from_scores(measure_scores, labels)
        # A cut-off between two negatives affects no metric.
        adds_positive = np.diff(curve.true_positives, prepend=0) > 0
        ends = curve.ends[adds_positive | np.append(adds_positive[1:], True)]
        order = curve.order
        flags = labels[order], measure_predictions[order]
        rankings.append((ends, cluster_ids[order], *flags, row_weights[order]))

    def compute_metrics(draw_counts: FloatArray) -> FloatArray:
        cluster_counts = np.ascontiguousarray(draw_counts.T, np.float32)
        return np.array(
            [compute_resampled_metrics(*ranking, cluster_counts, float(k)) for ranking in rankings]
        )

    return compute_metrics


def compute_p_value(differences: FloatArray) -> float:
    """Return the two-sided p-value for no difference. `differences[1:]` are the replicates."""
    replicates = differences[1:]
    tail_count = min(np.sum(replicates <= 0), np.sum(replicates >= 0))
    return min(1.0, 2 * float(tail_count + 1) / (len(replicates) + 1))


def compute_sign_test(differences: FloatArray) -> float:
    """Return the two-sided p-value of the sign test on paired `differences`, ignoring ties."""
    wins = int((differences > _TIE_TOLERANCE).sum())
    losses = int((differences < -_TIE_TOLERANCE).sum())
    return min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))
