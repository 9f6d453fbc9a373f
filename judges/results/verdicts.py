"""A stored verdict, with all that its judge was sent and said."""

from dataclasses import dataclass, field
from typing import Self

from judges.ledger.bodies import CheckpointBody, GradedLine, ModelCallBody, ToolCallBody, VerdictBody
from judges.ledger.storage import Ledger, LedgerError
from judges.messages import AssistantMessage, ToolCall, ToolResult, Transcript
from judges.models.base import Request, ToolSpec


@dataclass(frozen=True)
class StoredCall:
    """One call to a model."""

    model: str
    sent: Request
    """The system prompt, the tools, the schema and every message."""
    reply: AssistantMessage | None
    """None if the call failed."""
    failure: str = ""


@dataclass(frozen=True)
class StoredVerdict:
    """What a judge decided, and how it got there."""

    id: str
    judge: str
    checkpoint: str
    value: str
    status: str
    reason: str
    feedback: str = field(repr=False)
    criteria: tuple[GradedLine, ...] = field(repr=False)
    calls: tuple[StoredCall, ...] = field(repr=False)
    """Its calls to models, in order. The last one's `sent` holds that whole conversation."""
    commands: tuple[tuple[ToolCall, ToolResult], ...] = field(repr=False)
    """What it ran on its copy of the work."""

    @classmethod
    def read(cls, ledger: Ledger, id: str) -> Self:
        record = ledger.record(id, VerdictBody)
        calls, commands = [], []
        for step in map(ledger.record, record.refs[1:]):
            if isinstance(data := step.data, ModelCallBody):
                calls.append(StoredCall(data.model, seen_by(ledger, step.id), data.reply, data.cause))
            elif isinstance(data, ToolCallBody):
                commands.append((data.call, data.result))
        verdict = record.data
        said = verdict.value, verdict.status, verdict.reason, verdict.feedback, verdict.criteria
        return cls(id, record.producer, verdict.checkpoint, *said, tuple(calls), tuple(commands))


def seen_by(ledger: Ledger, model_call_id: str) -> Request:
    """Exactly what a model was sent: the system prompt, the tools, the schema and every message."""
    call = ledger.record(model_call_id, ModelCallBody).data
    pieces: list[Transcript] = [call.messages]
    visited, earlier = {model_call_id}, call.after
    while earlier:
        if earlier in visited:
            raise LedgerError(f"{ledger.path}: record {earlier} follows itself; run `judges verify`")
        visited.add(earlier)
        if isinstance(data := ledger.record(earlier).data, CheckpointBody):
            pieces.append(ledger.get_transcript(data.transcript))
            break
        data = ledger.record(earlier, ModelCallBody).data
        pieces.append((*data.messages, data.reply) if data.reply else data.messages)
        earlier = data.after
    preamble = ledger.get_json(call.preamble)
    tools = tuple(ToolSpec(**tool) for tool in preamble["tools"])
    messages = tuple(message for piece in reversed(pieces) for message in piece)
    return Request(preamble["system"], messages, tools, preamble["schema"])
