"""The structure of newly written files, and the checksums of released ones."""

import hashlib
import json
import sqlite3
from contextlib import closing

import pyarrow.ipc
import pyarrow.parquet
import pytest
from snapshots.comparison import assert_equal, assert_json_snapshot
from snapshots.inputs import (
    CORPUS,
    DICTIONARY,
    OBJECTIVES,
    RATINGS,
    RELEASED_DIRECTORY,
    SMALL_PLAN,
    SMALL_SEARCH,
    VERSION_1_DIRECTORY,
    read_stored_rows,
)

import gpmeasures


def describe_structure(value):
    """Replace values by type names. An array keeps its distinct item structures, in order."""
    if isinstance(value, dict):
        return {
            key: item if key in ("format", "version") else describe_structure(item)
            for key, item in value.items()
        }
    if isinstance(value, list):
        structures = [describe_structure(item) for item in value]
        return list({json.dumps(structure): structure for structure in structures}.values())
    return type(value).__name__


def describe_json_file(path):
    return describe_structure(json.loads(path.read_bytes()))


def describe_schema(schema):
    return [f"{field.name}: {field.type}" for field in schema]


def describe_archive(path):
    schema = pyarrow.ipc.open_file(path.read_bytes()).schema
    header = json.loads(schema.metadata[b"gpmeasures"])
    return {"header": describe_structure(header), "arrays": describe_schema(schema)}


def list_files(directory):
    """Hidden files, such as locks, are no part of a format."""
    paths = (path for path in directory.rglob("[!.]*") if path.is_file())
    return sorted(path.relative_to(directory).as_posix() for path in paths)


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_run_format_matches_snapshot(tmp_path, objective):
    gpmeasures.evolve(read_stored_rows(objective), output=tmp_path, folds=2, **SMALL_SEARCH)
    structure = {
        "files": list_files(tmp_path),
        "run.json": describe_json_file(tmp_path / "run.json"),
        "rows.parquet": describe_schema(pyarrow.parquet.read_schema(tmp_path / "rows.parquet")),
    }
    assert_json_snapshot(structure, f"formats/run_{objective}")


def test_sweep_format_matches_snapshot(tmp_path):
    gpmeasures.sweep(SMALL_PLAN, read_stored_rows("f1"), output=tmp_path)
    structure = {
        "files": list_files(tmp_path),
        "sweep.json": describe_json_file(tmp_path / "sweep.json"),
        "result.json": describe_json_file(tmp_path / "runs" / "1" / "result.json"),
        "results.tsv": (tmp_path / "results.tsv").read_text("utf-8").splitlines()[0].split("\t"),
    }
    assert_json_snapshot(structure, "formats/sweep")


@pytest.mark.parametrize("reduction", ["svd", "none"])
def test_space_format_matches_snapshot(tmp_path, reduction):
    options = {"language": "en", "min_freq": 1, "dimensions": 5, "reduction": reduction}
    gpmeasures.compositionality(CORPUS, RATINGS, save_space=tmp_path / "space", **options)
    assert_json_snapshot(describe_archive(tmp_path / "space"), f"formats/space_{reduction}")


def test_index_format_matches_snapshot(tmp_path):
    gpmeasures.translate("yngelkasse", DICTIONARY, corpus=CORPUS, index=tmp_path / "index")
    assert_json_snapshot(describe_archive(tmp_path / "index"), "formats/index")


def test_project_format_matches_snapshot(tmp_path):
    def stop_server(address):
        raise SystemExit(address)

    table = read_stored_rows("f1").drop(columns="label")
    with pytest.raises(SystemExit, match=r"http://127\.0\.0\.1:"):
        gpmeasures.serve_workbench(
            table, project=tmp_path, port=0, settings=SMALL_SEARCH, ready=stop_server
        )
    with closing(sqlite3.connect(tmp_path / "labels.sqlite")) as database:
        statements = database.execute("SELECT name, sql FROM sqlite_master WHERE sql IS NOT NULL")
        schema = {name: " ".join(statement.split()) for name, statement in statements}
        (version,) = database.execute("PRAGMA user_version").fetchone()
    structure = {"files": list_files(tmp_path), "user_version": version, "schema": schema}
    assert_json_snapshot(structure, "formats/project")


@pytest.mark.parametrize(
    "directory", [VERSION_1_DIRECTORY, RELEASED_DIRECTORY], ids=lambda path: path.name
)
def test_released_files_keep_checksums(directory):
    # UPDATE_SNAPSHOTS does not rewrite checksums.json.
    expected = json.loads(RELEASED_DIRECTORY.with_name("checksums.json").read_bytes())
    actual = {
        name: hashlib.sha256((directory / name).read_bytes()).hexdigest()
        for name in list_files(directory)
    }
    assert_equal(actual, expected[directory.name], "checksums.json")
