import pytest

from gpmeasures.dataset.schema import STOP_COLUMNS, TERMINALS
from gpmeasures.measures.catalogue import FITTED_SUMMARIES, MEASURE_BY_IDENTIFIER
from gpmeasures.report.descriptions import collect_descriptions, describe_name
from gpmeasures.tasks import OBJECTIVES


@pytest.mark.parametrize("length", [0, 1, 3])
def test_every_name_has_one_line(length):
    names = {*TERMINALS, *STOP_COLUMNS, "length", *FITTED_SUMMARIES}
    names |= {*MEASURE_BY_IDENTIFIER, *MEASURE_BY_IDENTIFIER.values()}
    for objective in OBJECTIVES.values():
        task = objective.task
        names |= {*task.metric_titles, *task.metric_titles.values(), task.regression_name}
    descriptions = collect_descriptions(names, length)
    assert descriptions.keys() == names
    assert not [text for text in descriptions.values() if "\n" in text or "`" in text]


@pytest.mark.parametrize(
    ("name", "length", "expected"),
    [
        ("f_ab", 2, "Frequency of the n-gram"),
        ("f_ab", 3, "Frequency of words 1 and 2 together"),
        ("pos_b == NOUN", 2, "Whether the second word is a noun"),
        ("left_entropy", 0, "Variety of the preceding word; its entropy in nats"),
        ("precision at 20", 0, "Share of yes among that many rows at the top of the ranking"),
        (
            "sim_first",
            2,
            "Similarity to its first word; cosine of p and u; p, u and v are the vectors of the "
            "n-gram, its first word and its last word",
        ),
        ("no such name", 0, None),
    ],
)
def test_description(name, length, expected):
    assert describe_name(name, length) == expected
