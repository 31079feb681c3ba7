"""One writer at a time for a run, sweep, count or project; cleanup after SIGTERM."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from tables import FAST_SETTINGS, make_synthetic_table

import gpmeasures
from gpmeasures import GpmeasuresError
from gpmeasures.workbench.startup import open_project

TEXT = Path(__file__).parents[2] / "samples" / "beekeeping.txt"


def wait_until(condition, timeout=60):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def make_contender(function):
    """Return a progress callback that calls `function` in another thread, and its errors."""
    errors = []

    def call_once(*_):
        if not errors:
            with ThreadPoolExecutor(1) as pool:
                errors.append(pool.submit(function).exception())

    return call_once, errors


def test_evolve_refuses_directory_of_active_run(tmp_path, run):
    table, directory = make_synthetic_table(60), tmp_path / "run"
    for contender in (
        lambda: gpmeasures.evolve(
            table, output=directory, split_seed=2, overwrite=True, **FAST_SETTINGS
        ),
        lambda: gpmeasures.evolve(output=directory, resume=True),
        lambda: gpmeasures.save_run(run, directory, overwrite=True),
    ):
        progress, errors = make_contender(contender)
        first = gpmeasures.evolve(
            table, output=directory, overwrite=True, test=False, progress=progress, **FAST_SETTINGS
        )
        assert "in use" in str(errors[0])
        assert gpmeasures.load_run(directory).rows.equals(first.rows)
    assert sorted(path.name for path in directory.iterdir()) == ["rows.parquet", "run.json"]


def test_sweep_refuses_directory_of_active_sweep(tmp_path):
    plan, table = {"runs": 1, "settings": FAST_SETTINGS | {"runs": 1}}, make_synthetic_table(200)
    progress, errors = make_contender(lambda: gpmeasures.sweep(plan, table, output=tmp_path))
    gpmeasures.sweep(plan, table, output=tmp_path, progress=progress)
    assert "in use" in str(errors[0])


def test_count_refuses_output_of_active_count(tmp_path):
    output = tmp_path / "table.tsv"
    progress, errors = make_contender(lambda: gpmeasures.count_to_file(TEXT, output, n=3))
    gpmeasures.count_to_file(TEXT, output, progress=progress)
    assert "in use" in str(errors[0])
    assert gpmeasures.read_table(output).ngram.tolist() == gpmeasures.count(TEXT).ngram.tolist()


def test_workbench_refuses_open_project_and_syncs_each_commit(tmp_path):
    with open_project(
        make_synthetic_table(30).drop(columns="label"), project=tmp_path
    ) as workbench:
        contend, errors = make_contender(open_project(project=tmp_path).__enter__)
        contend()
        pragmas = ("journal_mode", "synchronous", "fullfsync")
        values = [workbench.project.execute_sql(f"PRAGMA {name}")[0][0] for name in pragmas]
    assert "in use" in str(errors[0])
    # sqlite.org/pragma.html: in DELETE mode, only EXTRA (3) is durable after a power loss.
    assert values == ["delete", 3, 1]


def start_count(directory, *options):
    """Start a count that waits for standard input, with `directory` as TMPDIR."""
    command = [sys.executable, "-m", "gpmeasures", "count", "-", *options]
    environment = os.environ | {"TMPDIR": str(directory)}
    return subprocess.Popen(command, stdin=subprocess.PIPE, cwd=directory, env=environment)


def test_lock_is_released_by_killed_process(tmp_path):
    with start_count(tmp_path, "-o", "table.tsv") as process:
        wait_until((tmp_path / ".table.tsv.work").exists)
        with pytest.raises(GpmeasuresError, match="in use"):
            gpmeasures.count_to_file(TEXT, tmp_path / "table.tsv")
        process.kill()
    gpmeasures.count_to_file(TEXT, tmp_path / "table.tsv")
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "table.tsv",
        "table.tsv.counting.json",
    ]


def test_count_removes_temporary_directory_on_sigterm(tmp_path):
    with start_count(tmp_path) as process:
        wait_until(lambda: list(tmp_path.glob("gpmeasures-*")))
        time.sleep(0.2)
        process.terminate()
        assert process.wait() == -signal.SIGTERM
    assert list(tmp_path.iterdir()) == []
