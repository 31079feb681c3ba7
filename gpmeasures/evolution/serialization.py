"""The format of a saved run: a directory with `run.json` and `rows.parquet`."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow

from gpmeasures.dataset.splits import MAIN_SPLIT
from gpmeasures.errors import FormatVersionError, GpmeasuresError, check_format_version
from gpmeasures.evolution.pareto import ScoredFormula
from gpmeasures.evolution.run import COEFFICIENT_COLUMN, Run
from gpmeasures.evolution.settings import Settings
from gpmeasures.evolution.state import (
    GenerationRecord,
    SearchId,
    SearchState,
    SearchStatistics,
    SelectionResult,
    SplitId,
)
from gpmeasures.io.atomic import check_directory_empty, lock_directory, write_atomically, write_text
from gpmeasures.io.table_writer import serialize_batches
from gpmeasures.tasks.base import Task

FORMAT_NAME = "gpmeasures run"
FORMAT_VERSION = 3
RECORD_FILE_NAME = "run.json"
ROWS_FILE_NAME = "rows.parquet"
#: The keys of "settings" in run.json. A new key needs a new format version.
_SETTINGS_KEYS = (
    *("preset", "seed", "split_seed", "objective", "population", "generations", "patience"),
    *("max_size", "runs", "parsimony", "precision_weight", "mutation_rate", "operators"),
    *("classic_seeds", "sum_steps", "seed_formulas", "counts_only", "lexical", "terminals"),
    *("stop_words", "validation_share", "test", "folds", "joint", "embeddings", "embedding_model"),
)

type RunSource = Run | str | PathLike[str]


def save_run(run: Run, folder: str | PathLike[str], overwrite: bool = False) -> None:
    """Save a run, so that `load_run` can open it and `evolve` can resume it.

    Args:
        run: The run, which may be unfinished.
        folder: The output directory, which must be new or empty unless it holds a run.
        overwrite: Whether to replace a run in that directory.
    """
    directory = Path(folder)
    with lock_directory(directory):
        check_output_directory(directory, overwrite)
        # Both files are complete before an existing run is modified, in case the disk is full.
        # The rows are renamed last, so a crash never pairs one run's record with another's rows.
        with (
            write_atomically(directory / ROWS_FILE_NAME) as rows_path,
            write_atomically(directory / RECORD_FILE_NAME) as record_path,
        ):
            serialize_batches([run.rows], rows_path)
            record_path.write_text(_serialize_run(run), "utf-8")
            (directory / ROWS_FILE_NAME).unlink(missing_ok=True)


def load_run(source: RunSource) -> Run:
    """Load a saved run.

    Args:
        source: The run's directory. A `Run` is returned unchanged.
    """
    if isinstance(source, Run):
        return source
    directory = Path(source)
    if not is_run_directory(directory):
        raise GpmeasuresError(
            f"{directory} is not a run: it needs {RECORD_FILE_NAME} and {ROWS_FILE_NAME}"
        )
    try:
        record = json.loads((directory / RECORD_FILE_NAME).read_bytes())
        check_format_version(directory, record["version"], FORMAT_VERSION)
        return _deserialize_run(record, pd.read_parquet(directory / ROWS_FILE_NAME))
    except FormatVersionError:
        raise
    except (ValueError, KeyError, TypeError, OSError, pyarrow.ArrowException) as error:
        raise GpmeasuresError(f"{directory}: the run is damaged ({error!r})") from None


def save_checkpoint(run: Run, directory: Path) -> None:
    """Update run.json in a `directory` to which `save_run` has saved `run`."""
    write_text(directory / RECORD_FILE_NAME, _serialize_run(run))


def is_run_directory(directory: Path) -> bool:
    """Return whether `directory` has both files of a run."""
    return (directory / RECORD_FILE_NAME).is_file() and (directory / ROWS_FILE_NAME).is_file()


def check_output_directory(directory: Path, overwrite: bool) -> None:
    """Raise if `directory` contains files other than a run, or a run unless `overwrite` is set."""
    record = (
        (directory / RECORD_FILE_NAME).read_bytes()
        if (directory / RECORD_FILE_NAME).is_file()
        else b""
    )
    if FORMAT_NAME.encode() not in record:
        check_directory_empty(directory)
    # A record with neither rows nor searches is from a process that was killed while it started.
    elif not overwrite and (is_run_directory(directory) or b'"searches": []' not in record):
        raise GpmeasuresError(
            f"{directory} already holds a run; pass `resume`, `overwrite` or another directory"
        )


@contextmanager
def reserve_run_directory() -> Iterator[Path]:
    """Create the first of `run`, `run-2`, ... that does not exist. It is removed if left empty."""
    for number in count(1):
        directory = Path("run" if number == 1 else f"run-{number}")
        with suppress(FileExistsError):
            directory.mkdir()
            break
    try:
        yield directory
    finally:
        with suppress(OSError):
            directory.rmdir()


def _serialize_run(run: Run) -> str:
    record = {
        "format": FORMAT_NAME,
        "version": FORMAT_VERSION,
        "settings": {key: getattr(run.settings, key) for key in _SETTINGS_KEYS},
        "conclusions": [
            _serialize_selection(run.selections[key]) for key in sorted(run.selections, key=str)
        ],
        "searches": [_serialize_state(run.states[key]) for key in sorted(run.states, key=str)],
    }
    return json.dumps(record, ensure_ascii=False) + "\n"


def _deserialize_run(record: Any, rows: pd.DataFrame) -> Run:
    if MAIN_SPLIT not in rows:
        raise KeyError(MAIN_SPLIT)
    if record["version"] == 1:
        record["settings"]["split_seed"] = record["settings"]["seed"]
    if record["version"] < 3:
        record["settings"]["joint"] = False
    settings = Settings(**record["settings"])
    if settings.lexical and COEFFICIENT_COLUMN not in rows:
        raise KeyError(COEFFICIENT_COLUMN)
    task = settings.resolved_objective.task
    states = [_deserialize_state(item, task) for item in record["searches"]]
    selections = [_deserialize_selection(item, task) for item in record["conclusions"]]
    return Run(
        settings,
        rows,
        {state.search_id: state for state in states},
        {selection.split_id: selection for selection in selections},
    )


def _serialize_state(state: SearchState) -> dict[str, Any]:
    return {
        "name": str(state.search_id),
        "population": state.population,
        "front": [_serialize_entry(entry) for entry in state.front],
        "history": [[item.training, item.validation, item.size] for item in state.history],
        "stalled": state.stall_count,
        "effort": [state.statistics.evaluations, state.statistics.nodes, state.statistics.seconds],
    }


def _deserialize_state(record: Any, task: Task) -> SearchState:
    evaluation_count, node_count, seconds = record["effort"]
    return SearchState(
        search_id=SearchId.from_text(str(record["name"])),
        # Format 1 has the metrics in place of the fitness. They give only the initial order.
        population=tuple((str(item[0]), float(item[1])) for item in record["population"]),
        front=tuple(_deserialize_entry(entry, task) for entry in record["front"]),
        history=tuple(
            GenerationRecord(training=training, validation=validation, size=size)
            for training, validation, size in record["history"]
        ),
        stall_count=record["stalled"],
        statistics=SearchStatistics(
            evaluations=evaluation_count, nodes=node_count, seconds=seconds
        ),
    )


def _serialize_selection(selection: SelectionResult) -> dict[str, Any]:
    return {
        "name": str(selection.split_id),
        "chosen": _serialize_entry(selection.selected),
        "front": [_serialize_entry(entry) for entry in selection.front],
        "before_refit": selection.before_refit and _serialize_entry(selection.before_refit),
    }


def _deserialize_selection(record: Any, task: Task) -> SelectionResult:
    return SelectionResult(
        split_id=SplitId.from_text(str(record["name"])),
        selected=_deserialize_entry(record["chosen"], task),
        front=tuple(_deserialize_entry(entry, task) for entry in record["front"]),
        before_refit=record["before_refit"] and _deserialize_entry(record["before_refit"], task),
    )


def _serialize_entry(entry: ScoredFormula) -> dict[str, Any]:
    """Return a record whose metrics are in the order of the task's `search_metric_names`."""
    return {
        "text": entry.text,
        "size": entry.size,
        "training": list(entry.training),
        "validation": list(entry.validation),
    }


def _deserialize_entry(record: Any, task: Task) -> ScoredFormula:
    return ScoredFormula(
        text=record["text"],
        size=record["size"],
        training=task.search_metrics(*record["training"]),
        validation=task.search_metrics(*record["validation"]),
    )
