"""The generation loop with early stopping, for the multi-gene search and the published one."""

import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import batched

import numpy as np
from deap import tools

from gpmeasures.evolution.deap_adapter import GenePool, Tree, encode_tree, random
from gpmeasures.evolution.multigene import TOURNAMENT_SIZE, Breeder
from gpmeasures.evolution.pareto import (
    ScoredFormula,
    compute_front,
    compute_validation_fitness,
    select_best_formula,
)
from gpmeasures.evolution.problem import Problem
from gpmeasures.evolution.state import (
    GenerationRecord,
    SearchState,
    SearchStatistics,
    SerializedPopulation,
)
from gpmeasures.evolution.variation import Variation, apply_crossover
from gpmeasures.formula import Formula

#: The probability that a steady-state mutation removes a node instead of inserting one.
_REMOVAL_PROBABILITY = 0.25
#: The number of disjoint steady-state tournaments whose offspring are evaluated together.
_TOURNAMENT_BATCH_SIZE = 100


class Search(ABC):
    """A search restored from a state, with validation and early stopping."""

    def __init__(self, problem: Problem, state: SearchState) -> None:
        self.problem = problem
        self.settings = problem.settings
        self.search_id = state.search_id
        self.front = state.front
        self.stall_count = state.stall_count
        self.history = list(state.history)
        self.evaluation_count, self.node_count, self.seconds = state.statistics

    @abstractmethod
    def create_population(self) -> ScoredFormula:
        """Create generation 0, and return its fittest formula."""

    @abstractmethod
    def breed_generation(self) -> ScoredFormula:
        """Replace the population by the next generation, and return its fittest formula."""

    @abstractmethod
    def serialize_population(self) -> SerializedPopulation: ...

    @property
    def is_finished(self) -> bool:
        return self.settings.should_stop(len(self.history) - 1, self.stall_count)

    def run_generations(self, seconds: float) -> SearchState:
        """Run at least one generation, then continue for `seconds` or until the search ends."""
        start_time = time.perf_counter()
        self._run_generation()
        # Generation 0 is not timed: it has no offspring, and it includes compilation.
        if len(self.history) > 1:
            while not self.is_finished and time.perf_counter() - start_time < seconds:
                self._run_generation()
            self.seconds += time.perf_counter() - start_time
        return SearchState(
            self.search_id,
            self.serialize_population(),
            self.front,
            tuple(self.history),
            self.stall_count,
            SearchStatistics(self.evaluation_count, self.node_count, self.seconds),
        )

    def update_front(self, entries: Sequence[ScoredFormula], step_count: int) -> None:
        """Add `entries`, and `step_count` to the stall count unless the best fitness rises."""
        previous_fitness = self._compute_best_fitness()
        self.front = compute_front([*self.front, *entries], self.settings)
        has_improved = self._compute_best_fitness() > previous_fitness
        self.stall_count = 0 if has_improved else self.stall_count + step_count

    def _run_generation(self) -> None:
        # Reseeding makes the result independent of time slices, workers and resumption.
        random.seed(f"{self.settings.seed} {self.search_id} {len(self.history)}")
        fittest = self.breed_generation() if self.history else self.create_population()
        selected = select_best_formula(self.front, self.settings)
        index = self.settings.resolved_objective.metric_index
        self.history.append(
            GenerationRecord(fittest.training[index], selected.validation[index], selected.size)
        )

    def _compute_best_fitness(self) -> float:
        return max(
            (compute_validation_fitness(entry, self.settings) for entry in self.front), default=-1.0
        )


class MultiGeneSearch(Search):
    """The default search: parents and offspring compete in a population of weighted sums."""

    def __init__(self, problem: Problem, state: SearchState) -> None:
        super().__init__(problem, state)
        self.breeder = Breeder(problem, problem.training, str(state.search_id))
        self.population = self.breeder.restore_population(state.population)

    def create_population(self) -> ScoredFormula:
        # Every seed is validated, so the front is never worse there than a seed that fits.
        self.update_front(self.problem.score_formulas(self.problem.seed_formulas), 0)
        self.population = self.breeder.create_population()
        return self._validate_fittest(0)

    def breed_generation(self) -> ScoredFormula:
        if self.population:
            self.population, offspring = self.breeder.breed_generation(self.population)
            self.evaluation_count += len(offspring)
            self.node_count += sum(individual.size for individual in offspring)
        return self._validate_fittest(1)

    def serialize_population(self) -> SerializedPopulation:
        return tuple((item.to_tokens(), item.fitness.values[0]) for item in self.population)

    def _validate_fittest(self, step_count: int) -> ScoredFormula:
        # The population is empty if no admissible term varies among the rows.
        formula = Formula((self.breeder.factory.pool["0"].node,))
        if self.population:
            formula = self.population[0].to_formula(self.breeder.may_subtract)
        (fittest,) = self.problem.score_formulas([formula])
        self.update_front([fittest], step_count)
        return fittest


class SteadyStateSearch(Search):
    """The published algorithm on single trees. A generation has one child per individual."""

    def __init__(self, problem: Problem, state: SearchState) -> None:
        super().__init__(problem, state)
        self.pool = GenePool(problem.terminals)
        self.variation = Variation(problem, self.pool)
        self.scored_formulas: dict[bytes, ScoredFormula] = {}
        self.population = [self.pool.parse_tokens(tokens) for tokens, *_ in state.population]
        self._evaluate_trees(self.population)

    def create_population(self) -> ScoredFormula:
        size = self.settings.population
        seeds = [self.pool.make_tree(formula.nodes) for formula in self.problem.seed_formulas]
        # However many seeds there are, half of the population size is generated at random.
        random_count = max(size - len(seeds), size // 2)
        trees = seeds + [self.variation.generate_individual() for _ in range(random_count)]
        self._evaluate_trees(trees)
        self.population = tools.selBest(trees, size)
        return self._validate_fittest(0)

    def breed_generation(self) -> ScoredFormula:
        remaining_count = len(self.population)
        max_count = min(_TOURNAMENT_BATCH_SIZE, len(self.population) // TOURNAMENT_SIZE)
        while True:
            count = min(remaining_count, max_count)
            self._run_tournaments(count)
            fittest = self._validate_fittest(count)
            remaining_count -= count
            if not remaining_count or self.is_finished:
                return fittest

    def serialize_population(self) -> SerializedPopulation:
        return tuple((tree.to_tokens(), tree.fitness) for tree in self.population)

    def _run_tournaments(self, count: int) -> None:
        """Replace the worst individual of each tournament by a child of the other two."""
        population = self.population
        indices = random.sample(range(len(population)), TOURNAMENT_SIZE * count)
        offspring = []
        for tournament in batched(indices, TOURNAMENT_SIZE, strict=True):
            loser, *winners = sorted(tournament, key=lambda index: population[index].fitness)
            random.shuffle(winners)
            mother, father = population[winners[0]], population[winners[1]]
            child = self._breed_child(mother, father)
            program = encode_tree(child)
            if len(child) > self.settings.max_size or program in (mother.program, father.program):
                population[loser] = father if program == father.program else mother
            else:
                offspring.append(child)
                population[loser] = child
        self._evaluate_trees(offspring)
        self.evaluation_count += len(offspring)
        self.node_count += sum(map(len, offspring))

    def _breed_child(self, mother: Tree, father: Tree) -> Tree:
        child = apply_crossover(mother, father)
        if random.random() < self.settings.mutation_rate:
            if random.random() < _REMOVAL_PROBABILITY:
                self.variation.remove_node(child)
            else:
                self.variation.insert_node(child)
        return child

    def _evaluate_trees(self, trees: Sequence[Tree]) -> None:
        programs = [encode_tree(tree) for tree in trees]
        quality = self.settings.compute_quality(*self.problem.training.compute_metrics(programs).T)
        fitness = self.settings.compute_fitness(quality, np.array(list(map(len, trees))))
        for tree, program, value in zip(trees, programs, fitness.tolist(), strict=True):
            tree.program, tree.fitness = program, value

    def _validate_fittest(self, step_count: int) -> ScoredFormula:
        tree = max(self.population, key=lambda tree: tree.fitness)
        if tree.program not in self.scored_formulas:
            self.scored_formulas[tree.program] = self.problem.score_formulas([tree.to_formula()])[0]
        self.update_front([self.scored_formulas[tree.program]], step_count)
        return self.scored_formulas[tree.program]
