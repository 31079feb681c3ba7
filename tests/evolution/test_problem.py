import numpy as np
import pytest
from tables import FAST_SETTINGS, compute_count_ratio, make_synthetic_table

from gpmeasures import GpmeasuresWarning, Settings, classic, compare, evolve, parse
from gpmeasures.evolution.problem import build_problem
from gpmeasures.formula.evaluation import encode_formula

TABLE = make_synthetic_table(1000, 3, rule=compute_count_ratio)


def test_seeds_include_classic_and_user_formulas_within_max_size():
    def list_seeds(**options):
        return set(
            map(str, build_problem(TABLE, TABLE, 3, Settings.from_preset(**options)).seed_formulas)
        )

    assert {"pmi", "log_likelihood", "H", str(classic("dice:pairs", 3))} <= list_seeds()
    assert str(classic("dice:pairs", 3)) not in list_seeds(max_size=5)
    assert list_seeds(preset="paper") == {str(classic(name, 3)) for name in ("pmi", "dice", "H")}
    assert list_seeds(classic_seeds=False) == set()
    assert list_seeds(classic_seeds=False, seed_formulas=["f_a/f_b"]) == {"f_a / f_b"}


def test_scorer_subsample_estimates_full_metrics(sample):
    problem = build_problem(sample, sample, 3, Settings())
    programs = [encode_formula(parse("f_abc / ln(f_c)"), problem.terminals)]
    generator = np.random.default_rng(0)
    samples = [
        problem.training.sample_rows(1000, generator).compute_metrics(programs) for _ in range(20)
    ]
    assert np.mean(samples, axis=0) == pytest.approx(
        problem.training.compute_metrics(programs), abs=0.03
    )


def test_oversized_seed_is_only_compared():
    table, large_formula = make_synthetic_table(length=3), " + ".join(["f_a"] * 26)
    with pytest.warns(GpmeasuresWarning, match="has 51 nodes"):
        run = evolve(table, seed_formulas=[large_formula], **FAST_SETTINGS)
    assert run.formula == evolve(table, **FAST_SETTINGS).formula
    assert compare(run, resamples=100).to_frame().kind[large_formula] == "given"
