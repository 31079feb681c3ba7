"""Lookup of the classic measures by name, for n-grams of a given length."""

import re
from collections.abc import Collection, Sequence
from functools import cache
from typing import NamedTuple

from gpmeasures.dataset.schema import (
    COUNT_COLUMNS,
    DEFAULT_LENGTH,
    LENGTH_TERMINAL,
    LENGTHS,
    STOP_COLUMNS,
    TERMINALS,
    MultiwordOnlyError,
    get_count_column_name,
    is_translation_table,
)
from gpmeasures.errors import GpmeasuresError, format_suggestion
from gpmeasures.formula import Formula, parse
from gpmeasures.measures.definitions import (
    CONTEXT_DEFINITIONS,
    COUNT_DEFINITIONS,
    H_SUMMARY,
    KEYNESS_DEFINITIONS,
    TRANSLATION_DEFINITIONS,
    TRIGRAM_DEFINITIONS,
)
from gpmeasures.measures.ngram_extension import PATTERNS
from gpmeasures.measures.termhood import TERMHOOD_MEASURES, TERMHOOD_SUMMARIES

SUMMARIES = {
    **{name: definition.summary for name, definition in COUNT_DEFINITIONS.items()},
    **{name: definition.summary for name, definition in CONTEXT_DEFINITIONS.items()},
    **TERMHOOD_SUMMARIES,
    "H": H_SUMMARY,
    **{name: definition.summary for name, definition in TRIGRAM_DEFINITIONS.items()},
}
#: The measures with weights, which `linear_models` fits.
FITTED_SUMMARIES = {
    "weighted-additive": "likeness to a sum of u and v with fitted weights",
    "combined": "regression on four cosines (Almić 2014)",
    "maxent-corpus": "conditional MaxEnt on a translation's counts and its template",
    "maxent-full": "maxent-corpus with the dictionary's features too",
}
_ALIASES = {
    "mi": "pmi",
    "chi2": "chi-squared",
    "g2": "log-likelihood",
    "llr": "log-likelihood",
    "gmean": "geometric-mean",
    "minimum-sensitivity": "min-sensitivity",
}
#: The patterns that each measure accepts. The first is its default.
_PATTERNS_BY_MEASURE = {
    measure: [
        name
        for name, pattern in PATTERNS.items()
        if definition.is_natural or not pattern.is_natural
    ]
    for measure, definition in COUNT_DEFINITIONS.items()
}
_EXTENDED_NAMES = [
    f"{measure}:{pattern}" for measure, names in _PATTERNS_BY_MEASURE.items() for pattern in names
]
#: The measures that are defined for 1-grams. The others relate the parts of an n-gram.
_SINGLE_WORD_MEASURES = ("frequency", "c-value", *KEYNESS_DEFINITIONS, *TERMHOOD_SUMMARIES)


class MeasureDescription(NamedTuple):
    """A measure as `gpmeasures measures` lists it."""

    name: str
    length: int
    summary: str
    formula: str


def format_identifier(name: str) -> str:
    """Return a measure's name as formulas write it, such as `t_score_pairs`."""
    return re.sub("[-:]", "_", name)


def _normalize_name(name: str) -> str:
    return re.sub(r"[\s_.-]", "", name.casefold())


_MEASURE_BY_KEY = {_normalize_name(n): _ALIASES.get(n, n) for n in (*SUMMARIES, *_ALIASES)}
_FITTED_BY_KEY = {_normalize_name(n): n for n in FITTED_SUMMARIES} | {"maxent": "maxent-full"}
# `fisher` is a registered terminal as well as a measure.
MEASURE_BY_IDENTIFIER = {
    identifier: _ALIASES.get(name, name)
    for name in (*SUMMARIES, *_ALIASES, *_EXTENDED_NAMES)
    if (identifier := format_identifier(name)) not in TERMINALS
}
_PATTERN_BY_KEY = {
    _normalize_name(spelling): name
    for name, pattern in PATTERNS.items()
    for spelling in (name, pattern.published_as)
}


def is_classic(name: str) -> bool:
    """Return whether `name` is a classic measure, with or without a pattern as in `pmi:pairs`."""
    return _find_measure(name) is not None


def is_termhood(name: str) -> bool:
    """Return whether `name` is a built-in evolved measure, which ranks all lengths in one list."""
    return _find_measure(name) in TERMHOOD_SUMMARIES


def find_termhood_measure(optional_terminals: Collection[str]) -> str | None:
    """Return the best built-in evolved measure that reads only `optional_terminals` and counts."""
    available = catalogue(1, optional_terminals)
    return next((name for name in TERMHOOD_SUMMARIES if name in available), None)


def find_fitted_measure(text: str) -> str | None:
    """Return the canonical name of the measure with weights that `text` names, or None."""
    return _FITTED_BY_KEY.get(_normalize_name(text))


def find_named_measure(identifier: str) -> str | None:
    """Return the classic measure that a formula writes as `identifier`, such as `dice_pairs`."""
    return MEASURE_BY_IDENTIFIER.get(identifier)


@cache
def classic(name: str, length: int = DEFAULT_LENGTH) -> Formula:
    """Return a classic measure, such as `pmi` or `dice:pairs`, for n-grams of `length` words.

    The default pattern is `words` if the measure has a natural generalisation, else `splits`.
    """
    if length not in LENGTHS:
        raise GpmeasuresError(f"n-grams have {min(LENGTHS)} to {max(LENGTHS)} words, not {length}")
    measure_text, _, pattern_text = name.partition(":")
    if (measure := _find_measure(name)) is None:
        hint = format_suggestion(measure_text, SUMMARIES)
        raise GpmeasuresError(f"unknown measure {measure_text}{hint}")
    allowed_patterns = _PATTERNS_BY_MEASURE.get(measure, [])
    pattern = _PATTERN_BY_KEY.get(_normalize_name(pattern_text))
    if pattern_text and pattern not in allowed_patterns:
        choices = (
            f"the patterns {', '.join(allowed_patterns)}" if allowed_patterns else "no pattern"
        )
        raise GpmeasuresError(f"{measure} takes {choices}, not {pattern_text}")
    if length == 1 and (measure not in _SINGLE_WORD_MEASURES or pattern not in (None, "words")):
        raise MultiwordOnlyError.from_name(name)
    if measure == "H":
        return classic("pmi:stop", length)
    if measure in TERMHOOD_MEASURES:
        return parse(TERMHOOD_MEASURES[measure].text)
    if measure in CONTEXT_DEFINITIONS:
        template = CONTEXT_DEFINITIONS[measure].template
        # log2(1) is 0, which would give every single word the same C-value.
        log2_n = _format_log2(max(length, 2))
        text = template.format(O=get_count_column_name(0, length), log2_n=log2_n)
        return parse(text.removeprefix("1 * "))
    if measure in TRIGRAM_DEFINITIONS:
        if length != 3:
            raise GpmeasuresError(f"{measure} is a measure for 3-grams, not for {length}-grams")
        return parse(TRIGRAM_DEFINITIONS[measure].template)
    pattern = "words" if length <= 2 else pattern or allowed_patterns[0]
    return parse(PATTERNS[pattern].extend(COUNT_DEFINITIONS[measure].template, length))


def catalogue(
    length: int = DEFAULT_LENGTH, optional: Collection[str] = STOP_COLUMNS
) -> dict[str, Formula]:
    """Return every distinct classic measure for `length`, each under its first name.

    `optional` has the available `stop_` conditions and statistics. A measure that reads any
    other is omitted.
    """
    # A table of translations has none of the counts that the other measures read.
    names = (
        TRANSLATION_DEFINITIONS
        if is_translation_table(optional)
        else _list_measures(length, patterns=True)
    )
    available = {*COUNT_COLUMNS, LENGTH_TERMINAL, *optional}
    name_by_formula: dict[Formula, str] = {}
    for name in names:
        formula = classic(name, length)
        if available.issuperset(formula.terminals):
            name_by_formula.setdefault(formula, name)
    return {name: formula for formula, name in name_by_formula.items()}


def list_named_measures(length: int, optional_terminals: Collection[str]) -> dict[str, Formula]:
    """Return the `catalogue` by identifier, without the measures that are a single terminal."""
    return {
        format_identifier(name): formula
        for name, formula in catalogue(length, optional_terminals).items()
        if formula.size > 1
    }


def describe_measures(
    names: Sequence[str], length: int | None, patterns: bool
) -> list[MeasureDescription]:
    """Describe the measures `names`, or else all measures, with every pattern if `patterns`.

    If `length` is None, each formula is for the shortest n-grams that the measure is meant for.
    """
    all_names = _list_measures(length or 3)
    if length != 1:
        all_names += [*FITTED_SUMMARIES, *(_EXTENDED_NAMES if patterns else ())]
    return [_describe_measure(name, length) for name in names or all_names]


def _describe_measure(name: str, length: int | None) -> MeasureDescription:
    if fitted_measure := find_fitted_measure(name):
        return MeasureDescription(
            name, 2, FITTED_SUMMARIES[fitted_measure], "(fitted to judged rows)"
        )
    measure = _find_measure(name) or ""
    is_for_bigrams = measure not in ("H", *TRIGRAM_DEFINITIONS) and ":" not in name
    length = length or (2 if is_for_bigrams else 3)
    formula = classic(name, length)
    return MeasureDescription(name, length, SUMMARIES[measure], str(formula))


def _find_measure(name: str) -> str | None:
    # `-pmi` and `mi - 2` are formulas, which normalization would turn into `pmi` and `mi2`.
    if re.search(r"(?<!\w)-|-(?!\w)", name):
        return None
    return _MEASURE_BY_KEY.get(_normalize_name(name.partition(":")[0]))


def _list_measures(length: int, patterns: bool = False) -> list[str]:
    if length == 1:
        return list(_SINGLE_WORD_MEASURES)
    names = [name for name in SUMMARIES if length == 3 or name not in TRIGRAM_DEFINITIONS]
    return names + _EXTENDED_NAMES if patterns else names


def _format_log2(value: int) -> str:
    """Return log2(`value`) as formula text, which is an integer for a power of two."""
    return str(value.bit_length() - 1) if value.bit_count() == 1 else f"(ln({value}) / ln(2))"
