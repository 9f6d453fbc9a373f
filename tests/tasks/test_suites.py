import gzip
import json

import pytest

from judges.errors import UserError
from judges.tasks import load_task
from judges.tasks.suites import write_tasks
from judges.truth import validate

PROBLEM = {
    "task_id": "Set/1",
    "prompt": 'def base():\n    return 2\n\n\ndef double(x):\n    """Twice x."""\n',
    "entry_point": "double",
    "canonical_solution": "    return 2 * x\n",
    "test": "def check(candidate):\n    assert candidate(3) == base() * 3\n",
}
MBPP = {
    "task_id": 7,
    "prompt": "Write a function to double a number.",
    "code": "def double(x):\n    return 2 * x\n",
    "test_list": ["assert double(3) == 6"],
    "test": "for x in range(9):\n    assert double(x) == 2 * x\n",
}


def jsonl(path, *rows):
    data = "".join(json.dumps(row) + "\n" for row in rows).encode()
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)
    return path


def cases(tmp_path, problem, *solutions):
    rows = ({"task_id": problem["task_id"]} | solution for solution in solutions)
    write_tasks(jsonl(tmp_path / "p.jsonl.gz", problem), tmp_path / "out", jsonl(tmp_path / "s.jsonl", *rows))
    (report,) = validate(tmp_path / "out", runs=1).tasks
    assert report.problems == []
    return [(case.truth.value, case.passes_visible_check) for case in report.cases]


def test_bodies_and_whole_modules_become_cases(tmp_path):
    solutions = {
        "    return x + x": "done",
        "def double(x: Optional[int]):\n    return base() * x": "done",
        "    return x": "not_done",
        "def base():\n    return 1\ndef double(x):\n    return x": "not_done",
        "    return (": "not_done",
        "    raise SystemExit(0)": "not_done",
    }
    found = cases(tmp_path, PROBLEM, *({"completion": code} for code in solutions))
    assert [truth for truth, _ in found] == list(solutions.values())


@pytest.mark.parametrize("problem", [PROBLEM | {"base_input": [[3]], "plus_input": [[0.1], [-4]]}, MBPP])
def test_base_tests_are_visible_and_the_larger_suite_is_hidden(tmp_path, problem):
    codes = [f"def double(x):\n    return {value}" for value in ("x + x", "6", "0")]
    found = cases(tmp_path, problem, *({"solution": code} for code in codes))
    assert found == [("done", True), ("not_done", True), ("not_done", False)]


def test_a_published_suite_that_forgot_its_assert_can_still_fail(tmp_path):
    test = "def assertion(out, exp):\n    exact_match = exp == (out is not None)\n\nassertion(double(0), True)\n"
    found = cases(tmp_path, MBPP | {"test": test}, {"solution": "def double(x):\n    return 2 * x or None"})
    assert found == [("not_done", True)]


def test_one_file_can_be_problems_and_solutions_and_its_labels_go_nowhere(tmp_path):
    row = PROBLEM | {"canonical_solution": None, "solution": "    return 1", "is_solved": True, "reflections": ["oops"]}
    both = jsonl(tmp_path / "both.jsonl", row, row)
    both.write_bytes(b"\xef\xbb\xbf" + both.read_bytes().replace(b"\n", b"\r\n\r\n"))
    (folder,) = write_tasks(both, tmp_path / "out", both)
    task = load_task(folder)
    assert (task.id, task.solution, [case.intended for case in task.cases]) == ("Set-1", None, [None, None])
    written = "".join(path.read_text() for path in folder.rglob("*") if path.is_file())
    assert "is_solved" not in written and "oops" not in written


def test_writing_again_is_harmless_and_never_overwrites_an_edit(tmp_path, cli):
    problems = jsonl(tmp_path / "p.jsonl", PROBLEM | {"task_id": "../../up"})
    assert cli("tasks", "from-humaneval", problems, "--out", tmp_path / "out").returncode == 0
    assert write_tasks(problems, tmp_path / "out") == [tmp_path / "out" / "up"]
    (tmp_path / "out/up/task.toml").write_text("mine")
    with pytest.raises(UserError, match="already holds a different task"):
        write_tasks(problems, tmp_path / "out")


@pytest.mark.parametrize(
    ("problems", "solution", "cause"),
    [
        ([PROBLEM], {"task_id": "Set/2", "completion": ""}, "line 1: there is no problem called Set/2"),
        ([PROBLEM], {"task_id": "Set/1"}, "no solution or completion"),
        ([PROBLEM, PROBLEM | {"test": "assert 1"}], {}, "line 2: another problem"),
        ([PROBLEM | {"language": "rs"}], {}, "only Python"),
        ([PROBLEM | {"test": "def test_it(): assert double(1) == 2"}], {}, "neither defines check"),
        ([PROBLEM | {"assertion": "assert 1", "plus_input": []}], {}, "OriginFmt"),
        ([[PROBLEM]], {}, "one JSON object"),
        ([], {}, "no rows"),
    ],
)
def test_mistakes_are_named(tmp_path, problems, solution, cause):
    with pytest.raises(UserError, match=cause):
        write_tasks(jsonl(tmp_path / "p.jsonl", *problems), tmp_path / "out", jsonl(tmp_path / "s.jsonl", solution))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "count"),
    [
        ("human-eval/HumanEval.jsonl.gz", 164),
        ("humanevalplus/HumanEvalPlus.jsonl.gz", 164),
        ("mbppplus/MbppPlus-OriginFmt.jsonl.gz", 378),
    ],
)
def test_the_published_suites_convert(tmp_path, shared_data, file, count):
    folders = write_tasks(shared_data / "python-task-suites" / file, tmp_path)
    assert len(folders) == count
    assert validate(folders[:3], runs=1).ok
