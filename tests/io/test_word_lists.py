import unicodedata

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gpmeasures import GpmeasuresError, write_table
from gpmeasures.compounds.dictionary import Dictionary
from gpmeasures.io import excel
from gpmeasures.io.annotations import AnnotationParser
from gpmeasures.io.word_lists import read_entries, read_pairs, read_words

ROWS = [("novčana kazna", "1.5"), ("café noir", "4"), ("d'état null", "2.25")]

SAVE_OPTIONS = st.fixed_dictionaries(
    {
        "separator": st.sampled_from("\t;"),
        "suffix": st.sampled_from([".csv", ".tsv", ".txt"]),
        "line_end": st.sampled_from(["\n", "\r\n"]),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
        "form": st.sampled_from(["NFC", "NFD"]),
        "title": st.sampled_from(["", "My list, second draft\n\n"]),
        "uppercase": st.booleans(),
        "gaps": st.booleans(),
    }
)


def write_list(directory, header, rows, options):
    header = [f" {name.upper()} " if options["uppercase"] else name for name in header]
    separator = options["separator"]
    lines = [separator.join(row) for row in (header, *rows)]
    gap = separator * (len(header) - 1) + "\n" if options["gaps"] else ""
    text = options["title"] + "".join(f"{line}\n{gap}" for line in lines)
    text = text.replace(".", ",") if separator == ";" else text
    path = directory / f"list{options['suffix']}"
    text = unicodedata.normalize(options["form"], text).replace("\n", options["line_end"])
    path.write_bytes(text.encode(options["encoding"]))
    return path


@settings(max_examples=60)
@given(SAVE_OPTIONS)
def test_list_readers_accept_saved_variants(tmp_path_factory, options):
    directory, words = tmp_path_factory.mktemp("lists"), [word for word, _ in ROWS]
    for first in ("ngram", "term"):
        sheet = AnnotationParser().read_sheet(
            write_list(directory, [first, "rating"], ROWS, options)
        )
        assert sheet.to_numpy().tolist() == [[word, float(rating)] for word, rating in ROWS]
    lexicon = write_list(directory, ["ngram"], [[word] for word in words], options)
    assert read_entries(lexicon).ngram.tolist() == words
    pairs = write_list(directory, ["source", "target"], [word.split() for word in words], options)
    assert Dictionary(pairs).entries == {word.split()[0]: word.split()[1:] for word in words}


def test_read_entries_keeps_commas_in_terms(tmp_path):
    (tmp_path / "l.txt").write_text("salt, pepper\nred, white\n")
    assert read_entries(tmp_path / "l.txt").ngram.tolist() == ["salt, pepper", "red, white"]


def test_read_words_accepts_workbook(tmp_path):
    write_table(pd.DataFrame({"the": ["of", "null"]}), tmp_path / "stop.xlsx")
    assert read_words(tmp_path / "stop.xlsx") == ("the", "of", "null")


def test_read_pairs_distinguishes_hash_tag_from_comment(tmp_path):
    (tmp_path / "tags.tsv").write_text("# Tags of my corpus\n#\tSYM\nADJA\tADJ\n")
    assert read_pairs(tmp_path / "tags.tsv") == {"#": "SYM", "ADJA": "ADJ"}


def test_read_entries_rejects_too_many_columns(tmp_path):
    (tmp_path / "l.txt").write_text("a\t" * 5000)
    with pytest.raises(GpmeasuresError, match="the limit is 1,000"):
        read_entries(tmp_path / "l.txt")


def test_write_table_rejects_too_many_xlsx_rows(tmp_path):
    with pytest.raises(GpmeasuresError, match="xlsx holds 1,048,575 rows"):
        write_table(pd.DataFrame({"f_a": range(excel.MAX_ROWS + 1)}), tmp_path / "t.xlsx")
    assert list(tmp_path.iterdir()) == []
