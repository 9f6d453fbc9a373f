"""A user's own agent, as a function or a command. It runs unconfined, and its transcript is its own word."""

import asyncio
import contextlib
import inspect
import json
import os
import shutil
import signal
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from judges.experiment.kinds import import_object
from judges.experiment.settings import Agent
from judges.ledger.bodies import OwnTurnBody
from judges.ledger.copying import copy_blobs
from judges.ledger.records import Assertion
from judges.message_lists import read_messages
from judges.messages import (
    AssistantMessage,
    Message,
    ToolResult,
    Transcript,
    UserMessage,
    message_to_json,
)
from judges.models import ModelError
from judges.recording.context import AttemptContext
from judges.recording.endpoints import RunStopped
from judges.recording.workspaces import RecordedWorkspace
from judges.snapshots import load_snapshot, restore


@dataclass(frozen=True)
class Turn:
    """What your agent is given."""

    goal: str
    workspace: Path
    feedback: str | None
    """None on the first turn."""
    transcript: Transcript
    """The earlier turns."""


async def own_turn(
    context: AttemptContext, workspace: RecordedWorkspace, before: Transcript, prompt: str, key: str
) -> Transcript:
    run, folder = context.run, workspace.toolbox.shell.folder
    id = context.attempt.register(OwnTurnBody)
    if stored := run.stored(OwnTurnBody, key):
        record, ledger = stored
        data = record.data
        copy_blobs(record, ledger, run.ledger)
        for entry in folder.iterdir():
            shutil.rmtree(entry) if entry.is_dir() and not entry.is_symlink() else entry.unlink()
        restore(load_snapshot(data.snapshot, run.ledger), run.ledger, folder)
        workspace.toolbox.refresh()
    elif run.replaying:
        raise RunStopped(f"the recording has no turn of the agent with key {key[:12]}")
    else:
        started = time.perf_counter()
        said = await _call(context.agent, Turn(context.brief.render(), folder, prompt if before else None, before))
        workspace.toolbox.refresh()
        seconds = round(time.perf_counter() - started, 4)
        data = OwnTurnBody(tuple(map(message_to_json, said)), workspace.snapshot.digest, seconds)
    context.attempt.write(Assertion, data, id, key=key, producer="agent", snapshots=(data.snapshot,))
    workspace.meter.add(id, data.seconds, cost=None)
    workspace.meter.provenance.add("imported")
    return (*before, UserMessage(prompt), *data.messages)


async def _call(agent: Agent, turn: Turn) -> list[Message]:
    try:
        async with asyncio.timeout(agent.timeout):
            returned = await (_run_command(agent, turn) if agent.command else _run_function(agent, turn))
        messages = [AssistantMessage(returned)] if isinstance(returned, str) else _messages(returned)
    except TimeoutError:
        raise ModelError("rejected", f"the agent did not stop within {agent.timeout:g} s") from None
    except Exception as error:
        raise ModelError("rejected", f"the agent failed: {type(error).__name__}: {error}") from error
    while messages and isinstance(messages[0], UserMessage):  # The prompt is there already.
        del messages[0]
    return [replace(each, observation=None) if isinstance(each, ToolResult) else each for each in messages]


def _messages(returned: Any) -> list[Message]:
    if isinstance(returned, list | tuple) and all(isinstance(each, Message) for each in returned):
        return list(returned)
    return list(read_messages(returned))


async def _run_function(agent: Agent, turn: Turn) -> Any:
    function = import_object(agent.function, "agent") if isinstance(agent.function, str) else agent.function
    returned = await asyncio.to_thread(function, turn)
    return await returned if inspect.isawaitable(returned) else returned


async def _run_command(agent: Agent, turn: Turn) -> Any:
    assert agent.command is not None
    request = {"goal": turn.goal, "workspace": str(turn.workspace), "feedback": turn.feedback}
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_shell(
        agent.command,
        stdin=pipe,
        stdout=pipe,
        stderr=pipe,
        cwd=agent.folder,
        env=os.environ | {"WORKSPACE": str(turn.workspace), "GOAL": turn.goal, "FEEDBACK": turn.feedback or ""},
        start_new_session=True,
    )
    try:
        output, errors = await process.communicate(json.dumps(request).encode())
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        await process.wait()
    if process.returncode:
        raise RuntimeError(f"exit status {process.returncode}: {errors.decode(errors='replace')[-1000:]}")
    text = output.decode(errors="replace").strip()
    with contextlib.suppress(ValueError):
        parsed = json.loads(text)
        if isinstance(parsed, list) or (isinstance(parsed, dict) and "messages" in parsed):
            return parsed
    return text
