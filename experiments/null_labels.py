"""The false positive rate of the verdict, on random labels. Writes results/null.md."""

import numpy as np
import pandas as pd
from harness import (
    format_table,
    load_with_statistics,
    make_argument_parser,
    map_on_all_cores,
    write_results,
)
from held_out_evaluation import compute_verdicts

from gpmeasures.evaluation.results import BETTER, NO_BETTER

DATASET = "genia/bigrams"
ROW_COUNT = 300


def shuffle_labels(rows: pd.DataFrame, generator: np.random.Generator) -> np.ndarray:
    return generator.permutation(rows.label)


def draw_labels_by_last_word(rows: pd.DataFrame, generator: np.random.Generator) -> np.ndarray:
    """Return a Bernoulli(0.5) label per last word, which a split by row would leak."""
    word_ids, words = pd.factorize(rows.ngram.str.split().str[-1])
    return generator.integers(2, size=len(words))[word_ids]


LABEL_GENERATORS = {"Shuffled": shuffle_labels, "Random per last word": draw_labels_by_last_word}


def main() -> None:
    parser = make_argument_parser(__doc__)
    parser.add_argument("--draws", type=int, default=40, help="the number of samples per variant")
    options = parser.parse_args()
    table = load_with_statistics(options.data, DATASET)
    variants = [(title, lexical) for title in LABEL_GENERATORS for lexical in (False, True)]
    tasks = []
    for title, lexical in variants:
        for seed in range(options.draws):
            generator = np.random.default_rng(seed)
            rows = table.sample(ROW_COUNT, random_state=generator)
            rows = rows.assign(label=LABEL_GENERATORS[title](rows, generator))
            tasks.append((rows, {"seed": seed, "split_seed": seed, "lexical": lexical}))
    results = map_on_all_cores(compute_verdicts, tasks).reshape(len(variants), options.draws, -1)
    write_results(
        options.results / "null.md",
        "# Random labels",
        "`python experiments/null_labels.py DATA`. [Method](../docs/benchmarks.md#random-labels).",
        f"The number of verdicts in {options.draws} draws of {ROW_COUNT} rows of {DATASET}. "
        'Every "better" is a false positive;\nthe nominal rate is 2.5%.',
        format_table(
            [
                {
                    "Labels": title,
                    "`--lexical`": "yes" if lexical else "no",
                    "Better than the best classic": str(np.sum(verdicts[:, 0] == BETTER)),
                    "No better": str(np.sum(verdicts[:, 0] == NO_BETTER)),
                    "Too few labels to tell": str(
                        np.sum(~np.isin(verdicts[:, 0], [BETTER, NO_BETTER]))
                    ),
                    "Better than regression": str(np.sum(verdicts[:, 1] == BETTER)),
                }
                for (title, lexical), verdicts in zip(variants, results, strict=True)
            ]
        ),
    )


if __name__ == "__main__":
    main()
