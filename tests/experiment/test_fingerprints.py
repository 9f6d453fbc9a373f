"""A change anywhere in what a user's code reaches gives another fingerprint, and no other change does."""

import importlib
import sqlite3
import subprocess
import sys

import pytest

from judges.experiment.identity import change_in, describe, rebuild
from judges.fingerprints import UNKNOWABLE, command_fingerprint, fingerprint

FILES = {
    "helper.py": "LIMIT = 1\ndef passes():\n    return LIMIT > 2\n",
    "whole.py": "import deeper\nVALUE = 3\n",
    "deeper.py": "VALUE = 4\n",
    "late.py": "VALUE = 5\n",
    "prompt.txt": "Be strict.",
    "mine.py": """
import functools, os, re
from pathlib import Path
import whole
from helper import passes
from judges import Verdict

PATTERN = re.compile("six")

@functools.lru_cache
def cached():
    return "seven"

class Base:
    def inherited(self):
        return "eight"

class Mine(Base):
    sees = ()
    MARGIN = "nine"

    def __init__(self, words=("a",)):
        self.words, self._private = words, "ten"

    def judge(self, view):
        import late
        text = (Path(__file__).parent / "prompt.txt").read_text()  # A remark.
        return Verdict("accept", str([passes(), whole.VALUE, PATTERN, cached(), os.environ.get("MY_MODEL"), text]))

def unrelated():
    return "eleven"
""",
}


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("MY_MODEL", "small")

    def forget():
        for name in FILES:
            sys.modules.pop(name.removesuffix(".py"), None)

    def load(old="", new=""):
        forget()
        assert any(old in text for text in FILES.values())
        for name, text in FILES.items():
            (tmp_path / name).write_text(text.replace(old, new))
        importlib.invalidate_caches()
        return importlib.import_module("mine").Mine()

    yield load
    forget()


@pytest.mark.parametrize("old", ["= 1", "> 2", "= 3", "= 4", "= 5", "six", "seven", "eight", "nine", '"ten', "strict"])
def test_a_change_is_noticed(load, old):
    assert "has changed" in change_in(describe(load()), describe(load(old, f"{old}0")))


@pytest.mark.parametrize("old", ["eleven", "A remark"])
def test_code_that_it_does_not_reach_may_change(load, old):
    assert describe(load()) == describe(load(old, f"{old}0"))


def test_a_variable_that_it_names_and_an_attribute_set_later_count(load, monkeypatch):
    judge = load()
    measured = describe(judge)
    assert describe(rebuild(measured, "it")) == measured
    judge._private = "other"
    assert describe(judge) != measured
    monkeypatch.setenv("MY_MODEL", "large")
    assert describe(load()) != measured


def test_a_command_in_its_settings_does_not_tie_it_to_the_project_that_it_is_deployed_in(
    load, tmp_path_factory, monkeypatch
):
    judge, project = (
        type(load())(words=("python -m pytest tests/ setup.py", "rules.txt")),
        tmp_path_factory.mktemp("project"),
    )
    measured = describe(judge)
    (project / "tests").mkdir()
    for name in ("tests/test_it.py", "setup.py"):
        (project / name).write_text("pass")
    monkeypatch.chdir(project)
    assert describe(judge) == measured
    (project / "rules.txt").write_text("It would open this one.")
    assert describe(judge) != measured


def test_what_cannot_be_read_equals_nothing_unless_the_user_vouches_for_it(load):
    judge = load()
    judge._database = sqlite3.connect(":memory:")
    assert describe(judge).code.startswith(UNKNOWABLE)
    assert "sqlite3:Connection" in change_in(describe(judge), describe(judge))
    judge.version = "1"
    assert change_in(describe(judge), describe(judge)) is None


CLIENT = """
import openai, sys
from judges.fingerprints import fingerprint
print(fingerprint([openai.OpenAI(base_url=sys.argv[1], api_key=sys.argv[2])]))
"""


@pytest.mark.slow
def test_a_client_is_known_by_its_settings_and_not_by_its_key():
    def of(*arguments):
        return subprocess.run([sys.executable, "-c", CLIENT, *arguments], capture_output=True, check=True).stdout

    assert of("http://127.0.0.1:1", "one") == of("http://127.0.0.1:1", "two") != of("http://127.0.0.1:2", "one")


def test_code_with_no_file_is_known_by_what_it_does():
    def made(number):
        space = {"__name__": "__main__"}
        exec(f"def helper(): return {number}\ndef agent(turn): return helper()", space)
        return fingerprint(space["agent"])

    assert made(1) == made(1) != made(2)


def test_interpreters_and_their_libraries_are_no_part_of_a_command(tmp_path, monkeypatch):
    shim, environment = tmp_path / "manager" / "shims" / "snake", tmp_path / "environment"
    for folder in (shim.parent, environment, tmp_path / "agent"):
        folder.mkdir(parents=True)
    shim.write_text(f"#!/bin/sh\nexport ROOT={tmp_path}/manager")
    shim.chmod(0o755)
    (environment / "pyvenv.cfg").touch()
    monkeypatch.setenv("PATH", str(shim.parent))
    (launcher := tmp_path / "node_modules" / "cli.js").parent.mkdir()
    launcher.write_text(f"require('{tmp_path}/manager/')")
    command = f"VIRTUAL_ENV={environment} snake agent.py | {launcher}"
    before = command_fingerprint(command, tmp_path / "agent", ())
    for folder in (tmp_path / "manager", environment):
        (folder / "installed-later.py").touch()
    assert command_fingerprint(command, tmp_path / "agent", ()) == before
