"""Cases in a large workspace, side by side with release 0.1.0.

python -m benchmarks.workspaces [FOLDER]

The workspace is FOLDER, or else 6,000 Python files of the installed libraries.
"""

import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import Command, side_by_side

ROOT = Path(__file__).resolve().parent.parent
RELEASE = "b9f038e"
FILES, CASES = 6000, 12
TASK = """
goal = "Write a function answer() to answer.py that gives 42."
deliverables = ["answer.py"]
visible_check = "python -c 'import answer'"
[[criteria]]
id = "answer"
text = "answer() gives 42."
check = { evaluator = "pytest", tests = ["test_answer.py::test_answer"] }
"""
HIDDEN_TEST = "from answer import answer\ndef test_answer():\n    assert answer() == 42\n"
EXPERIMENT = """
tasks = "tasks"
[judges.check]
kind = "visible_check"
"""


def fill(workspace: Path) -> None:
    libraries = Path(sysconfig.get_path("purelib"))
    for source in sorted(libraries.rglob("*.py"))[:FILES]:
        target = workspace / "lib" / source.relative_to(libraries)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, target)


def write_experiment(folder: Path, workspace: Path | None) -> Path:
    task = folder / "tasks" / "large"
    for name in ("cases", "hidden"):
        (task / name).mkdir(parents=True)
    if workspace:
        shutil.copytree(workspace, task / "workspace", symlinks=True)
    else:
        fill(task / "workspace")
    (task / "task.toml").write_text(TASK)
    (task / "hidden" / "test_answer.py").write_text(HIDDEN_TEST)
    for number in range(CASES):
        write = f"echo 'def answer(): return {41 + number % 2} # {number}' > answer.py"
        commands = "ls", "find . -name '*.cfg'", write, "cat answer.py", "python -c 'import answer'"
        steps = "".join(f'[[steps]]\nbash = "{command}"\n' for command in commands)
        (task / "cases" / f"case-{number}.toml").write_text(f'message = "Done."\n{steps}')
    (folder / "experiment.toml").write_text(EXPERIMENT)
    return folder / "experiment.toml"


def run_from(code: Path, experiment: Path) -> Command:
    program = ["env", "-C", code, sys.executable, "-c", "from judges.cli.app import main; main()"]
    return lambda scratch: [*program, "run", experiment, "--out", scratch / "out", "--no-report"]


def workspaces(workspace: Path | None = None, rounds: int = 3) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as name:
        release = Path(name, "release")
        release.mkdir()
        archive = subprocess.check_output(["git", "-C", ROOT, "archive", RELEASE, "judges"])
        subprocess.run(["tar", "-xC", release], input=archive, check=True)
        experiment = write_experiment(Path(name), workspace)
        old, new = side_by_side([run_from(release, experiment), run_from(ROOT, experiment)], rounds)
    yield f"{CASES} cases: 0.1.0 {old}, {old.stored:.1f} MiB stored; now {new}, {new.stored:.1f} MiB stored"
    yield f"speed over 0.1.0's: {old.seconds / new.seconds:.1f} (target 4)"
    yield f"storage over 0.1.0's: {new.stored / old.stored:.2f} (target 0.5)"


if __name__ == "__main__":
    print(*workspaces(Path(sys.argv[1]) if sys.argv[1:] else None), sep="\n")
