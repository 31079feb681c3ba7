"""The identity of a term across counts, and its lookup among the current candidates."""

from collections.abc import Iterator
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow
from pyarrow import compute

from gpmeasures.array_types import IntArray
from gpmeasures.dataset import cells

VARIANT_SEPARATOR = " | "


class Term(NamedTuple):
    """A candidate as it was displayed. Its lemmas, in `ngram`, can differ in another count."""

    ngram: str
    surface: str
    #: The written forms by descending count, joined by `VARIANT_SEPARATOR`. It may be empty.
    variants: str


def read_text_column(rows: pd.DataFrame, column: str) -> pd.Series[str]:
    """Return `column` as strings, which are empty where the value or the column is missing."""
    return cells.convert_to_strings(rows[column]) if column in rows else pd.Series("", rows.index)


def read_term_columns(rows: pd.DataFrame) -> pd.DataFrame:
    """Return a column for each field of `Term`. A missing surface form defaults to the n-gram."""
    terms = pd.DataFrame({name: read_text_column(rows, name) for name in Term._fields})
    return terms.assign(surface=terms["surface"].mask(terms["surface"] == "", terms["ngram"]))


def list_terms(rows: pd.DataFrame) -> list[Term]:
    return [Term(*values) for values in read_term_columns(rows).itertuples(index=False)]


class TermMatcher:
    """A mapping from the terms of any count to the n-grams of the current one."""

    def __init__(self, terms: pd.DataFrame, frequencies: IntArray) -> None:
        self._terms = terms
        self._frequencies = frequencies
        self._ngrams: list[str] = terms["ngram"].tolist()
        self._surfaces = dict(zip(self._ngrams, terms["surface"].tolist(), strict=True))
        self.find_ngram = cache(self._find_ngram)

    def _find_ngram(self, term: Term) -> str:
        """Return the n-gram that `term` is now, or `term.ngram` if it is no candidate.

        If lemmas have split, the displayed form decides, since that is what a person judged.
        """
        if self._surfaces.get(term.ngram) == term.surface:
            return term.ngram
        return next(self._iter_matches(term), term.ngram)

    def _iter_matches(self, term: Term) -> Iterator[str]:
        forms = pyarrow.array([term.surface, *term.variants.split(VARIANT_SEPARATOR)])
        surface, *variants = _normalize_forms(forms).to_pylist()
        matches = self._list_ngrams(surface)
        if term.ngram in matches or (not matches and term.ngram in self._surfaces):
            yield term.ngram
        yield from matches
        for variant in filter(None, variants):
            yield from self._list_ngrams(variant)

    def _list_ngrams(self, form: str) -> list[str]:
        """Return the n-grams that have the normalized `form`, by descending frequency."""
        form_hashes, row_indexes = self._form_table
        form_hash = _hash_forms(np.array([form], object))
        start, stop = (form_hashes.searchsorted(form_hash[0], side) for side in ("left", "right"))
        return [self._ngrams[index] for index in row_indexes[start:stop]]

    @cached_property
    def _form_table(self) -> tuple[np.ndarray, IntArray]:
        """The sorted hashes of all normalized forms, and the row index of each."""
        texts = self._terms["surface"] + VARIANT_SEPARATOR + self._terms["variants"]
        forms = compute.split_pattern(pyarrow.array(texts), VARIANT_SEPARATOR)
        row_indexes = np.asarray(compute.list_parent_indices(forms), np.int64)
        hashes = _hash_forms(np.asarray(_normalize_forms(compute.list_flatten(forms)), object))
        order = np.lexsort((-self._frequencies[row_indexes], hashes))
        return hashes[order], row_indexes[order]


def _normalize_forms(forms: pyarrow.Array) -> pyarrow.Array:
    """Remove case, and the spaces around punctuation, which depend on the tokenizer."""
    return compute.replace_substring_regex(compute.utf8_lower(forms), r" ?([\pP\pS]) ?", r"\1")


def _hash_forms(forms: np.ndarray) -> np.ndarray:
    return pd.util.hash_array(forms, categorize=False)
