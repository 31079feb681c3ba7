"""An individual of the multi-gene search: a weighted sum of terms."""

from collections.abc import Iterable, Sequence
from functools import reduce

from deap import base

from gpmeasures.evolution.terms import Term
from gpmeasures.formula import Formula
from gpmeasures.formula.operators import OPERATORS
from gpmeasures.formula.terms import Nodes
from gpmeasures.formula.tree import Node, make_constant


class Fitness(base.Fitness):  # type: ignore[misc]
    weights = (1.0,)


class Individual(list[Term]):
    """The terms of a sum. Variation changes only these; evaluation sets the attributes."""

    def __init__(
        self, terms: Iterable[Term], weights: Sequence[float] = (), fitness: float | None = None
    ) -> None:
        super().__init__(terms)
        self.weights = weights
        self.fitness = Fitness(() if fitness is None else (fitness,))
        #: The number of nodes of `to_formula()`.
        self.size = 0

    def to_tokens(self) -> str:
        """Return the text that checkpoints store: a line of a weight and tokens for each term."""
        pairs = zip(self.weights, self, strict=True)
        return "".join(f"{weight!r}\t{term.tree.to_tokens()}\n" for weight, term in pairs)

    def to_formula(self, may_subtract: bool) -> Formula:
        """Return the sum with two digits in each weight, and equal weights factored out."""
        groups: dict[float, list[tuple[float, Nodes]]] = {}
        indicators = []
        pairs = zip(self.weights, self, strict=True)
        for weight, term in sorted(pairs, key=lambda pair: -abs(pair[0]) * pair[1].scale):
            nodes = term.tree.to_formula().nodes
            if term.is_indicator:
                indicators.append((weight, nodes))
            else:
                groups.setdefault(abs(weight) if may_subtract else weight, []).append(
                    (weight, nodes)
                )
        # Scaling changes no ranking, so the largest group with a positive term needs no weight.
        positive = [key for key, group in groups.items() if any(weight > 0 for weight, _ in group)]
        unit = max(positive, key=lambda key: len(groups[key]), default=None)
        addends = groups.pop(unit) if unit else []
        scale = unit or max(map(abs, self.weights))
        weighted = [(max(weight for weight, _ in group), group) for group in groups.values()]
        for weight, group in weighted:
            inner = _add_nodes([(sign / weight, nodes) for sign, nodes in group])
            sign, constant = _split_sign(weight / scale, may_subtract and bool(addends))
            addends.append((sign, (Node(OPERATORS["*"]), constant, *inner)))
        for weight, (condition, _, zero) in indicators:
            sign, constant = _split_sign(weight / scale, may_subtract and bool(addends))
            addends.append((sign, (condition, constant, zero)))
        return Formula(_add_nodes(addends))


def _split_sign(weight: float, may_subtract: bool) -> tuple[float, Node]:
    """Return the sign of an addend, and the rounded constant that it applies to."""
    sign = -1.0 if weight < 0 and may_subtract else 1.0
    return sign, make_constant(float(f"{sign * weight:.2g}"))


def _add_nodes(addends: Sequence[tuple[float, Nodes]]) -> Nodes:
    """Return the sum of `addends`, each with a sign. The first positive one leads."""
    first = next(addend for addend in addends if addend[0] > 0)
    return reduce(
        lambda total, addend: (Node(OPERATORS["+" if addend[0] > 0 else "-"]), *total, *addend[1]),
        (addend for addend in addends if addend is not first),
        first[1],
    )
