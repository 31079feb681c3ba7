import os
import random

import pytest
from corpora import write_file
from hypothesis import given, settings
from hypothesis import strategies as st

from gpmeasures import GpmeasuresError, GpmeasuresWarning, translate, translation_table
from gpmeasures.compounds import index_builder
from gpmeasures.compounds.index_builder import compute_fingerprint
from gpmeasures.corpus.options import ReaderOptions

MTIME_NS = 1_700_000_000 * 10**9


@pytest.mark.parametrize(
    ("options", "expected"),
    # The expected values are the hashes that the first release computes.
    [
        ({}, "f5c8aa6f0a3aba59a9e6ca11517f3d22"),
        ({"columns": ["word", "tag"]}, "e7a021e37e4a934cf3a1662eb3ec220c"),
        ({"columns": ("word", "tag")}, "4e9a8c8cf46b297d4d203e2105c5caac"),
        ({"stop_words": ["på"]}, "b6b7a0ccaa6237bab78f0fb4aa36d9a9"),
        ({"stop_words": ("på",)}, "f2216c22ccac3f9c9991fac328404605"),
        (
            {"format": "text", "encoding": "cp1252", "wrapped": True},
            "04783c22d23ff2247ccec92db096d17c",
        ),
        ({"document_per_file": True, "spacy": "model"}, "955cda315665ac12ff7ac6a8cf42f755"),
        ({"tag_map": {"SUB": "NOUN"}, "lemmas": {"a": "b"}}, "a1b4f806a4ccdf90e46e797c211bb213"),
    ],
)
def test_fingerprint_equals_released_hash(tmp_path, options, expected):
    paths = [tmp_path / "ø.txt", tmp_path / "a.txt"]
    for path in paths:
        path.write_text("text")
        os.utime(path, ns=(MTIME_NS, MTIME_NS))
    assert compute_fingerprint(paths, ReaderOptions(**options)) == expected


@settings(max_examples=8)
@given(seed=st.integers(0, 1000))
def test_chunked_counts_equal_text_search(tmp_path_factory, dictionary, seed):
    generator = random.Random(seed)
    words = [*["king", "crab", "of", "the"] * 2, "kings", "crabs", "edible", "for", ","]
    lines = [" ".join(generator.choices(words, k=40)) for _ in range(40)]
    directory = tmp_path_factory.mktemp("corpus")
    paths = [write_file(directory, "\n".join(lines[n::2]), f"{n}.txt") for n in range(2)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(index_builder, "_CHUNK_SIZE", 101)
        table = translation_table(dictionary, {"kongekrabbe": "x"}, corpus=paths, unattested=True)
    tokens = " . ".join(lines).split()
    for row in table.itertuples():
        phrases = [text.split() for text in {row.ngram, row.ngram.replace("crab", "crabs")}]
        assert row.f_whole == sum(
            tokens[i : i + len(phrase)] == phrase for phrase in phrases for i in range(len(tokens))
        )
    assert (table.f_whole > 0).sum() > 5


def test_tagged_corpus_counts_only_nouns_and_adds_to_raw_corpus(corpus, dictionary, tmp_path):
    text = "king/NOUN crab/NOUN ./PUNCT\nking/NOUN crabs/VERB ./PUNCT\n"
    tagged = write_file(tmp_path, text, "c.pos")
    tagged_count, raw_count, total_count = (
        translate("kongekrabbe", dictionary, corpus=sources, measure="ref").score[0]
        for sources in (tagged, corpus, [corpus, tagged])
    )
    assert tagged_count == 1
    assert total_count == raw_count + 1


@pytest.mark.parametrize(("compound_count", "expected"), [(2, 2), (3, 0)])
def test_closed_compound_fills_slots_unless_more_frequent_than_constituents(
    dictionary, tmp_path, compound_count, expected
):
    corpus = write_file(tmp_path, "air, flow, " * 2 + "airflow, " * compound_count)
    table = translation_table(dictionary, {"luftstrøm": "airflow"}, corpus=corpus)
    assert table.set_index("ngram").f_slot_first["airflow"] == expected


def test_index_is_reused_for_unchanged_corpus(corpus, dictionary, tmp_path):
    index_path = tmp_path / "index"
    translate("kongekrabbe", dictionary, corpus=corpus, index=index_path)
    os.utime(index_path, ns=(MTIME_NS, MTIME_NS))
    translate("kongekrabbe", dictionary, corpus=corpus, index=index_path)
    assert index_path.stat().st_mtime_ns == MTIME_NS


def test_index_is_rebuilt_for_new_template(dictionary, tmp_path):
    corpus, index_path = write_file(tmp_path, "crab near the king"), tmp_path / "index"
    translate("kongekrabbe", dictionary, corpus=corpus, index=index_path)
    options = {"index": index_path, "templates": ["E2 near the E1", "!E1 E2"], "measure": "ref"}
    with pytest.raises(GpmeasuresError, match="built without E2 near the E1"):
        translate("kongekrabbe", dictionary, **options)
    best = translate("kongekrabbe", dictionary, corpus=corpus, **options)
    assert best.translation[0] == "crab near the king"
    assert "E1 E2" not in best.template.tolist()


def test_index_is_rebuilt_for_changed_corpus(dictionary, tmp_path):
    options = {"corpus": write_file(tmp_path, "king crab. "), "index": tmp_path / "index"}
    translate("kongekrabbe", dictionary, **options)
    write_file(tmp_path, "king crab. " * 2)
    with pytest.warns(GpmeasuresWarning, match="is rebuilt"):
        assert translate("kongekrabbe", dictionary, measure="ref", **options).score[0] == 2


def test_index_does_not_overwrite_other_file(corpus, dictionary):
    with pytest.raises(GpmeasuresError, match="is no index"):
        translate("kongekrabbe", dictionary, corpus=corpus, index=corpus)
