"""Random tree generation, mutation and crossover."""

from deap import gp

from gpmeasures.evolution.deap_adapter import Gene, GenePool, Tree, random
from gpmeasures.evolution.problem import Problem
from gpmeasures.formula.operators import CONSTANT, IF, OPERATORS
from gpmeasures.formula.tree import Node, make_terminal

#: The probability that a random leaf is a constant.
_CONSTANT_PROBABILITY = 0.2
_MAX_INITIAL_DEPTH = 4


class Variation:
    """The tree generators and mutation operators of one problem. Mutations work in place."""

    def __init__(self, problem: Problem, pool: GenePool) -> None:
        settings = problem.settings
        self.pool = pool
        self.algorithm = settings.algorithm
        self.max_size = settings.max_size
        self.log_scale_leaves = frozenset(problem.log_scale_leaves)
        self.leaves = [pool.make_gene(make_terminal(name)) for name in problem.leaves]
        conditionals = [pool.make_gene(Node(IF, condition)) for condition in problem.conditions]
        functions = [
            pool.make_gene(Node(OPERATORS[symbol]))
            for symbol in settings.operators
            if symbol != "if"
        ]
        # Repeated, so that `if` is drawn as often as any other operator, not once per condition.
        self.operators = functions * max(1, len(conditionals)) + conditionals
        self.operators_by_arity = {
            arity: [gene for gene in self.operators if gene.arity == arity] for arity in (1, 2)
        }
        self.logarithm = None
        if "ln" in settings.operators and self.algorithm.uses_logarithm_leaves:
            self.logarithm = pool.make_gene(Node(OPERATORS["ln"]))
        self.primitive_set = gp.PrimitiveSet("measure", 0)
        self.primitive_set.primitives[object] = self.operators
        self.primitive_set.terminals[object] = self.leaves
        self.primitive_set.prims_count = self.primitive_set.terms_count = 1

    def generate_leaf(self) -> list[Gene]:
        """Return a constant or a terminal; a log-scale one inside `ln` with probability 0.5."""
        if random.random() >= _CONSTANT_PROBABILITY:
            gene = random.choice(self.leaves)
            if self.logarithm and gene.node.name in self.log_scale_leaves and random.random() < 0.5:
                return [self.logarithm, gene]
            return [gene]
        if (limit := self.algorithm.uniform_constant_limit) is not None:
            return [self._make_constant(random.uniform(-limit, limit))]
        return [self._make_constant(10 ** random.uniform(-1, 2.5))]

    def generate_subtree(self, min_depth: int, max_depth: int) -> list[Gene]:
        """Return a ramped half-and-half tree, with its leaves replaced by `generate_leaf`."""
        shape = gp.genHalfAndHalf(self.primitive_set, min_depth, max_depth)
        return [new for gene in shape for new in ([gene] if gene.arity else self.generate_leaf())]

    def generate_individual(self) -> Tree:
        """Return a random tree of at most `max_size` nodes."""
        max_depth = _MAX_INITIAL_DEPTH
        while len(genes := self.generate_subtree(1, max_depth)) > self.max_size:
            max_depth = max(1, max_depth - 1)
        return Tree(genes)

    def replace_subtree(self, tree: Tree) -> None:
        """Replace a random subtree by a new one of depth at most 2."""
        gp.mutUniform(tree, lambda pset, type_: self.generate_subtree(0, 2), self.primitive_set)

    def replace_node(self, tree: Tree) -> None:
        """Replace a random node by one of the same arity."""
        index = random.draw_index(len(tree))
        if not tree[index].arity:
            tree[index : index + 1] = self.generate_leaf()
        elif replacements := self.operators_by_arity[tree[index].arity]:
            tree[index] = random.choice(replacements)

    def perturb_constant(self, tree: Tree) -> None:
        """Multiply a random constant by a log-normal factor, or insert a node if there is none."""
        indices = [index for index, gene in enumerate(tree) if gene.node.operator is CONSTANT]
        if not indices:
            self.insert_node(tree)
            return
        index = random.choice(indices)
        tree[index] = self._make_constant(tree[index].node.value * random.lognormvariate(0, 0.4))

    def insert_node(self, tree: Tree) -> None:
        """Insert a random operator above a random node, with a new leaf as any other operand."""
        span = tree.searchSubtree(random.draw_index(len(tree)))
        operator = random.choice(self.operators)
        operands = tree[span]
        if operator.arity == 2:
            if random.random() < 0.5:
                operands = operands + self.generate_leaf()
            else:
                operands = self.generate_leaf() + operands
        tree[span] = [operator, *operands]

    def remove_node(self, tree: Tree) -> None:
        """Replace a random internal node by one of its operands."""
        indices = [index for index, gene in enumerate(tree) if gene.arity]
        if not indices:
            return
        index = random.choice(indices)
        operand_span = tree.searchSubtree(index + 1)
        if tree[index].arity == 2 and random.random() < 0.5:
            operand_span = tree.searchSubtree(operand_span.stop)
        tree[tree.searchSubtree(index)] = tree[operand_span]

    def _make_constant(self, value: float) -> Gene:
        # Rounding before evaluation ensures that the printed constant is the evaluated one.
        return self.pool[f"{min(max(value, -1e300), 1e300):.{self.algorithm.constant_digits}g}"]


def apply_crossover(recipient: Tree, donor: Tree) -> Tree:
    """Return a copy of `recipient` with a random subtree replaced by one of `donor`."""
    child = Tree(recipient)
    subtree = donor[donor.searchSubtree(random.draw_index(len(donor)))]
    child[child.searchSubtree(random.draw_index(len(child)))] = subtree
    return child
