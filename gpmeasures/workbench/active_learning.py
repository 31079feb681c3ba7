"""Selecting the rows to label: by query by committee, at random, and for overlap."""

import math
from collections.abc import Sequence
from itertools import chain

import numpy as np
import pandas as pd

from gpmeasures.array_types import FloatArray, IntArray
from gpmeasures.dataset.labels import get_labels
from gpmeasures.dataset.splits import TEST
from gpmeasures.evolution.problem import make_terminal_reader
from gpmeasures.evolution.run import LengthResult
from gpmeasures.measures.scoring import score_rows
from gpmeasures.metrics.classification import PrecisionRecallCurve
from gpmeasures.metrics.correlation import compute_midranks

COMMITTEE_SIZE = 8
#: A member of the committee is at most this much worse on the validation rows than the selection.
_QUALITY_MARGIN = 0.05
#: One in this many proposals comes from the random order.
RANDOM_PROPOSAL_INTERVAL = 3
#: The scale of a soft vote, in logits of a row's percentile rank.
_VOTE_TEMPERATURE = 0.25


def compute_disagreement(outcome: LengthResult, rows: pd.DataFrame) -> FloatArray:
    """Return the disagreement of the best formulas of `outcome` on each row, from 0 to 1.

    Each formula votes by the cutoff that maximizes its F1 on the run's non-test rows.
    """
    settings = outcome.settings
    entries = [outcome.chosen(), outcome.get_formula_before_refit()]
    # The front starts with single measures, which would disagree even on the clear cases.
    min_quality = settings.compute_quality(*entries[-1].validation) - _QUALITY_MARGIN
    entries += [
        entry
        for entry in reversed(outcome.front())
        if settings.compute_quality(*entry.validation) >= min_quality
    ]
    committee = list(dict.fromkeys(entry.formula for entry in entries))[:COMMITTEE_SIZE]
    training_rows = outcome.rows[~outcome.has_role(TEST)]
    votes = []
    for scores in score_rows(
        committee,
        pd.concat([training_rows, outcome.add_fitted_terminals(rows)]),
        make_terminal_reader(settings),
    ):
        ranks = compute_midranks(scores)
        training_logits, logits = np.split(np.log(ranks / (1 - ranks)), [len(training_rows)])
        curve = PrecisionRecallCurve.from_scores(training_logits, get_labels(training_rows))
        votes.append(np.tanh((logits - curve.best_cutoff) / _VOTE_TEMPERATURE))
    return np.asarray(1 - np.abs(np.mean(votes, axis=0)))


def compute_random_order(ngrams: Sequence[str], seed: int) -> IntArray:
    """Return a permutation whose relative order is stable when n-grams are added or removed."""
    hashes = pd.util.hash_array(np.array(ngrams, object), hash_key=f"{seed:016}", categorize=False)
    return np.argsort(hashes, kind="stable")


def select_proposals(
    priority_order: IntArray,
    random_order: IntArray,
    overlap_order: IntArray,
    overlap: float,
    own_count: int,
    max_count: int,
) -> list[int]:
    """Return up to `max_count` distinct rows, interleaved from three orders of eligible rows.

    The fraction `overlap` comes from `overlap_order`, the rows that only others have judged.
    `own_count` is the number of the annotator's verdicts, from which the interleaving continues.
    """
    priority_queue, random_queue, overlap_queue = (
        iter(order[: 2 * max_count].tolist())
        for order in (priority_order, random_order, overlap_order)
    )
    proposals: list[int] = []
    for number in range(own_count + 1, own_count + 1 + max_count):
        overlap_count = math.floor(number * overlap)
        queues = [priority_queue, random_queue]
        if (number - (overlap_count if len(overlap_order) else 0)) % RANDOM_PROPOSAL_INTERVAL == 0:
            queues.reverse()
        if overlap_count > math.floor((number - 1) * overlap):
            queues.insert(0, overlap_queue)
        row_index = next((index for index in chain(*queues) if index not in proposals), None)
        if row_index is not None:
            proposals.append(row_index)
    return proposals
