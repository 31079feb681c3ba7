"""The commands that evaluate a run, and the list of classic measures."""

import json
from pathlib import Path
from typing import Any

import click

import gpmeasures
from gpmeasures.cli import files, options
from gpmeasures.cli.files import OUTPUT_PATH, PATH
lazy from gpmeasures.annotation.sampling import check_sheet_absent
lazy from gpmeasures.evaluation.compare import list_shared_lengths, load_runs
lazy from gpmeasures.measures.catalogue import describe_measures
lazy from gpmeasures.measures.ngram_extension import PATTERNS
lazy from gpmeasures.report import plots, text
lazy from gpmeasures.report.grid import escape_unprintable, format_columns


@click.command(short_help="Compare a run's formula with the classic measures and other runs.")
@click.argument("run_directory", metavar="RUN", type=PATH)
@click.argument("paths", metavar="[RUN]... [TABLE]...", nargs=-1, type=PATH)
@click.option(
    "-f",
    "--formula",
    "--measure",
    "formulas",
    multiple=True,
    metavar="FORMULA",
    help="Add a formula or another run to the comparison. Repeatable.",
)
@click.option("--size", type=int, help="Test the Pareto front's formula with this number of nodes.")
@click.option("--all", "show_all", is_flag=True, help="List every classic measure.")
@click.option("--trees", is_flag=True, help="Add gradient-boosted trees as a baseline.")
@click.option("-k", default=100, show_default=True, help="Rank cutoff of precision at k.")
@click.option("--resamples", default=1000, show_default=True, help="Number of bootstrap resamples.")
@click.option("--pr-curve", type=OUTPUT_PATH, help="Plot precision against recall (PNG or SVG).")
@click.option(
    "--learning-curve", type=OUTPUT_PATH, help="Plot the score by generation (PNG or SVG)."
)
@click.option(
    "--sheet",
    type=OUTPUT_PATH,
    callback=files.check_table_option,
    help="Write each measure's top-ranked translations to this sheet for judging.",
)
@click.option(
    "--judged", "judged_sheet", type=PATH, help="Judged --sheet to compute acceptance rates from."
)
@click.option(
    "--export", type=click.Choice(["latex", "markdown"]), help="Print the table in this markup."
)
@options.opaque
@options.length
@options.terminals
@options.label_column
@options.encoding
@options.as_json
@files.guard_outputs
def compare(
    run_directory: Path,
    paths: tuple[Path, ...],
    formulas: tuple[str, ...],
    show_all: bool,
    pr_curve: Path | None,
    learning_curve: Path | None,
    sheet: Path | None,
    judged_sheet: Path | None,
    export: str | None,
    length: int | None,
    label_column: str,
    encoding: str,
    as_json: bool,
    **values: Any,
) -> None:
    """Compare evolved and classic measures on RUN's test rows, or on the unseen rows of TABLE.

    The first RUN is tested against each further one, on the rows that none was trained on.

    \b
    Examples:
      gpmeasures compare run --formula "f_abc / f_b" --pr-curve curves.png
      gpmeasures compare run other-run
    """
    for path in filter(None, (pr_curve, learning_curve)):
        plots.check_image_suffix(path)
    directories = [run_directory, *(path for path in paths if path.is_dir())]
    runs, extra_formulas = load_runs(directories, formulas)
    for name, run in runs.items():
        if not run.finished:
            subject = "The run" if len(runs) == 1 else f"The run {escape_unprintable(name)}"
            click.echo(f"{subject} is unfinished; this is its best formula so far.", err=True)
    run = next(iter(runs.values()))
    tables = [path for path in paths if not path.is_dir()]
    table = files.read_tables(tables, encoding, label_column, run.settings.objective)
    lengths = [length] if length else list_shared_lengths(runs)
    if sheet and not files.may_overwrite():
        for n in lengths:
            check_sheet_absent(files.get_length_path(sheet, n, lengths))
    results, texts = [], []
    for n in lengths:
        # This plot needs no test rows, so it is written even if the comparison fails.
        if learning_curve:
            plots.plot_learning(run, files.get_length_path(learning_curve, n, lengths), n)
        comparison = gpmeasures.compare(runs, table, length=n, formulas=extra_formulas, **values)
        if pr_curve:
            plots.plot_precision_recall(comparison, files.get_length_path(pr_curve, n, lengths))
        if sheet:
            files.emit_table(
                gpmeasures.choice_sheet(comparison), files.get_length_path(sheet, n, lengths)
            )
        results.append(comparison.to_dict())
        texts.append(
            gpmeasures.export_comparison(comparison, export, show_all)
            if export
            else text.format_comparison(comparison, show_all)
        )
        if judged_sheet:
            silver = gpmeasures.silver_standard(comparison, judged_sheet, encoding)
            results[-1]["silver"] = silver.to_dict()
            texts.append(text.format_silver_standard(silver))
    if as_json:
        files.print_json(results)
    else:
        click.echo("\n\n".join(texts))


@click.command(short_help="Show a run's best formulas, and export one.")
@click.argument("run_directory", metavar="RUN", type=PATH)
@click.option("--size", type=int, help="Show the Pareto front's formula with this number of nodes.")
@click.option("--picture", type=OUTPUT_PATH, help="Plot the formula's tree (PNG or SVG).")
@click.option(
    "--export",
    type=click.Choice(["infix", "latex", "sympy", "numpy"]),
    help="Print only the formula, in this format.",
)
@click.option(
    "--mistakes",
    type=click.IntRange(0),
    default=5,
    show_default=True,
    help="Number of errors of each type to list.",
)
@options.opaque
@options.length
@options.as_json
@files.guard_outputs
def inspect(
    run_directory: Path,
    size: int | None,
    picture: Path | None,
    export: str | None,
    mistakes: int,
    opaque: float | None,
    length: int | None,
    as_json: bool,
) -> None:
    """Show RUN's Pareto front of size and quality, and examine one formula on it.

    \b
    Examples:
      gpmeasures inspect run --picture tree.png
      gpmeasures inspect run --export numpy > measure.py
    """
    run = gpmeasures.load_run(run_directory)
    lengths = [run.outcome(length).length] if export or length else list(run.outcomes)
    formulas = {n: run.outcome(n).get_formula(size).formula for n in lengths}
    if picture:
        for n, formula in formulas.items():
            gpmeasures.plot_tree(formula, files.get_length_path(picture, n, lengths))
    if export:
        exported = gpmeasures.export(
            formulas[lengths[0]], export, stop_words=run.settings.stop_words
        )
        click.echo(exported.rstrip())
        return
    inspections = [
        gpmeasures.inspect(run, length=n, size=size, mistakes=mistakes, opaque=opaque)
        for n in lengths
    ]
    if as_json:
        files.print_json([inspection.to_dict() for inspection in inspections])
    else:
        click.echo("\n\n".join(map(text.format_inspection, inspections)))


@click.command(short_help="Write a run or a sweep as one HTML page.")
@click.argument("run_directory", metavar="RUN", type=PATH)
@click.argument("tables", metavar="[TABLE]...", nargs=-1, type=PATH)
@click.option(
    "-o",
    "--output",
    type=OUTPUT_PATH,
    default="report.html",
    show_default=True,
    help="Output page. A .tex or .md file gets only the comparison table.",
)
@click.option("--size", type=int, help="Show the Pareto front's formula with this number of nodes.")
@options.encoding
@files.guard_outputs
def report(
    run_directory: Path, tables: tuple[Path, ...], output: Path, size: int | None, encoding: str
) -> None:
    """Write the verdict, formula, comparison, curves and settings of RUN, or of a sweep.

    The page needs no network. Its top candidates are those of TABLE, or else the run's own rows.

    \b
    Example:
      gpmeasures report run candidates.tsv -o report.html
    """
    table = files.read_tables(tables, encoding)
    gpmeasures.write_report(run_directory, output, table=table, size=size)
    click.echo(f"Wrote {output}", err=True)


@click.command(short_help="List the classic measures with their formulas.")
@click.argument("names", nargs=-1)
@options.length
@click.option("--all", "show_all", is_flag=True, help="Include every extension pattern.")
@options.as_json
def measures(names: tuple[str, ...], length: int | None, show_all: bool, as_json: bool) -> None:
    """List the catalogue of classic measures, or only NAMES.

    With no length, each is shown for the shortest n-grams that it is meant for.

    \b
    Example:
      gpmeasures measures -n 3 pmi dice:pairs
    """
    entries = describe_measures(names, length, show_all)
    if as_json:
        document = {
            entry.name: {
                "name": entry.name,
                "length": entry.length,
                "summary": entry.summary,
                "formula": entry.formula,
            }
            for entry in entries
        }
        click.echo(json.dumps(document, indent=2))
        return
    for entry in entries:
        click.echo(f"{entry.name}: {entry.summary}\n    {entry.formula}")
    if not names:
        click.echo("\nFor 3 to 5 words, a measure takes a pattern, as in dice:pairs.\n")
        rows = ([name, pattern.published_as, pattern.summary] for name, pattern in PATTERNS.items())
        click.echo(format_columns(["pattern", "published as", "meaning"], rows))
