"""Progress displays on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

lazy from rich.console import Console
lazy from rich.live import Live
lazy from rich.text import Text

lazy from gpmeasures.evolution.run import Run
lazy from gpmeasures.evolution.runner import ProgressCallback
lazy from gpmeasures.evolution.state import SearchState, is_finished

#: The minimum time between two progress lines in a log, and on a terminal.
_LOG_INTERVAL_SECONDS = 5.0
_TERMINAL_INTERVAL_SECONDS = 0.5


@contextmanager
def open_search_progress() -> Iterator[ProgressCallback]:
    """Yield a callback that shows a live line per search, and keeps it once the search ends."""
    console = Console(stderr=True, soft_wrap=True)
    initial_text = Text("Starting (the first run compiles for a few seconds)")
    live = Live(initial_text, console=console, transient=True, redirect_stdout=False)
    active_lines: dict[str, str] = {}
    logged_at = 0.0

    def report_progress(run: Run, state: SearchState) -> None:
        nonlocal logged_at
        active_lines[str(state.search_id)] = _format_search_line(run, state)
        if is_finished(state, run.settings):
            console.print(Text(active_lines.pop(str(state.search_id))))
        elif not console.is_interactive and time.monotonic() - logged_at > _LOG_INTERVAL_SECONDS:
            console.print(Text(active_lines[str(state.search_id)]))
            logged_at = time.monotonic()
        live.update(Text("\n".join(active_lines.values())))

    with live if console.is_interactive else nullcontext():
        yield report_progress


@contextmanager
def open_stage_progress(quiet: bool) -> Iterator[Callable[[str, int, int | None], None] | None]:
    """Yield a rate-limited callback that prints the current stage, or None if `quiet`."""
    is_terminal = sys.stderr.isatty()
    interval = _TERMINAL_INTERVAL_SECONDS if is_terminal else _LOG_INTERVAL_SECONDS
    printed_at = time.monotonic()
    erase_width = 0

    def report_progress(stage: str, completed: int, total: int | None) -> None:
        nonlocal printed_at, erase_width
        if time.monotonic() - printed_at > interval:
            line = _format_stage_line(stage, completed, total)
            end = "\r" if is_terminal else "\n"
            print(line.ljust(erase_width), end=end, file=sys.stderr, flush=True)
            printed_at = time.monotonic()
            erase_width = len(line) if is_terminal else 0

    try:
        yield None if quiet else report_progress
    finally:
        if erase_width:
            print(" " * erase_width, end="\r", file=sys.stderr)


def _format_search_line(run: Run, state: SearchState) -> str:
    length, number = state.search_id.length, state.search_id.index + 1
    fold = state.search_id.split.rpartition("_")[2]
    prefix = f"{length}-grams " if len(run.outcomes) > 1 else ""
    prefix += f"fold {fold} " if fold.isdigit() else ""
    latest = state.history[-1]
    return (
        f"{prefix}search {number}/{run.settings.runs}  generation {len(state.history) - 1:>3}  "
        f"training {latest.training:.3f}  validation {latest.validation:.3f}  size {latest.size}"
    )


def _format_stage_line(stage: str, completed: int, total: int | None) -> str:
    if total:
        return f"{stage} {completed / total:.0%}"
    return f"{stage} {completed:,}" if completed else stage
