"""The pseudo-length of a formula for all n-gram lengths, and the terminals of such a formula."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from gpmeasures.array_types import BoolArray
from gpmeasures.dataset.schema import (
    LENGTH_TERMINAL,
    OVERRIDABLE_COLUMNS,
    TERMINALS,
    compute_ngram_lengths,
)
from gpmeasures.dataset.terminal_specs import TerminalSpec, make_count_spec
from gpmeasures.dataset.terminals import TerminalReader

#: The `length` of a joint formula. It is stored in the names of a run's searches.
ALL_LENGTHS = 0
#: The named measure that is `f_a` for a 1-gram, `f_ab` for a 2-gram, etc.
FREQUENCY = "frequency"
_FREQUENCY_SPEC = make_count_spec(FREQUENCY, "Occurrences of the n-gram")


class JointTerminalReader(TerminalReader):
    """A reader that lists only the terminals whose meaning is the same for every length."""

    def list_numeric_terminals(self, table: pd.DataFrame, length: int) -> list[str]:
        statistics = self._list_statistics(table)
        return list(dict.fromkeys([FREQUENCY, LENGTH_TERMINAL, *statistics, *self.extra]))

    def list_conditions(self, table: pd.DataFrame, length: int) -> list[str]:
        return []


def find_terminal_spec(name: str, extra_terminals: Collection[str]) -> TerminalSpec | None:
    """Return the spec of a registered terminal or of `frequency`, or None for a user's column."""
    if name in extra_terminals and name in (FREQUENCY, *OVERRIDABLE_COLUMNS):
        return None
    return _FREQUENCY_SPEC if name == FREQUENCY else TERMINALS.get(name)


def compute_length_mask(rows: pd.DataFrame, length: int) -> BoolArray:
    """Return a mask of the `rows` that have `length` words; all of them for `ALL_LENGTHS`."""
    if length == ALL_LENGTHS:
        return np.ones(len(rows), bool)
    return np.asarray(compute_ngram_lengths(rows) == length)


def format_ngram_noun(length: int) -> str:
    """Return the plural noun for `length`: "2-grams", or "n-grams" for `ALL_LENGTHS`."""
    return "n-grams" if length == ALL_LENGTHS else f"{length}-grams"
