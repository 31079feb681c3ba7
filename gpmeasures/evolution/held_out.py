"""Creating a run whose test rows are given by the caller, instead of drawn at random."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gpmeasures.array_types import BoolArray
from gpmeasures.dataset.joint import compute_length_mask
from gpmeasures.dataset.labels import (
    check_inclusion_probabilities,
    compute_class_mask,
    compute_cluster_ids,
    split_annotated_rows_by_length,
)
from gpmeasures.dataset.splits import MAIN_SPLIT, MIN_CLASS_SIZE_WITH_TEST, TEST, TooFewLabelsError
from gpmeasures.evolution.run import Run, fit_terminals
from gpmeasures.evolution.runner import create_run
from gpmeasures.evolution.settings import Settings
from gpmeasures.io.provenance import get_counting_options, set_counting_options
from gpmeasures.io.table_reader import ValidatedTable


def create_run_with_test_rows(rows: pd.DataFrame, is_test: ArrayLike, settings: Settings) -> Run:
    """Return an unstarted run on the validated, labelled `rows`, tested on those of `is_test`.

    A formula has no test rows if either class has fewer than `MIN_CLASS_SIZE_WITH_TEST` of them.
    The run's `settings.test` is whether any formula has test rows.
    """
    test_mask = np.asarray(is_test, bool)
    run = _create_run_without_test_rows(rows, find_development_rows(rows, test_mask), settings)
    column = run.settings.resolved_objective.column
    all_test_rows = rows[test_mask].assign(**{MAIN_SPLIT: TEST})
    if test_mask.any():
        all_test_rows = pd.concat(split_annotated_rows_by_length(all_test_rows, column).values())
    tables = []
    for length, outcome in run.outcomes.items():
        test_rows = all_test_rows[compute_length_mask(all_test_rows, length)]
        class_sizes = np.bincount(compute_class_mask(test_rows, column), minlength=2)
        if class_sizes.min() < MIN_CLASS_SIZE_WITH_TEST:
            tables.append(outcome.rows)
        else:
            check_inclusion_probabilities(test_rows)
            tables.append(pd.concat([outcome.rows, test_rows[run.rows.columns]], ignore_index=True))
    settings = replace(
        settings,
        objective=run.settings.objective,
        joint=run.settings.joint,
        test=sum(map(len, tables)) > len(run.rows),
        folds=None,
    )
    run_rows = pd.concat([fit_terminals(table, settings) for table in tables], ignore_index=True)
    return Run(settings, set_counting_options(run_rows, get_counting_options(rows)))


def find_development_rows(rows: pd.DataFrame, is_test: BoolArray) -> BoolArray:
    """Return a mask of the `rows` that share no last word or group with a test row."""
    if not is_test.any():
        return ~is_test
    cluster_ids = compute_cluster_ids(rows)
    return ~np.isin(cluster_ids, cluster_ids[is_test])


def _create_run_without_test_rows(
    rows: pd.DataFrame, is_development: BoolArray, settings: Settings
) -> Run:
    # The lexical model is fitted later, once the test rows are known.
    settings = replace(
        settings, test=False, folds=None, lexical=False, embeddings=False, embedding_model=None
    )
    held_out_count = int((~is_development).sum())
    suffix = f" (rows held out for the test: {held_out_count:,})" if held_out_count else ""
    if not is_development.any():
        raise TooFewLabelsError(f"no labelled row to train on; mark some rows yes and no{suffix}")
    try:
        return create_run(ValidatedTable(rows[is_development]), settings)
    except TooFewLabelsError as error:
        raise TooFewLabelsError(f"{error}{suffix}") from None
