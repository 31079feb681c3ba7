import json
import shutil
from dataclasses import fields
from pathlib import Path

import pytest
from tables import (
    FAST_SETTINGS,
    get_reproducible_state,
)

from gpmeasures import (
    GpmeasuresError,
    Run,
    Settings,
    evolve,
    load_run,
    save_run,
)
from gpmeasures.evolution.state import SearchId


def test_run_without_saved_rows_restarts(sample, run, tmp_path):
    save_run(run, tmp_path)
    (tmp_path / "rows.parquet").unlink()
    with pytest.raises(GpmeasuresError, match="already holds a run"):
        evolve(sample, output=tmp_path)
    save_run(Run(run.settings, run.rows), tmp_path, overwrite=True)
    (tmp_path / "rows.parquet").rename(tmp_path / ".partial-1-rows.parquet")
    assert get_reproducible_state(
        evolve(sample, output=tmp_path, resume=True, **FAST_SETTINGS)
    ) == get_reproducible_state(run)


def test_saved_run_is_replaced_only_by_valid_overwrite(sample, run, tmp_path):
    save_run(run, tmp_path)
    for table, options, message in [
        (sample, {}, "already holds a run"),
        (sample.assign(label=0), {"overwrite": True}, "mark some rows yes"),
        (sample, {"overwrite": True, "seed_formulas": ["f_x"]}, "f_x"),
        (sample, {"resume": True, "seed": 5}, "started with `seed=0`"),
        (sample, {"resume": True, "generations": 2}, "started with `generations=6`"),
        (sample[1:], {"resume": True}, "other rows"),
    ]:
        with pytest.raises(GpmeasuresError, match=message):
            evolve(table, output=tmp_path, **options)
        assert get_reproducible_state(load_run(tmp_path)) == get_reproducible_state(run)
    evolve(sample, output=tmp_path, overwrite=True, seed=5, **FAST_SETTINGS)
    assert load_run(tmp_path).settings.seed == 5


@pytest.mark.parametrize("names", [["notes.txt"], ["rows.parquet"], ["run.json", "rows.parquet"]])
def test_evolve_rejects_directory_with_other_files(sample, tmp_path, names):
    for name in names:
        (tmp_path / name).write_text("mine")
    with pytest.raises(GpmeasuresError, match="holds other files"):
        evolve(sample, output=tmp_path, overwrite=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"] * len(names)


@pytest.mark.parametrize(
    ("name", "corrupt", "message"),
    [
        ("run.json", lambda content: content[:500], "damaged"),
        ("run.json", lambda content: b"[]", "damaged"),
        ("rows.parquet", lambda content: content[:500], "damaged"),
        ("run.json", lambda content: content.replace(b'"version": 3', b'"version": 9'), "upgrade"),
    ],
)
def test_load_run_rejects_damaged_or_newer_files(run_directory, tmp_path, name, corrupt, message):
    path = Path(shutil.copytree(run_directory, tmp_path / "copy"), name)
    path.write_bytes(corrupt(path.read_bytes()))
    with pytest.raises(GpmeasuresError, match=message):
        load_run(path.parent)


def test_saved_run_has_every_setting(run_directory):
    record = json.loads((run_directory / "run.json").read_text("utf-8"))
    assert list(record["settings"]) == [field.name for field in fields(Settings)]


def test_search_id_text_counts_from_1():
    assert str(SearchId(2, "run_split_3", 0)) == "2 run_split_3 1"
    assert SearchId.from_text("2 run_split_3 1") == SearchId(2, "run_split_3", 0)
