"""The declaration of every terminal. `schema.TERMINALS` indexes them by name.

The order is that of a table's columns and of the search's terminals, so seeded results depend
on it. The descriptions are Markdown: docs/reference.py generates the docs' tables from them.
"""

import math
from dataclasses import KW_ONLY, dataclass
from enum import Enum, auto
from functools import partial


class Source(Enum):
    """The data from which a terminal is computed."""

    COUNTS = auto()
    CONTEXTS = auto()
    VECTORS = auto()
    TARGET_CORPUS = auto()
    DICTIONARY = auto()
    LABELS = auto()


class Requirement(Enum):
    """An input without which a terminal cannot be computed. The value is its label in the docs."""

    TAGS = "Tags"
    STOP_WORDS = "Tags or stop words"
    ADJACENT_WORDS = "Adjacent words"
    LANGUAGE = "A language or a reference corpus"
    EMBEDDINGS = "Embeddings"
    SPACE = "A space"
    TRANSLATIONS = "Translations"
    LEXICAL_MODEL = "A lexical model"


@dataclass(frozen=True)
class TerminalSpec:
    """A numeric column that formulas may read."""

    name: str
    description: str
    requires: Requirement | None = None
    _: KW_ONLY
    source: Source
    dtype: type[int | float] = float
    #: The lower bound that the search assumes. None takes it from the rows.
    minimum: float | None = 0.0
    #: Whether values span orders of magnitude, so that formulas should use their logarithm.
    log_scale: bool = False
    #: Whether values grow with the size of the corpus.
    scales_with_corpus: bool = False


# Defaults for each family of terminals. An entry states only what differs.
_integer = partial(TerminalSpec, dtype=int, log_scale=True)
make_count_spec = partial(_integer, source=Source.COUNTS, minimum=1.0, scales_with_corpus=True)
_context = partial(TerminalSpec, source=Source.CONTEXTS)
_context_count = partial(_integer, source=Source.CONTEXTS, scales_with_corpus=True)
_context_size = partial(_integer, source=Source.CONTEXTS, minimum=1.0)
_zipf = partial(_context, requires=Requirement.LANGUAGE)
_nounness = partial(_context, requires=Requirement.STOP_WORDS, minimum=-math.inf)
# A cosine that is positive in the training rows can be negative in others.
_cosine = partial(
    TerminalSpec, requires=Requirement.SPACE, source=Source.VECTORS, minimum=-math.inf
)
_rank = partial(_integer, requires=Requirement.SPACE, source=Source.VECTORS, minimum=1.0)
_dictionary_count = partial(_integer, requires=Requirement.TRANSLATIONS, source=Source.DICTIONARY)
_target_count = partial(_dictionary_count, source=Source.TARGET_CORPUS, scales_with_corpus=True)
_probability = partial(_dictionary_count, dtype=float, minimum=None)
_TAGS, _STOP_WORDS, _ADJACENT = Requirement.TAGS, Requirement.STOP_WORDS, Requirement.ADJACENT_WORDS

#: Every terminal except the n-gram counts, which `schema` derives from the maximum length.
TERMINAL_SPECS = (
    _context_count("documents", "Number of documents that contain the n-gram", minimum=1.0),
    _context("left_entropy", "Variety of the preceding word; its entropy in nats"),
    _context("right_entropy", "Variety of the following word; its entropy in nats"),
    _context(
        "left_nominal", "Share of uses after a noun or adjective; proper nouns included", _TAGS
    ),
    _context(
        "right_nominal", "Share of uses before a noun or adjective; proper nouns included", _TAGS
    ),
    _context("left_determiner", "Share of uses after a determiner", _TAGS),
    _context("left_numeral", "Share of uses after a numeral", _TAGS),
    _context(
        "right_preposition", "Share of uses before a preposition; postpositions included", _TAGS
    ),
    _context("left_stop", "Share of uses after a stop word", _STOP_WORDS),
    _context("right_stop", "Share of uses before a stop word", _STOP_WORDS),
    _context(
        "left_break", "Share of uses after a break; a sentence border or a token with no letter"
    ),
    _context(
        "right_break", "Share of uses before a break; a sentence border or a token with no letter"
    ),
    _context_count(
        "f_free",
        "Number of free-standing uses; no neighbour could start or end a candidate",
        _STOP_WORDS,
    ),
    _context("capitalised", "Share of uses with a capitalised first word"),
    _context("capitalised_last", "Share of uses with a capitalised last word"),
    _context_count(
        "f_name",
        "Number of uses written like a name; capitalised first and last words, and no "
        "capitalised neighbour unless it starts the sentence",
    ),
    _context_size("forms", "Number of written forms; case is ignored"),
    _context("inflected", "Share of uses with an inflected last word; it differs from its lemma"),
    _context_count("longer", "Number of longer candidates that contain the n-gram", _ADJACENT),
    _context_count("f_longer", "Total frequency of the longer candidates", _ADJACENT),
    _context(
        "nested", "Share of uses in the commonest longer candidate; 1 for a fragment", _ADJACENT
    ),
    _context(
        "fisher",
        "Significance by Fisher's exact test; −ln p, one-sided, and for more than two words at "
        "the weakest split",
        log_scale=True,
        scales_with_corpus=True,
    ),
    _context_count(
        "followers", "Number of different words after the first word; corpus-wide", minimum=1.0
    ),
    _context_count(
        "predecessors", "Number of different words before the last word; corpus-wide", minimum=1.0
    ),
    _context(
        "first_before_nominal", "Share of the first word's uses before a noun or adjective", _TAGS
    ),
    _context("first_after_adverb", "Share of the first word's uses after an adverb", _TAGS),
    _context(
        "last_after_nominal", "Share of the last word's uses after a noun or adjective", _TAGS
    ),
    _context("last_after_determiner", "Share of the last word's uses after a determiner", _TAGS),
    _context_size("last_letters", "Number of characters in the last word"),
    _zipf("zipf_first", "General-language frequency of the first word; on the Zipf scale"),
    _zipf("zipf_last", "General-language frequency of the last word; on the Zipf scale"),
    _zipf(
        "zipf_max",
        "General-language frequency of the commonest content word; on the Zipf scale, with all "
        "its forms in the corpus",
    ),
    _zipf(
        "zipf_whole",
        "General-language frequency of the n-gram; on the Zipf scale, estimated from its words "
        "by 1 / f = 1 / f₁ + 1 / f₂ + …",
    ),
    _zipf(
        "word_keyness",
        "Keyness of the least typical content word; ln of simple maths with the constant k, or "
        "that of a word of 4 to 20 letters that starts or ends it, if higher",
        minimum=-math.inf,
    ),
    _context(
        "prominence",
        "Frequency relative to the size of the corpus; ln(1 + f / k), where k is 100 per million "
        "tokens, and at least 5",
    ),
    _context("left_variety", "Chance that two uses follow different words; below 1 for any corpus"),
    _context("right_variety", "Chance that two uses precede different words"),
    _context(
        "name_share",
        "Share of uses written like a name; those of `f_name`, but 0 in a language that "
        "capitalises all nouns",
    ),
    _context("free_share", "Share of free-standing uses; those of `f_free`", _STOP_WORDS),
    _context(
        "inner_stops",
        "Number of inner stop words other than “of”; the mean over its uses",
        _STOP_WORDS,
    ),
    _context(
        "first_before_content",
        "Share of the first word's uses before a content word; with one mean use added",
        _STOP_WORDS,
    ),
    _context(
        "last_after_content",
        "Share of the last word's uses after a content word; with one mean use added",
        _STOP_WORDS,
    ),
    _nounness(
        "nounness_first",
        "Likeness of the first word's contexts to a noun's; ln of its uses after an article or "
        "“of” over those after another stop word or before an article. 0 is the corpus's mean, "
        "and the value in a language without articles",
    ),
    _nounness(
        "nounness_min", "Likeness of the least noun-like content word's contexts to a noun's"
    ),
    _context(
        "word_capitals",
        "Share of capitalised uses of the least capitalised content word; corpus-wide, away from "
        "the start of a sentence, and 0 in a language that capitalises all nouns",
    ),
    _context("has_symbol", "Presence of a digit or symbol in a content word; 1 or 0", dtype=int),
    _context_size("min_letters", "Number of characters in the shortest content word"),
    _context(
        "domain_similarity",
        "Similarity to the domain of the least similar content word; a z-score among the "
        "corpus's words",
        Requirement.EMBEDDINGS,
        minimum=-math.inf,
    ),
    _cosine("sim_add", "Similarity to the sum of its words; cosine of p and u + v"),
    _cosine(
        "sim_unit",
        "Similarity to the equally weighted sum of its words; cosine of p and u + v, with u "
        "and v scaled to length 1",
    ),
    _cosine(
        "sim_mult",
        "Similarity to the product of its words; cosine of p and the element-wise product of u "
        "and v",
    ),
    _cosine(
        "sim_adaptive",
        "Similarity to a sum that favours the nearer word; cosine of p and αu + (1 − α)v, for "
        "α = cos(p, u) / (cos(p, u) + cos(p, v))",
    ),
    _cosine(
        "sim_dilation",
        "Similarity to the last word stretched along the first; cosine of p and (u·u)v + (λ − "
        "1)(u·v)u, for the dilation factor λ",
    ),
    _cosine("sim_first", "Similarity to its first word; cosine of p and u"),
    _cosine("sim_last", "Similarity to its last word; cosine of p and v"),
    _cosine("sim_parts", "Similarity of the first word to the last; cosine of u and v"),
    _cosine(
        "overlap",
        "Share of neighbours in common with the sum of its words; of p's 100 nearest words, "
        "with the sum in `sim_unit`",
        minimum=0.0,
    ),
    _cosine("density", "Mean similarity to its neighbours; cosine of p and its 100 nearest words"),
    _rank(
        "rank_first",
        "Rank of the first word among its neighbours; that of u among p's nearest words",
    ),
    _rank(
        "rank_last", "Rank of the last word among its neighbours; that of v among p's nearest words"
    ),
    _target_count("f_whole", "The candidate"),
    _target_count(
        "f_alone",
        "The candidate standing alone; with its last word in lower case and no neighbour that "
        "could fill a slot",
    ),
    _target_count("f_pair", "The translations of both parts, in any template"),
    _target_count("f_first", "The first part's translation"),
    _target_count("f_last", "The last part's translation"),
    _target_count("f_slot_first", "The first part's translation in its slot, with the same link"),
    _target_count("f_slot_last", "The last part's translation in its slot, with the same link"),
    _target_count("f_either_first", "The first part's translation in either slot"),
    _target_count("f_either_last", "The last part's translation in either slot"),
    _target_count("f_template", "Any pair of words with the same link"),
    _target_count("f_templates", "Any pair of words with the link of any template"),
    _dictionary_count(
        "entries", "Number of dictionary entries with this translation of the compound"
    ),
    _dictionary_count("as_target", "Number of dictionary entries with the candidate for any word"),
    _dictionary_count(
        "entries_first", "Number of dictionary entries with this translation of the first part"
    ),
    _dictionary_count(
        "entries_last", "Number of dictionary entries with this translation of the last part"
    ),
    _dictionary_count("senses_first", "Number of translations of the first part"),
    _dictionary_count("senses_last", "Number of translations of the last part"),
    _dictionary_count(
        "sources_first", "Number of entries for any word with the first part's translation"
    ),
    _dictionary_count(
        "sources_last", "Number of entries for any word with the last part's translation"
    ),
    _dictionary_count(
        "uses_first", "Number of compounds with the same first part, translated the same way"
    ),
    _dictionary_count(
        "uses_last", "Number of compounds with the same last part, translated the same way"
    ),
    _probability("p_first", "The translation's share of the first part's entries and uses"),
    _probability("p_last", "The translation's share of the last part's entries and uses"),
    TerminalSpec(
        "label_similarity",
        "Similarity of the words to those of the accepted rows; needs `lexical`",
        Requirement.LEXICAL_MODEL,
        source=Source.LABELS,
        minimum=-math.inf,
    ),
)


def select_terminals(**attributes: object) -> tuple[str, ...]:
    """Return the names in `TERMINAL_SPECS` with these attributes, such as `dtype=int`, in order."""
    return tuple(
        spec.name
        for spec in TERMINAL_SPECS
        if all(getattr(spec, key) == value for key, value in attributes.items())
    )


CONTEXT_STATISTICS = select_terminals(source=Source.CONTEXTS)
#: These are empty in a row that is too rare to have a vector.
SEMANTIC_TERMINALS = select_terminals(source=Source.VECTORS)
#: A table of translations has these instead of n-gram counts.
TRANSLATION_FEATURES = select_terminals(requires=Requirement.TRANSLATIONS)
#: The `template` of a translation that only the dictionary gives.
DICTIONARY_TEMPLATE = "dictionary"


def format_logarithm(name: str) -> str:
    """Return the formula text of a terminal's logarithm, adding 1 if its minimum is 0."""
    return f"ln(1 + {name})" if name in select_terminals(minimum=0) else f"ln({name})"
