import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import CONDITIONS, TERMINAL_NAMES, make_formula_strategy

from gpmeasures import parse
from gpmeasures.formula.evaluation import evaluate_formulas
from gpmeasures.formula.terms import split_terms

EXACT_CONSTANTS = st.sampled_from([0.0, 1.0, -1.0, 2.0, 0.5])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("c - 8.9 * (a - b)", [(1, "c"), (-8.9, "a"), (8.9, "b")]),
        ("if(stop_b, 1.2, 0)", [(1.2, "if(stop_b, 1, 0)")]),
        ("if(stop_b, 0, -2 * a)", [(-2, "if(stop_b, 0, a)")]),
        ("a + 3 + 2 * (a - 1) + b - b", [(3, "a"), (1, "1")]),
        ("-(a + b) / 4", [(-0.25, "a"), (-0.25, "b")]),
        ("2 * (a + b) * -c", [(-2, "(a + b) * c")]),
        ("ln(2 * a + b)", [(1, "ln(2 * a + b)")]),
        ("2 * a / b", [(1, "2 * a / b")]),
        ("a / 0", [(1, "a / 0")]),
        ("a - a", [(0, "1")]),
    ],
)
def test_split_terms_distributes_weights(text, expected):
    assert [(weight, str(term)) for weight, term in split_terms(parse(text))] == expected


@given(make_formula_strategy(("+", "-", "*", "/", "neg", "if", "min"), EXACT_CONSTANTS))
def test_split_terms_preserves_scores(formula):
    generator = np.random.default_rng(0)
    columns = np.vstack([generator.integers(0, 5, (3, 60)), generator.integers(2, size=(3, 60))])
    weights, terms = zip(*split_terms(formula), strict=True)
    names = (*TERMINAL_NAMES, *CONDITIONS)
    scores = evaluate_formulas([formula, *terms], names, columns * 1.0)
    assert len(set(terms)) == len(terms)
    np.testing.assert_allclose(np.array(weights) @ scores[1:], scores[0], atol=1e-9)
