"""The annotated rows of a table: their targets, classes, weights and clusters."""

import numpy as np
import pandas as pd
lazy from scipy.sparse import coo_array
lazy from scipy.sparse.csgraph import connected_components

from gpmeasures.array_types import BoolArray, FloatArray, IntArray
from gpmeasures.dataset import cells
from gpmeasures.dataset.joint import format_ngram_noun
from gpmeasures.dataset.schema import (
    COUNT_COLUMNS,
    TAG_COLUMNS,
    get_count_column_name,
    group_by_length,
    is_translation_table,
    list_count_columns,
)
from gpmeasures.dataset.terminal_specs import SEMANTIC_TERMINALS
from gpmeasures.dataset.terminals import ANNOTATION_REMEDIES, has_nonempty_column, require_columns
from gpmeasures.errors import GpmeasuresError, format_truncated_list, warn

#: The number of rows per class that a corpus needs to be ranked separately.
_MIN_CORPUS_CLASS_SIZE = 3


def detect_target_column(table: pd.DataFrame) -> str:
    """Return the name of the column that holds the annotations: `label`, or else `rating`."""
    return (
        "rating"
        if has_nonempty_column(table, "rating") and not has_nonempty_column(table, "label")
        else "label"
    )


def split_annotated_rows_by_length(
    table: pd.DataFrame, column: str = "label"
) -> dict[int, pd.DataFrame]:
    """Return the rows with a value in `column`, by n-gram length, in a canonical order.

    N-grams that are unattested, or too rare to have a vector, have no score and are dropped.
    So is a length with no remaining rows, unless no length has any.
    """
    require_columns(table, ["ngram", column])
    rows_by_length = {}
    for length, rows in group_by_length(select_annotated_rows(table, column)).items():
        key = [name for name in ("ngram", *COUNT_COLUMNS, *TAG_COLUMNS, "group") if name in rows]
        rows = _drop_unscorable_rows(rows, length).sort_values([*key, column])
        is_conflict = rows.duplicated(key) & ~rows.duplicated([*key, column])
        if is_conflict.any():
            problem = "labelled both 1 and 0" if column == "label" else "rated in two ways"
            ngrams = format_truncated_list(rows["ngram"][is_conflict])
            raise GpmeasuresError(f"{problem}: {ngrams}; keep one {column} for each")
        rows_by_length[length] = rows
    if not rows_by_length:
        raise GpmeasuresError(f"the column {column} is empty; {ANNOTATION_REMEDIES[column]}")
    return {length: rows for length, rows in rows_by_length.items() if len(rows)} or rows_by_length


def select_annotated_rows(table: pd.DataFrame, column: str) -> pd.DataFrame:
    """Parse `column` and return the rows that have a value. Rated rows lose their `label`."""
    if column == "label":
        rows = table.assign(label=cells.parse_binary_labels(table, "label")).dropna(subset="label")
        return rows.astype({"label": "int64"})
    ratings = cells.parse_numbers(table, "rating")
    if np.isinf(ratings).any():
        cells.raise_row_error(
            table, np.isinf(ratings), "rating is {}, but must be finite", "rating"
        )
    rows = table.drop(columns="label", errors="ignore").assign(rating=ratings)
    return rows.dropna(subset="rating")


def is_attested_ngram(rows: pd.DataFrame, length: int, min_frequency: int = 1) -> BoolArray:
    """Return a mask of the n-grams whose corpus frequency is at least `min_frequency`."""
    require_columns(rows, [get_count_column_name(0, length)])
    return rows[get_count_column_name(0, length)].to_numpy(np.float64) >= min_frequency


def get_labels(rows: pd.DataFrame) -> BoolArray:
    return rows["label"].to_numpy(bool)


def get_targets(rows: pd.DataFrame, column: str) -> FloatArray:
    return cells.convert_to_floats(rows[column])


def parse_inclusion_probabilities(rows: pd.DataFrame) -> FloatArray:
    """Return the column `chance`, the inclusion probabilities, with NaN where it is empty."""
    if not has_nonempty_column(rows, "chance"):
        return np.full(len(rows), np.nan)
    probabilities = cells.parse_numbers(rows, "chance")
    if (is_invalid := (probabilities <= 0) | (probabilities > 1)).any():
        cells.raise_row_error(
            rows, is_invalid, "chance is {}, but must be above 0 and at most 1", "chance"
        )
    return probabilities


def find_unsampled_rows(rows: pd.DataFrame) -> BoolArray:
    """Return a mask of the rows that have no `chance`, if other rows have one."""
    is_missing = np.isnan(parse_inclusion_probabilities(rows))
    return is_missing & ~is_missing.all()


def check_inclusion_probabilities(rows: pd.DataFrame) -> None:
    """Raise for an invalid `chance`, and warn of the rows that get the default weight."""
    if (is_unsampled := find_unsampled_rows(rows)).any():
        ngrams = format_truncated_list(rows["ngram"][is_unsampled])
        warn(
            f"chance is empty for {ngrams}: such a row gets weight 1, "
            "and the others 1 / chance; if it was drawn by sample, restore its chance"
        )


def compute_row_weights(rows: pd.DataFrame) -> FloatArray:
    """Return the Horvitz-Thompson weights 1 / `chance`, or ones if `chance` is constant.

    A row with no `chance` was not drawn at random, so it represents only itself: its weight is 1.
    """
    probabilities = np.nan_to_num(parse_inclusion_probabilities(rows), nan=1.0)
    return 1 / probabilities if np.ptp(probabilities) > 0 else np.ones(len(rows))


def compute_class_mask(rows: pd.DataFrame, column: str) -> BoolArray:
    """Return a mask of the rows with label 1, or with a rating in the upper half."""
    targets = get_targets(rows, column)
    if column == "label" or not len(rows):
        return targets > 0
    median = np.median(targets)
    return np.asarray(targets > median if targets.max() > median else targets >= median)


def check_class_sizes(rows: pd.DataFrame, length: int, column: str, min_count: int = 1) -> None:
    """Raise unless both classes of `compute_class_mask` have at least `min_count` rows."""
    positive_count = int(compute_class_mask(rows, column).sum())
    negative_count = len(rows) - positive_count
    if min(positive_count, negative_count) >= min_count:
        return
    noun = format_ngram_noun(length)
    if column == "rating":
        raise GpmeasuresError(
            f"too few ratings that differ: {positive_count:,} {noun} are rated high and "
            f"{negative_count:,} low, but at least {min_count} of each are needed; "
            "rate more rows, at both ends of the scale"
        )
    missing_labels = " and ".join(
        f"at least {min_count - count:,} more {label}"
        for label, count in (("yes", positive_count), ("no", negative_count))
        if count < min_count
    )
    if len(rows) and not (positive_count and negative_count):
        label, other_label = ("yes (1)", "no (0)") if positive_count else ("no (0)", "yes (1)")
        raise GpmeasuresError(
            f"all {len(rows):,} labelled {noun} are {label}; mark some rows {other_label}"
        )
    raise GpmeasuresError(
        f"too few rows: {positive_count:,} {noun} are labelled yes and {negative_count:,} no; "
        f"mark {missing_labels}"
    )


def compute_corpus_ids(rows: pd.DataFrame, column: str) -> IntArray:
    """Return an ID per corpus size `N`, or zeros if a corpus has too few rows of a class."""
    corpus_ids = pd.factorize(rows["N"], sort=True)[0].astype(np.int64)
    cell_ids = 2 * corpus_ids + compute_class_mask(rows, column)
    class_sizes = np.bincount(cell_ids, minlength=2 * (corpus_ids.max() + 1))
    return corpus_ids if class_sizes.min() >= _MIN_CORPUS_CLASS_SIZE else np.zeros_like(corpus_ids)


def compute_group_ids(rows: pd.DataFrame) -> IntArray:
    """Return an ID per `group`, or per last word for the rows that have none.

    Such rows must not be separated, since a formula can identify a word by its frequency.
    """
    keys = cells.convert_to_strings(rows["group"]) if "group" in rows else pd.Series("", rows.index)
    if (is_ungrouped := keys == "").any():
        keys = keys.mask(is_ungrouped, " " + get_last_words(rows))
    return pd.factorize(keys, sort=True)[0].astype(np.int64)


def get_last_words(rows: pd.DataFrame) -> pd.Series[str]:
    """Return the case-folded last word of each n-gram."""
    return rows["ngram"].str.replace("^.* ", "", regex=True).str.casefold()


def get_group_keys(rows: pd.DataFrame) -> pd.Series[str]:
    """Return the case-folded `group` of each row, or "" if it has none."""
    return (
        cells.convert_to_strings(rows["group"]).str.casefold()
        if "group" in rows
        else pd.Series("", rows.index)
    )


def compute_cluster_ids(rows: pd.DataFrame) -> IntArray:
    """Return an ID per connected component of the rows that share a last word or a `group`."""
    word_ids = pd.factorize(get_last_words(rows), sort=True)[0].astype(np.int64)
    if not has_nonempty_column(rows, "group"):
        return word_ids
    group_keys = get_group_keys(rows)
    is_grouped = (group_keys != "").to_numpy()
    # A bipartite graph of last words and groups, in which each grouped row is an edge.
    group_ids = len(rows) + pd.factorize(group_keys, sort=True)[0]
    edges = word_ids[is_grouped], group_ids[is_grouped]
    graph = coo_array((np.ones(is_grouped.sum()), edges), shape=(2 * len(rows), 2 * len(rows)))
    components = connected_components(graph, directed=False)[1]
    return np.asarray(pd.factorize(components[word_ids], sort=True)[0], np.int64)


def _drop_unscorable_rows(rows: pd.DataFrame, length: int) -> pd.DataFrame:
    if is_translation_table(rows):
        require_columns(rows, ["group", "N"])
        return rows
    require_columns(rows, list_count_columns(length))
    is_attested = is_attested_ngram(rows, length)
    if not is_attested.all():
        ngrams = format_truncated_list(rows["ngram"][~is_attested])
        warn(f"left out, since they never occur: {ngrams}; check their spelling, or add texts")
    rows = rows[is_attested]
    lacks_vector = rows.filter(SEMANTIC_TERMINALS).isna().all(axis="columns")
    # If no row of a corpus has a vector, the semantic terminals are dropped instead of its rows.
    is_too_rare = lacks_vector & rows["N"].isin(rows["N"][~lacks_vector])
    if is_too_rare.any():
        ngrams = format_truncated_list(rows["ngram"][is_too_rare])
        warn(f"left out, since they are too rare for a vector: {ngrams}; add texts to keep them")
    return rows[~is_too_rare]
