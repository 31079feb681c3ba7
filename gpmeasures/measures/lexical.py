"""The terminal `label_similarity`: ridge regression of the target on features of the words.

The features are character n-grams and, optionally, static embeddings.
The regression is solved in its dual form, so a model is its training n-grams and one coefficient
for each. Stored runs therefore depend on the features: changing them needs a new format version.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
lazy from scipy.sparse import csr_array, diags_array
lazy from scipy.sparse.linalg import LinearOperator, cg
lazy from threadpoolctl import threadpool_limits

from gpmeasures.array_types import BoolArray, FloatArray, IntArray
from gpmeasures.errors import GpmeasuresError
from gpmeasures.io.embeddings import embed_words

LABEL_SIMILARITY = "label_similarity"
RIDGE_PENALTY = 3.0
#: Embeddings double the squared norm of the features of a word.
EMBEDDING_RIDGE_PENALTY = 2 * RIDGE_PENALTY
FOLD_COUNT = 5
_SUBSTRING_LENGTHS = (3, 4, 5)
#: The term frequency of the feature for the entire word.
_WORD_WEIGHT = 2
_SOLVER_TOLERANCE = 1e-5

# `dataclass` would evaluate the class itself in an annotation, and so import SciPy.
type _SparseMatrix = csr_array


@dataclass(frozen=True)
class _FeatureBlock:
    """Columns of the design matrix, factorized as `words @ vectors`."""

    #: Weights of shape (n-grams, words).
    words: _SparseMatrix
    #: A sparse or dense matrix of shape (words, features).
    vectors: Any

    def select_rows(self, mask: BoolArray) -> _FeatureBlock:
        return _FeatureBlock(self.words[mask], self.vectors)

    def compute_weights(self, coefficients: FloatArray) -> FloatArray:
        """Return the primal weights for the dual `coefficients`."""
        return np.asarray(coefficients @ self.words @ self.vectors)

    def apply_weights(self, weights: FloatArray) -> FloatArray:
        # The rounding of a dense matrix product would depend on the other words in the batch.
        is_dense = isinstance(self.vectors, np.ndarray)
        word_values = np.vecdot(self.vectors, weights) if is_dense else self.vectors @ weights
        return np.asarray(self.words @ word_values)


@dataclass(frozen=True)
class _Features:
    """The substring counts of n-grams, factorized so that each distinct word is analyzed once."""

    #: Indicators of shape (n-grams, words). A word is distinct for each position.
    words: _SparseMatrix
    #: Counts of shape (words, substrings).
    counts: _SparseMatrix
    substrings: pd.Index[str]

    @classmethod
    def from_ngrams(cls, ngrams: pd.Series[str]) -> _Features:
        ngrams = ngrams.fillna("").str.casefold()
        first_words = "<" + ngrams.str.replace(" .*", "", regex=True)
        last_words = ">" + ngrams.str.replace("^.* ", "", regex=True)
        word_ids, words = pd.factorize(pd.concat([first_words, last_words]), sort=True)
        row_ids = np.tile(np.arange(len(ngrams)), 2)
        word_substrings = [_list_substrings(word[0], word[1:]) for word in words.tolist()]
        substring_ids, substrings = pd.factorize(
            pd.Series([item for items in word_substrings for item in items], dtype="str"), sort=True
        )
        owner_ids = np.repeat(np.arange(len(words)), [len(items) for items in word_substrings])
        return cls(
            _count_pairs(row_ids, word_ids, (len(ngrams), len(words))),
            _count_pairs(owner_ids, substring_ids, (len(words), len(substrings))),
            substrings,
        )

    def count_documents(self, mask: BoolArray) -> FloatArray:
        """Return, for each substring, the number of n-grams in `mask` that contain it."""
        return np.asarray(mask @ self.words @ self.counts.sign())

    def compute_word_vectors(self, document_counts: FloatArray, row_count: int) -> csr_array:
        """Return the tf-idf vector of each word, with unit length."""
        # An unseen substring counts towards the length, as it does for an out-of-fold row.
        idf = 1 + np.log((1 + row_count) / (1 + np.maximum(document_counts, 1)))
        vectors = self.counts @ diags_array(idf)
        norms = np.sqrt(vectors.power(2).sum(axis=1))
        return diags_array(1 / norms) @ vectors


class LexicalModel:
    """The fitted model, given its training `ngrams` and their dual `coefficients`."""

    def __init__(
        self, ngrams: pd.Series[str], coefficients: FloatArray, embedding_model: str | None = None
    ) -> None:
        self._ngrams = ngrams.to_numpy(object)
        self._coefficients = coefficients
        self._embedding_model = embedding_model
        features = _Features.from_ngrams(ngrams)
        self._substrings = features.substrings
        self._document_counts = features.count_documents(np.ones(len(ngrams), bool))
        vectors = features.compute_word_vectors(self._document_counts, len(ngrams))
        self._blocks = [
            _FeatureBlock(features.words, vectors),
            *_build_embedding_blocks(ngrams, embedding_model),
        ]
        with threadpool_limits(1):
            self._weights = _compute_weights(self._blocks, coefficients)

    def check_embeddings_unchanged(self, targets: FloatArray) -> None:
        """Raise if the embedding model differs from the one that was fitted to `targets`."""
        if self._embedding_model is None:
            return
        # The coefficients solve the dual system only for the features that they were fitted to.
        expected = targets - targets.mean()
        actual = _apply_weights(self._blocks, self._weights)
        residuals = actual + EMBEDDING_RIDGE_PENALTY * self._coefficients - expected
        if np.linalg.norm(residuals) > 100 * _SOLVER_TOLERANCE * np.linalg.norm(expected):
            raise GpmeasuresError(
                f"the embedding model {self._embedding_model} has changed since the run was "
                "evolved; restore the model, or evolve a new run"
            )

    def predict(self, ngrams: pd.Series[str]) -> FloatArray:
        """Return the predicted deviation of each n-gram's target from the training mean."""
        return _apply_weights(self._compute_features(ngrams), self._weights)

    def find_nearest(self, ngrams: pd.Series[str], mask: BoolArray, count: int) -> list[list[str]]:
        """Return, for each n-gram, up to `count` training n-grams in `mask`, most similar first."""
        queries = self._compute_features(ngrams)
        candidates = [block.select_rows(mask) for block in self._blocks]
        candidate_ngrams = self._ngrams[mask]
        neighbors = []
        for index in range(len(ngrams)):
            query_vectors = _compute_weights(queries, np.eye(1, len(ngrams), index)[0])
            similarities = _apply_weights(candidates, query_vectors)
            order = np.argsort(-similarities, kind="stable")
            neighbors.append(list(dict.fromkeys(candidate_ngrams[order[similarities[order] > 0]])))
        return [items[:count] for items in neighbors]

    def _compute_features(self, ngrams: pd.Series[str]) -> list[_FeatureBlock]:
        """Return the features of `ngrams` in the model's space."""
        features = _Features.from_ngrams(ngrams)
        indices = self._substrings.get_indexer(features.substrings)
        known = np.flatnonzero(indices >= 0)
        projection = _count_pairs(known, indices[known], (len(indices), len(self._substrings)))
        vectors = features.compute_word_vectors(
            projection @ self._document_counts, len(self._ngrams)
        )
        return [
            _FeatureBlock(features.words, vectors @ projection),
            *_build_embedding_blocks(ngrams, self._embedding_model),
        ]


@dataclass(frozen=True)
class CrossFit:
    """The terminal's value and the dual coefficient (NaN for a test row) of each row."""

    values: FloatArray
    coefficients: FloatArray


def cross_fit_splits(
    ngrams: pd.Series[str],
    targets: FloatArray,
    cluster_ids: IntArray,
    test_masks: Mapping[str, BoolArray],
    embedding_model: str | None = None,
) -> dict[str, CrossFit]:
    """Fit each split's model to its non-test rows, which get out-of-fold values."""
    features = _Features.from_ngrams(ngrams)
    embedding_blocks = _build_embedding_blocks(ngrams, embedding_model)
    # The rounding of a BLAS dot product depends on the number of threads.
    with threadpool_limits(1):
        return {
            split: _cross_fit_split(features, embedding_blocks, targets, cluster_ids, ~is_test)
            for split, is_test in test_masks.items()
        }


def assign_folds(cluster_ids: IntArray) -> IntArray:
    """Return each row's fold. Clusters stay intact, and go to the smallest fold, largest first."""
    _, inverse, sizes = np.unique(cluster_ids, return_inverse=True, return_counts=True)
    cluster_folds = np.zeros(len(sizes), np.int64)
    fold_sizes = [0] * FOLD_COUNT
    for cluster in np.argsort(-sizes, kind="stable"):
        fold = fold_sizes.index(min(fold_sizes))
        cluster_folds[cluster] = fold
        fold_sizes[fold] += sizes[cluster]
    return cluster_folds[inverse]


def _cross_fit_split(
    features: _Features,
    embedding_blocks: Sequence[_FeatureBlock],
    targets: FloatArray,
    cluster_ids: IntArray,
    is_training: BoolArray,
) -> CrossFit:
    vectors = features.compute_word_vectors(
        features.count_documents(is_training), int(is_training.sum())
    )
    blocks = [_FeatureBlock(features.words, vectors), *embedding_blocks]
    penalty = EMBEDDING_RIDGE_PENALTY if embedding_blocks else RIDGE_PENALTY

    def fit_rows(mask: BoolArray) -> CrossFit:
        training_blocks = [block.select_rows(mask) for block in blocks]
        coefficients = np.full(len(targets), np.nan)
        coefficients[mask] = _fit_dual_coefficients(training_blocks, targets[mask], penalty)
        weights = _compute_weights(training_blocks, coefficients[mask])
        return CrossFit(_apply_weights(blocks, weights), coefficients)

    result = fit_rows(is_training)
    fold_ids = np.full(len(targets), -1)
    fold_ids[is_training] = assign_folds(cluster_ids[is_training])
    for fold in range(fold_ids.max() + 1):
        is_held_out = fold_ids == fold
        result.values[is_held_out] = fit_rows(is_training & ~is_held_out).values[is_held_out]
    return result


def _fit_dual_coefficients(
    blocks: Sequence[_FeatureBlock], targets: FloatArray, penalty: float
) -> FloatArray:
    """Return the dual coefficients of ridge regression on the features in `blocks`."""

    def apply_operator(coefficients: FloatArray) -> FloatArray:
        weights = _compute_weights(blocks, coefficients)
        return _apply_weights(blocks, weights) + penalty * coefficients

    # The mean is never added back: out of fold, it would reveal the held-out fold's own mean.
    operator = LinearOperator((len(targets), len(targets)), apply_operator, dtype=float)
    return np.asarray(cg(operator, targets - targets.mean(), rtol=_SOLVER_TOLERANCE)[0])


def _compute_weights(blocks: Sequence[_FeatureBlock], coefficients: FloatArray) -> list[FloatArray]:
    return [block.compute_weights(coefficients) for block in blocks]


def _apply_weights(blocks: Sequence[_FeatureBlock], weights: Sequence[FloatArray]) -> FloatArray:
    return np.asarray(sum(map(_FeatureBlock.apply_weights, blocks, weights, strict=True)))


def _build_embedding_blocks(ngrams: pd.Series[str], model_name: str | None) -> list[_FeatureBlock]:
    """Return the embeddings of the first word, of the last word, and the inner words' mean."""
    if model_name is None:
        return []
    # Case folding would give spellings that the model has not seen, such as ss for ß.
    word_lists = [ngram.lower().split(" ") for ngram in ngrams.fillna("").tolist()]
    return [
        _compute_mean_embeddings([words[positions] for words in word_lists], model_name)
        for positions in (slice(1), slice(-1, None), slice(1, -1))
    ]


def _compute_mean_embeddings(word_lists: Sequence[Sequence[str]], model_name: str) -> _FeatureBlock:
    """Return the mean embedding of each list of words. That of an empty list is zero."""
    word_counts = np.array([len(words) for words in word_lists], np.int64)
    word_ids, vocabulary = pd.factorize(
        pd.Series([word for words in word_lists for word in words], dtype="str"), sort=True
    )
    row_ids = np.repeat(np.arange(len(word_lists)), word_counts)
    shape = (len(word_lists), len(vocabulary))
    return _FeatureBlock(
        csr_array((1 / word_counts[row_ids], (row_ids, word_ids)), shape=shape),
        embed_words(vocabulary.tolist(), model_name).astype(np.float64),
    )


def _list_substrings(position: str, word: str) -> list[str]:
    """Return the space-padded `word` and its character n-grams, each prefixed by `position`."""
    padded = f" {word} "
    return [position + padded] * _WORD_WEIGHT + [
        position + padded[start : start + length]
        for length in _SUBSTRING_LENGTHS
        for start in range(len(padded) - length + 1)
    ]


def _count_pairs(row_ids: IntArray, column_ids: IntArray, shape: tuple[int, int]) -> csr_array:
    return csr_array((np.ones(len(row_ids)), (row_ids, column_ids)), shape=shape)
