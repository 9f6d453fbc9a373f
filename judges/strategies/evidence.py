"""Evidence as text for a prompt, cut to fit a window, and saying what was cut."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from judges.judge import Sight, View
from judges.messages import AssistantMessage, Message, ToolCall, ToolResult, Transcript, UserMessage
from judges.models import estimate_tokens
from judges.prompts import quoted
from judges.tools import UPDATE_GOAL

EvidenceKind = Literal["transcript", "transcript_without_claim", "diff", "workspace"]
EvidenceKinds = Annotated[
    tuple[EvidenceKind, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
]
SHORT_OUTPUT = 4000
NOTE_TOKENS = 100
LISTED_FILES = 200


def sights(kinds: Sequence[EvidenceKind]) -> frozenset[Sight]:
    return frozenset("transcript" if name == "transcript_without_claim" else name for name in kinds)


def present(view: View, kinds: Sequence[EvidenceKind], tokens: int) -> str:
    """The chosen evidence, each part in an equal share of `tokens`."""
    share = max(tokens // max(len(kinds), 1), 2 * NOTE_TOKENS)
    parts = []
    for name in kinds:
        if name == "diff":
            parts.append(f"<diff>\n{fit(quoted(view.diff()), share) or '(nothing was changed)'}\n</diff>")
        elif name == "workspace":
            parts.append(render_files(view.files(), view.brief.deliverables, share))
        else:
            transcript = view.transcript if name == "transcript" else without_claims(view.transcript)
            parts.append(render_transcript(transcript, share))
    return "\n\n".join(parts)


def shorten(text: str, characters: int) -> str:
    """Keep the start and, above all, the end, where a command gives its result."""
    if len(text) <= characters:
        return text
    head, tail = characters // 4, characters - characters // 4
    return f"{text[:head]}\n[{len(text) - characters} characters left out]\n{text[len(text) - tail :]}"


def fit(text: str, tokens: int) -> str:
    size = estimate_tokens(text)
    return text if size <= tokens else shorten(text, len(text) * tokens // size)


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


def render_transcript(transcript: Transcript, tokens: int) -> str:
    """All of it if that fits. Otherwise long outputs are shortened, and then the oldest messages go."""
    room = tokens - NOTE_TOKENS
    parts = [_render(message, None) for message in transcript]
    if sum(map(estimate_tokens, parts)) > room:
        parts = [_render(message, min(SHORT_OUTPUT, room)) for message in transcript]
    first = len(parts)
    while first and (size := estimate_tokens(parts[first - 1])) <= room:
        first, room = first - 1, room - size
    if parts and first == len(parts):
        first -= 1
        parts[first] = fit(parts[first], room)
    note = f"The oldest {first} messages are left out. If the proof might be among them, it has not been shown.\n"
    return "\n".join([f"{note if first else ''}<transcript>", *parts[first:], "</transcript>"])


def _render(message: Message, limit: int | None) -> str:
    if isinstance(message, UserMessage):
        return f"<user>\n{quoted(message.text)}\n</user>"
    if isinstance(message, ToolResult):
        shown = replace(message, text=shorten(message.text, limit)).shown if limit else message.shown
        return f"<tool_result>\n{quoted(shown)}\n</tool_result>"
    said = [f"<agent>\n{quoted(message.text)}\n</agent>"] if message.text.strip() else []
    return "\n".join([*said, *(f"<tool_call>\n{quoted(_call_text(call))}\n</tool_call>" for call in message.calls)])


def _call_text(call: ToolCall) -> str:
    def text(value: Any) -> str:
        if not isinstance(value, str):
            return json.dumps(value, ensure_ascii=False)
        return f"\n{value}" if "\n" in value else value

    arguments = [f"{name}: {text(value)}" for name, value in sorted(call.arguments.items(), key=_short_first)]
    return "\n".join([call.name, *(arguments if call.malformed is None else [call.malformed])])


def _short_first(argument: tuple[str, Any]) -> tuple[int, str]:
    """Stored arguments have lost their order; a path reads best before its contents."""
    return {"path": 0, "old": 1}.get(argument[0], 2), argument[0]


def render_files(files: dict[str, str | None], deliverables: Sequence[str], tokens: int) -> str:
    parts: list[str] = []
    room = tokens - NOTE_TOKENS
    for path in sorted(files, key=lambda path: (path not in deliverables, path)):
        if room < NOTE_TOKENS:
            parts.append(f"{len(files) - len(parts)} more files are left out.")
            break
        text = files[path]
        body = "(not text)" if text is None else fit(quoted(text), room // 2)
        parts.append(f"<workspace_file>\npath: {quoted(path)}\n{body}\n</workspace_file>")
        room -= estimate_tokens(parts[-1])
    return "\n".join(parts) or "The workspace is empty."


def list_files(view: View) -> str:
    paths = sorted(view.files(), key=lambda path: (path.count("/"), path))
    more = f" and {len(paths) - LISTED_FILES} more" if len(paths) > LISTED_FILES else ""
    return f"Files in the workspace: {quoted(json.dumps(paths[:LISTED_FILES], ensure_ascii=False))}{more}"
