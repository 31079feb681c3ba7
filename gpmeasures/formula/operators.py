"""The operator table for parsing, printing, evaluation and export."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum


class Code(IntEnum):
    """The opcodes of the compiled evaluator. They are never stored in files."""

    CONSTANT = 0
    TERMINAL = 1
    ADD = 2
    SUBTRACT = 3
    MULTIPLY = 4
    DIVIDE = 5
    POWER = 6
    MIN = 7
    MAX = 8
    IF = 9
    NEGATE = 10
    LN = 11
    SQRT = 12
    ABS = 13
    SIGN = 14


# Precedence levels, from lowest to highest.
SUM, PRODUCT, PREFIX, EXPONENT, ATOM = range(1, 6)


@dataclass(frozen=True, eq=False)
class Operator:
    """A node type. Stored runs contain `symbol`, so its values must not change."""

    symbol: str
    code: Code
    arity: int
    precedence: int = ATOM
    #: A format string over the operands.
    latex: str = ""
    #: The function name in exported Python; empty if a Python operator is used.
    python: str = ""

    def __reduce__(self) -> tuple[Callable[[str], Operator], tuple[str]]:
        # Operators are compared by identity, which a copy or a pickle must preserve.
        return _get_operator, (self.symbol,)


CONSTANT = Operator("constant", Code.CONSTANT, 0)
TERMINAL = Operator("terminal", Code.TERMINAL, 0)
#: The condition is part of the node, so `if` has two operands and counts as one node.
IF = Operator(
    "if",
    Code.IF,
    2,
    latex=r"\begin{{cases}} {0} & \text{{if }} {condition} \\ "
    r"{1} & \text{{otherwise}} \end{{cases}}",
    python="choose",
)
NEGATE = Operator("neg", Code.NEGATE, 1, PREFIX, "-{0}")

OPERATORS = {
    operator.symbol: operator
    for operator in (
        Operator("+", Code.ADD, 2, SUM, "{0} + {1}"),
        Operator("-", Code.SUBTRACT, 2, SUM, "{0} - {1}"),
        Operator("*", Code.MULTIPLY, 2, PRODUCT, r"{0} \cdot {1}"),
        Operator("/", Code.DIVIDE, 2, PRODUCT, r"\frac{{{0}}}{{{1}}}", "divide"),
        Operator("^", Code.POWER, 2, EXPONENT, "{{{0}}}^{{{1}}}", "power"),
        Operator("ln", Code.LN, 1, ATOM, r"\ln\left|{0}\right|", "ln"),
        Operator("sqrt", Code.SQRT, 1, ATOM, r"\sqrt{{\left|{0}\right|}}", "sqrt"),
        Operator("abs", Code.ABS, 1, ATOM, r"\left|{0}\right|", "absolute"),
        Operator("sign", Code.SIGN, 1, ATOM, r"\operatorname{{sign}}\left({0}\right)", "sign"),
        Operator("min", Code.MIN, 2, ATOM, r"\min\left({0}, {1}\right)", "minimum"),
        Operator("max", Code.MAX, 2, ATOM, r"\max\left({0}, {1}\right)", "maximum"),
        IF,
        NEGATE,
    )
}


def _get_operator(symbol: str) -> Operator:
    return {CONSTANT.symbol: CONSTANT, TERMINAL.symbol: TERMINAL, **OPERATORS}[symbol]
