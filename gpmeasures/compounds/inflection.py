"""English forms of nouns. Corpus frequency selects among the variants of each form."""

import gzip
import re
from collections.abc import Sequence
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
from pluralizer import Pluralizer

from gpmeasures.array_types import BoolArray
from gpmeasures.compounds.phrase_index import Index, Keys, hash_phrases, hash_slots, hash_words
from gpmeasures.corpus import language
from gpmeasures.corpus.arrays import NumericArray, Segments

_ADJECTIVE_SUFFIXES = ("al", "ial", "ual", "ic", "ical", "ar", "ary", "ous", "ian", "en", "an")
_ADJECTIVE_RULES = (("ion$", "ive"), ("(?<=[^aeiou])le$", "ular"), ("ity$", ""), ("nce$", "ntial"))
_PLURALIZER = Pluralizer()  # type: ignore[no-untyped-call]
#: Read as a data file, because `import lemminflect` imports spaCy if that is installed.
_LEXICON_PATH = "lemminflect/resources/infl_lu.csv.gz"
#: The lexicon omits "people", and lists the non-standard "talismen".
_LEXICON_CORRECTIONS = {"person": "people/persons", "talisman": "talismans"}
#: A shorter suffix is often not a constituent: "mailman" ends in "man", but so does "caiman".
_MIN_SUFFIX_LENGTH = 4
#: An inflected plural replaces an invariant one if its frequency exceeds this fraction of the
#: noun's: "energies" does, and "informations" does not.
_MIN_FREQUENCY_RATIO = 0.01


class NounForms:
    """The forms of a list of nouns of one or two words.

    Each method returns an item per noun. `form` is PL, ADJ, ING, or None for the base form.
    """

    def __init__(self, nouns: Sequence[str], index: Index) -> None:
        self._nouns = nouns
        self._index = index
        self._word_counts = np.array([noun.count(" ") + 1 for noun in nouns])
        self.get_texts = cache(self._inflect_nouns)
        self.get_keys = cache(self._hash_texts)
        self.get_word_keys = cache(self._hash_words_at)

    def has_form(self, form: str | None, word_count: int) -> BoolArray:
        """Return whether a noun has `word_count` words and a `form` that differs from its base."""
        texts = self.get_texts(form)
        is_valid = self._word_counts == word_count
        if form:
            is_valid &= (texts != "") & (texts != self.get_texts(None))
        return np.asarray(is_valid)

    def _inflect_nouns(self, form: str | None) -> NumericArray:
        if form is None:
            return np.array(self._nouns, object)
        if form == "PL":
            return select_plurals(self._nouns, self._index)
        # The most frequent premodifier is selected; the empty string wins if none is attested.
        generate_variants = _generate_adjectives if form == "ADJ" else _generate_gerunds
        variants = [[""] if " " in noun else ["", *generate_variants(noun)] for noun in self._nouns]
        flat_variants = np.array([variant for group in variants for variant in group], object)
        frequencies = self._index.get_frequencies(hash_slots(hash_words(flat_variants), " ", None))
        return flat_variants[
            Segments(np.array(list(map(len, variants)), np.int64)).argmax(frequencies)
        ]

    def _hash_texts(self, form: str | None) -> Keys:
        return hash_phrases(self.get_texts(form).tolist())

    def _hash_words_at(self, form: str | None, word_index: int) -> Keys:
        return hash_words(text.split(" ")[word_index] for text in self.get_texts(form))


@cache
def load_function_words() -> frozenset[str]:
    """Return the English stop words, without those that are mostly nouns."""
    return frozenset(language.load_stop_words("en", ["!being"]))


def select_plurals(nouns: Sequence[str], index: Index) -> NumericArray:
    """Inflect the last word of each noun to its most frequent plural variant in `index`.

    A tie, as when `index` contains no variant, selects the first of `list_plural_variants`.
    """
    heads = [noun.rpartition(" ")[2] for noun in nouns]
    variants = list(map(list_plural_variants, heads))
    segments = Segments(np.array(list(map(len, variants)), np.int64))
    flat_variants = np.array([variant for group in variants for variant in group], object)
    is_invariant = flat_variants == segments.repeat_values(np.array(heads, object))
    frequencies = index.get_frequencies(hash_words(flat_variants))
    scores = frequencies * np.where(is_invariant, _MIN_FREQUENCY_RATIO, 1)
    modifiers = [noun.removesuffix(head) for noun, head in zip(nouns, heads, strict=True)]
    return np.asarray(np.array(modifiers, object) + flat_variants[segments.argmax(scores)])


@cache
def list_plural_variants(word: str) -> tuple[str, ...]:
    """Return the plurals of the lower-case `word`, with the default first."""
    rule_plural: str = _PLURALIZER.plural(word)
    listed = _get_listed_plurals(word)
    if rule_plural == word:
        # An unlisted word that the rules do not change is usually a plural already.
        is_invariant = not listed or word in listed
        return tuple(dict.fromkeys([word, *listed] if is_invariant else listed))
    inflected = [plural for plural in listed or _inflect_by_suffix(word) if plural != word]
    if not inflected:
        return (_correct_rule_plural(word, rule_plural),)
    default = rule_plural if rule_plural in inflected else inflected[0]
    # The corpus frequency of a homograph ("cola", a plural of "colon") is not that of the plural.
    alternatives = [plural for plural in inflected if plural not in _load_lexicon()]
    return tuple(dict.fromkeys([default, *alternatives]))


def _generate_adjectives(noun: str) -> list[str]:
    stem = re.sub("(?<=...)(e|y|a|um|us|s)$", "", noun)
    variants = [re.sub(pattern, suffix, noun) for pattern, suffix in _ADJECTIVE_RULES]
    variants += [stem + suffix for suffix in _ADJECTIVE_SUFFIXES]
    if stem.endswith("ic"):
        variants.append(stem)
    return [variant for variant in variants if variant != noun]


def _generate_gerunds(noun: str) -> list[str]:
    return [re.sub("(?<=.[^e])e$", "", noun) + "ing", noun + noun[-1] + "ing"]


def _inflect_by_suffix(word: str) -> list[str]:
    """Inflect a closed compound, such as "coronavirus", like its longest listed suffix."""
    for start in range(2, len(word) - _MIN_SUFFIX_LENGTH + 1):
        prefix, suffix = word[:start], word[start:]
        plurals = [plural for plural in _get_listed_plurals(suffix) if plural != suffix]
        # The membership test excludes proper nouns, which the lexicon capitalises.
        if plurals and suffix in _load_lexicon():
            return [prefix + plural for plural in plurals]
    return []


def _correct_rule_plural(word: str, rule_plural: str) -> str:
    """Correct two suffix rules: the lexicon has every noun with -ves, and -z takes -es."""
    if word.endswith("f"):
        return word + "s"
    return word + "es" if word.endswith("z") else rule_plural


def _get_listed_plurals(word: str) -> list[str]:
    lexicon = _load_lexicon()
    entry = lexicon.get(word) or lexicon.get(word.capitalize(), "")
    return [plural for plural in entry.lower().split("/") if plural.isalpha()]


@cache
def _load_lexicon() -> dict[str, str]:
    """Map each noun of lemminflect's lexicon to its plurals, which are separated by slashes."""
    compressed = distribution("lemminflect").locate_file(_LEXICON_PATH)
    text = gzip.decompress(Path(str(compressed)).read_bytes()).decode()
    return dict(re.findall(r"(?m)^([^,\n]+),noun,(.*)$", text)) | _LEXICON_CORRECTIONS
