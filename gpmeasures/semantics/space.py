"""The distributional space and its file format."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow

from gpmeasures.corpus.arrays import NumericArray, to_numpy
from gpmeasures.corpus.encoded_corpus import EncodedCorpus
from gpmeasures.corpus.language import Lemmatizer, get_simplemma_code
from gpmeasures.corpus.shard_cache import ExecutionOptions
from gpmeasures.corpus.vocabulary import fold_text
from gpmeasures.errors import GpmeasuresError, check_top, format_suggestion
from gpmeasures.io.archive import ArchiveFormat
from gpmeasures.semantics import weighting
from gpmeasures.semantics.cooccurrence import ContextCounter, SparseMatrix
from gpmeasures.semantics.options import SpaceOptions

ARCHIVE = ArchiveFormat("space", 2)
#: The stored options. Each key is also a documented keyword argument.
_OPTION_KEYS = (
    *("contexts", "span", "words", "context_words"),
    *("weight", "smoothing", "reduction", "dimensions"),
)
#: Fuzzy matching is slow, so only this many entries are searched for a suggestion.
_MAX_SUGGESTION_ENTRIES = 20_000


@dataclass(frozen=True, eq=False, repr=False)
class Space:
    """Distributional vectors of words and expressions. `load_space` opens a saved space."""

    options: SpaceOptions
    language: str | None
    #: The size of the corpus that the space was built from.
    token_count: int
    context_words: list[str]
    column_weights: NumericArray
    projection: NumericArray | None
    #: The `basis_size` most frequent words, followed by expressions and their words.
    entries: list[str]
    basis_size: int
    #: A unit vector for each entry.
    vectors: NumericArray
    #: False for a space built in format version 1, whose tf-idf is count × `column_weights`.
    idf_per_row: bool = True

    @classmethod
    def from_corpus(
        cls, corpus: EncodedCorpus, options: SpaceOptions, execution: ExecutionOptions
    ) -> Space:
        """Build the space of the most frequent words. It depends on no list of expressions."""
        vocabulary = corpus.vocabulary
        ranked_ids = np.argsort(-vocabulary.word_counts * vocabulary.is_content_word, kind="stable")
        ranked_ids = ranked_ids[: vocabulary.is_content_word.sum()]
        word_ids, context_ids = ranked_ids[: options.words], ranked_ids[: options.context_words]
        counter = ContextCounter(corpus, options, context_ids, execution)
        if options.contexts == "document" and np.ptp(corpus.document_ids[1:]) < 2:
            raise GpmeasuresError(
                "document contexts need more documents; separate them with empty lines"
            )
        dimensions = counter.column_count if options.reduction == "none" else options.dimensions
        weighting.check_dense_size(len(word_ids), dimensions)
        counts = counter.count_words(word_ids)
        if not counts.nnz:
            raise GpmeasuresError("the corpus has too few words for a space: none has a context")
        execution.report_progress("Reducing the space", 0)
        column_weights = weighting.compute_column_weights(counts, options)
        weights = weighting.apply_weighting(counts, column_weights, options.weight)
        projection = weighting.fit_projection(weights, options)
        return cls(
            options=options,
            language=vocabulary.reader_options.language,
            token_count=corpus.token_count,
            context_words=vocabulary.display_words.take(context_ids).to_pylist(),
            column_weights=column_weights,
            projection=projection,
            entries=vocabulary.display_words.take(word_ids).to_pylist(),
            basis_size=len(word_ids),
            vectors=normalize_vectors(weighting.project_rows(weights, projection)),
        )

    def neighbours(self, entry: str, top: int = 10) -> pd.DataFrame:
        """Return the words and expressions that are most similar to `entry`.

        Args:
            entry: A word or an expression of the space. Case is ignored, and an inflected form is
                lemmatized if the space was built with a language.
            top: The maximum number of neighbours.

        Returns:
            A table with the columns `neighbour` and `cosine`, by descending cosine.
        """
        check_top(top)
        index = self._find_entry(entry)
        cosines = (self.vectors @ self.vectors[index]).astype(np.float64).round(6)
        order = np.argsort(-cosines, kind="stable")
        order = order[order != index][:top]
        return pd.DataFrame(
            {"neighbour": [self.entries[i] for i in order], "cosine": cosines[order]}
        )

    def make_counter(self, corpus: EncodedCorpus, execution: ExecutionOptions) -> ContextCounter:
        """Return a counter for `corpus` that has the columns of this space."""
        context_ids = corpus.vocabulary.lookup_word_ids(self.context_words)
        counter = ContextCounter(corpus, self.options, context_ids, execution)
        if self.options.contexts == "document" and (
            corpus.token_count != self.token_count
            or counter.column_count != len(self.column_weights)
        ):
            raise GpmeasuresError("a space of document contexts requires its original corpus")
        return counter

    def embed_counts(self, counts: SparseMatrix) -> NumericArray:
        """Return the unnormalized vector of each row of co-occurrence `counts`."""
        weights = weighting.apply_weighting(
            counts, self.column_weights, self.options.weight, self.idf_per_row
        )
        return weighting.project_rows(weights, self.projection)

    def add_entries(self, entries: Sequence[str], vectors: NumericArray) -> Space:
        """Return a copy that also has those `entries` that are new and have a nonzero vector."""
        all_entries = pd.Index([*self.entries, *entries])
        is_added = ~all_entries.duplicated()[len(self.entries) :] & vectors.any(axis=1)
        return replace(
            self,
            entries=[*self.entries, *all_entries[len(self.entries) :][is_added]],
            vectors=np.vstack([self.vectors, normalize_vectors(vectors[is_added])]),
        )

    def save(self, path: str | PathLike[str]) -> None:
        """Write the space to `path`. An existing file is replaced only if it is a space."""
        arrays = {
            "context_words": pyarrow.array(self.context_words, pyarrow.string()),
            "column_weights": self.column_weights,
            "projection": np.empty(0) if self.projection is None else self.projection.ravel(),
            "entries": pyarrow.array(self.entries, pyarrow.string()),
            "vectors": self.vectors.ravel(),
        }
        header = {
            "language": self.language,
            "tokens": self.token_count,
            "basis": self.basis_size,
            "idf_per_row": self.idf_per_row,
            "layout": {key: getattr(self.options, key) for key in _OPTION_KEYS},
        }
        ARCHIVE.save(Path(path), arrays, header)

    @cached_property
    def _entry_indices(self) -> dict[str, int]:
        return {entry: index for index, entry in enumerate(self.entries)}

    def _find_entry(self, entry: str) -> int:
        words = fold_text(entry).split()
        text = " ".join(words)
        if text in self._entry_indices:
            return self._entry_indices[text]
        if self.language:
            lemmatizer = Lemmatizer(get_simplemma_code(self.language), {})
            word_variants = ([word, lemmatizer.lookup_lemma(word) or word] for word in words)
            for variant in map(" ".join, product(*word_variants)):
                if variant in self._entry_indices:
                    return self._entry_indices[variant]
        raise GpmeasuresError(
            f"the space lacks {entry}: it has the {self.basis_size:,} most frequent words, and the "
            f"expressions it was saved with"
            f"{format_suggestion(text, self.entries[:_MAX_SUGGESTION_ENTRIES])}"
        )


def load_space(source: Space | str | PathLike[str]) -> Space:
    """Open a saved space.

    Args:
        source: The path of a file that the option `save_space` wrote. A `Space` is returned as is.
    """
    return source if isinstance(source, Space) else ARCHIVE.load(Path(source), _deserialize_space)


def normalize_vectors(vectors: NumericArray) -> NumericArray:
    """Scale `vectors` to unit length along the last axis. A zero vector stays zero."""
    norms = np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None]
    return np.asarray(vectors / np.where(norms > 0, norms, 1))


def _deserialize_space(arrays: dict[str, Any], header: Any) -> Space:
    # The arrays are copied from the memory map, so that the file can be replaced while in use.
    column_weights, projection, vectors = (
        to_numpy(arrays[key]).copy() for key in ("column_weights", "projection", "vectors")
    )
    return Space(
        options=SpaceOptions(**{key: header["layout"][key] for key in _OPTION_KEYS}),
        language=header["language"],
        token_count=header["tokens"],
        context_words=arrays["context_words"].to_pylist(),
        column_weights=column_weights,
        projection=projection.reshape(len(column_weights), -1) if len(projection) else None,
        entries=arrays["entries"].to_pylist(),
        basis_size=header["basis"],
        vectors=vectors.reshape(len(arrays["entries"]), -1),
        idf_per_row=header["version"] > 1 and header["idf_per_row"],
    )
