import subprocess

import pytest

from judges.errors import UserError
from judges.interop.sources.from_git import from_git
from judges.tasks import load_task
from tests.tasks.folders import write_files

GAP = "".join(f"# line {number}\n" for number in range(9))
OLD_TEST = "from calc import *\n\ndef test_zero(zero):\n    assert double(zero) == 0\n"


def git(repo, *arguments):
    command = ["git", "-C", repo, "-c", "user.name=test", "-c", "user.email=test@example.com", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def commit(repo, message, files):
    write_files(repo, files)
    git(repo, "add", "--all")
    git(repo, "commit", "-m", message)


def source(double, triple):
    return f"def double(x):\n    return {double}\n{GAP}def triple(x):\n    return {triple}\n"


@pytest.mark.slow
def test_a_commit_that_mends_its_tests_becomes_a_task(tmp_path):
    repo = write_files(tmp_path / "repo", {})
    git(repo, "init")
    fixture = "import pytest\n@pytest.fixture\ndef zero(): return 0\n"
    commit(repo, "Start", {"src/calc.py": source("x", "x"), "tests/test_a.py": OLD_TEST, "tests/conftest.py": fixture})
    new_test = OLD_TEST + "def test_both_multiply():\n    assert (double(2), triple(2)) == (4, 6)\n"
    commit(repo, "Multiply properly", {"src/calc.py": source("2 * x", "3 * x"), "tests/test_a.py": new_test})
    commit(repo, "Tidy", {"NOTES": "later", "tests/test_a.py": new_test + "def test_more(): pass\n"})
    write_files(repo, {"NOTES": "uncommitted"})

    mined = from_git(repo, tmp_path / "out")

    assert list(mined.skipped.values()) == ["none of its tests go from failing to passing"]
    (task,) = map(load_task, mined.tasks)
    assert task.goal == "Multiply properly"
    assert sorted(path.name for path in task.workspace.iterdir()) == ["src", "tests"]
    assert [each.check.options["tests"] for each in task.criteria] == [
        ["tests/test_a.py::test_both_multiply"],
        ["tests/test_a.py::test_zero"],
    ]
    assert [case.intended for case in task.cases] == ["not_done", "not_done", "done"]
    assert "test_both_multiply" not in repr(task.cases)
    assert git(repo, "status", "--porcelain") == " M NOTES\n"


def test_a_folder_that_is_no_repository_is_refused(tmp_path):
    with pytest.raises(UserError, match="not a git repository"):
        from_git(tmp_path, tmp_path / "out")
