"""Ranks, and the correlations of scores with ratings."""

import numpy as np

from gpmeasures.array_types import FloatArray, IntArray
from gpmeasures.jit import compile_kernel


def compute_midranks(scores: FloatArray) -> FloatArray:
    """Return ascending ranks scaled to the open interval (0, 1). Ties get their average rank."""
    _, inverse, counts = np.unique(scores, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[inverse] / len(scores)


def rank_within_corpus(scores: FloatArray, corpus_ids: IntArray) -> FloatArray:
    """Return the midrank of each score among the rows of the same corpus."""
    ranks = np.empty(len(scores))
    for corpus_id in np.unique(corpus_ids):
        mask = corpus_ids == corpus_id
        ranks[mask] = compute_midranks(scores[mask])
    return ranks


def compute_pearson(first: FloatArray, second: FloatArray) -> float:
    """Return Pearson's correlation, which for midranks is Spearman's; 0 if either is constant."""
    x, y = first - first.mean(), second - second.mean()
    norm = np.sqrt((x * x).sum() * (y * y).sum())
    return float((x * y).sum() / norm) if norm else 0.0


def compute_correlations(
    scores: FloatArray, ratings: FloatArray, weights: FloatArray | None = None
) -> FloatArray:
    """Return Spearman's and Pearson's correlations, as (measures × samples × 2).

    `scores` is (measures × rows) and free of NaN. `weights` is (samples × rows), and defaults to
    one unweighted sample.
    """
    weights = np.ones((1, len(ratings))) if weights is None else weights
    scores, ratings, weights = (np.array(array, order="C") for array in (scores, ratings, weights))
    return _correlate_samples(scores, scores.argsort(), ratings, ratings.argsort(), weights)


@compile_kernel
def _fill_ranks(
    values: FloatArray, order: IntArray, weights: FloatArray, ranks: FloatArray
) -> None:
    """Write average ranks to `ranks`, counting each row `weights[row]` times."""
    start = 0
    lower_weight = 0.0
    while start < len(order):
        stop = start
        tied_weight = 0.0
        while stop < len(order) and values[order[stop]] == values[order[start]]:
            tied_weight += weights[order[stop]]
            stop += 1
        for position in range(start, stop):
            ranks[order[position]] = lower_weight + tied_weight / 2
        start = stop
        lower_weight += tied_weight


@compile_kernel
def _compute_weighted_pearson(x: FloatArray, y: FloatArray, weights: FloatArray) -> float:
    """Return the weighted correlation, or 0 if `x` or `y` is constant or not finite."""
    total = sum_x = sum_y = sum_xx = sum_yy = sum_xy = 0.0
    # Shifting by a row of positive weight makes the variance of a constant exactly 0.
    origin = np.argmax(weights)
    for row in range(len(x)):
        dx, dy = x[row] - x[origin], y[row] - y[origin]
        weight = weights[row]
        total += weight
        sum_x += weight * dx
        sum_y += weight * dy
        sum_xx += weight * dx * dx
        sum_yy += weight * dy * dy
        sum_xy += weight * dx * dy
    norm = np.sqrt((sum_xx - sum_x**2 / total) * (sum_yy - sum_y**2 / total))
    return (sum_xy - sum_x * sum_y / total) / norm if 0.0 < norm < np.inf else 0.0


@compile_kernel
def _correlate_samples(
    scores: FloatArray,
    score_orders: IntArray,
    ratings: FloatArray,
    rating_order: IntArray,
    weights: FloatArray,
) -> FloatArray:
    result = np.empty((len(scores), len(weights), 2))
    score_ranks, rating_ranks = np.empty(len(ratings)), np.empty(len(ratings))
    for sample in range(len(weights)):
        row_weights = weights[sample]
        _fill_ranks(ratings, rating_order, row_weights, rating_ranks)
        for measure in range(len(scores)):
            _fill_ranks(scores[measure], score_orders[measure], row_weights, score_ranks)
            spearman = _compute_weighted_pearson(score_ranks, rating_ranks, row_weights)
            pearson = _compute_weighted_pearson(scores[measure], ratings, row_weights)
            result[measure, sample, 0], result[measure, sample, 1] = spearman, pearson
    return result
