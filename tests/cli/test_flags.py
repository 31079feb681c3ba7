from pathlib import Path

import pytest

from gpmeasures.cli import main
from gpmeasures.cli.flags import replace_parameter_names


@pytest.mark.parametrize(
    ("command", "message", "expected"),
    [
        ("evolve", "`labels` `classic_seeds` `test`", "--labels --no-seeds --no-test"),
        ("evolve", "`terminals` `seed_formulas`", "--terminal --seed-formula"),
        ("evolve", "`output` `max_size`", "--output --max-size"),
        ("evolve", "`test=False` `resume=True`", "--no-test --resume"),
        ("evolve", "`resume=False`", "no --resume"),
        ("evolve", '`verdicts="da/ne"` `terminals=["x"]`', "--verdicts da/ne --terminal x"),
        ("count", "`n` `patterns` `relations`", "--length --pattern --relation"),
        ("count", '`patterns="ADJ NOUN"`', '--pattern "ADJ NOUN"'),
        ("count", "`corpus`", "CORPUS"),
        ("translate", "`corpus`", "--corpus"),
        ("compare", "`test=False` `spacy` `formulas`", "--no-test --spacy --formula"),
        ("sweep", "`population` `jobs`", "`population` --jobs"),
        ("count", "`gpmeasures measures` `f_ab` labels", "`gpmeasures measures` `f_ab` labels"),
    ],
)
def test_parameter_names_become_flags(command, message, expected):
    assert replace_parameter_names(message, main, command) == expected


def test_error_names_flags(cli):
    Path("c.txt").write_text("red tape")
    result = cli("count", "c.txt", "--pattern", "ADJ NOUN", "--no-filter", code=1)
    assert result.stderr == "Error: pass either --pattern or --no-filter, not both\n"


@pytest.mark.filterwarnings("default::gpmeasures.GpmeasuresWarning")
def test_warning_names_flags(cli):
    Path("c.txt").write_text("red tape grows\nold hat fits\n" * 3)
    assert "with no --space, one is built" in cli("extract", "c.txt", "-m", "sim_add").stderr
