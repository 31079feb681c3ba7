"""Joining the lines of PDF pages into paragraphs, across columns and pages."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_low

from gpmeasures.corpus.readers.pdf_lines import LIST_MARKER, Line

_PAGE_NUMBER = re.compile(
    r"\W*(?:(?i:page|p\.|pag\.|seite|página|pagina|strana|стр\.) )?"
    r"(?:\d{1,4}|[ivx]{1,6})(?: ?(?:/|of|von|de|sur|di|od) ?\d+)?\W*"
)
#: The maximum number of rows of a running header or footer.
_MAX_MARGIN_ROWS = 3
#: The number of preceding lines, and of preceding blocks, among which a predecessor is searched.
_SEARCH_WINDOW = 40
#: Distances, as multiples of the font size.
_MAX_LINE_PITCH, _MAX_LABEL_WIDTH = 5, 10


@dataclass(eq=False)
class _Block:
    """Lines of one font size, each of which is directly below the previous one."""

    lines: list[Line]
    page_index: int
    #: Whether it is a separate line at the top or the bottom of a page, so possibly a header.
    is_marginal: bool = False

    def get_neighbours(self, index: int) -> list[Line]:
        return self.lines[max(0, index - 3) : index + 4]


def join_lines(pages: list[list[Line]]) -> list[str]:
    """Return the paragraphs of `pages`, with line feeds, without headers and page numbers."""
    if not any(pages):
        return []
    body_size = _get_body_size([line for lines in pages for line in lines])
    margins = [_find_margin_lines(lines) for lines in pages]
    running_lines = _find_running_lines(pages, margins)
    blocks: list[_Block] = []
    for page_index, (lines, margin) in enumerate(zip(pages, margins, strict=True)):
        body = [line for line in lines if line not in running_lines]
        blocks += _build_blocks(body, page_index, margin)
    paragraphs: list[list[str]] = []
    #: The last paragraph of each block that no other block continues yet.
    open_paragraphs: dict[_Block, list[str]] = {}
    for block_index, block in enumerate(blocks):
        preceding = blocks[max(0, block_index - _SEARCH_WINDOW) : block_index]
        following = blocks[block_index + 1 : block_index + 2]
        is_header = any(_is_header_above_continuation(block, other) for other in following)
        predecessor = None if is_header else _find_predecessor(block, preceding, body_size)
        paragraph = open_paragraphs.pop(predecessor, None) if predecessor else None
        for index, line in enumerate(block.lines):
            if paragraph is None or (index and not _is_continued(block, index - 1)):
                paragraphs.append(paragraph := [])
            paragraph.append(line.text)
            open_paragraphs[block] = paragraph
    return ["\n".join(paragraph) for paragraph in paragraphs]


def _find_margin_lines(lines: list[Line]) -> set[Line]:
    """Return the lines in the top and bottom rows that a gap or the size sets off from the body."""
    if not lines:
        return set()
    angle = median_low([line.angle for line in lines])
    size = _get_body_size(lines)
    rows: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: line.baseline):
        if line.angle == angle:
            if not rows or line.baseline - rows[-1][0].baseline > line.size / 2:
                rows.append([])
            rows[-1].append(line)
    pitches = [upper[0].baseline - lower[0].baseline for lower, upper in pairwise(rows)]
    # The lower quartile is the line spacing even on a page that has little besides its margins.
    pitch = min(sorted(pitches)[len(pitches) // 4], 2.5 * size) if pitches else 0
    margin: set[Line] = set()
    for ordered_rows in (rows, rows[::-1]):
        for index, (outer, inner) in enumerate(pairwise(ordered_rows[: _MAX_MARGIN_ROWS + 1])):
            gap = abs(outer[0].baseline - inner[0].baseline)
            is_smaller = outer[0].size < 0.93 * min(size, inner[0].size)
            if gap > max(1.3 * pitch, 1.8 * size) or is_smaller:
                margin.update(line for row in ordered_rows[: index + 1] for line in row)
                break
    return margin


def _get_body_size(lines: list[Line]) -> float:
    return median_low([line.size for line in lines for _ in range(len(line.text) // 10 + 1)])


def _find_running_lines(pages: list[list[Line]], margins: list[set[Line]]) -> set[Line]:
    """Return the page numbers, and the margin lines that recur at one height on nearby pages."""
    occurrences: defaultdict[str, list[tuple[int, Line]]] = defaultdict(list)
    running_lines = set()
    for page_index, (lines, margin) in enumerate(zip(pages, margins, strict=True)):
        for line in filter(margin.__contains__, lines):
            is_number = _PAGE_NUMBER.fullmatch(line.text)
            # A short page may consist of its margin rows, and body text may recur too.
            is_body = line.size >= 0.93 * _get_body_size(lines) and re.search(
                r"[^\W\d]{2}[.!?]$", line.text
            )
            if is_number:
                running_lines.add(line)
            elif not is_body or len(lines) > 4 * _MAX_MARGIN_ROWS:
                occurrences[re.sub(r"[\d\s]+", "", line.text)].append((page_index, line))
    for matches in occurrences.values():
        for (page_index, line), (next_index, next_line) in pairwise(matches):
            # Left and right pages often have different headers.
            if 0 < next_index - page_index <= 2 and abs(line.baseline - next_line.baseline) < 2:
                running_lines |= {line, next_line}
    # A header that names a short chapter occurs once, beside the page number.
    for margin in margins:
        baselines = [line.baseline for line in margin & running_lines]
        running_lines |= {
            line
            for line in margin
            if line.is_cell and any(abs(line.baseline - other) < 2 for other in baselines)
        }
    # The only text of a page is its body, even if it recurs.
    for lines in pages:
        if running_lines.issuperset(lines):
            running_lines -= {line for line in lines if not _PAGE_NUMBER.fullmatch(line.text)}
    return running_lines


def _build_blocks(lines: list[Line], page_index: int, margin: set[Line]) -> list[_Block]:
    blocks: dict[Line, _Block] = {}
    for index, line in enumerate(lines):
        lines_above = [
            other
            for other in lines[max(0, index - _SEARCH_WINDOW) : index]
            if other.angle == line.angle
            and other.baseline > line.baseline + line.size / 2
            and min(other.right, line.right) > max(other.left, line.left)
        ]
        above = min(lines_above, key=lambda other: other.baseline, default=None)
        if (
            above
            and blocks[above].lines[-1] is above
            and _has_same_size(above, line)
            and above.baseline - line.baseline < _MAX_LINE_PITCH * line.size
            and (above in margin) == (line in margin)
            and not _is_table_edge(above, line)
        ):
            blocks[line] = blocks[above]
            blocks[line].lines.append(line)
        else:
            blocks[line] = _Block([line], page_index, line in margin)
    return list(dict.fromkeys(blocks.values()))


def _is_table_edge(upper: Line, lower: Line) -> bool:
    """Return whether one line is a table cell, and the other a line of text outside the table."""
    if upper.is_cell == lower.is_cell:
        return False
    return lower.is_cell or lower.width > 1.5 * upper.width


def _find_predecessor(block: _Block, preceding: list[_Block], body_size: float) -> _Block | None:
    """Return the block whose last sentence `block` continues, after a column or page break."""
    line = block.lines[0]
    is_lowercase = line.text[0].islower()
    is_heading = line.size > 1.07 * body_size and not is_lowercase
    if is_heading or (line.is_cell and _is_label(line)):
        return None
    for other in reversed(preceding):
        last = other.lines[-1]
        if other.page_index < block.page_index - 2:
            break
        if not _has_same_size(last, line) or not re.search(r"[^\W\d]", last.text):
            # Footnotes, captions and line numbers interrupt a paragraph, and a heading ends it.
            if last.size > line.size and not is_lowercase:
                break
            continue
        if other.is_marginal and _is_header(other, block, preceding):
            continue
        if other.page_index == block.page_index:
            drop = last.baseline - line.baseline
            if abs(drop) < line.size / 2 or (drop > 0 and not is_lowercase):
                break
        neighbours = other.get_neighbours(len(other.lines) - 1) + block.get_neighbours(0)
        is_in_table = last.is_cell and _is_label(last)
        return other if _can_continue(last, line, neighbours) and not is_in_table else None
    return None


def _is_header(candidate: _Block, block: _Block, preceding: list[_Block]) -> bool:
    """Return whether the marginal `candidate` stands between `block` and an earlier page's text."""
    first = candidate.lines[0]
    is_top = candidate.page_index == block.page_index and preceding[0].page_index < block.page_index
    is_footer = candidate.page_index < block.page_index and len(first.text.split()) < 3
    return (is_top or is_footer) and not first.text[0].islower() and preceding[0] is not candidate


def _is_header_above_continuation(block: _Block, next_block: _Block) -> bool:
    """Return whether `block` is a marginal title, and the text below it starts mid-sentence."""
    return (
        block.is_marginal
        and block.page_index == next_block.page_index
        and not block.lines[0].text[0].islower()
        and next_block.lines[0].text[0].islower()
    )


def _is_continued(block: _Block, index: int) -> bool:
    """Return whether the line after `block.lines[index]` is in the same paragraph."""
    line, next_line = block.lines[index : index + 2]
    neighbours = block.get_neighbours(index)
    if not next_line.text[0].islower():
        pitch = median_low(
            [upper.baseline - lower.baseline for upper, lower in pairwise(neighbours)]
        )
        if line.baseline - next_line.baseline > 1.15 * pitch or (
            line.is_cell and next_line.is_cell
        ):
            return False
    return _can_continue(line, next_line, neighbours)


def _can_continue(line: Line, next_line: Line, neighbours: list[Line]) -> bool:
    if LIST_MARKER.match(next_line.text):
        return False
    if re.search(r"\w[-‐\xad]$", line.text):
        return True
    # A paragraph's last line leaves room for the next word.
    next_word = next_line.text.split()[0]
    word_width = next_line.width * (len(next_word) + 1) / len(next_line.text)
    column_width = max(other.width for other in neighbours)
    is_full = line.width + min(word_width, 8 * line.size) > 0.85 * column_width
    if not next_line.text[0].islower():
        # A heading often has its own font.
        return is_full and not _is_label(line) and not line.fonts.isdisjoint(next_line.fonts)
    if not (_is_label(line) and _is_label(next_line)):
        return True
    # A short heading may be wrapped, whereas the items of a list all start in the same case.
    is_in_narrow_column = is_full and column_width > _MAX_LABEL_WIDTH * line.size
    return not next_line.is_cell and (line.text[0].isupper() or is_in_narrow_column)


def _is_label(line: Line) -> bool:
    """Return whether `line` is as short as a table cell or a list item, and is not prose."""
    return line.width < _MAX_LABEL_WIDTH * line.size and not re.search("[.!?]|,$", line.text)


def _has_same_size(line: Line, other: Line) -> bool:
    return line.angle == other.angle and abs(line.size - other.size) < 0.07 * line.size
