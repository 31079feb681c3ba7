"""Matplotlib plots of runs, comparisons and sweeps."""

import io
import math
import re
from os import PathLike
from pathlib import Path

import numpy as np
from markupsafe import Markup
lazy from matplotlib.figure import Figure

from gpmeasures.dataset.joint import format_ngram_noun
from gpmeasures.errors import GpmeasuresError
from gpmeasures.evaluation.compare import compare
from gpmeasures.evaluation.inspection import Inspection
from gpmeasures.evaluation.predictions import BEST_CLASSIC, EVOLVED
from gpmeasures.evaluation.results import Comparison
from gpmeasures.evolution.run import Run
from gpmeasures.evolution.serialization import RunSource, load_run
from gpmeasures.io.atomic import write_atomically
from gpmeasures.io.outputs import write_marker
from gpmeasures.report import tables
from gpmeasures.report.tables import format_metric_heading
from gpmeasures.sweeps.summary import Sweep

_IMAGE_SUFFIXES = (".png", ".svg", ".pdf")
_SIZE_INCHES = (6, 4.4)
_DOTS_PER_INCH = 150
_MAX_SIDE_PIXELS = 6_000


def plot_precision_recall(
    comparison: Comparison | RunSource,
    path: str | PathLike[str] | None = None,
    *,
    length: int | None = None,
) -> Figure:
    """Plot the precision-recall curves of the evolved formula, its baselines, PMI and Dice.

    Args:
        comparison: The result of `compare`, whose additional `formulas` are plotted too; or a run
            or run directory to compare. The objective must be f1 or ap.
        path: A .png, .svg or .pdf file in which to save the figure.
        length: The n-gram length, if `comparison` is a run that has several.
    """
    if not isinstance(comparison, Comparison):
        run = _load_run_argument(comparison, "comparison", "a Comparison, a Run or a run directory")
        comparison = compare(run, length=length)
    if not comparison.curves:
        raise GpmeasuresError("precision and recall are for a run with the objective f1 or ap")
    figure = create_figure(*_SIZE_INCHES)
    axes = figure.subplots()
    measures = {measure.name: measure for measure in comparison.measures}
    names = tables.list_main_measures(comparison)
    names += [
        name for name in ("pmi", "dice") if name in measures and name != comparison.best_classic
    ]
    names += [name for name, measure in measures.items() if measure.category == "given"]
    for name in names:
        curve = comparison.curves[name]
        average_precision = measures[name].metrics["average_precision"].value
        label = f"{name}: {comparison.best_classic}" if name == BEST_CLASSIC else name[:40]
        # The area under a step curve equals the average precision.
        increases_recall = np.diff(curve.true_positives, prepend=0) > 0
        precision = curve.precision[increases_recall]
        axes.step(
            np.append(0, curve.recall[increases_recall]),
            np.append(precision[0], precision),
            label=f" {label} ({average_precision:.3f})".replace("$", r"\$"),
            linewidth=2.4 if name == EVOLVED else 1.1,
            zorder=3 if name == EVOLVED else 2,
        )
    prevalence = comparison.curves[EVOLVED].precision[-1]
    axes.axhline(prevalence, color="grey", linestyle=":", label=f" chance ({prevalence:.3f})")
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.02))
    axes.set_title(f"{comparison.rows:,} unseen {format_ngram_noun(comparison.length)}")
    axes.legend(title="Measure (average precision)", fontsize="small")
    axes.grid(alpha=0.25)
    return save_figure(figure, path)


def plot_learning(
    run: RunSource, path: str | PathLike[str] | None = None, length: int | None = None
) -> Figure:
    """Plot each search's training score, validation score and formula size by generation.

    Args:
        run: A run or a run directory.
        path: A .png, .svg or .pdf file in which to save the figure.
        length: The n-gram length, if the run has several.
    """
    result = _load_run_argument(run, "run", "a Run or a run directory").outcome(length)
    figure = create_figure(*_SIZE_INCHES)
    score_axes, size_axes = figure.subplots(2, sharex=True, height_ratios=[3, 1])
    histories = [state.history for state in result.list_search_states() if state.history]
    for index, history in enumerate(histories):
        training, validation, sizes = zip(*history, strict=True)
        score_axes.plot(training, "C0", alpha=0.8, label=None if index else "training")
        score_axes.plot(validation, "C1", alpha=0.8, label=None if index else "validation")
        size_axes.plot(sizes, "C1", alpha=0.8, drawstyle="steps-post")
    objective = result.settings.resolved_objective
    candidates = tables.describe_candidates(objective, result.length)
    score_axes.set_title(f"Evolution for {candidates}, a line per search")
    score_axes.set_ylabel(format_metric_heading(objective.metric))
    score_axes.legend()
    size_axes.set(xlabel="Generation", ylabel="Nodes")
    for axes in (score_axes, size_axes):
        axes.grid(alpha=0.25)
    return save_figure(figure, path)


def plot_intervals(comparison: Comparison) -> Figure:
    """Plot the objective, with its confidence interval, of each measure in the metrics table."""
    figure = create_figure(*_SIZE_INCHES)
    axes = figure.subplots()
    visible_names = {row[0] for row in tables.build_metrics_grid(comparison).rows}
    measures = [measure for measure in comparison.measures[::-1] if measure.name in visible_names]
    for y, measure in enumerate(measures):
        estimate = measure.metrics[comparison.resolved_objective.metric]
        color = "C0" if measure.name == EVOLVED else "grey"
        axes.plot([estimate.low, estimate.high], [y, y], color=color)
        axes.plot(estimate.value, y, "o", color=color)
    labels = [measure.name[:30] for measure in measures]
    axes.set_yticks(range(len(labels)), labels, parse_math=False)
    axes.set(
        xlabel=format_metric_heading(comparison.resolved_objective.metric),
        title="With 95% intervals",
    )
    axes.grid(alpha=0.25, axis="x")
    return figure


def plot_front(inspection: Inspection) -> Figure:
    """Plot the objective against the formula size along the Pareto front."""
    figure = create_figure(*_SIZE_INCHES)
    axes = figure.subplots()
    metric_index = inspection.objective.metric_index
    sizes = [entry.size for entry in inspection.front]
    training = [entry.training[metric_index] for entry in inspection.front]
    validation = [entry.validation[metric_index] for entry in inspection.front]
    for label, values in (("training", training), ("validation", validation)):
        axes.plot(sizes, values, "o-", drawstyle="steps-post", markersize=4, label=label)
    selected = inspection.scored_formula
    axes.plot(selected.size, selected.validation[metric_index], "k*", markersize=12, label="chosen")
    axes.set(xlabel="Nodes", ylabel=format_metric_heading(inspection.objective.metric))
    axes.set_title("The best formula of each size")
    axes.legend(loc="lower right")
    axes.grid(alpha=0.25)
    return figure


def plot_sweep(sweep: Sweep) -> Figure:
    """Plot each run's validation metric against its formula size and each varied setting."""
    names = ["size", *sweep.plan.varied_settings]
    scores = sweep.results[f"validation_{sweep.objective.search_metric}"]
    column_count = min(3, len(names))
    row_count = math.ceil(len(names) / column_count)
    figure = create_figure(3.4 * column_count, 2.7 * row_count)
    for index, name in enumerate(names):
        axes = figure.add_subplot(row_count, column_count, index + 1)
        distribution = sweep.plan.settings.get(name, {})
        is_categorical = "choose" in distribution
        values = sweep.results[name]
        if is_categorical:
            values = values.astype("str").str.replace("$", r"\$")
        axes.plot(values.to_numpy(), scores, "o", alpha=0.5, markersize=4)
        if distribution.get("log"):
            axes.set_xscale("log")
        axes.set_xlabel(name)
        if index % column_count == 0:
            axes.set_ylabel(format_metric_heading(sweep.objective.metric))
        axes.margins(x=0.4 if is_categorical else 0.05)
        axes.grid(alpha=0.25)
    return figure


def create_figure(width: float, height: float) -> Figure:
    """Return a figure of this size in inches, without pyplot's global state."""
    return Figure(figsize=(width, height), layout="constrained")


def check_image_suffix(path: Path) -> None:
    """Raise unless `path` has the suffix of a supported image format."""
    if path.suffix.lower() not in _IMAGE_SUFFIXES:
        suffixes = ", ".join(_IMAGE_SUFFIXES)
        raise GpmeasuresError(f"{path}: an image's file name must end in one of {suffixes}")


def save_figure(figure: Figure, path: str | PathLike[str] | None) -> Figure:
    """Save `figure` to `path` unless that is None, and return `figure`."""
    if path is not None:
        check_image_suffix(Path(path))
        dpi = min(_DOTS_PER_INCH, _MAX_SIDE_PIXELS / max(figure.get_size_inches()))
        with write_atomically(Path(path)) as temporary_path:
            figure.savefig(temporary_path, dpi=dpi)
        write_marker(Path(path))
    return figure


def render_svg(figure: Figure) -> Markup:
    """Return `figure` as an inline SVG element. Its text is paths, so it requires no font."""
    buffer = io.StringIO()
    metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
    figure.savefig(buffer, format="svg", metadata=metadata)
    element = "<svg" + buffer.getvalue().partition("<svg")[2]
    # Matplotlib repeats each text in a comment, and its style sheet would apply to the whole page.
    return Markup(re.sub(r"<!--.*?-->|<style.*?</style>", "", element, flags=re.DOTALL))


def _load_run_argument(source: object, parameter: str, expected: str) -> Run:
    if not isinstance(source, Run | str | PathLike):
        raise GpmeasuresError(f"{parameter} must be {expected}, not {type(source).__name__}")
    return load_run(source)
