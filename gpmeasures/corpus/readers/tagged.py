"""The reader for text that is tagged as word/TAG or word_TAG."""

import re
from typing import Any

lazy import numpy as np
lazy import pyarrow
lazy from pyarrow import compute

from gpmeasures.corpus.readers.text import split_chunks
lazy from gpmeasures.corpus.arrays import split_lines, to_mask, to_numpy
lazy from gpmeasures.corpus.shard import (
    DOCUMENT,
    SENTENCE,
    Block,
    ParseOptions,
    Shard,
    match_regex,
)
lazy from gpmeasures.corpus.tagsets import SENTENCE_END_TAGS, to_universal_tag

#: A word, and its tag after the last slash or underscore.
_TAGGED_WORD = r"^(.+)[/_]([^/_]+)$"
#: Text is detected as tagged if more than this fraction of its words have a tag.
_MIN_TAGGED_WORDS = 0.7
#: In a shorter text, such tags cannot be distinguished from and/or or km/h.
_MIN_WORDS_FOR_UNKNOWN_LOWERCASE_TAGS = 20
#: Matches a last part that starts with a digit, two slashes, or a file extension.
_DATE_OR_PATH = r"[/_]\d[^/_]*$|(?<!\\)/.+/|\w\.[a-z]\w{0,3}$"


def is_tagged_text(lines: list[str]) -> bool:
    """Return whether the words of `lines` are predominantly written as word/TAG or word_TAG."""
    chunks = " ".join(lines).split()
    is_long = len(chunks) >= _MIN_WORDS_FOR_UNKNOWN_LOWERCASE_TAGS
    pairs = [pair for chunk in chunks if (pair := _split_tagged_word(chunk, is_long))]
    if len(pairs) <= _MIN_TAGGED_WORDS * len(chunks):
        return False
    tags = {tag for _, tag in pairs}
    known_count = sum(len(tag) > 1 and bool(to_universal_tag(tag, {})) for tag in tags)
    if known_count > 1:
        return True
    # Abbreviations and identifiers, such as N/A, TCP/IP and MAX_SIZE, are entirely uppercase.
    if all(word.isupper() for word, _ in pairs):
        return False
    # Unlike the second parts of Yes/No and Input/Output, tags recur with different words.
    is_closed_class = 2 * len(tags) <= len(set(pairs))
    return known_count > 0 or (len(tags) > 1 and (is_closed_class or "".join(tags).isupper()))


def read_tagged_text(block: Block, options: ParseOptions) -> Shard:
    """Parse a block of word/TAG or word_TAG tokens, in which a line or SENT ends a sentence."""
    lines = split_chunks(split_lines(block.text), options)
    encoded = lines.values.dictionary_encode()
    is_boundary = to_mask(compute.is_in(encoded.dictionary, pyarrow.array([SENTENCE, DOCUMENT])))
    is_untagged = ~match_regex(encoded.dictionary, _TAGGED_WORD) & ~is_boundary
    warnings = []
    if is_untagged.any():
        chunks, warning = _join_untagged_chunks(
            lines, is_untagged[to_numpy(encoded.indices)], block
        )
        encoded = chunks.dictionary_encode()
        warnings.append(warning)
    types = compute.replace_substring_regex(encoded.dictionary, _TAGGED_WORD, "\\1\t\\2\t")
    types = compute.replace_substring(types, "\\/", "/")
    tokens = to_numpy(encoded.indices) * 2
    is_sentence_end = match_regex(types, f"\t({SENTENCE_END_TAGS})\t")
    if is_sentence_end.any():
        tokens = np.insert(tokens, np.flatnonzero(is_sentence_end[tokens >> 1]) + 1, 2 * len(types))
        types = pyarrow.concat_arrays([types, pyarrow.array([SENTENCE])])
    return Shard.from_tokens(types, tokens, warnings=warnings)


def _split_tagged_word(chunk: str, allows_lowercase: bool) -> tuple[str, str] | None:
    """Return the word and the tag of `chunk`, or None if it does not look like a tagged word."""
    match = re.match(_TAGGED_WORD, chunk)
    if not match or re.search(_DATE_OR_PATH, chunk):
        return None
    word, tag = match.groups()
    # The last part of a joined term such as red_tape is not a tag.
    may_be_tag = not tag.islower() or (allows_lowercase and chunk.endswith(f"/{tag}"))
    return (word, tag) if may_be_tag or to_universal_tag(tag, {}) else None


def _join_untagged_chunks(lines: Any, is_untagged: Any, block: Block) -> tuple[Any, str]:
    """Join each untagged chunk to the next, as in "New York/NP". Return the chunks and a warning.

    Raise an error if the next chunk has no tag either.
    """
    chunks = lines.values
    positions = np.flatnonzero(is_untagged)
    line_indices = to_numpy(compute.list_parent_indices(lines))[positions]
    untagged, successors = chunks.take(positions), chunks.take(positions + 1)
    is_invalid = ~match_regex(successors, _TAGGED_WORD)
    if is_invalid.any():
        block.raise_line_error(
            line_indices[is_invalid][0],
            f"has the word {untagged[is_invalid.argmax()]} with no tag; write it as word/TAG",
        )
    warning = (
        f"{block.format_location(line_indices[0])}: {untagged[0]} has no tag, so it was joined "
        f"to the next word (as were {len(positions) - 1:,} other untagged words)"
    )
    joined = compute.binary_join_element_wise(untagged, successors, " ")
    chunks = compute.replace_with_mask(chunks, np.roll(is_untagged, 1), joined)
    return chunks.filter(~is_untagged), warning
