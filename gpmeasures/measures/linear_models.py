"""Models fitted to annotated rows: regressions, returned as formulas, and boosted trees."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
lazy from scipy.optimize import minimize
lazy from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
lazy from sklearn.linear_model import LinearRegression, RidgeCV

from gpmeasures.array_types import FloatArray
from gpmeasures.dataset.joint import find_terminal_spec
from gpmeasures.dataset.labels import compute_group_ids, get_labels, get_targets
from gpmeasures.dataset.terminal_specs import Source, format_logarithm, select_terminals
from gpmeasures.dataset.terminals import TerminalReader
from gpmeasures.formula import Formula, parse
from gpmeasures.formula.operators import IF, OPERATORS
from gpmeasures.formula.tree import Node, make_constant, make_terminal
from gpmeasures.measures.catalogue import classic
from gpmeasures.measures.scoring import score_rows
from gpmeasures.metrics.correlation import compute_midranks, compute_pearson
from gpmeasures.metrics.selection import GroupLayout

#: The cosines of the combined model of Almić (2014).
COMBINED_TERMINALS = ("sim_add", "sim_mult", "sim_first", "sim_last")
#: The corpus features of Bungum (2008), table 6.1, other than CTQ-S.
_TEMPLATE_COUNTS = ("f_whole", "f_slot_first", "f_slot_last", "f_either_first", "f_either_last")
_DICTIONARY_TERMINALS = select_terminals(source=Source.DICTIONARY)
#: Only the most frequent conditions are used, so that a large tag set still fits in a formula.
_MAX_CONDITION_COUNT = 500
#: The variance of the Gaussian prior on each weight of a standardized term, in both logit models.
_PRIOR_VARIANCE = 1.0
#: Newton's method stops when the gradient and the predicted decrease, per row, are within this.
_NEWTON_TOLERANCE = 1e-4
_MAX_NEWTON_ITERATIONS = 100
_TREE_PARAMETERS = {
    "max_iter": 200,
    "max_leaf_nodes": 15,
    "learning_rate": 0.05,
    "early_stopping": False,
    "random_state": 0,
}


def build_terms(rows: pd.DataFrame, length: int, terminals: TerminalReader) -> list[Formula]:
    """Return a term per numeric terminal, on a log scale for counts, and one per condition."""
    conditions = terminals.list_conditions(rows, length)
    order = np.argsort(-terminals.read_values(rows, conditions).sum(axis=1), kind="stable")
    terms = [
        _make_numeric_term(name, terminals)
        for name in terminals.list_numeric_terminals(rows, length)
    ]
    return terms + [_make_indicator(conditions[index]) for index in order[:_MAX_CONDITION_COUNT]]


def fit_logistic_regression(
    terms: Sequence[Formula], rows: pd.DataFrame, terminals: TerminalReader
) -> Formula:
    """Return the weighted sum of `terms` that predicts the log odds of `label`."""
    design = _DesignMatrix(terms, rows, terminals)
    return design.build_formula(_fit_logistic_weights(design.values, get_targets(rows, "label")))


def fit_ridge_regression(
    terms: Sequence[Formula], rows: pd.DataFrame, terminals: TerminalReader
) -> Formula:
    """Return the weighted sum of `terms` that predicts `rating`, with a cross-validated penalty."""
    design = _DesignMatrix(terms, rows, terminals)
    return design.fit_model(RidgeCV(np.logspace(-2, 3, 11)), get_targets(rows, "rating"))


def fit_conditional_logit(
    terms: Sequence[Formula], rows: pd.DataFrame, terminals: TerminalReader
) -> Formula:
    """Return the weighted sum of `terms` whose softmax within each `group` predicts `label`."""
    group_ids = compute_group_ids(rows)
    rows = rows[np.isin(group_ids, group_ids[get_labels(rows)])]
    layout = GroupLayout.from_labels(get_labels(rows), compute_group_ids(rows))
    rows = rows.iloc[layout.order]
    design = _DesignMatrix(terms, rows, terminals)
    labels = get_targets(rows, "label")
    weights = _fit_softmax_weights(design.values, labels, layout) if design.terms else np.zeros(0)
    return design.build_formula(weights)


def fit_boosted_classifier(
    features: FloatArray, labels: FloatArray
) -> Callable[[FloatArray], FloatArray]:
    """Return the decision function of trees that are fitted to (rows × features) `features`."""
    model = HistGradientBoostingClassifier(**_TREE_PARAMETERS).fit(features, labels)
    return lambda values: np.asarray(model.decision_function(values))


def fit_boosted_regressor(
    features: FloatArray, ratings: FloatArray
) -> Callable[[FloatArray], FloatArray]:
    """Return the prediction function of trees that are fitted to (rows × features) `features`."""
    model = HistGradientBoostingRegressor(**_TREE_PARAMETERS).fit(features, ratings)
    return lambda values: np.asarray(model.predict(values))


def list_fitted_measures(available_terminals: Sequence[str]) -> list[str]:
    """Return the names of the fitted measures whose required terminals are all available."""
    available = set(available_terminals)
    return [
        name
        for name, measure in FITTED_MEASURES.items()
        if available.issuperset(measure.required_terminals)
    ]


class _DesignMatrix:
    """The values of terms, standardized to mean 0 and variance 1, as (rows × terms)."""

    def __init__(
        self, terms: Sequence[Formula], rows: pd.DataFrame, terminals: TerminalReader
    ) -> None:
        values = score_rows(terms, rows, terminals).T
        # A term with missing values would leave rows unscored, and a constant one adds nothing.
        is_usable = np.isfinite(values).all(axis=0) & (values != values[0]).any(axis=0)
        values = values[:, is_usable]
        self.terms = [terms[index] for index in np.flatnonzero(is_usable).tolist()]
        self.scales = values.std(axis=0)
        self.values = (values - values.mean(axis=0)) / self.scales

    def fit_model(self, model: Any, targets: FloatArray) -> Formula:
        """Fit a linear scikit-learn `model` and return it as a formula, with no intercept."""
        weights = model.fit(self.values, targets).coef_.ravel() if self.terms else np.zeros(0)
        return self.build_formula(weights)

    def build_formula(self, weights: FloatArray) -> Formula:
        """Return the sum of the original terms, given the `weights` of the standardized ones."""
        # Rounding removes the last digits, which differ between linear algebra libraries.
        products = [
            (Node(OPERATORS["*"]), make_constant(float(f"{weight:.6g}")), *term.nodes)
            for weight, term in zip(weights / self.scales, self.terms, strict=True)
            if weight
        ]
        if not products:
            return Formula((make_constant(0),))
        additions = [Node(OPERATORS["+"])] * (len(products) - 1)
        return Formula((*additions, *(node for product in products for node in product)))


def _make_numeric_term(name: str, terminals: TerminalReader) -> Formula:
    if (spec := find_terminal_spec(name, terminals.extra)) and spec.log_scale:
        return parse(format_logarithm(name))
    return Formula((make_terminal(name),))


def _make_indicator(condition: str) -> Formula:
    return Formula((Node(IF, condition), make_constant(1), make_constant(0)))


def _fit_logistic_weights(values: FloatArray, labels: FloatArray) -> FloatArray:
    """Return the MAP weights by Newton's method, without the unpenalized intercept.

    This is scikit-learn's `LogisticRegression`, whose import takes longer than most comparisons.
    """
    features = np.column_stack([values, np.ones(len(values))])
    penalties = np.append(np.full(values.shape[1], 1 / _PRIOR_VARIANCE), 0)

    def compute_loss(weights: FloatArray) -> float:
        scores = features @ weights
        return float(np.logaddexp(0, scores).sum() - labels @ scores + penalties @ weights**2 / 2)

    weights = np.zeros(len(penalties))
    predicted_decrease = np.inf
    for _ in range(_MAX_NEWTON_ITERATIONS):
        probabilities = 0.5 + 0.5 * np.tanh(features @ weights / 2)
        gradient = (probabilities - labels) @ features + penalties * weights
        if max(np.abs(gradient).max(), predicted_decrease) <= _NEWTON_TOLERANCE * len(labels):
            break
        weighted = features * np.sqrt(probabilities * (1 - probabilities))[:, None]
        step = np.linalg.solve(weighted.T @ weighted + np.diag(penalties), gradient)
        predicted_decrease = step @ gradient / 2
        loss = compute_loss(weights)
        while compute_loss(weights - step) > loss:
            step /= 2
        weights -= step
    return weights[:-1]


def _fit_softmax_weights(values: FloatArray, labels: FloatArray, layout: GroupLayout) -> FloatArray:
    """Return the MAP weights. A group's positives share one observation."""
    starts, sizes = layout.starts[:-1], layout.sizes
    targets = labels / np.repeat(layout.positive_counts, sizes)

    def compute_log_softmax(weights: FloatArray) -> FloatArray:
        scores = values @ weights
        scores -= np.repeat(np.maximum.reduceat(scores, starts), sizes)
        log_sums = np.log(np.add.reduceat(np.exp(scores), starts))
        return np.asarray(scores - np.repeat(log_sums, sizes))

    def compute_loss_gradient(weights: FloatArray) -> tuple[float, FloatArray]:
        log_probabilities = compute_log_softmax(weights)
        penalty_gradient = weights / _PRIOR_VARIANCE
        loss = float(penalty_gradient @ weights / 2 - targets @ log_probabilities)
        return loss, (np.exp(log_probabilities) - targets) @ values + penalty_gradient

    def compute_hessian(weights: FloatArray) -> FloatArray:
        weighted = values * np.exp(compute_log_softmax(weights))[:, None]
        means = np.add.reduceat(weighted, starts)
        penalty_hessian = np.eye(len(weights)) / _PRIOR_VARIANCE
        return np.asarray(weighted.T @ values - means.T @ means + penalty_hessian)

    initial_weights = np.zeros(values.shape[1])
    result = minimize(
        compute_loss_gradient, initial_weights, jac=True, hess=compute_hessian, method="trust-exact"
    )
    return np.asarray(result.x)


def _fit_weighted_additive(rows: pd.DataFrame, terminals: TerminalReader, column: str) -> Formula:
    """Return the cosine with αu + (1 - α)v for unit vectors, with the α that ranks best."""
    candidates = [
        parse(
            f"({alpha:.2g} * sim_first + {1 - alpha:.2g} * sim_last) / "
            f"sqrt(1 - {2 * alpha * (1 - alpha):.4g} * (1 - sim_parts))"
        )
        for alpha in np.linspace(0, 1, 21)
    ]
    target_ranks = compute_midranks(get_targets(rows, column))
    correlations = [
        compute_pearson(compute_midranks(scores), target_ranks)
        for scores in score_rows(candidates, rows, terminals)
    ]
    return candidates[int(np.argmax(np.abs(correlations)))]


def _fit_combined(rows: pd.DataFrame, terminals: TerminalReader, column: str) -> Formula:
    """Return the regression on `COMBINED_TERMINALS`; for ratings, by ordinary least squares."""
    terms = [Formula((make_terminal(name),)) for name in COMBINED_TERMINALS]
    if column == "label":
        return fit_logistic_regression(terms, rows, terminals)
    design = _DesignMatrix(terms, rows, terminals)
    return design.fit_model(LinearRegression(), get_targets(rows, column))


def _fit_maxent(
    features: Sequence[str],
    rows: pd.DataFrame,
    terminals: TerminalReader,
    column: str,
) -> Formula:
    """Return the conditional logit on CTQ-S, the logarithms of `features` and the templates."""
    logarithms = [parse(format_logarithm(name)) for name in features]
    templates = map(_make_indicator, terminals.list_conditions(rows, 2))
    terms = [classic("ctq-s"), *logarithms, *templates]
    return fit_conditional_logit(terms, rows, terminals)


@dataclass(frozen=True)
class FittedMeasure:
    """A published measure that has weights."""

    #: The terminals without which the measure does not apply.
    required_terminals: tuple[str, ...]
    #: Takes the rows, their terminals and the target column.
    fit: Callable[[pd.DataFrame, TerminalReader, str], Formula]


def _make_maxent_measure(*features: str) -> FittedMeasure:
    return FittedMeasure((*features, "f_templates"), partial(_fit_maxent, features))


FITTED_MEASURES = {
    "weighted-additive": FittedMeasure(
        ("sim_first", "sim_last", "sim_parts"), _fit_weighted_additive
    ),
    "combined": FittedMeasure(COMBINED_TERMINALS, _fit_combined),
    "maxent-corpus": _make_maxent_measure(*_TEMPLATE_COUNTS),
    "maxent-full": _make_maxent_measure(*_TEMPLATE_COUNTS, *_DICTIONARY_TERMINALS),
}
