"""A run stored by 0.1.0 opens as recorded. It replays, resumes and deploys as measured, or is refused with the step."""

import json
import lzma
import sys

import pytest

import judges
from judges import UserError
from judges.evidence import verify
from judges.report.exports import export
from tests.released.make_runs import EXPERIMENTS, HERE, TABLES, write_sources

STORED = HERE / "0.1.0"


def recorded(name):
    return json.loads(lzma.decompress((STORED / name / "tables.json.xz").read_bytes()))


def unpacked(name, folder):
    (folder / name).mkdir()
    (folder / name / "ledger.sqlite").write_bytes(lzma.decompress((STORED / name / "ledger.sqlite.xz").read_bytes()))
    return folder / name


def assert_as_recorded(run, name, varying=()):
    for table in TABLES:
        expected = [{key: row[key] for key in row if key not in varying} for row in recorded(name)[table]]
        found = json.loads(getattr(run, table).to_json(orient="records"))
        assert [{key: row[key] for key in then} for row, then in zip(found, expected, strict=True)] == expected


@pytest.fixture
def sources(tmp_path, monkeypatch):
    write_sources(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path
    sys.modules.pop("released_code", None)


@pytest.mark.parametrize("name", [*EXPERIMENTS, "imported"])
def test_it_opens_whole(name):
    run = judges.Run(STORED / name)
    assert_as_recorded(run, name)
    assert run.status.complete and verify(run.folder, expect=recorded(name)["head"]).intact
    for row in run.verdicts.drop_duplicates("judge").itertuples():
        assert run.checkpoint(row.checkpoint).transcript and run.verdict(row.record).value == row.verdict


@pytest.mark.slow
@pytest.mark.parametrize("name", [*EXPERIMENTS, "imported"])
def test_it_has_a_report(name, tmp_path):
    export(judges.Run(STORED / name), tmp_path, "html")
    assert "claim" in (tmp_path / "report.html").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["loop", "own", "imported"])
def test_it_replays_as_measured(name, sources):
    again = judges.replay(STORED / name, sources / "again", trust=name == "own")
    # Release 0.1.0 took a user's judge to cost nothing, and today that is unknown.
    spending = ("tokens", "cost", "judge_tokens", "judge_cost", "context", "independent") if name == "own" else ()
    assert_as_recorded(again, name, ("episode", "checkpoint", "record", "seconds", "reason", *spending))


def test_a_replay_is_refused_where_todays_judge_differs(sources):
    with pytest.raises(
        UserError, match=r"judge grader: .*reject \(failed\) where it gave abstain.*agent-judges 0\.1\.0"
    ):
        judges.replay(STORED / "paired", sources / "again")
    assert "grader" not in set(judges.Run(sources / "again").verdicts.query("verdict != 'error'").judge)


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_resuming_is_refused_with_the_step_and_loses_nothing(name, sources):
    folder = unpacked(name, sources)
    with pytest.raises(UserError, match=r"(?s)was version 1 of.*use agent-judges 0\.1\.0"):
        judges.run(sources / f"{name}.toml", folder)
    assert verify(folder, expect=recorded(name)["head"]).intact
    assert_as_recorded(judges.Run(folder), name)


@pytest.mark.parametrize(("name", "judge"), [("paired", "observer"), ("paired", "claim"), ("own", "wordy")])
def test_deploying_is_refused_with_the_step(name, judge, sources):
    with pytest.raises(UserError, match=r"(?i)measure it again"):
        judges.deploy(STORED / name, judge, trust=True)


def test_its_work_can_be_measured_again(sources):
    run = judges.run(judges.Experiment(checkpoints=STORED / "paired"), sources / "again")
    assert run.verdicts.query("judge == 'claim'").truth.tolist() == ["not_done", "done", "not_done"]
