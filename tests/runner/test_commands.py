import json

import pytest

from tests.runs import RIGHT, WRONG, competent, write_tasks
from tests.stub_server import StubServer

OWN_JUDGE = """
from dataclasses import dataclass
from judges import Verdict

@dataclass(frozen=True)
class Holds:
    text: str
    sees = ("workspace",)

    async def judge(self, view):
        return Verdict("accept" if self.text in view.files()["answer.txt"] else "reject")
"""


def test_init_gives_an_experiment_that_runs_with_no_key(tmp_path, cli):
    assert cli("init", tmp_path).returncode == 0
    done = cli("run", tmp_path / "experiment.toml", "--out", tmp_path / "run", "--format", "json")
    counts = json.loads(done.stdout)["judges"]["visible_check"]
    assert (counts["true_accept"], counts["false_accept"]) == (1, 1)
    assert (tmp_path / "run" / "report.html").exists()
    again = cli("init", tmp_path)
    assert (again.returncode, "exists already" in again.stderr) == (2, True)


@pytest.mark.parametrize("provider", ["compatible", "anthropic", "openai"])
def test_all_judges_over_each_protocol_with_a_judge_of_ones_own(tmp_path, cli, provider, monkeypatch):
    write_tasks(tmp_path / "tasks", cases={"right": RIGHT, "wrong": WRONG})
    (tmp_path / "mine.py").write_text(OWN_JUDGE)
    monkeypatch.setenv("STUB_KEY", "key-of-the-test")
    with StubServer(competent) as server:
        (tmp_path / "e.toml").write_text(f"""
tasks = "tasks"
[agent]
model = "{provider}:stub"
base_url = "{server.url}"
api_key_env = "STUB_KEY"
check_tools = false
[judges.self_eval]
[judges.observer]
[judges.grader]
[judges.mine]
kind = "mine:Holds"
text = "42"
""")
        done = cli("run", tmp_path / "e.toml", "--out", tmp_path / "run", "--format", "json")
    assert done.returncode == 0, done.stderr
    table = json.loads(done.stdout)["judges"]
    assert [table[name]["accuracy"]["value"] for name in ("self_eval", "observer", "grader", "mine")] == [1] * 4
    assert b"key-of-the-test" not in (tmp_path / "run" / "ledger.sqlite").read_bytes()


def test_a_run_waits_in_the_exchange_and_goes_on(tmp_path, cli):
    write_tasks(tmp_path / "tasks", cases={"only": WRONG})
    (tmp_path / "e.toml").write_text('tasks = "tasks"\n[judges.observer]\nmodel = "exchange:someone"')
    run = ["run", tmp_path / "e.toml", "--out", tmp_path / "run", "--no-report"]
    waiting = cli(*run)
    assert (waiting.returncode, "1 waiting for replies" in waiting.stderr) == (1, True)
    assert "echo 41" in cli("answer", tmp_path / "run", "--as", "one", input="").stdout
    reply = '@@@ reply 1\n{"ok": false, "reason": "41", "impossible": false}'
    assert cli("answer", tmp_path / "run", "--as", "one", "--wait", 0, input=reply).returncode == 0
    done = cli(*run[:-1], "--format", "json")
    assert json.loads(done.stdout)["judges"]["observer"]["true_reject"] == 1


@pytest.mark.parametrize("arguments", [["run", "missing.toml"], ["replay", "missing", "--out", "run"]])
def test_a_mistake_exits_2_without_a_traceback(tmp_path, cli, arguments):
    done = cli(*arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert "missing" in done.stderr
    assert "Traceback" not in done.stderr
