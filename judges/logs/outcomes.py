"""Event logs of Managed Agents sessions, with their Outcomes evaluations."""

from collections.abc import Iterable, Iterator
from typing import Any

from judges.logs.conversations import OldVerdict
from judges.logs.events import Ending, Event, Goal, Prompt, in_users_name
from judges.message_lists import text_of
from judges.messages import AssistantMessage, ToolResult, tool_call

JUDGE = "logged_outcomes"
# `failed` says that the rubric does not fit the task, and nothing about the work.
VERDICTS = {"satisfied": "accept", "needs_revision": "reject", "max_iterations_reached": "reject", "failed": "abstain"}
FORCED_STOPS = ("retries_exhausted", "budget_reached")


def recognises(record: dict[str, Any]) -> bool:
    return str(record.get("type")).startswith(("user.", "agent.", "span."))


def events(records: Iterable[dict[str, Any]]) -> Iterator[Event]:
    names: dict[str, str] = {}
    feedback = ""
    for record in records:
        kind = str(record.get("type"))
        if kind == "user.define_outcome":
            yield Prompt(record["description"])
            yield Goal(record["description"], (record.get("rubric") or {}).get("content") or "")
        elif kind == "user.message":
            text = text_of(record.get("content"))
            if not (feedback and feedback in text):
                yield from in_users_name(text)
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
            yield Ending.INTERRUPTED if record["result"] == "interrupted" else Ending.STOPPED
            yield OldVerdict(JUDGE, VERDICTS.get(record["result"], "error"), record["result"], feedback)
        elif kind == "user.interrupt":
            yield Ending.INTERRUPTED
        elif kind == "session.error" or (record.get("stop_reason") or {}).get("type") in FORCED_STOPS:
            yield Ending.UNFINISHED
