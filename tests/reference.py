"""Pure Python references for the compiled kernels, and a Hypothesis strategy for formulas."""

import math

import numpy as np
from hypothesis import strategies as st

from gpmeasures.formula import Formula
from gpmeasures.formula.operators import IF, OPERATORS
from gpmeasures.formula.tree import Node, make_constant, make_terminal

TERMINAL_NAMES = ("f_a", "f_b", "N")
CONDITIONS = ("stop_b", "pos_a == NOUN", 'pos_b == "PRP$"')


def _compute_power(x, y):
    with np.errstate(all="ignore"):
        return x * x if y == 2 else float(np.float64(x) ** np.float64(y))


OPERATIONS = {
    "+": lambda x, y: x + y,
    "-": lambda x, y: x - y,
    "*": lambda x, y: x * y,
    "/": lambda x, y: x / y if y != 0 else 1.0,
    "^": _compute_power,
    "min": lambda x, y: math.nan if math.isnan(x) or math.isnan(y) else min(x, y),
    "max": lambda x, y: math.nan if math.isnan(x) or math.isnan(y) else max(x, y),
    "neg": lambda x: -x,
    "ln": lambda x: math.log(abs(x)) if x != 0 else 0.0,
    "sqrt": lambda x: math.sqrt(abs(x)),
    "abs": abs,
    "sign": lambda x: math.copysign(1, x) if x > 0 or x < 0 else x,
}


def compute_reference_score(formula, row, operations=OPERATIONS):
    """Return the score of `formula` for one `row`, or -inf if it is not finite."""
    nodes = iter(formula.nodes)

    def evaluate_subtree():
        node = next(nodes)
        operands = [evaluate_subtree() for _ in range(node.operator.arity)]
        if node.operator is IF:
            return operands[0] if row[node.name] else operands[1]
        if operands:
            return operations[node.operator.symbol](*operands)
        return float(row[node.name]) if node.name else node.value

    value = evaluate_subtree()
    return value if math.isfinite(value) else -math.inf


def compute_best_f1(scores, labels):
    def compute_f1(cutoff):
        predicted_labels = [
            label for score, label in zip(scores, labels, strict=True) if score >= cutoff
        ]
        return 2 * sum(predicted_labels) / (len(predicted_labels) + sum(labels))

    return max(map(compute_f1, scores))


def make_formula_strategy(
    symbols=tuple(OPERATORS), numbers=None, names=TERMINAL_NAMES, conditions=CONDITIONS
):
    numbers = st.floats(allow_nan=False, allow_infinity=False) if numbers is None else numbers
    leaves = st.one_of(st.sampled_from(names).map(make_terminal), numbers.map(make_constant))

    @st.composite
    def draw_branch(draw, subtrees):
        operator = OPERATORS[draw(st.sampled_from(symbols))]
        node = Node(operator, draw(st.sampled_from(conditions)) if operator is IF else "")
        return sum((draw(subtrees) for _ in range(operator.arity)), (node,))

    return st.recursive(leaves.map(lambda leaf: (leaf,)), draw_branch, max_leaves=12).map(Formula)
