"""Options for reading a corpus and selecting its candidates.

`gpmeasures --help` imports this module, so it must not import NumPy or pandas.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from os import PathLike
from typing import Any, TypedDict

from gpmeasures.corpus.readers.formats import FORMATS
from gpmeasures.dataset.schema import LENGTHS
from gpmeasures.errors import GpmeasuresError, check_choice, check_field_ranges, format_suggestion
lazy from gpmeasures.io.word_lists import load_mapping, load_words

RELATIONS = ("adjective-noun", "verb-object", "verb-subject")
MAX_WINDOW = 50
#: The default number of tokens on each side of a match in a concordance.
DEFAULT_CONTEXT = 10
#: The default number of tokens on each side of a node in which its collocates are counted.
DEFAULT_SPAN = 5
#: The function that formats a term, for each `style` of `mark`.
STYLES: dict[str, Callable[[str], str]] = {
    "join": lambda term: "_".join(term.split()),
    "highlight": "[[{}]]".format,
    "html": "<mark>{}</mark>".format,
}


class ReaderKeywords(TypedDict, total=False):
    """Keyword arguments that control how a corpus is read. None selects the default."""

    #: One of text, tagged, vertical and conllu. By default it is detected for each file.
    format: str | None
    #: The column names of a vertical file, such as "word,tag,lemma". By default they are detected.
    columns: str | Sequence[str] | None
    #: The column of a CSV, TSV or JSON Lines corpus that contains the text. The default is "text".
    text_column: str | None
    #: The encoding of the corpus and of all word lists. The default is UTF-8.
    encoding: str | None
    #: Whether raw text is hard-wrapped, so that a line break does not end a sentence.
    wrapped: bool | None
    #: Whether each file is one document. By default an empty line starts a new document.
    document_per_file: bool | None
    #: The name of a spaCy pipeline that tags, lemmatizes and parses raw text.
    spacy: str | None
    #: A language code, such as "en", that selects the lemmatizer, stop words and word frequencies.
    language: str | None
    #: A mapping, or a two-column file, from the corpus's tags to Universal tags.
    tag_map: Mapping[str, str] | str | PathLike[str] | None
    #: A mapping, or a two-column file, from word forms to lemmas.
    lemmas: Mapping[str, str] | str | PathLike[str] | None
    #: Words, or a file of them, to add to the language's stop words. `!word` removes one.
    stop_words: Iterable[str] | str | PathLike[str] | None


class CandidateKeywords(TypedDict, total=False):
    """Keyword arguments that select the candidate n-grams. None selects the default."""

    #: The n-gram lengths: an integer, a list, or a range such as "2-3". The default is the
    #: lengths of `patterns`, or 2.
    n: int | str | Sequence[int] | None
    #: The minimum number of occurrences of a candidate. The default is 3.
    min_freq: int | None
    #: Part-of-speech patterns, such as "ADJ NOUN". A candidate must match one of them.
    patterns: str | Sequence[str] | None
    #: Whether to keep every n-gram, including those with punctuation, numerals and stop words.
    no_filter: bool | None
    #: The maximum distance in tokens from the first word of a pair to the second. The default is 1.
    window: int | None
    #: Dependency relations to take pairs from: adjective-noun, verb-object or verb-subject.
    relations: str | Sequence[str] | None


class KeynessKeywords(TypedDict, total=False):
    """Keyword arguments that compare a corpus with general language. None selects the default."""

    #: A corpus of general language, whose word frequencies replace those of wordfreq.
    reference: str | PathLike[str] | Sequence[str | PathLike[str]] | None
    #: Whether to add the terminal `domain_similarity`. The model is downloaded on first use.
    embeddings: bool | None
    #: The name or directory of a model2vec model. It implies `embeddings`.
    embedding_model: str | PathLike[str] | None


@dataclass(frozen=True)
class ReaderOptions:
    """The validated `ReaderKeywords`, with their files loaded."""

    format: str | None = None
    columns: Sequence[str] = ()
    encoding: str = "utf-8"
    wrapped: bool = False
    document_per_file: bool = False
    spacy: str | None = None
    language: str | None = None
    tag_map: Mapping[str, str] = field(default_factory=dict)
    lemmas: Mapping[str, str] = field(default_factory=dict)
    stop_words: Sequence[str] = ()
    #: None selects the column "text", and skips a table in a directory that lacks it.
    text_column: str | None = None

    def __post_init__(self) -> None:
        if self.format is not None:
            check_choice("format", self.format, FORMATS)
        if isinstance(self.columns, str):
            object.__setattr__(self, "columns", self.columns.replace(",", " ").split())
        if not isinstance(self.stop_words, list | tuple):
            object.__setattr__(self, "stop_words", list(load_words(self.stop_words, self.encoding)))
        for name in ("lemmas", "tag_map"):
            if not isinstance(getattr(self, name), dict):
                object.__setattr__(self, name, load_mapping(getattr(self, name), self.encoding))


@dataclass(frozen=True)
class CandidateOptions:
    """The validated `CandidateKeywords`."""

    n: int | str | Sequence[int] | None = None
    min_freq: int = 3
    patterns: Sequence[str] = ()
    no_filter: bool = False
    window: int = 1
    relations: Sequence[str] = ()

    def __post_init__(self) -> None:
        for name in ("patterns", "relations"):
            value = getattr(self, name)
            texts = [value] if isinstance(value, str) else value
            object.__setattr__(self, name, tuple(dict.fromkeys(texts)))
        check_field_ranges(self, min_freq=(1, None), window=(1, MAX_WINDOW))
        for relation in self.relations:
            check_choice("relations", relation, RELATIONS)
        if self.window > 1 and self.relations:
            raise GpmeasuresError("pass either `window` or `relations`, not both")
        if self.no_filter and self.patterns:
            raise GpmeasuresError("pass either `patterns` or `no_filter`, not both")
        if not self.lengths or not set(self.lengths) <= set(LENGTHS):
            raise GpmeasuresError(
                f"n-grams have {min(LENGTHS)} to {max(LENGTHS)} words, "
                f"not {self.patterns if self.n is None else self.n}"
            )
        if not self.is_adjacent and self.lengths != (2,):
            raise GpmeasuresError("`window` and `relations` select pairs, so `n` must be 2")
        if self.patterns and self._get_pattern_lengths() != self.lengths:
            raise GpmeasuresError(
                f"the patterns' lengths differ from the length {self.n}; omit `n`"
            )

    @property
    def is_adjacent(self) -> bool:
        """Whether the words of each candidate are consecutive tokens."""
        return self.window == 1 and not self.relations

    @property
    def lengths(self) -> tuple[int, ...]:
        """The n-gram lengths, in ascending order."""
        if self.n is None:
            return self._get_pattern_lengths() or (2,)
        return parse_lengths(self.n)

    def _get_pattern_lengths(self) -> tuple[int, ...]:
        return tuple(sorted({len(pattern.split()) for pattern in self.patterns}))


def parse_lengths(n: int | str | Sequence[int]) -> tuple[int, ...]:
    """Return the sorted lengths of an integer, a list, or a text such as "2-3" or "2,4"."""
    lengths: set[int] = set()
    for item in n if isinstance(n, list | tuple | range) else str(n).split(","):
        try:
            bounds = [int(bound) for bound in str(item).replace("–", "-").split("-")]
        except ValueError:
            raise GpmeasuresError(f"`n` must be a length or a range such as 2-3, not {n}") from None
        # Clipping keeps a huge range small, and still leaves an invalid length to report.
        first, last = (min(bound, max(LENGTHS) + 1) for bound in (bounds[0], bounds[-1]))
        lengths.update(range(first, last + 1))
    return tuple(sorted(lengths))


def check_option_names(names: Iterable[str], valid_names: Collection[str]) -> None:
    """Raise for the first of `names` that is not valid, and suggest the closest valid name."""
    for name in names:
        if name not in valid_names:
            raise GpmeasuresError(
                f"unknown option {name}{format_suggestion(name, sorted(valid_names))}"
            )


def select_options(options: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    """Return the `options` that are among `names` and are not None."""
    return {name: value for name, value in options.items() if name in names and value is not None}


def select_dataclass_options(
    options: Mapping[str, Any], target_class: type, *other_classes: type
) -> dict[str, Any]:
    """Return the `options` that are fields of the dataclass `target_class` and are not None.

    Every other option must be a field of one of `other_classes`.
    """
    names = [item.name for item in fields(target_class)]
    check_option_names(
        options, names + [item.name for other in other_classes for item in fields(other)]
    )
    return select_options(options, names)
