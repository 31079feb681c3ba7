"""The resources with which a corpus is compared to general language."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from gpmeasures.corpus.options import ReaderOptions
from gpmeasures.corpus.reference_corpus import count_reference_corpus
from gpmeasures.corpus.shard_cache import ExecutionOptions
from gpmeasures.corpus.word_frequencies import FrequencyList, WordfreqList, get_wordfreq_code
from gpmeasures.dataset.terminal_specs import Requirement, select_terminals
from gpmeasures.errors import GpmeasuresError
from gpmeasures.io.embeddings import (
    DEFAULT_EMBEDDING_MODEL,
    load_embedding_model,
    resolve_model_name,
)

EMBEDDING_TERMINALS = frozenset(select_terminals(requires=Requirement.EMBEDDINGS))
#: The terminals that need general-language frequencies.
KEYNESS_TERMINALS = EMBEDDING_TERMINALS | {*select_terminals(requires=Requirement.LANGUAGE)}


@dataclass(frozen=True)
class KeynessOptions:
    """The validated `KeynessKeywords`, with absolute paths."""

    reference: tuple[str, ...] = ()
    embedding_model: str | None = None

    @classmethod
    def from_keywords(cls, options: Mapping[str, Any]) -> KeynessOptions:
        """Read the `KeynessKeywords` among `options`, and ignore the others."""
        reference = options.get("reference") or ()
        paths = [reference] if isinstance(reference, str | PathLike) else reference
        for path in paths:
            if not Path(path).exists():
                raise GpmeasuresError(f"the corpus {path} of `reference` does not exist")
        model = options.get("embedding_model")
        if options.get("embeddings") and not model:
            model = DEFAULT_EMBEDDING_MODEL
        absolute_paths = tuple(str(Path(path).resolve()) for path in paths)
        return cls(absolute_paths, resolve_model_name(model) if model else None)

    def to_record(self) -> dict[str, Any]:
        """Return the options that are set, as the JSON values that a table records."""
        record = {"reference": list(self.reference), "embedding_model": self.embedding_model}
        return {name: value for name, value in record.items() if value}

    def has_frequencies(self, language: str | None) -> bool:
        """Return whether `load_frequencies` has a source for `language`."""
        return bool(self.reference or get_wordfreq_code(language))

    def load_frequencies(
        self, columns: Collection[str], options: ReaderOptions, execution: ExecutionOptions
    ) -> FrequencyList | None:
        """Return the general-language frequencies, or None if there are none or none is needed.

        The embedding model is loaded too, so that an invalid one fails before the count.
        """
        if KEYNESS_TERMINALS.isdisjoint(columns):
            return None
        if self.embedding_model:
            if not self.has_frequencies(options.language):
                raise GpmeasuresError(
                    "`embeddings` needs general-language frequencies; pass `reference`, or a "
                    "`language` that wordfreq has"
                )
            load_embedding_model(self.embedding_model)
        if self.reference:
            return count_reference_corpus(self.reference, options, execution)
        code = get_wordfreq_code(options.language)
        return WordfreqList.load(code) if code else None
