"""Applying formulas to the rows of a table."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from gpmeasures.array_types import FloatArray
from gpmeasures.dataset.labels import is_attested_ngram
from gpmeasures.dataset.schema import (
    COUNT_COLUMNS,
    IDENTIFIER_PATTERN,
    LENGTH_TERMINAL,
    STANDARD_COLUMNS,
    UCS_ALIASES,
    MultiwordOnlyError,
    compute_ngram_lengths,
    is_translation_table,
)
from gpmeasures.dataset.terminal_specs import SEMANTIC_TERMINALS
from gpmeasures.dataset.terminals import TerminalReader
from gpmeasures.errors import GpmeasuresError, format_suggestion
from gpmeasures.formula import Formula, parse
from gpmeasures.formula.evaluation import evaluate_formulas
from gpmeasures.formula.operators import TERMINAL
from gpmeasures.formula.tree import Node
from gpmeasures.measures.catalogue import (
    FITTED_SUMMARIES,
    MEASURE_BY_IDENTIFIER,
    SUMMARIES,
    classic,
    find_fitted_measure,
    find_named_measure,
    format_identifier,
    is_classic,
)


def score_rows(
    formulas: Sequence[Formula], rows: pd.DataFrame, terminals: TerminalReader
) -> FloatArray:
    """Return scores of shape (formulas, rows). A non-finite score is -inf, and ranks last."""
    names = list(dict.fromkeys(name for formula in formulas for name in formula.terminals))
    extra = [name for formula in formulas for name in formula.extra_terminals]
    terminals = replace(terminals, extra=(*terminals.extra, *extra))
    columns = read_columns(rows, names, terminals)
    scores = evaluate_formulas(formulas, names, columns)
    # A protected operator or a branch could hide the NaN of a row that has no vector or count.
    masked_names = {*SEMANTIC_TERMINALS, *select_named_measures(names, terminals.extra)}
    is_word = compute_ngram_lengths(rows) == 1
    for name, values in zip(names, columns, strict=True):
        is_undefined = np.isnan(values) & (name in masked_names)
        if terminals.list_multiword_columns([name]):
            is_undefined |= is_word
        if is_undefined.any():
            reads_terminal = np.array([name in formula.terminals for formula in formulas])
            scores[np.ix_(reads_terminal, is_undefined)] = -np.inf
    return scores


def read_columns(rows: pd.DataFrame, names: Sequence[str], terminals: TerminalReader) -> FloatArray:
    """Return the values (names × rows) of terminals, conditions and named measures.

    A named measure is NaN where it is not finite, and for an n-gram with a count of 0. One that is
    undefined for single words is NaN for them, or an error if `rows` has no longer n-gram.
    """
    measures = select_named_measures(names, terminals.extra)
    other_names = [name for name in names if name not in measures]
    other_values = terminals.read_values(rows, other_names, MEASURE_BY_IDENTIFIER)
    if not measures:
        return other_values
    is_measure = np.isin(names, list(measures))
    values = np.full((len(names), len(rows)), np.nan)
    values[~is_measure] = other_values
    row_lengths = compute_ngram_lengths(rows)
    for length in np.unique(row_lengths).tolist():
        mask = row_lengths == length
        subset = rows if mask.all() else rows[mask]
        definitions = {}
        for index in np.flatnonzero(is_measure).tolist():
            try:
                definitions[index] = classic(measures[names[index]], length)
            except MultiwordOnlyError:
                if mask.all():
                    raise
        scores = score_rows(list(definitions.values()), subset, terminals)
        if not is_translation_table(rows):
            scores[:, ~is_attested_ngram(subset, length)] = np.nan
        values[np.ix_(list(definitions), mask)] = np.where(np.isfinite(scores), scores, np.nan)
    return values


def select_named_measures(names: Iterable[str], extra_terminals: Collection[str]) -> dict[str, str]:
    """Return the classic name of each of `names` that is a measure and not in `extra_terminals`."""
    return {
        name: measure
        for name in names
        if name not in extra_terminals and (measure := find_named_measure(name))
    }


def expand_named_measures(
    formula: Formula, length: int, extra_terminals: Collection[str] = ()
) -> Formula:
    """Replace each named measure, except `extra_terminals`, by its definition for `length`."""
    measures = select_named_measures(
        formula.terminals, (*extra_terminals, *formula.extra_terminals)
    )
    nodes: list[Node] = []
    for node in formula.nodes:
        is_measure = node.operator is TERMINAL and node.name in measures
        nodes += classic(measures[node.name], length).nodes if is_measure else [node]
    return replace(formula, nodes=tuple(nodes))


def resolve_measure(text: str | Formula, columns: Collection[str], length: int) -> Formula:
    """Return the formula for a classic measure's name or formula text, given a table's columns."""
    if isinstance(text, Formula):
        return text
    if is_classic(text):
        return classic(text, length)
    if find_fitted_measure(text) and text not in columns:
        raise GpmeasuresError(f"{text} has weights; supply labelled or rated rows by `fit`")
    known_names = {*columns, *STANDARD_COLUMNS, *UCS_ALIASES, LENGTH_TERMINAL}
    for name in re.findall(r"\w+(?:[-:]\w+)+", text):
        identifier = format_identifier(name)
        if find_named_measure(identifier) and not known_names.issuperset(name.split("-")):
            raise GpmeasuresError(f"in a formula, write {name} as {identifier}")
    # Text with no column name in it would parse, but is a misspelt measure or a run's path.
    words = set(IDENTIFIER_PATTERN.findall(text)) if re.fullmatch(r"[\w\s./\\:-]+", text) else set()
    # `pmi/dice` and `pmi - x` are formulas, but `runs/pmi` is a path.
    measures = words & MEASURE_BY_IDENTIFIER.keys()
    is_formula = words == measures or words & known_names or (measures and " " in text)
    if not is_formula and not re.match(r"-?\.?\d", text):
        names = [
            *SUMMARIES,
            *FITTED_SUMMARIES,
            *(name for name in COUNT_COLUMNS if name in columns),
        ]
        hint = format_suggestion(text.partition(":")[0], names) or "; see `gpmeasures measures`"
        raise GpmeasuresError(f"unknown measure or run {text}{hint}")
    return parse(text)
