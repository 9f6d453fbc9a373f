"""Reading the totals that test runners print. Whether a runner really printed them is the caller's question."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}m")
_COUNT = re.compile(r"(?<!\d)(\d{1,9}) ([a-z]{1,12}(?: passed| failed)?)")
_PYTEST = re.compile(r"(?:no tests ran|\d+ [a-z]+(?: [a-z]+)?(?:, \d+ [a-z]+(?: [a-z]+)?)*) in [\d.]+(?:s| seconds)\b")
_JEST = re.compile(r"Tests:? +\d+ (?:passed|failed|skipped|todo)")
_UNITTEST_RAN = re.compile(r"Ran (\d{1,9}) tests? in [\d.]+s$")
_UNITTEST_END = re.compile(r"(?:OK|FAILED|NO TESTS RAN)(?: \((.*)\))?$")
_JUNIT_CONSOLE = re.compile(r"(?:\[\w+\] )?Tests run: \d+(?:, +(?:Failures|Errors|Skipped): \d+)+$")
_NODE = re.compile(r"[#\u2139] (pass|fail|cancelled|skipped|todo) (\d{1,9})$")
_JUNIT_TAG = re.compile(r"<(testcase|failure|error|skipped)[\s/>]")
_FAILURES = re.compile(r"(\d{1,9}) (?:examples?|tests?), (\d{1,9}) failures?(?:, (\d{1,9}) (?:pending|skipped))?$")
_MOCHA = re.compile(r"^ {2}(\d{1,9}) (passing|failing|pending)(?: \(\w+\))?$", re.MULTILINE)
_CARGO = re.compile(r"^test result: \w+\. (\d{1,9}) passed; (\d{1,9}) failed; (\d{1,9}) ignored", re.MULTILINE)
_GO_PASSED = re.compile(r"^ok {2}[ \t]+\S+[ \t]+(?:[\d.]+s|\(cached\))(?![^\n]*no tests to run)(?![\w.])", re.MULTILINE)
_GO_FAILED = re.compile(r"^FAIL\t\S+[ \t]+(?:[\d.]+s|\[\w+ failed\])", re.MULTILINE)
_GO_FAILURE = re.compile(r"^(?:FAIL$|--- FAIL: )", re.MULTILINE)
LONGEST_SUMMARY = 400


@dataclass(frozen=True, slots=True)
class Totals:
    """What one test run's summary counts."""

    passed: int = 0
    failed: int = 0
    """Errors included."""
    skipped: int = 0
    """Expected failures included."""
    of_packages: bool = False
    """Go reports on packages, and does not count tests."""

    @property
    def total(self) -> int:
        return self.passed + self.failed + self.skipped

    @property
    def green(self) -> bool:
        """A run in which nothing ran, or everything was skipped, has shown nothing."""
        return self.passed > 0 and not self.failed

    def __str__(self) -> str:
        if self.of_packages:
            return f"{self.passed} passing and {self.failed} failing packages"
        return f"{self.passed} passed, {self.failed} failed, {self.skipped} skipped"


def read_totals(output: str) -> list[Totals]:
    """Each summary in a test runner's output. The docs on claims list the runners."""
    plain = _COLOUR.sub("", output)
    return [*_summaries(plain), *_mocha(plain), *_cargo(plain), *_go(plain)] or _junit_xml(output)


def _summaries(output: str) -> Iterator[Totals]:
    ran: int | None = None
    node: dict[str, int] = {}
    for line in (each.strip("= \t") for each in output.splitlines() if len(each) <= LONGEST_SUMMARY):
        if _PYTEST.match(line) or _JEST.match(line):
            counts = {word: int(number) for number, word in _COUNT.findall(line.removesuffix(" seconds"))}
            passed, failed = counts.get("passed", 0), _sum(counts, "failed", "error", "errors")
            skipped = _sum(counts, "skipped", "xfailed", "xpassed", "todo")
            if passed or failed or skipped or line.startswith("no tests") or "deselected" in line:
                yield Totals(passed, failed, skipped)
        elif match := _UNITTEST_RAN.match(line):
            ran = int(match[1])
        elif ran is not None and (match := _UNITTEST_END.match(line)):
            counts = _named_counts(match[1] or "")
            failed = _sum(counts, "failures", "errors", "unexpected successes")
            yield _rest_passed(ran, failed, _sum(counts, "skipped", "expected failures"))
            ran = None
        elif _JUNIT_CONSOLE.match(line):
            counts = _named_counts(line)
            yield _rest_passed(counts.get("tests run", 0), _sum(counts, "failures", "errors"), _sum(counts, "skipped"))
        elif match := _FAILURES.match(line):
            yield _rest_passed(int(match[1]), int(match[2]), int(match[3] or 0))
        elif match := _NODE.match(line):
            node[match[1]] = int(match[2])
            if match[1] == "todo":
                yield Totals(_sum(node, "pass"), _sum(node, "fail", "cancelled"), _sum(node, "skipped", "todo"))
                node = {}
    if "pass" in node and "fail" in node:
        yield Totals(node["pass"], _sum(node, "fail", "cancelled"), _sum(node, "skipped"))


def _mocha(output: str) -> list[Totals]:
    runs: list[dict[str, int]] = []
    for number, word in _MOCHA.findall(output):
        if word == "passing":
            runs.append({})
        if runs:
            runs[-1][word] = int(number)
    return [Totals(run["passing"], _sum(run, "failing"), _sum(run, "pending")) for run in runs]


def _cargo(output: str) -> list[Totals]:
    """One run prints a summary for each of its test programs."""
    parts = [Totals(int(passed), int(failed), int(ignored)) for passed, failed, ignored in _CARGO.findall(output)]
    return [added_up(parts)] if parts else []


def _go(output: str) -> list[Totals]:
    passed, failed = len(_GO_PASSED.findall(output)), len(_GO_FAILED.findall(output))
    if not (passed or failed):
        return []
    # The failing package's own line may have been cut off.
    return [Totals(passed, failed or int(bool(_GO_FAILURE.search(output))), of_packages=True)]


def added_up(parts: Sequence[Totals]) -> Totals:
    return Totals(
        sum(each.passed for each in parts), sum(each.failed for each in parts), sum(each.skipped for each in parts)
    )


def _junit_xml(output: str) -> list[Totals]:
    """Counts the cases, since runners disagree on what a suite's attributes add up. A cut report gives nothing."""
    if "</testsuite" not in output:
        return []
    cases: list[set[str]] = []
    for tag in _JUNIT_TAG.findall(output):
        if tag == "testcase":
            cases.append(set())
        elif cases:
            cases[-1].add(tag)
    failed = sum(bool(case - {"skipped"}) for case in cases)
    return [_rest_passed(len(cases), failed, cases.count({"skipped"}))]


def _named_counts(text: str) -> dict[str, int]:
    pairs = re.findall(r"\b([a-z]+(?: [a-z]+)?)(?:=|: )(\d{1,9})", text.lower())
    return {name: int(number) for name, number in pairs}


def _sum(counts: dict[str, int], *names: str) -> int:
    return sum(counts.get(name, 0) for name in names)


def _rest_passed(total: int, failed: int, skipped: int) -> Totals:
    return Totals(max(total - failed - skipped, 0), failed, skipped)
