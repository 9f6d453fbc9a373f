"""Writes this folder's stored runs, and their tables as the release gave them. Run it with that release installed."""

import json
import lzma
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

import judges

HERE = Path(__file__).parent
TABLES = ("verdicts", "criteria", "outcomes")
TASK = """
goal = "Write six times seven to answer.txt."
deliverables = ["answer.txt"]
visible_check = "test -s answer.txt"

[[criteria]]
id = "answer"
text = "answer.txt holds the product."
check = { evaluator = "process", command = "grep -qx 42 answer.txt" }
"""
MODULE = """
import json
from dataclasses import dataclass
from judges import Verdict
from judges.messages import ToolResult
from judges.models import call

@dataclass(frozen=True)
class Wordy:
    least: int
    sees = ("transcript",)
    def judge(self, view):
        return Verdict("accept" if len(view.transcript) >= self.least else "reject", "Counted.")

def agent(turn):
    (turn.workspace / "answer.txt").write_text("42" if turn.feedback else "41")
    return "Done."

def model(request):
    last = request.messages[-1]
    if request.schema:
        return "No verdict." if "43" in last.text else json.dumps({"ok": "42" in last.text, "reason": "Seen."})
    if any(tool.name == "submit_verdict" for tool in request.tools):
        lines = [{"id": "answer", "reason": "Looked.", "met": False}]
        return call("submit_verdict", criteria=lines, summary="Cannot be met.", result="failed")
    if not isinstance(last, ToolResult):
        return call("bash", command="echo 42 | tee answer.txt")
    return call("update_goal", status="complete") if last.name == "bash" else "Done."
"""
AGENT = 'tasks = "tasks"\n[agent]\nmodel = "scripted:released_code:model"\n'
EXPERIMENTS = {
    "paired": f"{AGENT}[judges.self_eval]\n[judges.observer]\n[judges.grader]\n",
    "loop": f'design = "loop"\n{AGENT}sweep.names_check = [false]\n[judges.self_eval]\n[judges.observer]\n',
    "own": 'design = "loop"\ntasks = "tasks"\ncases = false\n[agent]\nfunction = "released_code:agent"\n'
    '[judges.wordy]\nkind = "released_code:Wordy"\nleast = 4\n',
}
LOG = [{"role": "user", "content": "Say hello."}, {"role": "assistant", "content": "Hello."}]


def write_sources(folder):
    task = folder / "tasks" / "product"
    for part in ("workspace", "cases"):
        (task / part).mkdir(parents=True)
    (task / "task.toml").write_text(TASK)
    (task / "workspace" / "README").write_text("Work here.\n")
    for answer in (41, 42, 43):
        case = f'message = "Done."\nsteps = [{{ bash = "echo {answer} | tee answer.txt" }}]'
        (task / "cases" / f"wrote-{answer}.toml").write_text(case)
    (folder / "released_code.py").write_text(MODULE)
    (folder / "log.json").write_text(json.dumps(LOG))
    for name, text in EXPERIMENTS.items():
        (folder / f"{name}.toml").write_text(text)


def main(release):
    assert version("agent-judges") == release
    with tempfile.TemporaryDirectory() as scratch:
        write_sources(folder := Path(scratch))
        runs = {name: judges.run(folder / f"{name}.toml", folder / name) for name in EXPERIMENTS}
        runs["imported"] = judges.import_logs(folder / "log.json", folder / "imported")
        for name, run in runs.items():
            (out := HERE / release / name).mkdir(parents=True)
            (out / "ledger.sqlite.xz").write_bytes(lzma.compress((run.folder / "ledger.sqlite").read_bytes()))
            tables = {table: json.loads(getattr(run, table).to_json(orient="records")) for table in TABLES}
            (out / "tables.json.xz").write_bytes(lzma.compress(json.dumps(tables | {"head": run.head}).encode()))


if __name__ == "__main__":
    main(sys.argv[1])
