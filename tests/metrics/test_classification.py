import math
from itertools import permutations

import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, f1_score

from gpmeasures import average_precision, best_f1
from gpmeasures.metrics.classification import PrecisionRecallCurve, compute_f1_and_average_precision

# Few distinct scores, so that there are many ties.
ROWS = st.lists(st.tuples(st.integers(-4, 4).map(float), st.booleans()), min_size=1, max_size=40)
RANKINGS = ROWS.filter(lambda rows: any(label for _, label in rows)).map(
    lambda rows: tuple(map(np.array, zip(*rows, strict=True)))
)


@pytest.mark.parametrize("labels", sorted(set(permutations([1, 1, 0, 0]))))
def test_tied_scores_form_one_cutoff(labels):
    assert average_precision([7] * 4, labels) == 0.5
    assert best_f1([7] * 4, labels) == pytest.approx(2 / 3)


@given(RANKINGS)
def test_metrics_match_brute_force_and_scikit_learn(ranking):
    scores, labels = ranking
    assert best_f1(scores, labels) == pytest.approx(reference.compute_best_f1(scores, labels))
    assert average_precision(scores, labels) == pytest.approx(
        average_precision_score(labels, scores)
    )


@given(RANKINGS)
def test_best_cutoff_attains_best_f1(ranking):
    scores, labels = ranking
    predictions = scores >= PrecisionRecallCurve.from_scores(scores, labels).best_cutoff
    assert f1_score(labels, predictions) == pytest.approx(best_f1(scores, labels))


@given(RANKINGS)
def test_negative_weight_equals_repeating_negatives(ranking):
    scores, labels = ranking
    original = np.concatenate([scores[labels], scores[~labels]])
    repeated = np.concatenate([original, scores[~labels], scores[~labels]])
    positive_count = int(labels.sum())
    np.testing.assert_allclose(
        compute_f1_and_average_precision(original[None], positive_count, 3.0),
        compute_f1_and_average_precision(repeated[None], positive_count),
    )


def test_nonfinite_scores_tie_for_last():
    labels = [1, 0, 1, 0]
    assert average_precision([math.inf, math.nan, -5, -math.inf], labels) == 0.75
