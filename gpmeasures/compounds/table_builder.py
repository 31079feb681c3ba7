"""The labelled table of candidate translations, and the list of the compounds in a corpus."""

from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from gpmeasures.compounds.dictionary import PairSource, load_pairs
from gpmeasures.compounds.splitter import Splitter
from gpmeasures.compounds.translator import Translator, TranslatorKeywords
from gpmeasures.corpus.encoded_corpus import EncodedCorpus
from gpmeasures.corpus.lexicon import find_word_readings
from gpmeasures.corpus.readers.sources import Sources
from gpmeasures.corpus.shard_cache import open_cache, read_blocks, store_shards
from gpmeasures.corpus.tagsets import has_tag
from gpmeasures.corpus.vocabulary import Vocabulary
from gpmeasures.dataset import cells
from gpmeasures.dataset.validation import normalize_table, parse_counts
from gpmeasures.errors import GpmeasuresError, format_truncated_list, warn

_GOLD_HEADERS = {
    "compound": ("source", "word", "group"),
    "translation": ("target", "english", "ngram"),
    "fold": (),
    "type": (),
    "source_frequency": ("frequency",),
}
#: In running text, a split with a shorter constituent is usually spurious.
_MIN_CONSTITUENT_LENGTH = 3


def find_compounds(
    dictionary: PairSource, source_corpus: Sources, **options: Unpack[TranslatorKeywords]
) -> pd.DataFrame:
    """Return the words of a corpus that split into two dictionary words.

    Args:
        dictionary: Source words and their English translations, as for `Translator`.
        source_corpus: The files or directories of a corpus in the source language. If it is
            tagged, only nouns are considered.
        **options: The keyword arguments of `Translator`, such as `language`.

    Returns:
        A table with the columns `compound`, `source_frequency` and `splits`, by descending
        frequency.
    """
    translator = Translator(dictionary, **options)
    return _list_compounds(_read_vocabulary(source_corpus, translator), translator.splitter)


def translation_table(
    dictionary: PairSource,
    gold: PairSource | None = None,
    source_corpus: Sources | None = None,
    **options: Unpack[TranslatorKeywords],
) -> pd.DataFrame:
    """Return the candidate translations of compounds, with their features.

    Args:
        dictionary: Source words and their English translations, as for `Translator`.
        gold: The compounds and their correct translations, in any form that `dictionary` accepts.
            The translations determine only the column `label`. The optional columns `fold`,
            `type` and `source_frequency` are copied.
        source_corpus: A corpus in the source language. It provides `source_frequency`, and also
            the compounds if `gold` is omitted.
        **options: The keyword arguments of `Translator`. `corpus` or `index` is required.

    Returns:
        A row per candidate, with the compound in `group` and the translation in `ngram`. A
        compound without candidates has one row with an empty `ngram`.
    """
    translator = Translator(dictionary, **options)
    gold_table = None
    if gold is not None:
        gold_table = load_pairs(gold, _GOLD_HEADERS, translator.reader_options.encoding)
        metadata = _extract_metadata(gold_table)
        if source_corpus:
            vocabulary = _read_vocabulary(source_corpus, translator)
            word_ids = find_word_readings(metadata.index.tolist(), vocabulary)
            metadata["source_frequency"] = vocabulary.word_counts[word_ids].max(axis=0)
    elif source_corpus:
        compounds = _list_compounds(
            _read_vocabulary(source_corpus, translator), translator.splitter
        )
        metadata = compounds.set_index("compound").drop(columns="splits")
    else:
        raise GpmeasuresError("no compounds were given; pass `gold` or `source_corpus`")
    table = pd.concat(
        translator.iter_candidates(translator.split_words(metadata.index)), ignore_index=True
    )
    is_empty = table["ngram"] == ""
    if is_empty.any():
        names = format_truncated_list(table["group"][is_empty])
        warn(f"compounds without a candidate count as wrong: {names}")
    if gold_table is not None:
        table.insert(2, "label", _compute_labels(table, gold_table))
    for name in metadata.columns:
        position = table.columns.tolist().index("split")
        table.insert(position, name, table["group"].map(metadata[name]))
    return table


def summarize_table(table: pd.DataFrame) -> str:
    """Return a one-line summary of the result of `find_compounds` or `translation_table`."""
    if "group" not in table:
        return f"{len(table):,} compounds."
    candidate_count = (table["ngram"] != "").sum()
    summary = f"{candidate_count:,} candidates for {table['group'].nunique():,} compounds."
    if "label" in table:
        reachable_count = table["group"][table["label"] == 1].nunique()
        summary += f" A gold translation is among those of {reachable_count:,}."
    return summary


def _read_vocabulary(source_corpus: Sources, translator: Translator) -> Vocabulary:
    options = replace(translator.reader_options, language=translator.splitter.language)
    blocks = read_blocks(source_corpus, options, translator.execution)
    with open_cache(None) as cache:
        shards = store_shards(blocks, options, cache, translator.execution, split_sentences=False)
        return EncodedCorpus(cache, shards, options).vocabulary


def _list_compounds(vocabulary: Vocabulary, splitter: Splitter) -> pd.DataFrame:
    noun_counts = vocabulary.sum_by_word(
        vocabulary.type_counts * has_tag(vocabulary.tag_ids, ["NOUN"])
    )
    word_ids = np.flatnonzero(
        vocabulary.is_content_word & ((noun_counts > 0) | (not vocabulary.is_tagged))
    )
    word_ids = word_ids[np.argsort(-vocabulary.word_counts[word_ids], kind="stable")]
    words = vocabulary.words.take(word_ids).to_pylist()
    rows = []
    for word, frequency in zip(words, vocabulary.word_counts[word_ids].tolist(), strict=True):
        splits = splitter.find_splits(word)
        if any(min(len(first), len(last)) >= _MIN_CONSTITUENT_LENGTH for first, last, _ in splits):
            rows.append((word, frequency, " ".join(map(str, splits))))
    return pd.DataFrame(rows, columns=["compound", "source_frequency", "splits"])


def _extract_metadata(gold: pd.DataFrame) -> pd.DataFrame:
    """Return the optional columns of `gold`, indexed by its distinct compounds."""
    is_split = gold["compound"].str.contains("+", regex=False)
    if is_split.any():
        cells.raise_row_error(
            gold, is_split, "{} is a split; pass splits with `splits`", "compound"
        )
    metadata = gold.filter(["fold", "type", "source_frequency"]).replace("", None)
    if "fold" in metadata:
        metadata = normalize_table(metadata)
    if "source_frequency" in metadata:
        metadata["source_frequency"] = cells.convert_to_integers(
            parse_counts(metadata, "source_frequency")
        )
    groups = metadata.groupby(gold["compound"], sort=False)
    for name in metadata.columns:
        value_counts = groups[name].nunique()
        if len(ambiguous := value_counts.index[value_counts > 1]):
            raise GpmeasuresError(
                f"the gold file has more than one {name} for {format_truncated_list(ambiguous)}"
            )
    return groups.first().reindex(gold["compound"].unique())


def _compute_labels(table: pd.DataFrame, gold: pd.DataFrame) -> Any:
    """Return 1 for a gold translation, 0 for another, and NA if the compound has no gold one."""
    pairs = pd.MultiIndex.from_frame(gold[["compound", "translation"]][gold["translation"] != ""])
    is_correct = pd.MultiIndex.from_frame(table[["group", "ngram"]]).isin(pairs)
    has_gold = table["group"].isin(pairs.get_level_values(0))
    return cells.convert_to_integers(cells.convert_to_floats(pd.Series(is_correct).where(has_gold)))
