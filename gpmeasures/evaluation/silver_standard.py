"""The silver standard: blind annotation of each measure's first choice in each group."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gpmeasures.dataset import cells
from gpmeasures.dataset.terminals import require_columns
from gpmeasures.dataset.validation import normalize_table
from gpmeasures.errors import GpmeasuresError, format_truncated_list
from gpmeasures.evaluation.predictions import EVOLVED
from gpmeasures.evaluation.results import Comparison
from gpmeasures.io.table_reader import read_raw_table
from gpmeasures.io.text import prefix_errors_with_path
from gpmeasures.metrics.bootstrap import compute_sign_test

_KEY_COLUMNS = ["group", "ngram"]


@dataclass(frozen=True)
class SilverStandard:
    """The accuracy of each measure's first choices according to an annotator."""

    #: The number of groups whose first choices are all labelled.
    groups: int
    #: By measure, the fraction of those groups in which its first choice has label 1.
    accepted: dict[str, float]
    #: By measure, the p-value of the sign test against the evolved formula.
    p_values: dict[str, float]

    def to_dict(self) -> dict[str, Any]:
        """Return the entry `silver` of `gpmeasures compare --json`."""
        return {"groups": self.groups, "accepted": self.accepted, "p_values": self.p_values}


def choice_sheet(comparison: Comparison) -> pd.DataFrame:
    """Return each distinct first choice with an empty `label`, without naming its measures.

    Args:
        comparison: The result of `compare` for a run with the objective top1.
    """
    pairs = [
        (group, ngram)
        for group, *ngrams in _get_first_choices(comparison).itertuples()
        for ngram in sorted(set(ngrams) - {""})
    ]
    return pd.DataFrame(pairs, columns=_KEY_COLUMNS).assign(label="")


def silver_standard(
    comparison: Comparison, sheet: pd.DataFrame | str | PathLike[str], encoding: str = "utf-8"
) -> SilverStandard:
    """Evaluate each measure's first choices against the labels of a sheet.

    Args:
        comparison: The comparison that was passed to `choice_sheet`.
        sheet: That sheet or its path, labelled 1 or 0 from the top. It may be incomplete.
        encoding: The encoding of the sheet's file.
    """
    if not isinstance(sheet, pd.DataFrame):
        with prefix_errors_with_path(Path(sheet)):
            return silver_standard(comparison, read_raw_table(Path(sheet), encoding))
    choices = _get_first_choices(comparison)
    sheet_labels = _parse_sheet_labels(sheet)
    labels = choices.apply(
        lambda ngrams: sheet_labels.reindex(
            pd.MultiIndex.from_arrays([choices.index, ngrams])
        ).set_axis(choices.index)
    )
    is_labelled = labels.notna().all(axis="columns").to_numpy()
    if not is_labelled.any():
        raise GpmeasuresError(
            "no group has all of its first choices labelled; is this the run's sheet?"
        )
    # A group with no candidate is not on the sheet. It counts as wrong for every measure, but
    # in an incomplete sheet only if it precedes the last labelled group.
    is_counted = is_labelled | (choices == "").all(axis="columns").to_numpy()
    if not is_counted.all():
        is_counted[np.flatnonzero(is_labelled)[-1] + 1 :] = False
    labels = labels[is_counted].fillna(0)
    accuracies = {name: float(labels[name].mean()) for name in labels.columns}
    p_values = {
        name: compute_sign_test((labels[EVOLVED] - labels[name]).to_numpy())
        for name in labels.columns.drop(EVOLVED)
    }
    return SilverStandard(len(labels), accuracies, p_values)


def _get_first_choices(comparison: Comparison) -> pd.DataFrame:
    """Return n-grams as (groups × measures), with the evolved formula first and no baselines."""
    if comparison.choices is None:
        raise GpmeasuresError("a sheet of first choices needs a run with the objective top1")
    names = [measure.name for measure in comparison.measures if measure.category != "baseline"]
    return comparison.choices[sorted(names, key=lambda name: name != EVOLVED)]


def _parse_sheet_labels(sheet: pd.DataFrame) -> pd.Series[float]:
    """Return the nonempty labels of `sheet`, indexed by group and n-gram."""
    sheet = normalize_table(sheet)
    require_columns(sheet, [*_KEY_COLUMNS, "label"])
    sheet = sheet.assign(
        group=cells.convert_to_strings(sheet["group"]),
        label=cells.parse_binary_labels(sheet, "label"),
    )
    rows = sheet.dropna(subset="label").drop_duplicates([*_KEY_COLUMNS, "label"])
    if (is_conflict := rows.duplicated(_KEY_COLUMNS)).any():
        ngrams = format_truncated_list(rows["ngram"][is_conflict])
        raise GpmeasuresError(f"labelled both 1 and 0: {ngrams}; keep one label for each")
    return rows.set_index(_KEY_COLUMNS)["label"]
