"""The commands that evolve formulas."""

import shlex
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import click

import gpmeasures
from gpmeasures.cli import files, options
from gpmeasures.cli.files import PATH
from gpmeasures.evolution.settings import OPERATOR_CHOICES, PRESETS, Settings
from gpmeasures.io.embeddings import DEFAULT_EMBEDDING_MODEL
from gpmeasures.tasks import OBJECTIVES
lazy from gpmeasures.evolution.serialization import ROWS_FILE_NAME, reserve_run_directory
lazy from gpmeasures.io.outputs import check_not_input
lazy from gpmeasures.io.word_lists import load_words
lazy from gpmeasures.parallel import resolve_job_count
lazy from gpmeasures.report.progress import open_search_progress, open_stage_progress
lazy from gpmeasures.report.text import format_comparison, format_length_result, format_sweep
lazy from gpmeasures.sweeps.runner import RESULTS_FILE, get_run_directory

#: The shell's exit code for SIGINT.
EXIT_INTERRUPTED = 130

_setting_option = partial(options.make_field_option, Settings)


@click.command(short_help="Evolve a formula from labelled candidates.")
@click.argument("tables", nargs=-1, type=PATH)
@click.option("-o", "--output", type=PATH, help="Run directory.  [default: run, run-2, ...]")
@click.option(
    "--labels",
    multiple=True,
    type=PATH,
    metavar="SHEET",
    help="Sheet with the labels or ratings. Repeatable.",
)
@options.verdicts
@options.empty_is_no
@click.option(
    "--repeat",
    type=PATH,
    metavar="RUN",
    help="Evolve RUN again, from its stored rows, splits and settings.",
)
@click.option("--resume", is_flag=True, help="Continue the run in the output directory.")
@click.option("--overwrite", is_flag=True, help="Replace the run in the output directory.")
@click.option(
    "--preset",
    type=click.Choice(list(PRESETS)),
    help="Default settings; paper: the published algorithm.",
)
@_setting_option("seed", "Random seed of the search. It does not change the split.")
@_setting_option("split_seed", "Random seed of the split into training, validation and test rows.")
@options.jobs
@_setting_option("runs", "Number of independent searches; their populations are merged.")
@_setting_option("population", "Number of formulas in each search's population.")
@_setting_option("generations", "Maximum number of generations per search.")
@_setting_option(
    "patience",
    "Generations (paper preset: offspring) without validation gain before early stopping; "
    "0 disables it.",
)
@_setting_option("max_size", "Maximum number of nodes in a formula.")
@click.option(
    "--objective",
    type=click.Choice(list(OBJECTIVES)),
    help="Metric to maximize.  [default: f1; spearman for ratings; top1 for groups]",
)
@_setting_option("parsimony", "Complexity penalty: the fitness lost at the maximum size.")
@_setting_option("precision_weight", "Weight of average precision, or of MRR, in the fitness.")
@_setting_option(
    "sum_steps", "Mutated terms screened per generation; 0 leaves only the basic terms."
)
@_setting_option("mutation_rate", "Fraction of the offspring from mutation, not crossover.")
@_setting_option("validation_share", "Fraction of the non-test rows used for validation.")
@click.option(
    "--operators",
    metavar="LIST",
    callback=lambda _, __, text: text and text.replace(",", " ").split(),
    help=f"Operators that formulas may use, from {' '.join(OPERATOR_CHOICES)}  "
    f"[default: {' '.join(Settings.operators)}]",
)
@click.option(
    "--no-seeds",
    "classic_seeds",
    flag_value=False,
    default=True,
    help="Use the classic measures neither as seeds nor as leaves.",
)
@click.option(
    "--seed-formula",
    "seed_formulas",
    multiple=True,
    metavar="FORMULA",
    help="Formula to add to the initial population. Repeatable.",
)
@click.option(
    "--folds",
    type=int,
    is_flag=False,
    flag_value=5,
    metavar="[K]",
    help="Cross-validate in K folds (5 if omitted), regardless of the table's size.",
)
@click.option(
    "--no-test", "test", flag_value=False, default=True, help="Do not hold out test rows."
)
@click.option("--counts-only", is_flag=True, help="Use only counts and tags as terminals.")
@click.option(
    "--embeddings",
    is_flag=True,
    help="Use word embeddings in label_similarity; implies --lexical. May download a model.",
)
@click.option(
    "--embedding-model",
    metavar="NAME|DIRECTORY",
    help=f"The model2vec model; implies --embeddings.  [default: {DEFAULT_EMBEDDING_MODEL}]",
)
@click.option(
    "--lexical",
    is_flag=True,
    help="Add the terminal label_similarity: how much the words resemble those of accepted rows.",
)
@click.option(
    "--joint/--no-joint",
    default=None,
    help="Evolve one formula for all n-gram lengths.  [default: if a length has too few labels]",
)
@options.terminals
@click.option(
    "--stop-words",
    type=PATH,
    help="File of words that defines stop_a, stop_b, ... instead of the tags.",
)
@options.label_column
@options.encoding
@options.as_json
@options.quiet
@click.pass_context
def evolve(
    context: click.Context,
    /,
    tables: tuple[Path, ...],
    output: Path | None,
    labels: tuple[Path, ...],
    verdicts: str | None,
    empty_is_no: bool,
    repeat: Path | None,
    resume: bool,
    overwrite: bool,
    jobs: int | None,
    label_column: str,
    encoding: str,
    as_json: bool,
    quiet: bool,
    **settings: Any,
) -> None:
    """Evolve a formula from the labelled rows of TABLES, and compare it on test rows.

    With no table, this uses the embedded sample of Wikipedia trigrams.

    \b
    Example:
      gpmeasures evolve candidates.tsv -o my-run --seed 1
    """
    # The preset, or the resumed run, supplies the other settings.
    explicit_settings = options.get_explicit_options(settings)
    if settings["stop_words"]:
        explicit_settings["stop_words"] = load_words(settings["stop_words"], encoding)
    if not (tables or resume or repeat):
        click.echo("No table given: using the sample of Wikipedia trigrams.", err=True)
    if not output and not resume:
        output = context.with_resource(reserve_run_directory())
    if output and overwrite:
        check_not_input(output / ROWS_FILE_NAME, tables)
    quoted_output = shlex.quote(str(output))
    try:
        with nullcontext() if quiet else open_search_progress() as progress:
            run = gpmeasures.evolve(
                files.read_tables(tables, encoding, label_column, settings["objective"]),
                labels=labels or None,
                verdicts=verdicts,
                empty_is_no=empty_is_no,
                encoding=encoding,
                output=output,
                repeat=repeat,
                resume=resume,
                overwrite=overwrite,
                jobs=resolve_job_count(jobs),
                progress=progress,
                **explicit_settings,
            )
    except gpmeasures.Interrupted as interrupted:
        _print_results(interrupted.run, output, as_json, test=False)
        click.echo(
            f"Interrupted. Continue with: gpmeasures evolve -o {quoted_output} --resume", err=True
        )
        context.exit(EXIT_INTERRUPTED)
    _print_results(run, output, as_json, test=run.settings.test)
    click.echo(f"Saved in {output}. Next: gpmeasures inspect {quoted_output}", err=True)


def _print_results(run: gpmeasures.Run, output: Path | None, as_json: bool, test: bool) -> None:
    summaries = []
    for length, outcome in run.outcomes.items():
        if not any(state.front for state in outcome.list_search_states()):
            continue
        if not as_json:
            click.echo(f"\n{format_length_result(outcome)}\n")
        comparison = gpmeasures.compare(run, length=length) if test else None
        summaries.append(outcome.to_dict() | {"comparison": comparison and comparison.to_dict()})
        if comparison and not as_json:
            click.echo(f"{format_comparison(comparison)}\n")
    if as_json:
        files.print_json(summaries, run=str(output), finished=run.finished)


@click.command(short_help="Launch many runs, with settings drawn from ranges.")
@click.argument("plan", type=PATH)
@click.argument("tables", metavar="[TABLE]...", nargs=-1, type=PATH)
@click.option(
    "-o", "--output", type=PATH, default="sweep", show_default=True, help="Sweep directory."
)
@click.option("--overwrite", is_flag=True, help="Replace the sweep in the output directory.")
@options.jobs
@options.cluster
@options.length
@options.label_column
@options.encoding
@options.as_json
@options.quiet
def sweep(
    plan: Path,
    tables: tuple[Path, ...],
    output: Path,
    overwrite: bool,
    jobs: int | None,
    cluster: str | None,
    length: int | None,
    label_column: str,
    encoding: str,
    as_json: bool,
    quiet: bool,
) -> None:
    """Execute the runs of PLAN, a TOML file, on TABLE or the sample, and summarise them.

    Repeating the command executes only the missing runs. A plan looks like this:

    \b
      runs = 40
      [settings]
      runs = 1
      population = { min = 100, max = 2000, log = true }
      classic_seeds = { choose = [true, false] }

    \b
    Example:
      gpmeasures sweep plan.toml candidates.tsv -o my-sweep
    """
    if overwrite:
        for path in output.rglob(ROWS_FILE_NAME):
            check_not_input(path, tables)
    table = files.read_tables(tables, encoding, label_column)
    with open_stage_progress(quiet) as progress:
        result = gpmeasures.sweep(
            plan,
            table,
            output=output,
            length=length,
            overwrite=overwrite,
            jobs=resolve_job_count(jobs),
            cluster=cluster,
            progress=progress,
        )
    if as_json:
        files.print_json([result.to_dict()])
    else:
        click.echo(format_sweep(result))
    best_run = shlex.quote(str(get_run_directory(output, result.best["run"].iloc[0])))
    click.echo(
        f"Every run is in {output / RESULTS_FILE}. Next: gpmeasures compare {best_run}", err=True
    )
