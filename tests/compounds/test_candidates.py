import pytest

from gpmeasures import score, translate, translation_table

GOLD = {"kongekrabbe": "King  Crab"}


@pytest.fixture(scope="module")
def table(corpus, dictionary):
    return translation_table(dictionary, GOLD, corpus=corpus)


def test_features_equal_manual_counts(table):
    (row,) = table[table.label == 1].itertuples()
    assert (row.f_whole, row.f_alone, row.f_pair) == (3, 2, 5)
    assert (row.f_slot_first, row.f_slot_last) == (3, 3)
    assert (row.f_either_first, row.f_either_last) == (4, 4)
    assert (row.entries_first, row.senses_first, row.p_first, row.p_last) == (2, 2, 0.6667, 0.5)
    assert (row.f_first, row.f_template) == (4, 6)


@pytest.mark.parametrize(
    ("measure", "total_column"),
    [("ctq-b", "f_template"), ("ctq-s", "f_templates"), ("bidir", "f_templates")],
)
def test_heuristic_interpolates_phrase_and_slot_probabilities(table, measure, total_column):
    row = table[table.label == 1].iloc[0]
    total = row[total_column]
    expected = 0.9 * row.f_whole / total + 0.1 * row.f_slot_first * row.f_slot_last / total**2
    assert score(table, measure)[row.name] == pytest.approx(expected)


def test_unattested_candidate_is_kept_only_for_first_template(table):
    assert "king edible crab" in table.ngram.tolist()
    assert "boss's crab" not in table.ngram.tolist()


def test_unattested_option_keeps_all_distinct_candidates(corpus, dictionary):
    table = translation_table(dictionary, GOLD, corpus=corpus, unattested=True)
    assert "boss's crab" in table.ngram.tolist()
    assert table.ngram.is_unique


def test_dictionary_compound_provides_constituent_translation(corpus, dictionary):
    dictionary = dictionary | {"kongekrone": "royal crown"}
    table = translation_table(dictionary, {"kongekrabbe": "royal crab"}, corpus=corpus)
    (row,) = table[table.label == 1].itertuples()
    assert (row.uses_first, row.entries_first) == (1, 0)


def test_dictionary_translations_rank_first(corpus, dictionary):
    dictionary = dictionary | {"kongekrone": ["royal crown", "diadem"]}
    best = translate("kongekrone", dictionary, corpus=corpus, measure="0 - entries", top=3)
    assert best.note.tolist() == ["in the dictionary", "in the dictionary", ""]
