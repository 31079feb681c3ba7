"""The terms, permutation importance, similar classic measures and errors of an evolved formula.

Only training and validation rows are read, so selecting a formula here does not bias the test.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from gpmeasures.dataset.joint import compute_length_mask
from gpmeasures.dataset.labels import check_class_sizes, compute_row_weights, get_targets
from gpmeasures.dataset.splits import MAIN_SPLIT, TEST
from gpmeasures.evaluation.predictions import EVOLVED
from gpmeasures.evaluation.results import SubgroupMetrics, compute_subgroup_metrics
from gpmeasures.evolution.pareto import ScoredFormula
from gpmeasures.evolution.problem import Scorer, make_terminal_reader, read_targets
from gpmeasures.evolution.run import LengthResult
from gpmeasures.evolution.serialization import RunSource, load_run
from gpmeasures.evolution.settings import Settings
from gpmeasures.formula import Formula
from gpmeasures.formula.evaluation import encode_formula
from gpmeasures.measures.contributions import Term, compute_contributions
from gpmeasures.measures.joint import ClassicMeasures
from gpmeasures.measures.scoring import read_columns, score_rows
from gpmeasures.metrics.correlation import compute_midranks, compute_pearson
from gpmeasures.tasks.base import CalibrationData, Objective

_PERMUTATION_COUNT = 5


@dataclass(frozen=True, eq=False)
class Inspection:
    """The analysis of one formula of a run's Pareto front, on the training and validation rows."""

    #: 0 for all lengths of a joint run.
    length: int
    front: tuple[ScoredFormula, ...] = field(repr=False)
    scored_formula: ScoredFormula
    #: The formula's weighted terms, by descending share of the score's variation.
    terms: tuple[Term, ...] = field(repr=False)
    #: The share of the fitted targets that came from the prior ranking, not from the labels.
    prior_weight: float
    objective: Objective
    #: The run's stop words, on which the formula's `stop_*` conditions depend.
    stop_words: tuple[str, ...] = field(repr=False)
    #: The evaluation metrics on all rows, and on each subgroup.
    metrics: dict[str, float]
    subgroups: tuple[SubgroupMetrics, ...] = field(repr=False)
    #: The mean decrease in the objective when a terminal is permuted, in descending order.
    reliance: dict[str, float]
    #: Spearman's correlation with each classic measure, in descending order.
    likeness: dict[str, float] = field(repr=False)
    #: The number of training and validation rows.
    row_count: int
    #: The rows that are ranked too high and too low, worst first, with `rank` and `score`. Rated
    #: rows also have the `predicted` rating and its `error`.
    false_positives: pd.DataFrame = field(repr=False)
    false_negatives: pd.DataFrame = field(repr=False)
    #: The size of the formula on the front that was refitted with the validation rows, if any.
    refitted_size: int | None

    @property
    def formula(self) -> Formula:
        return self.scored_formula.formula

    @property
    def error_columns(self) -> list[str]:
        """The columns of `false_positives` and `false_negatives` that reports display."""
        return ["ngram", "rank", "score", *self.objective.task.error_columns]

    def to_dict(self) -> dict[str, Any]:
        """Return the output of `gpmeasures inspect --json`."""
        return {
            "length": self.length,
            **self.scored_formula.to_dict(),
            "terms": [term.to_dict() for term in self.terms],
            "prior_weight": self.prior_weight,
            "front": [entry.to_dict() for entry in self.front],
            "refitted_size": self.refitted_size,
            "figures": self.metrics,
            "kinds": [subgroup.to_dict() for subgroup in self.subgroups],
            "reliance": self.reliance,
            "likeness": self.likeness,
            "rows": self.row_count,
            "false_positives": self._serialize_errors(self.false_positives),
            "false_negatives": self._serialize_errors(self.false_negatives),
        }

    def _serialize_errors(self, rows: pd.DataFrame) -> list[dict[Any, Any]]:
        return rows[self.error_columns].replace({np.nan: None}).to_dict("records")


def inspect(
    run: RunSource,
    *,
    length: int | None = None,
    size: int | None = None,
    mistakes: int = 5,
    opaque: float | None = None,
) -> Inspection:
    """Analyze a formula of a run on its training and validation rows.

    Args:
        run: A `Run` or a run directory.
        length: The n-gram length, if the run has a formula for several. For a joint run, it
            restricts the analysis to the rows of that length.
        size: The node count of a formula on the Pareto front. The default is the run's formula.
        mistakes: The maximum number of false positives, and of false negatives, to return.
        opaque: For ratings, the highest rating that counts as opaque.
    """
    outcome = load_run(run).outcome(length)
    settings = outcome.settings
    entry = outcome.get_formula(size)
    reader = make_terminal_reader(settings)
    rows = _get_development_rows(outcome)
    check_class_sizes(rows, outcome.length, settings.resolved_objective.column)
    classics = ClassicMeasures.from_rows(rows, outcome.length, reader).list_defined_formulas()
    scores, *classic_scores = score_rows([entry.formula, *classics.values()], rows, reader)
    ranks = compute_midranks(scores)
    correlations = {
        name: compute_pearson(ranks, compute_midranks(values))
        for name, values in zip(classics, classic_scores, strict=True)
    }
    task = settings.resolved_objective.task.configure_evaluation(
        rows, settings.resolved_objective.task.k, opaque
    )
    false_positives, false_negatives = task.find_errors(rows, scores)
    all_rows = np.ones(len(rows), bool)
    calibration = CalibrationData(
        get_targets(rows, task.column), compute_row_weights(rows), all_rows, all_rows
    )
    predictions = task.predict_positives(scores, scores, calibration)[None]
    metrics = task.compute_point_estimates(rows, scores[None], predictions)[0].tolist()
    return Inspection(
        length=outcome.length,
        front=outcome.front(),
        scored_formula=entry,
        terms=compute_terms(outcome, entry.formula),
        prior_weight=outcome.prior_weight,
        objective=settings.resolved_objective,
        stop_words=settings.stop_words,
        metrics=dict(zip(task.evaluation_metrics, metrics, strict=True)),
        subgroups=compute_subgroup_metrics(task, rows, [EVOLVED], scores[None], predictions),
        reliance=_sort_descending(_compute_permutation_importance(entry.formula, rows, settings)),
        likeness=_sort_descending(correlations),
        row_count=len(rows),
        false_positives=false_positives.head(mistakes),
        false_negatives=false_negatives.head(mistakes),
        refitted_size=outcome.refitted_size,
    )


def compute_terms(result: LengthResult, formula: Formula) -> tuple[Term, ...]:
    """Return the terms of `formula`, with their shares on the training and validation rows."""
    reader = make_terminal_reader(result.settings)
    return compute_contributions(formula, _get_development_rows(result), result.length, reader)[0]


def _get_development_rows(result: LengthResult) -> pd.DataFrame:
    has_length = compute_length_mask(result.rows, result.length)
    return result.get_split_rows(MAIN_SPLIT)[has_length & ~result.has_role(TEST)]


def _compute_permutation_importance(
    formula: Formula, rows: pd.DataFrame, settings: Settings
) -> dict[str, float]:
    """Return the mean decrease in the objective when each terminal is permuted within corpora."""
    names = formula.terminals
    scorer = Scorer.from_columns(
        read_columns(rows, names, make_terminal_reader(settings)), read_targets(rows, settings)
    )
    programs = [encode_formula(formula, names)]
    generator = np.random.default_rng(settings.seed)
    baseline = scorer.compute_metrics(programs)[0]

    def measure_decrease(terminal_index: int) -> float:
        columns = [corpus.columns[terminal_index] for corpus in scorer.corpora]
        originals = [column.copy() for column in columns]
        for column in columns:
            generator.shuffle(column)
        decrease = baseline - scorer.compute_metrics(programs)[0]
        for column, original in zip(columns, originals, strict=True):
            column[:] = original
        return float(decrease[settings.resolved_objective.metric_index])

    return {
        name: sum(measure_decrease(index) for _ in range(_PERMUTATION_COUNT)) / _PERMUTATION_COUNT
        for index, name in enumerate(names)
    }


def _sort_descending(values: dict[str, float]) -> dict[str, float]:
    return dict(sorted(values.items(), key=lambda item: -item[1]))
