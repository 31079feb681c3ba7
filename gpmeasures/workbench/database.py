"""The SQLite database of a workbench project. Every change is durable when its method returns."""

import json
import secrets
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from gpmeasures.errors import GpmeasuresError, check_format_version
from gpmeasures.io.atomic import check_directory_empty
from gpmeasures.workbench.terms import Term

DATABASE_FILE = "labels.sqlite"
CANDIDATES_FILE = "candidates.parquet"
RUNS_DIRECTORY = "runs"
FORMAT_VERSION = 2

#: The kinds of edit. A resolution is a verdict that overrides annotators who disagree.
VERDICT, SURFACE, RESOLUTION = "verdict", "surface", "resolution"
#: The states of a run. A stopped run was cancelled by a user, an interrupted one was not.
RUNNING, FINISHED, STOPPED, INTERRUPTED = "running", "finished", "stopped", "interrupted"

_TERM_COLUMNS = "ngram TEXT NOT NULL, surface TEXT NOT NULL, variants TEXT NOT NULL"
_TABLES = {
    "edits": "id INTEGER PRIMARY KEY, kind TEXT NOT NULL, annotator TEXT NOT NULL, "
    f"value TEXT NOT NULL, {_TERM_COLUMNS}, imported INTEGER NOT NULL DEFAULT 0, chance REAL, "
    "time TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP, undone INTEGER NOT NULL DEFAULT 0",
    "draws": "id INTEGER PRIMARY KEY, seed INTEGER NOT NULL",
    "sampled_terms": f"draw INTEGER NOT NULL, count_id TEXT NOT NULL, {_TERM_COLUMNS}, "
    "rate REAL NOT NULL, key REAL NOT NULL",
    "runs": "id INTEGER PRIMARY KEY, draw INTEGER, state TEXT NOT NULL, "
    "sizes TEXT NOT NULL DEFAULT '{}'",
    "properties": "name TEXT PRIMARY KEY, value TEXT NOT NULL",
}


class Edit(NamedTuple):
    """An entry of the append-only log of verdicts, corrected forms and resolutions."""

    kind: str
    annotator: str
    value: str
    term: Term
    is_imported: bool = False
    #: The inclusion probability that an imported sheet states.
    chance: float | None = None


class Draw(NamedTuple):
    """One selection of test rows. A new draw releases the rows of the previous one."""

    id: int
    seed: int


class SampledTerm(NamedTuple):
    """A term of a random order, which is sorted by `key`: an exponential variate with `rate`."""

    term: Term
    rate: float
    key: float


class RunRecord(NamedTuple):
    id: int
    #: None if the run has no test rows.
    draw_id: int | None
    state: str
    #: The size of the formula that a user selected from the front, by the front's n-gram length.
    sizes: dict[int, int]


class Project:
    """Thread-safe access to the edits, draws, runs and properties of a project."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._lock = threading.RLock()
        path = directory / DATABASE_FILE
        if not path.exists():
            check_directory_empty(directory)
        directory.mkdir(parents=True, exist_ok=True)
        try:
            self._connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
            # A commit deletes the rollback journal. Only EXTRA syncs that deletion, without which
            # a power loss rolls the commit back; macOS needs fullfsync to flush the drive's cache.
            for pragma in ("journal_mode = DELETE", "synchronous = EXTRA", "fullfsync = ON"):
                self.execute_sql(f"PRAGMA {pragma}")
            if not self.get_version():
                with self.open_transaction():
                    self.create_tables()
        except sqlite3.Error as error:
            raise GpmeasuresError(f"{path} is damaged ({error})") from None
        check_format_version(path, self.get_version(), FORMAT_VERSION)

    def close(self) -> None:
        self._connection.close()

    def execute_sql(self, statement: str, *parameters: object) -> list[Any]:
        with self._lock:
            return self._connection.execute(statement, parameters).fetchall()

    @contextmanager
    def open_transaction(self) -> Iterator[None]:
        """Make the block atomic, and exclude other threads. It may be nested."""
        with self._lock:
            if self._connection.in_transaction:
                yield
                return
            with self._connection:
                self.execute_sql("BEGIN")
                yield

    def get_version(self) -> int:
        return int(self.execute_sql("PRAGMA user_version")[0][0])

    def create_tables(self) -> None:
        for name, columns in _TABLES.items():
            self.execute_sql(f"CREATE TABLE {name} ({columns})")
        self.execute_sql(f"PRAGMA user_version = {FORMAT_VERSION}")

    def get_property(self, name: str, default: Any = None) -> Any:
        rows = self.execute_sql("SELECT value FROM properties WHERE name = ?", name)
        return json.loads(rows[0][0]) if rows else default

    def set_property(self, name: str, value: object) -> None:
        self.execute_sql("INSERT OR REPLACE INTO properties VALUES (?, ?)", name, json.dumps(value))

    def add_edits(self, edits: Iterable[Edit]) -> None:
        statement = (
            "INSERT INTO edits (kind, annotator, value, ngram, surface, variants, imported, chance)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
        )
        with self.open_transaction():
            for kind, annotator, value, term, is_imported, chance in edits:
                self.execute_sql(statement, kind, annotator, value, *term, is_imported, chance)

    def read_edits(self) -> dict[int, Edit]:
        """Return the edits that have not been undone by ID, oldest first."""
        rows = self.execute_sql(
            "SELECT id, kind, annotator, value, ngram, surface, variants, imported, chance "
            "FROM edits WHERE NOT undone ORDER BY id"
        )
        return {
            edit_id: Edit(kind, annotator, value, Term(*term), bool(imported), chance)
            for edit_id, kind, annotator, value, *term, imported, chance in rows
        }

    def undo_edit(self, edit_id: int) -> None:
        self.execute_sql("UPDATE edits SET undone = 1 WHERE id = ?", edit_id)

    def add_draw(self) -> Draw:
        statement = "INSERT INTO draws (seed) VALUES (?) RETURNING id, seed"
        return Draw(*self.execute_sql(statement, secrets.randbits(32))[0])

    def get_current_draw(self) -> Draw:
        """Return the latest draw, and create one if there is none."""
        with self._lock:
            rows = self.execute_sql("SELECT id, seed FROM draws ORDER BY id DESC LIMIT 1")
            return Draw(*rows[0]) if rows else self.add_draw()

    def add_sample(self, draw_id: int, count_id: str, sample: Iterable[SampledTerm]) -> None:
        statement = "INSERT INTO sampled_terms VALUES (?, ?, ?, ?, ?, ?, ?)"
        with self.open_transaction():
            for term, rate, key in sample:
                self.execute_sql(statement, draw_id, count_id, *term, rate, key)

    def read_samples(self, draw_id: int) -> dict[str, list[SampledTerm]]:
        """Return the samples of a draw by the ID of the sampled count, oldest first."""
        samples: dict[str, list[SampledTerm]] = {}
        statement = "SELECT * FROM sampled_terms WHERE draw = ? ORDER BY rowid"
        for _, count_id, *term, rate, key in self.execute_sql(statement, draw_id):
            samples.setdefault(count_id, []).append(SampledTerm(Term(*term), rate, key))
        return samples

    def add_run(self, draw_id: int | None) -> int:
        statement = "INSERT INTO runs (draw, state) VALUES (?, ?) RETURNING id"
        return int(self.execute_sql(statement, draw_id, RUNNING)[0][0])

    def delete_run(self, run_id: int) -> None:
        self.execute_sql("DELETE FROM runs WHERE id = ?", run_id)

    def set_run_state(self, run_id: int, state: str) -> None:
        self.execute_sql("UPDATE runs SET state = ? WHERE id = ?", state, run_id)

    def set_run_sizes(self, run_id: int, sizes: Mapping[int, int]) -> None:
        self.execute_sql("UPDATE runs SET sizes = ? WHERE id = ?", json.dumps(sizes), run_id)

    def list_runs(self) -> list[RunRecord]:
        """Return all runs, newest first."""
        rows = self.execute_sql("SELECT id, draw, state, sizes FROM runs ORDER BY id DESC")
        return [
            RunRecord(
                run_id, draw_id, state, {int(n): size for n, size in json.loads(sizes).items()}
            )
            for run_id, draw_id, state, sizes in rows
        ]

    def get_run_directory(self, run_id: int) -> Path:
        return self.directory / RUNS_DIRECTORY / str(run_id)
