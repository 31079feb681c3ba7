import subprocess
import sys
from pathlib import Path

import pytest

from gpmeasures import count
from gpmeasures.dataset.schema import COUNT_COLUMNS, TERMINALS, is_translation_table
from gpmeasures.dataset.terminal_specs import (
    CONTEXT_STATISTICS,
    TERMINAL_SPECS,
    Requirement,
    format_logarithm,
    select_terminals,
)

CORPUS_PATH = Path(__file__).parents[2] / "samples/beekeeping.txt"


def test_registry_has_unique_names():
    assert len(TERMINALS) == len(COUNT_COLUMNS) + len(TERMINAL_SPECS)


def test_registry_describes_counted_columns():
    table = count(CORPUS_PATH, language="en", min_freq=1)
    absent = tuple(name for name in CONTEXT_STATISTICS if name not in table)
    assert absent == (*select_terminals(requires=Requirement.TAGS), "domain_similarity")
    for name in TERMINALS.keys() & set(table.columns):
        assert table[name].dtype.kind == {int: "i", float: "f"}[TERMINALS[name].dtype], name
        assert table[name].min() >= TERMINALS[name].minimum, name


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("f_ab", "ln(f_ab)"),
        ("documents", "ln(documents)"),
        ("p_first", "ln(p_first)"),
        ("f_free", "ln(1 + f_free)"),
        ("f_whole", "ln(1 + f_whole)"),
    ],
)
def test_logarithm_adds_one_only_if_minimum_is_zero(name, expected):
    assert format_logarithm(name) == expected


@pytest.mark.parametrize(
    ("columns", "expected"), [(["f_whole"], True), (["f_whole", "f_ab"], False), (["N"], False)]
)
def test_translation_table_has_f_whole_without_f_ab(columns, expected):
    assert is_translation_table(columns) is expected


def test_schema_import_loads_neither_numpy_nor_pandas():
    code = "import sys; from gpmeasures.dataset.schema import LENGTHS; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"numpy", "pandas"} & set(modules) == set()
