"""A corpus as one memory-mapped array of integers, merged from its shards."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow

from gpmeasures.array_types import IntArray
from gpmeasures.corpus.arrays import NumericArray, to_numpy
from gpmeasures.corpus.multiword_tokens import MultiwordTokens
from gpmeasures.corpus.options import ReaderOptions
from gpmeasures.corpus.shard import (
    BOUNDARY_TYPE_COUNT,
    DOCUMENT,
    DOCUMENT_TYPE_ID,
    SENTENCE,
    match_regex,
    remap_tokens,
)
from gpmeasures.corpus.shard_cache import ArrayCache, compute_cache_key
from gpmeasures.corpus.tagsets import MixedCorpusError
from gpmeasures.corpus.vocabulary import Vocabulary
from gpmeasures.errors import GpmeasuresError, format_truncated_list, log_note

#: The number of boundary tokens at each end, so that context lookups need no bounds checks.
PADDING = 64
#: The default number of tokens that a pass over the corpus processes at once.
CHUNK_SIZE = 2**19
#: Shards are merged in batches of at least this many types, or the vocabulary size if larger.
_MERGE_BATCH_SIZE = 2**20


class TokenCorpus:
    """The tokens and links of a corpus, encoded as in Shard, and its vocabulary."""

    def __init__(
        self, types: Any, tokens: NumericArray, links: NumericArray, vocabulary: Vocabulary
    ) -> None:
        self.types, self.tokens, self.links, self.vocabulary = types, tokens, links, vocabulary
        #: The number of tokens, excluding boundaries.
        self.token_count = int(vocabulary.type_counts.sum())
        self.multiword_tokens = MultiwordTokens(types, vocabulary.forms)

    def get_type_ids(self, positions: IntArray | slice) -> NumericArray:
        """Return the type IDs of the tokens at `positions`."""
        return self.tokens[positions] >> 1

    def get_word_ids(self, positions: IntArray | slice) -> NumericArray:
        """Return the word IDs of the tokens at `positions`."""
        return self.vocabulary.word_ids.take(self.get_type_ids(positions))

    def iter_chunks(self, chunk_size: int | None = None) -> Iterator[slice]:
        """Yield consecutive slices of at most `chunk_size` positions, excluding the padding."""
        chunk_size = chunk_size or CHUNK_SIZE
        end = len(self.tokens) - PADDING
        for start in range(PADDING, end, chunk_size):
            yield slice(start, min(start + chunk_size, end))

    @property
    def is_parsed(self) -> bool:
        """Whether dependencies were read for every shard."""
        return len(self.links) == len(self.tokens) and bool(self.links.any())

    @cached_property
    def boundary_positions(self) -> IntArray:
        """The boundary positions. Sentence i, possibly empty, is between boundaries i and i + 1."""
        positions = [
            chunk.start + np.flatnonzero(self.get_type_ids(chunk) < BOUNDARY_TYPE_COUNT)
            for chunk in self.iter_chunks()
        ]
        return np.concatenate([[PADDING - 1], *positions, [len(self.tokens) - PADDING]])

    @cached_property
    def document_ids(self) -> NumericArray:
        """The document ID of each sentence."""
        return np.cumsum(
            self.get_type_ids(self.boundary_positions[:-1]) == DOCUMENT_TYPE_ID, dtype=np.int32
        )


class EncodedCorpus(TokenCorpus):
    """A corpus that is merged from the shards in `cache`.

    `extra_forms` are passed to Vocabulary.
    """

    def __init__(
        self,
        cache: ArrayCache,
        shard_keys: Sequence[str],
        options: ReaderOptions,
        extra_forms: Sequence[str] = (),
    ) -> None:
        self.directory = cache.directory
        self._cache, self._shard_keys = cache, shard_keys
        #: A cache key that covers every input that affects the words.
        self.cache_key = compute_cache_key(list(shard_keys), options, list(extra_forms))
        types, type_counts, shard_sizes = _merge_shards(cache, shard_keys)
        #: The start position of each shard, followed by the end position of the last.
        self.shard_starts = np.cumsum([PADDING, *shard_sizes])
        if not type_counts[BOUNDARY_TYPE_COUNT:].any():
            raise GpmeasuresError("the corpus contains no words")
        tokens, links = (
            np.asarray(np.memmap(self.directory / name, np.int32, "r"))
            for name in ("tokens", "links")
        )
        try:
            vocabulary = Vocabulary(types, type_counts, options, extra_forms, tokens)
        except MixedCorpusError as error:
            raise GpmeasuresError(
                f"{error} ({self._format_mixed_files()}); count tagged and raw files separately, "
                "or pass `format`"
            ) from None
        super().__init__(types, tokens, links, vocabulary)
        word_tag_ids = self.vocabulary.tag_ids[BOUNDARY_TYPE_COUNT:]
        if self.vocabulary.is_tagged and type_counts[BOUNDARY_TYPE_COUNT:][word_tag_ids == 0].any():
            log_note(f"words without a tag match no tag pattern ({self._format_mixed_files()})")

    def iter_shards(self) -> Iterator[dict[str, Any]]:
        """Yield the cached arrays of each shard, in corpus order."""
        return map(self._cache.load_arrays, self._shard_keys)

    def list_dependency_labels(self) -> list[str]:
        """Return the distinct dependency labels of the corpus, in alphabetical order."""
        shards = self.iter_shards()
        return sorted({label for shard in shards for label in shard["labels"].to_pylist()})

    def _format_mixed_files(self) -> str:
        """Return the names of the files whose shards have tagged, and untagged, words."""
        names: dict[str, list[str]] = {"tagged": [], "untagged": []}
        for shard in self.iter_shards():
            word_types = shard["types"][BOUNDARY_TYPE_COUNT:]
            has_tag = match_regex(word_types, r"^[^\t]*\t([^\t_]|_[^\t])")
            for kind, mask in (("tagged", has_tag), ("untagged", ~has_tag)):
                if mask.any():
                    names[kind] += map(os.fsdecode, shard["files"].to_pylist())
        return "; ".join(
            f"{kind}: {format_truncated_list(dict.fromkeys(files), 3)}"
            for kind, files in names.items()
        )


def _merge_shards(cache: ArrayCache, shard_keys: Sequence[str]) -> tuple[Any, IntArray, list[int]]:
    """Write the files `tokens` and `links`, with type IDs that are common to all shards.

    Return the types, their counts, and the number of tokens in each shard.
    """
    types = pyarrow.array([SENTENCE, DOCUMENT])
    type_counts = np.zeros(BOUNDARY_TYPE_COUNT, np.int64)
    shard_sizes = []
    padding = np.zeros(PADDING, np.int32)
    batch_keys, batch_types = [], []
    with (
        (cache.directory / "tokens").open("wb") as token_file,
        (cache.directory / "links").open("wb") as link_file,
    ):
        token_file.write(padding.data)
        link_file.write(padding.data)
        for shard_number, key in enumerate(shard_keys, 1):
            batch_keys.append(key)
            # The types are copied, since a view would keep the shard's tokens in memory.
            batch_types.append(pyarrow.concat_arrays([cache.load_arrays(key)["types"]]))
            is_full = sum(map(len, batch_types)) >= max(_MERGE_BATCH_SIZE, len(types))
            if not is_full and shard_number < len(shard_keys):
                continue
            # The known types come first, and so keep their IDs.
            encoded = pyarrow.concat_arrays([types, *batch_types]).dictionary_encode()
            offset = len(types)
            types = encoded.dictionary
            type_counts = np.pad(type_counts, (0, len(types) - offset))
            for shard in map(cache.load_arrays, batch_keys):
                tokens = to_numpy(shard["tokens"])
                type_ids = to_numpy(encoded.indices[offset : offset + len(shard["types"])])
                type_counts[type_ids] += np.bincount(tokens >> 1, minlength=len(type_ids))
                token_file.write(remap_tokens(tokens, type_ids).data)
                link_file.write(to_numpy(shard["links"]).data)
                shard_sizes.append(len(tokens))
                offset += len(type_ids)
            batch_keys, batch_types = [], []
        token_file.write(padding.data)
        link_file.write(padding.data)
    return types, type_counts, shard_sizes
