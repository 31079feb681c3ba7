"""The public metrics, which parse their arguments like table columns and skip unannotated rows."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gpmeasures.array_types import FloatArray
from gpmeasures.dataset import cells
from gpmeasures.dataset.labels import get_labels, select_annotated_rows
from gpmeasures.errors import GpmeasuresError
from gpmeasures.metrics import classification
from gpmeasures.metrics.classification import compute_f1_and_average_precision, replace_nonfinite
from gpmeasures.metrics.correlation import compute_correlations
from gpmeasures.metrics.selection import TOP1, GroupLayout


def best_f1(scores: ArrayLike, labels: ArrayLike) -> float:
    """Return the maximum F1 over all cut-offs. Tied scores are never split.

    Args:
        scores: One number per row; a higher score ranks first.
        labels: 1 or 0 per row, or a word such as yes or no. A row with an empty label is skipped.
    """
    return float(_compute_label_metrics(scores, labels)[classification.BEST_F1])


def average_precision(scores: ArrayLike, labels: ArrayLike) -> float:
    """Return the mean, over positive rows, of the precision with that row's score as cut-off.

    Args:
        scores: One number per row; a higher score ranks first.
        labels: 1 or 0 per row, or a word such as yes or no. A row with an empty label is skipped.
    """
    return float(_compute_label_metrics(scores, labels)[classification.AVERAGE_PRECISION])


def top1(scores: ArrayLike, labels: ArrayLike, groups: ArrayLike) -> float:
    """Return the fraction of groups whose highest-scoring labelled row has label 1.

    Args:
        scores: One number per row; a higher score ranks first.
        labels: 1 or 0 per row, or a word such as yes or no. A row with an empty label is skipped.
        groups: The group name of each row.
    """
    rows = _parse_arguments("label", score=scores, label=labels, group=groups)
    group_names = cells.convert_to_strings(rows["group"])
    if (is_empty := group_names == "").any():
        cells.raise_row_error(
            rows, is_empty, "group is empty, but top1 needs one for every labelled row"
        )
    layout = GroupLayout.from_labels(get_labels(rows), pd.factorize(group_names)[0])
    metrics = layout.compute_metrics(replace_nonfinite(rows["score"])[None, layout.order])
    return float(metrics[0, :, TOP1].mean())


def spearman(scores: ArrayLike, ratings: ArrayLike) -> float:
    """Return Spearman's rank correlation, with average ranks for ties.

    Args:
        scores: One number per row. A row with an empty score is skipped.
        ratings: One number per row. A row with an empty rating is skipped.
    """
    rows = _parse_arguments("rating", score=scores, rating=ratings).dropna(subset="score")
    if rows.empty:
        raise GpmeasuresError("no row has both a score and a rating")
    values = replace_nonfinite(rows["score"])[None]
    return float(compute_correlations(values, cells.convert_to_floats(rows["rating"]))[0, 0, 0])


def _compute_label_metrics(scores: ArrayLike, labels: ArrayLike) -> FloatArray:
    rows = _parse_arguments("label", score=scores, label=labels)
    values = replace_nonfinite(rows["score"])
    is_positive = get_labels(rows)
    if not is_positive.any():
        return np.zeros(2)
    positives_first = np.concatenate([values[is_positive], values[~is_positive]])
    metrics: FloatArray = compute_f1_and_average_precision(
        positives_first[None], int(is_positive.sum())
    )[0]
    return metrics


def _parse_arguments(target_column: str, **columns: ArrayLike) -> pd.DataFrame:
    """Return the rows with a value in `target_column`. `columns` are aligned by position."""
    series = {name: _parse_sequence(name, values) for name, values in columns.items()}
    if len({len(values) for values in series.values()}) > 1:
        lengths = ", ".join(f"{name}s has {len(values):,}" for name, values in series.items())
        raise GpmeasuresError(f"the arguments must have equal lengths, but {lengths}")
    table = pd.DataFrame(series)
    rows = select_annotated_rows(table, target_column)
    if rows.empty:
        raise GpmeasuresError(
            f"no row is annotated: {target_column}s has {len(table):,} values, and all are empty"
        )
    return rows.assign(score=cells.parse_numbers(rows, "score"))


def _parse_sequence(name: str, values: ArrayLike) -> pd.Series:
    # Without dtype=object, NumPy would convert a list of mixed types to text.
    array = np.asarray(values, None if hasattr(values, "dtype") else object)
    if array.ndim != 1:
        raise GpmeasuresError(f"{name}s must be one-dimensional, but has the shape {array.shape}")
    return pd.Series(array).infer_objects()
