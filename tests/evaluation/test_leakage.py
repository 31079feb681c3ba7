import json

import numpy as np
import pandas as pd
import pytest
from tables import FAST_SETTINGS, make_synthetic_table

from gpmeasures import (
    GpmeasuresError,
    compare,
    evolve,
    export_comparison,
    save_run,
    write_report,
    write_table,
)
from gpmeasures.dataset.labels import compute_group_ids
from gpmeasures.tasks import ClassificationTask


def make_corpus_table(seed, corpus_size=1_000_000, row_count=600):
    """Return rows with one frequency and one random label for each of 150 last words."""
    generator = np.random.default_rng(seed)
    word_ids = generator.integers(150, size=row_count)
    return pd.DataFrame(
        {
            "ngram": [f"w{seed}x{index} end{word}" for index, word in enumerate(word_ids)],
            "f_a": generator.integers(20, 3000, row_count),
            "f_b": np.exp(generator.uniform(3, 9, 150)).astype(int)[word_ids],
            "f_ab": generator.integers(1, 20, row_count),
            "N": corpus_size,
            "label": generator.integers(2, size=150)[word_ids],
        }
    )


def get_last_words(rows):
    return rows.ngram.str.lower().str.split().str[-1]


TABLE = make_corpus_table(0)
TRAINING_ROWS, HELD_OUT = TABLE[:150], TABLE[150:]
IS_SHARED = get_last_words(HELD_OUT).isin(get_last_words(TRAINING_ROWS))
# As for a relation, the margins count only some of each word's occurrences.
SUBSET_FREQUENCIES = np.minimum(HELD_OUT.f_b, 20 + HELD_OUT.f_b * 7919 % 31)
OTHER_CORPUS = make_corpus_table(1, 1_010_000)


@pytest.fixture(scope="module")
def run():
    return evolve(TRAINING_ROWS, test=False, **FAST_SETTINGS)


def scale_counts(rows, factor, noise):
    factors = factor * np.random.default_rng(0).lognormal(0, noise, len(rows))
    return rows.assign(
        f_a=rows.f_a * 9, f_b=(rows.f_b * factors).astype(int) + 20, N=int(rows.N.max() * factor)
    )


@pytest.mark.parametrize(
    "table",
    [
        HELD_OUT,
        HELD_OUT.assign(ngram=HELD_OUT.ngram.str.upper()),
        HELD_OUT.assign(group=HELD_OUT.index),
        scale_counts(HELD_OUT, 1.05, 0.05),
        scale_counts(HELD_OUT, 5, 0.4),
        HELD_OUT.assign(f_b=SUBSET_FREQUENCIES, N=50_000),
    ],
    ids=["unchanged", "upper case", "groups in the table only", "grown", "window", "relation"],
)
def test_compare_excludes_shared_last_words_on_same_corpus(run, table):
    comparison = compare(run, table, resamples=100)
    assert (comparison.rows, comparison.excluded_rows) == ((~IS_SHARED).sum(), IS_SHARED.sum())


def test_compare_keeps_shared_last_words_on_other_corpus(run):
    assert compare(run, OTHER_CORPUS, resamples=100).excluded_rows == 0
    joined = compare(run, [HELD_OUT, OTHER_CORPUS], resamples=100)
    assert (joined.rows, joined.excluded_rows) == ((~IS_SHARED).sum() + 600, IS_SHARED.sum())


def test_compare_excludes_shared_groups():
    run = evolve(
        TRAINING_ROWS.assign(group=["Training"] + [""] * 149),
        objective="f1",
        test=False,
        **FAST_SETTINGS,
    )
    in_group = HELD_OUT.index % 3 == 0
    table = HELD_OUT.assign(group=np.where(in_group, "training", ""))
    assert compare(run, table, resamples=100).excluded_rows == (IS_SHARED | in_group).sum()
    assert compare(run, HELD_OUT, resamples=100).excluded_rows == IS_SHARED.sum()


def test_top1_excludes_only_shared_groups():
    table = TABLE.assign(group=[f"g{index // 6}" for index in TABLE.index])
    run = evolve(table[:153], test=False, **FAST_SETTINGS)
    comparison = compare(run, table.assign(group=table.group.str.upper()), resamples=100)
    assert (comparison.objective, comparison.groups, comparison.excluded_rows) == ("top1", 74, 156)


def test_folds_keep_last_words_together_despite_group_column():
    run = evolve(TABLE[:200].assign(group=range(200)), folds=3, **FAST_SETTINGS)
    assert run.rows.groupby(get_last_words(run.rows)).run_split_1.nunique().max() == 1
    assert compare(run, resamples=100).rows == 200


def test_compare_excludes_shared_last_words_from_stored_split_by_group(monkeypatch):
    # Earlier releases split a table with competing groups by `group` alone, even for f1.
    monkeypatch.setattr(
        ClassificationTask, "compute_split_cluster_ids", lambda _, rows, __: compute_group_ids(rows)
    )
    run = evolve(
        make_synthetic_table(900).assign(group=np.arange(900) // 2), objective="f1", **FAST_SETTINGS
    )
    is_test, last_words = run.rows.run_split == "test", get_last_words(run.rows)
    expected_count = last_words[is_test].isin(last_words[~is_test]).sum()
    assert compare(run, resamples=100).excluded_rows == expected_count > 0


def test_outputs_state_excluded_row_count(run, cli):
    save_run(run, "run")
    write_table(HELD_OUT, "table.tsv")
    expected = f"the run learnt from: {IS_SHARED.sum()}."
    assert expected in cli("compare", "run", "table.tsv").stdout
    assert expected in export_comparison(compare(run, HELD_OUT, resamples=100), "markdown")
    assert expected in write_report(run, table=HELD_OUT)
    result = json.loads(cli("compare", "run", "table.tsv", "--json").stdout)
    assert result["excluded_rows"] == IS_SHARED.sum()


def test_compare_rejects_fully_leaked_table(run):
    with pytest.raises(GpmeasuresError, match=r"last word.*annotate more rows with new last words"):
        compare(run, HELD_OUT[IS_SHARED])
    assert f"no verdict: {IS_SHARED.sum()} annotated" in write_report(
        run, table=HELD_OUT[IS_SHARED]
    )
