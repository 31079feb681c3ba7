import pytest
from reference import TERMINAL_NAMES

from gpmeasures import parse
from gpmeasures.formula.bounds import compute_degree, is_within_domain


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ln(f_a / f_b) + ln(0.5 + nested) / f_a", True),
        ("ln(52 - f_a)", False),
        ("sqrt(nested) + f_a^0.5", True),
        ("sqrt(f_a - 3)", False),
        ("(f_a - 3)^0.5", False),
        ("f_a / nested", False),
        ("f_a / ln(f_b)", False),
        ("ln(if(stop_b, 0, f_a))", False),
    ],
)
def test_is_within_domain_detects_protected_operands(text, expected):
    assert is_within_domain(parse(text).nodes, {"f_a": 1, "f_b": 1, "nested": 0}) == expected


def test_degree_is_exponent_of_corpus_size():
    texts = ("f_a * f_b / N + 1", "f_a / f_b", "ln(f_a) * nested", "nested / sqrt(f_a)")
    assert [compute_degree(parse(text).nodes, TERMINAL_NAMES) for text in texts] == [1, 0, 0, -0.5]
