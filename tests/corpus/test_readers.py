import bz2
import gzip
import lzma
import random
import subprocess
import sys
import unicodedata

import docx
import numpy as np
import pyarrow
import pytest
from corpora import count_ngrams, format_text, make_documents, write_file
from matplotlib.figure import Figure
lazy import spacy

from gpmeasures import GpmeasuresError, GpmeasuresWarning, count, mark
from gpmeasures.corpus.readers.formats import FORMATS, CorpusFormat
from gpmeasures.corpus.shard import DOCUMENT, SENTENCE, Shard
from gpmeasures.corpus.tagsets import to_universal_tag
from gpmeasures.io import text as text_io

TEXT = "Čađa pada. Novčana kazna\n\nnovčana kazna\n"
CONLLU = "1\tred\tred\tADJ\t_\t_\t2\tamod\t_\t_\n2\ttapes\ttape\tNOUN\t_\t_\t0\troot\t_\t_\n\n"


def test_ngrams_stop_at_line_and_file_boundaries(tmp_path):
    assert count_ngrams(write_file(tmp_path, "a b\nc d")) == {"a b": 1, "c d": 1}
    files = [write_file(tmp_path, "a b", "1.txt"), write_file(tmp_path, "c d", "2.txt")]
    assert count_ngrams(files) == {"a b": 1, "c d": 1}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("c.txt.gz", gzip.compress(TEXT.encode())),
        ("c.txt.xz", lzma.compress(TEXT.encode())),
        ("c.TXT.bz2", bz2.compress(TEXT.encode())),
        ("c.txt", TEXT.encode("utf-8-sig")),
        ("c.txt", TEXT.encode("utf-16")),
        ("c.txt", TEXT.replace("\n", "\r\n")),
        ("c.txt", TEXT.replace("\n", "\r")),
        ("c.txt", TEXT.replace(" ", "\u00a0").replace("\n\n", " \n\t\n")),
        ("c.txt", TEXT.replace("kazna", "kaz\u00adna")),
        ("c.txt", unicodedata.normalize("NFD", TEXT)),
    ],
    ids=lambda _: "",
)
@pytest.mark.parametrize("shard_size", [7, 1000])
def test_reader_normalizes_compression_encoding_and_whitespace(name, content, shard_size, tmp_path):
    clean = count(write_file(tmp_path, TEXT, "clean.txt"), min_freq=1)
    saved = count(write_file(tmp_path, content, name), min_freq=1, shard_size=shard_size)
    assert saved.drop(columns="example").equals(clean.drop(columns="example"))
    assert saved.example[0].count(" ") == 1
    assert list(clean.documents) == [2, 1]


def test_reader_rejects_wrong_encoding(tmp_path):
    path = write_file(tmp_path, ("plain\n" + TEXT).encode("cp1250"))
    with pytest.raises(GpmeasuresError, match=r"corpus.txt: line 2 is not utf-8.*encoding"):
        count(path)
    assert count_ngrams(path, encoding="windows-1250")["novčana kazna"] == 2
    with pytest.raises(GpmeasuresError, match="zero byte"):
        count(write_file(tmp_path, "red tape".encode("utf-16-le")))


def test_tokenizer_keeps_urls_numbers_and_combining_marks(tmp_path):
    text = "“Don’t” pay $3,500.50 (U.S. well-being) at https://a.org/b?c=1, हिन्दी भाषा…"
    table = count(write_file(tmp_path, text), min_freq=1, no_filter=True)
    words = {word for ngram in table.ngram for word in ngram.split()}
    expected = "“ don't ” pay $ 3,500.50 ( u.s. well-being ) at https://a.org/b?c=1 , हिन्दी भाषा …"
    assert words == set(expected.split())
    assert set(table.example) == {text}


def test_sentence_splitter_ignores_ordinals(tmp_path):
    first = "Prema odredbi članka 51. Opće uredbe kazna je novčana."
    table = count(write_file(tmp_path, f"{first} Sud odlučuje."), min_freq=1, no_filter=True)
    assert set(table.example) == {first, "Sud odlučuje."}


def test_counts_only_preserves_counts(tmp_path):
    path = write_file(
        tmp_path,
        "In the U.S. He saw it. Then he left! So . it goes\n" + format_text(make_documents(0)),
    )
    assert count_ngrams(path, n="2-3", counts_only=True) == count_ngrams(path, n="2-3")


def test_wrapped_text_is_detected_and_joined(tmp_path):
    path = write_file(
        tmp_path, "tape is what the clerks of the old town wind around their red\n" * 6
    )
    with pytest.warns(GpmeasuresWarning, match="`wrapped`"):
        assert "red tape" not in count_ngrams(path)
    assert count_ngrams(path, wrapped=True)["red tape"] == 5


def test_documents_end_at_files_and_empty_lines(tmp_path):
    files = [write_file(tmp_path, "a b\na b\n\na b", f"{name}.txt") for name in "12"]
    assert count(files).documents[0] == 4
    assert count(files, document_per_file=True).documents[0] == 2


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (CONLLU, {}),
        (CONLLU.replace("ADJ\t_", "_\tJJ").replace("NOUN\t_", "_\tNNS"), {}),
        (
            "# global.columns = ID UPOS LEMMA FORM\n1\tADJ\tred\tred\n2\tNOUN\ttape\ttapes\n",
            {"format": "conllu"},
        ),
        ("<s>\nred\tJJ\tred\n<term>\ntapes\tNNS\ttape\n</term>\n</s>\n", {}),
        ("<s>\nred\tred\tAgpmsn\ntapes\ttape\tNcmpn\n</s>\n", {}),
        ("<s>\nred\tJJ\tred-j\ntapes\tNNS\ttape-n\n</s>\n", {}),
        ("1\tred\tJJ\tred\n2\ttape\tNNS\ttapes\n", {"columns": "_,lemma,tag,word"}),
        ("<s>\nred\tADJA\tred\ntapes\tNX1\ttape\n", {"tag_map": {"ADJA": "ADJ", "NX*": "noun"}}),
        ("red/JJ tapes/NNS", {"language": "en"}),
        ("red_ADJ tapes_NOUN", {"lemmas": {"Tapes": "tape"}}),
    ],
)
def test_annotated_formats_give_same_table(text, options, tmp_path):
    table = count(write_file(tmp_path, text), min_freq=1, **options)
    rows = table[["ngram", "surface", "pos_a", "pos_b", "N"]].to_numpy().tolist()
    assert rows == [["red tape", "red tapes", "ADJ", "NOUN", 2]]


def test_conllu_skips_ranges_and_empty_nodes(tmp_path):
    empty_columns = "\t_" * 8 + "\n"
    text = f"1-2\tredtapes{empty_columns}{CONLLU.strip()}\n2.1\tghost{empty_columns}"
    assert list(count(write_file(tmp_path, text, "c.conllu"), min_freq=1).N) == [2]


def test_vertical_handles_entities_glue_and_spaces(tmp_path):
    text = "<s>\nR&amp;D\tNN\tR&amp;D\nNew York\tNP\t<unknown>\n<g/>\n.\tSENT\t.\n</s>\n"
    (row,) = count(write_file(tmp_path, text, "c.vert"), min_freq=1).itertuples()
    assert (row.ngram, row.example) == ("r&d new_york", "R&D New York.")


def test_vertical_distinguishes_tokens_with_spaces(tmp_path):
    text = "<s>\na b\tNN\nc\tNN\n</s>\n<s>\na\tNN\nb c\tNN\n</s>\n"
    assert count_ngrams(write_file(tmp_path, text, "c.vrt")) == {"a b_c": 1, "a_b c": 1}


@pytest.mark.parametrize(
    ("name", "valid_text", "invalid_line", "message"),
    [
        ("c.conllu", CONLLU, "1\tred\tred\n", "has 3 tab-separated columns"),
        ("c.conllu", CONLLU, "1 red red\n", "does not start with"),
        ("c.vrt", "<s>\nred\tJJ\tred\n</s>\n", "tape\n", "lacks some"),
        ("c.pos", "red/JJ tape/NN\n" * 3, "red/JJ tape\n", "has the word tape with no tag"),
    ],
)
def test_reader_reports_malformed_line_number(name, valid_text, invalid_line, message, tmp_path):
    files = [
        write_file(tmp_path, valid_text, f"a-{name}"),
        write_file(tmp_path, valid_text * 1000 + invalid_line + valid_text, name),
    ]
    # `valid_text` has 3 lines. The shard sizes split the second file, and merge both files.
    for shard_size in (9000, 10**6):
        with pytest.raises(
            GpmeasuresError, match=f"/{name}: line 3001 {message}".replace("/", r"[/\\]", 1)
        ):
            count(files, shard_size=shard_size)


@pytest.mark.parametrize(
    ("name", "sentence", "options"),
    [
        ("c.vrt", "<s>\nred\tJJ\ntape\tNN\n</s>\n", {}),
        ("c.conllu", CONLLU, {}),
        ("c.txt", "red\ntape\n\n", {"wrapped": True}),
    ],
)
def test_blocks_end_at_sentence_boundaries(name, sentence, options, tmp_path):
    path = write_file(tmp_path, sentence * 3000, name)
    assert count_ngrams(path, shard_size=1001, **options) == {"red tape": 3000}


def read_piped_text(block, options):
    """Read a toy format, in which each token is followed by | and each sentence by a semicolon."""
    text = block.text.replace(f"{DOCUMENT}\n", f"{DOCUMENT}|").replace(";\n", f"{SENTENCE}|")
    types = text.replace("\n", "").split("|")[:-1]
    return Shard.from_tokens(pyarrow.array(types), np.arange(len(types)) * 2)


@pytest.mark.parametrize(("name", "matches_content"), [("c.piped", False), ("c.txt", True)])
def test_registered_format_is_detected_split_and_read(name, matches_content, tmp_path, monkeypatch):
    piped_format = CorpusFormat(
        read_piped_text,
        match_content=lambda lines: matches_content and lines[0].endswith("|"),
        extensions=(".piped",),
        terminators=(";\n",),
    )
    monkeypatch.setitem(FORMATS, "piped", piped_format)
    write_file(tmp_path, "New York|\ntaxi|;\n" * 3000, name)
    assert count_ngrams(tmp_path, shard_size=1001) == {"new_york taxi": 3000}


def test_format_registry_imports_no_array_library():
    script = "import sys, gpmeasures.corpus.readers.formats; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "pyarrow", "pandas", "simplemma"} & set(modules)


def test_reader_rejects_overlong_line(tmp_path, monkeypatch):
    monkeypatch.setattr(text_io, "MAX_LINE_LENGTH", 30_000)
    with pytest.raises(GpmeasuresError, match="line 1 is past the limit"):
        count(write_file(tmp_path, "word " * 10_000), shard_size=1000)


def test_vocabulary_rejects_unknown_tags_and_mixed_corpora(tmp_path):
    with pytest.raises(GpmeasuresError, match=r"tags ADJA .*`tag_map`"):
        count(write_file(tmp_path, "rotes/ADJA Band/NN"))
    with pytest.raises(GpmeasuresError, match="50% of the tokens have no tag"):
        count([write_file(tmp_path, "red/JJ tape/NN", "a.txt"), write_file(tmp_path, "red tape")])
    with pytest.raises(GpmeasuresError, match="no words"):
        count(write_file(tmp_path, " \n"))


def test_to_universal_tag_maps_penn_and_multext():
    penn = "NNS:NOUN NNP:PROPN JJR:ADJ VBZ:VERB MD:AUX IN:ADP CC:CCONJ PRP$:PRON TO:PART"
    multext = "Ncfsg:NOUN Npmsn:PROPN Agpfsn:ADJ Var3s:AUX Sl:ADP Cs:SCONJ Z:PUNCT"
    special = "-LRB-:PUNCT SYM:SYM CONJ:CCONJ JJ|NN:ADJ"
    expected = dict(pair.split(":") for pair in f"{penn} {multext} {special}".split())
    assert {tag: to_universal_tag(tag, {}) for tag in expected} == expected


def test_directory_reports_skipped_and_duplicate_files(tmp_path):
    for name in ("a.txt", "inner/b.txt", "picture.png", ".hidden.txt"):
        write_file(tmp_path, "red tape", name)
    with pytest.warns(GpmeasuresWarning, match=r"skipped.*\.hidden\.txt.*picture\.png"):
        assert count_ngrams(tmp_path) == {"red tape": 2}
    with pytest.warns(GpmeasuresWarning, match="given twice"):
        assert count_ngrams([tmp_path / "inner", tmp_path / "inner/b.txt"]) == {"red tape": 1}


def test_extractors_read_word_pdf_and_html(tmp_path):
    word = docx.Document()
    word.add_paragraph("Red ").add_run("tape").bold = True
    for cell in word.add_table(1, 2).rows[0].cells:
        cell.text = "čađa pada"
    word.save(tmp_path / "a.docx")
    page = "<meta charset=windows-1250><script>var x</script><h1>Red\n<b>tape</b></h1>"
    page += "<td>čađa pada" * 2
    write_file(tmp_path, page.encode("cp1250"), "a.html")
    figure = Figure()
    figure.text(0.1, 0.9, "Red\ntape")
    figure.text(0.1, 0.1, "one exam-\nple")
    figure.savefig(tmp_path / "a.pdf")
    assert count_ngrams(tmp_path) == {"red tape": 3, "čađa pada": 4, "one example": 1}
    with pytest.raises(GpmeasuresError, match=r"b\.docx: cannot be read"):
        count(write_file(tmp_path, "not a zip", "b.docx"))


def test_spacy_pipeline_tags_raw_text(tmp_path):
    model = spacy.blank("en")
    model.add_pipe("sentencizer")
    rules = model.add_pipe("attribute_ruler")
    rules.add([[{"LOWER": "red"}]], {"POS": "ADJ"})
    rules.add([[{"LOWER": {"NOT_IN": ["red", "."]}}]], {"POS": "NOUN", "LEMMA": "tape"})
    rules.add([[{"LOWER": "."}]], {"POS": "PUNCT"})
    model.to_disk(tmp_path / "model")
    path = write_file(tmp_path, "Red  tapes. Red tape.\n\nred tape")
    (row,) = count(path, spacy=str(tmp_path / "model")).itertuples()
    assert (row.ngram, row.pos_a, row.f_ab, row.documents, row.N) == ("red tape", "ADJ", 3, 2, 8)
    with pytest.raises(GpmeasuresError, match="spacy download missing_model"):
        count(path, spacy="missing_model")


@pytest.mark.parametrize("seed", range(5))
def test_mark_preserves_random_text(seed, tmp_path):
    fragments = [
        *"ab.?!-'’_/<&ßİ😀中\t\n\u00a0\u200b\u0301\u00ad\x0c\x1c\x85\u2028",
        " ",
        " ",
        " a b ",
        "U.S.",
    ]
    text = "a b " + "".join(random.Random(seed).choices(fragments, k=3000)) + "\n"
    path = write_file(tmp_path, text)
    marked_text = mark(path, ["a b"], style="highlight", format="text")
    assert marked_text.replace("[[", "").replace("]]", "") == text
    assert marked_text.count("[[") == count_ngrams(path, format="text")["a b"]


@pytest.mark.parametrize(
    ("name", "pair"),
    [
        ("en_ewt-ud-dev.conllu", "customer service"),
        ("hr_set-ud-dev.conllu", "međunarodni zajednica"),
        ("parseme-hr-dev.cupt", "crna gora"),
        ("acl-rdtec2.vert", "experimental result"),
        ("genia.pos", "t cells"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*has no tag")
def test_reader_accepts_third_party_files(name, pair, data_directory):
    path = data_directory / "formats" / f"{name}.gz"
    table = count(path)
    assert pair in set(table.ngram)
    if "conllu" in name or "cupt" in name:
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            assert table.N[0] == sum(line.split("\t")[0].isdigit() for line in lines)
