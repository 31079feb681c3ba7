"""No output replaces an input or a judgement, or is read back as a corpus."""

import shutil
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import gpmeasures
from gpmeasures import GpmeasuresError, GpmeasuresWarning

SAMPLES = Path(__file__).parents[2] / "samples"
STORED_DIRECTORY = Path(__file__).parents[1] / "formats" / "1"
COUNT_COMMAND = ("count", "texts", "--language=en", "--min-freq=2", "-q", "-o")
MARK_COMMAND = ("mark", "texts", "-t", "terms.txt", "-q", "-o")
FORMATS = ["tsv", "csv", "xlsx", "parquet"]


@pytest.fixture(autouse=True)
def corpus(cli):
    Path("texts").mkdir()
    shutil.copy(SAMPLES / "beekeeping.txt", "texts/a.txt")
    Path("terms.txt").write_text("worker bees\n")


def read_all_files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def add_cell(name, column="label", value=1):
    """Insert one judgement into a table, as a spreadsheet or pandas would."""
    if name.endswith("xlsx"):
        workbook = openpyxl.load_workbook(name)
        sheet = workbook.worksheets[0]
        index = sheet.max_column + 1
        sheet.cell(1, index, column)
        sheet.cell(3, index, value)
        workbook.save(name)
        return
    separator = "\t" if name.endswith("tsv") else ","
    is_parquet = name.endswith("parquet")
    table = pd.read_parquet(name) if is_parquet else pd.read_csv(name, sep=separator)
    table[column] = pd.Series({1: value})
    table.to_parquet(name) if is_parquet else table.to_csv(name, sep=separator, index=False)


@pytest.mark.parametrize(
    "command",
    [
        "mark texts -t terms.txt -o texts/a.txt --overwrite",
        "mark texts -t terms.txt -o terms.txt",
        "mark texts -t terms.txt -o link.txt",
        "mark texts -t terms.txt -o run/run.json",
        "count texts --format vertical -o texts/b.tsv",
        "extract table.tsv -m pmi -o table.tsv --overwrite",
        "extract table.tsv -m run -o run/rows.parquet --overwrite",
        "extract table.tsv -m pmi -o project/candidates.parquet",
        "extract table.tsv -m pmi -o sweep/results.tsv",
        "evolve run/rows.parquet -o run --overwrite",
        "sample table.tsv -o table.tsv --overwrite",
        "sample table-ana.tsv -o table.tsv --annotator ana --overwrite",
        "compare run table.tsv --sheet table.tsv --overwrite",
        "compare run --pr-curve a.png --learning-curve a.png",
        "report run table.md -o table.md --overwrite",
        "workbench project/candidates.parquet --project project --port 0",
        f"sweep {SAMPLES}/sweep.toml sweep/rows.parquet -o sweep --overwrite",
    ],
)
def test_command_refuses_to_replace_input(cli, command):
    for source, name in (("f1", "run"), ("project", "project"), ("sweep", "sweep")):
        shutil.copytree(STORED_DIRECTORY / source, name)
    gpmeasures.write_table(gpmeasures.read_table("run/rows.parquet"), "table.tsv")
    for name in ("table-ana.tsv", "table.md"):
        shutil.copy("table.tsv", name)
    Path("texts/b.tsv").write_text("bee\tNOUN\n")
    Path("link.txt").symlink_to("texts/a.txt")
    before = read_all_files()
    error = cli(*command.split(), code=1).stderr
    assert any(cause in error for cause in ("is an input", "belongs to a run", "two outputs"))
    assert read_all_files() == before


def test_functions_refuse_to_replace_input():
    shutil.copytree(STORED_DIRECTORY / "f1", "run")
    Path("lexicon.tsv").write_text("queen cell\n")
    before = read_all_files()
    with pytest.raises(GpmeasuresError, match="is an input"):
        gpmeasures.count_to_file("texts", "lexicon.tsv", lexicon="lexicon.tsv", overwrite=True)
    with pytest.raises(GpmeasuresError, match="is an input"):
        gpmeasures.evolve("run/rows.parquet", output="run", overwrite=True)
    with pytest.raises(GpmeasuresError, match="belongs to a run"):
        gpmeasures.write_table(gpmeasures.sample_table(), "run/rows.parquet", overwrite=True)
    assert read_all_files() == before


@pytest.mark.filterwarnings("ignore:skipped")
@pytest.mark.parametrize("options", [{}, {"format": "text"}])
def test_count_skips_outputs_in_corpus_directory(cli, options):
    expected = gpmeasures.count("texts")
    for name in ("m.html", "m.txt", "m.txt"):
        cli(*MARK_COMMAND, f"texts/{name}")
    for suffix in FORMATS:
        cli(*COUNT_COMMAND, f"texts/table.{suffix}")
    run = shutil.copytree(STORED_DIRECTORY / "f1", "texts/run")
    cli("report", run, "-o", "texts/report.html")
    cli("report", run, "-o", "texts/report.md")
    cli("inspect", run, "--picture", "texts/tree.pdf")
    for source in ("texts", sorted(Path("texts").glob("[!.]*"))):
        with pytest.warns(GpmeasuresWarning, match="outputs of gpmeasures"):
            pd.testing.assert_frame_equal(gpmeasures.count(source, **options), expected)


def test_count_reads_explicit_or_edited_output(cli):
    cli(*MARK_COMMAND, "texts/m.txt")
    assert gpmeasures.count("texts/m.txt", min_freq=1).ngram.str.contains("worker_bees").any()
    Path("texts/m.txt").write_text("zebra finch\n" * 3)
    assert "zebra finch" in gpmeasures.count("texts").ngram.tolist()


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize(("column", "value"), [("label", 0), ("Rating", 2.5), ("term?", "da")])
def test_count_keeps_typed_judgement_unless_overwrite(cli, suffix, column, value):
    name = f"table.{suffix}"
    cli(*COUNT_COMMAND, name)
    cli(*COUNT_COMMAND, name)
    add_cell(name, column, value)
    before = read_all_files()
    error = cli(*COUNT_COMMAND, name, code=1).stderr
    assert "holds 1 judgements" in error
    assert "--overwrite" in error
    assert read_all_files() == before
    cli(*COUNT_COMMAND, name, "--overwrite")
    assert column not in gpmeasures.read_table(name)


@pytest.mark.parametrize("suffix", FORMATS)
def test_write_table_refuses_changed_or_dropped_label(suffix):
    table, name = gpmeasures.sample_table().head(50), f"table.{suffix}"
    gpmeasures.write_table(table[:40], name)
    gpmeasures.write_table(table[::-1].assign(score=1.5), name)
    for lossy in (table[:49], table.assign(label=1 - table.label), table.drop(columns="label")):
        with pytest.raises(GpmeasuresError, match="judgements that the new output lacks"):
            gpmeasures.write_table(lossy, name)
    assert len(gpmeasures.read_table(name)) == 50


@pytest.mark.parametrize(
    "command",
    [
        "extract texts -m pmi -q -o sheet.tsv",
        "agreement ana.tsv ivo.tsv -o sheet.tsv",
        "count texts --lexicon terms.txt -q -o sheet.tsv",
        f"translate yngelkasse --dictionary {SAMPLES}/beekeeping-dictionary.tsv "
        f"--index {STORED_DIRECTORY}/index -o sheet.tsv",
        f"compounds --dictionary {SAMPLES}/beekeeping-dictionary.tsv --source-corpus norsk.txt "
        "-o sheet.tsv",
        "mark texts -t terms.txt -o sheet.tsv",
    ],
)
@pytest.mark.parametrize(
    "content",
    [
        b"ngram\tlabel\nred tape\tx\n",
        b"red tape\t1\nred car\t0\n",
        b"ngram\tlabel\n\xe9t\xe9 x\t1\n",
    ],
    ids=["sheet", "list", "windows-1252"],
)
def test_command_repeats_but_keeps_judged_sheet(cli, command, content):
    Path("norsk.txt").write_text("yngelkasse\n")
    for name in ("ana.tsv", "ivo.tsv"):
        Path(name).write_text("ngram\tlabel\nqueen cell\t1\ngood time\t0\n")
    cli(*command.split())
    cli(*command.split())
    Path("sheet.tsv").write_bytes(content)
    assert "judgements" in cli(*command.split(), code=1).stderr
    assert Path("sheet.tsv").read_bytes() == content
    cli(*command.split(), "--overwrite")
    assert Path("sheet.tsv").read_bytes() != content


def test_extract_replaces_ranking_with_different_rows(cli):
    cli(*COUNT_COMMAND, "table.tsv")
    for measure in ("pmi", "frequency"):
        cli("extract", "table.tsv", "-m", measure, "--top=3", "-o", "ranked.tsv")
    ranked = pd.read_table("ranked.tsv")
    assert ranked.score.tolist() == ranked.f_ab.tolist()


def make_large_table():
    """Return a table that spans several batches of the overwrite check."""
    ngrams = [f"{'word' * 20}{index} end" for index in range(30_000)]
    return pd.DataFrame({"ngram": ngrams, "f_a": 5, "f_b": 5, "f_ab": 2, "N": 99})


@pytest.mark.parametrize(("suffix", "separator"), [("tsv", "\t"), ("csv", ",")])
@pytest.mark.parametrize("is_padded", [True, False], ids=["spreadsheet", "text editor"])
def test_write_table_keeps_headerless_label_in_last_row(suffix, separator, is_padded):
    table = make_large_table()
    path = Path(f"table.{suffix}")
    *lines, last_line = table.to_csv(sep=separator, index=False).splitlines()
    padding = separator if is_padded else ""
    path.write_text("".join(f"{line}{padding}\n" for line in lines) + f"{last_line}{separator}1\n")
    with pytest.raises(GpmeasuresError, match="judgements"):
        gpmeasures.write_table(table, path)


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize(
    ("column", "value"),
    [("surface", "x"), ("surface", "my spelling"), ("type", "idiom"), ("note", "ok"), ("score", 4)],
)
def test_count_keeps_text_typed_into_known_column(cli, suffix, column, value):
    name = f"table.{suffix}"
    cli(*COUNT_COMMAND, name)
    table = gpmeasures.read_table(name)
    table.loc[1, column] = value
    gpmeasures.write_table(table, name, overwrite=True)
    assert "holds 1 judgements" in cli(*COUNT_COMMAND, name, code=1).stderr


def test_count_replaces_surface_forms_of_different_corpus(cli):
    for text in ("Worker Bees. " * 3, "worker bees. " * 4):
        Path("texts/a.txt").write_text(text)
        cli(*COUNT_COMMAND, "table.tsv")
    assert gpmeasures.read_table("table.tsv").surface.tolist() == ["worker bees"]


@pytest.mark.parametrize("suffix", FORMATS)
def test_count_replaces_computed_type_but_keeps_edited_type(suffix):
    tokens = [
        "1 take take VERB _ _ 0 root",
        "2 good good ADJ _ _ 3 amod",
        "3 care care NOUN _ _ 1 obj",
    ]
    sentence = "".join(f"{token} _ _\n" for token in tokens).replace(" ", "\t")
    Path("corpus.conllu").write_text(f"{sentence}\n" * 3)
    name = f"table.{suffix}"
    options = {"relations": ["verb-object"], "min_freq": 1}
    for repeated_options in (options, options, {"min_freq": 1}, options):
        gpmeasures.count_to_file("corpus.conllu", name, **repeated_options)
    gpmeasures.write_table(gpmeasures.read_table(name).assign(type="idiom"), name, overwrite=True)
    with pytest.raises(GpmeasuresError, match="under type"):
        gpmeasures.count_to_file("corpus.conllu", name, **options)


@pytest.mark.parametrize(
    "content",
    [
        "red tape\tda\nred car\tne\nred wine\tda\n",
        "My terms\nterm\tremark\tlabel\nred tape\tidiom\t1\n",
        "ngram\trating\trating\nred tape\t\t4\n",
        "label\n1\n0\n",
    ],
    ids=["custom words", "custom header", "duplicate header", "labels only"],
)
def test_write_table_keeps_labelled_list(content):
    Path("list.tsv").write_text(content)
    with pytest.raises(GpmeasuresError, match="judgements that the new output lacks"):
        gpmeasures.write_table(pd.DataFrame({"ngram": ["a b"], "f_ab": [1]}), "list.tsv")


def test_report_replaces_page_whose_text_resembles_header(cli):
    Path("report.html").write_text(
        "<!doctype html>\n<title>run · gpmeasures</title>\nif(stop_b, nested, 1)\nx, y, z, 2\n",
        "utf-8",
    )
    cli("report", STORED_DIRECTORY / "f1")
    assert "<pre" in Path("report.html").read_text("utf-8")
