import json
from math import log
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from gpmeasures import compositionality, load_space
from gpmeasures.semantics.options import SpaceOptions
from gpmeasures.semantics.weighting import apply_weighting, compute_column_weights

DATA_DIRECTORY = Path(__file__).parent / "data"
CORPUS_PATH = DATA_DIRECTORY / "corpus.txt"
EXPRESSIONS = ["red wine", "red tape"]


def test_weighting_schemes_equal_definitions():
    f = np.array([[4, 0, 1], [2, 2, 2], [0, 9, 1]], np.float32)
    p = f / f.sum(axis=1)[:, None]
    counts = sparse.csr_array(f)
    log_p = np.log(np.where(f > 0, p, 1))
    smoothed = f.sum(axis=0) ** 0.75
    pmi = (log_p - np.log(f.sum(axis=0) / f.sum())) * (f > 0)
    for weight, expected in {
        "log-entropy": (1 + (p * log_p).sum(axis=1) / np.log(3))[:, None] * np.log(f + 1),
        "pmi": pmi,
        "local-mi": f * pmi,
        "ppmi": np.maximum(log_p - np.log(smoothed / smoothed.sum()), 0) * (f > 0),
        "tf-idf": f / [6, 11, 4] * np.log([[3 / 2], [3 / 3], [3 / 2]]),
    }.items():
        actual = apply_weighting(
            counts, compute_column_weights(counts, SpaceOptions(weight=weight)), weight
        )
        assert actual.toarray() == pytest.approx(expected, abs=1e-5)


def test_tf_idf_of_new_rows_uses_stored_column_sums():
    counts = sparse.csr_array(np.array([[4, 0, 1, 0], [2, 5, 2, 8]], np.float32))
    new_rows = np.array([[3, 0, 0, 0], [0, 1, 6, 0], [0, 0, 0, 0], [1, 1, 1, 1]], np.float32)
    columns = compute_column_weights(counts, SpaceOptions(weight="tf-idf"))
    actual = apply_weighting(sparse.csr_array(new_rows), columns, "tf-idf").toarray()
    expected = [[3 / 6 * log(4), 0, 0, 0], [0, log(2) / 5, 6 / 3 * log(2), 0], [0] * 4, [0] * 4]
    assert actual == pytest.approx(np.array(expected), abs=1e-6)


def test_version_1_space_keeps_tf_idf_weighting_when_resaved(tmp_path):
    expected = json.loads((DATA_DIRECTORY / "tf-idf-expected.json").read_bytes())
    original_path, copy_path = DATA_DIRECTORY / "tf-idf.space", tmp_path / "copy.space"
    for options in ({"space": original_path, "save_space": copy_path}, {"space": copy_path}):
        table = compositionality(CORPUS_PATH, EXPRESSIONS, **options)
        actual = table.filter(like="sim_").to_dict("records")
        assert actual == [pytest.approx(row, abs=2e-5) for row in expected]
    assert load_space(copy_path).options == SpaceOptions(weight="tf-idf", dimensions=6)


def test_new_space_keeps_tf_idf_weighting_when_loaded(tmp_path):
    space_path = tmp_path / "new.space"
    expected = compositionality(CORPUS_PATH, EXPRESSIONS, weight="tf-idf", save_space=space_path)
    actual = compositionality(CORPUS_PATH, EXPRESSIONS, space=space_path)
    pd.testing.assert_frame_equal(actual, expected)
