"""Matching typed phrases to the words of a corpus index, in any inflection, case or diacritics."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pyarrow
from pyarrow import compute

from gpmeasures.array_types import IntArray
from gpmeasures.corpus.arrays import group_rows, to_numpy
from gpmeasures.corpus.entry_expansion import expand_multiword_tokens
from gpmeasures.corpus.index import CorpusIndex
from gpmeasures.corpus.lexicon import split_entries
from gpmeasures.corpus.partitions import Pairing
from gpmeasures.corpus.readers.text import tokenize_words
from gpmeasures.corpus.vocabulary import fold_text, fold_texts
from gpmeasures.errors import GpmeasuresError

#: The letters that Unicode does not decompose. U+0131 is the dotless i.
_BASE_LETTERS = {"đ": "d", "ł": "l", "ø": "o", "ħ": "h", "\u0131": "i", "ß": "ss"}


def check_phrase(text: object, parameter: str) -> None:
    """Raise unless `text`, the value of `parameter`, is a non-blank string of valid Unicode."""
    if not isinstance(text, str) or not text.strip() or re.search("[\ud800-\udfff]", text):
        raise GpmeasuresError(f"`{parameter}` must be a word or phrase, not {text!r}")


def strip_diacritics(texts: Any) -> Any:
    """Remove the diacritics from an Arrow array of lowercase strings."""
    decomposed = compute.utf8_normalize(texts, "NFD")
    texts = compute.replace_substring_regex(decomposed, r"[\x{300}-\x{36F}]", "")
    for letter, base in _BASE_LETTERS.items():
        texts = compute.replace_substring(texts, letter, base)
    return texts


class _TypeLookup:
    """A multimap from the Arrow strings `keys`, one per type, to type IDs."""

    def __init__(self, keys: Any) -> None:
        encoded = compute.replace_substring(keys, " ", "_").dictionary_encode()
        # Arrow's `index_in` would rebuild its hash table for each query.
        self._key_ids = {key: key_id for key_id, key in enumerate(encoded.dictionary.to_pylist())}
        self._type_ids, segments = group_rows(to_numpy(encoded.indices))
        self._offsets = np.append(segments.starts, len(keys))

    def find_type_ids(self, keys: Any) -> list[IntArray]:
        """Return the type IDs of each of the Arrow strings `keys`."""
        # An absent key gets the last offset twice, and so an empty slice.
        key_ids = [self._key_ids.get(key, len(self._key_ids)) for key in keys.to_pylist()]
        stops = self._offsets.take(np.array(key_ids, np.int64) + 1, mode="clip")
        bounds = zip(self._offsets[key_ids], stops, strict=True)
        return [self._type_ids[start:stop] for start, stop in bounds]


class QueryResolver:
    """The lookup tables that map typed words to the types and words of `index`."""

    def __init__(self, index: CorpusIndex) -> None:
        self._index = index
        self._vocabulary = vocabulary = index.corpus.vocabulary
        self._language = vocabulary.reader_options.language
        self._type_lemmas = fold_texts(vocabulary.display_words, self._language).take(
            vocabulary.word_ids
        )

    def find_phrase(self, text: str, exact: bool = False) -> IntArray:
        """Return the positions of the phrase `text`, as in `CorpusIndex.find_positions`.

        Unless `exact`, each word also matches the other forms of its lemmas, and diacritics are
        ignored if there is no match with them. Case is always ignored.
        """
        (words,) = self._split_phrases([text])
        searches = [(False, True)] if exact else [(False, False), (True, False)]
        for ignore_diacritics, is_written_form in searches:
            type_ids = self._find_types(words, ignore_diacritics, is_written_form)
            positions = self._find_positions([type_ids[word] for word in words])
            if positions.size:
                break
        return positions

    def resolve_forms(self, texts: Sequence[str]) -> list[list[str]]:
        """Return the `ngram` values of each of `texts`, by descending number of occurrences.

        The first search that has a match applies: the written form in any case, then any forms of
        its lemmas, and then both without diacritics.
        """
        phrases = self._split_phrases(texts)
        ngrams: list[list[str]] = [[] for _ in texts]
        for ignore_diacritics, is_written_form in product((False, True), (True, False)):
            unresolved = [index for index, found in enumerate(ngrams) if not found]
            words = [word for index in unresolved for word in phrases[index]]
            type_ids = self._find_types(words, ignore_diacritics, is_written_form)
            for index in unresolved:
                slots = [type_ids[word] for word in phrases[index]]
                batches = [
                    self._find_positions(slots, pairing)
                    for pairing in self._index.list_pairings(len(slots))
                ]
                ngrams[index] = self.list_ngrams(np.concatenate(batches, axis=1))
        return ngrams

    def _split_phrases(self, texts: Sequence[str]) -> list[list[str]]:
        """Return the folded words of `texts`. A word that the corpus lacks is tokenized."""
        texts = expand_multiword_tokens(texts, self._index.corpus)
        entries = split_entries(texts, self._language, self._vocabulary).to_pylist()
        phrases = [[fold_text(word, self._language) for word in entry or ()] for entry in entries]
        whole_texts = [fold_text(text, self._language) for text in texts]
        words = list({*whole_texts, *(word for phrase in phrases for word in phrase)} - {""})
        keys = pyarrow.array(words, pyarrow.string())
        tokens = dict(zip(words, tokenize_words(keys, self._language).to_pylist(), strict=True))
        matches = [lookup.find_type_ids(keys) for lookup in self._lookups]
        known_words = {
            word for word, *type_ids in zip(words, *matches, strict=True) if any(map(len, type_ids))
        }
        tokens |= {word: [word] for word in known_words}
        # A known word can contain underscores, which otherwise separate the words of a phrase.
        return [
            [text]
            if text in known_words
            else [token for word in phrase for token in tokens.get(word) or ()] or [""]
            for text, phrase in zip(whole_texts, phrases, strict=True)
        ]

    def _find_types(
        self, words: Sequence[str], ignore_diacritics: bool, is_written_form: bool
    ) -> dict[str, IntArray]:
        """Return the types of each word's spelling and, unless `is_written_form`, of its lemmas."""
        words = list(set(words))
        if not words:
            return {}
        spellings, lemmas = self._stripped_lookups if ignore_diacritics else self._lookups

        def find_type_ids(lookup: _TypeLookup, texts: Sequence[str]) -> dict[str, IntArray]:
            keys = pyarrow.array(texts, pyarrow.string())
            keys = strip_diacritics(keys) if ignore_diacritics else keys
            return dict(zip(texts, lookup.find_type_ids(keys), strict=True))

        type_ids = find_type_ids(spellings, words)
        if is_written_form:
            return type_ids
        inferred = {word: self._infer_lemma(word, ids) for word, ids in type_ids.items()}
        lemma_type_ids = find_type_ids(lemmas, [*words, *inferred.values()])
        return {
            word: np.concatenate([ids, lemma_type_ids[word], lemma_type_ids[inferred[word]]])
            for word, ids in type_ids.items()
        }

    def _infer_lemma(self, word: str, type_ids: IntArray) -> str:
        """Return the lemma of the most frequent of `type_ids`, or else the lemmatizer's.

        Rarer lemmas are ignored, since one tagging error would add all forms of another word.
        """
        if not len(type_ids):
            return self._vocabulary.lemmatizer.lookup_lemma(word) or word
        type_id = type_ids[self._vocabulary.type_counts[type_ids].argmax()]
        return str(self._type_lemmas[type_id].as_py())

    def _find_positions(
        self, type_ids: Sequence[IntArray], pairing: Pairing | None = None
    ) -> IntArray:
        """Return the positions of the matches that have one of `type_ids` in each slot."""
        slots = [list(set(self._vocabulary.word_ids[ids].tolist())) for ids in type_ids]
        positions = self._index.find_positions(slots, pairing)
        for slot, ids in enumerate(type_ids):
            positions = positions[:, np.isin(self._index.tokens[positions[slot]] >> 1, ids)]
        return positions

    def list_ngrams(self, positions: IntArray) -> list[str]:
        """Return the distinct `ngram` values of the matches at `positions`, commonest first."""
        word_ids = self._index.get_word_ids(positions)
        order, ngrams = group_rows(*word_ids)
        indices = order[ngrams.starts][np.argsort(-ngrams.sizes, kind="stable")]
        words = self._index.display_words
        return [" ".join(words.take(ids).to_pylist()) for ids in word_ids[:, indices].T]

    @cached_property
    def _lookups(self) -> list[_TypeLookup]:
        """The lookups by spelling and by lemma."""
        return [_TypeLookup(keys) for keys in (self._vocabulary.spellings, self._type_lemmas)]

    @cached_property
    def _stripped_lookups(self) -> list[_TypeLookup]:
        """The lookups by spelling and by lemma, without diacritics."""
        key_arrays = (self._vocabulary.spellings, self._type_lemmas)
        return [_TypeLookup(strip_diacritics(keys)) for keys in key_arrays]
