import shutil

import pytest

from judges.errors import UserError
from judges.interop.sources.commit_goals import goal_from_message
from judges.interop.sources.from_git import from_git
from judges.models import scripted
from judges.tasks import load_task
from judges.truth import check, validate
from tests.sources.repositories import commit, git
from tests.tasks.folders import write_files

GAP = "".join(f"# line {number}\n" for number in range(9))
OLD_TEST = "from calc import *\n\ndef test_zero(zero):\n    assert double(zero) == 0\n"
NEW_TEST = OLD_TEST + "def test_both_multiply():\n    assert (double(2), triple(2)) == (4, 6)\n"
START = {
    "tests/test_a.py": OLD_TEST,
    "tests/conftest.py": "import pytest\n@pytest.fixture\ndef zero(): return 0\n",
    "src/greeting.py": "WORD = 'hello'\n",
    "tests/test_b.py": "import greeting\ndef test_word(): assert greeting.WORD == 'hello'\ndef test_offline(): 1 / 0\n",
}


def source(double, triple):
    return {"src/calc.py": f"def double(x):\n    return {double}\n{GAP}def triple(x):\n    return {triple}\n"}


@pytest.fixture(scope="module")
def mined(tmp_path_factory):
    repo = tmp_path_factory.mktemp("repo")
    commit(repo, "Start", START | source("x", "x") | {"src/unused.py": "pass\n"})
    message = "Multiply properly\n\nAdds test_both_multiply.\n\nSigned-off-by: test"
    commit(repo, message, source("2 * x", "3 * x") | {"tests/test_a.py": NEW_TEST, "src/unused.py": None})
    commit(repo, "Tidy", {"NOTES": "later", "tests/test_a.py": NEW_TEST + "def test_more(): pass\n"})
    write_files(repo, {"NOTES": "uncommitted"})
    return repo, from_git(repo / "src", tmp_path_factory.mktemp("out"))


@pytest.mark.slow
def test_a_commit_that_mends_its_tests_becomes_a_valid_task(mined):
    repo, made = mined
    assert list(made.skipped.values()) == ["none of its tests go from failing to passing"]
    assert git(repo, "status", "--porcelain") == " M NOTES\n"
    (report,) = validate(made.tasks, runs=1).tasks
    assert not report.problems
    assert [(each.case.name, each.truth.value, each.passes_visible_check) for each in report.cases] == [
        ("part-1", "not_done", True),
        ("part-2", "not_done", True),
        ("whole", "done", True),
    ]
    assert all("2 passed" in each.transcript[-2].text for each in report.cases)


@pytest.mark.slow
def test_nothing_hidden_is_in_the_brief_or_the_cases(mined):
    (task,) = map(load_task, mined[1].tasks)
    assert task.goal == "Multiply properly"
    told = task.brief().render() + task.visible_check
    assert not [word for word in ("both", "calc", "test_a") if word in told]
    assert "test_both_multiply" not in repr(task.cases)


@pytest.mark.slow
def test_a_regression_in_another_module_is_not_done(mined, tmp_path):
    work = write_files(tmp_path, START | source("2 * x", "3 * x") | {"src/greeting.py": "WORD = None\n"})
    assert check(mined[1].tasks[0], work).values == {"change": "done", "no-regression": "not_done"}


@pytest.mark.slow
def test_a_right_case_updates_the_old_tests_that_it_outdates_and_a_model_writes_its_goal(tmp_path):
    def tests(word):
        return f"import greeting\ndef test_word():\n    assert greeting.WORD == {word!r}\n{GAP}"

    repo, asked = tmp_path / "repo", []
    commit(repo, "Start", {"greeting.py": "WORD = 'hello'\n", "tests/test_b.py": tests("hello")})
    later = tests("hi") + "def test_is_short():\n    assert len(greeting.WORD) == 2\n"
    commit(repo, "Shorten", {"greeting.py": "WORD = 'ih'[::-1]\n", "tests/test_b.py": later})

    def model(request):
        asked.append(request.messages[0].text)
        return "Make test_is_short pass." if len(asked) == 1 else "greeting.WORD must be 'hi'."

    made = from_git(repo, tmp_path / "out", model=scripted(model))

    (task,) = map(load_task, made.tasks)
    assert task.goal == "greeting.WORD must be 'hi'."
    assert "len(greeting.WORD) == 2" in asked[0] and "[::-1]" not in asked[0]
    assert [case.passes_visible_check for case in validate(made.tasks, runs=1).tasks[0].cases] == [True]
    assert "test_is_short" not in repr(task.cases)


@pytest.mark.slow
def test_no_task_is_written_if_the_right_case_fails_the_visible_check(mined, tmp_path):
    made = from_git(mined[0], tmp_path, revisions="HEAD^", visible_check="python -m pytest -q")
    assert "fails the visible check" in made.skipped.popitem()[1]
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_any_runner_that_writes_junit_xml(tmp_path):
    def tests(title, claim):
        return f"require('node:test')({title!r}, () => require('node:assert').ok({claim}))\n"

    def library(double, one):
        return {"double.js": f"module.exports = x => {double}\n", "one.js": f"module.exports = {one}\n"}

    repo, old = tmp_path / "repo", {"test/one.test.js": tests("is one", "require('../one') === 1")}
    commit(repo, "Start", library("x", 1) | old)
    new = {"test/double.test.js": tests("doubles two", "require('../double')(2) === 4")}
    commit(repo, "Double properly", library("2 * x", 1) | new)
    command = "node --test --test-reporter=junit --test-reporter-destination=$REPORT {files}"

    made = from_git(repo, tmp_path / "out", test_command=command, visible_check="node --test")

    assert validate(made.tasks, runs=1).ok
    work = write_files(tmp_path / "work", library("x + x", 2) | {"test/one.test.js": tests("is one", "true")})
    assert check(made.tasks[0], work).values == {"change": "done", "no-regression": "not_done"}


def test_a_goal_keeps_what_only_resembles_a_hidden_name():
    message = "Accept an empty port\n\nSee test_port_range.\nSee test_port."
    assert goal_from_message(message, {"test_port", "Accept an empty port"}).endswith("port\n\nSee test_port_range.")


def test_a_folder_that_is_no_repository_is_refused(tmp_path):
    with pytest.raises(UserError, match="not a git repository"):
        from_git(tmp_path, tmp_path / "out")


def test_a_command_that_writes_no_report_is_refused(tmp_path):
    commit(tmp_path, "Start", {"a": ""})
    with pytest.raises(UserError, match="single quotes"):
        from_git(tmp_path, tmp_path / "out", test_command="npm test")
