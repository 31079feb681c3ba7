"""The report of a run or a sweep, as one self-contained HTML page.

The template receives only strings, numbers, containers and grids, because no type checker reads it.
"""

import shlex
from collections.abc import Mapping
from dataclasses import asdict
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from gpmeasures.dataset.terminals import has_nonempty_column
from gpmeasures.errors import GpmeasuresError
from gpmeasures.evaluation.compare import compare
from gpmeasures.evaluation.inspection import inspect
from gpmeasures.evaluation.leakage import NoTestRowsError
from gpmeasures.evaluation.results import Comparison
from gpmeasures.evolution.run import LengthResult, Run
from gpmeasures.evolution.serialization import RunSource, load_run
from gpmeasures.formula.export.mathml import to_mathml
from gpmeasures.io.outputs import check_output, write_text_output
from gpmeasures.io.table_reader import TableSources, ValidatedTable, load_table
from gpmeasures.pipelines.extract import extract
from gpmeasures.report import plots, tables
from gpmeasures.report.descriptions import collect_descriptions
from gpmeasures.report.grid import Grid, build_frame_grid
from gpmeasures.report.plots import render_svg
from gpmeasures.report.tables import EXPORT_FORMATS, export_comparison
from gpmeasures.report.terms import build_term_grid, format_prior_note
from gpmeasures.report.trees import plot_tree, render_tree_list
from gpmeasures.sweeps.runner import PLAN_FILE, get_run_directory, load_sweep
from gpmeasures.sweeps.summary import Sweep

_CANDIDATE_COUNT = 25
_ERROR_COUNT = 8
_SWEEP_RUN_COUNT = 10


def write_report(
    source: RunSource | Sweep,
    output: str | PathLike[str] | None = None,
    *,
    table: TableSources | None = None,
    size: int | Mapping[int, int] | None = None,
) -> str:
    """Return the report of a run or a sweep, and write it to `output` if one is given.

    Args:
        source: A run, a sweep, or the directory of either.
        output: An .html file for the full report, or a .tex or .md file for only the comparison.
        table: The table whose top candidates are listed; by default, the run's labelled rows.
            A run without test rows is also evaluated on it.
        size: The node count of a formula on the front, to show instead of the run's own; or a
            dictionary of node counts by n-gram length.
    """
    suffix = ".html" if output is None else Path(output).suffix.lower()
    if suffix not in (".html", ".htm", *EXPORT_FORMATS):
        suffixes = " or ".join(EXPORT_FORMATS)
        raise GpmeasuresError(f"{output}: the file name must end in .html, {suffixes}")
    if output is not None:
        check_output(Path(output), table)
    if not isinstance(source, Run | Sweep) and (Path(source) / PLAN_FILE).exists():
        source = load_sweep(source)
    if isinstance(source, Sweep):
        sweep = source
        directory = sweep.directory
        run = load_run(get_run_directory(directory, sweep.best["run"].iloc[0]))
    else:
        sweep = None
        directory = Path("run" if isinstance(source, Run) else source)
        run = load_run(source)
    sizes = size if isinstance(size, Mapping) else dict.fromkeys(run.outcomes, size)
    for length, formula_size in sizes.items():
        run = run.select_formula(formula_size, length)
    validated_table = None if table is None else ValidatedTable(load_table(table))
    if suffix in EXPORT_FORMATS:
        report = "\n".join(
            export_comparison(_compare_run(run, validated_table, length), EXPORT_FORMATS[suffix])
            for length in run.outcomes
        )
    else:
        report = _render_page(run, sweep, directory, validated_table)
    if output is not None:
        write_text_output(Path(output), report)
    return report


def _format_setting(value: object) -> str:
    if isinstance(value, tuple):
        return " ".join(value) or "none"
    return value if isinstance(value, str) else str(value).lower()


def _compare_run(run: Run, table: ValidatedTable | None, length: int) -> Comparison:
    outcome = run.outcome(length)
    # Folds cannot test another formula than the run's own selection.
    has_test_rows = run.settings.test and not (outcome.selected_size and outcome.splits[1:])
    return compare(run, None if has_test_rows else table, length=length)


def _render_page(
    run: Run, sweep: Sweep | None, directory: Path, table: ValidatedTable | None
) -> str:
    name = directory.resolve().name
    # An absolute path could reveal a user name to the page's readers.
    run_path = name if directory.is_absolute() else directory.as_posix()
    environment = Environment(
        loader=PackageLoader("gpmeasures.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html").render(
        name=name,
        version=version("gpmeasures"),
        is_finished=run.finished,
        has_table=table is not None,
        sweep=sweep and _build_sweep_context(sweep),
        sections=[_build_section_context(run, result, table) for result in run.outcomes.values()],
        settings={key: _format_setting(value) for key, value in asdict(run.settings).items()},
        run_path=run_path,
        command=shlex.join(["gpmeasures", "evolve", "--repeat", run_path]),
    )


def _build_sweep_context(sweep: Sweep) -> dict[str, Any]:
    return {
        "heading": tables.format_sweep_heading(sweep),
        "best_run": sweep.best["run"].iloc[0],
        "grids": tables.build_sweep_grids(sweep, _SWEEP_RUN_COUNT),
        "plot": render_svg(plots.plot_sweep(sweep)),
        "plan": sweep.plan.to_toml(),
    }


def _build_section_context(
    run: Run, result: LengthResult, table: ValidatedTable | None
) -> dict[str, Any]:
    """Return the template variables for one n-gram length."""
    objective = run.settings.resolved_objective
    inspection = inspect(run, length=result.length, mistakes=_ERROR_COUNT)
    comparison = no_verdict_reason = None
    if run.settings.test or (table and has_nonempty_column(table.rows, objective.column)):
        try:
            comparison = _compare_run(run, table, result.length)
        except NoTestRowsError as error:
            no_verdict_reason = str(error)
    names = list(inspection.formula.terminals)
    if comparison:
        metrics_grid = tables.build_metrics_grid(comparison)
        names += [*metrics_grid.headers, *(row[0] for row in metrics_grid.rows)]
        names.append(comparison.best_classic)
    return {
        "descriptions": collect_descriptions(names, result.length, run.settings.terminals),
        "candidate_description": tables.describe_candidates(objective, result.length),
        "formula": inspection.scored_formula.text,
        "formula_size": inspection.scored_formula.size,
        "is_selected_by_size": result.selected_size is not None,
        "mathml_terms": [Markup(term) for term in to_mathml(inspection.formula)],
        "term_grid": build_term_grid(inspection.terms),
        "prior_note": format_prior_note(inspection.prior_weight),
        "tree_plot": render_svg(plot_tree(inspection.formula)),
        "tree_list": render_tree_list(inspection.formula),
        "importance_grid": tables.build_importance_grid(inspection),
        "front_grid": tables.build_front_grid(inspection),
        "refitted_size": inspection.refitted_size,
        "front_plot": render_svg(plots.plot_front(inspection)),
        "learning_plot": render_svg(plots.plot_learning(run, length=result.length)),
        "comparison": comparison and _build_comparison_context(comparison),
        "no_verdict_reason": no_verdict_reason,
        "candidate_grid": _build_candidate_grid(run, result, table),
        "error_grids": tables.build_error_grids(inspection),
    }


def _build_candidate_grid(run: Run, result: LengthResult, table: ValidatedTable | None) -> Grid:
    objective = run.settings.resolved_objective
    top = objective.task.report_top_count
    ranked = extract(table or result.rows, run, n=result.length or run.lengths, top=top)
    text_column = "surface" if "surface" in ranked else "ngram"
    column_names = [text_column, "group", "score", objective.column, "example"]
    return build_frame_grid(
        "candidate", ranked.nlargest(_CANDIDATE_COUNT, "score").filter(column_names)
    )


def _build_comparison_context(comparison: Comparison) -> dict[str, Any]:
    curve_plot = render_svg(plots.plot_precision_recall(comparison)) if comparison.curves else None
    return {
        "is_better": comparison.verdict == "better",
        "verdict": tables.format_verdict(comparison),
        "test_set_description": tables.describe_test_set(comparison),
        "paired_tests": tables.format_paired_tests(comparison),
        "metrics_grid": tables.build_metrics_grid(comparison),
        "subgroup_grid": tables.build_comparison_subgroup_grid(comparison),
        "interval_plot": render_svg(plots.plot_intervals(comparison)),
        "curve_plot": curve_plot,
    }
