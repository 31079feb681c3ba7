import logging
import math
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from corpora import write_file
from embedding_models import generate_topic_vectors, write_embedding_model
from scipy.stats import poisson
from tables import FAST_SETTINGS

import gpmeasures
from gpmeasures import GpmeasuresError, count, extract, read_table, score
from gpmeasures.measures.termhood import TERMHOOD_MEASURES
from gpmeasures.pipelines import count as count_module

ROOT = Path(__file__).parents[2]
CORPUS = ROOT / "samples" / "beekeeping.txt"
TERMS = ROOT / "samples" / "beekeeping-terms.txt"


@pytest.fixture(scope="module")
def candidates():
    return count(CORPUS, language="en", n="1-5", min_freq=1, lexicon=TERMS)


@pytest.fixture(scope="module")
def ranking():
    return extract(CORPUS, language="en", keep_all=True)


def test_glossary_is_one_list_cut_at_the_threshold(ranking, cli):
    result = cli("extract", CORPUS, "--language", "en", "-o", "glossary.xlsx")
    assert "The minimum frequency is 1" in result.stderr
    glossary = pd.read_excel("glossary.xlsx", engine="openpyxl")
    assert list(glossary) == ["ngram", "surface", "variants", "frequency", "score", "example"]
    expected = ranking[ranking["score"] >= TERMHOOD_MEASURES["termhood"].threshold]
    assert 0 < len(glossary) < len(ranking) / 4
    assert glossary["ngram"].tolist() == expected["ngram"].tolist()
    assert glossary["score"].is_monotonic_decreasing
    assert glossary["ngram"].str.count(" ").nunique() > 1


def test_row_has_every_written_form(tmp_path):
    path = write_file(tmp_path, "We saw the wind turbines.\n" * 2 + "It is a wind turbine.\n")
    row = extract(path, language="en", keep_all=True).set_index("ngram").loc["wind turbine"]
    assert row[["surface", "frequency"]].tolist() == ["wind turbine", 3]
    assert row["variants"] == "wind turbines | wind turbine"
    assert row["example"] == "It is a wind turbine."


def test_top_overrides_the_threshold(ranking):
    top = len(ranking) // 2
    pd.testing.assert_frame_equal(extract(CORPUS, language="en", top=top), ranking[:top])


def test_table_gives_the_same_ranking_as_its_corpus(candidates, ranking):
    assert extract(candidates, keep_all=True)["ngram"].tolist() == ranking["ngram"].tolist()
    assert extract(CORPUS, "termhood", language="en")["score"].equals(ranking["score"])


def test_termhood_beats_classic_measures_on_an_unseen_domain(candidates):
    # PMI is undefined for single words.
    rows = candidates[candidates["f_ab"].notna()]
    precisions = {
        name: gpmeasures.average_precision(score(rows, name), rows["label"])
        for name in ("termhood", "frequency", "weirdness", "pmi")
    }
    assert max(precisions, key=precisions.get) == "termhood"


@pytest.mark.parametrize(("token_count", "expected"), [(100_000, 1), (1_000, 3), (100, 8)])
def test_minimum_frequency_follows_corpus_size(token_count, expected, tmp_path, monkeypatch):
    monkeypatch.setattr(count_module, "_MIN_FREQ_TOKEN_COUNT", token_count)
    words = [f"word{letter}" for index, letter in enumerate("abcdefghij", 1) for _ in range(index)]
    path = write_file(tmp_path, "\n".join(words) + "\n" + "the " * 7000)
    assert extract(path, language="en", keep_all=True)["frequency"].min() == expected
    assert extract(path, language="en", keep_all=True, min_freq=2)["frequency"].min() == 2


def test_language_without_frequencies_gets_corpus_measure(caplog):
    with caplog.at_level(logging.INFO, "gpmeasures"):
        glossary = extract(CORPUS, language="gl", top=20)
    assert "no general-language frequencies for gl" in caplog.text
    expected = extract(CORPUS, "termhood-corpus", language="gl", top=20)
    assert glossary["score"].equals(expected["score"])
    with_reference = extract(CORPUS, language="gl", reference=ROOT / "docs/methods.md", top=20)
    assert not with_reference["score"].equals(glossary["score"])


def test_tagged_corpus_needs_no_language(tmp_path):
    path = write_file(tmp_path, "the/DET rotor/NOUN blade/NOUN turns/VERB\n" * 3)
    assert set(extract(path, keep_all=True)["ngram"]) == {"rotor", "blade", "rotor blade"}


def test_embeddings_select_their_measure(tmp_path):
    model = write_embedding_model(tmp_path / "model", generate_topic_vectors(["bee"], ["time"]))
    options = {"language": "en", "embedding_model": model, "top": 20}
    expected = extract(CORPUS, "termhood-embeddings", **options)
    assert extract(CORPUS, **options)["score"].equals(expected["score"])


def test_run_reuses_its_reference_corpus(tmp_path):
    reference = write_file(tmp_path, "the bee and the hive and the bee\n")
    options = {"language": "en", "min_freq": 1, "lexicon": TERMS}
    table = count(CORPUS, reference=reference, **options)
    table = table.assign(label=(table["zipf_max"] > 5).astype(int))
    run = gpmeasures.evolve(table, **FAST_SETTINGS)
    assert np.allclose(extract(CORPUS, run)["score"], np.sort(score(table, run))[::-1])


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (CORPUS, {}, "needs its `language`"),
        (CORPUS, {"language": "en", "keep_all": True, "top": 3}, "`keep_all`"),
        (CORPUS, {"measure": "pmi", "keep_all": True}, "`keep_all`"),
        (gpmeasures.sample_table(), {}, "lacks the statistics of termhood"),
    ],
)
def test_invalid_glossary_request_names_the_remedy(source, options, message):
    with pytest.raises(GpmeasuresError, match=message):
        extract(source, **options)


def test_glossary_opens_as_table_and_as_list(cli):
    cli("extract", CORPUS, "--language", "en", "--top", "30", "-o", "glossary.xlsx")
    glossary = read_table("glossary.xlsx")
    recounted = count(CORPUS, language="en", labels="glossary.xlsx")
    assert score(recounted, "termhood").tolist() == pytest.approx(glossary["score"].tolist())


def test_keyness_measures_match_their_definitions():
    # 40 per million in the corpus, against 10 and 100 per million in general language.
    table = pd.DataFrame({"ngram": ["a", "b"], "f_a": 80, "N": 2_000_000, "zipf_whole": [4.0, 5.0]})
    assert score(table, "weirdness").tolist() == pytest.approx([4, 0.4])
    assert score(table, "simple-maths").tolist() == pytest.approx([41 / 11, 41 / 101])
    deviances = [
        math.copysign(2 * (poisson.logpmf(80, 80) - poisson.logpmf(80, expected)), 80 - expected)
        for expected in (20, 200)
    ]
    assert score(table, "log-likelihood-keyness").tolist() == pytest.approx(deviances)


@pytest.mark.parametrize("name", TERMHOOD_MEASURES)
def test_built_in_formula_is_short_and_documented(name):
    measure = TERMHOOD_MEASURES[name]
    assert gpmeasures.parse(measure.text).size <= 50
    text = " ".join((ROOT / "docs/termhood.md").read_text("utf-8").split())
    assert f"{name} = {measure.text}" in text
    assert f"threshold {measure.threshold:g}" in text


def test_explanation_lists_the_terms_of_termhood(candidates):
    explanation = gpmeasures.explain("termhood", candidates, "brood", "sugar syrup")
    for candidate in explanation.candidates:
        assert len(candidate.terms) > 10
        assert sum(candidate.contributions) == pytest.approx(candidate.score)
    assert explanation.is_comparable


def test_glossary_as_training_table_names_the_remedy(ranking):
    with pytest.raises(GpmeasuresError, match="count its corpus with the glossary"):
        gpmeasures.evolve(ranking.assign(label=np.arange(len(ranking)) % 2))


def test_termbase_omits_forms_that_differ_only_in_case(tmp_path):
    path = write_file(
        tmp_path, "WIND TURBINES\n" + "We saw wind turbines and a wind turbine.\n" * 2
    )
    table = extract(path, language="en", n=2, keep_all=True)
    assert "WIND TURBINES" in table["variants"][0]
    gpmeasures.write_table(table, tmp_path / "terms.tbx")
    terms = [term.text for term in ElementTree.parse(tmp_path / "terms.tbx").iter("term")]
    assert terms[:3] == ["wind turbine", "wind turbines", "saw wind"]


def test_glossary_is_replaced_unless_it_was_edited(cli):
    command = ("extract", CORPUS, "--language", "en", "-o", "glossary.tsv")
    cli(*command, "--top", "300")
    cli(*command)
    header, _, *lines = Path("glossary.tsv").read_text("utf-8").splitlines(keepends=True)
    Path("glossary.tsv").write_text(edited := "".join([header, *lines]), "utf-8")
    assert "--overwrite" in cli(*command, code=1).output
    assert Path("glossary.tsv").read_text("utf-8") == edited
    cli(*command, "--overwrite")
    cli("count", CORPUS, "-o", "glossary.tsv")
    cli("count", CORPUS, "-o", "glossary.tsv", "--min-freq", "2")


def test_other_inputs_inside_corpus_directory_are_not_counted(tmp_path):
    write_file(tmp_path, "wind turbine\n")
    lexicon = write_file(tmp_path, "wind turbine\nrotor blade\n", "terms.txt")
    reference = write_file(tmp_path, "the cat and the cat\n", "general/news.txt").parent
    table = count(tmp_path, min_freq=1, lexicon=lexicon, reference=reference)
    assert table[["ngram", "f_ab"]].to_numpy().tolist() == [["wind turbine", 1]]
    assert "rotor" not in gpmeasures.mark([tmp_path], lexicon)
