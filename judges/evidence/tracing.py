"""From a criterion to its contract, observations and verdicts, and from a record to its bytes."""

import difflib
from collections.abc import Iterator
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from judges.digests import digest_bytes
from judges.errors import UserError
from judges.evidence.verification import open_run
from judges.experiment.frozen import FrozenTask
from judges.ledger.bodies import (
    Body,
    CheckpointBody,
    ContractBody,
    Item,
    ModelCallBody,
    OpenBody,
    TruthBody,
    VerdictBody,
)
from judges.ledger.records import Record, to_json
from judges.ledger.storage import Ledger, LedgerError
from judges.messages import message_to_json
from judges.results.episodes import Attempts
from judges.results.verdicts import seen_by
from judges.snapshots import load_snapshot

Data = dict[str, Any]


def trace(folder: str | Path, name: str, criterion: str | None = None) -> Data | bytes:
    """What lies behind a task, a record's id or a blob's digest. A blob is given as its bytes."""
    with open_run(folder) as ledger:
        if _has_record(ledger, f"contract:{name}"):
            return _task(ledger, ledger.record(f"contract:{name}", ContractBody), criterion)
        if criterion is None and _has_record(ledger, name):
            return _record(ledger, ledger.record(name))
        if criterion is None and ledger.has(name):
            if digest_bytes(data := ledger.get(name)) != name:
                raise LedgerError(f"{ledger.path}: the bytes with digest {name} were altered; run `judges verify`")
            return data
        tasks = [record.data.task for record in ledger.records(ContractBody)]
        near = ", ".join(difflib.get_close_matches(name, tasks, 5, cutoff=0))
        raise UserError(f"{folder}: has no task{'' if criterion else ', record or blob'} {name!r}; tasks: {near}")


def _has_record(ledger: Ledger, id: str) -> bool:
    return bool(ledger.query("SELECT 1 FROM records WHERE id = ?", (id,)).fetchone())


def _record(ledger: Ledger, record: Record[Body]) -> Data:
    envelope = {
        each.name: getattr(record, each.name) for each in fields(record) if each.name not in ("data", "position")
    }
    data: Data = {
        "nature": record.nature,
        "id": record.id,
        "kind": record.kind,
        "body": to_json(record.data),
    } | envelope
    if isinstance(record.data, OpenBody):
        data["records"] = {each.id: each.kind for each in ledger.records(attempt=record.id) if each.nature != "plan"}
    if isinstance(record.data, ModelCallBody):
        request = seen_by(ledger, record.id)
        data["sent"] = asdict(request) | {"messages": [message_to_json(message) for message in request.messages]}
        del data["sent"]["origin"]
    if isinstance(record.data, CheckpointBody) and record.data.snapshot:
        entries = load_snapshot(record.data.snapshot, ledger).entries
        data["files"] = {path: entry.content for path, entry in entries.items() if entry.kind == "file"}
    return data


def _task(ledger: Ledger, record: Record[ContractBody], criterion: str | None) -> Data:
    task = FrozenTask.from_record(record)
    contract, criteria = task.contract, {}
    if contract:
        criteria = {c.id: c.model_dump(mode="json") | {"version": contract.versions[c.id]} for c in contract.criteria}
    if criterion is not None and criterion not in criteria:
        raise UserError(f"task {task.name} has no criterion {criterion!r}; it has {', '.join(criteria) or 'none'}")
    about = {"record": task.id, "digest": task.digest, "hidden": contract.hidden if contract else None}
    return {
        "task": task.name,
        "contract": about | {"revision": task.revision, "supersedes": task.supersedes},
        "criteria": [each for name, each in criteria.items() if criterion in (None, name)],
        "checkpoints": _checkpoints(ledger, task, criterion),
    }


def _checkpoints(ledger: Ledger, task: FrozenTask, criterion: str | None) -> list[Data]:
    items = {item.id: item.data.name for item in ledger.records(Item) if item.refs[0] == task.id}
    checkpoints: dict[str, Data] = {}
    for key in dict.fromkeys(opening.key for opening in ledger.records(OpenBody) if opening.data.item in items):
        attempts = Attempts.at(key, ledger)
        for attempt in attempts.all:
            superseded = attempt is not attempts.latest
            for record in attempt.checkpoints:
                truth = ledger.latest(TruthBody, record.id)
                checkpoints[record.id] = {
                    "record": record.id,
                    "item": items[attempt.opening.data.item],
                    "under": attempt.opening.data.judge,
                    "superseded": superseded,
                    "truth": truth and {"record": truth.id, "nature": truth.nature, "value": truth.data.value},
                    "checks": list(_checks(ledger, truth, criterion)),
                    "verdicts": [],
                }
            for verdict in attempt.verdicts:
                traced = _verdict(verdict, criterion) | {"superseded": superseded}
                checkpoints[verdict.data.checkpoint]["verdicts"].append(traced)
    return list(checkpoints.values())


def _checks(ledger: Ledger, truth: Record[TruthBody] | None, criterion: str | None) -> Iterator[Data]:
    if truth and truth.data.details:
        for name, result in ledger.get_json(truth.data.details)["criteria"].items():
            if criterion in (None, name):
                yield {"criterion": name} | result


def _verdict(record: Record[VerdictBody], criterion: str | None) -> Data:
    verdict = record.data
    return {
        "record": record.id,
        "judge": record.producer,
        "value": verdict.value,
        "status": verdict.status,
        "reason": verdict.reason,
        "round": verdict.round,
        "models": list(verdict.models),
        "context": verdict.context,
        "criteria": [to_json(line) for line in verdict.criteria if criterion in (None, line.id)],
        "rests_on": record.refs[1:],
    }
