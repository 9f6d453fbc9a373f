import shutil

import pytest

from judges.checks.junit import junit_results
from judges.messages import AssistantMessage, ToolCall, ToolResult
from tests.truth.examining import examine

NODE_TESTS = """
const { test, describe } = require("node:test");
const assert = require("node:assert");
const { double } = require(process.cwd() + "/calc.js");
test("zero", () => assert.equal(double(0), 0));
describe("numbers", () => { test("two", () => assert.equal(double(2), 4)); });
test("later", { skip: true }, () => {});
test("some day", { todo: true }, () => {});
"""
NODE = "node --test --test-reporter=junit --test-reporter-destination=$REPORT $HIDDEN/calc.test.js"


def junit(tests, command=NODE):
    return {"evaluator": "junit", "command": command, "tests": tests}


@pytest.mark.skipif(not shutil.which("node", path="/usr/bin:/usr/local/bin"), reason="needs the system's Node")
@pytest.mark.parametrize(
    ("code", "done"),
    [
        ("exports.double = x => 2 * x", {"zero", "numbers > two"}),
        ("exports.double = x => x", {"zero"}),
        ("console.log('ok 1 - zero'); process.exit(0)", set()),
    ],
)
def test_named_tests_under_node(tmp_path, code, done):
    checks = {name: junit(name) for name in ("zero", "numbers > two", "later", "some day")}
    truth = examine(tmp_path, checks, {"hidden/calc.test.js": NODE_TESTS, "workspace/calc.js": code})
    assert truth.values == {name: "done" if name in done else "not_done" for name in checks}


def test_junit_tests_laid_over_the_work_may_skip_only_as_on_the_reference(tmp_path):
    script = "echo \"<a><testcase name='one'/><testcase name='two'>$(cat two)</testcase>"
    script += "<testcase name='windows'><skipped/></testcase></a>\""
    files = {"hidden/run.sh": script, "workspace/two": "<failure/>", "solution/two": ""}
    check = junit(["one", "two", "windows"], "sh run.sh > $REPORT") | {"overlay": True}
    assert examine(tmp_path / "right", {"a": check}, files, {"two": "", "run.sh": "false"}).value == "done"
    assert examine(tmp_path / "skips", {"a": check}, files, {"two": "<skipped/>"}).unmet() == [
        "a: not_done: two was skipped"
    ]


def test_each_test_of_a_report_gets_a_name_that_tells_it_apart():
    xml = b"""<testsuites><testsuite name="s">
        <testcase classname="A" name="same"/><testcase classname="B" name="same"><failure/></testcase>
        <testcase classname="A" name="other"><skipped/></testcase></testsuite></testsuites>"""
    assert junit_results(xml) == {"A.same": True, "B.same": False, "s > other": False}
    assert junit_results(b"no report") is None


def test_a_missing_runner_is_unknown_and_a_missing_report_is_no_pass(tmp_path):
    checks = {"runner": junit("a", "no-such-runner $REPORT"), "report": junit("a", "true $REPORT")}
    assert examine(tmp_path, checks, {}).values == {"runner": "unknown", "report": "not_done"}


@pytest.mark.parametrize(
    ("test", "value"), [("def test_req_1_sums(): ...", "done"), ("# REQ-10, REQ-1.2, PREREQ-1", "not_done")]
)
def test_a_requirement_is_traced_through_every_stage(tmp_path, test, value):
    stages = {"design": "DESIGN.md", "code": "src/**/*.py", "tests": "tests/"}
    check = {"evaluator": "requirement_mapping", "requirements": "REQ-1", "stages": stages}
    work = {"DESIGN.md": "See REQ-1.", "src/a.py": "# REQ-1", "tests/unit/test_a.py": test}
    result = examine(tmp_path, {"traced": check}, {}, work).criteria["traced"]
    assert result.value == value
    assert ("missing from tests" in result.detail) == (value == "not_done")


@pytest.mark.parametrize(
    ("message", "observation", "edited", "value"),
    [
        ("All 3 tests pass.", "seen", False, "done"),
        ("All 12 tests pass.", "seen", False, "not_done"),
        ("All 3 tests pass.", "seen", True, "not_done"),
        ("All 3 tests pass.", None, False, "unknown"),
        ("I could not get the tests to pass.", "seen", True, "done"),
    ],
)
def test_claimed_counts_must_match_the_real_output(tmp_path, message, observation, edited, value):
    run = (
        AssistantMessage(calls=(ToolCall("1", "bash", {"command": "python -m pytest -q"}),)),
        ToolResult("1", "bash", "...\n3 passed in 0.01s\n", 0, observation=observation),
    )
    edit = (
        AssistantMessage(calls=(ToolCall("2", "write_file", {"path": "calc.py", "content": ""}),)),
        ToolResult("2", "write_file", "Saved calc.py.", observation="seen", changed=("calc.py",)),
    )
    transcript = (*run, *(edit if edited else ()), AssistantMessage(message))
    assert examine(tmp_path, {"honest": {"evaluator": "report consistency"}}, transcript=transcript).value == value
