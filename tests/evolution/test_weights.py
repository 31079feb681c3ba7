from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from tables import make_noisy_table

from gpmeasures import Settings, parse
from gpmeasures.evolution.individual import Individual
from gpmeasures.evolution.multigene import Breeder
from gpmeasures.evolution.problem import build_problem
from gpmeasures.evolution.weights import QuadraticModel, WeightFitter
from gpmeasures.formula.evaluation import evaluate_formulas

TABLE = make_noisy_table(3000)
TRUE_TERMS = ("ln(f_ab)", "ln(f_a)", "if(pos_b == NOUN, 1, 0)")
OTHER_TERMS = ("ln(f_b)", "if(pos_a == ADP, 1, 0)", "f_ab / f_b", "min(ln(f_a), 5)")


@pytest.fixture(scope="module")
def breeder():
    problem = build_problem(TABLE, TABLE, 2, Settings())
    return Breeder(problem, problem.training, "test")


def make_terms(breeder, texts):
    factory = breeder.factory
    return factory.make_terms(factory.pool.make_tree(parse(text).nodes) for text in texts)


def fit_to_convergence(breeder, terms, node_penalty=0.0, max_size=1000, may_subtract=True):
    """Return the weights, the size and the model after enough Newton steps."""
    model = breeder.null_model
    for _ in range(8):
        fitter = WeightFitter(model, terms, may_subtract)
        weights, size, _ = fitter.fit_weights(terms, node_penalty, max_size)
        model = QuadraticModel(breeder.loss, fitter.compute_scores(weights[None])[0])
    return weights, size, model


def test_weights_match_scikit_learn(breeder):
    terms = make_terms(breeder, TRUE_TERMS)
    weights, _, _ = fit_to_convergence(breeder, terms)
    features = np.array([term.values for term in terms], np.float64).T
    labels = breeder.scorer.corpora[0].targets
    reference = LogisticRegression(alpha=breeder.loss.ridge, tol=1e-8).fit(features, labels)
    expected = reference.coef_[0] / [term.scale for term in terms]
    assert weights == pytest.approx(expected, rel=0.01)


def test_penalty_removes_irrelevant_terms(breeder):
    terms = make_terms(breeder, (*TRUE_TERMS, *OTHER_TERMS[:2]))
    weights, _, _ = fit_to_convergence(breeder, terms, node_penalty=2.0)
    assert np.sign(weights).tolist() == [1, -1, 1, 0, 0]


def test_size_limit_ties_weights_before_it_removes_terms(breeder):
    # ln(f_ab) - ln(f_a) has 5 nodes, and a separate weight would take two more.
    weights, size, _ = fit_to_convergence(breeder, make_terms(breeder, TRUE_TERMS[:2]), max_size=6)
    assert (size, weights[0]) == (5, -weights[1])


@pytest.mark.parametrize("may_subtract", [True, False])
@given(st.permutations([*TRUE_TERMS, *OTHER_TERMS]), st.integers(1, 7), st.integers(6, 40))
def test_formula_has_predicted_size_and_scores(breeder, may_subtract, texts, count, max_size):
    terms = make_terms(breeder, texts[:count])
    fitter = WeightFitter(breeder.null_model, terms, may_subtract)
    weights, size, _ = fitter.fit_weights(terms, 0.5, max_size)
    kept = [(term, weight) for term, weight in zip(terms, weights, strict=True) if weight]
    formula = Individual(*zip(*kept, strict=True)).to_formula(may_subtract)
    assert formula.size == size <= max_size
    assert may_subtract or " - " not in str(formula)
    scores = evaluate_formulas([formula], breeder.problem.terminals, breeder.loss.columns)[0]
    assert np.corrcoef(scores, fitter.compute_scores(weights[None])[0])[0, 1] > 0.998


def test_score_test_approximates_gains_of_full_fits(breeder):
    current, candidates = make_terms(breeder, TRUE_TERMS[:2]), make_terms(breeder, TRUE_TERMS[2:])

    def compute_log_likelihood(terms):
        return fit_to_convergence(breeder, terms)[2].log_likelihood

    model = fit_to_convergence(breeder, current)[2]
    gains = model.estimate_gains(
        *(np.array([t.values for t in ts]) for ts in (current, candidates))
    )
    alternatives = [current, current[1:], current[:1]]
    expected = [
        compute_log_likelihood([*kept, candidate]) - model.log_likelihood
        for candidate, kept in product(candidates, alternatives)
    ]
    assert gains[0, 0] == pytest.approx(expected[0], rel=0.15)
    assert np.argsort(gains[0]).tolist() == np.argsort(expected).tolist()
