"""The n-gram lengths, the standard columns of a candidate table, and the tags in them.

NumPy and pandas are imported lazily, because `--help` reads `LENGTHS`.
"""

import re
from collections.abc import Container
from string import ascii_lowercase

lazy import numpy as np
lazy import pandas as pd

from gpmeasures.dataset.terminal_specs import TERMINAL_SPECS, make_count_spec
from gpmeasures.errors import GpmeasuresError
lazy from gpmeasures.array_types import FloatArray, IntArray

MAX_NGRAM_LENGTH = 5
LENGTHS = tuple(range(1, MAX_NGRAM_LENGTH + 1))
#: The length that applies if no option and no count determines one.
DEFAULT_LENGTH = 2
#: The number of words in a candidate. It is computed, so it is not one of the `TERMINALS`.
LENGTH_TERMINAL = "length"
#: The names of an n-gram's words in column names.
LETTERS = ascii_lowercase[:MAX_NGRAM_LENGTH]


def get_count_column_name(start: int, stop: int) -> str:
    """Return the name of the column that counts the words `[start:stop]`, such as `f_bc`."""
    return f"f_{LETTERS[start:stop]}"


def list_spans(length: int) -> list[tuple[int, int]]:
    """Return (start, stop) of every contiguous part of an n-gram, shortest first."""
    return [
        (start, start + size) for size in range(1, length + 1) for start in range(length - size + 1)
    ]


def list_count_columns(length: int) -> list[str]:
    """Return the names of the counts that an n-gram of `length` words needs, `N` included."""
    return [*(get_count_column_name(*span) for span in list_spans(length)), "N"]


COUNT_COLUMNS = tuple(list_count_columns(MAX_NGRAM_LENGTH))
TAG_COLUMNS = tuple(f"pos_{letter}" for letter in LETTERS)
STOP_COLUMNS = tuple(f"stop_{letter}" for letter in LETTERS)
_COUNT_SPECS = [
    make_count_spec(name, "Corpus size in tokens" if name == "N" else f"Occurrences of {name[2:]}")
    for name in COUNT_COLUMNS
]
#: The registry of all numeric terminals.
TERMINALS = {spec.name: spec for spec in (*_COUNT_SPECS, *TERMINAL_SPECS)}
#: The columns that a condition can compare with a tag.
CATEGORICAL_COLUMNS = (*TAG_COLUMNS, "template")
#: The columns that gpmeasures reads, but that formulas must not.
METADATA_COLUMNS = (
    *("ngram", "surface", "variants", "example", "type", "source_frequency"),
    *("label", "rating", "group", "fold", "split", "chance"),
)
#: The columns that `extract` writes if it is given no measure.
GLOSSARY_COLUMNS = ("ngram", "surface", "variants", "frequency", "score", "example")
STANDARD_COLUMNS = (*METADATA_COLUMNS, *TERMINALS, *CATEGORICAL_COLUMNS, *STOP_COLUMNS)
#: The column names of the UCS toolkit.
UCS_ALIASES = {"f": "f_ab", "f1": "f_a", "f2": "f_b", "b.TP": "label"}
_COLUMN_BY_HEADER = {
    **{name.casefold(): name for name in (*STANDARD_COLUMNS, "l1", "l2")},
    **{alias.casefold(): name for alias, name in UCS_ALIASES.items()},
    "n_gram": "ngram",
}
#: The columns that only 5-grams have.
_FIVE_GRAM_COLUMNS = frozenset({*COUNT_COLUMNS, "pos_e", "stop_e"} - {*list_count_columns(4)})
#: The standard columns whose names a user's own column may have, such as `f_e` or `f_de`.
OVERRIDABLE_COLUMNS = _FIVE_GRAM_COLUMNS | {"variants"}
#: The columns, with their aliases, that have no value for a single word.
MULTIWORD_COLUMNS = frozenset(
    {*COUNT_COLUMNS, *TAG_COLUMNS[1:], *STOP_COLUMNS[1:], "f", "f2"} - {*list_count_columns(1)}
)


class MultiwordOnlyError(GpmeasuresError):
    """A measure or terminal was applied to 1-grams, for which it is undefined."""

    @classmethod
    def from_name(cls, name: str) -> MultiwordOnlyError:
        return cls(
            f"{name} is undefined for single words; use a measure such as frequency or c-value, "
            "or select longer n-grams with `n`"
        )


def get_inactive_columns(columns: Container[str | None]) -> frozenset[str]:
    """Return the standard names that are ordinary columns, since `columns` count no 5-grams."""
    return frozenset() if "f_abcde" in columns else _FIVE_GRAM_COLUMNS


def find_standard_column(header: str) -> str | None:
    """Return the standard column that `header` names, ignoring case and spacing, or None."""
    return _COLUMN_BY_HEADER.get(re.sub(r"[\s-]+", "_", header.strip().casefold()))


def compute_ngram_lengths(table: pd.DataFrame) -> IntArray:
    """Return each row's n-gram length: the position of the last word that has a count.

    A 1-gram also needs an `ngram` of one word. A row that is undetermined has `DEFAULT_LENGTH`.
    """
    row_lengths = np.zeros(len(table), np.int64)
    columns = set(table.columns) - get_inactive_columns(table)
    for start, stop in list_spans(MAX_NGRAM_LENGTH):
        if (column := get_count_column_name(start, stop)) in columns:
            row_lengths = np.maximum(row_lengths, stop * table[column].notna().to_numpy())
    is_word = (row_lengths == 1) & ("ngram" in columns)
    if is_word.any():
        is_word[is_word] = table["ngram"][is_word].astype("str").str.fullmatch("[^ ]+")
    return np.where(is_word, 1, np.maximum(row_lengths, DEFAULT_LENGTH))


def group_by_length(table: pd.DataFrame) -> dict[int, pd.DataFrame]:
    """Return the rows of each n-gram length, in ascending order of length."""
    row_lengths = compute_ngram_lengths(table)
    return {int(length): table[row_lengths == length] for length in np.unique(row_lengths)}


def get_ngram_counts(table: pd.DataFrame) -> FloatArray:
    """Return the count of each row's n-gram: `f_ab` for a bigram, `f_abc` for a trigram, etc."""
    row_lengths, counts = compute_ngram_lengths(table), np.zeros(len(table))
    for length in np.unique(row_lengths).tolist():
        if (column := get_count_column_name(0, length)) not in table:
            raise GpmeasuresError(f"the column {column} is missing")
        counts[row_lengths == length] = table[column][row_lengths == length]
    return counts


def is_translation_table(columns: Container[str]) -> bool:
    """Return whether a table, or a list of its terminals, is of translations and not n-grams."""
    return "f_whole" in columns and "f_ab" not in columns


#: The tags that make `stop_a`, `stop_b`, ... true. CONJ is the older name of CCONJ.
FUNCTION_WORD_TAGS = ("ADP", "CCONJ", "CONJ", "DET", "INTJ", "PART", "PRON", "SCONJ")
_OTHER_TAGS = ("ADJ", "ADV", "AUX", "NOUN", "NUM", "PROPN", "PUNCT", "SYM", "VERB", "X")
UNIVERSAL_TAGS = (*FUNCTION_WORD_TAGS, *_OTHER_TAGS)
#: A terminal's name, or a tag that needs no quotes in a formula.
IDENTIFIER_PATTERN = re.compile(r"[^\W\d][\w.]*")


def format_tag_condition(column: str, tag: str) -> str:
    """Return the condition that `column` equals `tag`, as formulas print it."""
    return f"{column} == {tag}" if IDENTIFIER_PATTERN.fullmatch(tag) else f'{column} == "{tag}"'


def split_condition(name: str) -> tuple[str, str | None]:
    """Return the column that a terminal or condition reads, and the tag that it tests or None."""
    column, _, tag = name.partition(" == ")
    return column, tag.strip('"') or None
