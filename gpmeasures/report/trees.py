"""A formula's expression tree, as text and as a plot."""

from os import PathLike
from typing import Any, NamedTuple

from markupsafe import Markup
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from gpmeasures.formula import Formula
from gpmeasures.formula.operators import CONSTANT, IF, NEGATE, TERMINAL, Operator
from gpmeasures.formula.terms import CONSTANT_TERM, split_terms
from gpmeasures.formula.tree import Node
from gpmeasures.pipelines.export import FormulaSource, resolve_formula
from gpmeasures.report.grid import escape_unprintable
from gpmeasures.report.plots import create_figure, save_figure

_BRANCH_LABELS = ("yes", "no")
_DISPLAY_SYMBOLS = {"*": "×", "/": "÷", "-": "−", NEGATE.symbol: "−"}
_FILL_COLORS = {IF: "#fde3b8", TERMINAL: "#d3e6f8", CONSTANT: "#e4f1d8"}
_INCHES_PER_CHARACTER = 0.1
_INCHES_PER_LEVEL = 0.6
#: The distance in characters between the children of `if` that leaves room for branch labels.
_MIN_BRANCH_GAP = 10
_EDGE_STYLE: dict[str, Any] = {"color": "grey", "linewidth": 1}
_SUM_LABEL = "sum"
#: The position of the node of a sum, in characters and levels.
_SUM_X, _SUM_LEVEL = -1, -1.2
#: The terms of a sum wrap into rows of this width in characters, with this gap in levels.
_MAX_ROW_WIDTH = 100
_ROW_GAP = 0.4


class _Layout(NamedTuple):
    """The layout of a subtree. Horizontal offsets are in characters, relative to its root."""

    label: str
    operator: Operator
    children: list[tuple[float, _Layout]]
    #: The left and right bound of each level.
    contour: list[tuple[float, float]]


def format_tree(formula: Formula) -> str:
    """Return the expression tree of `formula` as indented lines. A top-level sum is one node."""
    children = [
        ("", [f"{weight:+g}"])
        if term == CONSTANT_TERM
        else (f"weight {weight:+g}: ", term.fold(_format_subtree))
        for weight, term in split_terms(formula)
    ]
    is_sum = len(children) > 1
    lines = _format_children(_SUM_LABEL, children) if is_sum else formula.fold(_format_subtree)
    return "\n".join(map(escape_unprintable, lines))


def render_tree_list(formula: Formula) -> Markup:
    """Return the expression tree as nested HTML lists, which fit a narrow screen."""
    terms = split_terms(formula)
    if len(terms) == 1:
        return formula.fold(_render_subtree)
    children = [
        _render_node(f"{weight:+g}", CONSTANT, [])
        if term == CONSTANT_TERM
        else _render_node(f"{weight:+g} ×", CONSTANT, []) + term.fold(_render_subtree)
        for weight, term in terms
    ]
    return _render_node(_SUM_LABEL, None, children)


def plot_tree(
    formula: FormulaSource, path: str | PathLike[str] | None = None, *, length: int | None = None
) -> Figure:
    """Plot the expression tree of a formula. A top-level sum is one node above its weighted terms.

    Args:
        formula: A formula, its text, a run or a run directory.
        path: A .png, .svg or .pdf file in which to save the figure.
        length: The n-gram length, if `formula` is a run that has several.
    """
    formula = resolve_formula(formula, length)
    terms = split_terms(formula)
    is_sum = len(terms) > 1
    trees = (
        [_compute_term_layout(weight, term) for weight, term in terms]
        if is_sum
        else [formula.fold(_compute_layout)]
    )
    positions, width, depth = _compute_root_positions(trees)
    # The node of a sum is above the first row, and its edges start to the left of all rows.
    left, top = (_SUM_X - len(_SUM_LABEL), _SUM_LEVEL - 0.5) if is_sum else (-1, -0.5)
    right, bottom = width + 1, depth - 0.5
    figure = create_figure(
        (right - left) * _INCHES_PER_CHARACTER, (bottom - top) * _INCHES_PER_LEVEL
    )
    axes = figure.add_axes((0, 0, 1, 1), xlim=(left, right), ylim=(bottom, top))
    axes.set_axis_off()
    figure.set_layout_engine("none")
    if is_sum:
        _draw_label(axes, _SUM_X, _SUM_LEVEL, _SUM_LABEL)
    for (x, level), tree in zip(positions, trees, strict=True):
        if is_sum:
            y = level - 0.55
            axes.plot([_SUM_X, _SUM_X, x, x], [_SUM_LEVEL, y, y, level], **_EDGE_STYLE)
        _draw_tree(axes, x, level, tree)
    return save_figure(figure, path)


def _render_subtree(node: Node, operands: list[Markup]) -> Markup:
    if node.operator is IF:
        pairs = zip(_BRANCH_LABELS, operands, strict=True)
        operands = [f"{label}: " + operand for label, operand in pairs]
    return _render_node(_format_label(node), node.operator, operands)


def _render_node(label: str, operator: Operator | None, children: list[Markup]) -> Markup:
    color = _FILL_COLORS.get(operator, "white") if operator else "white"
    element = Markup('<span style="background: {}">{}</span>').format(color, label)
    items = Markup().join(Markup("<li>{}</li>").format(child) for child in children)
    return element + Markup("<ul>{}</ul>").format(items) if children else element


def _format_label(node: Node) -> str:
    return _DISPLAY_SYMBOLS.get(node.operator.symbol, escape_unprintable(str(node)))


def _draw_tree(axes: Axes, x: float, level: float, root: _Layout) -> None:
    stack = [(x, level, root)]
    while stack:
        x, level, (label, operator, children, _) = stack.pop()
        for branch_label, (offset, child) in zip(_BRANCH_LABELS, children, strict=False):
            axes.plot([x, x + offset], [level, level + 1], **_EDGE_STYLE)
            if operator is IF:
                _draw_label(axes, x + offset / 2, level + 0.5, branch_label, border="none", size=8)
            stack.append((x + offset, level + 1, child))
        _draw_label(axes, x, level, label, _FILL_COLORS.get(operator, "white"))


def _draw_label(
    axes: Axes,
    x: float,
    y: float,
    text: str,
    fill: str = "white",
    border: str = "grey",
    size: int = 11,
) -> None:
    box = {"boxstyle": "round,pad=0.35", "facecolor": fill, "edgecolor": border}
    axes.text(x, y, text, ha="center", va="center", size=size, bbox=box, parse_math=False)


def _format_subtree(node: Node, operands: list[list[str]]) -> list[str]:
    labels = [f"{label}: " if node.operator is IF else "" for label in _BRANCH_LABELS]
    return _format_children(str(node), list(zip(labels, operands, strict=False)))


def _format_children(root: str, children: list[tuple[str, list[str]]]) -> list[str]:
    """Return the lines of a tree, given the edge label and the lines of each child."""
    lines = [root]
    for index, (label, (first_line, *other_lines)) in enumerate(children):
        connector, indent = ("└─ ", "   ") if index == len(children) - 1 else ("├─ ", "│  ")
        lines += [connector + label + first_line, *(indent + line for line in other_lines)]
    return lines


def _compute_root_positions(trees: list[_Layout]) -> tuple[list[tuple[float, float]], float, float]:
    """Return the position of each tree's root, and the total width and depth of the rows."""
    positions = []
    x = level = width = depth = 0.0
    for tree in trees:
        left = min(bound for bound, _ in tree.contour)
        right = max(bound for _, bound in tree.contour)
        if x and x + right - left > _MAX_ROW_WIDTH:
            x, level = 0.0, depth + _ROW_GAP
        positions.append((x - left, level))
        x += right - left
        width = max(width, x)
        depth = max(depth, level + len(tree.contour))
    return positions, width, depth


def _compute_term_layout(weight: float, term: Formula) -> _Layout:
    if term == CONSTANT_TERM:
        return _attach_children(f"{weight:+g}", CONSTANT, [])
    return _attach_children(f"{weight:+g} ×", CONSTANT, [term.fold(_compute_layout)])


def _compute_layout(node: Node, operands: list[_Layout]) -> _Layout:
    return _attach_children(_format_label(node), node.operator, operands)


def _attach_children(label: str, operator: Operator, operands: list[_Layout]) -> _Layout:
    """Position `operands` below a node, as close together as their contours allow."""
    offsets = [0.0] * len(operands)
    if len(operands) == 2:
        shared_levels = zip(operands[0].contour, operands[1].contour, strict=False)
        gap = max(left[1] - right[0] for left, right in shared_levels)
        if operator is IF:
            gap = max(gap, _MIN_BRANCH_GAP)
        offsets = [-gap / 2, gap / 2]
    children = list(zip(offsets, operands, strict=True))
    half_width = len(label) / 2 + 1.5
    contour = [(-half_width, half_width)]
    for level in range(max((len(child.contour) for child in operands), default=0)):
        bounds = [
            offset + bound
            for offset, child in children
            if level < len(child.contour)
            for bound in child.contour[level]
        ]
        contour.append((min(bounds), max(bounds)))
    return _Layout(label, operator, children, contour)
