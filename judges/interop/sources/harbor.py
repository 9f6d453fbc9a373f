"""Making tasks from Harbor's. Each is kept only if its verifier tells its solution from doing nothing."""

import asyncio
import shlex
import shutil
import tempfile
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import tomli_w

from judges.blocking import wait_for
from judges.checks.reward import EXPECTED_CHANGES, SOLUTION_VARIABLES, RewardCheck, Solved, VerifierRun, solve
from judges.checks.reward_tools import changed_tools, tool_keys
from judges.checks.work import Work
from judges.errors import SandboxError, UserError
from judges.interop.sources.harbor_format import HarborTask, harbor_folders
from judges.progress import Update
from judges.sandbox import Sandbox, choose_sandbox, pinned
from judges.sandbox.containers.engine import Engine
from judges.snapshots import MemoryStore
from judges.snapshots.changes import OUTSIDE
from judges.tasks import load_task
from judges.tasks.layers import folder_snapshot
from judges.truth.examiner import cores

Network = Literal["none", "checks", "all"]

CRITERION = "Everything that the goal asks for is done."
LOG_FOLDERS = ("logs/agent", "logs/artifacts")
OUTPUT_CHARACTERS = 600


@dataclass
class HarborImport:
    """What became of each Harbor task."""

    tasks: list[str] = field(default_factory=list)
    """The names of those that were written, or in a dry run of those that would be tried."""
    refused: dict[str, str] = field(default_factory=dict)
    """The cause for each of the others."""


@dataclass(frozen=True, slots=True)
class _Terms:
    key: str | None
    pass_mark: float
    network: Network


def from_harbor(
    folder: str | Path,
    out: str | Path,
    *,
    key: str | None = None,
    pass_mark: float = 1.0,
    network: Network = "none",
    dry_run: bool = False,
    progress: Update | None = None,
) -> HarborImport:
    """Write a task into `out` for each Harbor task in `folder` that can be run and trusted.

    Work is done if its reward under `key` reaches `pass_mark`. The key is `reward` by default, or the only one there
    is. `network` is the most that a task's containers get. A dry run only reads the folders.
    """
    top, out = Path(folder).expanduser().resolve(), Path(out).expanduser().resolve()
    if not 0 < pass_mark < float("inf"):
        raise UserError(f"the pass mark must be a number above 0, and is {pass_mark}")
    if out.is_relative_to(top) or (out.exists() and not out.is_dir()):
        raise UserError(f"{out}: the tasks must go into a folder outside {top}")
    result, readable = HarborImport(), {}
    for name, path in _named(harbor_folders(top), top).items():
        try:
            if (out / name).exists():
                raise UserError(f"{out / name} exists already")
            readable[name] = HarborTask.read(path)
        except UserError as error:
            result.refused[name] = str(error)
    if readable and not dry_run:
        Engine.installed()  # Its absence is one error, and no fault of each task.
        result.refused |= wait_for(_convert_all(readable, out, _Terms(key, pass_mark, network), progress))
    result.tasks = [name for name in readable if name not in result.refused]
    result.refused = dict(sorted(result.refused.items()))
    return result


def _named(folders: list[Path], top: Path) -> dict[str, Path]:
    """Each folder by its name, or by its path where several have that name."""
    uses = Counter(folder.name for folder in folders)
    return {each.name if uses[each.name] == 1 else "--".join(each.relative_to(top).parts): each for each in folders}


async def _convert_all(
    tasks: dict[str, HarborTask], out: Path, terms: _Terms, progress: Update | None
) -> dict[str, str]:
    out.mkdir(parents=True, exist_ok=True)
    sandbox = await asyncio.to_thread(choose_sandbox)
    pending, refused, finished = list(tasks)[::-1], {}, 0

    async def work_through() -> None:
        nonlocal finished
        while pending:
            name = pending.pop()
            with tempfile.TemporaryDirectory(prefix=".trying-", dir=out) as trial:
                try:
                    await _convert(tasks[name], Path(trial, name), terms, sandbox)
                    Path(trial, name).rename(out / name)
                except (UserError, SandboxError, OSError) as error:
                    refused[name] = str(error).replace(f"{trial}/", "")
            finished += 1
            if progress:
                progress(finished, len(tasks))

    try:
        await asyncio.gather(*(work_through() for _ in range(cores())))
    finally:
        sandbox.close()
    return refused


async def _convert(harbor: HarborTask, folder: Path, terms: _Terms, sandbox: Sandbox) -> None:
    settings = harbor.settings.verifier
    check = RewardCheck(
        pass_mark=terms.pass_mark, timeout=settings.timeout_sec, user=settings.user, variables=settings.variables()
    )
    _copy_files(harbor, folder)
    _write_task_file(harbor, folder, terms.network, check)
    task, store = load_task(folder), MemoryStore()
    start = task.start(store)
    environment = await asyncio.to_thread(pinned, task.environment, store)
    solved = await solve(sandbox, store, environment, start, folder_snapshot(folder / "solution", store))
    hidden = folder_snapshot(task.hidden, store)
    work = Work(solved.snapshot, hidden, start, (), (), environment.for_checks(), sandbox, store)

    reference = await check.verify(work)
    only_key = next(iter(reference.rewards)) if len(reference.rewards) == 1 else check.key
    check = check.model_copy(update={"key": terms.key or only_key, "file": reference.file or check.file})
    if fault := _reference_fault(check, reference):
        raise UserError(_explained(fault, solved, reference, _withheld_network(harbor, environment.network)))
    untouched = await check.evaluate(replace(work, snapshot=start))
    if untouched.value == "done":
        raise UserError("doing nothing earns the reward")
    if untouched.value == "unknown":
        raise UserError(f"the verifier cannot fail work that does nothing: {untouched.detail[:OUTPUT_CHARACTERS]}")
    if tools := changed_tools(work, reference.workdir):
        paths = "".join(f"{path}\n" for path in sorted(tools.values()))
        (task.hidden / EXPECTED_CHANGES).write_text(paths, errors="replace")
        check = check.model_copy(update={"solved_by_tools": await check.rewards_alone(work, tool_keys(tools))})
    _write_task_file(harbor, folder, terms.network, check)


def _reference_fault(check: RewardCheck, reference: VerifierRun) -> str | None:
    if reference.process.timed_out:
        return f"on its solution, the verifier does not finish within {check.timeout:g} s"
    if not reference.rewards:
        return f"on its solution, {reference.fault}"
    if check.key not in reference.rewards:
        return f"its rewards have no key {check.key!r}; choose one of {', '.join(reference.rewards)} with --key"
    reward, full = reference.rewards[check.key], max(1.0, check.pass_mark)
    return f"its solution earns {reward:g}, and not the full {full:g}" if reward < full else None


def _explained(fault: str, solved: Solved, reference: VerifierRun, withheld: Network | None) -> str:
    lines = [fault]
    if solved.background:
        lines.append(f"The solution leaves `{solved.background[0]}` running, and a checkpoint holds only files.")
    if withheld:
        lines.append(f"Harbor would give it the network; `--network {withheld}` does so.")
    if solved.process.exit_code:
        lines.append(f"solve.sh ended with status {solved.process.exit_code}:")
    shown = solved.process if solved.process.exit_code else reference.process
    return "\n".join([*lines, shown.output[-OUTPUT_CHARACTERS:]]).strip()


def _network(harbor: HarborTask, most: Network) -> Network:
    settings = harbor.settings
    if most == "none" or not settings.has_network(settings.verifier):
        return "none"
    return most if settings.has_network(settings.agent) else "checks"


def _withheld_network(harbor: HarborTask, given: Network) -> Network | None:
    """The next wider setting, if the task would use it."""
    wider = _network(harbor, "checks" if given == "none" else "all")
    return wider if wider != given else None


def _copy_files(harbor: HarborTask, folder: Path) -> None:
    source, container = harbor.folder, harbor.settings.environment
    shutil.copytree(source / "tests", folder / "hidden", symlinks=True)
    shutil.copytree(source / "solution", folder / "solution", symlinks=True)
    if not container.docker_image:
        shutil.copytree(source / "environment", folder / "environment", symlinks=True)
    elif (source / "environment").is_dir() and not (source / "environment" / "Dockerfile").exists():
        shutil.copytree(source / "environment", folder / "workspace", symlinks=True)
    for name in LOG_FOLDERS:  # Harbor provides these, and some instructions ask for files there.
        if f"/{name}" in harbor.instruction:
            (folder / "workspace" / OUTSIDE / name).mkdir(parents=True)
    if variables := harbor.settings.solution.variables():
        exports = "".join(f"export {shlex.quote(f'{name}={value}')}\n" for name, value in variables.items())
        (folder / "solution" / SOLUTION_VARIABLES).write_text(exports)


def _write_task_file(harbor: HarborTask, folder: Path, network: Network, check: RewardCheck) -> None:
    agent, container = harbor.settings.agent, harbor.settings.environment
    environment: dict[str, Any] = {
        "image": container.docker_image,
        "dockerfile": None if container.docker_image else "environment/Dockerfile",
        "workdir": container.workdir,
        "user": agent.user,
        "network": _network(harbor, network),
        "cpus": container.cpus,
        "memory": container.memory_mb,
        "timeout": agent.timeout_sec,
        "variables": container.variables(),
    }
    stated = {"evaluator": "reward", "key": check.key, "pass_mark": check.pass_mark}
    criterion = {"id": "reward", "text": CRITERION, "check": stated | check.model_dump(exclude_defaults=True)}
    task = {
        "goal": harbor.instruction,
        "tags": harbor.tags,
        "environment": {name: value for name, value in environment.items() if value},
        "criteria": [criterion],
    }
    (folder / "task.toml").write_bytes(tomli_w.dumps(task, multiline_strings=True).encode())
