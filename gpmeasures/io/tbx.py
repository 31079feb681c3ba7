"""Writing a glossary as TBX-Basic, for translators' tools.

The format is that of ISO 30042:2008, since tools such as Translate Toolkit read no later edition.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
lazy from xml.sax.saxutils import quoteattr

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gpmeasures.array_types import FloatArray
from gpmeasures.dataset import cells
from gpmeasures.dataset.schema import (
    compute_ngram_lengths,
    get_count_column_name,
    is_translation_table,
)
from gpmeasures.errors import GpmeasuresError
from gpmeasures.io.provenance import get_counting_options

TBX_SUFFIX = ".tbx"
_VARIANT_SEPARATOR = " | "
_HEADER = """\
<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE martif SYSTEM "TBXBasiccoreStructV02.dtd">
<martif type="TBX-Basic" xml:lang={language}>
<martifHeader>
  <fileDesc><sourceDesc><p xml:lang="en">Extracted by gpmeasures</p></sourceDesc></fileDesc>
  <encodingDesc><p type="XCSURI">TBXBasicXCSV02.xcs</p></encodingDesc>
</martifHeader>
<text>
<body>
"""
_FOOTER = "</body>\n</text>\n</martif>\n"
#: The characters that XML 1.0 forbids, even as character references.
_FORBIDDEN_CHARACTER = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def is_tbx_path(path: Path) -> bool:
    return path.suffix.lower() == TBX_SUFFIX


def get_language_tag(counting_options: Mapping[str, Any] | None) -> str:
    """Return the recorded language as a BCP 47 tag, or raise if there is none."""
    if not (language := (counting_options or {}).get("language")):
        raise GpmeasuresError(
            "TBX needs one language for the terms, but none is recorded; "
            "pass `language` when the corpus is counted or extracted from"
        )
    return str(language).replace("_", "-")


def write_tbx(table: pd.DataFrame, path: Path) -> None:
    """Write one terminological entry for each row of `table`."""
    if is_translation_table(table) or not {"surface", "ngram"} & set(table.columns):
        raise GpmeasuresError("TBX is for a table of terms, with the column surface or ngram")
    if table.empty:
        raise GpmeasuresError("TBX needs at least one term, but the table has no rows")
    language = get_language_tag(get_counting_options(table))
    with path.open("w", encoding="utf-8", newline="\n") as file:
        # Tools take the document's language as the source language.
        file.write(_HEADER.format(language=quoteattr(language)))
        for entry in _iter_entries(table, language):
            ElementTree.indent(entry)
            text = ElementTree.tostring(entry, "unicode")
            file.write(_FORBIDDEN_CHARACTER.sub(_replace_forbidden_character, text) + "\n")
        file.write(_FOOTER)


def _iter_entries(table: pd.DataFrame, language: str) -> Iterator[ElementTree.Element]:
    surfaces = _get_texts(table, "surface")
    terms = np.where(surfaces != "", surfaces, _get_texts(table, "ngram"))
    if (terms == "").any():
        cells.raise_row_error(table, terms == "", "TBX needs a term in surface or ngram")
    columns = (_get_texts(table, "variants"), _get_texts(table, "example"), _format_notes(table))
    for number, (term, variants, example, note) in enumerate(zip(terms, *columns, strict=True), 1):
        entry = ElementTree.Element("termEntry", id=f"c{number}")
        if note:
            ElementTree.SubElement(entry, "note", {"xml:lang": "en"}).text = note
        language_section = ElementTree.SubElement(entry, "langSet", {"xml:lang": language})
        forms = [term, *filter(None, variants.split(_VARIANT_SEPARATOR))]
        for form in _drop_case_variants(forms):
            term_section = ElementTree.SubElement(language_section, "tig")
            ElementTree.SubElement(term_section, "term").text = form
            if form != term:
                ElementTree.SubElement(term_section, "termNote", type="termType").text = "variant"
            elif example:
                ElementTree.SubElement(term_section, "descrip", type="context").text = example
        yield entry


def _format_notes(table: pd.DataFrame) -> list[str]:
    """Return the frequency and score of each row. TBX-Basic has no data category for them."""
    row_lengths = compute_ngram_lengths(table)
    frequencies = _get_numbers(table, "frequency")
    for length in np.unique(row_lengths).tolist():
        counts = _get_numbers(table, get_count_column_name(0, length))
        frequencies = np.where((row_lengths == length) & ~np.isnan(counts), counts, frequencies)
    return [
        "; ".join(
            template.format(value)
            for template, value in (("frequency: {:.15g}", frequency), ("score: {:.6g}", score))
            if not np.isnan(value)
        )
        for frequency, score in zip(frequencies, _get_numbers(table, "score"), strict=True)
    ]


def _get_texts(table: pd.DataFrame, column: str) -> NDArray[np.object_]:
    if column not in table:
        return np.full(len(table), "", object)
    return cells.convert_to_strings(table[column]).to_numpy(object)


def _get_numbers(table: pd.DataFrame, column: str) -> FloatArray:
    if column not in table:
        return np.full(len(table), np.nan)
    return cells.convert_to_floats(pd.to_numeric(table[column], errors="coerce"))


def _replace_forbidden_character(match: re.Match[str]) -> str:
    return " " if match[0].isspace() else "\N{REPLACEMENT CHARACTER}"


def _drop_case_variants(forms: list[str]) -> list[str]:
    """Keep the first of the `forms` that differ only in case, as in a heading."""
    first_forms: dict[str, str] = {}
    for form in forms:
        first_forms.setdefault(form.casefold(), form)
    return list(first_forms.values())
