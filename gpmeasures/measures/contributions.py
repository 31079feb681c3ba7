"""Each term's contribution to the scores of a table, and its share of their variation."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gpmeasures.array_types import FloatArray
from gpmeasures.dataset.terminals import TerminalReader
from gpmeasures.formula import Formula
from gpmeasures.formula.terms import split_terms
from gpmeasures.measures.descriptions import describe_term
from gpmeasures.measures.scoring import score_rows


class Term(NamedTuple):
    """A term of a formula, with statistics of its contribution to the scores of a table."""

    weight: float
    #: The term without its weight.
    formula: Formula
    meaning: str
    #: The standard deviation of the contribution, divided by the sum of those of all terms.
    share: float
    #: The mean contribution.
    mean: float

    def to_dict(self) -> dict[str, Any]:
        """Return the term for JSON, without `mean`."""
        return {
            "formula": str(self.formula),
            "weight": self.weight,
            "share": self.share,
            "meaning": self.meaning,
        }


def compute_contributions(
    formula: Formula, rows: pd.DataFrame, length: int, reader: TerminalReader
) -> tuple[tuple[Term, ...], FloatArray]:
    """Return the terms by descending share, and their weighted values (terms × rows).

    A value that is not finite is NaN, and its row is excluded from every share and mean.
    """
    weights, formulas = zip(*split_terms(formula), strict=True)
    with np.errstate(over="ignore"):
        # Adding 0.0 turns -0.0 into 0.0.
        contributions = np.array(weights)[:, None] * score_rows(formulas, rows, reader) + 0.0
    contributions[~np.isfinite(contributions)] = np.nan
    means, shares = _compute_means_and_shares(
        contributions[:, ~np.isnan(contributions).any(axis=0)]
    )
    order = np.argsort(-shares, kind="stable")
    terms = tuple(
        Term(
            weights[index],
            formulas[index],
            describe_term(formulas[index], length, reader.extra),
            float(shares[index]),
            float(means[index]),
        )
        for index in order.tolist()
    )
    return terms, contributions[order]


def _compute_means_and_shares(contributions: FloatArray) -> tuple[FloatArray, FloatArray]:
    if not contributions.any():
        return np.zeros(len(contributions)), np.zeros(len(contributions))
    # Scaling prevents overflow. Subtracting a column makes a constant's deviation exactly 0.
    scale = np.abs(contributions).max()
    scaled = contributions / scale
    deviations = (scaled - scaled[:, :1]).std(axis=1)
    return scaled.mean(axis=1) * scale, deviations / (deviations.sum() or 1)
