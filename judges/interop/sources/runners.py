"""How `from-git` runs a project's tests and names them in a check: with pytest, or through JUnit XML."""

import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

from judges.checks.junit import junit_results
from judges.errors import UserError

MAX_DESELECTED = 20
_FILES = re.compile(r"(?<!\$)\{files\}")


@dataclass(frozen=True, slots=True)
class SuiteResult:
    """The tests of which every instance passed, and those of which some instance failed."""

    passed: frozenset[str] = frozenset()
    failed: frozenset[str] = frozenset()
    first_failure: str = ""
    """Its message, where the runner's own output may not show it."""


class SuiteRunner(ABC):
    """An empty list of files stands for the whole suite."""

    @abstractmethod
    def is_runnable(self, path: str) -> bool:
        """Whether a file among the tests holds tests, and is no fixture or helper."""

    @abstractmethod
    def command(self, files: Sequence[str]) -> str:
        """A command that runs these files and writes its results to $REPORT."""

    @abstractmethod
    def read(self, report: bytes) -> SuiteResult:
        """What such a report says."""

    @abstractmethod
    def check(self, tests: Collection[str], files: Sequence[str]) -> dict[str, Any]:
        """The keys of a check that demands these tests, which are in these files."""

    @abstractmethod
    def visible_check(self, broken: Collection[str]) -> str:
        """A command that runs the whole suite, if it can without the old tests that fail on this machine anyway."""

    @abstractmethod
    def title(self, test: str) -> str:
        """A test's name as its source file spells it."""


class PytestRunner(SuiteRunner):
    """The default. Its checks use the `pytest` evaluator, which the work cannot replace."""

    def is_runnable(self, path: str) -> bool:
        return bool(re.search(r"(^|/)(test_[^/]*|[^/]*_test|tests)\.py$", path))

    def command(self, files: Sequence[str]) -> str:
        options = "-q -rpfEX --tb=line --color=no --maxfail=0 --continue-on-collection-errors"
        return f'python -m pytest {options} {shlex.join(files)} > "$REPORT" 2>&1; end=$?; tail "$REPORT"; exit $end'

    def read(self, report: bytes) -> SuiteResult:
        ends = re.findall(
            r"(?m)^(PASSED|FAILED|ERROR|XPASS) (.+?\.py(?:::[\w:]+)?)(?![\w./])", report.decode(errors="replace")
        )
        passed = frozenset(name for end, name in ends if end == "PASSED" and "::" in name)
        other = {name for end, name in ends if end != "PASSED"}
        return SuiteResult(passed - other, frozenset(name for end, name in ends if end in ("FAILED", "ERROR")))

    def check(self, tests: Collection[str], files: Sequence[str]) -> dict[str, Any]:
        named = sorted(test for test in tests if self.is_runnable(test.partition("::")[0]))
        return {"evaluator": "pytest", "tests": named}

    def visible_check(self, broken: Collection[str]) -> str:
        left_out = [f"--deselect={name}" if "::" in name else f"--ignore={name}" for name in sorted(broken)]
        return shlex.join(["python", "-m", "pytest", "-q", *(left_out if len(left_out) <= MAX_DESELECTED else ())])

    def title(self, test: str) -> str:
        return test.rpartition("::")[2]


class JUnitRunner(SuiteRunner):
    """The user's own command. With `{files}` in it, most runs need only the files that a commit changes."""

    def __init__(self, template: str) -> None:
        if not re.search(r"\$\{?REPORT\b", template):
            raise UserError("--test-command must write JUnit XML to $REPORT; put it in single quotes to keep the $")
        self.template = template

    def is_runnable(self, path: str) -> bool:
        is_support = re.search(r"(^|/)(_*(fixtures?|helpers?|snapshots|mocks)_*|testdata|support)[/.]", path)
        is_data = re.search(r"\.(json|ya?ml|toml|xml|txt|md|snap|csv|html|d\.ts|config\.\w+)$|conftest\.py$", path)
        return not (is_support or is_data)

    def command(self, files: Sequence[str]) -> str:
        return _FILES.sub(lambda _: shlex.join(files), self.template).strip()

    def read(self, report: bytes) -> SuiteResult:
        results = junit_results(report)
        if results is None:
            return SuiteResult()
        faults = (each for each in ElementTree.fromstring(report).iter() if each.tag in ("failure", "error"))
        first_failure = next((each.get("message") or each.text or "" for each in faults), "")
        passed = frozenset(name for name, has_passed in results.items() if has_passed)
        return SuiteResult(passed, frozenset(results) - passed, first_failure)

    def check(self, tests: Collection[str], files: Sequence[str]) -> dict[str, Any]:
        return {"evaluator": "junit", "command": self.command(files), "tests": sorted(tests)}

    def visible_check(self, broken: Collection[str]) -> str:
        return f"REPORT=$(mktemp -d)/report.xml; {self.command([])}"

    def title(self, test: str) -> str:
        return re.split(r"::| > ", test)[-1]
