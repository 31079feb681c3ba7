"""Language resources: language codes, stop words, and lemmatization."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache

lazy import pyarrow
lazy from pyarrow import compute
lazy from simplemma.strategies import DefaultStrategy
lazy from simplemma.strategies.dictionaries.dictionary_factory import (
    DEFAULT_DICTIONARY_FACTORY,
    SUPPORTED_LANGUAGES,
)

from gpmeasures.corpus.language_profile import list_language_codes, load_profile
from gpmeasures.corpus.language_profile import strip_region as strip_region
from gpmeasures.errors import GpmeasuresError, warn

_SIMPLEMMA_ALIASES = {"hr": "hbs", "sr": "hbs", "bs": "hbs", "sh": "hbs", "no": "nb"}
_LETTER = re.compile(r"[^\W\d_]")
_MAX_SUFFIX_LENGTH = 6
_MIN_STEM_LENGTH = 3
#: A suffix of fewer dictionary forms than this is shortened.
_MIN_SUFFIX_FORMS = 30
#: The approximate number of dictionary forms that are sampled for a suffix.
_SUFFIX_SAMPLE_SIZE = 100
#: The threshold for a guessed lemma: its probability times the votes of the other forms for it.
_MIN_SUPPORT = 0.03
#: Substitutions that merge two lemmas of one word. Croatian adjectives have a short and a long
#: form, and simplemma lists `javne` under `javan` but `javnih` under `javni`.
_VARIANT_RULES = {"hbs": (("(..)a([nk])$", r"\1\2i"), ("(..[nv])$", r"\1i"))}


def check_language(language: str | None) -> None:
    """Raise if `language` is set and has no profile."""
    if language and strip_region(language) not in (codes := list_language_codes()):
        raise GpmeasuresError(f"unknown language {language}; the codes are {' '.join(codes)}")


def find_simplemma_code(language: str | None) -> str | None:
    """Return simplemma's code for `language`, or None if it is unsupported."""
    code = strip_region(language or "")
    code = _SIMPLEMMA_ALIASES.get(code, code)
    return code if code in SUPPORTED_LANGUAGES else None


def get_simplemma_code(language: str | None) -> str | None:
    """Return simplemma's code for `language`, or None with a warning if it is unsupported."""
    if not language:
        return None
    check_language(language)
    if code := find_simplemma_code(language):
        return code
    warn(f"there are no lemmas for {language}, so forms are counted; pass `lemmas` to add some")
    return None


def load_stop_words(language: str | None, user_words: Sequence[str]) -> set[str]:
    """Return the stop words of `language` and `user_words`, in which `!word` removes a word."""
    words = {*user_words, *load_profile(language).stop_words}
    removed_words = {word[1:] for word in user_words if word.startswith("!")}
    return {word for word in words - removed_words if not word.startswith("!")}


class Lemmatizer:
    """A lemmatizer that tries `user_lemmas`, then simplemma, then suffix analogy."""

    def __init__(self, language_code: str | None, user_lemmas: Mapping[str, str]) -> None:
        self.language_code = language_code
        self.user_lemmas = user_lemmas
        self._profile = load_profile(language_code)
        self._strategy = DefaultStrategy() if language_code else None

    def lookup_lemma(self, form: str) -> str | None:
        """Return the lowercase lemma of `form` from the user's mapping or simplemma, or None."""
        spelling = form.lower()
        lemma = self.user_lemmas.get(spelling)
        if lemma is not None or not (self._strategy and self.language_code):
            return lemma
        if spelling in self._profile.lemmas:
            return self._profile.lemmas[spelling]
        # simplemma tries all of its strategies on a number or a symbol, in vain.
        lemma = self._strategy.get_lemma(form, self.language_code) if _LETTER.search(form) else None
        return lemma and self._select_lemma(spelling, lemma.lower())

    def lemmatize_forms(self, forms: Sequence[str]) -> list[str]:
        """Return a lemma for each of `forms`, which must be distinct when lowercased.

        An unknown form gets candidate lemmas from the dictionary forms that share its suffix, and
        takes the one that the other forms support best. Without support it is its own lemma.
        """
        matches = [self.lookup_lemma(form) for form in forms]
        unknown_forms = {
            index: form.lower()
            for index, form in enumerate(forms)
            if not matches[index] and form[-2:].isalpha() and not form.isupper()
        }
        if self.language_code and unknown_forms:
            guesses = list(map(_build_guesser(self.language_code), unknown_forms.values()))
            votes: dict[str, float] = defaultdict(float, Counter(filter(None, matches)))
            for guess in guesses:
                for lemma, vote in guess.items():
                    votes[lemma] += vote
            for index, guess in zip(unknown_forms, guesses, strict=True):
                scored = [(vote * (votes[lemma] - vote), lemma) for lemma, vote in guess.items()]
                support, lemma = max(scored, default=(0.0, ""))
                if support > _MIN_SUPPORT:
                    matches[index] = self._select_lemma(unknown_forms[index], lemma)
        lemmas = [lemma or form.lower() for form, lemma in zip(forms, matches, strict=True)]
        return self._merge_variants(lemmas)

    def _select_lemma(self, spelling: str, lemma: str) -> str:
        """Return `lemma`, or `spelling` if that would merge a stop word and a content word.

        Otherwise Spanish `estado` would be a form of `estar`, and French `peut` of `pouvoir`.
        """
        profile = self._profile
        if spelling in profile.homographs:
            return spelling
        # A contraction, such as English who's, belongs to its stop word.
        is_contraction = "'" in spelling and lemma in profile.stop_words
        if is_contraction or lemma in profile.inflecting_stop_words:
            return lemma
        is_same_class = (spelling in profile.stop_words) == (lemma in profile.stop_words)
        return lemma if is_same_class else spelling

    def _merge_variants(self, lemmas: list[str]) -> list[str]:
        attested = set(lemmas)
        replaceable = attested - set(self.user_lemmas.values())
        variants = {
            lemma: variant
            for pattern, replacement in _VARIANT_RULES.get(self.language_code or "", ())
            for lemma in replaceable
            if (variant := re.sub(pattern, replacement, lemma)) != lemma and variant in attested
        }
        return [variants.get(lemma, lemma) for lemma in lemmas]


def measure_common_prefix(first: str, second: str) -> int:
    """Return the number of leading characters that `first` and `second` share."""
    if first.startswith(second):
        return len(second)
    for index, (left, right) in enumerate(zip(first, second, strict=False)):
        if left != right:
            return index
    return min(len(first), len(second))


@cache
def _build_guesser(language_code: str) -> Callable[[str], dict[str, float]]:
    """Return a function that maps a form to its candidate lemmas and their probabilities."""
    dictionary = DEFAULT_DICTIONARY_FACTORY.get_dictionary(language_code)
    reversed_array = compute.utf8_reverse(pyarrow.array(list(dictionary), pyarrow.string()))
    reversed_forms: list[str] = reversed_array.sort().to_pylist()

    @cache
    def find_rule(reversed_form: str) -> tuple[int, str]:
        """Return (characters to remove, text to append) for one dictionary form."""
        form = reversed_form[::-1]
        if (lemma := dictionary[form]) == form:
            return 0, ""
        form, lemma = form.lower(), lemma.lower()
        stem_length = measure_common_prefix(form, lemma)
        return len(form) - stem_length, lemma[stem_length:]

    @cache
    def infer_rules(suffix: str) -> list[tuple[int, str, float]]:
        """Return (characters to remove, text to append, probability) for forms with `suffix`."""
        prefix = suffix[::-1]
        start = bisect_left(reversed_forms, prefix)
        last_forms = reversed_forms[start + _MIN_SUFFIX_FORMS - 1 : start + _MIN_SUFFIX_FORMS]
        if len(suffix) > 1 and not (last_forms and last_forms[0].startswith(prefix)):
            return infer_rules(suffix[1:])
        stop = bisect_left(reversed_forms, prefix + "\U0010ffff", start)
        sample = reversed_forms[start : stop : 1 + (stop - start) // _SUFFIX_SAMPLE_SIZE]
        return [
            (removed_length, ending, count / len(sample))
            for (removed_length, ending), count in Counter(map(find_rule, sample)).items()
            if removed_length <= len(suffix)
        ]

    def guess_lemmas(form: str) -> dict[str, float]:
        suffix = form[_MIN_STEM_LENGTH - 1 :][-_MAX_SUFFIX_LENGTH:]
        return {
            form[: len(form) - removed_length] + ending: probability
            for removed_length, ending, probability in (infer_rules(suffix) if suffix else ())
            if len(form) - removed_length >= _MIN_STEM_LENGTH
        }

    return guess_lemmas
