"""What the page shows of each episode, in compressed chunks that a browser unpacks only when one is opened."""

import json
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from judges.checks.claims import check_claims
from judges.experiment.frozen import FrozenTask
from judges.ledger.bodies import Body, ContractBody, ModelCallBody, ToolCallBody, VerdictBody
from judges.ledger.records import Record, to_json
from judges.ledger.storage import Ledger
from judges.messages import AssistantMessage, Message, ToolResult, closing_message
from judges.report.listing import Details, packed
from judges.results.rows import Played, Row
from judges.results.run import Run
from judges.snapshots import diff, load_snapshot

CHUNK_SIZE = 1_000_000
"""Characters before compression. A chunk ends with the item that passes it."""
VERDICT_FIELDS = ("value", "status", "reason", "feedback", "criteria", "raw", "checkpoint", "after", "models")


class Chunk:
    """A JSON list in which each distinct value stands once, and others name it by its position."""

    def __init__(self) -> None:
        self.positions: dict[str, int] = {}
        self.size = 0

    def add(self, value: Any) -> int:
        text = json.dumps(value, separators=(",", ":"))
        if text not in self.positions:
            self.positions[text] = len(self.positions)
            self.size += len(text)
        return self.positions[text]

    def pack(self) -> str:
        return packed(f"[{','.join(self.positions)}]")


def details_of(run: Run) -> Details:
    by_item = defaultdict(list)
    for episode in run.tables.episodes:
        by_item[episode.item.key].append(episode)
    details = Details()
    chunks = details.chunks
    with run.open() as ledger:
        reader = _Reader(run, ledger)
        for episodes in by_item.values():
            if reader.chunk.size > CHUNK_SIZE:
                chunks.append(reader.chunk.pack())
                reader.chunk = Chunk()
            item = reader.item(episodes)
            location = f"{len(chunks)}.{reader.chunk.add(item)}"
            for id, work in item["checkpoints"].items():
                details.locations[id] = location
                details.claims[id] = ";".join(sorted({claim[0] for claim in work["claims"]})) or "none found"
        chunks.append(reader.chunk.pack())
    return details


class _Reader:
    def __init__(self, run: Run, ledger: Ledger) -> None:
        self.tables, self.ledger, self.chunk = run.tables, ledger, Chunk()
        # Items come task by task, so small caches serve.
        self.task = lru_cache(2)(lambda task: FrozenTask.from_record(ledger.record(f"contract:{task}", ContractBody)))
        self.snapshot = lru_cache(4)(lambda digest: load_snapshot(digest, ledger))
        self.diff = lru_cache(32)(lambda start, work: diff(self.snapshot(start), self.snapshot(work), ledger))
        self.blob = lru_cache(64)(ledger.get_json)

    def item(self, episodes: list[Played]) -> Row:
        item, first = episodes[0].item, episodes[0].first
        task = self.task(item.task)
        verdicts = [self.verdict(episode, record) for episode in episodes for record in episode.verdicts]
        verdicts += [
            to_json(logged) | {"judge": logged.judge + item.agent, "value": logged.verdict, "checkpoint": first}
            for logged in item.verdicts
        ]
        ids = [first, *(verdict.get(name) for verdict in verdicts for name in ("checkpoint", "after"))]
        brief = task.briefs.get("specific") or next(iter(task.briefs.values()))
        return {
            "brief": self.chunk.add(brief.render()),
            "criteria": self.chunk.add({line.id: line.text for line in brief.rubric.items}),
            "checkpoints": {id: self.checkpoint(id, task) for id in dict.fromkeys(ids) if id},
            "verdicts": verdicts,
        }

    def checkpoint(self, id: str, task: FrozenTask) -> Row:
        data, truth = self.tables.checkpoints[id], self.tables.truth(id)
        transcript = self.ledger.get_transcript(data.transcript)
        changes = self.diff(task.contract.workspace, data.snapshot) if task.contract and data.snapshot else None
        return {
            "claim": self.chunk.add(closing_message(transcript)),
            "claims": [[claim.status, claim.text, claim.reason] for claim in check_claims(transcript)],
            "transcript": [self.message(message) for message in transcript],
            "ending": data.ending,
            "diff": None if changes is None else self.chunk.add(changes),
            "truth": truth.value,
            "checks": self.chunk.add(self.blob(truth.details)["criteria"]) if truth.details else None,
        }

    def message(self, message: Message, **more: Any) -> int:
        """Identities and a provider's own blocks are left out, so that equal messages are stored once."""
        shown: Row = {"role": "user", "text": message.text, "observed": False}
        if isinstance(message, ToolResult):
            shown |= {"role": "tool", "name": message.name, "exit_code": message.exit_code}
            shown |= {"is_error": message.is_error, "observed": bool(message.observation)}
        elif isinstance(message, AssistantMessage):
            shown["role"] = "assistant"
            if message.calls:
                shown["calls"] = [[call.name, call.malformed or call.arguments] for call in message.calls]
        return self.chunk.add(shown | more)

    def verdict(self, episode: Played, record: Record[VerdictBody]) -> Row:
        meter = record.data.meter
        return {name: value for name, value in to_json(record.data).items() if name in VERDICT_FIELDS and value} | {
            "judge": episode.arm.judge + episode.item.agent,
            "episode": episode.id,
            "round": record.data.round,
            "tokens": f"{'~' * meter.usage.estimated}{meter.usage.total:,}",
            "tools": meter.tool_calls,
            "saw": list(self.exchange([self.ledger.record(id) for id in record.refs[1:]])),
        }

    def exchange(self, records: list[Record[Body]]) -> Iterator[int]:
        """All that a judge's models were sent and replied, and the commands that it ran without showing a model."""
        own = {record.id for record in records}
        sent = {record.id: record.data.messages for record in records if isinstance(record.data, ModelCallBody)}
        shown = {each.observation for messages in sent.values() for each in messages if isinstance(each, ToolResult)}
        for record in records:
            data = record.data
            if isinstance(data, ToolCallBody) and record.id not in shown:
                yield self.message(data.result, ran=[data.call.name, data.call.arguments])
            if not isinstance(data, ModelCallBody):
                continue
            if data.after not in own:
                yield self.chunk.add({"role": "system", "model": data.model} | self.blob(data.preamble))
                if data.after:
                    yield self.chunk.add({"role": "note", "text": "Then the agent's whole conversation so far, and:"})
            yield from map(self.message, sent[record.id])
            if data.reply:
                yield self.message(data.reply)
            else:
                yield self.chunk.add({"role": "note", "text": f"The call failed ({data.error}): {data.cause}"})
