"""mini-swe-agent trajectories, with commands in the text (1.x) or as tool calls (2.x)."""

import re
from collections.abc import Iterator
from typing import Any

from judges.logs.conversations import Conversation
from judges.logs.swe_agent import submitted
from judges.logs.wrappers import RETURN_CODE, unwrapped
from judges.message_lists import read_messages, text_of
from judges.messages import AssistantMessage, Message, ToolCall, ToolResult, UserMessage

COMMAND = re.compile(r"```(?:bash|mswea_bash_command)[ \t]*\n(.*?)(?:\n```|\Z)", re.DOTALL)
NOT_RUN = "action was not executed"
"""What 2.x logs as the result of the command that submits, which did run."""


def recognises(record: dict[str, Any]) -> bool:
    entries = record.get("messages")
    return isinstance(entries, list) and (
        str(record.get("trajectory_format")).startswith("mini-swe-agent")
        or any(isinstance(each, dict) and RETURN_CODE.match(text_of(each.get("content"))) for each in entries)
    )


def conversations(record: dict[str, Any], name: str) -> Iterator[Conversation]:
    yield submitted(list(_messages(record["messages"])), record, name)


def _messages(entries: list[dict[str, Any]]) -> Iterator[Message]:
    waiting: dict[str, ToolCall] = {}
    has_replied = False
    for number, entry in enumerate(entries):
        if "role" not in entry:
            raise ValueError("holds Responses API items, which cannot be read; only chat messages can")
        text = text_of(entry.get("content"))
        if entry["role"] == "assistant":
            [reply] = read_messages([entry])
            calls = reply.calls if isinstance(reply, AssistantMessage) else ()
            # A reply with several commands is refused, and none of them runs.
            if not calls and len(commands := COMMAND.findall(text)) == 1:
                calls = (ToolCall(f"call_{number}", "bash", {"command": commands[0].strip()}),)
            waiting, has_replied = {call.id: call for call in calls}, True
            yield AssistantMessage(text, calls)
        elif entry["role"] != "system" and not has_replied:
            yield UserMessage(text)
        elif entry["role"] != "system":
            call = waiting.pop(entry.get("tool_call_id") or next(iter(waiting), ""), ToolCall("", "harness", {}))
            extra = entry.get("extra") or {}
            if extra.get("exception_info") != NOT_RUN:
                text, exit_code = unwrapped(text)
                yield ToolResult(call.id, call.name, text, extra.get("returncode") if exit_code is None else exit_code)
