"""Replicate the 800 runs of Šnajder et al. (2008) on Wikipedia. Writes results/paper.md."""

import tempfile
from pathlib import Path

import pandas as pd
from harness import (
    describe_machine,
    format_table,
    load_dataset,
    make_argument_parser,
    write_results,
)

import gpmeasures
from gpmeasures.dataset.splits import MAIN_SPLIT, TEST, VALIDATION
from gpmeasures.parallel import resolve_job_count
from gpmeasures.report.text import format_sweep

F1_THRESHOLD = 0.80
MEASURES = {name: name for name in ("pmi", "dice", "H", "M13", "M205")} | {
    "The middle word is not a stop word": "if(stop_b, 0, 1)",
    "Everything is positive": "0",
}


def summarize_proportions(runs: pd.DataFrame, best: pd.DataFrame) -> list[dict[str, str]]:
    subsets = {
        "All runs above F1 0.80": (runs, "20%"),
        "Seeded runs above it": (runs[runs.classic_seeds], "23%"),
        "Unseeded runs above it": (runs[~runs.classic_seeds], "13%"),
    }
    rows = [
        (
            name,
            *(
                f"{(subset[column] > F1_THRESHOLD).mean():.0%}"
                for column in ("validation_f1", "test_f1")
            ),
            paper,
        )
        for name, (subset, paper) in subsets.items()
    ]
    for name, condition, paper in (("the middle word", "stop_b", "96%"), ("any word", "stop_", "")):
        proportion = best.formula.str.contains(condition).mean()
        rows.append(
            (f"Best {len(best)} that ask if {name} is a stop word", f"{proportion:.0%}", "", paper)
        )
    return [
        dict(zip(("Share", "Validation", "Unseen", "The paper"), row, strict=True)) for row in rows
    ]


def summarize_scores(
    runs: pd.DataFrame, best: pd.DataFrame, rows: pd.DataFrame
) -> list[dict[str, str]]:
    groups = {
        "The best run": best.head(1),
        f"Mean of the best {len(best)} runs": best,
        "Mean of the seeded runs": runs[runs.classic_seeds],
        "Mean of the unseeded runs": runs[~runs.classic_seeds],
    }
    metrics = {name: subset[["validation_f1", "test_f1"]].mean() for name, subset in groups.items()}
    splits = [rows[rows[MAIN_SPLIT] == role] for role in (VALIDATION, TEST)]
    for name, measure in MEASURES.items():
        metrics[name] = [
            gpmeasures.best_f1(gpmeasures.score(split_rows, measure), split_rows.label)
            for split_rows in splits
        ]
    return [
        {"Best F1": name, "Validation": f"{validation:.3f}", "Unseen": f"{test:.3f}"}
        for name, (validation, test) in metrics.items()
    ]


if __name__ == "__main__":
    options = make_argument_parser(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as directory:
        table = load_dataset(options.data, "wikipedia/trigrams")
        sweep = gpmeasures.sweep(
            Path(__file__).with_suffix(".toml"),
            table,
            output=directory,
            jobs=resolve_job_count(None),
        )
        rows = pd.read_parquet(Path(directory, "rows.parquet"))
    test_count_per_class = (rows[MAIN_SPLIT] == TEST).sum() // 2
    heading, _best_runs, *tables = format_sweep(sweep).split("\n\n")
    summary = "\n\n".join([heading, *tables])
    write_results(
        options.results / "paper.md",
        "# The paper's experiment",
        f"`python experiments/paper.py DATA` on {describe_machine()}: {len(sweep.results)} runs,"
        "\nwith [these ranges](../experiments/paper.toml).",
        "**The corpus differs.** The paper's Croatian legal corpus and its labels are not\n"
        "available. These are English Wikipedia trigrams, labelled by membership in WordNet:\n"
        f"100 + 100 for fitness, as many for validation, and {test_count_per_class} + "
        f"{test_count_per_class} that no run has\n"
        "seen. The searches are also far shorter than the paper's. Its best formula, M205,\n"
        "reached 0.884 on its own validation rows.",
        format_table(summarize_proportions(sweep.results, sweep.best)),
        format_table(summarize_scores(sweep.results, sweep.best, rows)),
        "## The sweep's summary",
        f"```text\n{summary}\n```",
    )
