"""The one reading of a session that import and the hook share: its requests, their goals, and how each ended."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from textwrap import indent

from judges.digests import digest
from judges.logs.conversations import BoundedTranscript, Conversation, OldVerdict, is_a_stop
from judges.logs.events import About, Ending, Event, Goal, Prompt
from judges.messages import AssistantMessage, Message, ToolResult, Transcript, UserMessage

MAX_ROUNDS = 20
RECENT_TURNS = 3
SHORT_REQUEST = 30
"""A request of at most this many characters seldom says what the work is."""
REQUEST_ROOM, ANSWER_ROOM, EXCERPT = 16_000, 8_000, 600
CONTEXT_HEADING = (
    "Earlier turns follow, oldest first. They show what the request above refers to. "
    "What was asked in them counts only where that request takes it up."
)
GO_ON = re.compile(
    r"(?i)((ok(ay)?|yes|sorry|please|let'?s)\W+)*"
    r"(continue|go on|carry on|keep going|resume|retry|try again)(\W+please)?\W*"
)


@dataclass(frozen=True, slots=True)
class _EarlierTurn:
    asked: str
    answer: str

    def shown(self, request_room: int, answer_room: int) -> str:
        parts = (("User", _ends(self.asked, request_room)), ("Agent", _ends(self.answer, answer_room)))
        return "\n".join(f"{speaker}:\n{indent(text, '> ', lambda _: True)}" for speaker, text in parts if text)


def _ends(text: str, room: int) -> str:
    return text if len(text) <= room else f"{text[: room // 2]} [...] {text[-(room // 2) :]}"


class _Context:
    """The turns that give a request its meaning: the last few, and the latest one that stated the work at length.

    Whether a request stands alone cannot be told from its words ("fix the second one too"), so every request has them.
    """

    def __init__(self) -> None:
        self.recent: deque[_EarlierTurn] = deque(maxlen=RECENT_TURNS)
        self.stated: _EarlierTurn | None = None

    def add(self, turn: _EarlierTurn) -> None:
        self.recent.append(turn)
        if len(turn.asked) > SHORT_REQUEST or self.stated is None:
            self.stated = turn

    def shown(self) -> str:
        if self.stated is None:
            return ""
        turns = list(self.recent)
        if not any(turn is self.stated for turn in turns):
            turns.insert(0, self.stated)
        parts = [CONTEXT_HEADING]
        for turn in turns:
            request_room = REQUEST_ROOM if turn is self.stated else EXCERPT
            parts.append(turn.shown(request_room, ANSWER_ROOM if turn is turns[-1] else EXCERPT))
        return "\n\n".join(parts)


class _Request:
    """A verdict belongs to the work as it stood, so work that goes on after one is a further round."""

    def __init__(self, number: int) -> None:
        self.number, self.round = number, 1
        self.messages = BoundedTranscript()
        self.prompts: list[Prompt] = []
        self.goal: Goal | None = None
        self.verdicts: dict[str, OldVerdict] = {}
        self.answer = ""
        self.worked = False
        """Whether the agent has replied in this round."""
        self.ending = Ending.UNFINISHED
        self.broke_off = False
        """Whether it was interrupted, or failed, before any reply."""

    @property
    def asked(self) -> str:
        texts = [prompt.asks or prompt.text for prompt in self.prompts]
        return "\n\n".join(dict.fromkeys([self.goal.text, *texts] if self.goal else texts))

    @property
    def is_answered(self) -> bool:
        return self.worked or self.round > 1


class _Reading:
    """Takes a session's events in order, and gives each checkpoint once it is complete."""

    def __init__(self) -> None:
        self.request = _Request(1)
        self.context = _Context()
        self.session = self.agent = ""

    def take(self, event: Event) -> Iterator[Conversation]:
        if isinstance(event, Prompt):
            yield from self._prompt(event)
        elif isinstance(event, AssistantMessage):
            yield from self._reply(event)
        elif isinstance(event, ToolResult):
            if self.request.prompts or self.request.worked:
                self.request.messages.add(event)
        elif isinstance(event, Ending):
            self._end(event)
        elif isinstance(event, Goal):
            self.request.goal = event
        elif isinstance(event, About):
            self.session, self.agent = self.session or event.session, event.agent or self.agent
        elif self.request.worked:
            self.request.verdicts[event.judge] = event

    def _prompt(self, prompt: Prompt) -> Iterator[Conversation]:
        request = self.request
        resumes = bool(request.prompts and request.ending is not Ending.STOPPED and GO_ON.fullmatch(prompt.text))
        if prompt.aside:
            if request.prompts and request.prompts[-1].text == prompt.text:  # Logged both as queued and as delivered.
                return
        elif resumes and not request.prompts[0].inherited:
            yield from self._next_round()
        elif request.is_answered or request.broke_off:
            yield from self.finished_checkpoint()
            is_withdrawn = not request.is_answered and request.ending is not Ending.UNFINISHED
            if not is_withdrawn:
                self.context.add(_EarlierTurn(request.asked, request.answer))
            request = self.request = _Request(request.number + request.is_answered)
        request.broke_off = False
        request.prompts.append(prompt)
        request.messages.add(UserMessage(prompt.text))

    def _reply(self, reply: AssistantMessage) -> Iterator[Conversation]:
        request = self.request
        if request.verdicts:
            yield from self._next_round()
        request.worked, request.broke_off = True, False
        request.ending = Ending.STOPPED if is_a_stop(reply) else Ending.UNFINISHED
        request.answer = reply.text.strip() or request.answer
        request.messages.add(reply)

    def _end(self, ending: Ending) -> None:
        request = self.request
        if request.worked:
            request.ending = request.ending if ending is Ending.REFUSED else ending
        elif request.prompts and ending is not Ending.STOPPED and not request.broke_off:
            request.ending, request.broke_off = ending, True

    def _next_round(self) -> Iterator[Conversation]:
        request = self.request
        if request.worked:
            # Each round repeats the ones before it, so their number bounds the storage.
            if request.round < MAX_ROUNDS:
                yield from self.finished_checkpoint()
            request.round, request.verdicts, request.worked = request.round + 1, {}, False

    def finished_checkpoint(self) -> Iterator[Conversation]:
        request = self.request
        if request.worked and not (request.prompts and request.prompts[0].inherited):
            yield self.checkpoint()

    def checkpoint(self) -> Conversation:
        request = self.request
        self.session = self.session or digest([request.asked, request.answer])
        made = request.messages.conversation(
            f"{request.asked}\n\n{self.context.shown()}",
            position=f"{request.number}.{request.round}" if request.round > 1 else str(request.number),
            agent=self.agent or None,
            rubric=request.goal.rubric if request.goal else "",
            verdicts=tuple(request.verdicts.values()),
            finished=request.ending is Ending.STOPPED,
            session=self.session,
            stamp=request.prompts[0].stamp if request.prompts else "",
        )
        if request.round <= MAX_ROUNDS:
            return made
        kept = f"over {MAX_ROUNDS} rounds, of which the last and the first {MAX_ROUNDS - 1} are kept"
        return replace(made, notes=(*made.notes, kept))


def by_request(events: Iterable[Event]) -> Iterator[Conversation]:
    """A checkpoint for each request that the agent answered."""
    reading = _Reading()
    for event in events:
        yield from reading.take(event)
    yield from reading.finished_checkpoint()


def messages_of(events: Iterable[Event]) -> Iterator[Message]:
    for event in events:
        if isinstance(event, Prompt):
            yield UserMessage(event.text)
        elif isinstance(event, AssistantMessage | ToolResult):
            yield event


@dataclass(frozen=True)
class LiveSession:
    """A session at the moment when its agent stops."""

    latest: Conversation
    """The checkpoint that an import would make of the current request."""
    transcript: Transcript
    """All of its live turns."""
    prompts: tuple[str, ...]
    """All that the user has typed in them."""
    was_interrupted: bool
    """Whether the user interrupted the agent to type the last of those."""
    used_tools: bool
    """Whether the agent has called a tool since."""


def live_session(events: Iterable[Event], closing: str) -> LiveSession:
    """`closing` is the agent's last message, which the log may not hold yet."""
    reading, whole, prompts = _Reading(), BoundedTranscript(), []
    was_interrupted = used_tools = False
    last_words = ""

    def with_closing() -> Iterator[Event]:
        yield from events
        if closing.strip() and not last_words.endswith(closing.strip()):
            yield AssistantMessage(closing)

    for event in with_closing():
        if isinstance(event, Prompt):
            was_interrupted = reading.request.ending is Ending.INTERRUPTED and not GO_ON.fullmatch(event.text)
            prompts.append(event.text)
            used_tools, last_words = False, ""
        elif isinstance(event, AssistantMessage):
            used_tools |= bool(event.calls)
            last_words = "" if event.calls else event.text.strip()
        for message in messages_of([event]):
            whole.add(message)
        deque(reading.take(event), maxlen=0)
    return LiveSession(reading.checkpoint(), whole.messages, tuple(prompts), was_interrupted, used_tools)
