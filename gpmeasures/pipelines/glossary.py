"""The steps of `extract` that make a glossary: its measure, its threshold and its columns."""

from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing
from typing import Any

import numpy as np
import pandas as pd

from gpmeasures.corpus.keyness import KeynessOptions
from gpmeasures.corpus.language import check_language
from gpmeasures.dataset.schema import GLOSSARY_COLUMNS, get_ngram_counts
from gpmeasures.dataset.terminal_specs import Requirement, select_terminals
from gpmeasures.dataset.terminals import TerminalReader
from gpmeasures.errors import GpmeasuresError, log_note
from gpmeasures.measures.catalogue import find_termhood_measure
from gpmeasures.measures.termhood import (
    CORPUS_TERMHOOD,
    EMBEDDING_TERMHOOD,
    TERMHOOD,
    TERMHOOD_MEASURES,
)

_NO_FREQUENCIES = f"so the measure is {CORPUS_TERMHOOD}, which finds fewer terms"


def select_corpus_measure(options: Mapping[str, Any]) -> str:
    """Return the name of the best built-in measure for a corpus that is counted with `options`."""
    language, keyness = options.get("language"), KeynessOptions.from_keywords(options)
    check_language(language)
    if keyness.embedding_model:
        return EMBEDDING_TERMHOOD
    if keyness.has_frequencies(language):
        return TERMHOOD
    return CORPUS_TERMHOOD


def check_corpus_batches(
    batches: Generator[pd.DataFrame], measure: str, language: str | None
) -> Generator[pd.DataFrame]:
    """Yield `batches`, or raise if neither tags nor a stop list identified the function words."""
    with closing(batches):
        first_batch = next(batches)
        if not set(select_terminals(requires=Requirement.STOP_WORDS)) & set(first_batch):
            raise GpmeasuresError(
                "a glossary of raw text needs its `language`, or else `stop_words`; "
                "to rank by another measure, pass `measure`"
            )
        if measure == CORPUS_TERMHOOD:
            cause = f"for {language}" if language else "without `language`"
            log_note(
                f"There are no general-language frequencies {cause}, {_NO_FREQUENCIES}. "
                "`reference` names a corpus that supplies them."
            )
        yield first_batch
        yield from batches


def select_table_measure(rows: pd.DataFrame) -> str:
    """Return the name of the best built-in measure whose terminals `rows` have."""
    name = find_termhood_measure(TerminalReader().list_optional_terminals(rows, 1))
    if name is None:
        raise GpmeasuresError(
            f"the table lacks the statistics of {TERMHOOD}, which count computes with `language`; "
            "pass `measure`, such as log-likelihood"
        )
    if name == CORPUS_TERMHOOD:
        log_note(f"The table has no general-language frequencies, {_NO_FREQUENCIES}.")
    return name


def iter_terms(batches: Iterable[pd.DataFrame], measure: str) -> Iterator[pd.DataFrame]:
    """Yield the rows of `batches` whose score reaches the threshold of `measure`."""
    threshold = TERMHOOD_MEASURES[measure].threshold
    candidate_count = term_count = 0
    for rows in batches:
        is_term = rows["score"].to_numpy() >= threshold
        candidate_count += len(rows)
        term_count += int(is_term.sum())
        yield rows[is_term]
    log_note(
        f"{term_count:,} of {candidate_count:,} candidates reach the threshold of {measure}, "
        f"{threshold:g}. `top` or `keep_all` overrides it."
    )


def select_columns(ranked: pd.DataFrame) -> pd.DataFrame:
    """Return the columns of `ranked` that a reader needs, without the terminals."""
    table = ranked.assign(frequency=get_ngram_counts(ranked).astype(np.int64))
    return table[[name for name in (*GLOSSARY_COLUMNS, "label") if name in table]]
