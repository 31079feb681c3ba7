"""Streaming one text column of a CSV, TSV or JSON Lines file."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, tee
from pathlib import Path
from typing import NamedTuple

from gpmeasures.dataset.schema import COUNT_COLUMNS, find_standard_column
from gpmeasures.errors import GpmeasuresError, format_truncated_list
from gpmeasures.io.text import MAX_LINE_LENGTH, get_format_suffix, iter_text_blocks

DEFAULT_TEXT_COLUMN = "text"
JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")

_SEPARATORS = "\t,;|"
_READ_SIZE = 2**16
#: The number of lines searched for a header, which may follow titles and comments.
_MAX_HEADER_LINES = 20
_MAX_LEADING_RECORDS = 1_000

type _NumberedLines = Iterator[tuple[int, str]]


class _Header(NamedTuple):
    names: list[str]
    separator: str
    text_index: int
    line_count: int


def has_text_column(path: Path, encoding: str, column: str | None) -> bool:
    """Return whether the records of `path` have the text column, and are not candidates."""
    # Headers are nearly always ASCII, so this reads them in a file with an unexpected encoding too.
    try:
        lines = _read_first_lines(path, encoding)
    except GpmeasuresError:
        try:
            lines = _read_first_lines(path, "latin1")
        except GpmeasuresError:
            return False
    column = column or DEFAULT_TEXT_COLUMN
    if get_format_suffix(path) in JSON_LINES_SUFFIXES:
        # A file with a malformed line is still a corpus, so that its error is reported.
        return any(re.search(rf'(?i)"{re.escape(column)}"\s*:', line) for line in lines)
    header = _find_header(lines, column)
    if header is None:
        return False
    # A token of a vertical file, such as "text NN text", repeats its word as the lemma.
    is_token = [name.casefold() for name in header.names].count(column.casefold()) > 1
    standard_columns = {find_standard_column(name) for name in header.names if name != column}
    is_candidate_table = "ngram" in standard_columns or len(standard_columns & {*COUNT_COLUMNS}) > 2
    return not is_token and not is_candidate_table


def iter_record_texts(path: Path, encoding: str, column: str | None) -> Iterator[str]:
    """Yield the value of `column` in each record. The format is detected from the first lines."""
    column = column or DEFAULT_TEXT_COLUMN
    lines = _iter_lines(path, encoding)
    first_lines = list(islice(lines, _MAX_HEADER_LINES))
    numbered_lines = enumerate(chain(first_lines, lines), 1)
    content = "".join(first_lines).lstrip()
    if not content:
        return iter(())
    if get_format_suffix(path) in JSON_LINES_SUFFIXES or content.startswith("{"):
        return _iter_json_texts(numbered_lines, column)
    if header := _find_header(first_lines, column):
        return _iter_delimited_texts(islice(numbered_lines, header.line_count, None), header)
    first_line = content.partition("\n")[0]
    names = max((_split_header(first_line, separator) for separator in _SEPARATORS), key=len)
    raise GpmeasuresError(_format_missing_column(column, names))


def _read_first_lines(path: Path, encoding: str) -> list[str]:
    return list(islice(_iter_lines(path, encoding), _MAX_HEADER_LINES))


def _iter_lines(path: Path, encoding: str) -> Iterator[str]:
    # `splitlines` would also split at characters such as U+2028, which a value may contain.
    for _, text in iter_text_blocks(path, encoding, _READ_SIZE):
        yield from (f"{line}\n" for line in text.split("\n")[:-1])


def _format_missing_column(column: str, names: Iterable[str]) -> str:
    listed = format_truncated_list((name[:40] for name in names), 30)
    return f"has no column {column}; pass `text_column` with one of: {listed}"


def _find_column(column: str, names: list[str]) -> int | None:
    """Return the index of `column`, ignoring case unless there is an exact match."""
    if column in names:
        return names.index(column)
    keys = [name.casefold() for name in names]
    return keys.index(column.casefold()) if column.casefold() in keys else None


def _split_header(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line[:_READ_SIZE]], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _find_header(lines: list[str], column: str) -> _Header | None:
    """Return the first row that names `column`, if the rows above it are narrower titles."""
    for separator in _SEPARATORS:
        title_width = 0
        for index, line in enumerate(lines):
            names = _split_header(line, separator)
            width = sum(map(bool, names))
            text_index = _find_column(column, names)
            if text_index is not None and width > title_width:
                return _Header(names, separator, text_index, index + 1)
            title_width = max(title_width, width)
    return None


def _iter_json_texts(lines: _NumberedLines, column: str) -> Iterator[str]:
    # Many writers omit a null value, so the column need only occur among the first records.
    has_column = False
    leading_names: dict[str, None] = {}
    for line_number, line in lines:
        if line.isspace():
            continue
        try:
            record = json.loads(line, strict=False)
        except ValueError, RecursionError:
            record = None
        if not isinstance(record, dict):
            raise GpmeasuresError(f"line {line_number} is not a JSON object")
        index = _find_column(column, names := list(record))
        has_column = has_column or index is not None
        if not has_column:
            leading_names |= dict.fromkeys(names)
            if line_number >= _MAX_LEADING_RECORDS:
                break
        value = None if index is None else record[names[index]]
        paragraphs = value if isinstance(value, list) else [] if value is None else [value]
        if any(isinstance(paragraph, dict | list) for paragraph in paragraphs):
            raise GpmeasuresError(f"line {line_number}: {column} is a nested value, not text")
        # An escape can denote an unpaired surrogate, which is not encodable.
        yield "\n".join(map(str, paragraphs)).encode(errors="replace").decode()
    if not has_column:
        raise GpmeasuresError(_format_missing_column(column, leading_names))


def _iter_delimited_texts(lines: Iterable[tuple[int, str]], header: _Header) -> Iterator[str]:
    csv.field_size_limit(MAX_LINE_LENGTH)
    width, separator = len(header.names), header.separator
    (remaining,) = tee(lines, 1)
    for line_number, line in remaining:
        cells = line[:-1].split(separator)
        if '"' in line:
            (lookahead,) = tee(remaining, 1)
            quoted_cells, line_count = _parse_quoted_row(line, lookahead, separator)
            del lookahead
            # Some TSV files quote as CSV does, and in others a quote is an ordinary character.
            if quoted_cells and (separator != "\t" or len(quoted_cells) == width):
                cells = quoted_cells
                for _ in range(line_count - 1):
                    next(remaining)
            elif separator != "\t":
                raise GpmeasuresError(f"line {line_number} has an unbalanced quotation mark")
        if any(cell.strip() for cell in cells[width:]):
            raise GpmeasuresError(
                f"line {line_number} has {len(cells)} cells, but the header has {width}; "
                "quote each value that contains the separator"
            )
        if header.text_index < len(cells):
            yield cells[header.text_index]
        elif line.strip(f" \n{separator}"):
            raise GpmeasuresError(
                f"line {line_number} has {len(cells)} of the header's {width} cells, and no text"
            )


def _parse_quoted_row(
    line: str, next_lines: _NumberedLines, separator: str
) -> tuple[list[str], int]:
    """Return the cells of the RFC 4180 row at `line`, or [] if it is invalid, and its lines."""
    lines = chain([line], (text for _, text in next_lines))
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True)
    try:
        return next(reader), reader.line_num
    except csv.Error:
        return [], 1
