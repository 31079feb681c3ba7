import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import (
    CONDITIONS,
    OPERATIONS,
    TERMINAL_NAMES,
    compute_reference_score,
    make_formula_strategy,
)

from gpmeasures import parse
from gpmeasures.formula import evaluation
from gpmeasures.formula.evaluation import BLOCK_ROWS, compute_ln, evaluate_formulas
from gpmeasures.formula.operators import OPERATORS

TERMINALS = (*TERMINAL_NAMES, *CONDITIONS)
EDGE_VALUES = [0, 1, -1, 2, 0.5, -3, 7, 1e-300, 1e300, 5e-324, 123456789, math.nan]


def make_columns(row_count, seed):
    generator = np.random.default_rng(seed)
    return np.vstack(
        [generator.choice(EDGE_VALUES, (3, row_count)), generator.integers(2, size=(3, row_count))]
    )


@given(
    st.lists(make_formula_strategy(), min_size=1, max_size=5),
    st.sampled_from([1, 5, BLOCK_ROWS, BLOCK_ROWS + 3]),
    st.integers(0, 1000),
)
def test_evaluate_matches_reference(batch, row_count, seed):
    # The differences share subtrees with other formulas, which exercises subtree merging.
    batch += [parse(f"({a}) - ({b})") for a, b in zip(batch, reversed(batch), strict=True)]
    columns = make_columns(row_count, seed)
    # The logarithm is tested separately; reusing it here permits a bit-exact comparison.
    operations = OPERATIONS | {"ln": compute_ln}
    table = [dict(zip(TERMINALS, row, strict=True)) for row in columns.T]
    expected = [
        [compute_reference_score(formula, row, operations) for row in table] for formula in batch
    ]
    np.testing.assert_array_equal(evaluate_formulas(batch, TERMINALS, columns), expected)


def test_reference_covers_all_operators():
    assert {*OPERATIONS, "if"} == set(OPERATORS)


def test_ln_error_is_at_most_one_ulp():
    generator = np.random.default_rng(0)
    random_floats = generator.integers(1, 0x7FF0 << 48, 50_000).view(np.float64)
    near_one = 1 + generator.normal(size=20_000) * np.logspace(-15, -1, 20_000)
    x = np.concatenate([random_floats, -near_one, np.arange(1.0, 30_000), [5e-324, 1.7e308]])
    actual = evaluate_formulas([parse("ln(x)")], ["x"], x[None])[0]
    np.testing.assert_array_max_ulp(actual, np.array([math.log(abs(value)) for value in x]), 1)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ln(0)", 0),
        ("ln(-1)", 0),
        ("sqrt(-4)", 2),
        ("5 / 0", 1),
        ("0 / 0", 1),
        ("1 / 0.0001", 10_000),
        ("ln(0.00001)", math.log(0.00001)),
        ("1e300 * 1e300", -math.inf),
        ("ln(1e300 * 1e300)", -math.inf),
        ("(-1)^0.5", -math.inf),
    ],
)
def test_evaluate_protects_only_undefined_operations(text, expected):
    assert evaluate_formulas([parse(text)], [], np.empty((0, 1)))[0, 0] == pytest.approx(
        expected, rel=1e-15
    )


def test_evaluate_is_independent_of_batch_size(monkeypatch):
    batch = [parse(f"ln(f_a + {number}) / f_b") for number in range(7)]
    columns = make_columns(50, 0)
    expected = evaluate_formulas(batch, TERMINALS, columns)
    monkeypatch.setattr(evaluation, "_BATCH_SCORES", 100)
    np.testing.assert_array_equal(evaluate_formulas(batch, TERMINALS, columns), expected)
