"""A shell command as the agent."""

import asyncio
import contextlib
import json
import os
import signal
import tempfile
from pathlib import Path
from typing import IO

from judges.agents.turn import Answer, Turn
from judges.programs.base import MOST_OUTPUT
from judges.programs.command import as_variables, read_output
from judges.recording.context import AttemptContext
from judges.recording.endpoints import RunStopped

NOT_RUNNABLE = (126, 127)
"""What a shell exits with when it cannot start a program."""


async def call_command(context: AttemptContext, turn: Turn) -> Answer:
    agent, concealment = context.agent, context.run.concealment
    assert agent.command is not None and turn.workspace is not None
    arguments = ["/bin/sh", "-c", agent.command]
    if concealment and agent.confine:
        arguments = concealment.command(
            arguments, agent.folder or Path.cwd(), turn.workspace, context.environment.installed
        )
    request = {"goal": turn.goal, "workspace": str(turn.workspace), "feedback": turn.feedback}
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
            env=os.environ | as_variables(request),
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
        return Answer(read_output(said), "timeout", f"it did not stop within {agent.timeout:g} s")
    if status in NOT_RUNNABLE and not said and not turn.transcript:
        raise RunStopped(f"agent: the command cannot be started: {complaint}")
    if status:
        return Answer(read_output(said), "crashed", f"exit status {status}: {complaint}".removesuffix(": "))
    return Answer(read_output(said))


def _tail(file: IO[bytes], size: int) -> str:
    file.seek(max(file.seek(0, os.SEEK_END) - size, 0))
    return file.read().decode(errors="replace").strip()
