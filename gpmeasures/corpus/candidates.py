"""Candidate filters: the default noun phrase rule, tag patterns and stop words."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from gpmeasures.array_types import BoolArray
from gpmeasures.corpus.arrays import NumericArray
from gpmeasures.corpus.options import CandidateOptions
from gpmeasures.corpus.tagsets import NOMINALS, NOUNS, TAG_NAMES, check_universal_tag, has_tag
from gpmeasures.corpus.vocabulary import Vocabulary
from gpmeasures.dataset.schema import FUNCTION_WORD_TAGS

#: Bit flags for the roles that a word can have in a phrase: first or last word, inner word, noun.
EDGE_ROLE, INNER_ROLE, NOUN_ROLE = 1, 2, 4
_ALL_ROLES = EDGE_ROLE | INNER_ROLE | NOUN_ROLE

_TAG_CODES = np.arange(len(TAG_NAMES))
_ROLES_BY_TAG = (
    EDGE_ROLE * has_tag(_TAG_CODES, NOMINALS)
    + INNER_ROLE * has_tag(_TAG_CODES, {*NOMINALS, *FUNCTION_WORD_TAGS} - {"INTJ"})
    + NOUN_ROLE * has_tag(_TAG_CODES, NOUNS)
).astype(np.uint8)


def compute_roles(
    vocabulary: Vocabulary, word_ids: NumericArray, tags: NumericArray
) -> NumericArray:
    """Return each word's role flags: none without a letter, at most INNER_ROLE for a stop word."""
    roles = np.where(vocabulary.is_stop_word[word_ids], INNER_ROLE, _ALL_ROLES)
    roles = roles.astype(np.uint8) * vocabulary.has_letter[word_ids]
    return roles & _ROLES_BY_TAG[tags] if vocabulary.is_tagged else roles


def is_phrase(roles: Sequence[NumericArray]) -> BoolArray:
    """Return which n-grams have a noun and a valid role in each slot, given one array per slot.

    A single word need not be a noun, since an adjective can be a term by itself.
    """
    is_valid = (roles[0] & roles[-1] & EDGE_ROLE) > 0
    if len(roles) == 1:
        return np.asarray(is_valid)
    for inner_roles in roles[1:-1]:
        is_valid &= (inner_roles & INNER_ROLE) > 0
    has_noun = (reduce(np.bitwise_or, roles) & NOUN_ROLE) > 0
    return np.asarray(is_valid & has_noun)


def matches_phrase_rule(
    vocabulary: Vocabulary, word_ids: Sequence[NumericArray], tags: Sequence[NumericArray]
) -> BoolArray:
    """Apply `is_phrase` to n-grams with one array of `word_ids` and of `tags` per slot."""
    slots = zip(word_ids, tags, vocabulary.find_phrase_words(word_ids), strict=True)
    roles = [
        np.where(is_content_word, _ALL_ROLES, compute_roles(vocabulary, ids, codes))
        for ids, codes, is_content_word in slots
    ]
    return is_phrase(roles)


def parse_pattern(pattern: str) -> list[list[str]]:
    """Return the allowed tags of each slot. `NOUN|PROPN` is either, and `*` is any but PUNCT."""
    any_tag = [name for name in TAG_NAMES[1:] if name != "PUNCT"]
    slots = [any_tag if slot == "*" else slot.upper().split("|") for slot in pattern.split()]
    for slot in slots:
        for tag in slot:
            check_universal_tag(tag, f"the pattern {pattern}")
    return slots


def is_candidate(
    vocabulary: Vocabulary,
    options: CandidateOptions,
    word_ids: Sequence[NumericArray],
    tags: Sequence[NumericArray],
) -> BoolArray:
    """Return which n-grams pass the filters. `word_ids` and `tags` have one array per slot."""
    if options.no_filter:
        return np.ones(len(word_ids[0]), bool)
    if options.patterns:
        is_match = np.zeros(len(word_ids[0]), bool)
        for slots in map(parse_pattern, options.patterns):
            if len(slots) == len(word_ids):
                is_match |= np.all(list(map(has_tag, tags, slots, strict=True)), axis=0)
        return (
            is_match
            & ~vocabulary.is_stop_word[word_ids[0]]
            & ~vocabulary.is_stop_word[word_ids[-1]]
        )
    if options.relations:
        is_content = [
            vocabulary.has_letter[ids] & ~vocabulary.is_stop_word[ids] for ids in word_ids
        ]
        return np.asarray(np.all(is_content, axis=0))
    return matches_phrase_rule(vocabulary, word_ids, tags)
