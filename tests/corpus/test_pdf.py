import gzip
import random
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pytest
from corpora import count_ngrams, write_file
from matplotlib.figure import Figure

from gpmeasures import GpmeasuresError, GpmeasuresWarning, count
from gpmeasures.corpus.options import ReaderOptions
from gpmeasures.corpus.readers.documents import iter_document_lines

SAMPLES = Path(__file__).parent / "documents"
#: Lines of equal width in Courier, so that each fills its column.
FULL_LINES = ["The pump in the cellar feeds the heat", "exchanger and then the old Carrington"]


def draw_lines(lines, x=50, y=700, pitch=14, size=12, font="Regular"):
    strings = " ".join(f"({line}) Tj T*" for line in lines)
    return f"BT /{font} {size} Tf {pitch} TL {x} {y} Td {strings} ET "


def build_pdf(*pages, in_form=False, trailer=""):
    """Return a PDF file with one content stream per page. Character code 1 is the ligature fi."""
    encoding = "/Encoding<</BaseEncoding/WinAnsiEncoding/Differences[1/fi]>>"
    fonts = "".join(
        f"/{name}<</Type/Font/Subtype/Type1/BaseFont/{font}{encoding}>>"
        for name, font in [("Regular", "Courier"), ("Bold", "Courier-Bold")]
    )
    kids = " ".join(f"{3 + 3 * index} 0 R" for index in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"]
    for content in pages:
        number = len(objects) + 1
        page_content = "/Form Do" if in_form else content
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents {number + 1} 0 R"
            f"/Resources<</Font<<{fonts}>>/XObject<</Form {number + 2} 0 R>>>>>>",
            f"<</Length {len(page_content)}>>stream\n{page_content}\nendstream",
            f"<</Subtype/Form/BBox[0 0 600 800]/Resources<</Font<<{fonts}>>>>"
            f"/Length {len(content)}>>stream\n{content}\nendstream",
        ]
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R{trailer}>>\n%%EOF\n".encode("latin1")


@pytest.fixture
def read_pages(tmp_path):
    def read_paragraphs(*pages, **options):
        path = write_file(tmp_path, build_pdf(*pages, **options), "a.pdf")
        return [line.strip() for line in iter_document_lines(path, ReaderOptions())]

    return read_paragraphs


@pytest.mark.parametrize("pitch", [12, 14, 21, 24, 36])
@pytest.mark.parametrize("in_form", [False, True])
def test_text_flows_at_any_line_spacing(pitch, in_form, read_pages):
    lines = [*FULL_LINES, "Boiler. A second low-cost heat ex-", "changer is a low-", "cost one."]
    assert read_pages(draw_lines(lines, pitch=pitch), in_form=in_form) == [
        " ".join(FULL_LINES) + " Boiler. A second low-cost heat exchanger is a low-cost one."
    ]


def test_text_flows_past_headers_footnotes_and_page_numbers(read_pages):
    pages = [
        draw_lines(["Journal of Plumbing"], y=770)
        + draw_lines(FULL_LINES * 2 + ["and so on, until we reach the heat ex-"] * (number < 3))
        + draw_lines([f"See note {'abc'[number - 1] * 2}."], y=80, size=8)
        + draw_lines([f"Page {number} of 3"], y=30)
        for number in (1, 2, 3)
    ]
    pages[1:] = [page.replace("(The pump", "(changer.", 1) for page in pages[1:]]
    body, *notes = read_pages(*pages)
    assert body.count("heat exchanger") == 8
    assert notes == ["See note aa.", "See note bb.", "See note cc."]
    assert "Journal" not in body
    assert "Page" not in body


def test_body_text_that_recurs_on_each_page_is_kept(read_pages):
    page = draw_lines(["The heat exchanger works."]) + draw_lines(["It is new."], y=600)
    assert " ".join(read_pages(page, page, page)).count("heat exchanger") == 3
    page = draw_lines(["heat exchanger"]) + draw_lines(["7"], y=30)
    assert read_pages(page, page, page) == ["heat exchanger"] * 3


@pytest.mark.parametrize("header", ["", "Annual Report"])
@pytest.mark.parametrize(
    "first_lines", [["We clean the heat"], ["Since it is old,", "We clean the heat"]]
)
def test_text_flows_between_nearly_empty_pages(header, first_lines, read_pages):
    pages = [
        draw_lines([header], y=760) + draw_lines(lines) + draw_lines([number], 290, 30)
        for number, lines in enumerate([first_lines, ["exchanger once a year."]], 1)
    ]
    assert read_pages(*pages) == [" ".join(first_lines) + " exchanger once a year."]


@pytest.mark.parametrize("is_interleaved", [False, True])
def test_columns_are_read_one_after_the_other(is_interleaved, read_pages):
    left = ["We clean the large solar", "panel and then the brake"]
    right = ["fluid tank by the steam", "engine in the old shed."]
    placed = (
        [(0, 0), (1, 0), (0, 1), (1, 1)] if is_interleaved else [(0, 0), (0, 1), (1, 0), (1, 1)]
    )
    page = "".join(
        draw_lines([(left, right)[column][row]], x=50 + 200 * column, y=700 - 14 * row)
        for column, row in placed
    )
    assert read_pages(page) == [" ".join(left + right)]


def test_headings_cells_and_list_items_are_separate(read_pages):
    cells = [["brake fluid", "two litres"], ["engine oil", "five litres"]]
    page = draw_lines(["Maintenance of the Hydraulic Brake"], y=742, size=14)
    page += draw_lines(["Checks that are due in every season"], y=714, font="Bold")
    page += draw_lines(["Look at the level of each fluid first", "Short Heading", "Then read on."])
    for row, texts in enumerate(cells):
        for column, text in enumerate(texts):
            page += draw_lines([text], x=50 + 150 * column, y=650 - 14 * row)
    page += draw_lines([r"\225 check the pump and its valve", r"\225 drain the tank"], y=600)
    text = "|".join(read_pages(page))
    for phrase in [
        "Brake|",
        "season|",
        "Heading|",
        "valve|",
        *(f"|{c}|" for r in cells for c in r),
    ]:
        assert phrase in text


def test_citation_marks_are_removed_and_ligatures_expanded(read_pages):
    def draw_shifted(text, rise):
        return f"/Regular 8 Tf {rise} Ts ({text}) Tj /Regular 12 Tf 0 Ts"

    page = (
        f"BT /Regular 12 Tf 50 700 Td (Heart failure) Tj {draw_shifted('1,2', 4)} ( and CO) Tj "
        f"{draw_shifted('2', -2)} ( per m) Tj {draw_shifted('2', 4)} ( of \\001lter.) Tj ET"
    )
    assert read_pages(page) == ["Heart failure and CO2 per m2 of filter."]


def test_rotated_text_flows(read_pages):
    page = f"q 0 1 -1 0 800 0 cm {draw_lines(FULL_LINES)} Q"
    assert read_pages(page) == [" ".join(FULL_LINES)]


def test_right_to_left_text_is_in_logical_order():
    assert count_ngrams(SAMPLES / "right-to-left.pdf") == {"חדר גדול": 3, "باب كبير": 3}
    text = "".join(iter_document_lines(SAMPLES / "arabic-ligatures.pdf", ReaderOptions()))
    assert "ولا يوجد سلام في عام 1999 مع Red Cross لأن الله أكبر" in text


@pytest.mark.parametrize("seed", range(5))
def test_random_layout_keeps_adjacent_words(seed, read_pages):
    generator = random.Random(seed)
    words = generator.choices(["pump", "valve", "Boiler", "hydraulic", "of", "gasket"], k=400)
    lines = [""]
    for word in words:
        if len(f"{lines[-1]} {word}") > 30:
            lines.append("")
        lines[-1] = f"{lines[-1]} {word}".strip()
    pitch, height = generator.randint(13, 30), generator.randint(8, 20)
    columns = [
        draw_lines(lines[start : start + height], 50 + 260 * (start // height % 2), pitch=pitch)
        for start in range(0, len(lines), height)
    ]
    pages = ["".join(columns[index : index + 2]) for index in range(0, len(columns), 2)]
    pages = [page + draw_lines([number], 290, 30) for number, page in enumerate(pages, 1)]
    pairs = Counter(pair for text in read_pages(*pages) for pair in pairwise(text.split()))
    assert pairs == Counter(pairwise(words))


def test_compressed_matplotlib_figure_is_read(tmp_path):
    figure = Figure()
    figure.text(0.1, 0.9, "Red\ntape")
    figure.text(0.1, 0.1, "one exam-\nple")
    figure.savefig(tmp_path / "a.pdf")
    path = write_file(tmp_path, gzip.compress((tmp_path / "a.pdf").read_bytes()), "b.pdf.gz")
    assert count_ngrams(path) == {"red tape": 1, "one example": 1}


def test_scans_are_named(tmp_path):
    image = "q 500 0 0 700 50 50 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"
    write_file(tmp_path, build_pdf(image), "scan.pdf")
    write_file(tmp_path, build_pdf(draw_lines(["red tape"]), image), "mixed.pdf")
    with pytest.warns(GpmeasuresWarning) as caught:
        assert count_ngrams(tmp_path) == {"red tape": 1}
    messages = " ".join(str(item.message) for item in caught)
    assert "scan.pdf contains no text; a scanned document needs OCR" in messages
    assert "mixed.pdf: no text on pages 2;" in messages


def test_encrypted_and_damaged_files_are_rejected(tmp_path):
    hashes = f"/O({'o' * 32})/U({'u' * 32})"
    trailer = f"/ID[(a)(a)]/Encrypt<</Filter/Standard/V 1/R 2/P -4{hashes}>>"
    with pytest.raises(GpmeasuresError, match=r"a\.pdf: is encrypted"):
        count(write_file(tmp_path, build_pdf("", trailer=trailer), "a.pdf"))
    with pytest.raises(GpmeasuresError, match=r"b\.pdf: cannot be read as \.pdf; it is damaged"):
        count(write_file(tmp_path, build_pdf("")[:60], "b.pdf"))


def test_text_flows_past_header_that_occurs_once(read_pages):
    lines = ["It is a closed loop that has no open valve.", "The pump sends it to the large heat"]
    first_page = draw_lines(lines) + draw_lines(["- 1 -"], y=40)
    second_page = draw_lines(["Service Manual"], y=760) + draw_lines(["exchanger at the end."])
    paragraphs = read_pages(first_page, second_page + draw_lines(["- 2 -"], y=40))
    assert paragraphs == [" ".join([*lines, "exchanger at the end."]), "Service Manual"]
