"""The settings of a run, and their presets. `--help` reads them, so slow imports are lazy."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from os import PathLike
from typing import Any, TypedDict

from gpmeasures.errors import GpmeasuresError, check_choice, check_field_ranges, format_suggestion
from gpmeasures.io.embeddings import DEFAULT_EMBEDDING_MODEL, resolve_model_name
from gpmeasures.tasks import DEFAULT_OBJECTIVE, OBJECTIVES
from gpmeasures.tasks.base import Objective
lazy from gpmeasures.formula import Formula
lazy from gpmeasures.io.word_lists import load_words

MAX_POPULATION = 100_000
MAX_SIZE = 1_000
MAX_RUNS = 1_000
MAX_FOLDS = 20

#: The valid values of `Settings.operators`.
OPERATOR_CHOICES = ("+", "-", "*", "/", "ln", "if", "^", "sqrt", "abs", "sign", "min", "max")


@dataclass(frozen=True)
class Preset:
    """A variant of the search algorithm."""

    #: The settings whose defaults differ from those of `Settings`.
    defaults: Mapping[str, Any]
    #: Whether individuals are single trees that are replaced one at a time, not weighted sums.
    is_steady_state: bool = False
    #: Whether the context statistics are excluded regardless of `Settings.counts_only`.
    counts_only: bool = False
    #: In one corpus these are only large constants, so they enter only through the seeds.
    excluded_leaves: tuple[str, ...] = ("N", "f_templates")
    #: Whether conditions may test for the tag of a function word.
    distinguishes_function_words: bool = True
    #: The classic measures that seed the population. None selects all.
    classic_seed_names: tuple[str, ...] | None = None
    #: Whether a random leaf may be the logarithm of a log-scale terminal.
    uses_logarithm_leaves: bool = True
    #: Random constants are uniform within ± this limit. None makes them log-uniform.
    uniform_constant_limit: float | None = None
    #: The number of significant digits in a random constant.
    constant_digits: int = 2


PRESETS = {
    "default": Preset(defaults={}),
    "paper": Preset(
        # The paper drew these from ranges, so the values are ours.
        defaults={
            "operators": ("+", "-", "*", "/", "ln", "if"),
            "generations": None,
            "patience": 100_000,
            "max_size": 100,
            "population": 500,
            "sum_steps": 0,
            "mutation_rate": 0.15,
            "precision_weight": 0.0,
            "validation_share": 0.5,
        },
        is_steady_state=True,
        counts_only=True,
        excluded_leaves=(),
        # The paper has one tag, X, for all function words.
        distinguishes_function_words=False,
        classic_seed_names=("pmi", "dice", "H"),
        uses_logarithm_leaves=False,
        uniform_constant_limit=20.0,
        constant_digits=5,
    ),
}


class SettingsKeywords(TypedDict, total=False):
    """The fields of `Settings`, which documents them, as keyword arguments."""

    preset: str
    seed: int
    split_seed: int
    objective: str | None
    population: int
    generations: int | None
    patience: int
    max_size: int
    runs: int
    parsimony: float
    precision_weight: float
    mutation_rate: float
    operators: Collection[str]
    classic_seeds: bool
    sum_steps: int
    seed_formulas: Collection[str | Formula]
    counts_only: bool
    lexical: bool
    terminals: Collection[str]
    stop_words: Collection[str] | PathLike[str]
    validation_share: float
    test: bool
    folds: int | None
    joint: bool | None
    embeddings: bool
    embedding_model: str | PathLike[str] | None


@dataclass(frozen=True)
class Settings:
    """All parameters that determine the result of a run.

    The defaults are those of the default preset. `Settings.from_preset` applies another's.
    """

    #: The search algorithm and its defaults: "default", or "paper" for the published one.
    preset: str = "default"
    #: Random seed of the search. It does not affect the splits.
    seed: int = 0
    #: Random seed of the assignment of rows to training, validation, test and folds.
    split_seed: int = 0
    #: The metric to maximize. None: spearman for ratings, top1 for labels in groups, else f1.
    objective: str | None = None
    #: Number of formulas in the population of each search.
    population: int = 40
    #: Maximum number of generations per search. None sets no limit.
    generations: int | None = 200
    #: Generations (paper preset: offspring) without validation gain until stopping; 0 disables it.
    patience: int = 10
    #: Maximum number of nodes in a formula.
    max_size: int = 50
    #: Number of independent searches, whose populations and Pareto fronts are merged.
    runs: int = 1
    #: The complexity penalty η in fitness = quality + η (max_size - size) / max_size.
    parsimony: float = 0.02
    #: Weight in the quality of average precision (against F1), or of MRR (against top-1).
    precision_weight: float = 0.25
    #: Fraction of the offspring that come from mutation; the others come from crossover.
    mutation_rate: float = 0.5
    #: The operators that formulas may use, out of + - * / ln if ^ sqrt abs sign min max.
    operators: tuple[str, ...] = ("+", "-", "*", "/", "ln", "if", "min", "max")
    #: Whether the classic measures are seeds, and leaves of size 1.
    classic_seeds: bool = True
    #: Number of mutated terms screened per generation; 0 leaves only the basic terms.
    sum_steps: int = 200
    #: Formulas or measure names to add to the initial population and to the comparison.
    seed_formulas: tuple[str, ...] = ()
    #: Whether to exclude the context statistics from the terminals.
    counts_only: bool = False
    #: Whether to add the terminal `label_similarity`, which is fitted to the labels.
    lexical: bool = False
    #: Names of additional numeric columns that formulas may use.
    terminals: tuple[str, ...] = ()
    #: Stop words for the `stop_*` conditions, or the path of a file that lists them.
    stop_words: tuple[str, ...] = ()
    #: Fraction of the non-test rows used for validation.
    validation_share: float = 0.25
    #: Whether to hold out test rows.
    test: bool = True
    #: Number of cross-validation folds. None cross-validates only a small table.
    folds: int | None = None
    #: Whether one formula ranks all n-gram lengths. None: only if a length has too few labels.
    joint: bool | None = None
    #: Whether `label_similarity` also uses word embeddings. It implies `lexical`.
    embeddings: bool = False
    #: The Hugging Face name or the directory of a model2vec model. It implies `embeddings`.
    embedding_model: str | None = None

    @classmethod
    def from_preset(cls, preset: str = "default", **options: Any) -> Settings:
        """Return the settings of `preset`, overridden by `options`."""
        names = [field.name for field in fields(cls)]
        for name in options:
            if name not in names:
                raise GpmeasuresError(f"unknown setting {name}{format_suggestion(name, names)}")
        defaults = cls(preset).algorithm.defaults
        return cls(preset, **{**defaults, **drop_unset_options(options)})

    def __post_init__(self) -> None:
        check_choice("preset", self.preset, tuple(PRESETS))
        if self.objective is not None:
            check_choice("objective", self.objective, tuple(OBJECTIVES))
        if self.embeddings or self.embedding_model is not None:
            model_name = resolve_model_name(self.embedding_model or DEFAULT_EMBEDDING_MODEL)
            object.__setattr__(self, "embedding_model", model_name)
            object.__setattr__(self, "embeddings", True)
            object.__setattr__(self, "lexical", True)
        if not isinstance(self.stop_words, list | tuple):
            object.__setattr__(self, "stop_words", load_words(self.stop_words))
        for name in ("operators", "seed_formulas", "terminals", "stop_words"):
            value = getattr(self, name)
            texts = [value] if isinstance(value, str) else [str(item) for item in value]
            # Sorted, so that a set gives the same run in every process.
            object.__setattr__(self, name, tuple(sorted(set(texts))))
        if self.joint not in (None, False, True):
            raise GpmeasuresError(f"`joint` must be true or false, not {self.joint!r}")
        for operator in self.operators:
            check_choice("operators", operator, OPERATOR_CHOICES)
        if not set(self.operators) - {"if"}:
            raise GpmeasuresError("`operators` must name at least one operator other than if")
        check_field_ranges(
            self,
            seed=(0, 2**63 - 1),
            split_seed=(0, 2**63 - 1),
            population=(4, MAX_POPULATION),
            generations=(0, 10**9),
            patience=(0, 10**12),
            max_size=(3, MAX_SIZE),
            runs=(1, MAX_RUNS),
            parsimony=(0.0, 1.0),
            precision_weight=(0.0, 1.0),
            mutation_rate=(0.0, 1.0),
            sum_steps=(0, 10**6),
            validation_share=(0.05, 0.95),
            folds=(2, MAX_FOLDS),
        )
        if self.folds is not None and not self.test:
            raise GpmeasuresError("pass either `folds` or `test=False`, not both")
        if self.generations is None and not self.patience:
            raise GpmeasuresError("with `patience=0` the run would never end; set `generations`")

    @property
    def algorithm(self) -> Preset:
        """The variant of the search that `preset` names."""
        return PRESETS[self.preset]

    @property
    def resolved_objective(self) -> Objective:
        """The objective that `objective` names, or the default one."""
        return OBJECTIVES[self.objective or DEFAULT_OBJECTIVE]

    @property
    def allows_sums(self) -> bool:
        """Whether the operators can express a weighted sum. If not, an individual has one term."""
        return "+" in self.operators and "*" in self.operators

    def should_stop(self, generation: int, stall_count: int) -> bool:
        """Return whether a search ends after `generation`, by the limit or by early stopping."""
        is_at_limit = self.generations is not None and generation >= self.generations
        return is_at_limit or 0 < self.patience <= stall_count

    def compute_quality(self, *metrics: Any) -> Any:
        """Return the value to maximize, before the size penalty, from the search `metrics`."""
        return self.resolved_objective.compute_quality(metrics, self.precision_weight)

    def compute_fitness(self, quality: Any, size: Any) -> Any:
        """Return `quality` with the complexity penalty for `size` nodes. Both may be arrays."""
        return quality + self.parsimony * (self.max_size - size) / self.max_size


def drop_unset_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the `options` that are not None. For `generations`, None is a value: no limit."""
    return {
        name: value for name, value in options.items() if value is not None or name == "generations"
    }
