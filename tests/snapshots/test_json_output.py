"""`--json` output that does not depend on the search, because the runs are stored ones."""

from pathlib import Path

import pandas as pd
import pytest
import sklearn  # noqa: F401 (threadpool_limits affects only an OpenMP library that is loaded)
from snapshots.comparison import assert_json_snapshot, assert_tsv_snapshot, parse_json_output
from snapshots.inputs import OBJECTIVES, RELEASED_DIRECTORY, VERSION_1_DIRECTORY, select_bigrams
from threadpoolctl import threadpool_limits

import gpmeasures

RESAMPLES = "--resamples=100"


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_compare_json_matches_snapshot(cli, objective):
    # On a busy machine, the trees' OpenMP threads busy-wait for seconds.
    with threadpool_limits(1):
        result = cli("compare", VERSION_1_DIRECTORY / objective, "--trees", RESAMPLES, "--json")
    assert_json_snapshot(parse_json_output(result), f"json/compare_{objective}")


def test_compare_json_on_other_table_matches_snapshot(cli):
    gpmeasures.write_table(select_bigrams(40).assign(type=["first", "second"] * 40), "other.tsv")
    options = ["--formula", "f_ab / f_b", "-k", 10, RESAMPLES, "--json"]
    result = cli("compare", VERSION_1_DIRECTORY / "f1", "other.tsv", *options)
    assert_json_snapshot(parse_json_output(result), "json/compare_other_table")


def test_compare_json_with_judged_sheet_matches_snapshot(cli):
    command = ["compare", VERSION_1_DIRECTORY / "top1", RESAMPLES]
    cli(*command, "--sheet", "sheet.tsv")
    assert_tsv_snapshot(Path("sheet.tsv").read_text("utf-8"), "tables/choice_sheet")
    sheet = pd.read_csv("sheet.tsv", sep="\t")
    sheet.assign(label=sheet["ngram"].str.len() % 2).to_csv("judged.tsv", sep="\t", index=False)
    result = cli(*command, "--judged", "judged.tsv", "--json")
    assert_json_snapshot(parse_json_output(result), "json/compare_judged")


def test_compare_json_with_two_lengths_matches_snapshot(cli):
    result = cli("compare", RELEASED_DIRECTORY / "two_lengths", RESAMPLES, "--json")
    assert_json_snapshot(parse_json_output(result), "json/compare_two_lengths")


@pytest.mark.parametrize(
    "run_directory",
    [*(VERSION_1_DIRECTORY / name for name in OBJECTIVES), RELEASED_DIRECTORY / "two_lengths"],
    ids=lambda path: path.name,
)
def test_inspect_json_matches_snapshot(cli, run_directory):
    result = cli("inspect", run_directory, "--mistakes", 2, "--json")
    assert_json_snapshot(parse_json_output(result), f"json/inspect_{run_directory.name}")


@pytest.mark.parametrize(
    ("column", "judgements"),
    [
        ("label", {"ana": "11010010", "ivo": "1001011-", "eva": "-1011010"}),
        ("rating", {"ana": "12345321", "ivo": "2234442-", "eva": "-1355312"}),
    ],
)
def test_agreement_json_matches_snapshot(cli, column, judgements):
    for annotator, values in judgements.items():
        rows = [f"red noun{index}\t{value.strip('-')}\n" for index, value in enumerate(values)]
        Path(f"{annotator}.tsv").write_text(f"ngram\t{column}\n" + "".join(rows), "utf-8")
    result = cli("agreement", "ana.tsv", "ivo.tsv", "eva.tsv", "-o", "merged.tsv", "--json")
    assert_json_snapshot(parse_json_output(result), f"json/agreement_{column}")
    assert_tsv_snapshot(Path("merged.tsv").read_text("utf-8"), f"tables/merged_{column}")


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("default", ""),
        ("trigrams", "-n 3 pmi H dice:pairs jaccard c-value"),
        (
            "fourgrams",
            "-n 4 c-value "
            + " ".join(
                f"dice:{pattern}"
                for pattern in [
                    "words",
                    "ends",
                    "middle",
                    "pairs",
                    "overlap",
                    "splits",
                    "bigrams",
                    "stop",
                ]
            ),
        ),
    ],
)
def test_measures_json_matches_snapshot(cli, name, arguments):
    result = cli("measures", *arguments.split(), "--json")
    assert_json_snapshot(parse_json_output(result), f"json/measures_{name}")
