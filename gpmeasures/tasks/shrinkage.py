"""Empirical Bayes estimates of how well a prior ranking explains binary labels."""

from typing import NamedTuple

import numpy as np

from gpmeasures.array_types import FloatArray
from gpmeasures.tasks.training import Loss

#: The log odds per standard deviation of a prior ranking's score, before any label is seen.
PRIOR_SLOPE = 1.5
#: The precision of the Gaussian prior on a fitted slope.
_SLOPE_PRECISION = 4.0
_NEWTON_ITERATIONS = 12
#: The variances that the weight of a standardized terminal may have, beside the prior ranking.
_WEIGHT_VARIANCES = np.geomspace(0.003, 3, 13)


class CalibratedRanking(NamedTuple):
    """A ranking's scores with a fitted slope and intercepts."""

    log_odds: FloatArray
    #: It includes the penalty for the distance of the slope from `PRIOR_SLOPE`.
    log_likelihood: float


class ResidualFit(NamedTuple):
    """A ridge regression's correction of a prior ranking."""

    #: The amount to add to each row's log odds.
    corrections: FloatArray
    #: The share of an unpenalized fit that the penalty removes; near 1 if no terminal helps.
    noise_share: float


def fit_calibration(loss: Loss, scores: FloatArray, fit_slope: bool = True) -> CalibratedRanking:
    """Fit the slope of `scores`, and an intercept for each corpus, to the targets of `loss`.

    Without `fit_slope`, the slope is `PRIOR_SLOPE`.
    """
    scores = _standardize_values(loss, scores)
    slope, intercepts = 0.0, np.zeros(len(scores))
    for _ in range(_NEWTON_ITERATIONS):
        gradient, hessian = loss.compute_gradient_hessian(slope * scores + intercepts)
        means = loss.compute_block_ratios(scores * hessian, hessian)
        centered = scores - means
        step = (centered @ gradient + _SLOPE_PRECISION * (PRIOR_SLOPE - slope)) / (
            centered**2 @ hessian + _SLOPE_PRECISION
        )
        # An unbounded Newton step can diverge if one label is rare.
        step = np.clip(step if fit_slope else PRIOR_SLOPE - slope, -1, 1)
        slope += float(step)
        intercepts += np.clip(loss.compute_block_ratios(gradient, hessian) - step * means, -2, 2)
    log_odds = slope * scores + intercepts
    penalty = _SLOPE_PRECISION * (slope - PRIOR_SLOPE) ** 2 / 2
    return CalibratedRanking(log_odds, float(loss.compute_log_likelihood(log_odds)) - penalty)


def fit_residuals(loss: Loss, log_odds: FloatArray) -> ResidualFit:
    """Fit a ridge regression on all terminals to what `log_odds` leave unexplained.

    The result is the posterior mean over `_WEIGHT_VARIANCES`, with the log likelihood expanded to
    second order.
    """
    gradient, hessian = loss.compute_gradient_hessian(log_odds)
    # arcsinh is the logarithm of a count, and almost linear for a share.
    values = _standardize_values(loss, np.arcsinh(np.nan_to_num(loss.columns)))
    values, ranking = (
        array - loss.compute_block_ratios(array * hessian, hessian) for array in (values, log_odds)
    )
    values -= np.outer(values @ (ranking * hessian) / (ranking**2 @ hessian or 1.0), ranking)
    curvatures, directions = np.linalg.eigh((values * hessian) @ values.T)
    # The floor covers rounding errors, and terminals that are all constant.
    curvatures = np.maximum(curvatures, 1e-9)
    slopes = (values @ gradient) @ directions
    variances = _WEIGHT_VARIANCES[:, None]
    noise_shares = 1 / (1 + variances * curvatures)
    log_evidence = (slopes**2 * variances * noise_shares + np.log(noise_shares)).sum(axis=1) / 2
    posterior = np.exp(log_evidence - log_evidence.max())
    noise_share = np.average(noise_shares @ curvatures, weights=posterior) / curvatures.sum()
    weights = directions @ (slopes * np.average(variances * noise_shares, 0, posterior))
    return ResidualFit(weights @ values, float(noise_share))


def _standardize_values(loss: Loss, values: FloatArray) -> FloatArray:
    """Return `values` with mean 0 in each corpus and variance 1, along the last axis."""
    weights = loss.row_weights
    centered = values - loss.compute_block_ratios(values * weights, weights)
    deviations = np.sqrt(centered**2 @ weights / weights.sum())[..., None]
    return np.asarray(centered / np.where(deviations > 1e-9, deviations, np.inf))
