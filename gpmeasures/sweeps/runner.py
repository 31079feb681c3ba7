"""Execution and storage of a sweep. Only the parent process reads and writes files."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gpmeasures.dataset.joint import compute_length_mask
from gpmeasures.dataset.schema import group_by_length
from gpmeasures.dataset.splits import MAIN_SPLIT, TEST
from gpmeasures.errors import FormatVersionError, GpmeasuresError, check_format_version
from gpmeasures.evolution.problem import make_terminal_reader, read_targets
from gpmeasures.evolution.run import Run, fit_terminals
from gpmeasures.evolution.runner import Scheduler, create_run
from gpmeasures.evolution.serialization import RECORD_FILE_NAME, ROWS_FILE_NAME, save_run
from gpmeasures.evolution.settings import Settings
from gpmeasures.io.atomic import check_directory_empty, lock_directory, write_text
from gpmeasures.io.outputs import check_not_input
from gpmeasures.io.table_reader import TableSources, ValidatedTable, load_table, sample_table
from gpmeasures.io.table_writer import write_stored_table
from gpmeasures.measures.scoring import score_rows
from gpmeasures.parallel import map_tasks, resolve_job_count
from gpmeasures.sweeps.plan import Plan, PlanSource
from gpmeasures.sweeps.summary import Sweep
from gpmeasures.tasks import OBJECTIVES

FORMAT_NAME = "gpmeasures sweep"
FORMAT_VERSION = 2
PLAN_FILE = "sweep.json"
RESULTS_FILE = "results.tsv"
RUN_RESULT_FILE = "result.json"


def sweep(
    plan: PlanSource,
    table: TableSources | None = None,
    *,
    output: str | PathLike[str],
    length: int | None = None,
    overwrite: bool = False,
    jobs: int = 1,
    cluster: str | None = None,
    progress: Callable[[str, int, int | None], None] | None = None,
) -> Sweep:
    """Execute the runs of a plan that are not yet in `output`, and summarize all of them.

    Args:
        plan: The path of a TOML plan file, or a dictionary with the same keys.
        table: The labelled or rated rows. The default is the sample table.
        output: The sweep directory. A sweep in it is resumed; only `runs` may have increased.
        length: The n-gram length, if the table has several and the sweep is not `joint`.
        overwrite: Whether to replace the sweep in `output` instead of resuming it.
        jobs: The number of worker processes. It does not affect the results.
        cluster: The address of a Dask scheduler. It does not affect the results.
        progress: Called after each run with a stage name, the finished count and the total.
    """
    directory = Path(output)
    sweep_plan = Plan.from_source(plan)
    if overwrite:
        for path in directory.rglob(ROWS_FILE_NAME):
            check_not_input(path, table)
    with lock_directory(directory):
        if sweep_plan.split_seed is None:
            is_resumed = (directory / PLAN_FILE).exists() and not overwrite
            split_seed = _load_plan(directory).split_seed if is_resumed else 0
            sweep_plan = replace(sweep_plan, split_seed=split_seed)
        # All runs share one split, so that their metrics are comparable.
        settings = replace(sweep_plan.sample_settings(0), lexical=False)
        template = create_run(_select_length(table, length), settings, allow_folds=False)
        # The lexical model is fitted after balancing. A run without `lexical` ignores its columns.
        rows = fit_terminals(
            _select_rows(template, sweep_plan),
            replace(template.settings, lexical=sweep_plan.allows_lexical),
        )
        _prepare_directory(directory, sweep_plan, rows, overwrite)
        pending_numbers = [
            number
            for number in range(1, sweep_plan.runs + 1)
            if not _get_result_path(directory, number).exists()
        ]
        resolved: dict[str, Any] = {
            name: getattr(template.settings, name) for name in ("objective", "joint")
        }
        tasks = (
            (number, replace(sweep_plan.sample_settings(number), **resolved), rows)
            for number in pending_numbers
        )
        job_count = min(resolve_job_count(jobs), len(pending_numbers))
        finished_count = sweep_plan.runs - len(pending_numbers)
        for number, run, result in map_tasks(_execute_run, tasks, job_count, cluster=cluster):
            save_run(replace(run, rows=rows), get_run_directory(directory, number), overwrite=True)
            write_text(_get_result_path(directory, number), json.dumps(result, ensure_ascii=False))
            finished_count += 1
            if progress:
                progress("Runs", finished_count, sweep_plan.runs)
        summary = load_sweep(directory)
        write_stored_table(summary.results, directory / RESULTS_FILE)
    return summary


def load_sweep(source: str | PathLike[str]) -> Sweep:
    """Return the summary of the finished runs of a stored sweep.

    Args:
        source: The sweep directory.
    """
    directory = Path(source)
    plan = _load_plan(directory)
    records = []
    for number in range(1, plan.runs + 1):
        if not (path := _get_result_path(directory, number)).exists():
            continue
        try:
            result = json.loads(path.read_bytes())
        except ValueError:
            raise GpmeasuresError(f"{path} is damaged; remove it to repeat that run") from None
        settings = plan.sample_settings(number)
        record: dict[str, Any] = {"run": number}
        for name in plan.varied_settings:
            value = getattr(settings, name)
            record[name] = " ".join(value) if isinstance(value, tuple) else value
        records.append(record | result)
    if not records:
        raise GpmeasuresError(f"{directory} has no finished run")
    return Sweep(plan, pd.DataFrame(records), directory)


def get_run_directory(directory: Path, run_number: int) -> Path:
    """Return the directory of one run of the sweep in `directory`."""
    return directory / "runs" / str(run_number)


def _get_result_path(directory: Path, run_number: int) -> Path:
    return get_run_directory(directory, run_number) / RUN_RESULT_FILE


def _load_plan(directory: Path) -> Plan:
    try:
        record = json.loads((directory / PLAN_FILE).read_bytes())
        check_format_version(directory, record["version"], FORMAT_VERSION)
        if record["version"] == 1:
            record["plan"]["split_seed"] = record["plan"]["seed"]
        return Plan.from_source({**record["plan"]})
    except FormatVersionError:
        raise
    except (ValueError, KeyError, TypeError, OSError) as error:
        raise GpmeasuresError(f"{directory} is not a sweep, or is damaged ({error!r})") from None


def _select_length(table: TableSources | None, length: int | None) -> TableSources | None:
    """Return the rows of `length` words, so that no other length affects the sweep."""
    if not length:
        return table
    rows = sample_table() if table is None else load_table(table)
    if not (mask := compute_length_mask(rows, length)).any():
        lengths = list(group_by_length(rows))
        raise GpmeasuresError(f"a sweep takes one length; set `length` to one of {lengths}")
    return ValidatedTable(rows[mask])


def _select_rows(template: Run, plan: Plan) -> pd.DataFrame:
    """Return the rows of the run's one formula, subsampled if the plan has `balanced`."""
    if len(template.outcomes) > 1:
        raise GpmeasuresError(
            f"a sweep takes one length; set `length` to one of {template.lengths}, "
            "or set joint = true under [settings]"
        )
    rows = template.rows
    if plan.balanced:
        if not template.settings.resolved_objective.task.supports_balancing:
            names = [name for name, item in OBJECTIVES.items() if item.task.supports_balancing]
            raise GpmeasuresError(f"balanced is for the objectives {' and '.join(names)}")
        rows = _balance_classes(rows, plan.balanced, plan.split_seed)
    return rows.reset_index(drop=True)


def _balance_classes(rows: pd.DataFrame, class_size: int, seed: int | None) -> pd.DataFrame:
    """Sample `class_size` rows per label in each split; for test rows, as many as possible."""
    samples = []
    for role, split_rows in rows.groupby(MAIN_SPLIT):
        minority_count = int(split_rows["label"].value_counts().min())
        size = minority_count if role == TEST else class_size
        if size > minority_count:
            raise GpmeasuresError(f"{role} has {minority_count} rows of one label, not {size}")
        generator = np.random.default_rng(seed)
        samples.append(split_rows.groupby("label").sample(size, random_state=generator))
    return pd.concat(samples).sort_index()


def _prepare_directory(directory: Path, plan: Plan, rows: pd.DataFrame, overwrite: bool) -> None:
    """Store `plan` and `rows` in `directory`, which must be empty or contain a sweep."""
    if not (directory / PLAN_FILE).exists():
        check_directory_empty(directory)
    elif overwrite:
        _remove_sweep(directory)
    else:
        _check_resumable(directory, plan, rows)
    record = {"format": FORMAT_NAME, "version": FORMAT_VERSION, "plan": plan.to_dict()}
    write_text(directory / PLAN_FILE, json.dumps(record, ensure_ascii=False, indent=2) + "\n")
    if not (directory / ROWS_FILE_NAME).exists():
        write_stored_table(rows, directory / ROWS_FILE_NAME)


def _check_resumable(directory: Path, plan: Plan, rows: pd.DataFrame) -> None:
    """Raise unless the sweep in `directory` has `rows`, and `plan` or a plan with fewer runs."""
    stored_plan = _load_plan(directory)
    # The comparison is of JSON, in which a tuple equals a list.
    stored_json = json.dumps(stored_plan.to_dict() | {"runs": plan.runs}, sort_keys=True)
    if plan.runs < stored_plan.runs or stored_json != json.dumps(plan.to_dict(), sort_keys=True):
        raise GpmeasuresError(f"{directory} has a sweep with another plan; only runs may increase")
    path = directory / ROWS_FILE_NAME
    if path.exists() and not _format_cells(pd.read_parquet(path)).equals(_format_cells(rows)):
        raise GpmeasuresError(f"{directory} has a sweep on other rows")


def _format_cells(rows: pd.DataFrame) -> pd.DataFrame:
    # Stored rows may have empty columns that belong to the table's other lengths.
    return rows.dropna(axis="columns", how="all").astype("str")


def _remove_sweep(directory: Path) -> None:
    """Remove the files of a sweep and its runs, and keep all other files."""
    for run_directory in (directory / "runs").glob("*/"):
        for name in (RUN_RESULT_FILE, RECORD_FILE_NAME, ROWS_FILE_NAME):
            (run_directory / name).unlink(missing_ok=True)
        with suppress(OSError):
            run_directory.rmdir()
    for name in (RESULTS_FILE, ROWS_FILE_NAME):
        (directory / name).unlink(missing_ok=True)


def _execute_run(
    run_number: int, settings: Settings, rows: pd.DataFrame
) -> tuple[int, Run, dict[str, Any]]:
    """Return `run_number`, the run without the rows that the caller has, and its result.json."""
    run = Run(settings, rows)
    Scheduler(run).run_tasks(None, 1, None, interruptible=False)
    outcome = run.outcome()
    selected = outcome.chosen()
    metrics = {
        "training": selected.training,
        "validation": outcome.get_formula_before_refit().validation,
    }
    if len(test_rows := rows[outcome.has_role(TEST)]):
        scores = score_rows([selected.formula], test_rows, make_terminal_reader(settings))
        metrics["test"] = read_targets(test_rows, settings).compute_metrics(scores)[0].tolist()
    result = {
        f"{role}_{name}": value
        for role, values in metrics.items()
        for name, value in zip(
            settings.resolved_objective.task.search_metric_names, values, strict=True
        )
    }
    result |= {
        "evaluations": outcome.to_dict()["evaluations"],
        "size": selected.size,
        "formula": selected.text,
    }
    return run_number, replace(run, rows=rows[:0]), result
