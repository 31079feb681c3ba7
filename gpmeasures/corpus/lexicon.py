"""Lexicons and labelled lists: matching their entries to the n-grams of a corpus.

An entry may be lemmatized or inflected, so each of its words has two readings: the literal word,
and the lemma that the corpus assigns to that form. An entry's readings are their combinations.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import product
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow
from pyarrow import compute

from gpmeasures.array_types import BoolArray, IntArray
from gpmeasures.corpus.arrays import NumericArray, Segments, pack_rows, to_mask, to_numpy
from gpmeasures.corpus.options import CandidateOptions
from gpmeasures.corpus.readers.text import insert_token_separators, split_words
from gpmeasures.corpus.vocabulary import Vocabulary, fold_texts, lowercase_lemmas
from gpmeasures.dataset import cells
from gpmeasures.dataset.schema import LENGTHS
from gpmeasures.errors import GpmeasuresError, format_truncated_list, warn
from gpmeasures.io.word_lists import parse_entries, read_entries

#: The columns that a candidate table copies from a labelled list.
COPIED_COLUMNS = ("label", "rating", "fold", "type", "group", "chance")

type ListSource = pd.DataFrame | str | PathLike[str] | Iterable[str]


def load_list(source: ListSource, encoding: str) -> pd.DataFrame:
    """Return the entries of a file, frame or iterable as a frame with the column `ngram`."""
    if isinstance(source, str | PathLike):
        return read_entries(source, encoding)
    if isinstance(source, pd.DataFrame):
        return parse_entries(source)
    ngrams = sorted(source) if isinstance(source, set) else list(source)
    return parse_entries(pd.DataFrame({"ngram": ngrams}))


def split_entries(
    texts: Sequence[str], language: str | None = None, vocabulary: Vocabulary | None = None
) -> Any:
    """Return an Arrow list of words per entry. Underscores separate words if there is no space.

    A word that `vocabulary` has as a form or as a lemma is not split.
    """
    entries = lowercase_lemmas(pyarrow.array(texts, pyarrow.string()), language)
    with_spaces = compute.replace_substring(entries, "_", " ")
    entries = compute.if_else(compute.match_substring(entries, " "), entries, with_spaces)
    separated = insert_token_separators(entries, language)
    is_changed = compute.not_equal(separated, entries)
    if vocabulary and compute.any(is_changed).as_py():
        replacements = _separate_unknown_words(entries.filter(is_changed), vocabulary)
        separated = compute.replace_with_mask(separated, is_changed, replacements)
    return split_words(separated)


def _separate_unknown_words(entries: Any, vocabulary: Vocabulary) -> Any:
    """Apply `insert_token_separators` to those words of `entries` that `vocabulary` lacks."""
    language = vocabulary.reader_options.language
    lists = split_words(entries)
    words = lists.values
    is_known = compute.or_(
        compute.is_in(fold_texts(words, language), vocabulary.spellings),
        compute.is_in(words, vocabulary.words),
    )
    # A trailing space marks a word of an entry that is segmented already.
    has_space = compute.match_substring(entries, " ").take(compute.list_parent_indices(lists))
    padded = compute.binary_join_element_wise(words, compute.if_else(has_space, " ", ""), "")
    words = compute.if_else(is_known, words, insert_token_separators(padded, language))
    return compute.binary_join(pyarrow.ListArray.from_arrays(lists.offsets, words), " ")


def drop_single_words(entries: pd.DataFrame, reason: str, language: str | None) -> pd.DataFrame:
    """Return `entries` without those of one word, and warn of them with `reason`."""
    is_word = count_entry_words(split_entries(entries["ngram"].tolist(), language)) == 1
    if is_word.all():
        raise GpmeasuresError(f"every entry of the list has one word, but {reason}")
    if is_word.any():
        warn(f"skipped, since {reason}: {format_truncated_list(entries['ngram'][is_word])}")
    return entries.iloc[np.flatnonzero(~is_word)]


def count_entry_words(words: Any) -> IntArray:
    """Return the length of each entry, given the result of `split_entries`."""
    return to_numpy(compute.list_value_length(words).fill_null(0))


def find_word_readings(words: Any, vocabulary: Vocabulary) -> NumericArray:
    """Return the literal and the lemma ids of `words` (a list or Arrow array), with shape (2, n).

    If the corpus lacks one reading, the other replaces it. If it lacks both, the ids are 0.
    """
    texts = pyarrow.array(words, pyarrow.string())
    literal_ids = vocabulary.lookup_word_ids(texts)
    texts = fold_texts(texts, vocabulary.reader_options.language)
    literal_ids = np.where(literal_ids > 0, literal_ids, vocabulary.lookup_word_ids(texts))
    type_ids = vocabulary.most_frequent_types
    spellings = compute.replace_substring(vocabulary.spellings.take(type_ids), " ", "_")
    spelling_ids = to_numpy(compute.index_in(texts, spellings).fill_null(0))
    lemma_ids = vocabulary.word_ids[type_ids[spelling_ids]]
    is_unattested = lemma_ids == 0
    lemmas = map(vocabulary.lemmatizer.lookup_lemma, texts.filter(is_unattested).to_pylist())
    lemma_ids[is_unattested] = vocabulary.lookup_word_ids(lemmas)
    readings = np.array([literal_ids, lemma_ids])
    return np.where(readings > 0, readings, readings[::-1])


class Readings(NamedTuple):
    """Readings of one length, sorted by entry, with each entry's most literal reading first."""

    entry_indices: IntArray
    #: One array per slot. The id of a word that the corpus lacks is 0.
    word_ids: list[NumericArray]


class EncodedEntries:
    """The entries of a list, encoded as the word ids of their readings."""

    def __init__(self, texts: Sequence[str], vocabulary: Vocabulary) -> None:
        self.words = split_entries(texts, vocabulary.reader_options.language, vocabulary)
        self.lengths = count_entry_words(self.words)
        encoded = self.words.values.dictionary_encode()
        distinct_readings = find_word_readings(encoded.dictionary, vocabulary)
        word_readings = distinct_readings[:, to_numpy(encoded.indices)]
        self.readings = {
            length: self._combine_readings(word_readings, length) for length in LENGTHS
        }

    def __len__(self) -> int:
        return len(self.lengths)

    def compute_word_mask(
        self, vocabulary_size: int, lengths: Collection[int] = LENGTHS
    ) -> BoolArray:
        """Return, for each word id, whether any reading of one of `lengths` contains it."""
        word_ids = [ids for length in lengths for ids in self.readings[length].word_ids]
        return np.bincount(np.concatenate(word_ids), minlength=vocabulary_size) > 0

    def contains_ngrams(self, word_ids: Sequence[NumericArray]) -> BoolArray:
        """Return which of the sorted n-grams `word_ids` are a reading of an entry."""
        return self._match_rows(word_ids, self.readings[len(word_ids)].word_ids)

    def contains_pairs(self, word_ids: Sequence[NumericArray]) -> BoolArray:
        """Return which of the sorted pairs `word_ids` are adjacent words of a reading."""
        all_slots = [readings.word_ids for readings in self.readings.values()]
        first_ids = np.concatenate([ids for slots in all_slots for ids in slots[:-1]])
        second_ids = np.concatenate([ids for slots in all_slots for ids in slots[1:]])
        return self._match_rows(word_ids, [first_ids, second_ids])

    def _combine_readings(self, word_readings: NumericArray, length: int) -> Readings:
        """Return the distinct combinations of word readings for the entries of `length` words."""
        entry_indices = np.flatnonzero(self.lengths == length)
        starts = (np.cumsum(self.lengths) - self.lengths)[entry_indices]
        combinations = np.array(list(product((False, True), repeat=length)))
        is_distinct = np.ones((len(entry_indices), len(combinations)), bool)
        word_ids = []
        for slot, uses_lemma in enumerate(combinations.T):
            literal_ids, lemma_ids = word_readings[:, starts + slot, np.newaxis]
            word_ids.append(np.where(uses_lemma, lemma_ids, literal_ids))
            is_distinct &= ~uses_lemma | (lemma_ids != literal_ids)
        return Readings(
            np.repeat(entry_indices, is_distinct.sum(axis=1)),
            [ids[is_distinct] for ids in word_ids],
        )

    @staticmethod
    def _match_rows(
        sorted_rows: Sequence[NumericArray], targets: Sequence[NumericArray]
    ) -> BoolArray:
        first_ids = sorted_rows[0]
        if not len(first_ids):
            return np.zeros(0, bool)
        # Only the targets in the partition's range of first words need to be hashed.
        is_in_range = (targets[0] >= first_ids[0]) & (targets[0] <= first_ids[-1])
        target_keys = pack_rows([ids[is_in_range] for ids in targets])
        return to_mask(compute.is_in(pack_rows(sorted_rows), target_keys))


class EntryList:
    """A table of entries that records which of them were found in the corpus."""

    #: The columns that the list adds to a candidate table.
    column_names: tuple[str, ...]

    def __init__(self, table: pd.DataFrame, vocabulary: Vocabulary) -> None:
        self.table = table
        self.entries = EncodedEntries(table["ngram"].tolist(), vocabulary)
        self.is_found = np.zeros(len(table), bool)

    def count_entries(self, lengths: Collection[int]) -> int:
        """Return the number of entries whose word count is in `lengths`."""
        return int(np.isin(self.entries.lengths, list(lengths)).sum())


class Lexicon(EntryList):
    """A list of positives: a candidate has label 1 if it is a reading of an entry, or else 0."""

    column_names = ("label",)

    def __init__(self, table: pd.DataFrame, vocabulary: Vocabulary) -> None:
        has_labels = "label" in table and pd.api.types.is_integer_dtype(table["label"])
        if has_labels and (table["label"] == 0).any():
            raise GpmeasuresError("the lexicon has entries with label 0; pass it as `labels`")
        super().__init__(table.drop_duplicates("ngram"), vocabulary)

    def label_ngrams(self, word_ids: Sequence[NumericArray]) -> IntArray:
        """Return the labels of the sorted n-grams `word_ids`, and mark their entries as found."""
        readings = self.entries.readings[len(word_ids)]
        is_positive = self.entries.contains_ngrams(word_ids)
        positive_keys = pack_rows([ids[is_positive] for ids in word_ids])
        is_matched = to_mask(compute.is_in(pack_rows(readings.word_ids), positive_keys))
        self.is_found[readings.entry_indices[is_matched]] = True
        return is_positive.astype(np.int64)


class LabelledList(EntryList):
    """A list that defines the table's rows: one per entry, even if the corpus lacks it."""

    def __init__(self, table: pd.DataFrame, vocabulary: Vocabulary) -> None:
        super().__init__(table, vocabulary)
        self.column_names = tuple(name for name in COPIED_COLUMNS if name in table)

    def select_lengths(self, options: CandidateOptions) -> tuple[int, ...]:
        """Return the entry lengths that `options` allows, and warn about the other entries."""
        lengths = LENGTHS if options.n is None and options.is_adjacent else options.lengths
        is_allowed = np.isin(self.entries.lengths, lengths)
        expected = "one word" if lengths == (1,) else f"{' or '.join(map(str, lengths))} words"
        if lengths == LENGTHS:
            expected = f"{min(LENGTHS)} to {max(LENGTHS)} words"
        if not is_allowed.any():
            raise GpmeasuresError(f"no entry of the labelled list has {expected}")
        if not is_allowed.all():
            skipped = format_truncated_list(self.table["ngram"][~is_allowed])
            warn(f"skipped entries that do not have {expected}: {skipped}")
        return tuple(np.unique(self.entries.lengths[is_allowed]).tolist())

    def select_readings(
        self, length: int, get_counts: Callable[[Sequence[NumericArray]], IntArray]
    ) -> Readings:
        """Return each entry's most literal attested reading, or else its first; set `is_found`."""
        entry_indices, word_ids = self.entries.readings[length]
        is_attested = get_counts(word_ids) > 0
        selected = Segments.from_runs(entry_indices).argmax(is_attested)
        self.is_found[entry_indices[selected]] = is_attested[selected]
        return Readings(entry_indices[selected], [ids[selected] for ids in word_ids])

    def fill_missing_ngrams(self, entry_indices: IntArray, ngrams: Any) -> Any:
        """Return the Arrow strings `ngrams`, with the list's text for each entry not found."""
        entry_texts = compute.binary_join(self.entries.words.take(entry_indices), " ")
        return compute.if_else(self.is_found[entry_indices], ngrams, entry_texts)

    def copy_columns(self, table: pd.DataFrame) -> pd.DataFrame:
        """Add the list's columns to `table`, whose index holds entry indices; warn of count 0."""
        rows = self.table.iloc[table.index]
        if "rating" in rows:
            rows = rows.assign(rating=cells.parse_numbers(rows, "rating"))
        is_missing = ~self.is_found[table.index]
        if is_missing.any():
            ngrams = format_truncated_list(rows["ngram"][is_missing])
            warn(f"not in the corpus, so their count is 0: {ngrams}")
        return table.assign(**{name: rows[name].array for name in self.column_names})
