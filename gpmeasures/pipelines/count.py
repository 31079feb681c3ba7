"""Counting a corpus into a candidate table."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from gpmeasures.corpus.candidates import parse_pattern
from gpmeasures.corpus.document_names import DocumentNamer
from gpmeasures.corpus.encoded_corpus import EncodedCorpus
from gpmeasures.corpus.entry_expansion import expand_multiword_tokens
from gpmeasures.corpus.index import INDEX_FORMAT, build_index
from gpmeasures.corpus.keyness import EMBEDDING_TERMINALS, KeynessOptions
from gpmeasures.corpus.lexicon import (
    LabelledList,
    Lexicon,
    ListSource,
    drop_single_words,
    load_list,
)
from gpmeasures.corpus.options import (
    CandidateKeywords,
    CandidateOptions,
    KeynessKeywords,
    ReaderKeywords,
    ReaderOptions,
    check_option_names,
    select_options,
)
from gpmeasures.corpus.provenance import record_options
from gpmeasures.corpus.readers.sources import Sources
from gpmeasures.corpus.shard_cache import (
    ExecutionOptions,
    ProgressCallback,
    open_cache,
    read_blocks,
    release_memory,
    store_shards,
)
from gpmeasures.corpus.table_builder import CandidateTableBuilder, Summary
from gpmeasures.corpus.word_statistics import WordStatistics
from gpmeasures.dataset.terminal_specs import CONTEXT_STATISTICS
from gpmeasures.errors import GpmeasuresError, log_note
from gpmeasures.io.outputs import check_judgements_kept, check_output
from gpmeasures.io.provenance import set_counting_options
from gpmeasures.io.table_writer import check_table_suffix, write_batches
from gpmeasures.semantics.options import (
    COMPOSITION_KEYS,
    NO_COMPOSITIONALITY,
    SPACE_KEYS,
    SpaceKeywords,
    SpaceOptions,
)
lazy from gpmeasures.semantics.space import Space
lazy from gpmeasures.semantics.terminals import SemanticScorer

type SpaceSource = Space | str | PathLike[str]


class CountKeywords(ReaderKeywords, CandidateKeywords, KeynessKeywords, SpaceKeywords, total=False):
    """Keyword arguments of every function that counts a corpus. None selects the default."""

    #: Whether to omit the context statistics, the surface forms and the examples, which is faster.
    counts_only: bool | None
    #: The names of the context statistics to compute. The default is all, or none if `counts_only`.
    #: The name `variants` adds that text column.
    statistics: Collection[str] | None
    #: Whether to add the semantic terminals. Any option for a space implies it.
    semantic: bool | None
    #: Whether the pairs of `labels` are also matched by dependency, if the corpus is parsed.
    linked: bool | None
    #: A set of defaults for the space: default, or thesis for those of Almić (2014).
    preset: str | None
    #: A space, or its path, to use instead of building one.
    space: SpaceSource | None
    #: The path at which to save the space, with the vectors of the table's rows.
    save_space: str | PathLike[str] | None
    #: The path at which to save an index of the corpus, for `concordance` and `collocates`.
    save_index: str | PathLike[str] | None
    #: The number of worker processes. The default is one per core.
    jobs: int | None
    #: The address of a Dask scheduler whose workers do the counting.
    cluster: str | None
    #: The size of a shard of text, in bytes. It affects memory use, but not the result.
    shard_size: int | None
    #: A callback that receives the stage's name, the completed amount, and the total or None.
    progress: ProgressCallback | None


OPTION_NAMES = CountKeywords.__optional_keys__ | {"labels", "lexicon"}
_SEMANTIC_OPTIONS = SpaceKeywords.__optional_keys__ | {"preset", "space", "save_space"}
_EXECUTION_OPTIONS = ("jobs", "cluster", "shard_size", "progress")
#: The options that can name an input file.
_INPUT_OPTIONS = ("labels", "lexicon", "lemmas", "tag_map", "stop_words", "space", "reference")
#: These indicate proper names and fixed forms, and do not depend on sentence boundaries.
_FORM_STATISTICS = ("capitalised_last", "inflected")
#: A scaled minimum frequency is the square root of the corpus size in units of this many tokens.
_MIN_FREQ_TOKEN_COUNT = 100_000
#: The defaults in which `compositionality` differs from `count`.
COMPOSITIONALITY_DEFAULTS = {
    "semantic": True,
    "counts_only": True,
    "statistics": _FORM_STATISTICS,
    "linked": True,
}


@dataclass(frozen=True)
class CountResult:
    """The rows of a count in batches, and a summary that is complete once all are consumed."""

    batches: Iterable[pd.DataFrame]
    summary: Summary


def count(
    corpus: Sources,
    *,
    labels: ListSource | None = None,
    lexicon: ListSource | None = None,
    **options: Unpack[CountKeywords],
) -> pd.DataFrame:
    """Return the candidates of a corpus, with their counts, context statistics and surface forms.

    The table's `attrs["summary"]` has the numbers of tokens, rows and matched list entries.

    Args:
        corpus: A file, a directory, or a list of them.
        labels: The n-grams to count, with any labels or ratings. They are the only rows.
        lexicon: A list of n-grams. Candidates that it contains get label 1, and all others 0.
        **options: See `CountKeywords`.
    """
    return _count_in_memory(corpus, {"labels": labels, "lexicon": lexicon, **options})


def count_to_file(
    corpus: Sources,
    output: str | PathLike[str],
    *,
    labels: ListSource | None = None,
    lexicon: ListSource | None = None,
    overwrite: bool = False,
    **options: Unpack[CountKeywords],
) -> Summary:
    """Write the table of `count` in batches, so that it need not fit in memory.

    An interrupted count resumes when the call is repeated.

    Args:
        corpus: A file, a directory, or a list of them.
        output: The path of the table. Its extension selects TSV, CSV, Parquet or xlsx.
        labels: The n-grams to count, with any labels or ratings. They are the only rows.
        lexicon: A list of n-grams. Candidates that it contains get label 1, and all others 0.
        overwrite: Whether to replace an `output` that contains judgements.
        **options: See `CountKeywords`.
    """
    path = Path(output)
    all_options = {"labels": labels, "lexicon": lexicon, **options}
    check_table_suffix(path)
    check_output(path, [corpus, *map(all_options.get, _INPUT_OPTIONS)])
    if not overwrite and labels is None and lexicon is None:
        # The new table will have no judgements, so this check can precede the count.
        check_judgements_kept(path, max_batches=1)
    with open_count(corpus, all_options, path) as result:
        write_batches(result.batches, path, overwrite)
    return result.summary


def compositionality(
    corpus: Sources, labels: ListSource, **options: Unpack[CountKeywords]
) -> pd.DataFrame:
    """Return the expressions of `labels`, with their ratings, counts and semantic terminals.

    If the corpus has dependencies, the words of a pair need not be adjacent.

    Args:
        corpus: A file, a directory, or a list of them.
        labels: The expressions, with any ratings.
        **options: See `CountKeywords`.
    """
    options_with_defaults = COMPOSITIONALITY_DEFAULTS | select_options(options, options.keys())
    return _count_in_memory(corpus, options_with_defaults | {"labels": labels})


@contextmanager
def open_count(
    corpus: Sources,
    options: Mapping[str, Any],
    output: Path | None = None,
    scale_min_freq: bool = False,
) -> Iterator[CountResult]:
    """Count `corpus` with the keyword arguments of `count`, and yield the result.

    The batches are valid inside the context only. The shards are cached beside `output`.
    With `scale_min_freq`, the default of `min_freq` depends on the size of the corpus.
    """
    check_option_names(options, OPTION_NAMES)
    labels, lexicon = options.get("labels"), options.get("lexicon")
    semantic_options = select_options(options, _SEMANTIC_OPTIONS)
    if "save_space" in semantic_options:
        check_output(Path(options["save_space"]), options.get("space"))
    if index_path := options.get("save_index"):
        check_output(Path(index_path), [corpus, *map(options.get, _INPUT_OPTIONS)])
        INDEX_FORMAT.check_replaceable(Path(index_path))
    reader_options = ReaderOptions(**select_options(options, ReaderKeywords.__optional_keys__))
    candidate_options = CandidateOptions(
        **select_options(options, CandidateKeywords.__optional_keys__)
    )
    execution = ExecutionOptions(**select_options(options, _EXECUTION_OPTIONS))
    _check_candidate_options(candidate_options, labels, lexicon)
    keyness = KeynessOptions.from_keywords(options)
    record = keyness.to_record()
    scorer = None
    if options.get("semantic") or semantic_options:
        scorer = SemanticScorer.from_options(**semantic_options)
        record |= _record_semantic_options(scorer)

    list_source = lexicon if labels is None else labels
    entries = None if list_source is None else load_list(list_source, reader_options.encoding)
    if scorer and candidate_options.lengths == (1,):
        raise GpmeasuresError(f"{NO_COMPOSITIONALITY}; select longer n-grams with `n`")
    if scorer and entries is not None and labels is not None and candidate_options.n is None:
        entries = drop_single_words(entries, NO_COMPOSITIONALITY, reader_options.language)
    columns = _get_optional_columns(options.get("statistics"), options.get("counts_only"))
    if keyness.embedding_model:
        columns += tuple(EMBEDDING_TERMINALS)
    needs_sentences = bool(index_path) or _needs_sentences(
        candidate_options, columns, None if labels is None else entries
    )
    is_linked = bool(options.get("linked")) and candidate_options.is_adjacent and labels is not None
    # True requires dependencies, None reads them if the corpus has any, and False skips them.
    dependencies = True if candidate_options.relations else None if is_linked else False

    blocks = read_blocks(corpus, reader_options, execution, list(map(options.get, _INPUT_OPTIONS)))
    frequency_list = keyness.load_frequencies(columns, reader_options, execution)
    namer = DocumentNamer()
    with open_cache(output) as cache:
        shards = store_shards(
            namer.record_origins(blocks),
            reader_options,
            cache,
            execution,
            needs_sentences,
            dependencies,
        )
        execution.report_progress("Numbering the words", 0)
        encoded = EncodedCorpus(cache, shards, reader_options)
        release_memory()
        if scale_min_freq and options.get("min_freq") is None:
            candidate_options = _scale_min_freq(candidate_options, encoded.token_count)
        record |= record_options(corpus, reader_options, candidate_options)
        entry_list = None
        if entries is not None:
            entries = entries.assign(ngram=expand_multiword_tokens(list(entries["ngram"]), encoded))
            entry_list = (Lexicon if labels is None else LabelledList)(entries, encoded.vocabulary)
        is_linked = is_linked and encoded.is_parsed
        words = WordStatistics(encoded, frequency_list, keyness.embedding_model)
        builder = CandidateTableBuilder(
            encoded, words, candidate_options, columns, entry_list, cache, execution, is_linked
        )
        batches: Iterable[pd.DataFrame] = builder.build_batches()
        if scorer:
            table = pd.concat(batches, ignore_index=True)
            min_freq = candidate_options.min_freq
            batches = [
                scorer.add_terminals(table, encoded, builder.get_pairing, min_freq, execution)
            ]
        if index_path:
            execution.report_progress("Indexing", 0)
            build_index(encoded, namer, record, is_linked).save_file(Path(index_path))
        yield CountResult(
            (set_counting_options(batch, record) for batch in batches), builder.summary
        )


def _count_in_memory(corpus: Sources, options: Mapping[str, Any]) -> pd.DataFrame:
    with open_count(corpus, options) as result:
        table = pd.concat(result.batches, ignore_index=True)
    summary = result.summary
    table.attrs["summary"] = {
        "tokens": summary.tokens,
        "knew_stop_words": summary.knew_stop_words,
        "rows": summary.rows,
        "entries": summary.entries,
        "entries_sought": summary.entries_sought,
        "entries_found": summary.entries_found,
    }
    return table


def _scale_min_freq(options: CandidateOptions, token_count: int) -> CandidateOptions:
    min_freq = max(1, round((token_count / _MIN_FREQ_TOKEN_COUNT) ** 0.5))
    log_note(f"The minimum frequency is {min_freq}, for {token_count:,} tokens.")
    return replace(options, min_freq=min_freq)


def _check_candidate_options(
    options: CandidateOptions, labels: ListSource | None, lexicon: ListSource | None
) -> None:
    for pattern in options.patterns:
        parse_pattern(pattern)
    if labels is not None and lexicon is not None:
        raise GpmeasuresError("pass either `labels` or `lexicon`, not both")
    if labels is not None and (options.patterns or len(options.relations) > 1):
        raise GpmeasuresError(
            "`labels` selects the rows, so it allows no pattern and one relation at most"
        )


def _record_semantic_options(scorer: SemanticScorer) -> dict[str, Any]:
    source = scorer.source
    space_options = source if isinstance(source, SpaceOptions) else source.options
    record = {key: getattr(space_options, key) for key in SPACE_KEYS}
    return record | {key: getattr(scorer.composition, key) for key in COMPOSITION_KEYS}


def _get_optional_columns(
    statistics: Collection[str] | None, counts_only: bool | None
) -> tuple[str, ...]:
    if counts_only:
        return () if statistics is None else tuple(statistics)
    return (*(CONTEXT_STATISTICS if statistics is None else statistics), "surface", "example")


def _needs_sentences(
    options: CandidateOptions, columns: Collection[str], labelled_rows: pd.DataFrame | None
) -> bool:
    """Return whether sentence boundaries affect any count or any of the optional `columns`."""
    if set(columns) - set(_FORM_STATISTICS) or not options.is_adjacent:
        return True
    # Boundaries change the counts only of candidates that can contain punctuation.
    if labelled_rows is not None:
        return bool(labelled_rows["ngram"].str.contains(r"(?:^|[ _])[^\pL ]|\.").any())
    return bool(options.no_filter or options.patterns)
