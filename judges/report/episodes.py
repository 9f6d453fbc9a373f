"""What the page shows of each episode, in compressed parts that a browser unpacks only when one is opened."""

import json
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from judges.checks.claims import check_claims
from judges.evidence.ledger import Ledger
from judges.evidence.records import Record
from judges.messages import closing_message, message_from_json
from judges.report.listing import Details, packed
from judges.runner.items import Terms
from judges.runner.results import Run
from judges.runner.tables import NO_TRUTH, Episode, Row, Step
from judges.sandbox import diff, load_snapshot

PART_SIZE = 1_000_000
"""Characters before compression. A part ends with the item that passes it."""
VERDICT_FIELDS = ("value", "status", "reason", "feedback", "criteria", "raw", "checkpoint", "after", "models")


class Part:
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
    for episode in run.tables.episodes.values():
        by_item[episode.item.key].append(episode)
    details = Details()
    parts = details.parts
    with run.open() as ledger:
        reader = _Reader(run, ledger)
        for episodes in by_item.values():
            if reader.part.size > PART_SIZE:
                parts.append(reader.part.pack())
                reader.part = Part()
            item = reader.item(episodes)
            place = f"{len(parts)}.{reader.part.add(item)}"
            for id, work in item["checkpoints"].items():
                details.places[id] = place
                details.claims[id] = ";".join(sorted({claim[0] for claim in work["claims"]})) or "none found"
        parts.append(reader.part.pack())
    return details


class _Reader:
    def __init__(self, run: Run, ledger: Ledger) -> None:
        self.tables, self.ledger, self.part = run.tables, ledger, Part()
        # Items come task by task, so small caches serve.
        self.terms = lru_cache(2)(lambda task: Terms.from_record(ledger.record(f"contract:{task}")))
        self.snapshot = lru_cache(4)(lambda digest: load_snapshot(digest, ledger))
        self.diff = lru_cache(32)(lambda start, work: diff(self.snapshot(start), self.snapshot(work), ledger))
        self.blob = lru_cache(64)(ledger.get_json)

    def item(self, episodes: list[Episode]) -> Row:
        item, first = episodes[0].item, episodes[0].first
        terms = self.terms(item.task)
        verdicts = [self.verdict(episode, step) for episode in episodes for step in episode.verdicts]
        verdicts += [
            logged | {"judge": logged["judge"] + item.agent, "value": logged["verdict"], "checkpoint": first}
            for logged in item.verdicts
        ]
        ids = [first, *(verdict.get(name) for verdict in verdicts for name in ("checkpoint", "after"))]
        brief = terms.briefs.get("specific") or next(iter(terms.briefs.values()))
        return {
            "brief": self.part.add(brief.render()),
            "criteria": self.part.add({line.id: line.text for line in brief.rubric.items}),
            "checkpoints": {id: self.checkpoint(id, terms) for id in dict.fromkeys(ids) if id},
            "verdicts": verdicts,
        }

    def checkpoint(self, id: str, terms: Terms) -> Row:
        body, truth = self.tables.checkpoints[id], self.tables.truths.get(id, NO_TRUTH)
        messages = self.blob(body["transcript"])
        transcript = tuple(map(message_from_json, messages))
        observed = terms.contract and body["snapshot"]
        return {
            "claim": self.part.add(closing_message(transcript)),
            "claims": [[claim.status, claim.text, claim.reason] for claim in check_claims(transcript)],
            "transcript": [self.message(message) for message in messages],
            "ending": body["ending"],
            "diff": self.part.add(self.diff(terms.contract.workspace, observed))
            if terms.contract and observed
            else None,
            "truth": truth["value"],
            "checks": self.part.add(self.blob(truth["details"])["criteria"]) if "details" in truth else None,
        }

    def message(self, message: Row, **more: Any) -> int:
        """Identities and a provider's own blocks are left out, so that equal messages are stored once."""
        shown: Row = {
            name: message[name] for name in ("role", "text", "name", "exit_code", "is_error") if name in message
        }
        if calls := message.get("calls"):
            shown["calls"] = [[call["name"], call["malformed"] or call["arguments"]] for call in calls]
        return self.part.add(shown | {"observed": bool(message.get("observation"))} | more)

    def verdict(self, episode: Episode, step: Step) -> Row:
        body, meter = step.body, step.body["meter"]
        records = [self.ledger.record(id) for id in self.ledger.record(step.id).refs[1:]]
        usage = meter["usage"]
        return {name: body[name] for name in VERDICT_FIELDS if body[name]} | {
            "judge": episode.arm.judge + episode.item.agent,
            "episode": episode.id,
            "round": body["round"],
            "tokens": f"{'~' * usage['estimated']}{usage['input'] + usage['output']:,}",
            "tools": meter["tool_calls"],
            "saw": list(self.exchange(records)),
        }

    def exchange(self, records: list[Record]) -> Iterator[int]:
        """All that a judge's models were sent and replied, and the commands that it ran without showing a model."""
        own = {record.id for record in records}
        sent = {message.get("observation") for record in records for message in record.body.get("messages", ())}
        for record in records:
            body = record.body
            if record.kind == "tool_call" and record.id not in sent:
                yield self.message(body["result"], ran=[body["call"]["name"], body["call"]["arguments"]])
            if record.kind != "model_call":
                continue
            if body["after"] not in own:
                yield self.part.add({"role": "system", "model": body["model"]} | self.blob(body["preamble"]))
                if body["after"]:
                    yield self.part.add({"role": "note", "text": "Then the agent's whole conversation so far, and:"})
            yield from map(self.message, body["messages"])
            if "reply" in body:
                yield self.message(body["reply"])
            else:
                yield self.part.add({"role": "note", "text": f"The call failed ({body['error']}): {body['cause']}"})
