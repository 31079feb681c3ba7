"""The types and words of a corpus, with their lemmas, tags, spellings and counts."""

import unicodedata
from collections.abc import Collection, Sequence
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow
from pyarrow import compute

from gpmeasures.array_types import BoolArray, IntArray
from gpmeasures.corpus.arrays import (
    NumericArray,
    encode_sorted,
    group_rows,
    to_mask,
    to_numpy,
    transform_matches,
)
from gpmeasures.corpus.language import Lemmatizer, get_simplemma_code, load_stop_words
from gpmeasures.corpus.language_profile import LATIN_PHRASES, load_profile
from gpmeasures.corpus.options import ReaderOptions
from gpmeasures.corpus.shard import BOUNDARY_TYPE_COUNT, match_regex
from gpmeasures.corpus.stop_word_uses import StopWordUses, encode_pairs
from gpmeasures.corpus.tagsets import encode_tags, has_tag
from gpmeasures.dataset.schema import FUNCTION_WORD_TAGS

#: The placeholders that taggers write for a missing lemma.
_MISSING_LEMMAS = ("", "_", "<unknown>", "@card@", "@ord@", "-PRON-")
_CHARACTER_VARIANTS = str.maketrans({"’": "'", "‐": "-", "‑": "-", "\xad": None, "\u2060": None})
_DOTLESS_I = "\u0131"
#: Matches the strings that need Unicode normalization: those with a space or a non-ASCII character.
_NEEDS_NORMALIZATION = "[^!-~]"


def normalize_text(text: str) -> str:
    """Return `text` in NFC, with uniform apostrophes, hyphens and whitespace."""
    return " ".join(unicodedata.normalize("NFC", text).translate(_CHARACTER_VARIANTS).split())


def fold_text(text: str, language: str | None = None) -> str:
    """Return `text` normalized and in lowercase."""
    text = normalize_text(text)
    if load_profile(language).has_dotless_i:
        text = text.replace("I", _DOTLESS_I)
    return text.lower().replace("i\u0307", "i")


def fold_texts(texts: Any, language: str | None = None) -> Any:
    """Apply `fold_text` to an Arrow array of strings."""
    return transform_matches(_lowercase_ascii(texts, language), _NEEDS_NORMALIZATION, fold_text)


def lowercase_lemmas(lemmas: Any, language: str | None = None) -> Any:
    """Lowercase a corpus's lemmas, keeping their apostrophes and hyphens as other tools do."""
    return transform_matches(
        _lowercase_ascii(lemmas, language),
        _NEEDS_NORMALIZATION,
        lambda lemma: " ".join(unicodedata.normalize("NFC", lemma).lower().split()),
    )


def _lowercase_ascii(texts: Any, language: str | None) -> Any:
    """Lowercase the ASCII letters, and both capitals of i if `language` distinguishes them."""
    if load_profile(language).has_dotless_i:
        texts = compute.replace_substring_regex(texts, "İ|I\u0307", "i")
        texts = compute.replace_substring(texts, "I", _DOTLESS_I)
    return compute.ascii_lower(texts)


class Vocabulary:
    """Arrays indexed by type (a form with its tag and lemma) or by word (a lowercase lemma).

    Word IDs are alphabetical, so they do not depend on the order of the files. Word 0 is the
    boundary. `extra_forms` are forms that the corpus may lack but that help to guess its lemmas.
    `tokens`, encoded as in Shard, show which stop words the corpus uses as content words.
    `stored_words` are the `words` and `word_ids` of a saved index, which replace lemmatization.
    """

    def __init__(
        self,
        types: Any,
        counts: IntArray,
        options: ReaderOptions,
        extra_forms: Sequence[str],
        tokens: NumericArray,
        stored_words: tuple[Any, NumericArray] | None = None,
    ) -> None:
        self.reader_options = options
        self.profile = load_profile(options.language)
        self._fold_text = fold = partial(fold_text, language=options.language)
        user_lemmas = {fold(form): fold(lemma) for form, lemma in options.lemmas.items()}

        # Indexed by type. A spelling is a normalized lowercase form.
        self.type_counts = np.concatenate(
            [np.zeros(BOUNDARY_TYPE_COUNT, np.int64), counts[BOUNDARY_TYPE_COUNT:]]
        )
        self.forms, tags, lemmas = _split_types(types)
        self.tag_ids = encode_tags(tags, self.type_counts, options.tag_map)
        self.is_tagged = bool(self.tag_ids.any())
        self.spellings = fold_texts(self.forms, options.language)
        self.lemmatizer = Lemmatizer(get_simplemma_code(options.language), user_lemmas)
        self.word_ids: NumericArray
        self.words, self.word_ids = stored_words or encode_sorted(
            self._resolve_lemmas(lemmas, extra_forms)
        )

        # Indexed by word.
        self.word_counts = self.sum_by_word(self.type_counts)
        self.has_letter = match_regex(self.words, r"\pL")
        user_stop_words = [fold(word) for word in options.stop_words]
        # Tags identify function words better than a language's stop list does.
        stop_list = load_stop_words(None if self.is_tagged else options.language, user_stop_words)
        exempt_words = {word[1:] for word in user_stop_words if word.startswith("!")}
        self.has_stop_list = bool(stop_list)
        self.is_stop_word = self._find_stop_words(stop_list, exempt_words)
        #: The keys of the pairs whose first word, and whose second word, counts as a content word.
        self._content_pairs = self._encode_phrases(user_stop_words)
        if options.language and not self.is_tagged:
            self._apply_stop_word_uses(tokens, user_stop_words)

    def lookup_word_ids(self, words: Any) -> NumericArray:
        """Return the IDs of `words`, given in display form, with 0 for an unknown word."""
        texts = pyarrow.array(words, pyarrow.string())
        return to_numpy(compute.index_in(texts, self.display_words).fill_null(0))

    def find_phrase_words(self, word_ids: Sequence[NumericArray]) -> list[BoolArray]:
        """Return, for each slot of n-grams, whether an adjacent word makes it a content word.

        This holds for both words of "in vitro", and for the last word of French "mine d'or".
        """
        masks = [np.zeros(len(ids), bool) for ids in word_ids]
        for offset, keys in enumerate(self._content_pairs):
            for slot, pair in enumerate(pairwise(word_ids) if len(keys) else ()):
                is_match = compute.is_in(encode_pairs(*pair), pyarrow.array(keys))
                masks[slot + offset] |= to_mask(is_match)
        return masks

    def sum_by_word(self, type_counts: NumericArray) -> IntArray:
        """Sum `type_counts` over the types of each word."""
        return np.bincount(self.word_ids, type_counts, len(self.words)).astype(np.int64)

    @cached_property
    def display_words(self) -> Any:
        """The words as they are written in a table, with underscores for spaces."""
        return compute.replace_substring(self.words, " ", "_")

    @cached_property
    def is_content_word(self) -> BoolArray:
        """Whether each word has a letter, and is neither a stop word nor a function word."""
        function_counts = self.sum_by_word(
            self.type_counts * has_tag(self.tag_ids, [*FUNCTION_WORD_TAGS, "AUX"])
        )
        return self.has_letter & ~self.is_stop_word & (2 * function_counts < self.word_counts)

    @cached_property
    def spelling_ids(self) -> NumericArray:
        """The alphabetical ID of each type's spelling."""
        return encode_sorted(self.spellings)[1]

    @cached_property
    def form_ids(self) -> NumericArray:
        """The alphabetical ID of each type's form."""
        return encode_sorted(self.forms)[1]

    @cached_property
    def is_capitalized(self) -> BoolArray:
        """Whether each type's form starts with a capital letter."""
        return match_regex(self.forms, r"^[\p{Lu}\p{Lt}]")

    @cached_property
    def is_article(self) -> BoolArray:
        """Whether each type is spelled as an article of the language."""
        return _is_in_set(self.spellings, self.profile.articles)

    @cached_property
    def is_genitive_marker(self) -> BoolArray:
        """Whether each type is spelled as a genitive marker of the language, such as "of"."""
        return _is_in_set(self.spellings, self.profile.genitive_markers)

    @cached_property
    def is_inflected(self) -> BoolArray:
        """Whether each type's spelling differs from its word."""
        return to_mask(compute.not_equal(self.spellings, self.words.take(self.word_ids)))

    @cached_property
    def most_frequent_types(self) -> IntArray:
        """The ID of the most frequent type of each spelling."""
        order, segments = group_rows(self.spelling_ids)
        return order[segments.argmax(self.type_counts[order], self.form_ids[order])]

    def _encode_phrases(self, user_stop_words: Sequence[str]) -> list[IntArray]:
        """Return the part of `_content_pairs` that the language's profile lists."""
        if not self.reader_options.language:
            return []
        phrases = {*LATIN_PHRASES.split(), *self.profile.phrases}
        all_phrases = phrases | self.profile.noun_contexts
        spellings = {word for phrase in all_phrases for word in phrase.split("_")}
        type_ids = np.flatnonzero(_is_in_set(self.spellings, spellings - set(user_stop_words)))
        # The word of a spelling is that of its most frequent type.
        type_ids = type_ids[np.argsort(self.type_counts[type_ids], kind="stable")]
        word_ids = dict(
            zip(self.spellings.take(type_ids).to_pylist(), self.word_ids[type_ids], strict=True)
        )
        key_arrays = []
        for selected in (phrases, all_phrases):
            pairs = [[word_ids.get(word, 0) for word in phrase.split("_")] for phrase in selected]
            ids = np.array(pairs)
            key_arrays.append(encode_pairs(*ids[ids.all(axis=1)].T))
        return key_arrays

    def _apply_stop_word_uses(self, tokens: NumericArray, user_stop_words: Sequence[str]) -> None:
        """Exempt the stop words, except the user's, where `tokens` use them as content words."""
        is_listed = self.is_stop_word & ~self._find_stop_words(set(user_stop_words), set())
        is_homograph = _is_in_set(self.words, self.profile.homographs)
        uses = StopWordUses(self, tokens, is_listed, is_homograph)
        self.is_stop_word &= ~uses.find_nouns()
        pairs = zip(self._content_pairs, uses.find_content_pairs(), strict=True)
        self._content_pairs = [np.concatenate(key_arrays) for key_arrays in pairs]

    def _resolve_lemmas(self, corpus_lemmas: Any, extra_forms: Sequence[str]) -> Any:
        """Return each type's lemma: the user's, or else the corpus's, or else the lemmatizer's."""
        lemmas = self.spellings
        needs_lemma = self.type_counts > 0
        if corpus_lemmas is not None:
            is_missing = to_mask(compute.is_in(corpus_lemmas, pyarrow.array(_MISSING_LEMMAS)))
            if not is_missing.all():
                # A stemmer reduces a single letter, such as a plural s, to a valid empty stem.
                is_letter = match_regex(self.forms, r"^\pL$")
                is_missing &= ~(is_letter & to_mask(compute.equal(corpus_lemmas, "")))
            lemmas = compute.if_else(
                is_missing, lemmas, lowercase_lemmas(corpus_lemmas, self.reader_options.language)
            )
            needs_lemma &= is_missing
        if not self.lemmatizer.language_code:
            needs_lemma[:] = False
        if user_forms := list(self.lemmatizer.user_lemmas):
            needs_lemma |= to_mask(compute.is_in(self.spellings, pyarrow.array(user_forms)))
        if needs_lemma.any():
            # The most frequent capitalization is used, to distinguish German Fragen from fragen.
            spelling_ids, inverse = np.unique(self.spelling_ids[needs_lemma], return_inverse=True)
            forms = self.forms.take(self.most_frequent_types[spelling_ids])
            if self.profile.has_dotless_i:
                forms = fold_texts(forms, self.reader_options.language)
            forms = transform_matches(forms, _NEEDS_NORMALIZATION, normalize_text).to_pylist()
            if extra_forms:
                forms += sorted(set(extra_forms) - set(map(self._fold_text, forms)))
            new_lemmas = pyarrow.array(self.lemmatizer.lemmatize_forms(forms))
            lemmas = compute.replace_with_mask(lemmas, needs_lemma, new_lemmas.take(inverse))
        # A token that normalizes to an empty string must not become the boundary word.
        is_empty = (to_numpy(compute.binary_length(lemmas)) == 0) & (self.type_counts > 0)
        return compute.if_else(is_empty, "_", lemmas) if is_empty.any() else lemmas

    def _find_stop_words(self, stop_list: set[str], exempt_words: set[str]) -> BoolArray:
        """Return a mask of the words whose lemma, or over half of whose tokens, are listed."""
        if not stop_list:
            return np.zeros(len(self.words), bool)
        listed_counts = self.sum_by_word(self.type_counts * _is_in_set(self.spellings, stop_list))
        is_listed = _is_in_set(self.words, stop_list) | (2 * listed_counts > self.word_counts)
        return is_listed & ~_is_in_set(self.words, exempt_words)


def _is_in_set(texts: Any, values: Collection[str]) -> BoolArray:
    return to_mask(compute.is_in(texts, pyarrow.array(list(values), pyarrow.string())))


def _split_types(types: Any) -> tuple[Any, ...]:
    """Return the forms, tags and lemmas, empty for boundaries. Raw text has None for the latter."""
    types = pyarrow.concat_arrays(
        [pyarrow.array([""] * BOUNDARY_TYPE_COUNT), types[BOUNDARY_TYPE_COUNT:]]
    )
    if not compute.any(compute.match_substring(types, "\t")).as_py():
        return types, None, None
    fields = compute.split_pattern(compute.binary_join_element_wise(types, "", "", "\t"), "\t")
    return tuple(compute.list_element(fields, index) for index in range(3))
