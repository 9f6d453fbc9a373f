"""From a criterion to its contract, observations and verdicts, and from a record to its bytes."""

import difflib
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from judges.digests import digest_bytes
from judges.errors import UserError
from judges.evidence.ledger import Ledger, LedgerError
from judges.evidence.records import Record
from judges.evidence.verification import open_run
from judges.messages import message_from_json, message_to_json

if TYPE_CHECKING:
    from judges.models.base import Request

Data = dict[str, Any]


def seen_by(ledger: Ledger, model_call_id: str) -> "Request":
    """Exactly what a model was sent: the system prompt, the tools, the schema and every message."""
    from judges.models.base import Request, ToolSpec

    call = record = ledger.record(model_call_id)
    if call.kind != "model_call":
        raise UserError(f"record {model_call_id} is a {call.kind}, not a model call")
    pieces, visited = [call.body["messages"]], {call.id}
    while record.kind == "model_call" and record.body["after"]:
        record = ledger.record(record.body["after"])
        if record.id in visited:
            raise LedgerError(f"{ledger.path}: record {record.id} follows itself; run `judges verify`")
        visited.add(record.id)
        if record.kind == "checkpoint":
            pieces.append(ledger.get_json(record.body["transcript"]))
        else:
            pieces.append(record.body["messages"] + ([record.body["reply"]] if "reply" in record.body else []))
    preamble = ledger.get_json(call.body["preamble"])
    messages = tuple(message_from_json(message) for piece in reversed(pieces) for message in piece)
    tools = tuple(ToolSpec(**tool) for tool in preamble["tools"])
    return Request(preamble["system"], messages, tools, preamble["schema"])


def trace(folder: str | Path, name: str, criterion: str | None = None) -> Data | bytes:
    """What lies behind a task, a record's id or a blob's digest. A blob is given as its bytes."""
    with open_run(folder) as ledger:
        if _exists(ledger, "records", "id", f"contract:{name}"):
            return _task(ledger, ledger.record(f"contract:{name}"), criterion)
        if criterion is None and _exists(ledger, "records", "id", name):
            return _record(ledger, ledger.record(name))
        if criterion is None and _exists(ledger, "blobs", "digest", name):
            if digest_bytes(data := ledger.get(name)) != name:
                raise LedgerError(f"{ledger.path}: the bytes with digest {name} were altered; run `judges verify`")
            return data
        tasks = [record.body["task"] for record in ledger.records("contract")]
        near = ", ".join(difflib.get_close_matches(name, tasks, 5, cutoff=0))
        raise UserError(f"{folder}: has no task{'' if criterion else ', record or blob'} {name!r}; tasks: {near}")


def _exists(ledger: Ledger, table: str, column: str, value: str) -> bool:
    return bool(ledger.query(f"SELECT 1 FROM {table} WHERE {column} = ?", (value,)).fetchone())


def _record(ledger: Ledger, record: Record) -> Data:
    data: Data = {"nature": record.nature} | asdict(record)
    if record.kind == "open":
        data["records"] = {each.id: each.kind for each in ledger.records(attempt=record.id) if each.nature != "plan"}
    if record.kind == "model_call":
        request = seen_by(ledger, record.id)
        data["sent"] = asdict(request) | {"messages": [message_to_json(message) for message in request.messages]}
        del data["sent"]["origin"]
    if record.kind == "checkpoint" and record.body["snapshot"]:
        from judges.sandbox import load_snapshot

        entries = load_snapshot(record.body["snapshot"], ledger).entries
        data["files"] = {path: entry.content for path, entry in entries.items() if entry.kind == "file"}
    return data


def _task(ledger: Ledger, contract: Record, criterion: str | None) -> Data:
    terms = contract.body["contract"] or {"criteria": []}
    criteria = [each | {"version": terms["versions"][each["id"]]} for each in terms["criteria"]]
    if criterion is not None:
        known = [each["id"] for each in criteria]
        if criterion not in known:
            task = contract.body["task"]
            raise UserError(f"task {task} has no criterion {criterion!r}; it has {', '.join(known) or 'none'}")
        criteria = [criteria[known.index(criterion)]]
    about = {"record": contract.id, "digest": contract.contract, "hidden": terms.get("hidden")}
    return {
        "task": contract.body["task"],
        "contract": about | {name: contract.body[name] for name in ("revision", "supersedes")},
        "criteria": criteria,
        "checkpoints": _checkpoints(ledger, contract, criterion),
    }


def _checkpoints(ledger: Ledger, contract: Record, criterion: str | None) -> list[Data]:
    items = {item.id: item.body["name"] for item in ledger.records("item") if item.refs[0] == contract.id}
    attempts = [opening for opening in ledger.records("open") if opening.body["item"] in items]
    latest = {opening.key: opening.id for opening in attempts}
    checkpoints: dict[str, Data] = {}
    for opening in attempts:
        superseded = latest[opening.key] != opening.id
        for record in ledger.records(("checkpoint", "verdict"), attempt=opening.id):
            if record.kind == "verdict":
                verdict = _verdict(record, criterion) | {"superseded": superseded}
                checkpoints[record.body["checkpoint"]]["verdicts"].append(verdict)
                continue
            truth = ledger.latest("truth", record.id)
            checkpoints[record.id] = {
                "record": record.id,
                "item": items[opening.body["item"]],
                "under": opening.body["judge"],
                "superseded": superseded,
                "truth": truth and {"record": truth.id, "nature": truth.nature, "value": truth.body["value"]},
                "checks": list(_checks(ledger, truth, criterion)),
                "verdicts": [],
            }
    return list(checkpoints.values())


def _checks(ledger: Ledger, truth: Record | None, criterion: str | None) -> Iterator[Data]:
    if truth and "details" in truth.body:
        for name, result in ledger.get_json(truth.body["details"])["criteria"].items():
            if criterion in (None, name):
                yield {"criterion": name} | result


def _verdict(record: Record, criterion: str | None) -> Data:
    body = {name: record.body[name] for name in ("value", "status", "reason", "round", "models", "context")}
    lines = [line for line in record.body["criteria"] if criterion in (None, line["id"])]
    return {"record": record.id, "judge": record.producer} | body | {"criteria": lines, "rests_on": record.refs[1:]}
