import pytest
from corpora import write_file

from gpmeasures.compounds.dictionary import Dictionary, Gloss, Glossary
from gpmeasures.compounds.splitter import Splitter
from gpmeasures.compounds.templates import FIRST, LAST


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("d.tsv", "konge\tking\nkrabbe\tcrab\nnull\tnan\n"),
        (
            "d.txt",
            "\ufeffWords\r\n\r\nTarget\tSource\r\nKing\tKonge\r\ncrab\tkrabbe\tx\r\nnan\tnull",
        ),
        ("d.csv", "source;target\nkonge;king\n;\nkrabbe; crab \nnull;nan\nhår;\n".encode("utf-16")),
    ],
)
def test_dictionary_reads_all_file_formats(tmp_path, name, content):
    entries = Dictionary(write_file(tmp_path, content, name)).entries
    assert entries == {"konge": ["king"], "krabbe": ["crab"], "null": ["nan"]}


def test_glossary_counts_entries_and_usages_in_compounds():
    dictionary = Dictionary(
        {
            "konge": ["king", "king of", "very high king"],
            "krone": "crown",
            "topp": "crown",
            "kongekrone": ["royal crown", "diadem of the king"],
        }
    )
    glossary = Glossary(dictionary, Splitter(dictionary.entries))
    # konge has 3 entries, of which 2 are no glosses, and 2 usages.
    assert glossary.get_glosses("konge", FIRST) == [
        Gloss("king", 1, 1, 3, usage_count=1, probability=2 / 5),
        Gloss("royal", 0, 0, 3, usage_count=1, probability=1 / 5),
    ]
    assert glossary.get_glosses("krone", LAST) == [
        Gloss("crown", 1, 2, 1, usage_count=1, probability=0.6667),
        Gloss("diadem", 0, 0, 1, usage_count=1, probability=0.3333),
    ]
