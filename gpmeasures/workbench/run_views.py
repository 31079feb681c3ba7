"""The JSON views of runs: the details of one, and the metrics of all on shared test rows."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import pandas as pd

from gpmeasures.dataset.labels import get_last_words
from gpmeasures.dataset.schema import group_by_length
from gpmeasures.dataset.splits import MIN_CLASS_SIZE_WITH_TEST, TEST
from gpmeasures.evaluation.compare import compare
from gpmeasures.evaluation.inspection import compute_terms
from gpmeasures.evaluation.leakage import NoTestRowsError
from gpmeasures.evaluation.run_metrics import evaluate_runs
from gpmeasures.evolution.run import LengthResult, Run
from gpmeasures.report.descriptions import collect_descriptions
from gpmeasures.report.tables import build_metrics_grid, format_verdict
from gpmeasures.report.terms import build_term_grid, format_prior_note
from gpmeasures.workbench.candidates import CandidateList
from gpmeasures.workbench.terms import list_terms

#: The k of precision at k.
_PRECISION_CUTOFF = 20
#: A run is not compared if that would leave less than this fraction of the test rows.
_MIN_SHARED_FRACTION = 0.5
_LISTED_METRICS = ("best_f1", "average_precision")


def describe_run(run: Run, default_run: Run) -> list[dict[str, Any]]:
    """Return a section for each formula. `default_run` is `run` without a user's selection."""
    return [
        _describe_formula(outcome)
        | _describe_front(default_run.outcomes[length])
        | _describe_comparison(run, length)
        for length, outcome in run.outcomes.items()
    ]


def compare_runs(
    runs: Mapping[int, Run], test_rows: pd.DataFrame, candidates: CandidateList
) -> dict[str, Any]:
    """Evaluate `runs` on the test rows that none has learnt from. The first runs take precedence.

    A run that cannot be evaluated on those rows gets a note instead of metrics.
    """
    shared_rows = test_rows
    results: dict[int, dict[str, Any]] = {}
    comparable_runs = {}
    for run_id, run in runs.items():
        unseen_rows = shared_rows[~_find_seen_rows(run, shared_rows, candidates)]
        if not _has_both_classes(test_rows):
            results[run_id] = {"note": "too few test rows"}
        elif not run.settings.joint and len(group_by_length(test_rows)) > 1:
            results[run_id] = {"note": "not comparable: it ranks each length separately"}
        elif not _has_both_classes(unseen_rows) or (
            len(unseen_rows) < _MIN_SHARED_FRACTION * len(test_rows)
        ):
            results[run_id] = {"note": "not comparable: it has learnt from these test rows"}
        else:
            shared_rows = unseen_rows
            comparable_runs[str(run_id)] = run
    if comparable_runs:
        for name, result in evaluate_runs(comparable_runs, shared_rows).items():
            metrics = result.to_dict()["metrics"]
            results[int(name)] = {"metrics": metrics or None, "note": result.reason}
    return {
        "results": results,
        "row_count": len(shared_rows) if comparable_runs else 0,
        "descriptions": collect_descriptions(_LISTED_METRICS),
    }


def _describe_formula(outcome: LengthResult) -> dict[str, Any]:
    entry = outcome.chosen()
    return {
        "length": outcome.length,
        "formula": entry.text,
        "size": entry.size,
        "terms": build_term_grid(compute_terms(outcome, entry.formula)).rows,
        "terminal_descriptions": collect_descriptions(entry.formula.terminals, outcome.length),
        "training_count": int((~outcome.has_role(TEST)).sum()),
    }


def _describe_front(outcome: LengthResult) -> dict[str, Any]:
    compute_quality = outcome.settings.compute_quality
    return {
        "default_size": outcome.chosen().size,
        "prior_note": format_prior_note(outcome.prior_weight),
        "front": [
            {"size": entry.size, "quality": compute_quality(*entry.validation), "text": entry.text}
            for entry in outcome.front()
        ],
    }


def _describe_comparison(run: Run, length: int) -> dict[str, Any]:
    with suppress(NoTestRowsError):
        if run.settings.test:
            comparison = compare(run, length=length, k=_PRECISION_CUTOFF)
            grid = build_metrics_grid(comparison)
            names = [row[0] for row in grid.rows]
            return {
                "comparison": {
                    "verdict": comparison.verdict,
                    "summary": format_verdict(comparison),
                    "headers": grid.headers[:2],
                    "rows": [row[:2] for row in grid.rows],
                    "descriptions": collect_descriptions([*grid.headers, *names], length),
                }
            }
    return {"comparison": None}


def _find_seen_rows(run: Run, rows: pd.DataFrame, candidates: CandidateList) -> pd.Series[bool]:
    """Return which `rows` share a last word with a non-test row, by its old or current lemmas."""
    training_rows = pd.concat(
        outcome.rows[~outcome.has_role(TEST)] for outcome in run.outcomes.values()
    )
    ngrams = [*training_rows["ngram"], *map(candidates.find_ngram, list_terms(training_rows))]
    return get_last_words(rows).isin(get_last_words(pd.DataFrame({"ngram": ngrams})))


def _has_both_classes(rows: pd.DataFrame) -> bool:
    positive_count = int(rows["label"].sum())
    return min(positive_count, len(rows) - positive_count) >= MIN_CLASS_SIZE_WITH_TEST
