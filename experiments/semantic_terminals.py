"""The effect of the semantic terminals on collocation extraction. Writes results/meaning.md."""

from pathlib import Path

import numpy as np
import pandas as pd
from harness import (
    DATASETS,
    count_dataset,
    format_metrics,
    format_table,
    load_cached_table,
    make_argument_parser,
    map_on_all_cores,
    split_folds,
    write_results,
)
from held_out_evaluation import evaluate_evolution

from gpmeasures.dataset.terminal_specs import CONTEXT_STATISTICS, SEMANTIC_TERMINALS

#: krenn has no corpus from which to build a space.
INCLUDED_DATASETS = [name for name in DATASETS if not name.startswith("krenn")]


def load_semantic_table(data: Path, name: str) -> pd.DataFrame:
    table = load_cached_table(f"semantic/{name}", lambda: count_dataset(data, name, semantic=True))
    return table.dropna(subset="sim_add")


def evaluate_dataset(name: str, table: pd.DataFrame) -> dict[str, str]:
    row = {"Table": name, "Rows": f"{len(table):,}"}
    for title, excluded_columns in {
        "Counts and tags": (*CONTEXT_STATISTICS, *SEMANTIC_TERMINALS),
        "+ semantic": CONTEXT_STATISTICS,
        "+ context statistics": SEMANTIC_TERMINALS,
        "+ both": (),
    }.items():
        subset = table.drop(columns=list(excluded_columns), errors="ignore")
        tasks = [
            (training_rows, [test_rows], {}) for training_rows, test_rows in split_folds(subset)
        ]
        row[title] = format_metrics(
            np.mean(map_on_all_cores(evaluate_evolution, tasks), axis=0)[1:]
        )
    return row


def main() -> None:
    options = make_argument_parser(__doc__, INCLUDED_DATASETS).parse_args()
    write_results(
        options.results / "meaning.md",
        "# Semantic terminals for collocations",
        "Best F1 / average precision of evolved formulas, as [for quality]"
        "(../docs/benchmarks.md#quality), but with one seed; so a "
        "difference under about 0.015 may be noise. "
        "Each space is built from the table's own corpus.",
        format_table(
            [
                evaluate_dataset(name, load_semantic_table(options.data, name))
                for name in options.sets
            ]
        ),
    )


if __name__ == "__main__":
    main()
