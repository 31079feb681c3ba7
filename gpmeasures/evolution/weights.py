"""Maximum-likelihood weights for a sum of terms, under a penalty for each node.

The log likelihood is expanded to second order at the scores of the fittest individual, so a fit
is one Newton step from its weights, and costs the same for any number of rows.
"""

from collections.abc import Sequence

import numpy as np

from gpmeasures.array_types import BoolArray, FloatArray, IntArray, RealArray
from gpmeasures.evolution.terms import Term
from gpmeasures.jit import compile_kernel
from gpmeasures.tasks.training import Loss

#: The ridge penalty would reward a term for standing beside a near copy of itself.
_MAX_CORRELATION = 0.97
_MAX_INTERCEPT_STEPS = 10


class QuadraticModel:
    """The second-order expansion of `loss` at `scores`, with the intercepts profiled out."""

    def __init__(self, loss: Loss, scores: RealArray) -> None:
        self.loss = loss
        for _ in range(_MAX_INTERCEPT_STEPS):
            gradient, hessian = loss.compute_gradient_hessian(scores)
            step = np.clip(loss.compute_block_ratios(gradient, hessian), -2, 2)
            if np.abs(step).max() < 1e-3:
                break
            scores = scores + step
        self.log_likelihood = float(loss.compute_log_likelihood(scores))
        self.gradient = gradient.astype(np.float32)
        self.hessian = hessian.astype(np.float32)
        #: The working response of iteratively reweighted least squares, times `hessian`.
        self.response = (hessian * scores + gradient).astype(np.float32)
        self.intercepts = loss.compute_block_ratios(self.response, self.hessian)

    def center_values(self, values: RealArray) -> RealArray:
        """Subtract from (terms × rows) `values` what the intercepts can fit."""
        return np.asarray(
            values - self.loss.compute_block_ratios(values * self.hessian, self.hessian)
        )

    def estimate_gains(self, current: RealArray, candidates: RealArray) -> RealArray:
        """Return the gains in log likelihood by Rao's score test, as (candidates × 1 + current).

        Column 0 is for adding a candidate to the sum of the terms `current`, and column 1 + i for
        replacing term i by it. Both arguments are standardized values, as (terms × rows).
        """
        current, candidates = self.center_values(current), self.center_values(candidates)
        weighted = current * self.hessian
        inverse = np.linalg.inv(weighted @ current.T + self.loss.ridge * np.eye(len(current)))
        weights, variances = inverse @ (current @ self.response), np.diag(inverse)
        overlaps = candidates @ weighted.T
        projections = overlaps @ inverse
        slopes = (candidates @ self.response - overlaps @ weights)[:, None]
        curvatures = np.square(candidates, out=candidates) @ self.hessian + self.loss.ridge
        curvatures = (curvatures - (projections * overlaps).sum(axis=1))[:, None]
        replacements = (slopes + projections * weights / variances) ** 2 / (
            curvatures + projections**2 / variances
        )
        return np.hstack([slopes**2 / curvatures / 2, (replacements - weights**2 / variances) / 2])


class WeightFitter:
    """Fits any subset of `terms`, from their Gram matrix under `model`."""

    def __init__(self, model: QuadraticModel, terms: Sequence[Term], may_subtract: bool) -> None:
        self.intercepts = model.intercepts
        self.may_subtract = may_subtract
        self.index_of = {term: index for index, term in enumerate(terms)}
        self.values = model.center_values(np.array([term.values for term in terms]))
        self.scales = np.array([term.scale for term in terms])
        self.sizes = np.array([len(term.tree) for term in terms])
        self.penalties = np.array([term.penalty for term in terms])
        self.is_indicator = np.array([term.is_indicator for term in terms])
        weighted = self.values * np.sqrt(model.hessian)
        gram = (weighted @ weighted.T).astype(np.float64)
        norms = np.sqrt(np.diag(gram))
        self.is_duplicate = np.abs(gram) > _MAX_CORRELATION * np.outer(norms, norms)
        # From here on the unit is a term's own, since only equal raw weights can share a node.
        ridge = model.loss.ridge * np.eye(len(terms))
        self.curvature = (gram + ridge) * np.outer(self.scales, self.scales)
        self.slope = (self.values @ model.response) * self.scales

    def fit_weights(
        self, terms: Sequence[Term], node_penalty: float, max_size: int
    ) -> tuple[FloatArray, int, float]:
        """Return a weight for each of the fitter's terms, the size, and the penalized gain.

        Of `terms`, those that are not worth their nodes get weight 0, and similar weights become
        equal. `node_penalty` is in nats. The size is 0 if no term fits in `max_size` nodes.
        """
        indices = np.array([self.index_of[term] for term in terms])
        return _fit_weights(
            self.curvature,
            self.slope,
            self.is_duplicate,
            self.sizes,
            self.penalties,
            self.is_indicator,
            indices,
            node_penalty,
            max_size,
            self.may_subtract,
        )

    def compute_scores(self, weights: FloatArray) -> FloatArray:
        """Return (individuals × rows) scores for (individuals × terms) `weights`."""
        scores: FloatArray = (weights * self.scales).astype(np.float32) @ self.values
        return scores + self.intercepts


# The kernels use explicit loops: array expressions would multiply Numba's compilation time.


@compile_kernel
def _fit_weights(
    curvature: FloatArray,
    slope: FloatArray,
    is_duplicate: BoolArray,
    sizes: IntArray,
    penalties: FloatArray,
    is_indicator: BoolArray,
    indices: IntArray,
    node_penalty: float,
    max_size: int,
    may_subtract: bool,
) -> tuple[FloatArray, int, float]:
    """Remove terms by backward elimination, and tie the weights of each subset that fits."""
    count = 0
    for index in indices:
        is_new = True
        for earlier in range(count):
            is_new &= not is_duplicate[index, indices[earlier]]
        if is_new:
            indices[count] = index
            count += 1
    covariance, weights = _invert_submatrix(curvature, indices, count), np.zeros(count)
    gain = 0.0
    for i in range(count):
        for j in range(count):
            weights[i] += covariance[i, j] * slope[indices[j]]
        gain += weights[i] * slope[indices[i]] / 2

    # 0: removed; 1: an indicator, which holds its own weight; 2: may share a weight.
    roles = np.zeros(count, np.int64)
    for i in range(count):
        roles[i] = 1 if is_indicator[indices[i]] else 2
    best_weights, best_size, best_value, miss_count = np.zeros(len(slope)), 0, -np.inf, 0
    for _ in range(count):
        size, penalty, weakest, lowest_loss = -1, 0.0, 0, np.inf
        for i in range(count):
            if roles[i]:
                term = indices[i]
                size += sizes[term] + 1
                penalty += penalties[term]
                loss = weights[i] ** 2 / covariance[i, i] / 2 - penalties[term]
                if loss / (sizes[term] + 1.5) < lowest_loss:
                    weakest, lowest_loss = i, loss / (sizes[term] + 1.5)
        if size <= max_size:
            tied = weights.copy()
            loss, weight_size = _tie_weights(
                covariance.copy(), tied, roles, node_penalty, max_size - size, may_subtract
            )
            size += weight_size
            value = gain - loss - penalty - node_penalty * size
            if size <= max_size and value > best_value:
                best_size, best_value, miss_count = size, value, 0
                for i in range(count):
                    best_weights[indices[i]] = tied[i] if roles[i] else 0.0
            elif best_size and (miss_count := miss_count + 1) == 2:
                break
        gain -= _constrain_weights(covariance, weights, weakest, weakest, 0.0)
        roles[weakest] = 0
    return best_weights, best_size, best_value


@compile_kernel
def _tie_weights(
    covariance: FloatArray,
    weights: FloatArray,
    roles: IntArray,
    node_penalty: float,
    spare_size: int,
    may_subtract: bool,
) -> tuple[float, int]:
    """Make neighbouring weights equal, up to their sign, while that is cheaper than two nodes.

    Return the log likelihood lost, and the nodes for weights: two for each distinct one but the
    first positive one, which scaling turns into 1.
    """
    # One representative of each distinct weight, in ascending order.
    heads, head_of = np.zeros(len(weights), np.int64), np.zeros(len(weights), np.int64)
    keys, count, has_positive = weights.copy(), 0, False
    for i in range(len(weights)):
        head_of[i], keys[i] = i, abs(weights[i]) if may_subtract else weights[i]
        if roles[i] == 2:
            position = count
            while position and keys[heads[position - 1]] > keys[i]:
                heads[position] = heads[position - 1]
                position -= 1
            heads[position] = i
            count += 1
    total_loss = 0.0
    while count > 1:
        cheapest, lowest_loss, best_sign = -1, np.inf, 1.0
        for position in range(count - 1):
            i, j = heads[position], heads[position + 1]
            sign = 1.0 if weights[i] * weights[j] > 0 else -1.0
            variance = covariance[i, i] + covariance[j, j] - 2 * sign * covariance[i, j]
            loss = (weights[i] - sign * weights[j]) ** 2 / variance / 2
            if loss < lowest_loss and (may_subtract or sign > 0):
                cheapest, lowest_loss, best_sign = position, loss, sign
        if cheapest < 0 or (lowest_loss > 2 * node_penalty and 2 * (count - 1) <= spare_size):
            break
        i, j = heads[cheapest], heads[cheapest + 1]
        total_loss += _constrain_weights(covariance, weights, i, j, best_sign)
        for k in range(len(weights)):
            head_of[k] = i if head_of[k] == j else head_of[k]
        count -= 1
        for position in range(cheapest + 1, count):
            heads[position] = heads[position + 1]
    for i in range(len(weights)):
        # The constraints hold only up to rounding, and equal weights are detected exactly.
        weights[i] = np.copysign(weights[head_of[i]], weights[i])
        has_positive |= roles[i] == 2 and weights[i] > 0
    return total_loss, 2 * (count - has_positive)


@compile_kernel
def _constrain_weights(
    covariance: FloatArray, weights: FloatArray, i: int, j: int, factor: float
) -> float:
    """Refit in place under weights[i] = factor · weights[j]. Return the log likelihood lost."""
    column = np.zeros(len(weights))
    for k in range(len(weights)):
        column[k] = covariance[k, i] - factor * covariance[k, j]
    variance, gap = column[i] - factor * column[j], weights[i] - factor * weights[j]
    for k in range(len(weights)):
        weights[k] -= column[k] * gap / variance
        for m in range(len(weights)):
            covariance[k, m] -= column[k] / variance * column[m]
    return float(gap * gap / variance / 2)


@compile_kernel
def _invert_submatrix(matrix: FloatArray, indices: IntArray, count: int) -> FloatArray:
    """Invert the rows and columns `indices[:count]` of a positive definite matrix by sweeping."""
    result, column = np.zeros((count, count)), np.zeros(count)
    for i in range(count):
        for j in range(count):
            result[i, j] = -matrix[indices[i], indices[j]]
    for k in range(count):
        pivot = -1 / result[k, k]
        for i in range(count):
            column[i] = result[i, k]
        for i in range(count):
            for j in range(count):
                result[i, j] += column[i] * pivot * column[j]
        for i in range(count):
            result[i, k] = result[k, i] = column[i] * pivot
        result[k, k] = pivot
    return result
