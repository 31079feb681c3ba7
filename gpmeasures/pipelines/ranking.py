"""Sorting scored rows into rankings, and selecting the first rows of each."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from gpmeasures.array_types import BoolArray
from gpmeasures.dataset.joint import ALL_LENGTHS
from gpmeasures.dataset.schema import (
    LENGTHS,
    compute_ngram_lengths,
    get_count_column_name,
    group_by_length,
    is_translation_table,
)
from gpmeasures.dataset.terminals import require_columns
from gpmeasures.io.provenance import (
    merge_counting_options,
    set_counting_options,
)

#: The number of words in one n-gram of each longer length. No length has more fragments.
_MAX_FRAGMENTS_PER_ROW = sum(LENGTHS[1:])


def rank_batches(
    batches: Iterable[pd.DataFrame], top: int | None, drop_fragments: bool, is_joint: bool
) -> pd.DataFrame:
    """Return the `top` rows of each ranking by descending `score`, with bounded memory.

    If `is_joint`, there is one ranking, and otherwise one per length or translation group.
    """
    # Extra rows are retained to replace those that turn out to be fragments.
    limit = top * (1 + _MAX_FRAGMENTS_PER_ROW) if top and drop_fragments else top
    scored: list[pd.DataFrame] = []
    empty_batches = []
    for rows in batches:
        empty_batches.append(rows.iloc[:0, :0].copy())
        scored.append(rows)
        if limit:
            scored = [_sort_by_score(pd.concat(scored), limit, is_joint)]
    ranked = scored[0] if limit else _sort_by_score(pd.concat(scored), None, is_joint)
    if drop_fragments:
        ranked = (_drop_joint_fragments if is_joint else _drop_fragments)(ranked, top)
    # 1-grams would otherwise head the result even if the measure is undefined for them.
    is_word = compute_ngram_lengths(ranked) == 1
    if is_word.any() and ranked["score"][is_word].isna().all():
        ranked = ranked.iloc[np.argsort(is_word, kind="stable")]
    return set_counting_options(
        ranked.reset_index(drop=True), merge_counting_options(empty_batches)
    )


def _sort_by_score(table: pd.DataFrame, top: int | None, is_joint: bool) -> pd.DataFrame:
    """Sort each length or translation group by descending score, and keep its first `top` rows.

    If `is_joint`, all lengths are sorted as one.
    """
    if is_translation_table(table) and "group" in table:
        by_score = table.sort_values(["group", "score", "ngram"], ascending=[True, False, True])
        return by_score.groupby("group").head(top or len(table))
    row_lengths = np.full(len(table), ALL_LENGTHS) if is_joint else compute_ngram_lengths(table)
    scores = np.nan_to_num(table["score"].to_numpy(), nan=-np.inf, neginf=-np.inf)
    if top:
        # Dropping the rows below the threshold first avoids sorting their strings.
        is_kept = np.ones(len(table), bool)
        for length in np.unique(row_lengths):
            values = scores[row_lengths == length]
            is_kept[row_lengths == length] = values >= np.sort(values)[-min(top, len(values))]
        table, row_lengths, scores = table[is_kept], row_lengths[is_kept], scores[is_kept]
    # Ties are broken by n-gram, so that the result does not depend on the order of the input.
    is_sorted = "ngram" not in table or not (table["ngram"] < table["ngram"].shift()).any()
    by_ngram = np.arange(len(table)) if is_sorted else table["ngram"].array.argsort()
    order = by_ngram[np.lexsort((-scores[by_ngram], row_lengths[by_ngram]))]
    if top and len(order):
        order = np.concatenate(
            [order[row_lengths[order] == length][:top] for length in np.unique(row_lengths)]
        )
    return table.iloc[order]


def _drop_fragments(ranked: pd.DataFrame, top: int | None) -> pd.DataFrame:
    """Select the `top` rows of each length, longest first, skipping fragments of selected rows."""
    selected: dict[int, pd.DataFrame] = {}
    for length, rows in reversed(group_by_length(ranked).items()):
        selected[length] = rows[~_find_fragments(rows, length, selected)].iloc[:top]
    return pd.concat(reversed(selected.values())) if selected else ranked


def _drop_joint_fragments(ranked: pd.DataFrame, top: int | None) -> pd.DataFrame:
    """Return the `top` rows that remain of the shortest sufficient prefix of one ranking."""
    ranked = ranked.reset_index(drop=True)
    prefix_size = row_limit = top or len(ranked)
    while True:
        selected = _drop_fragments(ranked.iloc[:prefix_size], None)
        if len(selected) >= row_limit or prefix_size >= len(ranked):
            return selected.sort_index().iloc[:row_limit]
        prefix_size += row_limit - len(selected)


def _find_fragments(
    rows: pd.DataFrame, length: int, longer_rows: Mapping[int, pd.DataFrame]
) -> BoolArray:
    """Return a mask of the `rows` whose occurrences all lie inside n-grams of `longer_rows`."""
    is_fragment = np.zeros(len(rows), bool)
    for outer_length, outer_rows in longer_rows.items():
        require_columns(rows, ["ngram", get_count_column_name(0, length)])
        for offset in range(outer_length - length + 1):
            pattern = f"^(?:[^ ]+ ){{{offset}}}((?:[^ ]+ ){{{length - 1}}}[^ ]+).*"
            parts = outer_rows["ngram"].str.replace(pattern, r"\1", regex=True)
            # Rows that contain an n-gram at one offset share no occurrence, so their counts add up.
            totals = (
                outer_rows[get_count_column_name(0, outer_length)].groupby(parts.to_numpy()).sum()
            )
            nested_counts = totals.reindex(rows["ngram"]).to_numpy(np.float64, na_value=np.nan)
            is_fragment |= nested_counts >= rows[get_count_column_name(0, length)].to_numpy(
                np.float64
            )
    return is_fragment
