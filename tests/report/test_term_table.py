import numpy as np
import pytest

from gpmeasures import inspect, parse, score, write_report
from gpmeasures.evolution.run import LengthResult
from gpmeasures.measures.contributions import Term
from gpmeasures.report.terms import build_term_grid, format_prior_note, format_terms
from gpmeasures.report.text import format_inspection, format_length_result


def test_term_grid_percentages_add_up_to_100():
    terms = [Term(-2, parse("f_a"), "", share, 0) for share in (1 / 3, 1 / 3, 1 / 3, 0)]
    rows = build_term_grid(terms).rows
    assert [row[:2] for row in rows] == [["-2", f"{value:3}%"] for value in (34, 33, 33, 0)]


def test_term_table_wraps_without_losing_words():
    term = Term(1, parse(" * ".join(["left_entropy"] * 9)), "meaning " * 40, 1, 0)
    lines = format_terms([term]).splitlines()[1:]
    assert max(map(len, lines)) <= 110
    assert "".join(lines).count("meaning") == 40
    assert "".join(lines).count("left_entropy") == 9


def test_inspection_shares_exclude_test_rows(run):
    rows = run.rows[run.rows.run_split != "test"]
    terms = inspect(run).terms
    deviations = np.array([abs(term.weight) * score(rows, term.formula).std() for term in terms])
    shares = [term.share for term in terms]
    assert shares == pytest.approx(deviations / deviations.sum())
    assert shares == sorted(shares, reverse=True)


def test_evolve_and_inspect_show_formula_and_terms(run):
    inspection = inspect(run)
    expected = f"  {run.formula}\n\n{format_terms(inspection.terms)}\n"
    assert expected in format_length_result(run.outcome())
    assert expected in format_inspection(inspection)


def test_prior_note_requires_majority():
    assert format_prior_note(0.5) is None
    assert "mostly (73%)" in format_prior_note(0.73)


def test_outputs_show_prior_note(run, monkeypatch):
    monkeypatch.setattr(LengthResult, "prior_weight", property(lambda _: 0.73))
    note = format_prior_note(0.73)
    assert note in format_length_result(run.outcome())
    assert note in format_inspection(inspect(run))
    assert note in write_report(run)
