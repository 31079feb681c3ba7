"""One-line descriptions of terminals, conditions, measures, baselines and metrics, by name."""

import re
from collections.abc import Collection, Iterable

from gpmeasures.dataset.joint import ALL_LENGTHS
from gpmeasures.evaluation.predictions import BEST_CLASSIC, EVOLVED, TREES
from gpmeasures.measures.descriptions import describe_measure_or_terminal
from gpmeasures.tasks import OBJECTIVES

_BASELINE_DESCRIPTIONS = {
    EVOLVED: "The formula that this run learnt from the judged rows",
    BEST_CLASSIC: "The classic measure that ranked the training and validation rows best",
    TREES: "A baseline: many small decision trees on the same terminals, with no readable formula",
}


def describe_name(
    name: str, length: int = ALL_LENGTHS, extra_terminals: Collection[str] = ()
) -> str | None:
    """Return the description of `name` for n-grams of `length` words, or None if it is unknown.

    A metric is found by its key, such as `best_f1`, or by its title, such as "precision at 20".
    """
    descriptions = dict(_BASELINE_DESCRIPTIONS)
    for objective in OBJECTIVES.values():
        task = objective.task
        descriptions[task.regression_name] = "A baseline: a weighted sum of the same terminals"
        descriptions[task.constant_baseline_name] = "A baseline that gives every row the same score"
        for metric, description in task.metric_descriptions.items():
            descriptions[metric] = description
            descriptions.setdefault(task.metric_titles[metric], description)
    if name not in extra_terminals and (key := re.sub(r" at \d+$", " at k", name)) in descriptions:
        return descriptions[key]
    return describe_measure_or_terminal(name, length, extra_terminals)


def collect_descriptions(
    names: Iterable[str], length: int = ALL_LENGTHS, extra_terminals: Collection[str] = ()
) -> dict[str, str]:
    """Return the description of each of `names` that has one."""
    return {
        name: description
        for name in names
        if (description := describe_name(name, length, extra_terminals))
    }
