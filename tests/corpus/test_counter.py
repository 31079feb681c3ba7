import math
from collections import Counter

import corpora
import numpy as np
import pandas as pd
import pytest
from corpora import (
    count_ngrams,
    format_conllu,
    format_text,
    format_vertical,
    make_documents,
    write_file,
)
from scipy.stats import fisher_exact

import gpmeasures
from gpmeasures import GpmeasuresError, GpmeasuresWarning, count, count_to_file, read_table
from gpmeasures.corpus import encoded_corpus, shard_cache
from gpmeasures.corpus.arrays import group_rows
from gpmeasures.corpus.counter import PartitionCounter
from gpmeasures.corpus.statistics import compute_fisher_surprisal
from gpmeasures.corpus.word_statistics import WORD_STATISTICS
from gpmeasures.dataset.schema import COUNT_COLUMNS, get_count_column_name, list_spans
from gpmeasures.dataset.terminal_specs import CONTEXT_STATISTICS
from gpmeasures.dataset.validation import validate_table


@pytest.mark.parametrize(("seed", "shard_size"), list(enumerate([700, 700, 10**6, 150])))
def test_count_matches_brute_force_reference(seed, shard_size, tmp_path, monkeypatch):
    # Small chunks and shards put boundaries inside sentences, and give several partitions.
    monkeypatch.setattr(encoded_corpus, "CHUNK_SIZE", 97)
    corpus = make_documents(seed)
    min_freq = 1 + seed % 2
    occurrences = corpora.find_occurrences(corpus)
    counts = {ngram: len(contexts) for ngram, contexts in occurrences.items()}
    token_count = sum(len(sentence) for document in corpus for sentence in document)
    sentences = format_text(corpus).split("\n")
    path = write_file(tmp_path, format_vertical(corpus))
    table = count(path, n="1-5", min_freq=min_freq, no_filter=True, shard_size=shard_size)
    frequent = [ngram for ngram in counts if counts[ngram] >= min_freq]
    assert sorted(table.ngram) == sorted(map(" ".join, frequent))
    for row in table.to_dict("records"):
        ngram = tuple(row["ngram"].split())
        expected = {
            get_count_column_name(*span): counts[ngram[slice(*span)]]
            for span in list_spans(len(ngram))
        }
        expected |= corpora.compute_statistics(ngram, occurrences) | {"N": token_count}
        assert {name: row[name] for name in expected} == pytest.approx(expected, abs=1e-6)
        assert row["surface"] in row["example"]
        assert row["example"] in sentences
    # These have tests of their own.
    assert set(CONTEXT_STATISTICS) - expected.keys() <= {"fisher", "inner_stops", *WORD_STATISTICS}


@pytest.mark.parametrize("seed", range(3))
def test_default_filter_selects_noun_phrases(seed, tmp_path):
    corpus = make_documents(seed, 20)
    min_freq = 3
    expected = set()
    for ngram, occurrences in corpora.find_occurrences(corpus).items():
        tag_counts = Counter(
            tuple(token.tag for token in context[corpora.FIRST : corpora.RIGHT])
            for _, context in occurrences
        )
        modes = [tags for tags in tag_counts if tag_counts[tags] == max(tag_counts.values())]
        is_frequent = len(occurrences) >= min_freq
        is_nominal_word = len(ngram) == 1 and any(tag in corpora.NOMINAL_TAGS for (tag,) in modes)
        if is_frequent and (is_nominal_word or any(map(corpora.is_noun_phrase, modes))):
            expected.add(" ".join(ngram))
    table = count(write_file(tmp_path, format_vertical(corpus)), n="1-5", min_freq=min_freq)
    assert set(table.ngram) == expected


@pytest.mark.parametrize("n", ["1", "1,5", "2-4"])
def test_rows_are_independent_of_other_lengths(n, tmp_path):
    path = write_file(tmp_path, format_vertical(make_documents(1, 12)))
    table = count(path, n=n, min_freq=1, shard_size=500).set_index("ngram")
    expected = count(path, n="1-5", min_freq=1).set_index("ngram").loc[table.index, table.columns]
    pd.testing.assert_frame_equal(table, expected, check_dtype=False)


def test_single_words_include_isolated_ones_and_exclude_stop_words(tmp_path):
    path = write_file(tmp_path, "wine\nthe wine , 12 grapes\nred wine")
    table = count(path, n=1, min_freq=1, stop_words=["the"])
    assert table.set_index("ngram").f_a.to_dict() == {"grapes": 1, "red": 1, "wine": 3}
    assert not table.isna().any(axis=None)
    assert set(table.fisher) == {0}


def test_variants_column_is_written_only_on_request(tmp_path):
    path = write_file(tmp_path, "red wine\nred wines\n")
    assert "variants" not in count(path, n="1-2", min_freq=1)
    table = count(path, n="1-2", min_freq=2, language="en", statistics=["variants"])
    assert list(table.columns[:3]) == ["ngram", "surface", "variants"]
    assert list(table.variants.str.contains("wines")) == [False, True, True]


def test_single_word_pattern_selects_verbs(tmp_path):
    path = write_file(tmp_path, "red/JJ tape/NN of/IN Rome/NNP grows/VBZ\n")
    assert set(count(path, n=1, min_freq=1).ngram) == {"red", "tape", "rome"}
    assert list(count(path, patterns=["VERB", "ADJ NOUN"], min_freq=1).ngram) == [
        "grows",
        "red tape",
    ]


def test_count_is_independent_of_format_shards_jobs_and_file_order(tmp_path, monkeypatch):
    corpus = make_documents(5, 12)
    expected = count(write_file(tmp_path, format_vertical(corpus)), n="2-3", jobs=1)
    monkeypatch.setattr(encoded_corpus, "_MERGE_BATCH_SIZE", 1)
    files = [
        write_file(tmp_path, format_conllu([document]), f"{index}.conllu")
        for index, document in enumerate(corpus)
    ]
    pd.testing.assert_frame_equal(count(files[::-1], n="2-3", jobs=3, shard_size=300), expected)


@pytest.mark.parametrize("counts_only", [False, True])
def test_count_sums_rare_pairs_across_shards(counts_only, tmp_path):
    text = "".join("x y\n" + f"filler{i} " * 2500 + "\n" for i in range(5))
    counts = count_ngrams(
        write_file(tmp_path, text), min_freq=3, shard_size=20_000, counts_only=counts_only
    )
    assert counts["x y"] == 5


def test_min_freq_only_removes_rows(tmp_path):
    path = write_file(tmp_path, "a b\n" + "c d e\n" * 2 + "c f\n" * 3)
    full = count(path, min_freq=1)
    frequent = count(path, min_freq=3)
    assert list(frequent.ngram) == ["c f"]
    pd.testing.assert_frame_equal(frequent, full[full.f_ab >= 3].reset_index(drop=True))
    assert list(count(path, min_freq=2).ngram) == ["c d", "c f", "d e"]


def test_filters_do_not_join_separated_words(tmp_path):
    path = write_file(tmp_path, "bread and butter\nred , wine\nred → wine\n12 angry men")
    assert set(count_ngrams(path, n="2-3", stop_words=["and"])) == {"bread and butter", "angry men"}


def test_nested_fragment_has_zero_c_value(tmp_path):
    path = write_file(tmp_path, "united states congress\n" * 2 + "united states\n")
    table = count(path, min_freq=2).set_index("ngram")
    assert table.nested.to_dict() == pytest.approx({"states congress": 1, "united states": 2 / 3})
    assert list(gpmeasures.score(table, "c-value")) == [0, 1]
    assert gpmeasures.score(count(path, n=3, min_freq=2), "c-value")[0] == 2 * math.log2(3)


def test_patterns_select_by_tags(tmp_path):
    path = write_file(tmp_path, "red/JJ tape/NN of/IN Rome/NNP grows/VBZ\n")
    assert set(count_ngrams(path, patterns=["ADJ NOUN", "noun adp NOUN|PROPN"])) == {
        "red tape",
        "tape of rome",
    }
    assert set(count_ngrams(path, patterns="* VERB")) == {"rome grows"}
    with pytest.raises(GpmeasuresError, match=r"JJ in the pattern JJ NN .* did you mean ADJ"):
        count(path, patterns="JJ NN")
    with pytest.raises(GpmeasuresError, match="need tags"):
        count(write_file(tmp_path, "red tape"), patterns="ADJ NOUN")


@pytest.mark.parametrize("window", [2, 5])
def test_window_uses_pair_marginals(window, tmp_path):
    corpus = make_documents(window)
    expected = Counter(
        (first, second)
        for document in corpus
        for words in map(corpora.get_lemmas, document)
        for index, first in enumerate(words)
        for second in words[index + 1 : index + 1 + window]
    )
    path = write_file(tmp_path, format_vertical(corpus))
    table = count(path, window=window, min_freq=1, no_filter=True, shard_size=900)
    assert len(table) == len(expected)
    for row in table.itertuples():
        first, second = row.ngram.split()
        assert row.f_ab == expected[first, second]
        assert row.f_a == sum(expected[pair] for pair in expected if pair[0] == first)
        assert row.f_b == sum(expected[pair] for pair in expected if pair[1] == second)
    assert set(table.N) == {expected.total()}


def test_relations_have_separate_marginals(tmp_path):
    def format_sentence(*tokens):
        rows = (
            f"{index}\t{word}\t{word}\t{tag}\t_\t_\t{head}\t{relation}\t_\t_\n"
            for index, (word, tag, head, relation) in enumerate(map(str.split, tokens), 1)
        )
        return "".join(rows) + "\n"

    first = format_sentence(
        "dog NOUN 2 nsubj", "eat VERB 0 root", "red ADJ 4 amod", "meat NOUN 2 obj"
    )
    second = format_sentence("bone NOUN 3 obj", "it PRON 3 nsubj", "eat VERB 0 root")
    path = write_file(tmp_path, first * 2 + second, "c.conllu")
    table = count(path, relations=["adjective-noun", "verb-object", "verb-subject"], min_freq=1)
    assert table[["ngram", "type", "f_a", "f_b", "f_ab", "N"]].to_numpy().tolist() == [
        ["red meat", "adjective-noun", 2, 2, 2, 2],
        ["eat bone", "verb-object", 3, 1, 1, 3],
        ["eat meat", "verb-object", 3, 2, 2, 3],
        ["eat dog", "verb-subject", 2, 2, 2, 2],
    ]
    with pytest.raises(GpmeasuresError, match="line 1 has a head outside its sentence"):
        count(
            write_file(tmp_path, format_sentence("dog NOUN 2 nsubj") + first),
            relations="verb-object",
        )
    with pytest.raises(GpmeasuresError, match="no dependencies"):
        count(write_file(tmp_path, "dogs eat meat"), relations="verb-object")


def test_fisher_surprisal_matches_scipy():
    rng = np.random.default_rng(0)
    tables = rng.integers(0, 10 ** rng.integers(1, 4, (300, 4)))
    min_p_value = 1e-300  # SciPy's result underflows near this value.
    for a, b, c, d in [*tables, (0, 0, 3, 4), (5, 0, 0, 0), (3, 40, 50, 10**9)]:
        p_value = fisher_exact([[a, b], [c, d]], alternative="greater").pvalue
        actual = compute_fisher_surprisal(*np.array([[a], [a + b], [a + c]]), a + b + c + d)[0]
        if p_value > min_p_value:
            assert actual == pytest.approx(-math.log(p_value), abs=1e-4)
        else:
            assert actual > -math.log(min_p_value)


def test_fisher_column_matches_scipy(tmp_path):
    row = count(write_file(tmp_path, "a b\n" * 3 + "a c d e\n")).iloc[0]
    p_value = fisher_exact([[3, 1], [0, 6]], alternative="greater").pvalue
    assert row.fisher == pytest.approx(-math.log(p_value), abs=1e-6)


@pytest.mark.parametrize("max_value", [5, 2**31, 2**62])
def test_group_rows_matches_stable_sort(max_value):
    rng = np.random.default_rng(0)
    columns = rng.choice(rng.integers(0, max_value, 4), (1 if max_value > 2**31 else 4, 500))
    order, segments = group_rows(*columns)
    assert list(order) == list(np.lexsort(columns[::-1]))
    assert list(segments.sizes) == list(np.unique(columns, axis=1, return_counts=True)[1])


@pytest.mark.parametrize("suffix", ["tsv", "csv", "parquet", "xlsx"])
def test_count_to_file_matches_count(suffix, tmp_path):
    path = write_file(tmp_path, format_vertical(make_documents(1)))
    output = tmp_path / f"table.{suffix}"
    summary = count_to_file(path, output, n="2-4", shard_size=500, no_filter=True)
    table = validate_table(count(path, n="2-4", no_filter=True))
    pd.testing.assert_frame_equal(read_table(output), table, check_dtype=False)
    assert summary.rows == len(table)
    assert set(tmp_path.iterdir()) - set(tmp_path.glob("*.counting.json")) == {path, output}


def test_count_to_file_resumes_from_cached_partitions(tmp_path, monkeypatch):
    path = write_file(tmp_path, format_vertical(make_documents(2, 40)))
    output = tmp_path / "table.tsv"
    options = {"shard_size": 5000, "jobs": 1}
    count_to_file(path, tmp_path / "expected.tsv", **options)

    def interrupt_count(stage, completed_count, total):
        if stage == "Counting" and completed_count == total - 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        count_to_file(path, output, progress=interrupt_count, **options)
    assert not output.exists()
    counted_indices = []
    count_partition = PartitionCounter.count_partition

    def record_partition(counter, partitions, index):
        counted_indices.append(index)
        return count_partition(counter, partitions, index)

    # Every shard is cached, so parsing one again would fail.
    monkeypatch.setattr(shard_cache, "encode_block", None)
    monkeypatch.setattr(PartitionCounter, "count_partition", record_partition)
    count_to_file(path, output, **options)
    assert output.read_text() == (tmp_path / "expected.tsv").read_text()
    assert len(counted_indices) == 1


@pytest.mark.parametrize(
    "changed_options", [{"min_freq": 5}, {"n": 3}, {"no_filter": True}, {"patterns": "* NOUN"}]
)
def test_count_to_file_ignores_partitions_cached_with_other_options(changed_options, tmp_path):
    path = write_file(tmp_path, format_vertical(make_documents(2)))
    output = tmp_path / "table.tsv"

    def interrupt_writing(stage, completed_count, total):
        if stage == "Writing":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        count_to_file(path, output, progress=interrupt_writing)
    count_to_file(path, output, **changed_options)
    assert list(read_table(output).ngram) == list(count(path, **changed_options).ngram)


def test_count_to_file_failure_preserves_existing_output(tmp_path):
    path = write_file(tmp_path, format_conllu(make_documents(2, 40)) + "oops\n", "c.conllu")
    output = write_file(tmp_path, "earlier", "table.tsv")
    with pytest.raises(GpmeasuresError, match="does not start with"):
        count_to_file(path, output, shard_size=5000)
    assert sorted(tmp_path.iterdir()) == [path, output]
    assert output.read_text() == "earlier"


def test_count_without_candidates_warns_and_returns_empty_table(tmp_path):
    with pytest.warns(GpmeasuresWarning, match="minimum frequency of 3"):
        table = count(write_file(tmp_path, "one/CD ,/, word/NN"), n="2-4")
    assert table.empty
    assert "f_abcd" in table


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": 6}, "1 to 5 words"),
        ({"n": "two"}, "a length or a range"),
        ({"n": 3, "window": 3}, "`n` must be 2"),
        ({"min_freq": 0}, "at least 1"),
        ({"minfreq": 1}, "did you mean min_freq"),
        ({"language": "xx"}, "unknown language xx"),
        ({"tag_map": {"NN": "THING"}}, "not a Universal tag"),
    ],
)
def test_count_rejects_invalid_options(options, message, tmp_path):
    with pytest.raises(GpmeasuresError, match=message):
        count(write_file(tmp_path, "red tape"), **options)


@pytest.mark.parametrize(
    ("corpus", "tables"),
    [
        ("genia/corpus", "bi tri four"),
        ("croatian/corpus", "bi tri"),
        ("wikipedia/tagged", "bi tri"),
    ],
)
def test_count_matches_reference_tables(corpus, tables, data_directory):
    actual = count(data_directory / f"{corpus}.vrt.xz", n="2-4", counts_only=True).set_index(
        "ngram"
    )
    for name in tables.split():
        expected = read_table((data_directory / corpus).with_name(f"{name}grams.tsv")).set_index(
            "ngram"
        )
        counts = expected.filter(COUNT_COLUMNS)
        assert (actual.loc[expected.index, counts.columns] == counts).all(axis=None)


@pytest.mark.parametrize(("window", "expected"), [(1, True), (3, False)])
def test_nesting_statistics_require_adjacent_words(window, expected, tmp_path):
    path = write_file(tmp_path, "red tape cuts\n" * 3, "corpus.txt")
    assert ("f_longer" in count(path, window=window)) is expected
