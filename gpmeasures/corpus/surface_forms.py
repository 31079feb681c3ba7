"""Selecting each n-gram's citation form, its other written forms, and an example sentence."""

from collections import Counter
from collections.abc import Collection
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow
from pyarrow import compute

from gpmeasures.array_types import BoolArray, FloatArray, IntArray
from gpmeasures.corpus.arrays import (
    NumericArray,
    Segments,
    encode_sorted,
    group_rows,
    transform_matches,
)
from gpmeasures.corpus.encoded_corpus import TokenCorpus
from gpmeasures.corpus.language import measure_common_prefix
from gpmeasures.corpus.occurrences import Occurrences, Variants
from gpmeasures.corpus.shard import BOUNDARY_TYPE_COUNT
from gpmeasures.corpus.vocabulary import Vocabulary, normalize_text

#: A spelling may be a typo if it has at most the first number of occurrences, and the n-gram's
#: most frequent spelling has at least the second number of times as many.
_TYPO_THRESHOLDS = ((2, 5), (np.inf, 50))
#: The thresholds if nouns may have cases, since the nominative of a term is often rare.
_CAUTIOUS_TYPO_THRESHOLDS = ((1, 10),)
#: The preferred length of an example sentence, in tokens.
_TARGET_SENTENCE_LENGTH = 18
#: The maximum number of an example's tokens on either side of the n-gram's first word.
_EXAMPLE_RADIUS = 40
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
#: The low bits of a sentence's score, which hold its hash.
_HASH_BITS = 40


def build_token_texts(forms: Any) -> Any:
    """Return the text of each token value: its form with a space if even, and without if odd."""
    texts = pyarrow.concat_arrays([compute.binary_join_element_wise(forms, "", " "), forms])
    return texts.take(np.arange(len(texts)).reshape(2, -1).T.ravel())


def join_spans(tokens: NumericArray, texts: Any, starts: IntArray, stops: IntArray) -> Any:
    """Return the text of each span of positions, with any trailing space.

    `texts` is from `build_token_texts`.
    """
    spans = Segments(stops - starts)
    positions = np.arange(spans.sizes.sum()) + spans.repeat_values(starts - spans.starts)
    offsets = np.append(spans.starts, len(positions))
    lists = pyarrow.LargeListArray.from_arrays(offsets, texts.take(tokens[positions]))
    return compute.binary_join(lists, "")


class SurfaceFormSelector:
    """A selector of the attested form that is closest to the lemmas, and of a sentence with it."""

    def __init__(self, corpus: TokenCorpus) -> None:
        self.corpus = corpus
        self.vocabulary: Vocabulary = corpus.vocabulary
        self._token_texts = build_token_texts(corpus.multiword_tokens.written_forms)
        self._forms = transform_matches(self.vocabulary.forms, "[^!-~]", normalize_text)
        self._form_ids = encode_sorted(self._forms)[1]
        self._lemma_distances = self._compute_lemma_distances()
        self._sentence_scores = self._score_sentences()

    def build_columns(
        self, occurrences: Occurrences, names: Collection[str] = ("surface", "example")
    ) -> dict[str, Any]:
        """Return those of the columns `surface`, `variants` and `example` that are in `names`."""
        no_space_bits = self._get_no_space_bits(occurrences)
        form_ids = occurrences.get_slot_values(self._form_ids)
        variants = occurrences.group_variants(*form_ids, no_space_bits)
        first_indices = variants.first_indices
        type_ids = [
            occurrences.get_type_ids(slot)[first_indices] for slot in range(occurrences.length)
        ]
        no_space_bits = no_space_bits[first_indices]
        # A sentence-initial capital is no evidence of how a term is spelled.
        is_initial = occurrences.get_type_ids(-1) < BOUNDARY_TYPE_COUNT
        is_ambiguous = is_initial & self.vocabulary.is_capitalized.take(occurrences.get_type_ids(0))
        unambiguous_counts = variants.segments.sum(~is_ambiguous[variants.order])
        selected = self._select_variants(variants, type_ids, unambiguous_counts)

        is_selected = np.zeros(len(variants.segments), bool)
        is_selected[selected] = True
        indices = variants.order[variants.segments.repeat_values(is_selected)]
        scores = self._sentence_scores[occurrences.sentence_ids[indices]]
        example_indices = indices[Segments(variants.segments.sizes[selected]).argmax(scores)]
        columns = {
            "surface": self._join_forms(type_ids, no_space_bits, selected),
            "example": self._format_examples(occurrences, example_indices),
        }
        if "variants" in names:
            columns["variants"] = self._list_variants(
                variants, type_ids, no_space_bits, unambiguous_counts
            )
        return {name: columns[name] for name in names}

    @cached_property
    def _tail_ids(self) -> NumericArray:
        """The ID of each type's form without its first character."""
        return encode_sorted(compute.utf8_slice_codeunits(self._forms, 1))[1]

    def _get_no_space_bits(self, occurrences: Occurrences) -> NumericArray:
        """Return an integer per occurrence, whose bit i is set if slot i touches slot i + 1."""
        positions = occurrences.first_positions
        bits = np.zeros(len(positions), np.int32)
        for slot in range(occurrences.length - 1):
            bits |= (self.corpus.tokens.take(positions + slot) & 1) << slot
        if occurrences.second_positions is not None:
            bits *= occurrences.second_positions == positions + 1
        return bits

    def _join_forms(
        self, type_ids: list[NumericArray], no_space_bits: NumericArray, indices: IntArray
    ) -> Any:
        """Return the written text of the variants `indices`."""
        separators = pyarrow.array([" ", ""])
        pieces = []
        selected_ids = [ids[indices] for ids in type_ids]
        slot_forms = self.corpus.multiword_tokens.select_forms(
            self._forms, selected_ids, no_space_bits[indices]
        )
        for slot, forms in enumerate(slot_forms):
            pieces.append(forms)
            pieces.append(separators.take(no_space_bits[indices] >> slot & 1))
        return compute.binary_join_element_wise(*pieces[:-1], "")

    def _select_variants(
        self, variants: Variants, type_ids: list[NumericArray], unambiguous_counts: IntArray
    ) -> IntArray:
        """Return each n-gram's variant with the smallest lemma distance, then the most frequent.

        Possible typos are excluded. In a head-first language only the first word's distance counts,
        since the other words must agree with it, whatever the gender of their lemmas.
        """
        compared_ids = type_ids[:1] if self.vocabulary.profile.is_head_first else type_ids
        distances = np.sum([self._lemma_distances.take(ids) for ids in compared_ids], axis=0)
        counts = variants.segments.sizes
        is_reliable = ~self._find_possible_typos(variants, type_ids)
        # The final tie goes to the last form in code point order, which is the lower-case one.
        ranks = np.arange(len(counts))
        return variants.ngrams.argmax(is_reliable, -distances, unambiguous_counts, counts, ranks)

    def _find_possible_typos(self, variants: Variants, type_ids: list[NumericArray]) -> BoolArray:
        """Return which variants have a spelling that is rare for their n-gram."""
        spelling_ids = [self.vocabulary.spelling_ids.take(ids) for ids in type_ids]
        order, spellings = group_rows(variants.ngrams.ids, *spelling_ids)
        counts = np.empty(len(order), np.int64)
        counts[order] = spellings.repeat_values(spellings.sum(variants.segments.sizes[order]))
        max_counts = variants.ngrams.repeat_values(variants.ngrams.max(counts))
        is_rare = np.zeros(len(counts), bool)
        vocabulary = self.vocabulary
        is_cautious = vocabulary.profile.has_noun_cases or not vocabulary.reader_options.language
        for max_count, min_ratio in _CAUTIOUS_TYPO_THRESHOLDS if is_cautious else _TYPO_THRESHOLDS:
            is_rare |= (counts <= max_count) & (counts * min_ratio <= max_counts)
        return is_rare

    def _list_variants(
        self,
        variants: Variants,
        type_ids: list[NumericArray],
        no_space_bits: NumericArray,
        unambiguous_counts: IntArray,
    ) -> Any:
        """Return the written forms of each n-gram, by descending count and separated by " | "."""
        first_ids = type_ids[0]
        # The variants of a group differ only in the case of their first letter.
        order, groups = group_rows(
            variants.ngrams.ids,
            self.vocabulary.spelling_ids.take(first_ids),
            self._tail_ids.take(first_ids),
            *(self._form_ids.take(ids) for ids in type_ids[1:]),
            no_space_bits,
        )
        # Sentence-initial occurrences count for the lower-case variant, if the group has one.
        targets = order[groups.argmax(~self.vocabulary.is_capitalized.take(first_ids[order]))]
        counts = unambiguous_counts.copy()
        counts[targets] += groups.sum((variants.segments.sizes - unambiguous_counts)[order])
        indices = np.flatnonzero(counts)
        ngram_ids = variants.ngrams.ids[indices]
        order, _ = group_rows(ngram_ids, counts.max(initial=0) - counts[indices])
        texts = self._join_forms(type_ids, no_space_bits, indices[order])
        offsets = np.append(Segments.from_runs(ngram_ids).starts, len(indices))
        return compute.binary_join(pyarrow.LargeListArray.from_arrays(offsets, texts), " | ")

    def _compute_lemma_distances(self) -> FloatArray:
        """Return, for each type, the length of the suffix in which form and lemma differ.

        Up to 0.1 is added for a final letter that few lemmas have, which ranks the Croatian
        nominative in -a before the accusative in -u.
        """
        vocabulary = self.vocabulary
        is_inflected = vocabulary.is_inflected
        forms = vocabulary.spellings.filter(is_inflected).to_pylist()
        lemmas = vocabulary.words.take(vocabulary.word_ids[is_inflected]).to_pylist()
        final_letters = Counter(compute.utf8_slice_codeunits(vocabulary.words, -1).to_pylist())
        distances = np.zeros(len(is_inflected))
        distances[is_inflected] = [
            max(len(form), len(lemma))
            - measure_common_prefix(form, lemma)
            + (1 - final_letters[form[-1:]] / len(vocabulary.words)) / 10
            for form, lemma in zip(forms, lemmas, strict=True)
        ]
        return distances

    def _score_sentences(self) -> IntArray:
        """Score sentences by length. A hash of the forms breaks ties regardless of file order."""
        borders = self.corpus.boundary_positions
        products = self.vocabulary.form_ids.astype(np.uint64) * _HASH_MULTIPLIER
        type_hashes = products ** np.uint64(2) >> np.uint64(32)
        hashes = np.zeros(len(borders) - 1, np.uint64)
        for chunk in self.corpus.iter_chunks():
            first, last = np.searchsorted(borders, [chunk.start, chunk.stop - 1], "right") - 1
            starts = np.maximum(borders[first : last + 1] - chunk.start, 0)
            token_hashes = type_hashes.take(self.corpus.get_type_ids(chunk))
            hashes[first : last + 1] += np.add.reduceat(token_hashes, starts)
        # The limit keeps the shifted penalty within an int64.
        penalties = np.abs(np.diff(borders) - _TARGET_SENTENCE_LENGTH).clip(max=2**20)
        tiebreakers = hashes.astype(np.int64) & (2**_HASH_BITS - 1)
        return np.asarray(tiebreakers - (penalties << _HASH_BITS))

    def _format_examples(self, occurrences: Occurrences, indices: IntArray) -> Any:
        """Return the sentences of the occurrences `indices`, with an ellipsis where truncated."""
        positions = occurrences.first_positions[indices]
        sentence_ids = occurrences.sentence_ids[indices]
        sentence_starts = self.corpus.boundary_positions[sentence_ids] + 1
        sentence_stops = self.corpus.boundary_positions[sentence_ids + 1]
        starts = np.maximum(sentence_starts, positions - _EXAMPLE_RADIUS)
        stops = np.minimum(sentence_stops, positions + _EXAMPLE_RADIUS)
        texts = join_spans(self.corpus.tokens, self._token_texts, starts, stops)
        texts = compute.ascii_rtrim_whitespace(texts)
        prefixes = compute.if_else(starts > sentence_starts, "… ", "")
        suffixes = compute.if_else(stops < sentence_stops, " …", "")
        return compute.binary_join_element_wise(prefixes, texts, suffixes, "")
