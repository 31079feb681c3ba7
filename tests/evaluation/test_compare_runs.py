import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score
from tables import make_synthetic_table

from gpmeasures import GpmeasuresError, GpmeasuresWarning, compare, evolve, parse, save_run
from gpmeasures.dataset.labels import get_last_words
from gpmeasures.evaluation.results import decide_verdict
from gpmeasures.metrics.bootstrap import Estimate
from gpmeasures.tasks.base import SampleSize

TRUE_FORMULA, WEAK_FORMULA = "f_a / f_b", "f_a"
TABLE = make_synthetic_table(1500, rule=lambda rows: rows.f_a / rows.f_b)
SMALL_TABLE = TABLE.head(300)
NEW_TABLE = TABLE.assign(ngram=TABLE.ngram + "new")
OTHER = "evolved (run 2)"


def make_run(formula, table=TABLE, **settings):
    """Return a run with `formula` in every split, so that no test depends on the search."""
    run = evolve(table, population=10, generations=1, runs=1, sum_steps=0, **settings)
    for split_id in run.selections:
        set_formula(run, split_id, formula)
    return run


def set_formula(run, split_id, formula):
    selection = run.selections[split_id]
    selected = replace(selection.selected, text=formula, size=parse(formula).size)
    run.selections[split_id] = replace(selection, selected=selected)


def compare_runs(runs, table=None, **options):
    return compare(runs, table, resamples=100, **options)


def get_metrics(comparison, name):
    return comparison.to_frame().loc[name].drop("kind").to_dict()


@pytest.fixture(scope="module")
def strong_run():
    return make_run(TRUE_FORMULA)


@pytest.fixture(scope="module")
def weak_run():
    return make_run(WEAK_FORMULA, objective="ap")


def test_same_split_keeps_all_test_rows(strong_run, weak_run):
    comparison, single = compare_runs([strong_run, weak_run]), compare_runs(weak_run)
    assert (comparison.rows, comparison.excluded_rows) == (single.rows, 0)
    assert get_metrics(comparison, OTHER) == get_metrics(single, "evolved")
    assert comparison.to_dict() == compare_runs(strong_run, formulas=[weak_run]).to_dict()


def test_swapping_runs_swaps_verdict(strong_run, weak_run):
    forward, backward = compare_runs([strong_run, weak_run]), compare_runs([weak_run, strong_run])
    assert forward.against_runs[0].verdict == "better"
    assert backward.against_runs[0].verdict == "worse"
    assert backward.verdict == compare_runs(weak_run).verdict


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (0.001, 0.2, "better"),
        (-0.2, -0.001, "worse"),
        (-0.02, 0.02, "about as good"),
        (-0.2, 0.02, "too few labels to tell"),
        (-0.02, 0.2, "too few labels to tell"),
    ],
)
def test_verdict_between_runs_is_symmetric(low, high, expected):
    size = SampleSize(100, 100, "positive rows", "last words")
    assert decide_verdict(Estimate(0, low, high), size, is_run=True).verdict == expected


def test_different_split_seeds_use_shared_test_rows(strong_run):
    other_run = make_run(WEAK_FORMULA, split_seed=1)
    is_test = strong_run.rows.run_split == "test"
    expected = strong_run.rows[is_test & (other_run.rows.run_split == "test")]
    with pytest.warns(GpmeasuresWarning, match="same `split_seed`"):
        comparison = compare_runs([strong_run, other_run])
    assert comparison.rows == len(expected)
    assert comparison.excluded_rows == is_test.sum() - len(expected)
    assert get_metrics(comparison, OTHER)["average_precision"] == pytest.approx(
        average_precision_score(expected.label, expected.f_a)
    )


def test_run_without_test_rows_needs_new_table(strong_run):
    runs = [strong_run, make_run(WEAK_FORMULA, test=False)]
    with pytest.raises(GpmeasuresError, match=r"too few to compare on.*pass a table"):
        compare_runs(runs)
    assert compare_runs(runs, NEW_TABLE).rows == len(NEW_TABLE)


def test_table_rows_sharing_last_word_with_other_run_are_excluded(strong_run):
    training_rows = NEW_TABLE.head(100)
    with pytest.warns(GpmeasuresWarning, match="excluded"):
        comparison = compare_runs([strong_run, make_run(WEAK_FORMULA, training_rows)], NEW_TABLE)
    is_leaked = get_last_words(NEW_TABLE).isin(get_last_words(training_rows))
    assert comparison.excluded_rows == is_leaked.sum()


@pytest.mark.parametrize("split_seed", [0, 1])
def test_cross_validated_run_scores_rows_by_own_folds(split_seed):
    other_run = make_run(TRUE_FORMULA, SMALL_TABLE, split_seed=split_seed)
    for index, split_id in enumerate(other_run.selections):
        set_formula(other_run, split_id, f"f_a / (f_b + {10**index})")
    comparison = compare_runs([make_run(WEAK_FORMULA, SMALL_TABLE), other_run])
    assert comparison.rows == len(SMALL_TABLE)
    expected = get_metrics(compare_runs(other_run), "evolved")
    assert get_metrics(comparison, OTHER) == pytest.approx(expected)


def test_other_run_keeps_terminals_and_stop_words(strong_run):
    table = TABLE.assign(extra=TABLE.f_ab * 0.5)
    stop_words = list(get_last_words(table)[:200])
    other_run = make_run("if(stop_b, 0, extra)", table, terminals=["extra"], stop_words=stop_words)
    comparison = compare_runs([strong_run, other_run], table)
    assert get_metrics(comparison, OTHER) == get_metrics(compare_runs(other_run), "evolved")
    with pytest.raises(GpmeasuresError, match=r"run 2.*extra is missing"):
        compare_runs([strong_run, other_run])


@pytest.mark.parametrize("row_count", [300, 1500])
def test_lexical_terminal_does_not_leak_random_labels(row_count):
    table = make_synthetic_table(row_count)
    lexical_run = make_run("label_similarity", table, lexical=True)
    single = compare_runs(lexical_run, formulas=["label_similarity"])
    expected = get_metrics(single, "evolved")
    assert expected["average_precision"] < 0.45
    assert get_metrics(single, "logistic regression")["average_precision"] < 0.45
    assert get_metrics(single, "label_similarity") == expected
    comparison = compare_runs([make_run(WEAK_FORMULA, table), lexical_run])
    assert get_metrics(comparison, OTHER) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("uses_table", [False, True])
def test_baselines_read_lexical_terminal(uses_table):
    table = make_synthetic_table(300)
    table["ngram"] = np.where(table.label, "accepted", "rejected") + table.ngram
    run = make_run(WEAK_FORMULA, table, lexical=True, folds=3)
    new_rows = table.assign(ngram=table.ngram + "new") if uses_table else None
    metrics = compare_runs(run, new_rows, trees=True).to_frame().best_f1
    assert metrics[["logistic regression", "boosted trees"]].min() > 0.9


def test_compare_selects_shared_length(strong_run):
    trigrams = make_synthetic_table(100, length=3)
    two_lengths = make_run(WEAK_FORMULA, pd.concat([TABLE, trigrams]))
    assert compare_runs([two_lengths, strong_run]).length == 2
    with pytest.raises(GpmeasuresError, match="run 2 has no formula for 3-grams"):
        compare_runs([two_lengths, strong_run], length=3)
    with pytest.raises(GpmeasuresError, match="no n-gram length in common"):
        compare_runs([strong_run, make_run(WEAK_FORMULA, trigrams)])


def test_different_labels_warn_and_first_run_supplies_them(strong_run):
    other_run = make_run(TRUE_FORMULA, TABLE.assign(label=1 - TABLE.label))
    with pytest.warns(GpmeasuresWarning, match="different label for 1,500 n-grams"):
        comparison = compare_runs([strong_run, other_run])
    assert get_metrics(comparison, OTHER)["best_f1"] == 1


def test_compare_rejects_invalid_runs(strong_run):
    rating_run = make_run(WEAK_FORMULA, TABLE.drop(columns="label").assign(rating=TABLE.f_a))
    with pytest.raises(GpmeasuresError, match="another task"):
        compare_runs([strong_run, rating_run])
    with pytest.raises(GpmeasuresError, match="given twice"):
        compare_runs([strong_run, strong_run])
    with pytest.raises(GpmeasuresError, match="at least one run"):
        compare_runs([])


def test_command_shows_tests_in_all_formats(cli, tmp_path, strong_run, weak_run):
    save_run(weak_run, "a/run")
    save_run(strong_run, "b/run")
    shutil.copytree("a/run", "c/run")
    NEW_TABLE.to_csv("new.csv", index=False)
    arguments = ["compare", "a/run", "b/run", "--formula", "c/run", "--resamples=100"]
    for options in ([], ["--export=markdown"], ["--export=latex"]):
        output = cli(*arguments, *options).stdout
        assert "Against evolved (b/run): the first run is worse." in output
        assert "Against evolved (c/run): the first run is about as good." in output
    record = json.loads(cli(*arguments, "new.csv", "--json").stdout)
    assert record["rows"] == len(NEW_TABLE)
    assert [test["verdict"] for test in record["against_runs"]] == ["worse", "about as good"]
    assert "given twice" in cli("compare", "a/run", tmp_path / "a/run", code=1).output
