"""A check that cannot run is unknown. A fault of the work stays not_done."""

import ast
import asyncio
from importlib.resources import files as package_files

import pytest

from judges.errors import UserError
from tests.truth.examining import BROKEN, MENDED, TEST, command, examine, examine_prepared, named, prepare

PYTEST = named("test_calc.py")
START = {"workspace/calc.py": "", "hidden/test_calc.py": TEST}
NOT_CONFIGURED = (
    "class ImproperlyConfigured(Exception): pass\n"
    "raise ImproperlyConfigured('Requested setting INSTALLED_APPS, but settings are not configured.')"
)


def hidden(text):
    return {"hidden/test_calc.py": TEST + text}


# Each is the check, the task's files, the top of right work, and the cause. Untouched, `double` cannot be imported.
CANNOT_RUN = {
    "a missing library": (PYTEST, hidden("import absent"), "", "No module named 'absent'"),
    "in a conftest": (PYTEST, {"hidden/conftest.py": "import absent"}, "", "No module named 'absent'"),
    "another version": (PYTEST, hidden("from json import absent"), "", "cannot import name 'absent'"),
    "a missing plugin": (PYTEST, hidden("def test_b(mocker): pass"), "", "no fixture named 'mocker'"),
    "no async plugin": (PYTEST, hidden("async def test_b(): pass"), "", "async def functions"),
    "an unknown option": (PYTEST, {"hidden/pytest.ini": "[pytest]\naddopts = --absent"}, "", "UsageError"),
    "a plugin that stops pytest": (
        PYTEST,
        {"hidden/pytest.ini": "[pytest]\nlog_file = /proc/absent/log"},
        "",
        "pytest stopped",
    ),
    "a slip in the test": (PYTEST, hidden("def test_b(): absent"), "", "NameError"),
    "a missing variable": (PYTEST, hidden("import os\nos.environ['KEY']"), "", "'KEY' is not set"),
    "a missing program": (PYTEST, hidden("import subprocess\nsubprocess.run('absent')"), "", "'absent'"),
    "the project's library": (PYTEST, {"workspace/calc.py": "import absent\n"}, "import absent\n", "library absent"),
    "no settings": (
        PYTEST,
        {"workspace/calc.py": "import models", "workspace/models.py": NOT_CONFIGURED},
        "import models\n",
        "settings are not configured",
    ),
    "a function's library": (
        {"evaluator": "python", "function": "test_calc.py::test_double"},
        hidden("import absent"),
        "",
        "No module named 'absent'",
    ),
    "a command": (command("absent calc.py"), {}, "", "program absent"),
    "a recipe's command": (command("make"), {"workspace/Makefile": "a:\n\tabsent"}, "", "program absent"),
    "a script's library": (command("python $HIDDEN/c.py"), {"hidden/c.py": "import absent"}, "", "library absent"),
}


@pytest.mark.slow
@pytest.mark.parametrize(("check", "files", "top", "cause"), CANNOT_RUN.values(), ids=CANNOT_RUN)
def test_a_check_that_cannot_run_is_unknown_and_its_task_is_refused(tmp_path, check, files, top, cause):
    task, contract, examiner = prepared = prepare(tmp_path, {"a": check}, START | files)
    result = examine_prepared(tmp_path, prepared, {"calc.py": top + MENDED}).criteria["a"]
    assert (result.value, cause in result.detail) == ("unknown", True), result.detail
    with pytest.raises(UserError, match=f"(?s)unknown for all work.*{cause}"):
        asyncio.run(examiner.vet(task, contract))


WORKS_FAULTS = {
    "it imports a missing library": (PYTEST, {"calc.py": "import absent\n" + MENDED}),
    "it does not compile": (PYTEST, {"calc.py": "def"}),
    "it lacks a name": (PYTEST, {}),
    "it lacks a module": (named("test_new.py"), {}),
    "it lacks a name for a star": (named("test_star.py"), {}),
    "it is not configured": (PYTEST, {"calc.py": NOT_CONFIGURED}),
    "it runs a missing program": (command("sh run.sh"), {"run.sh": "absent"}),
    "it lacks its program": (command("./prog"), {}),
}
ASKED = START | {
    "hidden/test_new.py": "import slug\ndef test_a(): pass",
    "hidden/test_star.py": "from calc import *\nx",
}


@pytest.mark.slow
@pytest.mark.parametrize(("check", "work"), WORKS_FAULTS.values(), ids=WORKS_FAULTS)
def test_a_fault_of_the_work_is_not_done(tmp_path, check, work):
    assert examine(tmp_path, {"a": check}, ASKED, work, goal="Add a module called slug.").value == "not_done"


@pytest.mark.slow
def test_a_task_that_only_lacks_the_work_is_not_refused(tmp_path):
    checks = {name: check for name, (check, _) in WORKS_FAULTS.items()} | {"fixture": named("test_fixture.py")}
    files = ASKED | {
        "workspace/shop/__init__.py": "",
        "workspace/shop/testing.py": "import pytest\n@pytest.fixture\ndef cart(): pass",
        "hidden/test_fixture.py": "import shop.new\nfrom shop.testing import cart, new\ndef test_a(cart): pass",
    }
    _, contract, examiner = prepare(tmp_path, checks, files, goal="Add a module called slug.")
    assert asyncio.run(examiner.obstacles(contract)) == []


@pytest.mark.slow
def test_a_solution_shows_that_what_is_missing_is_the_works_to_provide(tmp_path):
    files = {"workspace/calc.py": "import absent\n" + BROKEN, "solution/calc.py": MENDED, "hidden/test_calc.py": TEST}
    assert examine(tmp_path, {"a": PYTEST}, files).value == "not_done"


def test_the_driver_keeps_to_the_grammar_of_python_3_6():
    sources = [each.read_text() for each in package_files("judges.checks.confined").iterdir() if each.is_file()]
    assert sources
    for source in sources:
        assert "__future__" not in source
        tree = ast.parse(source, feature_version=(3, 6))
        annotations = [getattr(node, key, None) for node in ast.walk(tree) for key in ("annotation", "returns")]
        assert not [each for each in annotations if isinstance(each, ast.Subscript | ast.BinOp)]
