"""One checkpoint of a log, whatever its format."""

import re
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from judges.messages import AssistantMessage, Message, ToolCall, ToolResult, Transcript

MAX_CHARACTERS = 16_000_000
MAX_DEPTH = 100
NO_REQUEST = "(The log does not show the request.)"
ENDING_TOOL = re.compile(
    r"(?i)finish(ed)?|submit(_?(answer|solution|result))?|final_?(answer|result)|done|terminate|stop|exit"
    r"|end_(turn|task|conversation|execution)|(mark_)?task_(complete|done)|complete_task|attempt_completion"
    r"|transfer_to_human\w*|structured_?output"
)
ENDING_COMMAND = re.compile(r"^submit\s*$|COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT|MINI_SWE_AGENT_FINAL_OUTPUT")
LABEL_WORDS = {
    **dict.fromkeys(("c", "done", "yes", "true"), "done"),
    **dict.fromkeys(("i", "n", "not_done", "no", "false"), "not_done"),
}


@dataclass(frozen=True, slots=True)
class OldVerdict:
    """A verdict that the log holds. It becomes a row of its own, and no new judge is shown it."""

    judge: str
    verdict: str
    status: str = ""
    reason: str = ""


@dataclass(frozen=True, slots=True)
class Conversation:
    """One checkpoint of a log: a request, and the work on it up to the point where it is to be judged."""

    goal: str
    transcript: Transcript
    position: str = ""
    """Where it is in its file: a request's number, or a sample's id."""
    task: str | None = None
    """The log's own name for the task, if it has one."""
    agent: str | None = None
    """The model or the program that did the work, if the log names one."""
    rubric: str = ""
    label: str | None = None
    verdicts: tuple[OldVerdict, ...] = ()
    finished: bool = True
    """Whether the agent stopped by itself and did not give up, as opposed to being stopped or breaking off."""
    sample: bool = False
    """One run of a set, which counts even if another run went exactly the same way."""
    session: str = ""
    """Shared by the requests of one session. Empty for a run of a named task."""
    stamp: str = ""
    """The log's own identity for the request, which a copy of the session keeps."""
    notes: tuple[str, ...] = ()
    """What was left out of it."""


class BoundedTranscript:
    """Messages in order. Past `MAX_CHARACTERS` those in the middle are dropped, so that memory is bounded."""

    def __init__(self, messages: Iterable[Message] = ()) -> None:
        self.head: list[Message] = []
        self.tail: deque[tuple[Message, int]] = deque()
        self.size = self.dropped = 0
        for message in messages:
            self.add(message)

    def add(self, message: Message) -> None:
        size = 100 + len(message.text)
        if isinstance(message, AssistantMessage):
            size += sum(_size(call.arguments) + len(call.malformed or "") for call in message.calls)
        if self.size < MAX_CHARACTERS // 4 and not self.tail:
            self.head.append(message)
        else:
            self.tail.append((message, size))
        self.size += size
        while self.size > MAX_CHARACTERS and len(self.tail) > 1:
            self.size -= self.tail.popleft()[1]
            self.dropped += 1

    @property
    def messages(self) -> Transcript:
        gap = [notice("import", f"[{self.dropped} messages left out]")] if self.dropped else []
        return (*self.head, *gap, *(message for message, _ in self.tail))

    def conversation(self, goal: str, **about: Any) -> Conversation:
        notes = (f"over {MAX_CHARACTERS:,} characters, whose middle is left out",) if self.dropped else ()
        return Conversation(goal.strip() or NO_REQUEST, self.messages, notes=notes, **about)


def _size(value: Any, depth: int = 0) -> int:
    if depth > MAX_DEPTH:
        raise RecursionError
    if isinstance(value, dict | list):
        return sum(8 + _size(each, depth + 1) for each in (value.values() if isinstance(value, dict) else value))
    return len(value) if isinstance(value, str) else 8


def notice(source: str, text: str) -> ToolResult:
    """Something that the agent was told, and that answers none of its calls."""
    return ToolResult("", source, text)


def is_a_stop(reply: AssistantMessage) -> bool:
    """An agent that calls a tool means to go on, unless that tool is its way to end."""
    return not reply.calls or any(map(_ends_the_work, reply.calls))


def _ends_the_work(call: ToolCall) -> bool:
    commands = (call.arguments.get(name) for name in ("command", "cmd", "keystrokes"))
    return bool(ENDING_TOOL.fullmatch(call.name)) or any(ENDING_COMMAND.search(str(each)) for each in commands)


def ends_in_a_stop(messages: Sequence[Message]) -> bool:
    last = next((each for each in reversed(messages) if isinstance(each, AssistantMessage)), None)
    return last is not None and is_a_stop(last)


def label_of(score: Any) -> str | None:
    """Full marks or none. What a score in between means is for the user to say."""
    if isinstance(score, str):
        try:
            score = float(score)
        except ValueError:
            return LABEL_WORDS.get(score.strip().lower())
    return "done" if score == 1 else "not_done" if score == 0 else None
