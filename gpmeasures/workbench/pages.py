"""Selecting and serializing a page of the candidate list."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gpmeasures.array_types import BoolArray, FloatArray, IntArray
from gpmeasures.workbench.annotations import NO, UNSURE, YES, Annotations
from gpmeasures.workbench.candidates import CandidateList, fold_search_text

PAGE_SIZE = 20
#: `dropped` lists the judged terms that are no longer candidates.
VIEWS = ("all", "proposed", "unjudged", YES, NO, UNSURE, "dropped")


@dataclass(frozen=True)
class PageQuery:
    """The ranking, filters and offset that select a page. An empty filter passes all rows."""

    annotator: str = ""
    #: A measure's name, a formula, or `#` and a run's ID. If empty, it is the default measure.
    measure: str = ""
    view: str = "all"
    #: A search covers all lengths, and not only the proposals.
    search: str = ""
    length: int = 0
    tags: str = ""
    min_frequency: int = 0
    offset: int = 0
    #: The rows of a page that was shown earlier, which replace those that the query selects.
    ngrams: tuple[str, ...] = ()


def match_filters(
    candidates: CandidateList, annotations: Annotations, query: PageQuery
) -> BoolArray:
    """Return a mask of the candidates that pass the filters and belong to the view."""
    is_match = candidates.frequencies >= query.min_frequency
    if query.tags:
        is_match &= (candidates.tags == query.tags).to_numpy()
    if substring := fold_search_text(query.search):
        corrected_ngrams = [
            ngram
            for ngram, surface in annotations.surfaces.items()
            if substring in fold_search_text(surface)
        ]
        is_match &= candidates.match_text(query.search) | candidates.match_ngrams(corrected_ngrams)
    elif query.length:
        is_match &= candidates.row_lengths == query.length
    verdicts = annotations.get_own_verdicts(query.annotator)
    if query.view == "unjudged":
        is_match &= ~candidates.match_ngrams(verdicts)
    elif query.view not in ("all", "proposed"):
        is_match &= candidates.match_ngrams(
            ngram for ngram, verdict in verdicts.items() if verdict == query.view
        )
    return is_match


def sort_exact_matches_first(candidates: CandidateList, order: IntArray, search: str) -> IntArray:
    """Move the rows of which `search` is an entire form to the start of `order`."""
    is_exact = candidates.match_text(f"| {search} |")[order]
    return np.concatenate([order[is_exact], order[~is_exact]])


def list_dropped_ngrams(
    candidates: CandidateList, annotations: Annotations, query: PageQuery
) -> list[str]:
    """Return the judged terms of the view that are no longer candidates."""
    substring = fold_search_text(query.search)
    verdicts = annotations.get_own_verdicts(query.annotator)
    return [
        ngram
        for ngram in annotations.verdicts
        if ngram not in candidates.row_indexes
        and (query.view in ("dropped", verdicts.get(ngram)) or (substring and query.view == "all"))
        and substring
        in fold_search_text(
            " ".join([*annotations.terms[ngram], annotations.surfaces.get(ngram, "")])
        )
    ]


def serialize_row(
    ngram: str, candidates: CandidateList, annotations: Annotations, scores: FloatArray
) -> dict[str, Any]:
    """Return the fields of a row. One that is no candidate has only those of its term."""
    index = candidates.row_indexes.get(ngram)
    term = annotations.terms[ngram] if index is None else candidates.get_term(index)
    row = {
        "ngram": ngram,
        "surface": annotations.surfaces.get(ngram, term.surface),
        "corpus_surface": term.surface,
        "is_candidate": index is not None,
    }
    if index is None:
        return row
    return row | {
        "example": candidates.examples.iloc[index],
        "tags": candidates.tags.iloc[index],
        "frequency": int(candidates.frequencies[index]),
        "score": None if np.isnan(scores[index]) else float(scores[index]),
    }
