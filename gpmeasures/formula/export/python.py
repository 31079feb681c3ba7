"""Export to standalone Python source for NumPy or SymPy."""

import inspect
import keyword
import operator as python_operators
import re
import textwrap
from collections.abc import Callable, Collection, Mapping
from types import ModuleType
from typing import Any

lazy import sympy

from gpmeasures.errors import GpmeasuresError
from gpmeasures.formula.export import numpy_functions
from gpmeasures.formula.operators import CONSTANT, OPERATORS
from gpmeasures.formula.tree import FormattedExpression, Formula, Node, format_infix
lazy from gpmeasures.formula.export import sympy_functions

#: A longer expression is assigned to a variable, which also avoids Python's nesting limit.
_MAX_EXPRESSION_LENGTH = 70
_RESERVED = {"np", "sympy", "table", "measure", "score", "float", "len", "Any", *keyword.kwlist}
_FUNCTIONS = {operator.python for operator in OPERATORS.values()}
_PYTHON_OPERATORS: dict[str, Callable[..., Any]] = {
    "+": python_operators.add,
    "-": python_operators.sub,
    "*": python_operators.mul,
    "neg": python_operators.neg,
}


def to_numpy_source(formula: Formula, readers: Mapping[str, str]) -> str:
    """Return a module that defines `measure(table)`. `readers` maps terminals to source text."""
    variables = _make_variable_names(formula)
    steps, result = _build_statements(formula, variables, lambda node: repr(node.value))
    body = [
        '"""Scores for a data frame or a dict of columns; NaN marks rows that rank last."""',
        *(f"{variables[name]} = np.asarray({readers[name]}, float)" for name in variables),
        'with np.errstate(all="ignore"):',
        *(f"    {step}" for step in [*steps, f"score = {result}"]),
        "score = np.broadcast_to(score, len(table[next(iter(table))]))",
        "return np.where(np.isfinite(score), score, np.nan)",
    ]
    function = "def measure(table):\n" + textwrap.indent("\n".join(body), "    ")
    return _build_module(formula, numpy_functions, "np", function)


def to_sympy_source(formula: Formula, positive: Collection[str]) -> str:
    """Return a module that defines the expression `measure`. A condition is a 0/1 symbol."""
    variables = _make_variable_names(formula)
    steps, result = _build_statements(
        formula, variables, lambda node: repr(_to_int_if_integral(node.value))
    )
    symbols = [
        f"{variables[name]} = sympy.Symbol({_make_symbol_name(name)!r}, "
        f"{_get_assumption(name, positive)}=True)"
        for name in variables
    ]
    body = "\n".join([*symbols, *steps, f"measure = sympy.S.One * ({result})"])
    return _build_module(formula, sympy_functions, "sympy", body)


def to_sympy_expression(formula: Formula, positive: Collection[str]) -> Any:
    """Return the expression that `to_sympy_source` defines, without executing source text."""

    def build_expression(node: Node, operands: list[Any]) -> Any:
        if node.operator is CONSTANT:
            return sympy.Number(_to_int_if_integral(node.value))
        if node.name:
            symbol = sympy.Symbol(
                _make_symbol_name(node.name), **{_get_assumption(node.name, positive): True}
            )
            if not operands:
                return symbol
            operands = [symbol, *operands]
        if node.operator.python:
            return getattr(sympy_functions, node.operator.python)(*operands)
        return _PYTHON_OPERATORS[node.operator.symbol](*operands)

    try:
        return formula.fold(build_expression)
    except (RecursionError, ValueError) as error:
        raise GpmeasuresError(f"SymPy cannot hold this formula: {error}") from None


def _to_int_if_integral(value: float) -> float:
    return int(value) if value.is_integer() and abs(value) < 1e9 else value


def _get_assumption(name: str, positive: Collection[str]) -> str:
    return "positive" if name in positive else "real"


def _make_symbol_name(name: str) -> str:
    """Return a SymPy symbol name that `lambdify` cannot confuse with a function name."""
    return f"{name}_" if name in _FUNCTIONS else name.replace(" == ", "_is_").replace('"', "")


def _make_variable_names(formula: Formula) -> dict[str, str]:
    """Return a unique Python identifier for each terminal."""
    variables: dict[str, str] = {}
    for name in formula.terminals:
        variable = re.sub(r"\W|^(?=part\d)", "_", _make_symbol_name(name), flags=re.ASCII)
        while variable in _RESERVED | _FUNCTIONS or variable in variables.values():
            variable += "_"
        variables[name] = variable
    return variables


def _build_statements(
    formula: Formula, variables: Mapping[str, str], format_constant: Callable[[Node], str]
) -> tuple[list[str], str]:
    """Return the assignments of long subexpressions, and the final expression."""
    subexpressions: dict[str, str] = {}

    def extract_if_long(phrase: FormattedExpression) -> FormattedExpression:
        if len(phrase.text) <= _MAX_EXPRESSION_LENGTH:
            return phrase
        return FormattedExpression(
            subexpressions.setdefault(phrase.text, f"part{len(subexpressions) + 1}")
        )

    def format_node(node: Node, operands: list[FormattedExpression]) -> FormattedExpression:
        if node.operator is CONSTANT:
            return format_infix(node, [])._replace(text=format_constant(node))
        if not operands:
            return FormattedExpression(variables[node.name])
        operands = [extract_if_long(operand) for operand in operands]
        if not node.operator.python:
            return format_infix(node, operands)
        condition = [variables[node.name]] if node.name else []
        arguments = condition + [operand.text for operand in operands]
        return FormattedExpression(f"{node.operator.python}({', '.join(arguments)})")

    result = formula.fold(format_node).text
    return [f"{name} = {text}" for text, name in subexpressions.items()], result


def _build_module(formula: Formula, functions: ModuleType, library: str, body: str) -> str:
    definitions = []
    for name in sorted({node.operator.python for node in formula.nodes} - {""}):
        function = getattr(functions, name)
        if getattr(function, "__module__", None) == functions.__name__:
            definitions.append(re.sub("  # type: .*", "", inspect.getsource(function)).strip())
        else:
            definitions.append(f"{name} = {library}.{function.__name__}")
    comment = textwrap.fill(str(formula), 100, initial_indent="# ", subsequent_indent="# ")
    imports = "import numpy as np" + ("" if library == "np" else f"\nimport {library}")
    header = f"{comment}\nfrom typing import Any\n\n{imports}"
    return "\n\n\n".join([header, *definitions, body]) + "\n"
