"""Inter-annotator agreement, and merging of annotation sheets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
lazy from nltk.metrics import AnnotationTask, binary_distance, interval_distance
lazy from sklearn.metrics import cohen_kappa_score

from gpmeasures.dataset import cells
from gpmeasures.dataset.labels import detect_target_column
from gpmeasures.dataset.schema import STANDARD_COLUMNS
from gpmeasures.errors import GpmeasuresError
from gpmeasures.io.annotations import (
    AnnotationParser,
    Sheet,
    build_item_keys,
    merge_inclusion_probabilities,
)

#: The time to compute alpha is quadratic in the number of distinct ratings.
_MAX_DISTINCT_RATINGS = 2_500


class PairAgreement(NamedTuple):
    """The agreement of two annotators on the items that both judged."""

    first: str
    second: str
    shared: int
    #: The fraction of the shared items with equal judgements.
    alike: float
    #: Cohen's kappa, or None if all judgements are equal.
    kappa: float | None


@dataclass(frozen=True, eq=False)
class Agreement:
    """Agreement statistics and merged judgements of several annotators."""

    annotators: list[str]
    #: The number of items judged by at least two annotators.
    shared: int
    pairs: list[PairAgreement]
    #: Krippendorff's alpha by level of measurement, or None if all judgements are equal.
    alpha: dict[str, float | None]
    #: Every item, with the majority `label` or the median `rating`, and a column per annotator.
    merged: pd.DataFrame = field(repr=False)
    #: The items with unequal judgements, by descending standard deviation.
    disputed: pd.DataFrame = field(repr=False)

    @property
    def judgement_column(self) -> str:
        return "label" if "label" in self.merged else "rating"

    @property
    def disputed_judgements(self) -> pd.DataFrame:
        return self.disputed[["ngram", *self.annotators, self.judgement_column]]

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON representation."""
        disputed = self.disputed_judgements.astype(object).where(
            self.disputed_judgements.notna(), None
        )
        return {
            "annotators": self.annotators,
            "shared": self.shared,
            "alpha": self.alpha,
            "items": len(self.merged),
            "pairs": [
                {
                    "first": pair.first,
                    "second": pair.second,
                    "shared": pair.shared,
                    "alike": pair.alike,
                    "kappa": pair.kappa,
                }
                for pair in self.pairs
            ],
            "disputed": disputed.to_dict("records"),
        }


def compute_majority_labels(labels: pd.DataFrame) -> pd.Series[float]:
    """Return each row's majority label, or NaN for a tie. `labels` has a column per annotator."""
    positive_fractions = labels.astype("float64").mean(axis="columns")
    return positive_fractions.round().mask(positive_fractions == 0.5)


def agreement(
    sheets: Sequence[Sheet] | Mapping[str, Sheet],
    *,
    verdicts: str | None = None,
    empty_is_no: bool = False,
    encoding: str = "utf-8",
) -> Agreement:
    """Compute Cohen's kappa and Krippendorff's alpha, and merge the sheets.

    Args:
        sheets: At least two judged sheets, as paths or data frames, or a mapping from annotator
            names to sheets. They may contain different items.
        verdicts: Custom words for yes and no, such as "da/ne".
        empty_is_no: Whether an empty label cell is a negative label rather than unjudged.
        encoding: The encoding of sheets that are text files.
    """
    parser = AnnotationParser(verdicts, empty_is_no, encoding)
    parsed = {name: parser.read_sheet(sheet) for name, sheet in _assign_sheet_names(sheets).items()}
    if len(columns := {detect_target_column(sheet) for sheet in parsed.values()}) > 1:
        raise GpmeasuresError("some sheets have labels, and some ratings")
    (column,) = columns
    indexed = {
        name: sheet.set_axis(pd.Index(build_item_keys(sheet))) for name, sheet in parsed.items()
    }
    values = pd.concat(
        {name: sheet[column] for name, sheet in indexed.items()}, axis="columns", sort=False
    )
    shared = values[values.count(axis="columns") > 1]
    if shared.empty:
        raise GpmeasuresError("no item is judged in two of the sheets")
    metadata = pd.concat(indexed.values()).filter(
        ["group", "ngram", "surface", "example", "type", "fold", "chance"]
    )
    if "chance" in metadata:
        metadata = metadata.assign(
            chance=merge_inclusion_probabilities(metadata, metadata.index.to_series())
        )
    merged = metadata.groupby(level=0, sort=False).first().reindex(values.index)
    merged[column] = (
        compute_majority_labels(values) if column == "label" else values.median(axis="columns")
    )
    merged = merged.join(values)
    if column == "label":
        merged = merged.assign(
            **{
                name: cells.convert_to_integers(cells.convert_to_floats(merged[name]))
                for name in (column, *parsed)
            }
        )
    spread = shared.std(axis="columns", ddof=0)[shared.nunique(axis="columns") > 1]
    disputed = merged.loc[spread.sort_values(ascending=False, kind="stable").index]
    pairs = [
        _compute_pair_agreement(values[list(names)].dropna()) for names in combinations(parsed, 2)
    ]
    return Agreement(
        list(parsed),
        len(shared),
        [pair for pair in pairs if pair],
        _compute_alphas(shared, column),
        merged.reset_index(drop=True),
        disputed.reset_index(drop=True),
    )


def _assign_sheet_names(sheets: Sequence[Sheet] | Mapping[str, Sheet]) -> dict[str, Sheet]:
    """Key the sheets by name or file stem, with a number appended if those are ambiguous."""
    if isinstance(sheets, str | Path | pd.DataFrame) or len(sheets) < 2:
        raise GpmeasuresError("agreement needs at least two sheets")
    if isinstance(sheets, Mapping):
        names = list(sheets)
        sheets = list(sheets.values())
    else:
        names = ["" if isinstance(sheet, pd.DataFrame) else Path(sheet).stem for sheet in sheets]
    is_unique = len(set(names) - {"", *STANDARD_COLUMNS}) == len(names)
    return {
        name if is_unique else f"{name or 'sheet'}_{number}": sheet
        for number, (name, sheet) in enumerate(zip(names, sheets, strict=True), 1)
    }


def _compute_pair_agreement(values: pd.DataFrame) -> PairAgreement | None:
    if values.empty:
        return None
    codes = np.unique(values, return_inverse=True)[1].reshape(-1, 2)
    first, second = codes.T
    kappa = float(cohen_kappa_score(first, second)) if codes.any() else None
    return PairAgreement(
        values.columns[0], values.columns[1], len(values), float(np.mean(first == second)), kappa
    )


def _compute_alphas(shared: pd.DataFrame, column: str) -> dict[str, float | None]:
    """Return alpha by level of measurement. Each row of `shared` has at least 2 values."""
    values = shared.to_numpy(np.float64)
    items, annotators = np.nonzero(~np.isnan(values))
    judgements = pd.Series(values[items, annotators])
    if (distinct_count := judgements.nunique()) > _MAX_DISTINCT_RATINGS:
        raise GpmeasuresError(
            f"{distinct_count:,} different ratings are too many for alpha "
            f"(the limit is {_MAX_DISTINCT_RATINGS:,}); round them"
        )
    levels = {"nominal": (judgements, binary_distance)}
    if column != "label":
        # Krippendorff's ordinal distance equals the interval distance between average ranks.
        levels["ordinal"] = (judgements.rank(), interval_distance)
        levels["interval"] = (judgements, interval_distance)
    if distinct_count == 1:
        return dict.fromkeys(levels)
    return {
        level: AnnotationTask(zip(annotators, items, scale, strict=True), distance).alpha()
        for level, (scale, distance) in levels.items()
    }
