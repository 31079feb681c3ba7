"""Runs that have one formula for all n-gram lengths."""

import json
import re
import warnings

import numpy as np
import pandas as pd
import pytest
from tables import get_reproducible_state, make_mixed_table, make_synthetic_table

import gpmeasures
from gpmeasures import GpmeasuresError, GpmeasuresWarning, compare, evolve, export, score
from gpmeasures.dataset.schema import compute_ngram_lengths, get_ngram_counts
from gpmeasures.evolution.runner import Scheduler, create_run
from gpmeasures.evolution.settings import Settings
from gpmeasures.pipelines.ranker import Ranker

SEARCH = {"population": 12, "generations": 3, "sum_steps": 12}


def make_sparse_table():
    """Return 2-grams and 3-grams, and 11 4-grams that are all negative."""
    negatives = make_mixed_table((4,), 11).assign(label=0)
    return pd.concat([make_mixed_table((2, 3), 80), negatives], ignore_index=True)


def build_main_problem(table, **options):
    run = create_run(table, Settings(joint=True, test=False, **options))
    (problem,) = Scheduler(run).problems.values()
    return problem


@pytest.fixture(scope="module")
def table():
    return make_mixed_table()


@pytest.fixture(scope="module")
def run(table):
    return evolve(table, joint=True, folds=3, **SEARCH)


def test_joint_formula_learns_rule_across_lengths(run):
    assert {"frequency", "nested", "length"} <= set(run.formula.terminals)
    comparison = compare(run, resamples=100, trees=True)
    metrics = {item.name: item.metrics["best_f1"].value for item in comparison.measures}
    assert (comparison.length, comparison.rows) == (0, 450)
    assert metrics["evolved"] > metrics["best classic"] + 0.1
    assert metrics["logistic regression"] > 0.9


def test_terminals_are_independent_of_length(table):
    problem = build_main_problem(table.assign(extra=np.arange(len(table))), terminals=["extra"])
    assert set(problem.terminals) == {"frequency", "length", "nested", "extra"}
    assert problem.log_scale_leaves == ("frequency",)
    assert problem.lower_bounds["frequency"] == 1
    assert "frequency" in problem.scaling_terminals


def test_named_measures_must_be_defined_for_every_length():
    problem = build_main_problem(make_mixed_table((2, 3)))
    assert {"pmi", "dice", "pmi_pairs"} <= set(problem.leaves)
    assert not [name for name in problem.terminals if re.match(r"f_|pos_|stop_|M\d|N$", name)]


def test_seed_that_depends_on_length_is_only_compared(table):
    with pytest.warns(GpmeasuresWarning, match="reads (f_a|pmi), which is not the same") as record:
        problem = build_main_problem(table, seed_formulas=["f_a / 2", "PMI", "nested * length"])
    assert len(record) == 2
    assert list(map(str, problem.seed_individuals)) == ["nested * length"]


def test_splits_keep_last_word_together_across_lengths(run):
    rows = run.rows.assign(length=compute_ngram_lengths(run.rows))
    clusters = rows.groupby(rows["ngram"].str.split().str[-1])
    assert clusters["length"].nunique().max() == 3
    assert (clusters[run.outcome().splits].nunique() == 1).all(axis=None)


def test_outcome_for_one_length_has_joint_formula(run, table):
    assert list(run.outcomes) == [0]
    assert run.outcome(5).chosen().formula == run.formula
    assert (run.formula.length, run.outcome(3).chosen().formula.length) == (None, 3)
    comparison = compare(run, length=1, resamples=100)
    assert comparison.rows == 150
    assert "pmi" not in [measure.name for measure in comparison.measures]
    assert gpmeasures.inspect(run, length=3).row_count == 150
    assert gpmeasures.inspect(run).row_count == 450
    with pytest.raises(GpmeasuresError, match="has none for 6-grams"):
        run.outcome(6)


def test_length_with_too_few_labels_selects_joint_and_resumes(tmp_path):
    table = make_sparse_table()
    settings = SEARCH | {"test": False}
    with pytest.warns(GpmeasuresWarning, match="one formula for all lengths.*11 labelled 4-grams"):
        evolve(table, output=tmp_path, **settings | {"generations": 1})
    assert json.loads((tmp_path / "run.json").read_bytes())["settings"]["joint"] is True
    resumed = evolve(table, output=tmp_path, resume=True, **settings)
    expected = evolve(table, joint=True, **settings)
    assert get_reproducible_state(resumed) == get_reproducible_state(expected)
    with pytest.raises(GpmeasuresError, match="cannot be resumed with `joint=False`"):
        evolve(output=tmp_path, resume=True, joint=False)
    with pytest.raises(GpmeasuresError, match="all 11 labelled 4-grams are no"):
        evolve(table, joint=False)


@pytest.mark.parametrize(("positive_count", "is_joint"), [(4, True), (5, False)])
def test_joint_is_selected_only_below_minimum_class_size(positive_count, is_joint):
    trigrams = make_mixed_table((3,), 40)
    trigrams["ngram"] = [f"a b c{index}" for index in range(40)]
    trigrams["label"] = (trigrams.index < positive_count).astype(int)
    table = pd.concat([make_mixed_table((2,)), trigrams], ignore_index=True)
    with warnings.catch_warnings(record=True, action="always") as record:
        assert create_run(table, Settings()).settings.joint is is_joint
    assert len(record) == is_joint


def test_too_few_labels_in_all_lengths_raise():
    with pytest.raises(GpmeasuresError, match="all 171 labelled n-grams are no"):
        evolve(make_sparse_table().assign(label=0))


def test_undefined_baseline_ranks_rows_last(run, table):
    comparison = compare(run, formulas=["f_ab / f_a"], resamples=100)
    metrics = {item.name: item.metrics["average_precision"].value for item in comparison.measures}
    sklearn_metrics = pytest.importorskip("sklearn.metrics")
    lengths = compute_ngram_lengths(table)
    for name, mask in {"pmi": lengths > 1, "M13": lengths == 3, "f_ab / f_a": lengths > 1}.items():
        scores = score(table[mask], name).reindex(table.index).fillna(-1e9)
        expected = sklearn_metrics.average_precision_score(table["label"], scores)
        assert metrics[name] == pytest.approx(expected)


def test_compare_on_other_table_uses_all_lengths(run):
    table = make_mixed_table((1, 2, 4), seed=7)
    table["ngram"] += "x"
    comparison = compare(run, table, resamples=100)
    assert comparison.rows == 450
    assert comparison.verdict == "better"


def test_compare_joint_with_separate_run(run, table):
    separate = evolve(table, joint=False, folds=3, **SEARCH)
    for runs in ([run, separate], [separate, run]):
        comparison = compare(runs, length=2, resamples=100)
        assert (comparison.length, comparison.rows, len(comparison.against_runs)) == (2, 150, 1)
        with pytest.raises(GpmeasuresError, match=r"set `length` to one of \[1, 2, 3\]"):
            compare(runs)
    other = evolve(table, joint=True, folds=3, seed=1, **SEARCH)
    assert compare([run, other], resamples=100).rows == 450


def test_ranker_scores_unseen_length(run):
    ranker, table = Ranker.from_measure(run), make_mixed_table((1, 5))
    assert ranker.is_joint
    assert not Ranker.from_measure("pmi").is_joint
    assert ranker.get_default_lengths() == [1, 2, 3]
    columns = {"count": get_ngram_counts(table), "words": compute_ngram_lengths(table)}
    text = str(run.formula).replace("frequency", "count").replace("length", "words")
    expected = score(table.assign(**columns), text, terminals=list(columns))
    np.testing.assert_allclose(ranker.compute_scores(table), expected)


@pytest.mark.parametrize("length", [1, 2, 5])
def test_numpy_export_matches_scores(run, length):
    table, namespace = make_mixed_table((length,), 30), {}
    exec(export(run, "numpy", length=length), namespace)
    np.testing.assert_allclose(namespace["measure"](table), score(table, run))


def test_export_without_length_keeps_names_or_raises(run):
    for source in (run, gpmeasures.inspect(run)):
        assert export(source, "infix") == str(run.formula)
        assert "frequency" in export(source, "latex")
        for target in ("numpy", "sympy"):
            with pytest.raises(GpmeasuresError, match="frequency depends on the n-gram length"):
                export(source, target)


def test_explain_compares_different_lengths(run, table):
    rows = table.iloc[[0, -1]]
    explanation = gpmeasures.explain(run, table, *rows["ngram"])
    first, second = score(rows, run)
    assert [candidate.length for candidate in explanation.candidates] == [1, 3]
    assert sum(explanation.differences) == pytest.approx(first - second)


def test_lexical_model_covers_all_lengths(table):
    run = evolve(table, joint=True, lexical=True, folds=2, **SEARCH)
    columns = Ranker.from_measure(run).compute_columns(table)
    assert np.isfinite(columns["label_similarity"]).all()
    assert compare(run, resamples=100).rows == 450


def test_report_has_one_section(run, tmp_path):
    gpmeasures.write_report(run, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "450 unseen n-grams" in page
    assert "<dt>joint</dt><dd>true</dd>" in page
    assert "0-grams" not in page


def test_report_of_single_word_run_needs_no_association_measure(table, tmp_path):
    gpmeasures.write_report(evolve(table[:150], folds=2, **SEARCH), tmp_path / "report.html")
    assert "150 unseen 1-grams" in (tmp_path / "report.html").read_text("utf-8")


def test_sweep_is_joint_or_ignores_other_lengths(tmp_path):
    table, plan = make_sparse_table(), {"runs": 1, "settings": SEARCH}
    gpmeasures.sweep(plan | {"settings": SEARCH | {"joint": True}}, table, output=tmp_path / "a")
    assert gpmeasures.load_run(tmp_path / "a/runs/1").outcome().length == 0
    gpmeasures.sweep(plan, table, output=tmp_path / "b", length=2)
    assert gpmeasures.load_run(tmp_path / "b/runs/1").outcome().length == 2


def test_estimator_fits_several_lengths(table):
    features = table.drop(columns="label")
    estimator = gpmeasures.EvolvedMeasure(joint=True, **SEARCH).fit(features, table["label"])
    assert estimator.score(features, table["label"]) > 0.85


def test_search_recovers_from_newton_overshoot_with_rare_positives():
    generator, row_count = np.random.default_rng(0), 20_000
    columns = {f"x{index}": generator.random(row_count) for index in range(8)}
    table = pd.DataFrame({"ngram": [f"w{index}" for index in range(row_count)], **columns})
    table = table.assign(f_a=np.minimum(generator.zipf(2.2, row_count), 1000), N=10**6)
    signal = np.log(table["f_a"]) + 2 * sum(columns.values())
    noisy_signal = signal + generator.logistic(size=row_count) / 2
    table["label"] = (noisy_signal > noisy_signal.quantile(0.99)).astype(int)
    run = evolve(table, joint=True, test=False, terminals=list(columns), generations=8)
    assert score(table, run).corr(signal) > 0.95


def test_holdout_runs_that_differ_in_joint_recommend_folds():
    table = make_mixed_table((2, 3), 1200)
    runs = [evolve(table, joint=joint, generations=0, population=4) for joint in (True, False)]
    with pytest.warns(GpmeasuresWarning, match="evolve all runs on one table with `folds`"):
        assert compare(runs, length=2, resamples=100).excluded_rows > 0


@pytest.mark.filterwarnings("default::gpmeasures.GpmeasuresWarning")
def test_commands_handle_joint_run(cli):
    gpmeasures.write_table(make_sparse_table(), "table.tsv")
    result = cli("evolve", "table.tsv", "--generations=2", "--jobs=1", "--no-test")
    assert "as with --joint (all 11 labelled 4-grams" in result.stderr
    assert "Formula for n-grams" in result.stdout
    assert json.loads(cli("inspect", "run", "--json").stdout)["length"] == 0
    assert "f_abc" in cli("inspect", "run", "--export", "numpy", "-n", 3).stdout


def test_length_with_only_unattested_rows_does_not_make_run_joint():
    unattested = make_synthetic_table(1, length=3).assign(f_abc=0, label=1)
    table = pd.concat([make_synthetic_table(100), unattested], ignore_index=True)
    with pytest.warns(GpmeasuresWarning, match="never occur"):
        run = create_run(table, Settings())
    assert list(run.outcomes) == [2]
