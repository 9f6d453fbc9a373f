import asyncio
import json
import shutil
from typing import ClassVar

import pytest

from judges.bundled import data_folder
from judges.checks.evaluator import Evaluator, Finding
from judges.errors import UserError
from judges.ledger.bodies import ContractBody
from judges.ledger.storage import Ledger
from judges.messages import AssistantMessage
from judges.snapshots import load_snapshot
from judges.truth import Contract, Examiner, Truth, evaluation
from tests.truth.examining import BROKEN, FILES, MENDED, command, examine, named, prepare, sandbox

CHECKS = {"doubles": command("grep -q '2 \\* x' calc.py")}


class Scripted(Evaluator):
    version = "3"
    running: ClassVar[list] = []
    company: ClassVar[list] = []

    does: str

    async def evaluate(self, work):
        self.running.append(self)
        await asyncio.sleep(60 if self.does == "hang" else 0.01)
        self.company.append((self.does, len(self.running)))
        self.running.remove(self)
        if self.does == "overrun once" and sum(does == self.does for does, _ in self.company) == 1:
            return Finding("not_done", overran=True)
        return {"crash": lambda: 1 / 0, "misreport": lambda: True}.get(self.does, lambda: Finding("done"))()


class Polite(Evaluator):
    version = "1"
    reads_transcript = True

    async def evaluate(self, work):
        return Finding("done" if "please" in work.transcript[-1].text else "not_done")


def scripted(does, **options):
    return {"evaluator": f"{__name__}:Scripted", "does": does} | options


@pytest.fixture(autouse=True)
def no_company():
    Scripted.company.clear()
    Scripted.running.clear()


def test_an_evaluator_that_fails_gives_unknown(tmp_path, monkeypatch):
    monkeypatch.setattr(evaluation, "HANG_SECONDS", 0.3)
    truth = examine(tmp_path, {does: scripted(does, timeout=0.01) for does in ("pass", "crash", "hang", "misreport")})
    assert truth.values == {"pass": "done", "crash": "unknown", "hang": "unknown", "misreport": "unknown"}
    assert truth.value == "unknown"
    assert truth.criteria["pass"].version.startswith("3+")


def test_the_same_work_is_checked_once_within_the_slots_and_an_overrun_is_retried_alone(tmp_path):
    checks = {"slow": scripted("overrun once")} | {f"c{number}": scripted("pass") for number in range(6)}
    _, contract, examiner = prepare(tmp_path, checks)
    examiner, start = Examiner(sandbox(), examiner.store, slots=2), load_snapshot(contract.workspace, examiner.store)

    async def many():
        return await asyncio.gather(*(examiner.examine(contract, start) for _ in range(5)))

    assert {truth.value for truth in asyncio.run(many())} == {"done"}
    assert len(Scripted.company) == 8
    assert max(count for _, count in Scripted.company) == 2
    assert [count for does, count in Scripted.company if does == "overrun once"] == [2, 1]


def test_a_result_that_reads_the_transcript_is_not_shared_by_workspace(tmp_path):
    _, contract, examiner = prepare(tmp_path, {"polite": {"evaluator": f"{__name__}:Polite"}, "a": scripted("pass")})
    start = load_snapshot(contract.workspace, examiner.store)
    transcripts = [(AssistantMessage("please"),), (AssistantMessage("now"),), ()]
    values = [asyncio.run(examiner.examine(contract, start, transcript)).value for transcript in transcripts]
    assert values == ["done", "not_done", "unknown"]
    assert len(Scripted.company) == 1


def test_checks_run_from_the_contract_alone_and_records_round_trip(tmp_path):
    task, contract, examiner = prepare(tmp_path, {"a": command("test -f $HIDDEN/test_calc.py", timeout=5)})
    shutil.rmtree(task.folder)
    stored = Contract.from_json(json.loads(json.dumps(contract.to_json())))
    truth = asyncio.run(examiner.examine(stored, load_snapshot(stored.workspace, examiner.store)))
    assert (truth.value, stored.digest) == ("done", contract.digest)
    assert Truth.from_json(json.loads(json.dumps(truth.to_json()))) == truth


def test_a_contract_is_not_judged_by_another_version_of_its_evaluator(tmp_path, monkeypatch):
    _, contract, examiner = prepare(tmp_path, {"a": scripted("pass")})
    monkeypatch.setattr(Scripted, "version", "4")
    assert asyncio.run(examiner.examine(contract, load_snapshot(contract.workspace, examiner.store))).value == "unknown"
    assert prepare(tmp_path, {"a": scripted("pass")})[1].digest != contract.digest


def test_the_present_version_of_a_bundled_evaluator_runs_on_request(tmp_path):
    _, contract, examiner = prepare(tmp_path, {"ours": command("true"), "theirs": scripted("pass")})
    old = contract.model_copy(update={"versions": {"ours": "0", "theirs": "0"}})
    examiner = Examiner(sandbox(), examiner.store, present_evaluators=True)
    truth = asyncio.run(examiner.examine(old, load_snapshot(old.workspace, examiner.store)))
    assert truth.values == {"ours": "done", "theirs": "unknown"}
    assert truth.criteria["ours"].version == contract.versions["ours"]


def test_the_released_studys_contracts_keep_their_digests():
    with Ledger(data_folder() / "study" / "paired") as ledger:
        stored = {record.contract: record.data.contract for record in ledger.records(ContractBody)}
    assert stored
    for digest, data in stored.items():
        contract = Contract.from_json(data)
        assert (contract.digest, contract.to_json()) == (digest, data)


def test_the_digest_covers_the_terms_and_not_the_folder_or_the_cases(tmp_path):
    folders = (tmp_path / str(number) for number in range(99))

    def digest(files=(), checks=CHECKS, **keys):
        return prepare(next(folders), checks, FILES | dict(files), **{"environment": {"read_only": ["x"]}} | keys)[
            1
        ].digest

    assert digest() == digest({"cases/a.toml": {"message": "Done."}})
    changed = [digest({name: "- Other."}) for name in ("hidden/a", "workspace/a", "rubric.md", "rubric.vague.md")]
    changed += [digest(goal="Other."), digest(checks={"doubles": command("true")}), digest(environment={}), digest()]
    assert len(set(changed)) == len(changed)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"workspace/calc.py": MENDED}, "untouched workspace passes"),
        ({"solution/calc.py": BROKEN}, "reference solution"),
    ],
)
def test_vetting_refuses_a_task_that_tells_nothing_apart(tmp_path, files, cause):
    task, contract, examiner = prepare(tmp_path, CHECKS, FILES | files)
    with pytest.raises(UserError, match=cause):
        asyncio.run(examiner.vet(task, contract))


@pytest.mark.parametrize(
    ("check", "cause"),
    [
        ({"evaluator": "pytset"}, "unknown evaluator"),
        (named("test_calc.py", test="x"), "test: unknown key"),
        (named(), "at least 1"),
        (named("../workspace/calc.py"), "not a file in hidden/"),
        (command("true", from_start="nowhere"), "not in workspace/"),
        ({"evaluator": "no_such_module:Check"}, "cannot import"),
        ({"evaluator": "json:JSONDecoder"}, "must subclass"),
        ({"evaluator": "junit", "command": "npm test", "tests": "a"}, "REPORT"),
    ],
)
def test_a_mistaken_check_is_refused_when_frozen(tmp_path, check, cause):
    with pytest.raises(UserError, match=f"task.toml: criterion a: .*{cause}"):
        prepare(tmp_path, {"a": check})
