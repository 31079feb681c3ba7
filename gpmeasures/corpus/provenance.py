"""The counting options that a table records, and their reuse in another count."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from copy import copy
from os import PathLike
from pathlib import Path
from typing import Any

from gpmeasures.corpus.options import CandidateOptions, ReaderOptions, select_options
from gpmeasures.corpus.readers.sources import Sources
from gpmeasures.errors import GpmeasuresError
from gpmeasures.io.provenance import CONFLICTS

WORD_OPTIONS = ("language", "lemmas", "stop_words", "spacy", "tag_map")
CANDIDATE_OPTIONS = ("patterns", "no_filter", "window", "relations", "min_freq")
#: These describe files, so they are reused only for a corpus with the recorded fingerprint.
_FILE_OPTIONS = ("format", "columns", "text_column", "encoding", "wrapped", "document_per_file")
_FINGERPRINT = "corpus_fingerprint"
#: An explicit value for one option of a group replaces the recorded values of all.
_ALTERNATIVES = (("patterns", "no_filter"), ("window", "relations"))


def record_options(
    corpus: Sources, reader_options: ReaderOptions, candidate_options: CandidateOptions
) -> dict[str, Any]:
    """Return the options that differ from their defaults, as JSON values."""
    record = _get_changed_fields(reader_options, ReaderOptions(), WORD_OPTIONS)
    record |= _get_changed_fields(candidate_options, CandidateOptions(), CANDIDATE_OPTIONS)
    record |= _get_changed_fields(reader_options, ReaderOptions(), _FILE_OPTIONS)
    if record.keys() & set(_FILE_OPTIONS):
        record[_FINGERPRINT] = _compute_fingerprint(corpus)
    return record


def apply_recorded_options(
    record: Mapping[str, Any] | None,
    names: Collection[str],
    explicit: Mapping[str, Any],
    corpus: Sources,
) -> dict[str, Any]:
    """Return `explicit`, completed by the values that `record` has for the options `names`."""
    record = record or {}
    explicit = {name: value for name, value in explicit.items() if value is not None}
    reused = set(names) - explicit.keys()
    for group in _ALTERNATIVES:
        if explicit.keys() & set(group):
            reused -= set(group)
    if "language" in record and explicit.get("language", record["language"]) != record["language"]:
        reused -= {"lemmas", "stop_words", "spacy", "reference"}
    if conflicts := reused & set(record.get(CONFLICTS, ())) - {"min_freq"}:
        raise GpmeasuresError(
            f"the tables were counted with different values of `{min(conflicts)}`; pass it, "
            "or count the corpus first and pass its table"
        )
    if _FINGERPRINT in record and record[_FINGERPRINT] == _compute_fingerprint(corpus):
        reused |= set(_FILE_OPTIONS)
        # The recorded encoding is that of the corpus, and says nothing about new word lists.
        lists = select_options(explicit, ("stop_words", "lemmas", "tag_map", "encoding"))
        loaded = ReaderOptions(**lists)
        explicit |= {name: getattr(loaded, name) for name in lists}
    return {name: record[name] for name in reused & record.keys()} | explicit


def _get_changed_fields(options: object, defaults: object, names: Sequence[str]) -> dict[str, Any]:
    return {
        name: copy(value)
        for name in names
        if (value := getattr(options, name)) and value != getattr(defaults, name)
    }


def _compute_fingerprint(corpus: Sources) -> str:
    """Hash the names of the files and directories, and the sizes of the files."""
    sources: Sequence[Any] = [corpus] if isinstance(corpus, str | PathLike) else corpus
    paths = [Path(source).resolve() for source in sources]
    entries = sorted((path.name, path.stat().st_size if path.is_file() else 0) for path in paths)
    return hashlib.sha256(repr(entries).encode()).hexdigest()[:16]
