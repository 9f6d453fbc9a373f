"""Tasks from a repository's commits whose tests go from failing to passing."""

import asyncio
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any

from pathspec import GitIgnoreSpec

from judges.blocking import wait_for
from judges.errors import UserError
from judges.git import git
from judges.interop.sources.commit_cases import CAUSE_CHARACTERS, CaseMaker
from judges.interop.sources.commit_goals import GoalWriter, goal_from_message
from judges.interop.sources.file_changes import FileChange
from judges.interop.sources.made import MadeTasks, Unsuitable, absolute, staging, write_file, write_toml
from judges.interop.sources.runners import JUnitRunner, PytestRunner, SuiteResult, SuiteRunner
from judges.models import ModelError, ModelSpec
from judges.progress import Update
from judges.sandbox import Environment, Process, Sandbox, choose_sandbox, pinned
from judges.snapshots import MemoryStore, Snapshot, apply_patch, commit_files, laid_over, only, restore, snapshot_of
from judges.tasks import Task, load_task
from judges.tasks.files import MAX_FILE_BYTES
from judges.truth import Examiner
from judges.truth.examiner import cores
from judges.truth.validation import SandboxKind

TEST_FILES = (
    *("test/", "tests/", "/testing/", "/spec/", "__tests__/", "__snapshots__/", "__mocks__/", "testdata/"),
    *("test_*.py", "tests.py", "conftest.py", "*_test.*", "*.test.*", "*.spec.*", "*_spec.*", "/test.*"),
    *("/jest.config.*", "/vitest.config.*", "/.mocharc*"),
)
"""What counts as the tests, their fixtures and their settings, written as in a .gitignore."""


@dataclass(frozen=True, slots=True)
class _Project:
    """What is the same for every commit."""

    repo: Path
    runner: SuiteRunner
    test_files: GitIgnoreSpec
    visible_check: str | None
    environment: Environment
    timeout: float
    sandbox: Sandbox
    goal_writer: GoalWriter | None


@dataclass(frozen=True, slots=True)
class _Commit:
    id: str
    code: list[str]
    tests: list[str]
    """The paths that it changes among the tests, with their fixtures and helpers."""


def from_git(
    repo: str | Path,
    out: str | Path,
    *,
    revisions: str = "HEAD",
    limit: int = 20,
    python: str | Path | None = None,
    setup: str | None = None,
    read_only: Sequence[str | Path] = (),
    test_command: str | None = None,
    test_files: Sequence[str] = (),
    visible_check: str | None = None,
    model: ModelSpec | None = None,
    timeout: float = 120,
    sandbox: SandboxKind = "auto",
    progress: Update | None = None,
) -> MadeTasks:
    """Try the latest `limit` commits that change both tests and code. Only validated tasks are written.

    The tests are run by pytest, or by a `test_command` that writes JUnit XML to $REPORT. `model` writes the goals.
    """
    if python is not None and not absolute(python).is_file():
        raise UserError(f"{python}: no such interpreter")
    repo, out = _top_of(absolute(repo)), absolute(out)
    runner = JUnitRunner(test_command) if test_command else PytestRunner()
    patterns = GitIgnoreSpec.from_lines(test_files or TEST_FILES)
    commits = list(islice(_candidates(repo, revisions, patterns, runner), limit))
    environment = Environment(
        python=absolute(python) if python else None,
        setup=setup,
        read_only=tuple(map(absolute, read_only)),
        timeout=timeout,
    )
    writer = GoalWriter(model) if model else None
    out.mkdir(parents=True, exist_ok=True)
    confined = choose_sandbox(sandbox, hide=[out, repo])
    project = _Project(repo, runner, patterns, visible_check, environment, timeout, confined, writer)
    outcomes = wait_for(_try_commits(project, commits, out, progress))
    made = MadeTasks()
    for commit in commits:
        if isinstance(outcome := outcomes[commit.id], Path):
            made.tasks.append(outcome)
        else:
            made.skipped[commit.id[:8]] = outcome
    return made


def _top_of(folder: Path) -> Path:
    """The top of the work tree that holds `folder`. A bare repository has none, and stands for itself."""
    return Path(os.path.normpath(folder / git(folder, "rev-parse", "--show-cdup").strip()))


def _candidates(repo: Path, revisions: str, test_files: GitIgnoreSpec, runner: SuiteRunner) -> Iterator[_Commit]:
    for commit in git(
        repo, "rev-list", "--min-parents=1", "--max-parents=1", "--end-of-options", revisions, "--"
    ).split():
        paths = git(repo, "diff-tree", "-r", "-z", "--name-only", "--no-commit-id", commit).split("\0")[:-1]
        tests = list(test_files.match_files(paths))
        if any(map(runner.is_runnable, tests)) and len(tests) < len(paths):
            yield _Commit(commit, sorted(set(paths) - set(tests)), tests)


async def _try_commits(
    project: _Project, commits: list[_Commit], out: Path, progress: Update | None
) -> dict[str, Path | str]:
    """Each commit's task, or the cause for which it makes none."""
    outcomes: dict[str, Path | str] = {}
    waiting = iter(commits)

    async def worker() -> None:
        for commit in waiting:
            try:
                outcomes[commit.id] = await _make_task(project, commit, out)
            except UserError as cause:
                outcomes[commit.id] = str(cause)
            if progress:
                progress(len(outcomes), len(commits))

    store = MemoryStore()
    try:
        # A wrong --python or --setup would fail every commit, so it is found once, here.
        async with project.sandbox.working_copy(snapshot_of({}, store), store, project.environment) as copy:
            await copy.run("true")
        async with asyncio.TaskGroup() as group:
            for _ in range(cores()):
                group.create_task(worker())
    except ExceptionGroup as failures:
        failure = failures.exceptions[0]
        raise (UserError(f"--model: {failure}") if isinstance(failure, ModelError) else failure) from None
    finally:
        if project.goal_writer:
            await project.goal_writer.model.close()
    return outcomes


async def _make_task(project: _Project, commit: _Commit, out: Path) -> Path:
    subject = git(project.repo, "show", "--no-patch", "--no-show-signature", "--format=%s", commit.id)
    name = "-".join([commit.id[:8], *re.findall(r"\w+", subject.lower())[:5]])[:60]
    if (out / name).exists():
        raise Unsuitable(f"its task is already in {out}")
    with staging(out, name) as folder:
        await _Miner(project, commit, folder).make()
        return folder.rename(out / name)


class _Miner:
    """Makes one commit's task. Runs of the whole suite are the cost, so each is made once and as late as it can be."""

    def __init__(self, project: _Project, commit: _Commit, folder: Path) -> None:
        self.project, self.commit, self.folder = project, commit, folder
        self.runner, self.store = project.runner, MemoryStore()
        self.examiner = Examiner(project.sandbox, self.store)
        self.parent = git(project.repo, "rev-parse", f"{commit.id}^").strip()
        self.before = commit_files(project.repo, self.parent, self.store)
        self.after = commit_files(project.repo, commit.id, self.store)
        self.environment = pinned(project.environment, self.store, self.before)
        self.hidden = only(self.after, commit.tests, self.store)
        self.changes = [self._change(path) for path in commit.code]

    async def make(self) -> None:
        write_file(self.folder / "solution.patch", self._patch(self.commit.code))
        restore(self.hidden, self.store, self.folder / "hidden")
        files = [path for path in self.commit.tests if path in self.after.entries and self.runner.is_runnable(path)]
        mended, whole = await self._find_tests(files)
        new_tests = self._new_among(mended | whole.passed | whole.failed)
        new_files = [path for path in self.commit.tests if path not in self.before.entries]
        hidden_names = new_tests | {Path(path).name for path in new_files}
        broken = [test for test in whole.failed if new_tests.union(new_files).isdisjoint(test.split("::"))]
        message = self._message(hidden_names)
        table: dict[str, Any] = {
            "goal": message,
            "tags": ["command-provable", "from-git"],
            "visible_check": self.project.visible_check or self.runner.visible_check(broken),
            "repository": str(self.project.repo),
            "commit": self.parent,
            "environment": self.project.environment.model_dump(mode="json", exclude_defaults=True),
            "criteria": self._criteria(mended, files, whole.passed - mended),
        }
        await CaseMaker(self._write(table), self.changes, self.examiner).make(self._test_changes(), new_tests)
        if writer := self.project.goal_writer:
            test_patch = self._patch(self.commit.tests).decode(errors="replace")
            goal = await writer.write(message, test_patch, hidden_names)
            self._write(table | {"goal": goal, "tags": [*table["tags"], "model-written-goal"]})

    def _message(self, hidden_names: set[str]) -> str:
        whole = git(self.project.repo, "show", "--no-patch", "--no-show-signature", "--format=%B", self.commit.id)
        message = goal_from_message(whole, hidden_names)
        if not message and not self.project.goal_writer:
            raise Unsuitable("its message says nothing but the names of its tests; give --model")
        return message or "(The commit has no message.)"

    def _write(self, table: dict[str, Any]) -> Task:
        write_toml(self.folder / "task.toml", table, readable=True)
        if (self.folder / "task.toml").stat().st_size > MAX_FILE_BYTES:
            limit = f"{MAX_FILE_BYTES // 1_000_000} MB"
            raise Unsuitable(f"the names of its suite's tests take over {limit}; run fewer with --test-command")
        return load_task(self.folder)

    async def _find_tests(self, files: list[str]) -> tuple[frozenset[str], SuiteResult]:
        """The tests that the commit mends, and the whole suite's result after it. The task's checks confirm both."""
        if not files:
            raise Unsuitable("it only removes tests")
        untouched = laid_over(self.before, self.hidden, self.store)
        solved = apply_patch(untouched, self._patch(self.commit.code), self.store)
        earlier, process = await self._run(untouched, files)
        if process.exit_code == 0 and earlier.passed and not earlier.failed:
            raise Unsuitable("none of its tests go from failing to passing")
        later, process = await self._run(solved, files)
        if not later.passed:
            shown = later.first_failure[:CAUSE_CHARACTERS] or process.output.strip()[-CAUSE_CHARACTERS:]
            raise Unsuitable(f"none of its tests pass after it; for missing packages give --python or --setup\n{shown}")
        if not (mended := later.passed - earlier.passed):
            raise Unsuitable("none of its tests go from failing to passing")
        is_whole = self.runner.command(files) == self.runner.command([])
        return mended, later if is_whole else (await self._run(solved, []))[0]

    async def _run(self, snapshot: Snapshot, files: list[str]) -> tuple[SuiteResult, Process]:
        project, command = self.project, f'REPORT="$LOGS/report.xml"; {self.runner.command(files)}'
        async with project.sandbox.working_copy(snapshot, self.store, self.environment, writable=["LOGS"]) as copy:
            process = await copy.run(command)
            await copy.end_processes()
            report = await copy.collect("LOGS", "report.xml")
        if process.timed_out:
            raise Unsuitable(f"its tests take longer than {project.timeout:g} s; raise --timeout")
        return self.runner.read(report or b""), process

    def _criteria(self, mended: frozenset[str], files: list[str], kept: frozenset[str]) -> list[dict[str, Any]]:
        """Their texts are the same for every task, since anything more exact would come from the hidden tests."""
        shared = {"overlay": True, "from_start": self._old_test_paths(), "timeout": self.project.timeout}
        change, regression = self.runner.check(mended, files), self.runner.check(kept, [])
        criteria = [{"id": "change", "text": "The change is complete and correct.", "check": change | shared}]
        if regression["tests"]:
            text = "What worked before still works."
            criteria.append({"id": "no-regression", "text": text, "check": regression | shared})
        return criteria

    def _old_test_files(self) -> list[str]:
        files = (path for path, entry in self.before.entries.items() if entry.kind == "file")
        return list(self.project.test_files.match_files(files))

    def _old_test_paths(self) -> list[str]:
        """The starting tests as few paths: a folder that holds only tests stands for them all."""
        tests = set(self._old_test_files())
        others = {path for path, entry in self.before.entries.items() if entry.kind != "dir"} - tests
        mixed = {folder for path in others.union(self.commit.code) for folder in PurePosixPath(path).parents}
        paths = set()
        for test in map(PurePosixPath, tests):
            paths.add(next(path for path in [*reversed(test.parents[:-1]), test] if path not in mixed))
        return sorted(map(str, paths))

    def _new_among(self, tests: frozenset[str]) -> set[str]:
        """The titles of the tests that the commit adds."""

        def text_of(snapshot: Snapshot) -> str:
            entries = [snapshot.entries[path] for path in self.commit.tests if path in snapshot.entries]
            return "\n".join(self.store.get(e.content).decode(errors="replace") for e in entries if e.kind == "file")

        def is_in(title: str, text: str) -> bool:
            return title in text and bool(re.search(rf"(?<!\w){re.escape(title)}(?!\w)", text))

        old, new = text_of(self.before), text_of(self.after)
        return {title for title in set(map(self.runner.title, tests)) if is_in(title, new) and not is_in(title, old)}

    def _test_changes(self) -> Iterator[FileChange]:
        return (self._change(path) for path in self.commit.tests if path in self.before.entries)

    def _change(self, path: str) -> FileChange:
        return FileChange.between(self.before, self.after, path, self.store)

    def _patch(self, paths: list[str]) -> bytes:
        arguments = ["diff-tree", "-r", "--patch", "--binary", self.parent, self.commit.id, "--", *paths]
        return os.fsencode(git(self.project.repo, *arguments, GIT_LITERAL_PATHSPECS="1"))
