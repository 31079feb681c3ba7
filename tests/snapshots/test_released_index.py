"""An index that the first release built is reused when its corpus is given too."""

import os
import shutil
import warnings
from pathlib import Path

import pytest
from snapshots.inputs import DICTIONARY, RELEASED_DIRECTORY

import gpmeasures

CORPUS_MTIME_NS = 1_700_000_000 * 10**9
CLI_OPTIONS = {
    "cli_default": "--corpus corpus",
    "cli_text": "--corpus corpus --format text --encoding cp1252 --wrapped --document-per-file",
    "cli_vertical": "--corpus corpus.vrt --columns word,tag --tag-map tag_map.txt",
}
PYTHON_OPTIONS = {
    "python_default": {"corpus": "corpus"},
    "python_text": {"corpus": "corpus", "lemmas": {"boxes": "box"}, "stop_words": ["the", "a"]},
    "python_vertical": {
        "corpus": "corpus.vrt",
        "columns": ("word", "tag"),
        "tag_map": {"SUB": "NOUN", "ART": "DET"},
    },
}


@pytest.fixture(autouse=True)
def released_files(tmp_path, monkeypatch):
    """The fingerprint includes each file's mtime, which Git does not store."""
    shutil.copytree(RELEASED_DIRECTORY, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    for path in tmp_path.rglob("*"):
        os.utime(path, ns=(CORPUS_MTIME_NS, CORPUS_MTIME_NS))


def assert_not_rebuilt(index_name):
    assert Path(index_name).stat().st_mtime_ns == CORPUS_MTIME_NS
    assert Path(index_name).read_bytes() == (RELEASED_DIRECTORY / index_name).read_bytes()


@pytest.mark.parametrize("name", CLI_OPTIONS)
def test_translate_command_reuses_released_index(cli, name):
    options = ["--dictionary", DICTIONARY, "--index", f"{name}.index", *CLI_OPTIONS[name].split()]
    result = cli("translate", "yngelkasse", "--top", 1, "--quiet", *options)
    assert "brood box" in result.stdout
    assert result.stderr == ""
    assert_not_rebuilt(f"{name}.index")


@pytest.mark.parametrize("name", PYTHON_OPTIONS)
def test_translate_function_reuses_released_index(name):
    with warnings.catch_warnings(action="error", category=gpmeasures.GpmeasuresWarning):
        table = gpmeasures.translate(
            "yngelkasse", DICTIONARY, index=f"{name}.index", **PYTHON_OPTIONS[name]
        )
    assert table["translation"][0] == "brood box"
    assert_not_rebuilt(f"{name}.index")


def test_translate_rebuilds_released_index_after_corpus_change():
    Path("corpus/first.txt").touch()
    with pytest.warns(gpmeasures.GpmeasuresWarning, match="python_default.index"):
        gpmeasures.translate(
            "yngelkasse", DICTIONARY, corpus="corpus", index="python_default.index"
        )
    assert Path("python_default.index").stat().st_mtime_ns != CORPUS_MTIME_NS
