import pytest
import spacy
from corpora import write_file

from gpmeasures import GpmeasuresError, count, mark

pytestmark = pytest.mark.filterwarnings("ignore:there are no lemmas")


def count_surfaces(source, **options):
    table = count(source, min_freq=1, **options)
    return dict(zip(table.surface, table.f_ab, strict=True))


def list_tokens(directory, text, **options):
    return set(count(write_file(directory, text), n=1, min_freq=1, **options).surface)


@pytest.mark.parametrize(
    "citation", ["[1]", "[1,2]", "¹", "²", "¹²", "¹,²", "¹⁻³", "³–⁵", ".12", ",3,4", ".¹²"]
)
def test_citation_mark_is_not_part_of_word(citation, tmp_path):
    path = write_file(tmp_path, f"heart failure{citation}\nheart failure")
    assert count_surfaces(path) == {"heart failure": 2}
    assert mark(path, ["heart failure"]) == f"heart_failure{citation}\nheart_failure\n"


def test_formulas_and_units_keep_their_digits(tmp_path):
    text = "CO2 m² cm³ км² H₂O Ca²⁺ Fe³⁺ R² chi² ¹⁸F-FDG p53"
    assert list_tokens(tmp_path, text) == set(text.split())


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        (
            "fr",
            "L’hypertrophie qu'il prud'homme aujourd'hui",
            "hypertrophie prud'homme aujourd'hui",
        ),
        ("it", "dell'acqua un'onda", "acqua onda"),
        ("oc", "l'aiga", "aiga"),
        ("nl", "auto's", "auto's"),
        ("en", "Crohn's O'Brien d'Alembert", "Crohn's O'Brien d'Alembert"),
    ],
)
def test_only_elided_forms_are_split(language, text, expected, tmp_path):
    assert list_tokens(tmp_path, text, language=language) == set(expected.split())


def test_lists_match_elided_forms(tmp_path):
    text = "Le centre d’équitation.\nL'ancien centre d'équitation.\n"
    path, terms = write_file(tmp_path, text), ["centre d'équitation"]
    (row,) = count(path, language="fr", labels=terms).itertuples()
    assert (row.ngram, row.surface, row.f_abc) == ("centre de équitation", terms[0], 2)
    assert mark(path, terms, language="fr") == text.replace("centre ", "centre_")


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("en", "We met Dr. Alice Smith in town.", "We met Dr. Alice Smith in town."),
        ("en", "See Fig. 3 for Alice Smith. We left.", "See Fig. 3 for Alice Smith."),
        ("ca", "La Sra. Alice Smith ve. Adéu.", "La Sra. Alice Smith ve."),
        ("en", "We saw failure.[1] Alice Smith left.", "Alice Smith left."),
        ("en", "We saw failure.12,13 Alice Smith left.", "Alice Smith left."),
        ("zh", "很好。Alice Smith来了。很好。", "Alice Smith来了。"),
    ],
)
def test_sentence_boundaries(language, text, expected, tmp_path):
    table = count(write_file(tmp_path, text), language=language, min_freq=1)
    assert table.set_index("surface").example["Alice Smith"] == expected


@pytest.mark.parametrize("has_language", [True, False])
@pytest.mark.parametrize(
    ("language", "text", "term"),
    [
        ("zh", "人工智能很好。我们研究人工智能。", "人工智能"),
        ("ja", "機械学習は難しい。機械学習の研究。", "機械学習"),
        ("th", "เราใช้พลังงานไฟฟ้าทุกวัน พลังงานไฟฟ้ามีราคาถูก", "พลังงานไฟฟ้า"),
    ],
)
def test_unspaced_text_is_segmented(language, text, term, has_language, tmp_path):
    path, options = write_file(tmp_path, text), {"language": language if has_language else None}
    assert count_surfaces(path, **options)[term] == 2
    expected = text.replace(term, f"[[{term}]]") + "\n"
    assert mark(path, [term], style="highlight", **options) == expected


def test_segmented_file_keeps_its_words(tmp_path):
    write_file(tmp_path, "太阳能 电池 很 便宜", "a.txt")
    write_file(tmp_path, "我们研究人工智能", "b.txt")
    assert {"太阳能 电池", "人工智能"} <= count_surfaces(tmp_path, language="zh").keys()


def test_tibetan_must_be_segmented(tmp_path):
    with pytest.raises(GpmeasuresError, match=r"corpus\.txt: Tibetan needs word segmentation"):
        count(write_file(tmp_path, "བོད་ཀྱི་སྐད་ཡིག་ནི་གལ་ཆེན་པོ་རེད།"))
    assert count_surfaces(write_file(tmp_path, "བོད་ སྐད་ཡིག་")) == {"བོད་ སྐད་ཡིག་": 1}


def test_spacy_keeps_hyphenated_words_and_splits_citation_marks(tmp_path):
    model = spacy.blank("en")
    model.add_pipe("attribute_ruler").add([[{"TEXT": {"REGEX": "^[a-z]"}}]], {"POS": "NOUN"})
    model.get_pipe("attribute_ruler").add([[{"TEXT": {"REGEX": "^[^a-z]"}}]], {"POS": "PUNCT"})
    model.to_disk(tmp_path / "model")
    path = write_file(tmp_path, "low-cost sensor[1]\nlow-cost sensor¹²\nlow-cost sensor.12\n")
    options = {"spacy": str(tmp_path / "model")}
    assert count_surfaces(path, **options) == {"low-cost sensor": 3}
    assert mark(path, ["low-cost sensor"], **options) == path.read_text().replace(" ", "_")
