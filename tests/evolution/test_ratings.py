import json

import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.linear_model import LinearRegression
from sklearn.metrics import f1_score
from tables import (
    FAST_OPTIONS,
    FAST_SETTINGS,
    get_reproducible_state,
    make_synthetic_table,
)

import gpmeasures
from gpmeasures import (
    GpmeasuresError,
    GpmeasuresWarning,
    compare,
    evolve,
    inspect,
    score,
)
from gpmeasures.evolution.problem import build_problem
from gpmeasures.measures.linear_models import COMBINED_TERMINALS


def make_rated_table(row_count=700, seed=0):
    table, generator = (
        make_synthetic_table(row_count, seed=seed).drop(columns="label"),
        np.random.default_rng(seed),
    )
    for name in (*COMBINED_TERMINALS, "sim_parts"):
        table[name] = generator.uniform(0, 1, row_count).round(4)
    latent_scores = (
        table.sim_first + 0.3 * np.log(table.f_ab) + generator.normal(0, 0.15, row_count)
    )
    table["type"] = generator.choice(["AN", "VO"], row_count)
    return table.assign(rating=(1 + 4 * latent_scores.rank(pct=True)).round(2))


TABLE = make_rated_table()


@pytest.fixture(scope="module")
def run():
    return evolve(TABLE, **FAST_SETTINGS)


def select_rows(run, *roles):
    return run.rows[run.rows.run_split.isin(roles)]


def test_evolve_optimizes_spearman_for_ratings(run, tmp_path):
    unseen, training = make_rated_table(seed=1), select_rows(run, "training")
    assert run.settings.objective == "spearman"
    assert spearmanr(score(unseen, run), unseen.rating)[0] > 0.88
    metrics = run.outcome().chosen().training
    assert metrics.spearman == pytest.approx(spearmanr(score(training, run), training.rating)[0])
    gpmeasures.save_run(run, tmp_path / "run")
    assert get_reproducible_state(gpmeasures.load_run(tmp_path / "run")) == get_reproducible_state(
        run
    )


def test_compare_matches_scipy_and_scikit_learn(run):
    comparison, test, training = (
        compare(run),
        select_rows(run, "test"),
        select_rows(run, "training", "validation"),
    )
    metrics, scores = comparison.to_frame(), score(test, run)
    assert metrics.spearman["evolved"] == pytest.approx(spearmanr(scores, test.rating)[0])
    assert metrics.spearman["frequency"] == pytest.approx(spearmanr(test.f_ab, test.rating)[0])
    model = LinearRegression().fit(training[list(COMBINED_TERMINALS)], training.rating)
    expected = spearmanr(model.predict(test[list(COMBINED_TERMINALS)]), test.rating)[0]
    assert metrics.spearman["combined"] == pytest.approx(expected, abs=1e-4)
    training_scores = score(training, run)
    cutoff = max(
        training_scores,
        key=lambda value: (
            2
            * ((training_scores <= value) & (training.rating <= 3)).sum()
            / ((training_scores <= value).sum() + (training.rating <= 3).sum())
        ),
    )
    assert metrics.opaque_f1["evolved"] == pytest.approx(
        f1_score(test.rating <= 3, scores <= cutoff)
    )
    for subgroup in comparison.kinds:
        is_member = test.type == subgroup.name
        expected = spearmanr(scores[is_member], test.rating[is_member])[0]
        assert subgroup.figures["evolved"]["spearman"] == pytest.approx(expected)
    assert [subgroup.name for subgroup in comparison.kinds] == ["AN", "VO"]
    assert comparison.verdict == "better"


def test_misrated_row_has_largest_error(run):
    table = make_rated_table(200, seed=2).assign(ngram=lambda t: t.ngram + "x")
    best_index = score(table, run).idxmax()
    table.loc[best_index, "rating"] = 1.0
    largest_error = compare(run, table).errors.iloc[0]
    assert (largest_error.ngram, largest_error.rating) == (table.ngram[best_index], 1.0)
    assert largest_error.error == pytest.approx(4 / table.rating.std(ddof=0), rel=0.05)
    inspection = inspect(run)
    assert (inspection.false_positives.predicted > inspection.false_positives.rating).all()
    assert (inspection.false_negatives.error < 0).all()
    assert len(inspection.subgroups) == 2


def test_seeds_include_composition_models():
    problem = build_problem(TABLE[:300], TABLE[300:], 2, gpmeasures.Settings(objective="spearman"))
    assert {*COMBINED_TERMINALS, "f_ab"} <= set(map(str, problem.seed_formulas))


def test_weighted_additive_recovers_mixture_weight():
    p, u, v = np.random.default_rng(0).uniform(0, 1, (3, 100, 4))
    p, u, v = (vectors / np.linalg.norm(vectors, axis=1)[:, None] for vectors in (p, u, v))
    mixed = 0.7 * u + 0.3 * v
    table = TABLE[:100].assign(
        sim_first=(p * u).sum(1), sim_last=(p * v).sum(1), sim_parts=(u * v).sum(1)
    )
    table["rating"] = (p * mixed).sum(1) / np.linalg.norm(mixed, axis=1)
    assert score(table, "weighted-additive", fit=table).tolist() == pytest.approx(
        table.rating.tolist()
    )


def test_best_classic_measure_follows_reversed_scale():
    with pytest.warns(GpmeasuresWarning, match="count as opaque"):
        table = TABLE[["ngram", "f_a", "f_b", "f_ab", "N"]].assign(rating=100 - np.log(TABLE.f_ab))
        comparison = compare(evolve(table, **FAST_SETTINGS))
    assert comparison.best_classic == "frequency, reversed"
    assert comparison.verdict == "no better"


def test_row_without_vector_is_excluded_and_unscored():
    table = TABLE.copy()
    table.loc[3, [*COMBINED_TERMINALS, "sim_parts"]] = np.nan
    with pytest.warns(GpmeasuresWarning, match=f"too rare for a vector: {table.ngram[3]}"):
        run = evolve(table, **FAST_SETTINGS)
    assert len(run.rows) == len(table) - 1
    assert "sim_first" in str(run.formula)
    for measure in (
        run,
        "additive",
        "max(sim_add, 1) / 0",
        "if(stop_a, sim_add, 1) + sign(sim_add)",
    ):
        assert np.flatnonzero(score(table, measure).isna()).tolist() == [3]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TABLE.assign(rating=3), "too few ratings that differ"),
        (TABLE.assign(rating=["high", *TABLE.rating[1:]]), "rating is 'high'"),
        (TABLE.assign(rating=np.inf), "must be finite"),
        (TABLE.iloc[[0, *range(50)]].assign(rating=range(51)), "rated in two ways"),
    ],
)
def test_evolve_rejects_invalid_ratings(table, message):
    with pytest.raises(GpmeasuresError, match=message):
        evolve(table, **FAST_SETTINGS)


def test_commands_accept_ratings_with_decimal_commas(cli):
    TABLE[:150].to_csv("rated.csv", sep=";", decimal=",", index=False)
    text = cli("evolve", "rated.csv", *FAST_OPTIONS).stdout
    assert all(word in text for word in ("frequency", "additive", "largest errors", "AN", "5-fold"))
    assert (
        json.loads(cli("compare", "run", "--json", "--opaque", 2).stdout)["positives"]
        == (TABLE.rating[:150] <= 2).sum()
    )
    assert "ranked too low" in cli("inspect", "run").stdout
    assert json.loads(cli("inspect", "run", "--json").stdout)["figures"]["spearman"] > 0.8
    assert "objective f1 or ap" in cli("compare", "run", "--pr-curve", "x.png", code=1).stderr


def test_sweep_infers_spearman_objective(tmp_path):
    sweep = gpmeasures.sweep({"runs": 2, "settings": FAST_SETTINGS}, TABLE, output=tmp_path)
    assert sweep.objective.search_metric == "spearman"
    assert sweep.results.test_spearman.min() > 0.8
