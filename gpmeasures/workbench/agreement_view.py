"""The agreement of a project's annotators, as JSON."""

from typing import Any

import pandas as pd

from gpmeasures.annotation.agreement import agreement
from gpmeasures.workbench.annotations import LABELS, Annotations


def describe_agreement(annotations: Annotations) -> dict[str, Any]:
    """Return Cohen's kappa for each pair of annotators, and Krippendorff's alpha for all."""
    names = list(annotations.verdict_edits)
    labels = pd.DataFrame(
        [
            [LABELS.get(votes.get(name, "")) for name in names]
            for votes in annotations.verdicts.values()
        ],
        dtype="float64",
    ).dropna(axis="columns", how="all")
    if not (labels.count(axis="columns") > 1).any():
        return {"pairs": [], "alpha": None}
    # The keys are indexes, since `agreement` would rename an annotator who is named like a column.
    sheets = {
        str(index): pd.DataFrame(
            {"ngram": labels.index.map("row{}".format), "label": column}
        ).dropna()
        for index, column in labels.items()
    }
    result = agreement(sheets)
    return {
        "pairs": [
            {
                "annotators": [names[int(pair.first)], names[int(pair.second)]],
                "shared_count": pair.shared,
                "observed_agreement": pair.alike,
                "kappa": pair.kappa,
            }
            for pair in result.pairs
        ],
        "alpha": result.alpha["nominal"],
    }
