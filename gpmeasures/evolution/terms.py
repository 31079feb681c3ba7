"""The terms of a weighted sum: small DEAP trees, their cached values, and their mutation."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from deap import gp

from gpmeasures.array_types import RealArray
from gpmeasures.dataset.terminal_specs import format_logarithm
from gpmeasures.evolution.deap_adapter import GenePool, Tree, encode_tree, random
from gpmeasures.evolution.problem import Problem
from gpmeasures.evolution.variation import Variation
from gpmeasures.formula import parse
from gpmeasures.formula.bounds import compute_degree, is_within_domain
from gpmeasures.formula.evaluation import run_programs
from gpmeasures.formula.operators import CONSTANT, IF
from gpmeasures.metrics.correlation import compute_midranks
from gpmeasures.tasks.training import Loss

#: A larger term is hard to read, and was no more accurate.
MAX_TERM_SIZE = 5
#: A term that was searched for is the best of many, so each of its nodes costs this many nats more.
_SELECTION_PENALTY = 1.5
_THRESHOLD_PROBABILITY = 0.25
_CROSSOVER_PROBABILITY = 0.1
#: The probability that a mutant derives from a basic term, not from one in the population.
_BASIC_PARENT_PROBABILITY = 0.3
#: Products are drawn from this many times as many of the most promising pairs.
_PRODUCT_POOL_FACTOR = 6


@dataclass(eq=False, slots=True)
class Term:
    """A tree with its values on the training rows. Equal trees share one instance."""

    tree: Tree
    #: With mean 0 and variance 1, in single precision.
    values: RealArray
    mean: float
    scale: float
    #: The log likelihood that it must gain beyond the penalty for its nodes.
    penalty: float
    #: Whether it is if(condition, 1, 0), whose weight replaces the 1 and so takes no node.
    is_indicator: bool


class TermFactory:
    """Creates terms on the rows of `loss`, and evaluates each distinct one once."""

    def __init__(self, problem: Problem, loss: Loss, effective_sample_size: int) -> None:
        settings = problem.settings
        self.problem = problem
        self.loss = loss
        self.pool = GenePool(problem.terminals)
        self.variation = Variation(problem, self.pool)
        self.row_shares = loss.row_weights / loss.row_weights.sum()
        self.cache: dict[bytes, Term] = {}
        self.thresholds = []
        self.max_size = settings.max_size
        if settings.allows_sums:
            self.thresholds = [
                self.pool[name] for name in ("min", "max") if name in settings.operators
            ]
            supported_size = effective_sample_size // loss.samples_per_node
            self.max_size = min(MAX_TERM_SIZE, supported_size, settings.max_size)
        # Without logarithms, too few terms would be independent of the corpus size.
        has_logarithm = "ln" in settings.operators
        self.scaling_terminals = frozenset(problem.scaling_terminals if has_logarithm else ())

        logarithms = map(format_logarithm, problem.log_scale_leaves if has_logarithm else ())
        indicators = (f"if({condition}, 1, 0)" for condition in problem.conditions)
        trees = (self.pool.make_tree(parse(text).nodes) for text in (*logarithms, *indicators))
        basic_trees = [*(Tree([gene]) for gene in self.variation.leaves), *trees]
        self.basic_programs = {encode_tree(tree) for tree in basic_trees}
        #: The terminals, their logarithms and the indicators, which every generation may add.
        self.basic_terms = self.make_terms(filter(self.is_scale_free, basic_trees))
        self.basic_values = np.array([term.values for term in self.basic_terms], np.float32)
        self.basic_values.resize(len(self.basic_terms), len(self.row_shares))
        variation = self.variation
        self.mutations = [
            *[variation.insert_node] * 3,
            *[variation.replace_node, variation.perturb_constant] * 2,
            *(variation.remove_node, variation.replace_subtree),
        ]

    def make_terms(self, trees: Iterable[Tree]) -> list[Term]:
        """Return the distinct terms of `trees`, omitting those that are constant or not finite."""
        tree_of = {encode_tree(tree): tree for tree in trees}
        programs = [program for program in tree_of if program not in self.cache]
        rows = (row for batch in run_programs(programs, self.loss.columns) for row in batch)
        # Row by row, since a batched product could round differently after a resumption.
        for program, values in zip(programs, rows, strict=True):
            if not self.problem.settings.allows_sums and np.isfinite(values).all():
                # A lone term matters only by its ranking, whatever the distribution of its values.
                values[:] = compute_midranks(values)
            mean = float(values @ self.row_shares)
            values -= mean
            scale = float(np.sqrt((values * values) @ self.row_shares))
            if 1e-30 + 1e-9 * abs(mean) < scale < 1e30:
                tree = tree_of[program]
                size = 0 if program in self.basic_programs else len(tree)
                penalty = _SELECTION_PENALTY * self.loss.label_weight * size
                standardized = (values / scale).astype(np.float32)
                self.cache[program] = Term(
                    tree, standardized, mean, scale, penalty, _is_indicator(tree)
                )
        return [self.cache[program] for program in tree_of if program in self.cache]

    def retain_terms(self, terms: Iterable[Term]) -> None:
        """Drop all but `terms` and the basic ones from the cache."""
        kept = {*terms, *self.basic_terms}
        self.cache = {program: term for program, term in self.cache.items() if term in kept}

    def is_scale_free(self, tree: Tree) -> bool:
        """Return whether `tree` does not grow with the corpus, and so dominate a larger one."""
        return compute_degree([gene.node for gene in tree], self.scaling_terminals) <= 0

    def mutate_terms(self, parents: Sequence[Term], count: int) -> list[Tree]:
        """Return the admissible ones of `count` mutants of `parents` and of the basic terms."""
        mutants = []
        for _ in range(count):
            is_basic = self.basic_terms and random.random() < _BASIC_PARENT_PROBABILITY
            parent = random.choice(self.basic_terms if is_basic else parents)
            tree, draw = Tree(parent.tree), random.random()
            if draw < _THRESHOLD_PROBABILITY and self.thresholds:
                value = parent.values[random.draw_index(len(parent.values))]
                threshold = self.pool[f"{round(value * parent.scale + parent.mean, 4):.2g}"]
                tree = Tree([random.choice(self.thresholds), *tree, threshold])
            elif draw > 1 - _CROSSOVER_PROBABILITY:
                gp.cxOnePoint(tree, Tree(random.choice(parents).tree))
            else:
                random.choice(self.mutations)(tree)
            mutants.append(tree)
        return list(filter(self._is_admissible, mutants))

    def propose_products(
        self, parents: Sequence[Term], gradient: RealArray, hessian: RealArray, count: int
    ) -> list[Tree]:
        """Return up to `count` products of two terms that correlate with the residuals."""
        if "*" not in self.problem.settings.operators or self.max_size < 3:
            return []
        left_terms, right = [*self.basic_terms, *parents], self.basic_values
        left = np.vstack([right, *(term.values for term in parents)])
        variances = (left * left * hessian) @ (right * right).T + 4 * self.loss.ridge
        gains = ((left * gradient) @ right.T) ** 2 / variances
        best = np.argsort(-gains, axis=None, kind="stable")[: _PRODUCT_POOL_FACTOR * count]
        products = []
        for index in random.sample(best.tolist(), min(count, len(best))):
            row, column = divmod(index, len(right))
            first, second = left_terms[row], self.basic_terms[column]
            if second.is_indicator:
                first, second = second, first
            if first.is_indicator:
                products.append(Tree([first.tree[0], *second.tree, self.pool["0"]]))
            else:
                products.append(Tree([self.pool["*"], *first.tree, *second.tree]))
        return list(filter(self._is_admissible, products))

    def _is_admissible(self, tree: Tree) -> bool:
        if len(tree) > self.max_size:
            return False
        # The weighted sum provides additions and constant factors.
        is_linear = tree[0].name in ("+", "-") or (
            tree[0].name in ("*", "/")
            and CONSTANT in (tree[1].node.operator, tree[-1].node.operator)
        )
        return (
            not (is_linear and self.problem.settings.allows_sums)
            and is_within_domain([gene.node for gene in tree], self.problem.lower_bounds)
            and self.is_scale_free(tree)
        )


def _is_indicator(tree: Tree) -> bool:
    return tree[0].node.operator is IF and [gene.name for gene in tree[1:]] == ["1", "0"]
