"""Listing the terminals and conditions of a table, and reading their values as floats."""

import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gpmeasures.array_types import FloatArray
from gpmeasures.dataset import cells, schema
from gpmeasures.dataset.schema import (
    FUNCTION_WORD_TAGS,
    IDENTIFIER_PATTERN,
    LENGTH_TERMINAL,
    STOP_COLUMNS,
    TAG_COLUMNS,
    TERMINALS,
    UCS_ALIASES,
    UNIVERSAL_TAGS,
    format_tag_condition,
    is_translation_table,
    split_condition,
)
from gpmeasures.dataset.terminal_specs import (
    CONTEXT_STATISTICS,
    SEMANTIC_TERMINALS,
    TRANSLATION_FEATURES,
    Requirement,
)
from gpmeasures.errors import GpmeasuresError, format_suggestion, format_truncated_list, warn

_NGRAM_STATISTICS = (*CONTEXT_STATISTICS, *SEMANTIC_TERMINALS)
_REMEDIES = {
    Requirement.TAGS: "count computes it from a tagged corpus, or from raw text with `spacy`",
    Requirement.STOP_WORDS: "count computes it from a tagged corpus, or with `language`",
    Requirement.ADJACENT_WORDS: "count computes it, except with `counts_only`, `window` or "
    "`relations`",
    Requirement.LANGUAGE: "count computes it with `reference`, or with `language` if wordfreq has "
    "that language",
    Requirement.EMBEDDINGS: "count computes it with `embeddings`",
    Requirement.SPACE: "compositionality computes it, and so does count with `semantic`",
    Requirement.TRANSLATIONS: "only a table of compound translations has it",
    Requirement.LEXICAL_MODEL: "only a run that was evolved with `lexical` computes it, so pass "
    "that run instead of its formula",
    None: "count computes it, except with `counts_only`",
}
#: What to do about a missing or empty column of annotations.
ANNOTATION_REMEDIES = {
    "label": "mark some rows yes (1) and some no (0) in it",
    "rating": "rate some rows with numbers in it",
}


@dataclass(frozen=True)
class TerminalReader:
    """A reader of the registered terminals and conditions, and of the user's extra columns."""

    #: Extra numeric columns. They are opt-in, because an arbitrary column could leak the label.
    extra: tuple[str, ...] = ()
    #: If given, these override the table's `stop_` columns and tags.
    stop_words: tuple[str, ...] = ()
    #: List no context statistics or semantic terminals. A formula can still read them by name.
    counts_only: bool = False

    def __post_init__(self) -> None:
        for name in self.extra:
            if name not in schema.OVERRIDABLE_COLUMNS:
                _check_not_metadata(name)
            if not IDENTIFIER_PATTERN.fullmatch(name):
                raise GpmeasuresError(
                    f"the terminal '{name}' needs a name of letters, digits, _ and ., "
                    "starting with a letter; rename the column"
                )
        normalized = {unicodedata.normalize("NFC", word).casefold() for word in self.stop_words}
        object.__setattr__(self, "stop_words", tuple(sorted(normalized)))

    def list_numeric_terminals(self, table: pd.DataFrame, length: int) -> list[str]:
        """Return the names of the counts, the available statistics and the extra columns."""
        counts = [] if is_translation_table(table) else schema.list_count_columns(length)
        return list(dict.fromkeys([*counts, *self._list_statistics(table), *self.extra]))

    def list_optional_terminals(self, table: pd.DataFrame, length: int) -> list[str]:
        """Return the available `stop_` conditions and statistics, which some measures need."""
        return self._list_stop_conditions(table, length) + self._list_statistics(table)

    def list_conditions(self, table: pd.DataFrame, length: int) -> list[str]:
        """Return the conditions that are true for some rows and false for others."""
        names = self._list_stop_conditions(table, length) + [
            format_tag_condition(column, tag)
            for column in (["template"] if is_translation_table(table) else TAG_COLUMNS[:length])
            if column in table
            for tag in sorted(table[column].dropna().unique())
            if tag and '"' not in tag and tag.isprintable()
        ]
        return [name for name in names if np.ptp(self._read_terminal(table, name))]

    def read_values(
        self, table: pd.DataFrame, names: Sequence[str], suggestions: Collection[str] = ()
    ) -> FloatArray:
        """Return an array of shape (names, rows). A condition is 1.0 where true, else 0.0.

        The error for an unknown name suggests a terminal of `table` or one of `suggestions`.
        """
        multiword_columns = self.list_multiword_columns(names)
        if multiword_columns and _has_only_single_words(table):
            raise schema.MultiwordOnlyError.from_name(multiword_columns[0])
        values = np.empty((len(names), len(table)))
        for index, name in enumerate(names):
            values[index] = self._read_terminal(table, name, suggestions)
        return values

    def list_multiword_columns(self, names: Sequence[str]) -> list[str]:
        """Return the columns that `names` read and that a single word lacks, such as `f_b`."""
        columns = (split_condition(name)[0] for name in names if name not in self.extra)
        return [
            column
            for column in columns
            if column in schema.MULTIWORD_COLUMNS or column in SEMANTIC_TERMINALS
        ]

    def _list_statistics(self, table: pd.DataFrame) -> list[str]:
        names = () if self.counts_only else _NGRAM_STATISTICS
        if is_translation_table(table):
            names = TRANSLATION_FEATURES
        return [name for name in names if _is_complete_numeric_column(table, name)]

    def _list_stop_conditions(self, table: pd.DataFrame, length: int) -> list[str]:
        has_stop_list = self.stop_words and not is_translation_table(table)
        return [
            stop_column
            for stop_column, tag_column in zip(STOP_COLUMNS[:length], TAG_COLUMNS, strict=False)
            if has_stop_list
            or has_nonempty_column(table, stop_column)
            or _has_universal_tags(table, tag_column)
        ]

    def _read_terminal(
        self, table: pd.DataFrame, name: str, suggestions: Collection[str] = ()
    ) -> FloatArray:
        column, tag = split_condition(name)
        if tag is not None:
            return _read_tag_condition(table, column, tag)
        if column in self.extra and column in schema.OVERRIDABLE_COLUMNS:
            require_columns(table, [column])
            return cells.parse_numbers(table, column)
        if column == LENGTH_TERMINAL and column not in self.extra:
            if is_translation_table(table):
                raise GpmeasuresError(f"the terminal {column} is undefined for translations")
            return schema.compute_ngram_lengths(table).astype(np.float64)
        if column in STOP_COLUMNS:
            return self._read_stop_condition(table, STOP_COLUMNS.index(column))
        if column in schema.CATEGORICAL_COLUMNS:
            example = "NOUN" if column in TAG_COLUMNS else '"E1 E2"'
            raise GpmeasuresError(
                f"{column} is a tag; test it as in if({column} == {example}, 1, 0)"
            )
        if column not in table:
            column = UCS_ALIASES.get(column, column)
        if column in TERMINALS or column in self.extra:
            require_columns(table, [column])
            return cells.parse_numbers(table, column)
        _check_not_metadata(column)
        if column in table:
            raise GpmeasuresError(f"the column {column} is not a terminal; name it in `terminals`")
        available = [*(name for name in (*TERMINALS, *self.extra) if name in table), *STOP_COLUMNS]
        hint = format_suggestion(column, [*available, LENGTH_TERMINAL, *suggestions])
        raise GpmeasuresError(f"unknown terminal {column}{hint}")

    def _read_stop_condition(self, table: pd.DataFrame, word_index: int) -> FloatArray:
        stop_column, tag_column = STOP_COLUMNS[word_index], TAG_COLUMNS[word_index]
        if self.stop_words:
            require_columns(table, ["ngram"])
            words = table["ngram"].str.casefold().str.split(" ").str[word_index]
            return cells.convert_to_floats(words.isin(self.stop_words))
        if has_nonempty_column(table, stop_column):
            return np.nan_to_num(cells.parse_numbers(table, stop_column))
        if not _has_universal_tags(table, tag_column):
            raise GpmeasuresError(
                f"{stop_column} needs Universal tags in a column {tag_column}, "
                f"a column {stop_column}, or `stop_words`; for a corpus, pass `language`"
            )
        return cells.convert_to_floats(table[tag_column].isin(FUNCTION_WORD_TAGS))


def has_nonempty_column(table: pd.DataFrame, column: str) -> bool:
    """Return whether `column` exists and has at least one non-empty cell."""
    if column not in table:
        return False
    values = table[column]
    # Comparing numbers with "" is slow, and this runs for every terminal of every formula.
    if values.dtype.kind in "iuf":
        return not values.array.isna().all()
    if len(values) and isinstance(first := values.iloc[0], str) and first != "":
        return True
    return bool((values.notna() & (values != "")).any())


def require_columns(table: pd.DataFrame, columns: Sequence[str]) -> None:
    """Raise if any of `columns` is missing or entirely empty."""
    if missing := [column for column in columns if not has_nonempty_column(table, column)]:
        first, *others = missing
        state = "is empty" if first in table else "is missing"
        unknown = [
            str(name) for name in table.columns if name not in (*schema.STANDARD_COLUMNS, *columns)
        ]
        hint = format_suggestion(first, unknown) or _format_remedy(first)
        if first in TERMINALS and set(schema.GLOSSARY_COLUMNS) <= set(table):
            hint = "; for a glossary, count its corpus with the glossary as `labels`"
        also_needed = f" (also needed: {', '.join(others)})" if others else ""
        raise GpmeasuresError(f"the column {first} {state}{also_needed}{hint}")


def drop_incomplete_statistics(rows: pd.DataFrame) -> pd.DataFrame:
    """Drop the statistics that have missing values, as after concatenating different tables."""
    incomplete = [name for name in _NGRAM_STATISTICS if name in rows and rows[name].isna().any()]
    if nonempty := [name for name in incomplete if has_nonempty_column(rows, name)]:
        names = format_truncated_list(nonempty)
        warn(
            f"not used as terminals, because some labelled rows lack them: {names}; "
            "to use them, count all tables with the same options"
        )
    return rows.drop(columns=incomplete)


def _has_only_single_words(table: pd.DataFrame) -> bool:
    # The first test is much faster, and settles it for most tables.
    if has_nonempty_column(table, "f_b"):
        return False
    return bool(len(table) and (schema.compute_ngram_lengths(table) == 1).all())


def _format_remedy(column: str) -> str:
    if column in ANNOTATION_REMEDIES:
        return f"; {ANNOTATION_REMEDIES[column]}"
    if column in schema.CATEGORICAL_COLUMNS:
        requirement = Requirement.TAGS if column in TAG_COLUMNS else Requirement.TRANSLATIONS
        return f"; {_REMEDIES[requirement]}"
    if column in TERMINALS and column not in schema.COUNT_COLUMNS:
        return f"; {_REMEDIES[TERMINALS[column].requires]}"
    return ""


def _check_not_metadata(column: str) -> None:
    if UCS_ALIASES.get(column, column) in schema.METADATA_COLUMNS:
        raise GpmeasuresError(f"the column {column} cannot be a terminal")


def _is_complete_numeric_column(table: pd.DataFrame, column: str) -> bool:
    return (
        column in table
        and table[column].dtype.kind in "iuf"
        and not table[column].array.isna().any()
    )


def _has_universal_tags(table: pd.DataFrame, column: str) -> bool:
    if not has_nonempty_column(table, column):
        return False
    tags = table[column].dropna()
    # A majority is required, because other tag sets share a few names with the Universal one.
    return bool(tags[tags != ""].isin(UNIVERSAL_TAGS).mean() > 0.5)


def _read_tag_condition(table: pd.DataFrame, column: str, tag: str) -> FloatArray:
    if column not in schema.CATEGORICAL_COLUMNS:
        choices = ", ".join(schema.CATEGORICAL_COLUMNS)
        raise GpmeasuresError(f"only {choices} can be tested for a tag, not {column}")
    if column not in TAG_COLUMNS and column in table:
        return cells.convert_to_floats(table[column] == tag)
    require_columns(table, [column])
    matches = cells.convert_to_floats(table[column] == tag)
    # A tag that these rows lack is valid, unless it belongs to another tag set.
    if not matches.any() and (tag in UNIVERSAL_TAGS) != _has_universal_tags(table, column):
        hint = format_suggestion(tag, table[column].dropna().unique())
        raise GpmeasuresError(f"the tag {tag} is not in the tag set of {column}{hint}")
    return matches
