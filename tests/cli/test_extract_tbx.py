import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

import gpmeasures

CORPUS = Path(__file__).parents[2] / "samples" / "beekeeping.txt"


def read_terms(path):
    return [term.text for term in ElementTree.parse(path).iterfind(".//tig[1]/term")]


@pytest.mark.filterwarnings("always:skipped outputs")
def test_output_in_the_corpus_directory_is_not_counted_and_edits_are_protected(cli):
    Path("texts").mkdir()
    shutil.copy(CORPUS, "texts")
    path = Path("texts/terms.tbx")
    arguments = ["extract", "texts", "--language", "en", "--format", "text", "-m", "pmi"]
    expected = gpmeasures.extract(CORPUS, "pmi", language="en").surface.tolist()
    for _ in range(2):
        cli(*arguments, "-o", path)
        assert read_terms(path) == expected
    path.write_text(path.read_text().replace("nectar", "pollen"))
    assert "--overwrite" in cli(*arguments, "-o", path, code=1).output
    cli(*arguments, "-o", path, "--overwrite")
    assert read_terms(path) == expected


def test_a_table_supplies_its_recorded_language(cli):
    cli("count", CORPUS, "--language", "en", "-o", "candidates.tsv")
    cli("extract", "candidates.tsv", "-m", "pmi", "-o", "terms.tbx")
    assert '<langSet xml:lang="en">' in Path("terms.tbx").read_text()


@pytest.mark.parametrize(("output", "message"), [("a.tbx", "pass --language"), ("a.xml", ".tbx")])
def test_errors_precede_counting(cli, monkeypatch, output, message):
    monkeypatch.setattr(gpmeasures, "extract", lambda *_, **__: pytest.fail("extract was called"))
    assert message in cli("extract", CORPUS, "-m", "pmi", "-o", output, code=1).output
