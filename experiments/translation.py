"""Accuracy and speed of compound translation. Writes results/translation.md."""

import tempfile
import time
import zlib
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from ding import read_nouns
from harness import (
    add_search_only_option,
    describe_machine,
    format_table,
    load_cached_table,
    make_argument_parser,
    read_section,
    write_results,
)
from held_out_evaluation import cross_validate
from process_monitor import decompress_wikipedia, measure_process

import gpmeasures
from gpmeasures.pipelines.translate import DEFAULT_MEASURE

MEASURES = (
    *("random choice", "ref", "ctq-b", "ctq-s", "bidir", "maxent-corpus", "maxent-full"),
    *("conditional regression", "boosted trees", "evolved"),
)
METRIC_TITLES = {
    "top1": "Top-1",
    "top5": "Top-5",
    "mrr": "MRR",
    "reachable_top1": "Top-1 of the reachable",
}
GERMAN_COMPOUND_COUNT = 3_000


def evaluate_accuracy(table: pd.DataFrame, seed_count: int) -> tuple[str, str]:
    metrics, by_seed, size = cross_validate(table, seed_count)
    rows = [
        {
            "Measure": name,
            **{title: f"{metrics[metric][name]:.3f}" for metric, title in METRIC_TITLES.items()},
        }
        for name in MEASURES
    ]
    rows[-1]["Top-1"] += f" ± {np.std(by_seed):.3f}" if seed_count > 1 else ""
    reachable = table.groupby("group").label.max()
    return format_table(rows), (
        f"{len(reachable):,} compounds have {len(table):,} candidates, and {reachable.mean():.3f} "
        f"of them a gold one. The evolved formulas have {size:.0f} nodes on average."
    )


def build_table(data: Path, dictionary: object, gold: object, **options: object) -> pd.DataFrame:
    texts = sorted(data.glob("wikipedia/text-*.xz"))
    return gpmeasures.translation_table(dictionary, gold, corpus=texts, **options)


def load_norwegian_table(data: Path) -> pd.DataFrame:
    return load_cached_table(
        "translation/norwegian",
        lambda: build_table(data, data / "compounds/dictionary.tsv", data / "compounds/gold.tsv"),
    )


def build_german_table(data: Path, path: Path) -> pd.DataFrame:
    """Return the candidates of compounds that are sampled from Ding and then removed from it."""
    entries = read_nouns(path).apply(lambda column: column.str.lower())
    splits = gpmeasures.Translator(entries, language="de").split_words(entries.source)
    last_parts = pd.Series(
        {
            word: split.last
            for word, word_splits in splits.items()
            for split in word_splits
            if min(len(split.first), len(split.last)) > 3
        }
    ).sample(GERMAN_COMPOUND_COUNT, random_state=0)
    is_held_out = entries.source.isin(last_parts.index)
    gold = entries[is_held_out].set_axis(["compound", "translation"], axis="columns")
    gold["fold"] = [zlib.crc32(last_parts[word].encode()) % 5 for word in gold.compound]
    return build_table(data, entries[~is_held_out], gold, language="de")


def evaluate_german(data: Path, path: Path) -> list[str]:
    table = load_cached_table("translation/german", lambda: build_german_table(data, path))
    built_in = gpmeasures.top1(gpmeasures.score(table, DEFAULT_MEASURE), table.label, table.group)
    return [
        "## German",
        *evaluate_accuracy(table, 1),
        f"The built-in formula of `translate`, which has seen no German, has top-1 {built_in:.3f}.",
    ]


def measure_speed(texts: list[Path], data: Path, directory: Path) -> str:
    common_options = ("--dictionary", data / "dictionary.tsv", "--index", directory / "index")
    command = ("-m", "gpmeasures", "compounds", *common_options, "--gold", data / "gold.tsv")
    indexing_usage = measure_process(
        directory, *command, "-o", directory / "table.tsv", "--corpus", *texts
    )
    shell_usages = [
        measure_process(directory, "-m", "gpmeasures", "translate", "kongekrabbe", *common_options)
        for _ in range(3)
    ]
    words = pd.read_csv(data / "gold.tsv", sep="\t", na_filter=False).compound.unique()
    rates = []
    for _ in range(3):
        started = time.perf_counter()
        gpmeasures.translate(words, data / "dictionary.tsv", index=directory / "index")
        rates.append(len(words) / (time.perf_counter() - started))
    size = (directory / "index").stat().st_size / 2**20
    rows = {
        "`compounds`, with an index of 64 million words to build": (
            f"{indexing_usage.seconds:.0f} s, {indexing_usage.megabytes:,.0f} MB; "
            f"the index has {size:.0f} MB"
        ),
        "`translate`, one word from the shell": (
            f"{median(usage.seconds for usage in shell_usages):.2f} s"
        ),
        "`translate` in Python, with the dictionary to read": (
            f"{median(rates):,.0f} compounds a second"
        ),
    }
    return format_table([{"": name, "Measured": result} for name, result in rows.items()])


def main() -> None:
    parser = make_argument_parser(__doc__)
    parser.add_argument(
        "ding",
        type=Path,
        nargs="?",
        help="the file de-en of Debian's trans-de-en; if omitted, copy the German section",
    )
    add_search_only_option(parser, "the speed")
    options = parser.parse_args()
    if options.search_only:
        speed = [read_section("translation.md", "Speed")]
    else:
        with tempfile.TemporaryDirectory() as name:
            texts = decompress_wikipedia(options.data, Path(name))
            timing = measure_speed(texts, options.data / "compounds", Path(name))
        speed = ["## Speed", timing, f"{describe_machine()}."]
    if options.ding:
        german = evaluate_german(options.data, options.ding)
    else:
        german = [read_section("translation.md", "German")]
    write_results(
        options.results / "translation.md",
        "# Translating compounds",
        "Means over five folds ([method](../docs/benchmarks.md#translation)).",
        "## Norwegian",
        *evaluate_accuracy(load_norwegian_table(options.data), 3),
        *german,
        *speed,
    )


if __name__ == "__main__":
    main()
