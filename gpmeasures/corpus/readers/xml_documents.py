"""Streaming extraction of paragraphs from TEI, JATS, DocBook, TMX and unknown XML."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
lazy from html.entities import html5
lazy from xml.parsers import expat

from gpmeasures.corpus.readers.superscripts import (
    SUPERSCRIPT_END,
    SUPERSCRIPT_START,
    remove_citation_marks,
)
from gpmeasures.corpus.readers.web_pages import remove_embedded_html
from gpmeasures.corpus.readers.wrapping import join_hyphenated_words
from gpmeasures.errors import GpmeasuresError, format_truncated_list, warn
lazy from gpmeasures.corpus.language_profile import strip_region
lazy from gpmeasures.corpus.options import ReaderOptions
lazy from gpmeasures.io.text import detect_markup_encoding, iter_text_blocks

#: Control characters, which XML cannot contain.
_BOUNDARY, _LINE_BREAK, _WORD_BREAK = "\x1e", "\x01", "\x02"
_BREAKS = re.compile(r"(?<![ \t])[ \t]*+([\x01\x02][ \t\x01\x02]*)")
_READ_SIZE = 2**18
#: The number of text fragments after which the next boundary completes a batch.
_BATCH_SIZE = 2**12


class _Role(Enum):
    #: Inline if its parent has text of its own, and otherwise a block.
    UNKNOWN = auto()
    BLOCK = auto()
    #: A block whose unknown children are inline.
    PARAGRAPH = auto()
    INLINE = auto()
    #: An inline element that starts a word.
    TOKEN = auto()
    SUPERSCRIPT = auto()
    LINE_BREAK = auto()
    #: A separate paragraph, which does not interrupt the surrounding sentence.
    NOTE = auto()
    #: The content is skipped, and the text on both sides is adjacent.
    REMOVED = auto()
    #: The content is skipped, and a boundary replaces it.
    NON_TEXT = auto()
    #: The content is skipped, and a space replaces it.
    PLACEHOLDER = auto()


_ROLE_NAMES = {
    _Role.BLOCK: "div list item listitem list-item table row tr td th cell entry lg sp sec section "
    "figure fig caption blockquote disp-quote li br break",
    _Role.PARAGRAPH: "p para simpara head title subtitle article-title l s u ab speaker stage "
    "h1 h2 h3 h4 h5 h6",
    _Role.INLINE: "hi emph emphasis italic bold underline sc b i em strong span sub subscript c pc "
    "choice app lem corr reg expan ex subst add supplied unclear foreign",
    _Role.TOKEN: "w",
    _Role.SUPERSCRIPT: "sup superscript",
    _Role.LINE_BREAK: "lb pb cb",
    _Role.NOTE: "note fn footnote",
    _Role.REMOVED: "teiHeader standOff facsimile fw del rdg rdgGrp am rt rp indexterm index "
    "footnoteref script style journal-meta article-id article-categories contrib-group aff "
    "author-notes pub-date history permissions ref-list",
    _Role.NON_TEXT: "gap formula math inline-formula disp-formula tex-math svg binaryObject "
    "programlisting screen code",
}
_ROLES = {name: role for role, names in _ROLE_NAMES.items() for name in names.split()}
_TMX_ROLES = {
    **dict.fromkeys(("header", "prop", "note", "bpt", "ept", "it", "ut"), _Role.REMOVED),
    "ph": _Role.PLACEHOLDER,
    "seg": _Role.PARAGRAPH,
}
#: The text that is inserted at the start tag and at the end tag.
_DELIMITERS = {
    _Role.UNKNOWN: (_BOUNDARY, _BOUNDARY),
    _Role.BLOCK: (_BOUNDARY, _BOUNDARY),
    _Role.PARAGRAPH: (_BOUNDARY, _BOUNDARY),
    _Role.TOKEN: (" ", ""),
    _Role.SUPERSCRIPT: (SUPERSCRIPT_START, SUPERSCRIPT_END),
    _Role.LINE_BREAK: (_LINE_BREAK, ""),
    _Role.NON_TEXT: (_BOUNDARY, ""),
    _Role.PLACEHOLDER: (" ", ""),
}
_SKIPPED_ROLES = (_Role.REMOVED, _Role.NON_TEXT, _Role.PLACEHOLDER)
#: Elements that contain only alternatives, so that whitespace in them is indentation.
_ALTERNATIVE_CONTAINERS = ("choice", "subst", "app")


@dataclass(slots=True)
class _Element:
    name: str
    role: _Role
    #: The text fragments of the enclosing note or of the main text.
    fragments: list[str]
    has_text: bool
    #: The indices in `fragments` of the boundaries around children whose role is UNKNOWN.
    boundary_indices: list[int] = field(default_factory=list)
    #: Whether one of the alternatives in a `choice` or a `tu` has been read.
    has_selection: bool = False


def extract_xml_paragraphs(path: Path, options: ReaderOptions) -> Iterator[str]:
    """Yield the text of an XML file. Of a TMX file, only `options.language` is read."""
    for text in join_hyphenated_words(_iter_batches(path, options), options.language):
        # Feeds and translation memories hold HTML as escaped text.
        for paragraph in filter(None, text.split(_BOUNDARY)):
            yield from remove_embedded_html(paragraph)


def _iter_batches(path: Path, options: ReaderOptions) -> Iterator[str]:
    collector = _TextCollector(options.language)
    unknown_entities: set[str] = set()

    def add_entity(name: str, is_parameter_entity: bool) -> None:
        if not is_parameter_entity:
            if f"{name};" not in html5:
                unknown_entities.add(name)
            collector.add_text(html5.get(f"{name};", "\ufffd"))

    def skip_external_entity(context: str | None, *identifiers: str | None) -> int:
        unknown_entities.add(str(context))
        return 1

    # Expat limits the amplification by internal entities, and opens no file or URL.
    parser = expat.ParserCreate()
    parser.buffer_text = True
    # With a DTD that is not read, an undeclared entity such as &nbsp; is not an error.
    parser.UseForeignDTD(True)
    parser.StartElementHandler = collector.start_element
    parser.EndElementHandler = collector.end_element
    parser.CharacterDataHandler = collector.add_text
    parser.SkippedEntityHandler = add_entity
    parser.ExternalEntityRefHandler = skip_external_entity
    encoding = detect_markup_encoding(path, options.encoding)
    end_tag = ""
    try:
        for index, (_, text) in enumerate(iter_text_blocks(path, encoding, _READ_SIZE, len)):
            if not index:
                text = re.sub(r"\A\s*<\?xml\s.*?\?>", "", text)
                # Many corpora are a sequence of elements without a root.
                if "<!DOCTYPE" not in text:
                    text, end_tag = f"<root>{text}", "</root>"
            parser.Parse(text)
            yield from collector.batches
            collector.batches.clear()
        parser.Parse(end_tag, True)
    except expat.ExpatError as error:
        problem = f"{expat.ErrorString(error.code)} in line {error.lineno}"
        raise GpmeasuresError(f"is not well-formed XML ({problem})") from None
    collector.check_language_found()
    collector.flush_batch()
    yield from collector.batches
    if unknown_entities:
        names = format_truncated_list(sorted(unknown_entities))
        warn(f"{path}: skipped external or undeclared entities: {names}")


class _TextCollector:
    """Handlers of Expat events, which append text with boundaries to `batches`."""

    def __init__(self, language: str | None) -> None:
        self.batches: list[str] = []
        self._language = language and _normalize_language(language)
        self._found_languages: set[str] = set()
        self._fragments: list[str] = []
        self._notes: list[str] = []
        self._stack = [_Element("", _Role.BLOCK, self._fragments, has_text=False)]
        self._skipped_depth = 0
        self._is_tmx = False

    def start_element(self, name: str, attributes: dict[str, str]) -> None:
        if self._skipped_depth:
            self._skipped_depth += 1
            return
        name, parent = name.rpartition(":")[2], self._stack[-1]
        self._is_tmx = self._is_tmx or name == "tmx"
        role = (self._get_tmx_role if self._is_tmx else _get_role)(name, attributes, parent)
        if role is _Role.UNKNOWN and parent.has_text:
            role = _Role.INLINE
        if role is _Role.LINE_BREAK and attributes.get("break") == "no":
            parent.fragments.append(_WORD_BREAK)
        else:
            self._add_delimiter(parent, role, 0)
        if role in _SKIPPED_ROLES:
            self._skipped_depth = 1
        else:
            fragments = [] if role is _Role.NOTE else parent.fragments
            has_text = role not in (_Role.UNKNOWN, _Role.BLOCK, _Role.NOTE)
            self._stack.append(_Element(name, role, fragments, has_text))

    def end_element(self, name: str) -> None:
        if self._skipped_depth:
            self._skipped_depth -= 1
            return
        element = self._stack.pop()
        self._add_delimiter(self._stack[-1], element.role, 1)
        if element.role is _Role.NOTE:
            self._notes += [_BOUNDARY, *element.fragments]
        elif len(self._fragments) > _BATCH_SIZE and self._fragments[-1] == _BOUNDARY:
            self.flush_batch()

    def add_text(self, text: str) -> None:
        element = self._stack[-1]
        if self._skipped_depth or (element.name in _ALTERNATIVE_CONTAINERS and text.isspace()):
            return
        element.fragments.append(text)
        if not element.has_text and not text.isspace():
            element.has_text = True
            for index in element.boundary_indices:
                element.fragments[index] = ""

    def flush_batch(self) -> None:
        """Move the collected text to `batches`, with a line feed only at a line break element."""
        text = "".join(self._fragments + self._notes).replace("\n", " ")
        if _LINE_BREAK in text or _WORD_BREAK in text:
            text = _BREAKS.sub(_replace_line_break, text)
        self.batches.append(remove_citation_marks(text))
        self._fragments.clear()
        self._notes.clear()
        for element in self._stack:
            element.boundary_indices.clear()

    def check_language_found(self) -> None:
        """Raise if the file is a translation memory without the selected language."""
        if self._found_languages and self._language not in self._found_languages:
            problem = f"has no {self._language} text" if self._language else "is multilingual"
            languages = format_truncated_list(sorted(self._found_languages), 30)
            raise GpmeasuresError(
                f"the translation memory {problem}; pass `language` with one of {languages}"
            )

    def _add_delimiter(self, parent: _Element, role: _Role, side: int) -> None:
        if role is _Role.UNKNOWN:
            parent.boundary_indices.append(len(parent.fragments))
        if role in _DELIMITERS:
            parent.fragments.append(_DELIMITERS[role][side])

    def _get_tmx_role(self, name: str, attributes: dict[str, str], parent: _Element) -> _Role:
        if name != "tuv":
            return _TMX_ROLES.get(name, _Role.UNKNOWN)
        # TMX 1.1 and 1.2 have the attribute `lang`.
        language = _normalize_language(attributes.get("xml:lang") or attributes.get("lang", ""))
        self._found_languages.add(language)
        if language != self._language or parent.has_selection:
            return _Role.REMOVED
        parent.has_selection = True
        return _Role.BLOCK


def _get_role(name: str, attributes: dict[str, str], parent: _Element) -> _Role:
    if parent.name == "choice":
        if parent.has_selection or name in ("sic", "orig", "abbr"):
            return _Role.REMOVED
        parent.has_selection = True
    if attributes:
        if attributes.get("ref-type") in ("bibr", "fn", "aff", "table-fn"):
            return _Role.REMOVED
        is_note_target = re.fullmatch(r"#(?:f?t?n|note)[-_.]?\d+", attributes.get("target", ""))
        if name == "ref" and (is_note_target or "note" in attributes.get("type", "").lower()):
            return _Role.REMOVED
        if name == "hi" and "sup" in attributes.get("rend", attributes.get("rendition", "")):
            return _Role.SUPERSCRIPT
    return _ROLES.get(name, _Role.UNKNOWN)


def _replace_line_break(match: re.Match[str]) -> str:
    """Keep a line break after a hyphen for `join_hyphenated_words`, even inside a word."""
    is_after_hyphen = match.string.endswith(tuple("-‐\xad¬"), 0, match.start())
    return "" if _WORD_BREAK in match[1] and not is_after_hyphen else "\n"


def _normalize_language(code: str) -> str:
    language = strip_region(code)
    return "no" if language == "nb" else language
