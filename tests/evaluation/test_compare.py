import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, f1_score, precision_recall_curve
from tables import FAST_SETTINGS, compute_count_ratio, make_synthetic_table

from gpmeasures import GpmeasuresError, best_f1, catalogue, compare, evolve, score


@pytest.fixture(scope="module")
def comparison(run):
    return compare(run, formulas=["f_abc / f_b"], k=50, resamples=200)


def select_split_rows(run, *roles):
    return run.rows[run.rows.run_split.isin(roles)]


@pytest.mark.parametrize("name", ["evolved", "pmi", "H", "f_abc / f_b"])
def test_compare_metrics_match_scikit_learn(run, comparison, name):
    measure = run if name == "evolved" else name
    test, validation = select_split_rows(run, "test"), select_split_rows(run, "validation")

    def compute_f1_curve(rows):
        precision, recall, cutoffs = precision_recall_curve(rows.label, score(rows, measure))
        return (2 * precision * recall / np.maximum(precision + recall, 1e-12))[:-1], cutoffs

    f1_values, cutoffs = compute_f1_curve(validation)
    scores = score(test, measure)
    metrics = comparison.to_frame().loc[name]
    assert metrics.best_f1 == pytest.approx(compute_f1_curve(test)[0].max())
    assert metrics.average_precision == pytest.approx(average_precision_score(test.label, scores))
    assert metrics.f1_at_cutoff == pytest.approx(
        f1_score(test.label, scores >= cutoffs[f1_values.argmax()])
    )
    assert metrics.best_f1_low < metrics.best_f1 < metrics.best_f1_high


def test_best_classic_is_selected_without_test_rows(run, comparison):
    development_rows = select_split_rows(run, "training", "validation")
    classic_f1 = {
        name: best_f1(score(development_rows, formula), development_rows.label)
        for name, formula in catalogue(3).items()
    }
    assert comparison.best_classic == max(classic_f1, key=classic_f1.get)
    metrics = comparison.to_frame().best_f1
    difference = metrics["evolved"] - metrics[comparison.best_classic]
    assert comparison.against_classic.difference.value == pytest.approx(difference)


def test_constant_baseline_metrics_equal_prevalence(run, comparison):
    prevalence = select_split_rows(run, "test").label.mean()
    metrics = comparison.to_frame().loc["everything positive"]
    assert (
        metrics.best_f1 == metrics.f1_at_cutoff == pytest.approx(2 * prevalence / (1 + prevalence))
    )
    assert [metrics.average_precision, metrics.precision_at_k] == pytest.approx(
        [prevalence, prevalence]
    )


@pytest.mark.parametrize(
    ("row_count", "rule", "verdict"),
    [
        (2000, compute_count_ratio, "better"),
        (2000, lambda t: t.f_ab / (t.f_a + t.f_b), "no better"),
        (4000, None, "no better"),
        (50, compute_count_ratio, "too few labels to tell"),
    ],
)
def test_compare_returns_expected_verdict(row_count, rule, verdict):
    run = evolve(make_synthetic_table(row_count, rule=rule), **FAST_SETTINGS)
    assert compare(run, resamples=200).verdict == verdict


def test_cross_validation_does_not_leak_labels():
    table = make_synthetic_table(300)
    run = evolve(table, generations=30, runs=1, parsimony=0)
    comparison = compare(run, resamples=100)
    assert (comparison.folds, comparison.rows) == (5, 300)
    metrics = comparison.to_frame()
    assert metrics.best_f1["pmi"] == pytest.approx(best_f1(score(table, "pmi"), table.label))
    # The labels are random: a formula can fit only its training rows.
    training_f1 = max(state.history[-1].training for state in run.states.values())
    assert metrics.best_f1["evolved"] < 0.5 < training_f1


def test_compare_excludes_training_ngrams_from_table(run, sample, comparison):
    table_comparison = compare(
        run, sample.assign(ngram=sample.ngram.str.replace("a", "A")), k=50, resamples=100
    )
    assert table_comparison.rows == comparison.rows < len(sample)
    pd.testing.assert_series_equal(
        table_comparison.to_frame().best_f1.sort_index(),
        comparison.to_frame().best_f1.drop("f_abc / f_b").sort_index(),
    )


def test_compare_rejects_missing_test_rows(run):
    with pytest.raises(GpmeasuresError, match="none is unseen"):
        compare(run, select_split_rows(run, "training"))
    with pytest.raises(GpmeasuresError, match="no labelled 3-grams"):
        compare(run, make_synthetic_table())
    with pytest.raises(GpmeasuresError, match="no test rows"):
        compare(evolve(make_synthetic_table(), test=False, **FAST_SETTINGS))


def test_compare_accepts_none_for_lists(run):
    comparison = compare(run, formulas=None, terminals=None, resamples=100)
    assert "given" not in set(comparison.to_frame()["kind"])


@pytest.mark.parametrize(("name", "value"), [("k", 0), ("resamples", 99), ("resamples", 100.5)])
def test_compare_rejects_out_of_range_parameter(run, name, value):
    with pytest.raises(GpmeasuresError, match=f"`{name}` must be an integer"):
        compare(run, **{name: value})


def test_best_classic_is_negated_for_reversed_ratings():
    table = make_synthetic_table(300).drop(columns="label")
    dice = score(table, "dice")
    run = evolve(table.assign(rating=5 - 4 * dice.rank(pct=True)), folds=2, **FAST_SETTINGS)
    comparison = compare(run, resamples=100)
    assert comparison.best_classic.endswith(", reversed")
    assert comparison.to_frame().spearman["best classic"] == pytest.approx(1)
