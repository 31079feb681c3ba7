import pandas as pd
import pytest
from tables import FAST_SETTINGS, make_synthetic_table

from gpmeasures import GpmeasuresError, evolve, extract, score

TABLE = pd.DataFrame(
    {
        "ngram": ["z y", "never seen", "c d", "a b"],
        "f_a": 10,
        "f_b": [20, 20, 5, 20],
        "f_ab": [2, 0, 4, 2],
        "N": 1000,
        "score": ["007", "b", "c", "d"],
    }
)


def test_extract_sorts_by_score_then_ngram_and_keeps_columns():
    original = TABLE.copy()
    ranked = extract(TABLE, "dice")
    assert ranked.ngram.tolist() == ["c d", "a b", "z y", "never seen"]
    assert ranked.score[:3].tolist() == pytest.approx([8 / 15, 4 / 30, 4 / 30])
    assert ranked.previous_score.tolist() == ["c", "d", "007", "b"]
    assert TABLE.equals(original)


def test_classic_score_is_nan_for_unattested_ngram():
    assert score(TABLE, "log-dice").isna().tolist() == [False, True, False, False]


def test_extract_ranks_overflow_last():
    ranked = extract(TABLE, "f_b^300")
    assert ranked.ngram[0] == "c d"
    assert ranked.score[1:].isna().all()


def test_extract_applies_top_per_length():
    ranked = extract([make_synthetic_table(20, 3), make_synthetic_table(20, 2)], "pmi", top=2)
    assert ranked.ngram.str.count(" ").tolist() == [1, 1, 2, 2]


def test_run_scores_match_formula_text_without_labels(sample, run, run_directory):
    unlabelled = sample.drop(columns="label")
    expected = score(unlabelled, str(run.formula))
    for measure in (run, run_directory, str(run_directory)):
        assert score(unlabelled, measure).equals(expected)


def test_extract_uses_stop_words_of_run():
    table = make_synthetic_table(rule=lambda t: (t.index % 4 == 0) * 1.0).drop(
        columns=["pos_a", "pos_b"]
    )
    run = evolve(table, stop_words=[f"w{i}" for i in range(0, 400, 4)], test=False, **FAST_SETTINGS)
    assert extract(table, run, top=100).label.all()


@pytest.mark.parametrize(
    ("measure", "message"),
    [
        ("pim", "unknown measure or run pim; did you mean pmi"),
        ("log-likelyhood", "did you mean log-likelihood"),
        ("f_x", "did you mean f_"),
        ("runs/missing", "unknown measure or run"),
    ],
)
def test_extract_suggests_closest_measure_name(measure, message):
    with pytest.raises(GpmeasuresError, match=message):
        extract(TABLE, measure)


def test_extract_rejects_run_for_other_length(run):
    with pytest.raises(GpmeasuresError, match="has none for 2-grams"):
        extract(TABLE, run)
