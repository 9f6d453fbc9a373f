"""Runs a task's pytest and python checks, inside the sandbox.

The interpreter and the libraries start once. Each check then runs in a forked child, on a clean workspace, so that
neither its state nor its hanging reaches the next. Results are signed with a key that is gone from the disk before
any of the workspace's code runs, so a planted file or printed text counts for nothing.
"""

# ruff: noqa: UP037
import hashlib
import importlib
import json
import os
import select
import signal
import sys
import time
from contextlib import suppress

from .folders import Backup, copy_folder, stamps, tree
from .guards import Watch
from .imports import Imports
from .jobs import decide

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

OUTPUT_BYTES = 4000
DETAIL_CHARACTERS = 1500
PR_SET_CHILD_SUBREAPER = 36
LOADED_BY_PYTEST = (
    "pytest",
    "unittest",
    "pdb",
    *(f"_pytest.{name}" for name in ("unittest", "skipping", "helpconfig", "warnings")),
)
"""Loaded ahead, once for all the checks, and so that they are watched."""
HERE = os.path.dirname(os.path.abspath(__file__))


class Driver:
    """Carries out an order: the checks to run, and what they need to know about the task."""

    def __init__(self, loaded_at_start: "set[str]") -> None:
        self.out = os.environ.pop("OUT")
        with open(os.path.join(os.environ["CHECK"], "order.json")) as file:
            self.order = json.load(file)
        with open(os.path.join(self.out, "key")) as file:
            self.key = file.read()
        os.unlink(file.name)
        # The tests run from a copy, in which they can write beside themselves.
        self.hidden = os.path.join(self.out, "hidden")
        if self.order["overlay"]:
            os.mkdir(self.hidden)
        else:
            copy_folder(os.environ["HIDDEN"], self.hidden)
        self.imports = Imports(self.order, self.hidden, loaded_at_start)
        self._preload()
        self.watch = Watch([*self.imports.libraries, self.hidden, HERE])

    def run_all(self) -> "NoReturn":
        """Write the signed results. They stop short after a check that leaves what only a new sandbox clears."""
        jobs, results = self.order["jobs"], []
        shared = ["/tmp", "/var/tmp", "/dev/shm", os.path.expanduser("~")]
        guarded = [path for path in (*self.imports.trusted, *tree(self.hidden)) if "__pycache__" not in path]
        backups = [Backup(self.imports.workspace), Backup(self.hidden)] if len(jobs) > 1 else []
        for job in jobs:
            tests, outside = stamps(guarded), _listings(shared)
            results.append(self._run(job))
            now = stamps(tests)
            changed = sorted(path for path in tests if now.get(path) != tests[path])
            root = self.imports.workspace if self.order["overlay"] else self.hidden
            results[-1]["lapses"] += [f"the tests' {os.path.relpath(path, root)} was changed" for path in changed]
            if job is jobs[-1] or _has_children() or _listings(shared) != outside:
                break
            if not all(backup.restore() for backup in backups):
                break
        body = json.dumps(results)
        with open(os.path.join(self.out, "results"), "w") as file:
            file.write(hashlib.blake2b(body.encode(), key=self.key.encode()).hexdigest() + "\n" + body)
        os._exit(0)

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        """Keep a library that needs the task's own code from being loaded ahead, with an installed copy of it."""
        if path is None and self.imports.is_tasks_own(name):
            raise ImportError(name)

    def _preload(self) -> None:
        jobs, names = self.order["jobs"], list(self.order["preload"])
        if any("tests" in job for job in jobs):
            names += LOADED_BY_PYTEST
            with suppress(ImportError):
                names += _plugins() if any(job.get("autoload") for job in jobs) else []
        sys.meta_path.insert(0, self)
        for name in names:
            with suppress(Exception):  # A check that needs it imports it again, and reports any error.
                importlib.import_module(name)
        sys.meta_path.remove(self)
        import gc

        with suppress(AttributeError):
            gc.freeze()  # Otherwise each child's collections copy every page of the parent.
        if len(jobs) > 1:
            with suppress(ImportError, AttributeError):
                import ctypes

                # On Linux, a process that a check leaves behind then becomes our child, where we can see it.
                ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    def _run(self, job: "dict[str, Any]") -> "dict[str, Any]":
        scratch = os.path.join(self.out, os.urandom(2).hex())
        os.makedirs(scratch, exist_ok=True)
        output, output_end = os.pipe()
        with open(scratch + ".answer", "w+b", buffering=0) as answer:
            os.unlink(answer.name)
            pid = os.fork()
            if pid == 0:
                self._child(job, scratch, output_end, answer.fileno())
            os.close(output_end)
            result = _supervise(pid, output, job["timeout"])
            answer.seek(0)
            said = [line for line in answer.read().decode(errors="replace").splitlines() if line.startswith(self.key)]
        if not said:
            detail = f"the process ended with exit status {result['exit_code']} before the check had finished"
            return dict(result, value="not_done", detail=detail, obstacle="", lapses=[])
        value, detail, obstacle, *lapses = json.loads(said[-1][len(self.key) :])
        return dict(result, value=value, detail=detail, obstacle=obstacle, lapses=lapses)

    def _child(self, job: "dict[str, Any]", scratch: str, output: int, answer: int) -> "NoReturn":
        try:
            os.setpgid(0, 0)
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            os.dup2(output, 1)
            os.dup2(output, 2)
            if self.order["own_home"]:
                os.environ["HOME"] = os.environ["TMPDIR"] = scratch
                if "tempfile" in sys.modules:
                    sys.modules["tempfile"].tempdir = None  # type: ignore[attr-defined]
            me, write, quote = os.getpid(), os.write, json.encoder.encode_basestring_ascii
            outcome = decide(job, self.imports, scratch)
            replaced = [f"the work replaced {name}, which the check relies on" for name in self.watch.replaced()]
            fields = [outcome.value, outcome.detail[:DETAIL_CHARACTERS], outcome.obstacle, *replaced, *outcome.lapses]
            if os.getpid() == me:
                line = f"\n{self.key}[{','.join(quote(field) for field in fields)}]\n".encode()
                if write(answer, line) < len(line):
                    raise OSError("No space left on device")
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(0 if outcome.value == "done" else 1)
        except OSError as error:
            os.write(2, str(error).encode())
        finally:
            os._exit(1)


def _supervise(pid: int, output: int, timeout: float) -> "dict[str, Any]":
    """Wait for a check, end all that it started, and give the fields of a `Process`."""
    started = time.monotonic()
    tail, size, ended, status, pipes = b"", 0, 0, 0, [output]
    while time.monotonic() - started < timeout and not ended:
        ended, status = os.waitpid(pid, os.WNOHANG)
        if select.select(pipes, [], [], 0 if ended else 0.02 if pipes else 0.001)[0]:
            chunk = os.read(output, 1 << 16)
            tail, size, pipes = (tail + chunk)[-OUTPUT_BYTES:], size + len(chunk), pipes if chunk else []
    seconds = time.monotonic() - started
    with suppress(OSError):
        os.killpg(pid, signal.SIGKILL)
    if not ended:
        os.kill(pid, signal.SIGKILL)
        status = os.waitpid(pid, 0)[1]
    with suppress(ChildProcessError):
        while True:
            os.waitpid(-pid, 0)
    os.close(output)
    return {
        "exit_code": os.WEXITSTATUS(status) if os.WIFEXITED(status) else 128 + os.WTERMSIG(status),
        "output": tail.decode(errors="replace"),
        "dropped": size - len(tail),
        "timed_out": not ended,
        "seconds": seconds,
    }


def _plugins() -> "list[str]":
    """The modules of the installed pytest plugins. pytest would compile each anew for every check."""
    from importlib.metadata import distributions

    points = (point for each in distributions() for point in each.entry_points if point.group == "pytest11")
    return [point.value.partition(":")[0].strip() for point in points]


def _listings(folders: "list[str]") -> "set[str]":
    names: "set[str]" = set()
    for folder in folders:
        with suppress(OSError):
            names.update(os.path.join(folder, name) for name in os.listdir(folder))
    return names


def _has_children() -> bool:
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True
