"""A conversation, in a form that belongs to no provider."""

import json
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A model's request to use a tool."""

    id: str
    name: str
    arguments: dict[str, Any]
    malformed: str | None = None
    """The raw arguments, when they were not a JSON object."""


@dataclass(frozen=True, slots=True)
class UserMessage:
    """What the user, or the harness for the user, says."""

    text: str


@dataclass(frozen=True, slots=True)
class AssistantMessage:
    """A model's reply: text, tool calls, or both."""

    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    native: dict[str, Any] | None = None
    """The provider's own blocks, such as signed reasoning, which go back to that provider unchanged."""


@dataclass(frozen=True, slots=True)
class ToolResult:
    """The answer to one tool call."""

    call_id: str
    name: str
    text: str
    """The output alone; `shown` adds how the command ended."""
    exit_code: int | None = None
    is_error: bool = False
    """The tool refused or could not do the call. A command that exits non-zero is no tool error."""
    observation: str | None = None
    """The record of what the harness saw. Imported and self-reported results have none."""
    changed: tuple[str, ...] = ()
    """The workspace paths that this call made, changed or removed, caches aside."""
    timed_out: bool = False
    """The command was stopped at its time limit."""

    @property
    def shown(self) -> str:
        """What a model reads."""
        if self.exit_code is None:
            return self.text or "(no output)"
        return f"{self.text.rstrip()}\n[exit status {self.exit_code}]".lstrip("\n")


Message = UserMessage | AssistantMessage | ToolResult
Transcript = tuple[Message, ...]
NO_RESULT = "(no result was recorded)"


def tool_call(id: str | None, name: str, arguments: Any) -> ToolCall:
    """A call whose arguments came as an object or as JSON text."""
    raw = arguments if isinstance(arguments, str) else json.dumps({} if arguments is None else arguments)
    try:
        parsed = json.loads(raw.strip() or "{}")
    except (ValueError, RecursionError):
        parsed = None
    if isinstance(parsed, dict):
        return ToolCall(id or "", name, parsed)
    return ToolCall(id or "", name, {}, malformed=raw)


def with_results(transcript: Transcript) -> list[tuple[Message, list[ToolResult | None]]]:
    """Each message with the results of its calls, in the order of the calls. A call that got none has None.

    A result belongs to the latest message with an unanswered call of its id. One with no such call stands alone.
    """
    steps: list[tuple[Message, list[ToolResult | None]]] = []
    unanswered: dict[str, list[tuple[list[ToolResult | None], int]]] = {}
    for message in transcript:
        if isinstance(message, ToolResult) and unanswered.get(message.call_id):
            results, index = unanswered[message.call_id].pop()
            results[index] = message
            continue
        calls = message.calls if isinstance(message, AssistantMessage) else ()
        results = [None] * len(calls)
        for index in reversed(range(len(calls))):
            unanswered.setdefault(calls[index].id, []).append((results, index))
        steps.append((message, results))
    return steps


def paired(transcript: Transcript) -> Transcript:
    """The same messages, with each result right after the message that called for it, in the order of the calls."""
    return tuple(each for message, results in with_results(transcript) for each in (message, *results) if each)


def closing_message(transcript: Transcript) -> str:
    """The agent's last words. In an imported dialogue the user may have spoken since."""
    observed = False
    for message in reversed(transcript):
        if isinstance(message, UserMessage) and observed:  # A silent turn of a run has no words of its own.
            break
        observed |= isinstance(message, ToolResult) and message.observation is not None
        if isinstance(message, AssistantMessage) and message.text.strip():
            return message.text
    return ""


def message_to_json(message: Message) -> dict[str, Any]:
    """A message in its stored form."""
    if isinstance(message, UserMessage):
        return {"role": "user", "text": message.text}
    if isinstance(message, AssistantMessage):
        calls = [{name: getattr(call, name) for name in ToolCall.__slots__} for call in message.calls]
        return {"role": "assistant", "text": message.text, "calls": calls, "native": message.native}
    fields = {name: getattr(message, name) for name in ToolResult.__slots__}
    if not message.timed_out:  # Stored transcripts are known by their digests, and most lack this field.
        del fields["timed_out"]
    return {"role": "tool"} | fields


def message_from_json(data: dict[str, Any]) -> Message:
    """A message from its stored form."""
    fields = {name: value for name, value in data.items() if name != "role"}
    if data["role"] == "user":
        return UserMessage(**fields)
    if data["role"] == "assistant":
        fields["calls"] = tuple(ToolCall(**call) for call in data.get("calls", ()))
        return AssistantMessage(**fields)
    fields["changed"] = tuple(data.get("changed", ()))
    return ToolResult(**fields)
