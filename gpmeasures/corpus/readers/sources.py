"""Finding the files of a corpus, and splitting or merging them into blocks of similar size."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from enum import Enum, auto
from itertools import chain
from os import PathLike
from pathlib import Path

from gpmeasures.corpus.options import ReaderOptions
from gpmeasures.corpus.readers.documents import (
    detect_extension,
    extract_documents,
    iter_document_lines,
    iter_record_lines,
    read_sample,
)
from gpmeasures.corpus.readers.formats import (
    ALWAYS_EXTRACTED_EXTENSIONS,
    ANNOTATED_FORMATS,
    EXTRACTORS,
    FORMATS,
    RECORD_EXTENSIONS,
    SAMPLE_SIZE,
    UNSUPPORTED_EXTENSIONS,
    detect_format,
    is_annotated_corpus,
    is_corpus_extension,
)
from gpmeasures.corpus.readers.wrapping import join_hyphenated_words
from gpmeasures.corpus.readers.xml_documents import extract_xml_paragraphs
from gpmeasures.corpus.shard import DOCUMENT, Block, Origin
from gpmeasures.errors import GpmeasuresError, format_truncated_list, warn
from gpmeasures.io.outputs import is_auxiliary_file, is_product_output, iter_existing_paths
from gpmeasures.io.records import has_text_column
from gpmeasures.io.text import (
    STANDARD_INPUT,
    get_display_name,
    get_format_suffix,
    iter_text_blocks,
    prefix_errors_with_path,
)

type Sources = str | PathLike[str] | Sequence[str | PathLike[str]]

#: Text with no sentence terminator in this many characters is split at a line break.
_MAX_SENTENCE_LENGTH = 2**24
#: The lines with which WikiExtractor and web corpus tools enclose a document of raw text.
_DOCUMENT_TAG = re.compile(r"(?m)^(?:<doc [^\n]*>|</doc>)$")
#: The names of files that describe a corpus.
_DESCRIPTION_NAME = re.compile(r"(?i)(?:readme|licen[cs]e|copying)\.(?:md|txt)")


class _FileKind(Enum):
    #: A file in one of the `FORMATS`.
    CORPUS = auto()
    #: A document that is extracted as a whole, possibly in a worker process.
    DOCUMENT = auto()
    STREAMED_DOCUMENT = auto()
    RECORDS = auto()


def find_corpus_files(
    sources: Sources, options: ReaderOptions, other_inputs: object = ()
) -> list[Path]:
    """Return the distinct corpus files in `sources`, and warn about the skipped ones.

    A file in a directory is included if its extension is known or `options.format` is set.
    A table is included only if it has the text column. The paths among `other_inputs`, such as a
    lexicon, are no part of a directory that contains them.
    """
    other_paths = {path.resolve() for path in iter_existing_paths(other_inputs)}
    paths = list(map(Path, [sources] if isinstance(sources, str | PathLike) else sources))
    files: dict[Path, Path] = {}
    skipped_files, output_files, description_files = [], [], []
    for source in paths:
        for path in _list_directory(source) if source.is_dir() else [source]:
            is_explicit = path == source
            if other_paths and _is_inside_other_input(path, source, other_paths):
                continue
            # Examples are .git and the lock files of Word.
            is_hidden = any(part.startswith((".", "~$")) for part in path.relative_to(source).parts)
            if not is_explicit and (is_hidden or not _is_corpus_file(path, options)):
                if not is_auxiliary_file(path):
                    skipped_files.append(path)
                continue
            if path.parent == source and _DESCRIPTION_NAME.fullmatch(path.name):
                description_files.append(path)
                continue
            # Among several paths, an output file has probably been matched by a shell glob.
            if is_product_output(path) and (not is_explicit or len(paths) > 1):
                output_files.append(path)
                continue
            with prefix_errors_with_path(path):
                if get_format_suffix(path) in UNSUPPORTED_EXTENSIONS:
                    raise GpmeasuresError("unsupported corpus format; save it as text or as .docx")
            if files.setdefault(path.resolve(), path) is not path:
                warn(f"{path} is given twice, and counted once")
    if not files and output_files == paths:
        files = {path.resolve(): path for path in output_files}
    elif output_files:
        warn(f"skipped outputs of gpmeasures: {format_truncated_list(output_files, 100)}")
    if description_files:
        names = format_truncated_list(description_files)
        warn(f"skipped {names}; name such a file to count it")
    if skipped_files:
        names = format_truncated_list(skipped_files, 100)
        warn(f"skipped hidden files and unknown extensions: {names}")
    if not files:
        has_tables = any(get_format_suffix(path) in RECORD_EXTENSIONS for path in skipped_files)
        option = "`text_column` or `format`" if has_tables else "`format`"
        raise GpmeasuresError(f"found no corpus file; name the files, or pass {option}")
    return list(files.values())


def iter_blocks(
    files: Sequence[Path], options: ReaderOptions, block_size: int, jobs: int = 1
) -> Iterator[Block]:
    """Yield the text of `files` in blocks of about `block_size` characters.

    Consecutive small files of one format share a block, since each block has a fixed cost.
    Up to `jobs` processes extract the text of documents.
    """
    pending: list[Block] = []
    pending_size = 0
    for block in _iter_file_blocks(files, options, block_size, jobs):
        if pending and (
            pending_size + len(block.text) > block_size
            or (block.format, block.columns) != (pending[0].format, pending[0].columns)
        ):
            yield _merge_blocks(pending)
            pending = []
            pending_size = 0
        pending.append(block)
        pending_size += len(block.text)
    if pending:
        yield _merge_blocks(pending)


def _is_corpus_file(path: Path, options: ReaderOptions) -> bool:
    extension = get_format_suffix(path)
    if extension in RECORD_EXTENSIONS and not options.format:
        return has_text_column(path, options.encoding, options.text_column)
    return bool(options.format) or is_corpus_extension(extension)


def _iter_file_blocks(
    files: Sequence[Path], options: ReaderOptions, block_size: int, jobs: int
) -> Iterator[Block]:
    kinds = {path: _classify_file(path, options) for path in files}
    document_paths = [path for path in files if kinds[path] is _FileKind.DOCUMENT]
    documents = extract_documents(document_paths, options, jobs)
    for path in files:
        if kinds[path] is _FileKind.CORPUS:
            yield from _join_hyphenation(_split_file(path, options, block_size), options)
        elif kinds[path] is _FileKind.DOCUMENT:
            yield from _split_into_blocks(path, next(documents), block_size)
        else:
            iter_lines = (
                iter_record_lines if kinds[path] is _FileKind.RECORDS else iter_document_lines
            )
            with prefix_errors_with_path(path):
                yield from _split_into_blocks(path, iter_lines(path, options), block_size)
    # Exhausting the generator lets its worker pool finish.
    next(documents, None)


def _classify_file(path: Path, options: ReaderOptions) -> _FileKind:
    extension = get_format_suffix(path)
    if options.text_column and (extension in RECORD_EXTENSIONS or path == STANDARD_INPUT):
        return _FileKind.RECORDS
    if (options.format or options.columns) and extension not in ALWAYS_EXTRACTED_EXTENSIONS:
        return _FileKind.CORPUS
    if extension == ".tsv" and has_text_column(path, options.encoding, None):
        return _FileKind.RECORDS
    extension = detect_extension(path)
    if extension in ANNOTATED_FORMATS and is_annotated_corpus(extension, read_sample(path)):
        return _FileKind.CORPUS
    if extension in EXTRACTORS:
        is_streamed = EXTRACTORS[extension] is extract_xml_paragraphs
        return _FileKind.STREAMED_DOCUMENT if is_streamed else _FileKind.DOCUMENT
    return _FileKind.RECORDS if extension in RECORD_EXTENSIONS else _FileKind.CORPUS


def _split_into_blocks(path: Path, lines: Iterable[str], block_size: int) -> Iterator[Block]:
    """Yield the extracted `lines` of one file as blocks of raw text."""
    origins = (Origin(0, get_display_name(path), 0, is_extracted=True),)
    batch, size = [f"{DOCUMENT}\n"], 0
    for line in lines:
        if size >= block_size:
            yield Block("".join(batch), "text", (), origins)
            batch, size = [], 0
        batch.append(line)
        size += len(line)
    yield Block("".join(batch), "text", (), origins)


def _join_hyphenation(blocks: Iterator[Block], options: ReaderOptions) -> Iterator[Block]:
    """Join the words that are hyphenated at a line break, if `blocks` are wrapped raw text."""
    for block in blocks:
        if options.wrapped and block.format == "text":
            texts = (item.text for item in chain([block], blocks))
            for text in join_hyphenated_words(texts, options.language):
                yield replace(block, text=text)
        else:
            yield block


def _is_inside_other_input(path: Path, source: Path, other_paths: set[Path]) -> bool:
    """Return whether `path`, or a directory between it and `source`, is among `other_paths`."""
    depth = len(path.relative_to(source).parts)
    return any(item.resolve() in other_paths for item in [path, *path.parents][:depth])


def _list_directory(directory: Path) -> list[Path]:
    # A symbolic link to a directory is listed as a file, so that it is reported as skipped.
    return sorted(path for path in directory.rglob("*") if path.is_symlink() or not path.is_dir())


def _merge_blocks(blocks: list[Block]) -> Block:
    if len(blocks) == 1:
        return blocks[0]
    origins = []
    line_count = 0
    for block in blocks:
        origins += [origin._replace(line_index=line_count) for origin in block.origins]
        line_count += block.text.count("\n")
    text = "".join(block.text for block in blocks)
    return Block(text, blocks[0].format, blocks[0].columns, tuple(origins))


def _split_file(path: Path, options: ReaderOptions, block_size: int) -> Iterator[Block]:
    file_name, extension = get_display_name(path), get_format_suffix(path)
    format_name = ""

    def find_block_end(text: str) -> int:
        # Waiting for a full sample makes the detected format independent of `block_size`.
        if not format_name and len(text) < SAMPLE_SIZE:
            return 0
        terminators = FORMATS[format_name or detect_format(extension, text, options)[0]].terminators
        if options.wrapped and "\n" in terminators:
            terminators = ("\n\n",)
        ends = [text.rfind(suffix) + len(suffix) for suffix in terminators if suffix in text]
        return max(ends, default=text.rfind("\n") + 1 if len(text) > _MAX_SENTENCE_LENGTH else 0)

    with prefix_errors_with_path(path):
        for line_number, text in iter_text_blocks(
            path, options.encoding, block_size, find_block_end
        ):
            if not format_name:
                format_name, columns = detect_format(extension, text, options)
                if format_name == "text" and not options.wrapped and _is_hard_wrapped(text):
                    warn(f"{file_name}: if its lines break inside sentences, pass `wrapped`")
                text = f"{DOCUMENT}\n{text}"
                line_number = 0
            if format_name == "text" and "<" in text and ("<doc " in text or "</doc>" in text):
                text = _DOCUMENT_TAG.sub("", text)
            yield Block(text, format_name, columns, (Origin(0, file_name, line_number),))


def _is_hard_wrapped(text: str) -> bool:
    """Return whether most lines are near the maximum width and are continued in lowercase."""
    sample = text[:SAMPLE_SIZE]
    lines = [line for line in sample.split("\n") if line]
    width = max(map(len, lines), default=0)
    full_count = sum(len(line) > 0.75 * width for line in lines)
    continued_count = len(re.findall(r"[\w,] *\n *[a-z]", sample))
    is_prose = 50 <= width <= 130 and len(lines) >= 5
    return is_prose and min(full_count, continued_count) > len(lines) / 2
