"""Conversion of documents and records to raw text, with one paragraph per line."""

import time
import warnings
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path

import webencodings
lazy import joblib

from gpmeasures.corpus.options import ReaderOptions
from gpmeasures.corpus.readers.formats import (
    EXTRACTORS,
    FORMATS,
    RECORD_EXTENSIONS,
    SAMPLE_SIZE,
    detect_document_extension,
)
from gpmeasures.corpus.readers.web_pages import remove_embedded_html
from gpmeasures.corpus.readers.wrapping import join_hyphenated_words, unwrap_lines
from gpmeasures.corpus.shard import DOCUMENT
from gpmeasures.errors import GpmeasuresError, GpmeasuresWarning, warn
from gpmeasures.io.records import iter_record_texts
from gpmeasures.io.text import (
    STANDARD_INPUT,
    get_format_suffix,
    prefix_errors_with_path,
    read_bytes,
)

#: Worker processes start if the remaining documents are expected to take longer than this.
_MIN_PARALLEL_SECONDS = 4.0
#: The extraction time after which that estimate is made. It includes the parsers' import.
_MIN_MEASURED_SECONDS = 0.5


def read_sample(path: Path) -> str:
    """Return the start of a file, in which only the ASCII characters need to be correct."""
    with prefix_errors_with_path(path):
        text, _ = webencodings.decode(read_bytes(path, 2 * SAMPLE_SIZE), "utf-8")
    return str(text).replace("\r\n", "\n").replace("\r", "\n")


def detect_extension(path: Path) -> str:
    """Return the extension of `path`, or that of its content if its own selects no reader."""
    extension = get_format_suffix(path)
    has_reader = extension in (*EXTRACTORS, *RECORD_EXTENSIONS) or any(
        extension in item.extensions for item in FORMATS.values()
    )
    # A stream cannot be read twice.
    if has_reader or path == STANDARD_INPUT or not path.is_file():
        return extension
    return detect_document_extension(read_sample(path)) or extension


def iter_document_lines(path: Path, options: ReaderOptions) -> Iterator[str]:
    """Yield the paragraphs of a file that has an extractor, each with its line terminator."""
    extension = detect_extension(path)
    terminator = _get_terminator(options)
    has_text = False
    try:
        for paragraph in EXTRACTORS[extension](path, options):
            if paragraph and not paragraph.isspace():
                has_text = True
                if not paragraph.isascii() and "\n" in paragraph:
                    paragraph = unwrap_lines(paragraph)
                yield " ".join(paragraph.split()) + terminator
    except GpmeasuresError, GpmeasuresWarning, OSError:
        raise
    except Exception as error:
        # Each parser raises its own exception types for a damaged or encrypted file.
        raise GpmeasuresError(f"cannot be read as {extension} ({error!r})") from None
    if not has_text:
        remedy = "; a scanned document needs OCR first" if extension in (".pdf", ".docx") else ""
        warn(f"{path} contains no text{remedy}")


def iter_record_lines(path: Path, options: ReaderOptions) -> Iterator[str]:
    """Yield the text of each record, preceded by a DOCUMENT line except for the first."""
    terminator = _get_terminator(options)
    separator = ""
    for text in iter_record_texts(path, options.encoding, options.text_column):
        text = text.replace("\0", " ").replace("\r\n", "\n").replace("\r", "\n")
        text = "\n\n".join(remove_embedded_html(text))
        if options.wrapped:
            text = unwrap_lines("".join(join_hyphenated_words([text], options.language)))
        # An empty record keeps its DOCUMENT line, so that documents are numbered as the records.
        yield separator + "".join(line + terminator for line in text.split("\n") if line.strip())
        separator = "" if options.document_per_file else f"{DOCUMENT}\n"


def extract_documents(
    paths: Sequence[Path], options: ReaderOptions, jobs: int
) -> Generator[list[str]]:
    """Yield the lines of each document in order, from `jobs` processes if that saves time."""
    elapsed_seconds = 0.0
    remaining: Sequence[Path] = ()
    for index, path in enumerate(paths):
        expected_seconds = elapsed_seconds / max(index, 1) * (len(paths) - index)
        if (
            min(jobs, len(paths) - index) > 1
            and elapsed_seconds >= _MIN_MEASURED_SECONDS
            and expected_seconds >= _MIN_PARALLEL_SECONDS
        ):
            remaining = paths[index:]
            break
        start_time = time.perf_counter()
        lines = _extract_document(path, options)
        elapsed_seconds += time.perf_counter() - start_time
        yield lines
    if remaining:
        # Unlike those of `map_tasks`, joblib's workers need no `__main__` guard in a script.
        results = joblib.Parallel(min(jobs, len(remaining)), return_as="generator")(
            joblib.delayed(_extract_in_worker)(path, options) for path in remaining
        )
        for lines, messages in results:
            for message in messages:
                warn(message)
            yield lines


def _get_terminator(options: ReaderOptions) -> str:
    # An empty line starts a new document, except in wrapped text, where it ends a paragraph.
    return "\n\n" if options.wrapped else "\n"


def _extract_document(path: Path, options: ReaderOptions) -> list[str]:
    with prefix_errors_with_path(path):
        return list(iter_document_lines(path, options))


def _extract_in_worker(path: Path, options: ReaderOptions) -> tuple[list[str], list[str]]:
    """Return the lines and the warnings, which the parent process issues."""
    with warnings.catch_warnings(
        record=True, action="always", category=GpmeasuresWarning
    ) as caught:
        lines = _extract_document(path, options)
    return lines, [str(item.message) for item in caught if item.category is GpmeasuresWarning]
