"""Quality by the number of labels. Writes results/learning.md."""

import sys

import numpy as np
import pandas as pd
from harness import (
    DATASETS,
    FOLDS,
    compute_metrics,
    format_metrics,
    format_table,
    load_with_statistics,
    make_argument_parser,
    map_on_all_cores,
    split_folds,
    write_results,
)
from held_out_evaluation import evaluate_evolution

from gpmeasures.dataset.labels import compute_group_ids

#: The number of random samples per fold, by sample size.
DRAWS_BY_LABEL_COUNT = {100: 1, 200: 2, 400: 1, 800: 1}
#: The sample size at which the formula size is reported.
SIZE_LABEL_COUNT = 200
CLASSIC_MEASURES = ("frequency", "pmi", "dice", "t-score", "z-score", "log-likelihood", "H")


def sample_training_rows(rows: pd.DataFrame, size: int, seed: int) -> pd.DataFrame:
    """Sample `size` rows, repeating until 3 groups are positive, as evolution requires."""
    generator = np.random.default_rng(seed)
    while True:
        sample = rows.sample(size, random_state=generator)
        if len(set(compute_group_ids(sample)[sample.label == 1])) >= 3:
            return sample


def evaluate_dataset(name: str, table: pd.DataFrame) -> dict[str, str]:
    splits = split_folds(table)
    classics = [
        [compute_metrics(test_rows, measure) for _, test_rows in splits]
        for measure in CLASSIC_MEASURES
    ]
    row = {"Set": name, "Best classic": format_metrics(np.mean(classics, axis=1).max(axis=0))}
    seeds = [
        (size, len(FOLDS) * draw + fold)
        for size in DRAWS_BY_LABEL_COUNT
        for draw in range(DRAWS_BY_LABEL_COUNT[size])
        for fold in FOLDS
    ]
    tasks = [
        (
            sample_training_rows(training_rows, size, seed),
            [test_rows],
            {"seed": seed, "split_seed": seed},
        )
        for size, seed in seeds
        for training_rows, test_rows in [splits[seed % len(FOLDS)]]
    ]
    results = map_on_all_cores(evaluate_evolution, tasks)
    sizes = np.array(seeds)[:, 0]
    row |= {
        f"{size} labels": format_metrics(results[sizes == size, 1:].mean(axis=0))
        for size in DRAWS_BY_LABEL_COUNT
    }
    median_size = np.median(results[sizes == SIZE_LABEL_COUNT, 0])
    row[f"Median nodes at {SIZE_LABEL_COUNT}"] = f"{median_size:g}"
    print(*row.values(), sep=" | ", file=sys.stderr)
    return row


if __name__ == "__main__":
    options = make_argument_parser(__doc__, DATASETS).parse_args()
    write_results(
        options.results / "learning.md",
        "# Few labels",
        "`python experiments/learning_curve.py DATA`. [Method](../docs/benchmarks.md#few-labels).",
        "Best F1 / average precision of the evolved formula on unseen folds. "
        "[All labels](quality.md).",
        format_table(
            [
                evaluate_dataset(name, load_with_statistics(options.data, name))
                for name in options.sets
            ]
        ),
    )
