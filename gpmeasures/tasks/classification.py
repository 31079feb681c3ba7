"""Classification: rank the rows with label 1 above those with label 0."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

lazy import numpy as np
lazy import pandas as pd

from gpmeasures.tasks.base import (
    CalibrationData,
    Objective,
    RankingAnalysis,
    SampleSize,
    Task,
    add_rank_columns,
    sort_label_errors,
)
from gpmeasures.tasks.training import CorpusData, Loss, Prior
lazy from gpmeasures.array_types import BoolArray, FloatArray
lazy from gpmeasures.dataset.labels import compute_row_weights, get_labels
lazy from gpmeasures.dataset.terminals import TerminalReader
lazy from gpmeasures.formula import Formula
lazy from gpmeasures.formula.evaluation import run_programs
lazy from gpmeasures.measures.linear_models import fit_logistic_regression
lazy from gpmeasures.metrics import bootstrap
lazy from gpmeasures.metrics.classification import (
    PrecisionRecallCurve,
    compute_f1_and_average_precision,
)
lazy from gpmeasures.metrics.correlation import compute_midranks
lazy from gpmeasures.tasks.shrinkage import PRIOR_SLOPE, fit_calibration, fit_residuals

#: The minority class count at which the labels and the prior have equal weight.
PRIOR_SAMPLE_SIZE = 16
_INTERCEPT_ITERATIONS = 10
#: From this minority class count on, the labels outweigh termhood, which is then only a seed.
_MAX_TERMHOOD_SAMPLE_SIZE = 500
#: A search that selects terms overfits noisy labels more than a ridge regression does. So it gets
#: them mostly through that regression's corrections, and directly only if the noise share is low.
_SIGNAL_EXPONENT, _CORRECTION_FACTOR = 3, 0.6
#: If this share of the rows reaches termhood's threshold, they are taken to be from a glossary.
_MIN_GLOSSARY_SHARE = 0.9
_GLOSSARY_LABEL_WEIGHT = 0.05


class ClassificationMetrics(NamedTuple):
    f1: float
    average_precision: float


class ClassificationData(CorpusData):
    """Rows with the positives first. `weight` is that of a negative relative to a positive."""

    @cached_property
    def positive_count(self) -> int:
        return int(self.targets.sum())

    @property
    def effective_sample_size(self) -> int:
        return min(self.positive_count, self.row_count - self.positive_count)

    def arrange_rows(self) -> Self:
        return self.select_rows(np.argsort(-self.targets, kind="stable"))

    def compute_metrics(self, scores: FloatArray) -> FloatArray:
        return compute_f1_and_average_precision(scores, self.positive_count, self.weight)

    def sample_rows(self, row_count: int, generator: np.random.Generator) -> Self:
        """Return a sample that is as balanced as possible, weighted to the true class ratio."""
        positive_count = self.positive_count
        negative_count = self.row_count - positive_count
        sampled_positives = min(positive_count, max(row_count // 2, row_count - negative_count))
        sampled_negatives = row_count - sampled_positives
        indices = np.append(
            generator.choice(positive_count, sampled_positives, replace=False),
            generator.choice(negative_count, sampled_negatives, replace=False) + positive_count,
        )
        weight = (negative_count / sampled_negatives) / (positive_count / sampled_positives)
        return self.select_rows(indices, weight)


class LogisticLoss(Loss):
    """The binomial likelihood, with labels shrunk towards the prior's predictions."""

    uses_prior = True

    def __init__(
        self, corpora: Sequence[CorpusData], prior: Prior, effective_sample_size: int
    ) -> None:
        super().__init__(corpora, prior, effective_sample_size)
        log_odds = np.concatenate([self._predict_log_odds(corpus, prior) for corpus in corpora])
        expected = _compute_sigmoid(log_odds)
        if prior.termhood and effective_sample_size < _MAX_TERMHOOD_SAMPLE_SIZE:
            ((scores,),) = run_programs([prior.termhood], self.columns)
            scores = np.where(np.isfinite(scores), scores, prior.termhood_threshold)
            if np.mean(scores >= prior.termhood_threshold) >= _MIN_GLOSSARY_SHARE:
                expected = self._compute_glossary_prior(scores)
            else:
                expected = self._compute_termhood_mixture(scores, log_odds, expected)
        self.targets = self.label_weight * self.targets + (1 - self.label_weight) * expected
        # The prior's share of the targets has no noise to guard against.
        self.ridge *= self.label_weight

    @staticmethod
    def compute_prior_weight(effective_sample_size: int) -> float:
        return 1 / (1 + (max(1, effective_sample_size) / PRIOR_SAMPLE_SIZE) ** 2)

    def compute_row_weights(self, corpus: CorpusData) -> FloatArray:
        return np.where(corpus.targets, 1.0, corpus.weight)

    def compute_log_likelihood(self, scores: FloatArray) -> FloatArray:
        softplus = np.maximum(scores, 0) + np.log1p(np.exp(-np.abs(scores)))
        weights = self.row_weights.astype(scores.dtype)
        positive_weights = (weights * self.targets).astype(scores.dtype)
        return np.asarray(scores @ positive_weights - softplus @ weights)

    def compute_gradient_hessian(self, scores: FloatArray) -> tuple[FloatArray, FloatArray]:
        probabilities = _compute_sigmoid(scores)
        gradient = self.row_weights * (self.targets - probabilities)
        return gradient, self.row_weights * probabilities * (1 - probabilities)

    def _compute_termhood_mixture(
        self, scores: FloatArray, generic_log_odds: FloatArray, expected: FloatArray
    ) -> FloatArray:
        """Return each row's prior probability of label 1, and update the weights of the targets.

        `expected` has those probabilities under the generic ranking. Termhood replaces them in
        proportion to its posterior probability of being the better of the two rankings.
        """
        termhood = fit_calibration(self, scores)
        generic = fit_calibration(self, generic_log_odds)
        log_ratio = np.array(termhood.log_likelihood - generic.log_likelihood)
        posterior = float(_compute_sigmoid(log_ratio))
        corrections, noise_share = fit_residuals(self, termhood.log_odds)
        self.prior_weight += self.label_weight * posterior * noise_share
        self.label_weight *= 1 - posterior + posterior * (1 - noise_share) ** _SIGNAL_EXPONENT
        corrected = _compute_sigmoid(termhood.log_odds + _CORRECTION_FACTOR * corrections)
        return posterior * corrected + (1 - posterior) * expected

    def _compute_glossary_prior(self, scores: FloatArray) -> FloatArray:
        """Return the prior probabilities of rows that were selected by their termhood `scores`.

        Such labels understate termhood, and say nothing about the candidates that it rejected. So
        it keeps its slope, and they enter almost only through the ridge regression.
        """
        corrections, noise_share = fit_residuals(self, fit_calibration(self, scores).log_odds)
        self.prior_weight += self.label_weight * noise_share
        self.label_weight *= _GLOSSARY_LABEL_WEIGHT
        log_odds = fit_calibration(self, scores, fit_slope=False).log_odds
        return _compute_sigmoid(log_odds + _CORRECTION_FACTOR * corrections)

    def _predict_log_odds(self, corpus: CorpusData, prior: Prior) -> FloatArray:
        """Return each row's log odds of label 1, from the generic ranking and the base rate."""
        programs, weights = zip(*prior.generic, strict=True)
        values = np.concatenate(list(run_programs(programs, corpus.columns)))
        ranks = np.array(list(map(compute_midranks, values)))
        log_odds: FloatArray = np.array(weights) @ np.log(ranks / (1 - ranks))
        log_odds *= PRIOR_SLOPE / (log_odds.std() or 1.0)
        base_rate = corpus.targets.sum() / self.compute_row_weights(corpus).sum()
        for _ in range(_INTERCEPT_ITERATIONS):
            mean = _compute_sigmoid(log_odds).mean()
            log_odds += np.log(base_rate / (1 - base_rate) * (1 - mean) / mean)
        return log_odds


class ClassificationTask(Task):
    supports_balancing = True
    search_metrics = ClassificationMetrics
    data_class = ClassificationData
    loss_class = LogisticLoss
    evaluation_metrics = ("best_f1", "average_precision", "f1_at_cutoff", "precision_at_k")
    metric_titles: ClassVar = {
        "f1": "F1",
        "best_f1": "best F1",
        "f1_at_cutoff": "F1 at cut-off",
        "average_precision": "average precision",
        "precision_at_k": "precision at k",
    }
    metric_descriptions: ClassVar = {
        "f1": "Balance of precision and recall at the best cut-off; from 0 to 1, higher is better",
        "best_f1": "Balance of precision (the share of yes above a cut-off) and recall (the share "
        "of all yes found), at the cut-off that suits these rows best; from 0 to 1",
        "f1_at_cutoff": "Balance of precision and recall at a cut-off that was fixed beforehand, "
        "on the validation rows; from 0 to 1",
        "average_precision": "Share of yes among the rows down to each yes row, averaged; 1 if "
        "every yes ranks above every no",
        "precision_at_k": "Share of yes among that many rows at the top of the ranking",
    }
    regression_name = "logistic regression"
    constant_baseline_name = "everything positive"
    error_titles = ("negatives ranked highest", "positives ranked lowest")

    def list_objectives(self) -> list[Objective]:
        return [
            Objective("f1", self, "f1", "best_f1", secondary_metric="average_precision"),
            Objective("ap", self, "average_precision", "average_precision"),
        ]

    def list_reference_measures(self) -> list[str]:
        return ["frequency", "pmi", "dice", "log-likelihood", "H", "M13"]

    def fit_regression(
        self, terms: Sequence[Formula], rows: pd.DataFrame, terminals: TerminalReader
    ) -> Formula:
        return fit_logistic_regression(terms, rows, terminals)

    def predict_positives(
        self, scores: FloatArray, calibration_scores: FloatArray, calibration: CalibrationData
    ) -> BoolArray:
        labels = calibration.targets > 0
        cutoff = calibration.fit_cutoff(calibration_scores, labels, calibration.is_validation)
        return scores >= cutoff

    def make_bootstrap_statistic(
        self, rows: pd.DataFrame, scores: FloatArray, predictions: BoolArray
    ) -> bootstrap.Statistic:
        cluster_ids = self.compute_cluster_ids(rows)
        return bootstrap.make_classification_statistic(
            scores, predictions, get_labels(rows), cluster_ids, self.k, compute_row_weights(rows)
        )

    def compute_sample_size(self, rows: pd.DataFrame) -> SampleSize:
        labels = get_labels(rows)
        positives = self.measure_subset(rows, labels, "positive rows")
        negatives = self.measure_subset(rows, ~labels, "negative rows")
        return min(positives, negatives, key=lambda size: (size.cluster_count, size.row_count))

    def analyze_rankings(
        self,
        rows: pd.DataFrame,
        scores: Mapping[str, FloatArray],
        evolved_scores: FloatArray,
        seed: int,
    ) -> RankingAnalysis:
        labels, weights = get_labels(rows), compute_row_weights(rows)
        curves = {
            name: PrecisionRecallCurve.from_scores(values, labels, weights)
            for name, values in scores.items()
        }
        return RankingAnalysis(int(labels.sum()), curves=curves)

    def find_errors(
        self, rows: pd.DataFrame, scores: FloatArray
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        ranked_rows = add_rank_columns(rows, scores)
        ranks, labels = ranked_rows["rank"], get_labels(rows)
        # A row is an error only if it ranks on the wrong side of a row of the other class.
        is_error = np.where(labels, ranks >= ranks[~labels].min(), ranks <= ranks[labels].max())
        return sort_label_errors(ranked_rows[is_error])


def _compute_sigmoid(log_odds: FloatArray) -> FloatArray:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)
