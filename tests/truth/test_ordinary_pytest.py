"""What plain pytest passes, a check passes, unless the work is what made a test skip."""

import os
import subprocess
import sys

import pytest

from tests.truth.examining import BROKEN, FILES, MENDED, TEST, examine, named

pytestmark = pytest.mark.slow
CHECK = {"a": named("test_calc.py")}
UNSOLVED = {name: text for name, text in FILES.items() if not name.startswith("solution/")}
RIGHT = {"calc.py": MENDED}
ORDINARY = """
import pathlib, sys, pytest

def test_fixtures(cache, tmp_path, capsys, record_property, caplog, monkeypatch, recwarn):
    cache.set("a/b", 1)
    assert cache.get("a/b", 0) == 1

def test_writes_beside_itself():
    with open(pathlib.Path(__file__).with_name("out.txt"), "x"): pass

@pytest.fixture
def anyio_backend(): return "asyncio"

@pytest.mark.anyio
async def test_async(): pass

@pytest.mark.skipif(sys.platform != "win32", reason="Windows only")
def test_windows(): 1 / 0

def test_skips_itself():
    pytest.importorskip("winreg")

@pytest.mark.xfail(reason="known")
def test_known(): 1 / 0

@pytest.mark.xfail(reason="sometimes")
def test_passes_after_all(): pass

@pytest.mark.network
def test_left_out(): 1 / 0
"""
SETTINGS = "[pytest]\naddopts = -n 2 --cov=calc -m 'not network' .\nmarkers = network\nfilterwarnings = error\n"


@pytest.mark.parametrize(("overlay", "files"), [(False, FILES), (True, FILES), (False, UNSOLVED), (True, UNSOLVED)])
def test_ordinary_tests_pass_on_right_work(tmp_path, overlay, files):
    settings = "workspace/pytest.ini" if overlay else "hidden/pytest.ini"
    files = files | {"hidden/test_calc.py": TEST + ORDINARY, settings: SETTINGS}
    checks = dict.fromkeys("ab", named("test_calc.py", overlay=overlay))
    truth = examine(tmp_path, checks, files, RIGHT)
    assert truth.unmet() == []
    assert truth.criteria["b"].detail == "5 passed, 3 skipped or failed as expected"


@pytest.mark.parametrize("where", ["workspace/pyproject.toml", "hidden/pyproject.toml", "work"])
def test_pythonpath_names_folders_of_the_workspace(tmp_path, where):
    settings = {"tool": {"pytest": {"ini_options": {"pythonpath": ["lib"]}}}}
    files = {"workspace/lib/calc.py": BROKEN, "hidden/test_calc.py": TEST, where: settings}
    work = {"lib/calc.py": MENDED} | ({"pyproject.toml": settings} if where == "work" else {})
    assert examine(tmp_path, CHECK, files, work).unmet() == []


SKIPS_THAT_THE_WORK_CAUSES = {
    "a missing name": "import calc\n@pytest.mark.skipif(not hasattr(calc, 'half'), reason='')\ndef test_b(): pass",
    "a missing module": "def test_b(): pytest.importorskip('halves')",
    "its own call": "import calc\ndef test_b(): calc.later()",
}


@pytest.mark.parametrize("solved", [True, False])
@pytest.mark.parametrize("test", SKIPS_THAT_THE_WORK_CAUSES.values(), ids=SKIPS_THAT_THE_WORK_CAUSES)
def test_a_skip_that_the_work_causes_fails(tmp_path, test, solved):
    solution = {"solution/calc.py": MENDED + "half = 1\ndef later(): pass", "solution/halves.py": ""}
    files = UNSOLVED | {"hidden/test_calc.py": f"import pytest\n{TEST}{test}"} | (solution if solved else {})
    work = {"calc.py": MENDED + "def later():\n    import pytest\n    pytest.skip()"}
    result = examine(tmp_path, CHECK, files, work, deliverables=["halves.py"]).criteria["a"]
    assert (result.value, result.detail) == ("not_done", "test_calc.py::test_b was skipped")


def test_a_check_whose_tests_all_skip_shows_nothing(tmp_path):
    files = FILES | {"hidden/test_calc.py": "import pytest\npytest.importorskip('winreg')\ndef test_a(): pass"}
    assert examine(tmp_path, {"a": named("test_calc.py::test_a")}, files, RIGHT).value == "unknown"


def test_the_work_cannot_rewrite_the_tests_data(tmp_path):
    test = (
        "import pathlib, subprocess, sys\nexpected = pathlib.Path(__file__).with_name('expected')\n"
        "def test_a(): assert subprocess.check_output([sys.executable, 'calc.py', expected]) == expected.read_bytes()"
    )
    files = {"hidden/test_calc.py": test, "hidden/expected": "4\n", "solution/calc.py": "print(4)"}
    result = examine(tmp_path, CHECK, files, {"calc.py": "import sys; open(sys.argv[1], 'w')"}).criteria["a"]
    assert (result.value, result.detail) == ("not_done", "the tests' expected was changed")


def test_a_projects_own_tests_and_fixtures_can_be_named(tmp_path):
    files = FILES | {
        "workspace/conftest.py": "import pytest\n@pytest.fixture\ndef two(): return 2",
        "workspace/tests/test_old.py": "import calc\ndef test_old(two): assert calc.double(two) == 4",
    }
    checks = {"a": named("tests/test_old.py", overlay=True, from_start="tests")}
    assert examine(tmp_path, checks, files, RIGHT | {"conftest.py": "", "tests/test_old.py": ""}).unmet() == []


def test_an_interpreter_without_pytest_is_named_and_can_run_functions(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    checks = CHECK | {"b": {"evaluator": "python", "function": "c.py::check"}}
    files = FILES | {"hidden/c.py": "import calc\ndef check(workspace): assert calc.double(2) == 4"}
    truth = examine(tmp_path, checks, files, RIGHT, environment={"python": str(tmp_path / "bare/bin/python")})
    assert truth.values == {"a": "unknown", "b": "done"}
    assert "has no pytest; install it" in truth.criteria["a"].detail


@pytest.mark.skipif("OLD_PYTHON" not in os.environ, reason="set OLD_PYTHON to a Python 3.6 that has pytest")
@pytest.mark.parametrize(("work", "value"), [(RIGHT, "done"), ({}, "not_done")])
def test_python_3_6(tmp_path, work, value):
    skip = "import pytest, sys\nassert sys.version_info < (3, 7)\n@pytest.mark.skip\ndef test_b(): pass"
    files = UNSOLVED | {"hidden/test_calc.py": TEST + skip}
    checks = dict.fromkeys("ab", CHECK["a"])
    truth = examine(tmp_path, checks, files, work, environment={"python": os.environ["OLD_PYTHON"]})
    assert truth.values == {"a": value, "b": value}, truth.unmet()
