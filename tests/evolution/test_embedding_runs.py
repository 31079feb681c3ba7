"""Runs with `embeddings`, on words that share a topic but no spelling."""

from string import ascii_lowercase

import numpy as np
import pandas as pd
import pytest
from embedding_models import generate_topic_vectors, write_embedding_model
from sklearn.metrics import roc_auc_score
from tables import FAST_SETTINGS, make_synthetic_table

import gpmeasures
from gpmeasures import GpmeasuresError
from gpmeasures.evolution.runner import create_run

SETTINGS = FAST_SETTINGS | {"generations": 1, "runs": 1}
WORDS = np.array(
    ["".join(row) for row in np.random.default_rng(0).choice(list(ascii_lowercase), (1600, 8))]
).reshape(2, -1)


def make_table(length=2, offset=0, row_count=200):
    """Return a table whose label is the topic of the last word. No last word is repeated."""
    table = make_synthetic_table(row_count, length, offset)
    labels = np.random.default_rng(offset).permutation(table.label)
    last_words = WORDS[labels, offset + np.arange(row_count)]
    return table.assign(ngram=["x " * (length - 1) + word for word in last_words], label=labels)


@pytest.fixture
def model_name(tmp_path):
    return write_embedding_model(tmp_path / "model", generate_topic_vectors(*WORDS.tolist()))


def test_embeddings_imply_lexical_and_the_default_model():
    settings = gpmeasures.Settings(embeddings=True)
    assert settings.lexical
    assert settings.embedding_model == "minishlab/potion-multilingual-128M"
    assert gpmeasures.Settings(lexical=True).embedding_model is None


def test_saved_run_reuses_its_model_from_another_directory(cli, model_name, tmp_path, monkeypatch):
    gpmeasures.write_table(make_table(), "labelled.tsv")
    options = ["--generations", 1, "--no-test", "--jobs", 1, "--embedding-model", "model"]
    cli("evolve", "labelled.tsv", "-o", "run", *options)
    cli("evolve", "-o", "run", "--resume", "--embeddings")
    monkeypatch.chdir(tmp_path / "run")
    assert gpmeasures.load_run(".").settings.embedding_model == model_name
    unseen = make_table(offset=400)
    assert roc_auc_score(unseen.label, gpmeasures.score(unseen, tmp_path / "run")) > 0.99

    with pytest.raises(GpmeasuresError, match="neither a directory"):
        gpmeasures.evolve(unseen, embedding_model=tmp_path / "absent")


def test_joint_run_fits_one_model_to_all_lengths(model_name):
    lengths = (1, 2, 5)
    table = pd.concat([make_table(length, 200 * index) for index, length in enumerate(lengths)])
    settings = gpmeasures.Settings(joint=True, embedding_model=model_name)
    result = create_run(table, settings).outcome()
    for length in lengths:
        rows = result.add_fitted_terminals(make_table(length, 600))
        assert roc_auc_score(rows.label, rows.label_similarity) > 0.99


def test_estimator_and_sweep_use_the_model(model_name, tmp_path):
    table, unseen = make_table(), make_table(offset=400)
    estimator = gpmeasures.EvolvedMeasure(**SETTINGS, embedding_model=model_name)
    estimator.fit(table.drop(columns="label"), table.label)
    with pytest.raises(GpmeasuresError, match="ngram"):
        estimator.fit(table.drop(columns=["label", "ngram"]), table.label)
    plan = {"runs": 1, "balanced": 10, "settings": SETTINGS | {"embedding_model": model_name}}
    gpmeasures.sweep(plan, table, output=tmp_path / "sweep")
    for run in (estimator.run_, tmp_path / "sweep" / "runs" / "1"):
        assert roc_auc_score(unseen.label, gpmeasures.score(unseen, run)) > 0.9
