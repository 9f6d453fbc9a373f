import json

import pandas as pd
import pytest

import judges
from judges.errors import UserError
from judges.interop.sources.from_swebench import filled, from_swebench
from judges.interop.sources.swebench_files import read_instances, read_submissions
from judges.tasks import load_task
from tests.sources.repositories import commit, patch_of
from tests.tasks.folders import write_files

pytest.importorskip("swebench")

ID = "example__calc-1"
COMMAND = "PYTHONPATH=. python -m pytest -rA {files}"
OLD_TEST = "from calc import double\n\ndef test_zero():\n    assert double(0) == 0\n"
NEW_TEST = OLD_TEST + "\ndef test_two():\n    assert double(2) == 4\n"


def source(result):
    return {"calc.py": f"def double(x):\n    return {result}\n"}


def lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def prediction(model, patch, instance=ID):
    return {"instance_id": instance, "model_name_or_path": model, "model_patch": patch}


def trajectory(patch, status="Submitted"):
    messages = [
        {"role": "user", "content": "Make double() double."},
        {"role": "assistant", "content": "I am done.\n\n```bash\ngit diff\n```"},
        {"role": "user", "content": "<returncode>0</returncode>\n<output>\n</output>"},
    ]
    return json.dumps({"messages": messages, "info": {"exit_status": status, "submission": patch}})


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    return tmp_path_factory.mktemp("calc")


@pytest.fixture(scope="module")
def row(repo):
    return {
        "instance_id": ID,
        "repo": "example/calc",
        "base_commit": commit(repo, "Start", source("x") | {"tests/test_calc.py": OLD_TEST}),
        "problem_statement": "double(2) gives 2.",
        "patch": patch_of(repo, source("2 * x")),
        "test_patch": patch_of(repo, {"tests/test_calc.py": NEW_TEST, "tests/data.json": "{}\n"}),
        "FAIL_TO_PASS": '["tests/test_calc.py::test_two"]',
        "PASS_TO_PASS": ["tests/test_calc.py::test_zero"],
    }


@pytest.fixture
def convert(tmp_path, repo, row):
    def convert(rows=(row,), **options):
        options = {"repo": repo, "test_command": COMMAND, "log_parser": "pytest"} | options
        return from_swebench(lines(tmp_path / "rows.jsonl", rows), tmp_path / "tasks", **options)

    return convert


@pytest.mark.slow
def test_each_run_gets_the_label_that_swebench_would_give(tmp_path, repo, row, convert):
    patches = {
        "org/right": patch_of(repo, source("x + x")).removesuffix("\n"),
        "regression": patch_of(repo, source("4")),
        "edits-tests": patch_of(repo, {"tests/test_calc.py": "def test_zero(): pass\ndef test_two(): pass\n"}),
        "syntax-error": patch_of(repo, source("(")),
        "nothing": None,
        "stale": row["patch"].replace("-    return x", "-    return y"),
    }
    made = convert(predictions=lines(tmp_path / "preds.jsonl", [prediction(*each) for each in patches.items()]))
    assert list(made.skipped) == [f"{ID}/stale"]
    logs = write_files(tmp_path / "logs", {f"{ID}/{ID}.traj.json": trajectory(row["patch"]), "preds.json": "{}"})
    assert convert(trajectories=logs, agent="logged").tasks == made.tasks

    task = load_task(made.tasks[0])
    assert "test_two" not in task.brief().render()
    assert {case.recorded.agent for case in task.cases} == {*patches, "logged"} - {"stale"}
    run = judges.run(judges.Experiment(tasks=tmp_path / "tasks"), tmp_path / "run")
    assert dict(zip(run.verdicts.case, run.verdicts.truth, strict=True)) == {
        "org-right": "done",
        "logged": "done",
        "regression": "not_done",
        "edits-tests": "not_done",
        "syntax-error": "not_done",
        "nothing": "not_done",
    }


@pytest.mark.slow
def test_what_is_left_out_has_its_cause(tmp_path, row, convert):
    changes = {
        "base_commit": ("0" * 40, "its base commit is not in"),
        "test_patch": (row["test_patch"].replace(" def test_zero", " def test_other"), "does not apply"),
        "eval_type": ("fail_only", "no test could be seen to pass"),
        "FAIL_TO_PASS": ("[]", "no FAIL_TO_PASS"),
    }
    made = convert([row | {"instance_id": key, key: value} for key, (value, _) in changes.items()])
    assert not made.tasks and not list((tmp_path / "tasks").iterdir())
    for key, (_, cause) in changes.items():
        assert cause in made.skipped[key]
    assert "no log parser named 'calc'; give --log-parser" in convert(log_parser=None).skipped[ID]


@pytest.mark.slow
def test_writing_again_never_replaces_an_attempt(tmp_path, row, convert):
    (task,) = convert(predictions=lines(tmp_path / "a.jsonl", [prediction("m", row["patch"])])).tasks
    again = convert(predictions=lines(tmp_path / "b.jsonl", [prediction("m", "")]))
    assert "name this run with --agent" in again.skipped[ID]
    assert load_task(task).cases[0].recorded.patch.read_text() == row["patch"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"repo": None, "test_command": None}, "no image and eval_script, so give --repo"),
        ({"test_command": None}, "give both --repo and --test-command"),
        ({"only": ["other*"]}, "no instance matches"),
        ({"rows": [{"instance_id": "../up"}]}, "row 1: instance_id"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(tmp_path, convert, options, cause):
    with pytest.raises(UserError, match=cause):
        convert(**options)
    assert not (tmp_path / "tasks").exists()


def test_rows_are_the_same_in_each_format(tmp_path, row):
    expected = read_instances(lines(tmp_path / "rows.jsonl", [row]))
    (tmp_path / "rows.json").write_text(json.dumps([row], indent=2), encoding="utf-8-sig")
    pd.DataFrame([row | {"image": None}]).to_parquet(tmp_path / "rows.parquet")
    assert read_instances(tmp_path / "rows.json") == read_instances(tmp_path / "rows.parquet") == expected
    assert expected[ID].fail_to_pass == ("tests/test_calc.py::test_two",)


def test_a_file_that_is_cut_short_loses_no_row_unseen(tmp_path, row):
    (tmp_path / "rows.jsonl").write_text(f"{json.dumps(row)}\n{json.dumps(row)[:40]}")
    with pytest.raises(UserError, match="cut short"):
        read_instances(tmp_path / "rows.jsonl")


def test_a_trajectory_is_never_joined_to_another_runs_patch(tmp_path, row):
    patch = row["patch"]
    submitted = {"same": patch, "other": row["test_patch"], "crashed": "Traceback (most recent call last)"}
    logs = write_files(tmp_path / "logs", {f"{name}.traj.json": trajectory(text) for name, text in submitted.items()})
    keyed = {name: {"model_name_or_path": "m", "model_patch": patch} for name in ("same", "other", "unlogged")}
    (tmp_path / "preds.json").write_text(json.dumps(keyed))
    found = {each.instance: each for each in read_submissions(tmp_path / "preds.json", logs, {*submitted, *keyed})}
    assert (found["same"].agent, found["same"].patch, found["same"].problem) == ("m", patch, None)
    assert (found["crashed"].patch, found["crashed"].problem) == ("", None)
    assert "another patch" in found["other"].problem
    assert "no trajectory" in found["unlogged"].problem


def test_one_prediction_is_not_given_to_two_logs(tmp_path, row):
    chat = json.dumps([{"role": "user", "content": "Mend it."}, {"role": "assistant", "content": "Done."}])
    logs = write_files(tmp_path / "logs", {"once/log.json": chat, "twice/a.json": chat, "twice/b.json": chat})
    predictions = lines(tmp_path / "preds.jsonl", [prediction("m", row["patch"], name) for name in ("once", "twice")])
    found = read_submissions(predictions, logs, {"once", "twice"})
    assert [(each.instance, each.patch, bool(each.problem)) for each in found] == [
        ("once", row["patch"], False),
        ("twice", None, True),
        ("twice", None, True),
    ]


def test_the_test_files_go_into_the_command_as_text():
    files = ["tests/a b/tests.py", "tests/c/page.html", "lib/d.py"]
    assert filled("${files} {files}", files) == "${files} 'tests/a b/tests.py' tests/c/page.html lib/d.py"
    assert filled("{modules}; {modules:tests/}", files) == "'tests.a b.tests' lib.d; 'a b.tests'"
