"""The shipped suite, and its validation in parts that test workers can share."""

import pytest

from judges.bundled import data_folder
from judges.tasks import task_folders
from judges.truth import validate

TASKS = data_folder() / "tasks"
SECOND_SOLUTIONS = data_folder() / "second-solutions"
PARTS = 4


def assert_part_validates(number):
    validation = validate(task_folders(TASKS)[number - 1 :: PARTS], runs=3)
    assert {task.task: task.problems for task in validation.tasks if task.problems} == {}
    counts = validation.counts
    # What holds in every part holds in the whole.
    assert counts["wrong_cases_passing_visible_check"] >= counts["wrong_cases"] / 2 > 0
    if left_out := {task.task: task.left_out for task in validation.tasks if task.left_out}:
        pytest.skip(f"the other tasks are valid, but these were left out: {left_out}")
