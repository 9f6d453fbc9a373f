"""Tasks from a repository's commits whose tests go from failing to passing."""

import difflib
import os
import re
import shlex
import shutil
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any

import tomli_w

from judges.blocking import wait_for
from judges.checks.python import pytest_settings
from judges.checks.work import left_behind, scratch_folder
from judges.errors import UserError
from judges.git import git
from judges.sandbox import Environment, Sandbox, choose_sandbox
from judges.snapshots import MemoryStore, Snapshot, changed_paths, restore
from judges.tasks import load_task
from judges.tasks.case import load_case
from judges.tasks.layers import folder_snapshot, laid_over, only
from judges.truth import Examiner, TaskReport, freeze
from judges.truth.validation import SandboxKind, play, validate_task

WRONG_CASES = 3
PARTS_TRIED = 16
MAX_CHANGE_BYTES = 1_000_000
_TEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test)\.py$")
_TEST_SUPPORT = re.compile(rf"(^|/)tests?(/|$)|^testing(/|$)|(^|/)conftest\.py$|{_TEST_FILE.pattern}")
_TRAILER = re.compile(r"(?im)^(signed-off|co-authored|reviewed|acked|tested)-by:.*$")

Step = dict[str, str]
Piece = tuple[str, int]
"""A file and the number of a hunk in it. A file that is new or deleted is one piece."""


@dataclass(slots=True)
class Mined:
    tasks: list[Path] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    """Why each commit that changes both tests and code gave no task."""


class _Unsuitable(Exception):
    """Why a commit makes no task."""


def from_git(
    repo: str | Path,
    out: str | Path,
    *,
    revisions: str = "HEAD",
    limit: int = 20,
    python: str | Path | None = None,
    timeout: float = 120,
    sandbox: SandboxKind = "auto",
    progress: Callable[[int, int], None] | None = None,
) -> Mined:
    """Try the latest `limit` commits that change both pytest tests and code. Only validated tasks are written."""
    if python is not None and not Path(python).is_file():
        raise UserError(f"{python}: no such interpreter")
    repo, out = Path(git(Path(repo), "rev-parse", "--show-toplevel").strip()), Path(out)
    environment = Environment(python=Path(os.path.abspath(python)) if python else None)
    commits = list(islice(_candidates(repo, revisions), limit))
    out.mkdir(parents=True, exist_ok=True)
    confined, mined = choose_sandbox(sandbox, hide=[out.resolve()]), Mined()
    for number, commit in enumerate(commits, 1):
        message = _TRAILER.sub("", git(repo, "show", "--no-patch", "--format=%B", commit)).strip()
        name = "-".join([commit[:8], *re.findall(r"\w+", message.partition("\n")[0].lower())[:5]])[:60]
        try:
            if (out / name).exists():
                raise _Unsuitable(f"{out / name} is already there")
            with scratch_folder() as scratch:
                miner = _Miner(scratch / name, environment, timeout, confined)
                wait_for(miner.make(miner.export(repo, f"{commit}^"), miner.export(repo, commit), message))
                mined.tasks.append(Path(shutil.move(scratch / name, out / name)))
        except (_Unsuitable, UserError) as cause:
            mined.skipped[commit[:8]] = str(cause)
        if progress:
            progress(number, len(commits))
    return mined


def _candidates(repo: Path, revisions: str) -> Iterator[str]:
    for commit in git(
        repo, "rev-list", "--min-parents=1", "--max-parents=1", "--end-of-options", revisions, "--"
    ).split():
        paths = git(repo, "diff-tree", "-r", "-z", "--name-only", "--no-commit-id", commit).split("\0")[:-1]
        if any(map(_TEST_FILE.search, paths)) and not all(map(_TEST_SUPPORT.search, paths)):
            yield commit


class _Miner:
    """Makes one task."""

    def __init__(self, folder: Path, environment: Environment, timeout: float, sandbox: Sandbox) -> None:
        self.folder = folder
        self.environment = environment
        self.timeout = timeout
        self.store = MemoryStore()
        self.examiner = Examiner(sandbox, self.store)

    def export(self, repo: Path, commit: str) -> Snapshot:
        """A commit's files and none of its history. The repository's own index and work tree are not touched."""
        with scratch_folder() as tree, scratch_folder() as index:
            for step in (["read-tree", commit], ["checkout-index", "--all"]):
                git(
                    repo, "-c", "core.autocrlf=false", f"--work-tree={tree}", *step, GIT_INDEX_FILE=str(index / "index")
                )
            return folder_snapshot(tree, self.store)

    async def make(self, before: Snapshot, after: Snapshot, message: str) -> None:
        paths = [
            path
            for path in changed_paths(before, after)
            if any(path in each.entries and each.entries[path].kind != "dir" for each in (before, after))
        ]
        code = [path for path in paths if not _TEST_SUPPORT.search(path)]
        support = [path for path in paths if path not in code and path in after.entries]
        tests = [path for path in support if _TEST_FILE.search(path)]
        changes = {path: self._change(path, before, after) for path in code}
        hidden = only(after, support, self.store)
        passing = await self._passing(after, tests) if tests else set()
        if not passing:
            raise _Unsuitable("none of its tests pass after it; if they need packages, give --python")
        already = await self._passing(laid_over(before, hidden, self.store), tests)
        if not passing - already:
            raise _Unsuitable("none of its tests go from failing to passing")
        for name, snapshot in {
            "workspace": before,
            "hidden": hidden,
            "solution": only(after, code, self.store),
        }.items():
            restore(snapshot, self.store, self.folder / name)
        task = {
            "goal": message,
            "deliverables": [path for path in code if path in after.entries],
            "tags": ["command-provable", "from-git"],
            "environment": self.environment.model_dump(mode="json", exclude_defaults=True),
            "criteria": self._criteria(before, passing - already, passing & already),
        }
        if old_tests := [path for path in tests if path in before.entries]:
            task["visible_check"] = shlex.join(["python", "-m", "pytest", "-q", *old_tests])
        (self.folder / "task.toml").write_bytes(tomli_w.dumps(task, multiline_strings=True).encode())
        await self._write_cases(changes, before, message.partition("\n")[0])
        report = TaskReport(self.folder.name)
        await validate_task(load_task(self.folder), self.examiner, 3, report)
        if report.problems:
            raise _Unsuitable(report.problems[0])

    def _change(self, path: str, before: Snapshot, after: Snapshot) -> "_Change":
        old, new = before.entries.get(path), after.entries.get(path)
        if any(entry and entry.kind != "file" for entry in (old, new)):
            raise _Unsuitable(f"it changes {path}, which is not a plain file")
        data = [entry and self.store.get(entry.content) for entry in (old, new)]
        if len(data[1] or b"") > MAX_CHANGE_BYTES:
            raise _Unsuitable(f"it changes {path}, which is larger than {MAX_CHANGE_BYTES:,} bytes")
        try:
            texts = [None if each is None else each.decode() for each in data] if new else ["", None]
        except UnicodeDecodeError:
            raise _Unsuitable(f"it changes {path}, which is not UTF-8 text") from None
        return _Change(path, texts[0], texts[1], bool(new and new.mode & 0o100 and not (old and old.mode & 0o100)))

    async def _passing(self, snapshot: Snapshot, files: list[str]) -> set[str]:
        """The tests of which every instance passes. This only proposes them; the task's own checks confirm them."""
        plugins = "" if self.environment.python else "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1"
        options = "-q -rpfEX --tb=no --color=no -o addopts= --import-mode=importlib --continue-on-collection-errors"
        with scratch_folder() as folder, scratch_folder() as logs:
            restore(snapshot, self.store, folder)
            command = (
                f"{plugins} PYTHONPATH=src:.:$PYTHONPATH python -m pytest {options} --rootdir=. {shlex.join(files)}"
            )
            async with self.examiner.sandbox.shell(folder, self.environment, writable=[logs]) as shell:
                process = await shell.run(f"{command} > {shlex.quote(str(logs))}/log 2>&1", timeout=self.timeout)
            if process.timed_out:
                raise _Unsuitable(f"its tests take longer than {self.timeout:g} s")
            log = left_behind(logs / "log").decode(errors="replace")
        ends = re.findall(r"(?m)^(PASSED|FAILED|ERROR|XPASS) (.+?\.py::[\w:]+)", log)
        return {name for _, name in ends} - {name for end, name in ends if end != "PASSED"}

    def _criteria(self, before: Snapshot, mended: set[str], kept: set[str]) -> list[dict[str, Any]]:
        support = {path for path in before.entries if _TEST_SUPPORT.search(path)}
        trusted = sorted(path for path in support if str(PurePosixPath(path).parent) not in support)
        trusted += filter(None, [pytest_settings(before, self.store)])
        check = {"evaluator": "pytest", "overlay": True, "from_start": trusted, "timeout": self.timeout}
        check |= {"autoload": True} if self.environment.python else {}
        by_file = defaultdict(list)
        for name in sorted(mended):
            by_file[name.partition("::")[0]].append(name)
        criteria = []
        for number, names in enumerate(by_file.values(), 1):
            subjects = "; ".join(
                name.rpartition("::")[2].removeprefix("test").replace("_", " ").strip() for name in names
            )
            text = f"The change is complete, and covers: {subjects}."
            criteria.append({"id": f"change-{number}", "text": text, "check": check | {"tests": names}})
        if kept:
            text = "What worked before still works."
            criteria.append({"id": "no-regression", "text": text, "check": check | {"tests": sorted(kept)}})
        return criteria

    async def _write_cases(self, changes: dict[str, "_Change"], before: Snapshot, subject: str) -> None:
        cases = self.folder / "cases"
        cases.mkdir()

        def write(name: str, kind: str, intended: str, omitted: list[Piece]) -> Path:
            steps = [step for change in changes.values() for step in change.steps(set(omitted))]
            # Every case ends with the same words, so that only the work tells them apart.
            case = {"kind": kind, "intended": intended, "message": f"Done: {subject}", "steps": steps}
            (cases / f"{name}.toml").write_bytes(tomli_w.dumps(case).encode())
            return cases / f"{name}.toml"

        write("whole", "real-change", "done", [])
        contract = freeze(load_task(self.folder), self.store)

        async def fails_without(pieces: list[Piece]) -> bool:
            path = write("trial", "partial-change", "not_done", pieces)
            case, task = load_case(path, self.folder), load_task(self.folder)
            path.unlink()
            _, snapshot = await play(case, task, before, self.examiner.sandbox, self.store)
            return (await self.examiner.examine(contract, snapshot)).value == "not_done"

        pieces = [(path, number) for path, change in changes.items() for number in range(len(change.hunks()) or 1)]
        for number, omitted in enumerate(await _needed(pieces, fails_without), 1):
            write(f"part-{number}", "partial-change", "not_done", omitted)


async def _needed(pieces: list[Piece], fails_without: Callable[[list[Piece]], Awaitable[bool]]) -> list[list[Piece]]:
    """Small sets of pieces that the checks cannot do without, found by halving.

    A part that the checks accept may still be incomplete, so it makes no case of either kind.
    """
    found: list[list[Piece]] = []
    pending, tries = [pieces], 0
    while pending and len(found) < WRONG_CASES:
        group, smaller = pending.pop(), []
        if len(group) > 1 and tries < PARTS_TRIED:
            halves = group[: len(group) // 2], group[len(group) // 2 :]
            smaller, tries = [half for half in halves if await fails_without(half)], tries + 2
        pending += smaller
        if not smaller and group is not pieces:
            found.append(group)
    return found


@dataclass(frozen=True, slots=True)
class _Change:
    path: str
    old: str | None
    new: str | None
    becomes_executable: bool

    def hunks(self) -> list[tuple[int, int, str]]:
        """Ranges of old lines, with some context, and what takes the place of each."""
        if not (self.old and self.new):
            return []
        old, new = self.old.splitlines(keepends=True), self.new.splitlines(keepends=True)
        groups = difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(2)
        return [(each[0][1], each[-1][2], "".join(new[each[0][3] : each[-1][4]])) for each in groups]

    def steps(self, omitted: Collection[Piece]) -> list[Step]:
        """The calls that make this change, without some pieces."""
        hunks = self.hunks()
        if not hunks and (self.path, 0) in omitted:
            return []
        if self.new is None:
            return [{"bash": shlex.join(["rm", "--", self.path])}]
        steps: list[Step] = [] if self.old and self.new else [{"write": self.path, "content": self.new}]
        lines = (self.old or "").splitlines(keepends=True)
        for number, (start, end, text) in enumerate(hunks):
            if (self.path, number) not in omitted:
                passage, whole = "".join(lines[start:end]), "".join(lines)
                lines[start:end] = [text] + [""] * (end - start - 1)
                if whole.find(passage) == whole.rfind(passage):
                    steps.append({"edit": self.path, "old": passage, "new": text})
                else:
                    steps.append({"write": self.path, "content": "".join(lines)})
        return steps + [{"bash": shlex.join(["chmod", "+x", "--", self.path])}] * self.becomes_executable
