"""The protected operators in NumPy. Exports contain this source text, including the names."""

from typing import Any

import numpy as np


def divide(x: Any, y: Any) -> Any:
    return np.where(y == 0, 1.0, np.divide(x, y))


def ln(x: Any) -> Any:
    return np.where(x == 0, 0.0, np.log(np.abs(x)))


def sqrt(x: Any) -> Any:
    return np.sqrt(np.abs(x))


def choose(condition: Any, x: Any, y: Any) -> Any:
    return np.where(condition != 0, x, y)


absolute, maximum, minimum, power, sign = np.absolute, np.maximum, np.minimum, np.power, np.sign
