"""The snapshot comparison reports each kind of difference."""

import pytest
from snapshots.comparison import assert_equal

EXPECTED = {"rows": [{"score": 0.5, "size": 1}]}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"score": 0.5001, "size": 2}], "$.rows.0.score: expected 0.5, actual 0.5001 (1 of 2)"),
        ([{"score": float("nan"), "size": 1}], "$.rows.0.score: expected 0.5, actual nan"),
        ([{"score": 0.5, "size": True}], "$.rows.0.size: expected 1, actual True"),
        ([{"score": 0.5}], "$.rows.0.size: expected 1, actual '<missing>'"),
        ([{"score": 0.5, "size": 1, "k": None}], "$.rows.0.k: expected '<missing>', actual None"),
        ([{"score": 0.5000001, "size": 1}, 7], "$.rows.1: expected '<missing>', actual 7"),
    ],
)
def test_assert_equal_reports_first_difference(rows, message):
    with pytest.raises(AssertionError) as error:
        assert_equal({"rows": rows}, EXPECTED, "example")
    assert f"example differs at {message}" in str(error.value)
