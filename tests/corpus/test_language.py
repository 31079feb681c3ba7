# ruff: noqa: RUF001
import pytest
from corpora import count_ngrams, write_file

from gpmeasures import GpmeasuresWarning, count

INFLECTED_TERMS = """kibernetička sigurnost
kibernetičku sigurnost
kibernetičku sigurnost
kibernetičke sigurnosti
kibernetičkoj sigurnosti
kibernetičkom sigurnošću"""


@pytest.mark.parametrize("language", ["hr", "hbs", "HR", "hr-HR", "sr"])
def test_lemmatizer_merges_unknown_inflections(language, tmp_path):
    text = INFLECTED_TERMS + "\nprema zakonu\nprotiv države\nizmeđu stranaka\npri sudu"
    assert count_ngrams(write_file(tmp_path, text), language=language) == {
        "kibernetički sigurnost": 6
    }


def test_surface_form_is_closest_attested_form(tmp_path):
    text = "Novčana kazna.\n" * 2 + "To je novčana kazna.\n" + "Kaznit će se novčanom kaznom.\n" * 5
    table = count(write_file(tmp_path, text), language="hr").set_index("ngram")
    row = table.loc["novčani kazna"]
    assert (row.surface, row.example, row.f_ab, row.forms) == (
        "novčana kazna",
        "To je novčana kazna.",
        8,
        2,
    )


def test_english_stop_list_excludes_nouns(tmp_path):
    path = write_file(tmp_path, "the world wars of the computer systems")
    assert set(count_ngrams(path, language="en")) == {"world war", "computer system"}


def test_user_lemmas_and_stop_words_take_precedence(tmp_path):
    path = write_file(tmp_path, "The wugs left\nthe wugga left")
    options = {"lemmas": {"wugs": "wug", "wugga": "wug"}, "stop_words": ["left", "!the"]}
    assert count_ngrams(path, language="en", **options) == {"the wug": 2}


def test_missing_lemma_dictionary_warns(tmp_path):
    with pytest.warns(GpmeasuresWarning, match="no lemmas for af"):
        assert count_ngrams(write_file(tmp_path, "die rooi perde"), language="af") == {
            "rooi perde": 1
        }


def test_turkish_casing_distinguishes_dotted_and_dotless_i(tmp_path):
    text = "ışık hızı\nIşık hızı\nIŞIK HIZI\ninsan hakları\nİnsan hakları\nİNSAN HAKLARI"
    lexicon = ["IŞIK HIZI", "İnsan Hakları"]
    table = count(write_file(tmp_path, text), language="tr", min_freq=1, lexicon=lexicon)
    assert sorted(table.surface) == ["insan hakları", "ışık hızı"]
    assert (list(table.f_ab), list(table.label)) == ([3, 3], [1, 1])


def test_croatian_statutes_are_lemmatized_and_filtered(data_directory):
    table = count(data_directory / "croatian/statutes.txt.xz", language="hr")
    term_rows = table[table.ngram.str.fullmatch(r"kibernetičk\w* sigurno(st|šć)\w?")]
    assert list(term_rows.surface) == ["kibernetička sigurnost"]
    assert "novčana kazna" in set(table.surface)
    words = {word for ngram in table.ngram for word in ngram.split()}
    assert not words & {"prema", "protiv", "između", "pri", "51", "."}


@pytest.mark.parametrize(("listed_count", "is_stop_word"), [(1, False), (2, True)])
def test_stop_word_needs_majority_of_listed_forms(listed_count, is_stop_word, tmp_path):
    path = write_file(tmp_path, "red tape\nold saw\n" + "old saws\n" * listed_count)
    counts = count_ngrams(path, lemmas={"saws": "saw"}, stop_words=["saws"])
    assert ("old saw" not in counts) == is_stop_word
