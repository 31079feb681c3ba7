import math
import random
from collections import Counter

import pytest
from corpora import write_file
from embedding_models import generate_topic_vectors, write_embedding_model
from wordfreq import word_frequency

from gpmeasures import GpmeasuresError, count
from gpmeasures.corpus import encoded_corpus

ARTICLES, OTHER_STOP_WORDS = {"the"}, {"with", "and"}
STOP_WORDS = {*ARTICLES, "of", *OTHER_STOP_WORDS}
LEMMAS = {"rotors": "rotor"}
FORMS = [*sorted(STOP_WORDS), "wind", "Wind", "windmill", "rotor", "rotors", "Delft", "co2", ","]
BORDER = ""


def get_lemma(form):
    return LEMMAS.get(form.lower(), form.lower())


def is_content(form):
    return form not in (BORDER, ",", *STOP_WORDS)


def compute_word_values(sentences):
    """Return the expected statistics of each lemma, computed token by token."""
    contexts = [
        context
        for sentence in sentences
        for context in zip([BORDER, *sentence], sentence, [*sentence[1:], BORDER], strict=False)
    ]
    counts = Counter(get_lemma(form) for _, form, _ in contexts)
    content_contexts = [context for context in contexts if is_content(context[1])]
    general = {
        lemma: sum(
            word_frequency(form, "en")
            for form in {*map(str.lower, FORMS)}
            if get_lemma(form) == lemma
        )
        for lemma in counts
    }

    def compute_mean(index, predicate):
        return sum(predicate(context[index]) for context in content_contexts) / len(
            content_contexts
        )

    def estimate_rate(lemma, index, predicate):
        matches = sum(predicate(c[index]) for c in contexts if get_lemma(c[1]) == lemma)
        return (matches + compute_mean(index, predicate)) / (counts[lemma] + 1)

    def compute_noun_ratio(get_rate):
        verb_rate = get_rate(0, OTHER_STOP_WORDS.__contains__) + get_rate(2, ARTICLES.__contains__)
        return get_rate(0, {*ARTICLES, "of"}.__contains__) / verb_rate

    def compute_keyness(lemma):
        return math.log((counts[lemma] + 5) / (general[lemma] * len(contexts) + 5))

    def compute_values(lemma):
        inner = [form for left, form, _ in contexts if left and get_lemma(form) == lemma]
        noun_ratio = compute_noun_ratio(lambda *arguments: estimate_rate(lemma, *arguments))
        return {
            "before_content": estimate_rate(lemma, 2, is_content),
            "after_content": estimate_rate(lemma, 0, is_content),
            "nounness": math.log(noun_ratio / compute_noun_ratio(compute_mean)),
            "capitals": sum(form[0].isupper() for form in inner) / len(inner),
            "keyness": max(map(compute_keyness, [lemma, *["wind"] * (lemma == "windmill")])),
            "general": general[lemma] * 1e9,
        }

    return {lemma: compute_values(lemma) for lemma in counts}


@pytest.mark.parametrize("seed", range(2))
def test_word_statistics_match_brute_force_reference(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(encoded_corpus, "CHUNK_SIZE", 97)
    rng = random.Random(seed)
    sentences = [rng.choices(FORMS, k=rng.randint(1, 12)) for _ in range(80)]
    path = write_file(tmp_path, "".join(" ".join(sentence) + "\n" for sentence in sentences))
    values = compute_word_values(sentences)
    table = count(path, language="en", n="1-5", min_freq=1)
    assert len(table) > 200
    for row in table.to_dict("records"):
        words = row["ngram"].split()
        content = [values[word] for word in words if is_content(word)]
        expected = {
            "first_before_content": values[words[0]]["before_content"],
            "last_after_content": values[words[-1]]["after_content"],
            "nounness_first": values[words[0]]["nounness"],
            "nounness_min": min(item["nounness"] for item in content),
            "word_capitals": min(item["capitals"] for item in content),
            "has_symbol": int("co2" in words),
            "min_letters": min(len(word) for word in words if is_content(word)),
            "inner_stops": sum(word in STOP_WORDS - {"of"} for word in words),
        }
        assert {name: row[name] for name in expected} == pytest.approx(expected, abs=1e-6)
        expected = {
            "zipf_max": math.log10(max(item["general"] for item in content)),
            "zipf_whole": -math.log10(sum(1 / values[word]["general"] for word in words)),
            "word_keyness": min(item["keyness"] for item in content),
        }
        # wordfreq rounds to three digits.
        assert {name: row[name] for name in expected} == pytest.approx(expected, abs=0.005)


def count_words(path, **options):
    return count(path, n=1, min_freq=1, **options).set_index("ngram")


def test_capitals_are_no_evidence_of_names_in_german(tmp_path):
    path = write_file(tmp_path, "Wir sehen den Rotor in Delft.\n")
    for language, expected in ("de", 0), ("nl", 1):
        row = count_words(path, language=language).loc["rotor"]
        assert row[["name_share", "word_capitals", "capitalised"]].tolist() == [expected] * 2 + [1]


def test_nounness_is_neutral_without_articles(tmp_path):
    path = write_file(tmp_path, "Zakon je na snazi i sud ga primjenjuje u postupku.\n")
    assert set(count_words(path, language="hr")["nounness_min"]) == {0}


def test_reference_corpus_replaces_wordfreq(tmp_path):
    path = write_file(tmp_path, "The rotor and the rotors face the wind in a nacelle.\n")
    reference = write_file(
        tmp_path, "Wind wind wind rotor rotors the the the the the\n" * 10, "r.txt"
    )
    table = count_words(path, language="en", reference=reference)
    assert table.loc["wind", "zipf_max"] == pytest.approx(math.log10(0.3e9))
    assert table.loc["rotor", "zipf_max"] == pytest.approx(math.log10(0.2e9))
    assert table.loc["rotor", "zipf_first"] == 8
    # Half of the lowest listed value, which is that of rotor.
    assert table.loc["nacelle", "zipf_max"] == pytest.approx(4)


@pytest.mark.parametrize(
    ("text", "message"), [("wind 30\nrotor 4\nthe 900\n", "running text"), (None, "does not exist")]
)
def test_invalid_reference_is_refused(text, message, tmp_path):
    reference = write_file(tmp_path, text, "list.txt") if text else tmp_path / "absent"
    with pytest.raises(GpmeasuresError, match=message):
        count(write_file(tmp_path, "wind rotor\n"), language="en", reference=reference)


def test_domain_similarity_favours_rare_words_of_the_domain(tmp_path):
    vectors = generate_topic_vectors(["rotor", "turbine", "blade"], ["soup"], ["violin"], ["tax"])
    model = write_embedding_model(tmp_path / "model", vectors)
    path = write_file(tmp_path, "rotor turbine\n" * 20 + "blade soup violin tax\n")
    table = count(path, language="en", n="1-2", min_freq=1, embedding_model=model)
    similarities = table.set_index("ngram")["domain_similarity"]
    assert similarities["blade"] > 0 > similarities[["soup", "violin", "tax"]].max()
    assert similarities["blade soup"] == similarities["soup"]
    with pytest.raises(GpmeasuresError, match="needs general-language frequencies"):
        count(path, language="gl", embedding_model=model)
