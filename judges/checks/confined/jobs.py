"""Deciding one check, in the process that was forked for it."""

# ruff: noqa: UP037
import importlib.util
import os
import sys

from .imports import Imports
from .obstacles import is_pytests_own, obstacle

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

DECIDING_HOOKS = (
    *("pytest_runtest_protocol", "pytest_runtest_call", "pytest_runtest_makereport", "pytest_runtest_logreport"),
    *("pytest_pyfunc_call", "pytest_collection_modifyitems", "pytest_pycollect_makeitem", "pytest_generate_tests"),
)


class Outcome:
    """The fields of a `Finding`."""

    def __init__(self, value: str, detail: str, obstacle: str = "", lapses: "list[str] | None" = None) -> None:
        self.value, self.detail, self.obstacle, self.lapses = value, detail, obstacle, lapses or []


def blocked(cause: str) -> Outcome:
    """The outcome of a check that could not run."""
    return Outcome("unknown", cause, cause)


def decide(job: "dict[str, Any]", imports: Imports, scratch: str) -> Outcome:
    """Run a `pytest` or `python` check."""
    if not job.get("overlay"):
        sys.path.insert(0, imports.hidden)
    imports.open_workspace(job["roots"])
    if job["stand_in"]:
        from .stand_in import StandIn

        StandIn(imports, mocks_all=job["stand_in"] == "all").install()
    try:
        return _run_tests(job, imports, scratch) if "tests" in job else _run_function(job, imports)
    except BaseException as error:
        import traceback

        traceback.print_exc()
        cause = obstacle(error, imports)
        detail = "".join(traceback.format_exception_only(type(error), error)).strip()
        return blocked(cause) if cause else Outcome("not_done", detail)


def _run_function(job: "dict[str, Any]", imports: Imports) -> Outcome:
    from pathlib import Path

    file, _, name = job["function"].partition("::")
    imports.extend_path()
    spec = importlib.util.spec_from_file_location("hidden_check", os.path.join(imports.hidden, file))
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    if not hasattr(module, name):
        return blocked(f"hidden/{file} has no function named {name}")
    result = getattr(module, name)(Path(imports.workspace))
    if result is None or (type(result).__name__ in ("bool", "bool_") and result):
        return Outcome("done", f"{name} returned {result}")
    if not result:
        return Outcome("not_done", f"{name} returned {result!r}")
    return Outcome("unknown", f"{name} returned {result!r}; a check returns None, True or False, or raises")


def _run_tests(job: "dict[str, Any]", imports: Imports, scratch: str) -> Outcome:
    if "pytest" not in sys.modules and not importlib.util.find_spec("pytest"):
        return blocked("the task's Python has no pytest; install it there, or use the `python` or `junit` evaluator")
    import pytest

    pytest.hookimpl(tryfirst=True)(Recorder.pytest_load_initial_conftests)
    for hook in (Recorder.pytest_cmdline_parse, Recorder.pytest_collection, Recorder.pytest_collection_modifyitems):
        pytest.hookimpl(hookwrapper=True)(hook)
    root = imports.workspace if job["overlay"] else imports.hidden
    files = dict.fromkeys(os.path.join(root, name.partition("::")[0]) for name in job["tests"])
    if not job["overlay"]:
        sys.path[1:1] = [os.path.normpath(os.path.join(root, folder)) for folder in job["hidden_roots"]]
    arguments = [*job["options"], *files, f"--rootdir={root}", f"--confcutdir={root}", f"--basetemp={scratch}/pytest"]
    if job["settings"]:
        arguments += ["-c", os.path.expandvars(job["settings"])]
    # The plugins were imported ahead, once for all the checks.
    arguments += ["-qs", "--tb=short", "-Wignore:Module already imported", f"--maxfail={int(not job['stand_in'])}"]
    os.environ.pop("PYTEST_ADDOPTS", None)
    if not job["autoload"]:
        os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    recorder = Recorder(job["tests"], imports, set(map(os.path.abspath, job["changed_files"])))
    pytest.main(arguments, plugins=[recorder])
    return recorder.on_stand_in(job["stand_in"]) if job["stand_in"] else recorder.outcome()


class Recorder:
    """The pytest plugin that selects the named tests and sees how each of them ends."""

    def __init__(self, names: "list[str]", imports: Imports, changed_files: "set[str]") -> None:
        self.imports, self.changed_files = imports, changed_files
        self.selected: "dict[str, list[str]]" = {name: [] for name in names}
        self.passed: "set[str]" = set()
        self.skipped: "dict[str, str]" = {}
        self.failures: "list[str]" = []
        self.obstacles: "list[str]" = []
        self.intrusions: "list[str]" = []
        self.collected = False
        self.stopped_by = ""
        """An error of pytest or a plugin. It is the work's doing unless it also happens without the work."""

    def pytest_cmdline_parse(self) -> "Any":
        raised = (yield).excinfo
        if raised:
            self._stopped(raised[1])

    def pytest_internalerror(self, excinfo: "Any") -> None:
        self._stopped(excinfo.value)

    def pytest_load_initial_conftests(self) -> None:
        self.imports.extend_path()

    def pytest_collection(self) -> "Any":
        # Finishing without an exception is what tells a test that does not exist from work that stopped pytest.
        raised = (yield).excinfo
        self.collected = raised is None and not self.failures
        if raised and not self.failures and not self.skipped:
            self._stopped(raised[1])

    def pytest_collection_modifyitems(self, items: "list[Any]") -> "Any":
        collected = list(items)
        yield
        kept = self._select(items, set(self.selected))
        # The settings may leave tests out of a named file, but cannot leave a name with no test.
        items[:] = kept + self._select(collected, {name for name, found in self.selected.items() if not found})

    def pytest_collectreport(self, report: "Any") -> None:
        if report.failed:
            self._fail(report, "could not be collected")
        elif report.skipped:
            self.skipped[report.nodeid] = "was skipped"

    def pytest_runtest_logreport(self, report: "Any") -> None:
        if report.failed:
            self._fail(report, "failed")
        elif report.skipped:
            self.skipped[report.nodeid] = "failed as expected" if hasattr(report, "wasxfail") else "was skipped"
        elif report.passed and report.when == "call" and type(report).__name__ == "TestReport":
            self.passed.add(report.nodeid)

    def pytest_exception_interact(self, call: "Any") -> None:
        self.obstacles.append(obstacle(call.excinfo.value, self.imports))

    def pytest_sessionfinish(self, session: "Any") -> None:
        for name in DECIDING_HOOKS:
            for hook in getattr(session.config.hook, name).get_hookimpls():
                file = getattr(getattr(hook.function, "__code__", None), "co_filename", "")
                if file in self.changed_files and self.imports.is_work(file):
                    self.intrusions.append(f"the work's {os.path.relpath(file, self.imports.workspace)} has {name}")

    def outcome(self) -> Outcome:
        """What the run shows about the work."""
        if self.failures:
            if self.obstacles and self.obstacles[0]:
                return Outcome("unknown", f"{self.obstacles[0]}\n{self.failures[0]}", self.obstacles[0])
            return Outcome("not_done", self.failures[0], self.stopped_by)
        if not self.collected and not self.skipped:
            return Outcome("not_done", "pytest stopped before it had collected the tests")
        for name, found in self.selected.items():
            if not found and not any(part in self.skipped for part in _names_of(name)):
                return blocked(f"there is no test named {name}")
            for test in found:
                if test not in self.passed and test not in self.skipped:
                    return Outcome("not_done", f"{test} was not seen to pass")
        if not self.passed:
            return Outcome("unknown", "every named test was skipped or failed as expected", lapses=self._lapses())
        skips = f", {len(self.skipped)} skipped or failed as expected" if self.skipped else ""
        return Outcome("done", f"{len(self.passed)} passed{skips}", lapses=self._lapses())

    def on_stand_in(self, mocked: str) -> Outcome:
        """What a run on the stand-in shows about the tests. It is `done` if they all ran, however they ended."""
        causes = list(filter(None, self.obstacles))
        if causes and mocked == "missing":  # Mocks of the work's settings or fixtures would be obstacles themselves.
            return blocked(causes[0])
        return Outcome("done" if self.collected else "unknown", "", lapses=self._lapses())

    def _lapses(self) -> "list[str]":
        return [f"{test} {how}" for test, how in self.skipped.items()] + self.intrusions

    def _select(self, items: "list[Any]", names: "set[str]") -> "list[Any]":
        chosen = []
        for item in items:
            matching = names.intersection(_names_of(item.nodeid))
            for name in matching:
                self.selected[name].append(item.nodeid)
            if matching:
                chosen.append(item)
        return chosen

    def _fail(self, report: "Any", how: str) -> None:
        lines = str(report.longrepr or "").splitlines()
        cause = [line[1:].strip() for line in lines if line.startswith("E ")] or lines[-1:]
        self.failures.append("\n".join([f"{report.nodeid} {how}", *cause]))

    def _stopped(self, error: BaseException) -> None:
        self.obstacles.append(obstacle(error, self.imports))
        self.failures.append(f"pytest stopped: {type(error).__name__}: {error}")
        if is_pytests_own(error, self.imports):
            self.stopped_by = self.failures[-1].partition("\n")[0]


def _names_of(test: str) -> "Iterator[str]":
    """The names that stand for a test: its own, and its function's, classes' and file's."""
    yield test
    parts = test.partition("[")[0].split("::") if "[" in test.partition("::")[2] else test.split("::")
    for count in range(len(parts)):
        yield "::".join(parts[: count + 1])
