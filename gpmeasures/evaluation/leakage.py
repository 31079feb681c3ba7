"""Exclusion of test rows whose labels a formula could have memorized in training."""

import numpy as np
import pandas as pd

from gpmeasures.array_types import BoolArray, FloatArray
from gpmeasures.dataset.joint import ALL_LENGTHS
from gpmeasures.dataset.labels import (
    check_inclusion_probabilities,
    get_group_keys,
    get_last_words,
    get_targets,
    split_annotated_rows_by_length,
)
from gpmeasures.dataset.schema import get_count_column_name, group_by_length
from gpmeasures.dataset.splits import MAIN_SPLIT, MIN_CLASS_SIZE_WITH_TEST, TEST
from gpmeasures.dataset.terminals import has_nonempty_column, require_columns
from gpmeasures.errors import GpmeasuresError, warn
from gpmeasures.evolution.run import LengthResult
from gpmeasures.metrics.correlation import compute_pearson
from gpmeasures.tasks.base import Task

#: With fewer shared words, two corpora cannot be shown to differ, and are treated as one.
_MIN_SHARED_WORDS = 10
#: Two corpora are one if the log frequencies of their shared words correlate at least this much,
_MIN_CORRELATION = 0.6
#: or if one count includes the other, as for a relation or after adding many texts: this fraction
#: of the frequencies is no higher in one than in the other,
_MIN_INCLUDED_FRACTION = 0.95
#: and this fraction is identical, which rules out an unrelated corpus that is merely much larger.
_MIN_IDENTICAL_FRACTION = 0.05


class NoTestRowsError(GpmeasuresError):
    """The table has no rows on which the run can be tested."""


def select_test_rows(outcome: LengthResult, table: pd.DataFrame) -> tuple[pd.DataFrame, int]:
    """Return the annotated rows of `table` that are free of leakage, and the number excluded."""
    task = outcome.settings.resolved_objective.task
    tables = split_annotated_rows_by_length(table, task.column)
    if outcome.length not in (*tables, ALL_LENGTHS):
        raise NoTestRowsError(
            f"the table has no labelled {outcome.length}-grams, the length of the run; "
            "mark some yes and some no, or pass another table"
        )
    rows = pd.concat(tables.values()) if outcome.length == ALL_LENGTHS else tables[outcome.length]
    require_columns(rows, task.required_columns)
    is_leaked = _find_leaked_rows(outcome, ~outcome.has_role(TEST), rows)
    test_rows = rows[~is_leaked]
    excluded_count = int(is_leaked.sum())
    check_test_rows(test_rows, excluded_count, task)
    check_inclusion_probabilities(test_rows)
    return test_rows, excluded_count


def check_test_rows(rows: pd.DataFrame, excluded_count: int, task: Task) -> None:
    """Raise NoTestRowsError unless `rows` have at least two different labels or ratings."""
    values = np.unique(get_targets(rows, task.column))
    if len(values) > 1:
        return
    if not len(values):
        problem, action = "none is unseen", "annotate more rows"
    elif task.column == "label":
        label, other_label = ("yes", "no") if values[0] else ("no", "yes")
        problem = f"all {len(rows):,} unseen rows are labelled {label}"
        action = f"mark some rows {other_label},"
    else:
        problem = f"all {len(rows):,} unseen rows have the {task.column} {values[0]:g}"
        action = "rate more rows"
    if excluded_count:
        problem = (
            f"{excluded_count:,} annotated rows share {task.leakage_description} with the run's "
            f"training or validation rows, so {problem}"
        )
    elif not len(values):
        problem = "there is no test row"
    raise NoTestRowsError(f"{problem}; {action} {task.leakage_remedy}")


def find_split_leakage(outcome: LengthResult, split: str) -> BoolArray:
    """Return a mask of the run's rows that are test rows in `split` and overlap with the others."""
    is_test = outcome.has_role(TEST, split)
    # Earlier releases split by `group` alone, separating rows that share a last word.
    if outcome.settings.resolved_objective.task.leaks_by_word and has_nonempty_column(
        outcome.rows, "group"
    ):
        return is_test & _find_leaked_rows(outcome, ~is_test, outcome.rows)
    return np.zeros(len(is_test), bool)


def assign_test_splits(
    outcome: LengthResult, rows: pd.DataFrame, use_folds: bool
) -> dict[str, BoolArray]:
    """Return disjoint masks of the `rows` on which each split's formula can be tested.

    The main split takes precedence over the folds. A row that leaks in every split is in no mask.
    """
    masks = {}
    is_unassigned = np.ones(len(rows), bool)
    for split in outcome.splits if use_folds else [MAIN_SPLIT]:
        is_test = outcome.has_role(TEST, split)
        mask = is_unassigned & ~_find_leaked_rows(outcome, ~is_test, rows)
        if outcome.settings.lexical and split != MAIN_SPLIT:
            # A fold's lexical model is not stored, only its values for the run's own rows.
            mask &= rows["ngram"].isin(outcome.rows["ngram"][is_test]).to_numpy()
        if mask.any():
            masks[split] = mask
            is_unassigned &= ~mask
    return masks


def check_shared_test_rows(
    rows: pd.DataFrame, excluded_count: int, task: Task, differ_in_joint: bool
) -> None:
    """Report that other runs leak `excluded_count` test rows; raise if too few `rows` remain."""
    if not excluded_count:
        return
    message = (
        f"{excluded_count:,} of the first run's {excluded_count + len(rows):,} test rows share "
        f"{task.leakage_description} with another run's training or validation rows"
    )
    # A joint run never has the splits of separate lengths, but with folds every row is a test row.
    options = "`folds`" if differ_in_joint else "the same `split_seed` and without `test=False`"
    remedy = (
        f"evolve all runs on one table with {options}, "
        f"or pass a table of rows {task.leakage_remedy}"
    )
    if (
        rows[task.column].nunique() < 2
        or task.compute_sample_size(rows).row_count < MIN_CLASS_SIZE_WITH_TEST
    ):
        raise NoTestRowsError(f"{message}, which leaves too few to compare on; {remedy}")
    warn(f"{message}, and are excluded; to avoid that, {remedy}")


def _find_leaked_rows(
    outcome: LengthResult, is_development: BoolArray, rows: pd.DataFrame
) -> BoolArray:
    """Return a mask of the `rows` that overlap with `outcome.rows[is_development]`.

    For top1 that is a shared group. Otherwise it is a shared n-gram, or on the same corpus a shared
    last word or group, since a formula can identify a word by its frequency.
    """
    development_rows = outcome.rows[is_development]
    group_keys = get_group_keys(rows)
    if not outcome.settings.resolved_objective.task.leaks_by_word:
        return group_keys.isin(get_group_keys(development_rows)).to_numpy()
    ngrams = rows["ngram"].str.casefold()
    last_words = get_last_words(rows)
    is_leaked = ngrams.isin(development_rows["ngram"].str.casefold())
    run_frequencies = _get_word_frequencies(outcome.rows)
    for corpus_size, corpus_rows in rows.groupby("N"):
        frequencies = _get_word_frequencies(corpus_rows)
        other_sizes = _find_other_corpora(run_frequencies, frequencies) - {corpus_size}
        related_rows = development_rows[~development_rows["N"].isin(other_sizes)]
        # A known n-gram also identifies its group where only `rows` have that column.
        is_known_ngram = ngrams.isin(related_rows["ngram"].str.casefold())
        known_groups = {*get_group_keys(related_rows), *group_keys[is_known_ngram]} - {""}
        is_related = last_words.isin(get_last_words(related_rows)) | group_keys.isin(known_groups)
        is_leaked |= is_related.to_numpy() & (rows["N"] == corpus_size).to_numpy()
    return is_leaked.to_numpy()


def _get_word_frequencies(table: pd.DataFrame) -> pd.DataFrame:
    """Return the `frequency` of each first and last `word`, by `position` and corpus size `N`."""
    parts = []
    for length, rows in group_by_length(table).items():
        first_words = rows["ngram"].str.replace(" .*", "", regex=True).str.casefold()
        for index, words in {0: first_words, length - 1: get_last_words(rows)}.items():
            column = get_count_column_name(index, index + 1)
            has_counts = has_nonempty_column(rows, column)
            counts = rows[column].to_numpy(np.float64) if has_counts else np.nan
            position = "last" if index else "first"
            parts.append(rows[["N"]].assign(position=position, word=words.array, frequency=counts))
    frequencies = pd.concat(parts).query("frequency > 0")
    return frequencies.groupby(["N", "position", "word"], as_index=False).median()


def _find_other_corpora(run_frequencies: pd.DataFrame, frequencies: pd.DataFrame) -> set[object]:
    """Return the `N` of each corpus of the run whose word frequencies differ from `frequencies`.

    `N` alone cannot decide this: it changes with the counting options and with every added text.
    """
    shared = run_frequencies.merge(frequencies, on=["position", "word"], suffixes=("", "_table"))
    return {
        corpus_size
        for corpus_size, words in shared.groupby("N")
        if not _is_same_corpus(words["frequency"].to_numpy(), words["frequency_table"].to_numpy())
    }


def _is_same_corpus(first: FloatArray, second: FloatArray) -> bool:
    """Return whether two counts of the same words may come from the same texts."""
    if len(first) < _MIN_SHARED_WORDS:
        return True
    is_included = (
        max(np.mean(first <= second), np.mean(first >= second)) >= _MIN_INCLUDED_FRACTION
        and np.mean(first == second) >= _MIN_IDENTICAL_FRACTION
    )
    return bool(is_included) or compute_pearson(np.log(first), np.log(second)) >= _MIN_CORRELATION
