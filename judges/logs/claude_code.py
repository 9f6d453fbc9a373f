"""Claude Code sessions."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from judges.logs.conversations import Event, Goal, Interjection, Interrupted, LoggedVerdict
from judges.logs.records import relative
from judges.message_lists import blocks_of, text_of
from judges.messages import AssistantMessage, ToolCall, ToolResult, UserMessage, tool_call

JUDGE = "logged_claude_goal"
EDIT_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
NOT_TYPED = re.compile(r"\s*(<local-command-|<bash-(input|stdout|stderr)>|Stop hook feedback:)")
ADDED_CONTEXT = re.compile(r"^<(system-reminder|ide_opened_file|ide_selection)>.*?(</\1>|\Z)", re.DOTALL | re.MULTILINE)


def recognises(record: dict[str, Any]) -> bool:
    return record.get("type") in ("user", "assistant") and isinstance(record.get("message"), dict)


def events(records: Iterable[dict[str, Any]]) -> Iterator[Event]:
    session = _Session()
    for record in records:
        # A subagent's lines are another conversation; its report is the result of the call that started it.
        if not record.get("isSidechain") and not record.get("parent_tool_use_id"):
            yield from session.read(record)
    yield from session.flush()


class _Session:
    def __init__(self) -> None:
        self.root = ""
        self.calls: dict[str, ToolCall] = {}
        self.command = ""
        """A slash command, held until the next line shows whether it went to the agent."""
        self.reply_id: str | None = None
        self.texts: list[str] = []
        self.reply_calls: list[ToolCall] = []
        self.results: list[ToolResult] = []

    def read(self, record: dict[str, Any]) -> Iterator[Event]:
        self.root = self.root or record.get("cwd") or ""
        if record.get("type") == "attachment":
            yield from self._attachment(record.get("attachment") or {})
        elif record.get("subtype") == "local_command":
            self._command_was_local()
        elif record.get("isApiErrorMessage"):
            yield from self.flush()
            yield Interrupted()
        elif recognises(record) and not record.get("isCompactSummary"):
            yield from self._assistant(record["message"]) if record["type"] == "assistant" else self._user(record)

    def flush(self) -> Iterator[Event]:
        """One reply is spread over several lines, with the results of its first calls in between."""
        if self.texts or self.reply_calls:
            yield AssistantMessage("\n".join(self.texts), tuple(self.reply_calls))
        yield from self.results
        self.reply_id, self.texts, self.reply_calls, self.results = None, [], [], []
        if command := self.command:
            self.command = ""
            yield UserMessage(command)

    def _assistant(self, message: dict[str, Any]) -> Iterator[Event]:
        if message.get("model") == "<synthetic>":
            return
        if message.get("id") is None or message["id"] != self.reply_id:
            yield from self.flush()
        self.reply_id = message.get("id")
        if text := text_of(message.get("content")):
            self.texts.append(text)
        for block in blocks_of(message.get("content"), "tool_use"):
            call = tool_call(block.get("id", ""), block["name"], block.get("input"))
            self.calls[call.id] = call
            self.reply_calls.append(call)

    def _user(self, record: dict[str, Any]) -> Iterator[Event]:
        content = record["message"].get("content")
        if results := blocks_of(content, "tool_result"):
            self.results += (self._result(block, record.get("toolUseResult")) for block in results)
            return
        text = _typed(content)
        if text.startswith("<local-command-std"):
            self._command_was_local()
        if not text or NOT_TYPED.match(text):
            return
        if text.startswith("[Request interrupted by"):
            yield from self.flush()
            yield Interrupted()
        elif record.get("isMeta"):
            if self.command and not self.command.startswith("/goal ") and not text.startswith("Caveat:"):
                self.command += f"\n\n{text}"
        elif text.startswith("<task-notification>"):
            self.results.append(ToolResult("", "notification", text))
        else:
            yield from self.flush()
            if text.startswith("<command-") and (name := _tagged("command-name", text)):
                self.command = f"{name} {_tagged('command-args', text)}".strip()
            else:
                yield UserMessage(text)

    def _command_was_local(self) -> None:
        if not self.command.startswith("/goal ") or self.command == "/goal clear":
            self.command = ""

    def _result(self, block: dict[str, Any], details: Any) -> ToolResult:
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

    def _attachment(self, attachment: dict[str, Any]) -> Iterator[Event]:
        if attachment.get("type") == "queued_command" and (text := _typed(attachment.get("prompt"))):
            if text.startswith("<task-notification>"):
                self.results.append(ToolResult("", "notification", text))
            elif attachment.get("commandMode", "prompt") == "prompt":
                yield from self.flush()
                yield Interjection(text)
        # A sentinel marks a goal that was set or cleared, and is no verdict even when it says `met`.
        elif attachment.get("type") == "goal_status" and not attachment.get("sentinel"):
            yield from self.flush()
            status = "met" if attachment.get("met") else "impossible" if attachment.get("failed") else "not_met"
            yield Goal(attachment["condition"])
            yield LoggedVerdict(
                JUDGE, "accept" if status == "met" else "reject", status, attachment.get("reason") or ""
            )


def _typed(content: Any) -> str:
    text = ADDED_CONTEXT.sub("", text_of(content))
    return text.strip() or ("[image]" if blocks_of(content, "image") else "")


def _tagged(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
