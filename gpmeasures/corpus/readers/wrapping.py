"""Joining the lines of hard-wrapped text, and the words that are hyphenated at a line break."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
lazy import pickle
lazy from tempfile import SpooledTemporaryFile

lazy import simplemma

lazy from gpmeasures.corpus.language_profile import strip_region

#: Thai, Lao, Myanmar, Khmer, kana and Han, which have no spaces between words.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3001-\u30ff\u3400-\u9fff\uff01-\uff60"
_WORD = r"[\w\u0300-\u036f]+"
_HYPHEN_BREAK = re.compile(rf"[-‐\xad¬](?<=[\w\u0300-\u036f].)[ \t]*\n[ \t]*(?=({_WORD}))")
#: The maximum number of characters of a word that are compared with other spellings.
_MAX_WORD_LENGTH = 80
#: These follow a suspended hyphen, as in "pre- and post-war".
_CONJUNCTIONS = frozenset({"and", "or", "und", "oder", "bzw", "sowie", "och", "og", "eller"})
#: Languages that hyphenate new compounds. German, for example, writes them as one word.
_HYPHENATING_LANGUAGES = ("en", "fr", "pt")
#: The number of bytes of a document that `join_hyphenated_words` keeps in memory.
_SPOOL_SIZE = 2**25


def unwrap_lines(text: str) -> str:
    """Join the lines of each paragraph, with a space unless the script has none."""
    text = re.sub(rf"\n(?<=[{_UNSPACED}]\n)[ \t]*(?=[{_UNSPACED}])", "", text)
    return re.sub(r"(?<=[^\s\0])[ \t]*\n(?=[ \t]*[^\s\0])", " ", text)


def join_hyphenated_words(texts: Iterable[str], language: str | None) -> Iterator[str]:
    """Yield `texts`, the parts of one document, without line breaks inside hyphenated words.

    All parts are read before the first is yielded, so the result is the same for any split.
    """
    with SpooledTemporaryFile(_SPOOL_SIZE) as spool:
        text_count, has_breaks = 0, False
        for text in texts:
            pickle.dump(text, spool)
            text_count += 1
            has_breaks = has_breaks or bool(_HYPHEN_BREAK.search(text))

        def iter_texts() -> Iterator[str]:
            spool.seek(0)
            return (pickle.load(spool) for _ in range(text_count))

        if not has_breaks:
            yield from iter_texts()
            return
        spellings = _Spellings(iter_texts(), language)
        for text in iter_texts():
            yield _HYPHEN_BREAK.sub(spellings.select_separator, text)


class _Spellings:
    """The words and hyphenated word pairs of a document, apart from those at line breaks."""

    def __init__(self, texts: Iterable[str], language: str | None) -> None:
        self.language = language and strip_region(language)
        self.words: Counter[str] = Counter()
        self.pairs: Counter[tuple[str, str]] = Counter()
        chunks: Counter[str] = Counter()
        for text in texts:
            chunks.update(_HYPHEN_BREAK.sub("\0", text).split())
        for chunk, count in chunks.items():
            if "\0" in chunk:
                continue
            for compound in re.findall(rf"{_WORD}(?:[-‐‑]{_WORD})*", chunk.lower()):
                parts = re.split("[-‐‑]", compound)
                for index, part in enumerate(parts):
                    self.words[part] += count
                    if index:
                        self.pairs[parts[index - 1], part] += count
        self.first_parts = {first for first, _ in self.pairs}

    def select_separator(self, match: re.Match[str]) -> str:
        """Return the replacement of a match of `_HYPHEN_BREAK`: "", "-" or "- "."""
        preceding = match.string[max(0, match.start() - _MAX_WORD_LENGTH) : match.start()]
        *_, head = re.findall(_WORD, preceding)
        tail = match[1]
        first, second = head.lower(), tail.lower()
        joined_count, hyphenated_count = self.words[first + second], self.pairs[first, second]
        if joined_count != hyphenated_count:
            return "" if joined_count > hyphenated_count else "-"
        if match[0][0] in "\xad¬":
            return ""
        if tail in _CONJUNCTIONS and not self._is_dictionary_word(first + second):
            is_inside_compound = match.string.startswith("-", match.end(1))
            return "-" if is_inside_compound else "- "
        # Syllabification leaves no single letter, and no digit or change of case at the break.
        if min(len(head), len(tail)) == 1 or not (head[-1] + tail[0]).isalpha():
            return "-"
        if tail[0].isupper() != head.isupper() or tail.istitle():
            return "-"
        return "-" if self._is_compound(first, second) else ""

    def _is_compound(self, first: str, second: str) -> bool:
        """Return whether two parts that the document never combines are words of a compound."""
        if self.language in _HYPHENATING_LANGUAGES:
            if self._is_dictionary_word(first + second):
                return False
            # A dictionary has many short abbreviations, which match arbitrary syllables.
            return all(
                part in self.words or (len(part) > 2 and self._is_dictionary_word(part))
                for part in (first, second)
            )
        return self.language is None and first in self.first_parts and second in self.words

    def _is_dictionary_word(self, word: str) -> bool:
        return self.language in _HYPHENATING_LANGUAGES and simplemma.is_known(word, self.language)
