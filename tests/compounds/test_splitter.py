import pytest

from gpmeasures import GpmeasuresError
from gpmeasures.compounds.splitter import Split, Splitter


@pytest.mark.parametrize(
    ("language", "words", "compound", "expected"),
    [
        ("nb", "idrett lag slag", "idrettslag", "idrett+slag idrett+s+lag"),
        ("no", "barn hage", "barnehage", "barn+e+hage"),
        ("nb", "buss stopp", "busstopp", "buss+stopp"),
        ("nb", "tv serie", "tv-serie", "tv+serie"),
        ("nb", "kind garten", "kindergarten", ""),
        ("de", "kind garten", "kindergarten", "kind+er+garten"),
        ("de", "wort buch", "wörterbuch", "wort+buch"),
        ("de", "schule hof", "schulhof", "schule+hof"),
        ("sv", "gata kök", "gatukök", "gata+kök"),
        ("da", "arbejde plads", "arbejdsplads", "arbejde+plads"),
    ],
)
def test_find_splits_applies_linking_elements(language, words, compound, expected):
    splits = Splitter(words.split(), language).find_splits(compound)
    assert list(map(str, splits)) == expected.split()


@pytest.mark.parametrize("links", ["S, a>u", ["S", "a>u"]])
def test_custom_links_replace_built_in_links(links):
    splitter = Splitter(["gata", "kök"], "sv", links)
    assert splitter.find_splits("gatukök") == [Split("gata", "kök", "gatu")]
    assert splitter.find_splits("gataskök") == [Split("gata", "kök", "gatas")]
    assert splitter.find_splits("gatokök") == []


def test_unsupported_language_requires_links():
    with pytest.raises(GpmeasuresError, match="for fi, pass `links`"):
        Splitter([], "fi")


@pytest.mark.parametrize("text", ["konge", "konge+", "a+b+c+d"])
def test_parse_split_rejects_wrong_segment_count(text):
    with pytest.raises(GpmeasuresError, match="needs two parts"):
        Splitter(["konge"]).parse_split(text)


def test_parse_split_accepts_hyphen_as_unknown_constituent():
    assert Splitter(["krabbe"]).parse_split("-+krabbe") == Split("-", "krabbe", "-")
