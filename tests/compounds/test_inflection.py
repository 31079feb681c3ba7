import numpy as np
import pytest
from corpora import write_file

from gpmeasures import translation_table
from gpmeasures.compounds.inflection import select_plurals
from gpmeasures.compounds.phrase_index import Index, hash_words

# Model-labelled.
EXPECTED_PLURALS = """
virus:viruses coronavirus:coronaviruses campus:campuses bus:buses fungus:fungi nucleus:nuclei
genus:genera stomach:stomachs monarch:monarchs patriarch:patriarchs epoch:epochs czech:czechs
eunuch:eunuchs church:churches arch:arches gulf:gulfs golf:golfs roof:roofs chief:chiefs
belief:beliefs wolf:wolves leaf:leaves knife:knives housewife:housewives safe:safes human:humans
german:germans roman:romans shaman:shamans talisman:talismans woman:women fireman:firemen
specimen:specimens abdomen:abdomens series:series species:species sheep:sheep aircraft:aircraft
information:information news:news glasses:glasses criterion:criteria phenomenon:phenomena
analysis:analyses bacterium:bacteria museum:museums photo:photos piano:pianos potato:potatoes
hero:heroes superhero:superheroes veto:vetoes bias:biases lens:lenses pelvis:pelvises
diocese:dioceses waltz:waltzes quiz:quizzes topaz:topazes child:children person:people ox:oxen
foot:feet mouse:mice dormouse:dormice blouse:blouses mongoose:mongooses city:cities valley:valleys
slavery:slaveries oil:oils blorf:blorfs
"""


def build_index(word_counts):
    word_counts = {"the": 1} | word_counts
    keys = hash_words(word_counts)
    order = np.argsort(keys)
    counts = np.array([[count, 0] for count in word_counts.values()])
    return Index(keys[order], counts[order], frozenset(), int(counts.sum()))


def test_select_plurals_uses_default_without_corpus_evidence():
    expected = dict(pair.split(":") for pair in EXPECTED_PLURALS.split())
    actual = select_plurals(list(expected), build_index({}))
    assert dict(zip(expected, actual, strict=True)) == expected


@pytest.mark.parametrize(
    ("noun", "word_counts", "expected"),
    [
        ("formula", {"formulae": 3, "formulas": 2}, "formulae"),
        ("formula", {"formulae": 2, "formulas": 3}, "formulas"),
        ("energy", {"energy": 1000, "energies": 50}, "energies"),
        ("information", {"information": 1000, "informations": 2}, "information"),
        ("virus", {"viri": 9}, "viruses"),
        ("belief", {"believes": 9}, "beliefs"),
        ("colon", {"cola": 9, "colons": 1}, "colons"),
        ("computer virus", {}, "computer viruses"),
    ],
)
def test_select_plurals_considers_only_valid_variants(noun, word_counts, expected):
    assert select_plurals([noun], build_index(word_counts)).tolist() == [expected]


def test_select_plurals_accepts_empty_list():
    assert select_plurals([], build_index({})).tolist() == []


@pytest.mark.filterwarnings("ignore::gpmeasures.GpmeasuresWarning")
def test_candidates_use_selected_plural(tmp_path):
    corpus = write_file(
        tmp_path, "A family of viruses. The stomach virus, and two stomach viruses."
    )
    dictionary = {"virus": "virus", "familie": "family", "mage": "stomach"}
    gold = {"virusfamilie": "family of viruses", "magevirus": "stomach virus"}
    table = translation_table(dictionary, gold, corpus=corpus)
    counts = table.set_index("ngram").f_whole
    assert (counts["family of viruses"], counts["stomach virus"]) == (1, 2)
