"""The protected operators in SymPy. Exports contain this source text, including the names.

If SymPy can decide whether an operand is zero, the result is an ordinary expression. Otherwise
the call stays unevaluated: a Piecewise would repeat the operand, doubling the size at each level.
"""

from typing import Any

import numpy as np
import sympy


class divide(sympy.Function):  # type: ignore[misc]
    """x / y, and 1 where y is 0."""

    is_real = True
    _imp_ = staticmethod(lambda x, y: np.where(y == 0, 1.0, x / np.where(y == 0, 1.0, y)))

    @classmethod
    def eval(cls, x: Any, y: Any) -> Any:
        if y.is_zero is None:
            return None
        return sympy.S.One if y.is_zero else x / y


class ln(sympy.Function):  # type: ignore[misc]
    """ln |x|, and 0 where x is 0."""

    is_real = True
    _imp_ = staticmethod(lambda x: np.log(np.where(x == 0, 1.0, np.abs(x))))

    @classmethod
    def eval(cls, x: Any) -> Any:
        if x.is_zero is None:
            return None
        return sympy.S.Zero if x.is_zero else sympy.log(sympy.Abs(x))


def sqrt(x: Any) -> Any:
    return sympy.sqrt(sympy.Abs(x))


def choose(condition: Any, x: Any, y: Any) -> Any:
    return sympy.Piecewise((x, sympy.Ne(condition, 0)), (y, True))


absolute, maximum, minimum, power, sign = sympy.Abs, sympy.Max, sympy.Min, sympy.Pow, sympy.sign
