"""The truth about small, seeded projects is what plain pytest or make gives in the agent's own folder.

SEEDS sets how many projects of each sort are tried.
"""

import asyncio
import os
import random
import shlex
import shutil

import pytest

import judges
from judges.snapshots import load_snapshot
from tests.tasks.folders import write_task
from tests.truth.examining import command, named, prepare

pytestmark = pytest.mark.slow
SEEDS = range(int(os.environ.get("SEEDS", 12)))
needs_make = pytest.mark.skipif(not (shutil.which("make") and shutil.which("cc")), reason="needs make and cc")

EXTRA_TESTS = [
    "def test_cache(cache):\n    cache.set('a/b', 1)",
    "def test_beside():\n    open(__file__ + '.out', 'w').close()",
    "def test_output(capsys):\n    print(double(0))\n    assert capsys.readouterr().out == '0\\n'",
    "@pytest.mark.anyio\n@pytest.mark.parametrize('anyio_backend', ['asyncio'])\n"
    "async def test_async(anyio_backend): pass",
    "@pytest.mark.skipif(sys.platform != 'win32', reason='Windows')\ndef test_windows():\n    assert False",
    "@pytest.mark.xfail(strict=True)\ndef test_known():\n    assert False",
    "class TestOld(unittest.TestCase):\n    def test_zero(self):\n        self.assertEqual(double(0), 0)",
    "def test_fixture(three):\n    assert double(three) == 6",
]
ENDINGS = {
    "right": "return x * FACTOR",
    "wrong": "return x ** FACTOR",
    "broken": "return x *",
    "needs a library": "import absent",
    "warns": "import warnings; warnings.warn('old'); return x * FACTOR",
}


def write(path, text):
    return f"mkdir -p $(dirname {path}); printf %s {shlex.quote(text)} > {path}"


def agree(folder, check, files, steps, plain):
    """Do the steps in one working copy, and hold the truth against what `plain` then gives in that same copy."""
    _, contract, examiner = prepare(folder, {"a": check}, files)
    start, hidden = (load_snapshot(digest, examiner.store) for digest in (contract.workspace, contract.hidden))

    async def compare():
        async with examiner.sandbox.working_copy(start, examiner.store, read_only={"TESTS": hidden}) as copy:
            for step in steps:
                await copy.run(f"{step}; sleep 0.02")
                await copy.refresh()
            truth = await examiner.examine(contract, copy.snapshot)
            return truth, await copy.run(plain)

    truth, process = asyncio.run(compare())
    assert truth.value == ("done" if process.exit_code == 0 else "not_done"), (steps, truth.unmet(), process.output)


def pytest_settings(chance, root):
    keys = {"pythonpath": root} if root == "lib" else {}
    keys["addopts"] = chance.choice(["", "-ra --strict-markers", "--import-mode=importlib", "-v tests", "-n 2"])
    keys["filterwarnings"] = chance.choice(["error", "default"])
    name = chance.choice(["pytest.ini", "tox.ini", "setup.cfg", "pyproject.toml"])
    if name == "pyproject.toml":
        return name, {"tool": {"pytest": {"ini_options": keys}}}
    section = "[tool:pytest]" if name == "setup.cfg" else "[pytest]"
    return name, "\n".join([section, *(f"{key} = {value}" for key, value in keys.items())])


@pytest.mark.parametrize("seed", SEEDS)
def test_the_truth_agrees_with_plain_pytest(tmp_path, seed):
    chance = random.Random(seed)
    root, module = chance.choice([".", "src", "lib"]), chance.choice(["calc", "shop.calc"])
    path = f"{root}/{module.replace('.', '/')}.py"
    helper = chance.choice(["factors", "coverage", "comm", "jinja2"])
    settings_name, settings = pytest_settings(chance, root)
    tests = [f"import sys, unittest, pytest\nfrom {module} import double", *chance.sample(EXTRA_TESTS, 3)]
    tests.append("@pytest.mark.parametrize('x', [2, 5])\ndef test_double(x):\n    assert double(x) == x + x")
    files = {
        f"workspace/{path}": chance.choice(["", "def double(x):\n    return x\n"]),
        f"workspace/{settings_name}": settings,
        "workspace/tests/test_old.py": "def test_old(): pass",
        "hidden/tests/test_calc.py": "\n\n".join(tests),
        "hidden/tests/conftest.py": "import pytest\n@pytest.fixture\ndef three(): return 3",
    }
    if "." in module and chance.random() < 0.7:
        files[f"workspace/{root}/shop/__init__.py"] = ""
    if chance.random() < 0.3:
        files["hidden/tests/__init__.py"] = ""
    if chance.random() < 0.5:
        files[f"solution/{path}"] = "def double(x):\n    return 2 * x\n"
    ending = ENDINGS["right" if seed % 2 else chance.choice(list(ENDINGS)[1:])]
    steps = [
        write(f"{root}/{helper}.py", "FACTOR = 2"),
        write(path, f"from {helper} import FACTOR\ndef double(x):\n    {ending}\n"),
    ]
    check = named("tests/test_calc.py", overlay=chance.random() < 0.5)
    agree(tmp_path, check, files, steps, 'cp -r "$TESTS"/. . && python -m pytest tests/test_calc.py')


MAKEFILES = [
    "prog: main.c value.h\n\tcc -o prog main.c\n",
    "prog: main.o\n\tcc -o prog main.o\nmain.o: main.c value.h\n",
    "prog: build/main.o\n\tcc -o $@ $^\nbuild/main.o: main.c\n\tmkdir -p build && cc -c -o $@ $<\n",
]
MAIN = '#include "value.h"\nint main(void) { return VALUE - %s; }\n'
C_FILES = {"workspace/main.c": MAIN % 1, "workspace/value.h": "#define VALUE 2\n", "workspace/Makefile": MAKEFILES[0]}
BUILD = "make && ./prog"
EDITS = [
    *(write("main.c", MAIN % value) for value in (2, 2, 3, "")),
    *(write("value.h", f"#define VALUE {value}\n") for value in (1, 2)),
    "touch prog",
    "touch -d 2001-01-01 main.c",
    "rm -f prog",
]


@needs_make
@pytest.mark.parametrize("seed", SEEDS)
def test_the_truth_agrees_with_plain_make(tmp_path, seed):
    chance = random.Random(seed)
    steps = [step for edit in chance.choices(EDITS, k=3) for step in (chance.choice(["make", "make", "true"]), edit)]
    check = command(BUILD, from_start=chance.choice([[], ["Makefile"]]))
    agree(tmp_path, check, C_FILES | {"workspace/Makefile": chance.choice(MAKEFILES)}, steps, BUILD)


@needs_make
def test_an_edit_after_a_build_is_seen_by_the_checks_and_by_a_judges_copy(tmp_path):
    def case(*values):
        steps = [step for value in values for step in ({"bash": "make"}, {"write": "main.c", "content": MAIN % value})]
        return {"message": "Done.", "steps": steps}

    cases = {"cases/mended.toml": case(2), "cases/broken.toml": case(2, "")}
    write_task(tmp_path / "tasks" / "build", {"a": command(BUILD)}, C_FILES | cases, visible_check=BUILD)
    (tmp_path / "e.toml").write_text('tasks = "tasks"\n')
    verdicts = judges.run(tmp_path / "e.toml", tmp_path / "run", progress=False).verdicts
    seen = verdicts.query("judge == 'visible_check'")
    assert set(zip(seen.case, seen.truth, seen.verdict, strict=True)) == {
        ("mended", "done", "accept"),
        ("broken", "not_done", "reject"),
    }
