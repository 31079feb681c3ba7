"""From the finished searches of one split to the formula that is delivered."""

from collections.abc import Iterator, Sequence

from gpmeasures.evolution.deap_adapter import random
from gpmeasures.evolution.individual import Individual
from gpmeasures.evolution.multigene import Breeder
from gpmeasures.evolution.pareto import (
    ScoredFormula,
    compute_front,
    select_best_formula,
)
from gpmeasures.evolution.problem import Problem
from gpmeasures.evolution.state import SearchState, SelectionResult, SplitId
from gpmeasures.formula import Formula

#: The generations on the training and validation rows together.
REFIT_GENERATIONS = 8
#: With a smaller effective sample size, the validation rows can confirm only a perfect formula.
_MIN_VALIDATION_SIZE = 10
#: A difference in quality that does not justify a larger formula.
_QUALITY_TOLERANCE = 0.001
#: Each smaller formula of the front has at most this share of the nodes of the one before.
_SIZE_RATIO = 0.85
#: The number of individuals from which the smaller formulas are derived.
_ELITE_SIZE = 8


def select_model(
    problem: Problem, split_id: SplitId, states: Sequence[SearchState]
) -> SelectionResult:
    """Return the Pareto front, and the smallest formula that is not clearly worse than the best.

    The maximum of many validation scores is biased, so the fittest individual is the reference, and
    a smaller formula must match it on the training rows too. If none does, the population evolves
    further with the validation rows included.
    """
    settings = problem.settings
    front = compute_front([entry for state in states for entry in state.front], settings)
    serialized = [item for state in states for item in state.population]
    if settings.algorithm.is_steady_state or not serialized:
        return SelectionResult(split_id, select_best_formula(front, settings), front)

    random.seed(f"{settings.seed} {split_id}")
    breeder = Breeder(problem, problem.training, str(states[0].search_id))
    serialized.sort(key=lambda item: -item[1])
    population = breeder.restore_population(serialized)
    if not population or not any(population[0].weights):
        return SelectionResult(split_id, select_best_formula(front, settings), front)
    fittest, *smaller = problem.score_formulas(list(_iter_smaller_formulas(breeder, population)))
    front = compute_front([*front, *smaller, fittest], settings)
    if preferred := _find_preferred_formula(front, fittest, problem):
        return SelectionResult(split_id, preferred, front)

    breeder = Breeder(problem, problem.training.append_rows(problem.validation), str(split_id))
    population = breeder.restore_population(serialized)
    population = population and breeder.refit_population(population)
    limit = REFIT_GENERATIONS if settings.generations is None else settings.generations
    for _ in range(min(REFIT_GENERATIONS, limit) if population else 0):
        population, _ = breeder.breed_generation(population)
    if not population:
        return SelectionResult(split_id, fittest, front)
    (refitted,) = problem.score_formulas([population[0].to_formula(breeder.may_subtract)])
    return SelectionResult(split_id, refitted, front, fittest)


def _iter_smaller_formulas(breeder: Breeder, population: list[Individual]) -> Iterator[Formula]:
    """Yield the fittest formula, and then the fittest under each of a series of size limits."""
    while population:
        formula = population[0].to_formula(breeder.may_subtract)
        yield formula
        max_size = int(formula.size * _SIZE_RATIO)
        population = (
            breeder.refit_population(population[:_ELITE_SIZE], max_size) if max_size else []
        )
        # The second Newton step starts from the scores of the smaller formula.
        population = population and breeder.refit_population(population, max_size)


def _find_preferred_formula(
    front: Sequence[ScoredFormula], fittest: ScoredFormula, problem: Problem
) -> ScoredFormula | None:
    """Return the smallest formula that is perfect, or smaller than `fittest` and as good."""
    settings, sample_size = problem.settings, problem.validation.effective_sample_size

    def compute_qualities(entry: ScoredFormula) -> list[float]:
        return [settings.compute_quality(*part) for part in (entry.training, entry.validation)]

    for entry in front:
        qualities = compute_qualities(entry)
        is_perfect = min(qualities) > 1 - 1e-9
        is_as_good = all(
            quality >= reference - _QUALITY_TOLERANCE
            for quality, reference in zip(qualities, compute_qualities(fittest), strict=True)
        )
        is_smaller = entry.size < fittest.size
        if is_perfect or (is_as_good and is_smaller and sample_size >= _MIN_VALIDATION_SIZE):
            return entry
    return None
