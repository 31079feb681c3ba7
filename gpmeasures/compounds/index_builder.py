"""Construction of the index of an English corpus, and reuse of a stored index."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import fields, replace
from functools import reduce
from hashlib import sha256
from pathlib import Path

import numpy as np
import pyarrow
from pyarrow import compute

from gpmeasures.array_types import BoolArray
from gpmeasures.compounds.inflection import load_function_words
from gpmeasures.compounds.phrase_index import (
    Index,
    Keys,
    concatenate_keys,
    hash_slots,
    hash_words,
    load_index,
)
from gpmeasures.compounds.templates import CLOSED, HYPHEN, POSSESSIVE, Shape, Template
from gpmeasures.corpus.arrays import NumericArray, Segments, encode_sorted, to_mask, to_numpy
from gpmeasures.corpus.encoded_corpus import EncodedCorpus
from gpmeasures.corpus.options import ReaderOptions
from gpmeasures.corpus.readers.sources import Sources, find_corpus_files
from gpmeasures.corpus.shard import Block
from gpmeasures.corpus.shard_cache import (
    ExecutionOptions,
    open_cache,
    read_blocks,
    release_memory,
    store_shards,
)
from gpmeasures.corpus.tagsets import NOMINALS, has_tag
from gpmeasures.errors import warn
from gpmeasures.io.archive import explain_overwrite_errors
from gpmeasures.parallel import map_tasks, resolve_job_count

#: Keys, and the columns `TOTAL` and `STANDALONE` for each.
type KeyCounts = tuple[Keys, NumericArray]

_FIRST_RELEASE_OPTIONS = (
    *("format", "columns", "encoding", "wrapped", "document_per_file", "spacy", "language"),
    *("tag_map", "lemmas", "stop_words"),
)
_CHUNK_SIZE = 2**22
#: The number of tokens outside a chunk that its phrases may cover.
_CHUNK_MARGIN = 16
#: The number of high bits of a key that select its partition.
_PARTITION_BITS = 5
#: The length limits of a constituent of a closed compound. The maximum applies to the first.
_MIN_CONSTITUENT_LENGTH, _MAX_CONSTITUENT_LENGTH = 3, 14


def load_or_build_index(
    corpus: Sources,
    templates: Sequence[Template],
    options: ReaderOptions,
    execution: ExecutionOptions,
    index_path: Path | None,
) -> Index:
    """Return the index at `index_path` if it is up to date; otherwise build one and save it."""
    # Templates match word forms, so lemmatization is disabled.
    options = replace(options, language=None)
    shapes = frozenset(template.shape for template in templates)
    paths = find_corpus_files(corpus, options)
    fingerprint = compute_fingerprint(paths, options)
    if index_path and index_path.exists():
        with explain_overwrite_errors():
            stored = load_index(index_path)
        if stored.fingerprint != fingerprint:
            warn(f"{index_path} was built from other files or options, and is rebuilt")
        elif fingerprint and shapes <= stored.shapes:
            return stored
        # Release the memory map before the file is replaced.
        del stored
    index = _build_index(paths, shapes, options, execution, index_path)
    index = replace(index, fingerprint=fingerprint)
    if index_path:
        index.save(index_path)
    return index


def compute_fingerprint(paths: Sequence[Path], options: ReaderOptions) -> str:
    """Return a hash of the files' metadata and of `options`, or "" if a path is a stream.

    The hashed text is part of the index format: any change to it invalidates users' indexes.
    An option that the first release lacked is appended only if its value is not the default.
    """
    if not all(path.is_file() for path in paths):
        return ""
    metadata = sorted((path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in paths)
    options_text = (
        f"Reading(format={options.format!r}, columns={options.columns!r}, "
        f"encoding={options.encoding!r}, wrapped={options.wrapped!r}, "
        f"document_per_file={options.document_per_file!r}, spacy={options.spacy!r}, "
        f"language=None, tag_map={options.tag_map!r}, lemmas={options.lemmas!r}, "
        f"stop_words={options.stop_words!r})"
    )
    defaults = ReaderOptions()
    for name in sorted(item.name for item in fields(options)):
        value = getattr(options, name)
        if name not in _FIRST_RELEASE_OPTIONS and value != getattr(defaults, name):
            options_text += f" {name}={value!r}"
    content = b"2%b\xff%b\xff" % (repr(metadata).encode(), options_text.encode())
    return sha256(content).hexdigest()[:32]


def _build_index(
    paths: Sources,
    shapes: frozenset[Shape],
    options: ReaderOptions,
    execution: ExecutionOptions,
    index_path: Path | None,
) -> Index:
    """Count raw and tagged text separately, since only tags identify nouns, and sum the counts."""
    is_raw: list[bool] = []

    def record_format(block: Block) -> Block:
        is_raw.append(block.format == "text")
        return block

    # The language selects the side of a translation memory.
    blocks = map(record_format, read_blocks(paths, replace(options, language="en"), execution))
    batches: list[KeyCounts] = []
    token_count = 0
    with open_cache(index_path) as cache:
        shards = store_shards(blocks, options, cache, execution, split_sentences=False)
        for select_raw in set(is_raw) or [True]:
            selected = [key for key, raw in zip(shards, is_raw, strict=True) if raw == select_raw]
            corpus = EncodedCorpus(cache, selected, options)
            release_memory()
            token_count += corpus.token_count
            counter = _TemplateCounter(corpus, shapes)
            batches.append(counter.count_single_tokens())
            tasks = [(chunk,) for chunk in corpus.iter_chunks(_CHUNK_SIZE)]
            job_count = resolve_job_count(execution.jobs)
            results = map_tasks(counter.count_phrases, tasks, job_count, threads=True)
            for completed_count, batch in enumerate(results, 1):
                batches.append(batch)
                execution.report_progress("Indexing", completed_count, len(tasks))
            del corpus, counter
    return Index(*_merge_batches(batches, execution), shapes, token_count)


def _merge_batches(batches: list[KeyCounts], execution: ExecutionOptions) -> KeyCounts:
    """Sum and clear the sorted `batches`, one key range at a time to limit the peak memory."""
    partition_count = 2**_PARTITION_BITS
    boundaries = np.arange(1, partition_count, dtype=np.uint64) << np.uint64(64 - _PARTITION_BITS)
    batch_offsets = [[0, *np.searchsorted(keys, boundaries), len(keys)] for keys, _ in batches]

    def sum_partition(partition: int) -> KeyCounts:
        slices = [slice(offsets[partition], offsets[partition + 1]) for offsets in batch_offsets]
        pairs = zip(batches, slices, strict=True)
        return _sum_by_key([(keys[rows], counts[rows]) for (keys, counts), rows in pairs])

    tasks = [(partition,) for partition in range(partition_count)]
    results = map_tasks(
        sum_partition, tasks, resolve_job_count(execution.jobs), threads=True, ordered=True
    )
    keys, counts = zip(*results, strict=True)
    batches.clear()
    return np.concatenate(keys), np.concatenate(counts)


def _sum_by_key(batches: Collection[KeyCounts]) -> KeyCounts:
    """Return the sorted distinct keys, each with the sum of its counts."""
    keys, counts = map(np.concatenate, zip(*batches, strict=True))
    order = np.argsort(keys)
    keys = keys.take(order)
    starts = Segments.from_runs(keys).starts
    return keys[starts], np.add.reduceat(counts.take(order, axis=0), starts, dtype=np.uint32)


class _TemplateCounter:
    """A counter of the instances of template shapes in a corpus.

    It counts forms: lower-case tokens, with a possessive ending as a separate form. A filler is a
    token that can fill a slot.
    """

    def __init__(self, corpus: EncodedCorpus, shapes: Collection[Shape]) -> None:
        self._corpus = corpus
        self._shapes = shapes
        vocabulary = corpus.vocabulary
        bases = compute.replace_substring_regex(vocabulary.spellings, f"(.){POSSESSIVE}$", r"\1")
        self._is_possessive = to_mask(compute.not_equal(bases, vocabulary.spellings))
        bases = compute.if_else(compute.equal(bases, "an"), "a", bases)
        # An additional last type represents the possessive ending.
        self._forms, self._form_ids = encode_sorted(
            pyarrow.concat_arrays([bases, pyarrow.array([POSSESSIVE])])
        )
        self._form_keys = hash_words(self._forms.to_pylist())
        self._form_ends_in_s = to_mask(compute.ends_with(self._forms, "s"))
        is_filler = to_mask(compute.match_substring_regex(bases, r"^\pL"))
        is_filler &= ~to_mask(compute.is_in(bases, pyarrow.array(sorted(load_function_words()))))
        is_verb = is_filler & has_tag(vocabulary.tag_ids, ["VERB"])
        if vocabulary.is_tagged:
            is_gerund = is_verb & to_mask(compute.ends_with(bases, "ing"))
            is_filler &= has_tag(vocabulary.tag_ids, NOMINALS) | is_gerund
        self._is_filler = np.append(is_filler, False)
        self._is_verb = np.append(is_verb, False)
        self._is_capitalized = np.append(vocabulary.is_capitalized, False)

    def count_single_tokens(self) -> KeyCounts:
        """Return the slot counts of hyphenated and closed compounds.

        A word is a closed compound if both constituents are at least as frequent as the word.
        """
        weights = self._corpus.vocabulary.type_counts * self._is_filler[:-1]
        frequencies = np.bincount(self._form_ids[:-1], weights, len(self._forms)).astype(np.int64)
        batches = []
        for separator, form_ids, *constituents in self._iter_bisections():
            left, right = (
                to_numpy(compute.index_in(texts, self._forms).fill_null(0))
                for texts in constituents
            )
            counts = frequencies[form_ids]
            min_count = counts if separator == CLOSED else 1
            is_valid = (counts > 0) & (
                np.minimum(frequencies[left], frequencies[right]) >= min_count
            )
            batches += self._count_slots(
                separator, left[is_valid], right[is_valid], counts[is_valid]
            )
        return _sum_by_key(batches)

    def count_phrases(self, chunk: slice) -> KeyCounts:
        """Return the counts of the words, phrases and slots in `chunk`."""
        types, forms, is_in_chunk = self._read_chunk(chunk)
        is_filler = self._is_filler.take(types)
        is_capitalized = self._is_capitalized.take(types)
        fillers = np.flatnonzero(is_filler & is_in_chunk)
        next_forms = forms.take(fillers + 1)

        def count_ngrams(starts: NumericArray, length: int) -> KeyCounts:
            word_keys = (self._form_keys.take(forms.take(starts + i)) for i in range(length))
            keys = reduce(concatenate_keys, word_keys)
            stops = starts + length
            has_adjacent_filler = is_filler.take(starts - 1) | is_filler.take(stops)
            is_standalone = ~(has_adjacent_filler | is_capitalized.take(stops - 1))
            counts = np.stack([np.ones_like(is_standalone), is_standalone], axis=1)
            return keys, counts.astype(np.uint32)

        def find_anchors(words: list[str]) -> NumericArray:
            """Return the positions of the fillers that precede `words` and another filler."""
            anchors = fillers[next_forms == self._get_form_id(words[0])] if words else fillers
            for offset, word in enumerate(words[1:], 2):
                anchors = anchors[forms.take(anchors + offset) == self._get_form_id(word)]
            right = anchors + len(words) + 1
            is_valid = is_filler.take(right)
            if words == ["to"]:
                is_valid |= self._is_verb[types[right]]
            return np.asarray(anchors[is_valid])

        batches = [count_ngrams(fillers, 1)]
        counted_separators = set()
        for shape in self._list_phrase_shapes():
            anchors = find_anchors(shape.separator_words)
            right_offset = len(shape.separator_words) + 1
            if shape.separator not in counted_separators:
                counted_separators.add(shape.separator)
                left, right = forms[anchors], forms[anchors + right_offset]
                batches += self._count_slots(shape.separator, left, right)
            start, stop = 1 - shape.left_length, right_offset + shape.right_length
            for offset in (*range(start, 0), *range(right_offset + 1, stop)):
                anchors = anchors[is_filler.take(anchors + offset)]
            batches.append(count_ngrams(anchors + start, stop - start))
        return _sum_by_key(batches)

    def _list_phrase_shapes(self) -> list[Shape]:
        # Without separator words, shapes of the same total length match the same phrases.
        shapes = {
            shape
            if shape.separator_words
            else Shape(1, shape.separator, shape.left_length + shape.right_length - 1)
            for shape in self._shapes
            if not shape.is_single_token
        }
        return sorted(shapes)

    def _get_form_id(self, form: str) -> int:
        return int(compute.index(self._forms, form).as_py())

    def _iter_bisections(self) -> Iterator[tuple[str, NumericArray, object, object]]:
        """Yield each single-token separator with form ids and their left and right substrings."""
        forms = self._forms
        form_ids = np.flatnonzero(to_mask(compute.equal(compute.count_substring(forms, HYPHEN), 1)))
        halves = compute.split_pattern(forms.take(form_ids), HYPHEN)
        yield HYPHEN, form_ids, compute.list_element(halves, 0), compute.list_element(halves, 1)
        lengths = np.where(
            to_mask(compute.utf8_is_alpha(forms)), to_numpy(compute.utf8_length(forms)), 0
        )
        id_arrays, lefts, rights = [], [], []
        for offset in range(_MIN_CONSTITUENT_LENGTH, _MAX_CONSTITUENT_LENGTH + 1):
            form_ids = np.flatnonzero(lengths >= offset + _MIN_CONSTITUENT_LENGTH)
            id_arrays.append(form_ids)
            lefts.append(compute.utf8_slice_codeunits(forms.take(form_ids), 0, offset))
            rights.append(compute.utf8_slice_codeunits(forms.take(form_ids), offset))
        left, right = pyarrow.concat_arrays(lefts), pyarrow.concat_arrays(rights)
        yield CLOSED, np.concatenate(id_arrays), left, right

    def _count_slots(
        self,
        separator: str,
        left: NumericArray,
        right: NumericArray,
        weights: NumericArray | None = None,
    ) -> list[KeyCounts]:
        """Return the counts of the form ids `left` and `right` in their slots, and the total."""
        left_counts, right_counts = np.bincount(left, weights), np.bincount(right, weights)
        left, right = np.flatnonzero(left_counts), np.flatnonzero(right_counts)
        totals = [
            (hash_slots(self._form_keys[left], separator, None), left_counts[left]),
            (hash_slots(None, separator, self._form_keys[right]), right_counts[right]),
            (hash_slots(None, separator, None), left_counts.sum(keepdims=True)),
        ]
        return [
            (keys, np.stack([counts, np.zeros_like(counts)], axis=1).astype(np.uint32))
            for keys, counts in totals
        ]

    def _read_chunk(self, chunk: slice) -> tuple[NumericArray, NumericArray, BoolArray]:
        """Return the type ids and form ids of `chunk` with margins, and a mask of `chunk`."""
        types = self._corpus.get_type_ids(
            slice(chunk.start - _CHUNK_MARGIN, chunk.stop + _CHUNK_MARGIN)
        )
        is_in_chunk = np.zeros(len(types), bool)
        is_in_chunk[_CHUNK_MARGIN:-_CHUNK_MARGIN] = True
        endings = np.flatnonzero(self._is_possessive.take(types)) + 1
        types = np.insert(types, endings, len(self._is_possessive))
        is_in_chunk = np.insert(is_in_chunk, endings, False)
        forms = self._form_ids.take(types)
        # An apostrophe after a final s is a possessive ending too.
        apostrophes = np.flatnonzero(forms[1:] == self._get_form_id("'")) + 1
        forms[apostrophes[self._form_ends_in_s[forms[apostrophes - 1]]]] = self._form_ids[-1]
        return types, forms, is_in_chunk
