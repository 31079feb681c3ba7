"""Workbooks and Parquet files: typed cells, hidden worksheets, indexes and totals."""

from datetime import date
from decimal import Decimal

import openpyxl
import pandas as pd
import pytest

from gpmeasures import GpmeasuresError, GpmeasuresWarning, extract, read_table
from gpmeasures.dataset.validation import parse_counts
from gpmeasures.io import table_reader
from gpmeasures.io.word_lists import read_columns, read_entries, read_words

HEADER = ["ngram", "f_a", "f_b", "f_ab", "N"]
ROWS = [["red tape", 9000, 8000, 5000, 10**6], ["red car", 9000, 7000, 2000, 10**6]]


def write_workbook(tmp_path, rows, hidden_rows=(), state="hidden"):
    workbook = openpyxl.Workbook()
    workbook.active.sheet_state = state
    for sheet, sheet_rows in ((workbook.active, hidden_rows), (workbook.create_sheet(), rows)):
        for row in sheet_rows:
            sheet.append(row)
    workbook.active = 1
    workbook.save(tmp_path / "table.xlsx")
    return tmp_path / "table.xlsx"


def write_csv(tmp_path, rows):
    path = tmp_path / "table.csv"
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows), encoding="utf-8")
    return path


@pytest.mark.parametrize("other_count", [2000, "2.000"])
@pytest.mark.parametrize(
    ("count", "message"),
    [(4.125, "4.125, but a count is a whole"), (True, "not a number"), (date(2024, 1, 2), "not a")],
)
def test_workbook_rejects_typed_cell_that_is_no_count(count, message, other_count, tmp_path):
    rows = [HEADER, ["a b", 9000, 9000, other_count, 10**6], ["c d", 9000, 9000, count, 10**6]]
    with pytest.raises(GpmeasuresError, match=f"line 3 .*{message}"):
        read_table(write_workbook(tmp_path, rows))


def test_workbook_keeps_numbers_and_parses_text(tmp_path):
    rows = [[*HEADER, "weight", "rank", "group"], [*ROWS[0], 1.125, 3, 7], [*ROWS[1], 2, None, 8]]
    rows[1][3] = "5.000"
    table = read_table(write_workbook(tmp_path, rows))
    assert list(table.f_ab) == [5000, 2000]
    assert list(table.weight) == [1.125, 2]
    assert table["rank"].astype("str")[0] == "3"
    assert list(table.group) == ["7", "8"]


def test_workbook_reports_ngram_converted_to_date(tmp_path):
    path = write_workbook(tmp_path, [HEADER, [date(2024, 3, 1), 9, 9, 5, 99]])
    with pytest.warns(GpmeasuresWarning, match="dates: 2024-03-01"):
        read_table(path)


def test_dictionary_keeps_typed_count(tmp_path):
    path = write_workbook(tmp_path, [["a", "b", "source_frequency"], [7, "x", 4.125]])
    table = read_columns(path, {"a": (), "b": (), "source_frequency": ()}, "utf-8")
    assert list(table.a) == ["7"]
    with pytest.raises(GpmeasuresError, match="whole number"):
        parse_counts(table, "source_frequency")


@pytest.mark.parametrize(
    ("counts", "message"),
    [
        ([Decimal("4.125"), Decimal(2)], "whole number"),
        (pd.Categorical([4.125, 2]), "whole number"),
        ([True, True], "not a number"),
    ],
)
def test_parquet_rejects_typed_cell_that_is_no_count(counts, message, tmp_path):
    pd.DataFrame(ROWS, columns=HEADER).assign(f_ab=counts).to_parquet(tmp_path / "t.parquet")
    with pytest.raises(GpmeasuresError, match=message):
        read_table(tmp_path / "t.parquet")


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_hidden_worksheet_is_skipped(state, tmp_path):
    draft = [HEADER, *[["old draft", 9, 9, 5, 99]] * 5]
    path = write_workbook(tmp_path, [HEADER, *ROWS], draft, state)
    assert list(read_table(path).ngram) == ["red tape", "red car"]
    # The check before overwriting a file must still see hidden labels.
    assert len(list(table_reader.iter_raw_frames(path))) == 2
    path = write_workbook(tmp_path, [["the"], [7]], [["old"]] * 5, state)
    assert read_words(path) == ("the", "7")


@pytest.mark.parametrize(
    "set_index",
    [
        lambda table: table.set_index("ngram"),
        lambda table: table.set_index("ngram", drop=False),
        lambda table: table.set_index(["ngram", "N"]),
        lambda table: table.set_index("ngram").rename_axis(None),
        lambda table: table.set_axis([7, 3]),
        lambda table: table.drop(columns="ngram").set_axis(
            pd.MultiIndex.from_tuples([("red", "tape"), ("red", "car")], names=["l1", "l2"])
        ),
        lambda table: table.drop(columns="ngram").set_axis(
            pd.MultiIndex.from_tuples([("red", "tape"), ("red", "car")])
        ),
    ],
)
def test_parquet_index_is_kept(set_index, tmp_path, monkeypatch):
    monkeypatch.setattr(table_reader, "BATCH_ROWS", 1)
    path = tmp_path / "t.parquet"
    set_index(pd.DataFrame(ROWS, columns=HEADER)).to_parquet(path)
    for table in (read_table(path), pd.concat(table_reader.iter_batches(path, "utf-8"))):
        assert table[HEADER].to_numpy().tolist() == ROWS
        assert set(table.columns) <= {*HEADER, "l1", "l2"}


@pytest.mark.parametrize("write_file", [write_csv, write_workbook])
@pytest.mark.parametrize("position", [0, 2])
@pytest.mark.parametrize(
    "totals",
    [
        ["Total", 18000, 15000, 7000, 2 * 10**6],
        ["Grand Total", 18000, 15000, 7000, 10**6],
        ["Σύνολο", 18000, 15000, 7000, 10**6],
        ["", 18000, 15000, 7000, ""],
        ["Summe:", "", "", 7000, ""],
        ["Total", "", "", "", ""],
    ],
)
def test_totals_row_is_skipped(totals, position, write_file, tmp_path):
    path = write_file(tmp_path, [HEADER, *ROWS[:position], totals, *ROWS[position:]])
    assert read_table(path).to_numpy().tolist() == ROWS


def test_totals_row_is_skipped_in_last_batch(tmp_path, monkeypatch):
    monkeypatch.setattr(table_reader, "BATCH_BYTES", 100)
    path = write_csv(tmp_path, [HEADER, *ROWS * 10, ["Total", 180000, 150000, 70000, 10**6]])
    batches = list(table_reader.iter_batches(path, "utf-8"))
    assert len(batches) > 1
    assert pd.concat(batches).to_numpy().tolist() == ROWS * 10


@pytest.mark.parametrize(
    "row",
    [
        ["grand total", 9000, 8000, 7000, 10**6],
        ["total", 18000, "", "", 10**6],
        ["blue pen", 18000, 15000, 7000, 10**6],
    ],
)
def test_candidate_that_resembles_totals_is_kept(row, tmp_path):
    assert read_table(write_csv(tmp_path, [HEADER, *ROWS, row])).ngram[2] == row[0]


@pytest.mark.parametrize(("label", "expected_count"), [(2, 2), (1, 3)])
def test_labelled_list_skips_sum_of_labels(label, expected_count, tmp_path):
    path = write_workbook(tmp_path, [["red tape", 1], ["red car", 1], ["total", label]])
    assert len(read_entries(path)) == expected_count


def test_table_with_text_column_is_corpus(tmp_path):
    path = write_csv(tmp_path, [["id", "text"], [1, "red tape"]])
    assert table_reader.split_sources(path, "utf-8") == ([path], True)
    path = write_csv(tmp_path, [["id", "body"], [1, "red tape"]])
    assert table_reader.split_sources(path, "utf-8", "body") == ([path], True)
    path = write_csv(tmp_path, [[*HEADER, "text"], [*ROWS[0], "a note"]])
    assert table_reader.split_sources(path, "utf-8") == ([path], False)


@pytest.mark.parametrize(
    ("counts", "column", "expected"),
    [
        (["10", "10", "5", '"9,000"'], "N", 9000),
        (['"9,000"', "10", "5", '"1,000,000"'], "f_a", 9000),
        (["9.000", "10.000", "5.000", "1000.000"], "f_a", 9),
    ],
)
def test_other_counts_decide_between_thousands_and_decimals(counts, column, expected, tmp_path):
    assert read_table(write_csv(tmp_path, [HEADER, ["a b", *counts]]))[column][0] == expected


def test_ambiguous_thousands_are_rejected(tmp_path):
    with pytest.raises(GpmeasuresError, match="thousands or decimals"):
        read_table(write_csv(tmp_path, [HEADER, ["a b", '"9,000"', 10, 5, 10**6]]))


def test_totals_of_data_frame_are_not_ranked():
    rows = [["a b", 10, 9, 5, 1000], ["c d", 7, 8, 3, 1000], ["Total", 17, 17, 8, 2000]]
    assert list(extract(pd.DataFrame(rows, columns=HEADER), "frequency").ngram) == ["a b", "c d"]
