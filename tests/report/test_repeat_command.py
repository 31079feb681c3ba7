"""The command under "To repeat it" in a report, executed as it is printed."""

import html
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from embedding_models import generate_topic_vectors, write_embedding_model
from tables import get_reproducible_state, make_mixed_table

from gpmeasures import GpmeasuresError, Settings, compare, evolve, load_run, save_run, write_report
from gpmeasures.evolution.held_out import create_run_with_test_rows
from gpmeasures.io.table_reader import load_table
from gpmeasures.report import html as html_report

SEARCH = {"population": 12, "generations": 2, "sum_steps": 12}
DIRECTORY = "-ana's $HOME/my `run` & 1"


@pytest.fixture(autouse=True)
def skip_sections(monkeypatch):
    """Render only the settings and the command, since the sections' plots take seconds."""
    render_page = html_report._render_page

    def render_without_sections(run, *arguments):
        run.outcomes.clear()
        return render_page(run, *arguments)

    monkeypatch.setattr(html_report, "_render_page", render_without_sections)


def check_command_repeats_run(cli):
    page = html.unescape(write_report(DIRECTORY))
    command = re.search("<pre>gpmeasures (evolve.*)</pre>", page)[1]
    arguments = subprocess.check_output(["sh", "-c", f"printf '%s\\n' {command}"], text=True)
    cli(*arguments.splitlines(), "--jobs=1", "--quiet")
    original, repeated = load_run(DIRECTORY), load_run("run")
    assert repeated.settings == original.settings
    assert get_reproducible_state(repeated) == get_reproducible_state(original)
    for length in original.outcomes:
        expected, actual = (compare(run, length=length) for run in (original, repeated))
        assert actual.to_dict() == expected.to_dict()


@pytest.mark.filterwarnings("ignore:ratings up to")
@pytest.mark.parametrize("objective", ["f1", "ap", "spearman", "top1"])
def test_command_repeats_run_of_each_objective(cli, objective):
    table = make_mixed_table((2,), 120)
    table["rating"] = table["label"] + table["nested"]
    if objective == "top1":
        table["group"] = [f"group {index // 4}" for index in range(len(table))]
    options = {"seed": 7, "split_seed": 3, "folds": 2, "stop_words": ["end1", "w2"]}
    evolve(table, output=DIRECTORY, objective=objective, **options, **SEARCH)
    check_command_repeats_run(cli)


@pytest.mark.parametrize(
    "options", [{"joint": False}, {"joint": True, "lexical": True}, {"embedding_model": "Model"}]
)
def test_command_repeats_run_with_given_test_rows(cli, options):
    rows = load_table(make_mixed_table((2, 3)))
    if "embedding_model" in options:
        write_embedding_model("Model", generate_topic_vectors([f"end{i}" for i in range(50)]))
    is_test = np.arange(len(rows)) % 8 == 0
    rows["chance"] = np.where(is_test, np.where(rows["nested"] > 0.5, 0.1, 0.4), np.nan)
    save_run(create_run_with_test_rows(rows, is_test, Settings(**options, **SEARCH)), DIRECTORY)
    run = evolve(output=DIRECTORY, resume=True)
    assert compare(run, length=2).weighted
    check_command_repeats_run(cli)


@pytest.mark.parametrize("objective", ["f1", "spearman", "top1"])
def test_repeat_keeps_splits_of_format_1(tmp_path, objective):
    shutil.copytree(Path(__file__).parents[1] / "formats" / "1" / objective, tmp_path / "old")
    repeated = evolve(repeat=tmp_path / "old")
    assert repeated.finished
    assert repeated.rows.equals(load_run(tmp_path / "old").rows)


@pytest.mark.parametrize("arguments", [{"seed": 1}, {"table": "table.tsv"}, {"labels": "a.tsv"}])
def test_repeat_rejects_other_inputs(run, arguments):
    with pytest.raises(GpmeasuresError, match=f"omit .*{next(iter(arguments))}"):
        evolve(repeat=run, **arguments)
