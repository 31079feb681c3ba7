"""Options for building a distributional space and comparing its vectors.

`gpmeasures --help` imports this module, so it must not import NumPy or pandas.
"""

from dataclasses import dataclass
from typing import Any, TypedDict

from gpmeasures.errors import check_choice, check_field_ranges

CONTEXTS = ("nearest", "window", "document")
WEIGHTS = ("ppmi", "pmi", "local-mi", "log-entropy", "tf-idf", "none")
REDUCTIONS = ("svd", "random", "none")
SIMILARITIES = ("cosine", "dice", "jaccard")
#: The defaults that each preset overrides. The thesis is Almić (2014).
PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "thesis": {"contexts": "window", "weight": "log-entropy", "dimensions": 100, "words": 5_000},
}
#: The keys of each class below in the counting options that a table records.
SPACE_KEYS = (
    "contexts",
    "span",
    "words",
    "context_words",
    "weight",
    "smoothing",
    "reduction",
    "dimensions",
)
COMPOSITION_KEYS = ("similarity", "neighbours", "dilation")

#: The reason that a message gives for skipping or rejecting 1-grams.
NO_COMPOSITIONALITY = "a single word has no compositionality"


class SpaceKeywords(TypedDict, total=False):
    """Keyword arguments that build a space and compare its vectors. None selects the default."""

    #: What a word co-occurs with: nearest (the nearest context words, the default), window (the
    #: context words among the nearest tokens) or document.
    contexts: str | None
    #: The number of context words, or of tokens, on each side of a word. The default is 5.
    span: int | None
    #: The number of most frequent words, excluding stop words, that get a row. The default is 5000.
    words: int | None
    #: The number of most frequent words that get a column. The default is 10000.
    context_words: int | None
    #: The weighting of the counts: ppmi (the default), pmi, local-mi, log-entropy, tf-idf or none.
    weight: str | None
    #: The exponent of the context counts in ppmi; 1 disables smoothing. The default is 0.75.
    smoothing: float | None
    #: The dimensionality reduction: svd (the default), random or none.
    reduction: str | None
    #: The number of dimensions after the reduction. The default is 300.
    dimensions: int | None
    #: The vector similarity: cosine (the default), dice or jaccard.
    similarity: str | None
    #: The number of nearest words that `overlap` and `density` use. The default is 100.
    neighbours: int | None
    #: The factor λ of dilation. The default is 2.
    dilation: float | None


@dataclass(frozen=True)
class SpaceOptions:
    """The validated `SpaceKeywords` that determine the vectors."""

    contexts: str = "nearest"
    span: int = 5
    words: int = 5_000
    context_words: int = 10_000
    weight: str = "ppmi"
    smoothing: float = 0.75
    reduction: str = "svd"
    dimensions: int = 300

    def __post_init__(self) -> None:
        check_choice("contexts", self.contexts, CONTEXTS)
        check_choice("weight", self.weight, WEIGHTS)
        check_choice("reduction", self.reduction, REDUCTIONS)
        check_field_ranges(
            self,
            span=(1, 100),
            words=(2, 200_000),
            context_words=(2, 200_000),
            smoothing=(0.0, 1.0),
            dimensions=(1, 10_000),
        )

    @property
    def is_nonnegative(self) -> bool:
        """Whether no vector has a negative component."""
        return self.reduction == "none" and self.weight not in ("pmi", "local-mi")


@dataclass(frozen=True)
class CompositionOptions:
    """The validated `SpaceKeywords` that determine how vectors are composed and compared."""

    similarity: str = "cosine"
    neighbours: int = 100
    dilation: float = 2.0

    def __post_init__(self) -> None:
        check_choice("similarity", self.similarity, SIMILARITIES)
        check_field_ranges(self, neighbours=(1, 10_000), dilation=(0.0, 1_000.0))
