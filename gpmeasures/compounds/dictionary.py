"""The bilingual dictionary, and the translations of constituents that are derived from it."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pyarrow

from gpmeasures.compounds.inflection import load_function_words
from gpmeasures.compounds.splitter import Splitter
from gpmeasures.compounds.templates import LAST, POSSESSIVE
from gpmeasures.corpus.vocabulary import fold_texts
from gpmeasures.dataset import cells
from gpmeasures.errors import GpmeasuresError
from gpmeasures.io.text import prefix_errors_with_path
from gpmeasures.io.word_lists import read_columns

type PairSource = pd.DataFrame | str | PathLike[str] | Mapping[str, str | Iterable[str]]

_DICTIONARY_HEADERS = {
    "source": ("word", "norwegian", "german", "danish", "swedish"),
    "target": ("translation", "english"),
}
_MAX_GLOSS_WORDS = 2
#: A shorter string often occurs inside a word by coincidence.
_MIN_SUBSTRING_LENGTH = 3
_MAX_CHARACTER = "\U0010ffff"


class Dictionary:
    """Source words with their English translations. Duplicate entries are counted."""

    def __init__(self, source: PairSource, encoding: str = "utf-8") -> None:
        table = load_pairs(source, _DICTIONARY_HEADERS, encoding)
        table = table[table["target"] != ""]
        targets = table["target"].tolist()
        entries = defaultdict(list)
        for word, target in zip(table["source"].tolist(), targets, strict=True):
            entries[word].append(target)
        self.entries: dict[str, list[str]] = dict(entries)
        #: The number of entries that have each translation.
        self.target_counts = Counter(targets)


class Gloss(NamedTuple):
    """One translation of a constituent, with its dictionary features."""

    text: str
    #: The number of entries with this translation: for the constituent, and for any word.
    entry_count: int
    source_count: int
    #: The number of distinct translations in the constituent's entries.
    sense_count: int
    #: The number of dictionary compounds that translate the constituent in this position so.
    usage_count: int
    #: The relative frequency among all entries and usages of the constituent.
    probability: float


class Glossary:
    """The translations of constituents, from their entries and from dictionary compounds."""

    def __init__(self, dictionary: Dictionary, splitter: Splitter) -> None:
        self.entries = dictionary.entries
        self.target_counts = dictionary.target_counts
        self.get_glosses = cache(self._build_glosses)
        self._find_splits = cache(splitter.find_splits)
        self._max_removed_length = max(len(removed) for removed, _ in splitter.rules)

    @cached_property
    def _sorted_words(self) -> tuple[list[str], list[str]]:
        """The source words for prefix search, and their reversals for suffix search."""
        return sorted(self.entries), sorted(word[::-1] for word in self.entries)

    def _build_glosses(self, constituent: str, position: int) -> list[Gloss]:
        entry_counts = Counter(self.entries.get(constituent, ()))
        usage_counts = Counter[str]()
        for compound, sibling_targets in self._iter_compounds(constituent, position):
            usages = {
                text
                for target in self.entries[compound]
                for text in self._iter_usages(target, entry_counts, sibling_targets, position)
            }
            usage_counts.update(usages)
        total = entry_counts.total() + usage_counts.total()
        return [
            Gloss(
                text,
                entry_counts[text],
                self.target_counts[text],
                len(entry_counts),
                usage_counts[text],
                float(f"{count / total:.4g}"),
            )
            for text, count in sorted((entry_counts + usage_counts).items())
            if text[0].isalpha() and text.count(" ") < _MAX_GLOSS_WORDS and not _is_fragment(text)
        ]

    def _iter_compounds(self, constituent: str, position: int) -> Iterator[tuple[str, list[str]]]:
        """Yield each dictionary compound with `constituent`, and its sibling's translations."""
        stem_length = max(_MIN_SUBSTRING_LENGTH, len(constituent) - self._max_removed_length)
        prefix = constituent[::-1] if position == LAST else constituent[:stem_length]
        words = self._sorted_words[position]
        for word in words[bisect_left(words, prefix) : bisect_left(words, prefix + _MAX_CHARACTER)]:
            compound = word[::-1] if position == LAST else word
            splits = self._find_splits(compound)
            siblings = [split[1 - position] for split in splits if split[position] == constituent]
            if siblings:
                yield compound, [text for sibling in siblings for text in self.entries[sibling]]

    def _iter_usages(
        self, target: str, known_targets: Iterable[str], sibling_targets: list[str], position: int
    ) -> Iterator[str]:
        """Yield the substrings of a compound's translation `target` that translate a constituent.

        Each is one of `known_targets`, or the remainder after one of `sibling_targets`.
        """
        head, preposition, modifier = target.partition(" of ")
        if preposition:
            target = f"{modifier.removeprefix('the ')} {head}"
        affix_tests = (str.startswith, str.endswith)
        has_affix, has_sibling_affix = affix_tests[position], affix_tests[1 - position]
        for text in known_targets:
            if has_affix(target, text) and (
                len(text) >= _MIN_SUBSTRING_LENGTH or text in target.split()
            ):
                yield text
        remove_sibling = str.removeprefix if position == LAST else str.removesuffix
        for sibling in sibling_targets:
            if has_sibling_affix(target, sibling):
                remainder = remove_sibling(target, sibling)
                text = remainder.strip(" -").removesuffix(POSSESSIVE)
                # Without a space at the boundary, the remainder may not be a word.
                is_word = has_sibling_affix(remainder, " ") or (
                    len(text) >= _MIN_SUBSTRING_LENGTH and text in self.target_counts
                )
                if text and is_word:
                    yield text


def load_pairs(
    source: PairSource, headers: Mapping[str, tuple[str, ...]], encoding: str
) -> pd.DataFrame:
    """Return a table whose first two columns, as named in `headers`, are case-folded text.

    `headers` maps each column name to its synonyms.
    """
    if isinstance(source, str | PathLike):
        with prefix_errors_with_path(Path(source)):
            return load_pairs(read_columns(Path(source), headers, encoding), headers, encoding)
    key_column, value_column = columns = list(headers)[:2]
    if isinstance(source, Mapping):
        pairs = [
            (key, value)
            for key, values in source.items()
            for value in ([values] if isinstance(values, str) else values)
        ]
        source = pd.DataFrame(pairs, columns=columns)
    if not set(columns) <= set(source.columns):
        if source.shape[1] < 2:
            raise GpmeasuresError(
                f"two columns are needed, {key_column} and {value_column}, separated by tabs"
            )
        source = source.rename(columns=dict(zip(source.columns, columns, strict=False)))
    table = source.copy(deep=False)
    for name in columns:
        texts = pyarrow.array(cells.convert_to_strings(source[name]).tolist(), pyarrow.string())
        table[name] = pd.array(fold_texts(texts), dtype="str")
    table = table[table[key_column] != ""]
    if not (table[value_column] != "").any():
        raise GpmeasuresError(f"no row has both a {key_column} and a {value_column}")
    return table


def read_compounds(path: Path, encoding: str) -> list[str]:
    """Return the words of a word list, or the compound column of a table."""
    with prefix_errors_with_path(path):
        table = read_columns(path, {"compound": ("word", "source", "group")}, encoding)
        return table["compound"].tolist() if len(table) else []


def _is_fragment(text: str) -> bool:
    """Return whether `text` is part of a definition, such as "right to", and not a translation."""
    return " " in text and not load_function_words().isdisjoint(text.split())
