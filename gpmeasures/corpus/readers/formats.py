"""The registry of corpus formats. To add a format, write its reader and list it here.

`gpmeasures --help` imports this module, so readers import NumPy and Arrow lazily.
"""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from gpmeasures.corpus.readers import (
    columns,
    pdf,
    subtitles,
    tagged,
    text,
    web_pages,
    xml_documents,
)
lazy from gpmeasures.corpus.options import ReaderOptions
lazy from gpmeasures.corpus.shard import Block, ParseOptions, Shard

# NamedTuple evaluates its annotations; these aliases keep that from triggering the lazy imports.
type BlockReader = Callable[[Block, ParseOptions], Shard]
type ColumnDetector = Callable[[list[str], ReaderOptions], tuple[str, ...]]
type Extractor = Callable[[Path, ReaderOptions], Iterable[str]]


class CorpusFormat(NamedTuple):
    """How the files of one format are recognized, split into blocks and parsed."""

    read_block: BlockReader
    #: Returns whether the first non-empty lines of a file are in this format.
    match_content: Callable[[list[str]], bool]
    #: Lowercase extensions that select this format regardless of the content.
    extensions: tuple[str, ...] = ()
    #: Strings that end a sentence, after which a file may be split into blocks.
    terminators: tuple[str, ...] = ("\n",)
    #: Returns the column names from the first non-empty lines, if the format has columns.
    detect_columns: ColumnDetector = lambda lines, options: ()


#: The keys are the values of the option `format`. Detection tries the last entry first.
FORMATS = {
    "text": CorpusFormat(text.read_raw_text, match_content=lambda lines: True),
    "tagged": CorpusFormat(tagged.read_tagged_text, tagged.is_tagged_text),
    "vertical": CorpusFormat(
        columns.read_vertical,
        columns.is_vertical,
        extensions=(".vrt", ".vert", ".vertical"),
        terminators=("\n\n", "\n</s>\n"),
        detect_columns=columns.detect_vertical_columns,
    ),
    "conllu": CorpusFormat(
        columns.read_conllu,
        columns.is_conllu,
        extensions=(".conllu", ".conll", ".conllup", ".cupt"),
        terminators=("\n\n",),
        detect_columns=columns.detect_conllu_columns,
    ),
}
#: For each document extension, the function that returns a file's paragraphs as raw text.
EXTRACTORS: dict[str, Extractor] = {
    ".docx": web_pages.extract_word_paragraphs,
    ".pdf": pdf.extract_pdf_paragraphs,
    **dict.fromkeys((".html", ".htm", ".xhtml"), web_pages.extract_html_paragraphs),
    **dict.fromkeys((".md", ".markdown"), web_pages.extract_markdown_paragraphs),
    **dict.fromkeys((".srt", ".vtt"), subtitles.extract_subtitle_paragraphs),
    **dict.fromkeys((".xml", ".tei", ".nxml", ".tmx"), xml_documents.extract_xml_paragraphs),
}
#: Extensions of files in which each record is a document.
RECORD_EXTENSIONS = (".csv", ".tsv", ".jsonl", ".ndjson")
#: Extensions of documents that are extracted even if the option `format` is set.
ALWAYS_EXTRACTED_EXTENSIONS = (".docx", ".pdf", ".html", ".htm", ".xhtml")
#: For the extensions that annotated corpora have too, the formats that the content may select.
ANNOTATED_FORMATS = {
    ".xml": ("vertical", "conllu"),
    ".tsv": ("vertical", "conllu"),
    ".md": ("tagged",),
}
#: Extensions of corpus files whose format is detected from the content.
GENERIC_EXTENSIONS = (".txt", ".text", ".tok", ".pos", ".tag", ".tagged")
#: Extensions that are rejected even if the file is named explicitly.
UNSUPPORTED_EXTENSIONS = (
    ".doc", ".odt", ".rtf", ".epub", ".zip", ".tar", ".xlsx", ".parquet", ".json",
    ".xlf", ".xliff", ".sdlxliff", ".mqxliff",
)  # fmt: skip
#: For some document extensions, a regex for the start of such a file.
_SIGNATURES = {
    ".html": r"(?i)(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html[\s>])",
    ".xml": r"<\?xml\s",
    ".srt": r"WEBVTT\b|\d+\s*\n\d+:\d\d:\d\d[.,]\d+ *-->",
}
#: The number of characters at the start of a file that detection uses.
SAMPLE_SIZE = 20_000


def is_corpus_extension(extension: str) -> bool:
    """Return whether files with `extension` are included when a directory is read."""
    return extension in (*GENERIC_EXTENSIONS, *EXTRACTORS) or bool(_get_format_name(extension))


def detect_format(
    extension: str, content: str, options: ReaderOptions
) -> tuple[str, tuple[str, ...]]:
    """Return the format name and the column names of a file that starts with `content`."""
    lines = _get_sample_lines(content)
    name = options.format or _get_format_name(extension)
    if not name and options.columns:
        name = "vertical"
    if not name:
        name = next(name for name in reversed(FORMATS) if FORMATS[name].match_content(lines))
    return name, FORMATS[name].detect_columns(lines, options)


def detect_document_extension(content: str) -> str | None:
    """Return the extension of the document format whose signature starts `content`."""
    content = content.lstrip()
    return next((key for key, regex in _SIGNATURES.items() if re.match(regex, content)), None)


def is_annotated_corpus(extension: str, content: str) -> bool:
    """Return whether `content` starts a corpus in one of the `ANNOTATED_FORMATS` of `extension`."""
    lines = _get_sample_lines(content)
    return any(FORMATS[name].match_content(lines) for name in ANNOTATED_FORMATS[extension])


def _get_sample_lines(content: str) -> list[str]:
    lines = content[:SAMPLE_SIZE].split("\n")
    # The last line of the sample may be truncated.
    return [line for line in lines[:-1] or lines if line.strip()]


def _get_format_name(extension: str) -> str | None:
    return next((name for name in FORMATS if extension in FORMATS[name].extensions), None)
