"""The optional statistics of a candidate table, except those in `word_statistics`.

Each has one entry in this module, according to its input: an n-gram's occurrences
(`ContextStatistics`), the distinct word pairs (`PARTNER_SLOTS`), or the counts of its spans
(`COUNT_STATISTICS`).
"""

from collections.abc import Callable, Collection, Mapping
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
lazy from scipy.special import gammaln

from gpmeasures.array_types import BoolArray, FloatArray, IntArray
from gpmeasures.corpus.arrays import NumericArray, Segments, group_rows
from gpmeasures.corpus.candidates import EDGE_ROLE, compute_roles, is_phrase
from gpmeasures.corpus.occurrences import Occurrences
from gpmeasures.corpus.shard import BOUNDARY_TYPE_COUNT
from gpmeasures.corpus.tagsets import NOMINALS, has_tag
from gpmeasures.corpus.vocabulary import Vocabulary
from gpmeasures.dataset.schema import FUNCTION_WORD_TAGS

#: The counts of the n-grams' words from `start` up to `stop`, keyed by (start, stop).
type SpanCounts = Mapping[tuple[int, int], IntArray]

_FIRST_SLOT, _LAST_SLOT = 0, -1
#: The numbers of words that a longer candidate adds on the left and on the right.
_EXTENSIONS = ((1, 0), (0, 1), (2, 0), (1, 1), (0, 2))
#: The minimum count of a longer candidate. It is fixed, so that no statistic depends on `min_freq`.
_MIN_EXTENSION_COUNT = 2
#: A hypergeometric tail is summed until a term is this small, relative to the first.
_TAIL_TOLERANCE = 1e-12


def compute_count_unit(token_count: int) -> float:
    """Return the count that is 100 per million tokens, or 5 if that is too small to be reliable."""
    return max(5.0, token_count / 10_000)


class TypeFeatures:
    """Arrays indexed by token type, which are computed once and shared by all partitions."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        word_ids, tags = vocabulary.word_ids, vocabulary.tag_ids
        self.roles = compute_roles(vocabulary, word_ids, tags)
        self.is_nominal = has_tag(tags, NOMINALS)
        self.is_determiner = has_tag(tags, ["DET"])
        self.is_numeral = has_tag(tags, ["NUM"])
        self.is_preposition = has_tag(tags, ["ADP"])
        self.is_stop_word = vocabulary.is_stop_word[word_ids] | has_tag(tags, FUNCTION_WORD_TAGS)
        self.is_other_stop_word = self.is_stop_word & ~vocabulary.is_genitive_marker
        self.is_break = ~vocabulary.has_letter[word_ids]


class _Nesting(NamedTuple):
    """For each n-gram: the number of longer candidates, and the sum and maximum of their counts."""

    candidate_count: IntArray
    total_count: IntArray
    max_count: IntArray


class ContextStatistics:
    """Statistics of each n-gram's occurrences and of the tokens around them."""

    def __init__(self, occurrences: Occurrences, features: TypeFeatures) -> None:
        self.occurrences = occurrences
        self.features = features
        self.vocabulary: Vocabulary = occurrences.corpus.vocabulary
        self._distributions: dict[int, tuple[FloatArray, Segments]] = {}

    def compute_columns(self, names: Collection[str]) -> dict[str, NumericArray]:
        """Return one value per n-gram for each of `names` that is a context statistic."""
        features, proportion = self.features, self._compute_proportion
        left, first = -1, 0
        last, right = self.occurrences.length - 1, self.occurrences.length
        functions: dict[str, Callable[[], NumericArray]] = {
            "documents": self._count_documents,
            "left_entropy": partial(self._compute_entropy, left),
            "right_entropy": partial(self._compute_entropy, right),
            "left_variety": partial(self._compute_variety, left),
            "right_variety": partial(self._compute_variety, right),
            "prominence": self._compute_prominence,
            "left_nominal": partial(proportion, left, features.is_nominal),
            "right_nominal": partial(proportion, right, features.is_nominal),
            "left_determiner": partial(proportion, left, features.is_determiner),
            "left_numeral": partial(proportion, left, features.is_numeral),
            "right_preposition": partial(proportion, right, features.is_preposition),
            "left_stop": partial(proportion, left, features.is_stop_word),
            "right_stop": partial(proportion, right, features.is_stop_word),
            "left_break": partial(proportion, left, features.is_break),
            "right_break": partial(proportion, right, features.is_break),
            "capitalised": partial(proportion, first, self.vocabulary.is_capitalized),
            "capitalised_last": partial(proportion, last, self.vocabulary.is_capitalized),
            "f_free": lambda: self._free_counts,
            "f_name": lambda: self._name_counts,
            "free_share": lambda: self._free_counts / self.occurrences.ngrams.sizes,
            "name_share": self._compute_name_share,
            "inner_stops": self._count_inner_stop_words,
            "forms": self._count_forms,
            "inflected": partial(proportion, last, self.vocabulary.is_inflected),
            "longer": lambda: self._nesting.candidate_count,
            "f_longer": lambda: self._nesting.total_count,
            "nested": lambda: self._nesting.max_count / self.occurrences.ngrams.sizes,
        }
        return {name: function() for name, function in functions.items() if name in names}

    def _get_values(self, slot: int, values_by_type: NumericArray) -> NumericArray:
        return values_by_type.take(self.occurrences.get_type_ids(slot))

    def _compute_proportion(self, slot: int, mask_by_type: BoolArray) -> FloatArray:
        ngrams = self.occurrences.ngrams
        return ngrams.sum(self._get_values(slot, mask_by_type)) / ngrams.sizes

    def _get_distribution(self, slot: int) -> tuple[FloatArray, Segments]:
        """Return the probability of each distinct word at `slot`, with one segment per n-gram."""
        if slot not in self._distributions:
            word_ids = self._get_values(slot, self.vocabulary.word_ids)
            variants = self.occurrences.group_variants(word_ids)
            totals = variants.ngrams.repeat_values(self.occurrences.ngrams.sizes)
            self._distributions[slot] = variants.segments.sizes / totals, variants.ngrams
        return self._distributions[slot]

    def _compute_entropy(self, slot: int) -> NumericArray:
        probabilities, ngrams = self._get_distribution(slot)
        return ngrams.sum(probabilities * np.log(1 / probabilities))

    def _compute_variety(self, slot: int) -> NumericArray:
        probabilities, ngrams = self._get_distribution(slot)
        return ngrams.sum(probabilities * (1 - probabilities))

    def _compute_prominence(self) -> NumericArray:
        unit = compute_count_unit(self.occurrences.corpus.token_count)
        return np.log1p(self.occurrences.ngrams.sizes / unit)

    def _count_documents(self) -> IntArray:
        document_ids = self.occurrences.corpus.document_ids[self.occurrences.sentence_ids]
        return self.occurrences.group_variants(document_ids).ngrams.sizes

    def _count_forms(self) -> IntArray:
        spelling_ids = self.occurrences.get_slot_values(self.vocabulary.spelling_ids)
        return self.occurrences.group_variants(*spelling_ids).ngrams.sizes

    def _compute_name_share(self) -> NumericArray:
        if self.vocabulary.profile.capitalizes_nouns:
            return np.zeros(len(self.occurrences.ngrams))
        return self._name_counts / self.occurrences.ngrams.sizes

    def _count_inner_stop_words(self) -> FloatArray:
        counts = np.zeros(len(self.occurrences.ngrams))
        for slot in range(1, self.occurrences.length - 1):
            counts += self._compute_proportion(slot, self.features.is_other_stop_word)
        return counts

    @cached_property
    def _free_counts(self) -> NumericArray:
        """The number of occurrences where neither adjacent token can be the edge of a phrase."""
        left_roles = self._get_values(-1, self.features.roles)
        right_roles = self._get_values(self.occurrences.length, self.features.roles)
        return self.occurrences.ngrams.sum(((left_roles | right_roles) & EDGE_ROLE) == 0)

    @cached_property
    def _name_counts(self) -> NumericArray:
        """The number of occurrences with capitalised edge words, unlike the adjacent tokens."""
        length = self.occurrences.length
        left, first, last, right = (
            self._get_values(slot, self.vocabulary.is_capitalized)
            for slot in (-1, 0, length - 1, length)
        )
        # A sentence-initial capital is no evidence of a longer name.
        left &= self.occurrences.get_type_ids(-2) >= BOUNDARY_TYPE_COUNT
        return self.occurrences.ngrams.sum(first & last & ~left & ~right)

    @cached_property
    def _nesting(self) -> _Nesting:
        # Every occurrence of a longer candidate contains the n-gram, so one partition suffices.
        occurrences, length = self.occurrences, self.occurrences.length
        candidate_count, total_count, max_count = np.zeros((3, len(occurrences.ngrams)), np.int64)
        width = max(map(max, _EXTENSIONS))
        roles = {
            slot: self._get_values(slot, self.features.roles)
            for slot in range(-width, length + width)
        }
        for left, right in _EXTENSIONS:
            slots = range(-left, length + right)
            indices = np.flatnonzero(is_phrase([roles[slot] for slot in slots]))
            added_word_ids = [
                self.vocabulary.word_ids.take(occurrences.get_type_ids(slot)[indices])
                for slot in slots
                if not 0 <= slot < length
            ]
            ngram_ids = occurrences.ngrams.ids[indices]
            _, extensions = group_rows(ngram_ids, *added_word_ids)
            is_frequent = extensions.sizes >= _MIN_EXTENSION_COUNT
            ngram_ids = ngram_ids[extensions.starts[is_frequent]]
            counts = extensions.sizes[is_frequent]
            ngrams = Segments.from_runs(ngram_ids)
            rows = ngram_ids[ngrams.starts]
            candidate_count[rows] += ngrams.sizes
            total_count[rows] += ngrams.sum(counts)
            max_count[rows] = np.maximum(max_count[rows], ngrams.max(counts))
        return _Nesting(candidate_count, total_count, max_count)


def compute_fisher_surprisal(
    observed: IntArray, first: IntArray, second: IntArray, total: IntArray | int
) -> FloatArray:
    """Return −ln p of Fisher's one-sided exact test for positive association.

    `observed` holds the joint counts, `first` and `second` the marginals, and `total` the sample
    size. SciPy's test is too slow for this, since it loops over the tables in Python.
    """
    joint, rows, columns = (np.asarray(values, np.float64) for values in (observed, first, second))
    # The terms decrease away from the mean, so sum the tail that does not contain it.
    is_upper = joint * total > rows * columns
    start = np.where(is_upper, joint, joint - 1)
    cells = np.array([start, rows - start, columns - start, total - rows - columns + start])
    is_possible = (cells >= 0).all(axis=0)
    log_first_term = (
        _compute_log_binomial(rows, start)
        + _compute_log_binomial(total - rows, cells[2])
        - _compute_log_binomial(total, columns)
    )

    decreasing = np.where(is_upper, cells[[1, 2]], cells[[0, 3]])
    increasing = np.where(is_upper, cells[[0, 3]], cells[[1, 2]])
    sums = np.ones(len(joint))
    active = np.flatnonzero(is_possible)
    terms = np.ones(len(active))
    step = 0
    while len(active):
        numerators = (decreasing[:, active] - step).prod(axis=0)
        terms *= numerators / (increasing[:, active] + step + 1).prod(axis=0)
        sums[active] += terms
        is_active = terms > _TAIL_TOLERANCE
        active, terms = active[is_active], terms[is_active]
        step += 1
    log_tail = np.where(is_possible, log_first_term + np.log(sums), -np.inf)
    lower_tail = np.exp(np.where(is_upper, -np.inf, log_tail))
    # Adding 0.0 turns -0.0 into 0.0.
    return np.maximum(np.where(is_upper, -log_tail, -np.log1p(-lower_tail)), 0.0) + 0.0


def _compute_log_binomial(n: NumericArray | int, k: FloatArray) -> FloatArray:
    return np.asarray(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))


def _compute_min_surprisal(counts: SpanCounts, length: int, total: int) -> NumericArray:
    """Return the minimum Fisher surprisal over the splits of each n-gram into two spans."""
    if length == 1:
        return np.zeros(len(counts[0, 1]))
    surprisals = [
        compute_fisher_surprisal(counts[0, length], counts[0, split], counts[split, length], total)
        for split in range(1, length)
    ]
    return np.asarray(np.min(surprisals, axis=0))


#: These count the distinct pairs that have the same word as the n-gram in the given slot.
PARTNER_SLOTS = {"followers": _FIRST_SLOT, "predecessors": _LAST_SLOT}
#: Functions of the span counts, the n-gram length and the sample size.
COUNT_STATISTICS: dict[str, Callable[[SpanCounts, int, int], NumericArray]] = {
    "fisher": _compute_min_surprisal,
}
