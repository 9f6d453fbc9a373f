"""What a user's own agent is given, and what is made of its answer."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from judges.loop import TurnEnding
from judges.message_lists import read_messages
from judges.messages import AssistantMessage, Message, ToolResult, Transcript, UserMessage


@dataclass(frozen=True)
class Turn:
    """What your own agent is given for one turn."""

    goal: str
    workspace: Path | None
    """The folder to work in. A task in a container has none on this machine, so use `run`."""
    feedback: str | None
    """None on the first turn."""
    transcript: Transcript
    """The earlier turns."""
    run: Callable[[str], Any] = field(repr=False)
    """Runs a shell command confined in the task's environment, and gives its `ToolResult`. An async agent awaits it."""


@dataclass(frozen=True)
class Answer:
    """What an own agent said, and how its turn ended."""

    messages: Transcript = ()
    ending: TurnEnding = "end"
    cause: str = ""


def read_answer(returned: Any) -> Transcript:
    """A closing message, or the turn's messages in our form, OpenAI's or Anthropic's."""
    if returned is None or isinstance(returned, str):
        return (AssistantMessage(returned or ""),)
    ours = isinstance(returned, list | tuple) and all(isinstance(each, Message) for each in returned)
    messages = list(returned if ours else read_messages(returned))
    while messages and isinstance(messages[0], UserMessage):  # The prompt is there already.
        del messages[0]
    return tuple(replace(each, observation=None) if isinstance(each, ToolResult) else each for each in messages)
