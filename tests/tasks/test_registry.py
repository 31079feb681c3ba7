import subprocess
import sys
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd
import pytest
from tables import FAST_SETTINGS, make_synthetic_table

import gpmeasures
from gpmeasures import tasks
from gpmeasures.dataset.splits import MAIN_SPLIT, TRAINING
from gpmeasures.report.text import format_comparison, format_inspection
from gpmeasures.tasks.base import Objective
from gpmeasures.tasks.classification import ClassificationData, ClassificationTask

TOP_COUNT = 20


class PrecisionMetrics(NamedTuple):
    f1: float
    average_precision: float
    top_precision: float


class PrecisionData(ClassificationData):
    def compute_metrics(self, scores):
        # The positives come first, so ties are broken against them.
        top_indices = np.argsort(scores, kind="stable")[:, -TOP_COUNT:]
        precision = self.targets[top_indices].mean(axis=1)
        return np.column_stack([super().compute_metrics(scores), precision])


class PrecisionTask(ClassificationTask):
    search_metrics = PrecisionMetrics
    data_class = PrecisionData
    metric_titles: ClassVar = {**ClassificationTask.metric_titles, "top_precision": "top precision"}

    def list_objectives(self):
        return [Objective("precision", self, "top_precision", "precision_at_k")]


@pytest.fixture
def precision_task():
    tasks.register_task(PrecisionTask())
    yield
    del tasks.OBJECTIVES["precision"]


def run_python(script):
    command = [sys.executable, "-c", script]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_registered_task_evolves_compares_inspects_and_reports(precision_task, tmp_path):
    table = make_synthetic_table(1500)
    gpmeasures.evolve(table, objective="precision", output=tmp_path / "run", **FAST_SETTINGS)
    run = gpmeasures.load_run(tmp_path / "run")
    inspection = gpmeasures.inspect(run)
    entry = inspection.front[0]
    rows = run.rows[run.rows[MAIN_SPLIT] == TRAINING]
    ranking = rows.assign(score=gpmeasures.score(rows, entry.formula).to_numpy())
    top_rows = ranking.sort_values(["score", "label"], ascending=[False, True]).head(TOP_COUNT)
    assert entry.training.top_precision == pytest.approx(top_rows.label.mean())
    assert run.settings.compute_quality(*entry.training) == entry.training.top_precision
    assert "validation top precision" in format_inspection(inspection)
    assert "Difference in precision at k" in format_comparison(gpmeasures.compare(run))
    assert "validation top precision" in gpmeasures.write_report(run)


def test_registered_task_is_command_line_choice():
    script = """
from gpmeasures.tasks import ClassificationTask, Objective, register_task
class NewTask(ClassificationTask):
    def list_objectives(self):
        return [Objective("new", self, "f1", "best_f1")]
register_task(NewTask())
from gpmeasures.cli import main
main(["evolve", "--help"])
"""
    assert "[f1|ap|spearman|top1|new]" in run_python(script)


def test_registry_import_loads_no_numpy():
    assert "numpy" not in run_python("import sys, gpmeasures.tasks; print(*sys.modules)").split()


def test_search_hooks_load_no_pandas():
    script = """
import sys, numpy as np, gpmeasures.evolution.worker
from gpmeasures.tasks import OBJECTIVES
for objective in OBJECTIVES.values():
    task, values = objective.task, np.arange(8.0)
    data = task.data_class(0, values[None], values % 2, np.arange(8) // 2).arrange_rows()
    data.compute_metrics(data.columns.copy())
print(*sys.modules)
"""
    assert "pandas" not in run_python(script).split()


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"label": [1, 0, 1]}, "f1"),
        ({"rating": [1, 2, 3]}, "spearman"),
        ({"label": [1, 0, 1], "rating": [1, 2, 3]}, "f1"),
        ({"rating": [1, 2, 3], "group": ["a", "a", "b"]}, "spearman"),
        ({"label": [1, 0, 1], "group": ["a", "a", "b"]}, "top1"),
        ({"label": [1, 0, None], "group": ["a", "a", ""]}, "top1"),
        ({"label": [1, 0, 1], "group": ["a", "a", ""]}, "f1"),
        ({"label": [1, 1, 0], "group": ["a", "a", "b"]}, "f1"),
    ],
)
def test_resolve_objective_follows_columns(columns, expected):
    assert tasks.resolve_objective(pd.DataFrame(columns), None) == expected
