"""Creating, running and resuming a run."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import closing, nullcontext
from dataclasses import asdict, replace
from functools import partial
from operator import call
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from gpmeasures.dataset import cells
from gpmeasures.dataset.joint import ALL_LENGTHS
from gpmeasures.dataset.labels import (
    check_inclusion_probabilities,
    compute_group_ids,
    split_annotated_rows_by_length,
)
from gpmeasures.dataset.schema import OVERRIDABLE_COLUMNS, STANDARD_COLUMNS, is_translation_table
from gpmeasures.dataset.splits import (
    MAIN_SPLIT,
    TRAINING,
    VALIDATION,
    TooFewClustersError,
    TooFewLabelsError,
    draw_splits,
)
from gpmeasures.dataset.terminals import drop_incomplete_statistics
from gpmeasures.errors import GpmeasuresError, warn
from gpmeasures.evolution import serialization
from gpmeasures.evolution.problem import Problem, build_problem, make_terminal_reader
from gpmeasures.evolution.run import Run, fit_terminals
from gpmeasures.evolution.settings import Settings, SettingsKeywords, drop_unset_options
from gpmeasures.evolution.state import SearchState, SelectionResult, SplitId, is_finished
from gpmeasures.evolution.worker import advance_search, run_model_selection
from gpmeasures.io.annotations import AnnotationParser, Sheet, join_judgements
from gpmeasures.io.atomic import lock_directory
from gpmeasures.io.outputs import check_not_input
from gpmeasures.io.provenance import get_counting_options, set_counting_options
from gpmeasures.io.table_reader import TableSources, load_table, sample_table
from gpmeasures.measures.lexical import LABEL_SIMILARITY
from gpmeasures.parallel import (
    TaskArguments,
    map_tasks,
    override_interrupt_handler,
    resolve_job_count,
)
from gpmeasures.tasks import resolve_objective


def evolve(
    table: TableSources | None = None,
    *,
    labels: Sheet | Sequence[Sheet] | None = None,
    verdicts: str | None = None,
    empty_is_no: bool = False,
    encoding: str = "utf-8",
    output: str | PathLike[str] | None = None,
    repeat: serialization.RunSource | None = None,
    resume: bool = False,
    overwrite: bool = False,
    jobs: int = 1,
    progress: ProgressCallback | None = None,
    **settings: Unpack[SettingsKeywords],
) -> Run:
    """Evolve a formula for each n-gram length in the labelled rows of `table`.

    With `joint`, or if a length has too few labels, one formula ranks all lengths.

    Args:
        table: A data frame or a path, or a list of them. None selects the embedded sample.
        labels: Annotation sheets, whose labels or ratings replace those of `table`.
        verdicts: The sheets' words for yes and no, as in "da/ne".
        empty_is_no: Whether an empty label in a sheet means no.
        encoding: The text encoding of the sheets.
        output: The directory in which the run is saved, with a checkpoint every second.
        repeat: A run or its directory, to evolve again from its stored rows, splits and settings.
            It replaces `table` and `labels`. Any `settings` must equal the stored ones.
        resume: Whether to continue the run in `output`, with the same result as if uninterrupted.
        overwrite: Whether to replace a run in `output`.
        jobs: The number of worker processes. It does not affect the result.
        progress: A function that is called with the run and a search's state after each update.
        **settings: The fields of `Settings`. Those that are omitted come from the preset.

    Returns:
        The finished run. Ctrl-C raises `Interrupted`, whose `run` is the partial result.
    """
    directory = None if output is None else Path(output)
    jobs = resolve_job_count(jobs)
    if resume and overwrite:
        raise GpmeasuresError("pass either `resume` or `overwrite`, not both")
    if resume and not directory:
        raise GpmeasuresError("`resume` needs the run's directory as `output`")
    if repeat is not None and (table is not None or labels is not None or resume):
        raise GpmeasuresError(
            "`repeat` starts from stored rows; omit the table, `labels` and `resume`"
        )
    if directory and overwrite:
        check_not_input(directory / serialization.ROWS_FILE_NAME, [table, labels])
    if labels is not None:
        parser = AnnotationParser(verdicts, empty_is_no, encoding)
        table = join_judgements(_load_rows(table), labels, parser)
    elif verdicts or empty_is_no:
        raise GpmeasuresError("`verdicts` and `empty_is_no` apply only to the sheets of `labels`")
    with lock_directory(directory) if directory else nullcontext():
        if resume and directory and serialization.is_run_directory(directory):
            scheduler = Scheduler(
                _load_resumable_run(directory, table, drop_unset_options(settings))
            )
        elif resume and table is None and not settings:
            raise GpmeasuresError(f"{directory} holds no run to resume")
        else:
            if directory:
                serialization.check_output_directory(directory, overwrite)
            if repeat is None:
                run = create_run(table, Settings.from_preset(**settings))
            else:
                run = _create_repeated_run(repeat, drop_unset_options(settings))
            # This validates the run, so it must precede overwriting an existing one.
            scheduler = Scheduler(run)
            if directory:
                serialization.save_run(scheduler.run, directory, overwrite)
        scheduler.run_tasks(directory, jobs, progress)
    return scheduler.run


def create_run(table: TableSources | None, settings: Settings, allow_folds: bool = True) -> Run:
    """Return a run that has not started, with its settings resolved and its rows split."""
    rows = _load_rows(table)
    counting_options = get_counting_options(rows)
    settings = replace(settings, objective=resolve_objective(rows, settings.objective))
    rows = rows.drop(columns=[name for name in rows.columns if name.startswith(MAIN_SPLIT)])
    if LABEL_SIMILARITY not in settings.terminals:
        # The output of `extract` has this column, from a model that may have seen the test labels.
        rows = rows.drop(columns=LABEL_SIMILARITY, errors="ignore")
    # This raises if one of the user's terminals is missing or invalid.
    make_terminal_reader(settings).read_values(rows, settings.terminals)
    custom_terminals = [
        name
        for name in settings.terminals
        if name not in STANDARD_COLUMNS or name in OVERRIDABLE_COLUMNS
    ]
    rows = rows.assign(**{name: cells.parse_numbers(rows, name) for name in custom_terminals})
    fold_count = settings.folds if allow_folds else 0
    if settings.joint and is_translation_table(rows):
        raise GpmeasuresError("`joint` is for n-grams, but the table has translations")
    rows_by_length = split_annotated_rows_by_length(rows, settings.resolved_objective.column)
    tables = _split_tables(
        {length: drop_incomplete_statistics(rows) for length, rows in rows_by_length.items()},
        settings,
        fold_count,
    )
    settings = replace(settings, joint=ALL_LENGTHS in tables)
    for rows in tables.values():
        check_inclusion_probabilities(rows)
    rows = pd.concat([fit_terminals(rows, settings) for rows in tables.values()], ignore_index=True)
    return Run(settings, set_counting_options(rows, counting_options))


def _split_tables(
    tables: dict[int, pd.DataFrame], settings: Settings, fold_count: int | None
) -> dict[int, pd.DataFrame]:
    """Return the rows of each formula with their splits: by length, or under `ALL_LENGTHS`."""
    reason = None
    if not settings.joint:
        try:
            return {
                length: _split_rows(rows, length, settings, fold_count)
                for length, rows in tables.items()
            }
        except TooFewLabelsError as error:
            if settings.joint is not None or len(tables) == 1:
                raise
            reason = str(error).partition("; ")[0]
    rows = _split_rows(pd.concat(tables.values()), ALL_LENGTHS, settings, fold_count)
    if reason:
        warn(f"evolving one formula for all lengths, as with `joint` ({reason})")
    return {ALL_LENGTHS: rows}


def _create_repeated_run(source: serialization.RunSource, options: dict[str, Any]) -> Run:
    """Return an unstarted copy of the run `source`. `options` must match its settings."""
    run = serialization.load_run(source)
    saved_values = asdict(run.settings)
    for name, value in asdict(Settings.from_preset(**saved_values | options)).items():
        if value != saved_values[name]:
            raise GpmeasuresError(
                f"`repeat` uses the run's stored `{name}={saved_values[name]!r}`; omit `{name}`"
            )
    return Run(run.settings, run.rows)


def _load_rows(table: TableSources | None) -> pd.DataFrame:
    return sample_table() if table is None else load_table(table)


def _split_rows(
    rows: pd.DataFrame, length: int, settings: Settings, fold_count: int | None
) -> pd.DataFrame:
    """Return `rows`, indexed from 0, with a column for each split."""
    task = settings.resolved_objective.task
    rows = rows.reset_index(drop=True)
    split_clusters = partial(
        draw_splits,
        rows,
        task.column,
        length=length,
        seed=settings.split_seed,
        validation_share=settings.validation_share,
        test=settings.test,
        fold_count=fold_count,
    )
    try:
        return rows.join(split_clusters(task.compute_split_cluster_ids(rows, settings.test)))
    except TooFewClustersError:
        # Competing groups can link nearly all last words into one cluster. `compare` then excludes
        # the test rows that share a last word with a training row.
        return rows.join(split_clusters(compute_group_ids(rows)))


def _load_resumable_run(
    directory: Path, table: TableSources | None, options: dict[str, Any]
) -> Run:
    """Return the saved run. `table` and `options` must match it, except for `generations`."""
    run = serialization.load_run(directory)
    saved_values = asdict(run.settings)
    settings = Settings.from_preset(**saved_values | options)
    last_generation = max((len(state.history) - 1 for state in run.states.values()), default=0)
    for name, value in asdict(settings).items():
        is_extension = name == "generations" and (value is None or value >= last_generation)
        if value != saved_values[name] and not is_extension:
            raise GpmeasuresError(
                f"{directory} was started with `{name}={saved_values[name]!r}`, "
                f"and cannot be resumed with `{name}={value!r}`"
            )
    if table is not None:
        rows = create_run(table, settings).rows
        columns = [name for name in rows if name in (*STANDARD_COLUMNS, *settings.terminals)]
        if not rows[columns].astype("str").equals(run.rows.filter(columns).astype("str")):
            raise GpmeasuresError(f"{directory} was started on other rows; resume it with no table")
    return replace(run, settings=settings)


#: The duration of one task of a search. Each task has to deserialize the population.
SLICE_SECONDS = 0.3
CHECKPOINT_SECONDS = 1.0

type ProgressCallback = Callable[[Run, SearchState], None]


class Interrupted(KeyboardInterrupt):
    """A run was stopped by Ctrl-C or cancelled. The attribute `run` holds the partial result."""

    def __init__(self, run: Run) -> None:
        super().__init__("the run was interrupted; this exception's `run` holds the partial result")
        self.run = run


class Scheduler:
    """A queue of the pending tasks of `run`, whose results it records in `run`.

    The constructor builds every problem, so it raises for invalid rows or seeds.
    """

    def __init__(self, run: Run) -> None:
        self.run = run
        self.tasks: deque[TaskArguments] = deque()
        self.problems: dict[SplitId, Problem] = {}
        split_ids = [
            SplitId(length, split)
            for length, outcome in run.outcomes.items()
            for split in outcome.splits
        ]
        # The main splits come first, so that an interrupted run has its formulas early.
        for split_id in sorted(split_ids, key=lambda split_id: split_id.split != MAIN_SPLIT):
            self._enqueue_split(split_id)

    def run_tasks(
        self,
        directory: Path | None,
        jobs: int,
        progress: ProgressCallback | None,
        interruptible: bool = True,
        cancel_event: threading.Event | None = None,
    ) -> None:
        """Run all tasks on `jobs` processes, saving checkpoints in `directory` if it is given.

        Raise Interrupted at the end of a slice after Ctrl-C, or once `cancel_event` is set.
        Unless `interruptible`, the caller's SIGINT handler is kept, as a worker requires.
        """
        interrupt_count = 0

        def handle_interrupt(*_: object) -> None:
            # The first Ctrl-C is deferred, since Numba can discard an exception raised inside it.
            nonlocal interrupt_count
            interrupt_count += 1
            if interrupt_count > 1:
                raise KeyboardInterrupt

        checkpoint_time = 0.0
        try:
            with (
                override_interrupt_handler(handle_interrupt) if interruptible else nullcontext(),
                closing(map_tasks(call, self.tasks, jobs)) as results,
            ):
                for result in results:
                    if isinstance(result, SelectionResult):
                        self.run.selections[result.split_id] = result
                    else:
                        self._record_state(result, jobs)
                    if directory and time.monotonic() - checkpoint_time > CHECKPOINT_SECONDS:
                        serialization.save_checkpoint(self.run, directory)
                        checkpoint_time = time.monotonic()
                    if progress and isinstance(result, SearchState):
                        progress(self.run, result)
                    if interrupt_count or (cancel_event and cancel_event.is_set()):
                        raise Interrupted(self.run)
        except KeyboardInterrupt:
            raise Interrupted(self.run) from None
        finally:
            if directory:
                serialization.save_checkpoint(self.run, directory)

    def _enqueue_split(self, split_id: SplitId) -> None:
        length, split = split_id
        outcome, settings = self.run.outcome(length), self.run.settings
        rows = outcome.get_split_rows(split)
        training = rows[outcome.has_role(TRAINING, split)]
        validation = rows[outcome.has_role(VALIDATION, split)]
        problem = build_problem(training, validation, length, settings)
        self.problems[split_id] = problem
        states = outcome.list_search_states(split)
        if unfinished := [state for state in states if not is_finished(state, settings)]:
            self.tasks += [(advance_search, problem, state, SLICE_SECONDS) for state in unfinished]
            # A run that is resumed with more generations has an outdated selection.
            self.run.selections.pop(split_id, None)
        elif split_id not in self.run.selections:
            self.tasks.append((run_model_selection, problem, split_id, states))

    def _record_state(self, state: SearchState, jobs: int) -> None:
        settings, split_id = self.run.settings, state.search_id.split_id
        problem = self.problems[split_id]
        if not is_finished(state, settings):
            # Interleaving more searches than workers keeps all workers busy until the end.
            self.tasks.insert(2 * (jobs - 1), (advance_search, problem, state, SLICE_SECONDS))
        self.run.states[state.search_id] = state
        states = self.run.outcome(split_id.length).list_search_states(split_id.split)
        if all(is_finished(split_state, settings) for split_state in states):
            self.tasks.appendleft((run_model_selection, problem, split_id, states))
