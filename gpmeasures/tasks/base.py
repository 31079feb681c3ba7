"""The interface of a ranking task, with the defaults that most tasks share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

lazy import numpy as np
lazy import pandas as pd

from gpmeasures.errors import GpmeasuresError
from gpmeasures.tasks.training import CorpusData, Loss
lazy from gpmeasures.array_types import BoolArray, FloatArray, IntArray
lazy from gpmeasures.dataset import cells
lazy from gpmeasures.dataset.labels import compute_cluster_ids, compute_group_ids
lazy from gpmeasures.dataset.terminals import TerminalReader, has_nonempty_column
lazy from gpmeasures.formula import Formula
lazy from gpmeasures.measures.linear_models import fit_boosted_classifier
lazy from gpmeasures.metrics import bootstrap
lazy from gpmeasures.metrics.classification import PrecisionRecallCurve

#: A subgroup with fewer rows is not reported.
_MIN_SUBGROUP_SIZE = 5

#: An instance of a task's `search_metrics`, a named tuple of floats.
type SearchMetrics = Any


@dataclass(frozen=True)
class Objective:
    """A metric of a task that the search can maximize."""

    name: str
    task: Task
    #: The metric's name among `task.search_metrics`, and among `task.evaluation_metrics`.
    search_metric: str
    metric: str
    #: The search metric that makes up the fraction `precision_weight` of the quality, if any.
    secondary_metric: str | None = None

    @property
    def column(self) -> str:
        return self.task.column

    @property
    def metric_index(self) -> int:
        return self.task.search_metric_names.index(self.search_metric)

    def compute_quality(self, metrics: Sequence[Any], precision_weight: float) -> Any:
        """Combine the search `metrics`, which are floats or arrays, into the value to maximize."""
        primary = metrics[self.metric_index]
        if self.secondary_metric is None:
            return primary
        secondary = metrics[self.task.search_metric_names.index(self.secondary_metric)]
        return (1 - precision_weight) * primary + precision_weight * secondary


class SampleSize(NamedTuple):
    """The size of the class that has the fewest clusters, with the names used in messages."""

    row_count: int
    cluster_count: int
    subset_name: str
    cluster_name: str


class CalibrationData(NamedTuple):
    """The rows of a run, on which cut-offs are fitted. Each array has one value per row."""

    targets: FloatArray
    weights: FloatArray
    #: Marks the training and the validation rows.
    is_development: BoolArray
    is_validation: BoolArray

    def fit_cutoff(self, scores: FloatArray, is_positive: BoolArray, mask: BoolArray) -> float:
        """Return the cut-off that maximizes F1 on the rows in `mask`."""
        return PrecisionRecallCurve.from_scores(
            scores[mask], is_positive[mask], self.weights[mask]
        ).best_cutoff


class RankingAnalysis(NamedTuple):
    """The task-specific fields of a `Comparison`, which documents them."""

    positive_count: int
    group_count: int | None = None
    reachable_count: int | None = None
    curves: dict[str, PrecisionRecallCurve] | None = None
    largest_errors: pd.DataFrame | None = None
    first_choices: pd.DataFrame | None = None


@dataclass(frozen=True)
class Task(ABC):
    """Everything that depends on what a ranking is evaluated against.

    `scores` is (measures × rows) unless stated otherwise, with -inf for a missing score.
    `predictions` has the same shape and comes from `predict_positives`.
    """

    #: The rank for precision at k.
    k: int = 100

    #: The column that holds the targets, and any others that test rows must have.
    column: ClassVar[str] = "label"
    required_columns: ClassVar[tuple[str, ...]] = ()
    #: Whether test rows leak by an n-gram or a last word, in addition to their `group`.
    leaks_by_word: ClassVar[bool] = True
    #: Whether the metrics weight rows by 1 / `chance`.
    uses_row_weights: ClassVar[bool] = True
    #: Whether rows may be subsampled to equal class sizes.
    supports_balancing: ClassVar[bool] = False

    #: A named tuple class with a field for each column of `data_class.compute_metrics`.
    search_metrics: ClassVar[Any]
    data_class: ClassVar[type[CorpusData]]
    loss_class: ClassVar[type[Loss]]

    #: The metrics of `make_bootstrap_statistic`, in its order.
    evaluation_metrics: ClassVar[tuple[str, ...]]
    #: The display name of each search and evaluation metric, in display order.
    metric_titles: ClassVar[Mapping[str, str]]
    #: A one-line explanation of each metric, for tooltips.
    metric_descriptions: ClassVar[Mapping[str, str]] = {}
    significance_test_name: ClassVar[str] = "bootstrap"
    regression_name: ClassVar[str]
    #: The name of the baseline that gives all rows the same score.
    constant_baseline_name: ClassVar[str]

    #: Format strings for what is ranked, and for the test rows, with the fields of `Comparison`.
    ranked_rows_template: ClassVar[str] = "{ngrams}"
    test_rows_template: ClassVar[str] = "{rows:,} unseen {ngrams} ({positives:,} positive)"
    #: What a leaked test row shares with the training rows, and where to find other test rows.
    leakage_description: ClassVar[str] = "an n-gram, a last word or a group"
    leakage_remedy: ClassVar[str] = "with new last words, or from another corpus"
    #: The titles of the two tables of `find_errors`, and the columns that it adds to them.
    error_titles: ClassVar[tuple[str, str]]
    error_columns: ClassVar[tuple[str, ...]] = ()
    #: Whether `inspect` prints the evaluation metrics on the training and validation rows.
    shows_training_metrics: ClassVar[bool] = False
    #: The `top` with which the HTML report extracts candidates.
    report_top_count: ClassVar[int] = 25

    @property
    def search_metric_names(self) -> tuple[str, ...]:
        names: tuple[str, ...] = self.search_metrics._fields
        return names

    @abstractmethod
    def list_objectives(self) -> list[Objective]:
        """Return the task's objectives, its default first."""

    @abstractmethod
    def list_reference_measures(self) -> list[str]:
        """Return the classic measures that a comparison displays regardless of their rank."""

    def is_default(self, table: pd.DataFrame) -> bool:
        """Return whether the columns of `table` select this task when no objective is given."""
        return False

    def check_table(self, table: pd.DataFrame) -> None:  # noqa: B027
        """Raise if `table` lacks anything that the task requires, other than `column`."""

    def compute_cluster_ids(self, rows: pd.DataFrame) -> IntArray:
        """Return the ID of each row's cluster, the unit of test splits and of the bootstrap."""
        return compute_cluster_ids(rows)

    def compute_split_cluster_ids(self, rows: pd.DataFrame, has_test_rows: bool) -> IntArray:
        """Return the clusters that a split keeps intact. Only test rows need the coarser ones."""
        return self.compute_cluster_ids(rows) if has_test_rows else compute_group_ids(rows)

    @abstractmethod
    def fit_regression(
        self, terms: Sequence[Formula], rows: pd.DataFrame, terminals: TerminalReader
    ) -> Formula:
        """Return the regression baseline, a weighted sum of `terms`."""

    def fit_boosted_trees(
        self, features: FloatArray, targets: FloatArray
    ) -> Callable[[FloatArray], FloatArray]:
        """Return the scoring function of the tree baseline. `features` is (rows × features)."""
        return fit_boosted_classifier(features, targets)

    def configure_evaluation(self, rows: pd.DataFrame, k: int, opaque: float | None) -> Self:
        """Return a copy with the options of `compare`, validated against the run's `rows`."""
        if opaque is not None:
            raise GpmeasuresError("`opaque` is for ratings, but this run was trained on labels")
        return replace(self, k=k)

    def predict_positives(
        self, scores: FloatArray, calibration_scores: FloatArray, calibration: CalibrationData
    ) -> BoolArray:
        """Return which of one measure's `scores` pass a cut-off fitted to `calibration_scores`."""
        return np.zeros(len(scores), bool)

    @abstractmethod
    def make_bootstrap_statistic(
        self, rows: pd.DataFrame, scores: FloatArray, predictions: BoolArray
    ) -> bootstrap.Statistic:
        """Return the function that computes `evaluation_metrics` on resampled clusters."""

    def compute_point_estimates(
        self, rows: pd.DataFrame, scores: FloatArray, predictions: BoolArray
    ) -> FloatArray:
        """Return the `evaluation_metrics` of `rows`, as (measures × metrics)."""
        draw_counts = np.ones((1, self.compute_cluster_ids(rows).max() + 1))
        return self.make_bootstrap_statistic(rows, scores, predictions)(draw_counts)[:, 0]

    def compute_p_value(
        self, differences: FloatArray, rows: pd.DataFrame, scores: FloatArray
    ) -> float:
        """Test two measures, by the bootstrap `differences` of the objective or by `scores`."""
        return bootstrap.compute_p_value(differences)

    @abstractmethod
    def compute_sample_size(self, rows: pd.DataFrame) -> SampleSize:
        """Return the size of the subset of `rows` that limits the precision of the intervals."""

    def measure_subset(self, rows: pd.DataFrame, mask: BoolArray, subset_name: str) -> SampleSize:
        cluster_count = len(np.unique(self.compute_cluster_ids(rows)[mask]))
        cluster_name = (
            "last words or groups" if has_nonempty_column(rows, "group") else "last words"
        )
        return SampleSize(int(mask.sum()), cluster_count, subset_name, cluster_name)

    def count_cases(self, rows: pd.DataFrame) -> int:
        """Return the number of units over which the metrics average."""
        return len(rows)

    def assign_subgroups(self, rows: pd.DataFrame) -> pd.Series[str]:
        """Return the name of each row's subgroup, or "" if it has none."""
        return (
            cells.convert_to_strings(rows["type"]) if "type" in rows else pd.Series("", rows.index)
        )

    def find_subgroups(self, rows: pd.DataFrame) -> dict[str, BoolArray]:
        """Return a row mask per reportable subgroup; none if all rows are in the same one."""
        names = self.assign_subgroups(rows)
        if names.nunique() <= 1:
            return {}
        masks = {name: (names == name).to_numpy() for name in names.sort_values().unique() if name}
        return {name: mask for name, mask in masks.items() if mask.sum() >= _MIN_SUBGROUP_SIZE}

    @abstractmethod
    def analyze_rankings(
        self,
        rows: pd.DataFrame,
        scores: Mapping[str, FloatArray],
        evolved_scores: FloatArray,
        seed: int,
    ) -> RankingAnalysis:
        """Return the task-specific results of a comparison. `scores` is keyed by measure."""

    @abstractmethod
    def find_errors(
        self, rows: pd.DataFrame, scores: FloatArray
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return the rows that one measure's `scores` rank too high and too low, worst first.

        Both tables have the columns `rank`, `score` and `error_columns`.
        """


def add_rank_columns(
    rows: pd.DataFrame, scores: FloatArray, group_ids: IntArray | None = None
) -> pd.DataFrame:
    """Return `rows` with their `score` and `rank`, from 1, within `group_ids` if given."""
    keys = np.zeros(len(rows), np.int64) if group_ids is None else group_ids
    ranks = pd.Series(scores).groupby(keys).rank(method="min", ascending=False)
    finite_scores = np.where(np.isfinite(scores), scores, np.nan)
    return rows.assign(rank=ranks.to_numpy(int), score=finite_scores)


def sort_label_errors(errors: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Split misranked rows into negatives by descending score and positives by descending rank."""
    negatives, positives = errors[errors["label"] == 0], errors[errors["label"] == 1]
    return (
        negatives.sort_values("score", ascending=False, kind="stable"),
        positives.sort_values("rank", kind="stable")[::-1],
    )
