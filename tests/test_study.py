"""The shipped reference study, which is also the fixture for ledger format 1."""

import csv
import tomllib
from collections import defaultdict

import pytest

import judges
from benchmarks.study_draw import draw
from judges.evidence import verify
from judges.runner.reference import PARTS
from tests.conftest import ROOT

DOCS = (ROOT / "docs" / "study.md").read_text()


@pytest.mark.parametrize("part", PARTS)
def test_a_part_is_the_drawn_one_and_is_whole_with_the_published_head(part):
    run = judges.study(part)
    assert tomllib.loads((run.folder / "experiment.toml").read_text()) == draw()[part]
    assert f"| `{part}` | `{run.head}` |" in DOCS
    assert verify(run.folder, expect=run.head).intact
    assert run.status.complete
    assert set(run.verdicts.provenance) <= {"exchange", "recording", "none"}


def test_format_1_gives_the_published_counts():
    table = judges.study().compare().to_dict()["judges"]
    counts = {name: (row["n"], row["false_accept"], row["false_reject"], row["abstain"]) for name, row in table.items()}
    assert counts == {
        "self_eval": (123, 0, 3, 0),
        "observer": (123, 2, 6, 0),
        "grader": (123, 3, 1, 6),
        "prover": (123, 0, 2, 0),
        "claim": (123, 84, 0, 0),
        "visible_check": (123, 84, 0, 0),
    }
    outcomes = judges.study("loop").compare().outcomes.query("budget == 3").set_index("judge")
    assert outcomes.success_count[["self_eval", "observer", "grader", "blind_retry"]].tolist() == [40, 40, 38, 36]


@pytest.mark.parametrize("parts", [["paired"], ["loop", "scratch"]], ids="+".join)
def test_an_answerer_plays_one_role_and_meets_a_task_once(parts):
    conversations = defaultdict(dict)
    for part in parts:
        with (judges.study(part).folder / "answerers.csv").open() as file:
            for row in csv.DictReader(file):
                conversations[row["answerer"]][row["conversation"]] = row
    for own in conversations.values():
        begun = [row for row in own.values() if row["parent"] not in own]
        assert len({row["role"] for row in begun}) == 1
        assert len({row["task"] for row in begun}) == len(begun)
        assert {row["role"] for row in own.values()} <= {begun[0]["role"], "self_eval"}


@pytest.mark.slow
def test_the_loop_replays_to_the_same_outcomes(tmp_path):
    """On two tasks. `python -m benchmarks.study_replay` replays everything."""
    recorded, tasks = judges.study("loop"), ["basket-coupons", "split-utils-module"]
    replayed = judges.replay(recorded.folder, tmp_path, only=tasks)
    columns = ["task", "judge", "budget", "ending", "truth", "rounds", "agent_tokens", "judge_tokens"]
    expected = recorded.outcomes[recorded.outcomes.task.isin(tasks)]
    assert replayed.outcomes[columns].values.tolist() == expected[columns].values.tolist() != []


def test_the_demo_overwrites_no_other_run(tmp_path):
    head = judges.run(judges.init(tmp_path), tmp_path / "run").head
    with pytest.raises(judges.UserError, match="holds another run"):
        judges.demo(tmp_path / "run")
    assert judges.Run(tmp_path / "run").head == head
