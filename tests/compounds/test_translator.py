import warnings
from pathlib import Path

import pandas as pd
import pytest

from gpmeasures import GpmeasuresWarning, translate
from gpmeasures.compounds import translator

TRANSLATE_COMMAND = ("translate", "--dictionary", "d.tsv", "--index", "t.index")


@pytest.fixture
def compounds_result(corpus, cli):
    """Run `compounds`, which writes t.xlsx and t.index."""
    warnings.simplefilter("always", GpmeasuresWarning)
    Path("d.tsv").write_text("konge\tking\nkrabbe\tcrab\n")
    Path("gold.tsv").write_text(
        "compound\ttranslation\tfold\nkongekrabbe\tking crab\t2\nukjent\tunknown\t0\n"
    )
    options = ["--dictionary", "d.tsv", "--corpus", corpus, "--gold", "gold.tsv"]
    return cli("compounds", *options, "-o", "t.xlsx")


def test_untranslatable_word_has_note_and_no_score(corpus, dictionary):
    words = ["xyzzy", "kongeørn", "snø+krabbe", "Due+s+FLOKK"]
    best = translate(words, dictionary, corpus=corpus, top=1)
    assert best.note.tolist() == [
        "cannot be split into two words of the dictionary",
        "cannot be split: its part ørn is not in the dictionary",
        "its part snø is not in the dictionary",
        "",
    ]
    assert best.score.isna().tolist() == [True, True, True, False]


def test_batch_without_splits_has_empty_translation(corpus, dictionary):
    assert translate("xyzzy", dictionary, corpus=corpus).translation.tolist() == [""]


def test_batch_size_does_not_affect_result(corpus, dictionary, monkeypatch):
    words = ["kongekrabbe", "luftstrøm", "dueflokk"]
    expected = translate(words, dictionary, corpus=corpus)
    monkeypatch.setattr(translator, "_BATCH_SIZE", 2)
    pd.testing.assert_frame_equal(translate(words, dictionary, corpus=corpus), expected)


def test_custom_split_replaces_automatic_splits(corpus, dictionary):
    splits = {"royalkrabbe": "konge + krabbe"}
    best = translate("royalkrabbe", dictionary, corpus=corpus, splits=splits)
    assert best.translation[0] == "king crab"


def test_compounds_command_writes_labelled_table(compounds_result, cli):
    assert "count as wrong: ukjent" in compounds_result.stderr
    assert "among those of 1" in compounds_result.stderr
    lines = cli("extract", "t.xlsx", "-m", "ctq-s", "--top", 1).stdout.splitlines()
    assert [line.split("\t")[:4] for line in lines[1:]] == [
        ["kongekrabbe", "king crab", "1", "2"],
        ["ukjent", "", "0", "0"],
    ]


def test_translate_command_prints_translations_and_notes(compounds_result, cli):
    lines = cli(*TRANSLATE_COMMAND, "--file", "gold.tsv").stdout.splitlines()
    assert lines[1].split()[:7] == ["kongekrabbe", "1", "king", "crab", "konge+krabbe", "E1", "E2"]
    assert "cannot be split" in lines[-1]
    assert "cannot be split" in cli(*TRANSLATE_COMMAND, "ukjent", code=1).stdout


def test_translate_command_validates_measure(compounds_result, cli):
    command = (*TRANSLATE_COMMAND, "kongekrabbe", "-m")
    assert "translations do not have" in cli(*command, "pmi", code=1).stderr
    assert "--fit" in cli(*command, "maxent", code=1).stderr
    assert "king crab" in cli(*command, "maxent", "--fit", "t.xlsx", "--top", 1).stdout


@pytest.mark.parametrize(
    ("content", "message"),
    [("konge king\n", "two columns are needed"), ("konge\tking\n", "--corpus, or its --index")],
)
def test_translate_command_rejects_incomplete_input(cli, content, message):
    Path("d.tsv").write_text(content)
    assert message in cli("translate", "x", "--dictionary", "d.tsv", code=1).stderr
