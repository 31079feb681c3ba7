"""Block-wise decoding of text files, and error messages that name the file."""

import bz2
import codecs
import csv
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import pyarrow
import webencodings
from python_calamine import CalamineError

from gpmeasures.errors import GpmeasuresError

STANDARD_INPUT = Path("-")
#: The maximum line length, in characters.
MAX_LINE_LENGTH = 2**27

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}
_READ_ERRORS = (
    OSError,
    EOFError,
    lzma.LZMAError,
    zlib.error,
    pyarrow.ArrowException,
    CalamineError,
)
_ENCODING_REMEDY = "save it as UTF-8, or pass `encoding`, such as windows-1252"
#: The encoding in an XML declaration or in an HTML meta element.
_DECLARED_ENCODING = re.compile(
    rb"""(?i)(?:<\?xml\s[^>]*?encoding|<meta\s[^>]*?charset)\s*=\s*["']?\s*([\w.:-]+)"""
)
_MARKUP_SAMPLE_SIZE = 2**20


def get_format_suffix(path: Path) -> str:
    """Return the lowercase extension, ignoring a compression suffix such as `.gz`."""
    return (Path(path.stem) if path.suffix.lower() in _OPENERS else path).suffix.lower()


def get_display_name(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


@contextmanager
def prefix_errors_with_path(path: Path) -> Iterator[None]:
    """Convert read errors in the block to a one-line `GpmeasuresError` that names `path`."""
    try:
        if path.is_dir() or not (path.exists() or path == STANDARD_INPUT):
            raise GpmeasuresError("this is a directory" if path.is_dir() else "no such file")
        yield
    except (ValueError, csv.Error, *_READ_ERRORS) as error:
        message = str(error).removeprefix("Error tokenizing data. C error: ").strip()
        raise GpmeasuresError(f"{get_display_name(path)}: {message}") from None


def open_bytes(path: Path) -> Any:
    """Open a possibly compressed file, or standard input for `-`, in binary mode."""
    if path == STANDARD_INPUT:
        return nullcontext(sys.stdin.buffer)
    return _OPENERS.get(path.suffix.lower(), open)(path, "rb")


def read_bytes(path: Path, size: int = -1) -> bytes:
    """Return the decompressed content of `path`, or its first `size` bytes."""
    with open_bytes(path) as file:
        return bytes(file.read(size))


def detect_markup_encoding(path: Path, encoding: str) -> str:
    """Return the encoding of an HTML or XML file: UTF-8, `encoding`, or else the declared one.

    Converted files often keep an outdated declaration, so valid UTF-8 takes precedence.
    """
    sample = read_bytes(path, _MARKUP_SAMPLE_SIZE)
    with suppress(UnicodeDecodeError):
        if not codecs.getincrementaldecoder("utf-8")().decode(sample).isascii():
            return "utf-8"
    if webencodings.lookup(encoding) is not webencodings.UTF8:
        return encoding
    match = _DECLARED_ENCODING.search(sample)
    declared = match and webencodings.lookup(match[1].decode())
    # A declaration that is readable as ASCII is not in UTF-16.
    return declared.name if declared and not declared.name.startswith("utf-16") else encoding


def read_text(path: Path, encoding: str) -> str:
    return "".join(text for _, text in iter_text_blocks(path, encoding, 2**26))


def iter_text_blocks(
    path: Path,
    encoding: str,
    size: int,
    find_boundary: Callable[[str], int] = lambda text: text.rfind("\n") + 1,
) -> Iterator[tuple[int, str]]:
    """Yield (first line number, text) for blocks of complete lines of about `size` bytes.

    A byte-order mark overrides `encoding`. `find_boundary` returns the last offset at which a
    block may end, or 0 if there is none.
    """
    if not webencodings.lookup(encoding):
        raise GpmeasuresError(f"unknown encoding {encoding}; try a name such as windows-1252")
    decoder = webencodings.IncrementalDecoder(encoding, errors="strict")
    newline_decoder = io.IncrementalNewlineDecoder(None, translate=True)
    line, text = 1, ""
    with open_bytes(path) as file:
        data = file.read(size)
        while data:
            next_data = file.read(size)
            try:
                decoded = decoder.decode(data, not next_data)
            except UnicodeDecodeError as error:
                line += text.count("\n") + error.object.count(b"\n", 0, error.start)
                raise GpmeasuresError(
                    f"line {line} is not {error.encoding} text; {_ENCODING_REMEDY}"
                ) from None
            # The translation is slow, and most files need none.
            has_carriage_return = "\r" in decoded or newline_decoder.getstate()[1]
            text += (
                newline_decoder.decode(decoded, not next_data) if has_carriage_return else decoded
            )
            if (null_index := text.find("\0")) >= 0:
                line += text.count("\n", 0, null_index)
                raise GpmeasuresError(
                    f"line {line} is not text, but contains a zero byte; {_ENCODING_REMEDY}"
                )
            if not next_data and text and not text.endswith("\n"):
                text += "\n"
            if end := (find_boundary(text) if next_data else len(text)):
                yield line, text[:end]
                line, text = line + text.count("\n", 0, end), text[end:]
            if len(text) > MAX_LINE_LENGTH:
                raise GpmeasuresError(
                    f"line {line} is past the limit of {MAX_LINE_LENGTH:,} characters"
                )
            data = next_data
