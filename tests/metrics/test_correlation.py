import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from gpmeasures import spearman
from gpmeasures.metrics.correlation import compute_correlations, compute_midranks, compute_pearson


@given(st.integers(0, 10_000), st.integers(3, 40))
def test_weighted_correlations_match_scipy(seed, level_count):
    generator = np.random.default_rng(seed)
    scores, ratings = generator.integers(level_count, size=(2, 40)).astype(float)
    weights = generator.integers(3, size=40)
    x, y = np.repeat(scores, weights), np.repeat(ratings, weights)
    actual = compute_correlations(scores[None], ratings, weights[None].astype(float))[0, 0]
    assert actual == pytest.approx([stats.spearmanr(x, y)[0], stats.pearsonr(x, y)[0]])


def test_constant_scores_have_zero_correlation():
    assert compute_correlations(np.full((1, 7), 0.1), np.arange(7.0)).tolist() == [[[0, 0]]]


def test_spearman_skips_missing_values():
    assert spearman([1, 2, np.nan, 3, 9], [1, 2, 5, 3, np.nan]) == pytest.approx(1)


def test_pearson_of_midranks_equals_spearman():
    x, y = np.random.default_rng(0).integers(5, size=(2, 60)).astype(float)
    actual = compute_pearson(compute_midranks(x), compute_midranks(x + y))
    assert actual == pytest.approx(stats.spearmanr(x, x + y)[0])
