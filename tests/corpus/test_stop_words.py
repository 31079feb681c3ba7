# ruff: noqa: RUF001
import pytest
import wordfreq
from corpora import write_file
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from gpmeasures import count
from gpmeasures.corpus.language_profile import list_language_codes, load_profile
from gpmeasures.corpus.vocabulary import fold_text

pytestmark = pytest.mark.filterwarnings("ignore:there are no lemmas")

#: By language: terms that must be candidates, and phrases that must not, separated by commas.
EXAMPLES = {
    "en": (
        "coal mine, aluminium cans, human being, in vitro, in vitro fertilization",
        "can be, of the, is used, mustn't leak",
    ),
    "fr": (
        "effet de serre, dilatation ventriculaire droite, valeur ajoutée, état membre, "
        "personne morale, fait générateur, pouvoir d'achat, heure d'été, mine d'or, "
        "vitesse du son, avions de chasse",
        "a été, été traité, peut causer, son traitement, l'hypertrophie",
    ),
    "es": (
        "contrato de trabajo, estado miembro, estados unidos, valor añadido, poder judicial, "
        "bajo consumo, a priori",
        "está situado, como ejemplo, para medir, el contrato",
    ),
    "it": ("stato membro, contratto di lavoro, ciclo dell'acqua", "dell'acqua, è usato"),
    "pt": ("estado membro, meio ambiente, per os", "pelo contrato, foi usado"),
    "ca": ("estat membre, dret d'autor, massa muscular", "l'aigua, amb força"),
    "nl": ("groene stroom, recht van spreken", "het hart, wordt gebruikt"),
    "sv": ("hållbar utveckling, statlig myndighet", "och energi, för barn"),
    "ro": ("drept de proprietate, mine de cărbune", "și apă, şi apă"),
    "sr": ("закон о раду, радно време", "и у, у граду, u gradu"),
    "el": ("ανθρώπινα δικαιώματα", "της χώρας, ΤΗΣ ΧΩΡΑΣ, ΑΠΟ ΑΕΡΑ"),
    "ar": ("حقوق الإنسان, يوم العمل", "إلى المدينة, الى المدينة"),
    "fa": ("حقوق بشر, روز کاری", "این کتاب, اين کتاب"),
    "hi": ("मानव अधिकार, काम का अधिकार", "के लिए, और पानी"),
    "vi": ("thiết bị, quá trình sản xuất", "bị hỏng, của nước"),
    "is": ("rauðir hestar", "og hestar"),
}


def find_surfaces(directory, text, **options):
    return set(count(write_file(directory, text), n="2-4", min_freq=1, **options).surface)


@pytest.mark.parametrize("language", EXAMPLES)
def test_terms_are_candidates_and_function_words_are_not(language, tmp_path):
    terms, fragments = (text.split(", ") for text in EXAMPLES[language])
    # Function words outnumber their homographs, as in real text.
    surfaces = find_surfaces(tmp_path, "\n".join(terms + fragments * 3), language=language)
    assert set(terms) - surfaces == set()
    assert set(fragments) & surfaces == set()


def test_every_language_has_normalized_stop_words():
    without_lemmas = "af bn br eu gu ha ja ko ku mr so st th ur vi yo zh zu".split()  # noqa: SIM905
    assert {*SUPPORTED_LANGUAGES, *without_lemmas, "no", "hr"} <= set(list_language_codes())
    for code in list_language_codes():
        words = load_profile(code).stop_words
        assert len(words) > 50, code
        assert {fold_text(word) for word in words} == words, code


@pytest.mark.parametrize("code", ["bg", "cs", "da", "de", "fi", "he", "pl", "ru", "sv"])
def test_stop_words_cover_most_frequent_words(code):
    words = set(wordfreq.top_n_list(code, 20, "small"))
    assert {word for word in words if word.isalpha()} <= load_profile(code).stop_words


def test_stop_words_have_both_russian_spellings():
    assert {"её", "ее", "ещё", "еще"} <= load_profile("ru").stop_words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "The can opener broke.\nA tin can.\nDogs can bark.",
            {"can opener", "tin can", "can bark"},
        ),
        ("The can opener broke.\nCats can purr.\nDogs can bark.", {"can opener"}),
    ],
)
def test_homograph_follows_its_use_in_corpus(text, expected, tmp_path):
    surfaces = find_surfaces(tmp_path, text, language="en")
    assert surfaces & {"can opener", "tin can", "can bark"} == expected


def test_capitalized_stop_word_is_content_word(tmp_path):
    text = (
        "It has vitamin A in it, as the WHO guidelines say of Down syndrome.\n"
        "Give patients a pill, give patients a rest, give patients A and B water.\n"
        "Those who smoke go down hills, or down stairs, I think I know.\nBuilding A House"
    )
    surfaces = find_surfaces(tmp_path, text, language="en")
    assert {"vitamin A", "WHO guidelines", "Down syndrome"} <= surfaces
    fragments = {"patients a", "patients A", "who smoke", "down hills", "think I", "Building A"}
    assert not fragments & surfaces


def test_user_stop_word_is_never_exempt(tmp_path):
    text = "red tape\nin vitro\nthe can opener\nwith vitamin A"
    surfaces = find_surfaces(tmp_path, text, language="en", stop_words=["in", "can", "a"])
    assert surfaces == {"red tape"}
