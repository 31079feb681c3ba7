"""An operator-precedence parser for infix formulas, without recursion or `eval`."""

import math
import re
import unicodedata
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple, NoReturn

from gpmeasures.dataset.schema import IDENTIFIER_PATTERN, format_tag_condition
from gpmeasures.errors import GpmeasuresError, format_suggestion
from gpmeasures.formula.operators import ATOM, EXPONENT, IF, NEGATE, OPERATORS
from gpmeasures.formula.tree import Formula, Node, make_constant, make_terminal

MAX_NODES = 5_000
MAX_NESTING = 1_000
MAX_CHARACTERS = 100_000

_TOKEN = re.compile(
    rf"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
    |(?P<name>{IDENTIFIER_PATTERN.pattern})
    |(?P<quoted>"[^"\t\n]+"|'[^'"\t\n]+')
    |(?P<sign>==|!=|\*\*|\S)""",
    re.VERBOSE,
)
# Symbols that occur in formulas copied from papers or from Python code.
_ALIASES = {"**": "^", "−": "-", "–": "-", "×": "*", "·": "*", "÷": "/"}
_INFIX = {symbol: op for symbol, op in OPERATORS.items() if op.arity == 2 and op.precedence < ATOM}
_FUNCTIONS = {symbol: op for symbol, op in OPERATORS.items() if op.precedence == ATOM}


def parse(text: str) -> Formula:
    """Parse a formula such as `ln(f_ab * N / (f_a * f_b))`."""
    if len(text) > MAX_CHARACTERS:
        raise GpmeasuresError(
            f"the formula has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}"
        )
    return _Parser(unicodedata.normalize("NFC", text)).parse_formula()


class _Token(NamedTuple):
    type: str
    text: str
    position: int


@dataclass
class _Parenthesis:
    """An open parenthesis: of a function call if `node` is set, otherwise of a group."""

    token: _Token
    node: Node | None = None
    is_negated: bool = False
    operand_count: int = 1


class _Parser:
    """The shunting-yard algorithm, with a stack of subtrees and one of pending operators."""

    def __init__(self, text: str) -> None:
        self.tokens = deque(
            _Token(str(match.lastgroup), _ALIASES.get(match[0], match[0]), match.start() + 1)
            for match in _TOKEN.finditer(text)
        )
        self.tokens.append(_Token("end", "", len(text) + 1))
        self.operands: list[tuple[Node, ...]] = []
        self.pending: list[Node | _Parenthesis] = []
        self.depth = 0
        self.node_count = 0

    def parse_formula(self) -> Formula:
        self.read_operand()
        while (token := self.tokens.popleft()).type != "end":
            if token.text == ")":
                self.close_parenthesis(token)
                continue
            if token.text == ",":
                self.reduce_to_parenthesis(token).operand_count += 1
            elif operator := _INFIX.get(token.text):
                is_right_associative = operator.precedence == EXPONENT
                self.reduce_operators(operator.precedence + int(is_right_associative))
                self.pending.append(Node(operator))
            else:
                _raise_unexpected_token("an operator", token)
            self.read_operand()
        self.reduce_operators()
        if self.pending:
            _raise_unexpected_token("')'", token)
        return Formula(self.operands[0])

    def read_operand(self) -> None:
        """Consume unary signs, open parentheses and function names, and then one leaf."""
        while True:
            token = self.tokens.popleft()
            if token.type == "number":
                return self.read_number(token)
            if token.type == "name" and self.tokens[0].text != "(":
                return self.push_node(make_terminal(token.text))
            if token.type == "name":
                self.open_parenthesis(self.read_call(token))
            elif token.text == "(":
                self.open_parenthesis(_Parenthesis(token))
            elif (
                token.text == "-" and self.tokens[0].type == "number" and self.tokens[1].text != "^"
            ):
                return self.read_number(self.tokens.popleft(), sign=-1)
            elif token.text == "-":
                self.pending.append(Node(NEGATE))
            elif token.text != "+":
                _raise_unexpected_token("a number, a name or '('", token)

    def read_number(self, token: _Token, sign: int = 1) -> None:
        value = float(token.text)
        if math.isinf(value):
            _raise_syntax_error("the number is too large", token)
        self.push_node(make_constant(sign * value))

    def read_call(self, name: _Token) -> _Parenthesis:
        if name.text not in _FUNCTIONS:
            hint = (
                format_suggestion(name.text, _FUNCTIONS) or f"; use one of {', '.join(_FUNCTIONS)}"
            )
            _raise_syntax_error(f"unknown function {name.text}{hint}", name)
        self.tokens.popleft()
        operator = _FUNCTIONS[name.text]
        if operator is not IF:
            return _Parenthesis(name, Node(operator))
        condition = self.expect_token("a condition such as stop_b", "name").text
        is_negated = False
        if self.tokens[0].text in ("==", "!="):
            is_negated = self.tokens.popleft().text == "!="
            tag = self.expect_token("a tag", "name", "quoted")
            condition = format_tag_condition(
                condition, tag.text[1:-1] if tag.type == "quoted" else tag.text
            )
        if (comma := self.tokens.popleft()).text != ",":
            _raise_unexpected_token("',' after a condition such as stop_b or pos_b == ADP", comma)
        return _Parenthesis(name, Node(IF, condition), is_negated)

    def expect_token(self, expected: str, *token_types: str) -> _Token:
        if self.tokens[0].type not in token_types:
            _raise_unexpected_token(expected, self.tokens[0])
        return self.tokens.popleft()

    def open_parenthesis(self, parenthesis: _Parenthesis) -> None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            message = f"parentheses are nested deeper than the limit of {MAX_NESTING:,}"
            _raise_syntax_error(message, parenthesis.token)
        self.pending.append(parenthesis)

    def reduce_to_parenthesis(self, token: _Token) -> _Parenthesis:
        self.reduce_operators()
        parenthesis = self.pending[-1] if self.pending else None
        if not isinstance(parenthesis, _Parenthesis) or (
            token.text == "," and not parenthesis.node
        ):
            hint = "; the decimal separator is a point" if token.text == "," else ""
            _raise_syntax_error(f"unexpected '{token.text}'{hint}", token)
        return parenthesis

    def close_parenthesis(self, token: _Token) -> None:
        parenthesis = self.reduce_to_parenthesis(token)
        self.pending.pop()
        self.depth -= 1
        if not parenthesis.node:
            return
        operator = parenthesis.node.operator
        if parenthesis.operand_count != operator.arity:
            expected = "one operand" if operator.arity == 1 else "two operands"
            suffix = " after its condition" if operator is IF else ""
            message = f"{operator.symbol} takes {expected}{suffix}, not {parenthesis.operand_count}"
            _raise_syntax_error(message, parenthesis.token)
        if parenthesis.is_negated:
            self.operands[-2:] = reversed(self.operands[-2:])
        self.push_node(parenthesis.node)

    def reduce_operators(self, precedence: int = 0) -> None:
        """Apply the pending operators whose precedence is at least `precedence`."""
        while (
            self.pending
            and isinstance(node := self.pending[-1], Node)
            and node.operator.precedence >= precedence
        ):
            self.pending.pop()
            self.push_node(node)

    def push_node(self, node: Node) -> None:
        self.node_count += 1
        if self.node_count > MAX_NODES:
            raise GpmeasuresError(f"the formula has more nodes than the limit of {MAX_NODES:,}")
        start = len(self.operands) - node.operator.arity
        self.operands[start:] = [sum(self.operands[start:], (node,))]


def _raise_unexpected_token(expected: str, token: _Token) -> NoReturn:
    actual = repr(token.text) if token.text else "the end"
    _raise_syntax_error(f"expected {expected}, found {actual}", token)


def _raise_syntax_error(message: str, token: _Token) -> NoReturn:
    raise GpmeasuresError(f"in the formula at position {token.position}: {message}")
