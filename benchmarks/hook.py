"""What an agent waits for at each stop, apart from the model: the hook, on a small project and on a large one.

    python -m benchmarks.hook [CHECKOUT]        with another release's checkout, both are measured in turn

The figures are CPU seconds, children included. The model is a loopback stub that answers at once.
"""

import json
import os
import random
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from judges.models import call
from tests.logs.samples import gets, linked, says, user, uses, write_lines
from tests.runs import WRONG, grading, observed, write_tasks
from tests.stub_server import StubServer

ROOT = Path(__file__).resolve().parent.parent
SIZES = {"20 files, 0.1 MB session": (20, 100_000), "6,000 files, 50 MB session": (6_000, 50_000_000)}
JUDGES = ("observer", "grader", "visible_check")
ROUNDS = 3
EXPERIMENT = """\
tasks = "tasks"
[agent]
model = "anthropic:claude-haiku-4-5"
base_url = "{url}"
check_tools = false
[judges.observer]
[judges.grader]
"""


def answer(request):
    if request.schema:
        return observed(False)
    if len(request.messages) == 1:
        return call("bash", command="cat part0/file0.py")
    criterion = "the goal" if "Request number" in request.messages[0].text else "answer"
    return call("submit_verdict", **grading(False) | {"criteria": [{"id": criterion, "reason": "No.", "met": False}]})


def text(chance: random.Random, lines: int) -> str:
    return "".join(f"value_{chance.getrandbits(32):x} = compute({chance.random()!r})\n" for _ in range(lines))


def write_project(folder: Path, files: int) -> None:
    """Files of 6 kB, as django's are on average, three of them changed since the commit."""
    chance = random.Random(0)
    paths = [folder / f"part{number // 10}" / f"file{number % 10}.py" for number in range(files)]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text(chance, 130))
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init", "-q"], ["add", "."], [*identity, "-c", "gc.auto=0", "commit", "-qm", "Start"]):
        subprocess.run(["git", *arguments], cwd=folder, check=True)
    for path in paths[:3]:
        path.write_text(text(chance, 130))


def write_session(path: Path, size: int) -> None:
    """Requests of 12 commands, each with 4 kB of output, which Claude Code logs twice."""
    output, records = text(random.Random(0), 87), []
    for request in range(size // 100_000):
        records.append(user(f"Request number {request}: mend the next part."))
        for id in (f"{request}.{number}" for number in range(12)):
            records += [uses(id, "Bash", id, command="pytest -q"), gets(id, output, stdout=output)]
        records.append(says("Mended."))
    write_lines(path, linked(*records))


def cpu_seconds(checkout: Path, folder: Path, *arguments: str, event: str = "") -> tuple[float, str]:
    variables = os.environ | {"PYTHONPATH": str(checkout), "XDG_STATE_HOME": str(folder / "state")}
    command = [sys.executable, "-P", "-m", "judges.cli", *arguments]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, input=event, cwd=folder, env=variables, capture_output=True, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode:
        raise SystemExit(f"{arguments} failed:\n{done.stderr[-2000:]}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, done.stdout


def one_stop(checkout: Path, folder: Path, run: str, judge: str, event: dict[str, object]) -> float:
    arguments = ["hook", "--from", run, "--judge", judge, "--check", "false"]
    seconds, printed = cpu_seconds(checkout, folder, *arguments, event=json.dumps(event))
    if json.loads(printed).get("decision") != "block":
        raise SystemExit(f"{judge} gave no rejection: {printed}")
    return seconds


def hook(*others: Path) -> Iterator[str]:
    checkouts = (ROOT, *others)
    with tempfile.TemporaryDirectory() as name, StubServer(answer) as server:
        folder = Path(name)
        write_tasks(folder / "tasks", cases={"only": WRONG})
        (folder / "experiment.toml").write_text(EXPERIMENT.format(url=server.url))
        for number, checkout in enumerate(checkouts):
            cpu_seconds(checkout, folder, "run", "experiment.toml", "--out", f"run{number}", "--no-report")
        for size, (files, characters) in SIZES.items():
            project, log = folder / f"project{files}", folder / f"session{files}.jsonl"
            write_project(project, files)
            write_session(log, characters)
            event = {"session_id": "s", "cwd": str(project), "transcript_path": str(log), "stop_hook_active": False}
            for judge in JUDGES:
                rounds = [
                    [one_stop(each, folder, f"run{number}", judge, event) for number, each in enumerate(checkouts)]
                    for _ in range(ROUNDS)
                ]
                ours, *theirs = map(median, zip(*rounds, strict=True))
                ratios = "".join(f"; the other release takes {each / ours:.1f} times as long" for each in theirs)
                yield f"{size}, {judge}: {ours:.2f} s{ratios}"


if __name__ == "__main__":
    for line in hook(*(Path(each).resolve() for each in sys.argv[1:])):
        print(line, flush=True)
