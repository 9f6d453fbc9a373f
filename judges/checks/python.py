"""The `pytest` and `python` evaluators. Both run through driver.py, in the sandbox."""

import hashlib
import json
import re
import secrets
import shlex
from abc import abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import replace
from importlib.resources import files
from pathlib import PurePosixPath
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field

from judges.checks.evaluator import DETAIL_CHARACTERS, Evaluator, Finding, overrun
from judges.checks.work import Work, left_behind, scratch_folder
from judges.sandbox import Process
from judges.snapshots import BlobStore, Snapshot, restore
from judges.tasks.files import OneOrMany, Text
from judges.tasks.layers import laid_over, only, without

DRIVER_SECONDS = 60
"""For starting the interpreter and importing libraries, which is not the work's time."""
SLOW_IMPORTS = ("numpy", "pandas", "openpyxl", "docx", "pptx", "playwright.sync_api")
_SECTION = re.compile(rb"(?m)^\[(tool[.:])?pytest")


def _in_hidden(name: str) -> str:
    file, separator, rest = name.partition("::")
    path = PurePosixPath(file.replace("\\", "/").removeprefix("$HIDDEN/"))
    return f"{path}{separator}{rest}"


HiddenName = Annotated[Text, AfterValidator(_in_hidden)]


class _Driven(Evaluator):
    @abstractmethod
    def job(self) -> dict[str, Any]:
        """What the driver is asked to do."""

    def batch(self) -> Hashable:
        return ("driver", self.job().get("overlay", False), self.job().get("autoload", False))

    async def evaluate(self, work: Work) -> Finding:
        return (await self.evaluate_batch([self], work))[0]

    @classmethod
    async def evaluate_batch(cls, checks: Sequence[Self], work: Work) -> list[Finding]:
        trusted = work.hidden
        if overlay := checks[0].job().get("overlay", False):
            trusted = laid_over(only(work.start, checks[0].from_start, work.store), work.hidden, work.store)
            fixtures = [path for path in work.snapshot.entries if PurePosixPath(path).name == "conftest.py"]
            work = replace(work, snapshot=laid_over(without(work.snapshot, fixtures, work.store), trusted, work.store))
        guarded = [path for path, entry in trusted.entries.items() if overlay and entry.kind == "file"]
        settings = pytest_settings(trusted, work.store)
        jobs = [check.job() | {"timeout": check.timeout, "settings": settings} for check in checks]
        findings: list[Finding] = []
        size = len(jobs)
        while len(findings) < len(jobs):
            # The driver stops early when a check leaves something behind that only a new sandbox clears.
            waiting = jobs[len(findings) :][:size]
            reported, process = await _drive(waiting, work, guarded)
            if reported:
                findings += reported
            elif len(waiting) > 1:
                size = 1
            else:
                cause = f"the evaluator ended without a result\n{process.output[-DETAIL_CHARACTERS:]}"
                findings.append(Finding("unknown", cause.strip(), (process,)))
        return findings


class PytestCheck(_Driven):
    version = "1"

    tests: Annotated[tuple[HiddenName, ...], OneOrMany, Field(min_length=1)]
    overlay: bool = False
    """Lay hidden/ over the workspace and run the tests there, for tests that depend on where they are."""
    autoload: bool = False
    """Load the pytest plugins that are installed in the task's environment."""

    def hidden_files(self) -> Sequence[str]:
        return [name.partition("::")[0] for name in self.tests]

    def job(self) -> dict[str, Any]:
        return {"tests": self.tests, "overlay": self.overlay, "autoload": self.autoload}


class FunctionCheck(_Driven):
    version = "1"

    function: Annotated[str, Field(pattern=r"^.+\.py::\w+$"), AfterValidator(_in_hidden)]

    def hidden_files(self) -> Sequence[str]:
        return [self.function.partition("::")[0]]

    def job(self) -> dict[str, Any]:
        return {"function": self.function}


async def _drive(jobs: list[dict[str, Any]], work: Work, guarded: list[str]) -> tuple[list[Finding], Process]:
    key = secrets.token_hex(16)
    with scratch_folder() as trusted, scratch_folder() as exchange:
        for name in ("driver.py", "guards.py"):
            (trusted / name).write_bytes((files("judges.checks") / "confined" / name).read_bytes())
        if len(jobs) > 1:
            restore(work.snapshot, work.store, trusted / "pristine")
        order = {
            "key": key,
            "jobs": jobs,
            "own_files": [*(path for path in work.start.entries if path.endswith(".py")), *work.deliverables],
            "guarded_files": guarded,
            "preload": _slow_imports(work),
        }
        (exchange / "order.json").write_text(json.dumps(order))
        # Isolated mode keeps the workspace, and any sitecustomize.py in it, off the interpreter's path.
        command = shlex.join(["python", "-I", "-B", str(trusted / "driver.py"), str(exchange)])
        async with work.shell(read_only=[trusted], writable=[exchange]) as shell:
            process = await shell.run(command, timeout=sum(job["timeout"] for job in jobs) + DRIVER_SECONDS)
        signature, _, body = left_behind(exchange / "results").partition(b"\n")
    if signature != hashlib.blake2b(body, key=key.encode()).hexdigest().encode():
        return [], process
    return [_finding(job, result) for job, result in zip(jobs, json.loads(body), strict=False)], process


def _finding(job: dict[str, Any], result: dict[str, Any]) -> Finding:
    process = Process(
        command=shlex.join(["pytest", *job["tests"]] if "tests" in job else ["python", job["function"]]),
        **{name: result[name] for name in ("exit_code", "output", "timed_out", "seconds", "dropped")},
    )
    if process.timed_out:
        return overrun(job["timeout"], process)
    return Finding(result["value"], result["detail"], (process,))


def pytest_settings(snapshot: Snapshot, store: BlobStore) -> str | None:
    """The file at the top of `snapshot` that pytest would take its settings from."""
    for name in ("pytest.toml", "pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"):
        entry = snapshot.entries.get(name)
        if entry and entry.kind == "file" and (name.startswith("pytest") or _SECTION.search(store.get(entry.content))):
            return name
    return None


def _slow_imports(work: Work) -> list[str]:
    """The large libraries that the hidden files import, which the driver loads once for all the checks."""
    entries = work.hidden.entries.items()
    source = b"\n".join(work.store.get(e.content) for path, e in entries if e.kind == "file" and path.endswith(".py"))
    imported = {name.decode() for name in re.findall(rb"(?m)^[ \t]*(?:from|import) +(\w+)", source)}
    return [name for name in SLOW_IMPORTS if name.partition(".")[0] in imported]
