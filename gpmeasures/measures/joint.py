"""The classic measures for the rows of one n-gram length, or of several lengths in one list."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from gpmeasures.array_types import FloatArray
from gpmeasures.dataset.joint import ALL_LENGTHS
from gpmeasures.dataset.schema import (
    COUNT_COLUMNS,
    LENGTH_TERMINAL,
    STOP_COLUMNS,
    TAG_COLUMNS,
    UCS_ALIASES,
    compute_ngram_lengths,
    group_by_length,
    list_count_columns,
    split_condition,
)
from gpmeasures.dataset.terminals import TerminalReader
from gpmeasures.errors import GpmeasuresError
from gpmeasures.formula import Formula, parse
from gpmeasures.measures.catalogue import catalogue, classic, format_identifier, is_classic
from gpmeasures.measures.scoring import resolve_measure, score_rows, select_named_measures

_POSITIONAL_COLUMNS = {*COUNT_COLUMNS, *UCS_ALIASES, *TAG_COLUMNS, *STOP_COLUMNS} - {"N"}


@dataclass(frozen=True)
class ClassicMeasures:
    """The distinct classic measures that can be computed for some of the lengths in a table."""

    #: One n-gram length, or `ALL_LENGTHS`.
    length: int
    #: The available optional terminals, for each n-gram length in the table.
    optional_terminals: dict[int, list[str]]
    #: The user's columns, which take precedence over the identifiers of measures.
    extra_terminals: tuple[str, ...]

    @classmethod
    def from_rows(
        cls, rows: pd.DataFrame, length: int, reader: TerminalReader, *other_tables: pd.DataFrame
    ) -> Self:
        """Return the measures for `rows`, without those whose terminals `other_tables` lack."""
        optional_terminals: dict[int, list[str]] = {}
        for table in (rows, *other_tables):
            for row_length, length_rows in group_by_length(table).items():
                if length in (ALL_LENGTHS, row_length):
                    names = reader.list_optional_terminals(length_rows, row_length)
                    shared_names = optional_terminals.get(row_length, names)
                    optional_terminals[row_length] = [n for n in shared_names if n in names]
        return cls(length, optional_terminals, reader.extra)

    @property
    def shared_terminals(self) -> list[str]:
        """The optional terminals that all lengths have."""
        first, *others = self.optional_terminals.values()
        return [name for name in first if all(name in names for names in others)]

    @property
    def has_stop_conditions(self) -> bool:
        """Whether every word of every length has a `stop_` condition."""
        return all(
            set(STOP_COLUMNS[:length]) <= set(names)
            for length, names in self.optional_terminals.items()
        )

    def list_formulas(self) -> dict[str, Formula]:
        """Return each measure by name: its definition, or for `ALL_LENGTHS` its identifier."""
        return dict(self._formulas)

    @cached_property
    def _formulas(self) -> dict[str, Formula]:
        if self.length != ALL_LENGTHS:
            return catalogue(self.length, self.optional_terminals[self.length])
        name_by_definitions: dict[tuple[Formula | None, ...], str] = {}
        # The longest n-grams come first, because they distinguish the most extension patterns.
        for length in sorted(self.optional_terminals, reverse=True):
            for name in catalogue(length, self.optional_terminals[length]):
                name_by_definitions.setdefault(self.list_definitions(name), name)
        return {
            name: parse(identifier)
            for name in name_by_definitions.values()
            if (identifier := format_identifier(name)) not in self.extra_terminals
        }

    def list_defined_formulas(self) -> dict[str, Formula]:
        """Return those of `list_formulas` that can be computed for every length."""
        return {
            name: formula for name, formula in self.list_formulas().items() if self.is_defined(name)
        }

    def resolve_measure(self, text: str | Formula, columns: Collection[str]) -> Formula:
        """Return the formula for a measure's name or formula text, given a table's `columns`."""
        if self.length == ALL_LENGTHS and isinstance(text, str) and is_classic(text):
            for name, formula in self.list_formulas().items():
                if self.list_definitions(name) == self.list_definitions(text):
                    return formula
        return resolve_measure(text, columns, max(self.optional_terminals))

    def is_defined(self, name: str) -> bool:
        """Return whether the measure `name` can be computed for every length."""
        return None not in self.list_definitions(name)

    def list_length_dependent_terminals(self, formula: Formula) -> list[str]:
        """Return the terminals of `formula` that read a word position, or that a length lacks."""
        return [
            name
            for name in formula.terminals
            if split_condition(name)[0] in _POSITIONAL_COLUMNS - {*self.extra_terminals}
            or self._list_undefined_lengths(name)
        ]

    def list_definitions(self, name: str) -> tuple[Formula | None, ...]:
        """Return the measure `name` for each length, or None where it cannot be computed."""
        return tuple(self.find_definition(name, length) for length in self.optional_terminals)

    def find_definition(self, name: str, length: int) -> Formula | None:
        """Return the measure `name` for `length`, or None if it cannot be computed."""
        try:
            formula = classic(name, length)
        except GpmeasuresError:
            return None
        available = {*COUNT_COLUMNS, LENGTH_TERMINAL, *self.optional_terminals[length]}
        return formula if available.issuperset(formula.terminals) else None

    def score_rows(
        self, formulas: Sequence[Formula], rows: pd.DataFrame, reader: TerminalReader
    ) -> FloatArray:
        """Return scores (formulas × rows), with -inf for the lengths where one is undefined."""
        if self.length != ALL_LENGTHS:
            return score_rows(formulas, rows, reader)
        scores = np.full((len(formulas), len(rows)), -np.inf)
        undefined = [
            {length for name in formula.terminals for length in self._list_undefined_lengths(name)}
            for formula in formulas
        ]
        row_lengths = compute_ngram_lengths(rows)
        for length in np.unique(row_lengths).tolist():
            mask = row_lengths == length
            indices = [index for index, lengths in enumerate(undefined) if length not in lengths]
            defined_formulas = [formulas[index] for index in indices]
            scores[np.ix_(indices, mask)] = score_rows(defined_formulas, rows[mask], reader)
        return scores

    def _list_undefined_lengths(self, terminal: str) -> list[int]:
        """Return the lengths that lack `terminal`; none if all do, so that reading it raises."""
        column = split_condition(UCS_ALIASES.get(terminal, terminal))[0]
        measure = select_named_measures([terminal], self.extra_terminals).get(terminal)
        lengths = [
            length
            for length, names in self.optional_terminals.items()
            if not (
                self.find_definition(measure, length)
                if measure
                else column in (*names, *list_count_columns(length), *TAG_COLUMNS[:length])
            )
        ]
        return lengths if len(lengths) < len(self.optional_terminals) else []
