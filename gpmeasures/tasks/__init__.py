"""The ranking tasks, and the registry of their objectives.

A new task needs a subclass of `Task` and a call to `register_task` at the end of this file.

The command line imports this package, so its modules import NumPy and pandas lazily. They also
postpone annotations, which dataclasses and named tuples would otherwise evaluate.
"""

lazy import pandas as pd

from gpmeasures.tasks.base import Objective, Task
from gpmeasures.tasks.classification import ClassificationTask
from gpmeasures.tasks.rating import RatingTask
from gpmeasures.tasks.selection import SelectionTask

DEFAULT_OBJECTIVE = "f1"
OBJECTIVES: dict[str, Objective] = {}


def register_task(task: Task) -> None:
    """Add the objectives of `task` to `OBJECTIVES`."""
    OBJECTIVES.update({objective.name: objective for objective in task.list_objectives()})


def resolve_objective(table: pd.DataFrame, name: str | None) -> str:
    """Return the objective `name` if `table` supports it, or for None the table's default."""
    if name is not None:
        OBJECTIVES[name].task.check_table(table)
        return name
    names = (name for name, objective in OBJECTIVES.items() if objective.task.is_default(table))
    return next(names, DEFAULT_OBJECTIVE)


def get_metric_title(metric: str) -> str:
    """Return the name under which reports display `metric`."""
    tasks = (objective.task for objective in OBJECTIVES.values())
    return next(task.metric_titles[metric] for task in tasks if metric in task.metric_titles)


register_task(ClassificationTask())
register_task(RatingTask())
register_task(SelectionTask())
