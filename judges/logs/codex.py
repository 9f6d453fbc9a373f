"""Codex rollouts. Messages come from the response items; the events add how commands ended and what they changed."""

import re
import shlex
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import Any

from judges.logs import codex_goals as goals
from judges.logs.conversations import notice
from judges.logs.events import About, Ending, Event, Goal, Prompt, in_users_name
from judges.logs.records import NotALog, read_lines, relative
from judges.logs.wrappers import unwrapped
from judges.message_lists import blocks_of, text_of
from judges.messages import AssistantMessage, ToolCall, ToolResult, tool_call

PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)
REPORTS_OTHER_COMMANDS = ("exec", "wait", "write_stdin")
"""Tools whose output is that of commands with ids of their own."""
Record = dict[str, Any]


def recognises(record: Record) -> bool:
    return record.get("type") in ("session_meta", "response_item") and isinstance(record.get("payload"), dict)


def events(read: Callable[[], Iterable[Record]], path: Path, forks: tuple[Path, ...] = ()) -> Iterator[Event]:
    """The records are read twice, since only later ones show which turns the user rolled back."""
    meta: Record = next((each["payload"] for each in read() if recognises(each)), {})
    source = meta.get("source")
    if meta.get("thread_source") == "subagent" or (isinstance(source, dict) and "subagent" in source):
        raise NotALog("is a helper's thread, whose report is in the session that started it")
    yield from _inherited(meta.get("history_base") or {}, path, forks)
    yield About(session=meta.get("forked_from_id") or meta.get("session_id") or meta.get("id") or "")
    rollout, rolled_back = _Rollout(meta.get("cwd") or ""), _rolled_back(read())
    for number, record in enumerate(read()):
        if number not in rolled_back and isinstance(payload := record.get("payload"), dict):
            yield from rollout.read(record.get("type"), payload)
    yield from rollout.end_turn()


def _inherited(base: Record, path: Path, forks: tuple[Path, ...]) -> Iterator[Event]:
    """A fork's file holds only its new turns. The earlier ones are in its parent's, beside it or under another date."""
    if not (thread := re.fullmatch(r"[\w-]+", str(base.get("thread_id") or ""))):
        return
    name, folders = f"rollout-*{thread[0]}.jsonl*", path.absolute().parents
    found = list(path.parent.glob(name))
    if len(folders) > 3 and all(folders[level].name.isdigit() for level in range(3)):
        found += folders[3].glob(f"*/*/*/{name}")
    if parent := next((each for each in found if each not in (path, *forks)), None):

        def read() -> Iterator[Record]:
            records = (each for each in read_lines(parent, skip_damaged=True) if isinstance(each, dict))
            return takewhile(lambda each: each.get("ordinal", 0) < base.get("end_ordinal_exclusive", 0), records)

        for event in events(read, parent, (*forks, path)):
            yield replace(event, inherited=True) if isinstance(event, Prompt) else event


def _rolled_back(records: Iterable[Record]) -> set[int]:
    starts: list[int] = []
    dropped: set[int] = set()
    for number, record in enumerate(records):
        payload = record["payload"] if isinstance(record.get("payload"), dict) else {}
        if payload.get("type") == "thread_rolled_back" and starts and (turns := payload.get("num_turns")):
            dropped.update(range(starts[-turns:][0], number))
            del starts[-turns:]
        elif payload.get("role") == "user" and any(isinstance(each, Prompt) for each in _said(payload)):
            starts.append(number)
    return dropped


def _said(message: Record) -> Iterator[Event]:
    content = message.get("content")
    parts = [text_of([part]) for part in content] if isinstance(content, list) else [text_of(content)]
    said = [event for part in parts for event in in_users_name(part)]
    yield from (event for event in said if not isinstance(event, Prompt))
    typed = "\n".join(event.text for event in said if isinstance(event, Prompt))
    if text := typed or ("[image]" if blocks_of(content, "input_image") else ""):
        yield Prompt(text)


@dataclass(frozen=True)
class _Effect:
    """A command's ending or a patch's files."""

    id: str
    command: str = ""
    exit_code: int | None = None
    changed: tuple[str, ...] = ()


class _Rollout:
    def __init__(self, root: str) -> None:
        self.root = root
        self.calls: dict[str, ToolCall] = {}
        self.effects: list[_Effect] = []
        self.objective = ""
        self.is_users_goal = False
        """The agent can set a goal of its own too, which does not replace what the user asked for."""
        self.status = ""
        """What the goal became in this turn."""
        self.in_turn = self.is_working = False

    def read(self, kind: str | None, payload: Record) -> Iterator[Event]:
        if kind == "response_item":
            yield from self._item(payload)
        elif kind == "event_msg":
            yield from self._event(payload)
        elif kind == "turn_context":
            yield About(agent=payload.get("model") or "")

    def end_turn(self) -> Iterator[Event]:
        """A declaration comes before the turn's closing message, and is about the whole turn."""
        if status := self.status:
            if self.is_users_goal:
                yield Goal(self.objective)
            if status != "complete":
                yield Ending.UNFINISHED
            yield goals.verdict_of(status)
            self.objective, self.is_users_goal = "", False
        self.status, self.effects, self.is_working = "", [], False

    def _item(self, item: Record) -> Iterator[Event]:
        kind, text = item.get("type", ""), text_of(item.get("content"))
        if kind == "message" and item.get("role") == "assistant":
            self.is_working = self.in_turn
            yield AssistantMessage(text)
            if item.get("phase") == "commentary":
                yield Ending.UNFINISHED
        elif kind == "message" and item.get("role") == "user":
            yield from self._user(item)
        elif kind == "agent_message":
            yield notice("helper_report", f"From {item.get('author') or 'a helper'}:\n{text}")
        elif kind.endswith("_call"):
            call = _call(item)
            self.calls[call.id], self.is_working = call, self.in_turn
            if not goals.is_only_about_goals(call):
                yield AssistantMessage(calls=(goals.without_declaration(call),))
        elif kind.endswith("_output") and item.get("name") != "goal_objective":
            yield from self._output(item.get("call_id") or "", text_of(item.get("output")))

    def _user(self, message: Record) -> Iterator[Event]:
        for event in _said(message):
            if isinstance(event, Prompt) and self.is_working:
                event = replace(event, aside=True)
            elif isinstance(event, Prompt):
                yield from self.end_turn()
            yield event

    def _output(self, id: str, text: str) -> Iterator[Event]:
        call = self.calls.pop(id, None) or ToolCall(id, "", {})
        if goals.tools_of(call) & goals.GOAL_TOOLS:
            self.status = goals.declared(call, text) or self.status
            if goals.is_only_about_goals(call):
                return
            text = goals.without_status(text)
        text, exit_code = unwrapped(text)
        for_others = call.name in REPORTS_OTHER_COMMANDS
        own = [each for each in self.effects if each.id == id or (for_others and each.id not in self.calls)]
        self.effects = [each for each in self.effects if each.id in self.calls or (each.id != id and not for_others)]
        commands = [each for each in own if each.exit_code is not None]
        if len(commands) == 1:
            exit_code = commands[0].exit_code
        elif commands or call.name == "exec":
            exit_code = None
        if for_others:
            text += "".join(command_ending(each.command, each.exit_code) for each in commands)
        changed = [path for each in own for path in each.changed]
        if not changed and "Success. Updated the following files" in text:
            given = call.arguments.get("input") or call.arguments.get("command") or call.arguments.get("cmd")
            changed = PATCHED.findall(text_of(given))
        paths = tuple(dict.fromkeys(relative(path.strip(), self.root) for path in changed))
        yield ToolResult(id, call.name, text, exit_code, changed=paths)

    def _event(self, event: Record) -> Iterator[Event]:
        event = (event.get("item") or {}) if event.get("type") == "item_completed" else event
        kind, id = event.get("type"), event.get("call_id") or event.get("id") or ""
        if kind in ("exec_command_end", "CommandExecution") and isinstance(event.get("exit_code"), int):
            words = event.get("command") or ""
            is_script = not isinstance(words, str) and words[1:2] in (["-lc"], ["-c"])
            command = words if isinstance(words, str) else words[2] if is_script else shlex.join(words)
            self.effects.append(_Effect(id, command, event["exit_code"]))
        elif kind in ("patch_apply_end", "FileChange") and (event.get("success") or event.get("status") == "completed"):
            changes = event.get("changes") or {}
            moved = (change["move_path"] for change in changes.values() if change.get("move_path"))
            self.effects.append(_Effect(id, changed=(*changes, *moved)))
        elif kind in ("task_started", "turn_started"):
            yield from self.end_turn()
            self.in_turn = True
        elif kind in ("task_complete", "turn_complete", "turn_aborted"):
            failed = Ending.UNFINISHED if event.get("error") else Ending.STOPPED
            yield Ending.INTERRUPTED if kind == "turn_aborted" else failed
            yield from self.end_turn()
            self.in_turn = False
        elif kind == "thread_goal_updated":
            yield from self._goal_changed(event.get("goal") or {})

    def _goal_changed(self, goal: Record) -> Iterator[Event]:
        status = goal.get("status")
        if status == "active" and goal["objective"] != self.objective:
            by_agent = any("create_goal" in goals.tools_of(call) for call in self.calls.values())
            if not by_agent:  # A goal that the user sets begins a turn with no message of theirs.
                yield from self.end_turn()
                yield Prompt(goal["objective"])
            self.objective, self.is_users_goal = goal["objective"], not by_agent
        elif status in goals.VERDICTS and status != "paused" and self.objective:  # The user's pause is no verdict.
            self.status = status


def command_ending(command: str, exit_code: int | None) -> str:
    """What a script's result says of each command that the script ran."""
    return f"\n[`{command}` ended with exit status {exit_code}]"


def _call(item: Record) -> ToolCall:
    id, name = item.get("call_id") or item.get("id") or "", item.get("name") or item["type"].removesuffix("_call")
    if "input" in item:
        return ToolCall(id, name, {"input": item["input"]})
    return tool_call(id, name, item.get("arguments") or item.get("action"))
