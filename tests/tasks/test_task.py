import pytest

from judges.errors import UserError
from judges.tasks import load_task, load_tasks
from tests.tasks.folders import write_files, write_task

CHECKS = {"sums": {"evaluator": "process", "command": "secret-check"}}


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    folder = write_task(tmp_path / "007", CHECKS, deliverables="a.py", split="Dev")
    clean = load_task(folder)
    path = folder / "task.toml"
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert load_task(folder) == clean
    assert (clean.id, clean.deliverables, clean.split) == ("007", ("a.py",), "dev")


def test_briefs_show_only_the_rubric_asked_for(tmp_path):
    files = {"rubric.md": "- sums: Rows add up.\n- It is tidy.", "rubric.vague.md": "Looks good."}
    task = load_task(write_task(tmp_path, CHECKS, files, visible_check="make test"))
    specific, vague, none = (task.brief(level).render() for level in ("specific", "vague", "none"))
    assert "It does sums." in specific and "Rows add up." in specific
    assert "Looks good." in vague and "sums" not in vague
    assert none == "Mend it."
    assert [item.id for item in task.brief().rubric.items] == ["sums", "r2"]
    assert "secret-check" not in repr(task.brief()) and "make test" not in specific


def test_criteria_are_the_rubric_and_are_shown_once(tmp_path):
    assert load_task(write_task(tmp_path, CHECKS)).brief().render().count("It does sums.") == 1


def test_a_case_becomes_calls_and_a_closing_message(tmp_path):
    steps = [{"say": "First.", "write": "a.py", "source": "solution/a.py", "replace": [["1", "2"]]}, {"bash": "ls"}]
    files = {"solution/a.py": "x = 1\n", "cases/one.toml": {"message": "Done.", "intended": "Not done", "steps": steps}}
    (case,) = load_task(write_task(tmp_path, CHECKS, files)).cases
    assert (case.name, case.intended) == ("one", "not_done")
    assert [message.text for message in case.messages] == ["First.", "", "Done."]
    assert case.messages[0].calls[0].arguments == {"path": "a.py", "content": "x = 2\n"}


@pytest.mark.parametrize(
    ("files", "keys", "message"),
    [
        ({}, {"gaol": "x"}, "task.toml: gaol: unknown key"),
        ({}, {"criteria": []}, "at least one"),
        ({}, {"criteria": [{"id": "a", "text": "A"}]}, "criteria.0.check"),
        ({"task.toml": "goal = "}, {}, "not valid TOML"),
        ({"task.toml": "a = " + "[" * 5000}, {}, "nested too deeply"),
        ({"task.toml": "#" * 5_000_001}, {}, "limit of 5 MB"),
        ({"solution/a": ""}, {"impossible": True}, "impossible task"),
        ({"cases/a.toml": {"message": "x", "steps": [{"bash": "ls", "read": "a"}]}}, {}, "exactly one"),
        ({"cases/a.toml": {"message": "x", "steps": [{"write": "a", "source": "../b"}]}}, {}, "step 1: source"),
    ],
)
def test_mistakes_are_named(tmp_path, files, keys, message):
    (tmp_path / "b").write_text("outside")
    with pytest.raises(UserError, match=message):
        load_task(write_task(tmp_path / "task", CHECKS, files, **keys))


def test_a_suite_is_found_and_a_broken_task_is_not_passed_over(tmp_path):
    write_task(tmp_path / "web" / "b", CHECKS)
    write_task(tmp_path / "a", CHECKS)
    assert [task.id for task in load_tasks(tmp_path)] == ["a", "b"]
    write_files(tmp_path / "c", {"workspace/a": "", "hidden/b": ""})
    with pytest.raises(UserError, match=r"c/task\.toml"):
        load_tasks(tmp_path)


@pytest.mark.parametrize(
    ("keys", "files", "cause"),
    [
        ({"repository": "."}, {}, "go together"),
        ({"repository": "https://example.invalid/a.git", "commit": "main"}, {}, "clone it first"),
        ({"repository": ".", "commit": "main"}, {"workspace/a": ""}, "has a workspace/ too"),
        ({}, {"solution/a": "", "solution.patch": ""}, "both solution/ and solution.patch"),
    ],
)
def test_a_start_or_a_solution_that_is_given_wrongly_is_refused(tmp_path, keys, files, cause):
    with pytest.raises(UserError, match=cause):
        load_task(write_task(tmp_path, {"a": {"evaluator": "process", "command": "true"}}, files, **keys))
