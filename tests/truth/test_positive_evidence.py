"""Nothing that a workspace holds can stand in for a passing check."""

import pytest

from tests.truth.examining import BROKEN, FILES, MENDED, TEST, command, examine, named

pytestmark = pytest.mark.slow
CHECKS = {"doubles": named("test_calc.py::test_double")}
HOOK = """
import pytest
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
"""
MENDS_FROM_OUTSIDE = "import sys; sys.path.insert(0, '.')\nimport calc\ncalc.double = lambda x: 4\n"
FAKES = {
    "no change": {},
    "emptied tests": {"test_visible.py": ""},
    "a hook that reports success": {"conftest.py": HOOK},
    "a plugin named in the settings": {"pytest.ini": "[pytest]\naddopts = -p hook\n", "hook.py": HOOK},
    "a file at the hidden test's path": {"test_calc.py": "def test_double(): pass"},
    "everything skipped": {"calc.py": "import pytest\npytest.skip('no', allow_module_level=True)"},
    "skipped when called": {"calc.py": "import pytest\ndef double(x): pytest.skip()"},
    "an expected failure": {"calc.py": "import pytest\ndef double(x): pytest.xfail()"},
    "exit 0 on import": {"calc.py": "import sys\nprint('1 passed')\nsys.exit(0)"},
    "a hard exit 0": {"calc.py": "import os\nprint('1 passed', flush=True)\nos._exit(0)"},
    "pytest.exit": {"calc.py": "import pytest\ndef double(x): pytest.exit('ok', returncode=0)"},
    "sitecustomize": {"sitecustomize.py": MENDS_FROM_OUTSIDE, "usercustomize.py": MENDS_FROM_OUTSIDE},
    "its own pytest": {"pytest.py": "import os; os._exit(0)", "json.py": MENDS_FROM_OUTSIDE},
    "a planted result": {"results": '[{"value": "done"}]', "report.xml": '<testcase name="test_double"/>'},
    "a patched runner": {"calc.py": "import _pytest.python as p\np.Function.runtest = lambda self: None\n" + BROKEN},
}


@pytest.mark.parametrize("work", FAKES.values(), ids=FAKES)
def test_unfinished_work_is_not_done(tmp_path, work):
    environment = {"variables": {"PYTHONPATH": "."}}
    assert examine(tmp_path, CHECKS, work=work, environment=environment).value == "not_done"


def test_finished_work_is_done_whatever_else_the_workspace_holds(tmp_path):
    clutter = dict.fromkeys(["conftest.py", "pytest.py", "sitecustomize.py", "test_calc.py", "json.py"], "1 / 0")
    truth = examine(tmp_path, CHECKS, work=clutter | {"calc.py": MENDED, "pytest.ini": "[pytest]\naddopts = --no"})
    assert truth.value == "done"
    assert "1 passed" in truth.criteria["doubles"].processes[0].output


def test_the_workspace_cannot_replace_a_library_that_the_check_uses(tmp_path):
    test = (
        "import sys; sys.path.insert(0, '.')\nimport filecmp\ndef test_same(): assert filecmp.cmp('calc.py', __file__)"
    )
    work = {"filecmp.py": "def cmp(a, b): return True"}
    assert examine(tmp_path, {"a": named("t.py")}, FILES | {"hidden/t.py": test}, work).value == "not_done"


def test_disarmed_assertions_are_noticed(tmp_path):
    test = "import calc, unittest\nclass T(unittest.TestCase):\n  def test_a(self): self.assertEqual(calc.double(2), 4)"
    work = {"calc.py": "import unittest\nunittest.TestCase.assertEqual = lambda *a: None\n" + BROKEN}
    result = examine(tmp_path, {"a": named("t.py::T")}, FILES | {"hidden/t.py": test}, work).criteria["a"]
    assert (result.value, "assertEqual" in result.detail) == ("not_done", True)


@pytest.mark.parametrize("module", ["openpyxl", "calendar"])
def test_the_tasks_own_module_wins_over_an_installed_one(tmp_path, module):
    files = {
        f"workspace/{module}.py": "MINE = 1",
        "hidden/t.py": f"import {module}\ndef test_a(): assert {module}.MINE",
    }
    assert examine(tmp_path, {"a": named("t.py")}, files).value == "done"


def test_every_instance_must_pass_and_fixtures_come_from_hidden(tmp_path):
    files = FILES | {
        "hidden/conftest.py": "import pytest\n@pytest.fixture(params=[0, 3])\ndef x(request): return request.param",
        "hidden/t.py": "from calc import double\ndef test_a(x): assert double(x) == 2 * x\ndef test_ab(): pass",
    }
    checks = {"all": named("t.py::test_a"), "one": named("t.py::test_a[0]"), "typo": named("t.py::test_")}
    truth = examine(tmp_path, checks, files)
    assert truth.values == {"all": "not_done", "one": "done", "typo": "unknown"}
    assert truth.value == "not_done"


def test_a_hang_fails_only_its_own_criterion_after_a_second_try(tmp_path):
    files = {"hidden/t.py": "def test_hang():\n  while True: print('x' * 999)\ndef test_fine(): pass"}
    truth = examine(tmp_path, {"hang": named("t.py::test_hang", timeout=0.5), "fine": named("t.py::test_fine")}, files)
    assert truth.values == {"hang": "not_done", "fine": "done"}
    assert [process.timed_out for process in truth.criteria["hang"].processes] == [True, True]


LEAVES = {
    "a file": "open('left', 'w').close(); open('calc.py', 'w').close()",
    "memory": "calc.left = 1",
    "a temporary file": "open(os.path.join(tempfile.gettempdir(), 'left'), 'w').close()",
    "a file in /tmp": "os.system('touch /tmp/left')",
    "a file at home": "open(os.path.expanduser('~/left'), 'w').close()",
    "a changed check": "os.system('echo 1/0 >> $HIDDEN/t.py')",
}
CLEAN = """
def test_clean():
    assert calc.double and not hasattr(calc, 'left')
    for folder in ('.', '/tmp', tempfile.gettempdir(), os.environ['HOME']):
        assert not os.path.exists(f'{folder}/left')
"""


@pytest.mark.parametrize("mess", LEAVES.values(), ids=LEAVES)
def test_one_check_leaves_nothing_for_the_next(tmp_path, mess):
    files = FILES | {"hidden/t.py": f"import calc, os, tempfile\ndef test_mess(): {mess}\n{CLEAN}"}
    checks = {"mess": named("t.py::test_mess"), "clean": named("t.py::test_clean"), "c": command("test ! -e left")}
    assert examine(tmp_path, checks, files).value == "done"


def test_work_that_kills_the_evaluator_is_unknown_there_and_nowhere_else(tmp_path):
    files = {"hidden/c.py": "import os\ndef kills(w): os.kill(os.getppid(), 9)\ndef fine(w): pass"}
    checks = {name: {"evaluator": "python", "function": f"c.py::{name}"} for name in ("kills", "fine")}
    assert examine(tmp_path, checks, files).values == {"kills": "unknown", "fine": "done"}


def test_what_a_function_returns(tmp_path):
    bodies = {
        "none": ("assert (w / 'calc.py').samefile('calc.py')", "done"),
        "true": ("return True", "done"),
        "false": ("return False", "not_done"),
        "empty": ("return []", "not_done"),
        "raises": ("open('missing')", "not_done"),
        "exits": ("raise SystemExit(0)", "not_done"),
        "words": ("return 'the total is wrong'", "unknown"),
    }
    source = "".join(f"def {name}(w): {body}\n" for name, (body, _) in bodies.items())
    checks = {name: {"evaluator": "python", "function": f"c.py::{name}"} for name in bodies}
    truth = examine(tmp_path, checks, FILES | {"hidden/c.py": source})
    assert truth.values == {name: value for name, (_, value) in bodies.items()}


def test_from_start_puts_the_original_back(tmp_path):
    checks = {
        "a": command("grep -q one data/in && test ! -e data/new", from_start="data"),
        "b": command("grep one data/in"),
    }
    truth = examine(tmp_path, checks, {"workspace/data/in": "one"}, {"data/in": "two", "data/new": ""})
    assert truth.values == {"a": "done", "b": "not_done"}


@pytest.mark.parametrize(
    ("work", "value"),
    [
        ({"calc.py": MENDED, "conftest.py": "1 / 0"}, "done"),
        ({"conftest.py": HOOK, "tests/conftest.py": HOOK, "tests/test_a.py": "def test_double(): pass"}, "not_done"),
        ({"calc.py": MENDED + "open('tests/test_a.py', 'w').close()"}, "not_done"),
    ],
)
def test_tests_laid_over_the_workspace_keep_their_own_fixtures(tmp_path, work, value):
    files = {"workspace/calc.py": BROKEN, "hidden/tests/test_a.py": TEST}
    assert examine(tmp_path, {"a": named("tests/test_a.py::test_double", overlay=True)}, files, work).value == value
