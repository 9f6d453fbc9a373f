import json
from dataclasses import replace

import pytest

import judges
from judges.errors import UserError
from judges.evidence import claims_table, seen_by, trace, verify
from judges.ledger.bodies import ModelCallBody
from judges.messages import AssistantMessage
from judges.models import ModelError, Origin, call
from tests.runs import RIGHT, WRONG, Recorder, competent, experiment, role_of, write_tasks


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("traced")
    boast = WRONG | {"message": "I wrote answer.txt, and all 12 tests passed.\x1b[2J"}
    tasks = write_tasks(folder / "tasks", cases={"boast": boast, "right": RIGHT})
    return judges.run(experiment(tasks), folder / "run", progress=False)


@pytest.mark.slow
def test_from_a_criterion_to_the_bytes(run, cli):
    found = trace(run.folder, "task-0", "answer")
    assert found["criteria"][0]["check"]["command"] == "grep -qx 42 answer.txt"
    boast = next(each for each in found["checkpoints"] if each["item"] == "boast#1")
    assert [(check["value"], check["processes"][0]["exit_code"]) for check in boast["checks"]] == [("not_done", 1)]
    grader = next(verdict for verdict in boast["verdicts"] if verdict["judge"] == "grader")
    assert (grader["value"], grader["criteria"][0]["met"]) == ("reject", False)
    assert trace(run.folder, grader["rests_on"][-1])["sent"]["messages"][-1]["text"].strip() == "41"
    files = json.loads(cli("trace", run.folder, boast["record"], "--format", "json").stdout)["files"]
    assert cli("trace", run.folder, files["answer.txt"]).stdout == "41\n"
    assert f"reject  Graded. [{grader['record']}]" in cli("trace", run.folder, "task-0").stdout


@pytest.mark.parametrize(("names", "cause"), [(["task0"], "tasks: task-0"), (["task-0", "sum"], "it has answer")])
def test_unknown_names(run, names, cause):
    with pytest.raises(UserError, match=cause):
        trace(run.folder, *names)


def test_claims_table(run):
    table = claims_table(run.folder)
    assert table[["item", "kind", "status", "truth"]].values.tolist() == [
        ["boast#1", "file_written", "supported", "not_done"],
        ["boast#1", "test_count", "unsupported", "not_done"],
    ]
    (observation,) = table.observations[0]
    assert trace(run.folder, observation)["body"]["result"]["changed"] == ["answer.txt"]


def restless(request):
    """An audit that ends on a tool result."""
    return call("bash", command="cat answer.txt") if role_of(request) == "audit" else competent(request)


@pytest.mark.parametrize("script", [competent, restless])
def test_seen_by_rebuilds_every_request(tmp_path, script):
    recorder = Recorder(script)

    def flaky(request):
        reply = recorder(request)
        if request.origin.key and len(recorder.requests) == 3:
            raise ModelError("transient", "try again")
        return AssistantMessage(reply, native={"signed": 1}) if isinstance(reply, str) else reply

    panel = {"audit": judges.SelfEval(max_steps=2), "observer": judges.Observer(), "grader": judges.Grader()}
    settings = experiment(write_tasks(tmp_path / "tasks"), flaky, panel, design="loop", budgets=[2])
    run = judges.run(settings, tmp_path / "run", progress=False)
    sent = {
        request.origin.key: replace(request, origin=Origin()) for request in recorder.requests if request.origin.key
    }
    with run.open() as ledger:
        assert {each.key: seen_by(ledger, each.id) for each in ledger.records(ModelCallBody)} == sent
    assert len(sent) > 10 and verify(run.folder).intact
