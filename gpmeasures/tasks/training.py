"""The base classes for what the search needs from a task: its row layout and its loss."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

lazy import numpy as np

lazy from gpmeasures.array_types import FloatArray, IntArray, RealArray

# `dataclass` resolves the names in field annotations, but does not evaluate a type alias.
type _LazyFloats = FloatArray
type _LazyIntegers = IntArray


class Prior(NamedTuple):
    """The programs that are expected to rank well before any label is seen."""

    #: The components of a ranking for any kind of label, each with its weight.
    generic: Sequence[tuple[bytes, float]]
    #: A built-in termhood measure, which replaces that ranking as far as the labels support it.
    termhood: bytes | None = None
    #: The lowest score of `termhood` that a row of a glossary has.
    termhood_threshold: float = 0.0


@dataclass(frozen=True)
class CorpusData(ABC):
    """The annotated rows of one corpus, laid out for the metric kernels."""

    corpus_id: int
    #: The terminal values, as (terminals × rows).
    columns: _LazyFloats
    #: The label or rating of each row.
    targets: _LazyFloats
    group_ids: _LazyIntegers
    #: The factor that makes a subsample's metrics estimate those of all rows; see the subclasses.
    weight: float = 1.0

    @property
    def row_count(self) -> int:
        return len(self.targets)

    @property
    def rows_per_case(self) -> int:
        """The number of rows that are as informative as one independent labelled row."""
        return 1

    @property
    @abstractmethod
    def effective_sample_size(self) -> int:
        """The sample size that limits learning; for binary labels, the minority class count."""

    @abstractmethod
    def compute_metrics(self, scores: FloatArray) -> FloatArray:
        """Return (formulas × search metrics) for NaN-free `scores`, which may be overwritten."""

    @abstractmethod
    def sample_rows(self, row_count: int, generator: np.random.Generator) -> Self:
        """Return a random subsample of about `row_count` rows, fewer than `self.row_count`."""

    def arrange_rows(self) -> Self:
        """Return the rows in the order that the other methods require."""
        return self

    def select_rows(self, indices: IntArray, weight: float = 1.0) -> Self:
        columns = self.columns.take(indices, axis=1)
        targets, group_ids = self.targets[indices], self.group_ids[indices]
        return type(self)(self.corpus_id, columns, targets, group_ids, weight)

    def append_rows(self, other: CorpusData) -> Self:
        """Return the rows of both objects, arranged."""
        return replace(
            self,
            columns=np.hstack([self.columns, other.columns]),
            targets=np.append(self.targets, other.targets),
            group_ids=np.append(self.group_ids, other.group_ids),
        ).arrange_rows()


class Loss(ABC):
    """The likelihood of the targets given a score per row, to which term weights are fitted.

    `corpora` may be a subsample; `effective_sample_size` is that of all training rows.
    """

    #: Larger tables are subsampled.
    max_row_count = 16_000
    #: The precision of the Gaussian prior on each weight, for terms of unit variance.
    ridge = 3.0
    #: The effective sample size required per node of a mutated term, to limit overfitting.
    samples_per_node = 10
    #: Whether the `prior` is used, so that its terminals must be among the columns.
    uses_prior = False

    def __init__(
        self, corpora: Sequence[CorpusData], prior: Prior, effective_sample_size: int
    ) -> None:
        self.columns = np.hstack([corpus.columns for corpus in corpora])
        self.targets = np.concatenate([corpus.targets for corpus in corpora])
        row_counts = [corpus.row_count for corpus in corpora]
        #: The blocks of consecutive rows that have a free intercept each.
        self.block_sizes = np.array(row_counts)
        self.block_starts = np.cumsum(row_counts) - row_counts
        #: The share of the targets that comes from the `prior`.
        self.prior_weight = self.compute_prior_weight(effective_sample_size)
        #: The share that is the annotations themselves. Any remainder is a model fitted to them.
        self.label_weight = 1 - self.prior_weight
        corpus_weights = list(map(self.compute_row_weights, corpora))
        # Every corpus gets the same total weight.
        total = sum(weights.sum() for weights in corpus_weights) / len(corpora)
        self.row_weights = np.concatenate(
            [weights * total / weights.sum() for weights in corpus_weights]
        )

    @staticmethod
    def compute_prior_weight(effective_sample_size: int) -> float:
        """Return the share of the targets that comes from the generic ranking of the `prior`."""
        return 0.0

    @abstractmethod
    def compute_log_likelihood(self, scores: FloatArray) -> FloatArray:
        """Return the log likelihood of `scores`, reduced over their last axis, the rows."""

    @abstractmethod
    def compute_gradient_hessian(self, scores: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the log likelihood's gradient and negated Hessian diagonal in `scores`."""

    def compute_row_weights(self, corpus: CorpusData) -> FloatArray:
        return np.ones(corpus.row_count)

    def compute_block_ratios(self, numerators: RealArray, denominators: RealArray) -> RealArray:
        """Divide the sums over each block of rows. The result broadcasts against `numerators`."""
        totals = np.maximum(np.add.reduceat(denominators, self.block_starts), 1e-20)
        ratios = np.add.reduceat(numerators, self.block_starts, axis=-1) / totals
        return ratios if len(totals) == 1 else np.repeat(ratios, self.block_sizes, axis=-1)
