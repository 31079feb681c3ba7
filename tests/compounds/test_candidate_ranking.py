"""Evolution and evaluation on tables of candidate translations."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from tables import FAST_SETTINGS, make_synthetic_table

import gpmeasures
from gpmeasures import GpmeasuresError, choice_sheet, compare, evolve, score, silver_standard, top1
from gpmeasures.dataset.terminal_specs import TRANSLATION_FEATURES
from gpmeasures.evolution.multigene import Breeder
from gpmeasures.evolution.problem import build_problem
from gpmeasures.evolution.weights import QuadraticModel, WeightFitter

TRUE_FORMULA = 'ln(1 + f_whole) + 2 * ln(p_first) + if(template == "E1 E2", 2, 0)'


def make_candidate_table(group_count=500, group_size=6, seed=0):
    """Return a table in which every 4th group has no correct row, and every 20th no candidate."""
    generator = np.random.default_rng(seed)
    row_count = group_count * group_size
    group_ids = np.arange(row_count) // group_size
    table = pd.DataFrame(
        {
            name: np.exp(generator.uniform(0, 5, row_count)).astype(int)
            for name in TRANSLATION_FEATURES
        }
    )
    table = table.assign(
        group=[f"g{seed}-{group_id}" for group_id in group_ids],
        ngram=[f"a{row} of the b{row % 7}" for row in range(row_count)],
        template=generator.choice(["E1 E2", "E2 of E1", "E1E2"], row_count),
        p_first=generator.uniform(0.01, 1, row_count),
        p_last=generator.uniform(0.01, 1, row_count),
        entries=0,
        f_templates=10_000,
        N=10**6,
        source_frequency=group_ids + 1,
    )
    noisy_scores = score(table, TRUE_FORMULA) + generator.gumbel(size=row_count) / 2
    is_best = noisy_scores == noisy_scores.groupby(group_ids).transform("max")
    table["label"] = (is_best & (group_ids % 4 > 0)).astype(int)
    table.loc[group_ids % 20 == 0, "ngram"] = ""
    return table.drop_duplicates(["group", "ngram"])


TABLE = make_candidate_table()


@pytest.fixture(scope="module")
def run():
    return evolve(TABLE, **FAST_SETTINGS | {"sum_steps": 40})


def test_evolve_optimizes_top1_without_dividing_groups(run):
    unseen = make_candidate_table(seed=1)
    training = run.rows[run.rows.run_split == "training"]
    assert run.settings.objective == "top1"
    assert run.rows.groupby("group").run_split.nunique().max() == 1
    actual, best = (
        top1(score(unseen, measure), unseen.label, unseen.group) for measure in (run, TRUE_FORMULA)
    )
    assert actual > best - 0.03
    expected = top1(score(training, run), training.label, training.group)
    assert run.outcome().chosen().training.top1 == pytest.approx(expected)


def test_compare_reports_top_k_sign_test_and_frequency_bands(run):
    comparison, test = compare(run), run.rows[run.rows.run_split == "test"]
    metrics, reachable = comparison.to_frame(), test.groupby("group").label.max()
    assert (comparison.groups, comparison.reachable) == (len(reachable), reachable.sum())
    assert {"ref", "ctq-b", "ctq-s", "bidir", "maxent-corpus", "maxent-full"} < set(metrics.index)

    def compute_ranks(measure):
        return score(test, measure).groupby(test.group).rank(ascending=False)[test.label == 1]

    evolved_ranks = compute_ranks(run)
    assert metrics.top1["evolved"] == pytest.approx((evolved_ranks == 1).sum() / len(reachable))
    assert metrics.top5["evolved"] == pytest.approx((evolved_ranks <= 5).sum() / len(reachable))
    assert metrics.reachable_mrr["evolved"] == pytest.approx((1 / evolved_ranks).mean())
    assert metrics.reachable_top1["random choice"] == pytest.approx(1 / 6)
    classic_ranks = compute_ranks(
        next(entry.formula for entry in comparison.measures if entry.name == "best classic")
    )
    wins, losses = (
        ((evolved_ranks == 1) & (classic_ranks > 1)).sum(),
        ((evolved_ranks > 1) & (classic_ranks == 1)).sum(),
    )
    assert comparison.against_classic.p_value == pytest.approx(
        binomtest(wins, wins + losses).pvalue
    )
    bands = comparison.kinds
    assert len(bands) == 3
    assert np.ptp([band.cases for band in bands]) <= 2
    total = sum(band.cases * band.figures["evolved"]["top1"] for band in bands)
    assert total == pytest.approx((evolved_ranks == 1).sum())


def test_compare_excludes_training_compounds_from_other_table(run):
    assert (
        compare(run, [TABLE, make_candidate_table(100, seed=2)]).groups == compare(run).groups + 100
    )


@pytest.fixture(scope="module")
def problem():
    is_training = TABLE.group.isin(TABLE.group.unique()[:350])
    return build_problem(
        TABLE[is_training], TABLE[~is_training], 2, gpmeasures.Settings(objective="top1")
    )


def test_seeds_include_heuristics(problem):
    assert {"f_whole", "ctq_b", "ctq_s", "bidir"} <= set(map(str, problem.seed_formulas))


def test_estimated_gain_approximates_likelihood_difference(problem):
    breeder = Breeder(problem, problem.training, "test")
    factory = breeder.factory
    first, second = factory.make_terms(
        factory.pool.make_tree(gpmeasures.parse(text).nodes) for text in ("ln(f_whole)", "p_first")
    )

    def fit_model(terms):
        model = breeder.null_model
        for _ in range(8):
            fitter = WeightFitter(model, terms, may_subtract=True)
            weights, _, _ = fitter.fit_weights(terms, 0.0, 50)
            model = QuadraticModel(breeder.loss, fitter.compute_scores(weights[None])[0])
        return model

    small, large = fit_model([first]), fit_model([first, second])
    gain = small.estimate_gains(first.values[None], second.values[None])[0, 0]
    assert gain == pytest.approx(large.log_likelihood - small.log_likelihood, rel=0.2)


def test_silver_standard_with_gold_labels_equals_gold_metrics(run, cli):
    gpmeasures.save_run(run, "run")
    cli("compare", "run", "--sheet", "sheet.xlsx")
    assert "may hold judgements" in cli("compare", "run", "--sheet", "sheet.xlsx", code=1).stderr
    sheet, comparison = pd.read_excel("sheet.xlsx", engine="openpyxl"), compare(run)
    assert sheet.columns.tolist() == ["group", "ngram", "label"]
    assert sheet.label.isna().all()
    labelled = sheet.drop(columns="label").merge(TABLE[["group", "ngram", "label"]])
    labelled.replace({"label": {1: "yes", 0: "no"}})[::-1].to_csv(
        "judged.csv", sep=";", index=False
    )
    silver = json.loads(cli("compare", "run", "--judged", "judged.csv", "--json").stdout)["silver"]
    assert silver["groups"] == comparison.groups
    assert silver["accepted"]["evolved"] == pytest.approx(comparison.to_frame().top1["evolved"])
    assert 20 < silver_standard(comparison, labelled[:100]).groups < 60
    with pytest.raises(GpmeasuresError, match="is this the run's sheet"):
        silver_standard(comparison, labelled.assign(group="other").drop_duplicates("ngram"))
    assert choice_sheet(comparison).ngram.tolist() == sheet.ngram.tolist()
    assert "wrong, but ranked first" in cli("inspect", "run").stdout


def test_group_column_selects_top1_unless_objective_is_given():
    table = make_synthetic_table(600).assign(group=lambda t: t.index // 5)
    assert evolve(table, test=False, **FAST_SETTINGS).settings.objective == "top1"
    assert (
        evolve(table, test=False, objective="f1", **FAST_SETTINGS).outcome().chosen().training.f1
        > 0.4
    )
    with pytest.raises(GpmeasuresError, match="groups that have both labels"):
        evolve(table.assign(group=table.index), objective="top1")
