"""SWE-agent trajectories."""

from collections.abc import Iterator, Sequence
from typing import Any

from judges.logs.conversations import BoundedTranscript, Conversation, OldVerdict, ends_in_a_stop
from judges.logs.plain import task_in
from judges.message_lists import read_messages, text_of, with_call_ids
from judges.messages import AssistantMessage, Message, ToolCall, ToolResult, UserMessage

JUDGE = "logged_submission"


def recognises(record: dict[str, Any]) -> bool:
    return isinstance(record.get("trajectory"), list) and isinstance(record.get("history"), list)


def conversations(record: dict[str, Any], name: str) -> Iterator[Conversation]:
    messages = list(_messages([entry for entry in record["history"] if not entry.get("is_demo")]))
    # The history stops before the last action's result.
    if record["trajectory"] and isinstance(last := messages[-1], AssistantMessage) and last.calls:
        observation = text_of(record["trajectory"][-1].get("observation"))
        messages.append(ToolResult(last.calls[0].id, last.calls[0].name, observation))
    yield submitted(messages, record, name)


def submitted(messages: Sequence[Message], record: dict[str, Any], name: str) -> Conversation:
    """Only a plain `submitted` is the agent's own claim; the other endings are forced on it."""
    info = record.get("info") or {}
    status = info.get("exit_status")
    finished = status.lower() == "submitted" if status else ends_in_a_stop(messages)
    model = ((info.get("config") or {}).get("model") or {}).get("model_name")
    verdicts = (OldVerdict(JUDGE, "accept" if finished else "reject", status),) if status else ()
    request = next((message.text for message in messages if isinstance(message, UserMessage)), "")
    task = str(record.get("instance_id") or name)
    return BoundedTranscript(with_call_ids(messages)).conversation(
        task_in(request), task=task, agent=model, finished=finished, verdicts=verdicts, sample=True
    )


def _messages(history: list[dict[str, Any]]) -> Iterator[Message]:
    waiting: list[ToolCall] = []
    for number, entry in enumerate(history):
        text = text_of(entry.get("content"))
        if entry["role"] == "assistant":
            [reply] = read_messages([entry])
            waiting = list(reply.calls) if isinstance(reply, AssistantMessage) else []
            if not waiting and entry.get("action"):
                waiting = [ToolCall(f"call_{number}", "bash", {"command": entry["action"]})]
            yield AssistantMessage(text, tuple(waiting))
        elif entry["role"] != "system":
            named = entry.get("tool_call_ids") or [entry.get("tool_call_id")]
            call = next((each for each in waiting if each.id in named), waiting[0] if waiting else None)
            waiting = [each for each in waiting if each is not call]
            yield ToolResult(call.id, call.name, text) if call else UserMessage(text)
