import pytest
from scipy.stats import spearmanr
from tables import make_synthetic_table

from gpmeasures import GpmeasuresError, evolve, inspect, score


@pytest.fixture(scope="module")
def dice_case():
    """Return an inspection of labels that follow Dice, and the two n-grams that are mislabelled."""
    table = make_synthetic_table(600, rule=lambda t: t.f_ab / (t.f_a + t.f_b))
    dice = score(table, "dice")
    table.loc[[dice.idxmax(), dice.idxmin()], "label"] = [0, 1]
    options = {"generations": 0, "sum_steps": 0, "runs": 1, "population": 4, "test": False}
    options |= {"classic_seeds": False, "seed_formulas": ["f_ab / (f_a + f_b)"]}
    inspection = inspect(evolve(table, stop_words=["whereas"], **options), mistakes=1)
    return inspection, table.ngram[dice.idxmax()], table.ngram[dice.idxmin()]


def test_inspect_identifies_classic_measure_and_terminals(dice_case):
    inspection, _, _ = dice_case
    assert inspection.likeness["dice"] == pytest.approx(1)
    assert inspection.reliance.keys() == {"f_a", "f_b", "f_ab"}
    assert min(inspection.reliance.values()) > 0.1


def test_inspect_finds_mislabelled_rows(dice_case):
    inspection, highest_ngram, lowest_ngram = dice_case
    assert inspection.false_positives[["ngram", "rank"]].to_numpy().tolist() == [[highest_ngram, 1]]
    assert inspection.false_negatives[["ngram", "rank"]].to_numpy().tolist() == [
        [lowest_ngram, 600]
    ]


def test_inspection_has_stop_words_of_run(dice_case):
    assert dice_case[0].stop_words == ("whereas",)


def test_inspect_ignores_test_rows(run):
    development_rows = run.rows[run.rows.run_split != "test"]
    inspection = inspect(run, mistakes=10_000)
    assert {*inspection.false_positives.ngram, *inspection.false_negatives.ngram} <= set(
        development_rows.ngram
    )
    assert inspection.likeness["pmi"] == pytest.approx(
        spearmanr(score(development_rows, run), score(development_rows, "pmi"))[0]
    )


def test_inspect_selects_formula_by_size(run):
    assert inspect(run, size=1).formula.size == 1
    with pytest.raises(GpmeasuresError, match="no formula of size 999; it has 1, "):
        inspect(run, size=999)
