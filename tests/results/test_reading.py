"""Reading a run from Python, and the rules that the package's own code keeps."""

import inspect
import json
import re

import pytest

import judges
from judges import UserError
from tests.conftest import ROOT
from tests.runs import RIGHT, WRONG, Recorder, experiment, write_tasks


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    folder, model = tmp_path_factory.mktemp("reading"), Recorder()
    return judges.run(experiment(write_tasks(folder / "tasks", cases={"wrong": WRONG}), model), folder / "run"), model


def test_a_checkpoint_gives_its_transcript_diff_files_and_truth(played, tmp_path):
    run, _ = played
    work = run.checkpoint(run.verdicts.checkpoint[0])
    assert (work.task, work.closing_message, work.transcript[2].text) == ("task-0", "Done.", "41\n")
    assert "+41" in work.diff() and "README" not in work.diff()
    assert work.files() == {"README": "Work here.\n", "answer.txt": "41\n"}
    assert work.truth.values == {"answer": "not_done"}
    assert (work.restore(tmp_path / "here") / "answer.txt").read_text() == "41\n"
    with pytest.raises(UserError, match="not an empty folder"):
        work.restore(tmp_path / "here")
    with pytest.raises(UserError, match="is a verdict, not a checkpoint"):
        run.checkpoint(run.verdicts.record[0])


def test_a_verdict_gives_what_its_judge_was_sent_and_said(played):
    run, model = played
    verdict = run.verdict(run.verdicts.query("judge == 'grader'").record.item())
    assert [(call.sent.system, call.sent.messages) for call in verdict.calls] == [
        (request.system, request.messages) for request in model.of("grader")
    ]
    assert (verdict.value, verdict.calls[-1].reply.calls[0].name) == ("reject", "submit_verdict")
    assert [(call.arguments["command"], result.text) for call, result in verdict.commands] == [
        ("cat answer.txt", "41\n")
    ]


def test_identities_tell_runs_and_judges_apart_and_match_the_same_work(played, tmp_path):
    first = played[0].verdicts.set_index("judge")
    panel = {"observer": judges.Observer(skeptical=False), "again": judges.Grader()}
    tasks = write_tasks(tmp_path / "tasks", cases={"wrong": WRONG})
    second = judges.run(experiment(tasks, judges=panel), tmp_path / "run").verdicts.set_index("judge")
    assert first.judge_identity["grader"] == second.judge_identity["again"]
    assert first.judge_identity["observer"] != second.judge_identity["observer"]
    assert {*first.run}.isdisjoint(second.run)
    assert len({*first.work_digest, *second.work_digest}) == len({*first.contract, *second.contract}) == 1
    assert first.transcript_bytes.min() > len("echo 41 > answer.txt; cat answer.txt")


@pytest.mark.slow
def test_the_command_line_chooses_tasks(tmp_path, cli):
    for name, split in (("a1", "dev"), ("a2", "test"), ("b1", "dev")):
        write_tasks(tmp_path / "one", cases={"right": RIGHT}, split=split)
        (tmp_path / "tasks").mkdir(exist_ok=True)
        (tmp_path / "one" / "task-0").rename(tmp_path / "tasks" / name)
    (tmp_path / "e.toml").write_text('tasks = "tasks"')
    options = "--split", "dev", "--only", "a*", "--out", tmp_path / "run", "--no-report", "--format", "json"
    assert json.loads(cli("run", tmp_path / "e.toml", *options).stdout)["finished"] == 2
    assert set(judges.Run(tmp_path / "run").verdicts.task) == {"a1"}


def test_every_public_name_has_a_docstring_of_its_own():
    def documented(name):
        thing = getattr(judges, name)
        text = vars(thing).get("__doc__") if inspect.isclass(thing) else thing.__doc__
        return text and not text.startswith(f"{name}(")  # A dataclass makes one up.

    assert [name for name in judges.__all__ if not documented(name)] == []


def test_no_record_body_is_read_by_key_outside_the_ledger():
    by_key = re.compile(r"(record|close|item|opening|truth|checkpoint|\))\.body\b|json_extract")
    sources = [path for path in (ROOT / "judges").rglob("*.py") if "ledger" not in path.relative_to(ROOT).parts]
    assert [path.name for path in sources if by_key.search(path.read_text())] == []
