import pandas as pd
import pytest
from corpora import write_file

from gpmeasures import GpmeasuresError, find_compounds, translation_table

pytestmark = pytest.mark.filterwarnings("ignore::gpmeasures.GpmeasuresWarning")

SOURCE_TEXT = "Kongekrabben og en kongekrabbe. Konge i luftstrømmen, kongekrabber."


def test_gold_translations_affect_only_labels(corpus, dictionary):
    first, second = (
        translation_table(dictionary, gold, corpus=corpus)
        for gold in (
            {"kongekrabbe": "king crab", "xy": "z"},
            {"kongekrabbe": "royal crab", "xy": "crab"},
        )
    )
    pd.testing.assert_frame_equal(first.drop(columns="label"), second.drop(columns="label"))
    assert (first.label.sum(), second.label.sum()) == (1, 0)
    assert first[first.group == "xy"].ngram.tolist() == [""]


def test_compound_without_gold_translation_is_unlabelled(corpus, dictionary):
    table = translation_table(dictionary, {"kongekrabbe": "x", "dueflokk": ""}, corpus=corpus)
    assert table.label.isna().tolist() == (table.group == "dueflokk").tolist()


def test_translation_table_requires_compounds(corpus, dictionary):
    with pytest.raises(GpmeasuresError, match="pass `gold` or `source_corpus`"):
        translation_table(dictionary, corpus=corpus)


def test_find_compounds_counts_inflected_forms(dictionary, tmp_path):
    assert find_compounds(dictionary, write_file(tmp_path, SOURCE_TEXT)).to_numpy().tolist() == [
        ["kongekrabbe", 3, "konge+krabbe"],
        ["luftstrøm", 1, "luft+strøm"],
    ]


@pytest.mark.parametrize(
    ("gold", "expected"),
    [
        ({"luftstrøm": "airflow", "dueflokk": "x"}, {"dueflokk": 0, "luftstrøm": 1}),
        (None, {"kongekrabbe": 3, "luftstrøm": 1}),
    ],
)
def test_source_corpus_provides_frequencies(corpus, dictionary, tmp_path, gold, expected):
    table = translation_table(dictionary, gold, write_file(tmp_path, SOURCE_TEXT), corpus=corpus)
    assert table.groupby("group").source_frequency.first().to_dict() == expected
