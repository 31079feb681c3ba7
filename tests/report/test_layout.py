"""The report of a large formula with long terminal names, in a browser."""

from dataclasses import replace

import numpy as np
import pytest
from tables import make_mixed_table

from gpmeasures import evolve, parse, write_report

FORMULA = parse(
    "min(first_before_content * last_after_content, last_after_determiner) - 0.00052 * (frequency"
    " + nounness_first / (last_after_content + first_before_content * last_after_determiner))"
    " + 3 * max(ln(1 + first_before_content) * nounness_first * last_after_determiner, 0.4)"
    " - 1.5 * min(length, 3) * nested^2 * first_before_content + 4"
    " + if(pos_a == NOUN, first_before_content * last_after_determiner, ln(nested))"
)
#: The text of each element that is too small, or not entirely inside the viewport's width.
FIND_UNREADABLE = """elements => elements.filter(element => {
    const {left, right} = element.getBoundingClientRect();
    return left < 0 || right > innerWidth || parseFloat(getComputedStyle(element).fontSize) < 12;
}).map(element => element.textContent)"""


@pytest.fixture(scope="module")
def report_path(tmp_path_factory):
    table = make_mixed_table((2, 3), 60)
    for name in sorted({*FORMULA.terminals} - {"frequency", "length"}):
        table[name] = np.random.default_rng(len(name)).random(len(table))
    run = evolve(table, joint=True, folds=2, generations=0, population=4)
    for split_id, selection in run.selections.items():
        selected = replace(selection.selected, text=str(FORMULA), size=FORMULA.size)
        run.selections[split_id] = replace(selection, selected=selected)
    path = tmp_path_factory.mktemp("layout") / "report.html"
    write_report(run, path)
    return path


@pytest.mark.parametrize("width", [390, 1280])
def test_formula_and_tree_fit_viewport(page, report_path, width):
    assert FORMULA.size >= 50
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(report_path.as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    labels = page.locator(".formula mi, .terms td, .tree-list span").filter(visible=True)
    assert labels.evaluate_all(FIND_UNREADABLE) == []
    assert page.locator(".tree-plot").is_visible() == (width == 1280)
    if width == 390:
        tree_text = page.inner_text(".tree-list")
        assert all(name in tree_text for name in FORMULA.terminals)


def test_names_have_descriptions(page, report_path):
    page.goto(report_path.as_uri())
    metric_names = page.locator(".metrics th, .metrics td:first-child").all_inner_texts()[1:]
    assert {*FORMULA.terminals, *metric_names} <= set(
        page.locator(".descriptions dt").all_inner_texts()
    )
    assert "fragment" in page.locator("abbr", has_text="nested").first.get_attribute("title")
