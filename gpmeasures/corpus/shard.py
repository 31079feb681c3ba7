"""The input of a reader, a block of text, and its output, a shard of integer tokens."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn

import numpy as np
import pyarrow
from numpy.typing import NDArray
from pyarrow import compute

from gpmeasures.array_types import BoolArray, IntArray
from gpmeasures.corpus.arrays import split_lines, to_mask, to_numpy
from gpmeasures.errors import GpmeasuresError

#: The boundary tokens. They cannot occur in a corpus, since text with a zero byte is rejected.
SENTENCE, DOCUMENT = "\0", "\0\0"
#: The boundaries have the type IDs 0 and 1, and words have the IDs from this one on.
BOUNDARY_TYPE_COUNT = 2
DOCUMENT_TYPE_ID = 1
#: The dependency labels of RELATIONS: Universal, Stanford and TIGER (spaCy's German). A broad label
#: such as nk is narrowed by the words' tags. Passive subjects are patients, so are excluded.
_RELATION_PATTERNS = ("(?i)^(amod(:|$)|nk$)", "(?i)^(d?obj(:|$)|oa$)", "(?i)^(nsubj|sb)$")
#: A link is `head offset * RELATION_CODE_COUNT + 1 + index in RELATIONS`, or 0 for no relation.
RELATION_CODE_COUNT = len(_RELATION_PATTERNS) + 1


class Origin(NamedTuple):
    """The block's line `line_index` (from 0) is line `line_number` (from 1) of `file_name`."""

    line_index: int
    file_name: str
    line_number: int
    #: Whether the text was extracted from a document or from records, and has no line numbers.
    is_extracted: bool = False


@dataclass(frozen=True)
class Block:
    """Complete lines in one format. A DOCUMENT line precedes the first line of each file."""

    text: str
    format: str
    columns: tuple[str, ...]
    origins: tuple[Origin, ...]

    def format_location(self, line_index: int) -> str:
        """Return the file name and the line number of the block's line `line_index`."""
        starts = [origin.line_index for origin in self.origins]
        origin = self.origins[bisect_right(starts, line_index) - 1]
        return f"{origin.file_name}: line {origin.line_number + line_index - origin.line_index}"

    def raise_line_error(self, line_index: int, problem: str) -> NoReturn:
        """Raise an error that names the location of the block's line `line_index`."""
        raise GpmeasuresError(f"{self.format_location(line_index)} {problem}")


@dataclass(frozen=True)
class ParseOptions:
    """The options that determine the shard that a reader returns for a block."""

    #: Whether to find sentence boundaries within a line of raw text. This is slow, and few counts
    #: depend on it, since the boundaries are at punctuation.
    split_sentences: bool
    #: Whether to read dependencies. None reads them if the block has them.
    read_links: bool | None
    wrapped: bool
    document_per_file: bool
    spacy: str | None
    #: The language code without its region. It selects the rules for tokens and sentences.
    language: str | None = None

    def should_read_links(self, has_dependencies: bool) -> bool:
        """Return whether to read the dependencies of a block."""
        return has_dependencies if self.read_links is None else self.read_links

    @property
    def empty_line_boundary(self) -> str:
        """The boundary token for an empty line of running text."""
        return SENTENCE if self.wrapped or self.document_per_file else DOCUMENT


class DocumentLines(NamedTuple):
    """The lines of a block that are encoded as DOCUMENT tokens."""

    indices: IntArray
    #: An Arrow array of the lines' texts, which can contain document IDs.
    texts: Any

    @classmethod
    def from_running_text(cls, block: Block, options: ParseOptions) -> DocumentLines:
        """Find the DOCUMENT lines of `block`, and its empty lines if they start a document."""
        lines = compute.utf8_trim_whitespace(split_lines(block.text))
        markers = [DOCUMENT, ""] if options.empty_line_boundary == DOCUMENT else [DOCUMENT]
        indices = np.flatnonzero(to_mask(compute.is_in(lines, pyarrow.array(markers))))
        return cls(indices, lines.take(indices))


class Shard(NamedTuple):
    """A block encoded as integers."""

    #: An Arrow array of distinct strings: a form, or a tab-separated form, tag and lemma.
    types: Any
    #: For each token, twice its type ID, plus 1 if no space follows it.
    tokens: NDArray[np.int32]
    #: One link per token, or empty if dependencies were not read.
    links: NDArray[np.int32]
    #: Returned as data, since a reader may run in another process.
    warnings: Sequence[str]
    #: The distinct dependency labels, if dependencies were read.
    labels: Sequence[str] = ()
    #: None for running text, in which `DocumentLines.from_running_text` finds them.
    document_lines: DocumentLines | None = None

    @classmethod
    def from_tokens(
        cls,
        types: Any,
        tokens: NDArray[Any],
        links: NDArray[Any] | None = None,
        warnings: Sequence[str] = (),
        labels: Sequence[str] = (),
        document_lines: DocumentLines | None = None,
    ) -> Shard:
        """Build a shard, deduplicating `types` and giving the boundaries the first type IDs."""
        boundaries = pyarrow.array([SENTENCE, DOCUMENT])
        types = pyarrow.concat_arrays([boundaries, types.cast(boundaries.type)]).dictionary_encode()
        tokens = remap_tokens(tokens, types.indices.to_numpy()[BOUNDARY_TYPE_COUNT:])
        links = np.asarray([] if links is None else links, np.int32)
        return cls(types.dictionary, tokens, links, warnings, labels, document_lines)


def remap_tokens(tokens: NDArray[Any], new_type_ids: NDArray[Any]) -> NDArray[np.int32]:
    """Replace each type ID `i` in `tokens` by `new_type_ids[i]`, keeping the no-space bit."""
    new_tokens = np.repeat(new_type_ids.astype(np.int32) * 2, 2)
    new_tokens[1::2] += 1
    return new_tokens.take(tokens)


def encode_links(labels: Any, head_offsets: IntArray) -> IntArray:
    """Return the link of each token from its dependency label and the offset of its head."""
    encoded = labels.dictionary_encode()
    label_codes = np.zeros(len(encoded.dictionary), np.int64)
    for code, pattern in enumerate(_RELATION_PATTERNS, 1):
        label_codes[match_regex(encoded.dictionary, pattern)] = code
    codes = label_codes[to_numpy(encoded.indices)]
    return np.where(
        (codes > 0) & (head_offsets != 0), head_offsets * RELATION_CODE_COUNT + codes, 0
    )


def match_regex(texts: Any, pattern: str) -> BoolArray:
    """Return a mask of the Arrow strings `texts` that contain a match of the RE2 `pattern`."""
    return to_mask(compute.match_substring_regex(texts, pattern))
