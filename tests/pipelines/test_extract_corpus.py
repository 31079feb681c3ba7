import pandas as pd
import pytest
from corpora import format_vertical, make_documents, write_file

from gpmeasures import GpmeasuresError, count, extract, write_table
from gpmeasures.io import table_reader

CONGRESS = "united states congress\n" * 5 + "united states\n" + "red tape\n" * 3 + "old hat\n" * 4


def test_corpus_ranking_matches_table_ranking_with_required_statistics_only(tmp_path):
    path = write_file(tmp_path, format_vertical(make_documents(0, 30)))
    via_corpus = extract(path, "c-value", n="2-3", top=7, shard_size=2000)
    via_table = extract(count(path, n="2-3"), "c-value", top=7)
    assert {"surface", "example", "f_longer"} <= set(via_corpus)
    assert "left_entropy" not in via_corpus
    assert via_corpus[["ngram", "score"]].equals(via_table[["ngram", "score"]])


def test_extract_infers_length_from_formula(tmp_path):
    assert list(extract(write_file(tmp_path, CONGRESS), "f_abc / f_a").ngram) == [
        "united states congress"
    ]


def test_drop_fragments_fills_top_with_other_rows(tmp_path):
    ranked = extract(
        write_file(tmp_path, CONGRESS), "frequency", n="2-3", top=2, drop_fragments=True
    )
    assert list(ranked.ngram) == ["united states", "old hat", "united states congress"]


@pytest.mark.parametrize("suffix", ["tsv", "csv", "parquet"])
def test_streamed_top_matches_full_ranking(suffix, sample, tmp_path, monkeypatch):
    path = tmp_path / f"table.{suffix}"
    write_table(sample if suffix == "tsv" else sample.assign(note='a "b"\n\n\n\nc'), path)
    full_ranking = extract(path, "frequency")
    monkeypatch.setattr(table_reader, "BATCH_BYTES", 100_000)
    monkeypatch.setattr(table_reader, "BATCH_ROWS", 1000)
    assert len(list(table_reader.iter_batches(path, "utf-8"))) > 3
    pd.testing.assert_frame_equal(extract(path, "frequency", top=300), full_ranking.head(300))


def test_error_in_later_batch_names_line(tmp_path, monkeypatch):
    monkeypatch.setattr(table_reader, "BATCH_BYTES", 100)
    text = "ngram\tf_a\tf_b\tf_ab\tN\n" + "a b\t5\t5\t2\t99\n" * 40 + "a c\t5\t5\t7\t99\n"
    with pytest.raises(GpmeasuresError, match=r"line 42 \(a c\)"):
        extract(write_file(tmp_path, text), "pmi", top=1)
    with pytest.raises(GpmeasuresError, match="line 42, saw 6"):
        extract(write_file(tmp_path, text.replace("\t7\t", "\t2\t2\t")), "pmi", top=1)


@pytest.mark.parametrize(
    ("measure", "message"),
    [("left_nominal", "left_nominal is missing.*spacy"), ("if(stop_a, 1, f_ab)", "language")],
)
def test_missing_terminal_error_names_option(measure, message, tmp_path):
    path = write_file(tmp_path, CONGRESS)
    with pytest.raises(GpmeasuresError, match=message):
        extract(path, measure)
    with pytest.raises(GpmeasuresError, match=r"f_longer is missing.*counts.only"):
        extract(count(path, counts_only=True), "c-value")
