"""The metrics of several runs on the same rows, including runs that were trained on some."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from gpmeasures.dataset.joint import ALL_LENGTHS
from gpmeasures.dataset.schema import group_by_length
from gpmeasures.errors import GpmeasuresError
from gpmeasures.evaluation.compare import DEFAULT_RESAMPLES, compute_bootstrap_metrics
from gpmeasures.evaluation.leakage import assign_test_splits, check_test_rows
from gpmeasures.evaluation.predictions import predict_with_run
from gpmeasures.evaluation.results import serialize_estimates
from gpmeasures.evolution.run import Run
from gpmeasures.evolution.serialization import RunSource, load_run
from gpmeasures.metrics.bootstrap import Estimate

#: All runs get the same resamples, regardless of their own seeds.
_BOOTSTRAP_SEED = 0


@dataclass(frozen=True)
class RunMetrics:
    """The metrics of a run's formula on given rows."""

    #: Empty if they cannot be computed.
    metrics: dict[str, Estimate]
    #: The number of rows that overlap with the run's training or validation rows. Any such row
    #: biases the metrics upwards.
    leaked_row_count: int = 0
    #: The error that left `metrics` empty.
    reason: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return {
            "metrics": serialize_estimates(self.metrics),
            "leaked_row_count": self.leaked_row_count,
            "reason": self.reason,
        }


def evaluate_runs(
    runs: Mapping[str, RunSource], test_rows: pd.DataFrame, k: int = 100
) -> dict[str, RunMetrics]:
    """Evaluate each run on one ranking of the validated, labelled `test_rows`.

    Rows are weighted by 1 / `chance`. Unlike `compare`, this counts leaked rows but keeps them.
    """
    results = {}
    for name, source in runs.items():
        try:
            results[name] = _evaluate_run(load_run(source), test_rows, k)
        except GpmeasuresError as error:
            results[name] = RunMetrics({}, reason=str(error))
    return results


def _evaluate_run(run: Run, rows: pd.DataFrame, k: int) -> RunMetrics:
    task = run.settings.resolved_objective.task.configure_evaluation(run.rows, k, None)
    check_test_rows(rows, 0, task)
    lengths = list(group_by_length(rows))
    if len(lengths) > 1 and not run.settings.joint:
        raise GpmeasuresError(
            "the run ranks each n-gram length separately, but the test rows have several; "
            "select one length, or evolve with `joint`"
        )
    outcome = run.outcome(lengths[0] if len(lengths) == 1 else ALL_LENGTHS)
    scores, predictions = predict_with_run(outcome, task, rows)
    (samples,) = compute_bootstrap_metrics(
        rows, scores[None], predictions[None], task, DEFAULT_RESAMPLES, _BOOTSTRAP_SEED
    )
    unseen_masks = assign_test_splits(outcome, rows, use_folds=False).values()
    return RunMetrics(
        dict(zip(task.evaluation_metrics, map(Estimate.from_samples, samples.T), strict=True)),
        leaked_row_count=len(rows) - sum(int(mask.sum()) for mask in unseen_masks),
    )
