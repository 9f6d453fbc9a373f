"""Claude Code sessions."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from judges.logs.conversations import OldVerdict
from judges.logs.events import About, Ending, Event, Goal, Prompt, in_users_name, without_added_context
from judges.logs.records import relative
from judges.message_lists import blocks_of, text_of
from judges.messages import AssistantMessage, ToolCall, ToolResult, tool_call

JUDGE = "logged_claude_goal"
EDIT_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
CLEARS_THE_GOAL = re.compile(r"/goal( (clear|stop|off|reset|none|cancel))?")
OWN_STOPS = ("end_turn", "stop_sequence")
Record = dict[str, Any]


def recognises(record: Record) -> bool:
    return record.get("type") in ("user", "assistant") and isinstance(record.get("message"), dict)


def events(read: Callable[[], Iterable[Record]]) -> Iterator[Event]:
    """The records are read twice, since only later ones show which turns the user rewound."""
    rewound = _rewound(filter(_is_main, read()))
    session = _Session()
    for record in filter(_is_main, read()):
        if record.get("uuid") not in rewound:
            yield from session.read(record)
    yield from session.flush()


def _is_main(record: Record) -> bool:
    """A subagent's lines are another conversation; its report is the result of the call that started it."""
    return not record.get("isSidechain") and not record.get("parent_tool_use_id")


def _rewound(records: Iterable[Record]) -> set[str]:
    """The records of turns that the last prompt does not descend from.

    Parallel calls branch within a turn, so the tree is followed from prompt to prompt only. A record whose parent is
    not in the file is taken to go on from the turn before it.
    """
    turn_of: dict[str, str] = {}
    before: dict[str, str] = {}
    current, session, is_linked = "", None, True
    for record in records:
        if not (uuid := record.get("uuid")) or uuid in turn_of:
            continue
        parent = record.get("parentUuid") or record.get("logicalParentUuid") or ""
        turn = turn_of.get(parent, current)
        is_linked &= parent in turn_of or record.get("type") != "assistant"
        if _is_prompt(record):
            starts_over = is_linked and record.get("parentUuid", "") is None and record.get("sessionId") == session
            before[uuid] = "" if starts_over else turn
            turn, current, session = uuid, uuid, record.get("sessionId")
        turn_of[uuid] = turn
    live = {""}
    while current:
        live.add(current)
        current = before[current]
    return {uuid for uuid, turn in turn_of.items() if turn not in live}


def _is_prompt(record: Record) -> bool:
    if record.get("type") != "user" or not recognises(record) or record.get("isMeta"):
        return False
    content = record["message"].get("content")
    said = () if blocks_of(content, "tool_result") else in_users_name(_typed(content))
    return any(isinstance(event, Prompt) for event in said)


class _Session:
    def __init__(self) -> None:
        self.root = ""
        self.calls: dict[str, ToolCall] = {}
        self.queue: deque[str] = deque()
        """What the user has typed while the agent works, until it is delivered."""
        self.command: Prompt | None = None
        """A slash command, held until the next line shows whether it went to the agent."""
        self.reply_id: str | None = None
        self.stop_reason: str | None = None
        self.texts: list[str] = []
        self.reply_calls: list[ToolCall] = []
        self.after_reply: list[Event] = []

    def read(self, record: Record) -> Iterator[Event]:
        self.root = self.root or record.get("cwd") or ""
        kind = record.get("type")
        if kind == "attachment":
            yield from self._attachment(record.get("attachment") or {})
        elif kind == "queue-operation":
            self._queued(record.get("operation"), _typed(record.get("content")))
        elif record.get("subtype") == "local_command":
            self._command_was_local()
        elif record.get("isApiErrorMessage") or (kind == "result" and record.get("is_error")):
            yield from self.flush()
            yield Ending.UNFINISHED
        elif kind == "system" and isinstance(text := record.get("content"), str):
            self.after_reply += (event for event in in_users_name(text) if event is Ending.REFUSED)
        elif recognises(record) and not record.get("isCompactSummary"):
            yield from self._assistant(record) if kind == "assistant" else self._user(record)

    def flush(self) -> Iterator[Event]:
        """One reply is spread over several lines, with the results of its first calls in between."""
        if self.texts or self.reply_calls:
            yield AssistantMessage("\n".join(self.texts), tuple(self.reply_calls))
        if self.stop_reason and not self.reply_calls:
            yield Ending.STOPPED if self.stop_reason in OWN_STOPS else Ending.UNFINISHED
        yield from self.after_reply
        self.reply_id, self.stop_reason, self.texts, self.reply_calls, self.after_reply = None, None, [], [], []
        if command := self.command:
            self.command = None
            yield command

    def _assistant(self, record: Record) -> Iterator[Event]:
        message = record["message"]
        if message.get("model") == "<synthetic>":
            return
        if message.get("id") is None or message["id"] != self.reply_id:
            yield from self.flush()
            yield About(record.get("sessionId") or record.get("session_id") or "", message.get("model") or "")
        self.reply_id, self.stop_reason = message.get("id"), message.get("stop_reason")
        if text := text_of(message.get("content")):
            self.texts.append(text)
        for block in blocks_of(message.get("content"), "tool_use"):
            call = tool_call(block.get("id", ""), block["name"], block.get("input"))
            self.calls[call.id] = call
            self.reply_calls.append(call)

    def _user(self, record: Record) -> Iterator[Event]:
        content = record["message"].get("content")
        text = _typed(content)
        if results := blocks_of(content, "tool_result"):
            self.after_reply += (self._result(block, record.get("toolUseResult")) for block in results)
            self.after_reply += in_users_name(text, aside=True)
            return
        if text.startswith("<local-command-std"):
            self._command_was_local()
        stamp = f"{record['uuid']} {record['timestamp']}" if record.get("uuid") and record.get("timestamp") else ""
        for event in in_users_name(text, stamp=stamp):
            if isinstance(event, ToolResult):
                self.after_reply.append(event)
            elif not isinstance(event, Prompt):
                yield from self.flush()
                yield event
            elif not record.get("isMeta"):
                yield from self.flush()
                yield from self._prompt(event)
            elif self.command and not self.command.asks and not text.startswith("Caveat:"):
                self.command = replace(self.command, text=f"{self.command.text}\n\n{text}")

    def _prompt(self, prompt: Prompt) -> Iterator[Event]:
        if prompt.text.startswith("<command-") and (name := _tagged("command-name", prompt.text)):
            arguments = _tagged("command-args", prompt.text)
            text = f"{name} {arguments}".strip()
            sets_goal = name == "/goal" and not CLEARS_THE_GOAL.fullmatch(text)
            self.command = replace(prompt, text=text, asks=arguments if sets_goal else "")
        else:
            yield prompt

    def _queued(self, operation: str | None, text: str) -> None:
        """Some releases log a message that joins a running turn only as leaving the queue."""
        if operation == "enqueue":
            self.queue.append(text)
        elif operation == "popAll":
            self.queue.clear()
        elif self.queue:
            text = text if text in self.queue else self.queue[0]
            self.queue.remove(text)
            if operation == "remove" and not text.startswith("/"):
                self._deliver(text)

    def _deliver(self, text: str) -> None:
        self.after_reply += [each for each in in_users_name(text, aside=True) if each not in self.after_reply]

    def _command_was_local(self) -> None:
        if self.command and not self.command.asks:
            self.command = None

    def _result(self, block: Record, details: Any) -> ToolResult:
        id = block.get("tool_use_id", "")
        call = self.calls.pop(id, None) or ToolCall(id, "", {})
        result = ToolResult(id, call.name, text_of(block.get("content")), is_error=bool(block.get("is_error")))
        if call.name == "Bash":
            if result.is_error and (ended := re.match(r"(?:Error: )?Exit code (\d+)\n?", result.text)):
                return replace(result, text=result.text[ended.end() :], exit_code=int(ended[1]), is_error=False)
            # With any of these, a result that is no error need not have exited with 0.
            doubts = ("interrupted", "backgroundTaskId", "returnCodeInterpretation")
            ran = isinstance(details, dict) and not any(map(details.get, doubts))
            if ran and not result.is_error and not call.arguments.get("run_in_background"):
                return replace(result, exit_code=0)
        path = call.arguments.get("file_path") or call.arguments.get("notebook_path")
        if call.name in EDIT_TOOLS and isinstance(path, str) and not result.is_error:
            return replace(result, changed=(relative(path, self.root),))
        return result

    def _attachment(self, attachment: Record) -> Iterator[Event]:
        kind = attachment.get("type")
        if kind == "queued_command" and attachment.get("commandMode", "prompt") in ("prompt", "task-notification"):
            self._deliver(_typed(attachment.get("prompt")))
        elif kind in ("max_turns_reached", "hook_stopped_continuation") and attachment.get("hookEvent") != "Stop":
            self.after_reply.append(Ending.UNFINISHED)
        # A sentinel marks a goal that was set or cleared, and is no verdict even when it says `met`.
        elif kind == "goal_status" and not attachment.get("sentinel"):
            yield from self.flush()
            status = _goal_status(attachment)
            yield Goal(attachment["condition"])
            yield OldVerdict(JUDGE, "accept" if status == "met" else "reject", status, attachment.get("reason") or "")


def _goal_status(attachment: Record) -> str:
    """A goal that ends at a limit in its own condition is logged as both met and unfinished."""
    if attachment.get("failed"):
        return "impossible"
    if attachment.get("unfinished"):
        return "unfinished"
    return "met" if attachment.get("met") else "not_met"


def _typed(content: Any) -> str:
    text = text_of(blocks_of(content, "text") if isinstance(content, list) else content)
    return without_added_context(text) or ("[image]" if blocks_of(content, "image") else "")


def _tagged(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
