"""Ablation of the search components, on validation folds. Writes results/ablation.md."""

import sys

import numpy as np
import pandas as pd
from harness import (
    DATASETS,
    FOLDS,
    format_metrics,
    format_table,
    load_with_statistics,
    make_argument_parser,
    map_on_all_cores,
    write_results,
)
from held_out_evaluation import evaluate_refit

import gpmeasures

#: wikipedia/bigrams would take longer than all the others together.
INCLUDED_DATASETS = [name for name in DATASETS if name != "wikipedia/bigrams"]
VARIANTS = {
    "Default": {},
    "No generations": {"generations": 0},
    "No crossover": {"mutation_rate": 1.0},
    "No mutation": {"mutation_rate": 0.0},
    "No classic measures as seeds or leaves": {"classic_seeds": False},
    "No new terms": {"sum_steps": 0},
    "No `min` and `max`": {"operators": set(gpmeasures.Settings().operators) - {"min", "max"}},
}


def evaluate_dataset(name: str, table: pd.DataFrame, seed_count: int) -> np.ndarray:
    """Return the means of `evaluate_refit` for each variant, and lastly for no refit."""
    splits = [
        (table[~table.fold.isin([fold, (fold - 1) % len(FOLDS)])], table[table.fold == fold])
        for fold in FOLDS
    ]
    tasks = [
        (*split, settings | {"seed": seed, "split_seed": seed})
        for settings in VARIANTS.values()
        for seed in range(seed_count)
        for split in splits
    ]
    results = map_on_all_cores(evaluate_refit, tasks)
    means = results.reshape(len(VARIANTS), -1, *results.shape[1:]).mean(axis=1)
    means = np.vstack([means[:, 0], means[0, 1]])
    print(name, *map(format_metrics, means[:, :2]), sep=" | ", file=sys.stderr)
    return means


def main() -> None:
    parser = make_argument_parser(__doc__, INCLUDED_DATASETS)
    parser.add_argument("--seeds", type=int, default=2, help="the number of seeds")
    options = parser.parse_args()
    results = [
        evaluate_dataset(name, load_with_statistics(options.data, name), options.seeds)
        for name in options.sets
    ]
    rows = []
    for title, means in zip([*VARIANTS, "No refit"], np.stack(results, axis=1), strict=True):
        *metrics, size, generation_count = means.mean(axis=0)
        rows.append(
            {
                "Search": title,
                **dict(zip(options.sets, map(format_metrics, means[:, :2]), strict=True)),
                "Mean": format_metrics(metrics),
                "Nodes": f"{size:.0f}",
                "Generations": f"{generation_count:.0f}",
            }
        )
    write_results(
        options.results / "ablation.md",
        "# Ablation",
        "`python experiments/ablation.py DATA`. [Method](../docs/benchmarks.md#ablation).",
        f"Best F1 / average precision on validation folds. Seeds per fold: {options.seeds}.\n"
        "The nodes and generations are means over all runs.",
        format_table(rows),
    )


if __name__ == "__main__":
    main()
