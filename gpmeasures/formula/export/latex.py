"""Export to LaTeX math mode. The output requires the amsmath package."""

import re

from gpmeasures.dataset.schema import split_condition
from gpmeasures.formula.operators import ATOM, CONSTANT, OPERATORS, PREFIX, PRODUCT
from gpmeasures.formula.tree import FormattedExpression, Formula, Node, parenthesize_operands
lazy from gpmeasures.dataset.schema import LETTERS

_PARENTHESES = r"\left({}\right)"
_ESCAPES = {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
_ESCAPES |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}


def to_latex(formula: Formula) -> str:
    return formula.fold(_format_node).text


def escape_latex(text: str) -> str:
    """Escape the characters of `text` that are special in LaTeX text mode."""
    return re.sub(r"[\\^~<>|#$%&_{}]", lambda match: _ESCAPES.get(match[0], f"\\{match[0]}"), text)


def _format_node(node: Node, operands: list[FormattedExpression]) -> FormattedExpression:
    operator = node.operator
    if operator is CONSTANT:
        digits, _, exponent = str(node).partition("e")
        if exponent:
            return FormattedExpression(rf"{digits} \cdot 10^{{{int(exponent)}}}", PRODUCT)
        return FormattedExpression(digits, PREFIX if digits.startswith("-") else ATOM)
    if not operands:
        return FormattedExpression(_format_name(node.name))
    if operator is OPERATORS["/"]:
        # The fraction bar groups its operands, but a fraction needs parentheses as a base.
        return FormattedExpression(
            operator.latex.format(*(operand.text for operand in operands)), PREFIX
        )
    texts = parenthesize_operands(operator, operands, _PARENTHESES)
    if operator is OPERATORS["^"]:
        texts[1] = operands[1].text
    elif operator.precedence < PREFIX and texts[1].startswith("-"):
        texts[1] = _PARENTHESES.format(texts[1])
    text = operator.latex.format(*texts, condition=_format_name(node.name))
    # `cases` has no closing brace, so precedence 0 forces parentheses when it is an operand.
    return FormattedExpression(text, 0 if node.name else operator.precedence)


def _format_name(name: str) -> str:
    column, tag = split_condition(name)
    if tag:
        return f"{_format_name(column)} = {_format_text(tag)}"
    if match := re.fullmatch(f"(f|pos|stop)_([{LETTERS}]+)", column):
        return f"{'f' if match[1] == 'f' else _format_text(match[1])}_{{{match[2]}}}"
    return column if re.fullmatch("[A-Za-z]", column) else _format_text(column)


def _format_text(text: str) -> str:
    return rf"\text{{{escape_latex(text)}}}"
