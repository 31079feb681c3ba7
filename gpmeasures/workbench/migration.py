"""Migrating a project from format 1, in a single transaction that changes only the database."""

import json

import numpy as np
import pandas as pd

from gpmeasures.dataset.schema import group_by_length
from gpmeasures.io.table_reader import read_table
from gpmeasures.workbench.active_learning import compute_random_order
from gpmeasures.workbench.database import (
    CANDIDATES_FILE,
    FINISHED,
    INTERRUPTED,
    STOPPED,
    SURFACE,
    VERDICT,
    Edit,
    Project,
    SampledTerm,
)
from gpmeasures.workbench.terms import Term, list_terms

_OLD_TABLES = ("verdicts", "surfaces", "draws", "runs")


def migrate_project(project: Project) -> None:
    """Convert a project of format 1, which keyed everything by `ngram` and by length."""
    if project.get_version() != 1:
        return
    path = project.directory / CANDIDATES_FILE
    # The file is missing if the project's first count failed.
    rows = read_table(path) if path.exists() else pd.DataFrame({"ngram": []}, dtype="str")
    with project.open_transaction():
        for name in _OLD_TABLES:
            project.execute_sql(f"ALTER TABLE {name} RENAME TO old_{name}")
        project.create_tables()
        _migrate_edits(project, rows)
        _migrate_runs(project, _migrate_draws(project, rows))
        for name in _OLD_TABLES:
            project.execute_sql(f"DROP TABLE old_{name}")


def _migrate_edits(project: Project, rows: pd.DataFrame) -> None:
    statement = "SELECT ngram FROM old_verdicts UNION SELECT ngram FROM old_surfaces"
    terms = {ngram: Term(ngram, ngram, "") for (ngram,) in project.execute_sql(statement)}
    terms |= {term.ngram: term for term in list_terms(rows[rows["ngram"].isin(terms)])}
    statement = "SELECT ngram, annotator, verdict, time, undone FROM old_verdicts ORDER BY id"
    for ngram, annotator, verdict, time, undone in project.execute_sql(statement):
        project.execute_sql(
            "INSERT INTO edits (kind, annotator, value, ngram, surface, variants, time, undone) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            *(VERDICT, annotator, verdict, *terms[ngram], time, undone),
        )
    surfaces = project.execute_sql("SELECT ngram, surface FROM old_surfaces")
    project.add_edits(Edit(SURFACE, "", surface, terms[ngram]) for ngram, surface in surfaces)


def _migrate_draws(project: Project, rows: pd.DataFrame) -> dict[int, int]:
    """Merge the latest draw of each length into one, and return its ID by their IDs."""
    draw_id = project.get_current_draw().id
    judged_ngrams = {ngram for (ngram,) in project.execute_sql("SELECT ngram FROM old_verdicts")}
    rows_by_length = group_by_length(rows)
    # With max(), SQLite takes the other columns from the row that has the maximum.
    draws = project.execute_sql("SELECT max(id), length, seed FROM old_draws GROUP BY length")
    for _, length, seed in draws:
        group = rows_by_length.get(length, rows[:0])
        group = group.iloc[compute_random_order(group["ngram"].tolist(), seed)]
        # The test rows were the prefix of this uniform order in which every row has a verdict.
        prefix_length = np.argmin(np.append(group["ngram"].isin(judged_ngrams), False))
        sample = [SampledTerm(term, 1, 1) for term in list_terms(group[:prefix_length])]
        project.add_sample(draw_id, f"format 1, length {length}", sample)
    return {old_id: draw_id for old_id, *_ in draws}


def _migrate_runs(project: Project, draw_ids: dict[int, int]) -> None:
    for run_id, old_draw_id, result in project.execute_sql("SELECT id, draw, result FROM old_runs"):
        state = INTERRUPTED
        if result:
            state = STOPPED if json.loads(result)["stopped"] else FINISHED
        statement = "INSERT INTO runs (id, draw, state) VALUES (?, ?, ?)"
        project.execute_sql(statement, run_id, draw_ids.get(old_draw_id), state)
