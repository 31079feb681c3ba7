import json
import shlex
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest
from snapshots.test_public_api import PUBLIC_NAMES
from tables import FAST_SETTINGS, make_synthetic_table

import gpmeasures
from gpmeasures import Settings, export, load_run, read_table, write_table
from gpmeasures.dataset import validation
from gpmeasures.io import table_reader

FAST_OPTIONS = [
    text for name, value in FAST_SETTINGS.items() for text in (f"--{name.replace('_', '-')}", value)
] + ["-j", 1]


def test_evolve_prints_progress_formula_and_comparison(cli, run):
    result = cli("evolve", *FAST_OPTIONS)
    assert str(run.formula) in result.stdout
    assert "Against the best classic measure" in result.stdout
    assert all(word in result.stderr for word in ("generation", "training", "validation", "size"))
    cli("evolve", *FAST_OPTIONS, "--no-test")
    assert [load_run(name).settings.test for name in ("run", "run-2")] == [True, False]


def test_evolve_quotes_next_command(cli):
    output = cli("evolve", *FAST_OPTIONS, "--no-test", "-o", "my run; $HOME").stderr
    assert shlex.split(output.partition("Next: ")[2]) == ["gpmeasures", "inspect", "my run; $HOME"]


def test_evolve_prints_single_json_object(cli, run):
    result = json.loads(cli("evolve", *FAST_OPTIONS, "--json").stdout)
    assert (result["formula"], result["size"]) == (str(run.formula), run.formula.size)
    assert result["rows"] == (run.rows.run_split == "training").sum()
    summary = run.outcome().to_dict()
    assert result["evaluations"] == summary["evaluations"]
    assert result["mean_size"] == pytest.approx(summary["mean_size"])
    # Each generation has three times as many offspring as the population has individuals.
    assert result["evaluations"] == 3 * FAST_SETTINGS["population"] * sum(result["generations"])
    assert result["seconds"] > 0


def test_evolve_passes_explicit_options_and_keeps_preset_defaults(cli):
    write_table(make_synthetic_table().rename(columns={"label": "gold"}).assign(x=1.5), "table.csv")
    Path("stop.txt").write_text("of\nthe\n")
    options = "--preset paper --no-seeds --no-test --objective ap --terminal x --label-column gold"
    list_options = ["--stop-words", "stop.txt", "--operators", "+, max", "--seed-formula", "x / N"]
    cli("evolve", "table.csv", *options.split(), *list_options, *FAST_OPTIONS)
    assert load_run("run").settings == Settings.from_preset(
        "paper",
        classic_seeds=False,
        joint=False,
        test=False,
        objective="ap",
        terminals=["x"],
        stop_words=["of", "the"],
        operators=["+", "max"],
        seed_formulas=["x / N"],
        **FAST_SETTINGS,
    )


def test_compare_adds_formulas_and_writes_plots(cli, run_directory):
    plot_options = ["--pr-curve", "pr.svg", "--learning-curve", "learning.png"]
    result = json.loads(
        cli("compare", run_directory, "-f", "f_a / N", "--json", *plot_options).stdout
    )
    assert {"evolved", "f_a / N", "M205"} <= {measure["name"] for measure in result["measures"]}
    assert "<svg" in Path("pr.svg").read_text("utf-8")
    assert Path("learning.png").read_bytes().startswith(b"\x89PNG")
    assert "M205" in cli("compare", run_directory, "--all", "--resamples", 100).stdout


def test_inspect_prints_plots_and_exports(cli, run, run_directory):
    output = cli("inspect", run_directory, "--picture", "tree.png").stdout
    assert all(entry.text in output for entry in run.outcome().front())
    assert Path("tree.png").read_bytes().startswith(b"\x89PNG")
    assert json.loads(cli("inspect", run_directory, "--size", 1, "--json").stdout)["size"] == 1
    for export_format in ("infix", "latex", "numpy", "sympy"):
        assert (
            cli("inspect", run_directory, "--export", export_format).stdout.strip()
            == export(run.formula, export_format).strip()
        )


def test_commands_report_several_lengths(cli):
    for length in (2, 4):
        write_table(make_synthetic_table(1000, length), f"{length}.tsv")
    for command in (
        ["evolve", "2.tsv", "4.tsv", *FAST_OPTIONS],
        ["compare", "run"],
        ["inspect", "run"],
    ):
        result = json.loads(cli(*command, "--json").stdout)
        assert [item["length"] for item in result["lengths"]] == [2, 4]
    cli("inspect", "run", "--picture", "tree.svg")
    assert sorted(path.name for path in Path().glob("*.svg")) == ["tree-2.svg", "tree-4.svg"]


def test_extract_writes_or_prints_exact_scores(cli):
    write_table(make_synthetic_table(20), "table.tsv")
    cli("extract", "table.tsv", "--measure", "pmi", "-o", "ranked.tsv")
    assert cli("extract", "table.tsv", "-m", "pmi").stdout == Path("ranked.tsv").read_text()
    expected = gpmeasures.extract("table.tsv", "pmi").score.tolist()
    assert list(map(float, read_table("ranked.tsv").score)) == expected


def test_measures_lists_parsable_formulas(cli):
    measures = json.loads(cli("measures", "--json").stdout)
    assert "fitted" in measures["combined"]["formula"]
    assert {"pmi", "dice", "log-likelihood", "c-value", "M205"} <= set(measures)
    assert set(gpmeasures.catalogue(2)) <= set(measures)
    for name, measure in measures.items():
        if "fitted" not in measure["formula"]:
            assert gpmeasures.parse(measure["formula"]) == gpmeasures.classic(
                name, measure["length"]
            )
    assert "3 * f_abc / (f_a + f_b + f_c)" in cli("measures", "-n", 3).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("evolve absent.tsv", "absent.tsv: no such file"),
        ("evolve table.tsv", "too few rows"),
        ("evolve -o nowhere --resume", "no run to resume"),
        ("compare .", "is not a run"),
        ("extract table.tsv -m pim", "did you mean pmi"),
        ("extract table.tsv -m pmi -o out.doc", "must end in"),
        ("extract table.tsv -m pmi -o table.tsv/out.tsv", "File exists: 'table.tsv'"),
        ("extract table.tsv -m pmi --top 1 -o table.tsv", "is an input"),
    ],
)
def test_error_is_single_line_and_creates_no_file(cli, arguments, message):
    write_table(make_synthetic_table(12), "table.tsv")
    (line,) = cli(*arguments.split(), code=1).stderr.splitlines()
    assert line.startswith("Error: ")
    assert message in line
    assert [path.name for path in Path().iterdir()] == ["table.tsv"]


@pytest.mark.parametrize(
    ("command", "column"),
    [("evolve table.tsv", "label"), ("extract table.tsv -m x --terminal x", "x")],
)
def test_error_names_line_and_escapes_control_characters(cli, command, column):
    table = make_synthetic_table(12).assign(x=1).astype({column: "str"})
    table.loc[3, ["ngram", column]] = ["red \x1b[2J", "maybe"]
    write_table(table, "table.tsv")
    assert f"line 5 (red \\x1b[2J): {column} is 'maybe'" in cli(*command.split(), code=1).stderr


@pytest.mark.filterwarnings("default::gpmeasures.GpmeasuresWarning")
def test_evolve_warns_about_unattested_rows(cli):
    table = make_synthetic_table()
    table.loc[7, "f_ab"] = 0
    write_table(table, "table.tsv")
    output = cli("evolve", "table.tsv", "--no-test", *FAST_OPTIONS).stderr
    assert f"Note: left out, since they never occur: {table.ngram[7]}; check their" in output
    assert len(load_run("run").rows) == len(table) - 1


def test_evolve_reads_sheet_with_verdicts_and_encoding(cli):
    table = make_synthetic_table()
    write_table(table.drop(columns="label"), "table.tsv")
    sheet = table[["ngram"]].assign(label=table.label.map({1: "točno", 0: "netočno"}))
    sheet.to_csv("sheet.csv", index=False, encoding="cp1250")
    options = ["--verdicts", "točno/netočno", "--encoding", "cp1250", "--no-test", *FAST_OPTIONS]
    cli("evolve", "table.tsv", "--labels", "sheet.csv", *options)
    labels = load_run("run").rows.set_index("ngram").label
    assert labels.to_dict() == table.set_index("ngram").label.to_dict()


def test_evolve_rejects_verdicts_without_labels(cli):
    assert "--labels" in cli("evolve", "--verdicts", "da/ne", *FAST_OPTIONS, code=1).stderr


def test_help_imports_no_heavy_library():
    script = "import sys, gpmeasures.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "pandas", "numba", "deap", "rich"} & set(loaded)


@pytest.mark.parametrize("name", sorted({*PUBLIC_NAMES.split(), *gpmeasures.__all__}))
def test_public_name_is_exported(name):
    assert name in gpmeasures.__all__
    assert getattr(gpmeasures, name).__name__ == name


def test_read_tables_result_is_not_validated_again(cli, monkeypatch):
    write_table(make_synthetic_table(50), "table.tsv")
    validate = Mock(wraps=validation.validate_table)
    monkeypatch.setattr(table_reader, "validate_table", validate)
    cli("sample", "table.tsv", "--size", 5, "-o", "sheet.tsv")
    assert validate.call_count == 1


def test_encoding_applies_to_stop_words_of_evolve_and_extract(cli):
    table = make_synthetic_table()
    table.loc[0, "ngram"] = "café crème"
    table.to_csv("table.tsv", sep="\t", index=False, encoding="cp1252")
    Path("stop.txt").write_text("café\n", "cp1252")
    arguments = ["table.tsv", "--stop-words", "stop.txt", "--encoding", "windows-1252"]
    cli("extract", *arguments, "-m", "if(stop_a, 1, 0)", "--top", 1, "-o", "ranked.tsv")
    assert read_table("ranked.tsv")[["ngram", "score"]].astype(
        {"score": float}
    ).values.tolist() == [["café crème", 1]]
    cli("evolve", *arguments, "--no-test", *FAST_OPTIONS)
    assert load_run("run").settings.stop_words == ("café",)


@pytest.mark.parametrize(
    ("module", "arguments", "package"),
    [
        ("flask", ["workbench", "t.txt"], "flask"),
        ("mammoth", ["count", "t.docx"], "mammoth"),
        ("distributed", ["count", "t.txt", "--cluster", "inproc://unused"], "distributed"),
    ],
)
def test_missing_extra_error_names_package(cli, monkeypatch, module, arguments, package):
    monkeypatch.setitem(sys.modules, module, None)
    Path(arguments[1]).write_text("red tape")
    assert f'"{package}>=' in cli(*arguments, code=1).stderr.partition("run: pip install")[2]
