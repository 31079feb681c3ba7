"""The table of a formula's terms, and the text and bar chart of an explanation."""

import textwrap
from collections.abc import Sequence
from itertools import zip_longest
from os import PathLike

import numpy as np
from rich.cells import cell_len
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from gpmeasures.errors import GpmeasuresError
from gpmeasures.measures.contributions import Term
from gpmeasures.pipelines.explain import CandidateExplanation, Explanation
from gpmeasures.report.grid import Grid, escape_unprintable, format_columns
from gpmeasures.report.plots import create_figure, save_figure

_LINE_WIDTH = 110
_MAX_TERM_WIDTH = 32
_MIN_MEANING_WIDTH = 30
_MAX_LABEL_LENGTH = 60
_MAX_PANEL_COUNT = 8
_INCHES_PER_BAR = 0.3
#: The `prior_weight` above which a formula is mostly the prior.
_MAX_PRIOR_WEIGHT = 0.5


def build_term_grid(terms: Sequence[Term]) -> Grid:
    """Tabulate the weight, share, text and meaning of each term."""
    # The largest remainder method makes the rounded percentages add up to 100.
    percentages, remainders = np.divmod([100 * term.share for term in terms], 1)
    percentages[np.argsort(-remainders, kind="stable")[: round(remainders.sum())]] += 1
    rows = [
        [f"{term.weight:+g}", f"{percentage:3.0f}%", str(term.formula), term.meaning]
        for term, percentage in zip(terms, percentages, strict=True)
    ]
    return Grid(["weight", "share", "term", "meaning"], rows)


def format_terms(terms: Sequence[Term], prior_weight: float = 0.0) -> str:
    """Return the table of `terms` as plain text, followed by any note on the prior."""
    table = _format_wrapped_grid(build_term_grid(terms))
    return f"{table}\n\n{note}" if (note := format_prior_note(prior_weight)) else table


def format_prior_note(prior_weight: float) -> str | None:
    """Return a note if a formula follows the built-in prior more than the labels, else None."""
    if prior_weight <= _MAX_PRIOR_WEIGHT:
        return None
    return (
        f"This formula is mostly ({prior_weight:.0%}) the built-in prior ranking, since the labels "
        "are few. Label more rows."
    )


def format_explanation(explanation: Explanation) -> str:
    """Return one table that compares two candidates, or else a table for each candidate."""
    candidates = explanation.candidates
    if differences := explanation.differences:
        sections = _format_difference(candidates, differences)
    else:
        sections = [text for candidate in candidates for text in _format_candidate(candidate)]
    notes = [
        f'The accepted rows most similar to "{candidate.name}": '
        f"{', '.join(candidate.similar_accepted)}."
        for candidate in candidates
        if candidate.similar_accepted
    ]
    if not explanation.is_comparable:
        notes.append("N-grams of different lengths are ranked separately, so are not compared.")
    if len(candidates) > 2:
        name = _get_qualified_name(candidates)
        notes.append(f'To select one row of a repeated n-gram, write it as "{name}".')
    return "\n\n".join([*sections, *map(escape_unprintable, notes)])


def plot_explanation(explanation: Explanation, path: str | PathLike[str] | None = None) -> Figure:
    """Plot each term's contribution to the difference of two scores, or else to each score.

    Args:
        explanation: The result of `explain`.
        path: A .png, .svg or .pdf file in which to save the figure.
    """
    differences = explanation.differences
    candidates = explanation.candidates[:1] if differences else explanation.candidates
    if len(candidates) > _MAX_PANEL_COUNT:
        raise GpmeasuresError(
            f"{len(candidates)} rows match, and a picture shows at most {_MAX_PANEL_COUNT}; "
            f'select one, as in "{_get_qualified_name(candidates)}"'
        )
    heights = [1.3 + _INCHES_PER_BAR * len(candidate.terms) for candidate in candidates]
    figure = create_figure(9, sum(heights))
    all_axes = figure.subplots(len(heights), height_ratios=heights, squeeze=False)[:, 0]
    for axes, candidate in zip(all_axes, candidates, strict=True):
        if differences:
            first, second = (_truncate_label(item.name) for item in explanation.candidates)
            _draw_bars(axes, candidate.terms, differences, _sort_by_magnitude(differences))
            title = f'"{first}" minus "{second}": {sum(differences):+.4g}'
            axes.set_xlabel("Contribution to the difference of the scores")
        else:
            order = _sort_by_deviation(candidate)
            _draw_bars(axes, candidate.terms, candidate.contributions, order)
            means = [candidate.terms[index].mean for index in order]
            axes.plot(means, np.arange(len(order)) + 0.35, "k^", markersize=4)
            score = "no score" if candidate.score is None else f"{candidate.score:.4g}"
            title = f'"{_truncate_label(candidate.name)}": {score}'
            axes.set_xlabel("Contribution to the score; a triangle marks the table's mean")
        axes.set_title(title, parse_math=False, loc="right")
    return save_figure(figure, path)


def _get_qualified_name(candidates: Sequence[CandidateExplanation]) -> str:
    return next(candidate.name for candidate in candidates if candidate.qualifier)


def _format_difference(
    candidates: Sequence[CandidateExplanation], differences: Sequence[float]
) -> list[str]:
    first, second = candidates
    assert first.score is not None
    assert second.score is not None
    difference = first.score - second.score
    relation = "above" if difference > 0 else "below" if difference < 0 else "level with"
    heading = (
        f'A, "{first.name}" ({first.score:.6g}), is {relation} '
        f'B, "{second.name}" ({second.score:.6g}).'
    )
    columns = {"A - B": differences, "A": first.contributions, "B": second.contributions}
    totals = [difference, first.score, second.score]
    table = _format_contributions(first.terms, columns, totals, _sort_by_magnitude(differences))
    return [escape_unprintable(heading), table]


def _format_candidate(candidate: CandidateExplanation) -> list[str]:
    if candidate.score is not None:
        heading = f'"{candidate.name}" scores {candidate.score:.6g}.'
    else:
        reason = "a term is undefined" if None in candidate.contributions else "it is not attested"
        heading = f'"{candidate.name}" has no score and ranks last, because {reason}.'
    means = [term.mean for term in candidate.terms]
    columns = {"contribution": candidate.contributions, "table mean": means}
    totals = [candidate.score, sum(means)]
    table = _format_contributions(candidate.terms, columns, totals, _sort_by_deviation(candidate))
    return [escape_unprintable(heading), table]


def _format_contributions(
    terms: Sequence[Term],
    columns: dict[str, Sequence[float | None]],
    totals: Sequence[float | None],
    order: Sequence[int],
) -> str:
    rows = [
        [
            *(_format_value(column[index]) for column in columns.values()),
            f"{terms[index].weight:+g}",
            str(terms[index].formula),
            terms[index].meaning,
        ]
        for index in order
    ]
    rows.append([*map(_format_value, totals), "", "total", ""])
    return _format_wrapped_grid(Grid([*columns, "weight", "term", "meaning"], rows))


def _format_value(value: float | None) -> str:
    if value is None:
        return "undefined"
    return format(value, "+.3f" if 0.001 <= abs(value) < 1e6 else "+.3g") if value else " 0"


def _format_wrapped_grid(grid: Grid) -> str:
    """Format `grid`, wrapping its last two columns, the term and its meaning, to the line width."""
    *widths, term_width, _ = (
        max(map(cell_len, cells)) for cells in zip(grid.headers, *grid.rows, strict=True)
    )
    term_width = min(term_width, _MAX_TERM_WIDTH)
    meaning_width = _LINE_WIDTH - sum(width + 2 for width in (*widths, term_width))
    lines: list[Sequence[str]] = []
    for *numbers, term, meaning in grid.rows:
        cells = [[number] for number in numbers]
        cells.append(_wrap_cell(term, term_width))
        cells.append(_wrap_cell(meaning, max(meaning_width, _MIN_MEANING_WIDTH)))
        lines += zip_longest(*cells, fillvalue="")
    return format_columns(grid.headers, lines)


def _wrap_cell(text: str, width: int) -> list[str]:
    return textwrap.wrap(text, width, subsequent_indent="  ", break_on_hyphens=False)


def _sort_by_magnitude(values: Sequence[float]) -> list[int]:
    return sorted(range(len(values)), key=lambda index: -abs(values[index]))


def _sort_by_deviation(candidate: CandidateExplanation) -> list[int]:
    """Return the term indexes by descending distance from the mean, undefined terms first."""
    pairs = zip(candidate.terms, candidate.contributions, strict=True)
    return _sort_by_magnitude([np.inf if x is None else x - term.mean for term, x in pairs])


def _truncate_label(text: str) -> str:
    text = escape_unprintable(text)
    return text if len(text) <= _MAX_LABEL_LENGTH else text[: _MAX_LABEL_LENGTH - 1] + "…"


def _draw_bars(
    axes: Axes, terms: Sequence[Term], values: Sequence[float | None], order: Sequence[int]
) -> None:
    widths = [values[index] or 0.0 for index in order]
    bars = axes.barh(range(len(order)), widths, color=["C0" if x > 0 else "C1" for x in widths])
    axes.bar_label(bars, [_format_value(values[index]) for index in order], padding=3, size=8)
    labels = [_truncate_label(f"{terms[i].weight:+g} × {terms[i].formula}") for i in order]
    axes.set_yticks(range(len(order)), labels, parse_math=False)
    axes.set_ylim(len(order) - 0.4, -0.6)
    axes.axvline(0, color="grey", linewidth=1)
    axes.use_sticky_edges = False
    axes.margins(x=0.15)
    axes.grid(alpha=0.25, axis="x")
