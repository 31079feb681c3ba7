"""Citation marks that are attached to a word of plain text."""

import re

lazy import simplemma

lazy from gpmeasures.corpus.language import find_simplemma_code
lazy from gpmeasures.corpus.language_profile import load_profile

SUPERSCRIPT_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
#: A regex for reference numbers, such as 12 or 3,4-6, that both RE2 and `re` accept.
_NUMBERS = r"[0-9]{1,3}(?:[,–-][0-9]{1,3})*"
#: A regex for a citation mark that follows punctuation.
CITATION_MARK = (
    rf"(?:(?:\[{_NUMBERS}\])+|{_NUMBERS}|[{SUPERSCRIPT_DIGITS}][{SUPERSCRIPT_DIGITS},⁻]*)"
)

#: A word that starts with a letter, and its superscript digits unless they are a charge.
_WORD_WITH_SUPERSCRIPT = re.compile(
    rf"(?<!\w)([^\W\d{SUPERSCRIPT_DIGITS}][^\W{SUPERSCRIPT_DIGITS}]+)"
    rf"([{SUPERSCRIPT_DIGITS}]++)(?![⁺⁻](?![{SUPERSCRIPT_DIGITS}]))"
)
_MARK_AFTER_WORD = re.compile(rf"(?<=[^\W\d_]{{2}})(?=\[[0-9]|[.,;]{_NUMBERS}(?!\w))")
#: A regex that RE2 matches in every text that `split_plain_numbers` may change.
PLAIN_NUMBER_HINT = r"\p{Ll}{4}[0-9]"
_WORD_WITH_NUMBERS = re.compile(rf"(?<![\w./@#=-])([^\W\d_]{{5,}})(?={_NUMBERS}(?![\w@/-]|\.\w))")
#: The letter names that take an index, as in omega3.
_INDEXED_WORDS = ("alpha", "gamma", "delta", "theta", "kappa", "lambda", "sigma", "omega")
_EXPONENTS = ("²", "³")
#: The units and functions of more than two letters that take an exponent.
_EXPONENT_BASES = ("chi", "cos", "dam", "inch", "mile", "min", "mol", "rad", "sec", "sin", "tan")


def split_superscripts(text: str) -> str:
    """Insert a space before superscript digits that are a citation mark and not an exponent."""

    def split_match(match: re.Match[str]) -> str:
        word, digits = match.groups()
        is_symbol = len(word) == 2 and not (word.isascii() and word.isupper())
        is_exponent = digits in _EXPONENTS and (is_symbol or word.lower() in _EXPONENT_BASES)
        return match[0] if is_exponent or word + digits == "CO²" else f"{word} {digits}"

    return _WORD_WITH_SUPERSCRIPT.sub(split_match, text)


def split_plain_numbers(text: str, language: str | None) -> str:
    """Insert a space between a dictionary word of `language` and digits, as in failure12."""
    code = find_simplemma_code(language)
    if not code:
        return text

    def split_match(match: re.Match[str]) -> str:
        word = match[0]
        # A capital indicates a name, such as Windows10.
        is_common = word.islower() or (word.istitle() and load_profile(language).capitalizes_nouns)
        is_word = is_common and word.lower() not in _INDEXED_WORDS
        return f"{word} " if is_word and simplemma.is_known(word, code) else word

    return _WORD_WITH_NUMBERS.sub(split_match, text)


def split_citation_marks(text: str, language: str | None) -> str:
    """Insert a space between a word and a citation mark of any style."""
    return _MARK_AFTER_WORD.sub(" ", split_plain_numbers(split_superscripts(text), language))
