"""The summary of a sweep: the effect of each setting, and frequent subtrees of the best formulas.

Runs are ranked on the validation rows. Their test metrics are only reported.
"""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
lazy from scipy.stats import kruskal

from gpmeasures.formula import parse
from gpmeasures.formula.operators import CONSTANT
from gpmeasures.formula.tree import FormattedExpression, Node, format_infix
from gpmeasures.sweeps.plan import Plan
from gpmeasures.tasks import OBJECTIVES
from gpmeasures.tasks.base import Objective

#: The fraction of runs that count as the best, as the paper's 100 of 800.
_BEST_FRACTION = 1 / 8
_MIN_BEST_COUNT = 3
#: The number of quantile bins for a setting that is sampled from a range.
_BIN_COUNT = 3
_MAX_SUBTREE_SIZE = 9
#: The number of single nodes, and of subtrees, in `Sweep.structures`.
_MAX_STRUCTURE_COUNT = 6

#: The text of a subtree, and its node count.
type _Subtree = tuple[FormattedExpression, int]


class Effect(NamedTuple):
    """The dependence of the validation metric on one setting."""

    setting: str
    #: The mean metric for each value of the setting, or for each quantile bin of a range.
    means: dict[str, float]
    #: The p-value of the Kruskal-Wallis test on these groups of runs.
    p_value: float

    def to_dict(self) -> dict[str, Any]:
        return {"setting": self.setting, "means": self.means, "p_value": self.p_value}


class Structure(NamedTuple):
    """A terminal, a condition or a subtree that occurs in several of the best formulas."""

    #: The infix text, with c for any constant.
    text: str
    #: The fraction of the best formulas that contain it, and of the other formulas.
    among_best: float
    among_others: float

    def to_dict(self) -> dict[str, Any]:
        return {"text": self.text, "among_best": self.among_best, "among_others": self.among_others}


@dataclass(frozen=True, eq=False)
class Sweep:
    """The finished runs of a sweep."""

    plan: Plan
    #: One row per run: its number, its sampled settings, its metrics and its formula.
    results: pd.DataFrame = field(repr=False)
    directory: Path

    @property
    def objective(self) -> Objective:
        """The plan's objective, or else the table's default, as inferred from `results`."""
        name = self.plan.sample_settings(0).objective
        objectives = [OBJECTIVES[name]] if name else OBJECTIVES.values()
        return next(item for item in objectives if _get_validation_column(item) in self.results)

    @cached_property
    def sorted_results(self) -> pd.DataFrame:
        """`results` by descending validation metric; the smaller formula wins a tie."""
        columns = [_get_validation_column(self.objective), "size", "run"]
        return self.results.sort_values(columns, ascending=[False, True, True])

    @property
    def best(self) -> pd.DataFrame:
        """The best eighth of `results`, and at least three rows."""
        count = max(_MIN_BEST_COUNT, round(_BEST_FRACTION * len(self.results)))
        return self.sorted_results.head(count)

    @cached_property
    def effects(self) -> list[Effect]:
        """The effect of each varied setting, by ascending p-value."""
        effects = map(self._compute_effect, self.plan.varied_settings)
        return sorted(effects, key=lambda effect: effect.p_value)

    @cached_property
    def structures(self) -> list[Structure]:
        """The most frequent single nodes of the best formulas, then the most frequent subtrees."""
        best_texts = self.best["formula"]
        other_texts = self.sorted_results["formula"][len(best_texts) :]
        best_counts = Counter(key for text in best_texts for key in _collect_subtrees(text))
        other_counts = Counter(key for text in other_texts for key in _collect_subtrees(text))
        keys = [key for key, count in best_counts.items() if count > 1]
        keys.sort(key=lambda key: (-best_counts[key], -key[1], key[0]))
        nodes = [(text, size) for text, size in keys if size == 1]
        subtrees = [(text, size) for text, size in keys if size > 1]
        return [
            Structure(
                text,
                best_counts[text, size] / len(best_texts),
                other_counts[text, size] / max(1, len(other_texts)),
            )
            for text, size in nodes[:_MAX_STRUCTURE_COUNT] + subtrees[:_MAX_STRUCTURE_COUNT]
        ]

    def to_dict(self) -> dict[str, Any]:
        """Return the output of `gpmeasures sweep --json`."""
        return {
            "runs": len(self.results),
            "best": self.best.to_dict("records"),
            "effects": [effect.to_dict() for effect in self.effects],
            "structures": [structure.to_dict() for structure in self.structures],
        }

    def _compute_effect(self, setting: str) -> Effect:
        metrics = self.results[_get_validation_column(self.objective)]
        bins = values = self.results[setting]
        if "choose" not in self.plan.settings[setting] and values.nunique() > _BIN_COUNT:
            bins = pd.qcut(values, _BIN_COUNT, labels=False, duplicates="drop")
        groups = {_format_range(values[group.index]): group for _, group in metrics.groupby(bins)}
        is_testable = len(groups) > 1 and metrics.nunique() > 1
        p_value = float(kruskal(*groups.values()).pvalue) if is_testable else 1.0
        means = {name: float(group.mean()) for name, group in groups.items()}
        return Effect(setting, means, p_value)


def _get_validation_column(objective: Objective) -> str:
    return f"validation_{objective.search_metric}"


def _format_range(values: pd.Series[Any]) -> str:
    return str(values.iloc[0]) if values.nunique() == 1 else f"{values.min():g}–{values.max():g}"


def _collect_subtrees(formula_text: str) -> set[tuple[str, int]]:
    """Return the text and size of each terminal, condition and small subtree of a formula."""
    subtrees = set()

    def visit_node(node: Node, operands: list[_Subtree]) -> _Subtree:
        if node.operator is CONSTANT:
            return FormattedExpression("c"), 1
        if node.operator.symbol in ("+", "*", "min", "max"):
            operands = sorted(operands)
        expression = format_infix(node, [operand for operand, _ in operands])
        size = 1 + sum(operand_size for _, operand_size in operands)
        if node.name:
            subtrees.add((str(node), 1))
        if 1 < size <= _MAX_SUBTREE_SIZE:
            subtrees.add((expression.text, size))
        return expression, size

    parse(formula_text).fold(visit_node)
    return subtrees
