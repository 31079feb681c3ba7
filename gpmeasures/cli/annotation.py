"""The commands that collect and merge human judgements."""

import sys
from pathlib import Path
from typing import Any
lazy import webbrowser

import click

import gpmeasures
from gpmeasures.cli import files, options
from gpmeasures.cli.files import OUTPUT_PATH, PATH
lazy from gpmeasures.annotation.sampling import get_sheet_path
lazy from gpmeasures.report.progress import open_stage_progress
lazy from gpmeasures.report.text import format_agreement


@click.command(short_help="Draw candidates for people to judge.")
@click.argument("tables", metavar="[TABLE]...", nargs=-1, type=PATH)
@click.option(
    "-o",
    "--output",
    type=OUTPUT_PATH,
    default="sheet.xlsx",
    show_default=True,
    help="Output sheet: xlsx, TSV or CSV.",
)
@click.option("--size", default=300, show_default=True, help="Total number of candidates to draw.")
@click.option(
    "--bands",
    type=int,
    help="Number of frequency and score strata, sampled equally; 1 is a simple random sample.  "
    "[default: mostly rows of high termhood]",
)
@click.option(
    "-m",
    "--measure",
    help="Measure for the score strata of --bands.  [default: pmi; termhood for single words]",
)
@click.option(
    "--annotator",
    "annotators",
    multiple=True,
    metavar="NAME",
    help="Annotator who gets a separate sheet. Repeatable.",
)
@click.option(
    "--overlap",
    default=0.25,
    show_default=True,
    help="Fraction of the rows that all annotators judge.",
)
@click.option("--ratings", is_flag=True, help="Add a rating column instead of a label column.")
@click.option("--seed", default=0, show_default=True, help="Random seed of the sample.")
@options.length
@options.encoding
@files.guard_outputs
def sample(
    tables: tuple[Path, ...],
    output: Path,
    annotators: tuple[str, ...],
    overlap: float,
    encoding: str,
    **values: Any,
) -> None:
    """Draw a sheet from TABLE, with surface forms, examples and inclusion probabilities.

    Fill in its column label, and give it to evolve --labels.

    \b
    Example:
      gpmeasures sample candidates.tsv --size 400 --annotator ana --annotator ivo
    """
    for name in annotators:
        files.check_output_path(get_sheet_path(output, name))
    sheet = gpmeasures.sample(files.read_tables(tables, encoding), **values)
    overwrite = files.may_overwrite()
    row_counts = gpmeasures.write_sheets(sheet, output, annotators, overlap, overwrite=overwrite)
    for path, row_count in row_counts.items():
        click.echo(f"Wrote {row_count:,} candidates to {path}", err=True)


@click.command(short_help="Measure inter-annotator agreement, and merge the sheets.")
@click.argument("sheets", metavar="SHEET SHEET...", nargs=-1, required=True, type=PATH)
@options.make_table_output_option("Merged sheet, with majority labels or median ratings.")
@click.option(
    "--disputed",
    type=click.IntRange(0),
    default=30,
    show_default=True,
    help="Maximum number of disputed items to list.",
)
@options.verdicts
@options.empty_is_no
@options.encoding
@options.as_json
@files.guard_outputs
def agreement(
    sheets: tuple[Path, ...], output: Path | None, disputed: int, as_json: bool, **values: Any
) -> None:
    """Print Cohen's kappa, Krippendorff's alpha and the disputed items of judged sheets.

    \b
    Example:
      gpmeasures agreement sheet-ana.xlsx sheet-ivo.xlsx -o merged.xlsx
    """
    result = gpmeasures.agreement(sheets, **values)
    if output:
        files.emit_table(result.merged, output)
    if as_json:
        files.print_json([result.to_dict()])
    else:
        click.echo(format_agreement(result, disputed))


@click.command(short_help="Judge candidates and evolve a measure, in a browser.")
@click.argument("sources", metavar="[TABLE|CORPUS]...", nargs=-1, type=PATH)
@click.option(
    "--project",
    type=PATH,
    default="workbench",
    show_default=True,
    help="Directory for the texts, judgements and runs.",
)
@click.option(
    "--labels",
    multiple=True,
    type=PATH,
    metavar="SHEET",
    help="Sheet whose judgements are imported. Repeatable.",
)
@click.option(
    "--remove",
    multiple=True,
    type=click.Path(path_type=Path),
    metavar="TEXT",
    help="File or directory whose texts are removed from the project. Repeatable.",
)
@click.option(
    "--overlap",
    type=float,
    help="Fraction of the proposals that other annotators have judged.  [default: 0.25]",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65_535),
    help="TCP port.  [default: 8765, or else any free port]",
)
@click.option("--no-browser", is_flag=True, help="Print the URL without opening a browser.")
@click.option(
    "-n",
    "--length",
    "n",
    metavar="N",
    help=f"N-gram lengths to count in a corpus.  [default: {options.LENGTH_RANGE}]",
)
@click.option(
    "--min-freq",
    type=int,
    help="Minimum number of occurrences of a candidate.  [default: grows with the corpus]",
)
@options.keyness_options
@options.reader_options
def workbench(
    sources: tuple[Path, ...], no_browser: bool, quiet: bool, jobs: int | None, **values: Any
) -> None:
    """Serve a page on localhost for judging the candidates of tables or texts.

    A project keeps its texts and options: a CORPUS is added to them, and with none it is
    reopened. Ctrl-C stops the server.

    \b
    Example:
      gpmeasures workbench laws/ --language hr --project my-terms
    """

    def print_address(address: str) -> None:
        click.echo(f"The workbench is at {address} (Ctrl-C ends it)")
        if not no_browser and sys.stdout.isatty():
            webbrowser.open(address)

    arguments = options.get_explicit_options(values)
    with open_stage_progress(quiet) as progress:
        gpmeasures.serve_workbench(
            sources or None, ready=print_address, jobs=jobs, progress=progress, **arguments
        )
