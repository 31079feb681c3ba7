"""The candidates of all lengths, with their rankings and filters."""

from collections.abc import Iterable
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd
import pyarrow
from pyarrow import compute

from gpmeasures.annotation.sampling import compute_sampling_rates
from gpmeasures.array_types import BoolArray, FloatArray, IntArray
from gpmeasures.corpus.vocabulary import normalize_text
from gpmeasures.dataset.schema import TAG_COLUMNS, compute_ngram_lengths, get_ngram_counts
from gpmeasures.dataset.terminals import TerminalReader
from gpmeasures.errors import GpmeasuresError
from gpmeasures.evolution.run import Run
from gpmeasures.measures.catalogue import catalogue, find_termhood_measure
from gpmeasures.pipelines.ranker import Ranker
from gpmeasures.workbench.terms import Term, TermMatcher, read_term_columns, read_text_column

_MAX_TAG_PATTERNS = 30
#: The letters whose diacritic Unicode does not decompose.
_BASE_LETTERS = {"đ": "d", "ł": "l", "ø": "o", "ß": "ss", "\u0131": "i", "ς": "\u03c3"}


class CandidateList:
    """A table of distinct n-grams. An order is an array of row indexes."""

    def __init__(self, rows: pd.DataFrame) -> None:
        self.rows = rows.reset_index(drop=True)
        self.ngrams: list[str] = self.rows["ngram"].tolist()
        self.row_indexes = {ngram: index for index, ngram in enumerate(self.ngrams)}
        self.row_lengths = compute_ngram_lengths(self.rows)
        self.lengths: list[int] = np.unique(self.row_lengths).tolist()
        self.frequencies = get_ngram_counts(self.rows).astype(np.int64)
        self.terms = read_term_columns(self.rows)
        self.find_ngram = TermMatcher(self.terms, self.frequencies).find_ngram
        self.examples = read_text_column(self.rows, "example")
        self.tags = read_text_column(self.rows, TAG_COLUMNS[0])
        for column in self.rows.filter(TAG_COLUMNS[1:]):
            self.tags = (self.tags + " " + read_text_column(self.rows, str(column))).str.strip()
        terminals = {
            length: TerminalReader().list_optional_terminals(
                self.rows[self.row_lengths == length], length
            )
            for length in self.lengths
        }
        self.measure_names = list(
            dict.fromkeys(
                name for n in reversed(self.lengths) for name in catalogue(n, terminals[n])
            )
        )
        self.termhood = find_termhood_measure(set.intersection(*map(set, terminals.values())))
        self.get_ranking = lru_cache(16)(self._compute_ranking)

    @cached_property
    def default_measure(self) -> str:
        """The best termhood measure, or else a classic one that is defined for every length."""
        if self.termhood or self.lengths[0] > 1:
            return self.termhood or "log-likelihood"
        return "c-value" if "c-value" in self.measure_names else "frequency"

    @cached_property
    def sampling_rates(self) -> FloatArray:
        """The relative probability with which each row is drawn as a test row."""
        if not self.termhood:
            return np.ones(len(self.rows))
        return compute_sampling_rates(self.get_ranking(self.termhood)[0], self.termhood)

    @cached_property
    def initial_order(self) -> IntArray:
        """The proposal order before the first run: random, but weighted towards likely terms."""
        # Sorting by noise / weight samples without replacement.
        noise = np.random.default_rng(0).exponential(size=len(self.rows))
        if self.termhood:
            return np.argsort(noise / self.sampling_rates)
        _, order = self.get_ranking("local-mi" if self.lengths[0] > 1 else self.default_measure)
        rank_offset = len(order) / 20
        return order.take(np.argsort(noise * (np.arange(len(order)) + rank_offset)))

    @cached_property
    def tag_patterns(self) -> list[str]:
        """The most frequent tag sequences."""
        return [str(tags) for tags in self.tags.value_counts().index[:_MAX_TAG_PATTERNS] if tags]

    @cached_property
    def search_texts(self) -> pyarrow.Array:
        """The folded lemmas and written forms of each row, each enclosed as in `| form |`."""
        ngrams, surfaces, variants = (self.terms[name] for name in Term._fields)
        texts = "| " + ngrams + " | " + surfaces + " | " + variants + " |"
        return _fold_texts(pyarrow.table({"text": texts})["text"].combine_chunks())

    def get_term(self, row_index: int) -> Term:
        return Term(*(self.terms[name].array[row_index] for name in Term._fields))

    def match_text(self, substring: str) -> BoolArray:
        """Return a mask of the rows that have `substring`, ignoring case and diacritics."""
        return np.array(compute.match_substring(self.search_texts, fold_search_text(substring)))

    def match_ngrams(self, ngrams: Iterable[str]) -> BoolArray:
        """Return a mask of the rows whose n-gram is in `ngrams`."""
        is_match = np.zeros(len(self.ngrams), bool)
        is_match[[self.row_indexes[ngram] for ngram in ngrams if ngram in self.row_indexes]] = True
        return is_match

    def _compute_ranking(self, measure: str | Run) -> tuple[FloatArray, IntArray]:
        """Return the scores, and the order by descending score.

        The score is NaN for the lengths that `measure` is undefined for, unless that is all.
        """
        ranker = make_ranker(measure)
        scores = np.full(len(self.rows), np.nan)
        errors = []
        for length in self.lengths:
            has_length = self.row_lengths == length
            try:
                scores[has_length] = ranker.compute_scores(self.rows[has_length])
            except GpmeasuresError as error:
                errors.append(error)
        if len(errors) == len(self.lengths):
            raise errors[-1]
        return scores, np.argsort(-scores, kind="stable")


def make_ranker(measure: str | Run) -> Ranker:
    """Return the ranker of `measure`. Text from a request is never read as a run's path."""
    if isinstance(measure, Run):
        return Ranker.from_measure(measure)
    return Ranker(measure, TerminalReader())


def fold_search_text(text: str) -> str:
    return str(_fold_texts(pyarrow.array([normalize_text(text)]))[0].as_py())


def _fold_texts(texts: pyarrow.Array) -> pyarrow.Array:
    # Unicode normalization is slow, and ASCII text needs none.
    is_unicode = compute.invert(compute.string_is_ascii(texts))
    folded_texts = _fold_unicode_texts(texts.filter(is_unicode))
    return compute.replace_with_mask(compute.ascii_lower(texts), is_unicode, folded_texts)


def _fold_unicode_texts(texts: pyarrow.Array) -> pyarrow.Array:
    texts = compute.utf8_normalize(compute.utf8_lower(texts), "NFD")
    texts = compute.replace_substring_regex(texts, r"[\x{0300}-\x{036f}]", "")
    for letter, base in _BASE_LETTERS.items():
        texts = compute.replace_substring(texts, letter, base)
    return texts
