"""Tasks, their rubrics and their cases, read from folders."""

from judges.tasks.brief import Brief
from judges.tasks.case import Case
from judges.tasks.recorded import RecordedAttempt
from judges.tasks.rubric import Rubric, RubricItem, parse_rubric
from judges.tasks.task import Check, Criterion, Task, load_task, load_tasks, task_folders

__all__ = [
    "Brief",
    "Case",
    "Check",
    "Criterion",
    "RecordedAttempt",
    "Rubric",
    "RubricItem",
    "Task",
    "load_task",
    "load_tasks",
    "parse_rubric",
    "task_folders",
]
