"""The number of labels that are missing before a run can start, and before it can get a verdict."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gpmeasures.dataset.labels import compute_cluster_ids, get_labels
from gpmeasures.dataset.splits import (
    MIN_CLASS_SIZE_WITH_TEST,
    MIN_ROW_COUNT,
    compute_min_cluster_count,
)
from gpmeasures.evaluation.results import MIN_CLUSTER_COUNT
from gpmeasures.evolution.held_out import find_development_rows
from gpmeasures.evolution.settings import Settings


@dataclass(frozen=True)
class MissingLabels:
    """The number of additional rows that must be labelled. It is false if none is missing."""

    yes: int
    no: int
    #: At least `yes + no`. The remainder may have either label.
    total: int

    def __bool__(self) -> bool:
        return self.total > 0

    def __str__(self) -> str:
        counts = {"yes": self.yes, "no": self.no, "yes or no": self.total - self.yes - self.no}
        return " and ".join(f"{count:,} more {label}" for label, count in counts.items() if count)


@dataclass(frozen=True)
class LabelShortfall:
    """The labels that are missing for each stage of a run with given test rows."""

    #: Non-test rows, before the run can start. Those of `yes` and `no` need new last words.
    training: MissingLabels
    #: Test rows, before the run has a test set.
    test: MissingLabels
    #: Test rows with new last words, before a comparison can be conclusive.
    verdict: MissingLabels
    #: The number of non-test rows that share a last word with a test row, so are not trained on.
    excluded_row_count: int


def count_missing_labels(
    rows: pd.DataFrame, is_test: ArrayLike, settings: Settings
) -> LabelShortfall:
    """Return what `create_run_with_test_rows` and `compare` lack in one formula's labelled rows."""
    test_mask = np.asarray(is_test, bool)
    is_development = find_development_rows(rows, test_mask)
    labels = get_labels(rows)
    cluster_ids = compute_cluster_ids(rows) if len(rows) else np.zeros(0, np.int64)

    def count_missing(
        unit_ids: np.ndarray, mask: np.ndarray, min_per_class: int, min_total: int = 0
    ) -> MissingLabels:
        yes, no = (
            max(0, min_per_class - len(np.unique(unit_ids[mask & (labels == label)])))
            for label in (True, False)
        )
        return MissingLabels(yes, no, max(yes + no, min_total - int(mask.sum())))

    min_cluster_count = compute_min_cluster_count(settings.validation_share)
    return LabelShortfall(
        training=count_missing(cluster_ids, is_development, min_cluster_count, MIN_ROW_COUNT),
        test=count_missing(np.arange(len(rows)), test_mask, MIN_CLASS_SIZE_WITH_TEST),
        verdict=count_missing(cluster_ids, test_mask, MIN_CLUSTER_COUNT),
        excluded_row_count=int((~is_development & ~test_mask).sum()),
    )
