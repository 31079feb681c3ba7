"""The tables and texts that commands write."""

from pathlib import Path

import pytest
from snapshots.comparison import assert_json_snapshot, assert_tsv_snapshot
from snapshots.inputs import (
    CORPUS,
    DICTIONARY,
    GOLD,
    OBJECTIVES,
    RATINGS,
    TERMS,
    VERSION_1_DIRECTORY,
    read_stored_rows,
    write_conllu,
    write_tagged_text,
)

import gpmeasures

RAW_TEXT = [CORPUS, "--language", "en"]
TRANSLATION_INPUTS = ["--dictionary", DICTIONARY, "--corpus", CORPUS]
SMALL_SPACE = ["--labels", RATINGS, "--min-freq", 2, "--dimensions", 10, "--neighbours", 5]
#: Absolute. A space is computed in float32, whose rounding depends on the BLAS kernel.
COSINE_TOLERANCE = 1e-3
TABLE_COMMANDS = {
    "count_raw": ["count", *RAW_TEXT, "-n", "2-4", "--lexicon", TERMS],
    "count_unfiltered": ["count", CORPUS, "-n", "3-4", "--no-filter", "--counts-only"],
    "count_window": ["count", *RAW_TEXT, "--window", 3, "--min-freq", 4, "--counts-only"],
    "count_labels": ["count", *RAW_TEXT, "--labels", RATINGS, "--counts-only"],
    "count_tagged": ["count", "tagged.txt", "-n", "2-4", "--min-freq", 1],
    "count_pattern": ["count", "parsed.conllu", "--pattern", "VERB * * NOUN", "--min-freq", 1],
    "count_relation": ["count", "parsed.conllu", "--relation", "verb-object", "--min-freq", 1],
    "compounds": ["compounds", *TRANSLATION_INPUTS, "--gold", GOLD],
    "compounds_list": ["compounds", "--dictionary", DICTIONARY, "--source-corpus", "source.txt"],
    "translate": ["translate", "yngelkasse", "vinter+koloni", "ukjent", *TRANSLATION_INPUTS],
    "extract_corpus": ["extract", *RAW_TEXT, "-n", "2-3", "--min-freq", 2, "-m", "c-value",
                       "--top", 5, "--drop-fragments"],
    "extract_run": ["extract", "f1.tsv", "-m", VERSION_1_DIRECTORY / "f1", "--top", 12],
    "extract_fitted": ["extract", "spearman.tsv", "-m", "combined", "--fit", "spearman.tsv",
                       "--top", 4],
    "sample": ["sample", "f1.tsv", "--size", 10],
    "sample_bands": ["sample", "f1.tsv", "--size", 12, "--bands", 2, "--seed", 3, "--ratings"],
}  # fmt: skip


@pytest.mark.parametrize("name", TABLE_COMMANDS)
def test_command_table_matches_snapshot(cli, name):
    write_conllu("parsed.conllu")
    write_tagged_text("tagged.txt")
    Path("source.txt").write_text("En yngelkasse og en biedrakt. En ny yngelkasse.\n" * 3, "utf-8")
    for objective in ("f1", "spearman"):
        gpmeasures.write_table(read_stored_rows(objective), f"{objective}.tsv")
    cli(*TABLE_COMMANDS[name], "-o", "output.tsv")
    assert_tsv_snapshot(Path("output.tsv").read_text("utf-8"), f"tables/{name}")


def test_compositionality_and_neighbours_match_snapshots(cli):
    result = cli("compositionality", *RAW_TEXT, *SMALL_SPACE, "--save-space", "new.space")
    assert_tsv_snapshot(result.stdout, "tables/compositionality", COSINE_TOLERANCE)
    result = cli("neighbours", "new.space", "honey", "queen cell", "--top", 4)
    assert_tsv_snapshot(result.stdout, "tables/neighbours", COSINE_TOLERANCE)


def test_mark_output_matches_snapshot(cli):
    Path("text.txt").write_text(
        "Two Queen  cells & a <b> worker bee.\n\nNo queen. Cell.\n", "utf-8"
    )
    command = ["mark", "text.txt", "--language", "en", "--terms", TERMS, "--style"]
    lines = {
        style: cli(*command, style).stdout.splitlines() for style in ("join", "highlight", "html")
    }
    assert_json_snapshot(lines, "text/mark")


@pytest.mark.parametrize("form", ["infix", "latex", "sympy", "numpy"])
def test_export_output_matches_snapshot(cli, form):
    every_operator = gpmeasures.parse(
        "if(pos_b == ADP, ln(f_ab) / sqrt(f_a), min(f_a, N)^2)"
        " - if(stop_a, abs(f_b - 0.5), sign(f_a) * max(f_b, 3))"
    )
    texts = {
        objective: cli("inspect", VERSION_1_DIRECTORY / objective, "--export", form).stdout
        for objective in OBJECTIVES
    } | {"every_operator": gpmeasures.export(every_operator, form)}
    lines = {name: text.splitlines() for name, text in texts.items()}
    assert_json_snapshot(lines, f"text/export_{form}")
