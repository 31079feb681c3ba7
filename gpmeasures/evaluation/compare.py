"""Comparison of a run's formula with other measures, with intervals and paired tests."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from statistics import mode

import numpy as np
import pandas as pd

from gpmeasures.array_types import BoolArray, FloatArray
from gpmeasures.dataset.joint import ALL_LENGTHS
from gpmeasures.dataset.labels import compute_corpus_ids, compute_row_weights, find_unsampled_rows
from gpmeasures.errors import GpmeasuresError, check_range, warn
from gpmeasures.evaluation.predictions import (
    BEST_CLASSIC,
    EVOLVED,
    TREES,
    HeldOutPredictions,
    score_test_rows,
)
from gpmeasures.evaluation.results import (
    Comparison,
    MeasureMetrics,
    PairedTest,
    compute_subgroup_metrics,
    decide_verdict,
)
from gpmeasures.evolution.run import LengthResult, Run
from gpmeasures.evolution.serialization import RunSource, is_run_directory, load_run
from gpmeasures.formula import Formula
from gpmeasures.io.table_reader import TableSources, load_table
from gpmeasures.measures.catalogue import is_classic
from gpmeasures.metrics.bootstrap import Estimate, run_bootstrap
from gpmeasures.tasks.base import Task

MIN_RESAMPLES = 100
DEFAULT_RESAMPLES = 1000
MAX_RESAMPLES = 100_000

type RunSources = RunSource | Sequence[RunSource] | Mapping[str, RunSource]


def compare(
    run: RunSources,
    table: TableSources | None = None,
    *,
    length: int | None = None,
    size: int | None = None,
    formulas: Sequence[str | Formula | RunSource] | None = None,
    terminals: Sequence[str] | None = None,
    trees: bool = False,
    k: int = 100,
    opaque: float | None = None,
    resamples: int = DEFAULT_RESAMPLES,
) -> Comparison:
    """Compare a run's formula with the classic measures, the baselines and other runs.

    With several corpora, each metric is the mean over the corpora.

    Args:
        run: A `Run` or a run directory; or several, as a list or a dictionary by name. The first
            supplies the test rows, the objective and the baselines. It is tested against each of
            the others, and the rows that any of them was trained on are excluded.
        table: Labelled or rated rows to use instead of the run's test rows. The run's training
            and validation n-grams are excluded, and on the same corpus so are the rows that share
            a last word or a group with them.
        length: The n-gram length, if the run has a formula for several. A joint run is tested on
            one list of all lengths, unless this selects one.
        size: The node count of a formula on the first run's front, to test instead of its own.
        formulas: Additional measures to compare, as formulas, formula text or measure names; or
            further runs.
        terminals: Additional numeric columns that `formulas` read.
        trees: Whether to add boosted trees as a baseline.
        k: The rank for precision at k.
        opaque: For ratings, the highest rating that counts as opaque.
        resamples: The number of bootstrap resamples.
    """
    k = check_range("k", k, 1)
    resamples = check_range("resamples", resamples, MIN_RESAMPLES, MAX_RESAMPLES)
    runs, extra_formulas = load_runs(run, formulas)
    outcome, other_outcomes = _select_outcomes(runs, length)
    outcome = outcome.run.select_formula(size, outcome.length).outcome(outcome.length)
    settings = outcome.settings
    objective = settings.resolved_objective
    if table is None and not settings.test:
        raise GpmeasuresError("the run has no test rows (`test=False`); pass a table to compare on")
    task = objective.task.configure_evaluation(outcome.rows, k, opaque)
    held_out = score_test_rows(
        outcome,
        other_outcomes,
        task,
        None if table is None else load_table(table),
        extra_formulas,
        [terminals] if isinstance(terminals, str) else terminals or (),
        trees,
    )
    rows = held_out.rows
    scores = dict(zip(held_out.names, held_out.scores, strict=True))
    sample_array = compute_bootstrap_metrics(
        rows, held_out.scores, held_out.predictions, task, resamples, settings.seed
    )
    samples = dict(zip(held_out.names, sample_array, strict=True))
    sample_size = task.compute_sample_size(rows)
    metric_index = task.evaluation_metrics.index(objective.metric)

    def run_paired_test(baseline: str, description: str) -> PairedTest:
        differences = (samples[EVOLVED] - samples[baseline])[:, metric_index]
        difference = Estimate.from_samples(differences)
        paired_scores = np.array([scores[EVOLVED], scores[baseline]])
        decision = decide_verdict(difference, sample_size, is_run=baseline in other_outcomes)
        return PairedTest(
            against=description,
            figure=objective.metric,
            difference=difference,
            p_value=task.compute_p_value(differences, rows, paired_scores),
            verdict=decision.verdict,
            test=task.significance_test_name,
            summary=decision.summary,
            reason=decision.reason,
        )

    measures = _summarize_measures(held_out, task, samples)
    measures.sort(key=lambda measure: -measure.metrics[objective.metric].value)
    analysis = task.analyze_rankings(rows, scores, scores[EVOLVED], settings.seed)
    best_names = ", ".join(dict.fromkeys(held_out.best_classic_names))
    weights = compute_row_weights(rows)
    regression = task.regression_name
    return Comparison(
        length=outcome.length,
        objective=objective.name,
        rows=len(rows),
        positives=analysis.positive_count,
        groups=analysis.group_count,
        reachable=analysis.reachable_count,
        folds=len(held_out.best_classic_names),
        weighted=bool(weights.max() > 1) and task.uses_row_weights,
        rows_without_chance=int(find_unsampled_rows(rows).sum()),
        excluded_rows=held_out.excluded_row_count,
        k=min(k, int(weights.sum())),
        best_classic=mode(held_out.best_classic_names),
        measures=tuple(measures),
        against_classic=run_paired_test(BEST_CLASSIC, f"the best classic measure ({best_names})"),
        against_regression=run_paired_test(regression, f"{regression} on the same terminals"),
        against_trees=run_paired_test(TREES, f"{TREES} on the same terminals") if trees else None,
        against_runs=tuple(run_paired_test(name, name) for name in other_outcomes),
        regression_name=regression,
        kinds=compute_subgroup_metrics(
            task, rows, held_out.names, held_out.scores, held_out.predictions
        ),
        curves=analysis.curves or {},
        errors=analysis.largest_errors,
        choices=analysis.first_choices,
    )


def load_runs(
    run: RunSources, formulas: Sequence[str | Formula | RunSource] | None
) -> tuple[dict[str, Run], list[str | Formula]]:
    """Return the runs among the arguments of `compare` by name, and the remaining `formulas`.

    A directory is named by its path as given, and a `Run` by its position.
    """
    sources: list[tuple[str | None, RunSource]]
    if isinstance(run, Mapping):
        sources = list(run.items())
    else:
        items = [run] if isinstance(run, Run | str | PathLike) else run
        sources = [(None, item) for item in items]
    if not sources:
        raise GpmeasuresError("`run` is empty, but needs at least one run")
    extra_formulas = []
    if isinstance(formulas, str | Formula | Run | PathLike):
        formulas = [formulas]
    for item in formulas or ():
        if isinstance(item, Formula) or (
            isinstance(item, str) and (is_classic(item) or not is_run_directory(Path(item)))
        ):
            extra_formulas.append(item)
        else:
            sources.append((None, item))
    runs: dict[str, Run] = {}
    identities: set[Run | Path] = set()
    for position, (name, source) in enumerate(sources, 1):
        name = name or (f"run {position}" if isinstance(source, Run) else str(Path(source)))
        identity = source if isinstance(source, Run) else Path(source).resolve()
        if identity in identities or name in runs:
            raise GpmeasuresError(f"{name} is given twice; pass each run once")
        identities.add(identity)
        runs[name] = load_run(source)
    return runs, extra_formulas


def list_shared_lengths(runs: Mapping[str, Run]) -> list[int]:
    """Return the n-gram lengths that all `runs` share, or `ALL_LENGTHS` if all are joint."""
    if all(run.settings.joint for run in runs.values()):
        return [ALL_LENGTHS]
    if lengths := set.intersection(*(set(run.lengths) for run in runs.values())):
        return sorted(lengths)
    details = "; ".join(f"{name}: {run.lengths}" for name, run in runs.items())
    raise GpmeasuresError(f"the runs have no n-gram length in common ({details})")


def _select_outcomes(
    runs: Mapping[str, Run], length: int | None
) -> tuple[LengthResult, dict[str, LengthResult]]:
    """Return the first run's result for `length`, and the others' by their names as measures."""
    shared_lengths = list_shared_lengths(runs)
    if length is None and len(shared_lengths) == 1:
        length = shared_lengths[0]
    if (
        not length
        and shared_lengths != [ALL_LENGTHS]
        and any(run.settings.joint for run in runs.values())
    ):
        raise GpmeasuresError(
            "a joint run is compared with a run of separate lengths on one length at a time; "
            f"set `length` to one of {shared_lengths}"
        )
    (first_name, first_run), *other_runs = runs.items()
    outcome = first_run.outcome(length)
    first_objective = outcome.settings.resolved_objective
    other_outcomes = {}
    for name, run in other_runs:
        objective = run.settings.resolved_objective
        if objective.task != first_objective.task:
            raise GpmeasuresError(
                f"{name} has the objective {objective.name}, which is for another task than "
                f"{first_objective.name}, that of {first_name}; compare each run separately"
            )
        if not run.settings.joint and outcome.length not in run.outcomes:
            raise GpmeasuresError(f"{name} has no formula for {outcome.length}-grams")
        other = other_outcomes[f"{EVOLVED} ({name})"] = run.outcome(outcome.length)
        if conflict_count := _count_target_conflicts(outcome.rows, other.rows, objective.column):
            warn(
                f"{first_name} and {name} were given a different {objective.column} for "
                f"{conflict_count:,} n-grams; the test rows' values apply to both"
            )
    return outcome, other_outcomes


def _count_target_conflicts(rows: pd.DataFrame, other_rows: pd.DataFrame, column: str) -> int:
    """Return the number of n-grams in both tables that have no value of `column` in common."""
    keys = ["ngram", "group"] if "group" in rows and "group" in other_rows else ["ngram"]
    pairs = rows[[*keys, column]].merge(other_rows[[*keys, column]], on=keys)
    pairs["is_equal"] = pairs[f"{column}_x"] == pairs[f"{column}_y"]
    return int((~pairs.groupby(keys, dropna=False)["is_equal"].any()).sum())


def compute_bootstrap_metrics(
    rows: pd.DataFrame,
    scores: FloatArray,
    predictions: BoolArray,
    task: Task,
    resample_count: int,
    seed: int,
) -> FloatArray:
    """Return (measures × samples × metrics), averaged over corpora. Sample 0 is `rows` itself."""
    corpus_ids = compute_corpus_ids(rows, task.column)
    samples = []
    for corpus_id in np.unique(corpus_ids):
        mask = corpus_ids == corpus_id
        statistic = task.make_bootstrap_statistic(rows[mask], scores[:, mask], predictions[:, mask])
        cluster_count = int(task.compute_cluster_ids(rows[mask]).max()) + 1
        samples.append(run_bootstrap(statistic, cluster_count, resample_count, seed))
    return np.asarray(np.mean(samples, axis=0))


def _summarize_measures(
    held_out: HeldOutPredictions, task: Task, samples: dict[str, FloatArray]
) -> list[MeasureMetrics]:
    baselines = (task.regression_name, BEST_CLASSIC, TREES, task.constant_baseline_name)
    categories = {EVOLVED: "evolved"} | dict.fromkeys(held_out.classic_names, "classic")
    categories |= dict.fromkeys(baselines, "baseline")
    measures = []
    for name, text in zip(held_out.names, held_out.formula_texts, strict=True):
        estimates = map(Estimate.from_samples, samples[name].T)
        metrics = dict(zip(task.evaluation_metrics, estimates, strict=True))
        measures.append(MeasureMetrics(name, categories.get(name, "given"), text, metrics))
    return measures
