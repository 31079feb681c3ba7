# ruff: noqa: RUF001
"""Small files of each format and language, read through the command line."""

import io
from pathlib import Path

import pandas as pd
import pytest

pytestmark = pytest.mark.filterwarnings("ignore:there are no lemmas|no candidate reaches")

SAMPLES = Path(__file__).parent / "cases"


@pytest.fixture
def run_sample(cli):
    """Return a function that runs a command, given as a file name and options, on a sample."""

    def run_command(arguments, code=0):
        name, *options = arguments.split()
        if name.endswith((".xlsx", ".parquet")):
            return cli("extract", SAMPLES / name, "-m", "frequency", code=code)
        return cli("count", SAMPLES / name, "--min-freq", 1, *options, code=code)

    return run_command


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("line-spacing.pdf --language en", {"heat exchanger": 3, "heat ex": 0}),
        ("hyphenated-compound.pdf --language en", {"low-cost sensor": 3}),
        ("../documents/right-to-left.pdf", {"חדר גדול": 3, "باب كبير": 3}),
        ("wrapped-hyphen.txt --language en --wrapped", {"steam engine": 3, "steam en": 0}),
        ("superscript.html --language en", {"heart failure": 3}),
        ("windows-1250.html --encoding windows-1250", {"čelična žica": 1}),
        ("emphasis.md --language en", {"heat pump": 3}),
        ("memory.tmx --language en", {"brake fluid": 3, "tuv xml": 0, "de frein": 0}),
        ("tei.xml --language en", {"brake fluid": 3, "hi rend": 0}),
        ("records.jsonl --language en", {"brake fluid": 3, "nbrake fluid": 0}),
        ("records.tsv --language en", {"solar panel": 8}),
        (
            "spanish.txt --language es -n 2-3",
            {"contrato de trabajo": 1, "estado miembro": 1, "valor añadido": 1},
        ),
        ("french.txt --language fr", {"valeur ajoutée": 1, "état membre": 1, "personne morale": 1}),
        ("serbian.txt --language sr", {"и у": 0}),
        ("turkish.txt --language tr", {"insan hakları": 3, "ışık hızı": 3}),
        ("chinese.txt --language zh", {"太阳能": 6}),
        ("abbreviation.txt --language en --no-filter", {". alice": 1}),
        ("norm-column.vert", {"solar panel": 3}),
        ("treetagger.txt --window 3 --no-filter", {"the valve": 2, "leaks the": 0}),
        ("multiword-token.conllu -n 2-4", {"droit du travail": 1}),
        ("tiger-relations.conllu --relation verb-object", {"ziehen kreise": 1}),
        ("hidden-sheet.xlsx", {"visible row": 5, "old draft": 0}),
        ("multiindex.parquet", {"red tape": 9, "red car": 5}),
    ],
)
def test_sample_has_expected_counts(arguments, expected, run_sample):
    table = pd.read_csv(io.StringIO(run_sample(arguments).stdout), sep="\t")
    texts = table["surface" if "surface" in table else "ngram"].astype("str").str.lower()
    frequencies = table.filter(["f_ab", "f_abc", "f_abcd", "frequency"]).ffill(axis=1).iloc[:, -1]
    assert {text: frequencies[texts == text].sum() for text in expected} == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("no-deprel.conllup --relation adjective-noun", "no column DEPREL"),
        ("unknown-tagset.txt", "--tag-map"),
        ("fractional-count.xlsx", "4.125"),
    ],
)
def test_sample_is_rejected(arguments, message, run_sample):
    assert message in run_sample(arguments, code=1).stderr
