"""Correlation of compositionality with human ratings. Writes results/compositionality.md."""

import shutil
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import (
    FOLDS,
    add_search_only_option,
    describe_machine,
    format_table,
    load_cached_table,
    make_argument_parser,
    read_section,
    write_results,
)
from held_out_evaluation import cross_validate
from peer_environment import PEER_SCRIPTS, find_peer_python
from process_monitor import decompress_wikipedia, measure_process

import gpmeasures
from gpmeasures.measures.definitions import COMPOSITION_DEFINITIONS

MEASURES = ("frequency", *COMPOSITION_DEFINITIONS, "weighted-additive", "combined")
MODELS = ("linear regression", "boosted trees")
VARIANTS = {
    "default": {},
    "`--preset thesis`": {"preset": "thesis"},
    "`--contexts window`": {"contexts": "window"},
    "`--contexts document`": {"contexts": "document"},
    **{
        f"`--weight {key}`": {"weight": key} for key in ("pmi", "local-mi", "log-entropy", "tf-idf")
    },
    **{f"`--reduction {key}`": {"reduction": key} for key in ("random", "none")},
}
#: The variants on which formulas are evolved, and the names of their cached tables.
EVOLVED_VARIANTS = {
    "default": "compositionality/default",
    "`--preset thesis`": "compositionality/thesis",
}
RATINGS_PATH = "compositionality/english.tsv"
SPACES_HEADING = "Other spaces"
COST_HEADING = "Cost for 64 million words"


def build_table(data: Path, variant: str) -> pd.DataFrame:
    texts = sorted(data.glob("wikipedia/text-*.xz"))
    return gpmeasures.compositionality(
        texts, data / RATINGS_PATH, language="en", **VARIANTS[variant]
    )


def load_evolved_tables(data: Path) -> dict[str, pd.DataFrame]:
    return {
        variant: load_cached_table(name, partial(build_table, data, variant))
        for variant, name in EVOLVED_VARIANTS.items()
    }


def compare_speed(texts: list[Path], ratings: Path, directory: Path) -> str:
    peer_python = find_peer_python()
    with (directory / "all.txt").open("wb") as merged_file:
        for path in texts:
            with path.open("rb") as part:
                shutil.copyfileobj(part, merged_file)
    command = ("-m", "gpmeasures", "compositionality", *texts, "--language", "en")
    usage = measure_process(directory, *command, "--labels", ratings, "-o", directory / "table.tsv")
    peer_command = (PEER_SCRIPTS / "counters.py", "word2vec", directory / "all.txt")
    peer_usage = measure_process(directory, *peer_command, interpreter=peer_python)
    rows = [
        {"": "`compositionality`", **usage.format_cells()},
        {"": "gensim's word2vec: vocabulary and one CBOW epoch", **peer_usage.format_cells()},
    ]
    ratio = usage.seconds / peer_usage.seconds
    return (
        f"{format_table(rows)}\n\nThe ratio of the times is {ratio:.2f}. "
        f"Both use every core of: {describe_machine()}."
    )


def cross_validate_measure(table: pd.DataFrame, measure: str) -> str:
    def compute_fold_correlation(fold: int) -> float:
        fit = table[table.fold != fold] if measure == "combined" else None
        test_rows = table[table.fold == fold]
        return gpmeasures.spearman(gpmeasures.score(test_rows, measure, fit=fit), test_rows.rating)

    return f"{np.mean(list(map(compute_fold_correlation, FOLDS))):.3f}"


def evaluate_spaces(data: Path, tables: dict[str, pd.DataFrame]) -> list[str]:
    """Return the sections that do not depend on the search. `tables` has those already built."""
    with tempfile.TemporaryDirectory() as directory:
        texts = decompress_wikipedia(data, Path(directory))
        timing = compare_speed(texts, data / RATINGS_PATH, Path(directory))
    rows = []
    for variant in VARIANTS:
        table = tables[variant] if variant in tables else build_table(data, variant)
        correlations = {key: cross_validate_measure(table, key) for key in ("additive", "combined")}
        rows.append({"Space": variant, **correlations})
    return [f"## {SPACES_HEADING}", format_table(rows), f"## {COST_HEADING}", timing]


def main() -> None:
    parser = make_argument_parser(__doc__)
    add_search_only_option(parser, "the other spaces and the cost")
    options = parser.parse_args()
    tables = load_evolved_tables(options.data)
    if options.search_only:
        sections = [
            read_section("compositionality.md", heading)
            for heading in (SPACES_HEADING, COST_HEADING)
        ]
    else:
        sections = evaluate_spaces(options.data, tables)
    columns = {}
    mean_sizes = []
    for name in tables:
        metrics, by_seed, size = cross_validate(tables[name], 3)
        columns[name] = metrics.spearman.map("{:.3f}".format)
        columns[name]["evolved"] += f" ± {np.std(by_seed):.3f}"
        mean_sizes.append(f"{size:.0f}")
    has_score = tables["default"].sim_add.notna()
    write_results(
        options.results / "compositionality.md",
        "# Compositionality",
        f"Spearman's correlation with the ratings of {has_score.sum()} English compounds, as the "
        "mean over five folds ([method](../docs/benchmarks.md#compositionality)). The corpus "
        f"lacks, or holds too rarely: {', '.join(tables['default'].ngram[~has_score])}.",
        format_table(
            [
                {"Measure": measure, **{name: column[measure] for name, column in columns.items()}}
                for measure in (*MEASURES, *MODELS, "evolved")
            ]
        ),
        f"The evolved formulas have {' and '.join(mean_sizes)} nodes on average.",
        *sections,
    )


if __name__ == "__main__":
    main()
