"""Evaluation of single runs on test rows, in a module that worker processes can import."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from harness import FOLDS, compute_metrics, map_on_all_cores, split_folds

import gpmeasures
from gpmeasures.evaluation.predictions import BEST_CLASSIC, TREES
from gpmeasures.workbench.active_learning import compute_disagreement, compute_random_order
from gpmeasures.workbench.candidates import CandidateList

LABEL_COUNTS = (60, 120, 200, 300, 450)


def evaluate_evolution(
    training_rows: Any, test_tables: list[pd.DataFrame], settings: dict[str, Any]
) -> list[float]:
    """Return the formula size, then the best F1 and average precision on each test table."""
    run = gpmeasures.evolve(training_rows, test=False, **settings)
    return [
        run.formula.size,
        *(value for rows in test_tables for value in compute_metrics(rows, run)),
    ]


def simulate_labelling(
    pool: pd.DataFrame, test_rows: pd.DataFrame, seed: int, use_proposals: bool
) -> list[float]:
    """Return the average precision on `test_rows` after each of LABEL_COUNTS gold labels."""
    candidates = CandidateList(pool)
    order = (
        candidates.initial_order if use_proposals else compute_random_order(candidates.ngrams, seed)
    )
    is_labelled = np.zeros(len(pool), bool)
    run = None
    average_precisions = []
    for count in LABEL_COUNTS:
        is_labelled[order[~is_labelled[order]][: count - is_labelled.sum()]] = True
        # With too few positive rows evolution fails, and log-likelihood is used instead.
        with suppress(gpmeasures.GpmeasuresError):
            run = gpmeasures.evolve(
                candidates.rows[is_labelled], test=False, seed=seed, split_seed=seed
            )
        average_precisions.append(compute_metrics(test_rows, run or "log-likelihood")[1])
        if use_proposals and run:
            order = np.argsort(-compute_disagreement(run.outcome(), candidates.rows), kind="stable")
    return average_precisions


def compare_on_test_rows(
    training_rows: pd.DataFrame, test_rows: pd.DataFrame, seed: int, with_trees: bool
) -> dict[str, object]:
    """Return the size of the evolved formula, and the metrics of all measures on `test_rows`."""
    run = gpmeasures.evolve(training_rows, test=False, seed=seed, split_seed=seed)
    comparison = gpmeasures.compare(run, test_rows, resamples=100, trees=with_trees)
    return {"size": run.formula.size, "metrics": comparison.to_frame().drop(columns="kind")}


def cross_validate(table: pd.DataFrame, seed_count: int) -> tuple[pd.DataFrame, list[float], float]:
    """Cross-validate all measures, once per seed; the boosted trees only with the first.

    Return the mean metrics by measure, the first metric of the evolved formula by seed, and the
    mean formula size.
    """
    tasks = [
        (*split, seed, seed == 0) for seed in range(seed_count) for split in split_folds(table)
    ]
    results = map_on_all_cores(compare_on_test_rows, tasks)
    frames = pd.concat([result["metrics"] for result in results])
    by_seed = frames.loc["evolved"].iloc[:, 0].to_numpy().reshape(-1, len(FOLDS)).mean(axis=1)
    mean_size = np.mean([result["size"] for result in results])
    return frames.groupby(level=0).mean(), list(by_seed), mean_size


def evaluate_refit(
    training_rows: pd.DataFrame, test_rows: pd.DataFrame, settings: dict[str, Any]
) -> list[list[float]]:
    """Return (best F1, average precision, size, generations) after the refit, and before it."""
    outcome = gpmeasures.evolve(training_rows, test=False, **settings).outcome()
    generation_count = np.mean(outcome.to_dict()["generations"])
    return [
        [*compute_metrics(test_rows, entry.formula), entry.formula.size, generation_count]
        for entry in (outcome.chosen(), outcome.get_formula_before_refit())
    ]


def evaluate_baselines(
    training_rows: pd.DataFrame, test_rows: pd.DataFrame, lexical: bool
) -> np.ndarray:
    """Return (best F1, average precision) of the best classic measure, regression and trees."""
    # The baselines use only the rows and terminals of the run, so its search is minimal.
    run = gpmeasures.evolve(
        training_rows, test=False, lexical=lexical, generations=0, sum_steps=0, runs=1, population=4
    )
    comparison = gpmeasures.compare(run, test_rows, resamples=100, trees=True)
    names = [BEST_CLASSIC, comparison.regression_name, TREES]
    return comparison.to_frame().loc[names, ["best_f1", "average_precision"]].to_numpy(float)


def compute_verdicts(rows: pd.DataFrame, settings: dict[str, Any]) -> list[str]:
    """Return the verdicts of a run against the best classic measure and against regression."""
    comparison = gpmeasures.compare(gpmeasures.evolve(rows, **settings))
    return [comparison.against_classic.verdict, comparison.against_regression.verdict]
