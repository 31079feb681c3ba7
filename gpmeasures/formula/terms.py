"""A formula as a weighted sum of terms."""

import math
from dataclasses import replace

from gpmeasures.formula.operators import CONSTANT, IF, NEGATE
from gpmeasures.formula.tree import Formula, Node, make_constant

type Nodes = tuple[Node, ...]

#: The term whose weight is the additive constant.
CONSTANT_TERM = Formula((make_constant(1),))
_ZERO = (make_constant(0),)


def split_terms(formula: Formula) -> list[tuple[float, Formula]]:
    """Return the (weight, term) pairs whose weighted sum is `formula`, in order of occurrence.

    Signs and constant factors are distributed over nested sums, `if(c, 2, 0)` is (2, `if(c, 1,
    0)`), and equal terms are merged. An additive constant is the weight of `CONSTANT_TERM`. Terms
    of weight 0 are omitted, unless no other term remains.
    """
    weights: dict[Nodes, float] = {}
    pending = [(1.0, formula.nodes)]
    while pending:
        weight, nodes = pending.pop()
        factor, nodes = _extract_factor(nodes)
        weight *= factor
        symbol = nodes[0].operator.symbol
        if symbol in ("+", "-"):
            left, right = _split_operands(nodes)
            pending += [(-weight if symbol == "-" else weight, right), (weight, left)]
        else:
            weights[nodes] = weights.get(nodes, 0.0) + weight
    if not all(map(math.isfinite, weights.values())):
        return [(1.0, formula)]
    # Rounding removes floating-point noise such as 0.1 + 0.2 = 0.30000000000000004.
    terms = [
        (float(f"{weight:.15g}"), replace(formula, nodes=nodes))
        for nodes, weight in weights.items()
    ]
    return [term for term in terms if term[0]] or [(0.0, CONSTANT_TERM)]


def _extract_factor(nodes: Nodes) -> tuple[float, Nodes]:
    """Return a constant and a subtree whose product is `nodes`."""
    root = nodes[0]
    if root.operator is CONSTANT:
        return root.value, CONSTANT_TERM.nodes
    if root.operator is NEGATE:
        factor, operand = _extract_factor(nodes[1:])
        return -factor, operand
    if root.operator is not IF and root.operator.symbol not in ("*", "/"):
        return 1.0, nodes
    left, right = _split_operands(nodes)
    left_factor, left_rest = _extract_factor(left)
    right_factor, right_rest = _extract_factor(right)
    if root.operator is IF:
        if right == _ZERO:
            return left_factor, (root, *left_rest, *_ZERO)
        return (right_factor, (root, *_ZERO, *right_rest)) if left == _ZERO else (1.0, nodes)
    if root.operator.symbol == "/":
        # Since x / 0 = 1, a factor can be extracted only if the divisor is a non-zero constant.
        is_scaling = right_rest == CONSTANT_TERM.nodes and right_factor != 0
        return (left_factor / right_factor, left_rest) if is_scaling else (1.0, nodes)
    factor = left_factor * right_factor
    if CONSTANT_TERM.nodes in (left_rest, right_rest):
        return factor, right_rest if left_rest == CONSTANT_TERM.nodes else left_rest
    return factor, (root, *left_rest, *right_rest)


def _split_operands(nodes: Nodes) -> tuple[Nodes, Nodes]:
    """Return the two operands of the binary operator `nodes[0]`."""
    end, missing_count = 1, 1
    while missing_count:
        missing_count += nodes[end].operator.arity - 1
        end += 1
    return nodes[1:end], nodes[end:]
