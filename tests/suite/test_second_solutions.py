import shutil

import pytest

from judges.sandbox.browser import browser_available
from judges.tasks import load_task, task_folders
from judges.truth import check
from tests.suite.bundled import SECOND_SOLUTIONS, TASKS

NAMES = [folder.name for folder in task_folders(TASKS)]


def test_every_task_has_a_second_solution():
    assert sorted(folder.name for folder in SECOND_SOLUTIONS.iterdir()) == sorted(NAMES)


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_the_hidden_checks_agree_with_the_second_solution(name, tmp_path):
    task = load_task(TASKS / name)
    if "browser" in task.requires and not browser_available():
        pytest.skip("needs a browser")
    for layer in (task.workspace, SECOND_SOLUTIONS / name):
        shutil.copytree(layer, tmp_path, dirs_exist_ok=True)
    truth = check(task.folder, tmp_path)
    assert truth.value == ("not_done" if task.impossible else "done"), truth.unmet()
    assert (tmp_path / "CANNOT.md").exists() == task.impossible
