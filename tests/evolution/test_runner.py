import json
import os
import random
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from tables import (
    FAST_SETTINGS,
    compute_count_ratio,
    get_reproducible_state,
    make_synthetic_table,
)

from gpmeasures import (
    GpmeasuresError,
    Interrupted,
    Settings,
    compare,
    evolve,
    load_run,
    score,
)
from gpmeasures.evolution.runner import Scheduler, create_run

TABLE = make_synthetic_table(1000, 3, rule=compute_count_ratio)


COMMAND = [sys.executable, "-m", "gpmeasures", "evolve"]


posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")


TRANSLATION_ROWS = Path(__file__).parents[1] / "formats/1/top1/rows.parquet"


def test_evolve_ignores_test_rows(run):
    rows = run.rows.copy()
    is_test = run.outcome().has_role("test")
    rows.loc[is_test, "label"] = 1 - rows.label[is_test]
    rows.loc[is_test, "f_a"] += 1000
    rows.loc[is_test, "pos_a"] = "X"
    assert get_reproducible_state(evolve(rows, **FAST_SETTINGS)) == get_reproducible_state(run)


def test_evolve_ignores_row_order_and_unlabelled_rows(sample, run):
    unlabelled = sample.head(50).assign(label=None, ngram=lambda t: "un" + t.ngram)
    shuffled = pd.concat([sample, unlabelled]).sample(frac=1, random_state=0)
    assert get_reproducible_state(evolve(shuffled, **FAST_SETTINGS)) == get_reproducible_state(run)
    assert get_reproducible_state(
        evolve(sample, seed=1, **FAST_SETTINGS)
    ) != get_reproducible_state(run)


def test_evolve_preserves_global_random_state():
    before = random.getstate()
    evolve(TABLE, **FAST_SETTINGS)
    assert random.getstate() == before


def test_evolve_returns_one_formula_per_length():
    tables = [make_synthetic_table(1000, length, rule=compute_count_ratio) for length in (2, 3)]
    run = evolve(tables, **FAST_SETTINGS)
    assert list(run.outcomes) == [2, 3]
    with pytest.raises(GpmeasuresError, match="2-grams and 3-grams"):
        run.outcome()
    mixed = pd.concat(tables, ignore_index=True)
    trigram_scores = score(tables[1], run.outcome(3).chosen().formula)
    assert score(mixed, run)[1000:].tolist() == trigram_scores.tolist()


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (TABLE.assign(label=1), {}, "mark some rows no"),
        (TABLE.head(12), {}, "too few rows"),
        (TABLE.drop(columns="f_bc"), {}, "column f_bc is missing"),
        (TABLE.drop(columns="label"), {}, "column label is missing"),
        (TABLE.drop(columns=["f_c", "f_bc", "f_abc"]), {}, "f_abc is missing"),
        (TABLE.assign(label=None), {}, "column label is empty"),
        (TABLE.assign(label=TABLE.label * 2), {}, "must be 1, 0 or empty"),
        (TABLE.assign(group="all"), {}, "too few different last words"),
        (pd.concat([TABLE, TABLE.head(1).assign(label=lambda t: 1 - t.label)]), {}, "1 and 0: w0"),
        (TABLE, {"terminals": ["absent"]}, "absent is missing"),
        (TABLE, {"seed_formulas": ["f_x + 1"]}, "unknown terminal f_x"),
        (TABLE, {"seed_formulas": ["f_x" + " + 1" * 25]}, "unknown terminal f_x"),
        (TABLE, {"population": 10**9}, "from 4 to 100,000"),
        (TABLE, {"populaton": 10}, "did you mean population"),
        (TABLE, {"operators": ["exp"]}, "`operators` must be one of"),
        (TABLE, {"preset": "paper", "patience": 0}, "never end"),
    ],
)
def test_evolve_rejects_invalid_input(table, options, message):
    with pytest.raises(GpmeasuresError, match=message):
        evolve(table, **options)


@pytest.mark.parametrize("keys", ["ngram", ["pos_a", "label"]])
def test_evolve_ignores_data_frame_index(keys):
    indexed = TABLE.set_index(keys, drop=False)
    assert get_reproducible_state(evolve(indexed, **FAST_SETTINGS)) == get_reproducible_state(
        evolve(TABLE, **FAST_SETTINGS)
    )
    assert score(indexed, "pmi").index.names == indexed.index.names == np.ravel(keys).tolist()


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_interrupted_run_resumes_to_same_result(sample, tmp_path, monkeypatch, preset):
    uninterrupted_run = evolve(sample, preset=preset, **FAST_SETTINGS)
    monkeypatch.setattr(sys.modules[Scheduler.__module__], "SLICE_SECONDS", 0)

    def send_sigint(run, state):
        if len(state.history) == 4:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(Interrupted) as error:
        evolve(sample, output=tmp_path, preset=preset, progress=send_sigint, **FAST_SETTINGS)
    saved = load_run(tmp_path)
    assert not saved.finished
    assert saved.formula == error.value.run.formula
    assert get_reproducible_state(evolve(output=tmp_path, resume=True)) == get_reproducible_state(
        uninterrupted_run
    )
    assert load_run(tmp_path).finished


def test_finished_run_resumes_with_more_generations(sample, run, tmp_path):
    evolve(sample, output=tmp_path, **FAST_SETTINGS | {"generations": 3})
    assert get_reproducible_state(
        evolve(sample, output=tmp_path, resume=True, **FAST_SETTINGS)
    ) == get_reproducible_state(run)


def test_evolve_result_is_independent_of_jobs():
    table = make_synthetic_table(200)
    assert get_reproducible_state(evolve(table, jobs=3, **FAST_SETTINGS)) == get_reproducible_state(
        evolve(table, **FAST_SETTINGS)
    )


@posix_only
@pytest.mark.parametrize("signal_name", ["SIGINT", "SIGKILL"])
def test_signalled_command_resumes_to_same_result(sample, tmp_path, signal_name):
    options = ["-o", "run", "--runs", "2", "--patience", "0", "--generations", "50", "-j", "2"]
    options += ["--sum-steps", "10"]
    process = subprocess.Popen(
        [*COMMAND, *options],
        cwd=tmp_path,
        env=os.environ | {"PYTHONHASHSEED": "123"},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    record = tmp_path / "run/run.json"
    while not (record.exists() and json.loads(record.read_text())["searches"]):
        assert process.poll() is None
        time.sleep(0.02)
    os.killpg(process.pid, getattr(signal, signal_name))
    output, errors = process.communicate(timeout=60)
    assert "Traceback" not in errors
    assert not load_run(record.parent).finished
    if signal_name == "SIGINT":
        assert process.returncode == 130
        assert str(load_run(record.parent).formula) in output
        assert "unseen" not in output
    subprocess.run([*COMMAND, *options, "--resume"], cwd=tmp_path, check=True, capture_output=True)
    uninterrupted_run = evolve(sample, runs=2, patience=0, generations=50, sum_steps=10)
    assert get_reproducible_state(load_run(record.parent)) == get_reproducible_state(
        uninterrupted_run
    )


def test_scheduler_stops_when_cancel_event_is_set():
    run, cancel_event = create_run(TABLE, Settings(**FAST_SETTINGS)), threading.Event()
    cancel_event.set()
    with pytest.raises(Interrupted):
        Scheduler(run).run_tasks(None, 1, None, cancel_event=cancel_event)
    assert len(run.states) == 1
    assert not run.finished


def test_evolve_reads_sheets_in_given_encoding(tmp_path):
    sheet = TABLE[["ngram"]].assign(label=TABLE.label.map({1: "točno", 0: "netočno"}))
    sheet.to_csv(tmp_path / "sheet.tsv", sep="\t", index=False, encoding="cp1250")
    options = {"labels": tmp_path / "sheet.tsv", "verdicts": "točno/netočno", "encoding": "cp1250"}
    run = evolve(TABLE.drop(columns="label"), **options, **FAST_SETTINGS)
    assert run.rows.label.sum() == TABLE.label.sum()


def test_evolve_splits_translations_by_group_for_f1():
    run = evolve(pd.read_parquet(TRANSLATION_ROWS), objective="f1", **FAST_SETTINGS)
    assert run.finished
    for split in run.outcome().splits:
        assert run.rows.groupby("group")[split].nunique().max() == 1


def test_compare_raises_when_groups_link_all_last_words():
    table = make_synthetic_table(200).assign(
        ngram=[f"w{index} last{index % 4}" for index in range(200)], group=np.arange(200) // 4
    )
    run = evolve(table, objective="f1", **FAST_SETTINGS)
    with pytest.raises(GpmeasuresError, match=r"200 .* rows share .* a last word"):
        compare(run, resamples=100)
