"""Multi-gene genetic programming: a DEAP population of weighted sums of trees."""

import zlib
from collections.abc import Sequence
from itertools import batched

import numpy as np
from deap import algorithms, base, tools

from gpmeasures.array_types import FloatArray
from gpmeasures.evolution.deap_adapter import encode_tree, random
from gpmeasures.evolution.individual import Individual
from gpmeasures.evolution.problem import Problem, Scorer
from gpmeasures.evolution.terms import Term, TermFactory
from gpmeasures.evolution.weights import QuadraticModel, WeightFitter
from gpmeasures.formula import Formula
from gpmeasures.formula.terms import split_terms

TOURNAMENT_SIZE = 3
#: Offspring per generation, as a multiple of the population size.
_OFFSPRING_FACTOR = 3
#: The weight in the fitness of the penalized log likelihood, as a share of the null model's.
_LIKELIHOOD_WEIGHT = 4.0
#: The log likelihood that a node must gain, in nats.
_NODE_PENALTY = 0.37
#: It must also gain a share of the best gain: `parsimony` / `max_size`, plus this divided by the
#: effective sample size.
_SMALL_SAMPLE_FACTOR = 0.02
#: Each offspring is fitted under a log-normal multiple of the penalty, which diversifies sizes.
_PENALTY_SIGMA = 0.5
#: The number of fittest individuals whose terms are mutated.
_PARENT_COUNT = 8
#: The number of promising terms from which mutation draws.
_PROPOSAL_COUNT = 24
_MAX_INITIAL_TERMS, _MAX_INSERTED_TERMS = 6, 3
#: The probability that a child of crossover inherits a term that only one parent has.
_INHERITANCE_PROBABILITY = 0.75
_DELETION_PROBABILITY, _REPLACEMENT_PROBABILITY = 0.3, 0.7
#: The number of individuals whose scores are in memory at once.
_BATCH_SIZE = 64
#: The multiples of the best fit's weights that also compete if its Newton step overshoots.
_DAMPING_FACTORS = (1 / 2, 1 / 4, 1 / 8)


class Breeder:
    """The operators and the evaluation of a population on the rows of `scorer`.

    A population is a list, fittest first. Each method depends only on its arguments and on
    `random`, so that a search can be resumed exactly. `name` seeds the subsample of a large table.
    """

    def __init__(self, problem: Problem, scorer: Scorer, name: str) -> None:
        self.problem = problem
        self.settings = settings = problem.settings
        self.may_subtract = "-" in settings.operators
        self.sample_size = scorer.effective_sample_size
        generator = np.random.default_rng([settings.seed, zlib.crc32(name.encode())])
        self.scorer = scorer.sample_rows(scorer.task.loss_class.max_row_count, generator)
        self.loss = scorer.task.loss_class(
            self.scorer.corpora, problem.encode_prior(), self.sample_size
        )
        self.factory = TermFactory(problem, self.loss, self.sample_size)
        self.null_model = QuadraticModel(self.loss, np.zeros(self.scorer.row_count))
        self.toolbox = base.Toolbox()
        self.toolbox.register("clone", Individual)
        self.toolbox.register("select", tools.selTournament, tournsize=TOURNAMENT_SIZE)
        self.toolbox.register("mate", _exchange_terms)

    def create_population(self) -> list[Individual]:
        """Return the initial population: the seed formulas, and sums of random basic terms."""
        basic_terms = self.factory.basic_terms
        individuals = [
            Individual(self._split_formula(seed)) for seed in self.problem.seed_individuals
        ]
        for _ in range(self.settings.population if basic_terms else 0):
            count = min(1 + random.draw_index(_MAX_INITIAL_TERMS), len(basic_terms))
            individuals.append(Individual(random.sample(basic_terms, count)))
        return self._select_survivors(self.null_model, [], individuals)

    def restore_population(self, serialized: Sequence[tuple[str, float]]) -> list[Individual]:
        """Return the population of `Individual.to_tokens` texts, each with its fitness."""
        pool, population = self.factory.pool, []
        for tokens, fitness in serialized:
            if not tokens.endswith("\n"):
                # Format 1 stored single trees, whose weights are not on the likelihood's scale.
                terms = self._split_formula(pool.parse_tokens(tokens).to_formula())
                population.append(Individual(terms, [0.0] * len(terms), fitness))
                continue
            weight_of = {
                term: float(weight)
                for weight, _, tree in (line.partition("\t") for line in tokens.splitlines())
                for term in self.factory.make_terms([pool.parse_tokens(tree)])
            }
            population.append(Individual(weight_of, list(weight_of.values()), fitness))
        return [individual for individual in population if individual]

    def breed_generation(
        self, population: Sequence[Individual]
    ) -> tuple[list[Individual], list[Individual]]:
        """Return the next population, and the offspring that competed for it."""
        model = self._expand_at(population[0])
        self.toolbox.register("mutate", _mutate_sum, proposals=self._propose(model, population))
        count, rate = _OFFSPRING_FACTOR * self.settings.population, self.settings.mutation_rate
        parents = self.toolbox.select(population, count)
        offspring = algorithms.varOr(parents, self.toolbox, count, 1 - rate, rate)
        return self._select_survivors(model, population, offspring), offspring

    def refit_population(
        self, population: Sequence[Individual], max_size: int | None = None
    ) -> list[Individual]:
        """Return `population` with weights for these rows and at most `max_size` nodes."""
        model = self._expand_at(population[0])
        return self._select_survivors(model, [], population, max_size, has_noise=False)

    def _split_formula(self, formula: Formula) -> list[Term]:
        parts = (
            [term for _, term in split_terms(formula)] if self.settings.allows_sums else [formula]
        )
        return self.factory.make_terms(self.factory.pool.make_tree(part.nodes) for part in parts)

    def _expand_at(self, individual: Individual) -> QuadraticModel:
        weights = np.array(individual.weights) * [term.scale for term in individual]
        scores = weights @ np.array([term.values for term in individual])
        model = QuadraticModel(self.loss, scores)
        # A Newton step from far away can overshoot.
        is_sound = model.log_likelihood >= self.null_model.log_likelihood
        return model if is_sound else self.null_model

    def _compute_node_penalty(self, model: QuadraticModel) -> float:
        """Return the nats that a node must gain, so that size follows the evidence."""
        settings = self.settings
        gain = model.log_likelihood - self.null_model.log_likelihood
        share = settings.parsimony / settings.max_size
        share += _SMALL_SAMPLE_FACTOR / max(1, self.sample_size)
        return _NODE_PENALTY * self.loss.label_weight + share * gain

    def _propose(
        self, model: QuadraticModel, population: Sequence[Individual]
    ) -> list[tuple[Term, Term | None]]:
        """Screen mutant and basic terms. Return the best, each with a term it should replace."""
        factory, best, count = self.factory, population[0], self.settings.sum_steps
        parents = [term for individual in population[:_PARENT_COUNT] for term in individual]
        trees = factory.mutate_terms(parents, count)
        trees += factory.propose_products(best, model.gradient, model.hessian, count // 8)
        terms = dict.fromkeys([*factory.basic_terms, *factory.make_terms(trees)])
        candidates = [term for term in terms if term not in best]
        if not candidates:
            return []
        node_penalty = self._compute_node_penalty(model)

        def compute_costs(terms: Sequence[Term]) -> FloatArray:
            return np.array([node_penalty * (len(term.tree) + 1) + term.penalty for term in terms])

        gains = model.estimate_gains(
            np.array([term.values for term in best]), np.array([term.values for term in candidates])
        )
        gains += np.append(0, compute_costs(best)) - compute_costs(candidates)[:, None]
        gains[~np.isfinite(gains)] = -np.inf
        if not self.settings.allows_sums:
            gains[:, 0] = -np.inf
        replaced: list[Term | None] = [None, *best]
        order = np.argsort(-gains.max(axis=1), kind="stable")[:_PROPOSAL_COUNT]
        return [(candidates[index], replaced[gains[index].argmax()]) for index in order]

    def _select_survivors(
        self,
        model: QuadraticModel,
        parents: Sequence[Individual],
        offspring: Sequence[Individual],
        max_size: int | None = None,
        has_noise: bool = True,
    ) -> list[Individual]:
        """Fit all individuals, and return those with the best penalized likelihood by fitness."""
        settings, node_penalty = self.settings, self._compute_node_penalty(model)
        terms = list(dict.fromkeys(term for member in (*parents, *offspring) for term in member))
        if not terms:
            return []
        fitter = WeightFitter(model, terms, self.may_subtract)
        fits: dict[bytes, tuple[float, int, FloatArray]] = {}
        for index, individual in enumerate(filter(None, (*parents, *offspring))):
            is_noisy = has_noise and index >= len(parents)
            penalty = node_penalty * (random.lognormvariate(0, _PENALTY_SIGMA) if is_noisy else 1)
            weights, size, value = fitter.fit_weights(
                individual if settings.allows_sums else individual[:1],
                penalty,
                max_size or settings.max_size,
            )
            individual.size = size
            is_writable = weights.any() if settings.allows_sums else weights.max() > 0
            if is_writable and np.isfinite(weights).all():
                value += (penalty - node_penalty) * size
                fits.setdefault(np.sign(weights).tobytes(), (value, size, weights))
        best_fits = sorted(fits.values(), key=lambda fit: -fit[0])[: settings.population]
        sums = [(size, weights) for _, size, weights in best_fits]
        if parents and sums and self._has_overshot(fitter, sums[0][1]):
            # Otherwise every later step would start from the same individual, and fail again.
            sums += [(sums[0][0], factor * sums[0][1]) for factor in _DAMPING_FACTORS]
        if parents and any(parents[0].weights):
            # The fittest keeps its weights too, so that a bad Newton step cannot lose it.
            weights = np.zeros(len(terms))
            weights[[fitter.index_of[term] for term in parents[0]]] = parents[0].weights
            sums.append((parents[0].to_formula(self.may_subtract).size, weights))

        survivors = []
        for batch in batched(sums, _BATCH_SIZE, strict=False):
            sizes, weights = map(np.array, zip(*batch, strict=True))
            fitness = self._compute_fitness(fitter, weights, sizes, node_penalty)
            for row, value in zip(weights, fitness.tolist(), strict=True):
                pairs = [(terms[index], float(row[index])) for index in np.flatnonzero(row)]
                pairs.sort(key=lambda pair: encode_tree(pair[0].tree))
                kept_terms, kept_weights = zip(*pairs, strict=True)
                survivors.append(Individual(kept_terms, kept_weights, value))
        population: list[Individual] = tools.selBest(survivors, settings.population)
        self.factory.retain_terms(term for individual in population for term in individual)
        return population

    def _has_overshot(self, fitter: WeightFitter, weights: FloatArray) -> bool:
        """Return whether `weights` fit worse than the null model, as happens with a rare class."""
        (log_likelihood,) = self.loss.compute_log_likelihood(fitter.compute_scores(weights[None]))
        return bool(log_likelihood < self.null_model.log_likelihood)

    def _compute_fitness(
        self, fitter: WeightFitter, weights: FloatArray, sizes: FloatArray, node_penalty: float
    ) -> FloatArray:
        """Return the parsimony-penalized quality plus the weighted penalized log likelihood."""
        settings, loss, null = self.settings, self.loss, self.null_model.log_likelihood
        scores = fitter.compute_scores(weights)
        gains = loss.compute_log_likelihood(scores) - null - node_penalty * sizes
        gains -= loss.ridge * np.square(weights * fitter.scales).sum(axis=1) / 2
        gains -= (weights != 0) @ fitter.penalties
        quality = settings.compute_quality(*self.scorer.compute_score_metrics(scores).T)
        # With few labels the quality is mostly noise, and the likelihood includes the prior.
        likelihood_weight = _LIKELIHOOD_WEIGHT / loss.label_weight / max(-null, 1e-9)
        fitness = settings.compute_fitness(quality, sizes) + likelihood_weight * gains
        return np.where(np.isfinite(fitness), fitness, -1e300)


def _exchange_terms(first: Individual, second: Individual) -> tuple[Individual, Individual]:
    """Uniform crossover: `first` becomes the shared terms and a random part of the others."""
    first[:] = [
        term
        for term in dict.fromkeys([*first, *second])
        if (term in first and term in second) or random.random() < _INHERITANCE_PROBABILITY
    ]
    return first, second


def _mutate_sum(
    individual: Individual, proposals: Sequence[tuple[Term, Term | None]]
) -> tuple[Individual]:
    """Delete a term or none, and insert proposals, each beside or in place of another term."""
    if len(individual) > 1 and random.random() < _DELETION_PROBABILITY:
        del individual[random.draw_index(len(individual))]
    for _ in range(1 + random.draw_index(_MAX_INSERTED_TERMS) if proposals else 0):
        # Squaring favours the first proposals, which are the best.
        term, replaced = proposals[int(len(proposals) * random.random() ** 2)]
        if replaced and replaced in individual and random.random() < _REPLACEMENT_PROBABILITY:
            individual.remove(replaced)
        if term not in individual:
            individual.insert(0, term)
    return (individual,)
