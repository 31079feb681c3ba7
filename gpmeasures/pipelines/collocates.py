"""Ranking the words that occur near a node by any measure."""

from collections.abc import Collection
from typing import Unpack

import pandas as pd

from gpmeasures.corpus.index_loading import open_index
from gpmeasures.corpus.keyness import EMBEDDING_TERMINALS, KEYNESS_TERMINALS, KeynessOptions
from gpmeasures.corpus.options import (
    DEFAULT_SPAN,
    CandidateOptions,
    KeynessKeywords,
    ReaderKeywords,
    check_option_names,
)
from gpmeasures.corpus.provenance import apply_recorded_options
from gpmeasures.corpus.queries import QueryResolver, check_phrase
from gpmeasures.corpus.readers.sources import Sources
from gpmeasures.corpus.shard_cache import ExecutionOptions, ProgressCallback
from gpmeasures.corpus.spans import SpanOptions, build_collocate_table
from gpmeasures.corpus.word_statistics import WordStatistics
from gpmeasures.dataset.schema import split_condition
from gpmeasures.dataset.terminal_specs import (
    CONTEXT_STATISTICS,
    SEMANTIC_TERMINALS,
    Requirement,
    select_terminals,
)
from gpmeasures.errors import GpmeasuresError, check_top, format_truncated_list, warn
from gpmeasures.io.provenance import get_counting_options
from gpmeasures.pipelines.ranker import Measure, Ranker
from gpmeasures.pipelines.ranking import rank_batches

#: These describe a contiguous phrase, which a node and a collocate are not.
_PHRASE_TERMINALS = {*select_terminals(requires=Requirement.ADJACENT_WORDS), *SEMANTIC_TERMINALS}


class CollocateKeywords(ReaderKeywords, KeynessKeywords, total=False):
    """The `ReaderKeywords` and `KeynessKeywords` of `collocates`."""


def collocates(
    corpus: Sources,
    node: str,
    measure: Measure = "log-dice",
    *,
    left: int = DEFAULT_SPAN,
    right: int = DEFAULT_SPAN,
    top: int | None = None,
    min_freq: int = CandidateOptions.min_freq,
    no_filter: bool = False,
    exact: bool = False,
    jobs: int | None = None,
    progress: ProgressCallback | None = None,
    **options: Unpack[CollocateKeywords],
) -> pd.DataFrame:
    """Return the words near `node`, as a candidate table of pairs sorted by descending `score`.

    Args:
        corpus: A file, a directory, or a list of them; or a saved index or a workbench project.
        node: A word or phrase, which is matched as the query of `concordance` is.
        measure: A classic measure's name, a formula, a run or a run directory.
        left: The number of tokens before the node in which to count, within the sentence.
        right: The number of tokens after the node in which to count, within the sentence.
        top: The maximum number of rows.
        min_freq: The minimum number of cooccurrences of a collocate.
        no_filter: Whether to keep stop words, numerals and punctuation.
        exact: Whether to match only the written form of `node`, in any case.
        jobs: The number of workers. The default is one per core.
        progress: A callback that receives a stage name, the completed amount and the total.
        **options: See `CollocateKeywords`. They default to those of a run's training table.
    """
    check_option_names(options, CollocateKeywords.__optional_keys__)
    check_phrase(node, "node")
    check_top(top)
    span_options = SpanOptions(left, right, min_freq, no_filter)
    execution = ExecutionOptions(jobs, progress=progress)
    ranker = Ranker.from_measure(measure)
    terminals = {split_condition(name)[0] for name in ranker.list_terminals(2)}
    _reject_terminals(
        terminals & _PHRASE_TERMINALS,
        "adjacent words only; use a run that was evolved on a table counted with `window`, "
        "without semantic terminals",
    )
    record = None if ranker.training_rows is None else get_counting_options(ranker.training_rows)
    resources = ["reference"] if terminals & KEYNESS_TERMINALS else []
    resources += ["embedding_model"] if terminals & EMBEDDING_TERMINALS else []
    keyness = KeynessOptions.from_keywords(
        apply_recorded_options(record, resources, options, corpus)
        | {"embeddings": "embedding_model" in resources}
    )
    with open_index(corpus, options, execution, record) as index:
        nodes = QueryResolver(index).find_phrase(node, exact)
        if not nodes.size:
            raise GpmeasuresError(f"the node {node} does not occur in the corpus")
        if len(nodes) > 1:
            _reject_terminals(terminals & {*CONTEXT_STATISTICS}, "a `node` of one word only")
        reader_options = index.corpus.vocabulary.reader_options
        frequency_list = keyness.load_frequencies(terminals, reader_options, execution)
        words = WordStatistics(index.corpus, frequency_list, keyness.embedding_model)
        table = build_collocate_table(words, nodes, span_options, terminals)
    if table.empty:
        warn(f"no collocate of {node} reaches the minimum frequency of {min_freq}")
    return rank_batches([table.assign(**ranker.compute_columns(table))], top, False, True)


def _reject_terminals(names: Collection[str], domain: str) -> None:
    if names:
        raise GpmeasuresError(
            f"the measure reads {format_truncated_list(sorted(names))}, defined for {domain}"
        )
