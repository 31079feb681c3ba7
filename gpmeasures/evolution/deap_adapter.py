"""Formulas as DEAP trees, and the random generator that replaces DEAP's global one."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from random import Random
from typing import TYPE_CHECKING

from deap import algorithms, gp
from deap.tools import selection

from gpmeasures.formula import Formula
from gpmeasures.formula.evaluation import encode_node
from gpmeasures.formula.operators import IF, OPERATORS
from gpmeasures.formula.tree import Node, make_constant, make_terminal


class Gene(gp.Primitive):  # type: ignore[misc]
    """A node with its precomputed bytecode, so that encoding a tree is a single join.

    Leaves are primitives of arity 0: with one class, Python's attribute caches stay valid.
    """

    __slots__ = ("code", "node")

    def __init__(self, node: Node, terminals: Sequence[str]) -> None:
        # A terminal may be named `ln` or `inf`, so its token has a prefix.
        token = f"${node.name}" if node.name and node.operator is not IF else str(node)
        super().__init__(token, [object] * node.operator.arity, object)
        self.node = node
        self.code = encode_node(node, terminals)


class Tree(gp.PrimitiveTree):  # type: ignore[misc]
    """A term, or an individual of the paper's preset.

    Its fitness is a plain float, which DEAP's selection compares fastest.
    """

    __slots__ = ("fitness", "program")
    program: bytes
    fitness: float

    # DEAP's versions validate every splice in Python, which doubles the cost of crossover.
    # mypy rejects the assignments.
    if not TYPE_CHECKING:
        __init__ = list.__init__
        __setitem__ = list.__setitem__

    def to_formula(self) -> Formula:
        return Formula(tuple(gene.node for gene in self))

    def to_tokens(self) -> str:
        """Return the tab-separated tokens in prefix order, which checkpoints store."""
        return "\t".join([gene.name for gene in self])


def encode_tree(tree: Tree) -> bytes:
    """Return the bytecode of `tree`, for `run_programs`."""
    return b"".join([gene.code for gene in tree])


class GenePool(dict[str, Gene]):
    """A factory of genes and trees over `terminals`, and a cache of genes by token."""

    def __init__(self, terminals: Sequence[str]) -> None:
        self.terminals = terminals

    def make_gene(self, node: Node) -> Gene:
        return Gene(node, self.terminals)

    def make_tree(self, nodes: Iterable[Node]) -> Tree:
        return Tree(map(self.make_gene, nodes))

    def parse_tokens(self, tokens: str) -> Tree:
        """Return the tree that `Tree.to_tokens` serialized as `tokens`."""
        return Tree(map(self.__getitem__, tokens.split("\t")))

    def __missing__(self, token: str) -> Gene:
        if token.startswith("$"):
            node = make_terminal(token.removeprefix("$"))
        elif token.startswith("if "):
            node = Node(IF, token.removeprefix("if "))
        else:
            node = Node(OPERATORS[token]) if token in OPERATORS else make_constant(float(token))
        self[token] = self.make_gene(node)
        return self[token]


class _FastRandom(Random):
    """A generator with the same output as `Random`, and fewer calls in its hottest methods."""

    def choice[Item](self, items: Sequence[Item]) -> Item:  # type: ignore[override]
        count = len(items)
        bit_count = count.bit_length()
        while (index := self.getrandbits(bit_count)) >= count > 0:
            pass
        return items[index]

    def draw_index(self, count: int) -> int:
        """Return `randrange(count)`, without validating the argument."""
        return self.choice(range(count))


#: The generator of all searches in this process. Use it only inside `patch_deap_rng`.
random = _FastRandom()
_RANDOM_LOCK = threading.Lock()


@contextmanager
def patch_deap_rng() -> Iterator[None]:
    """Lock `random`, and make DEAP use it instead of the standard library's global generator."""
    with _RANDOM_LOCK:
        original = gp.random
        algorithms.random = gp.random = selection.random = random
        try:
            yield
        finally:
            algorithms.random = gp.random = selection.random = original
