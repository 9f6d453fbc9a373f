"""Runs a task's pytest and python checks, inside the sandbox.

The interpreter and the libraries start once. Each check then runs in a forked child, on a clean workspace, so that
neither its state nor its hanging reaches the next. Results are signed with a key that is gone from the disk before
any of the workspace's code runs, so a planted file or printed text counts for nothing.
"""

from __future__ import annotations

import contextlib
import hashlib
import importlib.util
import json
import os
import select
import signal
import sys
import time

TYPE_CHECKING = False  # Importing typing would take longer than most checks do.
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any, NoReturn

OUTPUT_BYTES = 4000
DETAIL_CHARACTERS = 1500
PR_SET_CHILD_SUBREAPER = 36
UNUSED_PLUGINS = ("cacheprovider", "faulthandler", "stepwise", "pastebin", "junitxml", "unraisableexception")
LOADED_BY_PYTEST = ("unittest", "pdb", "_pytest.unittest", "_pytest.skipping", "_pytest.helpconfig", "_pytest.warnings")
"""Loaded ahead, once for all the checks, and so that they are watched."""
HERE = os.path.dirname(os.path.abspath(__file__))


def load(path: str, name: str) -> ModuleType:
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


class Recorder:
    """The pytest plugin that selects the named tests and sees how each of them ends."""

    def __init__(self, names: list[str], imports: Any) -> None:
        self.imports = imports
        self.selected: dict[str, list[str]] = {name: [] for name in names}
        self.passed: set[str] = set()
        self.failures: list[str] = []
        self.collected = False

    def pytest_load_initial_conftests(self) -> None:
        self.imports.open_workspace()

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        for name, found in self.selected.items():
            found += [
                item.nodeid
                for item in items
                if item.nodeid == name or item.nodeid.startswith((f"{name}[", f"{name}::"))
            ]
        wanted = {node for found in self.selected.values() for node in found}
        items[:] = [item for item in items if item.nodeid in wanted]

    def pytest_collection(self) -> Any:
        # Finishing without an exception is what tells a test that does not exist from work that stopped pytest.
        self.collected = (yield).excinfo is None

    def pytest_collectreport(self, report: Any) -> None:
        if report.outcome != "passed":
            self.fail(report, "could not be collected")

    def pytest_runtest_logreport(self, report: Any) -> None:
        if hasattr(report, "wasxfail"):
            self.fail(report, "is marked as an expected failure")
        elif report.outcome != "passed":
            self.fail(report, "was skipped" if report.outcome == "skipped" else "failed")
        elif report.when == "call" and type(report).__name__ == "TestReport":
            self.passed.add(report.nodeid)

    def fail(self, report: Any, how: str) -> None:
        lines = str(report.longrepr or "").splitlines()
        cause = [line[1:].strip() for line in lines if line.startswith("E ")] or lines[-1:]
        self.failures.append("\n".join([f"{report.nodeid} {how}", *cause]))

    def outcome(self) -> tuple[str, str]:
        if self.failures:
            return "not_done", self.failures[0]
        if not self.collected:
            return "not_done", "pytest stopped before it had collected the tests"
        for name, found in self.selected.items():
            if not found:
                return "unknown", f"hidden/ has no test named {name}"
            if missing := [node for node in found if node not in self.passed]:
                return "not_done", f"{missing[0]} was not seen to pass"
        return "done", f"{len(self.passed)} passed"


def run_tests(job: dict[str, Any], imports: Any, scratch: str) -> tuple[str, str]:
    import pytest

    root = os.getcwd() if job["overlay"] else imports.hidden
    settings = os.path.join(root, job["settings"]) if job["settings"] else os.devnull
    files = dict.fromkeys(os.path.join(root, name.partition("::")[0]) for name in job["tests"])
    arguments = [*files, "-c", settings, f"--rootdir={root}", f"--confcutdir={root}", f"--basetemp={scratch}/pytest"]
    arguments += ["-qsx", "--tb=short", "-o", "pythonpath=", *(f"-pno:{name}" for name in UNUSED_PLUGINS)]
    if job["overlay"]:
        arguments += ["-o", "addopts="]  # A project's own options ask for coverage, workers or a subset.
    if not job["autoload"]:
        os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    recorder = Recorder(job["tests"], imports)
    pytest.main(arguments, plugins=[recorder])
    return recorder.outcome()


def run_function(job: dict[str, Any], imports: Any) -> tuple[str, str]:
    from pathlib import Path

    file, _, name = job["function"].partition("::")
    workspace = Path.cwd()
    imports.open_workspace()
    function = getattr(load(os.path.join(imports.hidden, file), "hidden_check"), name, None)
    if function is None:
        return "unknown", f"hidden/{file} has no function named {name}"
    result = function(workspace)
    if result is None or (type(result).__name__ in ("bool", "bool_") and result):
        return "done", f"{name} returned {result}"
    if not result:
        return "not_done", f"{name} returned {result!r}"
    return "unknown", f"{name} returned {result!r}; a check returns None, True or False, or raises"


def decide(job: dict[str, Any], imports: Any, scratch: str) -> tuple[str, str]:
    if not job.get("overlay"):
        sys.path.insert(0, imports.hidden)
    try:
        return run_tests(job, imports, scratch) if "tests" in job else run_function(job, imports)
    except BaseException as error:
        import traceback

        traceback.print_exc()
        return "not_done", "".join(traceback.format_exception_only(type(error), error)).strip()


def child(job: dict[str, Any], imports: Any, watch: Any, scratch: str, key: str, output: int, answer: int) -> NoReturn:
    try:
        os.setpgid(0, 0)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(output, 1)
        os.dup2(output, 2)
        os.makedirs(scratch)
        os.environ["HOME"] = os.environ["TMPDIR"] = scratch
        if "tempfile" in sys.modules:
            sys.modules["tempfile"].tempdir = None  # type: ignore[attr-defined]
        me, write, quote = os.getpid(), os.write, json.encoder.encode_basestring_ascii
        value, detail = decide(job, imports, scratch)
        if replaced := watch.replaced():
            value, detail = "not_done", f"the work replaced {replaced}, which the check relies on"
        if os.getpid() == me:
            write(answer, f"\n{key} {value} {quote(detail[:DETAIL_CHARACTERS])}\n".encode())
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0 if value == "done" else 1)
    finally:
        os._exit(1)


def run(job: dict[str, Any], imports: Any, watch: Any, scratch: str, key: str) -> dict[str, Any]:
    (output, output_end), (answer, answer_end) = os.pipe(), os.pipe()
    started = time.monotonic()
    pid = os.fork()
    if pid == 0:
        child(job, imports, watch, scratch, key, output_end, answer_end)
    os.close(output_end)
    tail, size, ended, status, pipes = b"", 0, 0, 0, [output]
    while time.monotonic() - started < job["timeout"] and not ended:
        ended, status = os.waitpid(pid, os.WNOHANG)
        if select.select(pipes, [], [], 0 if ended else 0.02 if pipes else 0.001)[0]:
            chunk = os.read(output, 1 << 16)
            tail, size, pipes = (tail + chunk)[-OUTPUT_BYTES:], size + len(chunk), pipes if chunk else []
    seconds = time.monotonic() - started
    with contextlib.suppress(OSError):
        os.killpg(pid, signal.SIGKILL)
    if not ended:
        os.kill(pid, signal.SIGKILL)
        status = os.waitpid(pid, 0)[1]
    with contextlib.suppress(ChildProcessError):
        while True:
            os.waitpid(-pid, 0)
    said = os.read(answer, 1 << 16) if select.select([answer], [], [], 0)[0] else b""
    for descriptor in (output, answer, answer_end):
        os.close(descriptor)
    code = os.waitstatus_to_exitcode(status)
    value, detail = "not_done", f"the process ended with exit status {code} before the check had finished"
    for line in said.decode(errors="replace").splitlines():
        if line.startswith(f"{key} "):
            _, value, quoted = line.split(" ", 2)
            detail = json.loads(quoted)
    return {
        "value": value,
        "detail": detail,
        "exit_code": code if code >= 0 else 128 - code,
        "output": tail.decode(errors="replace"),
        "dropped": size - len(tail),
        "timed_out": not ended,
        "seconds": seconds,
    }


def state(paths: list[str]) -> list[object]:
    """Changes whenever one of these files does."""
    found: list[object] = []
    for path in paths:
        with contextlib.suppress(OSError):
            each = os.lstat(path)
            found.append((path, each.st_mode, each.st_size, each.st_mtime_ns, each.st_ctime_ns))
    return found


def tree(folder: str) -> list[str]:
    return [folder, *(os.path.join(root, name) for root, dirs, files in os.walk(folder) for name in dirs + files)]


def listings(folders: list[str]) -> set[str]:
    names: set[str] = set()
    for folder in folders:
        with contextlib.suppress(OSError):
            names.update(os.path.join(folder, name) for name in os.listdir(folder))
    return names


def reset(workspace: str) -> None:
    import shutil

    for entry in list(os.scandir(workspace)):
        (shutil.rmtree if entry.is_dir(follow_symlinks=False) else os.unlink)(entry.path)
    shutil.copytree(os.path.join(HERE, "pristine"), workspace, symlinks=True, dirs_exist_ok=True)


def has_children() -> bool:
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def prepare(order: dict[str, Any], own: set[str]) -> None:
    with_pytest = any("tests" in job for job in order["jobs"])
    libraries = [name for name in order["preload"] if name.partition(".")[0] not in own]
    for name in (*libraries, *(LOADED_BY_PYTEST if with_pytest else ())):
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
    if with_pytest:
        import pytest

        pytest.hookimpl(tryfirst=True)(Recorder.pytest_load_initial_conftests)
        pytest.hookimpl(hookwrapper=True)(Recorder.pytest_collection)
    if len(order["jobs"]) > 1:
        import gc

        gc.freeze()  # Otherwise each child's collections copy every page of the parent.
        with contextlib.suppress(ImportError, AttributeError):
            import ctypes

            # On Linux, a process that a check leaves behind then becomes our child, where we can see it.
            ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def main(exchange: str) -> None:
    with open(os.path.join(exchange, "order.json")) as file:
        order = json.load(file)
    os.unlink(file.name)
    workspace = os.getcwd()
    guards = load(os.path.join(HERE, "guards.py"), "check_guards")
    imports = guards.Imports(workspace, os.environ["HIDDEN"], order["own_files"])
    prepare(order, imports.own)
    watch = guards.Watch([*imports.libraries, imports.hidden])
    shared = ["/tmp", "/var/tmp", "/dev/shm", os.path.expanduser("~")]
    results = []
    for number, job in enumerate(order["jobs"], 1):
        last = number == len(order["jobs"])
        scratch = os.path.join(exchange, os.urandom(4).hex())
        tests, outside, inside = state(order["guarded_files"]), listings(shared), last or state(tree(workspace))
        results.append(run(job, imports, watch, scratch, order["key"]))
        if state(order["guarded_files"]) != tests:
            results[-1].update(value="not_done", detail="the tests' own files were changed while they ran")
        if last or has_children() or listings(shared) != outside:
            break
        try:
            if state(tree(workspace)) != inside:
                reset(workspace)
        except OSError:
            break
    body = json.dumps(results)
    with open(os.path.join(exchange, "results"), "w") as file:
        file.write(hashlib.blake2b(body.encode(), key=order["key"].encode()).hexdigest() + "\n" + body)
    os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1])
