"""Extraction of paragraphs from HTML, and from Markdown and Word files by way of HTML."""

import io
import re
from pathlib import Path
lazy import html

lazy import pyromark
lazy from selectolax.lexbor import LexborHTMLParser, LexborNode

from gpmeasures.corpus.readers.superscripts import (
    SUPERSCRIPT_END,
    SUPERSCRIPT_START,
    remove_citation_marks,
)
from gpmeasures.errors import import_extra
lazy from gpmeasures.corpus.options import ReaderOptions
lazy from gpmeasures.io.text import detect_markup_encoding, read_bytes, read_text

_BOUNDARY = "\x1e"
_BLOCK_SELECTOR = (
    "address, article, aside, blockquote, br, button, caption, center, dd, details, dialog, div, "
    "dl, dt, fieldset, figcaption, figure, footer, form, h1, h2, h3, h4, h5, h6, header, hgroup, "
    "hr, label, legend, li, main, menu, nav, ol, option, p, pre, section, select, summary, table, "
    "td, textarea, th, title, ul"
)
#: Elements that are removed, so that the text on both sides is adjacent.
_REMOVED_SELECTOR = (
    "script, style, template, noscript, noembed, noframes, iframe, rt, rp, del, "
    "[hidden]:not([hidden=until-found]), [role=doc-noteref], [role=doc-backlink], "
    r"[role=doc-pagebreak], [epub\:type~=noteref], .footnote-ref, .footnote-reference, "
    ".footnote-backref, .mw-editsection, .pagenum, a[href^='#footnote-ref-'], "
    "a[href^='#endnote-ref-']"
)
#: Elements that are replaced by a boundary, since the words on both sides are not adjacent.
_NON_TEXT_SELECTOR = "svg, math, audio, video, canvas, object"
_SUPERSCRIPT_SELECTOR = (
    "sup, [style*='vertical-align:super'], [style*='vertical-align: super'], .MsoFootnoteReference"
)
#: In XHTML these may be empty, whereas an HTML parser would read the rest of the page into them.
_EMPTY_ELEMENT = r"<(script|style|title|textarea|iframe|sup|a|span)\b([^<>]*)(?<=[\s\"'a-z])/>"
#: An end tag, or a void element of HTML. A start tag alone may be text, as in List<String>.
_HTML_TAG = re.compile(r"(?i)</[a-z][a-z\d]*>|<(?:br|hr|p) ?/?>|<img\s[^<>]*>")
_CHARACTER_REFERENCE = re.compile(r"&#?\w+;")
#: Template tags of site generators, Pandoc's citations, and the markers of admonitions and divs.
_MARKDOWN_DIRECTIVE = r"(?m)\{\{.*?\}\}|\{%.*?%\}|\[-?@[^\[\]\n]*\](?!\()|^(?::::.*|!!! .*)$"
_MARKDOWN_EXTENSIONS = (
    "TABLES FOOTNOTES STRIKETHROUGH TASKLISTS HEADING_ATTRIBUTES MATH GFM DEFINITION_LIST WIKILINKS"
)
_FRONT_MATTER = r"(?s)\A\s*(?:---[ \t]*\n(?=\S).*?\n(?:---|\.\.\.)|\+\+\+\n.*?\n\+\+\+)[ \t]*\n"


def extract_html_paragraphs(path: Path, options: ReaderOptions) -> list[str]:
    """Return the visible text of an HTML page, split at the tags of block elements."""
    markup = read_text(path, detect_markup_encoding(path, options.encoding))
    if "http://www.w3.org/1999/xhtml" in markup:
        markup = re.sub(_EMPTY_ELEMENT, r"<\1\2></\1>", markup)
    # The parser ignores the tags of cells outside a table, as in a saved fragment of a page.
    return _parse_html(re.sub(r"(?i)<t[dh][\s>]", rf"{_BOUNDARY}\g<0>", markup))


def extract_markdown_paragraphs(path: Path, options: ReaderOptions) -> list[str]:
    """Return the prose of a CommonMark file, without front matter, code and link targets."""
    extensions = sum(pyromark.Options[f"ENABLE_{name}"] for name in _MARKDOWN_EXTENSIONS.split())
    # The parser's own extension also matches between two thematic breaks inside the text.
    text = re.sub(_FRONT_MATTER, "", read_text(path, options.encoding))
    text = re.sub(_MARKDOWN_DIRECTIVE, _replace_directive, text)
    markup = pyromark.html(text, options=pyromark.Options(extensions))
    # The parser leaves the reference to an undefined footnote as text.
    markup = re.sub(r"\[\^[^\s\]<>]+\]", "", markup)
    return _parse_html(markup, f"{_NON_TEXT_SELECTOR}, code, .math")


def extract_word_paragraphs(path: Path, options: ReaderOptions) -> list[str]:
    """Return the paragraphs, table cells and notes of a .docx file, with changes accepted."""
    mammoth = import_extra("mammoth", "documents", "reading Word files")
    result = mammoth.convert_to_html(
        io.BytesIO(read_bytes(path)), convert_image=lambda _: [], include_embedded_style_map=False
    )
    return _parse_html(result.value)


def remove_embedded_html(text: str) -> list[str]:
    """Return the parts of `text`, a field that may hold HTML, between its block-level tags."""
    if "<" in text and _HTML_TAG.search(text):
        return _parse_html(text)
    # `html.unescape` alone would also replace names without a semicolon, as in R&D&copy.
    return [_CHARACTER_REFERENCE.sub(lambda match: html.unescape(match[0]), text)]


def _replace_directive(match: re.Match[str]) -> str:
    # The indented body of an admonition is a code block unless it is inside a list item.
    return "- <br>" if match[0].startswith("!!!") else ""


def _parse_html(markup: str, non_text_selector: str = _NON_TEXT_SELECTOR) -> list[str]:
    page = LexborHTMLParser(markup)
    for element in page.css(f"{_BLOCK_SELECTOR}, {non_text_selector}"):
        _wrap_element(element, _BOUNDARY, _BOUNDARY)
    for element in page.css(_SUPERSCRIPT_SELECTOR):
        _wrap_element(element, SUPERSCRIPT_START, SUPERSCRIPT_END)
    for element in page.css("a[href*='#']"):
        if _is_note_link(element):
            _wrap_element(element, SUPERSCRIPT_START + "[", "]" + SUPERSCRIPT_END)
    # In reverse document order, no element is removed after its ancestor.
    for element in reversed(page.css(f"{_REMOVED_SELECTOR}, {non_text_selector}")):
        if element.parent is not None and element.tag not in ("html", "body"):
            element.decompose(recursive=False)
    return remove_citation_marks(page.root.text() if page.root else "").split(_BOUNDARY)


def _wrap_element(element: LexborNode, prefix: str, suffix: str) -> None:
    if element.tag != "html":
        element.insert_before(prefix)
        element.insert_after(suffix)


def _is_note_link(link: LexborNode) -> bool:
    """Return whether `link` is a number or a note symbol that is attached to the preceding word."""
    previous = link.prev
    return bool(
        previous is not None
        and re.fullmatch(r"\[?(\d{1,3}|[*†‡¶#])\]?", link.text())
        and (previous.text() or " ")[-1] not in f" \n\xa0([{SUPERSCRIPT_START}"
        and not (link.parent and link.parent.tag == "sup")
    )
