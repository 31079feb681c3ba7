"""A run: its settings, its labelled rows with their splits, and the state of every search."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gpmeasures.array_types import BoolArray, IntArray
from gpmeasures.dataset.joint import ALL_LENGTHS, format_ngram_noun
from gpmeasures.dataset.labels import compute_class_mask, compute_group_ids, get_targets
from gpmeasures.dataset.schema import LENGTHS, compute_ngram_lengths, group_by_length
from gpmeasures.dataset.splits import MAIN_SPLIT, TEST, TRAINING
from gpmeasures.errors import GpmeasuresError
from gpmeasures.evolution.pareto import ScoredFormula, compute_front, select_best_formula
from gpmeasures.evolution.problem import estimate_prior_weight
from gpmeasures.evolution.settings import Settings
from gpmeasures.evolution.state import SearchId, SearchState, SelectionResult, SplitId
from gpmeasures.formula import Formula
from gpmeasures.measures.lexical import LABEL_SIMILARITY, LexicalModel, cross_fit_splits

#: The column of a run's rows that stores the model of `label_similarity`.
COEFFICIENT_COLUMN = f"{LABEL_SIMILARITY}_coefficient"


@dataclass(eq=False)
class Run:
    """The result of `evolve`, with a formula for each n-gram length or a joint one for all.

    The run owns its search states and selection results. Only the scheduler updates them.
    """

    #: The settings, with `objective` and `joint` resolved.
    settings: Settings
    #: The labelled rows. The column `run_split`, and one per fold, holds each row's role.
    rows: pd.DataFrame = field(repr=False)
    #: The latest state of each search that has started.
    states: dict[SearchId, SearchState] = field(default_factory=dict, repr=False)
    #: The result of model selection for each split whose searches have finished.
    selections: dict[SplitId, SelectionResult] = field(default_factory=dict, repr=False)
    #: The sizes from `select_formula`, by the keys of `outcomes`. They are not saved.
    selected_sizes: dict[int, int] = field(default_factory=dict, repr=False)

    @cached_property
    def outcomes(self) -> dict[int, LengthResult]:
        """The result for each n-gram length. A joint run has one, whose length is 0."""
        if self.settings.joint:
            return {ALL_LENGTHS: LengthResult(self, ALL_LENGTHS, self.rows)}
        return {
            length: LengthResult(self, length, rows)
            for length, rows in group_by_length(self.rows).items()
        }

    @cached_property
    def lengths(self) -> list[int]:
        """The n-gram lengths of the labelled rows, in ascending order."""
        return sorted(set(compute_ngram_lengths(self.rows).tolist()))

    def outcome(self, length: int | None = None) -> LengthResult:
        """Return the result for n-grams of `length` words, which is optional if there is one.

        A joint run returns its one formula for any `length`, with named measures defined for it.
        """
        if self.settings.joint and length in LENGTHS:
            return LengthResult(self, length, self.rows)
        if length is None and len(self.outcomes) == 1:
            return next(iter(self.outcomes.values()))
        if length not in self.outcomes:
            available = " and ".join(map(format_ngram_noun, self.outcomes))
            problem = f"has none for {length}-grams" if length else "needs a `length`"
            raise GpmeasuresError(f"the run has a formula for {available}, and {problem}")
        return self.outcomes[length]

    def select_formula(self, size: int | None, length: int | None = None) -> Run:
        """Return a copy that uses the front's formula of `size` nodes; for None, this run."""
        if size is None:
            return self
        outcome = self.outcome(length)
        if outcome.get_formula(size) == outcome.chosen():
            return self
        return replace(self, selected_sizes=self.selected_sizes | {outcome.search_length: size})

    @property
    def formula(self) -> Formula:
        """The selected formula of a run that is joint or has one n-gram length."""
        return self.outcome().chosen().formula

    @property
    def finished(self) -> bool:
        """Whether a formula has been selected for every length and split."""
        return all(
            SplitId(length, split) in self.selections
            for length, outcome in self.outcomes.items()
            for split in outcome.splits
        )


@dataclass(frozen=True, eq=False)
class LengthResult:
    """A read-only view of the current results of `run` for n-grams of `length` words."""

    run: Run = field(repr=False)
    #: 0 for all lengths of a joint run.
    length: int
    #: The rows on which the formula was evolved and tested; in a joint run, those of all lengths.
    rows: pd.DataFrame = field(repr=False)

    @property
    def settings(self) -> Settings:
        return self.run.settings

    @property
    def search_length(self) -> int:
        """The length that the searches rank: `length`, or `ALL_LENGTHS` in a joint run."""
        return ALL_LENGTHS if self.settings.joint else self.length

    @cached_property
    def splits(self) -> list[str]:
        """`MAIN_SPLIT`, followed by the folds if the rows are cross-validated."""
        return _list_splits(self.rows)

    @property
    def selected_size(self) -> int | None:
        """The size that `Run.select_formula` set, or None if the search's selection applies."""
        return self.run.selected_sizes.get(self.search_length)

    @property
    def refitted_size(self) -> int | None:
        """The size of the front's formula that was refitted with the validation rows, if any."""
        selection = self._get_selection(MAIN_SPLIT)
        if selection and selection.before_refit not in (None, selection.selected):
            return selection.selected.size
        return None

    @cached_property
    def prior_weight(self) -> float:
        """The share of the fitted targets that came from the prior ranking, not from the labels."""
        if self.settings.algorithm.is_steady_state:
            return 0.0
        rows = self.get_split_rows()[~self.has_role(TEST)]
        return estimate_prior_weight(rows, self.search_length, self.settings)

    def has_role(self, role: str, split: str = MAIN_SPLIT) -> BoolArray:
        """Return a mask of the rows that have `role` in `split`."""
        return (self.rows[split] == role).to_numpy(bool)

    def get_split_rows(self, split: str = MAIN_SPLIT) -> pd.DataFrame:
        """Return `rows` with the fitted terminals of `split`, which never saw a row's own label."""
        if not self.settings.lexical:
            return self.rows
        values = self.rows[_get_similarity_column(split)]
        return _drop_lexical_columns(self.rows).assign(**{LABEL_SIMILARITY: values})

    def add_fitted_terminals(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Return `rows` with `label_similarity` from the run's model, if it has one."""
        if not self.settings.lexical:
            return rows
        return rows.assign(**{LABEL_SIMILARITY: self._lexical_model.predict(_get_ngrams(rows))})

    def find_similar_accepted(self, rows: pd.DataFrame, count: int) -> list[list[str]]:
        """Return, for each row, up to `count` accepted or highly rated n-grams, nearest first.

        The lists are empty unless the run has `lexical`.
        """
        if not self.settings.lexical:
            return [[] for _ in range(len(rows))]
        column = self.settings.resolved_objective.column
        is_accepted = compute_class_mask(self.rows[~self.has_role(TEST)], column)
        return self._lexical_model.find_nearest(_get_ngrams(rows), is_accepted, count)

    def list_search_states(self, split: str = MAIN_SPLIT) -> list[SearchState]:
        """Return the state of each search on `split`; an empty one if it has not started."""
        search_ids = (
            SearchId(self.search_length, split, index) for index in range(self.settings.runs)
        )
        return [self.run.states.get(search_id, SearchState(search_id)) for search_id in search_ids]

    def front(self, split: str = MAIN_SPLIT) -> tuple[ScoredFormula, ...]:
        """Return the Pareto front on the validation rows and the selected formula, by size."""
        if selection := self._get_selection(split):
            others = [entry for entry in selection.front if entry.size != selection.selected.size]
            entries = sorted([*others, selection.selected], key=lambda entry: entry.size)
            return tuple(map(self._attach_length, entries))
        entries = [entry for state in self.list_search_states(split) for entry in state.front]
        if not entries:
            raise GpmeasuresError(
                "the run stopped before it had every formula for "
                f"{format_ngram_noun(self.length)}; finish it with evolve and `resume`"
            )
        return tuple(map(self._attach_length, compute_front(entries, self.settings)))

    def chosen(self, split: str = MAIN_SPLIT) -> ScoredFormula:
        """Return the selected formula; in an unfinished run, the best on validation so far."""
        if self.selected_size and split == MAIN_SPLIT:
            return self.get_formula(self.selected_size)
        selection = self._get_selection(split)
        return (
            self._attach_length(selection.selected)
            if selection
            else select_best_formula(self.front(split), self.settings)
        )

    def get_formula_before_refit(self) -> ScoredFormula:
        """Return the selected formula before any refit that included the validation rows."""
        selection = self._get_selection(MAIN_SPLIT)
        before_refit = selection and selection.before_refit
        if before_refit and self.chosen().size == self.refitted_size:
            return self._attach_length(before_refit)
        return self.chosen()

    def get_formula(self, size: int | None = None) -> ScoredFormula:
        """Return the formula of `size` nodes on the front, or the selected one for None."""
        if size is None:
            return self.chosen()
        entries = {entry.size: entry for entry in self.front()}
        if size not in entries:
            sizes = ", ".join(map(str, entries))
            raise GpmeasuresError(f"the front has no formula of size {size}; it has {sizes}")
        return entries[size]

    def to_dict(self) -> dict[str, Any]:
        """Return the selected formula and the cost of the main split's searches, for JSON."""
        states, selected, before_refit = (
            self.list_search_states(),
            self.chosen(),
            self.get_formula_before_refit(),
        )
        evaluation_count = sum(state.statistics.evaluations for state in states)
        return {
            "length": self.length,
            **selected.to_dict(),
            "before_refit": None if before_refit == selected else before_refit.to_dict(),
            "prior_weight": self.prior_weight,
            "rows": int(self.has_role(TRAINING).sum()),
            "generations": [max(0, len(state.history) - 1) for state in states],
            "evaluations": evaluation_count,
            "seconds": sum(state.statistics.seconds for state in states),
            "mean_size": sum(state.statistics.nodes for state in states) / max(1, evaluation_count),
        }

    def _attach_length(self, entry: ScoredFormula) -> ScoredFormula:
        length = None if self.length == ALL_LENGTHS else self.length
        return replace(entry, length=length, extra_terminals=self.settings.terminals)

    def _get_selection(self, split: str) -> SelectionResult | None:
        return self.run.selections.get(SplitId(self.search_length, split))

    @cached_property
    def _lexical_model(self) -> LexicalModel:
        rows = self.rows[~self.has_role(TEST)]
        coefficients = rows[COEFFICIENT_COLUMN].to_numpy(np.float64)
        model = LexicalModel(rows["ngram"], coefficients, self.settings.embedding_model)
        model.check_embeddings_unchanged(get_targets(rows, self.settings.resolved_objective.column))
        return model


def fit_terminals(rows: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """Return the split `rows` of one formula, with the columns that `settings.lexical` needs.

    These are the values of `label_similarity` for each split, and the main split's model.
    """
    if not settings.lexical:
        return rows
    if settings.preset == "paper":
        option = "embeddings" if settings.embeddings else "lexical"
        raise GpmeasuresError(f"the preset paper has no fitted terminals; omit `{option}`")
    if reserved := [name for name in settings.terminals if name.startswith(LABEL_SIMILARITY)]:
        raise GpmeasuresError(f"`lexical` replaces {reserved[0]}; remove it from `terminals`")
    task = settings.resolved_objective.task
    cluster_ids = task.compute_split_cluster_ids(rows, settings.test)
    test_masks = {split: (rows[split] == TEST).to_numpy(bool) for split in _list_splits(rows)}
    if any(_has_dominant_cluster(cluster_ids[~is_test]) for is_test in test_masks.values()):
        # Groups can link most last words into one cluster, which would leave no rows to fit to.
        cluster_ids = compute_group_ids(rows)
    fits = cross_fit_splits(
        rows["ngram"],
        get_targets(rows, task.column),
        cluster_ids,
        test_masks,
        settings.embedding_model,
    )
    columns = {_get_similarity_column(split): fit.values for split, fit in fits.items()}
    columns[COEFFICIENT_COLUMN] = fits[MAIN_SPLIT].coefficients
    return _drop_lexical_columns(rows).assign(**columns)


def _has_dominant_cluster(cluster_ids: IntArray) -> bool:
    return bool(np.bincount(cluster_ids).max() > len(cluster_ids) / 2)


def _list_splits(rows: pd.DataFrame) -> list[str]:
    return [
        name for name in rows.columns if name.startswith(MAIN_SPLIT) and rows[name].notna().all()
    ]


def _get_similarity_column(split: str) -> str:
    return LABEL_SIMILARITY + split.removeprefix(MAIN_SPLIT)


def _drop_lexical_columns(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.drop(columns=[name for name in rows.columns if name.startswith(LABEL_SIMILARITY)])


def _get_ngrams(rows: pd.DataFrame) -> pd.Series[str]:
    if "ngram" not in rows:
        raise GpmeasuresError(f"the column ngram is missing, but {LABEL_SIMILARITY} needs it")
    return rows["ngram"]
