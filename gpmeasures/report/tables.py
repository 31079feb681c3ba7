"""Results as sentences and tables, shared by the terminal, the HTML report and the exports."""

import re
from collections.abc import Sequence

from gpmeasures.dataset.joint import format_ngram_noun
from gpmeasures.errors import check_choice
from gpmeasures.evaluation.inspection import Inspection
from gpmeasures.evaluation.predictions import BEST_CLASSIC, EVOLVED
from gpmeasures.evaluation.results import Comparison, SubgroupMetrics
from gpmeasures.formula.export.latex import escape_latex
from gpmeasures.metrics.bootstrap import Estimate
from gpmeasures.report.grid import Grid, build_frame_grid, escape_unprintable
from gpmeasures.sweeps.summary import Sweep
from gpmeasures.tasks import get_metric_title
from gpmeasures.tasks.base import Objective

#: The formats of `export_comparison`, by file suffix.
EXPORT_FORMATS = {".tex": "latex", ".md": "markdown"}
_TOP_CLASSIC_COUNT = 3


def format_metric_heading(metric: str) -> str:
    """Return the title of `metric` with its first letter in upper case."""
    title = get_metric_title(metric)
    return title[0].upper() + title[1:]


def format_estimate(estimate: Estimate) -> str:
    """Return a value and its confidence interval, such as "0.712 .65–.77"."""
    low, high = (f"{bound:.2f}".replace("0.", ".") for bound in (estimate.low, estimate.high))
    separator = " to " if estimate.low < 0 else "–"
    return f"{estimate.value:.3f} {low}{separator}{high}"


def describe_candidates(objective: Objective, length: int) -> str:
    """Return a noun phrase for the rows that a formula ranks, such as "2-grams"."""
    return objective.task.ranked_rows_template.format(ngrams=format_ngram_noun(length))


def describe_test_set(comparison: Comparison) -> str:
    """Return a noun phrase for the rows on which `comparison` was computed."""
    description = comparison.resolved_objective.task.test_rows_template.format(
        ngrams=format_ngram_noun(comparison.length),
        rows=comparison.rows,
        positives=comparison.positives,
        groups=comparison.groups,
        reachable=comparison.reachable,
    )
    if comparison.weighted:
        description += ", weighted back to all candidates"
    if comparison.folds > 1:
        description += f", by {comparison.folds}-fold cross-validation of the whole procedure"
    return description


def format_verdict(comparison: Comparison) -> str:
    """Return the verdict against the best classic measure, followed by any caveats."""
    metric = comparison.resolved_objective.metric
    values = {measure.name: measure.metrics[metric].value for measure in comparison.measures}
    baseline = f"the best classic measure, {comparison.best_classic}"
    claim = f"The evolved formula is {comparison.verdict} than {baseline}"
    if comparison.reason:
        summary = comparison.against_classic.summary
        claim = f"There are {summary} whether the evolved formula beats {baseline}"
    sentence = (
        f"{claim}: {get_metric_title(metric)} {values[EVOLVED]:.3f} "
        f"against {values[BEST_CLASSIC]:.3f}, on {describe_test_set(comparison)}."
    )
    return " ".join(filter(None, [sentence, comparison.reason, *format_row_notes(comparison)]))


def format_row_notes(comparison: Comparison) -> list[str]:
    """Return a sentence on the excluded rows and one on the rows with no `chance`, if any."""
    notes = []
    if comparison.excluded_rows:
        shared = comparison.resolved_objective.task.leakage_description
        notes.append(
            f"Rows excluded for sharing {shared} with rows that "
            f"{'a' if comparison.against_runs else 'the'} run learnt from: "
            f"{comparison.excluded_rows:,}."
        )
    if comparison.weighted and comparison.rows_without_chance:
        notes.append(f"Rows with no chance, and so weight 1: {comparison.rows_without_chance:,}.")
    return notes


def format_paired_tests(comparison: Comparison) -> list[str]:
    """Return the text of each paired test. A reason that several share is given only once."""
    reasons = [test.reason for test in comparison.tests]
    return [
        test.format_result() if test.reason in reasons[:index] else str(test)
        for index, test in enumerate(comparison.tests)
    ]


def list_main_measures(comparison: Comparison) -> list[str]:
    """Return the names of the evolved formula and its two baselines."""
    return [EVOLVED, BEST_CLASSIC, comparison.regression_name]


def build_metrics_grid(comparison: Comparison, show_all: bool = False) -> Grid:
    """Tabulate the metrics; unless `show_all`, of only the best and the reference classics."""
    task = comparison.resolved_objective.task
    classics = [measure.name for measure in comparison.measures if measure.category == "classic"]
    visible_classics = {*classics[:_TOP_CLASSIC_COUNT], *task.list_reference_measures()}
    hidden_classics = set() if show_all else set(classics) - visible_classics
    metrics = [name for name in task.metric_titles if name in task.evaluation_metrics]
    headers = [get_metric_title(name).replace("at k", f"at {comparison.k}") for name in metrics]
    rows = [
        [measure.name, *(format_estimate(measure.metrics[name]) for name in metrics)]
        for measure in comparison.measures
        if measure.name not in hidden_classics
    ]
    return Grid(["measure", *headers], rows)


def build_subgroup_grid(
    subgroups: Sequence[SubgroupMetrics], metric: str, measures: Sequence[str]
) -> Grid:
    """Tabulate `metric`, with a row per subgroup and a column per name in `measures`."""
    rows = []
    for subgroup in subgroups:
        values = [f"{subgroup.figures[name][metric]:.3f}" for name in measures]
        rows.append([subgroup.name, f"{subgroup.cases:,}", *values])
    return Grid([f"{get_metric_title(metric)} by kind", "cases", *measures], rows)


def build_comparison_subgroup_grid(comparison: Comparison) -> Grid:
    """Tabulate the objective by subgroup, for the evolved formula and its baselines."""
    measures = list_main_measures(comparison)
    return build_subgroup_grid(comparison.kinds, comparison.resolved_objective.metric, measures)


def format_sweep_heading(sweep: Sweep) -> str:
    """Return a line with the number of runs and the metric that ranks them."""
    title = get_metric_title(sweep.objective.metric)
    return f"{len(sweep.results):,} runs, judged by {title} on validation"


def build_sweep_grids(sweep: Sweep, run_count: int) -> list[Grid]:
    """Tabulate the best `run_count` runs, the settings' effects and the recurring structures."""
    metric = sweep.objective.search_metric
    splits = [split for split in ("validation", "test") if f"{split}_{metric}" in sweep.results]
    runs = sweep.best.head(run_count)
    run_columns = [
        runs["run"].astype("str"),
        *(runs[f"{split}_{metric}"].map("{:.3f}".format) for split in splits),
        runs["size"].astype("str"),
        runs["formula"],
    ]
    effects = [
        [name, f"{p_value:.3f}", "   ".join(f"{band}: {mean:.3f}" for band, mean in means.items())]
        for name, means, p_value in sweep.effects
    ]
    structures = [[text, f"{top:.0%}", f"{rest:.0%}"] for text, top, rest in sweep.structures]
    grids = [
        Grid(["run", *splits, "size", "formula"], list(zip(*run_columns, strict=True))),
        Grid(["setting", "p", f"mean {get_metric_title(sweep.objective.metric)}"], effects),
        Grid(["structure", f"in the best {len(sweep.best)}", "in the others"], structures),
    ]
    return [grid for grid in grids if grid.rows]


def build_front_grid(inspection: Inspection) -> Grid:
    """Tabulate the Pareto front, with an asterisk before the inspected formula."""
    titles = [
        get_metric_title(name).replace("average precision", "AP")
        for name in inspection.objective.task.search_metric_names
    ]
    rows = [
        [
            "*" if entry == inspection.scored_formula else "",
            str(entry.size),
            *(f"{value:.3f}" for value in (entry.training[0], *entry.validation)),
            entry.text,
        ]
        for entry in inspection.front
    ]
    metric_headers = [f"training {titles[0]}", *(f"validation {title}" for title in titles)]
    return Grid(["", "size", *metric_headers, "formula"], rows)


def build_importance_grid(inspection: Inspection) -> Grid:
    """Tabulate the permutation importance of each terminal."""
    title = get_metric_title(inspection.objective.metric)
    rows = [[name, f"{importance:z.3f}"] for name, importance in inspection.reliance.items()]
    return Grid(["relies on", f"{title} lost when shuffled"], rows)


def build_error_grids(inspection: Inspection) -> list[Grid]:
    """Tabulate the worst false positives and the worst false negatives."""
    frames = [inspection.false_positives, inspection.false_negatives]
    return [
        build_frame_grid(title, frame[inspection.error_columns])
        for title, frame in zip(inspection.objective.task.error_titles, frames, strict=True)
    ]


def export_comparison(comparison: Comparison, to: str, show_all: bool = False) -> str:
    """Return a comparison as a table for a paper, with the paired tests in its caption.

    Args:
        comparison: The result of `compare`.
        to: "latex", which requires the booktabs package, or "markdown".
        show_all: Whether to list all classic measures, instead of the best and the most common.
    """
    check_choice("to", to, tuple(EXPORT_FORMATS.values()))
    sentences = [
        f"Results on {describe_test_set(comparison)}, with 95% intervals",
        *format_row_notes(comparison),
        *(line for test in format_paired_tests(comparison) for line in test.splitlines()),
    ]
    caption = " ".join(f"{sentence.strip().removesuffix('.')}." for sentence in sentences)
    format_table = _format_latex_table if to == "latex" else _format_markdown_table
    return format_table(build_metrics_grid(comparison, show_all), caption)


def _format_latex_table(grid: Grid, caption: str) -> str:
    def escape_text(text: str) -> str:
        return escape_latex(escape_unprintable(text)).replace("–", "--")

    header, *rows = (
        " & ".join(map(escape_text, row)) + r" \\" for row in (grid.headers, *grid.rows)
    )
    alignment = "l" + "r" * (len(grid.headers) - 1)
    lines = [r"\begin{table}", r"\centering", rf"\begin{{tabular}}{{{alignment}}}"]
    lines += [r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
    lines += [r"\end{tabular}", rf"\caption{{{escape_text(caption)}}}", r"\end{table}"]
    return "\n".join(lines) + "\n"


def _format_markdown_table(grid: Grid, caption: str) -> str:
    def escape_text(text: str) -> str:
        return re.sub(r"[\\`*_|<>\[\]$~^&]", r"\\\g<0>", escape_unprintable(text))

    header, *rows = (
        f"| {' | '.join(map(escape_text, row))} |" for row in (grid.headers, *grid.rows)
    )
    delimiter_row = "|---" + "|--:" * (len(grid.headers) - 1) + "|"
    return "\n".join([header, delimiter_row, *rows, "", escape_text(caption)]) + "\n"
