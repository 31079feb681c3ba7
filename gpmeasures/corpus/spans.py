"""The candidate table of the words in the spans around a node, after Evert (2008).

`f_a` and `f_b` are corpus frequencies, as logDice requires. The size of the spans is therefore
expressed by `N`, which makes `f_a * f_b / N` the expected count of surface cooccurrence.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow
from pyarrow import compute

from gpmeasures.array_types import IntArray
from gpmeasures.corpus.arrays import group_rows
from gpmeasures.corpus.counter import NgramCounts, select_tags
from gpmeasures.corpus.encoded_corpus import TokenCorpus
from gpmeasures.corpus.occurrences import Occurrences
from gpmeasures.corpus.options import MAX_WINDOW
from gpmeasures.corpus.statistics import (
    PARTNER_SLOTS,
    ContextStatistics,
    TypeFeatures,
    compute_fisher_surprisal,
)
from gpmeasures.corpus.tabulation import WordColumnBuilder, round_statistics
from gpmeasures.corpus.word_statistics import WordStatistics
from gpmeasures.dataset.schema import STOP_COLUMNS, TAG_COLUMNS
from gpmeasures.dataset.terminal_specs import CONTEXT_STATISTICS
from gpmeasures.errors import GpmeasuresError, check_field_ranges


@dataclass(frozen=True)
class SpanOptions:
    """The span sizes in tokens, and the filters for collocates."""

    left: int
    right: int
    min_freq: int
    no_filter: bool

    def __post_init__(self) -> None:
        check_field_ranges(self, left=(0, MAX_WINDOW), right=(0, MAX_WINDOW), min_freq=(1, None))
        if not self.left and not self.right:
            raise GpmeasuresError("`left` and `right` cannot both be 0")


def build_collocate_table(
    words: WordStatistics, nodes: IntArray, options: SpanOptions, terminals: Collection[str]
) -> pd.DataFrame:
    """Return one row per collocate, with the available context statistics among `terminals`.

    `nodes` has the positions of at least one match, as from `CorpusIndex.find_positions`.
    """
    corpus, vocabulary = words.corpus, words.vocabulary
    node_count = nodes.shape[1]
    node_positions, positions = _find_span_tokens(corpus, nodes, options)
    order, segments = group_rows(corpus.get_word_ids(positions))
    pairs = Occurrences(corpus, 2, node_positions[order], segments, positions[order])
    is_selected = np.minimum(segments.sizes, node_count) >= options.min_freq
    if not options.no_filter:
        is_selected &= vocabulary.is_content_word[pairs.word_ids[1]]
    pairs = pairs.select_ngrams(is_selected)

    collocate_ids = pairs.word_ids[1]
    joint_counts = np.minimum(pairs.ngrams.sizes, node_count)
    collocate_counts = vocabulary.word_counts[collocate_ids]
    other_token_count = corpus.token_count - len(np.unique(nodes))
    span_count = round(node_count * other_token_count / max(1, len(positions)))
    # The lower bound keeps the fourth cell non-negative for a word that is in most spans.
    sample_sizes = np.maximum(span_count, node_count + collocate_counts - joint_counts)
    node_counts = np.full(len(joint_counts), node_count)

    # The matches can have several lemmas, and the most frequent sequence represents them.
    node_word_ids = corpus.get_word_ids(nodes)
    order, readings = group_rows(*node_word_ids)
    reading = node_word_ids[:, order[readings.starts[readings.sizes.argmax()]]]
    node_name = "_".join(vocabulary.display_words.take(reading).to_pylist())
    word_ids = [np.full(len(joint_counts), reading[0]), collocate_ids]
    tags = dict(zip(TAG_COLUMNS, map(pyarrow.array, select_tags(pairs)), strict=False))

    unavailable = words.list_unavailable_terminals()
    names = [name for name in CONTEXT_STATISTICS if name in terminals and name not in unavailable]
    columns: dict[str, Any] = WordColumnBuilder(words, names).build_columns(
        NgramCounts(word_ids, joint_counts, tags)
    )
    columns |= ContextStatistics(pairs, TypeFeatures(vocabulary)).compute_columns(names)
    for name in PARTNER_SLOTS.keys() & names:
        slot = PARTNER_SLOTS[name]
        columns[name] = _count_partners(corpus, slot)[word_ids[slot]]
    if "fisher" in names:
        columns["fisher"] = compute_fisher_surprisal(
            joint_counts, node_counts, collocate_counts, sample_sizes
        )
    columns = round_statistics(columns, names)
    collocates = vocabulary.display_words.take(collocate_ids)
    word_columns = [
        *(TAG_COLUMNS[:2] if vocabulary.is_tagged else ()),
        *(STOP_COLUMNS[:2] if vocabulary.has_stop_list else ()),
    ]
    table: pd.DataFrame = pyarrow.table(
        {
            "ngram": compute.binary_join_element_wise(node_name, collocates, " "),
            "collocate": collocates,
            **{name: columns[name] for name in word_columns},
            "f_a": node_counts,
            "f_b": collocate_counts,
            "f_ab": joint_counts,
            "N": sample_sizes,
            **{name: columns[name] for name in names},
        }
    ).to_pandas()
    return table


def _find_span_tokens(
    corpus: TokenCorpus, nodes: IntArray, options: SpanOptions
) -> tuple[IntArray, IntArray]:
    """Return the position of its nearest node, and its own, for each token in a span.

    A span ends at a sentence boundary. A token in overlapping spans is returned once, and the
    tokens of the nodes are not returned.
    """
    is_visited = np.zeros(len(corpus.tokens), bool)
    is_visited[nodes] = True
    edges = {1: nodes[-1], -1: nodes[0]}
    batches = []
    for distance in range(1, max(options.left, options.right) + 1):
        for direction, size in ((1, options.right), (-1, options.left)):
            if distance > size:
                continue
            offset = direction * distance
            edges[direction] = edges[direction][corpus.get_word_ids(edges[direction] + offset) > 0]
            anchors = edges[direction][~is_visited[edges[direction] + offset]]
            is_visited[anchors + offset] = True
            batches.append(np.stack([anchors, anchors + offset]))
    node_positions, positions = np.concatenate(batches, axis=1)
    return node_positions, positions


def _count_partners(corpus: TokenCorpus, slot: int) -> IntArray:
    """Return, for each word, the number of distinct adjacent pairs that have it in `slot`."""
    has_letter = corpus.vocabulary.has_letter
    is_word = has_letter[corpus.get_word_ids(slice(None))]
    starts = np.flatnonzero(is_word[:-1] & is_word[1:])
    pairs = Occurrences.from_pairs(corpus, starts, starts + 1, is_adjacent=True)
    # Formulas take the logarithm, and a word may occur only next to punctuation.
    return np.maximum(np.bincount(pairs.word_ids[slot], minlength=len(has_letter)), 1)
