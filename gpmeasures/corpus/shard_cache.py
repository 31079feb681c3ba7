"""Encoding a corpus in parallel, with a disk cache from which an interrupted run resumes."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

import pyarrow

from gpmeasures.corpus.language import check_language
from gpmeasures.corpus.language_profile import strip_region
from gpmeasures.corpus.options import ReaderOptions
from gpmeasures.corpus.readers.formats import FORMATS
from gpmeasures.corpus.readers.sources import Sources, find_corpus_files, iter_blocks
from gpmeasures.corpus.readers.spacy_pipeline import read_with_spacy
from gpmeasures.corpus.shard import Block, DocumentLines, ParseOptions, Shard
from gpmeasures.corpus.tagsets import check_universal_tag
from gpmeasures.errors import GpmeasuresError, check_field_ranges, warn
from gpmeasures.io.archive import read_arrays, write_arrays
from gpmeasures.io.atomic import lock_file, remove_on_termination
from gpmeasures.parallel import map_tasks, resolve_job_count

#: Called with the name of a stage, the completed amount, and the total amount if it is known.
type ProgressCallback = Callable[[str, int, int | None], None]

#: Part of every key, so that a run does not resume from shards that other rules produced.
VERSION = 4
#: spaCy processes only a few thousand words per second, so its shards are smaller by this factor.
_SPACY_SHARD_DIVISOR = 64


@dataclass(frozen=True)
class ExecutionOptions:
    """Options for parallelism, memory use and progress reports. They do not affect the output."""

    #: The number of workers. None means one per core, or a single one with spaCy.
    jobs: int | None = None
    cluster: str | None = None
    #: The bytes of text per shard. A counting partition has an eighth as many occurrences.
    shard_size: int = 2**23
    progress: ProgressCallback | None = None

    def __post_init__(self) -> None:
        check_field_ranges(self, jobs=(1, None), shard_size=(1, None))

    def report_progress(self, stage: str, completed: int, total: int | None = None) -> None:
        """Call `progress`, if it is set."""
        if self.progress:
            self.progress(stage, completed, total)


class ArrayCache:
    """A directory of Arrow files, each of which holds the named arrays of one key."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory

    def __contains__(self, key: str) -> bool:
        return self._get_path(key).exists()

    def save_arrays(self, key: str, arrays: Mapping[str, Any]) -> None:
        """Store `arrays` under `key` atomically."""
        # io.atomic would sync every entry to disk, and would let a worker thread recreate the
        # directory after a termination signal has removed it.
        descriptor, temporary_path = tempfile.mkstemp(dir=self.directory)
        with os.fdopen(descriptor, "wb") as file:
            write_arrays(file, arrays)
        Path(temporary_path).replace(self._get_path(key))

    def load_arrays(self, key: str) -> dict[str, Any]:
        """Return the arrays that are stored under `key`."""
        path = self._get_path(key)
        try:
            with pyarrow.OSFile(str(path)) as file:
                return read_arrays(file)[0]
        except pyarrow.ArrowInvalid:
            path.unlink()
            raise GpmeasuresError(f"{path} was damaged and has been removed; run again") from None

    def _get_path(self, key: str) -> Path:
        return self.directory / f"{key}.arrow"


@contextmanager
def open_cache(output: Path | None) -> Iterator[ArrayCache]:
    """Yield a cache beside `output` that survives an interruption, or a temporary one for None."""
    if output is None:
        with (
            tempfile.TemporaryDirectory(prefix="gpmeasures-", ignore_cleanup_errors=True) as name,
            remove_on_termination(Path(name)),
        ):
            yield ArrayCache(Path(name))
        return
    directory = output.with_name(f".{output.name}.work")
    is_interrupted = False
    with lock_file(output):
        directory.mkdir(exist_ok=True)
        try:
            yield ArrayCache(directory)
        except KeyboardInterrupt:
            is_interrupted = True
            raise
        finally:
            if not is_interrupted:
                shutil.rmtree(directory, ignore_errors=True)


def compute_cache_key(*parts: object) -> str:
    """Return a hash of `parts`. Only the hash of strings is stable across releases."""
    digest = hashlib.sha256(str(VERSION).encode())
    for part in parts:
        digest.update((part if isinstance(part, str) else repr(part)).encode() + b"\xff")
    return digest.hexdigest()[:32]


def read_blocks(
    sources: Sources, options: ReaderOptions, execution: ExecutionOptions, other_inputs: object = ()
) -> Iterator[Block]:
    """Validate `options`, find the files in `sources`, and return an iterator over their blocks."""
    check_language(options.language)
    for tag in options.tag_map.values():
        check_universal_tag(tag, "`tag_map`")
    block_size = execution.shard_size
    if options.spacy:
        block_size = max(1, block_size // _SPACY_SHARD_DIVISOR)
    files = find_corpus_files(sources, options, other_inputs)
    return iter_blocks(files, options, block_size, resolve_job_count(execution.jobs))


def store_shards(
    blocks: Iterator[Block],
    options: ReaderOptions,
    cache: ArrayCache,
    execution: ExecutionOptions,
    split_sentences: bool = True,
    read_links: bool | None = False,
) -> list[str]:
    """Encode the blocks that are not in `cache`, and return all shard keys in corpus order.

    See ParseOptions for `split_sentences` and `read_links`.
    """
    parse_options = ParseOptions(
        split_sentences,
        read_links,
        options.wrapped,
        options.document_per_file,
        options.spacy,
        options.language and strip_region(options.language),
    )
    keys: list[str] = []
    file_names: dict[str, list[str]] = {}

    def iter_tasks() -> Iterator[tuple[str, Block, ParseOptions]]:
        character_count = 0
        for block in blocks:
            key = compute_cache_key(block.text, block.format, block.columns, astuple(parse_options))
            keys.append(key)
            character_count += len(block.text)
            execution.report_progress("Reading (MB)", character_count // 10**6)
            if key not in cache:
                file_names[key] = [origin.file_name for origin in block.origins]
                yield key, block, parse_options

    jobs = (execution.jobs or 1) if options.spacy else resolve_job_count(execution.jobs)
    use_threads = not options.spacy
    for key, shard in map_tasks(
        encode_block,
        iter_tasks(),
        jobs,
        cluster=execution.cluster,
        threads=use_threads,
        ordered=True,
    ):
        for message in shard.warnings:
            warn(message)
        arrays = {"types": shard.types, "tokens": shard.tokens, "links": shard.links}
        # Error messages about the whole corpus name these.
        arrays["labels"] = pyarrow.array(shard.labels, pyarrow.string())
        arrays["files"] = pyarrow.array(map(os.fsencode, file_names[key]), pyarrow.binary())
        arrays["document_lines"], arrays["document_headers"] = shard.document_lines or ((), ())
        cache.save_arrays(key, arrays)
    release_memory()
    return keys


def encode_block(key: str, block: Block, options: ParseOptions) -> tuple[str, Shard]:
    """Parse `block` with the reader of its format, and return `key` with the shard."""
    if options.spacy and block.format == "text":
        shard = read_with_spacy(block, options)
    elif options.read_links and "head" not in block.columns:
        block.raise_line_error(1, "has no dependencies; use CoNLL-U, or raw text with `spacy`")
    else:
        shard = FORMATS[block.format].read_block(block, options)
    document_lines = shard.document_lines or DocumentLines.from_running_text(block, options)
    return key, shard._replace(document_lines=document_lines)


def release_memory() -> None:
    """Return the unused memory of Arrow's pool to the system, so that NumPy can allocate it."""
    pyarrow.default_memory_pool().release_unused()
