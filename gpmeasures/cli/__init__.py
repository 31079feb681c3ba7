"""The command line. It imports the library lazily, so that `--help` loads no NumPy or pandas."""

import atexit
import gc
import io
import logging
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import click

from gpmeasures.cli.annotation import agreement, sample, workbench
from gpmeasures.cli.concordance import collocates, concordance
from gpmeasures.cli.corpus import compositionality, count, extract, mark, neighbours
from gpmeasures.cli.evaluation import compare, inspect, measures, report
from gpmeasures.cli.evolution import evolve, sweep
from gpmeasures.cli.explanation import explain
from gpmeasures.cli.flags import replace_parameter_names
from gpmeasures.cli.translation import compounds, translate
from gpmeasures.errors import LOGGER, GpmeasuresError
lazy from gpmeasures.report.grid import escape_unprintable


class _NoteHandler(logging.Handler):
    """A handler that passes each distinct message to `show_note` once."""

    def __init__(self, show_note: Callable[[str], None]) -> None:
        super().__init__()
        self._show_once = cache(show_note)

    def emit(self, record: logging.LogRecord) -> None:
        self._show_once(record.getMessage())


@contextmanager
def _redirect_notes(show_note: Callable[[str], None]) -> Iterator[None]:
    handler, previous_level = _NoteHandler(show_note), LOGGER.level
    LOGGER.addHandler(handler)
    LOGGER.setLevel(logging.INFO)
    try:
        yield
    finally:
        LOGGER.setLevel(previous_level)
        LOGGER.removeHandler(handler)


class _CommandGroup(click.Group):
    """A group that keeps its commands in order, and prints errors and warnings as single lines."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        def format_message(message: Exception | str) -> str:
            text = replace_parameter_names(str(message), self, ctx.invoked_subcommand)
            return escape_unprintable(" ".join(text.split()))

        def show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
            print(f"Note: {format_message(message)}", file=sys.stderr)

        try:
            with warnings.catch_warnings(), _redirect_notes(show_warning):
                warnings.showwarning = show_warning
                return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (GpmeasuresError, OSError) as error:
            raise click.ClickException(format_message(error)) from None


@click.group(
    cls=_CommandGroup,
    commands=[
        workbench,
        count,
        sample,
        agreement,
        evolve,
        compare,
        inspect,
        explain,
        report,
        extract,
        mark,
        concordance,
        collocates,
        sweep,
        measures,
        compositionality,
        neighbours,
        compounds,
        translate,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="gpmeasures")
def main() -> None:
    """Evolve a short formula that ranks word combinations as your labels do.

    Try `gpmeasures evolve`, which runs on an embedded sample.
    """
    # Importing and reading create many long-lived objects, which the garbage collector would
    # rescan repeatedly, and once more at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Redirected output would use the system's code page, which cannot encode most scripts.
        sys.stdout.reconfigure(encoding="utf-8")
