from pathlib import Path

import numpy as np
import pyarrow
import pytest
from wordfreq import zipf_frequency

from gpmeasures import GpmeasuresError, count, extract
from gpmeasures.corpus.word_frequencies import WordfreqList, get_wordfreq_code

CORPUS_PATH = Path(__file__).parents[2] / "samples/beekeeping.txt"


def compute_zipf_frequencies(words, code):
    return np.log10(np.maximum(WordfreqList.load(code).lookup_frequencies(words), 1)).round(2)


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("en", ["", "the", "well-known", "qzxv", "bee-qzxv", "u.s.", "don't", "new york", "-"]),
        ("en", ["1998", "3.14", "b12", "covid-19", "7"]),
        ("de", ["straße", "größe", "e-mail"]),
        ("fr", ["l'eau", "aujourd'hui", "été"]),
        ("el", ["λόγος"]),
        ("ro", ["ţară"]),
        ("hi", ["हिन्दी"]),
    ],
)
def test_frequencies_match_wordfreq(code, words):
    expected = [zipf_frequency(word, code) for word in words]
    # wordfreq rounds twice.
    assert compute_zipf_frequencies(pyarrow.array(words), code) == pytest.approx(
        expected, abs=0.011
    )


def test_serbian_cyrillic_is_transliterated():
    frequencies = compute_zipf_frequencies(pyarrow.array(["кућа", "kuća"]), "sh")
    assert frequencies.tolist() == [zipf_frequency("kuća", "sh")] * 2


@pytest.mark.parametrize(("code", "word"), [("ja", "日本"), ("zh", "中国"), ("ko", "한국")])
def test_lookup_needs_no_segmenter(code, word):
    assert compute_zipf_frequencies(pyarrow.array([word]), code)[0] > 5


@pytest.mark.parametrize(
    ("language", "expected"),
    [("hr", "sh"), ("no", "nb"), ("pt_BR", "pt"), ("gl", None), ("nn", None), (None, None)],
)
def test_language_code_has_no_nearest_match(language, expected):
    assert get_wordfreq_code(language) == expected


def test_count_adds_frequencies_of_first_and_last_word():
    table = count(CORPUS_PATH, language="en", n=[2, 3])
    for column, index in ("zipf_first", 0), ("zipf_last", -1):
        expected = [zipf_frequency(ngram.split()[index], "en") for ngram in table["ngram"]]
        assert table[column].tolist() == pytest.approx(expected, abs=0.011)


@pytest.mark.parametrize("options", [{"language": "gl"}, {"language": "en", "counts_only": True}])
def test_count_omits_frequencies(options):
    assert "zipf_last" not in count(CORPUS_PATH, **options)


def test_extract_computes_frequencies_that_formula_reads():
    table = extract(CORPUS_PATH, "-zipf_last", language="en", counts_only=True)
    expected = [-zipf_frequency(ngram.split()[-1], "en") for ngram in table["ngram"]]
    assert table["score"].tolist() == pytest.approx(expected, abs=0.011)
    with pytest.raises(GpmeasuresError, match="with `language`"):
        extract(CORPUS_PATH, "-zipf_last")
