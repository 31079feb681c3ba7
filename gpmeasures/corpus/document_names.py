"""Naming the documents of a corpus by file name and by ID, line number or ordinal number."""

import html
import os
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gpmeasures.array_types import IntArray
from gpmeasures.corpus.encoded_corpus import EncodedCorpus
from gpmeasures.corpus.shard import DOCUMENT_TYPE_ID, Block, Origin

#: The ID in a `# newdoc` comment of CoNLL-U, or in the start tag of a vertical file's document.
_DOCUMENT_ID = re.compile(r"""^#\s*newdoc\s+id\s*=\s*(.*\S)|\s(?:xml:)?id=(?:"(.+?)"|'(.+?)')""")


class _Marker(NamedTuple):
    """The source of a DOCUMENT token."""

    origin: Origin
    #: 0 for the marker that precedes a file.
    line_number: int
    header: str


class DocumentNamer:
    """A record of the files of each block. Shards lack it, since equal blocks share a shard."""

    def __init__(self) -> None:
        self._block_origins: list[tuple[Origin, ...]] = []

    def record_origins(self, blocks: Iterator[Block]) -> Iterator[Block]:
        """Yield `blocks`, and record their origins."""
        for block in blocks:
            self._block_origins.append(block.origins)
            yield block

    def list_documents(self, corpus: EncodedCorpus) -> tuple[IntArray, list[str]]:
        """Return the start positions and the names of the documents that have tokens."""
        boundaries = corpus.boundary_positions
        marker_indices = np.flatnonzero(corpus.get_type_ids(boundaries) == DOCUMENT_TYPE_ID)
        starts = boundaries[marker_indices]
        preceding_token_counts = np.append(
            starts - marker_indices, boundaries[-1] - len(boundaries) + 1
        )
        has_tokens = np.diff(preceding_token_counts) > 0
        documents = []
        document_id, number = "", 0
        for marker, is_included in zip(self._iter_markers(corpus), has_tokens, strict=True):
            if marker.line_number == 0 or marker.header.lstrip().startswith("</"):
                document_id = ""
            number = 1 if marker.line_number == 0 else number + 1
            # An ID also applies to a nested element without one, as in <doc id="a"><text>.
            if match := _DOCUMENT_ID.search(marker.header):
                document_id = html.unescape("".join(match.groups("")))
            if is_included:
                suffix = (
                    f"#{number}" if marker.origin.is_extracted else f":{marker.line_number + 1}"
                )
                documents.append(
                    (marker.origin.file_name, f"#{document_id}" if document_id else suffix)
                )
                document_id = ""
        document_counts = Counter(file_name for file_name, _ in documents)
        names = [name + suffix if document_counts[name] > 1 else name for name, suffix in documents]
        # A file name that is not UTF-8 has surrogates, which Arrow rejects.
        return starts[has_tokens], [os.fsencode(name).decode(errors="replace") for name in names]

    def _iter_markers(self, corpus: EncodedCorpus) -> Iterator[_Marker]:
        file_name = None
        for origins, shard in zip(self._block_origins, corpus.iter_shards(), strict=True):
            first_lines = [origin.line_index for origin in origins]
            lines = shard["document_lines"].to_pylist()
            for line, header in zip(lines, shard["document_headers"].to_pylist(), strict=True):
                origin = origins[bisect_right(first_lines, line) - 1]
                line_number = origin.line_number + line - origin.line_index
                # Every block of an extracted file has line number 0.
                if origin.is_extracted:
                    line_number = int(origin.file_name == file_name)
                file_name = origin.file_name
                yield _Marker(origin, line_number, header)
