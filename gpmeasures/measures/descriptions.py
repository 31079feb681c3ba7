"""The meaning of a term in English, composed from the descriptions of terminals and measures."""

import re
from collections.abc import Collection
from typing import NamedTuple

from gpmeasures.dataset.schema import (
    CATEGORICAL_COLUMNS,
    LENGTH_TERMINAL,
    MAX_NGRAM_LENGTH,
    OVERRIDABLE_COLUMNS,
    STOP_COLUMNS,
    TAG_COLUMNS,
    TERMINALS,
    get_count_column_name,
    list_spans,
    split_condition,
)
from gpmeasures.dataset.terminal_specs import Source
from gpmeasures.formula import Formula
from gpmeasures.formula.operators import ATOM, CONSTANT, IF, PREFIX, SUM, TERMINAL, Operator
from gpmeasures.formula.terms import CONSTANT_TERM
from gpmeasures.formula.tree import Node
from gpmeasures.measures.catalogue import FITTED_SUMMARIES, SUMMARIES, format_identifier
from gpmeasures.measures.ngram_extension import PATTERNS
from gpmeasures.measures.scoring import select_named_measures

#: The description of a term with more nodes than this would be harder to read than the term.
_MAX_DESCRIBED_SIZE = 11
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth")
_TAG_PHRASES = {
    "ADJ": "an adjective",
    "ADP": "a preposition or postposition",
    "ADV": "an adverb",
    "AUX": "an auxiliary",
    "CCONJ": "a coordinating conjunction",
    "CONJ": "a conjunction",
    "DET": "a determiner",
    "INTJ": "an interjection",
    "NOUN": "a noun",
    "NUM": "a numeral",
    "PART": "a particle",
    "PRON": "a pronoun",
    "PROPN": "a proper noun",
    "PUNCT": "punctuation",
    "SCONJ": "a subordinating conjunction",
    "SYM": "a symbol",
    "VERB": "a verb",
}
_OPERATOR_TEMPLATES = {
    "+": "{} + {}",
    "-": "{} − {}",
    "*": "{} × {}",
    "/": "{} ÷ {}",
    "^": "{} to the power {}",
    "neg": "minus {}",
    "ln": "log of {}",
    "sqrt": "square root of {}",
    "abs": "absolute value of {}",
    "sign": "sign of {}",
    "min": "the smaller of {} and {}",
    "max": "the larger of {} and {}",
}
_BOUND_TEMPLATES = {"min": "{}, capped at {}", "max": "{}, raised to at least {}"}


#: The precedence of a phrase such as "x, capped at 2", which any operator encloses in brackets.
_CLAUSE = SUM - 1
#: A p by itself may be a p-value.
_VECTOR_SYMBOL = re.compile(r"\b([uv]|of p)\b")
_VECTOR_LEGEND = "p, u and v are the vectors of the n-gram, its first word and its last word"


class _Phrase(NamedTuple):
    """The description of a subtree, and how tightly it binds."""

    text: str
    precedence: int = ATOM
    is_constant: bool = False

    def format_operand(self, min_precedence: int = SUM) -> str:
        return self.text if self.precedence >= min_precedence else f"({self.text})"


def describe_term(term: Formula, length: int, extra_terminals: Collection[str] = ()) -> str:
    """Return the meaning of `term` for n-grams of `length` words, as a noun phrase."""
    if term == CONSTANT_TERM:
        return "a constant, which does not affect the ranking"
    if term.size > _MAX_DESCRIBED_SIZE:
        return f"a combination of {', '.join(term.terminals) or 'constants'}"

    def describe_node(node: Node, operands: list[_Phrase]) -> _Phrase:
        if node.operator is CONSTANT:
            return _Phrase(f"{node.value:g}", is_constant=True)
        if node.operator is TERMINAL:
            text = _describe_terminal(node.name, length, extra_terminals)
            # A citation's brackets would be mistaken for those of an operand.
            return _Phrase(re.sub(r" \(.*?\)", "", text))
        if node.operator is IF:
            return _Phrase(_describe_branches(node.name, *operands), _CLAUSE)
        return _describe_operation(node.operator, operands)

    return term.fold(describe_node).text


def describe_measure_or_terminal(
    name: str, length: int, extra_terminals: Collection[str] = ()
) -> str | None:
    """Return the full description of a measure, terminal or condition, or None if it is unknown."""
    column, tag = split_condition(name)
    identifier = format_identifier(name)
    if column in STOP_COLUMNS or (tag and column in CATEGORICAL_COLUMNS):
        text = f"whether {_describe_condition(name)}"
    elif name in FITTED_SUMMARIES:
        text = FITTED_SUMMARIES[name]
    elif name in (*TERMINALS, LENGTH_TERMINAL, *extra_terminals):
        text = _describe_terminal(name, length, extra_terminals, with_details=True)
    elif select_named_measures([identifier], extra_terminals):
        text = _describe_terminal(identifier, length, extra_terminals)
    else:
        return None
    if _VECTOR_SYMBOL.search(text) and name not in extra_terminals:
        text += f"; {_VECTOR_LEGEND}"
    return text[0].upper() + text[1:]


def _describe_terminal(
    name: str, length: int, extra_terminals: Collection[str], with_details: bool = False
) -> str:
    if measure := select_named_measures([name], extra_terminals).get(name):
        measure, _, pattern = measure.partition(":")
        return (
            f"{SUMMARIES[measure]}, {PATTERNS[pattern].summary}" if pattern else SUMMARIES[measure]
        )
    if name == LENGTH_TERMINAL and name not in extra_terminals:
        return "number of words"
    if name not in TERMINALS or (name in extra_terminals and name in OVERRIDABLE_COLUMNS):
        return f"the column {name}"
    for start, stop in list_spans(MAX_NGRAM_LENGTH):
        if name == get_count_column_name(start, stop):
            return f"frequency of {_describe_span(start, stop, length)}"
    description = TERMINALS[name].description.replace("`", "")
    if not with_details:
        description = description.partition("; ")[0]
    # The description of a count in the target corpus names only what is counted.
    prefix = "frequency of " if TERMINALS[name].source is Source.TARGET_CORPUS else ""
    return prefix + description[0].lower() + description[1:]


def _describe_span(start: int, stop: int, length: int) -> str:
    if (start, stop) == (0, length):
        return "the n-gram"
    if stop - start == 1:
        return f"the {_ORDINALS[start]} word"
    return f"words {start + 1} {'and' if stop - start == 2 else 'to'} {stop} together"


def _describe_operation(operator: Operator, operands: list[_Phrase]) -> _Phrase:
    """Return a phrase that has only the brackets that arithmetic notation would need."""
    symbol, template = operator.symbol, _OPERATOR_TEMPLATES[operator.symbol]
    if len(operands) == 1:
        return _Phrase(template.format(operands[0].format_operand(PREFIX)), PREFIX)
    left, right = operands
    if symbol in _BOUND_TEMPLATES:
        if left.is_constant != right.is_constant:
            variable, bound = (right, left) if left.is_constant else (left, right)
            return _Phrase(_BOUND_TEMPLATES[symbol].format(variable.text, bound.text), _CLAUSE)
        texts = (operand.format_operand(PREFIX) for operand in operands)
        return _Phrase(template.format(*texts), _CLAUSE)
    left_precedence = ATOM if symbol == "^" else operator.precedence
    right_precedence = operator.precedence + (symbol not in ("+", "*"))
    text = template.format(
        left.format_operand(left_precedence), right.format_operand(right_precedence)
    )
    return _Phrase(text, operator.precedence)


def _describe_branches(condition: str, then: _Phrase, otherwise: _Phrase) -> str:
    clause = _describe_condition(condition)
    if otherwise.text == "0":
        return f"1 if {clause}" if then.text == "1" else f"{then.text}, only if {clause}"
    if then.text == "0":
        return f"{otherwise.text}{'' if otherwise.text == '1' else ','} unless {clause}"
    return f"{then.format_operand()} if {clause}, otherwise {otherwise.format_operand()}"


def _describe_condition(condition: str) -> str:
    column, tag = split_condition(condition)
    if column in STOP_COLUMNS:
        return f"the {_ORDINALS[STOP_COLUMNS.index(column)]} word is a stop word"
    if tag is None:
        return f"the column {column} is not 0"
    if column in TAG_COLUMNS:
        tag_phrase = _TAG_PHRASES.get(tag, f"tagged {tag}")
        return f"the {_ORDINALS[TAG_COLUMNS.index(column)]} word is {tag_phrase}"
    return f'the {column} is "{tag}"'
