"""The input of a search: its terminals, its seeds, and the rows on which it scores formulas.

Workers import this module, so it must not import pandas eagerly.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import starmap
from typing import NamedTuple

import numpy as np
lazy import pandas as pd

from gpmeasures.array_types import BoolArray, FloatArray, IntArray
from gpmeasures.errors import warn
from gpmeasures.evolution.pareto import ScoredFormula
from gpmeasures.evolution.settings import Settings
from gpmeasures.formula import Formula, parse
from gpmeasures.formula.bounds import POSITIVE_LOWER_BOUND, compute_degree
from gpmeasures.formula.evaluation import encode_formula, run_programs
from gpmeasures.measures.catalogue import classic, format_identifier
from gpmeasures.measures.termhood import TERMHOOD_MEASURES, TERMHOOD_SUMMARIES
from gpmeasures.tasks.base import Task
from gpmeasures.tasks.training import CorpusData, Prior
lazy from gpmeasures.dataset.joint import FREQUENCY, JointTerminalReader, find_terminal_spec
lazy from gpmeasures.dataset.labels import compute_corpus_ids, compute_group_ids, get_targets
lazy from gpmeasures.dataset.schema import (
    FUNCTION_WORD_TAGS,
    TERMINALS,
    is_translation_table,
    split_condition,
)
lazy from gpmeasures.dataset.terminal_specs import TerminalSpec
lazy from gpmeasures.dataset.terminals import TerminalReader
lazy from gpmeasures.measures.joint import ClassicMeasures
lazy from gpmeasures.measures.lexical import LABEL_SIMILARITY
lazy from gpmeasures.measures.scoring import read_columns, select_named_measures

#: The weights of the prior's context statistics, beside 1 for local MI or the frequency.
_PRIOR_WEIGHTS = {
    "f_free": 0.5,
    "nested": -0.5,
    "right_entropy": 0.3,
    "right_break": 0.3,
    "right_nominal": -0.3,
}


@dataclass(frozen=True)
class Problem:
    """The input of the searches on one split. It excludes the test rows, so they cannot leak."""

    settings: Settings
    #: The numeric terminals that random trees may use.
    leaves: tuple[str, ...]
    #: The leaves whose values span orders of magnitude.
    log_scale_leaves: tuple[str, ...]
    #: The terminals that are proportional to the corpus size.
    scaling_terminals: tuple[str, ...]
    #: The minimum value of each terminal.
    lower_bounds: dict[str, float]
    conditions: tuple[str, ...]
    #: The first axis of the scorers' columns: leaves, conditions, and those that only seeds read.
    terminals: tuple[str, ...]
    #: The user's formulas and the classic measures, all of which are candidates for the front.
    seed_formulas: tuple[Formula, ...]
    #: Those that start in a multi-gene population: the user's, and the leaves among the others.
    seed_individuals: tuple[Formula, ...]
    #: The formulas towards which few labels are shrunk, each with its weight.
    prior: tuple[tuple[Formula, float], ...]
    #: The leaf and the threshold of the best available termhood measure, which is also a prior.
    termhood: tuple[Formula, float] | None
    training: Scorer
    validation: Scorer

    def encode_prior(self) -> Prior:
        generic = [(encode_formula(part, self.terminals), weight) for part, weight in self.prior]
        if not self.termhood:
            return Prior(generic)
        leaf, threshold = self.termhood
        return Prior(generic, encode_formula(leaf, self.terminals), threshold)

    def score_formulas(self, formulas: Sequence[Formula]) -> list[ScoredFormula]:
        """Return `formulas` with their metrics on the training and the validation rows."""
        programs = [encode_formula(formula, self.terminals) for formula in formulas]
        training, validation = (
            starmap(scorer.task.search_metrics, scorer.compute_metrics(programs).tolist())
            for scorer in (self.training, self.validation)
        )
        return [
            ScoredFormula(str(formula), formula.size, *metrics)
            for formula, *metrics in zip(formulas, training, validation, strict=True)
        ]


class Targets(NamedTuple):
    """The label or rating, the corpus ID and the group ID of each row."""

    task: Task
    values: FloatArray
    corpus_ids: IntArray
    group_ids: IntArray

    def select_rows(self, rows: slice | BoolArray) -> Targets:
        return Targets(self.task, self.values[rows], self.corpus_ids[rows], self.group_ids[rows])

    def compute_metrics(self, scores: FloatArray) -> FloatArray:
        """Return the search metrics of (measures × rows) `scores`, as (measures × metrics)."""
        corpora = Scorer.from_columns(scores, self).corpora
        metrics = [corpus.compute_metrics(corpus.columns.copy()) for corpus in corpora]
        return np.asarray(np.mean(metrics, axis=0))


@dataclass(frozen=True)
class Scorer:
    """An evaluator of programs on a set of rows.

    Each corpus is ranked separately. A cut-off does not transfer between corpora, and a formula
    that had to share one would learn to identify the corpus.
    """

    task: Task
    corpora: tuple[CorpusData, ...]

    @classmethod
    def from_columns(cls, columns: FloatArray, targets: Targets) -> Scorer:
        """Return a scorer of (terminals × rows) `columns`.

        A corpus with constant targets has undefined metrics, and is omitted.
        """
        pooled = targets.task.data_class(0, columns, targets.values, targets.group_ids)
        corpora = []
        for corpus_id in np.unique(targets.corpus_ids).tolist():
            indices = np.flatnonzero(targets.corpus_ids == corpus_id)
            if np.ptp(targets.values[indices]):
                corpus = replace(pooled, corpus_id=corpus_id).select_rows(indices)
                corpora.append(corpus.arrange_rows())
        return cls(targets.task, tuple(corpora) or (pooled.arrange_rows(),))

    @property
    def row_count(self) -> int:
        return sum(corpus.row_count for corpus in self.corpora)

    @property
    def effective_sample_size(self) -> int:
        return sum(corpus.effective_sample_size for corpus in self.corpora)

    def compute_metrics(self, programs: Sequence[bytes]) -> FloatArray:
        """Return the search metrics, averaged over the corpora, as (programs × metrics)."""
        total = np.zeros((len(programs), len(self.task.search_metric_names)))
        if not programs:
            return total
        for corpus in self.corpora:
            batches = run_programs(programs, corpus.columns)
            total += np.concatenate(list(map(corpus.compute_metrics, batches)))
        return total / len(self.corpora)

    def compute_score_metrics(self, scores: FloatArray) -> FloatArray:
        """Return the same for (measures × rows) `scores`, with the corpora's rows in order."""
        ends = np.cumsum([corpus.row_count for corpus in self.corpora])
        parts = np.split(scores, ends[:-1], axis=1)
        metrics = [
            corpus.compute_metrics(part.astype(np.float64, order="C"))
            for corpus, part in zip(self.corpora, parts, strict=True)
        ]
        return np.asarray(np.mean(metrics, axis=0))

    def sample_rows(self, row_count: int, generator: np.random.Generator) -> Scorer:
        """Return a scorer of about `row_count` random rows, divided equally among the corpora."""
        quota = max(2, row_count // len(self.corpora))
        corpora = (
            corpus.sample_rows(quota, generator) if quota < corpus.row_count else corpus
            for corpus in self.corpora
        )
        return Scorer(self.task, tuple(corpora))

    def append_rows(self, other: Scorer) -> Scorer:
        """Return a scorer of the rows of both scorers."""
        corpora = {corpus.corpus_id: corpus for corpus in self.corpora}
        for corpus in other.corpora:
            existing = corpora.get(corpus.corpus_id)
            corpora[corpus.corpus_id] = corpus if existing is None else existing.append_rows(corpus)
        return Scorer(self.task, tuple(corpora[corpus_id] for corpus_id in sorted(corpora)))


def build_problem(
    training: pd.DataFrame,
    validation: pd.DataFrame,
    length: int,
    settings: Settings,
) -> Problem:
    """Return the problem of ranking the `training` and `validation` n-grams of `length` words.

    For a joint run, `length` is `ALL_LENGTHS`.
    """
    algorithm = settings.algorithm
    reader = make_terminal_reader(settings)
    if algorithm.counts_only:
        reader = replace(reader, counts_only=True)
    numeric_terminals = reader.list_numeric_terminals(training, length)
    specs = {
        name: spec
        for name in (*TERMINALS, *numeric_terminals)
        if (spec := find_terminal_spec(name, reader.extra))
    }
    classics = ClassicMeasures.from_rows(training, length, reader)
    named_measures = _select_named_measures(classics, settings)
    # The other measures grow with the corpus, so they are no terms of a sum.
    scaling_terminals = [name for name, spec in specs.items() if spec.scales_with_corpus]
    measure_leaves = [
        name
        for name, definitions in named_measures.items()
        if all(compute_degree(formula.nodes, scaling_terminals) <= 0 for formula in definitions)
    ]
    scaling_terminals += [name for name in named_measures if name not in measure_leaves]
    leaves = (
        *(name for name in numeric_terminals if name not in algorithm.excluded_leaves),
        *measure_leaves,
    )
    conditions = reader.list_conditions(training, length) if "if" in settings.operators else []
    if not algorithm.distinguishes_function_words:
        conditions = [
            name for name in conditions if split_condition(name)[1] not in FUNCTION_WORD_TAGS
        ]
    prior = {}
    if settings.resolved_objective.task.loss_class.uses_prior:
        prior = _build_prior(classics)
    user_seeds = _build_user_seeds(training, classics, settings, reader)
    seeds = [*user_seeds, *_list_classic_seeds(classics, named_measures, settings)]
    seed_terminals = [name for formula in (*seeds, *prior) for name in formula.terminals]
    terminals = tuple(dict.fromkeys([*leaves, *conditions, *seed_terminals, *numeric_terminals]))
    rows = pd.concat([training, validation])
    columns = read_columns(rows, terminals, reader)
    targets = read_targets(rows, settings)

    def make_scorer(span: slice) -> Scorer:
        return Scorer.from_columns(columns[:, span], targets.select_rows(span))

    return Problem(
        settings=settings,
        leaves=leaves,
        log_scale_leaves=tuple(name for name in leaves if name in specs and specs[name].log_scale),
        scaling_terminals=tuple(scaling_terminals),
        lower_bounds={
            name: -np.inf if name in named_measures else _infer_lower_bound(specs.get(name), values)
            for name, values in zip(terminals, columns, strict=True)
        },
        conditions=tuple(conditions),
        terminals=terminals,
        seed_formulas=tuple(dict.fromkeys(seeds)),
        seed_individuals=(*user_seeds, *map(parse, measure_leaves)),
        prior=tuple(prior.items()),
        termhood=_find_termhood_leaf(measure_leaves),
        training=make_scorer(slice(len(training))),
        validation=make_scorer(slice(len(training), None)),
    )


def estimate_prior_weight(rows: pd.DataFrame, length: int, settings: Settings) -> float:
    """Return the share of the targets that comes from the prior in a search on `rows`."""
    if not settings.resolved_objective.task.loss_class.uses_prior:
        return 0.0
    # No validation rows are scored, but a scorer cannot be empty. The seeds would warn again.
    problem = build_problem(rows, rows[:1], length, replace(settings, seed_formulas=()))
    scorer = problem.training
    loss_class = scorer.task.loss_class
    return loss_class(
        scorer.corpora, problem.encode_prior(), scorer.effective_sample_size
    ).prior_weight


def read_targets(rows: pd.DataFrame, settings: Settings) -> Targets:
    """Return the targets of `rows` for the task of `settings`."""
    task = settings.resolved_objective.task
    return Targets(
        task,
        get_targets(rows, task.column),
        compute_corpus_ids(rows, task.column),
        compute_group_ids(rows),
    )


def make_terminal_reader(settings: Settings, *extra_terminals: str) -> TerminalReader:
    """Return a reader of the terminals that `settings` allow, and of `extra_terminals`."""
    fitted = (LABEL_SIMILARITY,) if settings.lexical else ()
    reader_class = JointTerminalReader if settings.joint else TerminalReader
    return reader_class(
        (*settings.terminals, *fitted, *extra_terminals), settings.stop_words, settings.counts_only
    )


def _infer_lower_bound(spec: TerminalSpec | None, values: FloatArray) -> float:
    if spec and spec.minimum is not None:
        return spec.minimum
    if values.min() > 0:
        return POSITIVE_LOWER_BOUND
    return 0.0 if values.min() == 0 else -np.inf


def _build_prior(classics: ClassicMeasures) -> dict[Formula, float]:
    """Return weighted formulas that favour frequent, associated and non-nested n-grams."""
    optional_terminals = classics.shared_terminals
    if is_translation_table(optional_terminals):
        return {classic("ref"): 1.0}
    measure = "local-mi:stop" if classics.has_stop_conditions else "local-mi"
    if not classics.is_defined(measure):
        measure = FREQUENCY
    prior = {classics.resolve_measure(measure, ()): 1.0}
    for name, weight in _PRIOR_WEIGHTS.items():
        if name in optional_terminals:
            prior[parse(name)] = weight
    return prior


def _find_termhood_leaf(measure_leaves: Collection[str]) -> tuple[Formula, float] | None:
    """Return the best termhood measure among `measure_leaves`, with its threshold."""
    for name in TERMHOOD_SUMMARIES:
        if (identifier := format_identifier(name)) in measure_leaves:
            return parse(identifier), TERMHOOD_MEASURES[name].threshold
    return None


def _select_named_measures(
    classics: ClassicMeasures, settings: Settings
) -> dict[str, list[Formula]]:
    """Return the classic measures that get a column: their definitions, by identifier."""
    # A joint formula cannot contain a definition, which depends on the length.
    if not settings.classic_seeds or (settings.algorithm.is_steady_state and not settings.joint):
        return {}
    identifiers = map(format_identifier, classics.list_defined_formulas())
    named_measures = {}
    for identifier, name in select_named_measures(identifiers, settings.terminals).items():
        definitions = list(filter(None, classics.list_definitions(name)))
        is_terminal = all(formula.size == 1 for formula in definitions)
        # Each column takes memory and time, so only PMI comes in every extension pattern.
        if not is_terminal and (":" not in name or name.startswith("pmi:")):
            named_measures[identifier] = definitions
    return named_measures


def _list_classic_seeds(
    classics: ClassicMeasures, named_measures: Collection[str], settings: Settings
) -> list[Formula]:
    """Return the classic measures that fit in `max_size`; `named_measures` as a single leaf."""
    names = settings.algorithm.classic_seed_names
    seeds = [
        parse(format_identifier(name)) if format_identifier(name) in named_measures else formula
        for name, formula in classics.list_defined_formulas().items()
        if settings.classic_seeds and (names is None or name in names)
        # In a joint run, each of the other extension patterns would need a column.
        if not settings.joint or ":" not in name or format_identifier(name) in named_measures
    ]
    return [seed for seed in seeds if seed.size <= settings.max_size]


def _build_user_seeds(
    rows: pd.DataFrame, classics: ClassicMeasures, settings: Settings, reader: TerminalReader
) -> list[Formula]:
    """Return the `seed_formulas` that the search may use, and warn of the others."""
    seeds = []
    for text in settings.seed_formulas:
        seed = classics.resolve_measure(text, list(rows.columns))
        if settings.joint and (names := classics.list_length_dependent_terminals(seed)):
            reason = f"reads {names[0]}, which is not the same for all lengths"
        elif seed.size > settings.max_size:
            reason = f"has {seed.size} nodes and `max_size` is {settings.max_size}"
        else:
            seeds.append(seed)
            continue
        # The search never reads it, so an unknown terminal would raise only after the run.
        classics.score_rows([seed], rows, reader)
        warn(f"the seed {text[:60]} {reason}, so it is only compared, not added to the population")
    return seeds
