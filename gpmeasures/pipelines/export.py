"""Exporting a formula as text, as a SymPy expression, or as a standalone Python module."""

from collections.abc import Iterable
from os import PathLike
from typing import Any, Protocol, runtime_checkable

from gpmeasures.dataset.schema import (
    COUNT_COLUMNS,
    DEFAULT_LENGTH,
    FUNCTION_WORD_TAGS,
    LENGTH_TERMINAL,
    LENGTHS,
    STOP_COLUMNS,
    TAG_COLUMNS,
    get_count_column_name,
    split_condition,
)
from gpmeasures.dataset.terminals import TerminalReader
from gpmeasures.errors import GpmeasuresError, check_choice
from gpmeasures.evolution.run import Run
from gpmeasures.evolution.serialization import RunSource
from gpmeasures.formula import Formula, parse
from gpmeasures.formula.export.latex import to_latex
from gpmeasures.formula.export.python import to_numpy_source, to_sympy_expression, to_sympy_source
from gpmeasures.io.word_lists import WordSource, load_words
from gpmeasures.measures.scoring import (
    expand_named_measures,
    resolve_measure,
    select_named_measures,
)
from gpmeasures.pipelines.ranker import load_if_run_directory


@runtime_checkable
class HasFormula(Protocol):
    """An `Inspection`, or an entry of a Pareto front."""

    @property
    def formula(self) -> Formula: ...


type FormulaSource = Formula | RunSource | HasFormula


def export(
    formula: FormulaSource, to: str, *, stop_words: WordSource = None, length: int | None = None
) -> str:
    """Return a formula as text, or as the source of a Python module.

    Args:
        formula: A formula or its text, a classic measure's name, a run, a run directory, an
            `Inspection`, or an entry of a Pareto front.
        to: infix or latex for text; numpy or sympy for a module. Names of measures, such as
            `pmi`, are replaced by their definitions, except in infix and in latex with no length.
        stop_words: The stop words that the formula was evolved with, or a file of them.
            The default for a run is its own list.
        length: The n-gram length, for a classic measure, formula text that names one, or a run
            that has several lengths or is joint.
    """
    check_choice("to", to, ("infix", "latex", "numpy", "sympy"))
    if not isinstance(stop_words, Iterable | PathLike | None):
        raise GpmeasuresError(
            f"`stop_words` must be a list of strings or a path, not {type(stop_words).__name__}"
        )
    source = load_if_run_directory(formula)
    tree = resolve_formula(source, length)
    # Without a length, LaTeX can still show the names of the measures.
    if to != "infix" and (to != "latex" or length or tree.length):
        tree = _expand_formula(tree, length)
    words = load_words(stop_words)
    if not words:
        # A run has them in its settings, and an `Inspection` as a field.
        words = getattr(source.settings if isinstance(source, Run) else source, "stop_words", ())
    words = TerminalReader(stop_words=tuple(map(str, words))).stop_words
    match to:
        case "infix":
            return str(tree)
        case "latex":
            return to_latex(tree)
        case "sympy":
            return to_sympy_source(tree, positive=COUNT_COLUMNS)
        case _:
            accessors = {
                name: f"table[{name!r}]"
                if name in tree.extra_terminals
                else _generate_accessor(name, words)
                for name in tree.terminals
            }
            return to_numpy_source(tree, accessors)


def to_sympy(formula: FormulaSource, *, length: int | None = None) -> Any:
    """Return a formula as a SymPy expression, in which the counts are positive symbols.

    Args:
        formula: Any source that `export` accepts.
        length: The n-gram length, as for `export`.
    """
    tree = _expand_formula(resolve_formula(formula, length), length)
    return to_sympy_expression(tree, positive=COUNT_COLUMNS)


def resolve_formula(formula: FormulaSource, length: int | None = None) -> Formula:
    """Return the `Formula` of any source that `export` accepts."""
    match source := load_if_run_directory(formula):
        case Formula():
            return source
        case str() if " " in source:
            # With no table at hand, any name in a formula such as "x / y" may be a column.
            return parse(source)
        case str():
            return resolve_measure(source, (), length or DEFAULT_LENGTH)
        case Run():
            return source.outcome(length).chosen().formula
        case HasFormula(formula=Formula() as tree):
            return tree
    raise GpmeasuresError(
        "formula must be a Formula, formula text, a Run, a run directory, an Inspection or "
        f"an entry of a front, not {type(formula).__name__}"
    )


def _expand_formula(formula: Formula, length: int | None) -> Formula:
    """Expand the named measures for `length`, or else for the formula's own length."""
    measures = select_named_measures(formula.terminals, formula.extra_terminals)
    if not measures:
        return formula
    length = formula.length if length is None else length
    if length is None:
        raise GpmeasuresError(
            f"the definition of {next(iter(measures))} depends on the n-gram length; pass `length`"
        )
    return expand_named_measures(formula, length)


def _generate_accessor(name: str, stop_words: tuple[str, ...]) -> str:
    """Return a Python expression that reads the terminal `name` from a variable `table`."""
    column, tag = split_condition(name)
    if tag is not None:
        return f"np.asarray(table[{column!r}], str) == {tag!r}"
    if column == LENGTH_TERMINAL:
        prefixes = tuple(get_count_column_name(0, length) for length in LENGTHS)
        return f"sum(np.isfinite(np.asarray(table[c], float)) for c in {prefixes!r} if c in table)"
    if column not in STOP_COLUMNS:
        return f"table[{column!r}]"
    index = STOP_COLUMNS.index(column)
    if stop_words:
        word_set = f"{{{', '.join(map(repr, stop_words))}}}"
        return f"[ngram.casefold().split()[{index}] in {word_set} for ngram in table['ngram']]"
    by_tag = f"np.isin(np.asarray(table[{TAG_COLUMNS[index]!r}], str), {FUNCTION_WORD_TAGS!r})"
    return f"table[{column!r}] if {column!r} in table else {by_tag}"
