"""The lines of a PDF page, assembled from the characters and positions that PDFium reports."""

import ctypes
import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_low
from typing import Any, NamedTuple

from gpmeasures.corpus.readers.superscripts import SUPERSCRIPT_END, SUPERSCRIPT_START

#: A bullet or an item number at the start of a line.
LIST_MARKER = re.compile(r"(?:[•◦▪▫■□●○‣∙·*–\-\ue000-\uf8ff]|\(?(?:\d{1,2}|[a-z])[.)])(?:\s|$)")

_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
#: Latin ligatures, and the contextual forms of Hebrew and Arabic letters.
_PRESENTATION_FORMS = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]+")
#: PDFium reports a hyphen at a line end as U+0002. Other control codes are unmapped glyphs.
_CONTROL_CODES = dict.fromkeys(range(32), "\ufffd") | {2: "-", 9: " ", 0xFFFE: "-"}
#: Spacing accents, which TeX draws over a separate letter, and their combining forms.
_ACCENTS = dict(
    zip(
        "\xb4`\xa8\u02c6\u02dc\u02c7\u02d8\u02da\u02dd\xaf\u02d9\xb8",
        "\u0301\u0300\u0308\u0302\u0303\u030c\u0306\u030a\u030b\u0304\u0307\u0327",
        strict=True,
    )
)
#: Distances, as fractions of the font size.
_MIN_SPACE, _MIN_CELL_GAP, _MIN_SUPERSCRIPT_RISE, _MAX_BASELINE_SHIFT = 0.18, 0.9, 0.15, 0.7


class _Style(NamedTuple):
    font: bytes
    size: float
    #: The direction of the baseline, in degrees.
    angle: int


@dataclass(slots=True)
class _Glyph:
    """A character or a ligature. Coordinates are rotated so that its baseline is horizontal."""

    text: str
    left: float
    right: float
    baseline: float
    style: _Style
    is_superior: bool = False


@dataclass(eq=False, slots=True)
class Line:
    """The text on one baseline in one column or table cell."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    angle: int
    fonts: frozenset[bytes]
    #: Whether the page draws other text directly before or after it on the same baseline.
    is_cell: bool

    @property
    def width(self) -> float:
        return self.right - self.left


def read_lines(pdfium: Any, text_page: Any) -> list[Line]:
    """Return the lines of `text_page` in drawing order. `pdfium` is the module `pypdfium2.raw`."""
    rows = [_sort_row(row) for row in _split_rows(_iter_glyphs(pdfium, text_page))]
    rows = [row for row in rows if row]
    lines = []
    for index, row in enumerate(rows):
        neighbours = rows[max(0, index - 1) : index] + rows[index + 1 : index + 2]
        cells = _split_cells(row, neighbours)
        lines += [_build_line(cell, len(cells) > 1) for cell in cells]
    return lines


def _iter_glyphs(pdfium: Any, text_page: Any) -> Iterator[_Glyph]:
    box, x, y = pdfium.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
    style = _Style(b"", 1, 0)
    glyph, previous_origin, previous_left = None, (math.nan, math.nan), math.nan
    for index in range(pdfium.FPDFText_CountChars(text_page)):
        code = pdfium.FPDFText_GetUnicode(text_page, index)
        if code in (10, 13):
            continue
        text = _CONTROL_CODES.get(code) or chr(min(code, 0x10FFFF))
        if text.isspace():
            if glyph and glyph.text != " ":
                yield glyph
                glyph = _Glyph(" ", glyph.right, glyph.right, glyph.baseline, style)
                # Right-to-left text is sorted by position, so its spaces need their own.
                pdfium.FPDFText_GetLooseCharBox(text_page, index, box)
                if not style.angle:
                    glyph.left, glyph.right = box.left, box.right
            continue
        pdfium.FPDFText_GetCharOrigin(text_page, index, x, y)
        pdfium.FPDFText_GetLooseCharBox(text_page, index, box)
        origin = (x.value, y.value)
        # The style costs three more calls, so it is read once per word and baseline.
        if not glyph or glyph.text == " " or origin[1] != previous_origin[1]:
            style = _read_style(pdfium, text_page, index)
        left, right, baseline = min(origin[0], box.left), box.right, origin[1]
        if style.angle:
            cosine, sine = math.cos(math.radians(style.angle)), math.sin(math.radians(style.angle))
            left = origin[0] * cosine + origin[1] * sine
            right = left + abs((box.right - box.left) * cosine) + abs((box.top - box.bottom) * sine)
            baseline = origin[1] * cosine - origin[0] * sine
        if glyph and glyph.text != " " and origin == previous_origin:
            is_reversed = _is_reversed_ligature(glyph.text, text, box.left - previous_left)
            glyph.text = text + glyph.text if is_reversed else glyph.text + text
            glyph.right = max(glyph.right, right)
        else:
            if glyph:
                yield glyph
            glyph = _Glyph(text, left, right, baseline, style)
            glyph.is_superior = text.isdecimal() and _is_superior_figure(
                pdfium, text_page, index, glyph
            )
        previous_origin, previous_left = origin, box.left
    if glyph:
        yield glyph


def _is_reversed_ligature(prefix: str, character: str, box_offset: float) -> bool:
    """Return whether `character` precedes `prefix` in the logical order of one glyph."""
    if not _RIGHT_TO_LEFT.match(character) or _is_mark(character):
        return False
    if _is_mark(prefix):
        return True
    if box_offset:
        return box_offset > 0
    # PDFium reverses the letters that share a box, unless it decomposed a lam-alef itself.
    return not (prefix == "\u0644" and character in "\u0622\u0623\u0625\u0627")


def _is_superior_figure(pdfium: Any, text_page: Any, index: int, glyph: _Glyph) -> bool:
    """Return whether a digit is raised by the design of its glyph, as with OpenType `sups`."""
    left, right, bottom, top = (ctypes.c_double() for _ in range(4))
    pdfium.FPDFText_GetCharBox(text_page, index, left, right, bottom, top)
    return not glyph.style.angle and bottom.value > glyph.baseline + glyph.style.size / 5


def _read_style(pdfium: Any, text_page: Any, index: int) -> _Style:
    matrix, font = pdfium.FS_MATRIX(), ctypes.create_string_buffer(128)
    pdfium.FPDFText_GetMatrix(text_page, index, matrix)
    pdfium.FPDFText_GetFontInfo(text_page, index, font, len(font), None)
    scale = abs(matrix.a * matrix.d - matrix.b * matrix.c) / (math.hypot(matrix.a, matrix.b) or 1)
    size = abs(pdfium.FPDFText_GetFontSize(text_page, index)) * scale
    # The text layer of a scan is skewed by a few degrees.
    angle = 15 * round(math.degrees(math.atan2(matrix.b, matrix.a)) / 15) % 360
    return _Style(font.value, max(size, 1), angle)


def _split_rows(glyphs: Iterator[_Glyph]) -> Iterator[list[_Glyph]]:
    """Group consecutive glyphs that share a baseline, including superscripts and subscripts."""
    row: list[_Glyph] = []
    for glyph in glyphs:
        if row and glyph.baseline != row[-1].baseline:
            last = row[-1]
            size = max(glyph.style.size, last.style.size)
            is_shifted = abs(glyph.baseline - last.baseline) > _MAX_BASELINE_SHIFT * size
            if is_shifted or glyph.style.angle != last.style.angle:
                yield row
                row = []
        row.append(glyph)
    yield row


def _sort_row(row: list[_Glyph]) -> list[_Glyph]:
    """Return the glyphs from left to right, with each accent attached to its letter."""
    text = "".join([glyph.text for glyph in row])
    is_bidirectional = bool(_RIGHT_TO_LEFT.search(text))
    if is_bidirectional or not _ACCENTS.keys().isdisjoint(text):
        for mark in [glyph for glyph in row if _is_mark(glyph.text)]:
            center = (mark.left + mark.right) / 2
            bases = [glyph for glyph in row if glyph.text != " " and not _is_mark(glyph.text)]
            base = min(
                bases, key=lambda base: abs(base.left + base.right - 2 * center), default=None
            )
            if base and (mark.text not in _ACCENTS or base.left < center < base.right):
                accent = _ACCENTS.get(mark.text, mark.text)
                base.text, mark.text = base.text.replace("\u0131", "i") + accent, ""
        row = [glyph for glyph in row if glyph.text]
    if is_bidirectional:
        # PDFium's order is unreliable here, and so is the position of a space without a width.
        row = [glyph for glyph in row if glyph.text != " " or glyph.right > glyph.left]
        row.sort(key=lambda glyph: glyph.left + glyph.right)
    return _strip_spaces(row)


def _is_mark(text: str) -> bool:
    return text in _ACCENTS or all(map(unicodedata.combining, text))


def _strip_spaces(glyphs: list[_Glyph]) -> list[_Glyph]:
    indices = [index for index, glyph in enumerate(glyphs) if glyph.text != " "]
    return glyphs[indices[0] : indices[-1] + 1] if indices else []


def _split_cells(row: list[_Glyph], neighbours: list[list[_Glyph]]) -> list[list[_Glyph]]:
    """Split `row` at the gaps that are wider than the spaces of a justified line."""
    visible = [(index, glyph) for index, glyph in enumerate(row) if glyph.text != " "]
    size = median_low([glyph.style.size for _, glyph in visible])
    gaps = {
        index: max(glyph.left - previous.right, previous.left - glyph.right)
        for (previous_index, previous), (index, glyph) in pairwise(visible)
        if index > previous_index + 1 or abs(glyph.left - previous.right) > _MIN_CELL_GAP * size
    }
    if not gaps:
        return [row]
    is_justified = any(abs(other[-1].right - row[-1].right) < size / 10 for other in neighbours)
    space_width = min(gaps.values()) if is_justified else 0
    if space_width > 6 * size:
        space_width = 0
    max_space = max(_MIN_CELL_GAP * size, 1.5 * space_width, 2 * min(*gaps.values(), size / 2))
    starts = [index for index, gap in gaps.items() if gap > max_space]
    if starts and LIST_MARKER.fullmatch("".join(glyph.text for glyph in row[: starts[0]])):
        del starts[0]
    return [_strip_spaces(row[start:stop]) for start, stop in pairwise([0, *starts, len(row)])]


def _build_line(glyphs: list[_Glyph], is_cell: bool) -> Line:
    size = median_low([glyph.style.size for glyph in glyphs])
    baseline = median_low([glyph.baseline for glyph in glyphs])
    min_raised = baseline + _MIN_SUPERSCRIPT_RISE * size
    texts: list[str] = []
    previous_right = glyphs[0].left
    for glyph in glyphs:
        if glyph.left - previous_right > _MIN_SPACE * size and texts[-1] != " " != glyph.text:
            texts.append(" ")
        previous_right = max(previous_right, glyph.right)
        is_raised = glyph.baseline > min_raised and glyph.style.size < 0.95 * size
        is_raised = glyph.is_superior or (is_raised and glyph.text != " ")
        texts.append(SUPERSCRIPT_START + glyph.text + SUPERSCRIPT_END if is_raised else glyph.text)
    if _RIGHT_TO_LEFT.search(text := "".join(texts)):
        text = "".join(_to_logical_order(texts))
    text = _PRESENTATION_FORMS.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    # PDFium reports a character outside the Basic Multilingual Plane as a surrogate pair.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    fonts = frozenset(glyph.style.font for glyph in glyphs)
    angle = glyphs[0].style.angle
    return Line(text, glyphs[0].left, previous_right, baseline, size, angle, fonts, is_cell)


def _to_logical_order(texts: list[str]) -> list[str]:
    """Reorder glyphs that are listed from left to right. Most letters set the base direction."""
    codes = {"L": "L", "R": "R", "AL": "R", "EN": "D", "AN": "D", "CS": ".", "ES": "."}
    classes = "".join(codes.get(unicodedata.bidirectional(text[0]), " ") for text in texts)
    if classes.count("R") >= classes.count("L"):
        # Numbers and embedded left-to-right phrases are already in logical order.
        runs = re.finditer(r"L(?:[^R]*[LD])?|D(?:\.?D)*|.", classes)
        return [text for run in reversed(list(runs)) for text in texts[run.start() : run.end()]]
    ordered = list(texts)
    for run in re.finditer("R(?:[^L]*R)?", classes):
        ordered[run.start() : run.end()] = _to_logical_order(texts[run.start() : run.end()])
    return ordered
