import pytest

from gpmeasures import parse
from gpmeasures.dataset.schema import STOP_COLUMNS, TERMINALS
from gpmeasures.measures.catalogue import SUMMARIES, list_named_measures
from gpmeasures.measures.descriptions import describe_term

FIRST, LAST = "frequency of the first word", "frequency of the third word"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("f_abc", "frequency of the n-gram"),
        ("f_bc", "frequency of words 2 and 3 together"),
        ("ln(f_a)", f"log of {FIRST}"),
        ("ln(1 + f_a)", f"log of (1 + {FIRST})"),
        ("f_a / f_c", f"{FIRST} ÷ {LAST}"),
        ("f_a * f_c * f_a", f"{FIRST} × {LAST} × {FIRST}"),
        ("f_a / (f_c * 2)", f"{FIRST} ÷ ({LAST} × 2)"),
        ("f_a - (f_c - 2)", f"{FIRST} − ({LAST} − 2)"),
        ("ln(f_a * 2) * (f_c + 1)", f"log of ({FIRST} × 2) × ({LAST} + 1)"),
        ("ln(f_a)^2", f"(log of {FIRST}) to the power 2"),
        ("log_likelihood", "association by the log-likelihood test"),
        ("min(f_a, 0.5) * f_c", f"({FIRST}, capped at 0.5) × {LAST}"),
        ("max(2, f_a)", f"{FIRST}, raised to at least 2"),
        ("min(f_a, f_c)", f"the smaller of {FIRST} and {LAST}"),
        ("if(pos_a == ADJ, 1, 0)", "1 if the first word is an adjective"),
        ("if(pos_a != NN, 1, 0)", "1 unless the first word is tagged NN"),
        ("if(stop_b, f_a, 0)", f"{FIRST}, only if the second word is a stop word"),
        ("if(stop_b, 2, f_c)", f"2 if the second word is a stop word, otherwise {LAST}"),
        ("f_whole", "frequency of the candidate"),
        ("my_column", "the column my_column"),
        ("pmi", "pointwise mutual information"),
        ("ln(f_abc * N * N / (f_a * f_b * f_c))", "a combination of f_abc, N, f_a, f_b, f_c"),
    ],
)
def test_describe_term_composes_phrases(text, expected):
    assert describe_term(parse(text), 3) == expected


def test_describe_term_prefers_extra_terminal_to_measure():
    assert describe_term(parse("dice"), 2, ["dice"]) == "the column dice"
    assert describe_term(parse("dice"), 2) == SUMMARIES["dice"]


def test_describe_term_distinguishes_all_terminals_and_measures():
    names = [*TERMINALS, *list_named_measures(4, STOP_COLUMNS)]
    meanings = {describe_term(parse(name), 4) for name in names}
    assert len(meanings) == len(names)
    assert [meaning for meaning in meanings if meaning.startswith("the column")] == []
