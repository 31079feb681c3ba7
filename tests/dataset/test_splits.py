import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import make_synthetic_table

from gpmeasures.dataset.labels import compute_cluster_ids
from gpmeasures.dataset.splits import DEFAULT_FOLD_COUNT, MAIN_SPLIT, draw_splits


def split_table(table, seed=0, test=True):
    return draw_splits(
        table,
        "label",
        compute_cluster_ids(table),
        length=2,
        seed=seed,
        validation_share=0.25,
        test=test,
    )


@settings(max_examples=25)
@given(st.sampled_from([60, 300, 1500]), st.integers(0, 1000))
def test_splits_keep_last_words_intact_and_have_both_classes(row_count, seed):
    table = make_synthetic_table(row_count, seed=seed)
    for _, roles in split_table(table, seed).items():
        assert roles.groupby(table.ngram.str.split().str[-1]).nunique().max() == 1
        assert table.label.groupby(roles).nunique().min() == 2


def test_large_table_holds_out_test_fraction():
    table = make_synthetic_table(3000)
    fractions = split_table(table)[MAIN_SPLIT].value_counts(normalize=True).to_dict()
    assert fractions == pytest.approx({"training": 0.6, "validation": 0.2, "test": 0.2}, abs=0.02)
    assert set(split_table(table, test=False)[MAIN_SPLIT]) == {"training", "validation"}


def test_small_table_tests_each_row_once():
    splits = split_table(make_synthetic_table(200))
    assert splits.shape[1] == 1 + DEFAULT_FOLD_COUNT
    assert "test" not in set(splits[MAIN_SPLIT])
    assert ((splits == "test").sum(axis="columns") == 1).all()


def test_splits_keep_groups_intact():
    table = make_synthetic_table(1500).assign(
        group=lambda rows: rows.ngram.str.split("end").str[-1].astype(int) % 50
    )
    roles = split_table(table).filter(like=MAIN_SPLIT)
    assert roles.groupby(table.group).nunique().max(axis=None) == 1


def test_fold_column_is_used_unless_clusters_are_separated():
    table = make_synthetic_table(200)
    fold = table.ngram.str.split("end").str[-1].astype(int) % 3
    assert (split_table(table.assign(fold=fold))[f"{MAIN_SPLIT}_2"] == "test").equals(fold == 1)
    assert split_table(table.assign(fold=table.index % 3)).equals(split_table(table))
