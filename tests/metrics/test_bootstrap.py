import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import average_precision_score, f1_score

from gpmeasures.metrics.bootstrap import (
    Estimate,
    compute_p_value,
    compute_sign_test,
    make_classification_statistic,
    run_bootstrap,
)


def compute_bootstrap_samples(scores, predictions, labels, cluster_ids, k, resample_count, seed):
    statistic = make_classification_statistic(
        scores, predictions, labels, cluster_ids, k, np.ones(len(labels))
    )
    return run_bootstrap(statistic, cluster_ids.max() + 1, resample_count, seed)


def compute_reference_metrics(scores, labels, predictions, k):
    """Return best F1, average precision, F1 of `predictions` and precision at k."""
    k = min(k, len(scores))
    kth = np.sort(scores)[-k]
    is_above = scores > kth
    top = labels[is_above].sum() + (k - is_above.sum()) * labels[scores == kth].mean()
    if not labels.any():
        return [0, 0, 0, 0]
    average = average_precision_score(labels, scores)
    return [
        reference.compute_best_f1(scores, labels),
        average,
        f1_score(labels, predictions),
        top / k,
    ]


@given(st.integers(0, 10_000), st.integers(1, 30), st.integers(2, 40))
def test_resampled_metrics_match_repeated_rows(seed, k, level_count):
    generator = np.random.default_rng(seed)
    scores = generator.integers(level_count, size=30).astype(float)
    labels, cluster_ids = generator.random(30) < 0.3, np.arange(30) % 8
    predictions = scores >= level_count // 2
    samples = compute_bootstrap_samples(
        scores[None], predictions[None], labels, cluster_ids, k, 2, seed
    )[0]
    draws = [range(8), *np.random.default_rng(seed).integers(8, size=(2, 8))]
    for metrics, drawn_ids in zip(samples, draws, strict=True):
        rows = np.concatenate(
            [np.flatnonzero(cluster_ids == cluster_id) for cluster_id in drawn_ids]
        )
        assert metrics == pytest.approx(
            compute_reference_metrics(scores[rows], labels[rows], predictions[rows], k)
        )


def test_paired_test_controls_false_positive_rate():
    generator = np.random.default_rng(0)
    rejection_count = 0
    for seed in range(100):
        labels = generator.random(300) < 0.3
        scores = labels + generator.normal(size=(2, 300))
        samples = compute_bootstrap_samples(
            scores, scores > 0.5, labels, np.arange(300), 10, 200, seed
        )
        rejection_count += compute_p_value((samples[0] - samples[1])[:, 0]) < 0.05
    assert rejection_count <= 10


def test_estimate_spans_central_95_percent():
    estimate = Estimate.from_samples(np.append(0.4, np.linspace(0, 1, 1001)))
    assert (estimate.value, estimate.low, estimate.high) == pytest.approx((0.4, 0.025, 0.975))


def test_p_value_is_two_sided_and_never_zero():
    assert compute_p_value(np.ones(1000)) == 2 / 1000
    assert compute_p_value(np.zeros(1000)) == 1


def test_sign_test_without_differences_is_one():
    assert compute_sign_test(np.zeros(3)) == 1


@given(st.integers(0, 30), st.integers(1, 30))
def test_sign_test_matches_scipy(wins, losses):
    differences = np.array([1.0] * wins + [-0.5] * losses + [0.0] * 9)
    assert compute_sign_test(differences) == pytest.approx(binomtest(wins, wins + losses).pvalue)
