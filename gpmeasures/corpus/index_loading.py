"""Obtaining an index from a saved file, from a workbench project, or by encoding a corpus."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

from gpmeasures.corpus.document_names import DocumentNamer
from gpmeasures.corpus.encoded_corpus import EncodedCorpus
from gpmeasures.corpus.index import PROJECT_INDEX_NAME, CorpusIndex, build_index, load_index
from gpmeasures.corpus.options import ReaderKeywords, ReaderOptions, select_options
from gpmeasures.corpus.provenance import WORD_OPTIONS, apply_recorded_options
from gpmeasures.corpus.readers.sources import Sources
from gpmeasures.corpus.shard_cache import ExecutionOptions, open_cache, read_blocks, store_shards
from gpmeasures.errors import GpmeasuresError

_ARROW_SIGNATURE = b"ARROW1\0"
_PROJECT_DATABASE_NAME = "labels.sqlite"


@contextmanager
def open_index(
    sources: Sources,
    options: Mapping[str, Any],
    execution: ExecutionOptions,
    record: Mapping[str, Any] | None = None,
) -> Iterator[CorpusIndex]:
    """Yield the index that `sources` names, or a temporary index of the corpus `sources`.

    The `ReaderKeywords` among `options` apply to a corpus. Their defaults are those of `record`.
    """
    keywords = select_options(options, ReaderKeywords.__optional_keys__)
    if index_path := _find_saved_index(sources):
        index = load_index(index_path)
        for name, value in keywords.items():
            if value != index.options.get(name):
                raise GpmeasuresError(
                    f"`{name}` cannot be changed for the saved index {index_path}; omit it, or "
                    "pass the corpus"
                )
        yield index
        return
    other_inputs = [*map(keywords.get, WORD_OPTIONS), options.get("reference")]
    reader_options = ReaderOptions(
        **apply_recorded_options(record, WORD_OPTIONS, keywords, sources)
    )
    namer = DocumentNamer()
    blocks = namer.record_origins(read_blocks(sources, reader_options, execution, other_inputs))
    with open_cache(None) as cache:
        shard_keys = store_shards(blocks, reader_options, cache, execution)
        execution.report_progress("Indexing", 0)
        yield build_index(EncodedCorpus(cache, shard_keys, reader_options), namer, {})


def _find_saved_index(sources: Sources) -> Path | None:
    """Return the path of the index if `sources` is a single index file or project directory."""
    paths = list(map(Path, [sources] if isinstance(sources, str | PathLike) else sources))
    if len(paths) != 1:
        return None
    (path,) = paths
    if (path / _PROJECT_DATABASE_NAME).is_file():
        if not (path / PROJECT_INDEX_NAME).is_file():
            raise GpmeasuresError(f"the project {path} has no corpus index; pass its texts instead")
        return path / PROJECT_INDEX_NAME
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return path if file.read(len(_ARROW_SIGNATURE)) == _ARROW_SIGNATURE else None
