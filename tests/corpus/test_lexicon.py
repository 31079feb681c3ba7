import pandas as pd
import pytest
from corpora import format_vertical, make_documents, write_file

from gpmeasures import GpmeasuresError, GpmeasuresWarning, concordance, count, mark, write_table
from gpmeasures.dataset.schema import get_ngram_counts

CROATIAN_TEXT = "Europske unije\n" * 3 + "novčanom kaznom\n" * 3 + "crveni auto\n" * 3


def test_lexicon_matches_inflected_candidates(tmp_path):
    lexicon = ["Europska unija", "novčana_kazna", "nema toga", "zakon"]
    table = count(write_file(tmp_path, CROATIAN_TEXT), language="hr", lexicon=lexicon)
    assert set(table.surface[table.label == 1]) == {"Europske unije", "novčanom kaznom"}
    summary = table.attrs["summary"]
    assert summary["entries"] == 4
    assert summary["entries_sought"] == 3
    assert summary["entries_found"] == 2


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("terms.txt", "# my terms\r\n\r\nRed  Tape \r\n1,2-di ol\r\n"),
        ("terms.tsv", "term\nred tape\n1,2-di ol"),
        ("terms.csv", '\ufeffred tape\n"1,2-di ol"\n'),
        ("terms.csv", "N-gram;Label\nred tape;1\n1,2-di ol;yes\n"),
        ("terms.csv", "Phrase;Fold;Label\nred tape;0;1\n1,2-di ol;1;1\n"),
        ("terms.txt", "red tape\ntype, group\n1,2-di ol\n"),
        ("terms.xlsx", None),
    ],
)
def test_lexicon_loads_common_file_formats(name, text, tmp_path):
    if text:
        write_file(tmp_path, text, name)
    else:
        write_table(pd.DataFrame({"Term": ["red tape", "1,2-di ol"]}), tmp_path / name)
    table = count(
        write_file(tmp_path, "red tape\n1,2-di ol\nred car"), min_freq=1, lexicon=tmp_path / name
    )
    assert dict(zip(table.ngram, table.label, strict=True)) == {
        "1,2-di ol": 1,
        "red car": 0,
        "red tape": 1,
    }


def test_labelled_list_rows_match_full_count(tmp_path):
    path = write_file(tmp_path, format_vertical(make_documents(3)))
    full = count(path, n="2-4", min_freq=1, no_filter=True).sample(60, random_state=0)
    labels = full[["ngram"]].assign(label=[0, 1] * 30, fold=2, rating=0.5, note="not copied")
    table = count(path, labels=labels, shard_size=800)
    assert table[["label", "fold", "rating"]].to_numpy().tolist() == [[0, 2, 0.5], [1, 2, 0.5]] * 30
    pd.testing.assert_frame_equal(
        table.drop(columns=["label", "fold", "rating"]), full.reset_index(drop=True)
    )


def test_labelled_list_missing_entry_has_zero_count(tmp_path):
    labels = write_file(tmp_path, "red tape\t1\nred tape here\t0\nblue tape\t0\n", "labels.tsv")
    with pytest.warns(GpmeasuresWarning, match="count is 0: red tape here, blue tape"):
        table = count(write_file(tmp_path, "red tape\nhere"), labels=labels)
    assert table[["ngram", "label", "f_a", "f_b", "f_ab"]].to_numpy().tolist() == [
        ["red tape", 1, 1, 1, 1],
        ["red tape here", 0, 1, 1, 1],
        ["blue tape", 0, 0, 1, 0],
    ]
    assert table.f_abc[1] == 0
    assert list(table.left_entropy.isna()) == [False, True, True]


def test_lexicon_rejects_negative_labels(tmp_path):
    with pytest.raises(GpmeasuresError, match="`labels`"):
        count(write_file(tmp_path, "a b"), lexicon=pd.DataFrame({"ngram": ["a b"], "label": [0]}))


def test_labelled_list_selects_most_literal_attested_reading(tmp_path):
    # The form "glasses" usually has the lemma "glass", but it is also a lemma itself.
    tall, dark = ("tall", "ADJ", "tall"), ("dark", "ADJ", "dark")
    plural, lemma = ("glasses", "NOUN", "glass"), ("glasses", "NOUN", "glasses")
    sentences = [[tall, plural], [dark, plural], [dark, plural], [dark, lemma]]
    path = write_file(tmp_path, format_vertical([sentences]), "corpus.vrt")
    table = count(path, labels=["tall glasses", "dark glasses"])
    assert list(table.ngram) == ["tall glass", "dark glasses"]
    assert list(table.f_ab) == [1, 1]


def test_lists_match_entries_of_one_and_five_words(tmp_path):
    path = write_file(tmp_path, "old red tape cutting tool\n" * 3 + "tape\n")
    entries = ["old red tape cutting tool", "tape", "glue", "red tape"]
    with pytest.warns(GpmeasuresWarning, match="count is 0: glue"):
        table = count(path, labels=entries, shard_size=20)
    assert list(table.ngram) == entries
    assert list(get_ngram_counts(table)) == [3, 4, 0, 3]
    table = count(path, lexicon=entries, n="1,5")
    assert list(table.ngram[table.label == 1]) == ["tape", "old red tape cutting tool"]
    table = count(path, lexicon=entries)
    assert list(table.ngram[table.label == 1]) == ["red tape"]


@pytest.mark.parametrize(
    ("language", "tokens", "entry"),
    [
        ("en", ["epsilon26", "mouse"], "Epsilon26 mouse"),
        ("fr", ["l'eau", "d'", "or"], "l'eau d'or"),
        ("zh", ["自然语言处理"], "自然语言处理"),
    ],
)
@pytest.mark.filterwarnings("ignore:there are no lemmas")
def test_entry_word_that_is_corpus_token_is_not_split(language, tokens, entry, tmp_path):
    text = "<s>\n" + "".join(f"{token}\tNOUN\t{token}\n" for token in tokens) + "</s>\n"
    path = write_file(tmp_path, text, "c.vrt")
    options = {"language": language, "columns": "word,tag,lemma"}
    table = count(path, labels=[entry], counts_only=True, **options)
    assert list(table["ngram"]) == [" ".join(tokens)]
    assert list(concordance(path, entry, **options)["match"]) == [" ".join(tokens)]
    assert mark(path, [entry], style="highlight", **options) == f"[[{' '.join(tokens)}]]\n"
