"""Static analysis of a formula: lower bounds, and growth with the corpus size."""

import math
from collections.abc import Collection, Mapping, Sequence

from gpmeasures.formula.operators import Code
from gpmeasures.formula.tree import Node

#: The lower bound of a value that is positive but can be arbitrarily small.
POSITIVE_LOWER_BOUND = 1e-100
# These functions run for every mutant, and enum attribute lookups would dominate their time.
_CONSTANT, _ADD, _MULTIPLY, _DIVIDE = Code.CONSTANT, Code.ADD, Code.MULTIPLY, Code.DIVIDE
_POWER, _MIN, _MAX, _IF = Code.POWER, Code.MIN, Code.MAX, Code.IF
_LN, _SQRT, _ABS, _SIGN = Code.LN, Code.SQRT, Code.ABS, Code.SIGN


def is_within_domain(nodes: Sequence[Node], lower_bounds: Mapping[str, float]) -> bool:
    """Return True only if no protected operator can receive an operand outside its domain.

    `lower_bounds` maps each terminal to its minimum. Outside the domain a formula is discontinuous
    or not monotonic, like ln(52 - f_ab), which overfits and is hard to interpret.
    """
    stack: list[float] = []
    for node in reversed(nodes):
        code, arity = node.operator.code, node.operator.arity
        if not arity:
            stack.append(node.value if code is _CONSTANT else lower_bounds[node.name])
            continue
        x = stack.pop()
        y = stack.pop() if arity == 2 else x
        if (code in (_DIVIDE, _LN) and y <= 0) or (code in (_SQRT, _POWER) and x < 0):
            return False
        stack.append(_compute_lower_bound(code, x, y))
    return True


def _compute_lower_bound(code: Code, x: float, y: float) -> float:
    if code is _ADD:
        return x + y
    if code in (_IF, _MIN):
        return min(x, y)
    if code is _MAX:
        return max(x, y)
    if code is _LN:
        return math.log(x)
    if code is _MULTIPLY and min(x, y) >= 0:
        return x * y
    if code in (_DIVIDE, _SQRT, _POWER) and x >= 0:
        return min(x, POSITIVE_LOWER_BOUND)
    return 0.0 if code is _ABS else -math.inf


def compute_degree(nodes: Sequence[Node], count_terminals: Collection[str]) -> float:
    """Return d such that the formula grows like N^d, if `count_terminals` grow like N.

    N is the corpus size. A logarithm has degree 0.
    """
    stack: list[float] = []
    for node in reversed(nodes):
        code, arity = node.operator.code, node.operator.arity
        operands = [stack.pop(), stack.pop()] if arity == 2 else [stack.pop()] if arity else []
        if not arity:
            stack.append(float(node.name in count_terminals))
        elif code is _MULTIPLY:
            stack.append(operands[0] + operands[1])
        elif code is _DIVIDE:
            stack.append(operands[0] - operands[1])
        elif code is _SQRT:
            stack.append(operands[0] / 2)
        elif code in (_LN, _SIGN):
            stack.append(0.0)
        elif code is _POWER:
            stack.append(math.inf if any(operands) else 0.0)
        else:
            stack.append(max(operands))
    return stack[0]
