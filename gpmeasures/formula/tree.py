"""Expression trees, stored flat in prefix order so that no operation needs recursion."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from gpmeasures.formula.operators import (
    ATOM,
    CONSTANT,
    EXPONENT,
    IF,
    NEGATE,
    OPERATORS,
    PREFIX,
    TERMINAL,
    Operator,
)


class Node(NamedTuple):
    operator: Operator
    #: The terminal, or the condition of an `if`: `f_ab`, `stop_b`, `pos_b == ADP`.
    name: str = ""
    value: float = 0.0

    def __str__(self) -> str:
        if self.operator is CONSTANT:
            return repr(self.value).removesuffix(".0")
        if self.operator is IF:
            return f"if {self.name}"
        return self.name or self.operator.symbol


class FormattedExpression(NamedTuple):
    """The text of a subtree, and the precedence of its root operator."""

    text: str
    precedence: int = ATOM


@dataclass(frozen=True)
class Formula:
    """An association measure. `parse(str(formula))` equals `formula`."""

    nodes: tuple[Node, ...]
    #: The n-gram length for which a run evolved it, which defines named measures such as `pmi`.
    length: int | None = field(default=None, compare=False)
    #: That run's `terminals`: columns that take precedence over named measures.
    extra_terminals: tuple[str, ...] = field(default=(), compare=False)

    @property
    def size(self) -> int:
        return len(self.nodes)

    @property
    def terminals(self) -> tuple[str, ...]:
        """The names of the terminals and conditions, in order of first occurrence."""
        return tuple(dict.fromkeys(node.name for node in self.nodes if node.name))

    def fold[Result](self, combine: Callable[[Node, list[Result]], Result]) -> Result:
        """Return the root's result of calling `combine(node, operand_results)` bottom-up."""
        stack: list[Result] = []
        for node in reversed(self.nodes):
            operands = [stack.pop() for _ in range(node.operator.arity)]
            stack.append(combine(node, operands))
        return stack[0]

    def __str__(self) -> str:
        return self.fold(format_infix).text

    def __repr__(self) -> str:
        return f"Formula({str(self)!r})"


def format_infix(node: Node, operands: list[FormattedExpression]) -> FormattedExpression:
    """Return the infix text of `node`, given the texts of its `operands`."""
    operator = node.operator
    if not operands:
        return FormattedExpression(str(node), PREFIX if str(node).startswith("-") else ATOM)
    texts = parenthesize_operands(operator, operands)
    if operator.precedence == ATOM:
        condition = [node.name] if operator is IF else []
        return FormattedExpression(f"{operator.symbol}({', '.join(condition + texts)})")
    if operator is NEGATE:
        # Without parentheses, the negation of 2 would be parsed as the constant -2.
        text = f"-({texts[0]})" if texts[0][0].isdigit() else f"-{texts[0]}"
        return FormattedExpression(text, PREFIX)
    separator = "^" if operator is OPERATORS["^"] else f" {operator.symbol} "
    return FormattedExpression(separator.join(texts), operator.precedence)


def parenthesize_operands(
    operator: Operator, operands: list[FormattedExpression], brackets: str = "({})"
) -> list[str]:
    """Return the operands' texts, formatted with `brackets` where precedence requires it.

    `a + (b + c)` keeps its parentheses, since floating-point addition is not associative.
    """
    precedence = operator.precedence
    if precedence == ATOM:
        minimums = [0, 0]
    elif precedence in (PREFIX, EXPONENT):
        minimums = [ATOM, ATOM]
    else:
        minimums = [precedence, precedence + 1]
    return [
        operand.text if operand.precedence >= minimum else brackets.format(operand.text)
        for operand, minimum in zip(operands, minimums, strict=False)
    ]


def make_constant(value: float) -> Node:
    return Node(CONSTANT, value=float(value))


def make_terminal(name: str) -> Node:
    return Node(TERMINAL, name)
