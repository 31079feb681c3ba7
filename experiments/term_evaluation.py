"""Evaluation of term rankers on left-out ACTER corpora, in a module that workers can import."""

from collections.abc import Callable, Sequence
from pathlib import Path
from unittest import mock

import numpy as np
import wordfreq
from acter import (
    DOMAINS,
    LANGUAGES,
    Corpus,
    build_training_table,
    evolve_measure,
    fit_threshold,
    list_corpora,
    load_corpus,
    replace_measures,
    split_variants,
)
from peer_environment import PEER_SCRIPTS, run_peer_python
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import gpmeasures
from gpmeasures.dataset.schema import compute_ngram_lengths
from gpmeasures.dataset.terminal_specs import CONTEXT_STATISTICS
from gpmeasures.measures.termhood import CORPUS_TERMHOOD, EMBEDDING_TERMHOOD, TERMHOOD

REGRESSION, TREES = "logistic regression", "boosted trees"
#: The list lengths among which YAKE's is chosen. Its scores do not transfer between texts.
_KEYWORD_COUNTS = range(250, 10_001, 250)


def split_corpora(data: Path, test_domain: str) -> tuple[list[Corpus], list[Corpus]]:
    """Return the corpora of the other domains, and those of `test_domain`."""
    training_domains = [domain for domain in DOMAINS if domain != test_domain]
    return list_corpora(data, training_domains), list_corpora(data, [test_domain])


def evaluate_glossary(corpus: Corpus, measure_name: str) -> float:
    """Return the F1 of `extract` with no measure, under options that select `measure_name`."""
    available_languages = {} if measure_name == CORPUS_TERMHOOD else wordfreq.available_languages()
    with mock.patch("wordfreq.available_languages", return_value=available_languages):
        glossary = gpmeasures.extract(
            corpus.directory / "texts",
            language=corpus.language,
            embeddings=measure_name == EMBEDDING_TERMHOOD,
        )
    return corpus.compute_f1(split_variants(glossary))


def evaluate_evolved(data: Path, test_domain: str, measure_name: str) -> list[list[float]]:
    """Return the F1 by language, with wordfreq's default lists and with its small ones."""
    training_corpora, test_corpora = split_corpora(data, test_domain)
    small_lists = wordfreq.available_languages("small")
    with replace_measures({measure_name: evolve_measure(training_corpora, measure_name)}):
        results = [[evaluate_glossary(corpus, measure_name) for corpus in test_corpora]]
        if measure_name == TERMHOOD:
            with mock.patch("wordfreq.available_languages", return_value=small_lists):
                results.append([evaluate_glossary(corpus, measure_name) for corpus in test_corpora])
    return results


def evaluate_unseen_language(data: Path, test_domain: str) -> list[float]:
    """Return the F1 by language of a measure that has seen neither the domain nor the language."""
    training_corpora, test_corpora = split_corpora(data, test_domain)
    results = []
    for corpus in test_corpora:
        others = [other for other in training_corpora if other.language != corpus.language]
        with replace_measures({TERMHOOD: evolve_measure(others, TERMHOOD)}):
            results.append(evaluate_glossary(corpus, TERMHOOD))
    return results


def evaluate_classic(data: Path, test_domain: str, name: str) -> list[float]:
    """Return the F1 by language of a classic measure, at the training corpora's threshold."""
    return _evaluate_scores(
        *split_corpora(data, test_domain),
        lambda corpus: gpmeasures.score(corpus.table, name).to_numpy(),
    )


def evaluate_model(data: Path, test_domain: str, model_name: str, measure_name: str) -> list[float]:
    """Return the F1 by language of a model with the terminals of `measure_name`."""
    training_corpora, test_corpora = split_corpora(data, test_domain)

    def build_features(corpora: Sequence[Corpus]) -> np.ndarray:
        table = build_training_table(corpora, measure_name)
        statistics = table.filter(CONTEXT_STATISTICS).to_numpy(float)
        return np.column_stack([statistics, compute_ngram_lengths(table)])

    model = HistGradientBoostingClassifier(random_state=0)
    if model_name == REGRESSION:
        model = make_pipeline(StandardScaler(), LogisticRegression())
    labels = np.concatenate([corpus.table["label"] for corpus in training_corpora])
    model.fit(build_features(training_corpora), labels)
    return _evaluate_scores(
        training_corpora,
        test_corpora,
        lambda corpus: model.decision_function(build_features([corpus])),
    )


def compute_yake_curve(data: Path, language: str, domain: str) -> list[float]:
    """Return the F1 of YAKE's first keywords, for each of `_KEYWORD_COUNTS`."""
    corpus = load_corpus(data, language, domain)
    paths = sorted((corpus.directory / "texts").iterdir())
    keywords = run_peer_python(PEER_SCRIPTS / "keywords.py", language, *paths).lower().splitlines()
    return [corpus.compute_f1(keywords[:count]) for count in _KEYWORD_COUNTS]


def select_yake_results(curves: np.ndarray) -> np.ndarray:
    """Return the F1 (domains × languages) at the length that is best for the other domains."""
    curves = curves.reshape(len(DOMAINS), len(LANGUAGES), -1)
    best_indices = [
        np.delete(curves, index, axis=0).mean(axis=(0, 1)).argmax() for index in range(len(DOMAINS))
    ]
    return np.array([curves[index, :, best] for index, best in enumerate(best_indices)])


def _evaluate_scores(
    training_corpora: Sequence[Corpus],
    test_corpora: Sequence[Corpus],
    compute_scores: Callable[[Corpus], np.ndarray],
) -> list[float]:
    threshold = fit_threshold(training_corpora, list(map(compute_scores, training_corpora)))
    return [
        corpus.compute_f1_curve(compute_scores(corpus), np.array([threshold]))[0]
        for corpus in test_corpora
    ]
