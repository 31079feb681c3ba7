"""The results of a comparison, and the rule for the verdict of a paired test."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd

from gpmeasures.array_types import BoolArray, FloatArray
from gpmeasures.metrics.bootstrap import Estimate
from gpmeasures.metrics.classification import PrecisionRecallCurve
from gpmeasures.tasks import OBJECTIVES, get_metric_title
from gpmeasures.tasks.base import Objective, SampleSize, Task

BETTER = "better"
NO_BETTER = "no better"
TOO_FEW = "too few labels to tell"
#: Between two runs, these replace `NO_BETTER`.
WORSE = "worse"
EQUIVALENT = "about as good"
#: "No better" needs an interval that rules out a gain of this size.
MIN_EFFECT_SIZE = 0.03
#: The bootstrap is unreliable with fewer clusters than this in either class.
MIN_CLUSTER_COUNT = 20
#: From this mean cluster size, a wide interval is attributed to the clusters, not to the rows.
_LARGE_CLUSTER_SIZE = 5


class Decision(NamedTuple):
    """The fields of a `PairedTest` that `decide_verdict` determines."""

    verdict: str
    summary: str
    reason: str | None = None


@dataclass(frozen=True)
class MeasureMetrics:
    """The metrics of one measure on the test rows."""

    name: str
    #: evolved, baseline, classic or given. The formulas of other runs are given.
    category: str
    #: Empty if the measure has no single formula.
    formula: str
    metrics: dict[str, Estimate]

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "kind": self.category,
            "formula": self.formula or None,
            **serialize_estimates(self.metrics),
        }


@dataclass(frozen=True)
class PairedTest:
    """A test of the evolved formula's metric minus a baseline's, on the same resamples."""

    #: A description of the baseline, or the name of another run among the measures.
    against: str
    #: The name of the metric.
    figure: str
    difference: Estimate
    p_value: float
    verdict: str
    #: The source of the p-value: bootstrap or sign test.
    test: str
    #: The verdict for display. It names the clusters if there are too few of those.
    summary: str
    #: The cause of an inconclusive verdict and its remedy; None for a conclusive one.
    reason: str | None

    def __str__(self) -> str:
        return self.format_result() + (f"\n  {self.reason}" if self.reason else "")

    def format_result(self) -> str:
        """Return the summary, the difference and the p-value, without `reason`."""
        difference = self.difference
        method = "" if self.test == "bootstrap" else f" by the {self.test}"
        return (
            f"Against {self.against}: {self.summary}.\n"
            f"  Difference in {get_metric_title(self.figure)} {difference.value:+.3f}, 95% "
            f"interval {difference.low:+.3f} to {difference.high:+.3f}, "
            f"p = {self.p_value:.3f}{method}"
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "against": self.against,
            "figure": self.figure,
            "difference": _serialize_estimate(self.difference),
            "p_value": self.p_value,
            "verdict": self.verdict,
            "test": self.test,
            "summary": self.summary,
            "reason": self.reason,
        }


@dataclass(frozen=True)
class SubgroupMetrics:
    """The metrics on a subgroup: one type of expression, or one frequency band."""

    name: str
    #: The number of rows, or for top1 of groups.
    cases: int
    #: The point estimates by measure, then by metric.
    figures: dict[str, dict[str, float]]

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, "cases": self.cases, "figures": self.figures}


@dataclass(frozen=True)
class Comparison:
    """The metrics of all measures on the test rows, and the paired tests of the evolved formula."""

    length: int
    objective: str
    #: The number of test rows, and of those with label 1 or an opaque rating.
    rows: int
    positives: int
    #: For top1, the number of groups, and of those that have a positive row.
    groups: int | None
    reachable: int | None
    #: The number of folds; 1 without cross-validation.
    folds: int
    #: Whether rows are weighted by 1 / `chance`, their inclusion probability.
    weighted: bool
    #: The number of test rows that have weight 1 because they lack a `chance` that others have.
    rows_without_chance: int
    #: The number of annotated rows that were excluded because of leakage.
    excluded_rows: int
    k: int
    #: The classic measure that was best on the non-test rows; with folds, the most frequent one.
    best_classic: str
    #: In descending order of the objective.
    measures: tuple[MeasureMetrics, ...] = field(repr=False)
    against_classic: PairedTest
    against_regression: PairedTest
    against_trees: PairedTest | None
    #: The first run against each other run, in the order given.
    against_runs: tuple[PairedTest, ...]
    #: The name of the regression baseline.
    regression_name: str
    kinds: tuple[SubgroupMetrics, ...] = field(repr=False)
    #: For labels, the curve of each measure.
    curves: dict[str, PrecisionRecallCurve] = field(repr=False)
    #: For ratings, the rows on which the evolved formula has the largest errors.
    errors: pd.DataFrame | None = field(repr=False)
    #: For top1, the n-gram that each measure ranks first, as (groups × measures).
    choices: pd.DataFrame | None = field(repr=False)

    @property
    def resolved_objective(self) -> Objective:
        return OBJECTIVES[self.objective]

    @property
    def verdict(self) -> str:
        return self.against_classic.verdict

    @property
    def reason(self) -> str | None:
        return self.against_classic.reason

    @property
    def tests(self) -> list[PairedTest]:
        tests = (self.against_classic, self.against_regression, self.against_trees)
        return [test for test in (*tests, *self.against_runs) if test]

    def to_frame(self) -> pd.DataFrame:
        """Return one row per measure, with each metric and the bounds of its 95% interval."""
        records: dict[str, dict[str, str | float]] = {}
        for measure in self.measures:
            record = records[measure.name] = {"kind": measure.category}
            for metric, estimate in measure.metrics.items():
                record[metric] = estimate.value
                record[f"{metric}_low"] = estimate.low
                record[f"{metric}_high"] = estimate.high
        return pd.DataFrame.from_dict(records, orient="index")

    def to_dict(self) -> dict[str, Any]:
        """Return the output of `gpmeasures compare --json`."""
        record: dict[str, Any] = {
            "length": self.length,
            "objective": self.objective,
            "rows": self.rows,
            "positives": self.positives,
            "folds": self.folds,
            "weighted": self.weighted,
            "k": self.k,
            "best_classic": self.best_classic,
            "verdict": self.verdict,
            "reason": self.reason,
            "excluded_rows": self.excluded_rows,
            "rows_without_chance": self.rows_without_chance,
        }
        if self.groups is not None:
            record |= {"groups": self.groups, "reachable": self.reachable}
        if self.errors is not None:
            record["errors"] = self.errors.to_dict("records")
        return record | {
            "kinds": [subgroup.to_dict() for subgroup in self.kinds],
            "against_classic": self.against_classic.to_dict(),
            "against_regression": self.against_regression.to_dict(),
            "against_trees": self.against_trees.to_dict() if self.against_trees else None,
            "against_runs": [test.to_dict() for test in self.against_runs],
            "measures": [measure.to_dict() for measure in self.measures],
        }


def decide_verdict(difference: Estimate, size: SampleSize, is_run: bool = False) -> Decision:
    """Return the verdict on `difference`, the evolved formula's metric minus a baseline's.

    If the baseline `is_run`, the verdict is symmetric: swapping the runs swaps better and worse.
    """
    row_count, cluster_count, subset_name, cluster_name = size
    too_few_clusters = f"too few different {cluster_name} to tell"
    counts = f"{subset_name}: {row_count:,}; different {cluster_name} among them: {cluster_count:,}"
    remedy = f"Judge more candidates, with new {cluster_name}."
    if cluster_count < MIN_CLUSTER_COUNT:
        return Decision(
            TOO_FEW,
            TOO_FEW if row_count < MIN_CLUSTER_COUNT else too_few_clusters,
            f"The interval and p are reliable only if the {subset_name} have at least "
            f"{MIN_CLUSTER_COUNT} different {cluster_name}, since rows that share one are not "
            f"independent ({counts}). {remedy}",
        )
    if difference.low > 0:
        return Decision(BETTER, f"the first run is {BETTER}" if is_run else BETTER)
    if is_run and difference.high < 0:
        return Decision(WORSE, f"the first run is {WORSE}")
    if is_run and max(-difference.low, difference.high) < MIN_EFFECT_SIZE:
        return Decision(EQUIVALENT, f"the first run is {EQUIVALENT}")
    if not is_run and difference.high < MIN_EFFECT_SIZE:
        return Decision(NO_BETTER, NO_BETTER)
    effect = "difference" if is_run else "gain"
    return Decision(
        TOO_FEW,
        TOO_FEW if row_count < _LARGE_CLUSTER_SIZE * cluster_count else too_few_clusters,
        f"The interval of the difference is too wide: it includes both no {effect} and a {effect} "
        f"of {MIN_EFFECT_SIZE} ({counts}). {remedy} Four times as many roughly halve its width.",
    )


def compute_subgroup_metrics(
    task: Task, rows: pd.DataFrame, names: Sequence[str], scores: FloatArray, predictions: BoolArray
) -> tuple[SubgroupMetrics, ...]:
    """Evaluate the measures `names` on each subgroup. The arrays are (measures × rows)."""
    subgroups = []
    for subgroup_name, mask in task.find_subgroups(rows).items():
        estimates = task.compute_point_estimates(rows[mask], scores[:, mask], predictions[:, mask])
        metrics = {
            name: dict(zip(task.evaluation_metrics, values, strict=True))
            for name, values in zip(names, estimates.tolist(), strict=True)
        }
        subgroups.append(SubgroupMetrics(subgroup_name, task.count_cases(rows[mask]), metrics))
    return tuple(subgroups)


def serialize_estimates(estimates: Mapping[str, Estimate]) -> dict[str, dict[str, float]]:
    """Return the value and the bounds of each estimate, for JSON."""
    return {name: _serialize_estimate(estimate) for name, estimate in estimates.items()}


def _serialize_estimate(estimate: Estimate) -> dict[str, float]:
    return {"value": estimate.value, "low": estimate.low, "high": estimate.high}
