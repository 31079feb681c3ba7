import numpy as np
import pandas as pd
import pytest
from tables import make_synthetic_table

from gpmeasures import Settings
from gpmeasures.dataset.splits import MAIN_SPLIT, TEST
from gpmeasures.evolution.runner import create_run
from gpmeasures.tasks import ClassificationTask, SelectionTask


def make_grouped_table():
    """Return groups of four rows. Each pair of consecutive groups shares one last word."""
    table = make_synthetic_table(1600)
    ngrams = [f"w{index} end{index // 8}" for index in table.index]
    return table.assign(ngram=ngrams, group=table.index // 4)


def count_shared_keys(rows, keys):
    """Return the number of `keys` that occur both in and outside a test set, over all splits."""
    splits = rows.filter(like=MAIN_SPLIT).values.T
    return sum(len(set(keys[roles == TEST]) & set(keys[roles != TEST])) for roles in splits)


@pytest.mark.parametrize(("objective", "separates_words"), [("f1", False), ("top1", True)])
def test_split_clusters_follow_objective(objective, separates_words):
    rows = create_run(make_grouped_table(), Settings(objective=objective)).rows
    assert count_shared_keys(rows, rows.group) == 0
    assert (count_shared_keys(rows, rows.ngram.str.split().str[-1]) > 0) == separates_words


@pytest.mark.parametrize(
    ("task", "expected_too_high", "expected_too_low"),
    [(ClassificationTask(), ["b", "d"], ["f", "e"]), (SelectionTask(), ["d"], ["e"])],
)
def test_find_errors_returns_misranked_rows(task, expected_too_high, expected_too_low):
    rows = pd.DataFrame(
        {"ngram": list("abcdef"), "label": [1, 0, 0, 0, 1, 1], "group": list("xxxyyy")}
    )
    too_high, too_low = task.find_errors(rows, np.array([6.0, 5, 1, 4, 3, 2]))
    assert too_high.ngram.tolist() == expected_too_high
    assert too_low.ngram.tolist() == expected_too_low


def test_selection_data_append_keeps_reachable_fraction():
    def make_data(labels, first_group_id):
        group_ids = first_group_id + np.arange(len(labels)) // 2
        targets = np.array(labels, float)
        return SelectionTask.data_class(0, targets[None], targets, group_ids).arrange_rows()

    joined = make_data([1, 0, 0, 0], 0).append_rows(make_data([1, 0, 0, 1, 1, 0], 2))
    assert joined.weight == pytest.approx(4 / 5)
