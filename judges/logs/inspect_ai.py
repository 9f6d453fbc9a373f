"""Inspect logs. A scorer that asked a model gave a verdict; any other gave a label."""

import json
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from judges.logs.conversations import BoundedTranscript, Conversation, OldVerdict, ends_in_a_stop, label_of
from judges.logs.events import in_users_name
from judges.logs.records import within_limit, zipfile
from judges.logs.sessions import messages_of
from judges.message_lists import text_of, with_call_ids
from judges.messages import AssistantMessage, Message, ToolResult, UserMessage, tool_call

TOLD_ITS_SCORE = "Your submission was incorrect."
NO_GRADE = "Grade not found in model output"
"""Inspect scores such a sample as incorrect, or as not a number."""


def recognises(record: dict[str, Any]) -> bool:
    return isinstance(record.get("eval"), dict) and isinstance(record.get("samples"), list)


def read_archive(path: Path) -> Iterator[Conversation]:
    with zipfile.ZipFile(path) as archive:

        def load(name: str) -> Any:
            within_limit(archive.getinfo(name).file_size)
            return json.loads(archive.read(name))

        names = set(archive.namelist())
        samples = sorted(name for name in names if name.startswith("samples/") and name.endswith(".json"))
        if any(name.endswith("/sample.json") for name in samples):
            raise ValueError("has the chunked layout, which cannot be read; convert it to Inspect's JSON format")
        # A run that was broken off has no header yet.
        header = load("header.json" if "header.json" in names else "_journal/start.json")
        yield from conversations(header, map(load, samples))


def conversations(header: dict[str, Any], samples: Iterable[dict[str, Any]]) -> Iterator[Conversation]:
    for sample in samples:
        entries = _resolved(sample.get("messages") or [], sample.get("attachments") or {})
        replies = (n for n, each in enumerate(entries) if each["role"] == "assistant" and each.get("source") != "input")
        asked = [each.text for each in _messages(entries[: next(replies, None)]) if isinstance(each, UserMessage)]
        messages = list(with_call_ids(_messages(entries)))
        label, verdicts = _scores(sample)
        yield BoundedTranscript(messages).conversation(
            asked[-1] if asked else "",
            position=f"{sample['id']}.{sample.get('epoch', 1)}",
            task=f"{header['eval']['task']}/{sample['id']}",
            agent=header["eval"].get("model"),
            label=label,
            verdicts=verdicts,
            finished=ends_in_a_stop(messages) and not (sample.get("limit") or sample.get("error")),
            sample=True,
        )


def _resolved(value: Any, attachments: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _resolved(each, attachments) for key, each in value.items()}
    if isinstance(value, list):
        return [_resolved(each, attachments) for each in value]
    if isinstance(value, str) and value.startswith("attachment://"):
        return attachments.get(value.removeprefix("attachment://"), value)
    return value


def _messages(entries: list[dict[str, Any]]) -> Iterator[Message]:
    for entry in entries:
        text = text_of(entry.get("content"))
        if entry["role"] == "user" and not text.lstrip().startswith(TOLD_ITS_SCORE):
            yield from messages_of(in_users_name(text))
        elif entry["role"] == "assistant":
            calls = entry.get("tool_calls") or ()
            yield AssistantMessage(text, tuple(tool_call(c["id"], c["function"], c.get("arguments")) for c in calls))
        elif entry["role"] == "tool":
            error = entry.get("error") or {}
            text = "\n".join(filter(None, [text, error.get("message")]))
            yield ToolResult(entry.get("tool_call_id") or "", entry.get("function") or "", text, is_error=bool(error))


def _scores(sample: dict[str, Any]) -> tuple[str | None, tuple[OldVerdict, ...]]:
    events = sample.get("events") or ()
    spans = {each.get("id"): each.get("name") for each in events if each.get("type") == "scorer"}
    asked_a_model = {
        spans.get(each["span_id"]) for each in events if each.get("event") == "model" and "span_id" in each
    }
    labels, verdicts = set(), []
    for name, score in (sample.get("scores") or {}).items():
        value, explanation = score.get("value"), score.get("explanation") or ""
        label = "not_done" if value == "P" else label_of(value)
        if explanation.startswith(NO_GRADE):
            verdicts.append(OldVerdict(f"logged_{name}", "error", "no_grade", explanation))
        elif name.startswith("model_graded") or name in asked_a_model or "grading" in (score.get("metadata") or {}):
            is_missing = value is None or (isinstance(value, float) and math.isnan(value))
            verdict = "error" if is_missing else {"done": "accept", "not_done": "reject", None: "abstain"}[label]
            verdicts.append(OldVerdict(f"logged_{name}", verdict, str(value), explanation))
        else:
            labels.add(label)
    return labels.pop() if len(labels) == 1 else None, tuple(verdicts)
