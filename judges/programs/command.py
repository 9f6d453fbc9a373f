"""A shell command, treated as a program."""

import json
from contextlib import suppress
from pathlib import Path

from judges.errors import UserError
from judges.message_lists import read_messages
from judges.messages import AssistantMessage, Transcript
from judges.programs.base import Ended, Installation, Invocation, Program, Stage, TurnResult, after_prompt

LONGEST_VARIABLE = 100_000
"""Bytes. Linux refuses to start a program with a variable of 128 KiB."""


class Command(Program):
    """It gets what any command agent gets, with `$PROGRAM` for its own files and `$SESSION` to keep its state in."""

    version_arguments = None

    def __init__(self, path: Path | None, command: str) -> None:
        super().__init__(path)
        self.command = command

    def installation(self) -> Installation:
        if self.path and not self.path.exists():
            raise UserError(f"program_path: {self.path} does not exist")
        return Installation({"PROGRAM": self.path.resolve()} if self.path else {}, ())

    def invocation(self, stage: Stage) -> Invocation:
        request = {
            "goal": stage.goal,
            "workspace": stage.workspace,
            "feedback": None if stage.is_first else stage.prompt,
        }
        return Invocation(("/bin/sh", "-c", self.command), json.dumps(request), as_variables(request))

    def read(self, stage: Stage, ended: Ended) -> TurnResult:
        return TurnResult(read_output(ended.output.strip()), stopped=ended.status == 0)


def as_variables(request: dict[str, str | None]) -> dict[str, str]:
    """The request that a command gets on its standard input, as far as variables can hold it."""
    variables = {}
    for name, text in request.items():
        data = (text or "").replace("\0", "").encode(errors="replace")
        note = "\n[The rest is in the JSON on standard input.]" * (len(data) > LONGEST_VARIABLE)
        variables[name.upper()] = data[:LONGEST_VARIABLE].decode(errors="ignore") + note
    return variables


def read_output(output: str) -> Transcript:
    """Output that is not a list of messages is the closing message."""
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        if isinstance(parsed := json.loads(output), list | dict):
            return after_prompt(read_messages(parsed))
    return (AssistantMessage(output),)
