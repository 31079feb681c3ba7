from functools import partial

import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import make_formula_strategy
from tables import FAST_SETTINGS, make_synthetic_table

from gpmeasures import (
    GpmeasuresError,
    catalogue,
    classic,
    evolve,
    export,
    inspect,
    parse,
    plot_tree,
    score,
    to_sympy,
)
from gpmeasures.formula.operators import OPERATORS

TABLE = make_synthetic_table(30, 3).assign(
    E=2.5, S=-1.0, ln=0.0, part1=4.0, **{"lambda": 3.0, "am.MI": 0.5}
)
EXTRA = ("E", "S", "lambda", "ln", "part1", "am.MI")
RESERVED_NAMES_FORMULA = "N * E + S / lambda - ln(ln) + am.MI / ln + if(S, part1, 2)"


def load_exported_measure(source):
    namespace = {}
    exec(source, namespace)
    return namespace["measure"]


def evaluate_sympy(expression):
    columns = dict(TABLE) | {"ln_": TABLE.ln}
    columns |= {f"stop_{word}": TABLE[f"pos_{word}"] == "ADP" for word in "abc"}
    columns["pos_a_is_NOUN"] = TABLE.pos_a == "NOUN"
    symbols = list(expression.free_symbols)
    values = [columns[symbol.name].to_numpy(float) for symbol in symbols]
    with np.errstate(all="ignore"):
        return np.broadcast_to(sympy.lambdify(symbols, expression, "numpy")(*values), len(TABLE))


def make_export_strategy(symbols):
    numbers = st.sampled_from([0, 1, -2, 0.5, -82.5, 1e-05])
    return make_formula_strategy(symbols, numbers, conditions=("stop_b", "pos_a == NOUN"))


@given(make_export_strategy(tuple(OPERATORS)))
def test_numpy_export_matches_scores(formula):
    exported = load_exported_measure(export(formula, "numpy"))(TABLE)
    np.testing.assert_allclose(exported, score(TABLE, formula), rtol=1e-9)


@settings(max_examples=40)
@given(make_export_strategy(tuple(symbol for symbol in OPERATORS if symbol != "^")))
def test_sympy_export_matches_scores(formula):
    for expression in (to_sympy(formula), load_exported_measure(export(formula, "sympy"))):
        np.testing.assert_allclose(evaluate_sympy(expression), score(TABLE, formula), 1e-7, 1e-7)


@pytest.mark.parametrize("name", [name for name in catalogue(3) if ":" not in name])
def test_classic_measures_export(name):
    formula = classic(name, 3)
    expected = score(TABLE, formula)
    np.testing.assert_allclose(
        load_exported_measure(export(formula, "numpy"))(TABLE), expected, rtol=1e-9
    )
    np.testing.assert_allclose(evaluate_sympy(to_sympy(formula)), expected, rtol=1e-6)


def test_reserved_names_stay_terminals():
    text = RESERVED_NAMES_FORMULA + " + ln(" + " + ".join(["f_a * part1"] * 9) + ")"
    expected = score(TABLE, text, terminals=EXTRA)
    np.testing.assert_allclose(load_exported_measure(export(text, "numpy"))(TABLE), expected)
    np.testing.assert_allclose(
        evaluate_sympy(load_exported_measure(export(text, "sympy"))), expected
    )
    np.testing.assert_allclose(evaluate_sympy(to_sympy(text)), expected)


def test_sympy_export_omits_unneeded_guards():
    assert str(to_sympy(classic("pmi"))) == "log(N*f_ab/(f_a*f_b))"


def test_numpy_export_is_standalone_and_embeds_stop_words():
    source = export("if(stop_a, 1, 0)", "numpy", stop_words=["W1", "it's"])
    assert "gpmeasures" not in source
    assert list(load_exported_measure(source)({"ngram": ["w0 x", "w1 x", "It's x"]})) == [0, 1, 1]


def test_numpy_export_handles_maximum_depth():
    formula = parse("sqrt(1 + " * 999 + "f_a" + ")" * 999)
    np.testing.assert_allclose(
        load_exported_measure(export(formula, "numpy"))(TABLE), score(TABLE, formula)
    )


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("ln(f_ab * N / f_a)", r"\ln\left|\frac{f_{ab} \cdot N}{f_{a}}\right|"),
        ("(E - S) * lambda", r"\left(E - S\right) \cdot \text{lambda}"),
        ("(f_a / 2)^(1 + N)", r"{\left(\frac{f_{a}}{2}\right)}^{1 + N}"),
        ("1e-05 - my_x", r"1 \cdot 10^{-5} - \text{my\_x}"),
        ("N - -2", r"N - \left(-2\right)"),
        (
            "2 * if(pos_b == 'PRP$', 1, 0)",
            r"2 \cdot \left(\begin{cases} 1 & \text{if } \text{pos}_{b} = \text{PRP\$} "
            r"\\ 0 & \text{otherwise} \end{cases}\right)",
        ),
    ],
)
def test_latex_export_matches_expected_text(text, latex):
    assert export(text, "latex") == latex


def get_tree_labels(source, **options):
    return [text.get_text() for text in plot_tree(source, **options).axes[0].texts]


FORMULA_CONSUMERS = [partial(export, to="latex"), to_sympy, get_tree_labels]


@pytest.mark.parametrize("convert", FORMULA_CONSUMERS)
def test_formula_sources_give_equal_results(convert, run, run_directory):
    expected = convert(run.formula)
    entry = run.outcome().chosen()
    assert convert(entry.text, length=3) == expected
    for source in (entry, run, run_directory, str(run_directory), inspect(run)):
        assert convert(source) == expected


def test_length_selects_formula_of_run():
    tables = [
        make_synthetic_table(100, 2),
        make_synthetic_table(100, 3, rule=lambda table: table.f_c),
    ]
    run = evolve(pd.concat(tables, ignore_index=True), test=False, **FAST_SETTINGS)
    for convert in FORMULA_CONSUMERS:
        assert convert(run, length=3) == convert(run.outcome(3).chosen().formula)
        assert convert(run, length=2) != convert(run, length=3)
        with pytest.raises(GpmeasuresError, match="length"):
            convert(run)


@pytest.mark.parametrize("convert", FORMULA_CONSUMERS)
def test_invalid_formula_source_is_reported(convert, tmp_path):
    for source in (None, 3, ["f_a"], TABLE.assign(formula=1)):
        with pytest.raises(GpmeasuresError, match=f"^formula must .* not {type(source).__name__}$"):
            convert(source)
    for path in (tmp_path, str(tmp_path), tmp_path / "missing"):
        with pytest.raises(GpmeasuresError, match="is not a run"):
            convert(path)


def test_numpy_export_defaults_to_stop_words_of_run():
    table = make_synthetic_table(200)
    table["label"] = (table.index % 2).astype(int)
    stop_words = [f"w{index}" for index in range(0, 200, 2)]
    seed_formulas = ["if(stop_a, 0, 1)"]
    run = evolve(
        table, stop_words=stop_words, seed_formulas=seed_formulas, test=False, **FAST_SETTINGS
    )
    assert "stop_a" in run.formula.terminals
    for options in ({}, {"stop_words": None}):
        exported = load_exported_measure(export(run, "numpy", **options))
        np.testing.assert_allclose(exported(table), score(table, run))
    assert "in {'the'}" in export(run, "numpy", stop_words="The")
    with pytest.raises(GpmeasuresError, match=r"^`stop_words` must .* not int$"):
        export(run, "numpy", stop_words=3)


@pytest.mark.parametrize("convert", FORMULA_CONSUMERS)
@pytest.mark.parametrize("text", ["my-run", "runs/missing"])
def test_missing_run_directory_is_not_parsed_as_formula(convert, text):
    with pytest.raises(GpmeasuresError, match=f"unknown measure or run {text}"):
        convert(text)


def test_export_accepts_classic_names_and_custom_columns():
    assert export("log-likelihood", "infix") == str(classic("log-likelihood"))
    assert export("dice", "infix", length=3) == str(classic("dice", 3))
    assert export("x / y", "infix") == "x / y"
    assert export("f_ab/N", "infix") == "f_ab / N"


def test_numpy_export_reads_stop_words_from_file(tmp_path):
    path = tmp_path / "stop.txt"
    path.write_text("The\n")
    for source in (path, str(path)):
        assert "in {'the'}" in export("if(stop_a, 0, 1)", "numpy", stop_words=source)
