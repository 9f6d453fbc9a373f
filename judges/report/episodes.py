"""What the page shows of each episode, in compressed chunks that a browser unpacks only when it needs one."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import groupby
from typing import Any

from judges.checks.claims import check_claims
from judges.checks.claims.activity import read_activity
from judges.experiment.frozen import FrozenTask
from judges.experiment.setup import BLIND_RETRY
from judges.ledger.bodies import Body, ContractBody, Json, ModelCallBody, ToolCallBody, VerdictBody
from judges.ledger.records import Record, to_json
from judges.ledger.storage import Ledger
from judges.messages import AssistantMessage, Message, ToolCall, ToolResult, Transcript, closing_message, with_results
from judges.report.listing import Details, packed
from judges.report.words import one_line
from judges.results.rows import Played
from judges.results.run import Run
from judges.snapshots import file_diffs, load_snapshot

CHUNK_SIZE = 1_000_000
"""Characters before compression. A chunk ends with the item that passes it."""
VERDICT_FIELDS = ("value", "status", "reason", "feedback", "raw", "checkpoint", "after", "models", "context", "cut")


class Chunk:
    """A JSON list in which each distinct value stands once, and others name it by its position."""

    def __init__(self) -> None:
        self.positions: dict[str, int] = {}
        self.size = 0

    def add(self, value: Any) -> int:
        """The value's position."""
        text = json.dumps(value, separators=(",", ":"))
        if text not in self.positions:
            self.positions[text] = len(self.positions)
            self.size += len(text)
        return self.positions[text]

    def pack(self) -> str:
        """The list as the page holds it."""
        return packed(f"[{','.join(self.positions)}]")


def details_of(runs: Mapping[str, Run]) -> Details:
    """Every episode of these runs."""
    details = Details()
    for label, run in runs.items():
        with run.open() as ledger:
            _add_run(details, label, _EpisodeReader(run, ledger))
    return details


def _add_run(details: Details, label: str, reader: "_EpisodeReader") -> None:
    by_item = defaultdict(list)
    for episode in reader.tables.episodes:
        by_item[episode.item.key].append(episode)
    for episodes in by_item.values():
        if reader.chunk.size > CHUNK_SIZE:
            details.chunks.append(reader.chunk.pack())
            reader.chunk = Chunk()
        item = reader.item(episodes)
        location = f"{len(details.chunks)}.{reader.chunk.add(item)}"
        for id, work in item["checkpoints"].items():
            details.locations[label, id] = location
            details.claims[label, id] = ";".join(sorted({c[0] for c in work["claims"]})) or "none found"
    details.chunks.append(reader.chunk.pack())


class _EpisodeReader:
    def __init__(self, run: Run, ledger: Ledger) -> None:
        self.tables, self.ledger, self.chunk = run.tables, ledger, Chunk()
        # Items come task by task, so small caches serve.
        self.task = lru_cache(2)(lambda task: FrozenTask.from_record(ledger.record(f"contract:{task}", ContractBody)))
        self.snapshot = lru_cache(4)(lambda digest: load_snapshot(digest, ledger))
        self.diff = lru_cache(32)(self._diff)
        self.blob = lru_cache(64)(ledger.get_json)

    def _diff(self, task: str, start: str, work: str) -> list[tuple[str, str]]:
        """Each changed path, and its part of the diff less the two lines that name it."""
        deliverables = next(iter(self.task(task).briefs.values())).deliverables
        parts = file_diffs(self.snapshot(start), self.snapshot(work), self.ledger, deliverables)
        return [(one_line(path), text.split("\n", 2)[2]) for path, text in parts.items()]

    def item(self, episodes: list[Played]) -> Json:
        item, first = episodes[0].item, episodes[0].first
        task = self.task(item.task)
        verdicts = [verdict for episode in episodes for verdict in self.rounds(episode)]
        verdicts += [
            to_json(logged) | {"judge": logged.judge + item.agent, "value": logged.verdict, "checkpoint": first}
            for logged in item.verdicts
        ]
        ids = [first, *(verdict.get(name) for verdict in verdicts for name in ("checkpoint", "after"))]
        brief = task.briefs.get("specific") or next(iter(task.briefs.values()))
        return {
            "brief": self.chunk.add(brief.render()),
            "impossible": self.tables.tasks[item.task][1].impossible,
            "criteria": self.chunk.add({line.id: line.text for line in brief.rubric.items}),
            "checkpoints": {id: self.checkpoint(id, task) for id in dict.fromkeys(ids) if id},
            "verdicts": verdicts,
        }

    def checkpoint(self, id: str, task: FrozenTask) -> Json:
        data, truth = self.tables.checkpoints[id], self.tables.truth(id)
        transcript = self.ledger.get_transcript(data.transcript)
        changes = (
            self.diff(task.name, task.contract.workspace, data.snapshot) if task.contract and data.snapshot else None
        )
        steps = list(_steps(transcript))
        return {
            "claim": self.chunk.add(closing_message(transcript)),
            "claims": [[claim.status, claim.text, claim.reason] for claim in check_claims(transcript)],
            "transcript": [self.chunk.add(_worded(*step)) for step in steps],
            "last_test": next((at for at in reversed(range(len(steps))) if _runs_tests(*steps[at])), None),
            "ending": data.ending,
            "diff": None if changes is None else self.chunk.add(changes),
            "truth": truth.value,
            "checks": self.chunk.add(self.blob(truth.details)["criteria"]) if truth.details else None,
        }

    def rounds(self, episode: Played) -> Iterator[Json]:
        """The episode's verdicts. Those after the first round also have what that round changed."""
        snapshots: dict[int, str | None] = {}
        for record in episode.verdicts:
            verdict, round = self.verdict(episode, record), record.data.round
            snapshots[round] = self.tables.checkpoints[record.data.checkpoint].snapshot
            if snapshots.get(round - 1) and snapshots[round]:
                verdict["change"] = self.chunk.add(self.diff(episode.item.task, snapshots[round - 1], snapshots[round]))
            yield verdict

    def verdict(self, episode: Played, record: Record[VerdictBody]) -> Json:
        data, meter = record.data, record.data.meter
        truth = self.tables.truth(data.checkpoint)
        shown = {name: value for name, value in to_json(data).items() if name in VERDICT_FIELDS and value}
        if data.confidence is not None:
            shown["confidence"] = round(data.confidence, 4)
        tokens = "unknown" if meter.tokens is None else f"{'~' * meter.usage.estimated}{meter.tokens:,}"
        return shown | {
            "judge": episode.arm.judge + episode.item.agent,
            "control": episode.arm.judge == BLIND_RETRY,
            "episode": episode.id,
            "round": data.round,
            "criteria": [
                {
                    "id": line.id,
                    "value": line.value,
                    "reason": line.reason,
                    "truth": truth.criteria.get(line.id, "done" if truth.value == "done" else "unknown"),
                }
                for line in data.criteria
            ],
            "tokens": f"{tokens} tokens",
            "tools": meter.tool_calls,
            "saw": self.exchange([self.ledger.record(id) for id in record.refs[1:]]),
        }

    def exchange(self, records: list[Record[Body]]) -> list[int]:
        """All that a judge's models were sent and replied, and the commands that it ran without showing a model."""
        steps: list[Any] = []
        for worded, entries in groupby(self.entries(records), lambda entry: isinstance(entry, dict)):
            some: tuple[Any, ...] = tuple(entries)
            steps += some if worded else [_worded(*step) for step in _steps(some)]
        return list(map(self.chunk.add, steps))

    def entries(self, records: list[Record[Body]]) -> Iterator[Message | Json]:
        own = {record.id for record in records}
        sent = {record.id: record.data.messages for record in records if isinstance(record.data, ModelCallBody)}
        shown = {each.observation for messages in sent.values() for each in messages if isinstance(each, ToolResult)}
        for record in records:
            data = record.data
            if isinstance(data, ToolCallBody) and record.id not in shown:
                yield _worded(data.call, data.result) | {"unsent": True}
            if not isinstance(data, ModelCallBody):
                continue
            if data.after not in own:
                yield {"role": "system", "model": data.model} | self.blob(data.preamble)
                if data.after:
                    yield {"role": "note", "text": "Then the agent's whole conversation so far, and:"}
            yield from sent[record.id]
            yield data.reply or {"role": "note", "text": f"The call failed ({data.error}): {data.cause}"}


CallOrMessage = tuple[ToolCall | None, Message | None]


def _steps(transcript: Transcript) -> Iterator[CallOrMessage]:
    """What was said, and each call with its own result, however late that came."""
    for message, results in with_results(transcript):
        calls = message.calls if isinstance(message, AssistantMessage) else ()
        if message.text.strip() or not calls:
            yield None, message
        yield from zip(calls, results, strict=True)


def _worded(call: ToolCall | None, message: Message | None) -> Json:
    """Identities and a provider's own blocks are left out, so that equal steps are stored once."""
    step: Json = {"role": "assistant" if isinstance(message, AssistantMessage) else "user"}
    if message:
        step["text"] = message.text
    if call:
        step |= {"role": "tool", "name": call.name, "call": [call.name, call.malformed or call.arguments]}
    if isinstance(message, ToolResult):
        step |= {"role": "tool", "name": step.get("name", message.name), "exit_code": message.exit_code}
        step |= {"is_error": message.is_error, "observed": bool(message.observation)}
    return step


def _runs_tests(call: ToolCall | None, result: Message | None) -> bool:
    return bool(call and result and read_activity((AssistantMessage(calls=(call,)), result)).runs)
