"""A turn of the user's own agent. Its transcript is its own word, and its work counts however the turn ended."""

import time

from msgspec.structs import replace

from judges.agents.command import call_command
from judges.agents.function import ConfinedCommands, call_function
from judges.agents.turn import Answer, Turn
from judges.ledger.bodies import OwnTurnBody
from judges.ledger.copying import copy_blobs
from judges.messages import Transcript, message_to_json
from judges.recording.context import AttemptContext, RunContext
from judges.recording.endpoints import RunStopped
from judges.recording.workspaces import RecordedWorkspace
from judges.snapshots import WorkspaceTooLarge


def stored_turn(run: RunContext, key: str) -> OwnTurnBody | None:
    if stored := run.stored(OwnTurnBody, key):
        record, ledger = stored
        copy_blobs(record, ledger, run.ledger)
        return replace(record.data, recorded=record.data.recorded or ledger is not run.ledger)
    if run.replaying:
        raise RunStopped(f"the recording has no turn of the agent with key {key[:12]}")
    return None


async def new_turn(
    context: AttemptContext, workspace: RecordedWorkspace, before: Transcript, prompt: str
) -> OwnTurnBody:
    agent, commands, started = context.agent, ConfinedCommands(workspace), time.perf_counter()
    turn = Turn(context.brief.render(), workspace.copy.folder, prompt if before else None, before, commands)
    try:
        answer = await (call_command(context, turn) if agent.command else call_function(agent, turn))
    finally:
        await commands.end()
    await workspace.copy.end_processes()
    try:
        await workspace.copy.refresh()
    except WorkspaceTooLarge as error:
        answer = Answer(answer.messages, "too_large", str(error))
    said, seconds = tuple(map(message_to_json, answer.messages)), round(time.perf_counter() - started, 4)
    return OwnTurnBody(said, workspace.snapshot.digest, seconds, answer.ending, answer.cause)
