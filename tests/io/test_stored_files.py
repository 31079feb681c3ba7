"""Stored files survive failed writes, and load in every later release."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow
import pytest
from tables import FAST_OPTIONS, FAST_SETTINGS, make_synthetic_table

import gpmeasures
from gpmeasures import GpmeasuresError
from gpmeasures.compounds.phrase_index import load_index
from gpmeasures.io.archive import read_arrays, write_arrays
from gpmeasures.workbench.startup import open_project

SAMPLES = Path(__file__).parents[2] / "samples"
FORMATS = Path(__file__).parents[1] / "formats"


# Version 3 changed only the format of runs.
@pytest.fixture(params=[FORMATS / "1", FORMATS / "2"], ids=lambda path: path.name)
def stored(request, tmp_path):
    """Return a copy of one format version's files, and their expected results."""
    directory = shutil.copytree(request.param, tmp_path / "stored")
    return directory, json.loads((directory / "expected.json").read_bytes())


@pytest.mark.parametrize("name", ["f1", "spearman", "top1"])
def test_stored_run_loads_compares_and_resumes(stored, name):
    directory, expected = stored
    run = gpmeasures.load_run(directory / name)
    assert (run.settings.objective, str(run.formula), len(run.rows)) == (name, *expected[name][:2])
    assert run.settings.joint is False
    assert gpmeasures.compare(run).to_frame().iloc[:, 1]["evolved"] == pytest.approx(
        expected[name][2]
    )
    resumed = gpmeasures.evolve(output=directory / name, resume=True, generations=3)
    assert len(resumed.outcome().list_search_states()[0].history) == 4


def test_stored_joint_run_loads_compares_and_resumes(tmp_path):
    directory = shutil.copytree(FORMATS / "3" / "joint", tmp_path / "joint")
    formula, lengths, best_f1 = json.loads((FORMATS / "3" / "expected.json").read_bytes())["joint"]
    run = gpmeasures.load_run(directory)
    assert (run.settings.joint, str(run.formula), run.lengths) == (True, formula, lengths)
    assert gpmeasures.compare(run).to_frame().iloc[:, 1]["evolved"] == pytest.approx(best_f1)
    resumed = gpmeasures.evolve(output=directory, resume=True, generations=3)
    assert len(resumed.outcome().list_search_states()[0].history) == 4


def test_stored_sweep_loads(stored):
    directory, expected = stored
    assert gpmeasures.load_sweep(directory / "sweep").results.formula.tolist() == expected["sweep"]


def test_stored_space_loads(stored):
    directory, expected = stored
    assert (
        gpmeasures.load_space(directory / "space").neighbours("queen", 3).neighbour.tolist()
        == expected["space"]
    )


def test_stored_index_loads(stored):
    directory, expected = stored
    dictionary = SAMPLES / "beekeeping-dictionary.tsv"
    best = gpmeasures.translate("yngelkasse", dictionary, index=directory / "index", measure="ref")
    assert [best.translation[0], best.score[0]] == expected["index"]


def test_stored_project_loads(stored):
    directory, expected = stored
    with open_project(project=directory / "project") as bench:
        assert (
            bench.export_labels()[["ngram", "surface", "label"]].to_numpy().tolist()
            == expected["project"]
        )


@pytest.mark.parametrize(
    ("name", "load"), [("space", gpmeasures.load_space), ("index", load_index)]
)
def test_archive_rejects_damaged_or_newer_file(stored, name, load):
    path = stored[0] / name
    content_bytes = path.read_bytes()
    arrays, header = read_arrays(pyarrow.BufferReader(content_bytes))
    write_arrays(str(path.with_suffix(".new")), arrays, header | {"version": 99})
    with pytest.raises(GpmeasuresError, match=r"version 99.*upgrade"):
        load(path.with_suffix(".new"))
    other = path.with_name("index" if name == "space" else "space").read_bytes()
    middle = len(content_bytes) // 2
    corrupted = (
        content_bytes[:middle] + bytes([content_bytes[middle] ^ 255]) + content_bytes[middle + 1 :]
    )
    for number, content in enumerate([b"", content_bytes[:middle], other, corrupted]):
        path.with_suffix(f".{number}").write_bytes(content)
        with pytest.raises(GpmeasuresError, match=f"is no {name}, or is damaged"):
            load(path.with_suffix(f".{number}"))


@pytest.mark.parametrize(
    "arguments",
    [
        "extract table.tsv -m pmi -o old.xlsx",
        "extract table.tsv -m pmi -o old.parquet",
        f"evolve table.tsv -o run --overwrite {' '.join(FAST_OPTIONS)}",
    ],
)
def test_command_preserves_existing_files_on_full_disk(tmp_path, arguments):
    resource = pytest.importorskip("resource", reason="only Unix can limit the size of files")
    gpmeasures.write_table(make_synthetic_table(3000), tmp_path / "table.tsv")
    for name in ("old.xlsx", "old.parquet"):
        gpmeasures.write_table(make_synthetic_table(9), tmp_path / name)
    gpmeasures.evolve(
        make_synthetic_table(50), output=tmp_path / "run", test=False, **FAST_SETTINGS
    )

    def read_all_files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    before = read_all_files()
    process = subprocess.run(
        [sys.executable, "-B", "-m", "gpmeasures", *arguments.split()],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
    )
    assert process.returncode == 1
    assert process.stderr.startswith("Error: ")
    assert process.stderr.count("\n") == 1
    assert "File too large" in process.stderr
    assert read_all_files() == before
