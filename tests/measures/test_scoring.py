"""Named measures as leaves of formulas."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from tables import make_synthetic_table

from gpmeasures import classic, export, score, to_sympy
from gpmeasures.dataset.terminals import TerminalReader
from gpmeasures.errors import GpmeasuresError
from gpmeasures.formula import parse
from gpmeasures.formula.export.latex import to_latex
from gpmeasures.formula.export.mathml import to_mathml
from gpmeasures.measures.catalogue import find_named_measure, list_named_measures
from gpmeasures.measures.scoring import read_columns, resolve_measure, score_rows

BIGRAMS = pd.DataFrame({"f_a": [10, 40], "f_b": [20, 50], "f_ab": [5, 2], "N": 1000})


def test_named_measure_matches_hand_computation():
    scores = score_rows([parse("pmi * f_ab - dice")], BIGRAMS, TerminalReader())[0]
    np.testing.assert_allclose(scores, [5 * np.log(25) - 10 / 30, -4 / 90])


def test_extra_terminal_overrides_named_measure():
    rows = BIGRAMS.assign(pmi=[7.0, 8.0])
    assert score_rows([parse("pmi + 1")], rows, TerminalReader(("pmi",))).tolist() == [[8, 9]]


def test_formula_extra_terminal_overrides_named_measure():
    formula = replace(parse("pmi + 1"), extra_terminals=("pmi",))
    rows = BIGRAMS.assign(pmi=[7.0, 8.0])
    assert score_rows([formula], rows, TerminalReader()).tolist() == [[8, 9]]
    assert export(formula, "latex") == r"\text{pmi} + 1"


@pytest.mark.parametrize("length", [2, 3, 4])
def test_listed_identifiers_resolve_to_definitions(length):
    measures = list_named_measures(length, ["stop_b", "stop_c", "fisher", "longer", "f_longer"])
    assert measures.keys() & {"frequency", "fisher", "c_value"} == {"c_value"}
    for identifier, definition in measures.items():
        assert classic(find_named_measure(identifier), length) == definition


def test_named_measure_uses_length_of_each_row():
    rows = pd.concat([BIGRAMS, make_synthetic_table(5, 3)], ignore_index=True)
    trigrams = rows[2:]
    expected = [1 / 3, 4 / 90, *(3 * trigrams.f_abc / (trigrams.f_a + trigrams.f_b + trigrams.f_c))]
    np.testing.assert_allclose(read_columns(rows, ["N", "dice"], TerminalReader())[1], expected)


@pytest.mark.parametrize("text", ["pmi + 1", "sign(pmi)", "additive / 0"])
def test_row_without_count_or_vector_has_no_score(text):
    rows = BIGRAMS.assign(f_ab=[5, 0] if "pmi" in text else [5, 2], sim_add=[0.5, np.nan])
    assert np.isnan(score(rows, text)).tolist() == [False, True]


@pytest.mark.parametrize("text", ["pmi - dice", "pmi/dice", "-pmi", "mi - 2", "-fisher"])
def test_resolve_measure_parses_formula_of_named_measures(text):
    assert resolve_measure(text, (), 2) == parse(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("pmi - jacard", "unknown terminal jacard.*jaccard"),
        ("2 * t-score", "write t-score as t_score"),
        ("1 + dice:pairs", "write dice:pairs as dice_pairs"),
        ("runs/pmi", "unknown measure or run"),
    ],
)
def test_unknown_name_error_gives_remedy(text, message):
    with pytest.raises(GpmeasuresError, match=message):
        score(BIGRAMS, text)


def test_numpy_export_expands_names_for_formula_length():
    rows = make_synthetic_table(30, 3)
    formula = replace(parse("H - 2 * log_likelihood / dice_pairs"), length=3)
    namespace = {}
    exec(export(formula, "numpy"), namespace)
    np.testing.assert_allclose(namespace["measure"](rows), score(rows, formula))


def test_export_requires_length_only_for_python_modules():
    assert export("pmi * f_ab", "infix") == "pmi * f_ab"
    assert to_sympy("2 * dice", length=3) == 2 * to_sympy("dice", length=3)
    assert r"\text{pmi}" in export("pmi * f_ab", "latex")
    assert r"\text{pmi}" not in export("pmi * f_ab", "latex", length=2)
    for target in ("numpy", "sympy"):
        with pytest.raises(GpmeasuresError, match="pass `length`"):
            export("pmi * f_ab", target)


def test_unexpanded_name_is_typeset_as_text():
    assert to_latex(parse("t_score")) == r"\text{t\_score}"
    assert "<mi>t_score</mi>" in to_mathml(parse("t_score"))[0]


def test_label_similarity_is_listed_only_as_extra_terminal():
    rows = BIGRAMS.assign(label_similarity=[-1.0, 1.0])
    assert "label_similarity" not in TerminalReader().list_numeric_terminals(rows, 2)
    reader = TerminalReader(("label_similarity",))
    assert "label_similarity" in reader.list_numeric_terminals(rows, 2)


def test_missing_label_similarity_names_remedy():
    with pytest.raises(GpmeasuresError, match="evolved with `lexical`"):
        score_rows([parse("label_similarity")], BIGRAMS, TerminalReader())
