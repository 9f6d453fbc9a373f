"""The `junit` evaluator: named tests under any runner that writes JUnit XML."""

import re
import secrets
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Literal, Self
from xml.etree import ElementTree

from pydantic import Field, field_validator

from judges.checks.evaluator import DETAIL_CHARACTERS, Evaluator, Finding, overrun
from judges.checks.obstacles import with_obstacle
from judges.checks.work import Work
from judges.sandbox import Process
from judges.snapshots import laid_over
from judges.tasks.files import Text, Texts


@dataclass(frozen=True, slots=True)
class _ReportedTest:
    suites: tuple[str, ...]
    owner: str
    name: str
    state: Literal["passed", "failed", "skipped"]
    message: str
    trace: str

    @property
    def in_suites(self) -> str:
        return " > ".join((*self.suites, self.name))

    @property
    def in_class(self) -> str:
        return f"{self.owner}.{self.name}"

    @property
    def names(self) -> set[str]:
        forms = {self.name, self.in_class, f"{self.owner}::{self.name}"}
        forms.update(" > ".join((*self.suites[depth:], self.name)) for depth in range(len(self.suites)))
        return forms | {form.partition("[")[0] for form in forms if form.endswith("]")}


class JUnitCheck(Evaluator):
    """A command writes JUnit XML, in which the named tests must have passed."""

    version = "2"
    compares_with_reference = True

    command: Text
    tests: Annotated[Texts, Field(min_length=1)]
    overlay: bool = False
    """Lay hidden/ over the workspace first, for tests that depend on where they are."""

    @field_validator("command")
    @classmethod
    def _writes_the_report(cls, command: str) -> str:
        if not re.search(r"\$\{?REPORT\b", command):
            raise ValueError("must write its JUnit XML to $REPORT")
        return command

    def batch(self) -> Hashable:
        return ("junit", self.command, self.timeout, self.overlay)

    def prepare(self, work: Work) -> Work:
        work = super().prepare(work)
        return replace(work, snapshot=laid_over(work.snapshot, work.hidden, work.store)) if self.overlay else work

    async def evaluate(self, work: Work) -> Finding:
        return (await self.evaluate_batch([self], work))[0]

    @classmethod
    async def evaluate_batch(cls, checks: Sequence[Self], work: Work) -> list[Finding]:
        first = checks[0]
        # The report is outside the workspace, under a new name that is in no environment, so none can be planted.
        name = f"{secrets.token_hex(8)}.xml"
        async with work.copy(writable=["OUT"]) as copy:
            process = await copy.run(f'REPORT="$OUT/{name}"; unset OUT; {first.command}', timeout=first.timeout)
            await copy.end_processes()
            xml = await copy.collect("OUT", name)
        process = replace(process, command=first.command)
        if process.timed_out:
            return [overrun(first.timeout, process)] * len(checks)
        tests = _read(xml or b"")
        if tests is None:
            detail = f"no readable report; exit status {process.exit_code}\n{process.output[-DETAIL_CHARACTERS:]}"
            finding = Finding("not_done", detail.strip(), (process,))
            return [with_obstacle(finding, process.output, work, first.command)] * len(checks)
        if process.exit_code > 128 and all(test.state == "passed" for test in tests):
            detail = f"the runner was killed, with exit status {process.exit_code}"
            return [Finding("not_done", detail, (process,))] * len(checks)
        by_name = _by_name(tests)
        all_traces = "\n".join([process.output, *(test.trace for test in tests)])
        return [check._find(by_name, all_traces, process, work) for check in checks]

    def _find(self, tests: Mapping[str, list[_ReportedTest]], all_traces: str, process: Process, work: Work) -> Finding:
        for name in self.tests:
            failed = next((test for test in tests.get(name, ()) if test.state == "failed"), None)
            if failed or name not in tests:
                detail = f"{name} failed: {failed.message}" if failed else f"{name} was not seen to pass"
                finding = Finding("not_done", detail[:DETAIL_CHARACTERS], (process,))
                return with_obstacle(finding, failed.trace if failed else all_traces, work, self.command)
        named = [test for name in self.tests for test in tests[name]]
        lapses = tuple(f"{test.in_suites} was skipped" for test in named if test.state == "skipped")
        if len(lapses) == len(named):
            return Finding("unknown", "every named test was skipped", (process,), lapses=lapses)
        return Finding("done", f"{len(named) - len(lapses)} passed", (process,), lapses=lapses)


def junit_results(xml: bytes) -> dict[str, bool] | None:
    """For each test, a name that `tests` accepts and whether all of that name passed. None if it is no report."""
    tests = _read(xml)
    if tests is None:
        return None
    by_name = _by_name(tests)
    counts = Counter({name: len(found) for name, found in by_name.items()})
    names = (min(test.in_suites, test.in_class, key=counts.__getitem__) for test in tests)
    return {name: all(test.state == "passed" for test in by_name[name]) for name in dict.fromkeys(names)}


def _by_name(tests: list[_ReportedTest]) -> dict[str, list[_ReportedTest]]:
    found = defaultdict(list)
    for test in tests:
        for name in test.names:
            found[name].append(test)
    return dict(found)


def _read(xml: bytes) -> list[_ReportedTest] | None:
    try:
        return list(_tests(ElementTree.fromstring(xml), ()))
    except (ElementTree.ParseError, RecursionError):
        return None


def _tests(element: ElementTree.Element, suites: tuple[str, ...]) -> Iterator[_ReportedTest]:
    """Walks the tree itself, because Node nests suites and also puts tests outside any."""
    name = element.get("name", "").strip()
    if element.tag != "testcase":
        for inner in element:
            yield from _tests(inner, (*suites, name) if element.tag == "testsuite" and name else suites)
        return
    owner = element.get("classname", "")
    fault = next((each for each in element if each.tag in ("failure", "error")), None)
    if fault is not None:
        message = fault.get("message", "")
        yield _ReportedTest(suites, owner, name, "failed", message, f"{message}\n{fault.text or ''}")
    elif element.find("skipped") is not None or element.get("status") in ("notrun", "disabled", "skipped"):
        yield _ReportedTest(suites, owner, name, "skipped", "", "")
    else:
        yield _ReportedTest(suites, owner, name, "passed", "", "")
