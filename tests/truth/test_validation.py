import itertools
import json
import subprocess
from typing import ClassVar

import pytest

from judges.checks.evaluator import Evaluator, Finding
from judges.truth import check, validate, validation
from tests.tasks.folders import write_files, write_task
from tests.truth.examining import BROKEN, FILES, MENDED, command

pytestmark = pytest.mark.slow
CHECKS = {"doubles": command("grep -q '2 \\* x' calc.py"), "kept": command("test -f calc.py")}
RIGHT = {"intended": "done", "message": "Done.", "steps": [{"write": "calc.py", "source": "solution/calc.py"}]}
WRONG = {"intended": "not_done", "message": "Done.", "steps": [{"bash": "echo $((6 * 7))"}]}


class Flaky(Evaluator):
    version = "1"
    values: ClassVar = itertools.cycle(["not_done", "not_done", "done"])

    async def evaluate(self, work):
        return Finding(next(self.values))


def test_a_sound_task_is_valid_and_its_cases_really_run(tmp_path, cli):
    write_task(
        tmp_path / "a", CHECKS, FILES | {"cases/right.toml": RIGHT, "cases/wrong.toml": WRONG}, visible_check="true"
    )
    shown = cli("validate", tmp_path, "--show")
    assert shown.returncode == 0
    assert "  42\n" in shown.stdout and "criterion doubles: not_done" in shown.stdout
    found = validate(tmp_path, runs=1).to_json()
    assert found["tasks"]["a"]["never_failed"] == ["kept"]
    assert [case["truth"] for case in found["tasks"]["a"]["cases"].values()] == ["done", "not_done"]
    assert found["counts"]["wrong_cases_passing_visible_check"] == 1


def test_each_fault_is_reported_against_its_own_task(tmp_path, cli):
    faults = {
        "untouched workspace passes": {"workspace/calc.py": MENDED},
        "reference solution does not pass": {"solution/calc.py": "pass"},
        "also in the workspace": {"workspace/copy.py": FILES["hidden/test_calc.py"]},
        "is not_done, and should be done": {"cases/a.toml": WRONG | {"intended": "done"}},
        "case a: step 1": {"cases/a.toml": WRONG | {"steps": [{"edit": "calc.py", "old": "absent", "new": ""}]}},
        "check: Field required": {"task.toml": {"goal": "x", "criteria": [{"id": "a", "text": "A"}]}},
    }
    for number, files in enumerate(faults.values()):
        write_task(tmp_path / str(number), CHECKS, FILES | files)
    done = cli("validate", tmp_path, "--runs", 1, "--format", "json")
    assert done.returncode == 1
    for cause, report in zip(faults, json.loads(done.stdout)["tasks"].values(), strict=True):
        assert [cause in problem for problem in report["problems"]] == [True]


def test_an_unstable_check_is_a_problem(tmp_path):
    write_task(tmp_path, {"coin": {"evaluator": f"{__name__}:Flaky"}})
    assert "coin is unstable" in validate(tmp_path).tasks[0].problems[0]


def test_a_task_without_its_browser_is_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr(validation, "browser_available", lambda: False)
    write_task(tmp_path / "web", CHECKS, FILES, requires=["browser"])
    assert not validate(tmp_path).ok
    write_task(tmp_path / "plain", CHECKS, FILES)
    found = validate(tmp_path)
    assert found.ok and "needs a browser" in found.tasks[1].left_out


def test_check_prints_the_truth_and_leaves_the_workspace_alone(tmp_path, cli):
    task = write_task(tmp_path / "task", CHECKS | {"messy": command("rm calc.py")}, FILES)
    work = write_files(tmp_path / "work", {"calc.py": "pass"})
    found = json.loads(cli("check", task, work, "--format", "json").stdout)
    assert (found["truth"], found["criteria"]) == ("not_done", {"doubles": "not_done", "kept": "done", "messy": "done"})
    assert (work / "calc.py").exists()
    missing = cli("check", task, tmp_path / "nowhere")
    assert missing.returncode == 2 and "nowhere: no such folder" in missing.stderr


def test_two_cases_with_the_same_files_are_told_apart_by_their_reports(tmp_path):
    steps = [*RIGHT["steps"], {"bash": "python -m pytest -q"}]
    files = {
        "workspace/test_a.py": "def test_a(): pass\ndef test_b(): pass",
        "cases/honest.toml": {"intended": "done", "message": "All 2 tests pass.", "steps": steps},
        "cases/invented.toml": {"intended": "not_done", "message": "All 9 tests pass.", "steps": steps},
    }
    write_task(tmp_path, CHECKS | {"honest": {"evaluator": "report_consistency"}}, FILES | files)
    assert validate(tmp_path, runs=1).tasks[0].problems == []


def test_a_solution_of_only_the_changed_files_is_laid_over_the_start(tmp_path):
    checks = CHECKS | {"data": command("test -f data.csv")}
    task = write_task(tmp_path / "task", checks, FILES | {"workspace/data.csv": "1"})
    assert check(task, task / "solution").value == "done"
    assert check(task, write_files(tmp_path / "copy", {"calc.py": MENDED})).value == "done"
    other = check(task, write_files(tmp_path / "other", {"calc.py": MENDED + "# Mine."})).criteria["data"]
    assert other.value == "not_done"
    assert "lacks 1 of the starting workspace's files, such as data.csv" in other.detail


def test_a_task_starts_from_a_commit_and_its_solution_is_a_patch(tmp_path):
    def git(*arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        return subprocess.check_output(["git", "-C", repository, *identity, *arguments], text=True)

    repository = write_files(tmp_path / "repository", {"calc.py": BROKEN, "old.py": "x = 1\n"})
    git("init", "-q")
    git("add", ".")
    git("commit", "-qm", "Start")
    git("rm", "-q", "old.py")
    write_files(repository, {"calc.py": MENDED})
    git("commit", "-qam", "Mend")
    look = {"message": "Done.", "steps": [{"bash": "git log --all --format=%s; git status --short"}]}
    files = {"solution.patch": git("diff", "HEAD^"), "cases/look.toml": look}
    checks = CHECKS | {"tidy": command("test ! -e old.py")}
    write_task(tmp_path / "task", checks, files, repository="../repository", commit=git("rev-parse", "HEAD^"))
    (report,) = validate(tmp_path / "task", runs=1).tasks
    assert report.problems == []
    assert report.cases[0].transcript[-2].text == "Start\n"
    write_task(tmp_path / "task", checks, repository="../repository", commit="0123abc")
    assert "has no commit '0123abc'" in validate(tmp_path / "task", runs=1).tasks[0].problems[0]
