import random
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from corpora import format_vertical, make_documents, write_file
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cosine

from gpmeasures import (
    GpmeasuresError,
    GpmeasuresWarning,
    compositionality,
    count,
    extract,
    load_space,
)
from gpmeasures.dataset.terminal_specs import SEMANTIC_TERMINALS
from gpmeasures.semantics import cooccurrence
from gpmeasures.semantics.options import REDUCTIONS

pytestmark = pytest.mark.filterwarnings("ignore::gpmeasures.GpmeasuresWarning")

TOPICS = {
    "drink": "glass bottle grape cellar taste vineyard cork dinner",
    "colour": "paint bright shade blue green yellow dye pale",
    "sticky": "glue roll scissors parcel adhesive strip wrap box",
    "office": "permit form official delay ministry rule licence clerk",
}
PHRASE_TOPICS = {
    "red wine": ["drink", "colour"],
    "red tape": ["office"],
    "wine": ["drink"],
    "red": ["colour"],
    "tape": ["sticky"],
    "bureaucracy": ["office"],
}
EXPRESSIONS = ["red wine", "red tape"]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    generator = random.Random(0)
    texts = []
    for phrase, topics in list(PHRASE_TOPICS.items()) * 40:
        words = generator.choices(" ".join(map(TOPICS.get, topics)).split(), k=8)
        texts.append(" ".join([*words[:4], "the", phrase, "of", *words[4:]]) + ".\n")
    return write_file(tmp_path_factory.mktemp("corpus"), "\n".join(texts))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"preset": "thesis"},
        {"contexts": "document", "dimensions": 10},
        *({"weight": weight} for weight in ("pmi", "local-mi", "tf-idf")),
        *({"reduction": reduction} for reduction in REDUCTIONS[1:]),
        {"reduction": "none", "similarity": "dice"},
    ],
    ids=str,
)
def test_compositional_phrase_scores_above_idiom(corpus, options):
    wine, tape = compositionality(corpus, EXPRESSIONS, language="en", **options).itertuples()
    assert wine.sim_add > tape.sim_add + 0.3
    assert wine.overlap > tape.overlap
    assert wine.rank_last < tape.rank_last
    assert (wine.f_ab, wine.f_a) == (40, 120)


def compute_reference_vectors(corpus, phrase, contexts, span):
    """Return the context counts of `phrase`, and of each of its words outside the phrase."""
    vectors = [Counter() for _ in range(len(phrase) + 1)]
    for sentence in (sentence for document in corpus for sentence in document):
        words = [token[2].lower() for token in sentence]
        is_content = [word in ("red", "tape", "čađa", "null", "very") for word in words]
        is_counted = is_content if contexts == "nearest" else [True] * len(words)
        starts = [i for i in range(len(words)) if words[i : i + len(phrase)] == phrase]
        phrase_positions = {start + slot for start in starts for slot in range(len(phrase))}
        occurrences = [(0, start, start + len(phrase)) for start in starts] + [
            (slot, i, i + 1)
            for slot, word in enumerate(phrase, 1)
            for i in range(len(words))
            if words[i] == word and i not in phrase_positions
        ]
        for row, first, stop in occurrences:
            window = [i for i in range(first) if is_counted[i]][-span:]
            window += [i for i in range(stop, len(words)) if is_counted[i]][:span]
            vectors[row].update(words[i] for i in window if is_content[i])
    return pd.DataFrame(vectors).fillna(0).to_numpy(float)


@settings(max_examples=12)
@given(st.integers(0, 1000), st.sampled_from(["nearest", "window"]), st.integers(1, 6))
def test_composition_models_equal_reference_implementation(tmp_path_factory, seed, contexts, span):
    texts = make_documents(seed, 12)
    path = write_file(tmp_path_factory.mktemp("c"), format_vertical(texts), "corpus.vrt")
    options = {"contexts": contexts, "span": span, "weight": "none", "reduction": "none"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cooccurrence, "_CHUNK_SIZE", 97)
        (row,) = compositionality(
            path, ["red tape"], min_freq=1, dilation=3, **options
        ).itertuples()
    p, u, v = compute_reference_vectors(texts, ["red", "tape"], contexts, span)
    alpha = (1 - cosine(p, u)) / (2 - cosine(p, u) - cosine(p, v))
    for name, vector in {
        "sim_add": u + v,
        "sim_unit": u / np.linalg.norm(u) + v / np.linalg.norm(v),
        "sim_mult": u * v,
        "sim_adaptive": alpha * u + (1 - alpha) * v,
        "sim_dilation": (u @ u) * v + 2 * (u @ v) * u,
        "sim_first": u,
        "sim_last": v,
    }.items():
        assert getattr(row, name) == pytest.approx(1 - cosine(p, vector), abs=2e-5)
    for similarity, expected in {
        "dice": 2 * np.minimum(p, u).sum() / (p + u).sum(),
        "jaccard": np.minimum(p, u).sum() / np.maximum(p, u).sum(),
    }.items():
        table = compositionality(path, ["red tape"], min_freq=1, similarity=similarity, **options)
        assert table.sim_first[0] == pytest.approx(expected, abs=2e-5)


def test_full_rank_svd_preserves_word_cosines(corpus, tmp_path):
    for reduction in ("svd", "none"):
        compositionality(corpus, EXPRESSIONS, reduction=reduction, save_space=tmp_path / reduction)
    reduced, baseline = (
        load_space(tmp_path / name).neighbours("wine", 99) for name in ("svd", "none")
    )
    merged = reduced.merge(baseline, on="neighbour").query("not neighbour.str.contains(' ')")
    assert merged.cosine_x.tolist() == pytest.approx(merged.cosine_y.tolist(), abs=1e-4)


def test_absent_or_rare_expression_warns_and_has_no_terminals(corpus):
    listed = pd.DataFrame(
        {"ngram": ["Red Wines", "blue moon", "red tape"], "rating": ["4,5", "1", "2"]}
    )
    with pytest.warns(GpmeasuresWarning) as records:
        table = compositionality(corpus, listed, language="en", min_freq=41)
    assert "count is 0: blue moon" in str(records[0].message)
    assert "fewer than 41 times" in str(records[1].message)
    assert "red wine" in str(records[1].message)
    assert table[list(SEMANTIC_TERMINALS)].isna().all(axis=None)
    assert table.rating.tolist() == [4.5, 1, 2]
    assert table.f_ab.tolist() == [40, 0, 40]
    assert compositionality(corpus, ["blue moon"]).sim_add.isna().all()


@pytest.fixture
def command(corpus, tmp_path):
    labels_path = write_file(tmp_path, "\n".join(EXPRESSIONS), "red.txt")
    return ("compositionality", corpus, "--language", "en", "--labels", labels_path)


def test_saved_space_reproduces_table(command, cli):
    assert cli(*command, "--save-space", "s").stdout == cli(*command, "--space", "s").stdout


def test_saved_space_rejects_build_options(command, cli):
    cli(*command, "--save-space", "s")
    result = cli(*command, "--space", "s", "--dimensions", 5, code=1)
    assert "--dimensions cannot be changed in a saved --space" in result.stderr


def test_neighbours_command_lemmatizes_entry_and_suggests_spelling(command, cli):
    cli(*command, "--save-space", "s")
    expected = {"bureaucracy", *TOPICS["office"].split()}
    lines = cli("neighbours", "s", "Red Tapes", "--top", len(expected)).stdout.splitlines()
    assert {line.split("\t")[1] for line in lines[1:]} == expected
    assert "did you mean bottle" in cli("neighbours", "s", "botle", code=1).stderr


def test_save_space_does_not_overwrite_other_file(command, cli, tmp_path):
    notes_path = write_file(tmp_path, "notes", "notes.txt")
    assert "is no space" in cli(*command, "--save-space", notes_path, code=1).stderr
    assert notes_path.read_text() == "notes"


def test_count_adds_terminals_for_all_lengths(corpus):
    table = count(corpus, language="en", n="2-4", semantic=True)
    assert table[list(SEMANTIC_TERMINALS)].notna().all(axis=None)
    assert table.f_abcd.notna().any()
    baseline = count(corpus, language="en", n="2-4")
    pd.testing.assert_frame_equal(table.drop(columns=list(SEMANTIC_TERMINALS)), baseline)
    ranked = extract(corpus, "additive", language="en").ngram.tolist()
    assert ranked.index("red wine") < ranked.index("red tape")


def test_additive_model_excludes_inner_stop_word(tmp_path):
    text = "bill of rights law court\n\nbill money\n\nrights law\n\ncup of tea\n\n" * 3
    options = {"language": "en", "weight": "none", "reduction": "none"}
    table = compositionality(write_file(tmp_path, text), ["bill of rights"], **options)
    assert table.sim_add[0] == pytest.approx(1 - cosine([1, 1, 0], [1, 0, 1]), abs=1e-4)


def test_dependency_pair_counts_overlapping_windows_once(tmp_path):
    def format_sentence(*tokens):
        rows = (
            f"{i}\t{word}\t{word}\t{tag}\t_\t_\t{head}\t{label}\t_\t_\n"
            for i, (word, tag, head, label) in enumerate(map(str.split, tokens), 1)
        )
        return "# newdoc\n" + "".join(rows) + "\n"

    text = (
        format_sentence(
            "man NOUN 2 nsubj", "kick VERB 0 root", "old ADJ 4 amod", "bucket NOUN 2 obj"
        )
        + format_sentence("kick VERB 0 root", "bucket NOUN 1 obj", "today ADV 1 advmod")
        + format_sentence("kick VERB 0 root", "old ADJ 3 amod", "ball NOUN 1 obj")
    )
    options = {"min_freq": 1, "weight": "none", "reduction": "none"}
    listed = ["kick bucket", "kick old ball", "kick man"]
    table = compositionality(write_file(tmp_path, text, "c.conllu"), listed, **options)
    assert table.f_ab.tolist() == [2, 2, 1]
    assert table.f_abc[1] == 1
    single_row = compositionality(tmp_path / "c.conllu", listed[:1], **options)
    assert single_row.sim_first[0] == pytest.approx(
        1 - cosine([1, 1, 1, 0], [0, 1, 0, 1]), abs=1e-4
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"similarity": "dice"}, "no negative cell"),
        ({"weight": "entropy"}, "`weight` must be one of"),
        ({"dimensions": 0}, "from 1 to"),
        ({"dimension": 5}, "did you mean dimensions"),
        ({"contexts": "document", "document_per_file": True}, "need more documents"),
        ({"space": "absent"}, "there is no space"),
    ],
)
def test_invalid_option_is_rejected(corpus, options, message):
    with pytest.raises(GpmeasuresError, match=message):
        compositionality(corpus, EXPRESSIONS, **options)
