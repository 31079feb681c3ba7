"""The gain over termhood from a sheet of labels, on ACTER. Writes results/term_labels.md."""

from pathlib import Path

import numpy as np
from acter import DOMAINS, LANGUAGES, list_corpora
from harness import format_table, make_argument_parser, map_on_all_cores, write_results
from label_simulation import SEEDS, SHEET_SIZES, evaluate_corpus, load_fold_measure

CORPORA = [(language, domain) for language in LANGUAGES for domain in DOMAINS]
#: The evolved formulas, by their index in a result of `evaluate_sheet`. Index 0 is termhood.
COMMANDS = {1: "`--joint`", 2: "`--joint --lexical`"}


def evaluate_corpora(data: Path) -> np.ndarray:
    """Return an array of (corpora × sheet sizes × seeds × measures × metrics)."""
    # Counting here keeps two workers from writing the same cache file.
    for corpus in list_corpora(data):
        print(f"{corpus.directory}: {len(corpus.table):,} candidates")
    results = map_on_all_cores(load_fold_measure, [(data, domain) for domain in DOMAINS])
    measures = {
        domain: (str(text), float(threshold))
        for domain, (text, threshold) in zip(DOMAINS, results, strict=True)
    }
    tasks = [(data, language, domain, *measures[domain]) for language, domain in CORPORA]
    return map_on_all_cores(evaluate_corpus, tasks)


def format_gain(gains: np.ndarray) -> str:
    """Format (corpora × seeds) `gains` as their mean and its standard error over the corpora."""
    means = gains.mean(axis=1)
    return f"{means.mean():+.3f} ± {means.std(ddof=1) / np.sqrt(len(means)):.3f}"


def format_summary(results: np.ndarray) -> str:
    rows = []
    for size_index, size in enumerate(SHEET_SIZES):
        baseline = results[:, size_index, :, 0]
        for measure_index, command in COMMANDS.items():
            evolved = results[:, size_index, :, measure_index]
            row = {"Labels": str(size), "`evolve`": command}
            for index, metric in enumerate(("Best F1", "F1 at the cut")):
                before, after = baseline[..., index], evolved[..., index]
                row[metric] = f"{before.mean():.3f} → {after.mean():.3f}"
                row[f"Gain in {metric.replace('Best', 'best')}"] = format_gain(after - before)
            rows.append(row | {"Median nodes": f"{np.median(evolved[..., 2]):g}"})
    return format_table(rows)


def format_corpora(results: np.ndarray) -> str:
    best_f1 = results[..., 0].mean(axis=2)
    return format_table(
        [
            {"Corpus": "/".join(corpus)}
            | {
                f"{size}, {command}": f"{values[0]:.3f} → {values[index]:.3f}"
                for size, values in zip(SHEET_SIZES, corpus_f1, strict=True)
                for index, command in COMMANDS.items()
            }
            for corpus, corpus_f1 in zip(CORPORA, best_f1, strict=True)
        ]
    )


if __name__ == "__main__":
    options = make_argument_parser(__doc__).parse_args()
    results = evaluate_corpora(options.data)
    write_results(
        options.results / "term_labels.md",
        "# Labels on top of termhood",
        "`python experiments/term_labels.py DATA`. "
        "[Method](../docs/benchmarks.md#labels-on-top-of-termhood).",
        "Termhood with no labels → the evolved formula, on the same unlabelled rows. "
        f"Means of nine corpora and {len(SEEDS)} sheets each, ± the standard error over the "
        "corpora. The cut is the number of rows that reach termhood's threshold.",
        format_summary(results),
        "## Best F1 by corpus",
        format_corpora(results),
    )
