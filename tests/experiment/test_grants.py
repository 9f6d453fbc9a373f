"""Somebody else's run gets no folder, network or import until the user grants it."""

import sys

import pytest

import judges
from judges import Experiment, UserError
from tests.runs import RIGHT, rows, write_tasks

MODULE = """
import pathlib
from judges import Evaluator, Finding, Verdict
pathlib.Path(__file__).with_name("imported").touch()

class Judge:
    sees = ()
    def judge(self, view):
        return Verdict("accept")

class Check(Evaluator):
    version = "1"
    async def evaluate(self, work):
        return Finding("done" if "answer.txt" in work.files else "not_done")
"""
CRITERIA = [{"id": "answer", "text": "It is there.", "check": {"evaluator": "theirs:Check"}}]


@pytest.mark.parametrize("need", ["read_only", "setup", "python", "judge", "member", "evaluator"])
def test_a_replay_is_refused_before_anything_is_done(tmp_path, monkeypatch, need):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "theirs.py").write_text(MODULE)
    (tmp_path / "private").mkdir()
    environments = {"read_only": [str(tmp_path / "private")], "setup": "true", "python": sys._base_executable}
    task = {"environment": {need: environments[need]}} if need in environments else {}
    write_tasks(
        tmp_path / "tasks", cases={"only": RIGHT}, **task | ({"criteria": CRITERIA} if need == "evaluator" else {})
    )
    tables = {
        "judge": '[judges.it]\nkind = "theirs:Judge"',
        "member": '[judges.cascade]\nmembers = ["claim", "theirs:Judge"]',
    }
    (tmp_path / "e.toml").write_text(f'tasks = "tasks"\n{tables.get(need, "")}')
    judges.run(tmp_path / "e.toml", tmp_path / "run")
    sys.modules.pop("theirs", None)
    (tmp_path / "imported").unlink(missing_ok=True)

    with pytest.raises(UserError, match="--trust"):
        judges.replay(tmp_path / "run", tmp_path / "again")
    if need not in tables:
        with pytest.raises(UserError, match="--trust"):
            judges.run(Experiment(checkpoints=tmp_path / "run"), tmp_path / "judged")
    assert not (tmp_path / "imported").exists()
    assert rows(judges.replay(tmp_path / "run", tmp_path / "again", trust=True).verdicts, "claim", "truth") == ["done"]
    sys.modules.pop("theirs", None)
