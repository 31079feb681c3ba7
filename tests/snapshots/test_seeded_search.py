"""Seeded results. They use the paper's preset, since the default search fits its weights in single
precision with BLAS, whose rounding depends on the processor.
"""

import shutil
from pathlib import Path

import pytest
from snapshots.comparison import (
    assert_json_snapshot,
    assert_tsv_snapshot,
    parse_json_output,
)
from snapshots.inputs import (
    OBJECTIVES,
    RELEASED_DIRECTORY,
    SMALL_SEARCH,
    format_options,
    read_stored_rows,
    select_bigrams,
    select_trigrams,
    select_two_lengths,
    summarize_run,
)

import gpmeasures

PAPER_SEARCH = SMALL_SEARCH | {"preset": "paper"}
SWEEP_PLAN = """
runs = 5
seed = 4
split_seed = 4
[settings]
preset = "paper"
generations = 3
max_size = 15
population = { min = 10, max = 40, log = true }
classic_seeds = { choose = [true, false] }
"""


@pytest.mark.parametrize(("objective", "seed"), list(zip(OBJECTIVES, [0, 1, 2], strict=True)))
def test_evolve_with_folds_matches_snapshot(cli, objective, seed):
    table = read_stored_rows(objective)
    # These columns fill the `kinds` of the comparison.
    if objective == "spearman":
        table["type"] = ["first", "second"] * (len(table) // 2)
    if objective == "top1":
        table["source_frequency"] = table["group"].str.len()
    gpmeasures.write_table(table, "table.tsv")
    options = format_options(PAPER_SEARCH | {"seed": seed, "split_seed": seed, "folds": 2})
    result = cli("evolve", "table.tsv", "-o", "run", "--jobs", 1, *options, "--json")
    snapshot = summarize_run(gpmeasures.load_run("run")) | {"json": parse_json_output(result)}
    assert_json_snapshot(snapshot, f"search/evolve_{objective}")


def test_evolve_with_two_lengths_matches_snapshot(cli):
    for name, table in zip(["bigrams.tsv", "trigrams.tsv"], select_two_lengths(), strict=True):
        gpmeasures.write_table(table, name)
    options = ["--no-test", "--jobs", 1, *format_options(PAPER_SEARCH), "--json"]
    result = cli("evolve", "bigrams.tsv", "trigrams.tsv", *options)
    assert_json_snapshot(parse_json_output(result), "search/evolve_two_lengths")


@pytest.mark.parametrize(
    ("name", "select_rows", "settings"),
    [
        ("held_out", select_trigrams, PAPER_SEARCH | {"seed": 3, "split_seed": 3, "runs": 2}),
        ("average_precision", select_bigrams, PAPER_SEARCH | {"objective": "ap"}),
        (
            "unseeded",
            select_bigrams,
            PAPER_SEARCH | {"classic_seeds": False, "population": 60, "generations": 12},
        ),
        (
            "paper",
            select_trigrams,
            {"preset": "paper", "seed": 5, "split_seed": 5, "population": 40, "patience": 300},
        ),
    ],
)
def test_evolve_with_test_rows_matches_snapshot(name, select_rows, settings):
    # A table with 250 rows of each label gets a held-out test set, and no folds.
    run = gpmeasures.evolve(select_rows(250), **settings)
    assert_json_snapshot(summarize_run(run), f"search/evolve_{name}")


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_sweep_matches_snapshot(cli, objective):
    gpmeasures.write_table(read_stored_rows(objective), "table.tsv")
    Path("plan.toml").write_text(SWEEP_PLAN, "utf-8")
    result = cli("sweep", "plan.toml", "table.tsv", "-o", "sweep", "--jobs", 1, "--json")
    snapshot = {
        "json": parse_json_output(result),
        "first_run": summarize_run(gpmeasures.load_run("sweep/runs/1")),
    }
    assert_json_snapshot(snapshot, f"search/sweep_{objective}")
    results = gpmeasures.load_sweep("sweep").results.drop(columns="seconds", errors="ignore")
    assert_tsv_snapshot(results.to_csv(sep="\t", index=False), f"search/sweep_{objective}")


@pytest.mark.parametrize("repeats_arguments", [False, True])
def test_evolve_continues_unfinished_released_run(tmp_path, repeats_arguments):
    run_directory = shutil.copytree(RELEASED_DIRECTORY / "unfinished", tmp_path / "run")
    before = gpmeasures.load_run(run_directory)
    arguments = {"table": read_stored_rows("f1"), "seed": 3} if repeats_arguments else {}
    gpmeasures.evolve(output=run_directory, resume=True, **arguments)
    after = gpmeasures.load_run(run_directory)
    assert (before.finished, after.finished) == (False, True)
    assert after.rows.equals(before.rows)
    for search_id, state in before.states.items():
        assert after.states[search_id].history[: len(state.history)] == state.history
    assert gpmeasures.compare(after).rows == len(after.rows)
