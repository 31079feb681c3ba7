"""General-language word frequencies, and the lists of wordfreq."""

from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pyarrow
from pyarrow import compute
lazy import wordfreq
lazy from wordfreq.numbers import digit_freq, smash_numbers
lazy from wordfreq.preprocess import preprocess_text
lazy from wordfreq.tokens import simple_tokenize

from gpmeasures.array_types import FloatArray
from gpmeasures.corpus.arrays import to_mask, to_numpy, transform_matches
from gpmeasures.corpus.language import strip_region

#: The Zipf scale is log10 of the occurrences in this many words.
ZIPF_CORPUS_SIZE = 1e9
_ALIASES = {"hr": "sh", "sr": "sh", "bs": "sh", "hbs": "sh", "no": "nb", "tl": "fil"}


@dataclass(frozen=True)
class FrequencyList:
    """Lowercase word forms, each with its occurrences per `ZIPF_CORPUS_SIZE` tokens."""

    entries: Any
    frequencies: FloatArray

    @property
    def unknown_frequency(self) -> float:
        """The frequency assumed for an unlisted word: half the lowest on the Zipf scale."""
        return float(np.sqrt(self.frequencies.min()))

    def lookup_frequencies(self, words: Any) -> FloatArray:
        """Return the frequency of each of an Arrow array of lowercase words, or 0 if unlisted."""
        indices = compute.index_in(words, self.entries).fill_null(len(self.entries))
        return np.asarray(np.append(self.frequencies, 0)[to_numpy(indices)])


@dataclass(frozen=True)
class WordfreqList(FrequencyList):
    """The list of wordfreq for the language `code`."""

    code: str

    @classmethod
    def load(cls, code: str) -> WordfreqList:
        # Unlike `get_frequency_list`, this keeps no cache. Bucket i is -i centibels.
        buckets = wordfreq.read_cBpack(wordfreq.available_languages()[code])
        entries = pyarrow.array(chain.from_iterable(buckets), pyarrow.string())
        frequencies = ZIPF_CORPUS_SIZE * 10 ** (-np.arange(len(buckets)) / 100)
        return cls(entries, np.repeat(frequencies, list(map(len, buckets))), code)

    def lookup_frequencies(self, words: Any) -> FloatArray:
        """Return what `wordfreq.word_frequency` does, per `ZIPF_CORPUS_SIZE` tokens.

        That function is too slow for a large vocabulary, and needs extra packages to segment
        Chinese, Japanese and Korean. Here a word is split only at characters that are not letters.
        """
        # This folds case and transliterates Serbian. It accepts a code, despite its annotation.
        normalize = partial(preprocess_text, language=self.code)  # type: ignore[arg-type]
        texts = transform_matches(words, "[^ -~]", normalize)
        texts = transform_matches(texts, r"[^\pL\pM]", lambda text: " ".join(simple_tokenize(text)))
        token_lists = compute.split_pattern(texts, " ")
        tokens = compute.list_flatten(token_lists)
        # The lists have one entry for all numbers of the same shape, such as 0000.
        keys = transform_matches(tokens, r"\p{Nd}", smash_numbers)
        frequencies = super().lookup_frequencies(keys)
        is_number = to_mask(compute.not_equal(keys, tokens)) & (frequencies > 0)
        frequencies[is_number] *= list(map(digit_freq, tokens.filter(is_number).to_pylist()))
        # A word of several tokens, as with a hyphen, has 1 / f = 1 / f1 + 1 / f2 + ...
        word_indices = to_numpy(compute.list_parent_indices(token_lists))
        with np.errstate(divide="ignore"):
            return np.asarray(1 / np.bincount(word_indices, 1 / frequencies))


def get_wordfreq_code(language: str | None) -> str | None:
    """Return the code of wordfreq's list for `language`, or None if it has no such list."""
    if not language:
        return None
    code = strip_region(language)
    code = _ALIASES.get(code, code)
    # Given any other code, wordfreq would use a related language, such as Spanish for Galician.
    return code if code in wordfreq.available_languages() else None
