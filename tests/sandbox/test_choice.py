import json
import os

import pytest

from judges.errors import UserError
from judges.sandbox import SandboxError, choose_sandbox
from judges.sandbox.warden import Nono


@pytest.fixture
def broken_bwrap(tmp_path, monkeypatch):
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setenv("JUDGES_CONTAINER_ENGINE", str(tmp_path / "no-engine"))


@pytest.mark.slow
def test_a_broken_bwrap_gives_way_to_nono_and_doctor_says_why(broken_bwrap, cli):
    with pytest.raises(UserError, match="No permissions"):
        choose_sandbox("bubblewrap")
    report = json.loads(cli("doctor", "--format", "json").stdout)
    assert "No permissions" in report["backends"][0]["cause"]
    assert report["backends"][0]["remedy"]
    if not report["backends"][1]["works"]:
        pytest.skip("needs Landlock")
    assert choose_sandbox().name == report["sandbox"] == "nono"


def test_with_no_backend_only_an_explicit_none_runs(broken_bwrap, monkeypatch):
    def fail(self, plan):
        raise SandboxError("no Landlock")

    monkeypatch.setattr(Nono, "confinement", fail)
    with pytest.raises(UserError, match=r"no Landlock.*judges doctor"):
        choose_sandbox()
    assert choose_sandbox("none").name == "none"


def test_the_probe_refuses_a_backend_that_confines_nothing(monkeypatch):
    monkeypatch.setattr(Nono, "confinement", lambda self, plan: None)
    with pytest.raises(UserError, match="outside its workspace"):
        choose_sandbox("nono")
