"""Readers for formats with one token per line: vertical files and CoNLL-U."""

import re
from collections.abc import Sequence
from typing import Any
lazy import html

lazy import numpy as np
lazy import pyarrow
lazy from pyarrow import compute

from gpmeasures.errors import GpmeasuresError, log_note
lazy from gpmeasures.array_types import BoolArray, IntArray
lazy from gpmeasures.corpus.arrays import (
    NumericArray,
    Segments,
    split_lines,
    to_mask,
    to_numpy,
    transform_matches,
)
lazy from gpmeasures.corpus.multiword_tokens import format_annotations
lazy from gpmeasures.corpus.options import ReaderOptions
lazy from gpmeasures.corpus.readers.column_detection import infer_columns
lazy from gpmeasures.corpus.shard import (
    DOCUMENT,
    SENTENCE,
    Block,
    DocumentLines,
    ParseOptions,
    Shard,
    encode_links,
    match_regex,
)
lazy from gpmeasures.corpus.tagsets import SENTENCE_END_TAGS

#: A column named `_` is ignored.
_VERTICAL_COLUMNS = ("word", "tag", "lemma", "lempos", "id", "head", "relation", "_")
_COLUMN_ALIASES = {
    "form": "word",
    "pos": "tag",
    "upos": "tag",
    "deprel": "relation",
    "norm": "_",
    "-": "_",
}
_CONLLU_COLUMNS = {
    "ID": "id",
    "FORM": "word",
    "LEMMA": "lemma",
    "UPOS": "tag",
    "XPOS": "xpos",
    "FEATS": "_",
    "HEAD": "head",
    "DEPREL": "relation",
    "DEPS": "_",
    "MISC": "misc",
}
_CONLLU_PLUS_HEADER = r"#\s*global\.columns\s*=(.*)"
_MARKUP = r"^ *<[/?!A-Za-z_][^\t]*>\s*$"
_DOCUMENT_MARKUP = r"^ *</?(?i:doc|document|text|article|file)[\s>]"
#: These are documents only outside <s>, since <speech> can also mark a quotation in a sentence.
_GENRE_MARKUP = r"(?i)^ *</?(speech|post|tweet|message|email|letter|review|story|book)[\s>]"
_SENTENCE_MARKUP = (
    r"(?i)^ *</?(s|sent|sentence|p|para|paragraph|ab|seg|u|utterance|sp|turn|div[0-9]?|section"
    r"|chapter|head|title|li|item|cell)[\s>/]|^\s*$"
)
_ENTITY = r"&#?\w+;"
#: A format is detected if more than this fraction of the token lines match it.
_MIN_MATCHING_LINES = 0.8


def is_vertical(lines: list[str]) -> bool:
    """Return whether `lines` have tab-separated columns, or single words in <s> elements."""
    has_sentence_markup = any(re.match(" *<s[ >]", line) for line in lines)
    return _match_token_lines(lines, r"\S+(\t\S+)+\s*$") or (
        has_sentence_markup and _match_token_lines(lines, r"\s*\S+\s*$|\S+\t")
    )


def detect_vertical_columns(lines: list[str], options: ReaderOptions) -> tuple[str, ...]:
    """Return `options.columns`, or else infer the columns from their values."""
    if options.columns:
        return _parse_column_names(options.columns)
    rows = [line.split("\t") for line in lines if not re.match(_MARKUP, line)]
    columns = infer_columns(rows, options.tag_map)
    if any(len(row) > 1 for row in rows):
        log_note(f"read the vertical columns as {','.join(columns)}; `columns` overrides this")
    return columns


def read_vertical(block: Block, options: ParseOptions) -> Shard:
    """Parse a block of a vertical file, in which markup, or else a tag, ends a sentence."""
    encoded = split_lines(block.text).dictionary_encode()
    # The masks below are indexed by distinct line; `line_ids` maps each line to its distinct line.
    distinct_lines, line_ids = encoded.dictionary, to_numpy(encoded.indices)
    is_token = ~match_regex(distinct_lines, rf"{_MARKUP}|^\s*$|^\x00")
    markup = distinct_lines.filter(~is_token)
    is_document, is_sentence, is_glue = np.zeros((3, len(distinct_lines)), bool)
    is_document[~is_token] = match_regex(markup, rf"{_DOCUMENT_MARKUP}|^\x00")
    is_sentence[~is_token] = match_regex(markup, _SENTENCE_MARKUP)
    is_glue[~is_token] = match_regex(markup, r"^ *<g\s*/>")
    is_genre = np.zeros(len(distinct_lines), bool)
    is_genre[~is_token] = match_regex(markup, _GENRE_MARKUP)

    rows = compute.split_pattern(distinct_lines.filter(is_token), "\t")
    row_indices = np.cumsum(is_token) - 1
    is_short = to_numpy(compute.list_value_length(rows)) < len(block.columns)
    if is_short.any():
        block.raise_line_error(
            int(np.argmax(is_token[line_ids] & is_short[row_indices[line_ids]])),
            f"lacks some of the tab-separated columns {', '.join(block.columns)}",
        )
    fields = _extract_fields(rows, block.columns)
    for name in {"word", "lemma"} & fields.keys():
        fields[name] = transform_matches(fields[name], _ENTITY, _unescape_entities)
    boundaries = compute.if_else(is_document | is_genre, DOCUMENT, SENTENCE)
    types = compute.replace_with_mask(boundaries, is_token, _join_fields(fields))

    is_kept = (is_token | is_document | is_sentence)[line_ids]
    # Penn's tag "." needs its word too, since NLTK gives that tag to all punctuation.
    is_final = match_regex(types, rf"^([^\t]*\t({SENTENCE_END_TAGS})|[.!?]+\t\.)\t")
    is_final &= "head" not in block.columns
    final_lines = np.zeros(0, np.int64)
    if is_genre.any() or is_final.any():
        is_outside = ~_find_lines_in_sentences(distinct_lines, line_ids)
        is_kept |= is_genre[line_ids] & is_outside
        final_lines = np.flatnonzero(is_final[line_ids] & is_outside)
    kept_lines = np.flatnonzero(is_kept)
    tokens = line_ids[kept_lines] * 2
    tokens[np.searchsorted(kept_lines, np.flatnonzero(is_glue[line_ids])) - 1] |= 1
    links = None
    if options.should_read_links("head" in block.columns):
        is_word = is_token[line_ids[kept_lines]]
        word_lines = kept_lines[is_word]
        word_rows = row_indices[line_ids[word_lines]]
        word_fields = {name: field.take(word_rows) for name, field in fields.items()}
        links = _parse_links(word_fields, is_word, word_lines, block)
    if len(final_lines):
        tokens = np.insert(tokens, np.searchsorted(kept_lines, final_lines) + 1, 2 * len(types))
        types = pyarrow.concat_arrays([types, pyarrow.array([SENTENCE])])
    document_lines = np.flatnonzero(is_kept & (is_document | is_genre)[line_ids])
    documents = DocumentLines(document_lines, distinct_lines.take(line_ids[document_lines]))
    return Shard.from_tokens(types, tokens, links, (), _list_labels(fields, links), documents)


def is_conllu(lines: list[str]) -> bool:
    """Return whether `lines` have a CoNLL-U Plus header, or an ID and nine more columns."""
    has_header = bool(lines and re.match(_CONLLU_PLUS_HEADER, lines[0]))
    return has_header or _match_token_lines(lines, r"[0-9.-]+(\t[^\t]+){9}")


def detect_conllu_columns(lines: list[str], options: ReaderOptions) -> tuple[str, ...]:
    """Return the columns that a CoNLL-U Plus header declares, or else the standard ones."""
    header = re.match(_CONLLU_PLUS_HEADER, lines[0]) if lines else None
    names = header[1].split() if header else _CONLLU_COLUMNS
    if not {"ID", "FORM"} <= set(names):
        raise GpmeasuresError("global.columns must include ID and FORM")
    return tuple(_CONLLU_COLUMNS.get(name, "_") for name in names)


def read_conllu(block: Block, options: ParseOptions) -> Shard:
    """Parse a block of CoNLL-U. The tokens are its words, without ranges or empty nodes."""
    lines = split_lines(block.text)
    is_token = match_regex(lines, r"^[0-9]+\t")
    word_lines, other_lines = np.flatnonzero(is_token), np.flatnonzero(~is_token)
    other_texts = lines.filter(~is_token)
    is_invalid = ~match_regex(other_texts, r"^(#|\s*$|\x00|[0-9]+[-.][0-9]+\t)")
    if is_invalid.any():
        block.raise_line_error(other_lines[is_invalid][0], "does not start with an ID and a tab")
    fields = _extract_fields(_split_conllu_lines(lines, word_lines, block), block.columns)
    if {"tag", "xpos"} <= fields.keys():
        lacks_upos = compute.equal(fields["tag"], "_")
        fields["tag"] = compute.if_else(lacks_upos, fields["xpos"], fields["tag"])
    word_types, lacks_space = _join_fields(fields), _find_no_space_flags(fields)
    range_lines = other_lines[match_regex(other_texts, r"^[0-9]+-")]
    if len(range_lines):
        is_part, annotations, part_flags = _parse_ranges(
            lines, range_lines, word_lines, fields, block
        )
        part_types = compute.binary_join_element_wise(word_types.filter(is_part), annotations, "\t")
        word_types = compute.replace_with_mask(word_types, is_part, part_types)
        lacks_space[is_part] = part_flags
    encoded = word_types.dictionary_encode()
    tokens = to_numpy(encoded.indices) * 2 + lacks_space

    # Boundaries follow the IDs, so that a missing empty line does not join two sentences.
    sentence_starts = np.flatnonzero(to_mask(compute.equal(fields["id"], "1")))
    document_lines = other_lines[match_regex(other_texts, r"^(#\s*newdoc|\x00)")]
    positions = np.concatenate([sentence_starts, np.searchsorted(word_lines, document_lines)])
    is_document = np.arange(len(positions)) >= len(sentence_starts)
    types = pyarrow.concat_arrays([encoded.dictionary, pyarrow.array([SENTENCE, DOCUMENT])])
    boundary_tokens = 2 * (len(encoded.dictionary) + is_document)
    has_columns = {"head", "relation"} <= fields.keys()
    if options.read_links and not has_columns:
        block.raise_line_error(1, "declares no column DEPREL, which `relations` needs")
    is_parsed = has_columns and not to_mask(compute.equal(fields["head"], "_")).all()
    links = None
    if options.should_read_links(is_parsed):
        is_word = np.insert(np.ones(len(tokens), bool), positions, False)
        links = _parse_links(fields, is_word, word_lines, block)
    tokens = np.insert(tokens, positions, boundary_tokens)
    documents = DocumentLines(document_lines, lines.take(document_lines))
    return Shard.from_tokens(types, tokens, links, (), _list_labels(fields, links), documents)


def _match_token_lines(lines: list[str], pattern: str) -> bool:
    lines = [line for line in lines if not line.startswith("#") and not re.match(_MARKUP, line)]
    match_count = sum(bool(re.match(pattern, line)) for line in lines)
    return match_count / max(1, len(lines)) > _MIN_MATCHING_LINES


def _parse_column_names(names: Sequence[str]) -> tuple[str, ...]:
    columns = tuple(_COLUMN_ALIASES.get(name.lower(), name.lower()) for name in names)
    if not set(columns) <= set(_VERTICAL_COLUMNS) or "word" not in columns:
        raise GpmeasuresError(
            f"`columns` must include word and be among {' '.join(_VERTICAL_COLUMNS)}, "
            f"not {','.join(names)}"
        )
    if "head" in columns and not {"id", "relation"} <= set(columns):
        raise GpmeasuresError("`columns` includes head, so it must also include id and relation")
    return columns


def _find_lines_in_sentences(distinct_lines: Any, line_ids: NumericArray) -> BoolArray:
    """Return a mask of the lines that are inside an <s> element."""
    is_start = match_regex(distinct_lines, r"^ *<s(>|\s.*[^/]>)")
    is_end = match_regex(distinct_lines, rf"^ *</s>|^\x00|{_DOCUMENT_MARKUP}")
    delimiters = np.flatnonzero((is_start | is_end)[line_ids])
    states = np.append(False, is_start[line_ids[delimiters]])
    return np.repeat(states, np.diff(delimiters, prepend=0, append=len(line_ids)))


def _parse_ranges(
    lines: Any, range_lines: IntArray, word_lines: IntArray, fields: dict[str, Any], block: Block
) -> tuple[BoolArray, Any, BoolArray]:
    """Parse the `range_lines` of `lines`, whose IDs are ranges such as 1-2.

    Return a mask of the words that are in a multiword token and, for each of those words, its
    `format_annotations` and whether no space follows it.
    """
    ranges = _extract_fields(_split_conllu_lines(lines, range_lines, block), block.columns)
    bounds = compute.split_pattern(ranges["id"], "-").flatten()
    starts = np.searchsorted(word_lines, range_lines)
    first_ids, last_ids = to_numpy(bounds.cast(pyarrow.float64())).reshape(-1, 2).T
    stops = starts + last_ids - first_ids + 1
    is_valid = (stops > starts) & (stops <= np.append(starts[1:], len(word_lines)))
    if is_valid.all():
        last_word_ids = fields["id"].take(stops.astype(np.int64) - 1)
        is_valid = to_numpy(last_word_ids.cast(pyarrow.float64())) == last_ids
    if not is_valid.all():
        block.raise_line_error(range_lines[~is_valid][0], "is not followed by its range's words")
    # A treebank that is distributed without its text has _ as each form.
    has_text = to_mask(compute.not_equal(ranges["word"], "_"))
    tokens = Segments((stops - starts).astype(np.int64)[has_text])
    positions = np.arange(tokens.sizes.sum()) - tokens.repeat_values(tokens.starts)
    word_indices = positions + tokens.repeat_values(starts[has_text])
    annotations = format_annotations(
        ranges["word"].filter(has_text), fields["word"].take(word_indices), tokens, positions
    )
    lacks_space = np.ones(len(word_indices), bool)
    lacks_space[tokens.starts + tokens.sizes - 1] = _find_no_space_flags(ranges)[has_text]
    is_part = np.zeros(len(word_lines), bool)
    is_part[word_indices] = True
    return is_part, annotations, lacks_space


def _split_conllu_lines(lines: Any, line_indices: IntArray, block: Block) -> Any:
    rows = compute.split_pattern(lines.take(line_indices), "\t")
    column_counts = to_numpy(compute.list_value_length(rows))
    is_short = column_counts < len(block.columns)
    if is_short.any():
        block.raise_line_error(
            line_indices[is_short][0],
            f"has {column_counts[is_short][0]} tab-separated columns, "
            f"but needs {len(block.columns)}",
        )
    return rows


def _find_no_space_flags(fields: dict[str, Any]) -> BoolArray:
    if "misc" not in fields:
        return np.zeros(len(fields["word"]), bool)
    return to_mask(compute.match_substring(fields["misc"], "SpaceAfter=No"))


def _unescape_entities(text: str) -> str:
    # Only complete entities: html.unescape alone would also change R&D or &copy.
    return re.sub(_ENTITY, lambda entity: re.sub("[\t\n]", " ", html.unescape(entity[0])), text)


def _extract_fields(rows: Any, columns: Sequence[str]) -> dict[str, Any]:
    fields = {
        name: compute.utf8_trim_whitespace(compute.list_element(rows, index))
        for index, name in enumerate(columns)
        if name != "_"
    }
    if "lempos" in fields:
        fields["lemma"] = compute.replace_substring_regex(fields["lempos"], "(.)-[a-z]$", r"\1")
    return fields


def _join_fields(fields: dict[str, Any]) -> Any:
    tags, lemmas = fields.get("tag", ""), fields.get("lemma", "")
    return compute.binary_join_element_wise(fields["word"], tags, lemmas, "\t")


def _list_labels(fields: dict[str, Any], links: IntArray | None) -> list[str]:
    return [] if links is None else list(fields["relation"].unique().to_pylist())


def _parse_links(
    fields: dict[str, Any], is_word: BoolArray, word_lines: IntArray, block: Block
) -> IntArray:
    """Return one link per token. `fields` and `word_lines` cover only the tokens in `is_word`."""
    for name in ("id", "head"):
        is_invalid = ~match_regex(fields[name], "^[0-9]{1,6}$")
        if is_invalid.any():
            value = fields[name][is_invalid.argmax()]
            block.raise_line_error(
                word_lines[is_invalid][0], f"has {value} as its {name}, but relations need a number"
            )
    ids, heads = (to_numpy(fields[name].cast(pyarrow.int64())) for name in ("id", "head"))
    head_offsets = np.where(heads > 0, heads - ids, 0)
    head_indices = np.arange(len(ids)) + head_offsets
    sentence_ids = np.cumsum(~is_word)[is_word]
    is_valid = (head_indices >= 0) & (head_indices < len(ids))
    is_valid &= sentence_ids.take(head_indices, mode="clip") == sentence_ids
    if not is_valid.all():
        block.raise_line_error(word_lines[~is_valid][0], "has a head outside its sentence")
    links = np.zeros(len(is_word), np.int64)
    links[is_word] = encode_links(fields["relation"], head_offsets)
    return links
