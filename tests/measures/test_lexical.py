"""The model of `label_similarity`, against scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from embedding_models import generate_topic_vectors, write_embedding_model
from scipy.sparse import hstack
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score

from gpmeasures.dataset.labels import compute_cluster_ids
from gpmeasures.errors import GpmeasuresError
from gpmeasures.measures.lexical import (
    EMBEDDING_RIDGE_PENALTY,
    FOLD_COUNT,
    RIDGE_PENALTY,
    LexicalModel,
    assign_folds,
    cross_fit_splits,
)


@pytest.fixture(scope="module")
def rows(sample):
    return sample.sample(1500, random_state=0).reset_index(drop=True)


def cross_fit(rows, targets, is_test, embedding_model=None):
    targets = np.asarray(targets, float)
    cluster_ids = compute_cluster_ids(rows)
    return cross_fit_splits(rows.ngram, targets, cluster_ids, {"": is_test}, embedding_model)[""]


def compute_reference_features(ngrams):
    analyze = TfidfVectorizer(analyzer="char", ngram_range=(3, 5)).build_analyzer()
    vectorizer = TfidfVectorizer(analyzer=lambda word: analyze(f" {word} ") + [f" {word} "] * 2)
    words = ngrams.str.casefold().str.split(" ")
    return hstack([vectorizer.fit_transform(words.str[index]) for index in (0, -1)], format="csr")


def fit_reference(features, targets, penalty=RIDGE_PENALTY):
    model = Ridge(alpha=penalty, fit_intercept=False, tol=1e-10)
    return model.fit(features, targets - targets.mean())


@pytest.mark.parametrize("column", ["label", "f_abc"])
def test_cross_fit_matches_sklearn_ridge(rows, column):
    targets = np.log1p(rows[column].to_numpy(float))
    features = compute_reference_features(rows.ngram)
    fit = cross_fit(rows, targets, np.zeros(len(rows), bool))

    in_sample = LexicalModel(rows.ngram, fit.coefficients).predict(rows.ngram)
    assert in_sample == pytest.approx(fit_reference(features, targets).predict(features), abs=1e-4)
    fold_ids = assign_folds(compute_cluster_ids(rows))
    for fold in range(FOLD_COUNT):
        mask = fold_ids == fold
        expected = fit_reference(features[~mask], targets[~mask]).predict(features[mask])
        assert fit.values[mask] == pytest.approx(expected, abs=1e-4)


def test_model_reproduces_test_values(rows):
    is_test = compute_cluster_ids(rows) % 5 == 0
    fit = cross_fit(rows, rows.label, is_test)
    model = LexicalModel(rows.ngram[~is_test], fit.coefficients[~is_test])
    assert model.predict(rows.ngram[is_test]) == pytest.approx(fit.values[is_test], abs=1e-12)


def test_out_of_fold_value_ignores_labels_of_cluster(rows):
    cluster_ids = compute_cluster_ids(rows)
    mask = cluster_ids == np.bincount(cluster_ids).argmax()
    no_rows = np.zeros(len(rows), bool)
    before = cross_fit(rows, rows.label, no_rows).values
    after = cross_fit(rows, rows.label.mask(mask, 1 - rows.label), no_rows).values
    assert np.array_equal(before[mask], after[mask])
    assert not np.array_equal(before[~mask], after[~mask])


def test_shuffled_labels_are_not_predicted(rows):
    is_test = compute_cluster_ids(rows) % 3 == 0
    generator = np.random.default_rng(0)
    areas = []
    for _ in range(20):
        labels = generator.permutation(rows.label)
        values = cross_fit(rows, labels, is_test).values
        areas.append([roc_auc_score(labels[mask], values[mask]) for mask in (is_test, ~is_test)])
    assert np.mean(areas, axis=0) == pytest.approx([0.5, 0.5], abs=0.025)


def test_true_labels_are_predicted(sample):
    is_test = compute_cluster_ids(sample) % 3 == 0
    values = cross_fit(sample, sample.label, is_test).values
    assert roc_auc_score(sample.label[is_test], values[is_test]) > 0.6


def test_assign_folds_balances_sizes():
    cluster_ids = np.repeat(np.arange(17), [4, *[1] * 16])
    assert np.bincount(assign_folds(cluster_ids)).tolist() == [4] * FOLD_COUNT


def test_predict_ignores_case_and_unknown_words():
    model = LexicalModel(pd.Series(["red cell", "of the"]), np.array([1.0, -1.0]))
    values = model.predict(pd.Series(["RED Cell", "red cell", "日本 語", "", None], dtype="str"))
    assert values == pytest.approx([2, 2, 0, 0, 0])


def test_find_nearest_orders_masked_ngrams():
    ngrams = pd.Series(["red cell", "white cells", "white cell", "of the", "red cell"])
    model = LexicalModel(ngrams, np.zeros(len(ngrams)))
    mask = np.array([True, True, False, True, True])
    queries = pd.Series(["white cell", "zzz zzz"])
    assert model.find_nearest(queries, mask, 5) == [["white cells", "red cell"], []]
    assert model.find_nearest(queries, mask, 1) == [["white cells"], []]


@pytest.mark.parametrize("lengths", [[1], [2], [5], [1, 2, 3, 4, 5]])
def test_embedding_features_match_sklearn_ridge(tmp_path, lengths):
    generator = np.random.default_rng(0)
    vectors = {f"word{index}": generator.normal(size=8) for index in range(60)}
    model_name = write_embedding_model(tmp_path, vectors)
    word_lists = [generator.choice(list(vectors), n) for n in generator.choice(lengths, 200)]
    ngrams = pd.Series([" ".join(words).title() for words in word_lists])
    targets = generator.random(len(ngrams))

    def compute_mean_vector(words):
        unit_vectors = [vectors[word] / np.linalg.norm(vectors[word]) for word in words]
        return np.mean(unit_vectors or [np.zeros(8)], axis=0)

    embeddings = [
        np.hstack([compute_mean_vector(part) for part in (words[:1], words[1:-1], words[-1:])])
        for words in word_lists
    ]
    features = np.hstack([compute_reference_features(ngrams).toarray(), embeddings])
    cluster_ids = np.arange(len(ngrams))
    test_masks = {"": np.zeros(len(ngrams), bool)}
    fit = cross_fit_splits(ngrams, targets, cluster_ids, test_masks, model_name)[""]

    model = LexicalModel(ngrams, fit.coefficients, model_name)
    expected = fit_reference(features, targets, EMBEDDING_RIDGE_PENALTY).predict(features)
    assert model.predict(ngrams) == pytest.approx(expected, abs=1e-4)
    assert model.predict(ngrams[7:8]) == model.predict(ngrams)[7]
    assert model.predict(ngrams[:0]).shape == (0,)
    mask = assign_folds(cluster_ids) == 0
    reference = fit_reference(features[~mask], targets[~mask], EMBEDDING_RIDGE_PENALTY)
    assert fit.values[mask] == pytest.approx(reference.predict(features[mask]), abs=1e-4)


def test_embeddings_generalize_to_words_with_no_shared_substring(tmp_path):
    vectors = generate_topic_vectors(["heart", "lung"], ["pony", "saddle"])
    model_name = write_embedding_model(tmp_path, vectors)
    ngrams, coefficients = pd.Series(["heart", "pony"]), np.array([1.0, -1.0])
    queries = pd.Series(["lung", "saddle", "unknown", None], dtype="str")
    assert not LexicalModel(ngrams, coefficients).predict(queries).any()
    model = LexicalModel(ngrams, coefficients, model_name)
    assert np.sign(model.predict(queries)).tolist() == [1, -1, 0, 0]
    assert model.find_nearest(queries, np.ones(2, bool), 1) == [["heart"], ["pony"], [], []]


def test_a_changed_embedding_model_is_an_error(rows, tmp_path):
    words = sorted(set(" ".join(rows.ngram).lower().split()))
    original, changed = (
        write_embedding_model(tmp_path / str(step), generate_topic_vectors(words[::step], noise=1))
        for step in (1, -1)
    )
    targets = rows.label.to_numpy(float)
    coefficients = cross_fit(rows, targets, np.zeros(len(rows), bool), original).coefficients
    LexicalModel(rows.ngram, coefficients, original).check_embeddings_unchanged(targets)
    with pytest.raises(GpmeasuresError, match="has changed since the run was evolved"):
        LexicalModel(rows.ngram, coefficients, changed).check_embeddings_unchanged(targets)
