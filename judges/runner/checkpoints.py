"""The transcript and workspace at the moment the agent stops."""

from dataclasses import dataclass, replace
from typing import Any, Self

from judges.evidence.ledger import Ledger
from judges.evidence.records import Assertion, Observation, Record
from judges.loop import TurnEnding
from judges.messages import Transcript, closing_message, message_from_json, message_to_json
from judges.runner.attempt import Attempt, Meter
from judges.sandbox import Snapshot, load_snapshot


@dataclass(frozen=True)
class Checkpoint:
    key: str
    """Its place in the experiment."""
    transcript: Transcript
    snapshot: Snapshot | None
    """None for an imported log."""
    ending: TurnEnding = "end"
    background: tuple[str, ...] = ()
    charged: int = 0
    conversation: str = ""
    """The model conversation that wrote it, if one did."""
    id: str = ""

    def record(self, attempt: Attempt, meter: Meter, author: str) -> Self:
        transcript = attempt.ledger.put_json([message_to_json(message) for message in self.transcript])
        snapshot = self.snapshot.digest if self.snapshot else None
        body = {name: getattr(self, name) for name in ("ending", "background", "charged", "conversation")}
        body |= {"transcript": transcript, "snapshot": snapshot, "meter": meter.to_json()}
        links: dict[str, Any] = {
            "refs": tuple(meter.records),
            "blobs": (transcript,),
            "snapshots": (snapshot,) if snapshot else (),
        }
        # Nobody saw an imported log happen.
        id = attempt.write(Observation if snapshot else Assertion, "checkpoint", body, key=self.key, **links)
        attempt.write(Assertion, "message", {"text": closing_message(self.transcript)}, producer=author, refs=(id,))
        return replace(self, id=id)

    @classmethod
    def load(cls, record: Record, ledger: Ledger) -> Self:
        body = record.body
        snapshot = load_snapshot(body["snapshot"], ledger) if body["snapshot"] else None
        rest = body["ending"], tuple(body["background"]), body["charged"], body["conversation"], record.id
        return cls(record.key, load_transcript(body["transcript"], ledger), snapshot, *rest)


def load_transcript(blob: str, ledger: Ledger) -> Transcript:
    return tuple(map(message_from_json, ledger.get_json(blob)))
