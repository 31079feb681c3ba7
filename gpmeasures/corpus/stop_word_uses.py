"""Finding the uses of stop words as content words in raw text, as in "the can" or "vitamin A"."""

from collections.abc import Iterator

import numpy as np
from pyarrow import compute

from gpmeasures.array_types import BoolArray, IntArray
from gpmeasures.corpus.arrays import NumericArray, to_mask
from gpmeasures.corpus.shard import match_regex
lazy from gpmeasures.corpus.vocabulary import Vocabulary

_CHUNK_SIZE = 2**20
#: A homograph is a content word if at least this share of its tokens is evidently a noun.
_MIN_NOUN_SHARE = 0.4
#: A stop word is a content word in a pair if more than this share of its occurrences show it.
_MIN_PAIR_SHARE = 1 / 3


def encode_pairs(first_ids: NumericArray, second_ids: NumericArray) -> IntArray:
    """Return one integer key for each pair of word IDs."""
    return np.asarray(first_ids.astype(np.int64) << 32 | second_ids)


class StopWordUses:
    """The evidence that the `tokens` of a corpus give about its stop words.

    `is_listed` and `is_homograph` are indexed by word. Other words than those listed are ignored.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        tokens: NumericArray,
        is_listed: BoolArray,
        is_homograph: BoolArray,
    ) -> None:
        self._vocabulary = vocabulary
        self._tokens = tokens
        self._is_listed = is_listed[vocabulary.word_ids]
        self._is_homograph = self._is_listed & is_homograph[vocabulary.word_ids]
        self._is_lowercase = match_regex(vocabulary.forms, r"^\p{Ll}")
        self._has_lowercase = match_regex(vocabulary.forms, r"\p{Ll}")
        self._is_uppercase = vocabulary.is_capitalized & ~self._has_lowercase

    def find_nouns(self) -> BoolArray:
        """Return a mask of the homographs that are often nouns, indexed by word.

        The evidence is a preceding article, a capital inside a sentence, or a following period.
        """
        vocabulary = self._vocabulary
        is_period = to_mask(compute.equal(vocabulary.forms, "."))
        noun_counts = np.zeros(len(vocabulary.type_counts), np.int64)
        for previous, current, following in self._iter_contexts(self._is_homograph):
            is_noun = vocabulary.is_article[previous] | is_period[following]
            is_noun |= vocabulary.is_capitalized[current] & self._is_lowercase[previous]
            noun_counts += np.bincount(current[is_noun], minlength=len(noun_counts))
        counts = vocabulary.sum_by_word(noun_counts)
        return (counts > 0) & (counts >= _MIN_NOUN_SHARE * vocabulary.word_counts)

    def find_content_pairs(self) -> tuple[IntArray, IntArray]:
        """Return the keys of the pairs whose first, and whose second, word is a content word.

        The evidence is a capital, as in "WHO report" and "vitamin A", or an article before a
        homograph, as in "the can opener".
        """
        is_capitalized = self._vocabulary.is_capitalized
        is_letter = match_regex(self._vocabulary.forms, r"^\pL\pM*['’]?$")
        # The English pronoun is a capital in every use.
        is_uppercase = self._is_uppercase & to_mask(compute.not_equal(self._vocabulary.forms, "I"))
        is_acronym = is_uppercase & ~is_letter
        is_searched = self._is_listed & is_uppercase | self._is_homograph
        leading_keys, trailing_keys = [], []
        for previous, current, following in self._iter_contexts(is_searched):
            is_inside = self._is_lowercase[previous]
            is_leading = is_inside & is_capitalized[current] & ~is_letter[current]
            is_leading |= is_acronym[current]
            is_leading |= self._is_homograph[current] & self._vocabulary.is_article[previous]
            is_leading &= self._has_lowercase[following]
            leading_keys.append(self._encode_types(current, following)[is_leading])
            # A title capitalizes the next word too.
            is_trailing = is_inside | self._has_lowercase[previous] & ~is_capitalized[following]
            is_trailing &= is_uppercase[current]
            trailing_keys.append(self._encode_types(previous, current)[is_trailing])
        return self._select_frequent_keys(leading_keys), self._select_frequent_keys(trailing_keys)

    def _select_frequent_keys(self, key_arrays: list[IntArray]) -> IntArray:
        """Return the keys whose share of occurrences in `key_arrays` exceeds _MIN_PAIR_SHARE."""
        keys, counts = np.unique(np.concatenate(key_arrays), return_counts=True)
        if not len(keys):
            return keys
        word_ids = self._vocabulary.word_ids
        is_first, is_second = np.isin(word_ids, keys >> 32), np.isin(word_ids, keys & 2**32 - 1)
        total_counts = np.zeros(len(keys), np.int64)
        for _, current, following in self._iter_contexts(is_first):
            pair_keys = self._encode_types(current, following)[is_second[following]]
            indices = np.searchsorted(keys, pair_keys).clip(max=len(keys) - 1)
            total_counts += np.bincount(indices[keys[indices] == pair_keys], minlength=len(keys))
        return np.asarray(keys[counts > _MIN_PAIR_SHARE * total_counts])

    def _encode_types(self, first_types: NumericArray, second_types: NumericArray) -> IntArray:
        word_ids = self._vocabulary.word_ids
        return encode_pairs(word_ids[first_types], word_ids[second_types])

    def _iter_contexts(self, is_selected: BoolArray) -> Iterator[list[NumericArray]]:
        """Yield the type IDs before, at and after the tokens whose type `is_selected`."""
        for start in range(0, len(self._tokens), _CHUNK_SIZE):
            type_ids = self._tokens[start : start + _CHUNK_SIZE + 2] >> 1
            positions = np.flatnonzero(is_selected.take(type_ids[1:-1]))
            yield [type_ids.take(positions + offset) for offset in range(3)]
