"""The reader that annotates raw text with a spaCy pipeline."""

import re
from functools import cache
from typing import Any

lazy import numpy as np
lazy import pyarrow

from gpmeasures.corpus.readers.citation_marks import split_citation_marks
from gpmeasures.corpus.readers.wrapping import unwrap_lines
from gpmeasures.errors import GpmeasuresError, import_extra
lazy from gpmeasures.corpus.shard import (
    DOCUMENT,
    SENTENCE,
    Block,
    ParseOptions,
    Shard,
    encode_links,
)

_HYPHENS = "-‐‑"
_HYPHENATED_WORD = re.compile(rf"(?<!\w)\w++(?:[{_HYPHENS}]\w++)+")


def read_with_spacy(block: Block, options: ParseOptions) -> Shard:
    """Tokenize, tag, lemmatize and parse a block of raw text with the pipeline `options.spacy`."""
    pipeline = _load_spacy_pipeline(options.spacy)
    text = unwrap_lines(block.text) if options.wrapped else block.text
    text = split_citation_marks(text, options.language)
    lines = [" ".join(line.split()) for line in text.split("\n")[:-1]]
    if any(len(line) > pipeline.max_length for line in lines):
        raise GpmeasuresError(
            f"{block.origins[0].file_name}: spaCy's limit for a line is "
            f"{pipeline.max_length:,} characters"
        )
    has_parser = "parser" in pipeline.pipe_names
    if options.read_links and any(lines[1:]) and not has_parser:
        raise GpmeasuresError(f"relations need dependencies, but {options.spacy} has no parser")
    boundaries = {"": options.empty_line_boundary, DOCUMENT: DOCUMENT}
    parsed_lines = pipeline.pipe(
        _merge_hyphenated_words(pipeline.make_doc(line)) for line in lines if line not in boundaries
    )
    rows: list[tuple[str, bool, str, int]] = []
    for line in lines:
        for token in () if line in boundaries else next(parsed_lines):
            if token.is_sent_start:
                rows.append((SENTENCE, False, "", 0))
            token_type = f"{token.text}\t{token.pos_ or token.tag_}\t{token.lemma_}"
            lacks_space = not token.whitespace_ and token.i + 1 < len(token.doc)
            rows.append((token_type, lacks_space, token.dep_, token.head.i - token.i))
        rows.append((boundaries.get(line, SENTENCE), False, "", 0))
    types, no_space_flags, labels, head_offsets = zip(*rows, strict=True)
    tokens = np.arange(len(types)) * 2 + no_space_flags
    links = None
    if options.should_read_links(has_parser):
        links = encode_links(pyarrow.array(labels), np.array(head_offsets))
    label_names = [] if links is None else sorted(set(labels) - {""})
    return Shard.from_tokens(pyarrow.array(types), tokens, links, labels=label_names)


def _merge_hyphenated_words(document: Any) -> Any:
    """Merge the tokens of each hyphenated word of the spaCy `document`, and return it."""
    with document.retokenize() as retokenizer:
        for match in _HYPHENATED_WORD.finditer(document.text):
            span = document.char_span(*match.span())
            # A clitic that keeps its hyphen, as in French est-il, remains a token.
            if span and any(token.text in _HYPHENS for token in span):
                retokenizer.merge(span)
    return document


@cache
def _load_spacy_pipeline(name: str) -> Any:
    spacy = import_extra("spacy", "spacy", "`spacy`")
    try:
        return spacy.load(name, exclude=["ner"])
    except OSError:
        raise GpmeasuresError(
            f"spaCy has no model {name}; install it with: python -m spacy download {name}"
        ) from None
