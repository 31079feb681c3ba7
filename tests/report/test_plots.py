import inspect

import numpy as np
import pytest

import gpmeasures
from gpmeasures import GpmeasuresError, compare, parse, plot_learning, plot_precision_recall


def test_precision_recall_area_equals_average_precision(run):
    comparison = compare(run, resamples=100)
    recall, precision = plot_precision_recall(comparison).axes[0].lines[0].get_data()
    area = np.sum(np.diff(recall) * precision[1:])
    assert area == pytest.approx(comparison.to_frame().average_precision["evolved"])


def test_precision_recall_plot_accepts_run_directory(run, run_directory):
    expected = plot_precision_recall(compare(run, resamples=100)).axes[0].lines[0].get_xydata()
    actual = plot_precision_recall(str(run_directory)).axes[0].lines[0].get_xydata()
    np.testing.assert_array_equal(actual, expected)


def test_learning_plot_shows_every_search(run):
    lines = plot_learning(run).axes[0].lines
    assert len(lines) == 2 * run.settings.runs
    history = run.outcome().list_search_states()[0].history
    assert list(lines[1].get_ydata()) == [generation.validation for generation in history]


@pytest.mark.parametrize(
    ("plot", "parameter"), [(plot_learning, "run"), (plot_precision_recall, "comparison")]
)
def test_plot_rejects_wrong_argument_type(plot, parameter):
    with pytest.raises(GpmeasuresError, match=f"^{parameter} must .* not Formula$"):
        plot(parse("f_a"))


@pytest.mark.parametrize(
    "name",
    ["write_report", "export_comparison", "plot_tree", "plot_learning", "plot_precision_recall"],
)
def test_public_function_documents_every_parameter(name):
    function = getattr(gpmeasures, name)
    for parameter in inspect.signature(function).parameters:
        assert f"\n    {parameter}: " in inspect.getdoc(function)
