import random
from collections import Counter, defaultdict

import pytest
from corpora import write_file

from gpmeasures import count


def test_example_is_truncated_with_ellipses(tmp_path):
    radius = 40  # Tokens on either side of the n-gram's first word.
    words = [f"w{index}" for index in range(100)]
    examples = count(write_file(tmp_path, " ".join(words)), min_freq=1).set_index("ngram").example
    assert examples["w0 w1"] == " ".join([*words[:radius], "…"])
    assert examples["w50 w51"] == " ".join(["…", *words[50 - radius : 50 + radius], "…"])
    assert examples["w98 w99"] == " ".join(["…", *words[98 - radius :]])


@pytest.mark.parametrize(
    ("language", "counts", "expected"),
    [
        ("fr", {"cardiomyopathie dilaté": 1, "cardiomyopathie dilatée": 13}, 1),
        ("fr", {"cardiomyopathie dilaté": 3, "cardiomyopathie dilatée": 4}, 1),
        ("fr", {"cardiomyopathie dilaté": 1, "cardiomyopathies dilatées": 13}, 1),
        ("fr", {"valeur ajoutée": 3, "valeurs ajoutées": 9}, 0),
        ("nl", {"goed galop": 2, "goede galop": 10}, 1),
        ("hr", {"novčana kazna": 2, "novčanom kaznom": 200}, 0),
        ("hr", {"novčani kazna": 1, "novčana kazna": 10}, 1),
        ("en", {"heat pump": 3, "heat pumps": 30}, 0),
    ],
)
def test_surface_is_citation_form_and_not_typo(language, counts, expected, tmp_path):
    path = write_file(tmp_path, "".join(f"{form}\n" * size for form, size in counts.items()))
    assert list(count(path, language=language).surface) == [list(counts)[expected]]


def test_variants_are_sorted_and_ignore_sentence_initial_capital(tmp_path):
    text = "Heat pumps\n" * 2 + "the heat pumps\n" + "a heat pump\n" * 2 + "a Heat Pump\nRed tape"
    table = count(write_file(tmp_path, text), language="en", min_freq=1, statistics=["variants"])
    assert dict(zip(table.ngram, table.variants, strict=True)) == {
        "heat pump": "heat pumps | heat pump | Heat Pump",
        "red tape": "Red tape",
    }


@pytest.mark.parametrize("length", range(1, 6))
def test_variants_equal_written_forms(length, tmp_path):
    rng = random.Random(length)
    lines = [["0", *rng.choices(["ab", "Ab", "AB", "cd"], k=8)] for _ in range(30)]
    expected = defaultdict(Counter)
    for words in lines:
        for start in range(1, len(words) - length + 1):
            form = " ".join(words[start : start + length])
            expected[form.lower()][form] += 1
    path = write_file(tmp_path, "\n".join(map(" ".join, lines)))
    table = count(path, n=length, min_freq=1, statistics=["variants"])
    assert set(table.ngram) == set(expected)
    for row in table.itertuples():
        forms, counts = row.variants.split(" | "), expected[row.ngram]
        assert sorted(forms) == sorted(counts)
        assert [counts[form] for form in forms] == sorted(counts.values(), reverse=True)
