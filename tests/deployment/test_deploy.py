"""Which judge `deploy` gives, and which it refuses."""

import json
import subprocess
import sys

import pytest
from msgspec import structs

import judges
from judges import Cascade, Claim, Experiment, Observer, UserError
from judges.deployment import working_tree
from judges.snapshots import MemoryStore, changed_paths, texts_of
from tests.conftest import ROOT
from tests.logs.samples import chat, write_lines
from tests.stub_server import StubServer

CONFIDENCES = {"done": [0.95, 0.9, 0.9, 0.7], "not_done": [0.7, 0.6, 0.55, 0.55]}


def credulous(request):
    """Accepts everything, with the confidence that the work names."""
    confidence = float(request.messages[-1].text.partition("Sure to ")[2][:4])
    return json.dumps({"ok": True, "reason": "Seen.", "confidence": confidence})


def work(confidence):
    return chat("Go.", f"Sure to {confidence:.2f}")


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    cases = [(truth, each) for truth, values in CONFIDENCES.items() for each in values] * 4
    runs = [{"task_id": id, "truth": truth, "messages": work(each)} for id, (truth, each) in enumerate(cases)]
    return judges.import_logs(write_lines(folder / "runs.jsonl", runs), folder / "imported", progress=False).folder


@pytest.fixture(scope="module")
def measured(logs):
    with StubServer(credulous) as server:
        observer = Observer(model=server.spec(check_tools=False))
        named = {"observer": observer, "both": Cascade(members=[Claim(), observer], escalate="reject")}
        yield judges.run(Experiment(logs=logs, judges=named), logs.parent / "run", progress=False)


def verdicts(gate):
    return [gate("Go.", transcript=work(each)).value for each in (0.55, 0.7, 0.9)]


@pytest.mark.slow
def test_a_tuned_judge_follows_the_users_costs(measured):
    assert verdicts(judges.deploy(measured, "observer")) == ["accept"] * 3
    assert verdicts(judges.deploy(measured, "observer[tuned]", false_accept_cost=10)) == ["reject", "reject", "accept"]
    assert verdicts(judges.deploy(measured, "observer[tuned]", base_rate=0.9)) == ["reject", "accept", "accept"]
    assert "0.55" in judges.deploy(measured, "observer[tuned]")("Go.", transcript=work(0.55)).feedback
    with pytest.raises(UserError, match="no threshold for claim"):
        judges.deploy(measured, "claim[tuned]")
    with pytest.raises(UserError, match="base_rate"):
        judges.deploy(measured, "observer", base_rate=0.9)


@pytest.mark.slow
def test_the_default_is_the_pick_and_the_hook_keeps_its_threshold(measured, cli):
    picked, gate = measured.compare(false_accept_cost=10).recommendation, judges.deploy(measured, false_accept_cost=10)
    assert (gate.name, gate.threshold, picked.pick) == ("observer[tuned]", picked.threshold, "observer[tuned]")
    printed = cli("hook", "--from", measured.folder, "--false-accept-cost", 10, input="").stdout
    assert f"--threshold={gate.threshold}" in printed and "cost" not in printed


def with_judge(run, name, change):
    """The run, as if it had recorded this judge otherwise."""
    run = judges.Run(run.folder)
    run.manifest.setup.judges[name] = change(run.manifest.setup.judges[name])
    return run


@pytest.mark.slow
def test_a_judge_of_an_earlier_version_is_refused_also_as_a_member(measured):
    def age_member(both):
        both.options["members"][1][1].pop("version")
        return both

    with pytest.raises(UserError, match=r"(?s)version 1 of `observer`.*Measure it again"):
        judges.deploy(with_judge(measured, "observer", lambda each: structs.replace(each, version=1)), "observer")
    with pytest.raises(UserError, match="member 2: it was version 1"):
        judges.deploy(with_judge(measured, "both", age_member), "both")


def test_a_judge_that_the_first_release_measured_is_refused_with_the_upgrade_step():
    with pytest.raises(UserError, match=r"(?s)version 1 of `grader`.*Measure it again.*0\.1\.0"):
        judges.deploy(ROOT / "data" / "study" / "paired", "grader", model="anthropic:any")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "asked"),
    [
        ({"model": "anthropic:any", "base_url": "https://models.invalid"}, "send your work"),
        ({"model": "scripted:not_loaded:script"}, "import not_loaded"),
    ],
)
def test_a_run_names_no_address_or_script_unless_it_is_trusted(measured, model, asked):
    run = with_judge(measured, "observer", lambda each: structs.replace(each, options=each.options | {"model": model}))
    with pytest.raises(UserError, match=f"(?s){asked}.*--trust"):
        judges.deploy(run, "observer")
    assert judges.deploy(run, "observer", trust=True).judge.model.model == model["model"]


OWN_JUDGE = """\
from judges import Verdict
from own_helper import decide

class Mine:
    sees = ("transcript",)

    def judge(self, view):
        return Verdict(decide())
"""


@pytest.mark.slow
def test_ones_own_judge_needs_trust_and_the_code_that_was_measured(logs, tmp_path):
    (tmp_path / "own_judge.py").write_text(OWN_JUDGE)
    (tmp_path / "own_helper.py").write_text("def decide():\n    return 'accept'\n")

    def python(code):
        command = [sys.executable, "-B", "-c", f"import judges\n{code}"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        return done.stdout + done.stderr

    python(
        f"import own_judge\njudges.run(judges.Experiment(logs='{logs}', judges={{'mine': own_judge.Mine()}}), 'run')"
    )
    trusted = "print(judges.deploy('run', 'mine', trust=True)('Go.', transcript=[]).value)"
    assert "import own_judge\nIf you trust it" in python("judges.deploy('run', 'mine')")
    assert python(trusted) == "accept\n"
    (tmp_path / "own_helper.py").write_text("def decide():\n    return 'reject'\n")
    assert "has changed since it was measured" in python(trusted)


@pytest.mark.parametrize(
    ("inside", "changed"),
    [("", {"answer.txt", "notes/a.txt", "notes/new.txt", "staged.txt"}), ("notes", {"a.txt", "new.txt"})],
)
def test_the_base_is_the_commit_whatever_became_of_its_files(project, inside, changed):
    (project / "notes" / "a.txt").unlink()
    (project / "notes" / "b.txt").write_text("b\n")
    for name in ("notes/new.txt", "staged.txt"):
        (project / name).write_text("new\n")
    subprocess.run(["git", "add", "staged.txt"], cwd=project, check=True)
    store = MemoryStore()
    work = working_tree.present(project / inside, store)
    base = working_tree.committed(project / inside, work, "HEAD", store)
    assert set(changed_paths(base, work)) == changed
    assert texts_of(base, store)["a.txt" if inside else "notes/a.txt"] == "a\n"
    assert ".env" not in work.entries
