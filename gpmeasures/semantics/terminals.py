"""The semantic terminals, which compare an n-gram's vector with the vectors of its words.

`observed` has the shape (n-grams, dimensions), and `constituents` the shape (words, n-grams,
dimensions). `is_included` has the shape (words, n-grams), and is false for an inner stop word.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd
import pyarrow
from pyarrow import compute

from gpmeasures.array_types import BoolArray, FloatArray, IntArray
from gpmeasures.corpus.arrays import NumericArray
from gpmeasures.corpus.encoded_corpus import EncodedCorpus
from gpmeasures.corpus.options import select_dataclass_options
from gpmeasures.corpus.partitions import Pairing
from gpmeasures.corpus.shard_cache import ExecutionOptions
from gpmeasures.dataset import cells
from gpmeasures.dataset.schema import compute_ngram_lengths, get_ngram_counts
from gpmeasures.dataset.terminal_specs import SEMANTIC_TERMINALS, Source, select_terminals
from gpmeasures.errors import GpmeasuresError, check_choice, format_truncated_list, warn
from gpmeasures.semantics.cooccurrence import NgramMatcher, SparseMatrix
from gpmeasures.semantics.options import (
    NO_COMPOSITIONALITY,
    PRESETS,
    CompositionOptions,
    SpaceKeywords,
    SpaceOptions,
)
from gpmeasures.semantics.space import ARCHIVE, Space, load_space, normalize_vectors

#: Returns the pairing that produced the rows of a given n-gram length and `type`.
type PairingLookup = Callable[[int, str], Pairing]

#: The vectors have single precision, so further decimals would be noise.
_DECIMALS = 5
_BATCH_CELLS = 5_000_000
_SIMILARITIES: dict[str, Callable[[NumericArray, NumericArray], NumericArray]] = {
    "cosine": lambda x, y: np.einsum("...i,...i", normalize_vectors(x), normalize_vectors(y)),
    "dice": lambda x, y: _divide_sums(2 * np.minimum(x, y), x + y),
    "jaccard": lambda x, y: _divide_sums(np.minimum(x, y), np.maximum(x, y)),
}


@dataclass(frozen=True)
class SemanticScorer:
    """The step that adds the semantic terminals. It is validated before the corpus is read."""

    #: A space to reuse, or the options to build one with.
    source: Space | SpaceOptions
    composition: CompositionOptions
    output_path: Path | None

    @classmethod
    def from_options(
        cls,
        preset: str | None = None,
        space: Space | str | PathLike[str] | None = None,
        save_space: str | PathLike[str] | None = None,
        **options: Unpack[SpaceKeywords],
    ) -> SemanticScorer:
        """Validate the keyword arguments of `compositionality`, and load `space` if it is given."""
        overrides = select_dataclass_options(options, SpaceOptions, CompositionOptions)
        check_choice("preset", preset or "default", tuple(PRESETS))
        source: Space | SpaceOptions
        if space is None:
            source = space_options = SpaceOptions(**PRESETS[preset or "default"] | overrides)
        elif overrides or preset:
            names = format_truncated_list(f"`{name}`" for name in overrides or ["preset"])
            raise GpmeasuresError(f"{names} cannot be changed in a saved `space`")
        else:
            source = load_space(space)
            space_options = source.options
        composition = CompositionOptions(
            **select_dataclass_options(options, CompositionOptions, SpaceOptions)
        )
        if composition.similarity != "cosine" and not space_options.is_nonnegative:
            raise GpmeasuresError(
                f"{composition.similarity} needs vectors with no negative cell: "
                "set `reduction` to none, and use a `weight` other than pmi and local-mi"
            )
        output_path = None if save_space is None else Path(save_space)
        if output_path:
            ARCHIVE.check_replaceable(output_path)
        return cls(source, composition, output_path)

    def add_terminals(
        self,
        table: pd.DataFrame,
        corpus: EncodedCorpus,
        get_pairing: PairingLookup,
        min_freq: int,
        execution: ExecutionOptions,
    ) -> pd.DataFrame:
        """Return `table` with the terminals: NaN for a row below `min_freq` or without contexts."""
        values = self._compute_terminals(table, corpus, get_pairing, execution)
        frequencies = get_ngram_counts(table)
        values[:, frequencies < min_freq] = np.nan
        is_word = compute_ngram_lengths(table) == 1
        if is_word.any():
            warn(f"{NO_COMPOSITIONALITY}, so 1-grams have no semantic terminals")
        is_skipped = np.isnan(values[0]) & (frequencies > 0) & ~is_word
        if is_skipped.any():
            ngrams = format_truncated_list(table["ngram"][is_skipped])
            warn(
                f"no semantic terminals for n-grams that occur fewer than {min_freq} times "
                f"(`min_freq`) or have no context: {ngrams}"
            )
        # Adding 0.0 converts -0.0 to 0.0.
        columns = dict(zip(SEMANTIC_TERMINALS, values.round(_DECIMALS) + 0.0, strict=True))
        for name in select_terminals(source=Source.VECTORS, dtype=int):
            columns[name] = cells.convert_to_integers(columns[name])
        return table.assign(**columns)

    def _compute_terminals(
        self,
        table: pd.DataFrame,
        corpus: EncodedCorpus,
        get_pairing: PairingLookup,
        execution: ExecutionOptions,
    ) -> FloatArray:
        """Return an array of shape (terminals, rows), and save the space if that is requested."""
        space = self.source
        if not isinstance(space, Space):
            space = Space.from_corpus(corpus, space, execution)
        counter = space.make_counter(corpus, execution)
        is_matched = np.zeros(len(corpus.tokens), bool)
        groups = [
            (rows, matcher, counter.count_ngrams(matcher, is_matched))
            for rows, matcher in _iter_matchers(table, corpus, get_pairing)
        ]
        # The id 0 is no word; it only makes the concatenation valid if there is no group.
        id_arrays = [matcher.ngrams.ravel() for _, matcher, _ in groups]
        word_ids = np.unique(np.concatenate([[0], *id_arrays]))[1:]
        word_vectors = space.embed_counts(counter.count_words(word_ids, is_excluded=is_matched))
        scorer = _NgramScorer(space, self.composition, corpus, word_ids, word_vectors)
        values = np.full((len(SEMANTIC_TERMINALS), len(table)), np.nan)
        for rows, matcher, counts in groups:
            distinct_values = scorer.score_ngrams(matcher.ngrams, counts, execution)
            values[:, rows] = distinct_values[:, matcher.inverse_indices]
            if self.output_path:
                first_rows = rows[np.unique(matcher.inverse_indices, return_index=True)[1]]
                ngrams = table["ngram"].iloc[first_rows].tolist()
                space = space.add_entries(ngrams, space.embed_counts(counts))
        if self.output_path:
            words = corpus.vocabulary.display_words.take(word_ids).to_pylist()
            space.add_entries(words, word_vectors).save(self.output_path)
        return values


def compute_similarity_terminals(
    observed: NumericArray,
    constituents: NumericArray,
    is_included: BoolArray,
    options: CompositionOptions,
) -> dict[str, NumericArray]:
    """Return the similarity of `observed` to the prediction of each composition model."""
    compute_similarity = _SIMILARITIES[options.similarity]
    constituents = constituents * is_included[..., None]
    similarities = compute_similarity(observed, constituents)
    totals = similarities.sum(axis=0)
    adaptive_weights = np.where(totals == 0, 1, similarities) / np.where(totals == 0, 1, totals)
    modifier, head = constituents[:-1].sum(axis=0), constituents[-1]
    dilated = (
        _compute_row_dots(modifier, modifier).astype(np.float64) * head
        + (options.dilation - 1) * _compute_row_dots(modifier, head) * modifier
    )
    unit_sum = normalize_vectors(normalize_vectors(constituents).sum(axis=0))
    product = np.where(is_included[..., None], constituents, 1).prod(axis=0, dtype=np.float64)
    adaptive_sum = np.einsum("wr,wri->ri", adaptive_weights, constituents)
    return {
        "sim_add": compute_similarity(observed, modifier + head),
        "sim_unit": compute_similarity(normalize_vectors(observed), unit_sum),
        "sim_mult": compute_similarity(observed, product),
        "sim_adaptive": compute_similarity(observed, adaptive_sum),
        "sim_dilation": compute_similarity(observed, dilated),
        "sim_first": similarities[0],
        "sim_last": similarities[-1],
        "sim_parts": compute_similarity(constituents[0], head),
    }


def compute_neighbour_terminals(
    observed: NumericArray,
    constituents: NumericArray,
    is_included: BoolArray,
    basis: NumericArray,
    basis_indices: NumericArray,
    neighbour_count: int,
) -> dict[str, NumericArray]:
    """Return the terminals that use the nearest rows of the unit vectors `basis`, by cosine.

    An expression's words are not its neighbours: `basis_indices` has their rows in `basis`, or -1.
    """
    observed = normalize_vectors(observed)
    constituents = normalize_vectors(constituents) * is_included[..., None]
    # Without this limit, all the words of a small space would be neighbours of each other.
    neighbour_count = min(neighbour_count, max(1, len(basis) // 4))
    slots, rows = np.nonzero(basis_indices >= 0)

    def find_neighbours(vectors: NumericArray) -> tuple[NumericArray, NumericArray, BoolArray]:
        cosines = vectors @ basis.T
        cosines[rows, basis_indices[slots, rows]] = -1
        highest = np.partition(cosines, -neighbour_count - 1, axis=1)[:, -neighbour_count - 1 :]
        return cosines, highest[:, 1:], cosines > highest[:, :1]

    cosines, neighbour_cosines, is_neighbour = find_neighbours(observed)
    is_predicted = find_neighbours(normalize_vectors(constituents.sum(axis=0)))[2]
    first_cosines = _compute_row_dots(observed, constituents[0])
    last_cosines = _compute_row_dots(observed, constituents[-1])
    return {
        "overlap": np.count_nonzero(is_neighbour & is_predicted, axis=1) / neighbour_count,
        "density": neighbour_cosines.mean(axis=1, dtype=np.float64),
        "rank_first": 1 + np.count_nonzero(cosines > first_cosines, axis=1),
        "rank_last": 1 + np.count_nonzero(cosines > last_cosines, axis=1),
    }


def _iter_matchers(
    table: pd.DataFrame, corpus: EncodedCorpus, get_pairing: PairingLookup
) -> Iterator[tuple[IntArray, NgramMatcher]]:
    """Yield the indices and a matcher of the attested multiword rows of each length and pairing."""
    types = (
        cells.convert_to_strings(table["type"]) if "type" in table else pd.Series("", table.index)
    )
    keys = pd.DataFrame({"length": compute_ngram_lengths(table), "type": types.to_numpy()})
    row_groups: dict[tuple[int, Pairing], list[IntArray]] = defaultdict(list)
    is_scorable = (get_ngram_counts(table) > 0) & (keys["length"] > 1)
    for _, group in keys[is_scorable].groupby(["length", "type"]):
        length, ngram_type = group.iloc[0]
        row_groups[length, get_pairing(length, ngram_type)].append(group.index.to_numpy())
    for (length, pairing), row_arrays in row_groups.items():
        rows = np.concatenate(row_arrays)
        words = compute.split_pattern(pyarrow.array(table["ngram"].iloc[rows].tolist()), " ")
        word_ids = corpus.vocabulary.lookup_word_ids(words.values).reshape(len(rows), length)
        yield rows, NgramMatcher(corpus, pairing, word_ids)


@dataclass(frozen=True)
class _NgramScorer:
    space: Space
    options: CompositionOptions
    corpus: EncodedCorpus
    #: The sorted ids of the n-grams' words, and their vectors from the tokens outside the n-grams.
    word_ids: NumericArray
    word_vectors: NumericArray

    def score_ngrams(
        self, ngrams: NumericArray, counts: SparseMatrix, execution: ExecutionOptions
    ) -> FloatArray:
        """Return the terminals as an array of shape (terminals, n-grams)."""
        space, vocabulary = self.space, self.corpus.vocabulary
        basis = space.vectors[: space.basis_size]
        basis_indices = np.full(len(vocabulary.words), -1)
        basis_word_ids = vocabulary.lookup_word_ids(space.entries[: len(basis)])
        basis_indices[basis_word_ids] = np.arange(len(basis))
        values = np.empty((len(SEMANTIC_TERMINALS), len(ngrams)))
        batch_size = max(1, _BATCH_CELLS // max(basis.shape))
        for start in range(0, len(ngrams), batch_size):
            batch = slice(start, start + batch_size)
            word_ids = ngrams[batch].T
            observed = space.embed_counts(counts[batch])
            constituents = self.word_vectors[np.searchsorted(self.word_ids, word_ids)]
            is_included: BoolArray = vocabulary.is_content_word[word_ids]
            is_included[[0, -1]] = True
            inputs = (observed, constituents, is_included)
            terminals = compute_similarity_terminals(*inputs, self.options)
            terminals |= compute_neighbour_terminals(
                *inputs, basis, basis_indices[word_ids], self.options.neighbours
            )
            has_context = observed.any(axis=1)
            values[:, batch] = np.where(
                has_context, [terminals[name] for name in SEMANTIC_TERMINALS], np.nan
            )
            execution.report_progress("Comparing vectors", start, len(ngrams))
        return values


def _divide_sums(numerators: NumericArray, denominators: NumericArray) -> NumericArray:
    return np.asarray(numerators.sum(axis=-1) / np.maximum(denominators.sum(axis=-1), 1e-30))


def _compute_row_dots(x: NumericArray, y: NumericArray) -> NumericArray:
    return np.asarray(np.einsum("ri,ri->r", x, y)[:, None])
