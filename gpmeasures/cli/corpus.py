"""The commands that read a corpus or a space."""

from pathlib import Path
from typing import Any

import click
lazy import pandas as pd

import gpmeasures
from gpmeasures.cli import files, options
from gpmeasures.cli.files import OUTPUT_PATH, PATH
from gpmeasures.corpus.options import STYLES, CandidateOptions
lazy from gpmeasures.corpus.marking import iter_marked_text
lazy from gpmeasures.io.outputs import check_judgements_kept, write_text_output
lazy from gpmeasures.pipelines.count import COMPOSITIONALITY_DEFAULTS, open_count
lazy from gpmeasures.report.progress import open_stage_progress


@click.command(short_help="Count a corpus into a table of candidates.")
@click.argument("corpus", nargs=-1, required=True, type=PATH)
@options.table_output
@options.candidate_options
@options.keyness_options
@click.option("--lexicon", type=PATH, help="List of n-grams to label 1; all others get 0.")
@click.option("--labels", type=PATH, help="List of the only n-grams to count, with labels.")
@click.option(
    "--counts-only", is_flag=True, help="Skip context statistics and examples, for speed."
)
@click.option(
    "--save-index", type=OUTPUT_PATH, help="Save an index for concordance and collocates."
)
@click.option("--semantic", is_flag=True, help="Build a space and add the semantic terminals.")
@options.space_options
@options.reader_options
@options.cluster
@click.option(
    "--shard-size", type=int, metavar="BYTES", help="Bytes of text per shard.  [default: 8388608]"
)
@files.guard_outputs
def count(corpus: tuple[Path, ...], output: Path | None, quiet: bool, **values: Any) -> None:
    """Count the n-grams of CORPUS: files, directories, or - for standard input.

    It reads raw text, word/TAG text, vertical files, CoNLL-U, PDF, Word, HTML, Markdown, XML, TMX,
    subtitles, CSV and JSON Lines. An interrupted count resumes when the command is given again.

    \b
    Examples:
      gpmeasures count laws/ --language hr -n 2-4 -o candidates.xlsx
      gpmeasures count corpus.conllu --relation verb-object --lexicon idioms.txt -o pairs.tsv
    """
    _run_count(corpus, output, quiet, options.get_explicit_options(values))


@click.command(short_help="Measure the semantic compositionality of expressions.")
@click.argument("corpus", nargs=-1, required=True, type=PATH)
@click.option("--labels", required=True, type=PATH, help="List of expressions, with any ratings.")
@options.table_output
@options.make_field_option(
    CandidateOptions, "min_freq", "Minimum number of occurrences for a score."
)
@options.space_options
@options.reader_options
@files.guard_outputs
def compositionality(
    corpus: tuple[Path, ...], output: Path | None, quiet: bool, **values: Any
) -> None:
    """Build a distributional space from CORPUS, and write the expressions with their counts and
    semantic terminals.

    Where the corpus has dependencies, the words of a pair need not be adjacent.

    \b
    Example:
      gpmeasures compositionality texts/ --language en --labels ratings.tsv -o table.tsv
    """
    arguments = COMPOSITIONALITY_DEFAULTS | options.get_explicit_options(values)
    _run_count(corpus, output, quiet, arguments)


def _run_count(
    corpus: tuple[Path, ...], output: Path | None, quiet: bool, arguments: dict[str, Any]
) -> None:
    with open_stage_progress(quiet) as progress:
        if output:
            summary = gpmeasures.count_to_file(
                corpus, output, overwrite=files.may_overwrite(), progress=progress, **arguments
            )
        else:
            with open_count(corpus, arguments | {"progress": progress}) as result:
                files.print_table(result.batches)
            summary = result.summary
    files.print_summary(summary)


@click.command(short_help="Join or highlight the terms of a list in a text.")
@click.argument("corpus", nargs=-1, required=True, type=PATH)
@click.option(
    "-t",
    "--terms",
    required=True,
    type=PATH,
    help="Output of extract, or a file with one term per line.",
)
@click.option("-o", "--output", type=OUTPUT_PATH, help="Output file.  [default: print the text]")
@click.option(
    "--style",
    type=click.Choice(list(STYLES)),
    help="Markup: red_tape, [[red tape]] or HTML.  [default: html for -o NAME.html, else join]",
)
@click.option("--top", type=int, help="Maximum number of terms of each length to mark.")
@options.reader_options
@files.guard_outputs
def mark(corpus: tuple[Path, ...], output: Path | None, quiet: bool, **values: Any) -> None:
    """Write the text of CORPUS with the terms marked, the longest first.

    The language and lemmas that the terms were extracted with are reused, to find inflected forms.

    \b
    Example:
      gpmeasures mark laws/ --language hr --terms ranked.xlsx --top 500 -o marked.html
    """
    if output and not files.may_overwrite():
        check_judgements_kept(output)
    arguments = options.get_explicit_options(values)
    if output and output.suffix.lower() in (".html", ".htm"):
        arguments.setdefault("style", "html")
    with open_stage_progress(quiet or not output) as progress:
        chunks = iter_marked_text(corpus, progress=progress, **arguments)
        if output:
            write_text_output(output, chunks)
        else:
            for chunk in chunks:
                click.echo(chunk, nl=False, color=True)


@click.command(short_help="Write a glossary, or rank a table or a corpus by any measure.")
@click.argument("sources", metavar="TABLE|CORPUS...", nargs=-1, required=True, type=PATH)
@click.option(
    "-m",
    "--measure",
    metavar="NAME|FORMULA|RUN",
    help="Measure to rank by. Write ./pmi for a run directory named like a measure.  "
    "[default: a glossary, by termhood]",
)
@click.option(
    "-o",
    "--output",
    type=OUTPUT_PATH,
    help="Output table: TSV, CSV, Parquet, xlsx or TBX.  [default: print TSV]",
)
@click.option("--top", type=int, help="Maximum number of rows of each ranking.")
@click.option("--all", "keep_all", is_flag=True, help="Keep a glossary's rows below the threshold.")
@click.option(
    "--drop-fragments", is_flag=True, help="Drop n-grams that occur only inside longer rows."
)
@options.fit
@options.terminals
@options.candidate_options
@options.keyness_options
@options.space
@options.reader_options
@files.guard_outputs
def extract(sources: tuple[Path, ...], output: Path | None, quiet: bool, **values: Any) -> None:
    """Write the candidates of a TABLE or a CORPUS, best first, with a score column.

    With no --measure, this is a glossary: one list of terms of 1 to 5 words, ranked by the
    built-in measure termhood and cut at its threshold. Its minimum frequency follows the size of
    the corpus. With a classic measure, each length is ranked separately.

    No labels are needed. The options from --pattern on are for a corpus, as in count; for a table,
    --stop-words defines stop_a, stop_b, ... instead of the tags.

    \b
    Examples:
      gpmeasures extract texts/ --language en -o glossary.xlsx
      gpmeasures extract candidates.tsv --measure "f_ab^2 / (f_a * f_b)" --top 20
      gpmeasures extract laws/ --language hr -m run --top 500 --drop-fragments -o terms.xlsx
    """
    files.check_glossary_output(output, sources, values)
    with open_stage_progress(quiet) as progress:
        ranked = gpmeasures.extract(
            sources, progress=progress, **options.get_explicit_options(values)
        )
    files.emit_table(ranked, output)
    if unscored_count := ranked["score"].isna().sum():
        click.echo(f"Rows with no score, which rank last: {unscored_count:,}", err=True)


@click.command(short_help="List the nearest neighbours of words or expressions.")
@click.argument("space", type=PATH)
@click.argument("entries", metavar="WORD...", nargs=-1, required=True)
@click.option("--top", default=10, show_default=True, help="Number of neighbours of each WORD.")
def neighbours(space: Path, entries: tuple[str, ...], top: int) -> None:
    """List the nearest neighbours of each WORD by cosine, in a SPACE written by --save-space.

    \b
    Example:
      gpmeasures neighbours english.space tape "red tape"
    """
    loaded_space = gpmeasures.load_space(space)
    tables = {entry: loaded_space.neighbours(entry, top) for entry in entries}
    files.print_table([pd.concat(tables, names=["ngram"]).reset_index("ngram")])
