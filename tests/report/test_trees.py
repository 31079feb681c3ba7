from itertools import combinations
from xml.etree import ElementTree

import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from gpmeasures import classic, parse, plot_tree
from gpmeasures.formula.export.mathml import to_mathml
from gpmeasures.report.trees import format_tree


def test_text_tree_labels_branches():
    assert format_tree(parse("if(stop_b, ln(f_a), 2) / N")).splitlines() == [
        "/",
        "├─ if stop_b",
        "│  ├─ yes: ln",
        "│  │  └─ f_a",
        "│  └─ no: 2",
        "└─ N",
    ]


def test_text_tree_has_one_node_for_sum():
    assert format_tree(parse("f_a - 2 * (ln(f_b) - N) + 3")).splitlines() == [
        "sum",
        "├─ weight +1: f_a",
        "├─ weight -2: ln",
        "│  └─ f_b",
        "├─ weight +2: N",
        "└─ +3",
    ]


def test_tree_plot_wraps_terms_of_sum_without_overlap():
    terms = [f"{weight} * min(left_entropy, {weight})" for weight in range(1, 19)]
    figure = plot_tree(" - ".join(terms))
    FigureCanvasAgg(figure).draw()
    texts = figure.axes[0].texts
    labels = [text.get_text() for text in texts]
    boxes = [text.get_bbox_patch().get_window_extent() for text in texts]
    assert labels.count("sum") == 1
    assert [label for label in labels if "×" in label] == [
        "+1 ×",
        *(f"-{n} ×" for n in range(2, 19)),
    ]
    assert figure.get_figwidth() < 11
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))


def test_tree_plot_boxes_do_not_overlap():
    formula = classic("H", 4)
    figure = plot_tree(formula)
    FigureCanvasAgg(figure).draw()
    boxes = [text.get_bbox_patch().get_window_extent() for text in figure.axes[0].texts]
    branch_label_count = 2 * str(formula).count("if(")
    assert len(boxes) == formula.size + branch_label_count
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))


@pytest.mark.parametrize(
    ("formula", "expected_terms"),
    [
        ("f_a - (f_b + 2) * N", ["fa", "−(fb+2)·N"]),
        ("-2e-05 + ln(f_ab - 1) - (N - 1)", ["−2·10-5", "+ln(fab−1)", "−(N−1)"]),
        ("(f_a / N)^2", ["(faN)2"]),
        ('if(pos_a == "<b>", min(1, 2), -N)', ["min(1,2)if posa=<b>−Notherwise"]),
    ],
)
def test_mathml_keeps_brackets_and_splits_terms(formula, expected_terms):
    terms = to_mathml(parse(formula))
    elements = [ElementTree.fromstring(term.replace("&nbsp;", " ")) for term in terms]
    assert ["".join(element.itertext()) for element in elements] == expected_terms
