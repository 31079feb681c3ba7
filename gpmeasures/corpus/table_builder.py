"""Building the candidate table of an encoded corpus, in batches."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
import pyarrow

from gpmeasures.corpus.counter import TEXT_COLUMNS, PartitionCounter
from gpmeasures.corpus.encoded_corpus import EncodedCorpus
from gpmeasures.corpus.lexicon import COPIED_COLUMNS, LabelledList, Lexicon
from gpmeasures.corpus.options import CandidateOptions
from gpmeasures.corpus.partitions import LINKED, Marginals, Pairing, PairPartitions
from gpmeasures.corpus.shard_cache import (
    ArrayCache,
    ExecutionOptions,
    compute_cache_key,
    release_memory,
)
from gpmeasures.corpus.tabulation import Tabulator
from gpmeasures.corpus.word_statistics import WordStatistics
from gpmeasures.dataset.schema import STOP_COLUMNS, TAG_COLUMNS, list_count_columns
from gpmeasures.dataset.terminal_specs import CONTEXT_STATISTICS, Requirement, select_terminals
from gpmeasures.errors import GpmeasuresError, warn
from gpmeasures.parallel import map_tasks, resolve_job_count

#: The optional columns that directly follow `ngram`.
_FORM_COLUMNS = ("surface", "variants")

#: A partition holds one pair for this many bytes of `shard_size`.
_SHARD_BYTES_PER_PAIR = 8

#: By relation. The key is None for adjacent words and for windows.
type _Tabulators = Mapping[str | None, Tabulator]


@dataclass
class Summary:
    """The totals of a count. The field names are public."""

    tokens: int
    #: Whether tags or a list identified the stop words.
    knew_stop_words: bool
    rows: int = 0
    #: The entries of the lexicon or labelled list: all, those of a counted length, those found.
    entries: int = 0
    entries_sought: int = 0
    entries_found: int = 0

    def __str__(self) -> str:
        noun = "candidate" if self.rows == 1 else "candidates"
        text = f"{self.rows:,} {noun} from {self.tokens:,} tokens."
        if self.entries:
            text += f" Found {self.entries_found:,} of the list's {self.entries:,} entries"
            skipped_count = self.entries - self.entries_sought
            text += f" ({skipped_count:,} have another length)." if skipped_count else "."
        if not self.knew_stop_words:
            text += " With `language`, stop words are left out."
        return text


class CandidateTableBuilder:
    """A builder of candidate tables. The constructor validates, and `build_batches` counts.

    Requested columns that the corpus or the pairing cannot provide are omitted. With `linked`,
    the words of a listed pair are adjacent or in any dependency relation.
    """

    def __init__(
        self,
        corpus: EncodedCorpus,
        words: WordStatistics,
        options: CandidateOptions,
        requested_columns: Sequence[str],
        entry_list: LabelledList | Lexicon | None,
        cache: ArrayCache,
        execution: ExecutionOptions,
        linked: bool = False,
    ) -> None:
        vocabulary = corpus.vocabulary
        if (options.patterns or options.relations) and not vocabulary.is_tagged:
            raise GpmeasuresError(
                "patterns and relations need tags; use a tagged corpus or pass `spacy`"
            )
        if isinstance(entry_list, LabelledList):
            options = replace(options, n=entry_list.select_lengths(options))
        self.corpus = corpus
        self.words = words
        self.options: CandidateOptions = options
        self.entry_list = entry_list
        self.cache = cache
        self.execution = execution
        self.linked = linked
        self.summary = Summary(corpus.token_count, vocabulary.has_stop_list or vocabulary.is_tagged)
        self._optional_columns = self._select_optional_columns(requested_columns)
        self._column_names = self._list_column_names()

    def build_batches(self) -> Iterator[pd.DataFrame]:
        """Count the corpus, and return an iterator over the batches of the table.

        Rows are sorted by length and then alphabetically, or follow a labelled list's order.
        `summary` is complete when the iterator is exhausted.
        """
        tabulators: dict[str | None, Tabulator] = {}
        if not self.linked or self.options.lengths != (2,):
            counter = self._make_counter(self.options)
            relations: Sequence[str | None] = self.options.relations or [None]
            for relation in relations:
                pairing = Pairing(self.options.window, relation)
                tabulators[relation] = self._build_tabulator(counter, pairing)
        if self.linked:
            counter = self._make_counter(replace(self.options, n=2))
            tabulators[LINKED] = self._build_tabulator(counter, Pairing(relation=LINKED))
        if isinstance(self.entry_list, LabelledList):
            return self._update_summary(self._iter_listed_batches(tabulators, self.entry_list))
        return self._update_summary(self._iter_candidate_batches(tabulators))

    def get_pairing(self, length: int, row_type: str) -> Pairing:
        """Return the pairing of rows that have `length` words and `row_type` in column `type`."""
        relation = row_type if len(self.options.relations) > 1 else self._get_relation(length)
        return Pairing(self.options.window, relation)

    def _get_relation(self, length: int) -> str | None:
        """Return the relation of the rows of `length` words, if at most one was selected."""
        if self.linked and length == 2:
            return LINKED
        return self.options.relations[0] if self.options.relations else None

    def _select_optional_columns(self, requested_columns: Sequence[str]) -> list[str]:
        names = set(requested_columns) - self.words.list_unavailable_terminals()
        if self.linked or not self.options.is_adjacent:
            names -= set(select_terminals(requires=Requirement.ADJACENT_WORDS))
        return [name for name in (*CONTEXT_STATISTICS, *TEXT_COLUMNS) if name in names]

    def _list_column_names(self) -> list[str]:
        vocabulary = self.corpus.vocabulary
        max_length = max(self.options.lengths)
        annotations = set(self.entry_list.column_names if self.entry_list else ())
        if self.options.relations:
            annotations.add("type")
        return [
            "ngram",
            *(name for name in self._optional_columns if name in _FORM_COLUMNS),
            *(name for name in COPIED_COLUMNS if name in annotations),
            *(TAG_COLUMNS[:max_length] if vocabulary.is_tagged else ()),
            *(STOP_COLUMNS[:max_length] if vocabulary.has_stop_list else ()),
            *list_count_columns(max_length),
            *(name for name in self._optional_columns if name not in _FORM_COLUMNS),
        ]

    def _make_counter(self, options: CandidateOptions) -> PartitionCounter:
        entries = self.entry_list.entries if isinstance(self.entry_list, LabelledList) else None
        return PartitionCounter(self.corpus, options, self._optional_columns, entries)

    def _build_tabulator(self, counter: PartitionCounter, pairing: Pairing) -> Tabulator:
        marginals = pairing.count_marginals(self.corpus)
        keys = [
            key
            for counted_pairing in counter.list_pairings(pairing)
            for key in self._count_partitions(counter, counted_pairing, marginals)
        ]
        return Tabulator(self.words, self.cache, keys, marginals, self._optional_columns)

    def _count_partitions(
        self, counter: PartitionCounter, pairing: Pairing, marginals: Marginals
    ) -> list[str]:
        """Count each partition that an interrupted run has not cached, and return all keys."""
        size = max(1, self.execution.shard_size // _SHARD_BYTES_PER_PAIR)
        is_usable = counter.get_usable_mask(pairing)
        partitions = PairPartitions(self.corpus, pairing, marginals, is_usable, size)
        keys = self._compute_cache_keys(counter, partitions)

        def cache_partition(index: int) -> None:
            if keys[index] not in self.cache:
                self.cache.save_arrays(
                    keys[index], counter.count_partition(partitions, index).to_arrays()
                )

        jobs = resolve_job_count(self.execution.jobs)
        partitions.write_pairs(jobs)
        tasks = [(index,) for index in range(partitions.count)]
        results = map_tasks(cache_partition, tasks, jobs, threads=True)
        for completed_count, _ in enumerate(results, 1):
            self.execution.report_progress("Counting", completed_count, partitions.count)
        partitions.path.unlink()
        release_memory()
        return keys

    def _compute_cache_keys(
        self, counter: PartitionCounter, partitions: PairPartitions
    ) -> list[str]:
        """Return one key per partition, from every input that affects its counts."""
        options, entries = counter.options, counter.entries
        inputs = {
            "corpus": self.corpus.cache_key,
            "lengths": options.lengths,
            "min_freq": options.min_freq,
            "patterns": options.patterns,
            "no_filter": options.no_filter,
            "window": partitions.pairing.window,
            "relation": partitions.pairing.relation,
            "columns": self._optional_columns,
            "entries": None if entries is None else entries.words.to_pylist(),
            "partition_count": partitions.count,
        }
        digest = compute_cache_key(inputs)
        return [compute_cache_key(digest, index) for index in range(partitions.count)]

    def _update_summary(self, tables: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        """Yield and count the non-empty `tables`. If all are empty, warn and yield one."""
        summary = self.summary
        empty_table = None
        for table in tables:
            summary.rows += len(table)
            if len(table):
                yield table
            else:
                empty_table = table
        if self.entry_list:
            summary.entries = len(self.entry_list.table)
            summary.entries_sought = self.entry_list.count_entries(self.options.lengths)
            summary.entries_found = int(self.entry_list.is_found.sum())
        if not summary.rows and empty_table is not None:
            warn(f"no candidate reaches the minimum frequency of {self.options.min_freq}")
            yield empty_table

    def _iter_candidate_batches(self, tabulators: _Tabulators) -> Iterator[pd.DataFrame]:
        def build_batch(length: int, relation: str | None, partition_key: str) -> pd.DataFrame:
            rows = tabulators[relation].load_candidates(partition_key, length)
            columns = tabulators[relation].build_columns(rows)
            if isinstance(self.entry_list, Lexicon):
                columns["label"] = self.entry_list.label_ngrams(rows.word_ids)
            return self._build_frame(columns, relation)

        tasks = [
            (length, relation, partition_key)
            for length in self.options.lengths
            for relation, tabulator in tabulators.items()
            for partition_key in tabulator.partition_keys[length]
        ]
        jobs = resolve_job_count(self.execution.jobs)
        tables = map_tasks(build_batch, tasks, jobs, threads=True, ordered=True)
        for completed_count, table in enumerate(tables, 1):
            self.execution.report_progress("Writing", completed_count, len(tasks))
            yield table

    def _iter_listed_batches(
        self, tabulators: _Tabulators, labelled_list: LabelledList
    ) -> Iterator[pd.DataFrame]:
        tables = []
        for length in self.options.lengths:
            relation = self._get_relation(length)
            tabulator = tabulators[relation]
            entry_indices, word_ids = labelled_list.select_readings(length, tabulator.get_counts)
            columns = tabulator.build_columns(tabulator.find_candidates(word_ids))
            columns["ngram"] = labelled_list.fill_missing_ngrams(entry_indices, columns["ngram"])
            tables.append(self._build_frame(columns, relation).set_axis(entry_indices))
        yield labelled_list.copy_columns(pd.concat(tables).sort_index())[self._column_names]

    def _build_frame(self, columns: dict[str, Any], relation: str | None) -> pd.DataFrame:
        """Return `columns` as a frame. Missing ones are null, so all batches have one schema."""
        row_count = len(columns["N"])
        columns = columns | {"type": pyarrow.repeat(relation or "", row_count)}
        for name in self._column_names:
            if name not in columns:
                columns[name] = pyarrow.nulls(
                    row_count, "string" if name in TAG_COLUMNS else "int64"
                )
        table = pyarrow.table({name: columns[name] for name in self._column_names})
        frame: pd.DataFrame = table.to_pandas(types_mapper={pyarrow.int64(): pd.Int64Dtype()}.get)
        min_length = min(self.options.lengths)
        non_null_columns = [*list_count_columns(min_length), *STOP_COLUMNS[:min_length]]
        return frame.astype({name: "int64" for name in non_null_columns if name in frame})
