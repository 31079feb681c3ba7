"""Time and memory of `count` on each document format. Writes results/formats.md. Requires Linux."""

import csv
import json
import lzma
import tempfile
import textwrap
from collections.abc import Callable
from html import escape
from itertools import batched
from pathlib import Path
from typing import NamedTuple

import docx
from harness import describe_machine, format_table, make_argument_parser, write_results
from process_monitor import measure_process

FILE_COUNT = 20
SIZE_RATIO = 10
LINES_PER_PAGE = 55

type Writer = Callable[[Path, list[str]], None]


def make_template_writer(document: str, paragraph: str, encode: Callable[[str], str]) -> Writer:
    """Return a writer that formats each encoded paragraph, and then the whole document."""

    def write_document(path: Path, paragraphs: list[str]) -> None:
        body = "".join(paragraph.format(encode(text)) for text in paragraphs)
        path.write_text(document.format(body), encoding="utf-8")

    return write_document


def write_table(path: Path, paragraphs: list[str]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, "excel-tab" if path.suffix == ".tsv" else "excel")
        writer.writerows([("id", "text"), *enumerate(paragraphs)])


def write_subtitles(path: Path, paragraphs: list[str]) -> None:
    lines = [line for text in paragraphs for line in textwrap.wrap(text, 42)]
    cues = (
        f"{number}\n00:00:01,000 --> 00:00:02,000\n{'\n'.join(cue)}\n\n"
        for number, cue in enumerate(batched(lines, 2, strict=False), 1)
    )
    path.write_text("".join(cues), encoding="utf-8")


def write_word(path: Path, paragraphs: list[str]) -> None:
    document = docx.Document()
    for text in paragraphs:
        document.add_paragraph(text)
    document.save(str(path))


def write_pdf(path: Path, paragraphs: list[str]) -> None:
    """Write pages of Helvetica. The file has no cross-reference table, which readers rebuild."""
    lines = [line for text in paragraphs for line in [*textwrap.wrap(text, 95), ""]]
    pages = list(batched(lines, LINES_PER_PAGE, strict=False))
    kids = " ".join(f"{3 + 2 * index} 0 R" for index in range(len(pages)))
    font = "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>"
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"]
    for page in pages:
        strings = "".join(f"<{line.encode('cp1252', 'replace').hex()}> Tj T* " for line in page)
        content = f"BT /F 10 Tf 13 TL 50 780 Td {strings}ET"
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents {len(objects) + 2} 0 R"
            f"/Resources<</Font<</F{font}>>>>>>",
            f"<</Length {len(content)}>>stream\n{content}\nendstream",
        ]
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    path.write_text(f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF\n")


class Case(NamedTuple):
    extension: str
    write: Writer
    options: tuple[str, ...] = ()


TMX_UNIT = (
    '<tu><tuv xml:lang="en"><seg>{0}</seg></tuv><tuv xml:lang="fr"><seg>{0}</seg></tuv></tu>\n'
)
CASES = {
    "Text": Case("txt", make_template_writer("{}", "{}\n", str)),
    "Wrapped text": Case(
        "txt", make_template_writer("{}", "{}\n\n", textwrap.fill), ("--wrapped",)
    ),
    "HTML": Case("html", make_template_writer("<body>{}", "<p>{}<sup>1</sup></p>\n", escape)),
    "Markdown": Case("md", make_template_writer("{}", "{}\n\n", str)),
    "TEI": Case("xml", make_template_writer("<TEI><text>{}</text></TEI>", "<p>{}</p>\n", escape)),
    "TMX": Case("tmx", make_template_writer("<tmx><body>{}</body></tmx>", TMX_UNIT, escape)),
    "SRT": Case("srt", write_subtitles),
    "CSV": Case("csv", write_table),
    "TSV": Case("tsv", write_table),
    "JSON Lines": Case("jsonl", make_template_writer("{}", '{{"text": {}}}\n', json.dumps)),
    "Word": Case("docx", write_word),
    "PDF": Case("pdf", write_pdf),
}


def read_paragraphs(data: Path, word_count: int) -> list[str]:
    """Return the first paragraphs of the Wikipedia text, with about `word_count` words."""
    paragraphs = []
    with lzma.open(data / "wikipedia/text-1.txt.xz", "rt", encoding="utf-8") as lines:
        while word_count > 0:
            if words := next(lines).split():
                paragraphs.append(" ".join(words))
                word_count -= len(words)
    return paragraphs


def measure_case(case: Case, paragraphs: list[str]) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        (corpus := directory / "corpus").mkdir()
        for index in range(FILE_COUNT):
            case.write(corpus / f"{index}.{case.extension}", paragraphs[index::FILE_COUNT])
        options = ("--language", "en", "--counts-only", "-o", directory / "t.tsv", *case.options)
        usage = measure_process(directory, "-m", "gpmeasures", "count", corpus, *options)
        row_count = (directory / "t.tsv").read_bytes().count(b"\n") - 1
    return usage.format_cells() | {"Candidates": f"{row_count:,}"}


def main() -> None:
    parser = make_argument_parser(__doc__)
    parser.add_argument("--words", type=int, default=400_000, help="the larger corpus size")
    arguments = parser.parse_args()
    sizes = (arguments.words // SIZE_RATIO, arguments.words)
    corpora = {size: read_paragraphs(arguments.data, size) for size in sizes}
    rows = [
        {"Format": name, "Words": f"{size:,}"} | measure_case(case, paragraphs)
        for name, case in CASES.items()
        for size, paragraphs in corpora.items()
    ]
    write_results(
        arguments.results / "formats.md",
        "# Counting each document format",
        f"Written by `experiments/formats.py` on {describe_machine()}.",
        f"The same Wikipedia text is saved in each format as {FILE_COUNT} files, and counted "
        "once by `count --language en --counts-only`. The time includes startup, and the memory is "
        "that of the main process. Similar numbers of candidates show that the text is recovered.",
        format_table(rows),
    )


if __name__ == "__main__":
    main()
