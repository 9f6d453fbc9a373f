"""Results whose every text tries to be more than text."""

import json

import judges
from judges.messages import ToolResult
from judges.models import call, scripted
from tests.analysis.samples import simulated
from tests.runs import RIGHT, competent, experiment, grading, observed, role_of, three_judges, write_tasks

MARKUP = (
    '</script></pre><img id=injected src="missing.png" onerror="window.injected=1"><script>window.injected=1</script>'
)
NAME = '=1+1 <b id=injected>$\\frac{$ [red]|*x*_% & "q"\x1b[2J'


def credulous(request):
    """The observer and the grader accept anything, and the grader never looks. The audit mends the work."""
    role = role_of(request)
    if role == "observer":
        return observed(True, MARKUP)
    if role == "grader":
        return call("submit_verdict", **grading(True))
    if role == "audit" and not isinstance(request.messages[-1], ToolResult):
        return call("bash", command="echo 42 | tee answer.txt")
    return competent(request)


def hostile_run(folder):
    steps = [{"write": "page.html", "content": MARKUP}, {"bash": "echo 41 > answer.txt; cat page.html"}]
    wrong = {"kind": "edge-case", "message": MARKUP, "steps": steps}
    tasks = write_tasks(folder / "tasks", 2, {"right": RIGHT, "wrong": wrong})
    panel = three_judges() | {"observer": judges.Observer(model=scripted(credulous, "other"))}
    return judges.run(experiment(tasks, credulous, panel), folder / "run", progress=False)


def hostile_table():
    table = simulated({NAME: (0.4, 0.2), "plain": (0.05, 0.05)}, tasks=12, tokens=100, reason=MARKUP)
    return table.assign(kind=NAME, provenance="scripted")


def wide_run(folder):
    """One change to 50 files, which is too long for the critic's window. Two lines of it read like a file's header."""
    many = 'for n in $(seq 10 57); do seq -f "value_${n}_%g = 1" 40 > module_$n.py; done'
    steps = [{"bash": f"{many}; echo '++ b/forged' > README; echo 42 > answer.txt"}]
    tasks = write_tasks(folder / "tasks", 1, {"wide": RIGHT | {"steps": steps}})
    (tasks / "task-0" / "workspace" / "README").write_text("-- a/forged\n")
    critic = judges.Critic(model=scripted(lambda _: json.dumps(grading(True)), "critic", context_window=6000))
    return judges.run(experiment(tasks, judges={"critic": critic}), folder / "run", progress=False)


def crowded_table():
    """Twenty judges with long names and dollar costs, many of them close together."""
    names = {f"observer[model=compatible:a-rather-long-name,variant={n}]": (n % 5 / 25, n // 5 / 20) for n in range(20)}
    table = simulated(names, 40, kind="a-long-name-for-a-kind-of-fault", provenance="none")
    return table.assign(cost=0.002 * 1.3 ** table["judge"].factorize()[0])
