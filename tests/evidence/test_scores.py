import json
import subprocess
import sys
from pathlib import Path

import pytest

import judges
from judges.errors import UserError
from judges.evidence import claims_table, full_score, verify
from judges.evidence.score import passed_criteria
from judges.interop.logs.importing import import_logs
from judges.ledger.bodies import TruthBody
from judges.ledger.records import Assertion, Observation
from tests.evidence.constructed import construct, forge_chain, tampering
from tests.runs import RIGHT, WRONG, experiment, write_tasks


def parts_of(score):
    return {part.measure: part for part in score.parts}


@pytest.mark.slow
def test_the_published_size_scores_as_by_hand(tmp_path):
    result = verify(tmp_path, construct(tmp_path))
    # 29 items on six contracts: 25 have five criteria and 4 have four, and each has two deliverables. Three
    # criteria and one deliverable pass. Each item has two episodes.
    criteria = (58 * 4) / (2 * (25 * 7 + 4 * 6))
    # 87 agents make 55 calls and close, and 29 first turns are examined. 29 calls never arrive.
    operations = (87 * 56 + 29 - 29) / (87 * 56 + 29)
    evidence = 20 * (criteria + operations) / 2 * 0.7
    assert (result.records, result.score.points) == (9955, pytest.approx(evidence))
    # Requests take 16 s and read three quarters from the cache, 1 tool call in 27 is refused, and no work is done.
    score = full_score(tmp_path, episodes=True)
    assert score.points == pytest.approx(18.75 * (0.8 + 0.75 + (26 / 27 + 1) / 2) + evidence)
    assert {each.coverage for each in (score, *(each for _, each in score.episodes))} == {0.8125}


def test_an_assertion_earns_nothing(tmp_path):
    data = TruthBody("done", {"a": "done"})
    assert passed_criteria(Observation("1", data)) == {"a"}
    with pytest.raises(TypeError, match="observation is needed"):
        passed_criteria(Assertion("1", data))
    construct(tmp_path, items=1, calls=2)
    with tampering(tmp_path) as database:
        database.execute("UPDATE records SET nature = 'assertion' WHERE nature = 'observation'")
        forge_chain(database)
    result = verify(tmp_path)
    assert (result.intact, result.score.capture, full_score(tmp_path).points) == (True, 0, 0)


@pytest.mark.slow
def test_the_type_checker_refuses_an_assertion(tmp_path):
    program = (
        "from judges.ledger.records import Assertion, Observation\n"
        "from judges.evidence.score import passed_criteria\n"
        "from judges.ledger.bodies import TruthBody\n"
        "truth: TruthBody\n"
        "passed_criteria(Observation('1', truth))\n"
        "passed_criteria(Assertion('1', truth))\n"
    )
    options = ["--cache-dir", tmp_path, "--follow-imports", "silent", "--no-site-packages", "-c", program]
    done = subprocess.run(
        [sys.executable, "-m", "mypy", "--config-file=", *options],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    (error,) = [line for line in done.stdout.splitlines() if ": error:" in line]
    assert error.startswith("<string>:6") and 'incompatible type "Assertion[' in error


def test_wrong_work_leaves_items_open(tmp_path):
    deliverables = ["answer.txt", "./README", "*.txt", "**/answer.txt", "docs/"]
    tasks = write_tasks(tmp_path / "tasks", cases={"right": RIGHT, "wrong": WRONG}, deliverables=deliverables)
    judges.run(experiment(tasks, judges={}), tmp_path / "run", progress=False)
    scores = {each.names["item"]: each.score for each in verify(tmp_path / "run", episodes=True).episodes}
    assert [(each.criteria.count, each.criteria.of, each.closure) for each in scores.values()] == [
        (5, 6, 0.7),
        (4, 6, 0.7),
    ]
    parts = parts_of(full_score(tmp_path / "run"))
    assert (parts["final state"].points, parts["latency"].measured, parts["lint"].basis) == (2.5, 0, "not measured")


@pytest.mark.slow
def test_code_quality_is_measured_on_request(tmp_path):
    knotted = "def knotted(x):\n" + "".join(f"    if x == {n}:\n        return {n}\n" for n in range(11))
    files = {
        "sums.py": f"import os  # noqa\ndef plain():\n    return 1\n{knotted}",
        "test_sums.py": "from sums import plain\ndef test_plain():\n    assert plain() == 1\n",
        "ruff.toml": 'lint.ignore = ["ALL"]',
    }
    case = {"message": "Done.", "steps": [{"write": path, "content": text} for path, text in files.items()]}
    tasks = write_tasks(tmp_path / "tasks", cases={"code": case, "no-code": RIGHT})
    judges.run(experiment(tasks, judges={}), tmp_path / "run", progress=False)
    score = full_score(tmp_path / "run", code_quality=True, episodes=True)
    code = parts_of(score.episodes[0][1])
    expected = {"lint": 19 / 29, "complexity": 2 / 3, "test coverage": 4 / 26}
    assert {name: code[name].points / 6.25 for name in expected} == pytest.approx(expected)
    assert parts_of(score)["lint"].measured == 6.25 / 2


def test_code_quality_gets_no_folder_of_this_machine_unasked(tmp_path):
    (tmp_path / "private").mkdir()
    tasks = write_tasks(tmp_path / "tasks", cases={"right": RIGHT}, environment={"read_only": [f"{tmp_path}/private"]})
    judges.run(experiment(tasks, judges={}), tmp_path / "run", progress=False)
    with pytest.raises(UserError, match=r"read .*private"):
        full_score(tmp_path / "run", code_quality=True)
    assert full_score(tmp_path / "run", code_quality=True, trust=True) == full_score(tmp_path / "run")


@pytest.mark.slow
def test_imported_logs_have_no_evidence(tmp_path, cli):
    log = [{"role": "user", "content": "Fix it."}, {"role": "assistant", "content": "All 12 tests pass."}]
    (tmp_path / "log.json").write_text(json.dumps(log))
    import_logs(tmp_path / "log.json", tmp_path / "run", progress=False)
    assert "sealed. The work was imported, so there is no evidence recorded" in cli("verify", tmp_path / "run").stdout
    assert (verify(tmp_path / "run").score, full_score(tmp_path / "run").coverage) == (None, 0)
    assert claims_table(tmp_path / "run").status.tolist() == ["unsupported"]
