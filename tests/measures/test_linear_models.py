import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from tables import make_synthetic_table

from gpmeasures import parse, score
from gpmeasures.dataset.terminals import TerminalReader
from gpmeasures.measures.linear_models import (
    build_terms,
    fit_conditional_logit,
    fit_logistic_regression,
)

TABLE = make_synthetic_table(rule=lambda rows: np.log(rows.f_ab / rows.f_a) + np.sin(rows.index))


def fit_all_terms(table):
    return fit_logistic_regression(build_terms(table, 2, TerminalReader()), table, TerminalReader())


def test_logistic_regression_matches_scikit_learn():
    table = TABLE.drop(columns=["pos_a", "pos_b"])
    features = np.log(table[["f_a", "f_b", "f_ab"]])
    model = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-8)).fit(features, table.label)
    assert np.ptp(score(table, fit_all_terms(table)) - model.decision_function(features)) < 0.05


@pytest.mark.parametrize("noise", [0, 3])
def test_logistic_weights_match_scikit_learn_on_collinear_terms(noise):
    table = make_synthetic_table(rule=lambda rows: np.log(rows.f_a) + noise * np.sin(rows.index))
    terms = build_terms(table, 2, TerminalReader())
    features = np.column_stack([score(table, term) for term in terms])
    regression = LogisticRegression(solver="newton-cholesky", tol=1e-10)
    model = make_pipeline(StandardScaler(), regression).fit(features, table.label)
    assert np.ptp(score(table, fit_all_terms(table)) - model.decision_function(features)) < 0.005


def test_regression_formula_survives_printing():
    formula = fit_all_terms(TABLE)
    assert "if(pos_b == NOUN, 1, 0)" in str(formula)
    assert parse(str(formula)) == formula


def test_regression_on_constant_terms_is_zero():
    assert fit_logistic_regression([parse("N")], TABLE, TerminalReader()) == parse("0")


def test_conditional_logit_on_pairs_matches_logistic_regression_on_differences():
    pair_count = len(TABLE) // 2
    first_labels = TABLE.label.to_numpy()[::2]
    labels = np.column_stack([first_labels, 1 - first_labels]).ravel()
    table = TABLE.assign(label=labels, group=pd.Series(np.repeat(range(pair_count), 2)))
    values = np.log(table[["f_ab", "f_a"]]).to_numpy()
    values /= values.std(axis=0)
    model = LogisticRegression(fit_intercept=False, tol=1e-9)
    model.fit(values[::2] - values[1::2], first_labels)
    formula = fit_conditional_logit([parse("ln(f_ab)"), parse("ln(f_a)")], table, TerminalReader())
    assert score(table, formula).to_numpy() == pytest.approx(values @ model.coef_[0], abs=2e-3)
