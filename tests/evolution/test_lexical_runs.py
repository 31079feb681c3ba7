"""Runs with `lexical`, from evolution to every use of the stored model."""

import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from tables import FAST_SETTINGS, make_synthetic_table

import gpmeasures
from gpmeasures import GpmeasuresError
from gpmeasures.dataset.splits import TEST, VALIDATION
from gpmeasures.evolution.run import fit_terminals
from gpmeasures.evolution.runner import create_run
from gpmeasures.measures.scoring import score_rows
from gpmeasures.pipelines.ranker import Ranker

SAMPLES = Path(__file__).parents[2] / "samples"
DICTIONARY = SAMPLES / "beekeeping-dictionary.tsv"
SETTINGS = FAST_SETTINGS | {"lexical": True, "generations": 2, "runs": 1}


def make_table(row_count=300, length=2, seed=0):
    """Return a table whose labels depend only on the first word's suffix."""
    table = make_synthetic_table(row_count, length, seed)
    suffixes = np.where(table.label == 1, "ology", "ingly")
    words = table.ngram.str.partition(" ")
    return table.assign(ngram=words[0] + suffixes + " " + words[2])


def create_result(table, **settings):
    return create_run(table, gpmeasures.Settings(lexical=True, **settings)).outcome()


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("lexical") / "run"


@pytest.fixture(scope="module")
def lexical_run(directory):
    return gpmeasures.evolve(make_table(1000), output=directory, **SETTINGS)


def test_saved_run_ranks_unseen_words(lexical_run, directory):
    table = make_table(100, seed=1)
    table["ngram"] = "new" + table.ngram
    scores = gpmeasures.score(table, lexical_run)
    assert scores[table.label == 1].min() > scores[table.label == 0].max()
    assert gpmeasures.score(table, directory).equals(scores)


def test_test_labels_do_not_affect_run(lexical_run):
    rows = lexical_run.rows
    is_test = rows.run_split == TEST
    assert is_test.any()
    run = gpmeasures.evolve(rows.assign(label=rows.label.mask(is_test, 1 - rows.label)), **SETTINGS)
    assert run.formula == lexical_run.formula
    assert run.rows.drop(columns="label").equals(rows.drop(columns="label"))


def test_fold_values_ignore_test_labels_of_fold():
    result = create_result(make_table())
    split = result.splits[2]
    rows = result.rows
    flipped = rows.assign(label=rows.label.mask(rows[split] == TEST, 1 - rows.label))
    refitted = gpmeasures.Run(result.settings, fit_terminals(flipped, result.settings)).outcome()
    for name in result.splits:
        before, after = (item.get_split_rows(name).label_similarity for item in (result, refitted))
        assert before.equals(after) == (name == split)


def test_values_ignore_row_order_and_input_column():
    table = make_table()
    shuffled = table.assign(label_similarity=table.label).sample(frac=1, random_state=0)
    assert create_result(shuffled).rows.equals(create_result(table).rows)


def test_run_without_lexical_drops_input_column():
    rows = make_table().assign(label_similarity=1.0)
    result = create_run(rows, gpmeasures.Settings()).outcome()
    assert "label_similarity" not in result.get_split_rows()
    assert result.add_fitted_terminals(rows) is rows
    assert result.find_similar_accepted(rows[:2], 3) == [[], []]


def test_model_fits_ratings():
    table = make_table()
    rows = create_result(table.assign(rating=table.pop("label") * 4.0 + 1)).get_split_rows()
    assert rows.label_similarity.corr(rows.rating) > 0.9


def test_model_fits_linked_groups():
    table = make_table().assign(group=np.arange(300) // 5)
    rows = create_result(table, objective="top1").get_split_rows()
    assert rows.label_similarity.corr(rows.label) > 0.9


def test_each_length_has_separate_model():
    table = pd.concat([make_table(1000), make_table(length=3)], ignore_index=True)
    run = create_run(table, gpmeasures.Settings(lexical=True))
    expected = create_result(make_table(length=3))
    values = run.outcome(3).add_fitted_terminals(expected.rows).label_similarity
    assert values.equals(expected.add_fitted_terminals(expected.rows).label_similarity)


def test_find_similar_accepted_excludes_test_and_rejected_rows(lexical_run):
    result = lexical_run.outcome()
    is_test = result.has_role(TEST)
    accepted = set(result.rows.ngram[~is_test & (result.rows.label == 1)])
    for ngrams in result.find_similar_accepted(result.rows[is_test][:20], 3):
        assert len(accepted.intersection(ngrams)) == 3


def test_extract_replaces_input_column(lexical_run):
    result = lexical_run.outcome()
    test_rows = result.get_split_rows()[result.has_role(TEST)]
    ranked = gpmeasures.extract(test_rows.assign(label_similarity=9.0), lexical_run)
    expected = test_rows.set_index("ngram").label_similarity[ranked.ngram]
    assert ranked.label_similarity.tolist() == pytest.approx(expected.tolist())


def test_extract_scores_corpus(lexical_run, tmp_path):
    path = tmp_path / "corpus.conllu"
    sentence = "1\t{0}\t{0}\tNOUN\t_\t_\t0\troot\t_\t_\n2\tend\tend\tNOUN\t_\t_\t1\tdep\t_\t_\n\n"
    path.write_text((sentence.format("amazingly") + sentence.format("zoology")) * 5)
    ranked = gpmeasures.extract(path, lexical_run)
    assert ranked.ngram.tolist() == ["zoology end", "amazingly end"]


def test_translate_uses_lexical_model(cli):
    cli(
        *("compounds", "--dictionary", DICTIONARY, "--corpus", SAMPLES / "beekeeping.txt"),
        *("--gold", SAMPLES / "beekeeping-compounds.tsv", "-o", "compounds.tsv", "--jobs=1"),
    )
    run = gpmeasures.evolve("compounds.tsv", test=False, **SETTINGS)
    ((split_id, selection),) = run.selections.items()
    selected = replace(selection.selected, text="label_similarity")
    run.selections[split_id] = replace(selection, selected=selected)
    best = gpmeasures.translate("svermcelle", DICTIONARY, index="compounds.index", measure=run)
    expected = run.outcome().add_fitted_terminals(pd.DataFrame({"ngram": best.translation}))
    assert best.score.tolist() == pytest.approx(expected.label_similarity.tolist())
    assert best.score.abs().min() > 0


def test_resume_matches_uninterrupted_run(tmp_path):
    table, settings = make_table(), SETTINGS | {"test": False}
    gpmeasures.evolve(table, output=tmp_path, **settings | {"generations": 1})
    resumed = gpmeasures.evolve(table, output=tmp_path, resume=True, **settings)
    assert resumed.selections == gpmeasures.evolve(table, **settings).selections


def test_load_run_rejects_missing_model(lexical_run, tmp_path):
    gpmeasures.save_run(lexical_run, tmp_path)
    rows = lexical_run.rows.drop(columns="label_similarity_coefficient")
    rows.to_parquet(tmp_path / "rows.parquet")
    with pytest.raises(GpmeasuresError, match="damaged"):
        gpmeasures.load_run(tmp_path)


def test_formula_text_requires_run():
    table = make_table().assign(label_similarity=1.0)
    with pytest.raises(GpmeasuresError, match="pass that run"):
        gpmeasures.score(table, "pmi + label_similarity")


def test_score_requires_ngram_column(lexical_run):
    with pytest.raises(GpmeasuresError, match="ngram is missing"):
        gpmeasures.score(make_table().drop(columns="ngram"), lexical_run)


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"preset": "paper"}, "paper"), ({"terminals": ["label_similarity"]}, "replaces")],
)
def test_evolve_rejects_conflicting_settings(settings, message):
    with pytest.raises(GpmeasuresError, match=message):
        gpmeasures.evolve(make_table().assign(label_similarity=1.0), lexical=True, **settings)


def test_sweep_varies_lexical(tmp_path):
    settings = SETTINGS | {"lexical": {"choose": [False, True]}}
    plan = {"runs": 4, "balanced": 15, "settings": settings}
    results = gpmeasures.sweep(plan, make_table(), output=tmp_path).results
    assert results.lexical.nunique() == 2
    assert results.formula.str.contains("label_similarity").tolist() == results.lexical.tolist()
    assert gpmeasures.sweep(plan, make_table(), output=tmp_path).results.equals(results)
    run = gpmeasures.load_run(tmp_path / "runs" / str(results.run[results.lexical].iloc[0]))
    test_rows = run.rows[run.rows.run_split == TEST]
    values = run.outcome().add_fitted_terminals(test_rows).label_similarity
    assert values.tolist() == pytest.approx(test_rows.label_similarity.tolist())


def test_estimator_uses_out_of_fold_cutoff_and_pickles():
    table, unseen = make_table(), make_table(seed=1)
    labels = table.pop("label")
    estimator = clone(gpmeasures.EvolvedMeasure(**SETTINGS)).fit(table, labels)
    result = estimator.run_.outcome()
    validation_rows = result.get_split_rows()[result.has_role(VALIDATION)]
    reader = Ranker.from_measure(estimator.run_).terminals
    assert estimator.cutoff_ in score_rows([estimator.formula_], validation_rows, reader)
    restored = pickle.loads(pickle.dumps(estimator))
    assert np.array_equal(restored.decision_function(unseen), estimator.decision_function(unseen))
    with pytest.raises(GpmeasuresError, match="ngram is missing"):
        estimator.fit(table.drop(columns="ngram"), labels)


def test_ranker_expands_named_measures():
    assert "f_ab" in Ranker.from_measure("2 * pmi").list_terminals(2)
