"""Normalizing a table's column names and types, and checking that its counts are consistent."""

import re
from collections import Counter
from contextlib import suppress
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from gpmeasures.array_types import FloatArray
from gpmeasures.dataset import cells, schema
from gpmeasures.dataset.schema import (
    COUNT_COLUMNS,
    MAX_NGRAM_LENGTH,
    TERMINALS,
    UNIVERSAL_TAGS,
    is_translation_table,
)
from gpmeasures.dataset.terminal_specs import TRANSLATION_FEATURES, Source, TerminalSpec
from gpmeasures.errors import GpmeasuresError

#: Above this, float64 cannot represent every integer.
MAX_COUNT = 2**53


def validate_table(frame: pd.DataFrame) -> pd.DataFrame:
    """Return a normalized copy of `frame`, or raise if it is empty or has inconsistent counts."""
    if not isinstance(frame, pd.DataFrame):
        raise GpmeasuresError(f"a table must be a pandas DataFrame, not {type(frame).__name__}")
    if frame.empty:
        raise GpmeasuresError("the table has no rows")
    table = normalize_table(frame)
    _check_counts(table)
    if "ngram" in table and not is_translation_table(table):
        _check_word_counts(table)
    return table


def normalize_table(frame: pd.DataFrame) -> pd.DataFrame:
    """Return a copy with the standard column names and types. Other columns are unchanged."""
    if "ngram" in frame.index.names and "ngram" not in frame:
        frame = frame.reset_index("ngram")
    table = frame.set_axis(_normalize_headers(list(map(str, frame.columns))), axis="columns")
    # pandas cannot sort by a name that is both a column and a level of the index.
    level_names = [None if name in schema.STANDARD_COLUMNS else name for name in table.index.names]
    table.index = table.index.set_names(level_names)
    _normalize_ngrams(table)
    for column in table.columns.difference([*schema.get_inactive_columns(table)], sort=False):
        if column in COUNT_COLUMNS or (
            column in TRANSLATION_FEATURES and is_translation_table(table)
        ):
            table[column] = _parse_terminal(table, TERMINALS[column])
        elif column in TERMINALS and column not in TRANSLATION_FEATURES:
            # A user's text column may have the same name as an optional statistic.
            with suppress(GpmeasuresError):
                if not pd.api.types.is_numeric_dtype(table[column]):
                    table[column] = _parse_terminal(table, TERMINALS[column])
        elif column in schema.STOP_COLUMNS:
            table[column] = cells.convert_to_integers(cells.parse_binary_labels(table, column))
        elif column in schema.TAG_COLUMNS:
            tags = cells.convert_to_strings(table[column])
            table[column] = tags.mask(tags.str.upper().isin(UNIVERSAL_TAGS), tags.str.upper())
    # Ranking needs no labels or folds, so invalid ones are reported only when training reads them.
    with suppress(KeyError, GpmeasuresError):
        table["label"] = cells.convert_to_integers(cells.parse_binary_labels(table, "label"))
    with suppress(KeyError, GpmeasuresError):
        table["fold"] = cells.convert_to_integers(parse_counts(table, "fold"))
    return table


def parse_counts(table: pd.DataFrame, column: str) -> FloatArray:
    """Parse a column of integers from 0 to `MAX_COUNT`, as floats with NaN for empty cells."""
    values = cells.parse_numbers(table, column, is_count=True)
    for is_invalid, rule in (
        (values < 0, "a count cannot be negative"),
        (values > MAX_COUNT, f"the limit for a count is {MAX_COUNT:,}"),
        (values > np.floor(values), "a count is a whole number"),
    ):
        if is_invalid.any():
            cells.raise_row_error(table, is_invalid, f"{column} is {{}}, but {rule}", column)
    return values


def _parse_terminal(table: pd.DataFrame, spec: TerminalSpec) -> Any:
    # A rank is not a count: one from another tool can be fractional, as for ties.
    if spec.dtype is int and spec.source is not Source.VECTORS:
        return cells.convert_to_integers(parse_counts(table, spec.name))
    return cells.parse_numbers(table, spec.name)


def _check_counts(table: pd.DataFrame) -> None:
    """Raise unless each row has all of its counts, and none exceeds the count of a part."""
    columns = set(table.columns) - schema.get_inactive_columns(table)
    counts = {name: cells.parse_numbers(table, name) for name in COUNT_COLUMNS if name in columns}
    row_lengths = schema.compute_ngram_lengths(table)
    min_lengths = {
        schema.get_count_column_name(*span): span[1] for span in schema.list_spans(MAX_NGRAM_LENGTH)
    }
    for name, values in counts.items():
        if (is_empty := np.isnan(values) & (row_lengths >= min_lengths.get(name, 0))).any():
            cells.raise_row_error(table, is_empty, f"{name} is empty")
    for name, bound in product(counts, repeat=2):
        is_bound = name != "N" and (bound == "N" or bound[2:] in name[2:])
        if is_bound and (is_invalid := counts[name] > counts[bound]).any():
            message = f"{name} = {{}} exceeds {bound} = {{}}, which is impossible"
            cells.raise_row_error(table, is_invalid, message, name, bound)
    if {"f_a", "f_b", "f_ab", "N"} <= counts.keys():
        union = counts["f_a"] + counts["f_b"] - counts["f_ab"]
        # Equal marginals are exempt: a word paired with itself has the same tokens in both.
        if (is_invalid := (union > counts["N"]) & (counts["f_a"] != counts["f_b"])).any():
            message = "f_a = {} and f_b = {} do not fit in N = {}"
            cells.raise_row_error(table, is_invalid, message, "f_a", "f_b", "N")


def _check_word_counts(table: pd.DataFrame) -> None:
    """Raise if an n-gram has more words than its counts cover."""
    word_counts = table["ngram"].str.count(" ").to_numpy() + 1
    row_lengths = schema.compute_ngram_lengths(table)
    is_invalid = word_counts > row_lengths
    if not is_invalid.all():
        # A row longer than any counted one has a word with a space in it, such as "New York".
        is_invalid &= word_counts <= row_lengths.max()
    if is_invalid.any():
        length = int(word_counts[is_invalid][0])
        if length > MAX_NGRAM_LENGTH:
            raise GpmeasuresError(
                f"the n-grams have {length} words; the limit is {MAX_NGRAM_LENGTH}"
            )
        column = schema.get_count_column_name(0, length)
        message = f"the n-gram has {length} words, but the count {column} is missing"
        cells.raise_row_error(table, is_invalid, message)


def _normalize_headers(headers: list[str]) -> list[str]:
    """Return each header's standard name, unless another header already is that name."""
    headers = [header.strip() for header in headers]
    standard_names = list(map(schema.find_standard_column, headers))
    # A user's `terminals` may name a column such as F_e or Variants, so its header is preserved.
    excluded_names = {*headers, *schema.get_inactive_columns(standard_names), "variants"}
    names = [
        name if name and name not in excluded_names else header
        for header, name in zip(headers, standard_names, strict=True)
    ]
    name, column_count = Counter(names).most_common(1)[0]
    if column_count > 1:
        raise GpmeasuresError(f"the table has {column_count} columns named {name}")
    return names


def _normalize_ngrams(table: pd.DataFrame) -> None:
    """Normalize `ngram` in place to NFC and single spaces, building it from UCS's l1 and l2."""
    if "ngram" not in table and {"l1", "l2"} <= set(table.columns):
        first, second = (
            cells.convert_to_strings(table[word]).str.replace(" ", "_") for word in ("l1", "l2")
        )
        table.insert(0, "ngram", first + " " + second)
    if "ngram" in table:
        ngrams = cells.convert_to_strings(table["ngram"])
        # pandas runs these two steps row by row, so single-spaced ASCII skips them.
        if (is_irregular := ngrams.str.contains("[^ -~]|  ").to_numpy()).any():
            single_spaced = ngrams[is_irregular].str.replace(re.compile(r"\s+"), " ", regex=True)
            ngrams[is_irregular] = single_spaced.str.normalize("NFC").array
        table["ngram"] = ngrams
