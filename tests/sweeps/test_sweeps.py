import json
import os
import shutil
import signal
from pathlib import Path

import corpora
import multiprocess
import pandas as pd
import pytest
from tables import make_synthetic_table
lazy from distributed import LocalCluster

from gpmeasures import (
    GpmeasuresError,
    best_f1,
    count,
    load_run,
    load_sweep,
    score,
    sweep,
    write_table,
)
from gpmeasures.sweeps import runner
from gpmeasures.sweeps.plan import Plan
from gpmeasures.sweeps.summary import Sweep

TABLE = make_synthetic_table(500, rule=lambda t: t.f_a * t.f_ab / t.f_b**0.3)
SETTINGS = {
    "runs": 1,
    "generations": 4,
    "sum_steps": 5,
    "population": {"min": 20, "max": 200, "log": True},
}
PLAN = {"runs": 6, "settings": SETTINGS | {"classic_seeds": {"choose": [True, False]}}}


@pytest.fixture(scope="module")
def serial_sweep(tmp_path_factory):
    return sweep(PLAN, TABLE, output=tmp_path_factory.mktemp("sweep"))


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(
        n_workers=2, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    ) as local_cluster:
        yield local_cluster.scheduler_address


def test_sweep_results_match_stored_runs(serial_sweep):
    assert serial_sweep.results.population.between(20, 200).all()
    assert serial_sweep.results.population.nunique() > 3
    for result in serial_sweep.results.itertuples():
        run = load_run(serial_sweep.directory / "runs" / str(result.run))
        test_rows = run.rows[run.rows.run_split == "test"]
        assert (str(run.formula), run.settings.population) == (result.formula, result.population)
        assert best_f1(score(test_rows, run), test_rows.label) == result.test_f1


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_sweep_survives_killed_worker(serial_sweep, tmp_path):
    def kill_worker(stage, finished_count, total):
        if finished_count == 1:
            os.kill(multiprocess.active_children()[0].pid, signal.SIGKILL)

    pd.testing.assert_frame_equal(
        sweep(PLAN, TABLE, output=tmp_path, jobs=2, progress=kill_worker).results,
        serial_sweep.results,
    )


def test_cluster_matches_local_sweep_and_count(serial_sweep, cluster, tmp_path):
    results = sweep(PLAN, TABLE, output=tmp_path / "sweep", cluster=cluster).results
    pd.testing.assert_frame_equal(results, serial_sweep.results)
    path = corpora.write_file(tmp_path, corpora.format_vertical(corpora.make_documents(0, 60)))
    pd.testing.assert_frame_equal(count(path, cluster=cluster, shard_size=5000), count(path))


def test_sweep_resumes_only_missing_runs(serial_sweep, tmp_path, monkeypatch):
    directory = shutil.copytree(serial_sweep.directory, tmp_path / "copy")
    (directory / "runs/4/result.json").unlink()
    assert list(load_sweep(directory).results.run) == [1, 2, 3, 5, 6]
    run_numbers = []
    execute_run = runner._execute_run
    monkeypatch.setattr(
        runner, "_execute_run", lambda *task: run_numbers.append(task[0]) or execute_run(*task)
    )
    resumed = sweep(PLAN | {"runs": 7}, TABLE, output=directory)
    assert run_numbers == [4, 7]
    pd.testing.assert_frame_equal(resumed.results.head(6), serial_sweep.results)


def test_sweep_rejects_incompatible_directory(serial_sweep, tmp_path):
    with pytest.raises(GpmeasuresError, match="another plan"):
        sweep(PLAN | {"seed": 1}, TABLE, output=serial_sweep.directory)
    with pytest.raises(GpmeasuresError, match="only runs may increase"):
        sweep(PLAN | {"runs": 5}, TABLE, output=serial_sweep.directory)
    with pytest.raises(GpmeasuresError, match="other rows"):
        sweep(PLAN, make_synthetic_table(seed=1), output=serial_sweep.directory)
    (tmp_path / "notes.txt").touch()
    with pytest.raises(GpmeasuresError, match="other files"):
        sweep(PLAN, TABLE, output=tmp_path)


def test_balanced_sweep_has_equal_class_sizes(tmp_path):
    sweep(PLAN | {"runs": 1, "balanced": 15}, TABLE, output=tmp_path)
    sizes = load_run(tmp_path / "runs/1").rows.groupby(["run_split", "label"]).size()
    assert list(sizes[["training", "validation"]]) == [15] * 4
    assert sizes["test"].nunique() == 1


def test_summary_finds_effect_and_frequent_subtree():
    plan = Plan.from_source(PLAN)
    results = pd.DataFrame(
        {
            "run": range(24),
            "population": range(20, 44),
            "classic_seeds": [True, False] * 12,
            "size": 5,
        }
    )
    results["validation_f1"] = results.population / 100
    results["formula"] = ["f_a"] * 21 + ["ln(f_ab * 2) + f_a", "ln(3 * f_ab)", "f_b / ln(4 * f_ab)"]
    summary = Sweep(plan, results, Path())
    population, seeds = summary.effects
    assert population.means == pytest.approx({"20–27": 0.235, "28–35": 0.315, "36–43": 0.395})
    assert population.p_value < 0.001
    assert seeds.p_value > 0.5
    assert ("ln(c * f_ab)", 1.0, 0.0) in summary.structures


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("runs = ", "plan.toml: Invalid value"),
        ("population = 5", "settings go under"),
        ("runs = 0", "`runs` must be"),
        ("[settings]\npopulaton = 5", "did you mean population"),
        ("[settings]\npopulation = {min = 2, max = 9}", "`population` must be"),
        ("[settings]\npopulation = [50, 100]", "`population` must be"),
        ("[settings]\nparsimony = {min = 0, max = 1, log = true}", "above 0"),
        ("[settings]\nparsimony = {low = 0}", "needs {min"),
        ("[settings]\npreset = {choose = ['paper']}", "same in every run"),
    ],
)
def test_sweep_rejects_invalid_plan_before_writing(text, message, cli):
    Path("plan.toml").write_text(text)
    assert message in cli("sweep", "plan.toml", code=1).output
    assert not Path("sweep").exists()


def test_sweep_command_reports_runs_of_python_api(serial_sweep, cli):
    Path("plan.toml").write_text(Plan.from_source(PLAN).to_toml())
    write_table(TABLE, "table.tsv")
    result = cli("sweep", "plan.toml", "table.tsv", "-j1")
    stored_results = pd.read_csv("sweep/results.tsv", sep="\t")
    pd.testing.assert_frame_equal(stored_results, serial_sweep.results, check_dtype=False)
    best_run = serial_sweep.results.sort_values(
        ["validation_f1", "size"], ascending=[False, True]
    ).iloc[0]
    assert f"{best_run.validation_f1:.3f}" in result.stdout
    assert f"gpmeasures compare {Path('sweep/runs', str(best_run.run))}" in result.stderr
    assert (
        json.loads(cli("sweep", "plan.toml", "table.tsv", "--json").stdout)
        == serial_sweep.to_dict()
    )


@pytest.mark.parametrize(("version", "message"), [(3, "version 3.*upgrade"), ("2", "damaged")])
def test_load_sweep_rejects_unsupported_version(version, message, tmp_path):
    (tmp_path / "sweep.json").write_text(json.dumps({"version": version, "plan": {}}))
    with pytest.raises(GpmeasuresError, match=message):
        load_sweep(tmp_path)
