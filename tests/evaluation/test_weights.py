import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score
from tables import FAST_SETTINGS, compute_count_ratio, make_synthetic_table

from gpmeasures import GpmeasuresError, GpmeasuresWarning, agreement, compare, evolve, score
from gpmeasures.io.annotations import AnnotationParser, join_judgements
from gpmeasures.report.text import format_comparison

TABLE = make_synthetic_table(300, rule=compute_count_ratio)
INCLUSION_PROBABILITIES = np.where(TABLE.f_ab > 8, 0.5, 0.02)


def test_row_without_chance_has_unit_weight():
    table = TABLE.assign(chance=np.where(TABLE.index == 7, np.nan, INCLUSION_PROBABILITIES))
    with pytest.warns(GpmeasuresWarning, match=f"chance is empty for {table.ngram[7]}:"):
        run = evolve(table, folds=3, **FAST_SETTINGS)
    comparison = compare(run, resamples=100)
    weights = 1 / table.chance.fillna(1)
    expected = average_precision_score(table.label, score(table, "pmi"), sample_weight=weights)
    assert comparison.to_frame().average_precision["pmi"] == pytest.approx(expected)
    assert comparison.weighted
    assert comparison.rows_without_chance == 1
    assert "weight 1: 1." in format_comparison(comparison)


@pytest.mark.parametrize("chance", [0, 1.5, "often"])
def test_evolve_rejects_invalid_chance_before_search(chance, tmp_path):
    table = TABLE.assign(chance=[chance, *INCLUSION_PROBABILITIES[1:]])
    with pytest.raises(GpmeasuresError, match=f"{table.ngram[0]}.*chance is"):
        evolve(table, output=tmp_path / "run", **FAST_SETTINGS)
    assert not (tmp_path / "run").exists()


def make_sheet(probabilities):
    return TABLE[["ngram", "label"]][: len(probabilities)].assign(chance=probabilities)


@pytest.mark.parametrize("step", [1, -1])
def test_chance_merge_ignores_sheet_order(step):
    sheets = [make_sheet(["", "0.3333", "0.5", ""]), make_sheet([0.1, 1 / 3, 0.125, None])]
    merged = join_judgements(TABLE, sheets[::step], AnnotationParser())
    assert merged.chance[:4].tolist() == pytest.approx([0.1, 0.3333, 0.1, np.nan], nan_ok=True)


def test_duplicate_row_without_chance_keeps_chance():
    sheets = [make_sheet(["", "0,5"]), make_sheet(["0,25", "0,5"])]
    assert agreement(sheets).merged.chance.tolist() == [0.25, 0.5]
    assert AnnotationParser().read_sheet(pd.concat(sheets)).chance.tolist() == [0.25, 0.5]
