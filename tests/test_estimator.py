import pickle
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError
from sklearn.metrics import brier_score_loss, f1_score
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    TunedThresholdClassifierCV,
    cross_val_score,
    cross_validate,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import estimator_checks_generator
from tables import compute_count_ratio, make_synthetic_table

from gpmeasures import EvolvedMeasure, GpmeasuresError, GpmeasuresWarning, Settings, score

pytestmark = pytest.mark.filterwarnings("ignore:left out, since they never occur")

QUICK = {"population": 100, "generations": 6, "runs": 2, "sum_steps": 0}
TABLE = make_synthetic_table(600, rule=compute_count_ratio)
X, Y = TABLE.drop(columns="label"), TABLE.label
HAS_ZERO_COUNT = (Y == 0) & (X.index % 30 == 0)
X_WITH_ZERO_COUNTS = X.assign(f_ab=X.f_ab.mask(HAS_ZERO_COUNT, 0))


@pytest.fixture(scope="module")
def model():
    return EvolvedMeasure(**QUICK).fit(X_WITH_ZERO_COUNTS, Y)


@pytest.mark.parametrize("scoring", [None, "f1", "average_precision"])
def test_estimator_supports_cross_val_score(scoring):
    scores = cross_val_score(
        EvolvedMeasure(**QUICK), X, Y, cv=3, scoring=scoring, error_score="raise"
    )
    assert scores.min() > 0.9


def test_estimator_supports_grid_search_on_counts_only():
    search = GridSearchCV(EvolvedMeasure(**QUICK), {"operators": [["+"], ["/"]]}, cv=2)
    search.set_params(
        estimator__classic_seeds=False, estimator__sum_steps=200, estimator__generations=10
    )
    search.fit(X[["f_a", "f_b", "f_ab", "N"]], Y)
    assert search.best_params_ == {"operators": ["/"]}


def test_predict_returns_original_classes_after_pickling():
    class_names = np.where(Y, "term", "other")
    model = pickle.loads(pickle.dumps(EvolvedMeasure(**QUICK).fit(X, class_names)))
    assert (model.predict(X) == class_names).mean() > 0.95
    assert model.formula_ == model.run_.formula
    with pytest.raises(NotFittedError):
        clone(model).predict(X)


def test_estimator_accepts_all_settings():
    settings = {field.name for field in fields(Settings)} - {"test", "folds"}
    assert EvolvedMeasure().get_params().keys() == settings | {"jobs"}


def test_fit_rejects_arrays_and_multiclass_targets():
    with pytest.raises(GpmeasuresError, match="DataFrame"):
        EvolvedMeasure().fit(X.to_numpy(), Y)
    with pytest.raises(GpmeasuresError, match="two classes"):
        EvolvedMeasure().fit(X, X.index % 3)


def test_zero_counts_do_not_degrade_threshold_tuning(sample):
    table, labels = sample.filter(regex="^(ngram|N|f_[abc]+|pos_.)$"), sample.label
    table.loc[labels[labels == 0].index[::40], "f_abc"] = 0
    estimator = EvolvedMeasure(population=100, generations=10, sum_steps=15, runs=1)
    tuned = TunedThresholdClassifierCV(estimator, scoring="f1", cv=3).fit(table, labels)
    untuned_f1 = f1_score(labels, tuned.estimator_.predict(table))
    assert untuned_f1 > 0.25
    assert f1_score(labels, tuned.predict(table)) > 0.8 * untuned_f1


def test_zero_counts_do_not_degrade_pipeline_calibration():
    calibrated = CalibratedClassifierCV(EvolvedMeasure(**QUICK), cv=2)
    pipeline = make_pipeline(FunctionTransformer(), calibrated).fit(X_WITH_ZERO_COUNTS, Y)
    # A constant prediction has a loss of 0.21.
    assert brier_score_loss(Y, pipeline.predict_proba(X_WITH_ZERO_COUNTS)[:, 1]) < 0.12


def test_decision_function_is_positive_from_cutoff(model):
    scores = score(X, model.run_)
    decisions = model.decision_function(X)
    assert (scores == model.cutoff_).any()
    np.testing.assert_allclose(decisions + model.cutoff_, scores, atol=1e-9)
    np.testing.assert_array_equal(decisions > 0, scores >= model.cutoff_)
    np.testing.assert_array_equal(decisions > 0, model.predict(X))


def test_missing_score_is_constant_below_minimum_score(model):
    decisions = model.decision_function(X_WITH_ZERO_COUNTS)
    (imputed,) = set(decisions[HAS_ZERO_COUNT])
    other_decisions = decisions[~HAS_ZERO_COUNT]
    assert (
        other_decisions.min() - 0.02 * np.ptp(other_decisions)
        < imputed
        < min(0, other_decisions.min())
    )
    assert model.decision_function(X_WITH_ZERO_COUNTS[HAS_ZERO_COUNT][:1]).tolist() == [imputed]


def test_columns_are_matched_by_name(model):
    assert model.n_features_in_ == X.shape[1]
    assert list(model.feature_names_in_) == list(X)
    expected = model.predict(X)
    np.testing.assert_array_equal(model.predict(TABLE.iloc[:, ::-1]), expected)
    with pytest.warns(GpmeasuresWarning, match="passed to fit: ngram"):
        np.testing.assert_array_equal(model.predict(X.drop(columns="ngram")), expected)
    with pytest.raises(GpmeasuresError, match="f_b is missing"):
        model.predict(X.drop(columns="f_b"))
    with pytest.raises(GpmeasuresError, match="DataFrame, not ndarray"):
        model.predict(X.to_numpy())


def test_fit_receives_groups_through_metadata_routing():
    groups = np.arange(len(X)) // 30
    with config_context(enable_metadata_routing=True):
        estimator = EvolvedMeasure(**QUICK).set_fit_request(groups=True)
        result = cross_validate(
            estimator, X, Y, cv=GroupKFold(2), params={"groups": groups}, return_estimator=True
        )
    for fitted_estimator in result["estimator"]:
        # Each of the 10 training groups lies in exactly one split.
        assert fitted_estimator.run_.rows.groupby("group").run_split.nunique().tolist() == [1] * 10


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": Y[1:]}, r"y has shape \(599,\), but X has 600 rows"),
        ({"y": Y, "groups": [1, 2]}, r"groups has shape \(2,\)"),
        ({"y": ["term", None] * 300}, "contains NaN or None"),
        ({"y": np.array(["term", 0] * 300, object)}, "y is invalid"),
    ],
)
def test_invalid_fit_arguments_are_reported(arguments, message):
    with pytest.raises(GpmeasuresError, match=message):
        EvolvedMeasure(**QUICK).fit(X, **arguments)


def test_setstate_fills_missing_attributes(model):
    state = dict(model.__getstate__())
    for name in ("split_seed", "_missing_score", "n_features_in_", "feature_names_in_"):
        del state[name]
    restored = EvolvedMeasure.__new__(EvolvedMeasure)
    restored.__setstate__(state)
    assert restored.get_params() == model.get_params()
    np.testing.assert_array_equal(
        restored.decision_function(X_WITH_ZERO_COUNTS), model.decision_function(X_WITH_ZERO_COUNTS)
    )


def build_count_table(array):
    """Map the first and last column of `array` monotonically to `f_a` and `f_b`."""
    counts = (1e6 * np.exp(np.arcsinh(np.asarray(array, float)) / 2)).astype(int)
    return pd.DataFrame({"f_a": counts[:, 0], "f_b": counts[:, -1], "f_ab": 1, "N": 10**12})


class ArrayAdapter(EvolvedMeasure):
    """An estimator that converts the arrays of scikit-learn's checks to count tables."""

    def fit(self, X, y):
        # Some checks pass fewer rows than the 20 that evolution requires.
        table = pd.concat([build_count_table(X)] * 3, ignore_index=True)
        target = None if y is None else np.concatenate([np.asarray(y)] * 3)
        self.array_width_ = np.asarray(X).shape[1]
        return super().fit(table, target, groups=table.index)

    def decision_function(self, X):
        # check_classifiers_train requires this error, besides the properties that it is run for.
        if hasattr(self, "array_width_") and np.asarray(X).shape[1] != self.array_width_:
            raise ValueError("X has a different column count than in fit")
        return super().decision_function(build_count_table(X))


INAPPLICABLE_CHECKS = {
    "X must be a data frame, so array validation would test only the adapter": [
        "check_complex_data",
        "check_dtype_object",
        "check_estimator_sparse_array",
        "check_estimator_sparse_matrix",
        "check_estimator_sparse_tag",
        "check_estimators_empty_data_messages",
        "check_estimators_nan_inf",
        "check_fit1d",
        "check_fit2d_predict1d",
    ],
    "columns are matched by name, not by count; see test_columns_are_matched_by_name": [
        "check_n_features_in_after_fitting",
    ],
    "the adapter changes the column count; see test_columns_are_matched_by_name": [
        "check_n_features_in",
    ],
}
ESTIMATOR_CHECKS = [
    pytest.param(estimator, check, id=check.func.__name__)
    for estimator, check in estimator_checks_generator(
        ArrayAdapter(
            **QUICK | {"population": 30, "generations": 2, "runs": 1, "classic_seeds": False}
        )
    )
    if not any(check.func.__name__ in names for names in INAPPLICABLE_CHECKS.values())
]


@pytest.mark.parametrize(("estimator", "check"), ESTIMATOR_CHECKS)
def test_scikit_learn_estimator_check(estimator, check):
    check(estimator)
