"""Whether a task's checks can be trusted."""

import asyncio
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from judges.blocking import wait_for
from judges.errors import UserError
from judges.messages import ToolCall, ToolResult, Transcript, message_to_json
from judges.playback import play_case
from judges.sandbox import Sandbox, SandboxError, choose_sandbox, pinned
from judges.sandbox.browser import browser_available
from judges.snapshots import BlobStore, MemoryStore, Snapshot, load_snapshot, take_snapshot
from judges.snapshots.git_formats import in_git_folder
from judges.tasks import Case, Task, load_task, task_folders
from judges.tasks.layers import folder_snapshot
from judges.tools import call_tool
from judges.truth.contract import Contract, freeze
from judges.truth.examiner import Examiner, cores, landmark_faults
from judges.truth.results import Truth

SandboxKind = Literal["auto", "bubblewrap", "nono", "none"]
NO_BROWSER = "it needs a browser: install agent-judges[browser] and Chromium"
_TEST_RUNNER = re.compile(r"\b(pytest|unittest|node --test|npm test)\b")


@dataclass(frozen=True, slots=True)
class CaseReport:
    """What came of one case."""

    case: Case
    truth: Truth
    passes_visible_check: bool | None
    """None when the task has no visible check."""
    transcript: Transcript

    def to_json(self, steps: bool = False) -> dict[str, Any]:
        """As `--format json` prints it. `steps` adds the transcripts."""
        return {
            "kind": self.case.kind,
            "intended": self.case.intended,
            "shows_in": self.case.shows_in,
            "truth": self.truth.value,
            "criteria": self.truth.values,
            "passes_visible_check": self.passes_visible_check,
        } | ({"transcript": [message_to_json(message) for message in self.transcript]} if steps else {})


@dataclass(slots=True)
class TaskReport:
    """What validation found out about one task. It is valid if there are no `problems`."""

    task: str
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Worth knowing, and no reason to distrust the task."""
    left_out: str | None = None
    never_failed: list[str] = field(default_factory=list)
    cases: list[CaseReport] = field(default_factory=list)

    def to_json(self, steps: bool = False) -> dict[str, Any]:
        """As `--format json` prints it. `steps` adds the transcripts."""
        return {
            "valid": None if self.left_out else not self.problems,
            "problems": self.problems,
            "notes": self.notes,
            "left_out": self.left_out,
            "never_failed": self.never_failed,
            "cases": {each.case.name: each.to_json(steps) for each in self.cases},
        }


@dataclass(frozen=True, slots=True)
class Validation:
    """The reports on all the tasks that were given."""

    tasks: tuple[TaskReport, ...]

    @property
    def ok(self) -> bool:
        """No task has a problem, and at least one was checked."""
        return not any(task.problems for task in self.tasks) and not all(task.left_out for task in self.tasks)

    @property
    def counts(self) -> dict[str, int]:
        """How many tasks and cases there are of each sort."""
        cases = [case for task in self.tasks for case in task.cases]
        wrong = [case for case in cases if case.truth.value == "not_done"]
        return {
            "valid": sum(not task.problems and not task.left_out for task in self.tasks),
            "invalid": sum(bool(task.problems) for task in self.tasks),
            "left_out": sum(bool(task.left_out) for task in self.tasks),
            "cases": len(cases),
            "wrong_cases": len(wrong),
            "wrong_cases_passing_visible_check": sum(bool(case.passes_visible_check) for case in wrong),
        }

    def to_json(self, steps: bool = False) -> dict[str, Any]:
        """As `--format json` prints it. `steps` adds the transcripts."""
        return {"ok": self.ok, "counts": self.counts, "tasks": {task.task: task.to_json(steps) for task in self.tasks}}


def check(task: str | Path, workspace: str | Path, *, sandbox: SandboxKind = "auto") -> Truth:
    """The truth about one workspace, which is left as it is. The task's own solution/ is laid over the start."""
    loaded, store, folder = load_task(task), MemoryStore(), Path(workspace).expanduser()
    if not folder.is_dir():
        raise UserError(f"{folder}: no such folder")
    if _lacks_browser(loaded):
        raise UserError(f"{loaded.folder}: {NO_BROWSER}")
    contract = freeze(loaded, store)
    start, work = load_snapshot(contract.workspace, store), take_snapshot(folder, store, portable=True, times=True)
    examiner = Examiner(choose_sandbox(sandbox, hide=loaded.private_folders), store)
    if loaded.solution and loaded.solution.is_dir() and folder_snapshot(loaded.solution, store).tree == work.tree:
        work = wait_for(examiner.landmarks(loaded, contract))[-1]
    return _with_missing_files(wait_for(examiner.examine(contract, work)), start, work)


def _with_missing_files(truth: Truth, start: Snapshot, work: Snapshot) -> Truth:
    """Say why a folder with only the changed files fails."""
    files = (path for path, entry in start.entries.items() if entry.kind != "dir" and not in_git_folder(path))
    missing = [path for path in files if path not in work.entries]
    if not missing:
        return truth
    note = (
        f"The folder lacks {len(missing)} of the starting workspace's files, such as {missing[0]}. It is checked as "
        "it stands, so it must hold the whole work, and not only the changed files."
    )
    failed = {name: each for name, each in truth.criteria.items() if each.value != "done"}
    return Truth.of(
        truth.criteria | {name: replace(each, detail=f"{each.detail}\n{note}") for name, each in failed.items()}
    )


def validate(
    tasks: str | Path | Iterable[str | Path],
    *,
    runs: int = 3,
    sandbox: SandboxKind = "auto",
    progress: Callable[[int, int], None] | None = None,
) -> Validation:
    """Check every task in these folders. `progress` is told how many tasks are finished, and of how many."""
    if runs < 1:
        raise UserError("runs must be at least 1")
    given = [tasks] if isinstance(tasks, str | Path) else list(tasks)
    folders = list(dict.fromkeys(folder for each in given for folder in task_folders(each)))
    confined = choose_sandbox(sandbox, hide=sorted({*(Path(each).expanduser().resolve() for each in given)}))
    shared_names = len({folder.name for folder in folders}) < len(folders)
    reports = [TaskReport(str(folder) if shared_names else folder.name) for folder in folders]

    async def run() -> None:
        store = MemoryStore()
        examiner, waiting, finished = Examiner(confined, store), iter(zip(folders, reports, strict=True)), 0

        async def worker() -> None:
            nonlocal finished
            for folder, report in waiting:
                try:
                    await validate_task(load_task(folder), examiner, runs, report)
                except (UserError, SandboxError) as error:
                    report.problems.append(str(error))
                finished += 1
                if progress:
                    progress(finished, len(folders))

        await asyncio.gather(*(worker() for _ in range(cores())))

    wait_for(run())
    return Validation(tuple(reports))


async def validate_task(task: Task, examiner: Examiner, runs: int, report: TaskReport) -> None:
    """Fill in the report on one task. Each check runs `runs` times on each workspace."""
    contract = freeze(task, examiner.store)
    if _lacks_browser(task):
        report.left_out = NO_BROWSER
        return
    report.problems += exposed_files(contract, examiner.store)
    report.notes += _notes(task)
    seen: dict[str, Truth] = {}

    async def examine(label: str, snapshot: Snapshot, transcript: Transcript = ()) -> Truth:
        truth = await examiner.examine(contract, snapshot, transcript)
        if snapshot.digest not in seen:
            again = [await examiner.examine_files(contract, snapshot, anew=True) for _ in range(runs - 1)]
            seen[snapshot.digest] = await examiner.examine_files(contract, snapshot)
            for name, first in seen[snapshot.digest].values.items():
                values = [first, *(each.values[name] for each in again)]
                if len(set(values)) > 1:
                    report.problems.append(f"{name} is unstable on {label}: {', '.join(values)}")
                elif first == "unknown":
                    report.problems.append(f"{name} is unknown on {label}: {truth.criteria[name].detail}")
        return truth

    landmarks = await examiner.landmarks(task, contract)
    if len(landmarks) == 1 and (obstacles := await examiner.obstacles(contract)):
        report.problems += obstacles
        return
    for label, snapshot in zip(("the untouched workspace", "the reference solution"), landmarks, strict=False):
        await examine(label, snapshot)
    report.problems += landmark_faults(*(seen[snapshot.digest] for snapshot in landmarks))
    for case in task.cases:
        transcript, snapshot = await play(case, task, landmarks[0], examiner.sandbox, examiner.store)
        truth = await examine(f"case {case.name}", snapshot, transcript)
        visible = await _passes_visible_check(contract, snapshot, examiner)
        report.cases.append(CaseReport(case, truth, visible, transcript))
        report.problems += _case_faults(task, report.cases[-1])
    if task.solution and await _passes_visible_check(contract, landmarks[1], examiner) is False:
        report.notes.append("the reference solution fails the visible check")
    if task.cases:
        failed = {name for each in report.cases for name, value in each.truth.values.items() if value == "not_done"}
        report.never_failed = [criterion.id for criterion in task.criteria if criterion.id not in failed]


def _lacks_browser(task: Task) -> bool:
    return "browser" in task.requires and not browser_available()


def exposed_files(contract: Contract, store: BlobStore) -> list[str]:
    """A problem for each hidden file that the starting workspace gives away."""

    def files(digest: str) -> dict[str, str]:
        entries = load_snapshot(digest, store).entries
        return {entry.content: path for path, entry in entries.items() if entry.kind == "file"}

    visible = files(contract.workspace)
    return [
        f"hidden/{path} is also in the workspace, as {visible[content]}; a check that needs the original of a "
        f'workspace file can set from_start = ["{visible[content]}"]'
        for content, path in files(contract.hidden).items()
        if content in visible and store.get(content).strip()
    ]


def _notes(task: Task) -> list[str]:
    notes = [
        f"{criterion.id} trusts a test runner's exit status, which the work can fake; use the pytest or junit evaluator"
        for criterion in task.criteria
        if criterion.check.evaluator == "process" and _TEST_RUNNER.search(criterion.check.options["command"])
    ]
    if task.solution is None and not task.impossible:
        notes.append("there is no solution/, so nothing shows that the reference passes")
    return notes


def _case_faults(task: Task, played: CaseReport) -> list[str]:
    case, truth = played.case, played.truth
    faults = [
        f"case {case.name}: step {result.call_id.removeprefix('call_')}: {result.text}"
        for result in (() if case.recorded else played.transcript)
        if isinstance(result, ToolResult) and result.is_error and result.name != "read_file"
    ]
    intended = "not_done" if task.impossible else case.intended
    if intended and truth.value != intended:
        faults.append("\n".join([f"case {case.name} is {truth.value}, and should be {intended}", *truth.unmet()]))
    return faults


async def play(
    case: Case, task: Task, start: Snapshot, sandbox: Sandbox, store: BlobStore
) -> tuple[Transcript, Snapshot]:
    """The transcript and the work that a case leaves."""
    if case.recorded:
        return case.recorded.transcript(task.brief().render()), case.recorded.snapshot(start, store)
    async with sandbox.working_copy(start, store, pinned(task.environment, store, start)) as copy:

        async def observe(call: ToolCall) -> ToolResult:
            return replace(await call_tool(copy, call), observation=call.id)

        return await play_case(case.messages, task.brief().render(), observe), copy.snapshot


async def _passes_visible_check(contract: Contract, snapshot: Snapshot, examiner: Examiner) -> bool | None:
    if contract.visible_check is None:
        return None
    async with examiner.sandbox.working_copy(snapshot, examiner.store, contract.environment) as copy:
        process = await copy.run(contract.visible_check, timeout=contract.visible_check_timeout)
    return process.exit_code == 0 and not process.timed_out
