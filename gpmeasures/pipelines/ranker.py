"""Resolving a measure's name, formula or run, and scoring the rows of a table with it."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from os import PathLike

import numpy as np
import pandas as pd

from gpmeasures.array_types import FloatArray
from gpmeasures.dataset.labels import (
    check_class_sizes,
    detect_target_column,
    is_attested_ngram,
    split_annotated_rows_by_length,
)
from gpmeasures.dataset.schema import (
    DEFAULT_LENGTH,
    LENGTHS,
    STOP_COLUMNS,
    TAG_COLUMNS,
    MultiwordOnlyError,
    compute_ngram_lengths,
    is_translation_table,
    list_count_columns,
    split_condition,
)
from gpmeasures.dataset.terminal_specs import TRANSLATION_FEATURES
from gpmeasures.dataset.terminals import TerminalReader, require_columns
from gpmeasures.errors import GpmeasuresError
from gpmeasures.evolution.problem import make_terminal_reader
from gpmeasures.evolution.run import Run
from gpmeasures.evolution.serialization import RunSource, load_run
from gpmeasures.formula import Formula
from gpmeasures.io.table_reader import TableSources, load_table
from gpmeasures.io.word_lists import WordSource, load_words
from gpmeasures.measures.catalogue import find_fitted_measure, is_classic, is_termhood
from gpmeasures.measures.lexical import LABEL_SIMILARITY
from gpmeasures.measures.linear_models import FITTED_MEASURES
from gpmeasures.measures.scoring import expand_named_measures, resolve_measure, score_rows

type Measure = str | Formula | RunSource


@dataclass(frozen=True)
class Ranker:
    """A measure, with the terminals that it needs to score any table."""

    #: A classic measure's name, a formula or its text, a run, or a fitted formula for each length.
    measure: str | Formula | Run | dict[int, Formula]
    terminals: TerminalReader
    #: The rows that the measure was evolved on or fitted to, if any.
    training_rows: pd.DataFrame | None = None

    @classmethod
    def from_measure(
        cls,
        measure: Measure,
        extra_columns: Sequence[str] | None = (),
        stop_words: WordSource = (),
        fit: TableSources | None = None,
    ) -> Ranker:
        """Resolve `measure`. If it has weights, fit them to the labelled rows of `fit`."""
        columns = (extra_columns,) if isinstance(extra_columns, str) else tuple(extra_columns or ())
        terminals = TerminalReader(columns, load_words(stop_words))
        if fit is not None:
            name = find_fitted_measure(measure) if isinstance(measure, str) else None
            if not name:
                raise GpmeasuresError(
                    f"`fit` is for a measure with weights: {', '.join(FITTED_MEASURES)}"
                )
            rows = load_table(fit)
            return cls(_fit_formulas(name, rows, terminals), terminals, rows)
        source = load_if_run_directory(measure)
        if isinstance(source, Run):
            run_terminals = make_terminal_reader(source.settings, *columns)
            words = terminals.stop_words or run_terminals.stop_words
            return cls(source, TerminalReader(run_terminals.extra, words), source.rows)
        return cls(source, terminals)

    @property
    def is_termhood(self) -> bool:
        """Whether the measure is one of the built-in evolved measures."""
        return isinstance(self.measure, str) and is_termhood(self.measure)

    @property
    def is_joint(self) -> bool:
        """Whether the scores of different lengths are comparable, and so make one list."""
        is_joint_run = isinstance(self.measure, Run) and bool(self.measure.settings.joint)
        return is_joint_run or self.is_termhood

    def get_formula(self, length: int, columns: Collection[str] = ()) -> Formula:
        """Return the formula for n-grams of `length` words in a table that has `columns`."""
        if isinstance(self.measure, Run):
            return self.measure.outcome(length).chosen().formula
        if isinstance(self.measure, dict):
            if length not in self.measure:
                raise GpmeasuresError(f"the table of `fit` has no judged {length}-grams")
            return self.measure[length]
        # A built-in evolved measure has the same terminals for every length.
        length = DEFAULT_LENGTH if self.is_termhood else length
        formula = resolve_measure(self.measure, columns, length)
        if LABEL_SIMILARITY in formula.terminals and LABEL_SIMILARITY not in self.terminals.extra:
            raise GpmeasuresError(
                f"{LABEL_SIMILARITY} is computed by the model of a run that was evolved with "
                "`lexical`; pass that run instead of its formula"
            )
        return formula

    def list_terminals(self, length: int, columns: Collection[str] = ()) -> Sequence[str]:
        """Return the terminals that the formula reads, directly or through a named measure."""
        formula = self.get_formula(length, columns)
        return expand_named_measures(formula, length, self.terminals.extra).terminals

    def get_default_lengths(self) -> list[int]:
        """Return the training lengths, or else the shortest length that has all the terminals."""
        if isinstance(self.measure, Run):
            return self.measure.lengths
        if isinstance(self.measure, dict):
            return list(self.measure)
        if self.is_termhood:
            return list(LENGTHS)
        columns = {split_condition(name)[0] for name in self.list_terminals(DEFAULT_LENGTH)}
        available = {
            n: columns & {*list_count_columns(n), *TAG_COLUMNS[:n], *STOP_COLUMNS[:n]}
            for n in range(DEFAULT_LENGTH, max(LENGTHS) + 1)
        }
        return [max(available, key=lambda n: len(available[n]))]

    def check_translation_terminals(self) -> None:
        """Raise if the measure reads a terminal that translation tables do not have."""
        available = (*TRANSLATION_FEATURES, LABEL_SIMILARITY, "template", "N")
        for name in self.list_terminals(self.get_default_lengths()[0], TRANSLATION_FEATURES):
            if split_condition(name)[0] not in available:
                raise GpmeasuresError(f"this measure reads {name}, which translations do not have")

    def compute_scores(self, table: pd.DataFrame) -> FloatArray:
        """Return the score of each row of `table`, or NaN where it is undefined or infinite."""
        return self.compute_columns(table)["score"]

    def compute_columns(self, table: pd.DataFrame) -> dict[str, FloatArray]:
        """Return the column `score`, preceded by `label_similarity` for a run with `lexical`."""
        is_lexical = isinstance(self.measure, Run) and self.measure.settings.lexical
        similarities = np.full(len(table), np.nan)
        scores = np.full(len(table), np.nan)
        row_lengths = compute_ngram_lengths(table)
        is_custom = isinstance(self.measure, Formula | str) and not is_classic(str(self.measure))
        for length in np.unique(row_lengths).tolist():
            mask = row_lengths == length
            rows = table if mask.all() else table[mask]
            if isinstance(self.measure, Run) and is_lexical:
                rows = self.measure.outcome(length).add_fitted_terminals(rows)
                similarities[mask] = rows[LABEL_SIMILARITY]
            try:
                formula = self.get_formula(length, list(rows.columns))
                values = score_rows([formula], rows, self.terminals)[0]
            except MultiwordOnlyError:
                # In a table that also has longer n-grams, single words are left without a score.
                if mask.all():
                    raise
                continue
            if is_translation_table(rows):
                if "ngram" in rows:
                    values[(rows["ngram"] == "").to_numpy()] = np.nan
            elif not is_custom:
                # The protected operators would give an n-gram with count 0 a finite score.
                values[~is_attested_ngram(rows, length)] = np.nan
            scores[mask] = values
        fitted = {LABEL_SIMILARITY: similarities} if is_lexical else {}
        return fitted | {"score": np.where(np.isfinite(scores), scores, np.nan)}


def load_if_run_directory[Source](source: Source | PathLike[str]) -> Source | Run:
    """Load the run if `source` is a path, or names a directory and no classic measure."""
    if isinstance(source, PathLike):
        return load_run(source)
    # Unlike Path.is_dir, os.path.isdir is false for the empty string.
    if isinstance(source, str) and not is_classic(source) and os.path.isdir(source):  # noqa: PTH112
        return load_run(source)
    return source


def _fit_formulas(name: str, table: pd.DataFrame, terminals: TerminalReader) -> dict[int, Formula]:
    model = FITTED_MEASURES[name]
    require_columns(table, model.required_terminals)
    column = detect_target_column(table)
    rows_by_length = split_annotated_rows_by_length(table, column)
    for length, rows in rows_by_length.items():
        check_class_sizes(rows, length, column)
    return {length: model.fit(rows, terminals, column) for length, rows in rows_by_length.items()}
