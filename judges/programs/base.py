"""What the harness needs to know about an agent program."""

import asyncio
import json
import shutil
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import dropwhile
from pathlib import Path
from typing import Any, ClassVar

from judges.errors import UserError
from judges.messages import AssistantMessage, Message, Transcript, UserMessage
from judges.models import ModelSpec

Files = Mapping[str, bytes]
"""By their paths in the session folder."""
Json = dict[str, Any]

MOST_OUTPUT = 256 * 2**20


@dataclass(frozen=True)
class Installation:
    """A program on this machine."""

    lent: Mapping[str, Path]
    """The files and folders that the sandbox is given, read-only, each under a name."""
    command: tuple[str, ...]
    """What starts it. `$NAME` stands for where the sandbox sees that file or folder."""


@dataclass(frozen=True)
class Stage:
    """What a program is given for one turn. Its paths are those in the sandbox."""

    prompt: str
    goal: str
    is_first: bool
    command: tuple[str, ...]
    model: ModelSpec
    url: str
    """The gateway, without `/v1`."""
    key: str
    """The gateway's key for this turn, which is of no use anywhere else."""
    workspace: str
    folder: str
    """The session folder. It is outside the work, and starts with the files of `session`."""
    session: Files
    provider_tools: bool = False
    as_goal: bool = False
    """Whether the prompt is to be set as a goal, with the program's own feature."""
    token_budget: int | None = None
    """What is left of that goal's budget."""


@dataclass(frozen=True)
class Invocation:
    """How to start one turn."""

    arguments: tuple[str, ...]
    input: str = ""
    variables: Mapping[str, str] = field(default_factory=dict)
    files: Files = field(default_factory=dict)
    """Further files for the session folder, such as settings."""


@dataclass(frozen=True)
class Pipe:
    """A running program's standard input and output."""

    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    end_calls: Callable[[], None]
    """Makes the gateway refuse all further model calls."""


@dataclass(frozen=True)
class Ended:
    """What a turn left."""

    status: int
    output: str
    session: Files


@dataclass(frozen=True)
class GoalReport:
    """What a program's own goal feature decided, in its own words."""

    status: str
    reason: str = ""
    feedback: str = ""
    """The message with which it sends the agent back to work."""


@dataclass(frozen=True)
class TurnResult:
    """A turn, as read from what it left."""

    messages: Transcript
    """Those that follow the prompt."""
    stopped: bool
    """Whether the agent ended the turn itself."""
    goal: GoalReport | None = None
    session: Files | None = None
    """The session to go on from, if that is not the one that the turn left."""


class Program:
    """An agent program. A subclass names its `executable`, and gives `invocation`; the rest has defaults."""

    executable: ClassVar[str] = ""
    """Its name on PATH."""
    providers: ClassVar[tuple[str, ...]] = ("anthropic", "openai", "compatible")
    """Those whose API it speaks."""
    session_files: ClassVar[tuple[str, ...]] = ("**/*",)
    """Patterns for the files in the session folder that the next turn gets."""
    version_arguments: ClassVar[tuple[str, ...] | None] = ("--version",)

    def __init__(self, path: Path | None = None) -> None:
        self.path = path

    def find(self) -> Path:
        """The executable, with links followed."""
        found = shutil.which(self.path.expanduser() if self.path else self.executable)
        if found is None and self.path:
            raise UserError(f"program_path: {self.path} is not an executable file")
        if found is None:
            raise UserError(f"`{self.executable}` is not on PATH; install it, or give its path as program_path")
        return Path(found).resolve()

    def installation(self) -> Installation:
        """By default, the program is one file."""
        return Installation({"PROGRAM": self.find()}, ("$PROGRAM",))

    def invocation(self, stage: Stage) -> Invocation:
        """How to start a turn. A session that is not empty is to be resumed."""
        raise NotImplementedError

    def session_from(self, transcript: Transcript, stage: Stage) -> Files | None:
        """A session that holds another agent's conversation. Without one, the prompt is given that conversation."""
        return None

    async def converse(self, stage: Stage, invocation: Invocation, pipe: Pipe) -> str:
        """Give the program its input, and keep the end of its output."""
        output = bytearray()
        with suppress(OSError):  # It has ended without reading.
            pipe.writer.write(invocation.input.encode(errors="replace"))
            pipe.writer.write_eof()
        with suppress(OSError):
            while chunk := await pipe.reader.read(2**16):
                output += chunk
                del output[:-MOST_OUTPUT]
        return output.decode(errors="replace")

    def stand_in(self, request: Json) -> list[Json] | None:
        """Events that answer this request in the model's place, or None to ask the model."""
        return None

    def read(self, stage: Stage, ended: Ended) -> TurnResult:
        """By default, the output is the closing message."""
        return TurnResult((AssistantMessage(ended.output.strip()),), stopped=ended.status == 0)


def json_lines(data: bytes) -> list[Json]:
    """A program that was stopped may leave half a line."""
    records = []
    for line in data.split(b"\n"):
        with suppress(ValueError):
            records.append(json.loads(line))
    return [record for record in records if isinstance(record, dict)]


def as_json_lines(records: Iterable[Json]) -> bytes:
    return "".join(f"{json.dumps(record)}\n" for record in records).encode()


def after_prompt(messages: Iterable[Message]) -> Transcript:
    return tuple(dropwhile(lambda message: isinstance(message, UserMessage), messages))


def native_behind(launcher: Path, pattern: str) -> Path:
    """npm puts a script on PATH, and the program itself into a package beside or below the script's own."""
    package = launcher.parent.parent
    found = [*package.glob(f"node_modules/{package.parent.name}/{pattern}"), *package.parent.glob(pattern)]
    return found[0].resolve() if package.parent.name.startswith("@") and found else launcher
