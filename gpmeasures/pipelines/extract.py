"""Ranking the rows of a table, or the candidates of a corpus, by any measure."""

from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from gpmeasures.corpus.keyness import EMBEDDING_TERMINALS, KEYNESS_TERMINALS
from gpmeasures.corpus.lexicon import ListSource
from gpmeasures.corpus.options import (
    RELATIONS,
    CandidateOptions,
    check_option_names,
    select_options,
)
from gpmeasures.corpus.provenance import CANDIDATE_OPTIONS, WORD_OPTIONS, apply_recorded_options
from gpmeasures.dataset import cells
from gpmeasures.dataset.labels import is_attested_ngram
from gpmeasures.dataset.schema import (
    LENGTHS,
    MultiwordOnlyError,
    compute_ngram_lengths,
)
from gpmeasures.dataset.terminal_specs import SEMANTIC_TERMINALS
from gpmeasures.errors import GpmeasuresError, check_top, warn
from gpmeasures.io.provenance import (
    get_counting_options,
)
from gpmeasures.io.table_reader import TableSources, iter_batches, load_table, split_sources
from gpmeasures.io.totals import TotalsFilter
from gpmeasures.io.word_lists import WordSource, load_words
from gpmeasures.pipelines import glossary
from gpmeasures.pipelines.count import OPTION_NAMES, CountKeywords, open_count
from gpmeasures.pipelines.ranker import Measure, Ranker
from gpmeasures.pipelines.ranking import rank_batches
from gpmeasures.semantics.options import COMPOSITION_KEYS, SPACE_KEYS

_TABLE_OPTIONS = ("n", "min_freq", "stop_words", "encoding", "jobs", "progress")


def score(
    table: TableSources,
    measure: Measure,
    *,
    terminals: Sequence[str] = (),
    stop_words: WordSource = None,
    fit: TableSources | None = None,
) -> "pd.Series[float]":  # noqa: UP037 - pandas cannot subscript it for inspect.signature
    """Return the score of each row, in the table's order, or NaN where it is undefined.

    Args:
        table: A data frame, a file, or a list of them.
        measure: A classic measure's name, a formula, a run or a run directory.
        terminals: Additional columns that the formula may read.
        stop_words: Words, or a file of them, that define stop_a, stop_b, ... instead of the tags.
        fit: The labelled table to which a measure with weights, such as maxent-full, is fitted.
    """
    rows = load_table(table)
    scores = Ranker.from_measure(measure, terminals, stop_words, fit).compute_scores(rows)
    return pd.Series(scores, table.index if isinstance(table, pd.DataFrame) else None, name="score")


def extract(
    source: TableSources,
    measure: Measure | None = None,
    *,
    top: int | None = None,
    keep_all: bool = False,
    drop_fragments: bool = False,
    terminals: Sequence[str] = (),
    fit: TableSources | None = None,
    labels: ListSource | None = None,
    lexicon: ListSource | None = None,
    **options: Unpack[CountKeywords],
) -> pd.DataFrame:
    """Return the rows of a table, or the candidates of a corpus, by descending `score`.

    With no `measure`, the result is a glossary: one list of 1 to 5 words, ranked by `termhood` and
    cut at its threshold. A joint run also makes one list. Otherwise each n-gram length, or each
    compound of a translation table, is ranked separately.

    Args:
        source: Tables or a corpus: a data frame, a file, a directory, or a list of them.
        measure: A classic measure's name, a formula, a run or a run directory.
        top: The maximum number of rows in each ranking. It also bounds the memory use.
        keep_all: Whether a glossary keeps the rows below the threshold.
        drop_fragments: Whether to drop n-grams that occur only inside longer rows of the result.
        terminals: Additional columns that the formula may read.
        fit: The labelled table to which a measure with weights, such as maxent-full, is fitted.
        labels: For a corpus, as in `count`.
        lexicon: For a corpus, as in `count`.
        **options: See `CountKeywords`. For a corpus, they default to those of the measure's
            training table. A table accepts `n`, `min_freq` and `encoding`, and `stop_words` as
            in `score`.
    """
    check_top(top)
    check_option_names(
        options, {*OPTION_NAMES, "top", "keep_all", "drop_fragments", "terminals", "fit"}
    )
    arguments = select_options({"labels": labels, "lexicon": lexicon, **options}, OPTION_NAMES)
    encoding = arguments.get("encoding", "utf-8")
    sources, is_corpus = split_sources(source, encoding, arguments.get("text_column"))
    is_glossary = measure is None
    if keep_all and (top or not is_glossary):
        raise GpmeasuresError("`keep_all` applies only without `measure` and `top`")
    if is_corpus:
        if measure is None:
            measure = glossary.select_corpus_measure(arguments)
        ranker = Ranker.from_measure(measure, terminals, fit=fit)
        batches = _iter_corpus_batches(sources, ranker, arguments)
        if is_glossary:
            batches = glossary.check_corpus_batches(
                batches, str(measure), arguments.get("language")
            )
    else:
        if measure is None:
            with closing(_iter_table_batches(sources, encoding, arguments)) as batches:
                measure = glossary.select_table_measure(next(batches))
        stop_words = load_words(arguments.get("stop_words"), encoding)
        ranker = Ranker.from_measure(measure, terminals, stop_words, fit)
        batches = _iter_table_batches(sources, encoding, arguments)

    with closing(batches):
        scored_batches = _iter_scored_batches(batches, ranker)
        if is_glossary and not (top or keep_all):
            scored_batches = glossary.iter_terms(scored_batches, str(measure))
        ranked = rank_batches(scored_batches, top, drop_fragments, ranker.is_joint)
    return glossary.select_columns(ranked) if is_glossary and is_corpus else ranked


def _iter_table_batches(
    sources: Sequence[Any], encoding: str, options: Mapping[str, Any]
) -> Generator[pd.DataFrame]:
    if corpus_options := options.keys() - set(_TABLE_OPTIONS):
        raise GpmeasuresError(f"`{min(corpus_options)}` is for a corpus, but the input is a table")
    if not sources:
        raise GpmeasuresError("the list of tables is empty")
    requested_lengths = CandidateOptions(options.get("n") or LENGTHS).lengths
    for source in sources:
        if isinstance(source, pd.DataFrame):
            source = TotalsFilter().drop_totals(source)
        is_file = isinstance(source, str | PathLike)
        for rows in iter_batches(Path(source), encoding) if is_file else [load_table(source)]:
            row_lengths = compute_ngram_lengths(rows)
            is_selected = np.isin(row_lengths, requested_lengths)
            if "min_freq" in options:
                for length in np.unique(row_lengths).tolist():
                    mask = row_lengths == length
                    is_selected[mask] &= is_attested_ngram(rows[mask], length, options["min_freq"])
            yield rows if is_selected.all() else rows[is_selected]


def _iter_corpus_batches(
    corpus: Sequence[Any], ranker: Ranker, options: dict[str, Any]
) -> Generator[pd.DataFrame]:
    """Count `corpus` as the measure's training table was, with only the statistics it reads."""
    record = _get_training_options(ranker, options)
    selects_lengths = options.get("patterns") or (ranker.is_joint and "labels" in options)
    is_adjacent = not options.get("relations") and options.get("window", 1) == 1
    if "n" not in options and not selects_lengths and (is_adjacent or not ranker.is_joint):
        options["n"] = ranker.get_default_lengths()
    if "patterns" in record and "n" in options:
        requested = CandidateOptions(options["n"]).lengths
        record["patterns"] = [text for text in record["patterns"] if len(text.split()) in requested]
    options = apply_recorded_options(record, (*WORD_OPTIONS, *CANDIDATE_OPTIONS), options, corpus)
    ngram_lengths = CandidateOptions(options.get("n"), patterns=options.get("patterns", ())).lengths
    terminals: set[str] = set()
    for length in ngram_lengths:
        try:
            terminals.update(ranker.list_terminals(length))
        except MultiwordOnlyError:
            if ngram_lengths == (1,):
                raise
    options["statistics"] = {*terminals, *options.get("statistics", ())}
    if ranker.is_joint and not options.get("counts_only"):
        options["statistics"].add("variants")
    for name, dependents in (
        ("reference", KEYNESS_TERMINALS),
        ("embedding_model", EMBEDDING_TERMINALS),
    ):
        if terminals & dependents:
            options = apply_recorded_options(record, [name], options, corpus)
    if terminals & EMBEDDING_TERMINALS:
        options["embeddings"] = True
    if terminals & set(SEMANTIC_TERMINALS):
        options["semantic"] = True
        names: tuple[str, ...] = COMPOSITION_KEYS
        if not options.keys() & {"space", "preset"}:
            names += SPACE_KEYS
            warn("the measure reads semantic terminals; with no `space`, one is built")
        options = apply_recorded_options(record, names, options, corpus)
    with open_count(corpus, options, scale_min_freq=ranker.is_termhood) as result:
        yield from result.batches


def _get_training_options(ranker: Ranker, explicit: Mapping[str, Any]) -> dict[str, Any]:
    """Return the counting options that the training rows record, or infer them from the rows."""
    rows = ranker.training_rows
    if rows is None:
        return {}
    if (record := get_counting_options(rows)) is not None:
        return record
    if {"surface", "stop_a"} <= set(rows) and not any(map(explicit.get, WORD_OPTIONS)):
        warn("the run does not record the stop words of its table; pass `language`")
    types = sorted(set(cells.convert_to_strings(rows["type"]))) if "type" in rows else []
    return {"relations": types} if types and set(types) <= set(RELATIONS) else {}


def _iter_scored_batches(batches: Iterable[pd.DataFrame], ranker: Ranker) -> Iterator[pd.DataFrame]:
    """Add the columns of `ranker`. A measure may be undefined for 1-grams, but not for all rows."""
    undefined_error = None
    has_scored_rows = False
    for rows in batches:
        try:
            columns = ranker.compute_columns(rows)
            has_scored_rows |= len(rows) > 0
        except MultiwordOnlyError as error:
            undefined_error, columns = error, {"score": np.full(len(rows), np.nan)}
        yield _rename_previous_score(rows).assign(**columns)
    if undefined_error and not has_scored_rows:
        raise undefined_error


def _rename_previous_score(rows: pd.DataFrame) -> pd.DataFrame:
    """Keep any existing score under the prefix previous_."""
    unused_name = "score"
    while unused_name in rows:
        unused_name = f"previous_{unused_name}"
    return rows.rename(columns={"score": unused_name})
