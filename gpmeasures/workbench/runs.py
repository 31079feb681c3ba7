"""Starting, resuming and loading the runs of a project."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np

from gpmeasures.array_types import IntArray
from gpmeasures.errors import GpmeasuresError
from gpmeasures.evolution.run import Run
from gpmeasures.evolution.serialization import RECORD_FILE_NAME, is_run_directory, load_run
from gpmeasures.workbench.active_learning import compute_disagreement
from gpmeasures.workbench.background_run import BackgroundRun
from gpmeasures.workbench.candidates import CandidateList
from gpmeasures.workbench.database import (
    FINISHED,
    INTERRUPTED,
    RUNNING,
    STOPPED,
    Project,
    RunRecord,
)
from gpmeasures.workbench.run_views import describe_run


class RunManager:
    """The runs of a project, at most one of which is active."""

    def __init__(self, project: Project, candidates: CandidateList, jobs: int) -> None:
        self._project = project
        self._candidates = candidates
        self._jobs = jobs
        self._start_lock = threading.Lock()
        self.thread: BackgroundRun | None = None
        self._modification_times: dict[int, int] = {}
        self._load_cached_run = lru_cache(64)(self._load_run)
        self._get_disagreement_order = lru_cache(2)(self._compute_disagreement_order)
        self._describe_cached_run = lru_cache(16)(describe_run)
        for record in project.list_runs():
            if not is_run_directory(project.get_run_directory(record.id)):
                # It was killed before it was saved, or a user has deleted it.
                project.delete_run(record.id)
            elif record.state == RUNNING:
                project.set_run_state(record.id, INTERRUPTED)

    @property
    def active_thread(self) -> BackgroundRun | None:
        thread = self.thread
        return thread if thread and thread.is_alive() else None

    def get_run(self, run_id: int, with_selection: bool = True) -> Run:
        """Return a run that has a formula, by default with the one that a user selected."""
        record = self._get_record(run_id)
        # While a run is resumed, its earlier version stays in use.
        if record.state != RUNNING:
            path = self._project.get_run_directory(run_id) / RECORD_FILE_NAME
            self._modification_times[run_id] = path.stat().st_mtime_ns
        if run_id not in self._modification_times:
            raise GpmeasuresError(f"run {run_id} is in progress; wait until it ends")
        sizes = tuple(record.sizes.items()) if with_selection else ()
        return self._load_cached_run(run_id, sizes, self._modification_times[run_id])

    def describe_run(self, run_id: int) -> dict[str, Any]:
        default_run = self.get_run(run_id, with_selection=False)
        return {"sections": self._describe_cached_run(self.get_run(run_id), default_run)}

    def select_formula(self, run_id: int, length: int, size: int) -> None:
        """Use the formula of `size` nodes from now on. `length` is 0 for a joint run."""
        self.get_run(run_id, with_selection=False).outcome(length).get_formula(size)
        self._project.set_run_sizes(run_id, self._get_record(run_id).sizes | {length: size})

    def get_proposal_order(self) -> IntArray:
        """Return the rows by descending disagreement of the latest usable run's formulas."""
        for record in self._project.list_runs():
            # A run is unusable while it has no formula, or if a recount removed its terminals.
            with suppress(GpmeasuresError):
                return self._get_disagreement_order(self.get_run(record.id, with_selection=False))
        return self._candidates.initial_order

    def start_run(self, get_run: Callable[[], Run], run_id: int | None = None) -> None:
        with self._start_lock:
            if self.active_thread:
                raise GpmeasuresError("a run is in progress; stop it first")
            thread = BackgroundRun(self._project, get_run, self._fill_caches, self._jobs, run_id)
            thread.start()
            self.thread = thread

    def resume_run(self, run_id: int) -> None:
        if self._get_record(run_id).state == FINISHED:
            raise GpmeasuresError(f"run {run_id} has finished; start a new run instead")
        self.start_run(lambda: load_run(self._project.get_run_directory(run_id)), run_id)

    def stop_run(self) -> None:
        """Request that the active run stop, without waiting for it."""
        if self.thread:
            self.thread.cancel_search(STOPPED)

    def cancel_and_join_run(self) -> None:
        if self.thread:
            self.thread.cancel_search(INTERRUPTED)
            self.thread.join()

    def _get_record(self, run_id: int) -> RunRecord:
        for record in self._project.list_runs():
            if record.id == run_id:
                return record
        raise GpmeasuresError(f"there is no run {run_id}")

    def _load_run(
        self, run_id: int, sizes: tuple[tuple[int, int], ...], modification_time: int
    ) -> Run:
        """Load a run. `modification_time` invalidates the cache when the run is resumed."""
        run = load_run(self._project.get_run_directory(run_id))
        for length, outcome in run.outcomes.items():
            try:
                front_sizes = {entry.size for entry in outcome.front()}
            except GpmeasuresError:
                raise GpmeasuresError(f"run {run_id} has no formula yet; resume it") from None
            # The front of a resumed run may have lost the selected size.
            if (size := dict(sizes).get(length)) in front_sizes:
                run = run.select_formula(size, length)
        return run

    def _compute_disagreement_order(self, run: Run) -> IntArray:
        """Rows of a length that `run` has no formula for keep their initial positions."""
        candidates = self._candidates
        disagreements = np.full(len(candidates.rows), np.nan)
        for length in candidates.lengths:
            if run.settings.joint or length in run.outcomes:
                has_length = candidates.row_lengths == length
                rows = candidates.rows[has_length]
                disagreements[has_length] = compute_disagreement(run.outcome(length), rows)
        order = candidates.initial_order.copy()
        is_scored = ~np.isnan(disagreements[order])
        order[is_scored] = np.argsort(-disagreements, kind="stable")[: is_scored.sum()]
        return order

    def _fill_caches(self, run_id: int) -> None:
        # The page reports the error if it requests a result that does not exist.
        with suppress(GpmeasuresError):
            self.describe_run(run_id)
            self._candidates.get_ranking(self.get_run(run_id))
            self.get_proposal_order()
