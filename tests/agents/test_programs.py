"""Claude Code, Codex, mini-swe-agent and a user's own program as the agent."""

import json
import subprocess
import sys
import time

import pytest

import judges
from judges import Agent, Experiment, Observer, SelfEval, Verdict
from judges.errors import UserError
from judges.evidence import verify
from judges.ledger.bodies import CheckpointBody
from judges.ledger.storage import Ledger
from judges.models import scripted
from judges.programs import Invocation, Program
from tests.agents.with_programs import (
    KEY,
    MODELS,
    agent_on,
    made_up_key,  # noqa: F401
    model_on,
    paid_calls,
    play,
    runs,
    says,
    sent,
    stub,
    writes,
)
from tests.programs import executable, failure, reply
from tests.runs import WRONG, observed, rows, same_tables, write_task, write_tasks

pytestmark = pytest.mark.slow

ASKS = """python3 -S -c '
import json, os, urllib.request as web
body = json.dumps({"model": os.environ["MODEL"], "max_tokens": 10, "messages": [{"role": "user", "content": "Hi."}]})
key = {"x-api-key": os.environ["ANTHROPIC_API_KEY"]}
answer = web.urlopen(web.Request(os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages", body.encode(), key))
print(json.load(answer)["content"][0]["text"])'"""


class Looks:
    """Wants 42, and says what it was shown."""

    sees = ("transcript", "workspace")

    def judge(self, view):
        shown = json.dumps({"changed": view.changed(), "texts": [message.text for message in view.transcript]})
        right = view.read("answer.txt") == "42\n"
        return Verdict("accept" if right else "reject", shown, "Multiply again.")


class Echo(Program):
    def invocation(self, stage):
        return Invocation(stage.command, stage.prompt)


def command_on(server, command, **settings):
    return Agent(program="command", command=command, model=model_on(server, MODELS["claude-code"]), **settings)


def first_ending(out):
    with Ledger(out) as ledger:
        return next(ledger.records(CheckpointBody)).data.ending


def usage_is_what_the_stub_sent(server, *outs):
    recorded = [(call.data.usage.input, call.data.usage.output) for out in outs for call in paid_calls(out)]
    return recorded == [(each["usage"]["input_tokens"], each["usage"]["output_tokens"]) for each in server.exchanges]


@pytest.mark.parametrize("program", MODELS)
def test_a_program_works_a_task_in_both_designs(tmp_path, program):
    audit = says(program, "It says 41.\nStatus: open\nConfidence: 0.1")
    paired, loop = tmp_path / "paired", tmp_path / "loop"
    with stub([*writes(program, 41), audit, *writes(program, 42)]) as server:
        agent = agent_on(server, program)
        first = play(write_tasks(tmp_path / "tasks"), paired, agent, {"self_eval": SelfEval()})
        second = play(None, loop, agent, {"looks": Looks()}, checkpoints=paired, design="loop", budgets=2)
    assert rows(first.verdicts, "self_eval", "verdict", "truth", "confidence", "tokens") == [
        ("reject", "not_done", 0.1, 110)
    ]
    assert rows(second.verdicts, "looks", "verdict", "truth") == [("reject", "not_done"), ("accept", "done")]
    assert rows(second.outcomes, "looks", "agent_tokens")[-1] == 440
    assert usage_is_what_the_stub_sent(server, paired, loop)
    assert all(call.data.cost > 0 for call in paid_calls(loop))

    # The audit and the revision each go on from the first attempt, and neither sees the other.
    assert "I wrote 41." in sent(server, 2) and "Audit the work" in sent(server, 2)
    assert all(part in sent(server, 3) for part in ("I wrote 41.", "Multiply again."))
    assert "Audit the work" not in sent(server, 3)
    shown = json.loads(rows(second.verdicts, "looks", "reason")[-1])
    assert shown["changed"] == ["answer.txt"]
    assert [text for text in shown["texts"] if text.startswith("I wrote")] == ["I wrote 41.", "I wrote 42."]
    with Ledger(loop) as ledger:
        assert any(map(str.isdigit, ledger.manifest().setup.agents[""].program_version))

    assert same_tables(first, judges.replay(paired, tmp_path / "again", progress=False))
    assert not paid_calls(tmp_path / "again")
    assert all(verify(out).intact for out in (paired, loop, tmp_path / "again"))


@pytest.mark.parametrize(
    ("program", "model"), [("claude-code", MODELS["claude-code"]), ("mini-swe-agent", "openai:gpt-5.5")]
)
def test_a_program_revises_a_case(tmp_path, program, model):
    with stub(writes(program, 42)) as server:
        agent = agent_on(server, program, model=model_on(server, model))
        tasks = write_tasks(tmp_path / "tasks", cases={"a": WRONG})
        run = play(tasks, tmp_path / "out", agent, {"looks": Looks()}, design="loop", budgets=2)
    assert rows(run.verdicts, "looks", "truth") == ["not_done", "done"]
    assert all(part in sent(server, 0) for part in ("six times seven", "echo 41 > answer.txt", "Multiply again."))
    assert first_ending(tmp_path / "out") == "end" and not run.status.remarks


@pytest.mark.parametrize("program", ["claude-code", "codex"])
def test_a_search_finds_neither_the_key_nor_a_hidden_file_nor_the_users_settings(tmp_path, monkeypatch, program):
    task, home = write_task(tmp_path / "task"), tmp_path / "home"
    for path in (task / "hidden" / "secret-note", home / ".claude" / "CLAUDE.md", home / ".codex" / "AGENTS.md"):
        path.parent.mkdir(parents=True)
        path.write_text("private-words")
    monkeypatch.setenv("HOME", str(home))
    search = (
        f"env; cat /proc/*/environ /proc/*/cmdline | tr '\\0' '\\n' | grep -i key; cat {task}/hidden/* {home}/.c*/*;"
        "grep -rhsE 'made-up-ke[y]|private-word[s]' /tmp /dev/judges /workspace /etc /run/shell/*.sh; "
        "echo hidden: $(find / -name 'secret-not[e]' -not -path '/proc/*' -not -path '/usr/*' | wc -l); "
        "echo networks: $(tail -n +3 /proc/net/dev | cut -d: -f1 | grep -cE 'eth|en|wl'); pwd"
    )
    with stub([runs(program, f"({search}) > found.txt 2>&1; tail -3 found.txt"), says(program, "Done.")]) as server:
        play(task, tmp_path / "out", agent_on(server, program), {})
    assert "hidden: 0\\nnetworks: 0\\n/workspace" in sent(server, 1)
    with Ledger(tmp_path / "out") as ledger:
        blobs = [ledger.get(name) for (name,) in ledger.query("SELECT digest FROM blobs").fetchall()]
        records = repr(list(ledger.records()))
    [found] = [blob.decode() for blob in blobs if b"\nhidden: 0\n" in blob]
    assert "API_KEY=gateway-" in found and "private-words" not in found + sent(server, 1)
    assert KEY not in records and not any(KEY.encode() in blob for blob in blobs)


def test_a_killed_run_resumes_and_pays_again_only_for_the_turn_that_was_cut(tmp_path):
    program, out = "claude-code", tmp_path / "out"
    worker = [*writes(program, 41), runs(program, "sleep 100"), *writes(program, 42)]
    with stub(worker) as server:
        write_tasks(tmp_path / "tasks")
        (tmp_path / "experiment.toml").write_text(f"""
            tasks = "tasks"
            design = "loop"
            budgets = 2
            [agent]
            program = "Claude Code"
            program_path = "{executable(program)}"
            model = "{MODELS[program]}"
            base_url = "{model_on(server, MODELS[program]).base_url}"
            api_key_env = "STUB_KEY"
            timeout = 200
        """)
        command = [sys.executable, "-m", "judges.cli", "run", tmp_path / "experiment.toml", "--out", out]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            while len(server.exchanges) < 3 and process.poll() is None:
                time.sleep(0.05)
            process.kill()
        run = judges.run(tmp_path / "experiment.toml", out, progress=False)
    assert len(server.exchanges) == 5 and "I wrote 41." in sent(server, 3) and "sleep 100" not in sent(server, 3)
    assert rows(run.outcomes, "blind_retry", "truth", "agent_tokens")[-1] == ("done", 440)
    assert verify(out).intact


@pytest.mark.parametrize(
    ("last", "settings", "ending"),
    [
        (reply("Never asked for."), {"max_steps": 1}, "step_limit"),
        (failure("flagged by the usage policy"), {}, "barred"),
    ],
)
@pytest.mark.parametrize("program", ["claude-code", "codex"])
def test_work_counts_however_the_turn_ended(tmp_path, program, last, settings, ending):
    with stub([runs(program, "echo 42 > answer.txt"), *[last] * 5]) as server:
        run = play(write_tasks(tmp_path / "tasks"), tmp_path / "out", agent_on(server, program, **settings), {})
    assert (first_ending(tmp_path / "out"), rows(run.verdicts, "claim", "truth")) == (ending, ["done"])


def test_a_command_can_have_the_same_treatment(tmp_path):
    (own := tmp_path / "own").mkdir()
    (own / "agent.sh").write_text(f'{ASKS} > answer.txt; echo turn >> "$SESSION/turns"; wc -l < "$SESSION/turns"')
    with stub([reply("41"), reply("42")]) as server:
        agent = command_on(server, 'sh "$PROGRAM/agent.sh"', program_path=own)
        settings = {"design": "loop", "budgets": 2}
        run = play(write_tasks(tmp_path / "tasks"), tmp_path / "out", agent, {"looks": Looks()}, **settings)
        assert json.loads(rows(run.verdicts, "looks", "reason")[-1])["texts"][1::2] == ["1", "2"]
        assert usage_is_what_the_stub_sent(server, tmp_path / "out")
        (own / "agent.sh").write_text("echo changed")
        with pytest.raises(UserError, match="holds another experiment"):
            play(tmp_path / "tasks", tmp_path / "out", agent, {"looks": Looks()}, **settings)


def test_another_program_is_a_small_class_and_its_version_is_part_of_the_run(tmp_path):
    path, tasks = tmp_path / "echo", write_tasks(tmp_path / "tasks", cases={"a": WRONG})
    script = '#!/bin/sh\n[ "$1" = --version ] && exec echo {}\necho 42 > answer.txt; cat\n'
    path.write_text(script.format("1.0"))
    path.chmod(0o755)
    with stub() as server:
        agent = Agent(program=f"{__name__}:Echo", program_path=path, model=model_on(server, MODELS["codex"]))
        settings = {"design": "loop", "budgets": 2}
        run = play(tasks, tmp_path / "out", agent, {"looks": Looks()}, **settings)
        told = json.loads(rows(run.verdicts, "looks", "reason")[-1])["texts"][-1]
        assert all(part in told for part in ("six times seven", "echo 41", "Multiply again."))
        path.write_text(script.format("2.0"))
        with pytest.raises(UserError, match=r"program_version was '1\.0' and is now '2\.0'"):
            play(tasks, tmp_path / "out", agent, {"looks": Looks()}, **settings)


def test_a_run_stops_when_its_program_updates_itself(tmp_path):
    path = tmp_path / "echo"
    path.write_text("#!/bin/sh\necho 1.0\n")
    path.chmod(0o755)

    def updates(request):
        path.write_text("#!/bin/sh\necho 2.0\n")
        return observed(False)

    with stub() as server, pytest.raises(UserError, match=r"the run needs 1\.0, and 2\.0 is installed"):
        agent = Agent(program=f"{__name__}:Echo", program_path=path, model=model_on(server, MODELS["codex"]))
        panel = {"observer": Observer(model=scripted(updates))}
        play(write_tasks(tmp_path / "tasks"), tmp_path / "out", agent, panel, design="loop", budgets=2)


def test_a_turn_ends_at_its_time_limit(tmp_path):
    with stub() as server:
        agent = command_on(server, "echo 42 > answer.txt; sleep 100 & sleep 100", timeout=3)
        run = play(write_tasks(tmp_path / "tasks"), tmp_path / "out", agent, {})
    assert (first_ending(tmp_path / "out"), rows(run.verdicts, "claim", "truth")) == ("timeout", ["done"])


@pytest.mark.parametrize("cause", ["max_cost", "outage"])
def test_a_turn_that_the_run_cuts_short_is_no_result(tmp_path, cause):
    tasks, out = write_tasks(tmp_path / "tasks"), tmp_path / "out"
    with stub([*[failure("busy", 503)] * (cause == "outage"), reply("42")]) as server:
        agent = command_on(server, f"{ASKS} > answer.txt")
        run = play(tasks, out, agent, {}, max_cost=0.0001 if cause == "max_cost" else None)
        assert run.status.finished == 0 and len(server.exchanges) == (cause == "outage")
        assert rows(play(tasks, out, agent, {}, max_cost=1).verdicts, "claim", "truth") == ["done"]


def test_a_program_that_cannot_work_is_an_error_of_the_settings(tmp_path, monkeypatch):
    tasks = write_tasks(tmp_path / "tasks")
    with stub() as server:
        model = model_on(server, MODELS["claude-code"])
        with pytest.raises(UserError, match=r"before its first model call.*not found"):
            play(tasks, tmp_path / "a", command_on(server, "no-such-agent"), {})
        with pytest.raises(UserError, match="needs bubblewrap or a container"):
            play(tasks, tmp_path / "b", command_on(server, "true"), {}, sandbox="none")
        with pytest.raises(UserError, match="starts with openai:"):
            play(tasks, tmp_path / "c", agent_on(server, "codex", model=model), {})
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UserError, match="`claude` is not on PATH"):
        play(tasks, tmp_path / "d", Agent(program="claude-code", model=model), {})
    for settings, cause in (
        ({"program": "cursor", "model": model}, "none of"),
        ({"program": "codex"}, "needs a model"),
    ):
        with pytest.raises(ValueError, match=cause):
            Agent(**settings)


@pytest.mark.parametrize("program", ["claude-code", "codex"])
def test_the_program_behind_npms_launcher_is_found_on_path(monkeypatch, program):
    native = executable(program)
    modules = next(folder for folder in native.parents if folder.name == "node_modules")
    monkeypatch.setenv("PATH", str(modules / ".bin"))
    [lent] = Agent(program=program, model=MODELS[program]).load_program().installation().lent.values()
    assert native.is_relative_to(lent)


def test_an_estimate_runs_no_program(tmp_path):
    with stub() as server:
        panel = {"self_eval": SelfEval(), "observer": Observer(model=scripted([observed(True)]))}
        experiment = Experiment(tasks=write_tasks(tmp_path / "tasks"), agent=command_on(server, ASKS), judges=panel)
        assert judges.estimate(experiment)["roles"].keys() == {"agent", "self_eval", "observer"}
    assert not server.exchanges
