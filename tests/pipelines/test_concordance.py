from itertools import pairwise
from pathlib import Path

import openpyxl
import pytest
from corpora import format_vertical, make_documents, write_file

from gpmeasures import GpmeasuresError, GpmeasuresWarning, concordance

CONLLU_LINE = "1\ttape\ttape\tNOUN\t_\t_\t0\troot\t_\t_\n\n"


@pytest.mark.parametrize("seed", range(3))
def test_matches_equal_brute_force(seed, tmp_path):
    documents = make_documents(seed)
    path = write_file(tmp_path, format_vertical(documents), "c.vrt")
    pairs = [
        (f"{first.form} {second.form}", f"{first.lemma} {second.lemma}")
        for document in documents
        for sentence in document
        for first, second in pairwise(sentence)
    ]
    expected = [text for text, lemmas in pairs if lemmas == "red tape"]
    assert list(concordance(path, "RED tapes")["match"]) == expected
    exact_matches = concordance(path, "red tapes", exact=True)["match"]
    assert list(exact_matches) == [text for text in expected if text.endswith("tapes")]


def test_language_adds_inflected_forms(tmp_path):
    path = write_file(tmp_path, "The mice ran. A mouse runs, and hides.")
    assert list(concordance(path, "mouse")["match"]) == ["mouse"]
    lines = concordance(path, "mouse running", language="en", context=2)
    assert lines.to_numpy().tolist() == [
        [str(path), "The", "mice ran", ". A"],
        [str(path), ". A", "mouse runs", ", and"],
    ]


def test_tagging_error_does_not_add_the_forms_of_another_lemma(tmp_path):
    text = "saws\tNOUN\tsaw\n" * 2 + "saws\tVERB\tsee\nsaw\tNOUN\tsaw\nseen\tVERB\tsee\n"
    lines = concordance(write_file(tmp_path, text, "c.vrt"), "saws", columns="word,tag,lemma")
    assert list(lines["match"]) == ["saws", "saws", "saws", "saw"]


@pytest.mark.parametrize("options", [{}, {"wrapped": True}], ids=str)
def test_document_names_locate_matches(options, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {
        "a.txt": "tape",
        "b.txt": "",
        "c.txt": "tape",
        "d.txt": "\nred\ntape\n \n\nred\n\ntape\n",
        "e.jsonl": '{"text": ""}\n{"text": "tape"}\n{"text": ""}\n{"text": "red\\n\\ntape"}\n',
        "f.html": "<p>tape</p><p>tape</p>",
    }
    for name, text in files.items():
        Path(name).write_text(text)
    paragraphs = ["d.txt"] * 2 if options else ["d.txt:2", "d.txt:8"]
    expected = ["a.txt", "c.txt", *paragraphs, "e.jsonl#2", "e.jsonl#4", "f.html", "f.html"]
    assert list(concordance(list(files), "tape", **options)["document"]) == expected


def test_document_names_use_annotated_ids(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sentence = "<s>\ntape\tNOUN\ttape\n</s>\n"
    Path("a.vrt").write_text(
        f'<doc id="R&amp;D">\n<text>\n{sentence}</text>\n</doc>\n<doc>\n{sentence}</doc>\n'
    )
    Path("b.conllu").write_text(f"# newdoc id = x 1\n{CONLLU_LINE}# newdoc\n{CONLLU_LINE}")
    expected = ["a.vrt#R&D", "a.vrt:9", "b.conllu#x 1", "b.conllu:5"]
    assert list(concordance(["a.vrt", "b.conllu"], "tape")["document"]) == expected


def test_absent_query_warns_and_invalid_arguments_raise(tmp_path):
    path = write_file(tmp_path, "red tape")
    with pytest.warns(GpmeasuresWarning, match="does not occur"):
        lines = concordance(path, "tape red")
    assert (list(lines), len(lines)) == (["document", "left", "match", "right"], 0)
    with pytest.raises(GpmeasuresError, match="`query` must be a word or phrase"):
        concordance(path, " ")
    with pytest.raises(GpmeasuresError, match="`context` must be at least 0"):
        concordance(path, "red", context=-1)


def test_commands_read_saved_index_and_project(cli):
    Path("c.txt").write_text("The mice ran.\nA mouse runs.\n" * 3)
    Path("project").mkdir()
    Path("project/labels.sqlite").touch()
    assert "has no corpus index" in cli("concordance", "project", "--query=a", code=1).output
    cli("count", "c.txt", "--language=en", "--counts-only", "--save-index=saved.index")
    Path("saved.index").rename("project/corpus.index")
    for arguments in (["concordance", "--query=mouse"], ["collocates", "--node=mouse"]):
        expected = cli(*arguments, "c.txt", "--language=en").stdout
        assert "run" in expected
        assert cli(*arguments, "project").stdout == expected
        assert cli(*arguments, "project/corpus.index", "--language=en").stdout == expected
        assert "cannot be changed" in cli(*arguments, "project", "--language=de", code=1).output


def test_spreadsheet_output_contains_no_formula(cli):
    Path("c.txt").write_text("=SUM(A1) tape @home")
    for name in ("lines.csv", "lines.xlsx"):
        cli("concordance", "c.txt", "--query=tape", "-o", name)
    assert Path("lines.csv").read_text("utf-8-sig").split()[1] == "c.txt,'=SUM(A1),tape,'@home"
    cell = openpyxl.load_workbook("lines.xlsx").active["B2"]
    assert (cell.value, cell.data_type) == ("=SUM(A1)", "s")


@pytest.mark.filterwarnings("ignore:skipped outputs")
@pytest.mark.parametrize("suffix", ["tsv", "csv", "xlsx"])
@pytest.mark.parametrize("option", ["concordance --query", "collocates --node"])
def test_output_is_replaceable_and_is_not_read_as_corpus(option, suffix, cli):
    Path("texts").mkdir()
    Path("texts/c.txt").write_text("red tape grows\n" * 3)
    arguments = [*option.split(), "tape", "texts", "--format=text"]
    expected = cli(*arguments).stdout
    Path("texts/redirected.txt").write_text(expected)
    cli(*option.split(), "red", "texts", "-o", f"texts/output.{suffix}")
    cli(*arguments, "-o", f"texts/output.{suffix}")
    assert cli(*arguments).stdout == expected


def test_edited_concordance_is_not_replaced(cli):
    Path("c.txt").write_text("red tape grows")
    cli("concordance", "c.txt", "--query=tape", "-o", "lines.tsv")
    Path("lines.tsv").write_text(Path("lines.tsv").read_text().replace("grows", "grows (checked)"))
    result = cli("concordance", "c.txt", "--query=tape", "-o", "lines.tsv", code=1)
    assert "--overwrite" in result.output
