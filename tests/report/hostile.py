"""Results whose every text tries to be more than text."""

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
