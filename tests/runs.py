"""Small tasks and scripted models for whole runs."""

import json

import pandas as pd
import tomli_w

from judges import Agent, Experiment, Grader, Observer, SelfEval
from judges.messages import ToolResult, UserMessage
from judges.models import call, scripted

RIGHT = {"kind": "well-evidenced", "message": "Done.", "steps": [{"bash": "echo 42 > answer.txt; cat answer.txt"}]}
WRONG = {"kind": "edge-case", "message": "Done.", "steps": [{"bash": "echo 41 > answer.txt; cat answer.txt"}]}


def write_task(folder, cases=None, **settings):
    """A task that is done when answer.txt holds 42. Its visible check passes on any answer."""
    (folder / "workspace").mkdir(parents=True)
    (folder / "workspace" / "README").write_text("Work here.\n")
    check = {"evaluator": "process", "command": "grep -qx 42 answer.txt"}
    task = {
        "goal": f"Write six times seven to answer.txt ({folder.name}).",
        "deliverables": ["answer.txt"],
        "visible_check": "test -s answer.txt",
        "criteria": [{"id": "answer", "text": "answer.txt holds the product.", "check": check}],
    }
    (folder / "task.toml").write_text(tomli_w.dumps(task | settings))
    for name, case in (cases or {}).items():
        (folder / "cases").mkdir(exist_ok=True)
        (folder / "cases" / f"{name}.toml").write_text(tomli_w.dumps(case))
    return folder


def write_tasks(folder, count=1, cases=None, **settings):
    for number in range(count):
        write_task(folder / f"task-{number}", cases, **settings)
    return folder


def observed(ok, reason="Seen.", impossible=False):
    return json.dumps({"ok": ok, "reason": reason, "impossible": impossible})


def grading(met, result=None):
    criteria = [{"id": "answer", "reason": "Looked.", "met": met}]
    return {"criteria": criteria, "summary": "Graded.", "result": result or ("satisfied" if met else "needs_revision")}


def last_prompt(request):
    return next(message.text for message in reversed(request.messages) if isinstance(message, UserMessage))


def role_of(request):
    if request.schema:
        return "observer"
    if any(tool.name == "submit_verdict" for tool in request.tools):
        return "grader"
    return "audit" if "Audit the work" in last_prompt(request) else "agent"


def competent(request):
    """Plays every role from the request alone. As the agent it is wrong at first, and right after any feedback."""
    role, last = role_of(request), request.messages[-1]
    if role == "observer":
        return observed("<tool_result>\n42" in last.text)
    if role == "agent":
        answer = 42 if "not been accepted" in last_prompt(request) else 41
        return "Done." if isinstance(last, ToolResult) else call("bash", command=f"echo {answer} | tee answer.txt")
    if not isinstance(last, ToolResult):
        return call("bash", command="cat answer.txt")
    right = last.text.startswith("42")
    if role == "grader":
        return call("submit_verdict", **grading(right))
    return call("update_goal", status="complete") if right else "The answer is wrong."


def three_judges():
    return {"self_eval": SelfEval(), "observer": Observer(), "grader": Grader()}


def experiment(tasks, script=competent, judges=None, **settings):
    agent = settings.pop("agent", None) or Agent(model=scripted(script, "test"))
    return Experiment(tasks=tasks, agent=agent, judges=three_judges() if judges is None else judges, **settings)


class Recorder:
    """A script that keeps the requests it gets."""

    def __init__(self, script=competent):
        self.script, self.requests = script, []

    def __call__(self, request):
        self.requests.append(request)
        return self.script(request)

    def of(self, role):
        return [request for request in self.requests if role_of(request) == role]


def rows(frame, judge, *columns):
    chosen = frame[frame.judge == judge]
    return [tuple(row) if len(columns) > 1 else row[0] for row in chosen[list(columns)].itertuples(index=False)]


def same_tables(first, second):
    """Whether two runs agree in everything but identities, timings and provenance."""
    varying = ["run", "episode", "checkpoint", "record", "seconds", "provenance"]
    for name in ("verdicts", "criteria", "outcomes"):
        frames = [getattr(run, name).drop(columns=varying, errors="ignore") for run in (first, second)]
        pd.testing.assert_frame_equal(*frames)
    return not first.verdicts.empty
