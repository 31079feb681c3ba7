"""Mapping of Penn and MULTEXT-East part-of-speech tags to Universal tags."""

import re
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpmeasures.array_types import BoolArray, IntArray
from gpmeasures.corpus.arrays import NumericArray, encode_sorted
from gpmeasures.dataset.schema import UNIVERSAL_TAGS
from gpmeasures.errors import (
    GpmeasuresError,
    format_suggestion,
    format_truncated_list,
    log_note,
    warn,
)

#: A tag ID is an index into this tuple. Boundaries and untagged words have the ID 0.
TAG_NAMES = ("", *sorted(UNIVERSAL_TAGS))
NOUNS = ("NOUN", "PROPN")
NOMINALS = ("ADJ", *NOUNS)
MISSING_TAGS = ("", "_")

#: The maximum fraction of tokens with an unknown tag, and of untagged tokens in a tagged corpus.
_MAX_UNKNOWN_FRACTION = 0.1

#: The tags with which TreeTagger ends a sentence, in its various languages.
SENTENCE_END_TAGS = r"SENT|\$\.|FS"
#: These tags mean the same in every tag set. CONJ is from the first version of the Universal tags.
_COMMON_PATTERNS = {"CCONJ": "CONJ", "SYM": "[$#]", "PUNCT": rf"[^\w\s]+|{SENTENCE_END_TAGS}"}
#: Patterns for the Penn Treebank tags, including TreeTagger's variants.
_PENN_PATTERNS = {
    "NOUN": "NNS?Z?",
    "PROPN": "NNPS?|NPS?Z?",
    "ADJ": "JJ[RS]?|AFX",
    "VERB": "V[BHV][DGNPZ]?",
    "AUX": "MD",
    "ADV": "RB[RS]?|WRB",
    "ADP": "IN|RP",
    "SCONJ": "IN/THAT",
    "CCONJ": "CC",
    "DET": "[PW]?DT",
    "PRON": r"(PRP|PP|WP)[$Z]?|EX",
    "PART": "TO|POS",
    "NUM": "CDZ?",
    "INTJ": "UH",
    "PUNCT": "-[LR][RSC]B-|HYPH|NFP",
    "X": "FW|LS|ADD|GW|XX",
}
#: A MULTEXT-East tag has an uppercase category, then one character per feature. The first features
#: are restricted to their specified values, which excludes abbreviations such as Art and Prep.
_MULTEXT_PATTERNS = {
    "PROPN": "Np.*",
    "NOUN": "N([-cg].*)?",
    "AUX": "Va.*",
    "VERB": "V([-bclmo].*)?",
    "ADJ": "A([-fgiops]([-cdenps].*)?)?",
    "PRON": "P([-cdeghimnpqrstwxyz]([-0-3ps].*)?)?",
    "DET": "D([-degimqrstwxz]([-0-3].*)?)?|T([-dfis].*)?",
    "ADV": "R([-cgmopqrvwz].*)?",
    "ADP": "S([-pt].*|[adgilnv])?",
    "SCONJ": "Cs.*",
    "CCONJ": "C([-cr].*)?",
    "NUM": "M([-cdflmors].*)?",
    "PART": "Q.*",
    "INTJ": "I([-mo].*)?",
    "PUNCT": "Z.*",
    "X": "[XY].*",
}


class MixedCorpusError(GpmeasuresError):
    """A corpus has both tagged and untagged text."""


class TagMapping(NamedTuple):
    """The Universal tags of a corpus's tags."""

    #: It lacks the unknown tags.
    universal_tags: dict[str, str]
    #: The detected tag sets, other than the Universal one.
    tag_sets: list[str]


def detect_tag_mapping(tag_counts: Mapping[str, float], tag_map: Mapping[str, str]) -> TagMapping:
    """Map the tags of a corpus, given their token counts, by `tag_map` or by a detected tag set.

    A tag set applies only if the tags as a whole fit it, since tag sets share spellings: PRP is a
    pronoun in Penn, and a preposition in the French TreeTagger.
    """
    mapping = {tag: name for tag in tag_counts if (name := _map_unambiguous_tag(tag, tag_map))}
    remaining = [tag for tag in tag_counts if tag not in mapping]
    penn = {tag: name for tag in remaining if (name := _map_penn_tag(tag))}
    multext = {tag: name for tag in remaining if (name := _map_multext_tag(tag))}
    # Without the category S, a bare P may be a preposition as well as a pronoun.
    if "ADP" not in multext.values():
        multext.pop("P", None)
    unknown_count = sum(tag_counts[tag] for tag in set(remaining) - {*penn, *multext})
    multext_count = sum(tag_counts[tag] for tag in multext)
    if unknown_count > _MAX_UNKNOWN_FRACTION * multext_count or multext.keys() <= penn.keys():
        multext = {}
    penn = {tag: name for tag, name in penn.items() if tag not in multext}
    has_penn_content_tags = any(_map_penn_tag(tag) in (*NOMINALS, "VERB") for tag in tag_counts)
    if "NOUN" in mapping.values() and not has_penn_content_tags:
        penn = {}
    tag_sets = [name for name, tags in (("Penn", penn), ("MULTEXT-East", multext)) if tags]
    return TagMapping(mapping | penn | multext, tag_sets)


def to_universal_tag(tag: str, tag_map: Mapping[str, str]) -> str | None:
    """Return the Universal tag for `tag` in isolation, or None if it is unknown."""
    return _map_unambiguous_tag(tag, tag_map) or _map_penn_tag(tag) or _map_multext_tag(tag)


def encode_tags(tags: Any, type_counts: IntArray, tag_map: Mapping[str, str]) -> NumericArray:
    """Return the tag ID of each type, given an Arrow array of its tags or None for raw text."""
    if tags is None:
        return np.zeros(len(type_counts), np.int8)
    distinct_tags, tag_indices = encode_sorted(tags)
    names = distinct_tags.to_pylist()
    counts = np.bincount(tag_indices, type_counts)
    tag_counts = {
        name: count for name, count in zip(names, counts, strict=True) if name not in MISSING_TAGS
    }
    mapping = detect_tag_mapping(tag_counts, tag_map)
    universal_tags = [
        "" if name in MISSING_TAGS else mapping.universal_tags.get(name) for name in names
    ]
    by_frequency = np.argsort(-counts, kind="stable")
    unknown_indices = [index for index in by_frequency if universal_tags[index] is None]
    unknown_tags = format_truncated_list(names[index] for index in unknown_indices)
    if counts[unknown_indices].sum() > _MAX_UNKNOWN_FRACTION * counts.sum():
        raise GpmeasuresError(
            f"the tags {unknown_tags} are not Universal, Penn or MULTEXT-East; map them with "
            "`tag_map`, or pass `columns` for a vertical file"
        )
    untagged_count = counts[[tag == "" for tag in universal_tags]].sum()
    untagged_fraction = untagged_count / max(1, counts.sum())
    if _MAX_UNKNOWN_FRACTION < untagged_fraction < 1:
        raise MixedCorpusError(f"{untagged_fraction:.0%} of the tokens have no tag")
    if mapping.tag_sets:
        log_note(f"read the tags as {' and '.join(mapping.tag_sets)}; `tag_map` overrides this")
    if unknown_indices:
        warn(f"unknown tags count as X unless `tag_map` maps them: {unknown_tags}")
    tag_ids = [TAG_NAMES.index("X" if tag is None else tag) for tag in universal_tags]
    return np.array(tag_ids, np.int8)[tag_indices]


def check_universal_tag(tag: str, source: str) -> None:
    """Raise unless `tag` is a Universal tag. The message names `source` as its location."""
    if tag.upper() not in UNIVERSAL_TAGS:
        hint = format_suggestion(to_universal_tag(tag, {}) or tag, UNIVERSAL_TAGS)
        hint = hint or f": {' '.join(TAG_NAMES[1:])}"
        raise GpmeasuresError(f"{tag} in {source} is not a Universal tag{hint}")


def has_tag(tag_ids: NDArray[Any], tags: Collection[str]) -> BoolArray:
    """Return a mask of the `tag_ids` that denote one of the Universal `tags`."""
    return np.array([name in tags for name in TAG_NAMES], bool).take(tag_ids)


def _map_unambiguous_tag(tag: str, tag_map: Mapping[str, str]) -> str | None:
    """Map a tag that is in `tag_map`, where `N*` matches by prefix, Universal or punctuation."""
    prefixes = (f"{tag[:end]}*" for end in range(len(tag), -1, -1))
    for key in (tag, *prefixes):
        if key in tag_map:
            return tag_map[key].upper()
    tag = _select_first_alternative(tag).upper()
    return _match_patterns(tag, _COMMON_PATTERNS) or (tag if tag in UNIVERSAL_TAGS else None)


def _map_penn_tag(tag: str) -> str | None:
    return _match_patterns(_select_first_alternative(tag).upper(), _PENN_PATTERNS)


def _map_multext_tag(tag: str) -> str | None:
    tag = _select_first_alternative(tag)
    return _match_patterns(tag, _MULTEXT_PATTERNS) if re.fullmatch(".[-a-z0-9]*", tag) else None


def _select_first_alternative(tag: str) -> str:
    """Return JJ for an ambiguous tag such as JJ|NN."""
    return tag.partition("|")[0] or tag


def _match_patterns(tag: str, patterns: Mapping[str, str]) -> str | None:
    return next((name for name, pattern in patterns.items() if re.fullmatch(pattern, tag)), None)
