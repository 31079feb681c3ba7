from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpmeasures import top1
from gpmeasures.metrics.selection import GroupLayout


def find_first_positive_rank(rows):
    labels = [label for _, label in sorted(rows, key=lambda row: -row[0])]
    return labels.index(True) + 1 if any(labels) else np.inf


@given(
    st.lists(st.tuples(st.sampled_from([-np.inf, 0.0, 1.0]), st.booleans()), min_size=1, max_size=6)
)
def test_group_metrics_average_over_tie_orders(rows):
    ranks = list(map(find_first_positive_rank, permutations(rows)))
    expected = np.mean([[rank == 1, rank <= 5, 1 / rank] for rank in ranks], axis=0)
    scores, labels = map(np.array, zip(*rows, strict=True))
    layout = GroupLayout.from_labels(labels, np.zeros(len(rows), int))
    assert layout.compute_metrics(scores[None, layout.order])[0, 0] == pytest.approx(expected)


def test_top1_counts_unreachable_group_as_zero():
    assert top1([2, 1, 5, 5, np.nan], [1, 0, 1, 0, 0], list("aabbc")) == pytest.approx(1.5 / 3)
