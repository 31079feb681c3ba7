"""Joining or highlighting the occurrences of listed terms in the text of a corpus."""

import functools
import html
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, Unpack

import numpy as np
import pandas as pd
from pyarrow import compute

from gpmeasures.array_types import IntArray
from gpmeasures.corpus.arrays import NumericArray, pack_rows, to_numpy
from gpmeasures.corpus.encoded_corpus import EncodedCorpus
from gpmeasures.corpus.entry_expansion import expand_multiword_tokens
from gpmeasures.corpus.lexicon import (
    EncodedEntries,
    ListSource,
    count_entry_words,
    load_list,
    split_entries,
)
from gpmeasures.corpus.options import (
    STYLES,
    ReaderKeywords,
    ReaderOptions,
    select_dataclass_options,
)
from gpmeasures.corpus.provenance import WORD_OPTIONS, apply_recorded_options
from gpmeasures.corpus.readers.sources import Sources
from gpmeasures.corpus.readers.text import ZERO_WIDTH_SEPARATORS
from gpmeasures.corpus.shard import BOUNDARY_TYPE_COUNT, DOCUMENT, DOCUMENT_TYPE_ID, Block
from gpmeasures.corpus.shard_cache import (
    ArrayCache,
    ExecutionOptions,
    ProgressCallback,
    open_cache,
    read_blocks,
    store_shards,
)
from gpmeasures.corpus.surface_forms import build_token_texts, join_spans
from gpmeasures.dataset.schema import LENGTHS
from gpmeasures.errors import check_choice, check_top, format_truncated_list, warn
from gpmeasures.io.provenance import get_counting_options

#: The characters that can occur between tokens. U+3000 is the last Unicode whitespace.
_SEPARATORS = "\0" + ZERO_WIDTH_SEPARATORS + "".join(filter(str.isspace, map(chr, range(0x3001))))
_SEPARATOR_PATTERN = "[" + "".join(f"\\x{{{ord(character):X}}}" for character in _SEPARATORS) + "]"
_HTML_HEADER = (
    '<!doctype html>\n<meta charset="utf-8">\n<title>Marked terms</title>\n'
    '<body style="white-space: pre-wrap; max-width: 45em; margin: 2em auto; line-height: 1.5">'
)


def mark(
    corpus: Sources,
    terms: ListSource,
    *,
    style: str = "join",
    top: int | None = None,
    jobs: int | None = None,
    progress: ProgressCallback | None = None,
    **options: Unpack[ReaderKeywords],
) -> str:
    """Return the text of `corpus` with each occurrence of `terms` marked.

    `style` is "join" (red_tape), "highlight" ([[red tape]]) or "html" (a page). `top` limits the
    terms to the first `top` of each length. Of overlapping terms, the longer one is marked, and
    then the one that is listed first. `jobs` is the number of workers, and `progress` is called
    with a stage name, the completed amount and the total.
    """
    return "".join(
        iter_marked_text(
            corpus, terms, style=style, top=top, jobs=jobs, progress=progress, **options
        )
    )


def iter_marked_text(
    corpus: Sources,
    terms: ListSource,
    *,
    style: str = "join",
    top: int | None = None,
    jobs: int | None = None,
    progress: ProgressCallback | None = None,
    **options: Unpack[ReaderKeywords],
) -> Iterator[str]:
    """Yield the result of `mark` one shard at a time."""
    check_choice("style", style, STYLES)
    check_top(top)
    table = load_list(terms, options.get("encoding") or "utf-8")
    keywords = apply_recorded_options(get_counting_options(table), WORD_OPTIONS, options, corpus)
    reader_options = ReaderOptions(**select_dataclass_options(keywords, ReaderOptions))
    execution = ExecutionOptions(jobs, progress=progress)
    term_texts = _select_terms(table, top, reader_options.language)
    with open_cache(None) as cache:
        other_inputs = [terms, *map(options.get, WORD_OPTIONS)]
        blocks = _store_raw_text(
            read_blocks(corpus, reader_options, execution, other_inputs), cache
        )
        shard_keys = store_shards(blocks, reader_options, cache, execution)
        term_words = split_entries(term_texts, reader_options.language).values.to_pylist()
        encoded = EncodedCorpus(cache, shard_keys, reader_options, term_words)
        lexicon = EncodedEntries(expand_multiword_tokens(term_texts, encoded), encoded.vocabulary)
        forms = encoded.multiword_tokens.written_forms
        forms = compute.replace_substring_regex(forms, _SEPARATOR_PATTERN, "")
        form_lengths = to_numpy(compute.utf8_length(forms))
        get_token_strings = functools.cache(
            lambda: build_token_texts(encoded.multiword_tokens.written_forms)
        )
        if style == "html":
            yield _HTML_HEADER
        for index, (start, stop) in enumerate(pairwise(encoded.shard_starts)):
            shard = slice(start, stop)
            if f"text-{index}" in cache:
                text = cache.load_arrays(f"text-{index}")["text"][0].as_py()
            else:
                text = _reconstruct_text(encoded, shard, get_token_strings())
            token_spans = _find_term_spans(encoded.get_word_ids(shard), lexicon)
            spans = _to_character_spans(
                token_spans, form_lengths[encoded.get_type_ids(shard)], text
            )
            text = _apply_style(text, spans, style)
            if index == 0:
                text = text.removeprefix(f"{DOCUMENT}\n")
            yield text.replace(DOCUMENT, "")


def _select_terms(table: pd.DataFrame, top: int | None, language: str | None) -> list[str]:
    """Return each term's lemmas and surface form, since the text may be lemmatized differently."""
    lengths = count_entry_words(split_entries(table["ngram"].tolist(), language))
    is_supported = np.isin(lengths, LENGTHS)
    if not is_supported.all():
        warn(
            f"not marked, since they do not have {min(LENGTHS)} to {max(LENGTHS)} words: "
            f"{format_truncated_list(table['ngram'][~is_supported])}"
        )
    if top:
        table = table.groupby(lengths).head(top)
    cells = table.filter(["ngram", "surface"]).to_numpy().ravel()
    return [cell for cell in cells if isinstance(cell, str)]


def _store_raw_text(blocks: Iterator[Block], cache: ArrayCache) -> Iterator[Block]:
    """Yield `blocks`, and store the raw text ones so that the output keeps their whitespace."""
    for index, block in enumerate(blocks):
        if block.format == "text":
            cache.save_arrays(f"text-{index}", {"text": [block.text]})
        yield block


def _reconstruct_text(corpus: EncodedCorpus, shard: slice, token_strings: Any) -> str:
    """Return an annotated shard with one sentence per line and DOCUMENT lines between documents."""
    boundaries = shard.start + np.flatnonzero(corpus.get_type_ids(shard) < BOUNDARY_TYPE_COUNT)
    starts, stops = np.append(shard.start, boundaries + 1), np.append(boundaries, shard.stop)
    texts = join_spans(corpus.tokens, token_strings, starts, stops)
    sentences = compute.ascii_rtrim_whitespace(texts).to_pylist()
    starts_document = [False, *(corpus.get_type_ids(boundaries) == DOCUMENT_TYPE_ID)]
    lines = []
    for is_new_document, sentence in zip(starts_document, sentences, strict=True):
        if is_new_document:
            lines.append(f"{DOCUMENT}\n")
        if sentence:
            lines.append(f"{sentence}\n")
    return re.sub(f"({DOCUMENT}\n)+", f"{DOCUMENT}\n", "".join(lines))


def _find_term_spans(word_ids: NumericArray, lexicon: EncodedEntries) -> IntArray:
    """Return the first and last token index of each match, in text order, with shape (n, 2)."""
    is_marked = bytearray(len(word_ids))
    spans = []
    for length, (_, term_columns) in sorted(lexicon.readings.items(), reverse=True):
        is_attested = np.all(np.array(term_columns) > 0, axis=0)
        first_words = word_ids[: max(0, len(word_ids) - length + 1)]
        starts = np.flatnonzero(np.isin(first_words, term_columns[0][is_attested]))
        term_keys = pack_rows([column[is_attested] for column in term_columns])
        ngram_keys = pack_rows([word_ids[starts + offset] for offset in range(length)])
        ranks = to_numpy(compute.index_in(ngram_keys, term_keys).fill_null(-1))
        is_term = ranks >= 0
        for start in starts[is_term][np.argsort(ranks[is_term], kind="stable")].tolist():
            if not any(is_marked[start : start + length]):
                is_marked[start : start + length] = b"\1" * length
                spans.append((start, start + length - 1))
    return np.array(sorted(spans), np.int64).reshape(-1, 2)


def _to_character_spans(token_spans: IntArray, token_lengths: NumericArray, text: str) -> IntArray:
    """Convert inclusive token spans to half-open character spans of `text`.

    This relies on the tokens containing all characters of `text` but the separators, in order.
    """
    code_points = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    offsets = np.flatnonzero(~np.isin(code_points, list(map(ord, _SEPARATORS))))
    token_ends = np.cumsum(token_lengths)
    starts, stops = (token_ends - token_lengths)[token_spans[:, 0]], token_ends[token_spans[:, 1]]
    # A word of a multiword token may have no characters, as "le" in "du".
    has_text = stops > starts
    return np.stack([offsets[starts[has_text]], offsets[stops[has_text] - 1] + 1], axis=1)


def _apply_style(text: str, spans: IntArray, style: str) -> str:
    offsets = [0, *spans.ravel().tolist(), len(text)]
    segments = [text[start:stop] for start, stop in pairwise(offsets)]
    if style == "html":
        segments = [html.escape(segment, quote=False) for segment in segments]
    segments[1::2] = map(STYLES[style], segments[1::2])
    return "".join(segments)
