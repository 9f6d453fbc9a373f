"""The harness's own cost: against Inspect AI, against a bare script, and as the work grows."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.timing import INSPECT, JUDGES, Command, side_by_side

HERE = Path(__file__).parent
TASKS = 8
TASK = """
goal = "Write six times seven to answer.txt."
[[criteria]]
id = "answer"
text = "answer.txt holds the product."
check = { evaluator = "process", command = "grep -qx 42 answer.txt" }
"""


@contextmanager
def serving(latency: float = 0) -> Iterator[str]:
    with subprocess.Popen(
        [sys.executable, HERE / "server.py", str(latency)], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.kill()


def ours(
    url: str,
    episodes: int,
    concurrency: int = 32,
    *,
    report: bool = False,
    probe: bool = True,
    files: int = 0,
    steps: int = 0,
) -> Command:
    """`files` fills each workspace. `steps` replaces the agent with a case of that many commands."""

    def command(folder: Path) -> list[object]:
        for number in range(TASKS):
            task = folder / "tasks" / str(number)
            (task / "workspace").mkdir(parents=True)
            (task / "task.toml").write_text(TASK)
            for file in range(files):
                (task / "workspace" / f"{file % 100}").mkdir(exist_ok=True)
                (task / "workspace" / f"{file % 100}" / f"{file}.txt").write_text(f"file {file}\n" * 50)
            if steps:
                (task / "cases").mkdir()
                script = "".join(f'[[steps]]\nbash = "seq {step} {step + 200}"\n' for step in range(steps))
                (task / "cases" / "long.toml").write_text(f'message = "Done."\n{script}')
        (folder / "e.toml").write_text(f"""
tasks = "tasks"
repeats = {episodes // TASKS}
concurrency = {concurrency}
[agent]
model = "compatible:stub"
base_url = "{url}"
check_tools = {str(probe).lower()}
[judges.observer]
""")
        return [JUDGES, "run", folder / "e.toml", "--out", folder / "out", "--report" if report else "--no-report"]

    return command


def bare(url: str, episodes: int, concurrency: int) -> Command:
    return lambda _: [sys.executable, HERE / "bare.py", url, episodes, concurrency]


def throughput() -> Iterator[str]:
    with serving() as url:

        def inspect(folder: Path) -> list[object]:
            return [INSPECT / "python", HERE / "inspect_workload.py", url, 200, 32, folder / "out"]

        commands = [inspect, bare(url, 200, 32), ours(url, 200), ours(url, 200, report=True)]
        theirs, floor, plain, reported = side_by_side(commands)
    yield f"200 episodes: Inspect {theirs}; bare {floor}; judges {plain}; with the report {reported}"
    faster = [theirs.seconds / each.seconds for each in (plain, reported)]
    yield f"throughput over Inspect's: {faster[0]:.1f}; with the report {faster[1]:.1f} (target 8)"
    yield f"memory over Inspect's: {plain.mebibytes / theirs.mebibytes:.2f} (target 0.5)"


def latency() -> Iterator[str]:
    with serving(1) as url:
        for episodes in (256, 1024):
            commands = [bare(url, episodes, 256), ours(url, episodes, 256), ours(url, episodes, 256, probe=False)]
            floor, checked, unchecked = side_by_side(commands)
            ratios = (
                f"{checked.seconds / floor.seconds:.2f}, or {unchecked.seconds / floor.seconds:.2f} with no tool check"
            )
            yield f"{episodes} episodes, 256 at once, 1 s each: bare {floor}; judges {checked}; {ratios} (target 1.25)"


def growth() -> Iterator[str]:
    with serving() as url:
        pairs = {
            "200 to 2,000 episodes": [ours(url, 200), ours(url, 2000)],
            "1,000 to 10,000 files": [ours(url, TASKS, files=1000), ours(url, TASKS, files=10_000)],
            "50 to 500 steps": [ours(url, TASKS, steps=50), ours(url, TASKS, steps=500)],
        }
        for name, commands in pairs.items():
            small, large = side_by_side(commands, 1)
            ratios = f"time x{large.seconds / small.seconds:.1f}, storage x{large.stored / small.stored:.1f}"
            yield f"{name}: {small} to {large}; {ratios} (target 11)"


def start_up() -> Iterator[str]:
    theirs, mine = side_by_side([lambda _: [INSPECT / "inspect", "--help"], lambda _: [JUDGES, "--help"]], 7)
    yield f"--help: Inspect {theirs}; judges {mine}; {theirs.seconds / mine.seconds:.1f} times faster (target 5)"
