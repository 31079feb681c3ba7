"""Assigning clusters of rows to the training, validation and test sets.

A split is a column of the run's rows that holds each row's role. The final formula is evolved on
`MAIN_SPLIT`. A small table also gets one split per fold, which only the comparison uses.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gpmeasures.array_types import BoolArray, IntArray
from gpmeasures.dataset.joint import format_ngram_noun
from gpmeasures.dataset.labels import check_class_sizes, compute_class_mask
from gpmeasures.errors import GpmeasuresError

TRAINING, VALIDATION, TEST = "training", "validation", "test"
MAIN_SPLIT = "run_split"

TEST_FRACTION = 0.2
DEFAULT_FOLD_COUNT = 5
#: A `fold` column with more distinct values is ignored.
MAX_TABLE_FOLD_COUNT = 10
#: With fewer rows in either class, a single test set is too small, so all are cross-validated.
MIN_HOLDOUT_CLASS_SIZE = 250
MIN_ROW_COUNT = 20
#: The minimum number of rows per class, with and without a test set.
MIN_CLASS_SIZE_WITH_TEST = 5
MIN_CLASS_SIZE_WITHOUT_TEST = 2
_MAX_ATTEMPTS = 50


class TooFewLabelsError(GpmeasuresError):
    """A class has too few rows to be split."""


class TooFewClustersError(TooFewLabelsError):
    """The clusters cannot be split so that every set has both classes."""


def draw_splits(
    rows: pd.DataFrame,
    column: str,
    cluster_ids: IntArray,
    *,
    length: int,
    seed: int,
    validation_share: float,
    test: bool,
    fold_count: int | None = None,
) -> pd.DataFrame:
    """Return a column of roles per split, stratified by `column`, that keeps clusters intact.

    A `fold_count` of None cross-validates only a small table, and 0 never cross-validates.
    """
    min_class_size = MIN_CLASS_SIZE_WITH_TEST if test else MIN_CLASS_SIZE_WITHOUT_TEST
    try:
        check_class_sizes(rows, length, column, fold_count or min_class_size)
    except GpmeasuresError as error:
        raise TooFewLabelsError(str(error)) from None
    if len(rows) < MIN_ROW_COUNT:
        raise TooFewLabelsError(
            f"too few rows: {len(rows)} {format_ngram_noun(length)} are labelled, "
            f"but {MIN_ROW_COUNT} are needed; mark {MIN_ROW_COUNT - len(rows)} more"
        )
    is_positive = compute_class_mask(rows, column)
    generator = np.random.default_rng(seed)

    def assign_roles(is_test: BoolArray) -> np.ndarray:
        fractions = [1 - validation_share, validation_share]
        subsets = _assign_clusters(
            cluster_ids[~is_test], is_positive[~is_test], fractions, generator
        )
        roles = np.full(len(rows), TEST, object)
        roles[~is_test] = np.where(subsets == 0, TRAINING, VALIDATION)
        return roles

    no_rows = np.zeros(len(rows), bool)
    if not test:
        return pd.DataFrame({MAIN_SPLIT: assign_roles(no_rows)})
    is_large = min(is_positive.sum(), (~is_positive).sum()) >= MIN_HOLDOUT_CLASS_SIZE
    if fold_count == 0 or (fold_count is None and is_large):
        # Unstratified, so that the labels of the test rows do not influence the split.
        fractions = [1 - TEST_FRACTION, TEST_FRACTION]
        subsets = _assign_clusters(cluster_ids, is_positive, fractions, generator, stratify=False)
        return pd.DataFrame({MAIN_SPLIT: assign_roles(subsets == 1)})
    fold_ids = _read_fold_ids(rows, cluster_ids)
    if fold_ids is None or fold_count not in (None, fold_ids.max() + 1):
        fold_count = fold_count or DEFAULT_FOLD_COUNT
        fractions = [1 / fold_count] * fold_count
        fold_ids = _assign_clusters(cluster_ids, is_positive, fractions, generator)
    folds = {
        f"{MAIN_SPLIT}_{fold + 1}": assign_roles(fold_ids == fold)
        for fold in range(fold_ids.max() + 1)
    }
    return pd.DataFrame({MAIN_SPLIT: assign_roles(no_rows), **folds})


def compute_min_cluster_count(validation_share: float) -> int:
    """Return the clusters per class that a split into training and validation rows needs."""
    # `_assign_clusters` assigns a cluster by its midpoint, so a subset must span over half of one.
    smaller_share = min(validation_share, 1 - validation_share)
    return max(MIN_CLASS_SIZE_WITHOUT_TEST, int(0.5 / smaller_share) + 1)


def _read_fold_ids(rows: pd.DataFrame, cluster_ids: IntArray) -> IntArray | None:
    """Return the `fold` column, numbered from 0, if it is complete and keeps clusters intact."""
    if "fold" not in rows:
        return None
    fold_ids = pd.factorize(rows["fold"], sort=True)[0].astype(np.int64)
    keeps_clusters = pd.Series(fold_ids).groupby(cluster_ids).nunique().max() == 1
    is_complete = fold_ids.min() == 0
    is_usable = keeps_clusters and is_complete and 2 <= fold_ids.max() < MAX_TABLE_FOLD_COUNT
    return fold_ids if is_usable else None


def _assign_clusters(
    cluster_ids: IntArray,
    is_positive: BoolArray,
    fractions: Sequence[float],
    generator: np.random.Generator,
    stratify: bool = True,
) -> IntArray:
    """Return each row's index into `fractions`, such that every subset has both classes."""
    cluster_ids = np.unique(cluster_ids, return_inverse=True)[1]
    sizes = np.bincount(cluster_ids)
    is_minority = is_positive == (is_positive.mean() < 0.5)
    minority_counts = np.bincount(cluster_ids, is_minority) if stratify else np.zeros(len(sizes))
    # Clusters that have minority rows are apportioned by those, and the others by their size.
    strata = (minority_counts > 0, minority_counts), (minority_counts == 0, sizes)
    for _ in range(_MAX_ATTEMPTS):
        cluster_subsets = np.zeros(len(sizes), np.int64)
        order = generator.permutation(len(sizes))
        for is_member, weights in strata:
            members = order[is_member[order]]
            midpoints = np.cumsum(weights[members]) - weights[members] / 2
            boundaries = np.cumsum(fractions) * weights[members].sum()
            cluster_subsets[members] = np.searchsorted(boundaries, midpoints)
        subsets = cluster_subsets[cluster_ids]
        if np.bincount(2 * subsets + is_positive, minlength=2 * len(fractions)).all():
            return subsets
    raise TooFewClustersError(
        "too few different last words or groups: rows that share one form a cluster, and "
        f"{len(sizes):,} clusters cannot be split into {len(fractions)} sets that each have both "
        "classes; mark more rows of the rarer class, with new last words, or remove a column group "
        "that links most rows"
    )
