"""Measures and tables of the shortest and the longest n-grams: 1-grams and 5-grams."""

import math
from itertools import product
from statistics import fmean, geometric_mean

import numpy as np
import pandas as pd
import pytest
from corpora import write_file

import gpmeasures
from gpmeasures import GpmeasuresError, GpmeasuresWarning, catalogue, count, extract, score
from gpmeasures.dataset.schema import get_count_column_name, list_spans
from gpmeasures.dataset.terminals import TerminalReader
from gpmeasures.formula import parse
from gpmeasures.measures.scoring import score_rows

N = 10_000
#: Distinct counts, each lower than those of the span's parts.
COUNTS = {span: 400 - 23 * index for index, span in enumerate(list_spans(5))}
FIVE_GRAM = pd.DataFrame(
    [{get_count_column_name(*span): value for span, value in COUNTS.items()}]
).assign(N=N, f_longer=6, longer=2)
WORDS = [COUNTS[index, index + 1] for index in range(5)]
BIGRAMS = [COUNTS[index, index + 2] for index in range(4)]
JOINT = COUNTS[0, 5]
TEXT = "red wine\n" * 3 + "wine\n" * 2


def compute_pmi(joint, parts):
    return math.log(joint / N / math.prod(part / N for part in parts))


MEASURES = {
    "pmi": compute_pmi,
    "npmi": lambda joint, parts: (
        compute_pmi(joint, parts) / compute_pmi(joint, [joint] * len(parts))
    ),
    "dice": lambda joint, parts: joint / fmean(parts),
    "geometric-mean": lambda joint, parts: joint / geometric_mean(parts),
    "min-sensitivity": lambda joint, parts: joint / max(parts),
    "t-score": lambda joint, parts: (joint - N * math.prod(p / N for p in parts)) / joint**0.5,
}


def list_splits(*indices):
    return [(JOINT, [COUNTS[0, index], COUNTS[index, 5]]) for index in indices]


#: By pattern: the joint count and the parts' counts of each score that is averaged.
PATTERN_ARGUMENTS = {
    "words": [(JOINT, WORDS)],
    "splits": list_splits(1, 2, 3, 4),
    "ends": list_splits(1, 4),
    "middle": list_splits(2, 3),
    "pairs": [(BIGRAMS[index], WORDS[index : index + 2]) for index in range(4)],
    "overlap": [(JOINT, [COUNTS[0, 4], COUNTS[1, 5]])],
    "bigrams": [(JOINT, BIGRAMS)],
}


@pytest.mark.parametrize("pattern", PATTERN_ARGUMENTS)
def test_five_gram_patterns_match_reference(pattern):
    for name, compute_measure in MEASURES.items():
        expected = fmean(compute_measure(*arguments) for arguments in PATTERN_ARGUMENTS[pattern])
        assert score(FIVE_GRAM, f"{name}:{pattern}")[0] == pytest.approx(expected), name


@pytest.mark.parametrize("flags", list(product([0, 1], repeat=3)))
def test_h_scores_words_around_first_stop_word_run(flags):
    is_stop, expected = [0, *flags, 0], compute_pmi(JOINT, WORDS)
    if any(flags):
        start = is_stop.index(1)
        expected = 4 * compute_pmi(JOINT, [WORDS[start - 1], WORDS[is_stop.index(0, start)]])
    table = FIVE_GRAM.assign(**dict(zip(["stop_b", "stop_c", "stop_d"], flags, strict=True)))
    assert score(table, "H")[0] == pytest.approx(expected)


@pytest.fixture
def mixed_table(tmp_path):
    """The rows red, wine and red wine."""
    return count(write_file(tmp_path, TEXT), n="1-2", stop_words=["the"])


def test_c_value_factor_is_log2_of_length_but_at_least_one(mixed_table):
    assert score(FIVE_GRAM, "c-value")[0] == pytest.approx(math.log2(5) * (JOINT - 6 / 2))
    assert list(score(mixed_table, "c-value")) == [0, 2, 3]


def test_catalogue_lists_only_measures_defined_for_single_words():
    assert list(catalogue(1, ["longer", "f_longer", "fisher"])) == ["frequency", "c-value"]


@pytest.mark.parametrize(
    "measure", ["pmi", "fisher", "max(dice, 1)", "f_a / f_b", "sign(f2)", "if(stop_b, 1, 2)"]
)
def test_multiword_measure_gives_single_words_no_score(measure, tmp_path):
    path = write_file(tmp_path, TEXT)
    ranked = extract(path, measure, n="1-2", stop_words=["the"])
    assert list(ranked.ngram) == ["red wine", "red", "wine"]
    assert list(ranked.score.isna()) == [False, True, True]
    for source in (path, ranked):
        with pytest.raises(GpmeasuresError, match="undefined for single words"):
            extract(source, measure, n=1, stop_words=["the"])


@pytest.mark.parametrize("text", ["if(stop_a, f_b, 1)", "if(stop_a, pmi, 1)", "if(stop_b, 1, 2)"])
def test_branch_does_not_hide_missing_second_word(text, mixed_table):
    scores = score_rows([parse(text)], mixed_table, TerminalReader())[0]
    assert list(np.isfinite(scores)) == [False, False, True]


def test_drop_fragments_drops_nested_single_words(mixed_table):
    assert list(extract(mixed_table, "frequency", drop_fragments=True).ngram) == [
        "wine",
        "red wine",
    ]


@pytest.mark.parametrize("suffix", ["tsv", "xlsx", "parquet"])
def test_length_is_computed_unless_terminals_name_a_column(suffix, mixed_table, tmp_path):
    path = tmp_path / f"table.{suffix}"
    gpmeasures.write_table(mixed_table.assign(length=[3, 4, 8]), path)
    assert list(score(path, "length")) == [1, 1, 2]
    assert list(score(path, "length", terminals=["length"])) == [3, 4, 8]


@pytest.mark.parametrize("name", ["f_e", "F_de", "stop_e", "pos_e", "variants", "Variants"])
def test_user_column_may_have_name_of_optional_standard_column(name):
    table = pd.DataFrame({"ngram": ["a b"], "f_a": 4, "f_b": 5, "f_ab": 2, "N": 50, name: 70.5})
    assert score(table, f"{name} * length", terminals=[name])[0] == 141


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"ngram": ["a b", "c d"]}, "f_ab is missing"),
        ({"ngram": ["a_b", "c_d"], "f_b": 3}, "f_ab is missing"),
        ({"ngram": ["a b", "c d"], "f_b": [3, None], "f_ab": [2, None]}, "f_b is empty"),
    ],
)
def test_incomplete_bigrams_are_not_read_as_single_words(columns, message):
    with pytest.raises(GpmeasuresError, match=message):
        score(pd.DataFrame(columns).assign(f_a=4, N=50), "frequency")


def test_compositionality_skips_single_words(tmp_path):
    path = write_file(tmp_path, "old red wine tastes good\nred cars need wine\n" * 9)
    with pytest.warns(GpmeasuresWarning, match="no compositionality: wine"):
        table = gpmeasures.compositionality(path, ["wine", "red wine"], reduction="none")
    assert list(table.ngram) == ["red wine"]
    with pytest.raises(GpmeasuresError, match="no compositionality"):
        gpmeasures.compositionality(path, ["wine"])


def test_extract_ranks_all_lengths_in_one_list_for_joint_run(tmp_path):
    random = np.random.default_rng(0)
    phrases = [f"a{index} b{index}\nb{index}\n" * random.integers(1, 30) for index in range(40)]
    table = count(write_file(tmp_path, "".join(phrases)), n="1-2", min_freq=1, counts_only=True)
    table["label"] = (score(table, "frequency") > 15).astype(int)
    run = gpmeasures.evolve(table, joint=True, population=20, generations=1, jobs=1)
    ranked = extract(table, run)
    assert list(ranked.score) == sorted(score(table, run), reverse=True)
    assert list(extract(table, run, top=7).ngram) == list(ranked.ngram[:7])
    # Each word a<i> occurs only inside its bigram, which has the same frequency.
    is_fragment = ranked.ngram.str.fullmatch(r"a\d+")
    assert list(extract(table, run, drop_fragments=True).ngram) == list(ranked.ngram[~is_fragment])
    ngrams = extract(table, run, top=60, drop_fragments=True).ngram
    assert len(ngrams) == 60
    assert not {ngram.split()[0] for ngram in ngrams if " " in ngram} & set(ngrams)
