"""Extraction of paragraphs from PDF files."""

import threading
from contextlib import closing
from pathlib import Path

from gpmeasures.corpus.readers.pdf_layout import join_lines
from gpmeasures.corpus.readers.pdf_lines import read_lines
from gpmeasures.corpus.readers.superscripts import remove_citation_marks
from gpmeasures.corpus.readers.wrapping import join_hyphenated_words
from gpmeasures.errors import GpmeasuresError, format_truncated_list, import_extra, warn
lazy from gpmeasures.corpus.options import ReaderOptions
lazy from gpmeasures.io.text import read_bytes

#: PDFium is not thread-safe, even for different documents.
_PDFIUM_LOCK = threading.Lock()


def extract_pdf_paragraphs(path: Path, options: ReaderOptions) -> list[str]:
    """Return the paragraphs of a PDF file, and warn about the pages that are only an image."""
    pdfium = import_extra("pypdfium2", "documents", "reading PDF")
    pages, image_page_numbers = [], []
    try:
        with _PDFIUM_LOCK, pdfium.PdfDocument(read_bytes(path)) as document:
            for page_number, page in enumerate(document, 1):
                with closing(page):
                    text_page = page.get_textpage()
                    pages.append(read_lines(pdfium.raw, text_page.raw))
                    if not pages[-1] and any(page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE])):
                        image_page_numbers.append(page_number)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise GpmeasuresError("is encrypted; save a copy without a password") from None
        raise GpmeasuresError(f"cannot be read as .pdf; it is damaged ({error})") from None
    if image_page_numbers and any(pages):
        numbers = format_truncated_list(image_page_numbers)
        warn(f"{path}: no text on pages {numbers}; a scanned page needs OCR first")
    text = remove_citation_marks("\0".join(join_lines(pages)))
    if text.count("\ufffd") > len(text) / 10:
        warn(f"{path}: its fonts do not map many glyphs to characters, so it needs OCR first")
    return "".join(join_hyphenated_words([text], options.language)).split("\0")
