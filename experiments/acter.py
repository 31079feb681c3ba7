"""The nine ACTER corpora: their labelled candidates, the field's F1, and training on them."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from harness import load_cached_table

import gpmeasures
from gpmeasures.corpus.keyness import EMBEDDING_TERMINALS, KEYNESS_TERMINALS
from gpmeasures.dataset.terminal_specs import CONTEXT_STATISTICS
from gpmeasures.evolution.settings import PRESETS
from gpmeasures.measures.catalogue import classic
from gpmeasures.measures.termhood import (
    CORPUS_TERMHOOD,
    EMBEDDING_TERMHOOD,
    TERMHOOD,
    TERMHOOD_MEASURES,
    TermhoodMeasure,
)
from gpmeasures.tasks.training import Loss

LANGUAGES = ("en", "fr", "nl")
DOMAINS = ("corp", "equi", "wind")
#: These depend on the size of the corpus, on its division into documents, or on the morphology
#: and spelling of its language, so a threshold that is fitted to them would not transfer.
_UNSTABLE_TERMINALS = {
    *("documents", "followers", "predecessors", "fisher", "longer", "f_longer", "nested"),
    *("f_free", "f_name", "forms", "inflected", "zipf_first", "zipf_last"),
    *("capitalised", "capitalised_last", "frequency", "left_entropy", "right_entropy", "N"),
}
EXCLUDED_TERMINALS = {
    CORPUS_TERMHOOD: _UNSTABLE_TERMINALS | KEYNESS_TERMINALS,
    TERMHOOD: _UNSTABLE_TERMINALS | EMBEDDING_TERMINALS,
    EMBEDDING_TERMHOOD: _UNSTABLE_TERMINALS,
}
_SETTINGS = {
    "joint": True,
    "test": False,
    # This keeps the built-in measures from becoming part of their successors.
    "classic_seeds": False,
    # Other operators fitted the training rows no better, and are harder to read.
    "operators": ("+", "-", "*"),
    "parsimony": 0.0,
    "patience": 25,
}
#: The size of the search's subsample. The default leaves too few of the negative rows.
_SEARCH_ROW_COUNT = 64_000
#: The thresholds that are tried, as quantiles of the training scores.
_THRESHOLD_QUANTILES = np.linspace(0.8, 0.995, 196)


@dataclass(frozen=True)
class Corpus:
    """One language and domain."""

    data: Path
    language: str
    domain: str

    @property
    def directory(self) -> Path:
        return self.data / "acter" / self.language / self.domain

    @cached_property
    def terms(self) -> set[str]:
        return set((self.directory / "terms.txt").read_text("utf-8").splitlines())

    @cached_property
    def table(self) -> pd.DataFrame:
        """All candidates. The label is 1 if any variant is a term."""
        table = load_cached_table(f"acter/{self.language}-{self.domain}", self._count_candidates)
        variants = split_variants(table)
        is_term = variants.isin(self.terms).groupby(level=0)
        return table.assign(
            label=is_term.any().astype(int), term_count=is_term.sum(), variant_count=is_term.size()
        )

    def compute_f1(self, predicted_terms: Iterable[str]) -> float:
        """Return the F1 against all terms, including those that are no candidate."""
        predicted = set(predicted_terms)
        return 2 * len(predicted & self.terms) / (len(predicted) + len(self.terms))

    def compute_f1_curve(self, scores: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
        """Return the F1 of the variants of the rows of `table` that reach each threshold."""
        order = np.argsort(-np.nan_to_num(scores, nan=-np.inf), kind="stable")
        row_counts = np.searchsorted(-scores[order], -thresholds, "right")
        term_counts, variant_counts = (
            np.append(0, self.table[name].to_numpy()[order].cumsum())[row_counts]
            for name in ("term_count", "variant_count")
        )
        return 2 * term_counts / (variant_counts + len(self.terms))

    def _count_candidates(self) -> pd.DataFrame:
        return gpmeasures.count(
            self.directory / "texts",
            language=self.language,
            n="1-5",
            min_freq=1,
            embeddings=True,
            statistics=[*CONTEXT_STATISTICS, "variants"],
        ).drop(columns=["surface", "example"])


@cache
def load_corpus(data: Path, language: str, domain: str) -> Corpus:
    return Corpus(data, language, domain)


def list_corpora(data: Path, domains: Collection[str] = DOMAINS) -> list[Corpus]:
    return [load_corpus(data, language, domain) for language in LANGUAGES for domain in domains]


def split_variants(table: pd.DataFrame) -> pd.Series:
    """Return the distinct lowercase variants of each row, indexed by the row."""
    variants = table["variants"].str.lower().str.split(" | ", regex=False).explode()
    return variants[~variants.reset_index().duplicated().to_numpy()]


def build_training_table(corpora: Sequence[Corpus], measure_name: str) -> pd.DataFrame:
    """Return the rows of `corpora` with the terminals that the measure may read."""
    table = pd.concat([corpus.table for corpus in corpora], ignore_index=True)
    table = table.drop(
        columns=["variants", *EXCLUDED_TERMINALS[measure_name] & {*CONTEXT_STATISTICS}]
    )
    table.attrs = {}
    return table


def fit_threshold(corpora: Sequence[Corpus], scores: Sequence[np.ndarray]) -> float:
    """Return the threshold with the highest mean F1, given the `scores` of each corpus."""
    pooled = np.nan_to_num(np.concatenate(scores), nan=-np.inf)
    thresholds = np.quantile(pooled, _THRESHOLD_QUANTILES, method="nearest")
    curves = map(Corpus.compute_f1_curve, corpora, scores, [thresholds] * len(corpora), strict=True)
    return float(thresholds[np.mean(list(curves), axis=0).argmax()])


def evolve_measure(corpora: Sequence[Corpus], measure_name: str, seed: int = 0) -> TermhoodMeasure:
    """Evolve one formula and fit one threshold for all lengths and all `corpora`."""
    table = build_training_table(corpora, measure_name)
    # The search ranks each corpus separately, unless one has too few rows. A single threshold
    # needs them pooled, so one row gets a corpus size of its own.
    table.loc[table["label"].idxmin(), "N"] += 1
    preset = replace(PRESETS["default"], excluded_leaves=tuple(EXCLUDED_TERMINALS[measure_name]))
    with (
        mock.patch.dict(PRESETS, default=preset),
        mock.patch.object(Loss, "max_row_count", _SEARCH_ROW_COUNT),
    ):
        run = gpmeasures.evolve(table, seed=seed, **_SETTINGS)
    scores = [gpmeasures.score(corpus.table, run).to_numpy() for corpus in corpora]
    return TermhoodMeasure(str(run.formula), float(f"{fit_threshold(corpora, scores):.3g}"))


@contextmanager
def replace_measures(measures: Mapping[str, TermhoodMeasure]) -> Iterator[None]:
    """Replace the built-in `measures` in this process, by ones that have not seen a corpus."""
    try:
        with mock.patch.dict(TERMHOOD_MEASURES, measures):
            classic.cache_clear()
            yield
    finally:
        classic.cache_clear()
