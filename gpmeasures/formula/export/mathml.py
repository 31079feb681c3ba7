"""Export to MathML, which browsers render without JavaScript."""

import re
from html import escape

from gpmeasures.dataset.schema import split_condition
from gpmeasures.formula.operators import ATOM, CONSTANT, IF, NEGATE, OPERATORS, PREFIX, PRODUCT, SUM
from gpmeasures.formula.tree import FormattedExpression, Formula, Node, parenthesize_operands
lazy from gpmeasures.dataset.schema import LETTERS

_PARENTHESES = "<mrow><mo>(</mo>{}<mo>)</mo></mrow>"
_SYMBOLS = {"+": "+", "-": "−", "*": "·"}
#: Marks a permitted line break. No terminal name contains this character.
_BREAK = "\0"


def to_mathml(formula: Formula) -> list[str]:
    """Return one <math> element per top-level term, since browsers do not wrap inside one."""
    terms = map(_disable_bracket_stretching, formula.fold(_format_node).text.split(_BREAK))
    return [f'<math displaystyle="true">{term}</math>' for term in terms]


def _disable_bracket_stretching(term: str) -> str:
    """Disable stretching in a `term` of one line, where an underscore would enlarge brackets."""
    if "<mfrac>" in term or "<mtable" in term:
        return term
    return re.sub("<mo>(?=[()])", '<mo stretchy="false">', term)


def _format_node(node: Node, operands: list[FormattedExpression]) -> FormattedExpression:
    operator = node.operator
    if operator is CONSTANT:
        digits, _, exponent = str(node).partition("e")
        number = f"<mn>{digits.replace('-', '−') if node.value else digits}</mn>"
        if exponent:
            power = f"<msup><mn>10</mn><mn>{int(exponent)}</mn></msup>"
            return FormattedExpression(f"{number}<mo>·</mo>{power}", PRODUCT)
        return FormattedExpression(number, PREFIX if node.value < 0 else ATOM)
    if not operands:
        return FormattedExpression(_format_name(node.name))
    if operator.precedence == SUM:
        left, right = parenthesize_operands(
            operator, [operands[0], _group_unbroken(operands[1])], _PARENTHESES
        )
        return FormattedExpression(
            f'{left}{_BREAK}<mo form="infix">{_SYMBOLS[operator.symbol]}</mo>{right}', SUM
        )
    operands = list(map(_group_unbroken, operands))
    texts = parenthesize_operands(operator, operands, _PARENTHESES)
    plain_texts = [operand.text for operand in operands]
    if operator is IF:
        row = "<mtr><mtd>{}</mtd><mtd>{}</mtd></mtr>"
        then = row.format(plain_texts[0], f"<mtext>if&nbsp;</mtext>{_format_name(node.name)}")
        otherwise = row.format(plain_texts[1], "<mtext>otherwise</mtext>")
        return FormattedExpression(f'<mtable class="cases">{then}{otherwise}</mtable>')
    if operator is OPERATORS["/"]:
        return FormattedExpression(f"<mfrac>{plain_texts[0]}{plain_texts[1]}</mfrac>", PREFIX)
    if operator is OPERATORS["^"]:
        return FormattedExpression(f"<msup>{texts[0]}{plain_texts[1]}</msup>", operator.precedence)
    if operator is NEGATE:
        return FormattedExpression(f"<mo>−</mo>{texts[0]}", PREFIX)
    if operator.symbol in _SYMBOLS:
        return FormattedExpression(
            f"<mo>{_SYMBOLS[operator.symbol]}</mo>".join(texts), operator.precedence
        )
    return FormattedExpression(
        f"<mi>{operator.symbol}</mi>{_PARENTHESES.format('<mo>,</mo>'.join(plain_texts))}"
    )


def _group_unbroken(expression: FormattedExpression) -> FormattedExpression:
    return FormattedExpression(
        f"<mrow>{expression.text.replace(_BREAK, '')}</mrow>", expression.precedence
    )


def _format_name(name: str) -> str:
    column, tag = split_condition(name)
    if tag:
        return f"{_format_name(column)}<mo>=</mo><mtext>{escape(tag)}</mtext>"
    if match := re.fullmatch(f"(f|pos|stop)_([{LETTERS}]+)", column):
        letters = "".join(f"<mi>{letter}</mi>" for letter in match[2])
        return f"<msub><mi>{match[1]}</mi><mrow>{letters}</mrow></msub>"
    return f"<mi>{escape(column)}</mi>"
