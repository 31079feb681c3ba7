import pytest

from gpmeasures import compare, export_comparison
from gpmeasures.metrics.bootstrap import Estimate
from gpmeasures.report.tables import build_comparison_subgroup_grid, format_estimate


@pytest.fixture(scope="module")
def comparison(run):
    return compare(run, formulas=["f_a^2 * f_b"], resamples=100)


def test_latex_export_escapes_cells(comparison):
    latex = export_comparison(comparison, "latex")
    assert f"evolved & {comparison.to_frame().best_f1['evolved']:.3f}" in latex
    assert r"f\_a\textasciicircum{}2" in latex
    assert r"95\%" in latex
    metric_count = len(comparison.resolved_objective.task.evaluation_metrics)
    separator_counts = {line.count("&") for line in latex.splitlines() if line.endswith(r"\\")}
    assert separator_counts == {metric_count}


def test_markdown_export_escapes_cells(comparison):
    markdown = export_comparison(comparison, "markdown")
    assert f"| evolved | {comparison.to_frame().best_f1['evolved']:.3f}" in markdown
    assert r"f\_a\^2 \* f\_b" in markdown


def test_subgroup_grid_compares_formula_with_both_baselines(comparison):
    measures = build_comparison_subgroup_grid(comparison).headers[2:]
    assert measures == ["evolved", "best classic", "logistic regression"]


@pytest.mark.parametrize(
    ("low", "expected"), [(0.0, "0.125 .00–.30"), (-0.05, "0.125 -.05 to .30")]
)
def test_estimate_avoids_dash_next_to_negative_bound(low, expected):
    assert format_estimate(Estimate(0.125, low, 0.3)) == expected
