"""The reader for raw text: sentence splitting and tokenization."""

from itertools import pairwise
from typing import Any

lazy import numpy as np
lazy import pyarrow
lazy from pyarrow import compute
lazy from simplemma import split_sentences

from gpmeasures.corpus.readers import segmentation
from gpmeasures.corpus.readers.citation_marks import (
    CITATION_MARK,
    PLAIN_NUMBER_HINT,
    SUPERSCRIPT_DIGITS,
    split_plain_numbers,
    split_superscripts,
)
from gpmeasures.corpus.readers.wrapping import unwrap_lines
lazy from gpmeasures.corpus.arrays import split_lines, to_numpy, transform_matches
lazy from gpmeasures.corpus.language_profile import load_profile
lazy from gpmeasures.corpus.shard import (
    SENTENCE,
    Block,
    ParseOptions,
    Shard,
    match_regex,
)

#: Invisible characters that separate tokens, although Unicode does not class them as whitespace.
ZERO_WIDTH_SEPARATORS = "\u200b\u200e\u200f\ufeff"

#: The abbreviations of every language, besides those of its profile.
_COMMON_ABBREVIATIONS = ("dr", "prof")
_WORD = rf"[\pL\pN\pM⁺⁻{segmentation.TSHEG}]+"
_TOKEN = "|".join(
    [
        r"\x00+",
        r"(?:https?://|www\.)\S*[\pL\pN/]",
        r"(?:\pL\.){2,}",
        # Hyphens, apostrophes, underscores, soft hyphens and joiners stay inside a word.
        rf"(?:\pN+[.,:/])*{_WORD}(?:[-‐‑'’_·\x{{AD}}\x{{200C}}\x{{200D}}\x{{2060}}]{_WORD})*",
        r"\.+|.",
    ]
)


def read_raw_text(block: Block, options: ParseOptions) -> Shard:
    """Tokenize a block of raw text. Every line ends a sentence."""
    lines = _read_lines(block, options)
    if options.split_sentences:
        lines = _insert_sentence_boundaries(lines, options.language)
    # Splitting at ASCII whitespace is faster, so only distinct chunks are split at other spaces.
    chunks = split_chunks(lines, options).values.dictionary_encode()
    words = split_words(chunks.dictionary)
    word_tokens = tokenize_words(words.values, options.language)
    offsets = to_numpy(word_tokens.offsets)
    # Only the last token of each word is followed by a space.
    tokens = np.arange(offsets[-1], dtype=np.int32) * 2 + 1
    tokens[offsets[1:] - 1] &= ~1
    chunk_tokens = pyarrow.ListArray.from_arrays(offsets[to_numpy(words.offsets)], tokens)
    return Shard.from_tokens(word_tokens.values, to_numpy(chunk_tokens.take(chunks.indices).values))


def split_words(texts: Any) -> Any:
    """Split Arrow strings at whitespace. Unlike Arrow's own split, this returns no empty word."""
    trimmed = compute.utf8_trim_whitespace(texts)
    is_empty = compute.equal(compute.binary_length(trimmed), 0)
    return compute.utf8_split_whitespace(compute.if_else(is_empty, None, trimmed))


def insert_token_separators(entries: Any, language: str | None) -> Any:
    """Insert a space into the Arrow strings `entries` where text has a token boundary without."""
    entries = transform_matches(
        entries, PLAIN_NUMBER_HINT, lambda entry: split_plain_numbers(entry, language)
    )
    for pattern in _list_elision_patterns(language):
        entries = compute.replace_substring_regex(entries, rf"(^|\s)({pattern})", r"\1\2 ")
    if segmentation.is_segmentation_enabled(language):
        # An entry with a space is segmented already.
        pattern = f"^[^ ]*[{segmentation.UNSPACED_LETTERS}][^ ]*$"
        entries = transform_matches(
            entries, pattern, lambda entry: segmentation.insert_word_separators(entry, " ")
        )
    return entries


def _list_elision_patterns(language: str | None) -> list[str]:
    """Return a regex for the elided forms of `language`, or no regex if it has none."""
    stems = sorted(form.removesuffix("'") for form in load_profile(language).elisions)
    return [f"(?i:{'|'.join(stems)})['’]"] if stems else []


def _read_lines(block: Block, options: ParseOptions) -> Any:
    """Return the Arrow lines of `block`, unwrapped if `options.wrapped`, with separated words."""
    lines = split_lines(block.text)
    letters = f"[{segmentation.UNSPACED_LETTERS}{segmentation.TIBETAN_LETTERS}]"
    if not (
        segmentation.is_segmentation_enabled(options.language) and match_regex(lines, letters).any()
    ):
        return split_lines(unwrap_lines(block.text)) if options.wrapped else lines
    bounds = pairwise([0, *(origin.line_index for origin in block.origins[1:]), len(lines)])
    parts = []
    for origin, (start, stop) in zip(block.origins, bounds, strict=True):
        file_lines = lines[start:stop]
        if options.wrapped:
            file_lines = split_lines(unwrap_lines("\n".join([*file_lines.to_pylist(), ""])))
        parts.append(segmentation.segment_file(file_lines, origin.file_name))
    return pyarrow.concat_arrays(parts)


def _insert_sentence_boundaries(lines: Any, language: str | None) -> Any:
    """Return the Arrow strings `lines` with SENTENCE between their sentences."""
    separator = f" {SENTENCE} "
    lines = pyarrow.array(
        [separator.join(split_sentences(line, language)) for line in lines.to_pylist()],
        pyarrow.string(),
    )
    # An abbreviation such as U.S. is one token, and boundaries must follow punctuation tokens.
    abbreviation = r"\pL\.\pL"
    if language:
        words = sorted({*_COMMON_ABBREVIATIONS, *load_profile(language).abbreviations})
        abbreviation += rf"|(?:^|[ (\[])(?i:{'|'.join(words)})"
    lines = compute.replace_substring_regex(lines, rf"((?:{abbreviation})\.) \x00", r"\1")
    # Requiring four lower-case letters excludes references such as Fig.3 and Art.12.
    cited_end = rf"(\p{{Ll}}{{4}}[.!?]{CITATION_MARK}) (\p{{Lu}})"
    lines = compute.replace_substring_regex(lines, cited_end, rf"\1{separator}\2")
    if segmentation.is_segmentation_enabled(language):
        unspaced_end = "[\u3002\uff01\uff1f]+[\u300d\u300f\u201d\uff09]*"
        lines = compute.replace_substring_regex(lines, unspaced_end, rf"\0{separator}")
    # In text that is already tokenized, the final punctuation mark is surrounded by spaces.
    return compute.replace_substring_regex(lines, r" [.!?] ", rf"\0{SENTENCE} ")


def split_chunks(lines: Any, options: ParseOptions) -> Any:
    """Split each line at ASCII whitespace, and append its boundary."""
    lines = compute.utf8_trim_whitespace(lines)
    is_empty = compute.equal(compute.binary_length(lines), 0)
    terminated = compute.binary_join_element_wise(lines, SENTENCE, " ")
    lines = compute.if_else(is_empty, options.empty_line_boundary, terminated)
    return compute.ascii_split_whitespace(lines)


def tokenize_words(words: Any, language: str | None) -> Any:
    """Return an Arrow list of tokens for each whitespace-free string in `words`."""
    has_non_letter = compute.invert(compute.utf8_is_alpha(words))
    spaced = words.filter(has_non_letter)
    spaced = compute.replace_substring_regex(spaced, f"[{ZERO_WIDTH_SEPARATORS}]", " ")
    spaced = transform_matches(spaced, f"[{SUPERSCRIPT_DIGITS}]", split_superscripts)
    if language:
        spaced = transform_matches(
            spaced, PLAIN_NUMBER_HINT, lambda word: split_plain_numbers(word, language)
        )
    pattern = "|".join([*_list_elision_patterns(language), _TOKEN])
    spaced = compute.replace_substring_regex(spaced, pattern, r" \0")
    return split_words(compute.replace_with_mask(words, has_non_letter, spaced))
