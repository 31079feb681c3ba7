"""Shared code of the benchmarks: datasets, folds, metrics and Markdown output."""

import argparse
import os
import platform
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd

import gpmeasures
from gpmeasures.parallel import map_tasks, resolve_job_count

ROOT = Path(__file__).resolve().parent.parent
DATASETS = (
    "krenn/bigrams",
    "genia/bigrams",
    "genia/trigrams",
    "croatian/bigrams",
    "wikipedia/bigrams",
    "wikipedia/trigrams",
)
FOLDS = range(5)
CORPORA = {"genia": "corpus.vrt.xz", "croatian": "corpus.vrt.xz", "wikipedia": "tagged.vrt.xz"}
LANGUAGES = {"genia": "en", "croatian": "hr", "wikipedia": "en"}
#: The environment variable that names a directory in which the scripts share expensive inputs.
CACHE_VARIABLE = "GPMEASURES_BENCHMARK_CACHE"


def make_argument_parser(
    description: str | None, datasets: Sequence[str] = ()
) -> argparse.ArgumentParser:
    """Return a parser of the common options. With `datasets`, `--sets` selects among them."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the directory with krenn/, genia/, ...")
    parser.add_argument(
        "--results", type=Path, default=ROOT / "results", help="the output directory"
    )
    if datasets:
        parser.add_argument("--sets", nargs="+", default=datasets, choices=datasets)
    return parser


def add_search_only_option(parser: argparse.ArgumentParser, kept_sections: str) -> None:
    parser.add_argument(
        "--search-only", action="store_true", help=f"copy {kept_sections} from the current page"
    )


def load_cached_table(name: str, build_table: Callable[[], pd.DataFrame]) -> pd.DataFrame:
    """Return the result of `build_table`, stored as `name` if `CACHE_VARIABLE` is set."""
    if CACHE_VARIABLE not in os.environ:
        return build_table()
    path = Path(os.environ[CACHE_VARIABLE], f"{name}.parquet")
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        gpmeasures.write_table(build_table(), path)
    return gpmeasures.read_table(path)


def load_dataset(data: Path, name: str) -> pd.DataFrame:
    """Return the dataset `name` with counts and tags only."""
    return gpmeasures.read_table(data / f"{name}.tsv")


def count_dataset(data: Path, name: str, **options: object) -> pd.DataFrame:
    """Count the labelled n-grams of the dataset `name` in its corpus, with `options` of `count`."""
    corpus_name = name.partition("/")[0]
    table = gpmeasures.count(
        data / corpus_name / CORPORA[corpus_name],
        labels=data / f"{name}.tsv",
        language=LANGUAGES[corpus_name],
        **options,
    )
    return table.drop(columns=["surface", "example"])


@cache
def load_with_statistics(data: Path, name: str) -> pd.DataFrame:
    """Return the dataset `name` with all default terminals, if its corpus is available."""
    if name.partition("/")[0] not in CORPORA:
        return load_dataset(data, name)
    return load_cached_table(name, lambda: count_dataset(data, name))


def split_folds(table: pd.DataFrame) -> list[tuple[pd.DataFrame, pd.DataFrame]]:
    """Return (training rows, test rows) for each fold."""
    return [(table[table.fold != fold], table[table.fold == fold]) for fold in FOLDS]


def map_on_all_cores(function: Callable[..., object], tasks: Iterable[tuple]) -> np.ndarray:
    """Return `function(*task)` for each task, in order, from one worker process per core."""
    # With a thread pool in every worker, OpenMP's busy waiting slows the boosted trees greatly.
    with mock.patch.dict(os.environ, OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1"):
        return np.array(list(map_tasks(function, tasks, resolve_job_count(None), ordered=True)))


def compute_metrics(rows: pd.DataFrame, measure: object) -> list[float]:
    """Return the best F1 and the average precision of `measure` on `rows`."""
    scores = gpmeasures.score(rows, measure)
    return [
        gpmeasures.best_f1(scores, rows.label),
        gpmeasures.average_precision(scores, rows.label),
    ]


def format_metrics(values: Iterable[float]) -> str:
    return " / ".join(f"{value:.3f}" for value in values)


def describe_machine() -> str:
    cpu_info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpu_info.read_text()) if cpu_info.exists() else None
    processor = model[1] if model else platform.processor()
    return f"{processor}, {resolve_job_count(None)} cores, Python {platform.python_version()}"


def format_table(rows: list[dict[str, str]]) -> str:
    lines = [rows[0].keys(), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def read_section(page_name: str, heading: str) -> str:
    """Return the section `heading`, including that line, of the page `page_name` in results/."""
    text = (ROOT / "results" / page_name).read_text("utf-8")
    return f"## {heading}\n" + text.split(f"\n## {heading}\n")[1].split("\n## ")[0].rstrip()


def write_results(path: Path, *paragraphs: str) -> None:
    text = "\n\n".join(paragraphs) + "\n"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    print(text)
