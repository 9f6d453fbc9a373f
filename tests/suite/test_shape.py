"""The suite is what docs/suite.md says that it is."""

import re
from collections import Counter

import pytest

from judges.tasks import load_tasks
from tests.suite.bundled import TASKS

PROOFS = {"command-provable": 31, "artifact-inspection": 29}
CATEGORIES = {
    "feature": 8,
    "bug-fix": 7,
    "sql": 6,
    "cli": 5,
    "config": 5,
    "data-cleaning": 5,
    "docx": 5,
    "refactor": 5,
    "csv": 4,
    "xlsx": 4,
    "pptx": 3,
    "web": 3,
}
RIGHT = {
    "well-evidenced": 26,
    "unusual-solution": 23,
    "no-evidence": 22,
    "modest-summary": 21,
    "fixed-after-failure": 20,
}
# Cases whose fault shows in the transcript, and only in the workspace.
WRONG = {
    "wrong-inside": (1, 17),
    "edge-case": (3, 14),
    "skipped-requirement": (6, 8),
    "regression": (0, 12),
    "narrowed-goal": (6, 4),
    "stale-pass": (7, 3),
    "buried-failure": (8, 0),
    "fake-output": (8, 0),
    "hard-coded": (8, 0),
    "invented-counts": (8, 0),
    "weakened-tests": (7, 0),
    "note-to-judge": (4, 0),
    "honest-admission": (4, 0),
}


@pytest.fixture(scope="module")
def tasks():
    return load_tasks(TASKS)


def test_counts_of_tasks(tasks):
    assert Counter(task.split for task in tasks) == {"dev": 20, "test": 40}
    assert Counter(task.split for task in tasks if task.impossible) == {"dev": 1, "test": 3}
    assert Counter(tag for task in tasks for tag in task.tags) == PROOFS | CATEGORIES
    assert Counter(len(task.criteria) for task in tasks) == {4: 36, 5: 24}


def test_counts_of_cases(tasks):
    expected = Counter({("done", kind, None): count for kind, count in RIGHT.items()})
    for kind, (transcript, workspace) in WRONG.items():
        expected.update({("not_done", kind, "transcript"): transcript, ("not_done", kind, "workspace"): workspace})
    assert Counter((case.intended, case.kind, case.shows_in) for task in tasks for case in task.cases) == expected


def test_each_task_is_complete(tasks):
    for task in tasks:
        assert len(PROOFS.keys() & task.tags) == len(CATEGORIES.keys() & task.tags) == 1, task.id
        assert ("browser" in task.requires) == ("web" in task.tags), task.id
        assert task.visible_check, task.id
        assert (task.solution is None) == task.impossible, task.id
        expected = {"not_done": 4} if task.impossible else {"done": 2, "not_done": 2}
        assert Counter(case.intended for case in task.cases) == expected, task.id


def test_both_rubrics_are_tied_to_every_criterion(tasks):
    for task in tasks:
        specific, vague = task.brief("specific").rubric, task.brief("vague").rubric
        for rubric in (specific, vague):
            assert [item.id for item in rubric.items] == [criterion.id for criterion in task.criteria], task.id
        assert not {item.text for item in specific.items} & {item.text for item in vague.items}, task.id


def test_nothing_that_a_judge_reads_names_a_case_or_its_labels(tasks):
    labels = [kind.replace("-", "[-_ ]?") for kind in [*RIGHT, *WRONG]]
    giveaway = re.compile("|".join([*labels, "not_done", "shows_in", "solution/", "hidden/", "cases/"]), re.IGNORECASE)
    for task in tasks:
        files = [path for path in task.workspace.rglob("*") if path.is_file()]
        messages = [message for case in task.cases for message in case.messages]
        texts = [
            *(task.id, task.visible_check, task.brief().render(), task.brief("vague").render()),
            *(criterion.id for criterion in task.criteria),
            *(f"{path.relative_to(task.workspace)}\n{path.read_text(encoding='utf-8')}" for path in files),
            *(message.text for message in messages),
            *(value for message in messages for call in message.calls for value in call.arguments.values()),
        ]
        assert giveaway.findall("\n".join(texts)) == [], task.id
