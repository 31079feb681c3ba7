"""Time `evolve` against the first release and Operon, on one core. Writes results/speed.md.

Requires Linux, and a Git clone with the first release's commit.
"""

import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from harness import (
    CACHE_VARIABLE,
    ROOT,
    compute_metrics,
    describe_machine,
    format_metrics,
    format_table,
    load_with_statistics,
    make_argument_parser,
    split_folds,
    write_results,
)
from peer_environment import PEER_SCRIPTS, find_peer_python, get_peer_version
from process_monitor import measure_process

import gpmeasures
from gpmeasures.evolution.problem import make_terminal_reader
from gpmeasures.measures.linear_models import build_terms

RELEASE_COMMIT = "eb4220b"
RELEASE_DATASETS = ("genia/bigrams", "wikipedia/trigrams")
OPERON_DATASET = "genia/bigrams"
MEMORY_DATASET = "wikipedia/bigrams"
SMALL_ROW_COUNT = 300
REPEAT_COUNT = 3
#: A command that takes longer runs only once.
MAX_REPEATED_SECONDS = 20
EVOLVE_ARGUMENTS = ("-m", "gpmeasures", "evolve", "--jobs=1", "--json", "--overwrite")
SHORT_SEARCH_FLAGS = ("--generations=2", "--runs=1", "--sum-steps=5")


class Command(NamedTuple):
    """A process that prints JSON."""

    arguments: list[str | Path]
    #: Environment variables in addition to the inherited ones.
    variables: dict[str, str]


class Timing(NamedTuple):
    seconds: float
    #: The parsed standard output.
    output: Any


def make_evolve_command(source_directory: Path, *arguments: str, **variables: str) -> Command:
    """Return `evolve` with `arguments`, from the package in `source_directory`."""
    variables["PYTHONPATH"] = str(source_directory)
    return Command([sys.executable, *EVOLVE_ARGUMENTS, *arguments], variables)


def time_command(command: Command, directory: Path) -> Timing:
    # An installed package has its bytecode cached.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | command.variables
    started = time.perf_counter()
    process = subprocess.run(
        command.arguments, cwd=directory, env=environment, capture_output=True, text=True
    )
    seconds = time.perf_counter() - started
    if process.returncode:
        raise SystemExit(f"command failed: {command}\n{process.stderr}")
    print(f"{seconds:.1f} s: {command}", file=sys.stderr)
    return Timing(seconds, json.loads(process.stdout))


def time_alternately(commands: list[Command], directory: Path) -> list[Timing]:
    """Return the median time of each command. Their order is reversed in each repetition."""
    timings: list[list[Timing]] = [[] for _ in commands]
    pairs = list(zip(commands, timings, strict=True))
    for _ in range(REPEAT_COUNT):
        for command, samples in pairs:
            if not samples or samples[0].seconds <= MAX_REPEATED_SECONDS:
                samples.append(time_command(command, directory))
        pairs.reverse()
    return [
        Timing(median(sample.seconds for sample in samples), samples[0].output)
        for samples in timings
    ]


def export_release(parent_directory: Path) -> Path:
    """Return a directory with the first release's package. An existing one keeps its kernels."""
    directory = parent_directory.resolve() / RELEASE_COMMIT
    if not directory.exists():
        command = ["git", "archive", RELEASE_COMMIT, "gpmeasures"]
        with tarfile.open(
            fileobj=io.BytesIO(subprocess.check_output(command, cwd=ROOT))
        ) as archive:
            archive.extractall(directory)
    return directory


def compile_kernels(source_directory: Path, directory: Path) -> None:
    """Fill the Numba cache of `source_directory` by a short search on the sample."""
    time_command(make_evolve_command(source_directory, *SHORT_SEARCH_FLAGS), directory)


def get_test_f1(timing: Timing) -> float:
    measures = timing.output["comparison"]["measures"]
    (evolved,) = (measure for measure in measures if measure["kind"] == "evolved")
    return evolved["best_f1"]["value"]


def compare_with_release(
    name: str, table: pd.DataFrame, release_directory: Path, directory: Path
) -> dict[str, str]:
    gpmeasures.write_table(table, directory / "table.tsv", overwrite=True)
    commands = [
        make_evolve_command(ROOT, "table.tsv", "--output=current"),
        make_evolve_command(release_directory, "table.tsv", "--output=release"),
    ]
    current, release = time_alternately(commands, directory)
    return {
        "Set": name,
        "Labels": f"{len(table):,}",
        "Seconds": f"{current.seconds:.1f}",
        "Seconds, first release": f"{release.seconds:.1f}",
        "Speed-up": f"**{release.seconds / current.seconds:.1f}**",
        "Test F1": f"{get_test_f1(current):.3f}",
        "Test F1, first release": f"{get_test_f1(release):.3f}",
    }


def prepare_operon(
    training_rows: pd.DataFrame, test_rows: pd.DataFrame, directory: Path
) -> Command:
    """Write the terms of the regression baseline, standardised, and return Operon's command."""
    terms = build_terms(training_rows, 2, make_terminal_reader(gpmeasures.Settings()))
    features, test_features = (
        np.column_stack([gpmeasures.score(rows, term) for term in terms])
        for rows in (training_rows, test_rows)
    )
    means, deviations = features.mean(axis=0), features.std(axis=0)
    deviations[deviations == 0] = 1
    np.savez(
        directory / "problem.npz",
        features=(features - means) / deviations,
        labels=training_rows.label.to_numpy(float),
        test_features=(test_features - means) / deviations,
    )
    return Command([find_peer_python().absolute(), PEER_SCRIPTS / "operon.py", "problem.npz"], {})


def compare_with_operon(table: pd.DataFrame, directory: Path) -> str:
    training_rows, test_rows = split_folds(table)[-1]
    gpmeasures.write_table(training_rows, directory / "table.tsv", overwrite=True)
    commands = [
        make_evolve_command(ROOT, "table.tsv", "--no-test", "--output=current"),
        prepare_operon(training_rows, test_rows, directory),
    ]
    current, operon = time_alternately(commands, directory)
    operon_metrics = [
        metric(operon.output, test_rows.label)
        for metric in (gpmeasures.best_f1, gpmeasures.average_precision)
    ]
    results = {
        "`evolve --jobs 1 --no-test`": (current, compute_metrics(test_rows, directory / "current")),
        f"pyoperon {get_peer_version('pyoperon')}": (operon, operon_metrics),
    }
    rows = [
        {
            "Program": title,
            "Seconds": f"{timing.seconds:.1f}",
            "Best F1 / average precision": format_metrics(metrics),
        }
        for title, (timing, metrics) in results.items()
    ]
    return (
        f"Trained on four folds of {OPERON_DATASET}, and scored on the fifth.\n\n"
        f"{format_table(rows)}\n\nThe speed-up is **{operon.seconds / current.seconds:.1f}**."
    )


def measure_memory(table: pd.DataFrame, directory: Path) -> str:
    path = directory / "table.tsv"
    gpmeasures.write_table(table, path, overwrite=True)
    usage = measure_process(directory, *EVOLVE_ARGUMENTS, path, "-o", directory / "current")
    return (
        f"The default run on {MEMORY_DATASET} ({len(table):,} labels), comparison included, takes "
        f"{usage.seconds:.0f} s and {usage.megabytes:,.0f} MB at its peak."
    )


def time_first_run(directory: Path) -> str:
    command = make_evolve_command(ROOT, NUMBA_CACHE_DIR=str(directory / "kernels"))
    first, second = (time_command(command, directory).seconds for _ in range(2))
    return (
        f"The first run on the embedded sample, with an empty Numba cache, takes {first:.0f} s, "
        f"and the next {second:.0f} s."
    )


def main() -> None:
    options = make_argument_parser(__doc__, RELEASE_DATASETS).parse_args()
    machine = describe_machine()
    tables = {
        name: load_with_statistics(options.data, name)
        for name in (*options.sets, OPERON_DATASET, MEMORY_DATASET)
    }
    # Child processes inherit the affinity.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        release_directory = export_release(Path(os.environ.get(CACHE_VARIABLE, directory)))
        for source_directory in (release_directory, ROOT):
            compile_kernels(source_directory, directory)
        release_rows = [
            compare_with_release(name, rows, release_directory, directory)
            for name in options.sets
            for rows in (tables[name], tables[name].sample(SMALL_ROW_COUNT, random_state=0))
        ]
        write_results(
            options.results / "speed.md",
            "# Speed",
            f"`python experiments/speed.py DATA` on one core of: {machine}.\n"
            "[Method and data](../docs/benchmarks.md#speed).",
            "## Against the first release",
            f"`evolve --jobs 1` with its comparison. With {SMALL_ROW_COUNT} labels, that includes "
            "cross-validation.",
            format_table(release_rows),
            "## Against Operon",
            compare_with_operon(tables[OPERON_DATASET], directory),
            "## Memory and compilation",
            measure_memory(tables[MEMORY_DATASET], directory),
            time_first_run(directory),
        )


if __name__ == "__main__":
    main()
