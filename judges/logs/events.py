"""What happens in a session, in a form that belongs to no program."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from judges.logs.conversations import OldVerdict, notice
from judges.messages import AssistantMessage, ToolResult


@dataclass(frozen=True, slots=True)
class Prompt:
    """What the user typed."""

    text: str
    asks: str = ""
    """The request in it, where the rest is a template or a command's name."""
    aside: bool = False
    """Typed while the agent was working, so it adds to the request and begins none."""
    inherited: bool = False
    """From the session that this one was forked from. It is context, and no checkpoint."""
    stamp: str = ""


@dataclass(frozen=True, slots=True)
class Goal:
    """What the user holds the current request to, where the log states that apart from their words."""

    text: str
    rubric: str = ""


@dataclass(frozen=True, slots=True)
class About:
    """What the log says of itself."""

    session: str = ""
    agent: str = ""


class Ending(Enum):
    """How a turn ended, where the log says so."""

    STOPPED = auto()
    """By the agent's own choice."""
    UNFINISHED = auto()
    """At a failure or a limit, or with the agent giving up."""
    INTERRUPTED = auto()
    """By the user. A prompt that had no answer yet is withdrawn."""
    REFUSED = auto()
    """A hook kept the prompt from the agent."""


Event = Prompt | AssistantMessage | ToolResult | Goal | OldVerdict | About | Ending

ADDED_CONTEXT = re.compile(
    r"^[ \t]*<(system-reminder|ide_opened_file|ide_selection|[\w-]{1,40}-hook)>.*?(</\1>|\Z)", re.DOTALL | re.MULTILINE
)
NOT_TYPED = re.compile(
    r"<local-command-|<bash-(input|stdout|stderr)>|\w{1,30} hook (feedback|blocking error|additional context|success)\b"
    r"|This session is being continued from a previous conversation|# AGENTS\.md instructions|</?image\b"
    r"|<((environment|goal|codex_internal)_context|\w+_instructions|permissions|hook_prompt|user_shell_command"
    r"|user_action|skill|recommended_plugins|goal_objective)[\s>]"
)
NOTIFICATION = re.compile(r"<(task-notification|subagent_notification|teammate-message)[\s>]")
INTERRUPTION = re.compile(r"\[Request interrupted by|<turn_aborted>")
REFUSAL = re.compile(r"Operation stopped by hook\b|UserPromptSubmit operation blocked by hook\b")


def without_added_context(text: str) -> str:
    return ADDED_CONTEXT.sub("", text).strip()


def in_users_name(text: str, *, aside: bool = False, stamp: str = "") -> Iterator[Event]:
    """Programs write much in the user's role that the user never typed. Converted logs keep it, so all formats ask."""
    text = without_added_context(text)
    if INTERRUPTION.match(text):
        yield Ending.INTERRUPTED
    elif REFUSAL.match(text):
        yield Ending.REFUSED
    elif NOTIFICATION.match(text):
        yield notice("notification", text)
    elif text and not NOT_TYPED.match(text):
        yield Prompt(text, aside=aside, stamp=stamp)
