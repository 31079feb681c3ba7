import csv
import gzip
import io
import json
import random
import zipfile

import docx
import pytest
from corpora import count_ngrams, write_file

from gpmeasures import GpmeasuresError, GpmeasuresWarning, count, extract
from gpmeasures.corpus.options import ReaderOptions
from gpmeasures.corpus.readers import documents, xml_documents
from gpmeasures.corpus.readers.formats import EXTRACTORS
from gpmeasures.corpus.readers.sources import iter_blocks
from gpmeasures.corpus.shard import DOCUMENT

TMX = """<?xml version="1.0"?><!DOCTYPE tmx SYSTEM "tmx14.dtd">
<tmx version="1.4"><header srclang="en"><prop type="x">client name</prop></header><body>
<tu><note>check this</note>
<tuv xml:lang="EN-us"><seg>brake<ph>&lt;br/&gt;</ph><bpt i="1">{\\b </bpt>flu<ept i="1">}</ept>id
</seg></tuv><tuv xml:lang="en-GB"><seg>brake fluid</seg></tuv>
<tuv lang="fr"><seg>liquide <hi>de</hi> frein</seg></tuv></tu></body></tmx>"""


@pytest.fixture
def read_file(tmp_path):
    """Return a function that returns a file's text, with | between lines and # at documents."""

    def read_lines(name, content, block_size=10**6, **options):
        path = write_file(tmp_path, content, name)
        blocks = iter_blocks([path], ReaderOptions(**options), block_size)
        text = "".join(block.text for block in blocks).replace(DOCUMENT, "#")
        return "|".join(filter(None, text.split("\n")[1:]))

    return read_lines


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("failure<sup>1</sup> in<sup>2,3</sup> a<sup>4–6</sup>", "failure in a"),
        ("failure<sup><a href=#r>[4]</a></sup><sup>,</sup><sup>b</sup> is", "failure is"),
        ("failure<sup>[<i>citation needed</i>]</sup> is<sup>†</sup>", "failure is"),
        ("failure<a href='#fn1'>1</a> in Table <a href='#t'>2</a>", "failure in Table 2"),
        ("failure<span style='vertical-align: super'>7</span> is", "failure is"),
        ("COVID-19<sup>2</sup> and hepatitis B<sup>3</sup>", "COVID-19 and hepatitis B"),
        ("<sup>1</sup>Department", "Department"),
        ("CO<sub>2</sub> 5 m<sup>2</sup> 3cm<sup>3</sup> 10<sup>6</sup>", "CO2 5 m2 3cm3 10^6"),
        ("Ca<sup>2+</sup> 1<sup>st</sup> XIX<sup>e</sup> <sup>13</sup>C", "Ca2+ 1st XIXe 13C"),
        ("<style>p{}</style>red <script>x</script><!-- y -->tape<p hidden>z", "red tape"),
        ("<ruby>漢<rp>(</rp><rt>kan</rt></ruby>\n字", "漢字"),
        ("<h1>Red\n<b>ta</b>pe</h1>a<br>b<table><tr><td>c<td>d&amp;e", "Red tape|a|b|c|d&e"),
        ("<html xmlns='http://www.w3.org/1999/xhtml'><title/><script src='a'/><p>a b", "a b"),
        ("a <svg><text>x</text></svg> b", "a|b"),
    ],
)
def test_html_markup_is_not_text(markup, expected, read_file):
    assert read_file("a.html", markup) == expected


@pytest.mark.parametrize(
    ("declaration", "actual", "options"),
    [
        ("", "cp1250", {"encoding": "windows-1250"}),
        ("<meta charset=iso-8859-1>", "cp1250", {"encoding": "windows-1250"}),
        ("<meta http-equiv=Content-Type content='text/html; charset=cp1250'>", "cp1250", {}),
        ("<meta charset=windows-1250>", "utf-16", {}),
        ("<meta charset=windows-1250>", "utf-8", {}),
        ("", "utf-8", {"encoding": "windows-1250"}),
    ],
)
def test_html_encoding_is_honoured(declaration, actual, options, read_file):
    content = f"{declaration}<p>čelična žica".encode(actual)
    assert read_file("a.html", content, **options) == "čelična žica"


def test_html_in_undeclared_encoding_is_rejected(read_file):
    with pytest.raises(GpmeasuresError, match=r"a\.html: line 1 .*`encoding`"):
        read_file("a.html", "<p>čelična žica".encode("cp1250"))


def test_word_file_omits_marks_and_deletions(read_file):
    document = docx.Document()
    paragraph = document.add_paragraph("Heart failure")
    paragraph.add_run("1,2").font.superscript = True
    paragraph.add_run(" PLACEHOLDER")
    for cell in document.add_table(1, 2).rows[0].cells:
        cell.text = "čađa pada"
    document.save(saved := io.BytesIO())
    runs = (
        'is</w:t></w:r><w:r><w:footnoteReference w:id="2"/></w:r><w:del><w:r><w:delText> rare'
        "</w:delText></w:r></w:del><w:ins><w:r><w:t> common</w:t></w:r></w:ins><w:r><w:t>"
    )
    notes = (
        '<w:footnotes xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">'
        '<w:footnote w:id="2"><w:p><w:r><w:t>A note</w:t></w:r></w:p></w:footnote></w:footnotes>'
    )
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(output := io.BytesIO(), "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"PLACEHOLDER", runs.encode()))
        target.writestr("word/footnotes.xml", notes)
    expected = "Heart failure is common|čađa pada|čađa pada|A note"
    assert read_file("a.docx", output.getvalue()) == expected
    with pytest.raises(GpmeasuresError, match=r"b\.docx: cannot be read"):
        read_file("b.docx", "not a zip")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The _heat_ **pump**\nis [new](a/b_c.md 'x').", "The heat pump is new."),
        ("---\ntitle: x y\n---\n# Heat pump {#id}\nText", "Heat pump|Text"),
        ("a\n\n---\nb\n\n---\nc", "a|b|c"),
        ("run `ls -l` now\n```sh\nrm x\n```\n\n    more code", "run|now"),
        ("| a b | c |\n|--|--|\n| d | e |", "a b|c|d|e"),
        ("heat[^1] pump[^x]<sup>3</sup>\n\n[^1]: A note.", "heat pump|A note."),
        ("[heat][id] pump ![alt](a.png)\n\n[id]: http://example.org", "heat pump"),
        ("- [x] one\n- two\n\n> three &amp; <b>four</b>", "one|two|three & four"),
    ],
)
def test_markdown_markup_is_not_text(text, expected, read_file):
    assert read_file("a.md", text) == expected


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<teiHeader><title>x</title></teiHeader><p>a <hi rend='b'>b</hi>c</p><p>d</p>", "a bc|d"),
        ("<p>a <choice>\n<sic>teh</sic>\n<corr>the</corr>\n</choice>ir</p>", "a their"),
        ("<p>a <app><lem>b</lem><rdg>c</rdg></app> <del>d</del>e<gap/>f</p>", "a b e|f"),
        ("<p>brake<note n='1'><p>A note</p></note> fluid</p>", "brake fluid|A note"),
        ("<p>flu\n<pb break='no'/><fw>2</fw>\n<lb/>id a<lb/>b</p>", "fluid a b"),
        ("<p>en-\n<lb/>gine low-<lb break='no'/>cost low-cost</p>", "engine low-cost low-cost"),
        ("<p>brake<ref target='#n1'>1</ref> <ref target='#a'>fluid</ref></p>", "brake fluid"),
        ("<s><w>brake</w><w>fluid</w><pc>.</pc></s>", "brake fluid."),
        (
            "<p>a<xref ref-type='bibr'>1</xref> failure<sup>2</sup> CO<sub>2</sub></p>",
            "a failure CO2",
        ),
        ("<name>a</name><city>b</city><q><x>c</x> <x>d</x> e<x>f</x></q>", "a|b|c d ef"),
        ("<t:p xmlns:t='u'>a&nbsp;b <![CDATA[c&d]]><!-- x --></t:p>", "a b c&d"),
    ],
)
def test_xml_markup_is_not_text(markup, expected, read_file):
    assert read_file("a.xml", f"<?xml version='1.0'?>\n<root>{markup}</root>") == expected


@pytest.mark.parametrize("encoding", ["shift_jis", "utf-16", "utf-8"])
def test_xml_declaration_selects_encoding(encoding, read_file):
    content = f"<?xml version='1.0' encoding='{encoding}'?><p>漢字</p>".encode(encoding)
    assert read_file("a.xml", content) == "漢字"


def test_xml_needs_no_root_element(read_file):
    assert read_file("a.xml", "<doc>a b</doc>\n<doc>c</doc>") == "a b|c"
    with pytest.raises(GpmeasuresError, match="not well-formed"):
        read_file("a.xml", "<doc>a b</doc>\n<doc>truncated")


def test_large_xml_is_read_in_batches(read_file, monkeypatch):
    monkeypatch.setattr(xml_documents, "_READ_SIZE", 7)
    monkeypatch.setattr(xml_documents, "_BATCH_SIZE", 20)
    markup = "<root>" + "<p>brake <x>fluid</x><note>x</note></p>" * 50 + "</root>"
    lines = read_file("a.xml.gz", gzip.compress(markup.encode()), block_size=30).split("|")
    assert sorted(lines) == ["brake fluid"] * 50 + ["x"] * 50


def test_xml_entities_are_bounded_and_never_external(read_file, tmp_path):
    assert read_file("a.xml", "<!DOCTYPE p [<!ENTITY e 'red tape'>]><p>&e;</p>") == "red tape"
    nested = "".join(f"<!ENTITY e{n + 1} '{f'&e{n};' * 10}'>" for n in range(9))
    with pytest.raises(GpmeasuresError, match="amplification"):
        read_file("a.xml", f"<!DOCTYPE p [<!ENTITY e0 '{'x' * 999}'>{nested}]><p>&e9;</p>")
    uri = write_file(tmp_path, "external text").as_uri()
    with pytest.warns(GpmeasuresWarning, match="external or undeclared entities: e"):
        assert read_file("a.xml", f"<!DOCTYPE p [<!ENTITY e SYSTEM '{uri}'>]><p>a &e;</p>") == "a"
    with pytest.raises(GpmeasuresError, match=r"a\.xml: is not well-formed XML .*line 2"):
        read_file("a.xml", "<p>\n</q>")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.xml", "<text>\n<s>\nred\tJJ\tred\ntapes\tNNS\ttape\n</s>\n</text>\n"),
        ("a.tsv", "red\tJJ\tred\ntapes\tNNS\ttape\n"),
        ("a.tsv", "1\tred\tred\tADJ" + "\t_" * 6 + "\n2\ttapes\ttape\tNOUN" + "\t_" * 6 + "\n"),
        ("a.md", "red/JJ tape/NN\n"),
    ],
)
@pytest.mark.filterwarnings("ignore::gpmeasures.GpmeasuresWarning")
def test_annotated_corpus_keeps_its_reader(name, text, tmp_path):
    table = count(write_file(tmp_path, text, name), min_freq=1)
    assert table[["ngram", "pos_a"]].to_numpy().tolist() == [["red tape", "ADJ"]]


def test_tmx_side_is_selected_by_language(read_file):
    assert read_file("a.tmx", TMX.encode("utf-16"), language="en") == "brake fluid"
    assert read_file("a.xml", TMX, language="fr-CA") == "liquide de frein"
    for options in ({}, {"language": "de"}):
        with pytest.raises(GpmeasuresError, match=r"a\.tmx: .* `language` with one of en, fr"):
            read_file("a.tmx", TMX, **options)


def test_subtitle_sentences_flow_over_lines_and_cues(read_file):
    subrip = (
        "1\r\n00:00:01,000 --> 00:00:02,000\r\n{\\an8}The <i>brake\r\nfluid</i> of a steam\r\n\r\n"
        "2\r\n00:00:02,000 --> 00:00:03,000\r\nengine [door slams]\r\n"
        "3\r\n00:00:04,000 --> 00:00:05,000\r\n- Yes\r\n- No"
    )
    assert read_file("a.srt", subrip) == "The brake fluid of a steam engine|Yes|No"
    webvtt = "WEBVTT\n\nNOTE a b\n\nid\n00:01.000 --> 00:02.000 line:0\n<v Ann>R&amp;D <c.x>lab</c>"
    assert read_file("a.vtt", webvtt) == "R&D lab"


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", 'id,text\n1,"a, ""b""\n\nc"\n2,\n\n3,d\n', 'a, "b"|c|#|#|d'),
        ("a.csv", "\ufeffExport of May\r\nid;Text\r\n1;a, b\r\n", "a, b"),
        ("a.tsv", 'text\tid\n"a b\t1\n"c" d\t2\n"e\nf"\t3\n', '"a b|#|"c" d|#|e|f'),
        (
            "a.tsv",
            "id" + "\tx" * 8 + "\ttext\n" + ("1\t" * 9 + "a b\n") * 9,
            "|#|".join(["a b"] * 9),
        ),
        ("a.jsonl", '{"text": "\\u00e9\\n\\nb"}\n\n{"id": 1}\n{"text": ["c", "d"]}', "é|b|#|#|c|d"),
        ("a.jsonl", '{"id": 1}\n{"text": "a\\u0000b\\ud83d"}', "#|a b?"),
    ],
)
def test_each_record_is_a_document(name, content, expected, read_file):
    assert read_file(name, content) == expected


@pytest.mark.parametrize("separator", ",;\t")
def test_records_of_csv_writer_are_read_back(separator, read_file):
    generator = random.Random(0)
    texts = ["".join(generator.choices('ab ,;\t"\n', k=12)).join("xy") for _ in range(200)]
    csv.writer(output := io.StringIO(), delimiter=separator).writerows(
        [("id", "body", "note"), *((index, text, text) for index, text in enumerate(texts))]
    )
    expected = "|#|".join("|".join(filter(str.strip, text.split("\n"))) for text in texts)
    assert read_file("a.csv", output.getvalue(), block_size=50, text_column="body") == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.csv",
            "id,body\n1,a b\n",
            "has no column text; pass `text_column` with one of: id, body",
        ),
        ("a.tsv", "id\tbody\n1\ta b\n", "has no column text; .* id, body"),
        ("a.jsonl", '{"id": 1, "body": "a"}', "has no column text; .* id, body"),
        ("a.jsonl", '{"text": "a"}\n{"text"', "line 2 is not a JSON object"),
        ("a.csv", "id,text\n1,a\n2,b, c\n", "line 3 has 3 cells"),
        ("a.csv", 'id,text\n1,"a\n2,b\n', "line 2 has an unbalanced quotation mark"),
    ],
)
def test_invalid_records_are_rejected(name, content, message, read_file):
    with pytest.raises(GpmeasuresError, match=f"{name}: {message}"):
        read_file(name, content)


def test_extract_reads_text_column(tmp_path):
    path = write_file(tmp_path, "id,body\n1,red tape\n", "a.csv")
    table = extract(path, "frequency", text_column="body", min_freq=1)
    assert table["ngram"].tolist() == ["red tape"]


def test_directory_includes_records_but_not_candidate_tables(tmp_path):
    records = f"{json.dumps({'text': 'red tape'})}\n" * 2
    write_file(tmp_path, gzip.compress(records.encode()), "a.jsonl.gz")
    write_file(tmp_path, "id,text\n1,red tape\n", "b.csv")
    write_file(tmp_path, "label,text,ngram\n1,some context,red tape\n", "sheet.csv")
    write_file(tmp_path, "tapes\ttape\ntexts\ttext\n", "lemmas.tsv")
    with pytest.warns(GpmeasuresWarning, match=r"lemmas\.tsv, .*sheet\.csv"):
        table = count(tmp_path, min_freq=1)
    assert table[["ngram", "f_ab", "documents"]].to_numpy().tolist() == [["red tape", 3, 3]]
    assert count(tmp_path / "a.jsonl.gz", min_freq=1, document_per_file=True).documents[0] == 1


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("steam en-\ngine", None, "steam engine"),
        ("low-cost low-\n  cost", None, "low-cost low-cost"),
        ("co-operate cooperate cooperate co-\noperate", None, "cooperate"),
        ("in formation in-\nformation", "en", "information"),
        ("high-\npressure", "en", "high-pressure"),
        ("refrig-\nerant", "en", "refrigerant"),
        ("low-cost power low-\npower", None, "low-power"),
        ("Wärme-\ntauscher", "de", "Wärmetauscher"),
        ("Ein-\nund Ausgang", "de", "Ein- und Ausgang"),
        (
            "Anglo-\nSaxon COVID-\n19 x-\nray DNA-\nbased",
            None,
            "Anglo-Saxon COVID-19 x-ray DNA-based",
        ),
        ("EN-\nGINE Donau-\ndampf\xad\nschiff", None, "ENGINE Donaudampfschiff"),
        ("a -\nb c-\n\nd", None, "a -|b c-|d"),
    ],
)
def test_line_end_hyphen_is_resolved(text, language, expected, read_file):
    assert read_file("a.txt", text, wrapped=True, language=language).endswith(expected)


@pytest.mark.parametrize("shard_size", [1000, 10**6])
def test_hyphen_depends_on_its_whole_file_only(shard_size, tmp_path):
    files = [
        write_file(tmp_path, "red sun-\nroof\n\n" + "x\n\n" * 10_000 + "red sun-roof", "a.txt"),
        write_file(tmp_path, "red sun-\nroof", "b.txt"),
    ]
    for ordered in (files, files[::-1]):
        counts = count_ngrams(ordered, wrapped=True, shard_size=shard_size)
        assert counts == {"red sun-roof": 2, "red sunroof": 1}


def test_worker_processes_keep_order_warnings_and_errors(tmp_path, monkeypatch):
    monkeypatch.setattr(documents, "_MIN_PARALLEL_SECONDS", 0)
    monkeypatch.setattr(documents, "_MIN_MEASURED_SECONDS", 0)
    paths = [write_file(tmp_path, text, f"{n}.html") for n, text in enumerate(["a", "", "b"])]
    with pytest.warns(GpmeasuresWarning, match=r"1\.html contains no text"):
        lines = list(documents.extract_documents(paths, ReaderOptions(), 2))
    assert lines == [["a\n"], [], ["b\n"]]
    with pytest.raises(GpmeasuresError, match=r"c\.docx: cannot be read"):
        list(
            documents.extract_documents(
                [write_file(tmp_path, "", "c.docx")] * 2, ReaderOptions(), 2
            )
        )


def test_registered_extractor_is_used(tmp_path, monkeypatch):
    monkeypatch.setitem(EXTRACTORS, ".reversed", lambda path, options: [path.read_text()[::-1]])
    write_file(tmp_path, "epat der", "c.reversed")
    assert count_ngrams(tmp_path) == {"red tape": 1}


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", "text\n<p>The <b>red</b> tape</p>ends<br />here", "The red tape|ends|here"),
        ("a.csv", "text\nR&amp;D if a < b in List<T> &copy", "R&D if a < b in List<T> &copy"),
        ("a.xml", "<rss><d><![CDATA[<p class='x'>red <b>tape</b></p>]]></d></rss>", "red tape"),
        ("a.xml", "<a>red &lt;b&gt;tape&lt;/b&gt;</a>", "red tape"),
        ("a.md", '{{< figure src="a" >}}\n\n::: {.note}\nred tape [@a, p. 3]\n:::', "red tape"),
        ("a.md", "!!! note\n\n    red tape\n", "red tape"),
        ("a.txt", "1\n00:00:01,000 --> 00:00:02,000\n<i>red</i>\ntape\n", "red tape"),
        ("a.txt", "<!DOCTYPE html><p class='big text'>red <b>tape</b>", "red tape"),
        ("a.dita", "<?xml version='1.0'?><p>red <hi rend='b'>tape</hi></p>", "red tape"),
        ("a.txt", '<doc id="1" title="Red tape">\nred tape\n</doc>\n', "red tape"),
    ],
)
def test_embedded_markup_is_not_text(name, content, expected, read_file):
    assert read_file(name, content) == expected


def test_xliff_is_rejected(tmp_path):
    with pytest.raises(GpmeasuresError, match="unsupported corpus format"):
        count(write_file(tmp_path, "<?xml version='1.0'?><xliff/>", "a.xlf"))


def test_readme_of_directory_is_counted_only_if_named(tmp_path):
    write_file(tmp_path, "red tape", "a.txt")
    readme = write_file(tmp_path, "corpus notes", "README.md")
    with pytest.warns(GpmeasuresWarning, match="README.md"):
        assert list(count(tmp_path, min_freq=1).ngram) == ["red tape"]
    assert list(count(readme, min_freq=1).ngram) == ["corpus notes"]


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("en", "heart failure12\nheart failure3,4\nheart failure7.", {"heart failure": 3}),
        ("hr", "čelična žica\nzatajenje bubrega12", {"čelična žica": 1, "zatajenje bubrega": 1}),
        ("de", "akute Krankheit12\nakute Krankheit", {"akute Krankheit": 2}),
        ("en", "omega3 acid\nWindows10 update", {"omega3 acid": 1, "Windows10 update": 1}),
    ],
)
def test_plain_citation_number_is_split_from_word(language, text, expected, tmp_path):
    table = count(write_file(tmp_path, text), language=language, min_freq=1)
    assert dict(zip(table.surface, table.f_ab, strict=True)) == expected
