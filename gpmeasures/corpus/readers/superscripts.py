"""Telling citation marks and footnote numbers from the superscripts that are part of a word."""

import re

#: Extractors enclose each superscript in these control characters.
SUPERSCRIPT_START, SUPERSCRIPT_END = "\x0e", "\x0f"

_SUPERSCRIPT = re.compile("\x0e([^\x0f]*)\x0f")
#: Numbers, ranges, note symbols, single letters and bracketed text, or a list of them.
_CITATION = re.compile(
    r"(?:\[[^\]]*\]|\d++[a-z]?|\b(?:[a-z]|[ivx]+|TM|SM|[Nn]ote|ref)\b|[^\w+\[])*+"
)
#: Units and variables, which take an exponent.
_BASE = re.compile(r"(?:[kcdmnµμ]?[mgsl]|[kmµμ]?[LW]|ft|yd|mi|mol|min|ha|yr|Hz|mc|[b-zRα-ω])")
_EXPONENT = re.compile(r"[23]|[-−–][1-4]")
#: Ordinals and abbreviations with a raised letter, such as 2e, XIXe, no, Mr and Sra.
_ABBREVIATION = re.compile(r"\d+|[IVXL]+|[^\W\d]|[A-Z][a-z]")
#: The symbols that follow a mass number, as in 13C and 99mTc. Most words of two letters are absent.
_ISOTOPE = re.compile(r"(?:[HCNOFPSKU]|Tc|Cs|Sr|Co|Pb|Ra|Rn|Pu|Ga|Lu|Fe|Cu|Xe|Na|Cl|Ar|Si)\b")
#: The number of characters before a superscript that determine its kind.
_CONTEXT_LENGTH = 8


def remove_citation_marks(text: str) -> str:
    """Return `text` without the delimiters of superscripts, and without citation marks."""
    if SUPERSCRIPT_START not in text:
        return text
    text = text.replace(SUPERSCRIPT_END + SUPERSCRIPT_START, "")
    text = _SUPERSCRIPT.sub(_replace_superscript, text)
    return text.replace(SUPERSCRIPT_START, "").replace(SUPERSCRIPT_END, "")


def _replace_superscript(match: re.Match[str]) -> str:
    content = match[1].replace(SUPERSCRIPT_START, "").strip()
    if not _CITATION.fullmatch(content):
        return match[1]
    preceding = match.string[max(0, match.start() - _CONTEXT_LENGTH) : match.start()]
    base = re.split(r"\W", preceding)[-1]
    if content.isalpha() and content.islower() and _ABBREVIATION.fullmatch(base):
        return content
    if _EXPONENT.fullmatch(content) and _BASE.fullmatch(base.lstrip("0123456789")):
        return content
    if base in ("2", "10") and re.fullmatch(r"[-−–]?\d+", content):
        return f"^{content}"
    if content in ("-", "−", "–") or (base.istitle() and re.fullmatch(r"\d[-−–]", content)):
        return content
    if not base and content.isdigit() and _ISOTOPE.match(match.string, match.end()):
        return content
    is_before_word = match.string[match.end() : match.end() + 1].isalnum()
    return " " if is_before_word or content != match[1] else ""
