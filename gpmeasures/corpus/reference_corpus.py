"""Counting a reference corpus, whose word frequencies replace those of wordfreq."""

from dataclasses import replace

import numpy as np

from gpmeasures.corpus.arrays import to_numpy
from gpmeasures.corpus.encoded_corpus import EncodedCorpus
from gpmeasures.corpus.options import ReaderOptions
from gpmeasures.corpus.readers.sources import Sources
from gpmeasures.corpus.shard import match_regex
from gpmeasures.corpus.shard_cache import ExecutionOptions, open_cache, read_blocks, store_shards
from gpmeasures.corpus.vocabulary import fold_texts
from gpmeasures.corpus.word_frequencies import ZIPF_CORPUS_SIZE, FrequencyList
from gpmeasures.errors import GpmeasuresError

#: Running text repeats its words, so a higher ratio of distinct words to words indicates a list.
_MAX_TYPE_TOKEN_RATIO = 0.9


def count_reference_corpus(
    sources: Sources, options: ReaderOptions, execution: ExecutionOptions
) -> FrequencyList:
    """Return the frequencies of the forms in `sources`, tokenized for `options.language`."""
    options = ReaderOptions(
        language=options.language,
        encoding=options.encoding,
        text_column=options.text_column,
        tag_map=options.tag_map,
    )
    blocks = read_blocks(sources, options, execution)
    with open_cache(None) as cache:
        shard_keys = store_shards(blocks, options, cache, execution, split_sentences=False)
        # Only forms are looked up, and omitting the language skips the lemmatization.
        vocabulary = EncodedCorpus(cache, shard_keys, replace(options, language=None)).vocabulary
    encoded = fold_texts(vocabulary.forms, options.language).dictionary_encode()
    counts = np.bincount(to_numpy(encoded.indices), vocabulary.type_counts)
    word_counts = counts[match_regex(encoded.dictionary, r"\pL")]
    if len(word_counts) >= _MAX_TYPE_TOKEN_RATIO * word_counts.sum():
        raise GpmeasuresError(
            "`reference` must be running text, but hardly any of its words occurs twice"
        )
    frequencies = ZIPF_CORPUS_SIZE * counts[counts > 0] / counts.sum()
    return FrequencyList(encoded.dictionary.filter(counts > 0), frequencies)
