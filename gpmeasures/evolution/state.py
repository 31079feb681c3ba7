"""The identifiers, states and results of searches, as immutable data that workers can exchange."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

from gpmeasures.evolution.pareto import ScoredFormula
from gpmeasures.evolution.settings import Settings

#: The tokens and the fitness of each individual.
type SerializedPopulation = tuple[tuple[str, float], ...]


class SplitId(NamedTuple):
    """An n-gram length or `ALL_LENGTHS`, and the name of a split column.

    The text form is stored and seeds the random generator, so it must not change.
    """

    length: int
    split: str

    @classmethod
    def from_text(cls, text: str) -> Self:
        length, split = text.split()
        return cls(int(length), split)

    def __str__(self) -> str:
        return f"{self.length} {self.split}"


@dataclass(frozen=True)
class SearchId:
    """One of the independent searches on a split. `index` counts from 0.

    The text form counts from 1. It is stored and seeds the random generator, so it must not change.
    """

    length: int
    split: str
    index: int

    @classmethod
    def from_text(cls, text: str) -> Self:
        length, split, number = text.split()
        return cls(int(length), split, int(number) - 1)

    @property
    def split_id(self) -> SplitId:
        return SplitId(self.length, self.split)

    def __str__(self) -> str:
        return f"{self.split_id} {self.index + 1}"


class GenerationRecord(NamedTuple):
    """The objective's metric after one generation."""

    #: Of the fittest individual, on the training rows.
    training: float
    #: Of the best formula on the Pareto front, on the validation rows; and that formula's size.
    validation: float
    size: int


class SearchStatistics(NamedTuple):
    """The computational cost of a search, excluding its initial population."""

    #: The number of offspring evaluated.
    evaluations: int = 0
    #: The total size of those offspring.
    nodes: int = 0
    seconds: float = 0.0


@dataclass(frozen=True)
class SelectionResult:
    """The result of model selection over all searches of one split."""

    split_id: SplitId
    selected: ScoredFormula
    front: tuple[ScoredFormula, ...]
    #: If the selected formula was refitted with the validation rows, its predecessor.
    before_refit: ScoredFormula | None = None


@dataclass(frozen=True)
class SearchState:
    """Everything that is needed to resume a search."""

    search_id: SearchId
    population: SerializedPopulation = ()
    front: tuple[ScoredFormula, ...] = ()
    #: Starts with the initial population, generation 0.
    history: tuple[GenerationRecord, ...] = ()
    #: Generations (paper preset: offspring) since the validation fitness last improved.
    stall_count: int = 0
    statistics: SearchStatistics = field(default_factory=SearchStatistics)


def is_finished(state: SearchState, settings: Settings) -> bool:
    """Return whether the search has met the stopping criterion of `settings`."""
    return settings.should_stop(len(state.history) - 1, state.stall_count)
