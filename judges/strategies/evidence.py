"""The evidence that a judge is set to see, as text for a prompt that fits its window."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import Annotated, Literal

from pydantic import BeforeValidator

from judges.judge import Sight, UseTool, View
from judges.messages import ToolCall, ToolResult
from judges.models import ToolSpec, estimate_tokens
from judges.prompts import quoted
from judges.strategies.fitting import Passage, Shown, fit_first, joined, shorten
from judges.strategies.transcripts import render_transcript, without_claims
from judges.tools import answered, refused, string_arguments

EvidenceKind = Literal["transcript", "transcript_without_claim", "diff", "workspace"]
EvidenceKinds = Annotated[
    tuple[EvidenceKind, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
]
LEAST_TOKENS = 200
NOTE_TOKENS = 40
LOWEST_CAP = 200
"""Tokens. Rather than shorten changed files further, some are left out."""
OVERVIEW_TOKENS = 6000
"""The most of the diff that a judge with tools is given at once."""
LISTED_FILES = 200
SHOW_DIFF = ToolSpec(
    "show_diff", "Show how one file differs from the starting workspace.", string_arguments(path="A changed file.")
)


def sights(kinds: Sequence[EvidenceKind]) -> frozenset[Sight]:
    """What a judge must see to be given this evidence."""
    return frozenset("transcript" if name == "transcript_without_claim" else name for name in kinds)


def present(view: View, kinds: Sequence[EvidenceKind], tokens: int) -> Shown:
    """The chosen evidence within `tokens`. Each kind has an equal share, and passes on what it does not need."""
    tokens = max(tokens, LEAST_TOKENS * len(kinds))
    parts = {kind: _render(view, kind, tokens) for kind in kinds}
    for done, kind in enumerate(sorted(parts, key=lambda kind: len(parts[kind]))):
        share = tokens // (len(parts) - done)
        if estimate_tokens(parts[kind]) > share:
            parts[kind] = _render(view, kind, share)
        tokens -= estimate_tokens(parts[kind])
    return joined(parts.values(), "\n\n")


def _render(view: View, kind: EvidenceKind, tokens: int) -> Shown:
    if kind == "diff":
        return render_diff(view, tokens)
    if kind == "workspace":
        return render_files(view, tokens)
    return render_transcript(view.transcript if kind == "transcript" else without_claims(view.transcript), tokens)


def render_diff(view: View, tokens: int) -> Shown:
    """The diff, shortened file by file, so that one large change hides no other."""
    paths = _by_importance(view.changed(), view.brief.deliverables)
    diffs = (Passage("", quoted(view.diff(path)).removesuffix("\n"), "", "part of the diff") for path in paths)
    parts = fit_first(diffs, tokens - NOTE_TOKENS, LOWEST_CAP)
    if missing := len(paths) - len(parts):
        parts.append(Shown(f"[{missing} more changed files are left out]", ["part of the diff"]))
    return joined(["<diff>", joined(parts) or "(nothing was changed)", "</diff>"])


def render_files(view: View, tokens: int) -> Shown:
    """The files' text. Changed files and deliverables come first, and the files nearest them get what room is left."""
    paths, deliverables, changed = view.paths(), view.brief.deliverables, set(view.changed())
    first = _by_importance([path for path in paths if path in changed], deliverables)
    first += [path for path in paths if path not in changed and _is_deliverable(path, deliverables)]
    folders = {os.path.dirname(path) for path in first}

    def distance(path: str) -> tuple[int, str]:
        """Those beside a changed file first, the deepest leading; then the rest, from the top down."""
        depth = path.count("/")
        return -depth if os.path.dirname(path) in folders else depth + 1, path

    others = sorted({*paths} - {*first}, key=distance)

    def passages(group: list[str]) -> Iterator[Passage]:
        for path in group:
            text = view.read(path)
            opening = f"<workspace_file>\npath: {quoted(path)}{' (changed)' if path in changed else ''}\n"
            body = "(not text)" if text is None else quoted(text)
            yield Passage(opening, body, "\n</workspace_file>", "parts of files")

    removed = sorted(changed.difference(paths, *(map(str, PurePosixPath(path).parents) for path in first)))
    note = _listing("Removed", removed, tokens // 100 + 1) if removed else ""
    room = tokens - NOTE_TOKENS - estimate_tokens(note)
    parts = fit_first(passages(first), room, LOWEST_CAP)
    room -= estimate_tokens(joined(parts))
    parts += fit_first(passages(others), room, room // 8)
    if missing := len(paths) - len(parts):
        parts.append(Shown(f"[{missing} more files are left out]", ["whole files"]))
    return joined([joined(parts) or "The workspace is empty.", note])


def overview(view: View, with_diff: bool = True) -> Shown:
    """What a judge with tools starts from: the diff, the changed paths, and the top of the workspace."""
    files = _listing("Files in the workspace", _by_importance(view.paths(), ()))
    if not view.knows_start:
        return Shown(files)
    changed = _listing("Changed since the start", _by_importance(view.changed(), view.brief.deliverables))
    diff = render_diff(view, _overview_tokens(view)) if with_diff else ""
    return joined([diff, changed, files], "\n\n")


def offer_diffs(
    view: View, evidence: Shown, tools: tuple[ToolSpec, ...], use_tool: UseTool
) -> tuple[tuple[ToolSpec, ...], UseTool]:
    """A judge's tools, with `show_diff` added if its evidence had to be cut."""
    if not (evidence.cut and view.knows_start):
        return tools, use_tool

    async def use(call: ToolCall) -> ToolResult:
        if call.name != SHOW_DIFF.name:
            return await use_tool(call)
        path = os.path.normpath(str(call.arguments.get("path")))
        if path not in view.changed():
            return refused(call, f"{path} is not a changed file")
        return answered(call, shorten(view.diff(path), 4 * _overview_tokens(view)))

    return (*tools, SHOW_DIFF), use


def _overview_tokens(view: View) -> int:
    return max(min(OVERVIEW_TOKENS, view.window // 3), LEAST_TOKENS)


def _listing(title: str, paths: list[str], most: int = LISTED_FILES) -> str:
    more = f" and {len(paths) - most} more" if len(paths) > most else ""
    return f"{title}: {quoted(json.dumps(paths[:most], ensure_ascii=False))}{more}"


def _by_importance(paths: Sequence[str], deliverables: Sequence[str]) -> list[str]:
    return sorted(paths, key=lambda path: (not _is_deliverable(path, deliverables), path.count("/"), path))


def _is_deliverable(path: str, deliverables: Sequence[str]) -> bool:
    return any(PurePosixPath(path).is_relative_to(name) or PurePosixPath(path).match(name) for name in deliverables)
