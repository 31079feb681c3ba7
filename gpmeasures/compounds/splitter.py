"""Splitting of a compound into two dictionary words."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from gpmeasures.corpus.language import strip_region
from gpmeasures.errors import GpmeasuresError

#: The linking elements of each language: `s` appends an s, and `a>u` replaces a final a by u.
_LINKS = {
    "nb": ("s", "e", "e>", "e>s"),
    "da": ("s", "e", "er", "e>", "e>s"),
    "sv": ("s", "e", "a>", "e>", "a>s", "e>s", "a>u", "a>o", "a>e"),
    "de": ("s", "es", "n", "en", "e", "er", "ns", "ens", "e>", "e>s", "a>en", "um>en", "us>en"),
}
_LANGUAGE_ALIASES = {"no": "nb", "nn": "nb"}
_MIN_CONSTITUENT_LENGTH = 2
_UMLAUT_REMOVAL = str.maketrans("äöü", "aou")


class Split(NamedTuple):
    """The two constituents of a compound, in their dictionary forms."""

    first: str
    last: str
    #: The first constituent as the compound spells it, with any linking element.
    prefix: str

    def __str__(self) -> str:
        link = self.prefix.removeprefix(self.first) if self.prefix.startswith(self.first) else ""
        return "+".join(filter(None, (self.first, link.strip("-"), self.last)))


class Splitter:
    """A compound splitter that uses a word list and the linking elements of a language."""

    def __init__(
        self, words: Collection[str], language: str = "nb", links: str | Sequence[str] | None = None
    ) -> None:
        """Use the linking elements `links`, or by default those of `language`."""
        code = strip_region(language)
        self.words = words
        self.language = _LANGUAGE_ALIASES.get(code, code)
        if isinstance(links, str):
            links = links.replace(",", " ").split()
        elif links is None:
            if self.language not in _LINKS:
                supported = ", ".join(sorted({*_LINKS, *_LANGUAGE_ALIASES}))
                raise GpmeasuresError(
                    f"linking elements are built in for {supported}; for {language}, pass `links`"
                )
            links = _LINKS[self.language]
        #: The suffix that each rule removes from the first constituent, and the one it appends.
        self.rules = [("", ""), *(link.lower().rpartition(">")[::2] for link in links)]

    def find_splits(self, compound: str) -> list[Split]:
        """Return all splits of `compound`, by ascending length of the prefix."""
        splits: dict[tuple[str, str], Split] = {}
        for prefix, last in _iter_bisections(compound):
            if last in self.words:
                for first in self._find_stems(prefix, last):
                    splits.setdefault((first, last), Split(first, last, prefix))
        return list(splits.values())

    def parse_split(self, text: str) -> Split:
        """Parse a split that a user wrote, such as `arbeid+s+gruppe`."""
        segments = [segment.strip() for segment in text.split("+")]
        if len(segments) not in (2, 3) or not all(segments):
            raise GpmeasuresError(f"the split {text} needs two parts, as in arbeid+s+gruppe")
        first, last = segments[0], segments[-1]
        stems = [first] if first in self.words else self._find_stems(first, last)
        return Split(stems[0] if stems else first, last, "".join(segments[:-1]))

    def explain_failure(self, compound: str) -> str:
        """Return the reason why `compound` has no split."""
        # Each item has the length of a known constituent, and the unknown remainder.
        partial_matches = []
        for prefix, last in _iter_bisections(compound):
            if last in self.words:
                partial_matches.append((len(last), prefix))
            if self._find_stems(prefix, last):
                partial_matches.append((len(prefix), last))
        known_length, remainder = max(partial_matches, default=(0, ""))
        if min(known_length, len(remainder)) <= _MIN_CONSTITUENT_LENGTH:
            return "cannot be split into two words of the dictionary"
        return f"cannot be split: its part {remainder} is not in the dictionary"

    def _find_stems(self, prefix: str, last: str) -> list[str]:
        """Return the dictionary words that can be spelled `prefix` before `last`."""
        base = prefix.removesuffix("-")
        stems = [
            base.removesuffix(appended) + removed
            for removed, appended in self.rules
            if base.endswith(appended)
        ]
        if base.endswith(last[0]):
            # The third of three identical consonants is dropped: buss + stopp is busstopp.
            stems.append(base + last[0])
        if self.language == "de":
            stems += [stem.translate(_UMLAUT_REMOVAL) for stem in stems[1:]]
        min_length = _MIN_CONSTITUENT_LENGTH if base == prefix else 1
        return [stem for stem in stems if stem in self.words and len(stem) >= min_length]


def _iter_bisections(compound: str) -> Iterator[tuple[str, str]]:
    for offset in range(_MIN_CONSTITUENT_LENGTH, len(compound) - _MIN_CONSTITUENT_LENGTH + 1):
        yield compound[:offset], compound[offset:]
