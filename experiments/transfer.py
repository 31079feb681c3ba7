"""Evaluate formulas on corpora other than their training corpus. Writes results/transfer.md."""

import lzma
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import (
    compute_metrics,
    format_metrics,
    format_table,
    load_cached_table,
    load_with_statistics,
    make_argument_parser,
    map_on_all_cores,
    write_results,
)
from held_out_evaluation import evaluate_evolution

import gpmeasures

CORPORA = ("genia", "wikipedia", "croatian")
SEEDS = (1, 2)
TEST_FOLD = 0
SUBSET_TOKEN_COUNT = 500_000


def count_wikipedia_subset(data: Path) -> pd.DataFrame:
    """Count the bigrams of the first twentieth of the corpus."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "small.vrt")
        token_count = 0
        with lzma.open(data / "wikipedia/tagged.vrt.xz") as lines, path.open("wb") as subset_file:
            for line in lines:
                if token_count >= SUBSET_TOKEN_COUNT and line.startswith(b"<text"):
                    break
                token_count += b"\t" in line
                subset_file.write(line)
        return gpmeasures.count(path, language="en", lexicon=data / "wikipedia/wordnet.txt")


if __name__ == "__main__":
    options = make_argument_parser(__doc__).parse_args()
    tables = {name: load_with_statistics(options.data, f"{name}/bigrams") for name in CORPORA}
    test_tables = [table[table.fold == TEST_FOLD] for table in tables.values()]
    test_words = {ngram.split()[-1] for rows in test_tables for ngram in rows.ngram}
    subset = load_cached_table("wikipedia/subset", lambda: count_wikipedia_subset(options.data))
    sources = tables | {"wikipedia, a twentieth": subset}
    training_tables = {
        name: [table[~table.ngram.str.split().str[-1].isin(test_words)]]
        for name, table in sources.items()
    }
    training_tables["all three"] = [training_tables[name][0] for name in CORPORA]
    tasks = [
        (rows, test_tables, {"seed": seed, "split_seed": seed})
        for rows in training_tables.values()
        for seed in SEEDS
    ]
    results = map_on_all_cores(evaluate_evolution, tasks)[:, 1:].reshape(
        len(training_tables), len(SEEDS), -1, 2
    )
    metrics_by_source = dict(zip(training_tables, results.mean(axis=1), strict=True)) | {
        f"(`{measure}`)": np.array([compute_metrics(rows, measure) for rows in test_tables])
        for measure in ("log-likelihood", "dice", "c-value")
    }
    write_results(
        options.results / "transfer.md",
        "# Transfer",
        "`python experiments/transfer.py DATA`. [Method](../docs/benchmarks.md#transfer).",
        "Best F1 / average precision on one unseen fold of each corpus' bigrams.",
        format_table(
            [
                {"Evolved on": name}
                | {
                    f"On {corpus}": format_metrics(metrics)
                    for corpus, metrics in zip(CORPORA, source_metrics, strict=True)
                }
                for name, source_metrics in metrics_by_source.items()
            ]
        ),
    )
