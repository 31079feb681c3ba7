import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score
from tables import FAST_OPTIONS, FAST_SETTINGS, compute_count_ratio, make_synthetic_table

import gpmeasures
from gpmeasures import GpmeasuresError, GpmeasuresWarning, compare, evolve, sample, score
from gpmeasures.io.annotations import AnnotationParser, join_judgements

TABLE = make_synthetic_table(3000, rule=compute_count_ratio)


def fill_labels(sheet):
    return sheet.assign(label=sheet.ngram.map(TABLE.set_index("ngram").label))


@pytest.mark.parametrize("bands", [1, 3])
def test_sample_records_inclusion_probabilities(bands):
    table = TABLE[:200]
    samples = pd.concat(sample(table, 50, bands=bands, seed=seed) for seed in range(60))
    by_chance = samples.groupby("chance").ngram.agg(["size", "nunique"])
    assert (samples.groupby("ngram").chance.nunique() == 1).all()
    assert len(samples) == 50 * 60
    assert (by_chance["size"] / by_chance.index).sum() == pytest.approx(200 * 60)
    assert by_chance["nunique"].sum() > 195
    assert (len(by_chance) > 2) == (bands > 1)


def test_sample_hides_counts_and_ignores_row_order():
    sheet = sample(TABLE, 90, bands=3)
    assert sheet.columns.tolist() == ["ngram", "label", "chance"]
    assert (sheet.label == "").all()
    pd.testing.assert_frame_equal(sheet, sample(TABLE[::-1], 90, bands=3))
    frequency = sheet.ngram.map(TABLE.set_index("ngram").f_ab)
    assert (frequency >= TABLE.f_ab.quantile(15 / 16)).sum() >= 30


def test_sample_command_writes_overlapping_text_sheets(cli):
    table = TABLE[:40].assign(surface=["=sum", "1-2", "007", "@a"] * 10, example="=1+1")
    gpmeasures.write_table(table, "t.tsv")
    cli("sample", "t.tsv", "--size", 40, "--annotator", "ana", "--annotator", "ivo")
    ana, ivo = (list(openpyxl.load_workbook(f"sheet-{n}.xlsx").active)[1:] for n in ("ana", "ivo"))
    assert len(ana) == len(ivo) == 25
    assert len({row[0].value for row in ana + ivo}) == 40
    assert {(row[1].value, row[1].data_type, row[1].number_format) for row in ana + ivo} == {
        (word, "s", "@") for word in table.surface
    }
    assert (
        "may hold judgements"
        in cli("sample", "t.tsv", "--size=9", "--annotator", "ivo", code=1).stderr
    )
    assert (
        "different names"
        in cli("sample", "t.tsv", "--size=9", "--annotator", "../x", code=1).stderr
    )


@pytest.mark.parametrize(
    ("yes", "no", "conventions"),
    [
        ("1", "0", {}),
        ("Yes ", "NO", {}),
        ("TRUE", "false", {}),
        ("x", "0", {}),
        ("X", "", {"empty_is_no": True}),
        ("Da", "ne", {"verdicts": "da/ne"}),
        ("1", "2", {"verdicts": "1/2"}),
        ("no", "ne", {"verdicts": "no/ne"}),
    ],
)
@pytest.mark.parametrize("suffix", ["xlsx", "csv"])
def test_join_judgements_accepts_label_conventions(tmp_path, yes, no, conventions, suffix):
    sheet = TABLE[:30][["ngram", "label"]]
    filled = sheet.assign(ngram=sheet.ngram.str.upper(), label=np.where(sheet.label, yes, no))
    gpmeasures.write_table(filled, tmp_path / f"s.{suffix}")
    labels = join_judgements(TABLE, tmp_path / f"s.{suffix}", AnnotationParser(**conventions)).label
    assert labels[:30].tolist() == sheet.label.tolist()
    assert labels[30:].isna().all()


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["x", "", "x"], "only ticks.*`empty_is_no`"),
        (["1", "", "1"], "only ticks"),
        (["da", "ne", ""], "'da'.*`verdicts`"),
        (["1", "0"] * 5 + ["11"], "label is '11'"),
        (["", "", ""], "no row is judged"),
    ],
)
def test_evolve_rejects_ambiguous_labels(labels, message):
    with pytest.raises(GpmeasuresError, match=message):
        evolve(TABLE, labels=TABLE[["ngram"]][: len(labels)].assign(label=labels))


def test_evolve_rejects_conflicting_or_unrelated_sheets():
    sheet = TABLE[["ngram", "label"]][:50]
    with pytest.raises(GpmeasuresError, match="merge them first"):
        evolve(TABLE, labels=[sheet, sheet.assign(label=1 - sheet.label)])
    with pytest.raises(GpmeasuresError, match="no judged row is in the table"):
        evolve(TABLE, labels=sheet.assign(ngram="x" + sheet.ngram))


def test_evolve_reads_graded_labels_as_ratings():
    sheet = TABLE[["ngram"]][:100].assign(label=pd.qcut(TABLE.f_a[:100], 5, labels=False) + 1)
    with pytest.warns(GpmeasuresWarning, match="read as ratings"):
        run = evolve(TABLE, labels=sheet, test=False, **FAST_SETTINGS)
    assert run.outcome().chosen().training.spearman > 0.9


def test_compare_weights_stratified_sheet():
    sheet = fill_labels(sample(TABLE, 1500, bands=3))
    run = evolve(TABLE.drop(columns="label"), labels=sheet, **FAST_SETTINGS)
    comparison, test = compare(run), run.rows[run.rows.run_split == "test"]
    expected = average_precision_score(
        test.label, score(test, "pmi"), sample_weight=1 / test.chance
    )
    assert comparison.weighted
    assert len(run.rows) == 1500
    assert comparison.to_frame().average_precision["pmi"] == pytest.approx(expected)


def test_commands_chain_sample_agreement_and_evolve(cli):
    gpmeasures.write_table(TABLE.drop(columns="label"), "t.parquet")
    cli("sample", "t.parquet", "--size", 120, "--annotator", "a", "--annotator", "b", "-o", "s.csv")
    disputed = min(set(pd.read_csv("s-a.csv").ngram) & set(pd.read_csv("s-b.csv").ngram))
    for name in "ab":
        sheet = fill_labels(pd.read_csv(f"s-{name}.csv"))
        sheet.loc[sheet.ngram == disputed, "label"] ^= int(name == "b")
        sheet.replace({"label": {1: "da", 0: "ne"}}).to_csv(f"s-{name}.csv", sep=";", index=False)
    text = cli("agreement", "s-a.csv", "s-b.csv", "--verdicts", "da/ne", "-o", "m.xlsx").stdout
    assert "120 items, of which 30" in text
    assert "left empty: 1" in text
    assert disputed in text
    assert "is an input" in cli("agreement", "s-a.csv", "s-b.csv", "-o", "s-a.csv", code=1).stderr
    result = cli("evolve", "t.parquet", "--labels", "m.xlsx", "--json", *FAST_OPTIONS).stdout
    assert json.loads(result)["comparison"]["rows"] == 119
    assert Path("run").is_dir()
