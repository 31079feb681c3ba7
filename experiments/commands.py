"""Time every command and its function on two input sizes. Writes results/commands.md.

Requires Linux.
"""

import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from harness import describe_machine, format_table, make_argument_parser, write_results
from process_monitor import (
    decompress_wikipedia,
    measure_process,
    serve_workbench,
    write_first_words,
)

import gpmeasures as gp
from gpmeasures.workbench.startup import open_project

# The sizes of the smaller input.
WORD_COUNT = 1_000_000
ROW_COUNT = 100_000
LABELLED_ROW_COUNT = 7_500
COMPOUND_COUNT = 1_000
SHEET_ROW_COUNT = 1_000
#: Their time is the median of three runs.
REPEATED_COMMANDS = ("compare", "inspect", "extract")
SHORT_RUN_SETTINGS = {"generations": 10}


class Benchmark(NamedTuple):
    size: str
    command: tuple[object, ...]
    function: Callable[[], object]


def write_inputs(
    data: Path, text: Path, candidates: pd.DataFrame, directory: Path, scale: int
) -> None:
    directory.mkdir()
    write_first_words(text, directory / "c.txt", WORD_COUNT * scale)
    rows = candidates.sample(ROW_COUNT * scale, random_state=0).sort_index()
    gp.write_table(rows, directory / "wide.parquet")
    gp.write_table(rows[["ngram", "f_a", "f_b", "f_ab", "N"]], directory / "counts.parquet")
    labelled = candidates[candidates.f_ab > 3].sample(LABELLED_ROW_COUNT * scale, random_state=0)
    gp.write_table(labelled, directory / "t.parquet")
    for name, start in (("a", 0), ("b", SHEET_ROW_COUNT * scale // 2)):
        gp.write_table(
            labelled[["ngram", "label"]][start:][: SHEET_ROW_COUNT * scale],
            directory / f"{name}.xlsx",
        )
    nouns = pd.read_csv(data / "compounds/dictionary.tsv", sep="\t", na_filter=False).source
    first, last = (
        nouns.sample(COMPOUND_COUNT * scale, random_state=seed).to_numpy() for seed in (1, 2)
    )
    (directory / "words.txt").write_text("\n".join(first + last), "utf-8")
    settings = "".join(f"{name} = {value}\n" for name, value in SHORT_RUN_SETTINGS.items())
    (directory / "plan.toml").write_text(f"runs = 2\n[settings]\n{settings}")


def make_benchmarks(data: Path, directory: Path) -> dict[str, Benchmark]:
    text = directory / "c.txt"
    table = directory / "t.parquet"
    run = directory / "run"
    output_path = directory / "out.parquet"
    ratings = data / "compositionality/english.tsv"
    terms = data / "wikipedia/wordnet.txt"
    dictionary = data / "compounds/dictionary.tsv"
    gold = data / "compounds/gold.tsv"
    english = (text, "--language=en")
    sheets = [directory / "a.xlsx", directory / "b.xlsx"]
    words = f"{WORD_COUNT:,} words"
    rows = f"{ROW_COUNT:,} rows"
    labelled = f"{LABELLED_ROW_COUNT:,} labelled rows"
    compounds = (directory / "words.txt").read_text("utf-8").split("\n")
    ngram = pd.read_parquet(table).ngram.iloc[0]

    def make_extract_benchmark(name: str, measure: object) -> Benchmark:
        return Benchmark(
            rows,
            ("extract", directory / name, "-m", measure, "-o", output_path),
            lambda: gp.write_table(
                gp.extract(directory / name, measure), output_path, overwrite=True
            ),
        )

    return {
        "count": Benchmark(
            words, ("count", *english, "-o", output_path), lambda: gp.count(text, language="en")
        ),
        "extract, a glossary": Benchmark(
            words,
            ("extract", *english, "-o", directory / "glossary.parquet"),
            lambda: gp.extract(text, language="en"),
        ),
        "mark": Benchmark(
            words,
            ("mark", *english, "--terms", terms, "-o", directory / "m.txt"),
            lambda: gp.mark(text, terms, language="en"),
        ),
        "concordance": Benchmark(
            words,
            ("concordance", *english, "--query=water", "-o", directory / "lines.parquet"),
            lambda: gp.concordance(text, "water", language="en"),
        ),
        "collocates": Benchmark(
            words,
            ("collocates", *english, "--node=water", "-o", output_path),
            lambda: gp.collocates(text, "water", language="en"),
        ),
        "compositionality": Benchmark(
            words,
            (
                "compositionality",
                *english,
                "--labels",
                ratings,
                "--save-space",
                directory / "space",
                "-o",
                output_path,
            ),
            lambda: gp.compositionality(text, ratings, language="en"),
        ),
        "neighbours": Benchmark(
            "that space",
            ("neighbours", directory / "space", "water"),
            lambda: gp.load_space(directory / "space").neighbours("water"),
        ),
        "compounds": Benchmark(
            words,
            (
                "compounds",
                "--dictionary",
                dictionary,
                "--corpus",
                text,
                "--gold",
                gold,
                "-o",
                output_path,
            ),
            lambda: gp.translation_table(dictionary, gold, corpus=text),
        ),
        "translate": Benchmark(
            f"{COMPOUND_COUNT:,} compounds",
            (
                "translate",
                "--file",
                directory / "words.txt",
                "--dictionary",
                dictionary,
                "--index",
                directory / "out.index",
                "-o",
                output_path,
            ),
            lambda: gp.translate(compounds, dictionary, index=directory / "out.index"),
        ),
        "evolve": Benchmark(labelled, ("evolve", table, "-o", run), lambda: gp.evolve(table)),
        "sweep, two short runs": Benchmark(
            labelled,
            ("sweep", directory / "plan.toml", table, "-o", directory / "sweep"),
            lambda: gp.sweep(
                directory / "plan.toml", table, output=tempfile.mkdtemp(dir=directory)
            ),
        ),
        "compare": Benchmark(
            f"{LABELLED_ROW_COUNT // 5:,} test rows", ("compare", run), lambda: gp.compare(run)
        ),
        "inspect": Benchmark(labelled, ("inspect", run), lambda: gp.inspect(run)),
        "explain": Benchmark(
            labelled, ("explain", run, table, ngram), lambda: gp.explain(run, table, ngram)
        ),
        "report": Benchmark(
            labelled, ("report", run, "-o", directory / "r.html"), lambda: gp.write_report(run)
        ),
        "extract, counts by PMI": make_extract_benchmark("counts.parquet", "pmi"),
        "extract, all columns with examples by a run": make_extract_benchmark("wide.parquet", run),
        "sample": Benchmark(
            rows,
            ("sample", directory / "wide.parquet", "--bands=3", "-o", directory / "s.xlsx"),
            lambda: gp.sample(directory / "wide.parquet", bands=3),
        ),
        "agreement": Benchmark(
            f"{SHEET_ROW_COUNT:,} rows a sheet",
            ("agreement", *sheets),
            lambda: gp.agreement(sheets),
        ),
        "workbench, until it serves": Benchmark(labelled, (), lambda: open_workbench(directory)),
        "measures": Benchmark("", ("measures", "--all"), lambda: gp.catalogue(4)),
    }


def open_workbench(directory: Path) -> None:
    with open_project(directory / "t.parquet", project=tempfile.mkdtemp(dir=directory)):
        pass


def time_command(benchmark: Benchmark, directory: Path) -> str:
    if benchmark.command:
        # A command refuses to replace the labels in the previous command's output.
        (directory / "out.parquet").unlink(missing_ok=True)
        repeat_count = 3 if benchmark.command[0] in REPEATED_COMMANDS else 1
        usages = sorted(
            measure_process(directory, "-m", "gpmeasures", *benchmark.command)
            for _ in range(repeat_count)
        )
        median_usage = usages[repeat_count // 2]
        return f"{median_usage.seconds:.1f} s, {median_usage.megabytes:,.0f} MB"
    started = time.perf_counter()
    with serve_workbench(directory / "project", directory / "t.parquet"):
        return f"{time.perf_counter() - started:.1f} s"


def time_function(benchmark: Benchmark) -> str:
    started = time.perf_counter()
    benchmark.function()
    print(benchmark.command[:1], time.perf_counter() - started, file=sys.stderr)
    return f"{time.perf_counter() - started:.2f} s"


def main() -> None:
    options = make_argument_parser(__doc__).parse_args()
    warnings.simplefilter("ignore", gp.GpmeasuresWarning)
    with tempfile.TemporaryDirectory() as name:
        directories = {scale: Path(name, str(scale)) for scale in (1, 10)}
        (text,) = decompress_wikipedia(options.data, Path(name), "text-4*")
        terms = options.data / "wikipedia/wordnet.txt"
        candidates = gp.count(text, language="en", min_freq=1, lexicon=terms)
        for scale, directory in directories.items():
            write_inputs(options.data, text, candidates, directory, scale)
        small, large = (
            make_benchmarks(options.data, directory) for directory in directories.values()
        )
        rows = {
            title: {
                "Command": title,
                "Input": benchmark.size,
                "Shell": time_command(benchmark, directories[1]),
                "Shell, × 10": time_command(large[title], directories[10]),
            }
            for title, benchmark in small.items()
        }
        for title, benchmark in small.items():
            benchmark.function()
            rows[title] |= {
                "Python": time_function(benchmark),
                "Python, × 10": time_function(large[title]),
            }
    write_results(
        options.results / "commands.md",
        "# Every command",
        f"{describe_machine()}. [Method](../docs/benchmarks.md#commands).",
        format_table(list(rows.values())),
    )


if __name__ == "__main__":
    main()
