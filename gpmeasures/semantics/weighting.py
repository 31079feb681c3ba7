"""Weighting and dimensionality reduction of a co-occurrence matrix.

Both need only a row and per-column statistics, so rows can be added to an existing space.
"""

import numpy as np
from scipy import sparse
lazy from sklearn.utils.extmath import randomized_svd

from gpmeasures.corpus.arrays import NumericArray
from gpmeasures.errors import GpmeasuresError
from gpmeasures.semantics.cooccurrence import SparseMatrix
from gpmeasures.semantics.options import SpaceOptions

#: The size limit of a dense array: 2 GB in single precision.
_MAX_CELLS = 500_000_000
#: Above this fraction of nonzero cells, a dense product is faster than a sparse one.
_DENSITY_THRESHOLD = 0.02
_BATCH_CELLS = 20_000_000
#: The number of cells that are 1 or -1 in a context's random index vector.
_RANDOM_NONZERO_COUNT = 8


def compute_column_weights(counts: SparseMatrix, options: SpaceOptions) -> NumericArray:
    """Return 1 / column sum for tf-idf, and otherwise -ln of each context's probability."""
    totals = np.maximum(counts.sum(axis=0, dtype=np.float64), 1)
    if options.weight == "tf-idf":
        return np.asarray(1 / totals, np.float32)
    if options.weight == "ppmi":
        totals **= options.smoothing
    return np.asarray(np.log(totals.sum() / totals), np.float32)


def apply_weighting(
    counts: SparseMatrix, column_weights: NumericArray, weight: str, idf_per_row: bool = True
) -> SparseMatrix:
    """Apply the scheme `weight` to `counts`. A zero cell stays 0 under every scheme.

    tf-idf is equation 2.1 of Almić (2014). If `idf_per_row` is false, `column_weights` holds the
    inverse document frequencies, and no row factor is applied.
    """

    def build_matrix(values: NumericArray) -> SparseMatrix:
        return sparse.csr_array((values, counts.indices, counts.indptr), counts.shape)

    def repeat_per_cell(row_values: NumericArray) -> NumericArray:
        return np.repeat(row_values.astype(np.float32), np.diff(counts.indptr))

    if weight == "none":
        return counts
    if weight == "tf-idf":
        values = counts.data * column_weights[counts.indices]
        if idf_per_row:
            context_counts = np.maximum(np.diff(counts.indptr), 1)
            values *= repeat_per_cell(np.log(len(column_weights) / context_counts))
        return build_matrix(values)
    probabilities = counts.data / repeat_per_cell(counts.sum(axis=1))
    if weight == "log-entropy":
        entropies = -build_matrix(probabilities * np.log(probabilities)).sum(axis=1)
        row_weights = 1 - entropies / np.log(max(2, len(column_weights)))
        return build_matrix(repeat_per_cell(row_weights) * np.log1p(counts.data))
    pmi = np.log(probabilities) + column_weights[counts.indices]
    if weight == "ppmi":
        return build_matrix(np.maximum(pmi, 0))
    return build_matrix(pmi * counts.data if weight == "local-mi" else pmi)


def check_dense_size(row_count: int, column_count: int) -> None:
    """Raise if a dense array of this shape would exceed the size limit."""
    if row_count * column_count > _MAX_CELLS:
        raise GpmeasuresError(
            f"{row_count:,} vectors of {column_count:,} dimensions exceed the limit of "
            f"{_MAX_CELLS:,} cells; set `reduction`, or reduce `dimensions` or `words`"
        )


def fit_projection(weights: SparseMatrix, options: SpaceOptions) -> NumericArray | None:
    """Return right singular vectors or random index vectors, of shape (contexts, dimensions)."""
    row_count, context_count = weights.shape
    if options.reduction == "none":
        return None
    check_dense_size(context_count, options.dimensions)
    if options.reduction == "random":
        generator = np.random.default_rng(0)
        projection = np.zeros((context_count, options.dimensions), np.float32)
        for signs in generator.choice([-1, 1], (_RANDOM_NONZERO_COUNT, context_count)):
            columns = generator.integers(options.dimensions, size=context_count)
            projection[np.arange(context_count), columns] += signs
        return projection
    use_dense = _is_dense(weights) and row_count * context_count <= _MAX_CELLS // 4
    _, singular_values, vectors = randomized_svd(
        weights.toarray() if use_dense else weights,
        min(options.dimensions, row_count, context_count),
        n_iter=3,
        random_state=0,
    )
    # Singular vectors beyond the rank of the matrix are arbitrary.
    is_within_rank = singular_values >= 1e-5 * singular_values[0]
    return np.asarray(vectors[is_within_rank].T, np.float32, order="C")


def project_rows(weights: SparseMatrix, projection: NumericArray | None) -> NumericArray:
    """Return `weights @ projection` as a dense array. None is the identity."""
    row_count = weights.shape[0]
    check_dense_size(row_count, (weights if projection is None else projection).shape[1])
    if projection is None:
        return np.asarray(weights.toarray())
    if not _is_dense(weights):
        return np.asarray(weights @ projection)
    batch_size = max(1, _BATCH_CELLS // len(projection))
    batches = (weights[start : start + batch_size] for start in range(0, row_count, batch_size))
    return np.vstack([batch.toarray() @ projection for batch in batches])


def _is_dense(matrix: SparseMatrix) -> bool:
    return bool(matrix.nnz > _DENSITY_THRESHOLD * matrix.shape[0] * matrix.shape[1])
