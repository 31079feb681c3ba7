import json
from functools import cache
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk.metrics import AnnotationTask

from gpmeasures import GpmeasuresError, agreement


def make_sheets(values, column):
    names = [f"item {index}" for index in range(len(values[0]))]
    return [pd.DataFrame({"ngram": names, column: value}) for value in values]


def compute_reference_alphas(values):
    """Alpha by its definition, with `values` as an array of annotators by items."""
    items = [item[~np.isnan(item)] for item in values.T]
    items = [item for item in items if len(item) > 1]
    pooled = np.concatenate(items)

    def compute_ordinal_distance(first, second):
        in_range = (pooled >= min(first, second)) & (pooled <= max(first, second))
        return (in_range.sum() - ((pooled == first).sum() + (pooled == second).sum()) / 2) ** 2

    def sum_distances(ratings, distance):
        return sum(distance(*pair) for pair in permutations(ratings, 2)) / (len(ratings) - 1)

    distances = {
        "nominal": lambda first, second: first != second,
        "ordinal": cache(compute_ordinal_distance),
        "interval": lambda first, second: (first - second) ** 2,
    }
    return {
        level: 1
        - sum(sum_distances(item, distance) for item in items) / sum_distances(pooled, distance)
        for level, distance in distances.items()
    }


def test_alpha_matches_published_example():
    # Krippendorff (2011), "Computing Krippendorff's Alpha-Reliability": 4 observers, 12 units.
    values = [
        [1, 2, 3, 3, 2, 1, 4, 1, 2, None, None, None],
        [1, 2, 3, 3, 2, 2, 4, 1, 2, 5, None, 3],
        [None, 3, 3, 3, 2, 3, 4, 2, 2, 5, 1, None],
        [1, 2, 3, 3, 2, 4, 4, 1, 2, 5, 1, None],
    ]
    expected = {"nominal": 0.743, "ordinal": 0.815, "interval": 0.849}
    assert agreement(make_sheets(values, "rating")).alpha == pytest.approx(expected, abs=5e-4)


def test_alpha_rejects_too_many_distinct_ratings():
    with pytest.raises(GpmeasuresError, match=r"2,502 different ratings .* limit is 2,500"):
        agreement(make_sheets(np.arange(2502).reshape(2, -1), "rating"))


@settings(max_examples=20)
@given(st.integers(0, 1000))
def test_agreement_matches_reference_kappa_and_alpha(seed):
    generator = np.random.default_rng(seed)
    values = (generator.integers(1, 4, 30) + generator.integers(0, 3, (3, 30))).astype(float)
    values[2, generator.random(30) < 0.4] = np.nan
    result = agreement(make_sheets(values, "rating"))
    triples = [
        (annotator, item, value) for (annotator, item), value in np.ndenumerate(values) if value > 0
    ]
    assert result.alpha == pytest.approx(compute_reference_alphas(values), abs=1e-9)
    assert result.pairs[0].kappa == pytest.approx(
        AnnotationTask([value for value in triples if value[0] < 2]).kappa()
    )
    assert result.merged.rating.tolist() == np.nanmedian(values, axis=0).tolist()
    assert len(result.disputed) == (np.nanstd(values, axis=0) > 0).sum()


def test_agreement_merges_by_majority():
    result = agreement(make_sheets([[1, 0, 1, 0], [1, 1, 0, None], [0, 0, None, None]], "label"))
    assert result.merged.label.tolist() == [1, 0, pd.NA, 0]
    assert json.loads(json.dumps(result.to_dict()))["disputed"][0]["label"] is None


def test_agreement_is_undefined_for_constant_labels():
    same = agreement(make_sheets([[0, 0], [0, 0]], "label"))
    assert same.pairs[0].kappa is None
    assert same.alpha == {"nominal": None}


@pytest.mark.parametrize("verdicts", ["da", "da/", "da/DA", "da/ne/x"])
def test_agreement_rejects_invalid_verdicts(verdicts):
    with pytest.raises(GpmeasuresError, match="`verdicts` must be two words"):
        agreement(make_sheets([[1, 0], [1, 0]], "label"), verdicts=verdicts)
