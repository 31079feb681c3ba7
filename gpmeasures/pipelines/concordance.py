"""Listing the occurrences of a phrase in context."""

from typing import Unpack

import pandas as pd

from gpmeasures.corpus.index_loading import open_index
from gpmeasures.corpus.options import DEFAULT_CONTEXT, ReaderKeywords, check_option_names
from gpmeasures.corpus.queries import QueryResolver, check_phrase
from gpmeasures.corpus.readers.sources import Sources
from gpmeasures.corpus.shard_cache import ExecutionOptions, ProgressCallback
from gpmeasures.errors import GpmeasuresError, warn

#: Lines are formatted in batches of about this many tokens, which bounds the temporary arrays.
_BATCH_TOKEN_COUNT = 2**20


def concordance(
    corpus: Sources,
    query: str,
    *,
    exact: bool = False,
    context: int = DEFAULT_CONTEXT,
    jobs: int | None = None,
    progress: ProgressCallback | None = None,
    **options: Unpack[ReaderKeywords],
) -> pd.DataFrame:
    """Return every occurrence of `query`, with the columns `document`, `left`, `match`, `right`.

    Args:
        corpus: A file, a directory, or a list of them; or a saved index or a workbench project.
        query: A word or phrase, in any case. If the corpus has lemmas, or with `language`, it
            matches all inflected forms.
        exact: Whether to match only the written form of `query`, in any case.
        context: The number of tokens on each side, within the document.
        jobs: The number of workers. The default is one per core.
        progress: A callback that receives a stage name, the completed amount and the total.
        **options: See `ReaderKeywords`.
    """
    check_option_names(options, ReaderKeywords.__optional_keys__)
    check_phrase(query, "query")
    if context < 0:
        raise GpmeasuresError(f"`context` must be at least 0, not {context}")
    with open_index(corpus, options, ExecutionOptions(jobs, progress=progress)) as index:
        matches = index.get_matches(QueryResolver(index).find_phrase(query, exact))
        if not len(matches):
            warn(f"{query} does not occur in the corpus")
        batch_size = max(1, _BATCH_TOKEN_COUNT // (context + 1))
        offsets = range(0, max(1, len(matches)), batch_size)
        batches = [matches.format_lines(offset, batch_size, context) for offset in offsets]
    lines = pd.concat(batches, ignore_index=True)
    return lines.assign(left=lines["left"].str.rstrip(), right=lines["right"].str.lstrip())
