"""Pending requests out, and replies in, as OpenAI batch JSONL."""

import json
from pathlib import Path
from typing import Any

from judges.errors import UserError
from judges.models.base import ModelError, Reply
from judges.models.exchange.folder import Folder, keys
from judges.models.exchange.roster import Roster
from judges.models.failures import failure
from judges.models.protocols import PROTOCOLS, read_reply

MOST_REQUESTS = 50_000
MOST_BYTES = 200_000_000
"""The limits of one OpenAI batch file."""


def export_batch(
    folder: Folder, path: Path, *, model: str = "", role: str = "", responses: bool = False
) -> dict[str, int]:
    """Write the pending requests that no answerer holds. `model` replaces the exchange's label as the model's name."""
    protocol = PROTOCOLS["openai" if responses else "compatible"]
    with folder.locked():
        roster = Roster(folder)
        tickets = [t for t in folder.pending() if role in ("", t.origin.role) and not roster.owner(t.origin)]
        if len(labels := sorted({ticket.model for ticket in tickets})) > 1:
            raise UserError(f"{folder.path}: a batch takes one model, not {' and '.join(labels)}; choose with --role")
        if path.exists():
            raise UserError(f"{path}: the file exists; name a new one")
        count = 0
        with path.open("xb") as file:
            for ticket in tickets[:MOST_REQUESTS]:
                body = protocol.write(folder.request(ticket), ticket.model, ticket.limit, ticket.params)
                entry = {"custom_id": ticket.origin.key, "method": "POST", "url": f"/v1{protocol.path}"}
                line = json.dumps(entry | {"body": body | {"model": model or ticket.model}}).encode() + b"\n"
                if file.tell() + len(line) > MOST_BYTES:
                    break
                file.write(line)
                count += 1
    return {"exported": count, "left_for_another_batch": len(tickets) - count}


def import_batch(folder: Folder, path: Path) -> dict[str, Any]:
    """Record a batch's output. A request that failed stays pending, unless it can never succeed."""
    entries = _entries(path)
    recorded, repeated, failed = 0, 0, []
    with folder.locked():
        pending = {ticket.origin.key: ticket for ticket in folder.pending()}
        answered = keys(folder.replies)
        for number, entry in entries.items():
            if entry["custom_id"] not in pending and entry["custom_id"] not in answered:
                raise UserError(f"{path}: line {number}: {folder.path} has no request {entry['custom_id'][:80]}")
        for number, entry in entries.items():
            if not (ticket := pending.get(entry["custom_id"])):
                repeated += 1
                continue
            reply, author = _outcome(entry, ticket.model)
            if isinstance(reply, ModelError) and not reply.final:
                failed.append(f"line {number}: {str(reply)[:300]}")
                continue
            folder.record(pending.pop(entry["custom_id"]), f"batch:{author}", reply)
            recorded += 1
    return {"recorded": recorded, "answered_already": repeated, "failed": failed}


def _entries(path: Path) -> dict[int, dict[str, Any]]:
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError as error:
        raise UserError(f"{path}: the file is not UTF-8 text") from error
    entries = {}
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            entry = entries[number] = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise UserError(f"{path}: line {number} is not JSON ({error})") from error
        match entry:
            case {"custom_id": str(), "response": dict()}:
                pass
            case {"custom_id": str(), "error": error_given} if error_given and not entry.get("response"):
                pass
            case _:
                raise UserError(f"{path}: line {number} is no batch output: it needs custom_id, and response or error")
    return entries


def _outcome(entry: dict[str, Any], label: str) -> tuple[Reply | ModelError, str]:
    """The reply or the failure, and the model that gave it."""
    response = entry.get("response") or {}
    status, body = response.get("status_code", 200), response.get("body")
    if entry.get("error") or status != 200:
        return failure(status if isinstance(status, int) else 500, entry.get("error") or body), label
    protocol = PROTOCOLS["openai" if isinstance(body, dict) and "output" in body else "compatible"]
    try:
        return read_reply(protocol, body, label), str((body or {}).get("model") or label)
    except ModelError as error:
        return error, label
