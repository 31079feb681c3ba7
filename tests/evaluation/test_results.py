import pytest
from tables import FAST_SETTINGS, compute_count_ratio, make_synthetic_table

from gpmeasures import compare, evolve, export_comparison
from gpmeasures.evaluation.results import decide_verdict
from gpmeasures.metrics.bootstrap import Estimate
from gpmeasures.report.tables import format_verdict
from gpmeasures.report.text import format_comparison
from gpmeasures.tasks.base import SampleSize

CLEAR_GAIN, WIDE_INTERVAL = Estimate(0.2, 0.1, 0.3), Estimate(0.02, -0.03, 0.08)


@pytest.mark.parametrize(
    ("difference", "row_count", "cluster_count", "expected_summary", "expected_reason"),
    [
        (CLEAR_GAIN, 12, 12, "too few labels to tell", "at least 20"),
        (CLEAR_GAIN, 200, 19, "too few different last words to tell", "at least 20"),
        (WIDE_INTERVAL, 600, 500, "too few labels to tell", "too wide"),
        (WIDE_INTERVAL, 600, 25, "too few different last words to tell", "too wide"),
    ],
)
def test_inconclusive_verdict_names_cause(
    difference, row_count, cluster_count, expected_summary, expected_reason
):
    size = SampleSize(row_count, cluster_count, "positive rows", "last words")
    verdict, summary, reason = decide_verdict(difference, size)
    assert (verdict, summary) == ("too few labels to tell", expected_summary)
    assert expected_reason in reason


def test_conclusive_verdict_has_no_reason():
    size = SampleSize(20, 20, "positive rows", "last words")
    assert decide_verdict(CLEAR_GAIN, size) == ("better", "better", None)


def test_outputs_attribute_inconclusive_verdict_to_last_words():
    table = make_synthetic_table(600, rule=compute_count_ratio)
    table["ngram"] = table.ngram.mask(table.label == 1, [f"w{i} x{i % 17}" for i in table.index])
    comparison = compare(evolve(table, folds=3, **FAST_SETTINGS), resamples=100)
    assert comparison.verdict == "too few labels to tell"
    assert "positive rows: 180; different last words among them: 17" in comparison.reason
    assert comparison.to_dict()["reason"] == comparison.reason
    for text in (
        format_comparison(comparison),
        format_verdict(comparison),
        export_comparison(comparison, "latex"),
    ):
        assert text.count(comparison.reason) == 1
        assert "too few labels" not in text
