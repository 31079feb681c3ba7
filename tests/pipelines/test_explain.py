import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread
from tables import FAST_SETTINGS, compute_count_ratio, make_synthetic_table

import gpmeasures
from gpmeasures import GpmeasuresError, explain, plot_explanation, score
from gpmeasures.evolution.run import LengthResult
from gpmeasures.report.terms import format_explanation

FORMULA = "f_ab - 2 * (f_a - f_b) + 7"


@pytest.fixture
def table():
    return pd.DataFrame(
        {
            "ngram": ["red tape", "red car", "new town"],
            "surface": ["red tapes", "Red Cars", "Čakovec Town"],
            "f_a": [10, 10, 40],
            "f_b": [6, 20, 10],
            "f_ab": [5, 2, 2],
            "N": 1000,
        }
    )


def get_contributions(candidate):
    return {term["formula"]: term["contribution"] for term in candidate["terms"]}


def test_explain_computes_contributions_shares_and_differences(table):
    explanation = explain(FORMULA, table, "red tape", "red car")
    first, second = explanation.to_dict()["candidates"]
    assert get_contributions(first) == {"f_a": -20, "f_b": 12, "f_ab": 5, "1": 7}
    assert (first["score"], second["score"]) == (4, 29)
    assert explanation.differences == (0, -28, 3, 0)
    deviations = np.array([2 * table.f_a.std(), 2 * table.f_b.std(), table.f_ab.std(), 0])
    assert [term["share"] for term in first["terms"]] == pytest.approx(deviations / sum(deviations))
    assert [term["mean"] for term in first["terms"]] == pytest.approx([-40, 24, 3, 7])
    lines = format_explanation(explanation).splitlines()
    assert lines[0] == 'A, "red tape" (4), is below B, "red car" (29).'
    assert lines[3].split()[:5] == ["-28.000", "+12.000", "+40.000", "+2", "f_b"]


@pytest.mark.parametrize("measure", ["pmi", "llr", "dice:pairs", "frequency", "H", "2 * pmi", None])
def test_explain_contributions_add_up_to_score(measure, run, sample):
    measure = measure or run
    (candidate,) = explain(measure, sample, sample.ngram[700]).candidates
    assert candidate.score == score(sample, measure)[700]
    assert sum(candidate.contributions) == pytest.approx(candidate.score)


def test_explain_names_classic_measure(table):
    (term,) = explain("llr", table, "red car").candidates[0].terms
    assert str(term.formula) == "log_likelihood"


@pytest.mark.parametrize(
    ("query", "expected"),
    [("RED  Tape ", "red tape"), ("red cars", "red car"), ("c\u030cakovec town", "new town")],
)
def test_explain_finds_ngram_or_surface_in_any_case(table, query, expected):
    assert [item.ngram for item in explain("pmi", table, query).candidates] == [expected]


def test_explain_prefers_exact_match(table):
    table["ngram"] = ["red tape", "Red Tape", "new town"]
    assert [item.score for item in explain("f_b", table, "Red Tape").candidates] == [20]


def test_explain_suggests_near_match(table):
    with pytest.raises(GpmeasuresError, match='no candidate "red tap"; did you mean red tape'):
        explain("pmi", table, "red tap")


def test_explain_qualifies_repeated_ngram(table):
    table = table.assign(ngram=["red tape", "red tape", "new town"], type=["amod", "obj", "obj"])
    explanation = explain("f_b", table, "red tape", "new town")
    names = [candidate.name for candidate in explanation.candidates]
    assert names == ["red tape [amod]", "red tape [obj]", "new town"]
    assert explanation.differences is None
    assert 'write it as "red tape [amod]"' in format_explanation(explanation)
    assert explain("f_b", table, "red tape [obj]", "new town").differences == (10,)
    with pytest.raises(GpmeasuresError, match="its qualifiers are amod, obj"):
        explain("f_b", table, "red tape [nsubj]")


def test_plot_explanation_rejects_too_many_rows(table):
    explanation = explain(
        "f_b", pd.concat([table.assign(group=str(n)) for n in range(9)]), "red car"
    )
    with pytest.raises(GpmeasuresError, match=r'9 rows match.*"red car \[0\]"'):
        plot_explanation(explanation)


@pytest.mark.parametrize("measure", ["pmi", "f_a + sim_add"])
def test_explain_reports_row_without_score(table, measure):
    table = table.assign(f_ab=[0, 2, 2], sim_add=[np.nan, 0.5, 0.2])
    explanation = explain(measure, table, "red tape", "red car")
    assert explanation.candidates[0].score is None
    assert explanation.differences is None
    assert '"red tape" has no score' in format_explanation(explanation)
    assert "NaN" not in json.dumps(explanation.to_dict())
    assert len(plot_explanation(explanation).axes) == 2


def test_explain_separates_lengths(table):
    table = pd.concat([table, make_synthetic_table(5, length=3).drop(columns="label")])
    explanation = explain("pmi", table, table.ngram.iloc[-1], "red tape")
    scores = [candidate.score for candidate in explanation.candidates]
    assert scores == score(table, "pmi").iloc[[-1, 0]].tolist()
    assert explanation.differences is None
    assert "different lengths" in format_explanation(explanation)


def test_explain_names_similar_accepted_rows(monkeypatch):
    table = make_synthetic_table(300, rule=compute_count_ratio)
    is_accepted = table.label == 1
    table["ngram"] = np.where(is_accepted, "good ", "bad ") + table.ngram.str.replace(" ", "")
    run = gpmeasures.evolve(table, lexical=True, **FAST_SETTINGS)
    entry = replace(run.outcome().chosen(), text="3 * label_similarity + 0.1 * pmi")
    monkeypatch.setattr(LengthResult, "chosen", lambda *_: entry)
    ngram = table.ngram[is_accepted].iloc[0]
    explanation = explain(run, table, ngram)
    (candidate,) = explanation.candidates
    assert sum(candidate.contributions) == pytest.approx(
        score(table, run)[table.ngram == ngram].item()
    )
    assert set(candidate.similar_accepted) <= set(table.ngram[table.label == 1])
    assert candidate.similar_accepted[0] in format_explanation(explanation).splitlines()[-1]
    assert list(gpmeasures.inspect(run).reliance) == ["label_similarity", "pmi"]


def test_explain_command_writes_json_and_picture_of_plain_text(cli, table):
    ngram = "$\\bad{ \x1b[31m$"
    gpmeasures.write_table(table.replace("red tape", ngram), "table.tsv")
    arguments = ("explain", FORMULA, "table.tsv", ngram, "red car")
    document = json.loads(cli(*arguments, "--json", "--picture", "why.png").stdout)
    assert [candidate["ngram"] for candidate in document["candidates"]] == [ngram, "red car"]
    assert np.ptp(imread("why.png")[..., :3]) > 0
    assert "\\x1b[31m" in cli(*arguments).stdout
    assert "is an input" in cli(*arguments, "--picture", "table.tsv", code=1).output
