"""The transcript and workspace at the moment the agent stops."""

from dataclasses import dataclass, replace
from typing import Self

from judges.ledger.bodies import CheckpointBody, MessageBody
from judges.ledger.records import Assertion, Observation, Record
from judges.ledger.storage import Ledger
from judges.loop import TurnEnding
from judges.messages import Transcript, closing_message
from judges.recording.attempt import Attempt, Meter
from judges.snapshots import Snapshot, load_snapshot


@dataclass(frozen=True)
class Checkpoint:
    key: str
    """Which step of the experiment made it."""
    transcript: Transcript
    snapshot: Snapshot | None
    """None for an imported log."""
    ending: TurnEnding = "end"
    background: tuple[str, ...] = ()
    charged: int = 0
    conversation: str = ""
    """The model conversation that wrote it, if one did."""
    id: str = ""
    session: str | None = None
    """The blob of the session files, if a program wrote it."""

    def record(self, attempt: Attempt, meter: Meter, author: str) -> Self:
        transcript = attempt.ledger.put_transcript(self.transcript)
        snapshot = self.snapshot.digest if self.snapshot else None
        data = CheckpointBody(
            transcript,
            snapshot,
            self.ending,
            self.background,
            self.charged,
            self.conversation,
            meter.total(),
            self.session,
        )
        id = attempt.write(
            Observation if snapshot else Assertion,  # Nobody saw an imported log happen.
            data,
            key=self.key,
            refs=tuple(meter.records),
            blobs=(transcript, self.session) if self.session else (transcript,),
            snapshots=(snapshot,) if snapshot else (),
        )
        attempt.write(Assertion, MessageBody(closing_message(self.transcript)), producer=author, refs=(id,))
        return replace(self, id=id)

    @classmethod
    def load(cls, record: Record[CheckpointBody], ledger: Ledger) -> Self:
        data = record.data
        snapshot = load_snapshot(data.snapshot, ledger) if data.snapshot else None
        rest = data.ending, data.background, data.charged, data.conversation, record.id, data.session
        return cls(record.key, ledger.get_transcript(data.transcript), snapshot, *rest)
