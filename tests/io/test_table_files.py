import gzip
import unicodedata

import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from gpmeasures import GpmeasuresError, read_table, write_table
from gpmeasures.io.delimited import MAX_HEADER_ROWS, find_header_row
from gpmeasures.io.word_lists import read_words

CLEAN = (
    "ngram\tlabel\tpos_a\tf_a\tf_b\tf_ab\tN\n"
    "novčana kazna\t1\tADJ\t1200\t30\t7\t1000000\n"
    "red tape\t0\tADJ\t40\t9\t3\t1000000\n"
)
WORDS = ["null", "nan", "None", "NA", "007", "=sum", "'=sum", "{=A1}", "-1-2", "@a", '"', "a,b;c"]


def write_file(tmp_path, content, name="table.tsv"):
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\t", ","),
        CLEAN.replace("\t", ", "),
        CLEAN.replace("\t", ";").replace("1000000", "1.000.000").replace("1200", "1.200"),
        CLEAN.replace("1200", "1,200"),
        CLEAN.replace("1200", "1200,0").replace("1000000", "1e+06"),
        CLEAN.replace("\t1\t", "\tTRUE\t").replace("\t0\t", "\tno\t"),
        CLEAN.replace("ngram\tlabel\tpos_a", " N-gram \tLabel\tPOS A").replace("ADJ", "adj"),
        CLEAN.replace("f_a\tf_b\tf_ab", "f1\tf2\tf"),
        CLEAN.replace("\n", "\t\n"),
        CLEAN.replace("red tape", " red\u00a0 tape "),
        CLEAN.replace("ngram", '"ngram"').replace("red tape", '"red tape"'),
        'My "table, of 2026\n\n' + CLEAN.replace("\nred", "\n\n\t\t\nred") + "\n",
        unicodedata.normalize("NFD", CLEAN),
    ],
    ids=range(18),
)
def test_read_table_accepts_saved_variants(tmp_path, content):
    expected = read_table(write_file(tmp_path, CLEAN))
    assert expected.iloc[0].tolist() == ["novčana kazna", 1, "ADJ", 1200, 30, 7, 1_000_000]
    assert_frame_equal(read_table(write_file(tmp_path, content)), expected)


def test_read_table_requires_explicit_legacy_encoding(tmp_path):
    path = write_file(tmp_path, CLEAN.encode("cp1250"))
    with pytest.raises(GpmeasuresError, match=r"line 2 is not utf-8 .*encoding"):
        read_table(path)
    assert read_table(path, "windows-1250").ngram[0] == "novčana kazna"


def test_read_table_accepts_ucs_format(tmp_path):
    text = "# f, N\n##:: size = 1\nid\tl1\tl2\tb.TP\tf\tf1\tf2\tN\n1\tNew York\t#\t1\t2\t3\t4\t99\n"
    table = read_table(write_file(tmp_path, gzip.compress(text.encode()), "pairs.ds.gz"))
    assert table[["ngram", "label", "f_ab", "f_a"]].iloc[0].tolist() == ["New_York #", 1, 2, 3]


@pytest.mark.parametrize("suffix", [".tsv", ".csv", ".xlsx", ".parquet"])
def test_write_table_round_trips_text(tmp_path, suffix):
    table = pd.DataFrame({"ngram": WORDS, "note": WORDS, "f_a": 5, "f_b": 5, "f_ab": 2, "N": 99})
    write_table(table, tmp_path / f"table{suffix}")
    assert_frame_equal(read_table(tmp_path / f"table{suffix}"), table)


def test_write_table_escapes_spreadsheet_formulas(tmp_path):
    table = pd.DataFrame({"=head": ["=1+1", "{=A1}", "-x"], "score": [-1.5, 2, None]})
    write_table(table, tmp_path / "out.csv")
    write_table(table, tmp_path / "out.xlsx")
    lines = (tmp_path / "out.csv").read_text("utf-8-sig").splitlines()
    assert lines == ["'=head,score", "'=1+1,-1.5", "{=A1},2.0", "'-x,"]
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert [cell.data_type for cell in sheet["A"]] == ["s"] * 4
    assert [cell.value for cell in sheet["B"]] == ["score", -1.5, 2, None]


def test_write_table_preserves_existing_file_on_failure(tmp_path):
    path = write_file(tmp_path, CLEAN)
    with pytest.raises(GpmeasuresError, match="holds a tab"):
        write_table(pd.DataFrame({"example": ["a\tb"]}), path)
    assert [file.read_text("utf-8") for file in tmp_path.iterdir()] == [CLEAN]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\t9\t3\t", "\t9\t10\t", r"line 4 \(red tape\): f_ab = 10 exceeds f_b = 9"),
        ("\t40\t", "\t-40\t", r"line 4 \(red tape\): f_a is -40, but a count cannot be negative"),
        ("\t40\t", "\t40.5\t", "line 4 .* a count is a whole number"),
        ("\t40\t", "\t\t", "line 4 .* f_a is empty"),
        ("\t40\t", "\tmany\t", "line 4 .* f_a is 'many', which is not a number"),
        ("\t40\t", "\tyes\t", "line 4 .* not a number"),
        ("\t40\t", "\t1e30\t", "line 4 .* the limit for a count"),
        ("3\t1000000", "3\t20", "line 4 .* f_a = 40 exceeds N = 20"),
        ("3\t1000000", "3\t41", "line 4 .* do not fit in N = 41"),
        ("\t40\t", "\t40\t1\t", "Expected 7 fields in line 4, saw 8"),
        ("pos_a", "f_a", "2 columns named f_a"),
        ("\t", " ", "found no header"),
        (CLEAN, "", "found no header"),
        (CLEAN.partition("\n")[2], "", "no rows"),
    ],
    ids=range(14),
)
def test_read_table_reports_line_of_invalid_row(tmp_path, old, new, message):
    with pytest.raises(GpmeasuresError, match=f"table.tsv: .*{message}"):
        read_table(write_file(tmp_path, "Title\n" + CLEAN.replace(old, new)))


@pytest.mark.parametrize("name", ["t.parquet", "t.xlsx", "t.tsv.gz", "t.tsv.xz", "t.tsv.bz2"])
def test_read_table_names_damaged_file(tmp_path, name):
    with pytest.raises(GpmeasuresError, match=name):
        read_table(write_file(tmp_path, CLEAN, name))


def test_read_table_skips_cover_worksheet_and_title(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes"])
    sheet = workbook.create_sheet()
    for row in [["Title"], [], ["ngram", "f", "f1", "f2", "N"], ["a b", 5, 4, 9, 99]]:
        sheet.append(row)
    workbook.save(tmp_path / "book.xlsx")
    with pytest.raises(GpmeasuresError, match=r"line 4 \(a b\): f_ab = 5 exceeds"):
        read_table(tmp_path / "book.xlsx")


def test_read_words_accepts_comments_and_commas(tmp_path):
    path = write_file(tmp_path, "# English\r\nof, the\r\n\r\nüber \r\n".encode("utf-16"))
    assert read_words(path) == ("of", "the", "über")


def test_read_table_limits_header_search(tmp_path):
    titles = "Title\n" * (MAX_HEADER_ROWS - 1)
    assert len(read_table(write_file(tmp_path, titles + CLEAN))) == 2
    with pytest.raises(GpmeasuresError, match="found no header"):
        read_table(write_file(tmp_path, titles + "Title\n" + CLEAN))


def test_read_table_rejects_newer_sidecar(tmp_path):
    write_file(tmp_path, '{"version": 2, "N": [], "options": {}}', "table.tsv.counting.json")
    with pytest.raises(GpmeasuresError, match=r"version 2.*upgrade"):
        read_table(write_file(tmp_path, CLEAN))


def test_find_header_row_stops_at_row_limit():
    rows = [["title"]] * (MAX_HEADER_ROWS - 1) + [["ngram"], ["term"]]
    assert find_header_row(rows, lambda row: "ngram" in row) == MAX_HEADER_ROWS - 1
    assert find_header_row(rows, lambda row: "term" in row) is None
