"""Scoring of the evolved formula, the classic measures and the baselines on held-out rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from gpmeasures.array_types import BoolArray, FloatArray
from gpmeasures.dataset.joint import compute_length_mask
from gpmeasures.dataset.labels import compute_corpus_ids, compute_row_weights, get_targets
from gpmeasures.dataset.splits import MAIN_SPLIT, TEST, VALIDATION
from gpmeasures.errors import GpmeasuresError
from gpmeasures.evaluation.leakage import (
    NoTestRowsError,
    assign_test_splits,
    check_shared_test_rows,
    check_test_rows,
    find_split_leakage,
    select_test_rows,
)
from gpmeasures.evolution.problem import make_terminal_reader, read_targets
from gpmeasures.evolution.run import LengthResult
from gpmeasures.formula.operators import NEGATE
from gpmeasures.formula.tree import Formula, Node, make_constant
from gpmeasures.measures.joint import ClassicMeasures
from gpmeasures.measures.lexical import LABEL_SIMILARITY
from gpmeasures.measures.linear_models import FITTED_MEASURES, build_terms, list_fitted_measures
from gpmeasures.measures.scoring import read_columns, score_rows
from gpmeasures.metrics.correlation import rank_within_corpus
from gpmeasures.tasks.base import CalibrationData, Task

EVOLVED = "evolved"
BEST_CLASSIC = "best classic"
TREES = "boosted trees"


@dataclass(frozen=True)
class HeldOutPredictions:
    """The output of every measure on the test rows. The arrays are (measures × rows)."""

    rows: pd.DataFrame
    names: list[str]
    #: Empty for a measure that has no formula, or one that is fitted to each fold.
    formula_texts: list[str]
    scores: FloatArray
    #: Whether each score passes a cut-off that was fitted to non-test rows.
    predictions: BoolArray
    classic_names: list[str]
    #: For each fold, the classic measure that was best on the non-test rows.
    best_classic_names: list[str]
    #: The number of annotated rows that were excluded because of leakage.
    excluded_row_count: int


def score_test_rows(
    outcome: LengthResult,
    other_outcomes: Mapping[str, LengthResult],
    task: Task,
    table: pd.DataFrame | None,
    extra_formulas: Sequence[str | Formula],
    extra_terminals: Sequence[str],
    with_trees: bool,
) -> HeldOutPredictions:
    """Score the leakage-free rows of `table`, or for None the run's test rows or folds.

    `other_outcomes` are further runs by measure name. The rows that they leak are excluded too.
    """
    rows, excluded_row_count = outcome.rows, 0
    test_masks = {}
    if table is None:
        if outcome.selected_size and outcome.splits[1:]:
            raise NoTestRowsError(
                f"the formula of size {outcome.selected_size} was evolved on all rows, and "
                "cross-validation tests only the run's own selection; pass a table of other "
                "labelled rows, or omit `size`"
            )
        has_length = compute_length_mask(rows, outcome.length)
        for split in outcome.splits[1:] or [MAIN_SPLIT]:
            is_leaked = has_length & find_split_leakage(outcome, split)
            test_masks[split] = has_length & outcome.has_role(TEST, split) & ~is_leaked
            excluded_row_count += int(is_leaked.sum())
    else:
        rows, excluded_row_count = select_test_rows(outcome, table)
        test_masks[MAIN_SPLIT] = np.ones(len(rows), bool)
    is_test = _merge_masks(test_masks.values(), len(rows))
    check_test_rows(rows[is_test], excluded_row_count, task)
    is_shared = is_test.copy()
    other_masks = {}
    for name, other in other_outcomes.items():
        use_folds = table is None and not other.selected_size
        other_masks[name] = assign_test_splits(other, rows, use_folds)
        is_shared &= _merge_masks(other_masks[name].values(), len(rows))
    unshared_count = int((is_test & ~is_shared).sum())
    differ_in_joint = any(
        other.search_length != outcome.search_length for other in other_outcomes.values()
    )
    check_shared_test_rows(rows[is_shared], unshared_count, task, differ_in_joint)

    table_rows = None if table is None else outcome.add_fitted_terminals(rows)
    scorer = _MeasureScorer(outcome, task, table_rows, extra_formulas, extra_terminals, with_trees)
    measures, best_classic_names = {}, []
    for split in test_masks:
        measures[split], best_name = scorer.fit_measures(split)
        best_classic_names.append(best_name)
    columns = _pool_splits(outcome, task, rows, measures, test_masks)
    for name, other in other_outcomes.items():
        masks = {split: mask & is_shared for split, mask in other_masks[name].items()}
        masks = {split: mask for split, mask in masks.items() if mask.any()}
        measures = {split: {name: _score_other_run(name, other, split, rows)} for split in masks}
        columns |= _pool_splits(other, task, rows, measures, masks)
    fixed_formulas = scorer.user_formulas | scorer.fixed_formulas
    fixed_texts = {name: str(formula) for name, formula in fixed_formulas.items()}
    return HeldOutPredictions(
        rows=rows[is_shared],
        names=list(columns),
        formula_texts=[
            fixed_texts.get(name, column.formula_text) for name, column in columns.items()
        ],
        scores=np.array([column.scores[is_shared] for column in columns.values()]),
        predictions=np.array([column.predictions[is_shared] for column in columns.values()]),
        classic_names=[*scorer.classics, *scorer.fitted_classic_names],
        best_classic_names=best_classic_names,
        excluded_row_count=excluded_row_count + unshared_count,
    )


def predict_with_run(
    outcome: LengthResult, task: Task, rows: pd.DataFrame
) -> tuple[FloatArray, BoolArray]:
    """Return the scores of `rows` by a run's formula, and whether each passes its cut-off."""
    measures = {MAIN_SPLIT: {EVOLVED: _score_other_run("the run", outcome, MAIN_SPLIT, rows)}}
    masks = {MAIN_SPLIT: np.ones(len(rows), bool)}
    _, scores, predictions = _pool_splits(outcome, task, rows, measures, masks)[EVOLVED]
    return scores, predictions


class _ScoredMeasure(NamedTuple):
    """A measure's scores on all rows of the run, and on the rows that are evaluated."""

    formula: Formula | None
    run_scores: FloatArray
    scores: FloatArray


class _PooledMeasure(NamedTuple):
    """A measure's output for each evaluated row, from the split in which that is a test row."""

    formula_text: str
    scores: FloatArray
    predictions: BoolArray


def _merge_masks(masks: Iterable[BoolArray], row_count: int) -> BoolArray:
    return np.asarray(np.any([np.zeros(row_count, bool), *masks], axis=0))


def _pool_splits(
    outcome: LengthResult,
    task: Task,
    rows: pd.DataFrame,
    measures: Mapping[str, Mapping[str, _ScoredMeasure]],
    test_masks: Mapping[str, BoolArray],
) -> dict[str, _PooledMeasure]:
    """Combine `measures`, keyed by split and name, with cut-offs fitted to the run's own rows."""
    targets, weights = get_targets(outcome.rows, task.column), compute_row_weights(outcome.rows)
    run_corpus_ids = compute_corpus_ids(outcome.rows, task.column)
    corpus_ids = compute_corpus_ids(rows, task.column)
    pooled = {}
    for name, measure in next(iter(measures.values())).items():
        text = str(measure.formula or "") if len(measures) == 1 else ""
        pooled[name] = _PooledMeasure(text, np.zeros(len(rows)), np.zeros(len(rows), bool))
    for split, is_test in test_masks.items():
        calibration = CalibrationData(
            targets,
            weights,
            is_development=~outcome.has_role(TEST, split),
            is_validation=outcome.has_role(VALIDATION, split),
        )
        for name, (_, run_scores, scores) in measures[split].items():
            # Scales differ between corpora and between the folds' formulas; ranks are comparable.
            if run_corpus_ids.any() or corpus_ids.any():
                run_scores = rank_within_corpus(run_scores, run_corpus_ids)
                scores = rank_within_corpus(scores, corpus_ids)
            pooled[name].predictions[is_test] = task.predict_positives(
                scores[is_test], run_scores, calibration
            )
            if len(test_masks) > 1:
                scores = rank_within_corpus(scores, corpus_ids)
            pooled[name].scores[is_test] = scores[is_test]
    return pooled


def _score_other_run(
    name: str, outcome: LengthResult, split: str, rows: pd.DataFrame
) -> _ScoredMeasure:
    """Score `rows` by the formula of `split`, with the terminals and stop words of its own run."""
    run_rows, reader = outcome.get_split_rows(split), make_terminal_reader(outcome.settings)
    rows = outcome.add_fitted_terminals(rows)
    if outcome.settings.lexical and split != MAIN_SPLIT:
        # The main model has seen the fold's labels, so it only remains for unknown n-grams, which
        # `assign_test_splits` never assigns to a fold.
        similarities = rows["ngram"].map(run_rows.groupby("ngram")[LABEL_SIMILARITY].mean())
        rows = rows.assign(**{LABEL_SIMILARITY: similarities.fillna(rows[LABEL_SIMILARITY])})
    try:
        formula = outcome.chosen(split).formula
        run_scores, scores = (score_rows([formula], part, reader)[0] for part in (run_rows, rows))
    except GpmeasuresError as error:
        raise GpmeasuresError(f"{name} cannot score the test rows: {error}") from None
    return _ScoredMeasure(formula, run_scores, scores)


class _MeasureScorer:
    """The measures of one run, fitted to each split and applied to `table_rows` or its own rows."""

    def __init__(
        self,
        outcome: LengthResult,
        task: Task,
        table_rows: pd.DataFrame | None,
        extra_formulas: Sequence[str | Formula],
        extra_terminals: Sequence[str],
        with_trees: bool,
    ) -> None:
        settings = outcome.settings
        self.outcome = outcome
        self.task = task
        self.table_rows = table_rows
        self.with_trees = with_trees
        run_rows = outcome.get_split_rows()
        self.targets = read_targets(run_rows, settings)
        # The regression and the trees get the terminals that the search had, and no extra ones.
        self.run_reader = make_terminal_reader(settings)
        self.reader = make_terminal_reader(settings, *extra_terminals)
        tables = [] if table_rows is None else [table_rows]
        self.catalogue = ClassicMeasures.from_rows(
            run_rows, outcome.search_length, self.reader, *tables
        )
        self.classics = {
            name: formula
            for name, formula in self.catalogue.list_formulas().items()
            # One length of a joint run is not compared with a measure that is undefined for it.
            if outcome.length == outcome.search_length
            or self.catalogue.find_definition(name, outcome.length)
        }
        self.fitted_classic_names = list_fitted_measures(self.catalogue.shared_terminals)
        self.user_formulas = {
            str(text): self.catalogue.resolve_measure(text, list(run_rows.columns))
            for text in [*settings.seed_formulas, *extra_formulas]
        }
        constant = {task.constant_baseline_name: Formula((make_constant(0),))}
        self.fixed_formulas = self.classics | constant
        self.fixed_measures = self._score_formulas(self.fixed_formulas, run_rows)

    def fit_measures(self, split: str) -> tuple[dict[str, _ScoredMeasure], str]:
        """Return all measures for `split` by name, and the name of its best classic measure."""
        is_development = ~self.outcome.has_role(TEST, split)
        run_rows = self.outcome.get_split_rows(split)
        rows = run_rows[is_development]
        fitted_classics = {
            name: FITTED_MEASURES[name].fit(rows, self.reader, self.task.column)
            for name in self.fitted_classic_names
        }
        # A user's formula may read a fitted terminal, which differs between the splits.
        measures = self._score_formulas(fitted_classics | self.user_formulas, run_rows)
        measures |= self.fixed_measures
        best_name, best_formula = self._select_best_classic(
            self.classics | fitted_classics, measures, is_development
        )
        terms = build_terms(rows, self.outcome.search_length, self.run_reader)
        formulas = {
            EVOLVED: self.outcome.chosen(split).formula,
            self.task.regression_name: self.task.fit_regression(terms, rows, self.run_reader),
            BEST_CLASSIC: best_formula,
        }
        main_measures = self._score_formulas(formulas, run_rows)
        measures = main_measures | {
            name: measure for name, measure in measures.items() if name not in main_measures
        }
        if self.with_trees:
            measures[TREES] = self._fit_trees(rows, run_rows)
        return measures, best_name

    def _score_formulas(
        self, formulas: Mapping[str, Formula], run_rows: pd.DataFrame
    ) -> dict[str, _ScoredMeasure]:
        formula_list = list(formulas.values())
        scores = run_scores = self.catalogue.score_rows(formula_list, run_rows, self.reader)
        if self.table_rows is not None:
            scores = self.catalogue.score_rows(formula_list, self.table_rows, self.reader)
        measures = map(_ScoredMeasure, formula_list, run_scores, scores, strict=True)
        return dict(zip(formulas, measures, strict=True))

    def _select_best_classic(
        self, classics: dict[str, Formula], measures: dict[str, _ScoredMeasure], mask: BoolArray
    ) -> tuple[str, Formula]:
        """Return the name and formula that maximize the objective on the run's rows in `mask`."""
        length_mask = mask & compute_length_mask(self.outcome.rows, self.outcome.length)
        # One length of a joint run may have a single class, which cannot tell measures apart.
        if len(np.unique(self.targets.values[length_mask])) > 1:
            mask = length_mask
        scores = np.array([measures[name].run_scores[mask] for name in classics])
        values = self.targets.select_rows(mask).compute_metrics(scores)[
            :, self.outcome.settings.resolved_objective.metric_index
        ]
        index = int(np.argmax(np.abs(values)))
        name, formula = list(classics.items())[index]
        if values[index] >= 0:
            return name, formula
        # A rating scale may run in either direction, so a negative correlation is as useful.
        return f"{name}, reversed", Formula((Node(NEGATE), *formula.nodes))

    def _fit_trees(self, training_rows: pd.DataFrame, run_rows: pd.DataFrame) -> _ScoredMeasure:
        """Fit boosted trees to the terminals, the conditions and the classic measures' scores."""
        reader, length = self.run_reader, self.outcome.search_length
        names = reader.list_numeric_terminals(training_rows, length)
        names += reader.list_conditions(training_rows, length)
        classics = list(self.catalogue.list_defined_formulas().values())

        def build_features(rows: pd.DataFrame) -> FloatArray:
            classic_scores = score_rows(classics, rows, reader)
            features = np.vstack([read_columns(rows, names, reader), classic_scores])
            return np.nan_to_num(features.T, posinf=1e300, neginf=-1e300)

        predict = self.task.fit_boosted_trees(
            build_features(training_rows), get_targets(training_rows, self.task.column)
        )
        scores = run_scores = predict(build_features(run_rows))
        if self.table_rows is not None:
            scores = predict(build_features(self.table_rows))
        return _ScoredMeasure(None, run_scores, scores)
