"""The test rows of a project: random samples of the candidates, and part of imported sheets."""

import hashlib
import math
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from gpmeasures.workbench.active_learning import RANDOM_PROPOSAL_INTERVAL
from gpmeasures.workbench.annotations import LABELS, Annotations
from gpmeasures.workbench.candidates import CandidateList
from gpmeasures.workbench.database import Draw, Project, SampledTerm
from gpmeasures.workbench.terms import list_terms

#: The length of a stored random order, which limits the test rows that one count can supply.
_SAMPLE_SIZE = 5_000

#: The relative weight of each row of one sample, by n-gram.
type Weights = dict[str, float]


class HoldoutSet(NamedTuple):
    #: The inclusion probability of each test row, by n-gram.
    chances: dict[str, float]
    #: The number of test rows from imported sheets that do not state how they were sampled.
    unverified_count: int


class Holdout:
    """The samples of the current draw. Each count adds one, so a recount keeps the test rows."""

    def __init__(self, project: Project, candidates: CandidateList, count_id: str) -> None:
        self.draw = project.get_current_draw()
        self._candidates = candidates
        samples = project.read_samples(self.draw.id)
        if count_id not in samples:
            samples[count_id] = _draw_sample(candidates, self.draw, len(samples))
            project.add_sample(self.draw.id, count_id, samples[count_id])
        self._samples = [self._resolve_sample(sample) for sample in samples.values()]
        #: The order in which random rows are proposed.
        self.order = np.array(self._resolve_sample(samples[count_id])["row_index"], np.int64)

    def select_test_rows(self, annotations: Annotations) -> HoldoutSet:
        """Return the test rows. They are a third of the judged rows at most, or about that."""
        has_verdict = self._candidates.match_ngrams(annotations.verdicts)
        sampled, unverified = self._select_imported_rows(annotations)
        samples = [sampled]
        budget = math.ceil(has_verdict.sum() / RANDOM_PROPOSAL_INTERVAL) - len(sampled)
        for sample in self._samples:
            is_judged = has_verdict[sample["row_index"].to_numpy(np.int64)]
            samples.append(compute_prefix_weights(sample, is_judged, max(0, budget)))
            budget -= len(samples[-1])
        # These may be biased, so they serve only until as many random rows have been judged.
        if sum(map(len, samples)) >= len(unverified):
            unverified = {}
        chances = _merge_samples([*samples, unverified], annotations.labels, len(has_verdict))
        return HoldoutSet(chances, len(unverified.keys() & chances.keys()))

    def _resolve_sample(self, sample: Sequence[SampledTerm]) -> pd.DataFrame:
        """Return the rows of `sample` that are still candidates."""
        candidates = self._candidates
        records = [
            (ngram, index, candidates.row_lengths[index], rate, key)
            for term, rate, key in sample
            if (index := candidates.row_indexes.get(ngram := candidates.find_ngram(term)))
            is not None
        ]
        columns = ["ngram", "row_index", "length", "rate", "key"]
        return pd.DataFrame(records, columns=columns).drop_duplicates("ngram")

    def _select_imported_rows(self, annotations: Annotations) -> tuple[Weights, Weights]:
        """Return a third of the imported rows: those with a `chance`, and those without one."""
        sampled: Weights = {}
        unverified: Weights = {}
        for edits in annotations.verdict_edits.values():
            imported = {ngram: edit for ngram, edit in edits.items() if edit.is_imported}
            # A list of accepted terms, or of rejected ones, is evidently no random sample.
            has_both_labels = {edit.value for edit in imported.values()} == LABELS.keys()
            for ngram, edit in imported.items():
                # Selecting by last word avoids excluding training rows that share it.
                word = f"{self.draw.seed} {edit.term.ngram.rpartition(' ')[2]}"
                is_selected = _hash_text(word) % RANDOM_PROPOSAL_INTERVAL == 0
                if is_selected and ngram in self._candidates.row_indexes:
                    if edit.chance:
                        sampled[ngram] = 1 / edit.chance
                    elif has_both_labels:
                        unverified[ngram] = 1
        return sampled, unverified


def compute_prefix_weights(sample: pd.DataFrame, is_judged: np.ndarray, max_count: int) -> Weights:
    """Return the inverse inclusion probabilities of the judged prefix of each length.

    A row after a gap was selected by a person or a formula, and would bias the test. Lengths are
    separate so that a length filter leaves no gap. As in priority sampling (Duffield et al. 2007),
    a row is included if its key is below that of the first excluded row.
    """
    is_included = pd.Series(is_judged, sample.index).groupby(sample["length"]).cummin()
    is_included &= is_included.cumsum() <= max_count
    rows = sample[is_included]
    thresholds = sample[~is_included].groupby("length")["key"].min().reindex(rows["length"])
    exponents = thresholds.fillna(sample["key"].max()).to_numpy(float) * rows["rate"].to_numpy(
        float
    )
    return dict(zip(rows["ngram"], (-1 / np.expm1(-exponents)).tolist(), strict=True))


def _draw_sample(candidates: CandidateList, draw: Draw, sample_index: int) -> list[SampledTerm]:
    rates = candidates.sampling_rates
    keys = np.random.default_rng([draw.seed, sample_index]).exponential(1 / rates)
    order = np.argsort(keys)[:_SAMPLE_SIZE]
    terms = list_terms(candidates.terms.iloc[order])
    return list(map(SampledTerm, terms, rates[order].tolist(), keys[order].tolist(), strict=True))


def _merge_samples(
    samples: Sequence[Mapping[str, float]], labelled_ngrams: Collection[str], candidate_count: int
) -> dict[str, float]:
    """Return inclusion probabilities with which each sample counts in proportion to its size."""
    weights: Weights = {}
    for sample in samples:
        mean_weight = sum(sample.values()) / max(1, len(sample))
        for ngram in filter(labelled_ngrams.__contains__, sample):
            weights.setdefault(ngram, sample[ngram] / mean_weight)
    scale = sum(weights.values()) / candidate_count
    return {ngram: min(1.0, scale / weight) for ngram, weight in weights.items()}


def _hash_text(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest())
