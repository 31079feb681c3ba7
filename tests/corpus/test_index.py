import random
from collections import Counter

import pytest
from corpora import format_conllu, format_text, format_vertical, make_documents, write_file

import gpmeasures
from gpmeasures.corpus import encoded_corpus
from gpmeasures.corpus.index import load_index
from gpmeasures.corpus.language import Lemmatizer
from gpmeasures.corpus.options import RELATIONS
from gpmeasures.corpus.queries import QueryResolver


def count_with_index(path, **options):
    index_path = path.with_name("saved.index")
    table = gpmeasures.count(path, save_index=index_path, **{"min_freq": 1} | options)
    return table, load_index(index_path)


def format_parsed_corpus(seed):
    """Return CoNLL-U with random heads and dependency labels."""
    rng = random.Random(seed)
    lines = []
    for document in make_documents(seed, 20):
        for sentence in document:
            for number, (form, tag, lemma) in enumerate(sentence, 1):
                head, label = rng.randint(0, len(sentence)), rng.choice(["amod", "obj", "nsubj"])
                lines.append(f"{number}\t{form}\t{lemma}\t{tag}\t_\t_\t{head}\t{label}\t_\t_\n")
            lines.append("\n")
    return "".join(lines)


@pytest.mark.parametrize(
    "options",
    [
        {"n": "1-3", "no_filter": True},
        {"n": "4-5", "min_freq": 2},
        {"window": 4, "no_filter": True},
        {"relations": "verb-object"},
        {"relations": RELATIONS},
        {"labels": ["red tape", "tape red", "tape tape", "red tape null"], "linked": True},
    ],
    ids=str,
)
@pytest.mark.parametrize("seed", range(2))
def test_totals_and_variants_equal_table_counts(options, seed, tmp_path, monkeypatch):
    monkeypatch.setattr(encoded_corpus, "CHUNK_SIZE", 200)
    path = write_file(tmp_path, format_parsed_corpus(seed), "c.conllu")
    table, index = count_with_index(path, counts_only=True, **options)
    assert len(table)
    for row in table[:: len(table) // 50 + 1].to_dict("records"):
        expected = row["f_" + "abcde"[: len(row["ngram"].split())]]
        matches = index.find_ngram(row["ngram"], row.get("type"))
        assert len(matches) == len(matches.format_lines()) == expected
        assert sum(count for _, count in matches.count_variants()) == expected


@pytest.mark.parametrize("format_corpus", [format_vertical, format_conllu])
@pytest.mark.parametrize("seed", range(3))
def test_pages_equal_brute_force(format_corpus, seed, tmp_path):
    documents = make_documents(seed)
    _, index = count_with_index(write_file(tmp_path, format_corpus(documents)), shard_size=500)
    expected = []
    for document in documents:
        forms = [token.form for sentence in document for token in sentence]
        start = 0
        for sentence in document:
            for offset in range(len(sentence) - 1):
                if (sentence[offset].lemma, sentence[offset + 1].lemma) == ("red", "tape"):
                    first = start + offset
                    left = "".join(f"{form} " for form in forms[max(0, first - 7) : first])
                    right = "".join(f" {form}" for form in forms[first + 2 : first + 9])
                    expected.append([left, " ".join(forms[first : first + 2]), right])
            start += len(sentence)
    matches = index.find_ngram("red tape")
    pages = [matches.format_lines(offset, 4, context=7) for offset in range(0, len(matches) + 4, 4)]
    assert [line[1:] for page in pages for line in page.to_numpy().tolist()] == expected
    assert dict(matches.count_variants()) == Counter(match for _, match, _ in expected)


def test_lines_keep_spacing_and_multiword_tokens(tmp_path):
    _, index = count_with_index(write_file(tmp_path, 'Cut ("red tape"), now.'))
    assert index.find_ngram("red tape").format_lines().to_numpy()[0, 1:].tolist() == [
        'Cut ("',
        "red tape",
        '"), now.',
    ]
    rows = [("1", "droit"), ("2-3", "du"), ("2", "de"), ("3", "le"), ("4", "travail")]
    text = "".join(f"{number}\t{form}" + "\t_" * 8 + "\n" for number, form in rows)
    _, index = count_with_index(write_file(tmp_path, text, "c.conllu"))
    lines = index.find_ngram("le travail").format_lines()
    assert lines.to_numpy()[0, 1:].tolist() == ["droit ", "du travail", ""]
    assert QueryResolver(index).resolve_forms(["droit du travail"]) == [["droit de le travail"]]


def test_window_variants_show_gaps(tmp_path):
    path = write_file(tmp_path, "red old tape\nred new tape\nRed tape\nred\ntape")
    matches = count_with_index(path, window=2)[1].find_ngram("red tape")
    assert matches.count_variants() == [("red … tape", 2), ("Red tape", 1)]
    assert list(matches.format_lines()["match"]) == ["red old tape", "red new tape", "Red tape"]


def test_resolves_forms_without_lemmatizing_the_corpus(tmp_path, monkeypatch):
    text = "Zaštita osobnih podataka.\nOsobni podaci i načelo razmjernosti.\nKosa i koša, đak."
    lemmas = {"osobnih": "osoban", "osobni": "osoban", "podataka": "podatak", "podaci": "podatak"}
    _, index = count_with_index(write_file(tmp_path, text), lemmas=lemmas)
    monkeypatch.delattr(Lemmatizer, "lemmatize_forms")
    expected = {
        "OSOBNIH  podataka": ["osoban podatak"],
        "osoban podatak": ["osoban podatak"],
        "osobni podataka": ["osoban podatak"],
        "nacelo razmjernosti": ["načelo razmjernosti"],
        "nac\u030celo": ["načelo"],
        "kosa": ["kosa"],
        "dak": ["đak"],
        "koša, đak": ["koša , đak"],
        "podataka osobni": [],
        "absent": [],
        "": [],
    }
    assert QueryResolver(index).resolve_forms(list(expected)) == list(expected.values())
    assert QueryResolver(index).resolve_forms([]) == []
    assert len(index.find_ngram("absent podatak")) == len(index.find_ngram("")) == 0


def test_saving_an_index_changes_no_count_and_replaces_no_other_file(tmp_path):
    path = write_file(tmp_path, format_text(make_documents(0)))
    table, _ = count_with_index(path, counts_only=True)
    assert table.equals(gpmeasures.count(path, counts_only=True, min_freq=1))
    notes = write_file(tmp_path, "notes", "notes.txt")
    with pytest.raises(gpmeasures.GpmeasuresError, match="is no corpus index"):
        gpmeasures.count(path, save_index=notes)
    assert notes.read_text() == "notes"
