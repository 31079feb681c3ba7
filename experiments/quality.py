"""Quality on unseen folds, with and without `lexical`. Writes results/quality.md."""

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
    split_folds,
    write_results,
)
from held_out_evaluation import evaluate_baselines, evaluate_evolution


def evaluate_dataset(
    name: str, table: pd.DataFrame, seed_count: int, lexical: bool
) -> dict[str, str]:
    splits = split_folds(table)
    variants = [
        {"seed": seed, "split_seed": seed, "lexical": lexical} for seed in range(1, seed_count + 1)
    ]
    if not lexical:
        variants.append(variants[0] | {"counts_only": True})
    tasks = [
        (training_rows, [test_rows], settings)
        for settings in variants
        for training_rows, test_rows in splits
    ]
    results = map_on_all_cores(evaluate_evolution, tasks)
    means = results.reshape(len(variants), len(FOLDS), -1).mean(axis=1)
    sizes, metrics = means[:seed_count, 0], means[:seed_count, 1:]
    baseline_tasks = [(*split, lexical) for split in splits]
    classic, regression, trees = map_on_all_cores(evaluate_baselines, baseline_tasks).mean(axis=0)
    row = {"Set": name}
    if not lexical:
        row["Best classic"] = format_metrics(classic)
        row["Evolved, counts and tags"] = format_metrics(means[-1, 1:])
    row |= {
        "Logistic regression": format_metrics(regression),
        "Boosted trees": format_metrics(trees),
        "Evolved": f"**{format_metrics(metrics.mean(axis=0))}**",
        "Spread": format_metrics(np.std(metrics, axis=0, ddof=1)) if seed_count > 1 else "",
        "Nodes": f"{sizes.mean():.0f}",
    }
    print(*row.values(), sep=" | ", file=sys.stderr)
    return row


def main() -> None:
    parser = make_argument_parser(__doc__, DATASETS)
    parser.add_argument("--seeds", type=int, default=3, help="the number of seeds")
    options = parser.parse_args()
    tables = {name: load_with_statistics(options.data, name) for name in options.sets}
    default_rows, lexical_rows = (
        [evaluate_dataset(name, table, options.seeds, lexical) for name, table in tables.items()]
        for lexical in (False, True)
    )
    write_results(
        options.results / "quality.md",
        "# Quality",
        "`python experiments/quality.py DATA`. [Method and data](../docs/benchmarks.md#quality).",
        "Best F1 / average precision on unseen folds, as the mean of five folds and "
        f"{options.seeds} seeds (one for counts\nand tags). The spread is the standard deviation "
        "of the evolved metrics over the seeds, and the nodes are\nthe mean size of the formulas. "
        "krenn has no corpus, and so no context statistics.",
        format_table(default_rows),
        "## With `--lexical`",
        "The regression and the trees also have the terminal `label_similarity`.",
        format_table(lexical_rows),
    )


if __name__ == "__main__":
    main()
