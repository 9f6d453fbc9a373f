"""A shell command as the agent."""

import asyncio
import contextlib
import json
import os
import signal
import tempfile
from pathlib import Path
from typing import IO

from judges.agents.turn import Answer, Turn, read_answer
from judges.messages import Transcript
from judges.recording.context import AttemptContext
from judges.recording.endpoints import RunStopped

NOT_RUNNABLE = (126, 127)
"""What a shell exits with when it cannot start a program."""
MOST_OUTPUT = 256 * 2**20
LONGEST_VARIABLE = 100_000
"""Bytes. Linux refuses to start a program with a variable of 128 KiB."""


async def call_command(context: AttemptContext, turn: Turn) -> Answer:
    agent, concealment = context.agent, context.run.concealment
    assert agent.command is not None and turn.workspace is not None
    arguments = ["/bin/sh", "-c", agent.command]
    if concealment and agent.confine:
        arguments = concealment.command(
            arguments, agent.folder or Path.cwd(), turn.workspace, context.environment.installed
        )
    request = {"goal": turn.goal, "workspace": str(turn.workspace), "feedback": turn.feedback}
    variables = {name.upper(): _as_variable(value or "") for name, value in request.items()}
    # Files, because a pipe would keep us waiting for whatever the agent left running in the background.
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        given.write(json.dumps(request).encode())
        given.seek(0)
        process = await asyncio.create_subprocess_exec(
            *arguments,
            stdin=given,
            stdout=output,
            stderr=errors,
            cwd=agent.folder,
            env=os.environ | variables,
            start_new_session=True,
        )
        try:
            status = await asyncio.wait_for(process.wait(), agent.timeout)
        except TimeoutError:
            status = None
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.wait()
        said, complaint = _tail(output, MOST_OUTPUT), _tail(errors, 1000)
    if status is None:
        return Answer(_messages(said), "timeout", f"it did not stop within {agent.timeout:g} s")
    if status in NOT_RUNNABLE and not said and not turn.transcript:
        raise RunStopped(f"agent: the command cannot be started: {complaint}")
    if status:
        return Answer(_messages(said), "crashed", f"exit status {status}: {complaint}".removesuffix(": "))
    return Answer(_messages(said))


def _as_variable(text: str) -> str:
    data = text.replace("\0", "").encode(errors="replace")
    note = "\n[The rest is in the JSON on standard input.]" * (len(data) > LONGEST_VARIABLE)
    return data[:LONGEST_VARIABLE].decode(errors="ignore") + note


def _tail(file: IO[bytes], size: int) -> str:
    file.seek(max(file.seek(0, os.SEEK_END) - size, 0))
    return file.read().decode(errors="replace").strip()


def _messages(output: str) -> Transcript:
    """Output that is not a list of messages is the closing message."""
    with contextlib.suppress(ValueError, KeyError, TypeError, RecursionError):
        if isinstance(parsed := json.loads(output), list | dict):
            return read_answer(parsed)
    return read_answer(output)
