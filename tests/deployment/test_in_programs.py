"""The hook and the importer inside the real programs, on the logs that they write."""

import json
import sys

import pytest

import judges
from judges import Experiment, Observer
from judges.checks.claims import check_claims
from judges.logs import read_log
from judges.messages import with_results
from tests.logs.samples import chat, request_of, write_json
from tests.programs import URL, Machine, bash, exec_command, failure, reply, script, tool
from tests.runs import observed
from tests.stub_server import StubServer

pytestmark = pytest.mark.slow

TASK = "Write six times seven to answer.txt, please."
SHELLS = {"claude": bash, "codex": exec_command}


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    folder = tmp_path_factory.mktemp("measured")
    judges.import_logs(write_json(folder / "log.json", chat("Go.", "Done.")), folder / "logs", progress=False)
    with StubServer(lambda _: observed(True)) as server:
        observer = Observer(model=server.spec("anthropic", check_tools=False, max_retries=0))
        return judges.run(Experiment(logs=folder / "logs", judges={"observer": observer}), folder / "run").folder


@pytest.fixture
def machine(tmp_path, measured):
    return Machine(tmp_path, read_only=[measured])


@pytest.fixture
def install(machine, measured, cli):
    """Paste what `judges hook` prints, once for each list of options."""

    def install(*hooks):
        common = ["hook", "--from", measured, "--judge", "observer", "--base-url", URL, "--budget", 2]
        printed = [json.loads(cli(*common, *options, input="").stdout) for options in hooks]
        machine.add_hooks({"hooks": {"Stop": [entry for each in printed for entry in each["hooks"]["Stop"]]}})

    return install


def outcomes(machine):
    printed = machine.run([sys.executable, "-m", "judges.cli", "hook", "--outcomes", "20", "--format", "json"])
    return [each["result"] for each in json.loads(printed.stdout)]


def start(machine, program, prompt, **replies):
    return getattr(machine, program)(prompt, **replies)


def resume(machine, program, prompt, **replies):
    if program == "claude":
        return machine.claude(prompt, "--continue", **replies)
    return machine.codex("resume", "--last", prompt, **replies)


def logged(machine, program):
    return [each for path in getattr(machine, f"{program}_logs")() for each in read_log(path)]


@pytest.mark.parametrize("program", SHELLS)
def test_the_hook_sends_the_agent_back_and_records_every_outcome(machine, install, program):
    assert start(machine, program, TASK, worker=["Shall I?"]).returncode == 0
    install([])
    mend = reply(calls=[SHELLS[program]("echo $((6 * 7)) | tee answer.txt")])
    verdicts = [observed(False, "FIRST-REASON"), observed(False, "SECOND-REASON")]
    done = resume(machine, program, "yes", worker=["Done.", mend, "Written."], judge=verdicts)
    assert (done.returncode, (machine.project / "answer.txt").read_text()) == (0, "42\n")
    assert "FIRST-REASON" in json.dumps(done.requests("worker")[1]) and len(done.requests("worker")) == 3
    evidence, _, goal = json.dumps(done.requests("judge")[1]["messages"]).partition("<goal>")
    assert TASK in goal and "42" in evidence and evidence.count("Written.") == 1 and "FIRST-REASON" not in evidence

    assert resume(machine, program, "Check it.", worker=["Fine."], judge=[failure("no such model")]).returncode == 0
    assert outcomes(machine) == ["sent_back", "budget_spent", "failed"]
    found = logged(machine, program)
    assert [(request_of(each), each.finished) for each in found] == [(TASK, True), ("yes", True), ("Check it.", True)]
    assert "REASON" not in repr(found)


@pytest.mark.parametrize("program", SHELLS)
def test_two_hooks_come_to_an_end(machine, install, program):
    install([], ["--deadline", 200])
    done = start(machine, program, TASK, worker=["Done."] * 9, judge=[observed(False), observed(True)] * 9)
    assert done.returncode == 0 and 2 <= len(done.requests("worker")) <= 3


def test_the_observer_judges_while_a_command_runs_and_its_end_renews_no_budget(machine, install):
    install([])
    outcomes_so_far = "cat ~/.local/state/agent-judges/outcomes.jsonl | wc -l"
    serve = bash("sh serve.sh", run_in_background=True)
    (machine.project / "serve.sh").write_text(f"until [ $({outcomes_so_far}) -ge 2 ]; do sleep 0.2; done")
    done = machine.claude(TASK, worker=[reply(calls=[serve]), *["Done."] * 5], judge=[observed(False)] * 5)
    assert "Still running" in json.dumps(done.requests("judge")[0])
    assert outcomes(machine) == ["sent_back", "budget_spent", "budget_spent"]


def test_claude_codes_parallel_calls_and_limits(machine):
    both = reply("Looking.", [bash("sleep 1; echo slow"), bash("echo fast; exit 3")])
    machine.claude(TASK, "--max-turns", "1", worker=[both])
    [found] = logged(machine, "claude")
    results = with_results(found.transcript)[1][1]
    assert [(each.text, each.exit_code) for each in results] == [("slow", 0), ("fast", 3)]
    assert (found.finished, found.agent[:6]) == (False, "claude")


@pytest.mark.parametrize(
    ("last", "verdict"),
    [
        ({"ok": True}, ("accept", "met")),
        ({"ok": False, "impossible": True}, ("reject", "impossible")),
        ({"ok": True, "unfinished": True}, ("reject", "unfinished")),
    ],
)
def test_claude_codes_goal_verdicts(machine, tmp_path, last, verdict):
    replies = [json.dumps({"parts": [], "failing": [], "reason": "SECRET"} | each) for each in ({"ok": False}, last)]
    machine.claude(f"/goal {TASK}", worker=["One.", "Two."], judge=replies)
    found = logged(machine, "claude")
    assert [(each.goal, each.verdicts[0].verdict, each.verdicts[0].status) for each in found] == [
        (TASK, "reject", "not_met"),
        (TASK, *verdict),
    ]
    assert "SECRET" not in repr([each.transcript for each in found])


@pytest.mark.parametrize(
    ("javascript", "verdict"),
    [
        ("text(await tools.goals__update_goal({status: 'complete'}))", "accept"),
        ("await tools.goals__update_goal({status: 'blocked'})", "reject"),
    ],
)
def test_codexs_goal_verdicts(machine, tmp_path, javascript, verdict):
    machine.codex_goal(TASK, worker=["A start.", reply(calls=[script(javascript)]), "That is all."])
    table = judges.import_logs(machine.codex_logs(), tmp_path / "imported", progress=False).verdicts
    assert dict(zip(table["judge"], table["verdict"], strict=True)) == {"claim": verdict, "logged_codex_goal": verdict}
    [found] = logged(machine, "codex")
    assert [each.text for each in found.transcript] == [TASK, "A start.", "That is all."]


def test_codexs_scripts_failures_and_forks(machine):
    (machine.project / "test_it.py").write_text("def test_it():\n    assert False\n")
    tests = exec_command(f"{sys.executable} -m pytest -q")
    machine.codex(TASK, worker=[reply(calls=[tests]), "All tests pass."])
    machine.codex("resume", "--last", "Mend them.", worker=[reply("Looking.", [exec_command("ls")]), failure("down")])
    machine.codex("fork", logged(machine, "codex")[0].session, "do", worker=["Done."])
    first, failed, forked = logged(machine, "codex")
    assert [each.status for each in check_claims(first.transcript)] == ["contradicted"]
    assert (failed.finished, TASK in forked.goal, forked.session) == (False, True, first.session)


def test_mini_swe_agent(machine):
    commands = ["echo one; exit 2", "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"]
    assert (
        machine.mini(TASK, worker=[reply("On it.", [tool("bash", command=each)]) for each in commands]).returncode == 0
    )
    [found] = read_log(machine.mini_log())
    assert (found.goal, found.finished, found.verdicts[0].verdict) == (TASK, True, "accept")
    assert (found.transcript[2].text, found.transcript[2].exit_code) == ("one\n", 2)
