"""Event logs of Managed Agents sessions, with their Outcomes evaluations."""

from collections.abc import Iterable, Iterator
from typing import Any

from judges.logs.conversations import Event, Goal, LoggedVerdict
from judges.message_lists import text_of
from judges.messages import AssistantMessage, ToolResult, UserMessage, tool_call

JUDGE = "logged_outcomes"
# `failed` says that the rubric does not fit the task, and nothing about the work.
VERDICTS = {"satisfied": "accept", "needs_revision": "reject", "max_iterations_reached": "reject", "failed": "abstain"}


def recognises(record: dict[str, Any]) -> bool:
    return str(record.get("type")).startswith(("user.", "agent.", "span."))


def events(records: Iterable[dict[str, Any]]) -> Iterator[Event]:
    names: dict[str, str] = {}
    feedback = ""
    for record in records:
        kind = str(record.get("type"))
        if kind == "user.define_outcome":
            yield UserMessage(record["description"])
            yield Goal(record["description"], (record.get("rubric") or {}).get("content") or "")
        elif kind == "user.message":
            text = text_of(record.get("content"))
            if not (feedback and feedback in text):
                yield UserMessage(text)
        elif kind == "agent.message":
            yield AssistantMessage(text_of(record.get("content")))
        elif kind.endswith("tool_use"):
            names[record["id"]] = record["name"]
            yield AssistantMessage(calls=(tool_call(record["id"], record["name"], record.get("input")),))
        elif kind.endswith("tool_result"):
            id = next((value for key, value in record.items() if key.endswith("tool_use_id")), "")
            failed = bool(record.get("is_error"))
            yield ToolResult(id, names.pop(id, ""), text_of(record.get("content")), is_error=failed)
        elif kind == "span.outcome_evaluation_end":
            feedback = record.get("explanation") or ""
            yield LoggedVerdict(JUDGE, VERDICTS.get(record["result"], "error"), record["result"], feedback)
