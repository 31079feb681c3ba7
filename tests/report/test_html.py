import html
import re
import tomllib
from unittest.mock import Mock

import pytest
from tables import FAST_SETTINGS, compute_count_ratio, make_synthetic_table

import gpmeasures
from gpmeasures import GpmeasuresError, compare, evolve, write_report
from gpmeasures.dataset import validation
from gpmeasures.io import table_reader
from gpmeasures.sweeps.plan import Plan

INJECTED_HTML = "<img/src=x/onerror=alert(1)>--></svg><script>alert(1)</script>"
PLOT_NAMES = ("tree", "intervals", "precision-recall", "front", "learning")


def test_report_is_self_contained_and_escapes_text(page, tmp_path):
    table = make_synthetic_table(
        1200, rule=lambda rows: compute_count_ratio(rows) * (rows.pos_a == "ADJ")
    )
    table = table.assign(ngram=INJECTED_HTML + table.ngram, example=INJECTED_HTML)
    run = evolve(table.replace("ADJ", INJECTED_HTML), **FAST_SETTINGS)
    path = tmp_path / "report.html"
    write_report(run, path)
    requested_urls = []
    page.on("request", lambda request: requested_urls.append(request.url))
    page.goto(path.as_uri())
    assert requested_urls == [path.as_uri()]
    assert page.locator("script, img").count() == 0
    assert page.locator("figure svg").count() == len(PLOT_NAMES)
    assert INJECTED_HTML in page.locator(".formula").text_content()
    assert INJECTED_HTML in page.locator(".terms").text_content()
    assert page.locator("pre").first.text_content() == str(run.formula)
    assert page.locator("td.prose").first.text_content() == INJECTED_HTML
    best_f1 = compare(run).to_frame().best_f1["evolved"]
    verdict = page.inner_text(".verdict.better")
    assert re.match(f"The evolved formula is better than .* {best_f1:.3f} against", verdict)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_report_validates_table_once(monkeypatch):
    table = make_synthetic_table(600, rule=compute_count_ratio)
    run = evolve(table[:300], test=False, **FAST_SETTINGS)
    validate_table = Mock(wraps=validation.validate_table)
    monkeypatch.setattr(table_reader, "validate_table", validate_table)
    assert "Against the classic measures" in write_report(run, table=table[300:])
    assert validate_table.call_count == 1


def test_sweep_report_lists_runs_and_plan(tmp_path):
    varied_settings = {
        "max_size": {"min": 9, "max": 30, "log": True},
        "operators": {"choose": [["+", "*"], ["/"]]},
    }
    plan = {"runs": 3, "settings": FAST_SETTINGS | varied_settings}
    table = make_synthetic_table(300, rule=compute_count_ratio)
    sweep = gpmeasures.sweep(plan, table, output=tmp_path)
    text = html.unescape(write_report(tmp_path))
    assert all(formula in text for formula in sweep.results.formula)
    assert str(tmp_path) not in text
    printed_plan = tomllib.loads(re.search("<pre>(runs = .*?)</pre>", text, re.DOTALL)[1])
    assert Plan.from_source(printed_plan) == Plan.from_source(plan | {"split_seed": 0})


def test_report_format_follows_suffix(run_directory, tmp_path):
    assert write_report(run_directory, tmp_path / "table.tex").startswith(r"\begin{table}")
    with pytest.raises(GpmeasuresError, match="must end in"):
        write_report(run_directory, tmp_path / "table.tsv")
