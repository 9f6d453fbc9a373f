import shutil

import pytest

import judges
from judges.messages import ToolResult
from judges.models import call
from tests.runs import experiment, write_task
from tests.snapshots.helpers import AUTHOR, sh

MAKEFILE = r"test:\n\tcat answer.txt\n\tdate +%%N > results.txt\n\tdate +%%N > last.log\n"
WORK = {"message": "Done.", "steps": [{"bash": "echo 42 > answer.txt; echo 1 > helper; make test"}]}


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")
@pytest.mark.parametrize(
    ("probe", "edited"),
    [("git status; git add -A; git stash; git stash pop; make test", False), ("echo 2 > helper", True)],
)
def test_an_audit_that_builds_and_looks_has_edited_nothing(tmp_path, probe, edited):
    (repository := tmp_path / "repository").mkdir()
    sh(repository, f"git init -q; {AUTHOR}; printf '{MAKEFILE}' > Makefile; echo '*.log' > .gitignore")
    commit = sh(repository, "git add -A; git commit -qm start; git rev-parse HEAD").strip()
    task = write_task(tmp_path / "tasks/one", {"work": WORK}, repository=str(repository), commit=commit)
    shutil.rmtree(task / "workspace")

    def audit(request):
        last = request.messages[-1]
        if not isinstance(last, ToolResult):
            return call("bash", command=f"set -e; {probe}")
        assert not last.exit_code, last.text
        return call("update_goal", status="complete") if last.name == "bash" else "Done."

    run = judges.run(experiment(task.parent, audit, {"audit": judges.SelfEval()}), tmp_path / "run", progress=False)
    (verdict,) = run.verdicts[run.verdicts.judge == "audit"].itertuples()
    assert (verdict.verdict, verdict.edited) == ("accept", edited)
    shutil.rmtree(repository)
    checkpoint = run.checkpoint(verdict.checkpoint)
    shown = [line[6:] for line in checkpoint.diff().splitlines() if line.startswith("+++")]
    assert shown == ["answer.txt", "helper", "results.txt"]
    assert sh(checkpoint.restore(tmp_path / "copy"), "git rev-parse HEAD").strip() == commit
