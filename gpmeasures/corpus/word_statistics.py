"""The statistics that an n-gram gets from its words, each over all occurrences of the word."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import pyarrow
from pyarrow import compute

from gpmeasures.array_types import BoolArray, FloatArray, IntArray
from gpmeasures.corpus.arrays import NumericArray, group_rows, to_numpy
from gpmeasures.corpus.encoded_corpus import TokenCorpus
from gpmeasures.corpus.shard import BOUNDARY_TYPE_COUNT, match_regex
from gpmeasures.corpus.statistics import compute_count_unit
from gpmeasures.corpus.tagsets import NOMINALS, has_tag
from gpmeasures.corpus.word_frequencies import ZIPF_CORPUS_SIZE, FrequencyList
from gpmeasures.dataset.terminal_specs import Requirement, select_terminals
from gpmeasures.io.embeddings import embed_words

#: Reduces the values of an n-gram's words to one. The second argument marks its content words.
type Reduction = Callable[[NumericArray, BoolArray], NumericArray]

_PREVIOUS, _NEXT = -1, 1
#: The lengths of a word that counts as the first or last part of a longer word.
_PART_LENGTHS = range(4, 21)
#: The minimum number of other characters in that longer word.
_MIN_REMAINDER_LENGTH = 2


class WordStatistics:
    """Arrays indexed by word ID, each computed when it is first needed."""

    def __init__(
        self,
        corpus: TokenCorpus,
        frequency_list: FrequencyList | None = None,
        embedding_model: str | None = None,
    ) -> None:
        self.corpus = corpus
        self.vocabulary = corpus.vocabulary
        self.frequency_list = frequency_list
        self.embedding_model = embedding_model
        self.is_content_type = self.vocabulary.is_content_word[self.vocabulary.word_ids]

    def list_unavailable_terminals(self) -> set[str]:
        """Return the terminals that need tags, stop words or a resource that is absent."""
        is_available = {
            Requirement.TAGS: self.vocabulary.is_tagged,
            Requirement.STOP_WORDS: self.vocabulary.is_tagged or self.vocabulary.has_stop_list,
            Requirement.LANGUAGE: bool(self.frequency_list),
            Requirement.EMBEDDINGS: bool(self.embedding_model),
        }
        return {
            name
            for requirement, is_met in is_available.items()
            if not is_met
            for name in select_terminals(requires=requirement)
        }

    def compute_tag_rate(self, offset: int, tags: Sequence[str]) -> FloatArray:
        """Return the share of each word's occurrences that have one of `tags` at `offset`."""
        counts = self._count_neighbours(offset, has_tag(self.vocabulary.tag_ids, tags))
        return counts / np.maximum(self.vocabulary.word_counts, 1)

    def estimate_rate(self, offset: int, mask_by_type: BoolArray) -> FloatArray:
        """Return the share of each word's occurrences with a type of the mask at `offset`.

        Every word gets one more occurrence, with the mean of the content words.
        """
        counts = self._count_neighbours(offset, mask_by_type)
        is_content, totals = self.vocabulary.is_content_word, self.vocabulary.word_counts
        mean = counts[is_content].sum() / max(1, int(totals[is_content].sum()))
        return np.asarray((counts + mean) / (totals + 1))

    @cached_property
    def nounness(self) -> FloatArray:
        """The log ratio of a word's noun contexts to its verb contexts, relative to the corpus."""
        vocabulary = self.vocabulary
        precedes_noun = vocabulary.is_article | vocabulary.is_genitive_marker
        is_function_word = vocabulary.has_letter[vocabulary.word_ids] & ~self.is_content_type
        noun_rates = self.estimate_rate(_PREVIOUS, precedes_noun)
        verb_rates = self.estimate_rate(_PREVIOUS, is_function_word & ~precedes_noun)
        verb_rates += self.estimate_rate(_NEXT, vocabulary.is_article)
        if not (vocabulary.is_article.any() and noun_rates.all() and verb_rates.all()):
            return np.zeros(len(noun_rates))
        # Word 0 has no occurrences, so it has the means of the corpus.
        return np.asarray(np.log(noun_rates / noun_rates[0] * verb_rates[0] / verb_rates))

    @cached_property
    def capitalization_rates(self) -> FloatArray:
        """The share of capitalized occurrences, among those that do not start a sentence."""
        vocabulary = self.vocabulary
        if vocabulary.profile.capitalizes_nouns:
            return np.zeros(len(vocabulary.words))
        is_boundary = np.arange(len(vocabulary.forms)) < BOUNDARY_TYPE_COUNT
        counts = vocabulary.type_counts - self._count_type_neighbours(_PREVIOUS, is_boundary)
        counts[is_boundary] = 0
        capitalized_counts = vocabulary.sum_by_word(counts * vocabulary.is_capitalized)
        return capitalized_counts / np.maximum(vocabulary.sum_by_word(counts), 1)

    @cached_property
    def letter_counts(self) -> IntArray:
        return to_numpy(compute.utf8_length(self.vocabulary.words)).astype(np.int64)

    @cached_property
    def has_symbol(self) -> IntArray:
        return match_regex(self.vocabulary.words, r"[^\pL\pM' -]").astype(np.int64)

    @cached_property
    def lemma_zipf_values(self) -> FloatArray:
        """The general-language frequency of the lemma itself on the Zipf scale; 0 if unlisted."""
        lemma_frequencies, _ = self._listed_frequencies
        return np.asarray(np.log10(np.maximum(lemma_frequencies, 1)).round(2))

    @cached_property
    def general_frequencies(self) -> FloatArray:
        """The general-language frequency of each word: the sum for its forms in this corpus."""
        assert self.frequency_list
        return np.maximum(self._listed_frequencies[1], self.frequency_list.unknown_frequency)

    @cached_property
    def keyness(self) -> FloatArray:
        """The log of simple maths, for the word or for its first or last part if that is higher."""
        vocabulary = self.vocabulary
        smoothing = compute_count_unit(self.corpus.token_count)
        values = np.log((vocabulary.word_counts + smoothing) / (self._expected_counts + smoothing))
        result = values.copy()
        for length in _PART_LENGTHS:
            part_ids = np.flatnonzero(vocabulary.is_content_word & (self.letter_counts == length))
            word_ids = np.flatnonzero(self.letter_counts >= length + _MIN_REMAINDER_LENGTH)
            words, parts = vocabulary.words.take(word_ids), vocabulary.words.take(part_ids)
            part_values = np.append(values[part_ids], -np.inf)
            for bounds in (0, length), (-length,):
                indices = compute.index_in(compute.utf8_slice_codeunits(words, *bounds), parts)
                matches = part_values[to_numpy(indices.fill_null(len(parts)))]
                result[word_ids] = np.maximum(result[word_ids], matches)
        return np.asarray(result)

    @cached_property
    def domain_similarities(self) -> FloatArray:
        """The projection of each word's embedding on the domain's direction, as a z-score.

        That direction leads from the mean content word to their mean weighted by keyness.
        """
        assert self.embedding_model
        vocabulary = self.vocabulary
        similarities = np.zeros(len(vocabulary.words))
        word_ids = np.flatnonzero(vocabulary.is_content_word)
        observed = vocabulary.word_counts[word_ids]
        expected = self._expected_counts[word_ids]
        weights = observed * np.log(observed / expected) - (observed - expected)
        weights[observed <= expected] = 0
        if not weights.any():
            return similarities
        vectors = embed_words(vocabulary.words.take(word_ids).to_pylist(), self.embedding_model)
        direction = (weights / weights.sum() - 1 / len(weights)).astype(np.float32) @ vectors
        projections = (vectors @ direction).astype(np.float64)
        similarities[word_ids] = (projections - projections.mean()) / (projections.std() or 1)
        # Single precision rounds differently between machines.
        return similarities.round(3)

    @property
    def _expected_counts(self) -> FloatArray:
        return self.general_frequencies * (self.corpus.token_count / ZIPF_CORPUS_SIZE)

    @cached_property
    def _listed_frequencies(self) -> tuple[FloatArray, FloatArray]:
        """The listed frequency of each word's lemma, and the sum of those of its spellings."""
        assert self.frequency_list
        vocabulary = self.vocabulary
        order, segments = group_rows(vocabulary.word_ids, vocabulary.spelling_ids)
        type_ids = order[segments.starts]
        word_ids, is_inflected = vocabulary.word_ids[type_ids], vocabulary.is_inflected[type_ids]
        texts = [vocabulary.words, vocabulary.spellings.take(type_ids[is_inflected])]
        frequencies = self.frequency_list.lookup_frequencies(pyarrow.concat_arrays(texts))
        lemma_frequencies, inflected_frequencies = np.split(frequencies, [len(vocabulary.words)])
        form_frequencies = lemma_frequencies[word_ids]
        form_frequencies[is_inflected] = inflected_frequencies
        return lemma_frequencies, np.bincount(word_ids, form_frequencies, len(vocabulary.words))

    def _count_neighbours(self, offset: int, mask_by_type: BoolArray) -> IntArray:
        counts = self._count_type_neighbours(offset, mask_by_type)
        counts[:BOUNDARY_TYPE_COUNT] = 0
        return self.vocabulary.sum_by_word(counts)

    def _count_type_neighbours(self, offset: int, mask_by_type: BoolArray) -> IntArray:
        """Return the occurrences of each type that have a type of the mask at `offset`."""
        corpus = self.corpus
        counts = np.zeros(len(mask_by_type), np.int64)
        for chunk in corpus.iter_chunks() if mask_by_type.any() else ():
            neighbours = corpus.get_type_ids(slice(chunk.start + offset, chunk.stop + offset))
            np.add.at(counts, corpus.get_type_ids(chunk).compress(mask_by_type.take(neighbours)), 1)
        return counts


def _select_first_value(values: NumericArray, is_content: BoolArray) -> NumericArray:
    return np.asarray(values[0])


def _select_last_value(values: NumericArray, is_content: BoolArray) -> NumericArray:
    return np.asarray(values[-1])


def _select_highest_value(values: NumericArray, is_content: BoolArray) -> NumericArray:
    """Return the maximum over the content words, or over all words of an n-gram that has none."""
    is_included = is_content | ~is_content.any(axis=0)
    return np.asarray(np.where(is_included, values, values.min(axis=0)).max(axis=0))


def _select_lowest_value(values: NumericArray, is_content: BoolArray) -> NumericArray:
    return 0 - _select_highest_value(-values, is_content)


def _estimate_phrase_zipf(frequencies: NumericArray, is_content: BoolArray) -> NumericArray:
    """Combine the words as wordfreq does for a phrase, by 1 / f = 1 / f1 + 1 / f2 + ..."""
    return np.asarray(np.maximum(-np.log10((1 / frequencies).sum(axis=0)), 0))


#: For each terminal, its reduction and a function that returns one value per vocabulary word.
WORD_STATISTICS: dict[str, tuple[Reduction, Callable[[WordStatistics], NumericArray]]] = {
    "first_before_nominal": (
        _select_first_value,
        lambda words: words.compute_tag_rate(_NEXT, NOMINALS),
    ),
    "first_after_adverb": (
        _select_first_value,
        lambda words: words.compute_tag_rate(_PREVIOUS, ["ADV"]),
    ),
    "last_after_nominal": (
        _select_last_value,
        lambda words: words.compute_tag_rate(_PREVIOUS, NOMINALS),
    ),
    "last_after_determiner": (
        _select_last_value,
        lambda words: words.compute_tag_rate(_PREVIOUS, ["DET"]),
    ),
    "first_before_content": (
        _select_first_value,
        lambda words: words.estimate_rate(_NEXT, words.is_content_type),
    ),
    "last_after_content": (
        _select_last_value,
        lambda words: words.estimate_rate(_PREVIOUS, words.is_content_type),
    ),
    "nounness_first": (_select_first_value, lambda words: words.nounness),
    "nounness_min": (_select_lowest_value, lambda words: words.nounness),
    "word_capitals": (_select_lowest_value, lambda words: words.capitalization_rates),
    "has_symbol": (_select_highest_value, lambda words: words.has_symbol),
    "min_letters": (_select_lowest_value, lambda words: words.letter_counts),
    "last_letters": (_select_last_value, lambda words: words.letter_counts),
    "zipf_first": (_select_first_value, lambda words: words.lemma_zipf_values),
    "zipf_last": (_select_last_value, lambda words: words.lemma_zipf_values),
    "zipf_max": (_select_highest_value, lambda words: np.log10(words.general_frequencies)),
    "zipf_whole": (_estimate_phrase_zipf, lambda words: words.general_frequencies),
    "word_keyness": (_select_lowest_value, lambda words: words.keyness),
    "domain_similarity": (_select_lowest_value, lambda words: words.domain_similarities),
}
