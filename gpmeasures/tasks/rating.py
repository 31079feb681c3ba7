"""Rating: order the rows as their graded ratings do, such as ratings of compositionality."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

lazy import numpy as np
lazy import pandas as pd

from gpmeasures.errors import GpmeasuresError, warn
from gpmeasures.tasks.base import (
    CalibrationData,
    Objective,
    RankingAnalysis,
    SampleSize,
    Task,
    add_rank_columns,
)
from gpmeasures.tasks.training import CorpusData, Loss, Prior
lazy from gpmeasures.array_types import BoolArray, FloatArray
lazy from gpmeasures.dataset import cells
lazy from gpmeasures.dataset.labels import compute_row_weights, detect_target_column, get_targets
lazy from gpmeasures.dataset.schema import TAG_COLUMNS
lazy from gpmeasures.dataset.terminals import TerminalReader, has_nonempty_column
lazy from gpmeasures.formula import Formula
lazy from gpmeasures.measures import linear_models
lazy from gpmeasures.measures.definitions import COMPOSITION_DEFINITIONS
lazy from gpmeasures.metrics.bootstrap import Statistic
lazy from gpmeasures.metrics.correlation import compute_correlations, compute_midranks

#: Almić (2014) counts ratings up to 3 as opaque, on a scale that ends at 5.
_DEFAULT_OPAQUE_THRESHOLD = 3.0
_DEFAULT_MAX_RATING = 5
#: The fraction of the ratings' variance that is assumed to remain unexplained.
_NOISE_VARIANCE = 0.5
_LARGEST_ERROR_COUNT = 10


class RatingMetrics(NamedTuple):
    spearman: float
    pearson: float


class RatingData(CorpusData):
    @property
    def effective_sample_size(self) -> int:
        return self.row_count // 2

    def compute_metrics(self, scores: FloatArray) -> FloatArray:
        return compute_correlations(scores, self.targets)[:, 0]

    def sample_rows(self, row_count: int, generator: np.random.Generator) -> Self:
        return self.select_rows(generator.choice(self.row_count, row_count, replace=False))


class SquaredLoss(Loss):
    """The normal likelihood of the ratings' ranks, since only their order is evaluated."""

    # A rating adds much more curvature to the log likelihood than a label does.
    ridge = 64.0
    samples_per_node = 40

    def __init__(
        self, corpora: Sequence[CorpusData], prior: Prior, effective_sample_size: int
    ) -> None:
        super().__init__(corpora, prior, effective_sample_size)
        ranks = np.concatenate([compute_midranks(corpus.targets) - 0.5 for corpus in corpora])
        self.targets = ranks / (ranks.std() or 1.0)

    def compute_log_likelihood(self, scores: FloatArray) -> FloatArray:
        return np.asarray(
            np.square(self.targets - scores) @ self.row_weights / -_NOISE_VARIANCE / 2
        )

    def compute_gradient_hessian(self, scores: FloatArray) -> tuple[FloatArray, FloatArray]:
        gradient = self.row_weights * (self.targets - scores) / _NOISE_VARIANCE
        return gradient, self.row_weights / _NOISE_VARIANCE


@dataclass(frozen=True)
class RatingTask(Task):
    #: Ratings up to this value are opaque, the positive class of `opaque_f1`.
    opaque_threshold: float = _DEFAULT_OPAQUE_THRESHOLD

    column = "rating"
    search_metrics = RatingMetrics
    data_class = RatingData
    loss_class = SquaredLoss
    evaluation_metrics = ("spearman", "opaque_f1")
    metric_titles: ClassVar = {
        "spearman": "Spearman",
        "pearson": "Pearson",
        "opaque_f1": "F1 of opaque",
    }
    metric_descriptions: ClassVar = {
        "spearman": "Agreement of the order of the scores with that of the ratings; from −1 to 1",
        "pearson": "Linear correlation of the scores with the ratings; from −1 to 1",
        "opaque_f1": "Balance of precision and recall in finding the rows with a low (opaque) "
        "rating; from 0 to 1",
    }
    regression_name = "linear regression"
    constant_baseline_name = "everything opaque"
    test_rows_template = "{rows:,} unseen {ngrams} ({positives:,} opaque)"
    error_titles = ("ranked too high", "ranked too low")
    error_columns = ("rating", "predicted", "error")
    shows_training_metrics = True

    def list_objectives(self) -> list[Objective]:
        return [Objective("spearman", self, "spearman", "spearman")]

    def list_reference_measures(self) -> list[str]:
        return ["frequency", "pmi", *COMPOSITION_DEFINITIONS, *linear_models.FITTED_MEASURES]

    def is_default(self, table: pd.DataFrame) -> bool:
        return detect_target_column(table) == self.column

    def fit_regression(
        self, terms: Sequence[Formula], rows: pd.DataFrame, terminals: TerminalReader
    ) -> Formula:
        return linear_models.fit_ridge_regression(terms, rows, terminals)

    def fit_boosted_trees(
        self, features: FloatArray, targets: FloatArray
    ) -> Callable[[FloatArray], FloatArray]:
        return linear_models.fit_boosted_regressor(features, targets)

    def configure_evaluation(self, rows: pd.DataFrame, k: int, opaque: float | None) -> Self:
        """Return a copy. On an unfamiliar rating scale, `opaque` defaults to its midpoint."""
        minimum, maximum = rows[self.column].min(), rows[self.column].max()
        if opaque is not None:
            if not minimum <= opaque < maximum:
                raise GpmeasuresError(
                    f"`opaque` must lie among the ratings, from {minimum:g} to {maximum:g}"
                )
        elif 0 <= minimum <= _DEFAULT_OPAQUE_THRESHOLD < maximum <= _DEFAULT_MAX_RATING:
            opaque = _DEFAULT_OPAQUE_THRESHOLD
        else:
            opaque = float(minimum + maximum) / 2
            warn(f"ratings up to {opaque:g} count as opaque; `opaque` sets another limit")
        return replace(self, k=k, opaque_threshold=opaque)

    def predict_positives(
        self, scores: FloatArray, calibration_scores: FloatArray, calibration: CalibrationData
    ) -> BoolArray:
        is_opaque = calibration.targets <= self.opaque_threshold
        cutoff = calibration.fit_cutoff(-calibration_scores, is_opaque, calibration.is_development)
        return -scores >= cutoff

    def make_bootstrap_statistic(
        self, rows: pd.DataFrame, scores: FloatArray, predictions: BoolArray
    ) -> Statistic:
        ratings = get_targets(rows, self.column)
        cluster_ids = self.compute_cluster_ids(rows)
        row_weights = compute_row_weights(rows)
        is_opaque = (ratings <= self.opaque_threshold).astype(np.float64)

        def compute_metrics(draw_counts: FloatArray) -> FloatArray:
            weights = draw_counts[:, cluster_ids] * row_weights
            true_positives = (predictions * is_opaque) @ weights.T
            f1 = 2 * true_positives / np.maximum((predictions + is_opaque) @ weights.T, 1)
            return np.stack([compute_correlations(scores, ratings, weights)[..., 0], f1], axis=-1)

        return compute_metrics

    def compute_sample_size(self, rows: pd.DataFrame) -> SampleSize:
        return self.measure_subset(rows, np.ones(len(rows), bool), "rated rows")

    def assign_subgroups(self, rows: pd.DataFrame) -> pd.Series[str]:
        """Return each row's `type`, or its tag pattern if the table has no types."""
        tags = [
            cells.convert_to_strings(rows[name])
            for name in TAG_COLUMNS
            if has_nonempty_column(rows, name)
        ]
        if has_nonempty_column(rows, "type") or len(tags) < 2:
            return super().assign_subgroups(rows)
        return tags[0].str.cat(pd.concat(tags[1:], axis="columns"), sep=" ").str.strip()

    def analyze_rankings(
        self,
        rows: pd.DataFrame,
        scores: Mapping[str, FloatArray],
        evolved_scores: FloatArray,
        seed: int,
    ) -> RankingAnalysis:
        errors = self._add_error_columns(rows, evolved_scores)[["ngram", *self.error_columns]]
        errors = errors.sort_values("error", key=abs, ascending=False, kind="stable")
        opaque_count = int((get_targets(rows, self.column) <= self.opaque_threshold).sum())
        return RankingAnalysis(opaque_count, largest_errors=errors.head(_LARGEST_ERROR_COUNT))

    def find_errors(
        self, rows: pd.DataFrame, scores: FloatArray
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        errors = self._add_error_columns(add_rank_columns(rows, scores), scores)
        return errors[errors["error"] > 0], errors[errors["error"] < 0][::-1]

    def _add_error_columns(self, rows: pd.DataFrame, scores: FloatArray) -> pd.DataFrame:
        """Return `rows` with `predicted` and `error`, sorted by descending `error`.

        A formula only ranks, so its prediction is the rating that has the same rank. The error is
        the prediction minus the true rating, in standard deviations of the ratings.
        """
        ratings = get_targets(rows, self.column)
        predicted = np.quantile(ratings, compute_midranks(scores), method="hazen")
        error = (predicted - ratings) / (ratings.std() or 1.0)
        return rows.assign(predicted=predicted, error=error).iloc[np.argsort(-error, kind="stable")]
