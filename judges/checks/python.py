"""The `pytest` and `python` evaluators. Both run through the driver, in the sandbox."""

import hashlib
import json
import os
import posixpath
import re
import secrets
import shlex
import sys
from abc import abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cache
from importlib.resources import files
from pathlib import PurePosixPath
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field

from judges.checks.evaluator import DETAIL_CHARACTERS, Evaluator, Finding, overrun
from judges.checks.modules import added_files, expected_modules, hidden_imports, required_modules
from judges.checks.obstacles import with_obstacle
from judges.checks.plugins import needs_no_plugins
from judges.checks.pytest_settings import FILE_NAMES, find_settings, options_to_keep
from judges.checks.work import Work
from judges.sandbox import Process
from judges.snapshots import Snapshot, changed_paths, file_text, laid_over
from judges.snapshots.changes import ORIGINALS
from judges.tasks.files import OneOrMany, Text
from judges.tasks.layers import put_back

DRIVER_SECONDS = 60
"""For starting the interpreter and importing libraries, which is not the work's time."""
SLOW_IMPORTS = ("numpy", "pandas", "openpyxl", "docx", "pptx", "playwright.sync_api")
SHOWN_TESTS = 20
START_DRIVER = """python=python; command -v python >/dev/null || python=python3
HELD_PATH="$PYTHONPATH" PYTHONPATH= "$python" -s -B "$CHECK/start.py"
"""
_RUNNER_PART = re.compile(
    r"/bin/(python[\d.]*|sh|bash|dash)$|/lib(64)?/python[\d.]+/(?!(site|dist)-packages)."
    r"|/(site|dist)-packages/(_?pytest|pluggy|iniconfig|(site|user)customize(\.py)?|[^/]*\.pth)$"
)

Job = dict[str, Any]
"""What the driver is asked to do for one check."""


def _in_hidden(name: str) -> str:
    file, separator, rest = name.partition("::")
    path = PurePosixPath(file.replace("\\", "/").removeprefix("$HIDDEN/"))
    return f"{path}{separator}{rest}"


HiddenName = Annotated[Text, AfterValidator(_in_hidden)]


class _Driven(Evaluator):
    compares_with_reference = True

    @abstractmethod
    def _job(self, work: Work) -> Job: ...

    def _trusted_paths(self, work: Work) -> list[str]:
        """The files and folders in the workspace that belong to the check."""
        return []

    def prepare(self, work: Work) -> Work:
        work = super().prepare(work)
        if not work.environment.in_container:
            return work
        return replace(work, snapshot=put_back(work.snapshot, work.start, _runner_changes(work), work.store))

    def batch(self) -> Hashable:
        return "driver"

    async def evaluate(self, work: Work) -> Finding:
        return (await self.evaluate_batch([self], work))[0]

    @classmethod
    async def evaluate_batch(cls, checks: Sequence[Self], work: Work) -> list[Finding]:
        jobs = [check._job(work) | {"timeout": check.timeout, "stand_in": work.stand_in} for check in checks]
        trusted = checks[0]._trusted_paths(work)
        findings: list[Finding] = []
        # In a container a check can write anywhere, so only a new one is clean.
        size = 1 if work.environment.in_container else len(jobs)
        while len(findings) < len(jobs):
            waiting = jobs[len(findings) :][:size]
            reported, process = await _drive(waiting, work, trusted)
            if reported:
                findings += reported
            elif len(waiting) > 1:
                size = 1
            else:
                cause = f"the evaluator ended without a result\n{process.output[-DETAIL_CHARACTERS:]}"
                findings.append(with_obstacle(Finding("unknown", cause.strip(), (process,)), process.output, work))
        return findings


class PytestCheck(_Driven):
    """Named pytest tests must be seen to pass."""

    version = "2"

    tests: Annotated[tuple[HiddenName, ...], OneOrMany, Field(min_length=1)]
    overlay: bool = False
    """Lay hidden/ over the workspace and run the tests there, for tests that depend on where they are."""
    autoload: bool = True
    """Load the pytest plugins that are installed in the task's environment."""

    def hidden_files(self) -> Sequence[str]:
        kept = self.from_start if self.overlay else ()
        return [file for file in self._files() if not any(map(PurePosixPath(file).is_relative_to, kept))]

    def runs_on_stand_in(self, work: Work) -> bool:
        return True

    def batch(self) -> Hashable:
        return ("driver", "overlay") if self.overlay else "driver"

    def prepare(self, work: Work) -> Work:
        work = super().prepare(work)
        if not self.overlay:
            return work
        snapshot = put_back(work.snapshot, work.start, _conftests(work.snapshot, work.start), work.store)
        return replace(work, snapshot=laid_over(snapshot, work.hidden, work.store))

    def _files(self) -> list[str]:
        return list(dict.fromkeys(name.partition("::")[0] for name in self.tests))

    def _trusted_paths(self, work: Work) -> list[str]:
        if not self.overlay:
            return []
        hidden = [path for path, entry in work.hidden.entries.items() if entry.kind == "file"]
        return [*self.from_start, *_conftests(work.start), *hidden]

    def _job(self, work: Work) -> Job:
        changed = [path for path in changed_paths(work.start, work.snapshot) if path.endswith(".py")]
        return self._settings(work) | {
            "tests": self.tests,
            "overlay": self.overlay,
            "changed_files": changed,
        }

    def _settings(self, work: Work) -> Job:
        """From hidden/, or else from the task's own workspace. The work's settings can only add import folders."""
        folder = posixpath.commonpath([posixpath.dirname(file) for file in self._files()])
        in_project = folder if self.overlay else ""
        hidden = find_settings(work.hidden, work.store, folder)
        settings = hidden or find_settings(work.reference or work.start, work.store, in_project)
        works_own = find_settings(work.snapshot, work.store, in_project)
        paths = {*work.snapshot.entries, *work.start.entries}
        options = options_to_keep(settings.options if settings else (), paths, borrowed=not (hidden or self.overlay))
        options += options_to_keep(shlex.split(work.environment.variables.get("PYTEST_ADDOPTS", "")), paths)
        is_plain = not self.overlay and needs_no_plugins(work, settings.text if settings else "")
        job: Job = {
            "autoload": self.autoload and not is_plain,
            "options": [*options, "-o", "addopts=", *(["-o", "pythonpath="] if settings and settings.roots else [])],
            "roots": [root for each in (settings, works_own) if each for root in each.roots],
            "hidden_roots": hidden.roots if hidden else (),
        }
        if settings is None:
            is_in_image = self.overlay and work.environment.in_container
            is_untouched = not any(posixpath.basename(path) in FILE_NAMES for path in work.snapshot.entries)
            return job | {"settings": None if is_in_image and is_untouched else os.devnull}
        if self.overlay and file_text(work.snapshot, settings.path, work.store) == settings.text:
            return job | {"settings": settings.path}
        if hidden:
            return job | {"settings": f"$HIDDEN/{settings.path}"}
        return job | {
            "settings": f"$CHECK/project/{settings.path}",
            "files": {f"project/{settings.path}": settings.text},
        }


class FunctionCheck(_Driven):
    """A hidden function is given the workspace, and must return None or True."""

    version = "2"

    function: Annotated[str, Field(pattern=r"^.+\.py::\w+$"), AfterValidator(_in_hidden)]

    def hidden_files(self) -> Sequence[str]:
        return [self.function.partition("::")[0]]

    def runs_on_stand_in(self, work: Work) -> bool:
        return bool(hidden_imports(work) - sys.stdlib_module_names - expected_modules(work))

    def _job(self, work: Work) -> Job:
        return {"function": self.function, "roots": []}


def _conftests(*snapshots: Snapshot) -> list[str]:
    return [path for path in _paths(*snapshots) if posixpath.basename(path) == "conftest.py"]


def _runner_changes(work: Work) -> list[str]:
    """In a container, the installed files by which the work could replace pytest or the interpreter."""

    def declares_a_plugin(path: str) -> bool:
        return path.endswith("/entry_points.txt") and "[pytest11]" in (file_text(work.snapshot, path, work.store) or "")

    return [path for path in _paths(work.snapshot) if _RUNNER_PART.search(path) or declares_a_plugin(path)]


def _paths(*snapshots: Snapshot) -> set[str]:
    """With those that the work removed from a container's image."""
    return {path.removeprefix(ORIGINALS) for each in snapshots for path in each.entries}


@cache
def _driver_files() -> dict[str, bytes]:
    sources = {each.name: each.read_bytes() for each in files("judges.checks.confined").iterdir() if each.is_file()}
    return {name if name == "start.py" else f"check_driver/{name}": source for name, source in sources.items()}


async def _drive(jobs: list[Job], work: Work, trusted: list[str]) -> tuple[list[Finding], Process]:
    """The findings of the first few jobs. The driver stops early when a check leaves what only a new copy clears."""
    roots, imported = {root for job in jobs for root in job["roots"]}, hidden_imports(work)
    roots.update(map(posixpath.normpath, work.environment.variables.get("PYTHONPATH", "").split(os.pathsep)))
    order = {
        "jobs": jobs,
        "overlay": jobs[0].get("overlay", False),
        "own_home": not work.environment.in_container,
        "trusted_paths": trusted,
        "added_files": added_files(work),
        "required_modules": sorted(required_modules(work, roots)),
        "expected_modules": sorted(expected_modules(work, roots)),
        "preload": [name for name in SLOW_IMPORTS if name.partition(".")[0] in imported],
    }
    given = {path: text.encode() for job in jobs for path, text in job.get("files", {}).items()}
    given |= _driver_files() | {"order.json": json.dumps(order).encode()}
    key = secrets.token_hex(16)
    async with work.copy(read_only={"CHECK": given}, writable=["OUT"]) as copy:
        # A command of its own, because the work can read the command lines of running processes.
        await copy.run(f'printf %s {key} >"$OUT/key"')
        process = await copy.run(START_DRIVER, timeout=sum(job["timeout"] for job in jobs) + DRIVER_SECONDS)
        await copy.end_processes()
        signature, _, body = (await copy.collect("OUT", "results") or b"").partition(b"\n")
    if signature != hashlib.blake2b(body, key=key.encode()).hexdigest().encode():
        return [], process
    return [_finding(job, result, work) for job, result in zip(jobs, json.loads(body), strict=False)], process


def _finding(job: Job, result: dict[str, Any], work: Work) -> Finding:
    if "tests" in job:
        more = len(job["tests"]) - SHOWN_TESTS
        command = shlex.join(["pytest", *job["tests"][:SHOWN_TESTS]]) + (f" # and {more} more" if more > 0 else "")
    else:
        command = shlex.join(["python", job["function"]])
    process = Process(
        command, **{name: result[name] for name in ("exit_code", "output", "timed_out", "seconds", "dropped")}
    )
    if process.timed_out:
        return overrun(job["timeout"], process)
    finding = Finding(
        result["value"], result["detail"], (process,), obstacle=result["obstacle"], lapses=tuple(result["lapses"])
    )
    return with_obstacle(finding, finding.detail, work)
