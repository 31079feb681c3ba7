import random
import threading

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from tables import (
    FAST_SETTINGS,
    NOISY_RULE,
    get_reproducible_state,
    make_noisy_table,
    make_synthetic_table,
)

from gpmeasures import Settings, average_precision, best_f1, compare, evolve, score
from gpmeasures.dataset.schema import COUNT_COLUMNS
from gpmeasures.evolution.model_selection import _find_preferred_formula
from gpmeasures.evolution.pareto import ScoredFormula
from gpmeasures.evolution.problem import build_problem
from gpmeasures.tasks.classification import ClassificationMetrics

TABLE = make_noisy_table(1500)
EXTRA_TERMINALS = [f"x{index}" for index in range(12)]


def make_planted_table(rule, seed):
    """Return a table whose label is the sign of `rule` over standard normal extra columns."""
    values = np.random.default_rng(seed).normal(size=(2000, len(EXTRA_TERMINALS))).round(2)
    table = make_synthetic_table(2000, seed=seed).join(
        pd.DataFrame(values, columns=EXTRA_TERMINALS)
    )
    return table.assign(label=(rule(table) > 0).astype(int))


def compute_unseen_f1(rule, **settings):
    run = evolve(make_planted_table(rule, 0), terminals=EXTRA_TERMINALS, test=False, **settings)
    unseen = make_planted_table(rule, 1)
    return best_f1(score(unseen, run), unseen.label)


def test_evolution_finds_interaction_that_generation_0_misses():
    def rule(table):
        return table.x0 * table.x1 + table.x2.clip(upper=0) * 2 + 0.3

    assert compute_unseen_f1(rule, generations=0) < 0.8
    assert compute_unseen_f1(rule) > 0.95


def test_crossover_alone_combines_terms_of_different_individuals():
    def rule(table):
        return table[EXTRA_TERMINALS].sum(axis="columns")

    initial_f1 = compute_unseen_f1(rule, generations=0)
    assert compute_unseen_f1(rule, mutation_rate=0) > initial_f1 + 0.05


def test_search_recovers_noisy_rule_that_holds_in_larger_corpus():
    run, unseen = evolve(TABLE, test=False, runs=2), make_noisy_table(2000, seed=1)
    expected = average_precision(score(unseen, NOISY_RULE), unseen.label)
    larger = unseen.assign(**{name: unseen[name] * 20 for name in COUNT_COLUMNS if name in unseen})
    for table in (unseen, larger):
        assert average_precision(score(table, run), table.label) > expected - 0.03


def test_size_follows_evidence(sample):
    sizes = [
        evolve(sample.sample(count, random_state=0), test=False).formula.size
        for count in (200, len(sample))
    ]
    assert sizes[0] <= 25 < sizes[1] <= 50


def test_few_labels_keep_ranking_near_prior():
    table = make_synthetic_table(200).assign(label=[1] * 4 + [0] * 196)
    run = evolve(table, test=False)
    assert spearmanr(score(table, run), score(table, "local-mi")).statistic > 0.85
    assert run.outcome().prior_weight == pytest.approx(1 / (1 + (4 / 16) ** 2))


@pytest.mark.parametrize(
    ("positive_count", "size", "training", "validation", "is_preferred"),
    [
        (4, 20, 0.7, 0.9, False),
        (4, 20, 1, 1, True),
        (40, 20, 0.6, 0.55, True),
        (40, 20, 0.5, 0.6, False),
        (40, 45, 0.6, 0.6, False),
        (40, 20, 0.5, 0.9, False),
    ],
)
def test_selection_prefers_smaller_formula_only_if_as_good_on_both_splits(
    positive_count, size, training, validation, is_preferred
):
    def make_entry(size, *qualities):
        return ScoredFormula("f_a", size, *(ClassificationMetrics(q, q) for q in qualities))

    rows = TABLE[:100].assign(label=[1] * positive_count + [0] * (100 - positive_count))
    problem = build_problem(TABLE, rows, 2, Settings())
    rival, fittest = make_entry(size, training, validation), make_entry(40, 0.6, 0.55)
    assert (_find_preferred_formula([rival], fittest, problem) is rival) == is_preferred


def test_search_handles_constant_terminals():
    table = make_synthetic_table(60).assign(f_a=9, f_b=9, f_ab=3).drop(columns=["pos_a", "pos_b"])
    assert score(table, evolve(table, test=False, classic_seeds=False)).nunique() == 1


def test_formula_serves_corpora_with_different_cutoffs():
    small, large = (
        make_synthetic_table(500, seed=seed, rule=lambda t: t.f_ab / t.f_a) for seed in (1, 2)
    )
    large = large.assign(f_a=large.f_a * 50, N=large.N * 50, ngram="x" + large.ngram)
    run = evolve([small, large], **FAST_SETTINGS)
    assert min(best_f1(score(table, run), table.label) for table in (small, large)) > 0.98
    metrics = compare(run, formulas=["f_ab / f_a"]).to_frame().loc["f_ab / f_a"]
    assert metrics.best_f1 == pytest.approx(1)
    assert metrics.f1_at_cutoff > 0.9


def test_folds_cross_validate_large_table():
    comparison = compare(evolve(TABLE, folds=3, **FAST_SETTINGS), trees=True, resamples=100)
    assert (comparison.folds, comparison.rows) == (3, len(TABLE))
    f1 = comparison.to_frame().best_f1
    assert 0.7 < f1["boosted trees"] < 0.9
    assert comparison.against_trees.difference.value == pytest.approx(
        f1.evolved - f1["boosted trees"]
    )


def test_leaves_include_statistics_unless_excluded_or_incomplete(sample):
    def list_leaves(**settings):
        return build_problem(sample, sample, 3, Settings.from_preset(**settings)).leaves

    assert {"left_entropy", "pmi"} <= set(list_leaves())
    assert not {"N", "log_likelihood"} & set(list_leaves())
    assert "left_entropy" not in list_leaves(counts_only=True) + list_leaves(preset="paper")
    with pytest.warns(UserWarning, match="some labelled rows lack them: documents"):
        run = evolve(pd.concat([sample, make_synthetic_table(length=3)]), **FAST_SETTINGS)
    assert "documents" not in run.rows


def test_search_ignores_random_draws_of_other_threads():
    expected, is_done = get_reproducible_state(evolve(TABLE, **FAST_SETTINGS)), threading.Event()

    def draw_numbers():
        while not is_done.wait(0.001):
            random.random()

    threading.Thread(target=draw_numbers, daemon=True).start()
    try:
        assert get_reproducible_state(evolve(TABLE, **FAST_SETTINGS)) == expected
    finally:
        is_done.set()
