"""Runs whose test rows are given: their creation, their missing labels and their metrics."""

import numpy as np
import pytest
from sklearn.metrics import average_precision_score
from tables import make_mixed_table, make_noisy_table

from gpmeasures import GpmeasuresError, Settings, compare, evolve, score, write_report
from gpmeasures.dataset.labels import get_last_words
from gpmeasures.dataset.splits import TooFewLabelsError
from gpmeasures.evaluation.run_metrics import evaluate_runs
from gpmeasures.evaluation.shortfall import MissingLabels, count_missing_labels
from gpmeasures.evolution.held_out import create_run_with_test_rows
from gpmeasures.io.table_reader import load_table

SEARCH = {"population": 12, "generations": 2, "sum_steps": 12}


def make_rows(yes_count, no_count):
    """Return labelled rows whose last words all differ."""
    labels = [1] * yes_count + [0] * no_count
    rows = load_table(make_noisy_table(120))[: len(labels)]
    return rows.assign(ngram=[f"a b{index}" for index in range(len(rows))], label=labels)


@pytest.fixture(scope="module")
def rows():
    table = load_table(make_mixed_table())
    chances = np.where(table["nested"] > 0.5, 0.1, 0.4)
    return table.assign(chance=np.where(np.arange(len(table)) % 12 == 0, chances, np.nan))


@pytest.fixture(scope="module")
def run(rows):
    settings = Settings(joint=True, **SEARCH)
    return evolve(repeat=create_run_with_test_rows(rows, rows["chance"].notna(), settings))


def test_training_rows_share_no_last_word_with_test_rows(rows, run):
    is_test = run.outcome().has_role("test")
    assert set(run.rows["ngram"][is_test]) == set(rows["ngram"][rows["chance"].notna()])
    last_words = get_last_words(run.rows)
    assert set(last_words[is_test]).isdisjoint(last_words[~is_test])
    shortfall = count_missing_labels(rows, rows["chance"].notna(), run.settings)
    assert shortfall.excluded_row_count == len(rows) - len(run.rows) > 0


@pytest.mark.parametrize("validation_share", [0.1, 0.25, 0.5])
@pytest.mark.parametrize(("yes_count", "no_count"), [(0, 0), (0, 30), (30, 1), (8, 8)])
def test_missing_training_labels_are_exact(yes_count, no_count, validation_share):
    settings = Settings(validation_share=validation_share)

    def create_run(yes_count, no_count):
        rows = make_rows(yes_count, no_count)
        return create_run_with_test_rows(rows, np.zeros(len(rows)), settings)

    rows = make_rows(yes_count, no_count)
    missing = count_missing_labels(rows, np.zeros(len(rows)), settings).training
    yes_count += missing.yes
    no_count += missing.total - missing.yes
    assert not create_run(yes_count, no_count).settings.test
    with pytest.raises(TooFewLabelsError, match="mark"):
        create_run(yes_count - bool(missing.yes), no_count - (not missing.yes))


@pytest.mark.parametrize("test_yes_count", [4, 5, 19, 20])
def test_missing_test_labels_agree_with_comparison(test_yes_count):
    rows = make_rows(40, 60)
    is_test = (np.arange(100) < test_yes_count) | (np.arange(100) >= 75)
    shortfall = count_missing_labels(rows, is_test, Settings())
    assert shortfall.verdict == MissingLabels(20 - test_yes_count, 0, 20 - test_yes_count)
    run = create_run_with_test_rows(rows, is_test, Settings(**SEARCH))
    assert run.settings.test == (not shortfall.test) == (test_yes_count >= 5)
    if run.settings.test:
        reason = compare(evolve(repeat=run), resamples=100).reason or ""
        assert ("at least 20" in reason) == bool(shortfall.training or shortfall.verdict)


def test_runs_are_evaluated_on_the_same_weighted_rows(rows, run):
    test_rows = rows[rows["chance"].notna()]
    runs = {
        "unseen": run,
        "seen": evolve(rows.drop(columns="chance"), joint=True, test=False, **SEARCH),
        "bigrams": evolve(make_noisy_table(100), test=False, **SEARCH),
    }
    results = evaluate_runs(runs, test_rows)
    for name in ("unseen", "seen"):
        expected = average_precision_score(
            test_rows["label"],
            score(test_rows, runs[name].formula),
            sample_weight=1 / test_rows["chance"],
        )
        assert results[name].metrics["average_precision"].value == pytest.approx(expected)
    assert [result.leaked_row_count for result in results.values()] == [0, len(test_rows), 0]
    assert "each n-gram length separately" in results["bigrams"].to_dict()["reason"]


def test_size_selects_formula_of_front(run):
    smallest = run.outcome().front()[0]
    assert smallest.size < run.outcome().chosen().size
    measures = {measure.name: measure for measure in compare(run, size=smallest.size).measures}
    assert measures["evolved"].formula == smallest.text
    page = write_report(run, size=smallest.size)
    assert f"<pre>{smallest.text}</pre>" in page
    assert f"best F1 {measures['evolved'].metrics['best_f1'].value:.3f} against" in page
    assert run.formula != smallest.formula


def test_size_is_not_tested_on_folds():
    run = evolve(make_noisy_table(150), folds=2, **SEARCH)
    with pytest.raises(GpmeasuresError, match="omit `size`"):
        compare(run, size=run.outcome().front()[0].size)
