"""The agent's side of an attempt: its workspace, and its turns."""

import asyncio
import time
from contextlib import AsyncExitStack
from dataclasses import replace

from judges.agents.own import new_turn, stored_turn
from judges.digests import digest
from judges.ledger.bodies import OwnTurnBody
from judges.ledger.records import Assertion
from judges.loop import take_turn
from judges.messages import AssistantMessage, Transcript, UserMessage
from judges.models import ModelError
from judges.playback import play_case
from judges.recording.attempt import Meter
from judges.recording.chats import RecordedChat
from judges.recording.checkpoints import Checkpoint
from judges.recording.context import AttemptContext
from judges.recording.workspaces import RecordedWorkspace, open_workspace
from judges.snapshots import WorkspaceTooLarge, load_snapshot
from judges.tools import UPDATE_GOAL, WORK_TOOLS

AGENT_TOOLS = (*WORK_TOOLS, UPDATE_GOAL)
RETRIES_OF_THE_AGENT = 3
POLL_SECONDS = 0.2


def agent_chat(context: AttemptContext, meter: Meter, role: str, key: str, before: Checkpoint) -> RecordedChat:
    """A copy of the agent's conversation: the same system prompt and tools in every arm, and history untouched."""
    return RecordedChat(
        context,
        meter,
        context.model(),
        role,
        key,
        context.agent.prompt("agent_system"),
        AGENT_TOOLS,
        messages=list(before.transcript),
        after=before.id or None,
        parent=before.conversation,
        charged=before.charged,
        retries=RETRIES_OF_THE_AGENT,
    )


class Worker:
    """Holds one workspace open from turn to turn, so that background commands go on running."""

    def __init__(self, context: AttemptContext, role: str, checkpoint: Checkpoint) -> None:
        self.context = context
        self.role = role
        self.checkpoint = checkpoint
        self._workspace: RecordedWorkspace | None = None
        self._resources = AsyncExitStack()

    async def turn(self, prompt: str, key: str, script: Transcript | None = None) -> Checkpoint:
        """One turn, by the agent or, with `script`, by a case."""
        context, before, meter = self.context, self.checkpoint, Meter()
        if script is None and context.agent.program:
            return await self._program_turn(prompt, key)
        if script is None and context.agent.is_own:
            return await self._own_turn(prompt, key)
        workspace = await self._open(meter, key)
        if script is not None:
            return await self._stop(Checkpoint(key, await play_case(script, prompt, workspace.call), None), workspace)
        chat = agent_chat(context, meter, self.role, key, before)
        try:
            ending = await take_turn(chat, prompt, workspace.call, context.agent.max_steps)
        except ModelError as error:
            if not error.final:
                raise
            ending = "barred"
        except WorkspaceTooLarge:
            ending = "too_large"
        return await self._stop(Checkpoint(key, tuple(chat.messages), None, ending, (), chat.charged, key), workspace)

    async def _program_turn(self, prompt: str, key: str) -> Checkpoint:
        from judges.agents.program import Assignment, program_turn  # It loads an HTTP server.

        context, meter = self.context, Meter()
        assignment = Assignment.of_agent(context, prompt)
        after, _ = await program_turn(context, meter, self.role, key, self.checkpoint, assignment)
        await self.move_to(after.record(context.attempt, meter, self.role))
        return self.checkpoint

    def stay(self, key: str) -> Checkpoint:
        """Take the work as it stands for the next checkpoint, with no turn."""
        self.checkpoint = replace(self.checkpoint, key=key).record(self.context.attempt, Meter(), self.role)
        return self.checkpoint

    async def _own_turn(self, prompt: str, key: str) -> Checkpoint:
        context, before, meter = self.context, self.checkpoint.transcript, Meter(provenance={"imported"})
        id = context.attempt.register(OwnTurnBody)
        turn = stored_turn(context.run, key) or await new_turn(context, await self._open(meter, key), before, prompt)
        context.attempt.write(Assertion, turn, id, key=key, producer="agent", snapshots=(turn.snapshot,))
        meter.add(id, turn.seconds, cost=None)
        meter.seconds = turn.seconds  # Its commands' time is within it.
        transcript, snapshot = (
            (*before, UserMessage(prompt), *turn.messages),
            load_snapshot(turn.snapshot, context.run.ledger),
        )
        await self.move_to(Checkpoint(key, transcript, snapshot, turn.ending).record(context.attempt, meter, self.role))
        return self.checkpoint

    async def wait_for_background(self, seconds: float, key: str) -> Checkpoint:
        workspace = await self._open(Meter(), key)
        deadline = time.monotonic() + seconds
        while await workspace.copy.background() and time.monotonic() < deadline:
            await asyncio.sleep(POLL_SECONDS)
        return await self._stop(replace(self.checkpoint, key=key), workspace)

    async def _stop(self, checkpoint: Checkpoint, workspace: RecordedWorkspace) -> Checkpoint:
        background = await workspace.copy.background()
        try:
            await workspace.copy.refresh()
        except WorkspaceTooLarge:  # The work is judged as the last snapshot had it.
            checkpoint = replace(checkpoint, ending="too_large")
        checkpoint = replace(checkpoint, snapshot=workspace.snapshot, background=background)
        self.checkpoint = checkpoint.record(self.context.attempt, workspace.meter, self.role)
        return self.checkpoint

    async def _open(self, meter: Meter, key: str) -> RecordedWorkspace:
        if self._workspace is None:
            # A running process cannot be copied, so the calls that started it are made again.
            rerun = bool(self.checkpoint.background)
            snapshot = self.context.start if rerun else self.checkpoint.snapshot
            assert snapshot is not None
            opening = open_workspace(self.context, snapshot, Meter(), self.role, digest([key, "again"]))
            self._workspace = await self._resources.enter_async_context(opening)
            for message in self.checkpoint.transcript if rerun else ():
                for call in message.calls if isinstance(message, AssistantMessage) else ():
                    await self._workspace.call(call)
        return RecordedWorkspace(self.context, self._workspace.copy, meter, self.role, key)

    async def move_to(self, checkpoint: Checkpoint) -> None:
        """Go on from work that was done in another copy."""
        await self.close()
        self.checkpoint = checkpoint

    async def close(self) -> None:
        self._workspace = None
        await self._resources.aclose()


async def work_from_start(context: AttemptContext, key: str, script: Transcript | None) -> Checkpoint:
    """The first turn on a task, by the agent or, with `script`, by a case."""
    worker = Worker(context, "agent", Checkpoint(key, (), context.start))
    try:
        return await worker.turn(context.brief.render(), key, script)
    finally:
        await worker.close()
