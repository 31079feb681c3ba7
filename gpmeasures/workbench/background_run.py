"""Evolution in a background thread, which can be monitored and cancelled."""

import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from gpmeasures.errors import GpmeasuresError
from gpmeasures.evolution.run import Run
from gpmeasures.evolution.runner import Interrupted, Scheduler
from gpmeasures.evolution.serialization import save_run
from gpmeasures.evolution.state import SearchState, is_finished
from gpmeasures.io.atomic import lock_directory
from gpmeasures.workbench.database import FINISHED, INTERRUPTED, RUNNING, Project


class BackgroundRun(threading.Thread):
    """A thread that starts a run, or resumes the run `run_id`, and records its state."""

    def __init__(
        self,
        project: Project,
        get_run: Callable[[], Run],
        prepare_results: Callable[[int], None],
        jobs: int,
        run_id: int | None = None,
    ) -> None:
        super().__init__(daemon=True)
        self._project = project
        self._get_run = get_run
        self._prepare_results = prepare_results
        self._jobs = jobs
        self._start_time = time.monotonic()
        self._stage = "Preparing the verdicts"
        self._curves: dict[str, list[tuple[float, float]]] = {}
        self._cancel_event = threading.Event()
        self._unfinished_state = INTERRUPTED
        self.run_id = run_id
        self.error_message = ""

    def cancel_search(self, state: str) -> None:
        """Request that the search end, and that the run be recorded with `state`."""
        self._unfinished_state = state
        self._cancel_event.set()

    def get_progress(self) -> dict[str, Any]:
        return {
            "stage": self._stage,
            "seconds": round(time.monotonic() - self._start_time),
            "is_cancelled": self._cancel_event.is_set(),
            "curves": list(self._curves.values()),
        }

    def run(self) -> None:
        try:
            run = self._get_run()
            if self.run_id is None:
                draw_id = self._project.get_current_draw().id if run.settings.test else None
                self.run_id = self._project.add_run(draw_id)
            self._evolve_run(run, self.run_id)
            if run.finished or self._unfinished_state != INTERRUPTED:
                self._stage = "Testing the formula and ranking the candidates"
                self._prepare_results(self.run_id)
        except (GpmeasuresError, OSError, sqlite3.Error) as error:
            self.error_message = str(error)

    def _evolve_run(self, run: Run, run_id: int) -> None:
        directory = self._project.get_run_directory(run_id)
        self._project.set_run_state(run_id, RUNNING)
        try:
            with lock_directory(directory), suppress(Interrupted):
                if not run.states:
                    save_run(run, directory, overwrite=True)
                self._stage = "Scoring the classic measures for the first generation"
                Scheduler(run).run_tasks(
                    directory, self._jobs, self._record_progress, cancel_event=self._cancel_event
                )
        finally:
            state = FINISHED if run.finished else self._unfinished_state
            self._project.set_run_state(run_id, state)

    def _record_progress(self, run: Run, state: SearchState) -> None:
        # The dictionary is replaced rather than mutated, since request threads read it.
        curve = [(record.training, record.validation) for record in state.history]
        self._curves = self._curves | {str(state.search_id): curve}
        self._stage = (
            "Selecting and refitting the best formula"
            if is_finished(state, run.settings)
            else f"Evolving generation {len(state.history):,}"
        )
