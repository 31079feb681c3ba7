"""Updating a project's candidates from its texts and options, or from tables.

New files are staged under a new count ID. Storing that ID in the database commits the update,
after which they are renamed. A failure before that leaves the project unchanged.
"""

import hashlib
import secrets
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from gpmeasures.annotation.sampling import select_unique_candidates
from gpmeasures.corpus.index import PROJECT_INDEX_NAME
from gpmeasures.corpus.keyness import KeynessOptions
from gpmeasures.corpus.options import ReaderKeywords, ReaderOptions, select_options
from gpmeasures.corpus.provenance import apply_recorded_options
from gpmeasures.corpus.readers.sources import find_corpus_files
from gpmeasures.dataset.schema import LENGTHS
from gpmeasures.dataset.terminal_specs import CONTEXT_STATISTICS
from gpmeasures.dataset.validation import validate_table
from gpmeasures.errors import GpmeasuresError, log_note, warn
from gpmeasures.io.provenance import get_counting_options
from gpmeasures.io.table_reader import (
    TableSources,
    ValidatedTable,
    load_table,
    read_raw_table,
    read_table,
    split_sources,
)
from gpmeasures.io.table_writer import write_stored_table
from gpmeasures.io.text import prefix_errors_with_path
from gpmeasures.pipelines.count import OPTION_NAMES, open_count
from gpmeasures.workbench.database import CANDIDATES_FILE, Project
from gpmeasures.workbench.text_store import Texts, TextStore, remove_texts

_STAGED_PREFIX = ".staged-"
_COUNT_FILES = (PROJECT_INDEX_NAME, CANDIDATES_FILE)
_EXECUTION_OPTIONS = {"jobs", "cluster", "shard_size", "progress"}
#: The options that apply to one invocation only.
_TRANSIENT_OPTIONS = {*_EXECUTION_OPTIONS, "labels", "lexicon", "save_space", "save_index"}
#: The options whose files are loaded and stored, so that they can be moved like the texts.
_WORD_LIST_OPTIONS = ("stop_words", "lemmas", "tag_map")


class CountRecord(NamedTuple):
    """The inputs of a project's latest count. `texts` is kept when tables replace that count."""

    id: str
    texts: Texts
    options: dict[str, Any]


def read_count_record(project: Project) -> CountRecord:
    return CountRecord(**project.get_property("count", {"id": "", "texts": {}, "options": {}}))


def read_candidates(project: Project) -> pd.DataFrame:
    """Return the stored table. One that has a count record was validated when it was written."""
    path = project.directory / CANDIDATES_FILE
    if not read_count_record(project).id:
        return read_table(path)
    with prefix_errors_with_path(path):
        return read_raw_table(path, "utf-8")


def update_candidates(
    project: Project,
    source: TableSources | None,
    removed_texts: Sequence[str | PathLike[str]],
    options: Mapping[str, Any],
) -> None:
    """Apply the arguments of `serve_workbench`, and count again if they change anything."""
    _apply_committed_count(project)
    try:
        _write_staged_count(project, source, removed_texts, select_options(options, options.keys()))
    finally:
        _apply_committed_count(project)


def _write_staged_count(
    project: Project,
    source: TableSources | None,
    removed_texts: Sequence[str | PathLike[str]],
    explicit: dict[str, Any],
) -> None:
    old = read_count_record(project)
    new = old._replace(id=secrets.token_hex(8), texts=remove_texts(old.texts, removed_texts))
    reading = old.options | explicit
    encoding = reading.get("encoding", "utf-8")
    sources, is_corpus = (
        ((), True)
        if source is None
        else split_sources(source, encoding, reading.get("text_column"))
    )
    corpus_options = explicit.keys() - _EXECUTION_OPTIONS
    has_index = project.get_property("has_index")
    if not is_corpus:
        if names := corpus_options - {"encoding"}:
            raise GpmeasuresError(f"`{min(names)}` is for a corpus, but the input is a table")
        rows = _load_tables(sources, explicit.get("encoding", "utf-8"))
        # Naming the same table again must not add a sample of test rows.
        new = new._replace(id=_hash_table(rows))
        if new == old and (project.directory / CANDIDATES_FILE).exists():
            return
    elif not (sources or removed_texts or has_index):
        if names := corpus_options - {"encoding"}:
            warn(f"`{min(names)}` is ignored, since the candidates come from no stored texts")
        return
    else:
        new = _add_sources(project, new, sources, explicit)
        store = TextStore(project.directory)
        has_files = all((project.directory / name).exists() for name in _COUNT_FILES)
        is_unchanged = has_files and new.options == old.options
        if is_unchanged and {*store.list_copies(new.texts)} == {*store.list_copies(old.texts)}:
            project.set_property("count", new._replace(id=old.id)._asdict())
            return
        rows = _count_texts(project, new, select_options(explicit, _TRANSIENT_OPTIONS))
    rows = select_unique_candidates(rows).drop(
        columns=["label", "rating", "group", "fold", "chance"], errors="ignore"
    )
    write_stored_table(validate_table(rows), _get_staged_path(project, new.id, CANDIDATES_FILE))
    with project.open_transaction():
        project.set_property("count", new._asdict())
        project.set_property("has_index", is_corpus)


def _add_sources(
    project: Project, record: CountRecord, sources: Sequence[Any], explicit: dict[str, Any]
) -> CountRecord:
    """Return `record` with copies of the files in `sources`, and with the `explicit` options."""
    stored = record.options
    if not record.texts and (path := project.directory / CANDIDATES_FILE).exists() and not stored:
        stored = select_options(get_counting_options(read_table(path)) or {}, OPTION_NAMES)
        advice = "" if stored else "; also repeat the earlier options, such as `language`"
        warn(f"the project has no copies of earlier texts, so name all of them once{advice}")
    options = apply_recorded_options(stored, stored.keys(), explicit, [])
    reader_options = ReaderOptions(**select_options(options, ReaderKeywords.__optional_keys__))
    texts = record.texts
    if sources:
        other_inputs = [project.directory, *options.values()]
        files = find_corpus_files(sources, reader_options, other_inputs)
        texts = TextStore(project.directory).add_files(texts, files)
    if not texts:
        raise GpmeasuresError("`remove` would leave the project without texts; name others too")
    options |= {
        name: getattr(reader_options, name) for name in _WORD_LIST_OPTIONS if name in options
    }
    options |= KeynessOptions.from_keywords(options).to_record()
    if "space" in options:
        if not isinstance(options["space"], str | PathLike):
            raise GpmeasuresError("a project stores its options, so `space` must be a path")
        options["space"] = str(Path(options["space"]).resolve())
    options = {
        name: list(value) if isinstance(value, tuple | range | set | frozenset) else value
        for name, value in options.items()
        if name not in _TRANSIENT_OPTIONS
    }
    return record._replace(texts=texts, options=options)


def _count_texts(project: Project, record: CountRecord, transient: dict[str, Any]) -> pd.DataFrame:
    options = record.options | transient
    if not (options.get("patterns") or options.get("relations") or options.get("window", 1) > 1):
        options.setdefault("n", LENGTHS)
    if not options.get("counts_only"):
        statistics = options.get("statistics", CONTEXT_STATISTICS)
        options["statistics"] = list(dict.fromkeys([*statistics, "variants"]))
    options["save_index"] = _get_staged_path(project, record.id, PROJECT_INDEX_NAME)
    store = TextStore(project.directory)
    copies = store.list_copies(record.texts)
    log_note(f"Counting the project's texts: {len(copies):,}.")
    try:
        with open_count(copies, options, scale_min_freq=True) as result:
            return pd.concat(result.batches, ignore_index=True)
    except GpmeasuresError as error:
        message = str(error)
        for source, copy in record.texts.items():
            message = message.replace(str(store.directory / copy), source)
        raise GpmeasuresError(message) from None


def _load_tables(sources: Sequence[Any], encoding: str) -> pd.DataFrame:
    table = load_table(
        [
            ValidatedTable(read_table(item, encoding)) if isinstance(item, str | PathLike) else item
            for item in sources
        ]
    )
    if "label" in table:
        warn("the table's labels are ignored; to import them, also pass it as `labels`")
    return table


def _hash_table(rows: pd.DataFrame) -> str:
    digest = hashlib.sha256(repr((list(rows.columns), get_counting_options(rows))).encode())
    digest.update(pd.util.hash_pandas_object(rows, index=False).to_numpy().tobytes())
    return digest.hexdigest()[:16]


def _apply_committed_count(project: Project) -> None:
    """Rename the staged files of the committed count, and delete what belongs to any other."""
    record = read_count_record(project)
    for name in _COUNT_FILES:
        if (path := _get_staged_path(project, record.id, name)).exists():
            path.replace(project.directory / name)
    for path in project.directory.glob(f"{_STAGED_PREFIX}*"):
        path.unlink()
    if not project.get_property("has_index"):
        (project.directory / PROJECT_INDEX_NAME).unlink(missing_ok=True)
    TextStore(project.directory).delete_unused(record.texts)


def _get_staged_path(project: Project, count_id: str, name: str) -> Path:
    return project.directory / f"{_STAGED_PREFIX}{count_id}-{name}"
