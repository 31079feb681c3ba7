import numpy as np
import pandas as pd
import pytest

from gpmeasures import GpmeasuresError, average_precision, best_f1, spearman, top1

SCORES = [5, 4, 3, 2, 1]


def compute_top1(scores, labels):
    return top1(scores, labels, ["a"] * len(scores))


@pytest.mark.parametrize(
    "labels",
    [
        [np.nan, 0, 1, np.nan, 1],
        [None, False, True, pd.NA, True],
        ["", "no", "Yes", " ", "TRUE"],
        np.array(["", "0", "1", "", "1"]),
        pd.Series([None, 0, 1, None, 1], index=SCORES, dtype="Int64"),
        pd.Series([None, False, True, None, True], dtype="boolean"),
        pd.Categorical([None, "no", "yes", None, "yes"]),
    ],
)
def test_metrics_skip_unlabelled_rows(labels):
    assert best_f1(SCORES, labels) == pytest.approx(4 / 5)
    assert average_precision(SCORES, labels) == pytest.approx((1 / 2 + 2 / 3) / 2)
    assert top1(SCORES, labels, list("aaabc")) == 0.5


def test_spearman_skips_unrated_rows():
    assert spearman([*SCORES, None], ["", "4,5", 2, pd.NA, 1, 9]) == pytest.approx(1)


@pytest.mark.parametrize("metric", [best_f1, average_precision, compute_top1, spearman])
@pytest.mark.parametrize(
    ("scores", "labels", "expected_message"),
    [
        ([1, 2], [1, "maybe"], "row 1: .* is 'maybe'"),
        ([1, "high"], [1, 0], "score is 'high'"),
        ([1, 2], [1, 0, 1], "scores has 2, .*s has 3"),
        ([1, 2], [None, ""], "no row is annotated"),
        ([], [], "no row is annotated"),
        ([[1, 2]], [[1, 0]], r"shape \(1, 2\)"),
    ],
)
def test_metrics_reject_invalid_arguments(metric, scores, labels, expected_message):
    with pytest.raises(GpmeasuresError, match=expected_message):
        metric(scores, labels)


@pytest.mark.parametrize("label", [2, -1, 0.5])
def test_best_f1_rejects_nonbinary_labels(label):
    with pytest.raises(GpmeasuresError, match=f"label is '{label}'"):
        best_f1([1, 2], [1, label])


def test_top1_requires_group_for_labelled_rows():
    with pytest.raises(GpmeasuresError, match="row 1: group is empty"):
        top1([1, 2], [1, 0], ["a", None])
