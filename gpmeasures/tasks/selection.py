"""Selection: rank a row with label 1 first in each `group`, such as a compound's translations.

A group is reachable if it has a row with label 1.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

lazy import numpy as np
lazy import pandas as pd

from gpmeasures.errors import GpmeasuresError
from gpmeasures.tasks.base import (
    Objective,
    RankingAnalysis,
    SampleSize,
    Task,
    add_rank_columns,
    sort_label_errors,
)
from gpmeasures.tasks.training import CorpusData, Loss, Prior
lazy from gpmeasures.array_types import BoolArray, FloatArray, IntArray
lazy from gpmeasures.dataset import cells
lazy from gpmeasures.dataset.labels import compute_group_ids, get_labels
lazy from gpmeasures.dataset.terminals import TerminalReader, has_nonempty_column, require_columns
lazy from gpmeasures.formula import Formula
lazy from gpmeasures.measures.definitions import TRANSLATION_DEFINITIONS
lazy from gpmeasures.measures.linear_models import FITTED_MEASURES, fit_conditional_logit
lazy from gpmeasures.metrics.bootstrap import Statistic, compute_sign_test
lazy from gpmeasures.metrics.selection import TOP1, GroupLayout

_FREQUENCY_BANDS = ("least frequent", "middling", "most frequent")
#: Clipping keeps every probability above zero, and so its logarithm finite.
_MIN_LOG_ODDS = -80


class SelectionMetrics(NamedTuple):
    top1: float
    mrr: float


class SelectionData(CorpusData):
    """The rows of the reachable groups. `weight` is the fraction of groups that are reachable."""

    @cached_property
    def layout(self) -> GroupLayout:
        return GroupLayout.from_labels(self.targets > 0, self.group_ids)

    @property
    def effective_sample_size(self) -> int:
        return len(self.layout.positive_counts)

    @property
    def rows_per_case(self) -> int:
        return max(1, self.row_count // self.effective_sample_size // 2)

    def arrange_rows(self) -> Self:
        is_reachable = self.layout.positive_counts > 0
        indices = self.layout.order[np.repeat(is_reachable, self.layout.sizes)]
        return self.select_rows(indices, self.weight * float(np.mean(is_reachable)))

    def append_rows(self, other: CorpusData) -> Self:
        count, other_count = self.effective_sample_size, other.effective_sample_size
        weight = (count + other_count) / (count / self.weight + other_count / other.weight)
        return replace(super().append_rows(other), weight=weight)

    def compute_metrics(self, scores: FloatArray) -> FloatArray:
        top1, _, mrr = np.einsum("mgf->fm", self.layout.compute_metrics(scores))
        scale = self.weight / self.effective_sample_size
        return np.asarray(np.stack([top1, mrr], axis=1) * scale)

    def sample_rows(self, row_count: int, generator: np.random.Generator) -> Self:
        group_count = self.effective_sample_size
        is_sampled = generator.permutation(group_count) <= group_count * row_count // self.row_count
        indices = np.flatnonzero(np.repeat(is_sampled, self.layout.sizes))
        return self.select_rows(indices, self.weight)


class SoftmaxLoss(Loss):
    """The probability that a softmax over each group's scores selects a positive row."""

    max_row_count = 64_000

    def __init__(
        self, corpora: Sequence[CorpusData], prior: Prior, effective_sample_size: int
    ) -> None:
        super().__init__(corpora, prior, effective_sample_size)
        group_ids = np.concatenate([corpus.group_ids for corpus in corpora])
        # A softmax is invariant to an intercept for each group.
        self.block_starts = np.flatnonzero(np.diff(group_ids, prepend=-1))
        self.block_sizes = np.diff(self.block_starts, append=len(group_ids))

    def compute_log_likelihood(self, scores: FloatArray) -> FloatArray:
        positive_mass = self._compute_softmax(scores) * self.targets
        likelihoods = np.add.reduceat(positive_mass, self.block_starts, axis=-1)
        return np.asarray(np.log(likelihoods).sum(axis=-1))

    def compute_gradient_hessian(self, scores: FloatArray) -> tuple[FloatArray, FloatArray]:
        probabilities = self._compute_softmax(scores)
        positive_mass = probabilities * self.targets
        posterior = positive_mass / self._reduce_groups(np.add, positive_mass)
        return posterior - probabilities, probabilities

    def _reduce_groups(self, reduction: np.ufunc, values: FloatArray) -> FloatArray:
        """Reduce the last axis by group, and repeat each result for the rows of its group."""
        return np.repeat(
            reduction.reduceat(values, self.block_starts, axis=-1), self.block_sizes, axis=-1
        )

    def _compute_softmax(self, scores: FloatArray) -> FloatArray:
        odds = np.exp(np.maximum(scores - self._reduce_groups(np.maximum, scores), _MIN_LOG_ODDS))
        return np.asarray(odds / self._reduce_groups(np.add, odds))


class SelectionTask(Task):
    required_columns = ("group",)
    leaks_by_word = False
    uses_row_weights = False
    search_metrics = SelectionMetrics
    data_class = SelectionData
    loss_class = SoftmaxLoss
    metric_titles: ClassVar = {
        "top1": "top-1",
        "top5": "top-5",
        "mrr": "MRR",
        "reachable_top1": "reachable: top-1",
        "reachable_top5": "top-5",
        "reachable_mrr": "MRR",
    }
    metric_descriptions: ClassVar = {
        "top1": "Share of the groups in which a right row ranks first",
        "top5": "Share of the groups in which a right row is among the first five",
        "mrr": "Mean reciprocal rank: 1 / the rank of a group's first right row, averaged",
        "reachable_top1": "Top-1 among only the groups that have a right row",
        "reachable_top5": "Top-5 among only the groups that have a right row",
        "reachable_mrr": "Mean reciprocal rank among only the groups that have a right row",
    }
    evaluation_metrics = tuple(metric_titles)
    significance_test_name = "sign test"
    regression_name = "conditional regression"
    constant_baseline_name = "random choice"
    ranked_rows_template = "the rows of a group"
    test_rows_template = "{groups:,} unseen groups ({reachable:,} reachable)"
    leakage_description = "a group"
    leakage_remedy = "in new groups"
    error_titles = ("wrong, but ranked first", "right, but ranked lowest")
    error_columns = ("group",)
    report_top_count = 1

    def list_objectives(self) -> list[Objective]:
        return [Objective("top1", self, "top1", "top1", secondary_metric="mrr")]

    def list_reference_measures(self) -> list[str]:
        return ["frequency", "pmi", *TRANSLATION_DEFINITIONS, *FITTED_MEASURES]

    def is_default(self, table: pd.DataFrame) -> bool:
        """Return whether every labelled row has a `group`, and some group has both labels."""
        if not (has_nonempty_column(table, "label") and has_nonempty_column(table, "group")):
            return False
        labels, groups = (
            cells.parse_binary_labels(table, "label"),
            cells.convert_to_strings(table["group"]),
        )
        mixed_groups = set(groups[labels == 1]) & set(groups[labels == 0])
        return bool(mixed_groups and (groups[~np.isnan(labels)] != "").all())

    def check_table(self, table: pd.DataFrame) -> None:
        require_columns(table, [self.column, *self.required_columns])
        if not self.is_default(table):
            raise GpmeasuresError(
                "top1 needs a group for every labelled row, and groups that have both labels; "
                "fill in the column group, and mark one row yes and another no in several groups"
            )

    def compute_cluster_ids(self, rows: pd.DataFrame) -> IntArray:
        return compute_group_ids(rows)

    def fit_regression(
        self, terms: Sequence[Formula], rows: pd.DataFrame, terminals: TerminalReader
    ) -> Formula:
        return fit_conditional_logit(terms, rows, terminals)

    def make_bootstrap_statistic(
        self, rows: pd.DataFrame, scores: FloatArray, predictions: BoolArray
    ) -> Statistic:
        layout = GroupLayout.from_labels(get_labels(rows), compute_group_ids(rows))
        group_metrics = layout.compute_metrics(scores[:, layout.order])

        def compute_metrics(draw_counts: FloatArray) -> FloatArray:
            sums = draw_counts @ group_metrics
            reachable_counts = np.maximum(draw_counts @ (layout.positive_counts > 0), 1)
            means = [sums / draw_counts.shape[1], sums / reachable_counts[:, None]]
            return np.concatenate(means, axis=-1)

        return compute_metrics

    def compute_p_value(
        self, differences: FloatArray, rows: pd.DataFrame, scores: FloatArray
    ) -> float:
        layout = GroupLayout.from_labels(get_labels(rows), compute_group_ids(rows))
        first, second = layout.compute_metrics(scores[:, layout.order])[..., TOP1]
        return compute_sign_test(first - second)

    def compute_sample_size(self, rows: pd.DataFrame) -> SampleSize:
        size = self.measure_subset(rows, get_labels(rows), "positive rows")
        return size._replace(cluster_name="groups")

    def count_cases(self, rows: pd.DataFrame) -> int:
        return int(compute_group_ids(rows).max()) + 1

    def assign_subgroups(self, rows: pd.DataFrame) -> pd.Series[str]:
        """Return the tercile of each group's `source_frequency`, or else each row's `type`."""
        if not has_nonempty_column(rows, "source_frequency"):
            return super().assign_subgroups(rows)
        frequencies = cells.parse_numbers(rows, "source_frequency")
        group_frequencies = frequencies[np.unique(compute_group_ids(rows), return_index=True)[1]]
        bands = np.searchsorted(np.nanquantile(group_frequencies, [1 / 3, 2 / 3]), frequencies)
        names = pd.Series("", rows.index)
        for band, name in enumerate(_FREQUENCY_BANDS):
            mask = (bands == band) & ~np.isnan(frequencies)
            if mask.any():
                minimum, maximum = frequencies[mask].min(), frequencies[mask].max()
                names[mask] = f"{name} ({minimum:,.0f}–{maximum:,.0f})"
        return names

    def analyze_rankings(
        self,
        rows: pd.DataFrame,
        scores: Mapping[str, FloatArray],
        evolved_scores: FloatArray,
        seed: int,
    ) -> RankingAnalysis:
        return RankingAnalysis(
            int(get_labels(rows).sum()),
            group_count=self.count_cases(rows),
            reachable_count=self.compute_sample_size(rows).cluster_count,
            first_choices=_find_first_choices(rows, scores, seed),
        )

    def find_errors(
        self, rows: pd.DataFrame, scores: FloatArray
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        labels, group_ids = get_labels(rows), compute_group_ids(rows)
        ranked_rows = add_rank_columns(rows, scores, group_ids)
        ranks = pd.Series(ranked_rows["rank"].to_numpy())
        # In a group whose best positive is not first, that positive and the first rows are errors.
        best_ranks = ranks.where(labels).groupby(group_ids).transform("min").to_numpy()
        is_error = (best_ranks > 1) & (ranks.to_numpy() == np.where(labels, best_ranks, 1))
        return sort_label_errors(ranked_rows[is_error])


def _find_first_choices(
    rows: pd.DataFrame, scores: Mapping[str, FloatArray], seed: int
) -> pd.DataFrame:
    """Return the top n-gram as (groups × measures). Group order and tie-breaks are random."""
    generator = np.random.default_rng(seed)
    group_ids = compute_group_ids(rows)
    row_order = generator.permutation(len(rows))
    group_positions = generator.permutation(group_ids.max() + 1)[group_ids][row_order]
    top_indices = {
        name: row_order[pd.Series(values[row_order]).groupby(group_positions).idxmax().to_numpy()]
        for name, values in scores.items()
    }
    groups = cells.convert_to_strings(rows["group"]).iloc[next(iter(top_indices.values()))]
    ngrams = {name: rows["ngram"].array[indices] for name, indices in top_indices.items()}
    return pd.DataFrame(ngrams, pd.Index(groups, name="group"))
