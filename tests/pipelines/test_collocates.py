import math
from collections import Counter

import pytest
from corpora import format_vertical, make_documents, write_file
from scipy.stats import hypergeom

import gpmeasures
from gpmeasures import GpmeasuresError, GpmeasuresWarning, collocates
from gpmeasures.dataset.validation import validate_table


def count_span_tokens(sentences, node, left, right):
    """Return the number of nodes, of their tokens, and the counts of the words in their spans."""
    node_count, node_token_count, counts = 0, 0, Counter()
    for words in sentences:
        starts = [start for start in range(len(words)) if words[start : start + len(node)] == node]
        inside = {start + offset for start in starts for offset in range(len(node))}
        near = {start + offset for start in starts for offset in range(-left, len(node) + right)}
        counts.update(word for index, word in enumerate(words) if index in near - inside)
        node_count += len(starts)
        node_token_count += len(inside)
    return node_count, node_token_count, counts


@pytest.mark.parametrize(("left", "right"), [(5, 5), (0, 1), (2, 0), (50, 50)])
@pytest.mark.parametrize("node", ["tape", "null", "tape tape"])
@pytest.mark.parametrize("seed", range(2))
def test_counts_and_log_dice_equal_brute_force(seed, node, left, right, tmp_path):
    documents = make_documents(seed)
    sentences = [[token.lemma.lower() for token in tokens] for text in documents for tokens in text]
    frequencies = Counter(word for words in sentences for word in words)
    node_count, node_token_count, counts = count_span_tokens(sentences, node.split(), left, right)
    path = write_file(tmp_path, format_vertical(documents), "c.vrt")
    table = collocates(path, node, left=left, right=right, min_freq=1, no_filter=True)
    validate_table(table)
    assert sorted(table["collocate"]) == sorted(counts)
    assert table["score"].is_monotonic_decreasing
    for row in table.itertuples():
        joint_count, word_count = min(counts[row.collocate], node_count), frequencies[row.collocate]
        assert (row.f_a, row.f_b, row.f_ab) == (node_count, word_count, joint_count)
        log_dice = 14 + math.log2(2 * joint_count / (node_count + word_count))
        assert row.score == pytest.approx(log_dice)
        expected_count = counts.total() * word_count / (frequencies.total() - node_token_count)
        sample_size = round(node_count * word_count / expected_count)
        assert abs(row.N - max(sample_size, node_count + word_count - joint_count)) <= 1


def test_statistics_of_adjacent_collocates_equal_those_of_count(tmp_path):
    path = write_file(tmp_path, format_vertical(make_documents(0)), "c.vrt")
    names = ["documents", "left_entropy", "right_stop", "forms", "first_before_nominal"]
    names += ["followers", "predecessors", "last_letters"]
    table = collocates(path, "red", " + ".join([*names, "fisher"]), left=0, right=1, min_freq=1)
    expected = gpmeasures.count(path, min_freq=1, no_filter=True).set_index("ngram")
    assert sorted(table["collocate"]) == ["null", "tape", "very", "čađa"]
    columns = [*names, "pos_a", "pos_b", "f_a", "f_b", "f_ab"]
    assert table[columns].to_numpy().tolist() == (
        expected.loc[table["ngram"], columns].to_numpy().tolist()
    )
    surprisals = -hypergeom.logsf(table["f_ab"] - 1, table["N"], table["f_a"], table["f_b"])
    assert list(table["fisher"]) == pytest.approx(surprisals, abs=1e-5)


def test_filters_and_top_select_rows(tmp_path):
    path = write_file(tmp_path, "The red tapes, 12 of them\n" * 3 + "Old tape\n" * 2)
    assert list(collocates(path, "tape", language="en")["ngram"]) == ["tape red"]
    options = {"language": "en", "min_freq": 2}
    assert list(collocates(path, "tape", "frequency", **options)["score"]) == [3, 2]
    assert list(collocates(path, "tape", top=1, **options)["collocate"]) == ["red"]
    assert list(collocates(path, "tape", exact=True, **options)["collocate"]) == ["old"]
    assert list(collocates(path, "tape", stop_words=["red"], **options)["collocate"]) == ["old"]


def test_run_reuses_its_counting_options(tmp_path):
    path = write_file(tmp_path, format_vertical(make_documents(1, 20)), "c.vrt")
    rows = gpmeasures.count(path, window=2, no_filter=True, lemmas={"null": "nil"}, min_freq=1)
    rows["label"] = (rows["f_ab"] > rows["f_ab"].median()).astype(int)
    run = gpmeasures.evolve(rows, generations=2, population=10, jobs=1)
    table = collocates(path, "tape", run)
    assert "nil" in set(table["collocate"])
    assert list(table["score"]) == pytest.approx(list(gpmeasures.score(table, run)))


@pytest.mark.parametrize("text", ["tape", "red\tADJ\tred\ntape\tNOUN\ttape\n"])
def test_no_frequent_collocate_warns(text, tmp_path):
    with pytest.warns(GpmeasuresWarning, match="no collocate of tape"):
        assert collocates(write_file(tmp_path, text), "tape", "fisher * left_entropy").empty


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"node": "absent"}, "absent does not occur"),
        ({"left": 0, "right": 0}, "cannot both be 0"),
        ({"left": -1}, "left"),
        ({"measure": "pmi - nested"}, "reads nested, defined for adjacent words only"),
        ({"measure": "sim_add"}, "reads sim_add"),
        ({"measure": "documents", "node": "red tape"}, "of one word only"),
        ({"measure": "left_nominal"}, "from a tagged corpus"),
        ({"window": 2}, "unknown option window"),
    ],
)
def test_invalid_arguments_raise(arguments, message, tmp_path):
    with pytest.raises(GpmeasuresError, match=message):
        collocates(write_file(tmp_path, "red tape\n" * 3), **{"node": "tape"} | arguments)
