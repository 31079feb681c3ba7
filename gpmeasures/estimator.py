"""Evolution as a scikit-learn classifier."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import assert_all_finite, check_is_fitted, column_or_1d, validate_data

from gpmeasures.array_types import FloatArray, IntArray
from gpmeasures.dataset import cells
from gpmeasures.dataset.labels import get_labels
from gpmeasures.dataset.schema import compute_ngram_lengths, get_count_column_name
from gpmeasures.dataset.splits import VALIDATION
from gpmeasures.dataset.terminals import require_columns
from gpmeasures.dataset.validation import validate_table
from gpmeasures.errors import GpmeasuresError, format_truncated_list, warn
from gpmeasures.evolution.problem import make_terminal_reader
from gpmeasures.evolution.runner import evolve
from gpmeasures.metrics.classification import PrecisionRecallCurve
from gpmeasures.pipelines.extract import score
from gpmeasures.pipelines.ranker import Ranker

#: How far below the lowest score a missing score is imputed, as a fraction of the score range.
_MISSING_SCORE_MARGIN = 0.01


class EvolvedMeasure(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A binary classifier that evolves a formula on a data frame of n-grams.

    The n-grams must have one length, unless `joint` is true.
    The parameters are those of `Settings`; None selects the preset's value. `fit` sets
    `formula_`, `run_`, and `cutoff_`, the lowest score that is predicted as positive.
    Columns are matched by name, so their order and any additional columns have no effect.
    """

    def __init__(
        self,
        *,
        preset: str = "default",
        seed: int = 0,
        split_seed: int = 0,
        objective: str | None = None,
        population: int | None = None,
        generations: int | None = None,
        patience: int | None = None,
        max_size: int | None = None,
        runs: int | None = None,
        parsimony: float | None = None,
        precision_weight: float | None = None,
        mutation_rate: float | None = None,
        operators: Sequence[str] | None = None,
        classic_seeds: bool | None = None,
        seed_formulas: Sequence[str] | None = None,
        counts_only: bool | None = None,
        embeddings: bool | None = None,
        embedding_model: str | None = None,
        lexical: bool | None = None,
        joint: bool | None = None,
        sum_steps: int | None = None,
        terminals: Sequence[str] | None = None,
        stop_words: Sequence[str] | None = None,
        validation_share: float | None = None,
        jobs: int = 1,
    ) -> None:
        # scikit-learn reads the parameters from the signature, and requires them unmodified.
        parameters = dict(locals())
        for name in parameters.keys() - {"self"}:
            setattr(self, name, parameters[name])

    def fit(self, X: pd.DataFrame, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Evolve a formula. The validation split is by `groups`, or by default by last word."""
        table = validate_table(X)
        classes, labels = _encode_target(y)
        for name, values in (("y", labels), ("groups", groups)):
            if values is not None and np.shape(values)[:1] != (len(table),):
                raise GpmeasuresError(
                    f"{name} has shape {np.shape(values)}, but X has {len(table):,} rows"
                )
        row_lengths = compute_ngram_lengths(table)
        lengths = np.unique(row_lengths).tolist()
        if len(lengths) > 1 and not self.get_params()["joint"]:
            raise GpmeasuresError(
                f"X must have n-grams of one length, not {format_truncated_list(lengths)}, "
                "unless `joint` is true"
            )
        table["label"] = labels
        if groups is not None:
            table["group"] = np.asarray(groups)
        if any(map(self.get_params().get, ("lexical", "embeddings", "embedding_model"))):
            require_columns(table, ["ngram"])
        elif "ngram" not in table:
            table["ngram"] = _make_placeholder_ngrams(table, row_lengths)
        options = {name: value for name, value in self.get_params().items() if value is not None}
        options.setdefault("objective", "f1")
        self.run_ = evolve(table, test=False, **options)
        validate_data(self, X, skip_check_array=True)
        self.classes_ = classes
        self.formula_ = self.run_.formula
        self._fit_score_limits()
        return self

    def _fit_score_limits(self) -> None:
        """Set `cutoff_`, and the value imputed for a missing score, from the rows of `run_`."""
        length_result = self.run_.outcome()
        # The run's lexical model would give its own training rows optimistic scores.
        ranker = Ranker(self.run_.formula, make_terminal_reader(self.run_.settings))
        scores = ranker.compute_scores(length_result.get_split_rows())
        finite_scores = scores[np.isfinite(scores)]
        minimum, maximum = (
            (finite_scores.min(), finite_scores.max()) if finite_scores.size else (0, 0)
        )
        margin = _MISSING_SCORE_MARGIN * (maximum - minimum or abs(minimum) or 1)
        self._missing_score = float(np.nextafter(minimum - margin, -np.inf))
        is_validation = length_result.has_role(VALIDATION)
        curve = PrecisionRecallCurve.from_scores(
            scores[is_validation], get_labels(length_result.rows[is_validation])
        )
        self.cutoff_ = float(max(curve.best_cutoff, minimum))

    def decision_function(self, X: pd.DataFrame) -> FloatArray:
        """Return each row's score minus `cutoff_`, which is > 0 for the positive class.

        A row with no score gets a negative constant, just below the lowest value seen in `fit`.
        """
        check_is_fitted(self, "run_")
        if not isinstance(X, pd.DataFrame):
            raise GpmeasuresError(f"X must be a pandas DataFrame, not {type(X).__name__}")
        # This raises an error for a missing column that the formula requires.
        scores = cells.convert_to_floats(score(X, self.run_).fillna(self._missing_score))
        if missing := [name for name in getattr(self, "feature_names_in_", ()) if name not in X]:
            warn(f"X lacks columns that were passed to fit: {format_truncated_list(missing)}")
        # The preceding float, so that a score equal to cutoff_ gives a positive value.
        threshold: float = np.nextafter(self.cutoff_, -np.inf)
        return scores - threshold

    def predict(self, X: pd.DataFrame) -> NDArray[Any]:
        is_positive = self.decision_function(X) > 0
        return np.asarray(self.classes_[is_positive.astype(int)])

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Also load pickles that predate some parameters, or `_missing_score`."""
        defaults = type(self)().get_params() | {"split_seed": state["seed"]}
        super().__setstate__(defaults | state)
        if "run_" in state and "_missing_score" not in state:
            self._fit_score_limits()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.string = True
        return tags


def _make_placeholder_ngrams(table: pd.DataFrame, row_lengths: IntArray) -> list[str]:
    """Return distinct n-grams that end in the last word's count, which identifies that word."""
    counts = np.zeros(len(table), np.int64)
    for length in np.unique(row_lengths).tolist():
        column = get_count_column_name(length - 1, length)
        require_columns(table, [column])
        counts[row_lengths == length] = table[column][row_lengths == length]
    return [f"{row} {count}" for row, count in enumerate(counts.tolist())]


def _encode_target(y: ArrayLike) -> tuple[NDArray[Any], IntArray]:
    """Return the two sorted classes of `y`, and each row's index into them."""
    # scikit-learn's estimator checks match parts of these messages.
    if y is None:
        raise GpmeasuresError("fit requires y to be passed, but the target y is None")
    try:
        target = column_or_1d(y, warn=True)
        if pd.isna(target).any():
            raise ValueError("it contains NaN or None")
        classes, labels = np.unique(target, return_inverse=True)
        assert_all_finite(classes, input_name="y")
    except (TypeError, ValueError) as error:
        raise GpmeasuresError(f"y is invalid: {str(error).splitlines()[0]}") from None
    if len(classes) != 2:
        raise GpmeasuresError(
            "Only binary classification is supported. y must have two classes, but is "
            f"{type_of_target(classes.tolist())} with {len(classes):,} class(es): "
            f"{format_truncated_list(classes)}"
        )
    return classes, labels
