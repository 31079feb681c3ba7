"""Results as plain text. A formula's line is never wrapped or truncated, so it can be copied."""

from gpmeasures.annotation.agreement import Agreement
from gpmeasures.evaluation.inspection import Inspection, compute_terms
from gpmeasures.evaluation.predictions import EVOLVED
from gpmeasures.evaluation.results import Comparison
from gpmeasures.evaluation.silver_standard import SilverStandard
from gpmeasures.evolution.run import LengthResult
from gpmeasures.report import tables
from gpmeasures.report.grid import build_frame_grid, format_columns
from gpmeasures.report.terms import format_terms
from gpmeasures.report.trees import format_tree
from gpmeasures.sweeps.summary import Sweep
from gpmeasures.tasks import get_metric_title

_CORRELATION_COUNT = 3
_SWEEP_RUN_COUNT = 5


def format_length_result(result: LengthResult) -> str:
    """Return the selected formula of one length, its terms, and its metrics before any refit."""
    objective = result.settings.resolved_objective
    summary = result.to_dict()
    selected = result.chosen()
    before_refit = result.get_formula_before_refit()
    return (
        f"Formula for {tables.describe_candidates(objective, result.length)} "
        f"({selected.size} nodes):\n\n  {selected.text}\n\n"
        f"{format_terms(compute_terms(result, selected.formula), result.prior_weight)}\n\n"
        f"{tables.format_metric_heading(objective.metric)} "
        f"{before_refit.training[objective.metric_index]:.3f} "
        f"on {summary['rows']:,} training rows and "
        f"{before_refit.validation[objective.metric_index]:.3f} on validation, "
        f"after {summary['evaluations']:,} offspring"
        f"{'.' if before_refit == selected else '; then refitted to both.'}"
    )


def format_comparison(comparison: Comparison, show_all: bool = False) -> str:
    """Return the metrics, subgroups and paired tests. `show_all` lists all classic measures."""
    grid = tables.build_metrics_grid(comparison, show_all)
    hidden_count = len(comparison.measures) - len(grid.rows)
    footer = f"\n({hidden_count} more classic measures: compare --all)" if hidden_count else ""
    heading = f"On {tables.describe_test_set(comparison)}, with 95% intervals:"
    sections = [
        "\n".join([*tables.format_row_notes(comparison), heading]),
        format_columns(*grid) + footer,
    ]
    if comparison.kinds:
        sections.append(format_columns(*tables.build_comparison_subgroup_grid(comparison)))
    if comparison.errors is not None:
        sections.append(format_columns(*build_frame_grid("largest errors", comparison.errors)))
    sections.append("\n".join(tables.format_paired_tests(comparison)))
    return "\n\n".join(sections)


def format_silver_standard(result: SilverStandard) -> str:
    """Return each measure's acceptance rate in a silver-standard evaluation, highest first."""
    rows = [
        [name, f"{rate:.3f}", f"{result.p_values[name]:.3f}" if name in result.p_values else ""]
        for name, rate in sorted(result.accepted.items(), key=lambda item: -item[1])
    ]
    table = format_columns(["measure", "accepted", "p against evolved"], rows)
    return f"First choices as judged, in {result.groups:,} groups:\n\n{table}"


def format_agreement(agreement: Agreement, max_disputed_count: int) -> str:
    """Return the inter-annotator agreement, and up to `max_disputed_count` disputed items."""
    pair_rows = [
        [*pair[:2], f"{pair.shared:,}", f"{pair.alike:.0%}", _format_coefficient(pair.kappa)]
        for pair in agreement.pairs
    ]
    alphas = [f"{_format_coefficient(alpha)} ({level})" for level, alpha in agreement.alpha.items()]
    tie_count = agreement.merged[agreement.judgement_column].isna().sum()
    tie_note = f"; tied, and so left empty: {tie_count:,}" if tie_count else ""
    sections = [
        f"{len(agreement.merged):,} items, "
        f"of which {agreement.shared:,} were judged more than once.",
        format_columns(["annotator", "and", "shared", "alike", "Cohen's kappa"], pair_rows),
        f"Krippendorff's alpha: {', '.join(alphas)}",
        f"Disputed: {len(agreement.disputed):,}{tie_note}.",
    ]
    if len(disputed_rows := agreement.disputed_judgements.head(max_disputed_count)):
        sections.append(format_columns(*build_frame_grid("ngram", disputed_rows)))
    return "\n\n".join(sections)


def format_sweep(sweep: Sweep) -> str:
    """Return the best runs, the settings' effects and the recurring structures of `sweep`."""
    sections = [format_columns(*grid) for grid in tables.build_sweep_grids(sweep, _SWEEP_RUN_COUNT)]
    return "\n\n".join([f"{tables.format_sweep_heading(sweep)}:", *sections])


def format_inspection(inspection: Inspection) -> str:
    """Return the Pareto front, and the inspected formula with its importances and errors."""
    objective = inspection.objective
    front = format_columns(*tables.build_front_grid(inspection))
    if inspection.refitted_size:
        front += (
            f"\nThe formula of size {inspection.refitted_size} was fitted to the validation rows "
            "too, so it scores too high."
        )
    correlations = [[name, f"{rho:.3f}"] for name, rho in inspection.likeness.items()]
    row_description = f"the {inspection.row_count:,} training and validation rows"
    sections = [
        "Front of size against validation quality, "
        f"{tables.describe_candidates(objective, inspection.length)} (* is shown below):",
        front,
        f"Formula ({inspection.scored_formula.size} nodes):",
        f"  {inspection.scored_formula.text}",
        format_terms(inspection.terms, inspection.prior_weight),
        format_tree(inspection.formula),
        format_columns(*tables.build_importance_grid(inspection)),
        format_columns(["ranks most like", "Spearman"], correlations[:_CORRELATION_COUNT]),
    ]
    if objective.task.shows_training_metrics:
        metrics = ", ".join(
            f"{get_metric_title(name)} {value:.3f}" for name, value in inspection.metrics.items()
        )
        sections.append(f"On {row_description}: {metrics}.")
    if inspection.subgroups:
        grid = tables.build_subgroup_grid(inspection.subgroups, objective.metric, [EVOLVED])
        sections.append(format_columns(*grid))
    sections.append(f"Worst mistakes among {row_description}:")
    for grid in tables.build_error_grids(inspection):
        sections.append(format_columns(*grid) if grid.rows else f"{grid.headers[0]}: none")
    return "\n\n".join(sections)


def _format_coefficient(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.3f}"
