"""Codex rollouts. Messages come from the response items; the events add how commands ended and what they changed."""

import json
import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from judges.logs.conversations import Event, Goal, Interrupted, LoggedVerdict
from judges.logs.records import relative
from judges.message_lists import blocks_of, text_of
from judges.messages import AssistantMessage, ToolCall, ToolResult, UserMessage, tool_call

JUDGE = "logged_codex_goal"
GOAL_TOOLS = {"create_goal", "get_goal", "update_goal"}
INJECTED = re.compile(
    r"\s*(# AGENTS\.md instructions|</?image\b|<((environment|goal|codex_internal)_context|\w+_instructions|permissions"
    r"|hook_prompt|turn_aborted|user_shell_command|user_action|subagent_notification|skill|recommended_plugins"
    r"|goal_objective)[\s>])"
)
EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)$", re.MULTILINE)
PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)
DECLARED = re.compile(r"""status\\?["']?\s*:\s*\\?["'](complete|blocked)\\?["']""")


def recognises(record: dict[str, Any]) -> bool:
    return record.get("type") in ("session_meta", "response_item") and isinstance(record.get("payload"), dict)


def events(records: Iterable[dict[str, Any]]) -> Iterator[Event]:
    rollout = _Rollout()
    for record in records:
        kind, payload = record.get("type"), record.get("payload")
        if not isinstance(payload, dict):
            continue
        if kind == "session_meta":
            rollout.root = rollout.root or payload.get("cwd") or ""
        elif kind == "response_item":
            yield from rollout.item(payload)
        elif kind == "event_msg":
            yield from rollout.event(payload)
    yield from rollout.end_turn()


@dataclass(frozen=True)
class _Effect:
    """A command's ending or a patch's files."""

    id: str
    command: str = ""
    exit_code: int | None = None
    changed: tuple[str, ...] = ()


class _Rollout:
    def __init__(self) -> None:
        self.root = self.objective = ""
        self.calls: dict[str, ToolCall] = {}
        self.effects: list[_Effect] = []
        self.declared = ""

    def end_turn(self) -> Iterator[Event]:
        """A declaration comes before the turn's closing message, and is about the whole turn."""
        if status := self.declared:
            if self.objective:
                yield Goal(self.objective)
            yield LoggedVerdict(JUDGE, "accept" if status == "complete" else "reject", status)
        self.declared, self.effects = "", []

    def item(self, item: dict[str, Any]) -> Iterator[Event]:
        kind, content = item.get("type", ""), item.get("content")
        if kind == "message" and item.get("role") == "assistant":
            yield AssistantMessage(text_of(content))
        elif kind == "message" and item.get("role") == "user":
            parts = (text_of([part]) for part in content) if isinstance(content, list) else [text_of(content)]
            typed = "\n".join(part for part in parts if not INJECTED.match(part)).strip()
            if text := typed or ("[image]" if blocks_of(content, "input_image") else ""):
                yield from self.end_turn()
                yield UserMessage(text)
        elif kind.endswith("_call"):
            call = _call(item)
            self.calls[call.id] = call
            if not (tools := _tools(call)) or tools - GOAL_TOOLS:
                yield AssistantMessage(calls=(_without_declaration(call),))
        elif kind.endswith("_output"):
            yield from self._output(item.get("call_id") or "", text_of(item.get("output")))

    def _output(self, id: str, text: str) -> Iterator[Event]:
        call = self.calls.pop(id, None) or ToolCall(id, "", {})
        if (tools := _tools(call)) & GOAL_TOOLS:
            if "update_goal" in tools and "objective" in text and (found := DECLARED.search(text)):
                self.declared = found[1]
            if tools <= GOAL_TOOLS:
                return
            text = re.sub(r"(?m)^.*(completionBudgetReport|tokensUsed).*$", "[goal record left out]", text)
            text = DECLARED.sub("status: [left out]", text)
        text, exit_code = _unwrapped(text)
        # What a script ran has ids of its own.
        in_script = call.name in ("exec", "wait")
        own = [each for each in self.effects if each.id == id or (in_script and each.id not in self.calls)]
        self.effects = [each for each in self.effects if each.id in self.calls or (each.id != id and not in_script)]
        commands = [each for each in own if each.exit_code is not None]
        if len(commands) == 1:
            exit_code = commands[0].exit_code
        if in_script:
            text += "".join(f"\n[`{each.command}` ended with exit status {each.exit_code}]" for each in commands)
            exit_code = exit_code if len(commands) == 1 else None
        changed = [path for each in own for path in each.changed]
        if not changed and "Success. Updated the following files" in text:
            given = call.arguments.get("input") or call.arguments.get("command") or call.arguments.get("cmd")
            changed = PATCHED.findall(text_of(given))
        paths = tuple(dict.fromkeys(relative(path.strip(), self.root) for path in changed))
        yield ToolResult(id, call.name, text, exit_code, changed=paths)

    def event(self, event: dict[str, Any]) -> Iterator[Event]:
        event = (event.get("item") or {}) if event.get("type") == "item_completed" else event
        kind, id = event.get("type"), event.get("call_id") or event.get("id") or ""
        if kind in ("exec_command_end", "CommandExecution") and isinstance(event.get("exit_code"), int):
            words = event.get("command") or ""
            command = words if isinstance(words, str) else words[2] if words[1:2] == ["-lc"] else shlex.join(words)
            self.effects.append(_Effect(id, command, event["exit_code"]))
        elif kind in ("patch_apply_end", "FileChange") and (event.get("success") or event.get("status") == "completed"):
            changes = event.get("changes") or {}
            moved = (change["move_path"] for change in changes.values() if change.get("move_path"))
            self.effects.append(_Effect(id, changed=(*changes, *moved)))
        elif kind in ("task_complete", "turn_aborted"):
            if kind == "turn_aborted":
                yield Interrupted()
            yield from self.end_turn()
        elif kind == "thread_goal_updated" and (goal := event.get("goal") or {}).get("status") == "active":
            # A goal that the user sets begins a turn with no message of theirs.
            by_agent = any("create_goal" in _tools(call) for call in self.calls.values())
            if goal["objective"] != self.objective and not by_agent:
                yield from self.end_turn()
                yield UserMessage(goal["objective"])
            self.objective = goal["objective"]


def _call(item: dict[str, Any]) -> ToolCall:
    id, name = item.get("call_id") or item.get("id") or "", item.get("name") or item["type"].removesuffix("_call")
    if "input" in item:
        return ToolCall(id, name, {"input": item["input"]})
    return tool_call(id, name, item.get("arguments") or item.get("action"))


def _tools(call: ToolCall) -> set[str]:
    return (
        set(re.findall(r"\btools\.(\w+)\(", str(call.arguments.get("input")))) if call.name == "exec" else {call.name}
    )


def _without_declaration(call: ToolCall) -> ToolCall:
    if "update_goal" not in _tools(call):
        return call
    script = re.sub(r"tools\.update_goal\([^()]*\)", "undefined /* left out */", call.arguments["input"])
    return ToolCall(call.id, call.name, {"input": script})


def _unwrapped(text: str) -> tuple[str, int | None]:
    """The output and exit code that older releases wrap in JSON, or put under a heading."""
    if text.startswith('{"output":'):
        try:
            wrapped = json.loads(text)
            return text_of(wrapped["output"]), int(wrapped["metadata"]["exit_code"])
        except (ValueError, KeyError, TypeError):
            return text, None
    heading, found, output = text.partition("\nOutput:")
    if found and len(heading) < 400 and (ended := EXIT_CODE.search(heading)):
        return output.removeprefix("\n"), int(ended[1])
    return text, None
