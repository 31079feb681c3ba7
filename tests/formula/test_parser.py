import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import compute_reference_score, make_formula_strategy

from gpmeasures import GpmeasuresError, parse


@given(make_formula_strategy())
def test_parse_inverts_str(formula):
    assert parse(str(formula)) == formula


@given(st.text("f_abN12.e-+*/^(),= ifln\"'", max_size=25))
def test_parse_accepts_text_or_reports_position(text):
    try:
        formula = parse(text)
    except GpmeasuresError as error:
        assert "position" in str(error)
    else:
        assert parse(str(formula)) == formula


@pytest.mark.parametrize("text", ["-82.5", "1e-05", "0.0004", "0.30000000000000004", "1e+300"])
def test_str_prints_constants_exactly(text):
    assert str(parse(text)) == text
    assert parse(text).nodes[0].value == float(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2 + 3 * 4", 14),
        ("10 - 3 - 2", 5),
        ("24 / 4 / 2", 3),
        ("2^3^2", 512),
        ("-2^2", -4),
        ("(-2)^2", 4),
        ("2^-1 * 4", 2),
        ("2**3", 8),
        ("3 − 2 × -(1 + 1)", 7),
        ("if(pos_b != ADP, 1, 2)", 2),
        ("if(pos_b == 'ADP', 1, 2)", 1),
    ],
)
def test_parse_follows_standard_precedence(text, expected):
    assert compute_reference_score(parse(text), {"pos_b == ADP": 1}) == expected


def test_size_counts_if_and_condition_as_one_node():
    assert parse("if(pos_b == ADP, f_abc / f_a, 1)").size == 5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ln(f_a, f_b)", "position 1: ln takes one operand, not 2"),
        ("f_a +", "position 6: expected a number"),
        ("", "position 1: expected a number"),
        ("(f_a", r"position 5: expected '\)'"),
        ("f_a)", r"position 4: unexpected '\)'"),
        ("2 f_a", "position 3: expected an operator"),
        ("0,5 * f_a", "the decimal separator is a point"),
        ("sqr(f_a)", "did you mean sqrt"),
        ("log(f_a)", "use one of ln"),
        ("if(f_a > 3, 1, 0)", "position 8: expected ',' after a condition"),
        ("if(stop_b, 1)", "if takes two operands after its condition"),
        ("1e999", "too large"),
        ("__import__('os')", "unknown function"),
        ("(" * 10_000 + "1" + ")" * 10_000, "limit of 1,000"),
        ("ln(" * 10_000 + "1" + ")" * 10_000, "limit of 1,000"),
        ("-" * 10_000 + "N", "limit of 5,000"),
        ("1+" * 100_000, "limit is 100,000"),
    ],
    ids=lambda value: value[:20],
)
def test_parse_error_names_position_or_limit(text, message):
    with pytest.raises(GpmeasuresError, match=message):
        parse(text)


def test_str_handles_maximum_nesting():
    text = "ln(" * 1000 + "N" + ")" * 1000
    assert str(parse(text)) == text
