"""The commands that translate compounds."""

from pathlib import Path
from typing import Any

import click

import gpmeasures
from gpmeasures.cli import files, options
from gpmeasures.cli.files import PATH
lazy from gpmeasures.compounds.dictionary import read_compounds
lazy from gpmeasures.compounds.table_builder import summarize_table
lazy from gpmeasures.report.grid import build_frame_grid, format_columns
lazy from gpmeasures.report.progress import open_stage_progress

_translator_options = options.combine_options(
    click.option(
        "--dictionary", required=True, type=PATH, help="Bilingual dictionary into English."
    ),
    click.option("--corpus", multiple=True, type=PATH, help="English corpus. Repeatable."),
    click.option("--index", type=PATH, help="Phrase index of the corpus; built once and reused."),
    click.option("--language", metavar="CODE", help="Source language: nb (default), da, sv or de."),
    click.option("--links", metavar="LIST", help="Custom linking elements, such as s,e,a>u."),
    click.option(
        "--splits", type=PATH, help="File with a compound and its split a+b on each line."
    ),
    click.option(
        "--templates", type=PATH, help="File of additional templates; !template removes one."
    ),
    click.option("--unattested", is_flag=True, help="Keep all candidates absent from the corpus."),
    options.format_options,
)


@click.command(short_help="Make a table of the candidate translations of compounds.")
@click.argument("extra_corpus", metavar="[CORPUS]...", nargs=-1, type=PATH)
@click.option("--gold", type=PATH, help="File of compounds and their correct translations.")
@click.option(
    "--source-corpus", multiple=True, type=PATH, help="Corpus to find compounds in. Repeatable."
)
@options.table_output
@_translator_options
@files.guard_outputs
def compounds(
    extra_corpus: tuple[Path, ...], output: Path | None, quiet: bool, **values: Any
) -> None:
    """Write the candidate translations of the compounds of --gold, labelled, to evolve from.

    Without --index, the index of the corpus is saved beside the output. With only a
    --source-corpus, this lists its compounds.

    \b
    Examples:
      gpmeasures compounds --dictionary nb-en.tsv --corpus english/ --gold gold.tsv -o table.tsv
      gpmeasures compounds --dictionary nb-en.tsv --source-corpus norsk/ -o compounds.tsv
    """
    corpus = (*values["corpus"], *extra_corpus)
    arguments = options.get_explicit_options(values)
    arguments["corpus"] = corpus
    if output and corpus and not values["index"]:
        arguments["index"] = output.with_suffix(".index")
    lists_compounds = values["source_corpus"] and not (corpus or values["index"] or values["gold"])
    build_table = gpmeasures.find_compounds if lists_compounds else gpmeasures.translation_table
    with open_stage_progress(quiet) as progress:
        table = build_table(progress=progress, **arguments)
    files.emit_table(table, output)
    files.print_summary(summarize_table(table))
    if corpus and "index" in arguments:
        click.echo(f"The corpus' counts are kept for --index {arguments['index']}", err=True)


@click.command(short_help="Translate compounds into English.")
@click.argument("words", nargs=-1)
@click.option("--file", type=PATH, help="File of words to translate; - is standard input.")
@click.option(
    "-m",
    "--measure",
    metavar="NAME|FORMULA|RUN",
    help="Measure to rank by.  [default: a built-in formula]",
)
@options.fit
@click.option("--top", default=5, show_default=True, help="Number of translations of each word.")
@options.make_table_output_option("Output table: TSV, CSV, Parquet or xlsx.")
@_translator_options
@files.guard_outputs
def translate(
    words: tuple[str, ...], file: Path | None, output: Path | None, quiet: bool, **values: Any
) -> None:
    """Print the best translations of WORDS, with their splits, templates and scores.

    Write konge+krabbe to specify the split.

    \b
    Example:
      gpmeasures translate kongekrabbe --dictionary nb-en.tsv --index table.index -m run
    """
    file_words = read_compounds(file, values["encoding"]) if file else []
    arguments = options.get_explicit_options(values)
    with open_stage_progress(quiet) as progress:
        best = gpmeasures.translate([*words, *file_words], progress=progress, **arguments)
    if output:
        files.emit_table(best, output)
    else:
        visible = best if best["note"].any() else best.drop(columns="note")
        click.echo(format_columns(*build_frame_grid("compound", visible)))
    if (best["translation"] == "").all():
        click.get_current_context().exit(1)
