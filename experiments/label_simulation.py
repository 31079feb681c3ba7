"""Simulated labelling of sheets from an ACTER corpus, in a module that workers can import."""

import json
import os
import zlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from acter import (
    DOMAINS,
    Corpus,
    evolve_measure,
    list_corpora,
    load_corpus,
    replace_measures,
    split_variants,
)
from harness import CACHE_VARIABLE

import gpmeasures
from gpmeasures.corpus.keyness import EMBEDDING_TERMINALS
from gpmeasures.measures.termhood import TERMHOOD, TERMHOOD_MEASURES, TermhoodMeasure

SHEET_SIZES = (200, 500)
SEEDS = range(4)


def load_fold_measure(data: Path, test_domain: str) -> tuple[str, float]:
    """Return the formula and threshold of termhood, as evolved without `test_domain`."""
    cache_directory = os.environ.get(CACHE_VARIABLE)
    path = Path(cache_directory or "", "acter", f"termhood-without-{test_domain}.json")
    if cache_directory and path.exists():
        return tuple(json.loads(path.read_text("utf-8")))
    domains = [domain for domain in DOMAINS if domain != test_domain]
    measure = evolve_measure(list_corpora(data, domains), TERMHOOD)
    if cache_directory:
        path.write_text(json.dumps(measure), "utf-8")
    return measure


def has_test_last_word(ngrams: Iterable[str]) -> np.ndarray:
    """Return a mask of the half of the last words on which no design decision was made."""
    return np.array([zlib.crc32(ngram.split()[-1].encode()) % 2 == 1 for ngram in ngrams], bool)


def compute_f1_by_rank(corpus: Corpus, rows: pd.DataFrame, scores: pd.Series) -> np.ndarray:
    """Return the F1 of the first 0, 1, 2, ... `rows` in descending order of `scores`."""
    non_candidates = corpus.terms.difference(split_variants(corpus.table))
    term_count = rows["term_count"].sum() + has_test_last_word(non_candidates).sum()
    ranked = rows.iloc[np.argsort(-scores.fillna(-np.inf).to_numpy(), kind="stable")]
    f1 = 2 * ranked["term_count"].cumsum() / (ranked["variant_count"].cumsum() + term_count)
    return np.append(0.0, f1)


def evaluate_sheet(
    corpus: Corpus, threshold: float, sheet_size: int, seed: int
) -> list[tuple[float, float, int]]:
    """Return (best F1, F1 at termhood's row count, nodes) of termhood and of two evolved formulas.

    The second formula is evolved with `lexical`. All are tested on the same unlabelled rows.
    """
    candidates = corpus.table.drop(columns=["label", *EMBEDDING_TERMINALS])
    sheet = gpmeasures.sample(candidates, sheet_size, seed=seed)
    sheet["label"] = sheet["ngram"].map(corpus.table.groupby("ngram")["label"].max())
    is_labelled = candidates["ngram"].isin(sheet["ngram"])
    test_rows = candidates[has_test_last_word(candidates["ngram"]) & ~is_labelled]
    settings = {"joint": True, "test": False, "seed": seed}
    runs = [
        gpmeasures.evolve(candidates[is_labelled], labels=sheet, lexical=lexical, **settings)
        for lexical in (False, True)
    ]
    scores = [gpmeasures.score(test_rows, measure) for measure in (TERMHOOD, *runs)]
    row_count = int((scores[0] >= threshold).sum())
    curves = [compute_f1_by_rank(corpus, test_rows, values) for values in scores]
    sizes = [1, *(run.formula.size for run in runs)]
    return [
        (curve.max(), curve[row_count], size) for curve, size in zip(curves, sizes, strict=True)
    ]


def evaluate_corpus(
    data: Path, language: str, domain: str, text: str, threshold: float
) -> list[object]:
    """Return the results of `evaluate_sheet` by sheet size and seed, with termhood as `text`."""
    corpus = load_corpus(data, language, domain)
    # All built-in measures have seen this corpus, and any of them could become a leaf.
    with replace_measures(dict.fromkeys(TERMHOOD_MEASURES, TermhoodMeasure(text, threshold))):
        return [
            [evaluate_sheet(corpus, threshold, size, seed) for seed in SEEDS]
            for size in SHEET_SIZES
        ]
