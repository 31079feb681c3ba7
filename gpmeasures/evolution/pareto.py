"""The Pareto front of formula size against validation quality."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gpmeasures.array_types import FloatArray, IntArray
from gpmeasures.evolution.settings import Settings
from gpmeasures.formula import Formula, parse
from gpmeasures.tasks.base import SearchMetrics


@dataclass(frozen=True)
class ScoredFormula:
    """A formula with its search metrics on the training and the validation rows."""

    text: str
    #: The number of nodes.
    size: int
    training: SearchMetrics
    validation: SearchMetrics
    #: The run's values for the fields of `Formula` that define its named measures.
    length: int | None = field(default=None, compare=False, repr=False)
    extra_terminals: tuple[str, ...] = field(default=(), compare=False, repr=False)

    @property
    def formula(self) -> Formula:
        return Formula(parse(self.text).nodes, self.length, self.extra_terminals)

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON representation. Metrics are keyed by the task's `search_metric_names`."""
        return {
            "formula": self.text,
            "size": self.size,
            "training": self.training._asdict(),
            "validation": self.validation._asdict(),
        }


def find_nondominated(sizes: IntArray, qualities: FloatArray) -> IntArray:
    """Return the indices of the Pareto-optimal items, by size. Of equal items, keep the first."""
    order = np.lexsort((-qualities, sizes))
    running_maximum = np.maximum.accumulate(qualities[order])
    return order[np.flatnonzero(np.diff(running_maximum, prepend=-np.inf))]


def compute_front(
    entries: Iterable[ScoredFormula], settings: Settings
) -> tuple[ScoredFormula, ...]:
    """Return the `entries` whose validation quality exceeds that of all smaller ones, by size."""
    candidates = list(entries)
    if not candidates:
        return ()
    sizes = np.array([entry.size for entry in candidates])
    qualities = np.array([settings.compute_quality(*entry.validation) for entry in candidates])
    return tuple(candidates[index] for index in find_nondominated(sizes, qualities))


def compute_validation_fitness(entry: ScoredFormula, settings: Settings) -> float:
    """Return the validation quality of `entry` with the complexity penalty applied."""
    return float(settings.compute_fitness(settings.compute_quality(*entry.validation), entry.size))


def select_best_formula(front: Sequence[ScoredFormula], settings: Settings) -> ScoredFormula:
    """Return the entry of `front` with the highest validation fitness."""
    return max(front, key=lambda entry: compute_validation_fitness(entry, settings))
