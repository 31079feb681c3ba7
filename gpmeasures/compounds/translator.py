"""The translator, which combines a dictionary, templates and a corpus index."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import batched
from os import PathLike
from pathlib import Path
from typing import Unpack

import pandas as pd

from gpmeasures.compounds.candidates import build_candidate_table
from gpmeasures.compounds.dictionary import Dictionary, Glossary, PairSource, load_pairs
from gpmeasures.compounds.index_builder import load_or_build_index
from gpmeasures.compounds.phrase_index import Index, load_index
from gpmeasures.compounds.splitter import Split, Splitter
from gpmeasures.compounds.templates import TemplateSource, load_templates
from gpmeasures.corpus.options import ReaderKeywords, ReaderOptions, select_dataclass_options
from gpmeasures.corpus.readers.sources import Sources
from gpmeasures.corpus.shard_cache import ExecutionOptions, ProgressCallback
from gpmeasures.corpus.vocabulary import fold_text
from gpmeasures.errors import GpmeasuresError

#: The number of compounds whose candidates are in memory at once.
_BATCH_SIZE = 5_000
_MAX_WORD_LENGTH = 200
_SPLIT_HEADERS = {"compound": ("word",), "split": ("splits",)}


class TranslatorKeywords(ReaderKeywords, total=False):
    """The keyword arguments of `Translator`, which describes them."""

    corpus: Sources | None
    index: Index | str | PathLike[str] | None
    links: str | Sequence[str] | None
    splits: PairSource | None
    templates: TemplateSource | None
    unattested: bool
    jobs: int | None
    progress: ProgressCallback | None


class Translator:
    """A generator of candidate translations, which several calls of `translate` can share.

    Args:
        dictionary: Source words and their English translations: a file or a table with two
            columns, or a mapping from each word to one or more translations.
        corpus: The files or directories of an English corpus.
        index: The path of the corpus's index. With `corpus`, the index is saved there, and is
            rebuilt only if the files, the reader options or the templates require it.
        links: Linking elements that replace those of the language, such as "s,e,a>u".
        splits: Compounds and their splits, such as `arbeid+s+gruppe`, in any form that
            `dictionary` accepts. They replace the automatic splits of those compounds.
        templates: Additional templates, or a file of them. `!template` removes a built-in one.
        unattested: Whether to keep all candidates that the corpus lacks. By default only the first
            is kept for each pair of constituent translations.
        jobs: The number of parallel workers. The default is one per core.
        progress: A callback that receives the stage, the completed amount, and the total or None.
        **options: The reader options. `language` is that of the compounds: nb (the default), da,
            sv or de, or another one if `links` is given.
    """

    def __init__(
        self,
        dictionary: PairSource,
        *,
        corpus: Sources | None = None,
        index: Index | str | PathLike[str] | None = None,
        links: str | Sequence[str] | None = None,
        splits: PairSource | None = None,
        templates: TemplateSource | None = None,
        unattested: bool = False,
        jobs: int | None = None,
        progress: ProgressCallback | None = None,
        **options: Unpack[ReaderKeywords],
    ) -> None:
        language = options.pop("language", None)
        # English can only refer to the corpus, so it selects the default.
        if language is None or language == "en":
            language = "nb"
        self.reader_options = ReaderOptions(**select_dataclass_options(options, ReaderOptions))
        self.execution = ExecutionOptions(jobs, progress=progress)
        self.templates = load_templates(templates, self.reader_options.encoding)
        self.unattested = unattested
        loaded_dictionary = Dictionary(dictionary, self.reader_options.encoding)
        self.splitter = Splitter(loaded_dictionary.entries, language, links)
        self.glossary = Glossary(loaded_dictionary, self.splitter)
        self._custom_splits = {} if splits is None else self._load_splits(splits)
        self._corpus = corpus
        self._index = index

    @property
    def index(self) -> Index:
        """The corpus index. It is built on first use, after all other inputs are validated."""
        if self._corpus:
            if isinstance(self._index, Index):
                raise GpmeasuresError("pass either `corpus` or an open `index`, not both")
            index_path = None if self._index is None else Path(self._index)
            self._index = load_or_build_index(
                self._corpus, self.templates, self.reader_options, self.execution, index_path
            )
            self._corpus = None
        elif self._index is None:
            raise GpmeasuresError("translation requires an English `corpus`, or its `index`")
        self._index = load_index(self._index)
        self._index.check_templates(self.templates)
        return self._index

    def split_words(self, words: Iterable[str]) -> dict[str, list[Split]]:
        """Return the splits of each distinct word. A word written as `a+b` has only that split."""
        compounds: dict[str, list[Split]] = defaultdict(list)
        for word in filter(None, map(fold_text, words)):
            if len(word) > _MAX_WORD_LENGTH:
                raise GpmeasuresError(
                    f"{word[:30]}… exceeds the limit of {_MAX_WORD_LENGTH} characters"
                )
            if "+" in word:
                split = self.splitter.parse_split(word)
                compounds[split.prefix + split.last].append(split)
            else:
                compounds[word] += self._custom_splits.get(word) or self.splitter.find_splits(word)
        if not compounds:
            raise GpmeasuresError("there is no word to translate")
        return {compound: list(dict.fromkeys(splits)) for compound, splits in compounds.items()}

    def iter_candidates(self, compounds: Mapping[str, Sequence[Split]]) -> Iterator[pd.DataFrame]:
        """Yield the candidate table of `compounds` in batches, without dividing any group."""
        completed_count = 0
        for batch in batched(compounds.items(), _BATCH_SIZE, strict=False):
            yield build_candidate_table(
                dict(batch), self.glossary, self.templates, self.index, self.unattested
            )
            completed_count += len(batch)
            self.execution.report_progress("Translating", completed_count, len(compounds))

    def explain_failure(self, compound: str, splits: Sequence[Split]) -> str:
        """Return the reason why `compound`, with these `splits`, has no candidate."""
        if not splits:
            return self.splitter.explain_failure(compound)
        for constituent in (splits[0].first, splits[0].last):
            if constituent not in self.glossary.entries:
                return f"its part {constituent} is not in the dictionary"
        return f"no template fits the translations of {splits[0]}, which may be too long"

    def _load_splits(self, source: PairSource) -> dict[str, list[Split]]:
        table = load_pairs(source, _SPLIT_HEADERS, self.reader_options.encoding)
        splits: dict[str, list[Split]] = defaultdict(list)
        for compound, cell in zip(table["compound"], table["split"], strict=True):
            texts = cell.replace(" +", "+").replace("+ ", "+").split()
            splits[compound] += map(self.splitter.parse_split, texts)
        return splits
