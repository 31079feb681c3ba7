"""Detection of columns and tag sets, and the structure of vertical, tagged and CoNLL-U files."""

import logging

import pytest
from corpora import count_ngrams, write_file

from gpmeasures import GpmeasuresError, count, mark
from gpmeasures.corpus.options import RELATIONS
from gpmeasures.corpus.readers.column_detection import infer_columns
from gpmeasures.corpus.readers.tagged import is_tagged_text
from gpmeasures.corpus.tagsets import detect_tag_mapping

WORDS = "The colour sensors were broken ."
COLUMNS = {
    "id": "1 2 3 4 5 6",
    "word": WORDS,
    "copy": WORDS,
    "lowercase": WORDS.lower(),
    "norm": "The color sensors were broken .",
    "lemma": "the color sensor be break .",
    "lempos": "the-x color-n sensor-n be-v break-v .-x",
    "stem": "th colo senso wer brok .",
    "upos": "DET NOUN NOUN AUX VERB PUNCT",
    "penn": "DT NN NNS VBD VBN SENT",
    "head_upos": "NOUN NOUN VERB VERB - VERB",
    "empty": "- - - - - -",
}


def build_rows(layout):
    return list(zip(*(COLUMNS[name].split() for name in layout.split()), strict=True))


@pytest.mark.parametrize(
    ("layout", "expected"),
    [
        ("word copy lemma upos", "word _ lemma tag"),
        ("word norm lemma upos empty id head_upos", "word _ lemma tag"),
        ("word norm lempos penn", "word _ lempos tag"),
        ("word penn lemma lowercase", "word tag lemma"),
        ("word empty penn upos lemma", "word _ _ tag lemma"),
        ("word penn head_upos", "word tag"),
        ("word lemma id", "word lemma"),
        ("id word lemma upos", "_ word lemma tag"),
    ],
)
def test_infer_columns(layout, expected):
    assert infer_columns(build_rows(layout), {}) == tuple(expected.split())


@pytest.mark.parametrize("layout", ["word lemma stem upos", "word stem lemma upos"])
def test_ambiguous_lemma_columns_are_rejected(layout):
    with pytest.raises(GpmeasuresError, match=r"columns 2 and 3 .*`columns`"):
        infer_columns(build_rows(layout), {})


def test_guesses_are_logged_and_printed_once(tmp_path, cli, caplog):
    text = "".join("\t".join(row) + "\n" for row in build_rows("word norm lemma penn"))
    files = [write_file(tmp_path, text, f"{name}.vert") for name in "abc"]
    stderr = cli("count", *files).stderr
    assert stderr.count("columns as word,_,lemma,tag; --columns") == 1
    assert stderr.count("tags as Penn; --tag-map") == 1
    caplog.clear()
    with caplog.at_level(logging.INFO, "gpmeasures"):
        assert list(count(files, columns="word,norm,lemma,tag").ngram) == ["color sensor"]
    assert caplog.messages == ["read the tags as Penn; `tag_map` overrides this"]


@pytest.mark.parametrize("element", ["speech", "doc", "article", "post"])
def test_vertical_elements_delimit_documents(element, tmp_path):
    text = f'<{element} id="1">\n<s>\nred\tADJ\ntape\tNOUN\n</s>\n</{element}>\n'
    assert list(count(write_file(tmp_path, text * 3, "c.vert")).documents) == [3]


def test_sentence_element_overrides_tags_and_quotations(tmp_path):
    text = "<s>\nsay\tVV\n<speech>\nno\tUH\n!\tSENT\n</speech>\nnow\tRB\n</s>\n"
    path = write_file(tmp_path, text, "c.vert")
    assert set(count_ngrams(path, no_filter=True)) == {"say no", "no !", "! now"}


@pytest.mark.parametrize("tag", ["SENT", "$.", "FS"])
@pytest.mark.parametrize("template", ["a\tNN\nb\tNN\n.\t{}\n", "a/NN b/NN ./{} "])
def test_treetagger_tag_ends_sentence(template, tag, tmp_path):
    path = write_file(tmp_path, template.format(tag) * 3)
    assert count_ngrams(path, window=3, no_filter=True) == {"a b": 3, "a .": 3, "b .": 3}


@pytest.mark.parametrize(
    ("tags", "tag_map", "expected"),
    [
        ("Art Adj N V Prep Punc", {}, "? ADJ ? ? ? ?"),
        ("Somei Ppnmein Ggnste Dm Vp", {}, "? ? ? ? ?"),
        ("Ncmsn Rp Md Sl Z", {}, "NOUN ADV NUM ADP PUNCT"),
        ("N A P", {}, "? ? ?"),
        ("N A P S", {}, "NOUN ADJ PRON ADP"),
        ("nn rp PRP NOUN", {}, "NOUN ADP PRON NOUN"),
        ("NOM PRP ADJ SENT", {"NOM": "NOUN"}, "NOUN ? ADJ PUNCT"),
    ],
)
def test_tag_set_is_detected_as_whole(tags, tag_map, expected):
    mapping = detect_tag_mapping(dict.fromkeys(tags.split(), 1), tag_map).universal_tags
    assert [mapping.get(tag, "?") for tag in tags.split()] == expected.split()


@pytest.mark.parametrize(
    "text",
    [
        "N/A",
        "N/A N/A TCP/IP I/O",
        "12/03/2020 2021/22 1/2",
        "/usr/Local/Bin src/Main.java docs/README",
        "https://a.org/B",
        "Yes/No Input/Output",
        "MAX_SIZE MIN_SIZE",
        "and/or km/h m/h",
    ],
)
def test_slashes_do_not_make_text_tagged(text):
    assert not is_tagged_text([text])


@pytest.mark.parametrize(
    "text",
    ["tape/NN", "RED/JJ TAPE/NN", "rotes/ADJA Bonn/NE", "人/n 说/v 话/n 走/v " * 5],
)
def test_tagged_text_is_detected(text):
    assert is_tagged_text([text])


def test_relations_need_deprel_column(tmp_path):
    text = "# global.columns = ID FORM UPOS HEAD\n1\tred\tADJ\t2\n2\ttape\tNOUN\t0\n"
    path = write_file(tmp_path, text)
    assert count_ngrams(path) == {"red tape": 1}
    with pytest.raises(GpmeasuresError, match="no column DEPREL"):
        count(path, relations="adjective-noun")


def format_sentence(tokens):
    """Return CoNLL-U for tokens written as form/tag or text=form/tag+form/tag; ~ omits a space."""
    lines, word_id = [], 1
    for token in tokens.split():
        misc = "SpaceAfter=No" if token.endswith("~") else "_"
        text, _, analysis = token.removesuffix("~").rpartition("=")
        words = [word.split("/") for word in analysis.split("+")]
        if text:
            lines.append([f"{word_id}-{word_id + len(words) - 1}", text, *"_" * 7, misc])
        for form, tag in words:
            lines.append([str(word_id), form, "_", tag, *"_" * 5, "_" if text else misc])
            word_id += 1
    return "".join("\t".join(line) + "\n" for line in lines) + "\n"


@pytest.mark.parametrize(
    ("tokens", "text", "expected_surfaces"),
    [
        (
            "droit/NOUN du=de/ADP+le/DET travail/NOUN~ ./PUNCT",
            "droit du travail.",
            {"droit de le travail": "droit du travail", "le travail": "le travail", "de le": "du"},
        ),
        (
            "quiero/VERB dárselo=dar/VERB+se/PRON+lo/PRON~ ./PUNCT",
            "quiero dárselo.",
            {"quiero dar": "quiero dar", "quiero dar se lo": "quiero dárselo"},
        ),
        ("Don't=Do/AUX+n't/PART go/VERB", "Don't go", {"do n't go": "Don't go"}),
        ("בבית=ב/ADP+ה_/DET+בית/NOUN ספר/NOUN", "בבית ספר", {"בית ספר": "בית ספר"}),
        (
            "storia/NOUN dell'=di/ADP+l'/DET~ arte/NOUN",
            "storia dell'arte",
            {"storia di l' arte": "storia dell'arte"},
        ),
    ],
)
def test_multiword_tokens_give_written_text(tokens, text, expected_surfaces, tmp_path):
    path = write_file(tmp_path, format_sentence(tokens), "c.conllu")
    table = count(path, n="2-4", min_freq=1, no_filter=True).set_index("ngram")
    assert dict(table.surface[list(expected_surfaces)]) == expected_surfaces
    assert set(table.example) == {text}
    assert set(table.N) == {tokens.count("/")}
    term = text.removesuffix(".")
    assert mark(path, [term], style="highlight") == text.replace(term, f"[[{term}]]") + "\n"


def test_mark_skips_word_without_characters(tmp_path):
    path = write_file(tmp_path, format_sentence("voir/VERB du=de/ADP+le/DET"), "c.conllu")
    assert mark(path, ["le"], style="highlight") == "voir du\n"


def test_ambiguous_token_is_analyzed_by_its_neighbours(tmp_path):
    text = format_sentence("droit/NOUN des=de/ADP+les/DET femmes/NOUN") * 2
    text += format_sentence("voir/VERB des/DET femmes/NOUN")
    path = write_file(tmp_path, text, "c.conllu")
    marked_text = mark(path, ["droit des femmes", "voir des femmes"])
    assert marked_text.split() == ["droit_des_femmes", "droit_des_femmes", "voir_des_femmes"]


@pytest.mark.parametrize("word_ids", ["1-3", "2-1", "2-3", "1-99999999999999999999"])
def test_range_without_its_words_is_rejected(word_ids, tmp_path):
    text = format_sentence("du=de/ADP+le/DET").replace("1-2", word_ids)
    with pytest.raises(GpmeasuresError, match="line 1 is not followed by its range's words"):
        count(write_file(tmp_path, text + format_sentence("a/X b/X"), "c.conllu"))


def write_parsed_sentence(tmp_path, labels):
    words = [("rote", "ADJ", 2), ("fäden", "NOUN", 3), ("ziehen", "VERB", 0), ("kreise", "NOUN", 3)]
    lines = [
        f"{index + 1}\t{form}\t_\t{tag}\t_\t_\t{head}\t{labels.split()[index]}\t_\t_\n"
        for index, (form, tag, head) in enumerate(words)
    ]
    return write_file(tmp_path, "".join(lines), "c.conllu")


@pytest.mark.parametrize("labels", ["nk sb ROOT oa", "NK SB -- OA", "amod nsubj root dobj"])
def test_relations_accept_universal_and_tiger_labels(labels, tmp_path):
    path = write_parsed_sentence(tmp_path, labels)
    table = count(path, relations=RELATIONS, min_freq=1)
    assert dict(zip(table.type, table.ngram, strict=True)) == {
        "adjective-noun": "rote fäden",
        "verb-object": "ziehen kreise",
        "verb-subject": "ziehen fäden",
    }


def test_unknown_relation_labels_are_named(tmp_path):
    path = write_parsed_sentence(tmp_path, "mod su top obj1")
    with pytest.raises(GpmeasuresError, match="labels mod, obj1, su, top;"):
        count(path, relations="verb-object")


def test_mixed_corpus_error_names_files(tmp_path):
    write_file(tmp_path, "red tape", "raw.txt")
    write_file(tmp_path, "N/A", "empty.txt")
    assert count_ngrams(tmp_path)["red tape"] == 1
    write_file(tmp_path, "red/JJ tape/NN", "pos.txt")
    with pytest.raises(GpmeasuresError, match=r"\(tagged: \S+pos.txt; untagged: .*raw.txt\)"):
        count(tmp_path)


@pytest.mark.parametrize("option", ["lexicon", "labels"])
def test_list_entry_matches_written_text(option, tmp_path):
    text = format_sentence("droit/NOUN du=de/ADP+le/DET travail/NOUN")
    entries = write_file(tmp_path, "Droit du travail\t1\n", "list.tsv")
    table = count(write_file(tmp_path, text, "c.conllu"), n="2-4", min_freq=1, **{option: entries})
    rows = table[["surface", "f_abcd", "label"]].to_numpy().tolist()
    assert rows == [["droit du travail", 1, 1]]
