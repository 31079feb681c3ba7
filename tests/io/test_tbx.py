"""TBX export, against the content model of TBX-Basic (ISO 30042:2008)."""

import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpmeasures
from gpmeasures import GpmeasuresError
from gpmeasures.io.provenance import set_counting_options

CORPUS = Path(__file__).parents[2] / "samples" / "beekeeping.txt"
XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
#: The sequences of children that the specification permits, without the unused elements.
CONTENT_MODELS = {
    "martif": "martifHeader text ",
    "martifHeader": "fileDesc (encodingDesc )?",
    "fileDesc": "(sourceDesc )+",
    "sourceDesc": "(p )+",
    "encodingDesc": "(p )+",
    "text": "body ",
    "body": "(termEntry )+",
    "termEntry": "(note )*(langSet )+",
    "langSet": "(tig )+",
    "tig": "term (termNote )*(descrip )*",
}


def make_glossary(language="en", **columns):
    return set_counting_options(pd.DataFrame(columns), {"language": language})


def parse_tbx(path):
    root = ElementTree.parse(path).getroot()
    for element in root.iter():
        children = "".join(f"{child.tag} " for child in element)
        assert re.fullmatch(CONTENT_MODELS.get(element.tag, ""), children)
    return root


def list_texts(element, path):
    return [item.text for item in element.iterfind(path)]


def test_entries_have_term_variants_context_and_note(tmp_path):
    table = make_glossary(
        "pt_BR",
        ngram=["abelha rainha", "mel"],
        surface=["abelha-rainha", None],
        variants=["abelhas rainhas | abelha-rainha | Abelha Rainha", None],
        example=["A abelha-rainha voa.", None],
        f_a=[9, 1234567],
        f_b=[5, None],
        f_ab=[3, None],
        score=[1 / 3, np.nan],
    )
    gpmeasures.write_table(table, tmp_path / "terms.TBX")
    root = parse_tbx(tmp_path / "terms.TBX")
    first, second = root.iter("termEntry")
    assert root.get("type") == "TBX-Basic"
    assert first.get("id") != second.get("id")
    assert root.get(XML_LANG) == first.find("langSet").get(XML_LANG) == "pt-BR"
    assert list_texts(first, ".//term") == ["abelha-rainha", "abelhas rainhas", "Abelha Rainha"]
    term_types = [item.findtext("termNote[@type='termType']") for item in first.iter("tig")]
    assert term_types == [None, "variant", "variant"]
    assert list_texts(root, ".//tig[1]/descrip[@type='context']") == ["A abelha-rainha voa."]
    assert list_texts(second, ".//term") == ["mel"]
    assert list_texts(root, ".//note") == ["frequency: 3; score: 0.333333", "frequency: 1234567"]


@given(st.text(st.characters(exclude_categories=["Cc", "Cs", "Cn"]) | st.sampled_from("<>&\"']")))
def test_text_is_preserved(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("tbx") / "terms.tbx"
    text = f"<hi>&amp;{text}]]>"
    gpmeasures.write_table(make_glossary(text.replace("_", ""), ngram=[text], example=[text]), path)
    root = parse_tbx(path)
    assert root.findtext(".//term") == root.findtext(".//descrip") == text


def test_forbidden_characters_are_replaced(tmp_path):
    gpmeasures.write_table(make_glossary(ngram=["a\x0cb\x00c\uffff\U0001f41d"]), tmp_path / "a.tbx")
    assert parse_tbx(tmp_path / "a.tbx").findtext(".//term") == "a b\ufffdc\ufffd\U0001f41d"


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pd.DataFrame({"ngram": ["bee"]}), "pass `language`"),
        (make_glossary(ngram=[]), "no rows"),
        (make_glossary(ngram=["bee", " "]), "row 1.*needs a term"),
        (make_glossary(score=[1]), "table of terms"),
        (make_glossary(ngram=["bee"], f_whole=[1]), "table of terms"),
    ],
)
def test_an_unsuitable_table_is_an_error(tmp_path, table, message):
    with pytest.raises(GpmeasuresError, match=message):
        gpmeasures.write_table(table, tmp_path / "terms.tbx")
    assert not (tmp_path / "terms.tbx").exists()


def test_only_an_unchanged_output_is_replaced(tmp_path):
    path = tmp_path / "terms.tbx"
    gpmeasures.write_table(make_glossary(ngram=["bee"]), path)
    gpmeasures.write_table(make_glossary(ngram=["hive"]), path)
    path.write_text(path.read_text().replace("hive", "beehive"))
    with pytest.raises(GpmeasuresError, match="edits or judgements"):
        gpmeasures.write_table(make_glossary(ngram=["bee"]), path)
    assert parse_tbx(path).findtext(".//term") == "beehive"
    gpmeasures.write_table(make_glossary(ngram=["bee"]), path, overwrite=True)
    assert parse_tbx(path).findtext(".//term") == "bee"


@pytest.mark.parametrize("command", ["count", "sample"])
def test_other_commands_refuse_tbx(cli, sample, command):
    gpmeasures.write_table(sample[:300], "candidates.tsv")
    source = CORPUS if command == "count" else "candidates.tsv"
    assert "only extract writes TBX" in cli(command, source, "-o", "terms.tbx", code=1).output
