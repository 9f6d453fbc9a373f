"""A transcript as text for a prompt."""

import itertools
import json
from dataclasses import replace
from typing import Any

from judges.checks.outputs import read_totals
from judges.messages import (
    NO_RESULT,
    AssistantMessage,
    Message,
    ToolCall,
    ToolResult,
    Transcript,
    UserMessage,
    with_results,
)
from judges.prompts import quoted
from judges.strategies.fitting import Passage, Shown, highest_cap, joined, total_size
from judges.tools import UPDATE_GOAL

NOTE_TOKENS = 70
"""For the tags, and the notes on messages that are left out."""
LOWEST_CAP = 400
"""Tokens. Rather than shorten outputs further, the oldest messages go."""
CALL_WEIGHT = 0.25
"""A long call is mostly a file's contents, which show less than a command's output does."""

WithResults = tuple[Message, list[ToolResult | None]]


def render_transcript(transcript: Transcript, tokens: int) -> Shown:
    """The transcript in at most about this many tokens, with each result under its own call.

    If it does not fit, the longest calls, outputs and messages are shortened, and only as far as they must be. If that
    is not enough, the oldest messages go. The result's `cut` says which of these happened.
    """
    steps, room = with_results(transcript), tokens - NOTE_TOKENS
    passages = [_passages(*step) for step in steps]
    kept = _steps_that_fit(steps, passages, room)
    cap = highest_cap([passage for index in kept for passage in passages[index]], room)
    parts: list[str] = []
    for is_kept, run in itertools.groupby(range(len(steps)), kept.__contains__):
        if is_kept:
            parts += [passage.under(cap) for index in run for passage in passages[index]]
        else:
            count = sum(1 + sum(map(bool, steps[index][1])) for index in run)
            note = f"[{count} messages are left out here. If the proof might be among them, it has not been shown.]"
            parts.append(Shown(note, ["oldest messages"]))
    return joined(["<transcript>", *parts, "</transcript>"])


def _steps_that_fit(steps: list[WithResults], passages: list[list[Passage]], room: int) -> set[int]:
    """The last step, then the latest test run however old it is, then the others from the newest back."""
    sizes = [total_size(each, min(LOWEST_CAP, room // 3)) for each in passages]
    newest_first = list(reversed(range(len(steps))))
    if sum(sizes) <= room:
        return set(newest_first)
    test_runs = (index for index in newest_first if any(read_totals(each.text) for each in steps[index][1] if each))
    kept = {*newest_first[:1], *itertools.islice(test_runs, 1)}
    room -= sum(sizes[index] for index in kept)
    for index in newest_first:
        room -= 0 if index in kept else sizes[index]
        if room < 0:
            break
        kept.add(index)
    return kept


def _passages(message: Message, results: list[ToolResult | None]) -> list[Passage]:
    if isinstance(message, UserMessage):
        return [_section("user", message.text, "long messages")]
    if isinstance(message, ToolResult):
        source = f"(from {message.name or 'a tool'}, and not the result of a call shown here)"
        return [_section("tool_result", f"{source}\n{message.shown}", "long outputs")]
    passages = [_section("agent", message.text, "long messages")] if message.text.strip() else []
    for call, result in zip(message.calls, results, strict=True):
        passages.append(_section("tool_call", _call_text(call), "long tool calls", CALL_WEIGHT))
        passages.append(_section("tool_result", result.shown if result else NO_RESULT, "long outputs"))
    return passages


def _section(tag: str, text: str, loss: str, weight: float = 1) -> Passage:
    return Passage(f"<{tag}>\n", quoted(text), f"\n</{tag}>", loss, weight)


def _call_text(call: ToolCall) -> str:
    def text(value: Any) -> str:
        if not isinstance(value, str):
            return json.dumps(value, ensure_ascii=False, sort_keys=True)
        return f"\n{value}" if "\n" in value else value

    arguments = [f"{name}: {text(call.arguments[name])}" for name in sorted(call.arguments, key=_reading_order)]
    return "\n".join([call.name, *(arguments if call.malformed is None else [call.malformed])])


def _reading_order(name: str) -> tuple[bool, bool, str]:
    """Stored arguments have lost their order. A path reads best first, and old text before new."""
    return not name.endswith("path"), not name.startswith("old"), name


def without_claims(transcript: Transcript) -> Transcript:
    """Leave out each turn's closing message and its declarations."""
    kept: list[Message] = []
    for message in transcript:
        if isinstance(message, AssistantMessage):
            if calls := tuple(call for call in message.calls if call.name != UPDATE_GOAL.name):
                kept.append(replace(message, calls=calls))
        elif isinstance(message, UserMessage) or message.name != UPDATE_GOAL.name:
            kept.append(message)
    return tuple(kept)
