"""The command that explains scores."""

from pathlib import Path
from typing import Any

import click

import gpmeasures
from gpmeasures.cli import files, options
from gpmeasures.cli.files import OUTPUT_PATH, PATH
lazy from gpmeasures.io.word_lists import load_words
lazy from gpmeasures.report.terms import format_explanation


@click.command(short_help="Show why a candidate has its score, or is above another.")
@click.argument("measure", metavar="RUN")
@click.argument("table", type=PATH)
@click.argument("ngram")
@click.argument("other", metavar="[NGRAM]", required=False)
@click.option("--picture", type=OUTPUT_PATH, help="Plot the contributions (PNG, SVG or PDF).")
@click.option("--stop-words", type=PATH, help="File of words that define stop_a, stop_b, ...")
@options.fit
@options.terminals
@options.encoding
@options.as_json
@files.guard_outputs
def explain(
    table: Path,
    picture: Path | None,
    stop_words: Path | None,
    encoding: str,
    as_json: bool,
    **values: Any,
) -> None:
    """Show each term's contribution to the score of NGRAM in TABLE, or to the difference of two.

    RUN may also be a classic measure's name or a formula. NGRAM is a value of the column ngram or
    surface, in any case.

    \b
    Examples:
      gpmeasures explain run candidates.tsv "red tape"
      gpmeasures explain run candidates.tsv "red tape" "red car" --picture why.png
    """
    explanation = gpmeasures.explain(
        table=gpmeasures.read_table(table, encoding=encoding),
        stop_words=load_words(stop_words, encoding),
        **values,
    )
    if picture:
        gpmeasures.plot_explanation(explanation, picture)
    if as_json:
        files.print_json([explanation.to_dict()])
    else:
        click.echo(format_explanation(explanation))
