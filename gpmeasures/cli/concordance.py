"""The commands that search a corpus for one word or phrase."""

from pathlib import Path
from typing import Any

import click

import gpmeasures
from gpmeasures.cli import files, options
from gpmeasures.cli.files import PATH
from gpmeasures.corpus.options import DEFAULT_CONTEXT, DEFAULT_SPAN
lazy from gpmeasures.report.progress import open_stage_progress

_exact_option = click.option(
    "--exact", is_flag=True, help="Match only the form as typed, in any case."
)


@click.command(short_help="List every occurrence of a phrase in context.")
@click.argument("corpus", nargs=-1, required=True, type=PATH)
@click.option("--query", required=True, metavar="PHRASE", help="Word or phrase to find.")
@_exact_option
@click.option(
    "--context", default=DEFAULT_CONTEXT, show_default=True, help="Number of tokens on each side."
)
@options.table_output
@options.reader_options
@files.guard_outputs
def concordance(corpus: tuple[Path, ...], output: Path | None, quiet: bool, **values: Any) -> None:
    """Write every occurrence of a phrase in CORPUS, with its document and its context.

    With --language or a lemmatized corpus, the query also finds its inflected forms. CORPUS may be
    an index from count --save-index, or a workbench project.

    \b
    Example:
      gpmeasures concordance laws/ --language hr --query "osobni podatak" -o lines.xlsx
    """
    with open_stage_progress(quiet) as progress:
        lines = gpmeasures.concordance(
            corpus, progress=progress, **options.get_explicit_options(values)
        )
    files.emit_table(lines, output)


@click.command(short_help="Rank the words that occur near a word.")
@click.argument("corpus", nargs=-1, required=True, type=PATH)
@click.option("--node", required=True, metavar="WORD", help="Word or phrase to count around.")
@_exact_option
@click.option("--left", default=DEFAULT_SPAN, show_default=True, help="Tokens before the node.")
@click.option("--right", default=DEFAULT_SPAN, show_default=True, help="Tokens after the node.")
@click.option(
    "-m", "--measure", metavar="NAME|FORMULA|RUN", help="Measure to rank by.  [default: log-dice]"
)
@click.option("--top", type=int, help="Maximum number of rows.")
@options.min_freq
@click.option("--no-filter", is_flag=True, help="Keep stop words, numerals and punctuation.")
@options.table_output
@options.keyness_options
@options.reader_options
@files.guard_outputs
def collocates(corpus: tuple[Path, ...], output: Path | None, quiet: bool, **values: Any) -> None:
    """Write the collocates of a node in CORPUS, best first, with their counts and a score column.

    Spans end at sentence boundaries. CORPUS may be an index from count --save-index, or a workbench
    project.

    \b
    Example:
      gpmeasures collocates texts/ --language en --node tape --left 1 --right 0 --top 20
    """
    with open_stage_progress(quiet) as progress:
        ranked = gpmeasures.collocates(
            corpus, progress=progress, **options.get_explicit_options(values)
        )
    files.emit_table(ranked, output)
