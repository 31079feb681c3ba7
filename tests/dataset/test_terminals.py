import pandas as pd
import pytest

from gpmeasures import GpmeasuresError, score

TABLE = pd.DataFrame(
    {
        "ngram": ["bill Of right", "big red dog"],
        "pos_b": ["ADP", "ADJ"],
        "f_c": 9,
        "f_abc": 2,
        "label": [1, 0],
        "second": ["0,25", "1,5"],
    }
)


def test_stop_condition_prefers_list_then_column_then_tags():
    assert score(TABLE, "stop_b").tolist() == [1, 0]
    assert score(TABLE.assign(stop_b=["no", "yes"]), "stop_b").tolist() == [0, 1]
    assert score(TABLE.assign(stop_b=[0, 1]), "stop_b", stop_words=["OF"]).tolist() == [1, 0]


def test_extra_column_is_read_on_request():
    assert score(TABLE, "second", terminals=["second"]).tolist() == [0.25, 1.5]


def test_tag_condition_is_false_for_absent_tag():
    assert score(TABLE, "if(pos_b == DET, 1, 0)").tolist() == [0, 0]


@pytest.mark.parametrize(
    ("changes", "formula", "terminals", "message"),
    [
        ({}, "second + 1", [], "second is not a terminal; name it in `terminals`"),
        ({}, "label + 1", [], "cannot be a terminal"),
        ({}, "label + 1", ["label"], "cannot be a terminal"),
        ({}, "f_x + 1", [], "unknown terminal f_x; did you mean f_c"),
        ({}, "f_a + 1", [], "the column f_a is missing"),
        ({}, "left_stop + 1", [], "left_stop is missing.*tagged corpus.*`language`"),
        ({}, "sim_add + 1", [], "sim_add is missing.*`semantic`"),
        ({}, "documents + 1", [], "documents is missing.*`counts_only`$"),
        ({}, "f_pair + 1", [], "f_pair is missing.*translations"),
        ({}, "pos_b + 1", [], "is a tag"),
        ({}, "if(pos_b == APD, 1, 0)", [], "did you mean ADP"),
        ({"pos_b": ["IN", "JJ"]}, "if(pos_b == ADP, 1, 0)", [], "not in the tag set"),
        ({"pos_b": ["IN", "JJ"]}, "stop_b", [], "needs Universal tags"),
        ({"pos_b": ["ADP", "JJ"]}, "stop_b", [], "needs Universal tags"),
        ({"second": ["1,250", "7"]}, "second", ["second"], "thousands or decimals"),
    ],
)
def test_score_rejects_unreadable_terminal(changes, formula, terminals, message):
    with pytest.raises(GpmeasuresError, match=message):
        score(TABLE.assign(**changes), formula, terminals=terminals)
