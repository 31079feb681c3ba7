import re
from itertools import pairwise

import numpy as np
import pytest
from tables import FAST_SETTINGS, compute_count_ratio, make_synthetic_table

from gpmeasures import average_precision, best_f1, evolve, score

TABLE = make_synthetic_table(1000, 3, rule=compute_count_ratio)


PRESETS = ["default", "paper"]


def collect_tokens(run):
    tokens = (
        re.split("[\t\n]", tree) for state in run.states.values() for tree, *_ in state.population
    )
    return {token for tree in tokens for token in tree}


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("length", [2, 3, 4])
def test_search_recovers_planted_rule(preset, length):
    table = make_synthetic_table(600, length, rule=compute_count_ratio)
    run = evolve(table, preset=preset, generations=20, runs=1, test=False)
    unseen = make_synthetic_table(600, length, seed=1, rule=compute_count_ratio)
    assert best_f1(score(unseen, run), unseen.label) > 0.95


def test_search_recovers_conditional_rule():
    table = make_synthetic_table(600, rule=lambda t: np.where(t.pos_a == "ADJ", t.f_a, t.f_b))
    run = evolve(table, generations=30, runs=1, test=False)
    assert "pos_a == ADJ" in run.formula.terminals


def test_front_metrics_match_printed_formulas(run):
    outcome = run.outcome()
    for entry in outcome.front():
        assert entry.formula.size == entry.size
        for role in ("training", "validation"):
            rows = outcome.rows[outcome.has_role(role)]
            scores = score(rows, entry.text)
            expected = best_f1(scores, rows.label), average_precision(scores, rows.label)
            assert getattr(entry, role) == expected
    for smaller, larger in pairwise(
        entry for entry in outcome.front() if entry != outcome.chosen()
    ):
        assert smaller.size < larger.size
        assert run.settings.compute_quality(*smaller.validation) < run.settings.compute_quality(
            *larger.validation
        )


def test_perfect_seed_is_selected_in_generation_0():
    table = make_synthetic_table(600, rule=lambda t: t.f_a**0.37 / t.f_b)
    run = evolve(table, seed_formulas=["f_a^0.37 / f_b"], generations=0, test=False)
    assert str(run.formula) == "f_a^0.37 / f_b"


def test_paper_preset_restricts_terminals_and_operators():
    run = evolve(TABLE, preset="paper", generations=5, mutation_rate=1, test=False)
    tokens = collect_tokens(run)
    constants = {s for s in tokens if s.lstrip("-")[:1].isdigit()}
    conditions = {s for s in tokens if s.startswith("if ")}
    counts = {f"${name}" for name in ("N", "f_a", "f_b", "f_c", "f_ab", "f_bc", "f_abc")}
    assert tokens - constants - conditions == {"+", "-", "*", "/", "ln"} | counts
    assert -20 <= min(map(float, constants)) < 0 < max(map(float, constants)) <= 20
    assert "if stop_b" in conditions
    assert not any("ADP" in condition for condition in conditions)


def test_paper_preset_counts_patience_in_offspring():
    run = evolve(make_synthetic_table(), preset="paper", population=300, patience=700, test=False)
    assert [state.stall_count for state in run.states.values()] == [700]


def test_search_stops_early_without_validation_gain():
    (state,) = evolve(TABLE, patience=4, runs=1).states.values()
    assert len(state.history) < 60
    assert len({generation[1:] for generation in state.history[-5:]}) == 1
    (state,) = evolve(TABLE, patience=0, generations=70, population=30, runs=1).states.values()
    assert len(state.history) == 71


@pytest.mark.parametrize("preset", PRESETS)
def test_search_respects_max_size_and_operators(preset):
    options = {"max_size": 7, "operators": ["+", "max"], "classic_seeds": False}
    run = evolve(
        make_synthetic_table(), preset=preset, test=False, parsimony=0, **options, **FAST_SETTINGS
    )
    assert max(entry.size for entry in run.outcome().front()) <= 7
    assert not collect_tokens(run) & {"-", "*", "/", "ln", "min"}
    assert not set(str(run.formula)) & set("*/")


def test_search_uses_custom_column_only_on_request():
    table = make_synthetic_table().assign(second_annotator=lambda t: t.label)
    assert "$second_annotator" not in collect_tokens(evolve(table, test=False, **FAST_SETTINGS))
    run = evolve(table, terminals=["second_annotator"], test=False, **FAST_SETTINGS)
    assert str(run.formula) == "second_annotator"


@pytest.mark.parametrize("preset", PRESETS)
def test_offspring_improve_on_initial_population(preset):
    table = make_synthetic_table(600, rule=lambda t: t.f_ab**2 / (t.f_a + 3 * t.f_b))
    options = {"classic_seeds": False, "population": 30, "generations": 40, "patience": 0}
    (state,) = evolve(table, preset=preset, runs=1, test=False, **options).states.values()
    assert state.history[-1].training > state.history[0].training
