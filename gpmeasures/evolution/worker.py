"""The tasks that worker processes execute. Importing this module must not import pandas."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from gpmeasures.evolution.deap_adapter import patch_deap_rng
from gpmeasures.evolution.model_selection import select_model
from gpmeasures.evolution.problem import Problem
from gpmeasures.evolution.search import MultiGeneSearch, SteadyStateSearch
from gpmeasures.evolution.state import SearchState, SelectionResult, SplitId

_get_threadpool_controller = cache(ThreadpoolController)


def advance_search(problem: Problem, state: SearchState, seconds: float) -> SearchState:
    """Return the state after about `seconds`. The slicing does not affect the final result."""
    search_class = (
        SteadyStateSearch if problem.settings.algorithm.is_steady_state else MultiGeneSearch
    )
    with _ensure_determinism():
        return search_class(problem, state).run_generations(seconds)


def run_model_selection(
    problem: Problem, split_id: SplitId, states: Sequence[SearchState]
) -> SelectionResult:
    """Return the result of model selection over the finished searches of one split."""
    with _ensure_determinism():
        return select_model(problem, split_id, states)


@contextmanager
def _ensure_determinism() -> Iterator[None]:
    # Multithreaded BLAS would round differently, and compete with the other workers.
    with (
        patch_deap_rng(),
        _get_threadpool_controller().limit(limits=1, user_api="blas"),
        np.errstate(all="ignore"),
    ):
        yield
