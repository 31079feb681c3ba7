"""Termhood as the prior of evolution, and as the strata of a default sheet."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import spearmanr, zscore

from gpmeasures import average_precision, compare, count, evolve, sample, score
from gpmeasures.measures.termhood import TERMHOOD, TERMHOOD_MEASURES

TEXT_PATH = Path(__file__).parents[2] / "samples" / "beekeeping.txt"
SETTINGS = {"joint": True, "test": False, "generations": 6}


@pytest.fixture(scope="module")
def candidates():
    table = count(TEXT_PATH, language="en", n="1-3", min_freq=1)
    return table.assign(builtin_score=score(table, TERMHOOD))


def draw_labels(rows, values, slope):
    probabilities = expit(slope * zscore(values) - 1)
    return rows.assign(label=(np.random.default_rng(0).random(len(rows)) < probabilities) * 1)


def test_default_sheet_favours_terms_with_unbiased_weights(candidates):
    sheets = [sample(candidates, 40, seed=seed) for seed in range(10)]
    assert sheets[0].columns.tolist() == ["ngram", "surface", "label", "example", "chance"]
    rows = pd.concat(sheets).merge(candidates[["ngram", "builtin_score"]])
    assert len(rows) == 400
    assert (1 / rows.chance).sum() == pytest.approx(10 * len(candidates))
    assert (rows.builtin_score > candidates.builtin_score.median()).mean() > 0.65
    assert np.average(rows.builtin_score, weights=1 / rows.chance) == pytest.approx(
        candidates.builtin_score.mean(), abs=0.2 * candidates.builtin_score.std()
    )


@pytest.mark.parametrize("size", [1, 3, 4, 5, 9])
def test_small_sheet_represents_all_candidates(candidates, size):
    sheet = sample(candidates, size)
    assert len(sheet) == size
    assert (1 / sheet.chance).sum() == pytest.approx(len(candidates))


@pytest.mark.parametrize("options", [{"bands": 1}, {"ratings": True}])
def test_uniform_sheet_remains_available(candidates, options):
    assert set(sample(candidates, 40, **options).chance) == {40 / len(candidates)}


@pytest.mark.parametrize(("columns", "stratum_count"), [(slice(None), 3), (slice(None, "N"), 2)])
def test_bands_accept_single_words(candidates, columns, stratum_count):
    sheet = sample(candidates.loc[:, columns], 40, bands=2, length=1)
    assert len(sheet) == 40
    assert sheet.chance.nunique() >= stratum_count


@pytest.mark.parametrize("joint", [True, False])
def test_labels_that_follow_termhood_keep_its_ranking(candidates, joint):
    pool = candidates if joint else candidates[candidates.ngram.str.count(" ") == 1]
    rows = pool.sample(150, random_state=0)
    run = evolve(draw_labels(rows, rows.builtin_score, 2), **SETTINGS | {"joint": joint})
    assert spearmanr(score(pool, run), pool.builtin_score).statistic > 0.95
    assert run.outcome().prior_weight > 0.5


def test_labels_of_another_kind_override_termhood(candidates):
    table = candidates.assign(label=(candidates.last_letters > 6) * 1)
    run = evolve(table.sample(200, random_state=0), **SETTINGS)
    assert average_precision(score(table, run), table.label) > 0.95


def test_glossary_labels_keep_termhood_on_rejected_candidates(candidates):
    rows = candidates[candidates.builtin_score >= TERMHOOD_MEASURES[TERMHOOD].threshold]
    run = evolve(draw_labels(rows, rows.prominence, 1), **SETTINGS)
    assert spearmanr(score(candidates, run), candidates.builtin_score).statistic > 0.9


def test_termhood_is_a_baseline_and_no_prior_without_classic_seeds(candidates):
    rows = candidates.sample(400, random_state=0)
    table = draw_labels(rows, rows.builtin_score, 4)
    run = evolve(table, joint=True, classic_seeds=False, generations=1, folds=2)
    assert run.outcome().prior_weight < 0.05
    assert compare(run, resamples=100).best_classic == TERMHOOD
