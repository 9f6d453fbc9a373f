"""The `junit` evaluator: named tests under any runner that writes JUnit XML."""

import re
import shlex
from collections.abc import Hashable, Iterator, Sequence
from typing import Annotated, Self
from xml.etree import ElementTree

from pydantic import Field, field_validator

from judges.checks.evaluator import DETAIL_CHARACTERS, Evaluator, Finding, overrun
from judges.checks.work import Work, left_behind, scratch_folder
from judges.sandbox import Process
from judges.tasks.files import Text, Texts

RUNNER_NOT_FOUND = 127
_NOT_A_PASS = {"failure": "failed", "error": "failed", "skipped": "was skipped"}

Test = tuple[set[str], str | None]
"""The names that a test goes by, and why it did not pass."""


class JUnitCheck(Evaluator):
    version = "1"

    command: Text
    tests: Annotated[Texts, Field(min_length=1)]

    @field_validator("command")
    @classmethod
    def _writes_the_report(cls, command: str) -> str:
        if not re.search(r"\$\{?REPORT\b", command):
            raise ValueError("must write its JUnit XML to $REPORT")
        return command

    def batch(self) -> Hashable:
        return ("junit", self.command, self.timeout)

    async def evaluate(self, work: Work) -> Finding:
        return (await self.evaluate_batch([self], work))[0]

    @classmethod
    async def evaluate_batch(cls, checks: Sequence[Self], work: Work) -> list[Finding]:
        first = checks[0]
        # The report is outside the workspace, under a new name that is in no environment, so none can be planted.
        with scratch_folder() as folder:
            report = folder / "report.xml"
            async with work.shell(writable=[folder]) as shell:
                process = await shell.run(f"REPORT={shlex.quote(str(report))}; {first.command}", timeout=first.timeout)
            xml = left_behind(report)
        if process.timed_out:
            return [overrun(first.timeout, process)] * len(checks)
        try:
            tests = list(_tests(ElementTree.fromstring(xml), ()))
        except (ElementTree.ParseError, RecursionError):
            detail = f"no readable report; exit status {process.exit_code}\n{process.output[-DETAIL_CHARACTERS:]}"
            missing = process.exit_code == RUNNER_NOT_FOUND and "not found" in process.output
            return [Finding("unknown" if missing else "not_done", detail.strip(), (process,))] * len(checks)
        return [check._find(tests, process) for check in checks]

    def _find(self, tests: list[Test], process: Process) -> Finding:
        if process.exit_code > 128 and not any(fault for _, fault in tests):
            return Finding("not_done", f"the runner was killed, with exit status {process.exit_code}", (process,))
        for name in self.tests:
            faults = [fault for names, fault in tests if name in names] or ["was not seen to pass"]
            if fault := next(filter(None, faults), None):
                return Finding("not_done", f"{name} {fault}"[:DETAIL_CHARACTERS], (process,))
        return Finding("done", "every named test passed", (process,))


def _tests(element: ElementTree.Element, suites: tuple[str, ...]) -> Iterator[Test]:
    """Walks the tree itself, because Node nests suites and also puts tests outside any."""
    name = element.get("name", "")
    if element.tag != "testcase":
        for inner in element:
            yield from _tests(inner, (*suites, name) if element.tag == "testsuite" else suites)
        return
    owner = element.get("classname", "")
    forms = {name, f"{owner}.{name}", f"{owner}::{name}"} | {
        " > ".join((*suites[i:], name)) for i in range(len(suites))
    }
    faults = [f"{_NOT_A_PASS[each.tag]}: {each.get('message', '')}" for each in element if each.tag in _NOT_A_PASS]
    if element.get("status") in ("notrun", "disabled", "skipped"):
        faults.append("was skipped")
    yield forms | {form.partition("[")[0] for form in forms if form.endswith("]")}, next(iter(faults), None)
