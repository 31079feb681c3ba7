"""Rewriting list entries from written tokens to words: droit du travail to droit de le travail."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pyarrow
from pyarrow import compute

from gpmeasures.corpus.arrays import to_mask
from gpmeasures.corpus.encoded_corpus import PADDING, TokenCorpus
from gpmeasures.corpus.lexicon import count_entry_words, find_word_readings, split_entries
from gpmeasures.corpus.vocabulary import fold_text

#: The words of a written token. A token that is not multiword has itself as its only word.
type Analysis = tuple[str, ...]

#: The word ID that matches any neighbour. It is also the ID of a word that the corpus lacks.
_ANY_WORD = 0


def expand_multiword_tokens(texts: Sequence[str], corpus: TokenCorpus) -> list[str]:
    """Return `texts` with each multiword token of `corpus` replaced by its words.

    A token with several analyses, such as French "des", gets the one that is most frequent between
    its neighbours in the entry, or else in the corpus.
    """
    if not corpus.multiword_tokens.parts:
        return list(texts)
    vocabulary = corpus.vocabulary
    language = vocabulary.reader_options.language
    original_entries = split_entries(texts, language, vocabulary)
    entries = _split_elided_words(original_entries, corpus)
    words = entries.values.unique().to_pylist()
    word_ids = dict(zip(words, find_word_readings(words, vocabulary).T.tolist(), strict=True))
    tokens = {word: fold_text(word, language) for word in words}
    type_ids = _find_analyses(set(tokens.values()), corpus)
    counts = _count_contexts(type_ids, corpus)

    def select_analysis(entry: list[str], index: int) -> Analysis:
        token = tokens[entry[index]]
        if token not in type_ids:
            return (entry[index],)
        neighbour_ids = [[_ANY_WORD], *map(word_ids.__getitem__, entry), [_ANY_WORD]]
        contexts = list(product(neighbour_ids[index], neighbour_ids[index + 2]))
        return max(
            sorted(type_ids[token]),
            key=lambda analysis: (
                max(counts[token, analysis, *context] for context in contexts),
                counts[token, analysis, _ANY_WORD, _ANY_WORD],
            ),
        )

    expanded_texts = list(texts)
    original_lengths = count_entry_words(original_entries)
    for position, entry in enumerate(entries.to_pylist()):
        expanded = [word for index in range(len(entry)) for word in select_analysis(entry, index)]
        if len(expanded) > original_lengths[position]:
            expanded_texts[position] = " ".join(expanded)
    return expanded_texts


def _split_elided_words(entries: Any, corpus: TokenCorpus) -> Any:
    """Split the words of `entries` after an elided token of `corpus`, as in dell'arte."""
    language = corpus.vocabulary.reader_options.language
    spellings = corpus.vocabulary.spellings
    tokens = set(spellings.filter(compute.match_substring(spellings, "'")).to_pylist())
    tokens |= {fold_text(part.text, language) for part in corpus.multiword_tokens.parts.values()}

    def split_word(word: str) -> list[str]:
        prefix, apostrophe, rest = fold_text(word, language).partition("'")
        is_elided = rest and f"{prefix}'" in tokens and f"{prefix}'{rest}" not in tokens
        return [prefix + apostrophe, rest] if is_elided else [word]

    split = [
        [part for word in entry or () for part in split_word(word)] for entry in entries.to_pylist()
    ]
    return pyarrow.array(split, pyarrow.list_(pyarrow.string()))


def _find_analyses(tokens: set[str], corpus: TokenCorpus) -> dict[str, dict[Analysis, list[int]]]:
    """Return, for those `tokens` that can be multiword, the types that start each analysis."""
    vocabulary, parts = corpus.vocabulary, corpus.multiword_tokens.parts
    language = vocabulary.reader_options.language
    type_ids: dict[str, dict[Analysis, list[int]]] = defaultdict(lambda: defaultdict(list))
    for type_id, part in parts.items():
        if part.position == 0 and (token := fold_text(part.text, language)) in tokens:
            analysis = tuple(fold_text(form, language).replace(" ", "_") for form in part.forms)
            type_ids[token][analysis].append(type_id)
    multiword_texts = pyarrow.array(list(type_ids), pyarrow.string())
    # An entry may be lemmatized, so the token may also be a single word's lemma.
    for texts in (vocabulary.spellings, vocabulary.words.take(vocabulary.word_ids)):
        for type_id in np.flatnonzero(to_mask(compute.is_in(texts, multiword_texts))).tolist():
            token = texts[type_id].as_py()
            type_ids[token][token,].append(type_id)
    return dict(type_ids)


def _count_contexts(
    type_ids: Mapping[str, Mapping[Analysis, list[int]]], corpus: TokenCorpus
) -> Counter[tuple[str, Analysis, int, int]]:
    """Count the analyses of ambiguous tokens by the word IDs before and after, or `_ANY_WORD`."""
    analyses_by_type = defaultdict(set)
    for token, analyses in type_ids.items():
        for analysis, ids in analyses.items() if len(analyses) > 1 else ():
            for type_id in ids:
                analyses_by_type[type_id].add((token, analysis))
    counts: Counter[tuple[str, Analysis, int, int]] = Counter()
    for chunk in corpus.iter_chunks():
        chunk_types = corpus.get_type_ids(chunk)
        indices = np.flatnonzero(np.isin(chunk_types, list(analyses_by_type)))
        # The padding of the corpus holds the words after a token at the end of the chunk.
        word_ids = corpus.get_word_ids(slice(chunk.start - 1, chunk.stop + PADDING)).tolist()
        for index, type_id in zip(indices.tolist(), chunk_types[indices].tolist(), strict=True):
            for token, analysis in analyses_by_type[type_id]:
                left_id, right_id = word_ids[index], word_ids[index + 1 + len(analysis)]
                for left, right in product({left_id, _ANY_WORD}, {right_id, _ANY_WORD}):
                    counts[token, analysis, left, right] += 1
    return counts
