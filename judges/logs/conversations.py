"""What a log's reader yields, and how a stream of it is cut into checkpoints."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from judges.messages import AssistantMessage, Message, ToolResult, Transcript, UserMessage

MAX_CHARACTERS = 16_000_000
MAX_DEPTH = 100
MAX_ROUNDS = 20
NO_REQUEST = "(The log does not show the request.)"
WHOLE_DIALOGUE = "Do everything that the user asks in the conversation, within any instructions given at its start."


@dataclass(frozen=True, slots=True)
class LoggedVerdict:
    judge: str
    verdict: str
    status: str = ""
    reason: str = ""


@dataclass(frozen=True, slots=True)
class Goal:
    """What the current request is held to, where the log states it apart from the user's words."""

    text: str
    rubric: str = ""


@dataclass(frozen=True, slots=True)
class Interjection:
    """Typed while the agent was working, so it begins no request."""

    text: str


class Interrupted:
    """The agent was stopped, and did not stop by itself."""


Event = Message | LoggedVerdict | Goal | Interjection | Interrupted


@dataclass(frozen=True, slots=True)
class Conversation:
    """One checkpoint of a log: a request, and the work on it up to the point where it is to be judged."""

    goal: str
    transcript: Transcript
    place: str = ""
    """Where it is in its file: a request's number, or a sample's id."""
    task: str | None = None
    """The log's own name for the task, if it has one."""
    agent: str | None = None
    """The model or the program that did the work, if the log names one."""
    rubric: str = ""
    label: str | None = None
    verdicts: tuple[LoggedVerdict, ...] = ()
    finished: bool = True
    """Whether the agent stopped by itself, and not for the user, a limit or a failure."""
    sample: bool = False
    """One run of a set, which counts even if another run went exactly the same way."""
    notes: tuple[str, ...] = ()
    """What was left out of it."""


class LoggedTurn:
    """A request's messages. Past `MAX_CHARACTERS` the middle gives way, so that memory is bounded."""

    def __init__(self, messages: Iterable[Message] = ()) -> None:
        self.head: list[Message] = []
        self.tail: deque[tuple[Message, int]] = deque()
        self.size = self.dropped = 0
        for message in messages:
            self.add(message)

    def add(self, message: Message) -> None:
        calls = message.calls if isinstance(message, AssistantMessage) else ()
        size = 100 + len(message.text) + sum(_size(call.arguments) + len(call.malformed or "") for call in calls)
        if self.size < MAX_CHARACTERS // 4 and not self.tail:
            self.head.append(message)
        else:
            self.tail.append((message, size))
        self.size += size
        while self.size > MAX_CHARACTERS and len(self.tail) > 1:
            self.size -= self.tail.popleft()[1]
            self.dropped += 1

    def conversation(self, goal: str, **about: Any) -> Conversation:
        gap = [ToolResult("", "import", f"[{self.dropped} messages left out]")] if self.dropped else []
        notes = (f"over {MAX_CHARACTERS:,} characters, whose middle is left out",) if gap else ()
        transcript = (*self.head, *gap, *(message for message, _ in self.tail))
        return Conversation(goal.strip() or NO_REQUEST, transcript, notes=notes, **about)


def _size(value: Any, depth: int = 0) -> int:
    if depth > MAX_DEPTH:
        raise RecursionError
    if isinstance(value, dict | list):
        return sum(8 + _size(each, depth + 1) for each in (value.values() if isinstance(value, dict) else value))
    return len(value) if isinstance(value, str) else 8


class _Request:
    """A verdict belongs to the work as it stood, so work that goes on after one makes a further checkpoint."""

    def __init__(self, number: int) -> None:
        self.number, self.round, self.worked = number, 1, False
        self.finished = True
        self.turn = LoggedTurn()
        self.asked: dict[str, None] = {}
        self.goal: Goal | None = None
        self.verdicts: dict[str, LoggedVerdict] = {}

    def checkpoint(self) -> Conversation:
        goal = self.goal or Goal("\n\n".join(self.asked))
        place = f"{self.number}.{self.round}" if self.round > 1 else str(self.number)
        made = self.turn.conversation(
            goal.text, place=place, rubric=goal.rubric, verdicts=(*self.verdicts.values(),), finished=self.finished
        )
        if self.round > MAX_ROUNDS:
            made = replace(
                made,
                notes=(
                    *made.notes,
                    f"over {MAX_ROUNDS} verdicts, of which the last and the first {MAX_ROUNDS - 1} are kept",
                ),
            )
        return made


def by_request(events: Iterable[Event]) -> Iterator[Conversation]:
    """A checkpoint for each request that the agent answered."""
    request = _Request(1)
    for event in events:
        if isinstance(event, Goal):
            request.goal = event
        elif isinstance(event, LoggedVerdict):
            if request.worked:
                request.verdicts[event.judge] = event
        elif isinstance(event, Interrupted):
            request.finished = False
        elif isinstance(event, Interjection):
            request.turn.add(UserMessage(event.text))
        elif isinstance(event, UserMessage):
            if request.worked:
                yield request.checkpoint()
                request = _Request(request.number + 1)
            request.asked[event.text] = None
            request.turn.add(event)
        else:
            if isinstance(event, AssistantMessage):
                if request.verdicts:
                    # Each round repeats the ones before it, so their number bounds the storage.
                    if request.round < MAX_ROUNDS:
                        yield request.checkpoint()
                    request.round, request.verdicts = request.round + 1, {}
                request.worked = request.finished = True
            request.turn.add(event)
    if request.worked:
        yield request.checkpoint()


def label_of(score: Any) -> str | None:
    """Full marks or none. What a score in between means is for the user to say."""
    if isinstance(score, str):
        return {"c": "done", "done": "done", "i": "not_done", "n": "not_done", "not_done": "not_done"}.get(
            score.lower()
        )
    return "done" if score == 1 else "not_done" if score == 0 else None
