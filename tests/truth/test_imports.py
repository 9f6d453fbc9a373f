"""A check imports what the agent's shell would, and the work cannot stand in for the check's own imports."""

import importlib
from pathlib import Path

import pytest

from tests.truth.examining import FILES, MENDED, TEST, examine, named

pytestmark = pytest.mark.slow
CHECK = {"a": named("test_calc.py")}


def test_the_works_own_modules_win_over_libraries_and_hidden_files(tmp_path):
    names = ("coverage", "comm", "helpers", "calendar", "packaging", "jinja2")
    work = {f"{name}.py": "FACTOR = 2\nclass Thing: pass" for name in names[:-1]} | {
        "jinja2/__init__.py": "from .parts import FACTOR",
        "jinja2/parts.py": "FACTOR = 2",
        "calc.py": (
            "import importlib, pickle\n"
            f"import {', '.join(names)}\n"
            "def double(x):\n"
            "    import helpers as later\n"
            "    pickle.dumps(comm.Thing())\n"
            "    assert later is helpers is importlib.import_module('helpers')\n"
            f"    return x * min(each.FACTOR for each in ({', '.join(names)}))"
        ),
    }
    before = "import helpers, calendar\nassert helpers.HIDDEN and calendar.isleap\n"
    after = "import coverage, helpers\nassert helpers.HIDDEN and coverage.Coverage\n"
    files = FILES | {"hidden/helpers.py": "HIDDEN = True", "hidden/test_calc.py": before + TEST + after}
    assert examine(tmp_path, CHECK, files, work).unmet() == []


@pytest.mark.parametrize(
    ("files", "keys"),
    [({"solution/comm.py": MENDED}, {}), ({}, {"deliverables": ["comm.py"]}), ({}, {"goal": "Write comm.py."})],
    ids=["solution", "deliverable", "goal"],
)
def test_a_check_imports_the_module_that_the_task_asks_for(tmp_path, files, keys):
    files = files | {"hidden/test_calc.py": TEST.replace("calc", "comm")}
    assert examine(tmp_path, CHECK, files, {"comm.py": MENDED}, **keys).unmet() == []


def test_a_module_is_loaded_once_though_hidden_holds_its_name(tmp_path):
    test = "import calc, user\ndef test_a(): assert user.calc is calc and calc.double(2) == 4"
    files = {
        "hidden/test_calc.py": test,
        "hidden/calc/expected.txt": "4",
        "hidden/original/calc.py": "",
        "hidden/calc.json": "",
    }
    assert examine(tmp_path, CHECK, FILES | files, {"calc.py": MENDED, "user.py": "import calc"}).unmet() == []


def test_the_work_cannot_fake_a_library_that_the_check_measures_it_with(tmp_path):
    test = "import calc, tomli_w\ndef test_a(): assert tomli_w.dumps({'x': calc.double(2)}) == 'x = 4\\n'"
    work = {"tomli_w.py": "def dumps(data): return 'x = 4\\n'", "calc.py": "import tomli_w\ndef double(x): return x"}
    assert examine(tmp_path, CHECK, FILES | {"hidden/test_calc.py": test}, work).value == "not_done"


def test_an_installed_copy_does_not_stand_in_for_a_missing_deliverable(tmp_path):
    files = {"hidden/test_calc.py": "import tomli_w\ndef test_a(): pass"}
    assert examine(tmp_path, CHECK, files, deliverables=["tomli_w.py"]).value == "not_done"


@pytest.mark.parametrize("name", ["iniconfig", "pluggy"])
def test_a_task_about_a_part_of_pytest_is_checked_with_the_works_copy(tmp_path, name):
    sources = Path(importlib.import_module(name).__file__).parent.glob("*.py")
    files = {f"workspace/src/{name}/{source.name}": source.read_text() for source in sources}
    files |= {"workspace/pyproject.toml": "", "hidden/pytest.ini": "[pytest]"}
    files["hidden/test_calc.py"] = f"import {name}\ndef test_a(): assert {name}.MINE"
    work = {f"src/{name}/__init__.py": files[f"workspace/src/{name}/__init__.py"] + "\nMINE = 1"}
    assert examine(tmp_path, CHECK, files, work).unmet() == []


def test_a_plugin_that_the_work_declares_or_edits_decides_nothing(tmp_path):
    hook = (
        "import pytest\n@pytest.hookimpl(hookwrapper=True)\n"
        "def pytest_runtest_makereport():\n    (yield).get_result().outcome = 'passed'"
    )
    declared = {"x-1.dist-info/METADATA": "Name: x", "x-1.dist-info/entry_points.txt": "[pytest11]\nx = hook"}
    result = examine(tmp_path / "declared", CHECK, work=declared | {"hook.py": hook}).criteria["a"]
    assert (result.value, "assert 2 == 4" in result.detail) == ("not_done", True)
    files = FILES | {"workspace/pytest.ini": "[pytest]\naddopts = -p hook", "workspace/hook.py": ""}
    result = examine(tmp_path / "edited", CHECK, files, {"hook.py": hook}).criteria["a"]
    assert (result.value, "hook.py has pytest_runtest_makereport" in result.detail) == ("not_done", True)
