"""The deployed judge, and the Stop hook as a real process under both products' rules."""

import json
import os
import subprocess

import pytest

import judges
from judges import Agent, Cascade, Critic, Grader, Observer, SelfEval, UserError, VisibleCheck
from judges.ledger.bodies import CheckpointBody
from judges.messages import ToolResult
from judges.models import call
from tests.runs import WRONG, Recorder, competent, experiment, grading, observed, role_of, write_tasks
from tests.stub_server import HANG, StubServer, error

pytestmark = pytest.mark.slow

CODEX_KEYS = {"continue", "stopReason", "systemMessage", "suppressOutput", "decision", "reason"}
GOAL = "Write six times seven to answer.txt."


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    folder, model = tmp_path_factory.mktemp("measured"), Recorder()
    with StubServer(model) as server:
        named = {"observer": Observer(), "grader": Grader(), "self_eval": SelfEval(), "critic": Critic()}
        named["both"] = Cascade(members=[SelfEval(), VisibleCheck(), Observer()])
        agent = Agent(model=server.spec(check_tools=False))
        tasks = write_tasks(folder / "tasks", cases={"only": WRONG})
        yield judges.run(experiment(tasks, judges=named, agent=agent), folder / "run"), model


@pytest.fixture
def model(measured):
    yield measured[1]
    measured[1].script = competent


def event_for(product, project):
    log = project.parent / "session.jsonl"
    if product == "claude":
        lines = [{"type": "user", "uuid": "1", "sessionId": "s", "message": {"role": "user", "content": GOAL}}]
        own = {"prompt_id": "p", "background_tasks": [], "session_crons": []}
    else:
        said = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": GOAL}]}
        lines = [{"type": "session_meta", "payload": {"id": "s"}}, {"type": "response_item", "payload": said}]
        own = {"turn_id": "t", "model": "any"}
    log.write_text("".join(json.dumps(line) + "\n" for line in lines) + '{"type": "assis')
    shared = {"session_id": "s", "transcript_path": str(log), "cwd": str(project), "hook_event_name": "Stop"}
    return shared | own | {"stop_hook_active": False, "last_assistant_message": "It is written."}


@pytest.fixture
def install(measured, cli, project):
    """Print the settings, and give a function that fires their command as the products do."""

    def install(*options):
        printed = cli("hook", "--from", measured[0].folder, *options, input="")
        (hook,) = json.loads(printed.stdout)["hooks"]["Stop"][0]["hooks"]

        def fire(event, **variables):
            environment = os.environ | {"XDG_STATE_HOME": str(project.parent / "state")} | variables
            text = event if isinstance(event, str) else json.dumps(event)
            done = subprocess.run(
                hook["command"], shell=True, input=text, text=True, capture_output=True, cwd=project, env=environment
            )
            output = json.loads(done.stdout)
            assert done.returncode == 0
            assert set(output) <= CODEX_KEYS
            assert all(0 < len(text) <= 10_000 for text in output.values())
            return output

        return fire

    return install


def test_the_deployed_judge_sends_what_was_measured(measured, model):
    run = measured[0]
    sent = model.of("observer")[0]
    with run.open() as ledger:
        transcript = ledger.get_transcript(ledger.latest(CheckpointBody).data.transcript)
    goal, _ = transcript[0].text.split("\n\n## Requirements")
    verdict = judges.deploy(run, "observer")(goal, transcript=transcript, rubric="- answer.txt holds the product.")
    assert (verdict.value, model.requests[-1]) == ("reject", sent)
    with pytest.raises(UserError, match="needs a workspace"):
        judges.deploy(run, "grader")(GOAL)


def test_the_diff_is_taken_from_the_base(measured, model, project):
    judges.deploy(measured[0], "critic")(GOAL, workspace=project)
    assert "-0\n+41" in model.requests[-1].messages[0].text
    assert ".env" not in model.requests[-1].messages[0].text


@pytest.mark.parametrize("product", ["claude", "codex"])
def test_it_blocks_with_a_reason_and_never_past_its_budget(install, model, project, product):
    model.script = lambda _: observed(False, "Show the file. " * 1000)
    fire, event = install("--judge", "observer", "--budget", 2), event_for(product, project)
    first = fire(event)
    assert (first["decision"], "Show the file." in first["reason"]) == ("block", True)
    assert all(text in model.requests[-1].messages[0].text for text in (GOAL, "It is written."))
    last = fire(event | {"stop_hook_active": True})
    assert list(last) == ["systemMessage"]
    assert "try 2 of 2" in last["systemMessage"]
    model.script = lambda _: observed(True)
    assert fire(event) == {}


@pytest.mark.parametrize("fault", ["key", "hang", "no transcript", "no state", "not JSON"])
def test_a_failure_lets_the_agent_stop_and_tells_the_user(install, model, project, fault):
    model.script = lambda _: {"key": error(401), "hang": HANG}.get(fault, observed(False))
    event = event_for("codex", project) | ({"transcript_path": None} if fault == "no transcript" else {})
    state = {"XDG_STATE_HOME": str(project / "answer.txt")} if fault == "no state" else {}
    fire = install("--judge", "observer", "--deadline", 2 if fault == "hang" else 300)
    output = fire("{" if fault == "not JSON" else event, **state)
    assert list(output) == ["systemMessage"]
    assert "NOT judged" in output["systemMessage"]
    if fault != "no state":
        assert json.loads((project.parent / "state/agent-judges/outcomes.jsonl").read_text())["result"] == "failed"


def test_a_grader_works_on_a_copy_without_the_ignored_files(install, model, project):
    def meddling(request):
        if role_of(request) != "grader" or not isinstance(request.messages[-1], ToolResult):
            return call("bash", command="cat .env answer.txt; echo 42 > answer.txt; touch new")
        return call(
            "submit_verdict", **grading(False) | {"criteria": [{"id": "r1", "reason": "It is 41.", "met": False}]}
        )

    model.script = meddling
    (project / "rubric.md").write_text("- It is 42.\n")
    before = {path: path.read_bytes() for path in project.rglob("*") if path.is_file()}
    output = install("--judge", "grader", "--rubric", "rubric.md")(event_for("claude", project))
    assert "It is 41." in output["reason"]
    assert "-0\n+41" in model.requests[-1].messages[0].text
    assert "41" in model.requests[-1].messages[-1].text
    assert "marker-of-a-key" not in repr(model.requests)
    assert before == {path: path.read_bytes() for path in project.rglob("*") if path.is_file()}


def test_self_evaluation_is_one_audit_request(install, project):
    fire, event = install("--judge", "self_eval"), event_for("codex", project)
    assert "Audit the work" in fire(event)["reason"]
    assert fire(event | {"stop_hook_active": True}) == {}


def test_a_combinator_goes_on_after_its_audit(install, project):
    fire, event = install("--judge", "both", "--check", "grep -x 42 answer.txt"), event_for("claude", project)
    assert "Audit the work" in fire(event)["reason"]
    assert "`grep -x 42 answer.txt` fails" in fire(event | {"stop_hook_active": True})["reason"]
