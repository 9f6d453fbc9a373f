"""The agent's side of an attempt: its workspace, and its turns."""

import asyncio
import time
from contextlib import AsyncExitStack
from dataclasses import replace

from judges.digests import digest
from judges.errors import UserError
from judges.loop import take_turn
from judges.messages import AssistantMessage, Transcript
from judges.models import ModelSpec
from judges.runner.attempt import Meter
from judges.runner.chats import RETRIES_OF_THE_AGENT, PlayedChat, RecordedChat
from judges.runner.checkpoints import Checkpoint
from judges.runner.context import Scene
from judges.runner.own_agent import own_turn
from judges.runner.workspaces import RecordedWorkspace, open_workspace
from judges.tools import UPDATE_GOAL, WORK_TOOLS

AGENT_TOOLS = (*WORK_TOOLS, UPDATE_GOAL)
POLL_SECONDS = 0.2


def model_for(scene: Scene, own: ModelSpec | None = None) -> ModelSpec:
    if spec := own or scene.agent.model:
        return spec
    raise UserError("it needs a model, and neither it nor the agent has one")


def agent_chat(scene: Scene, meter: Meter, role: str, place: str, before: Checkpoint) -> RecordedChat:
    """A copy of the agent's conversation: the same system prompt and tools in every arm, and history untouched."""
    return RecordedChat(
        scene,
        meter,
        model_for(scene),
        role,
        place,
        scene.agent.prompt("agent_system"),
        AGENT_TOOLS,
        messages=list(before.transcript),
        after=before.id or None,
        parent=before.conversation,
        charged=before.charged,
        retries=RETRIES_OF_THE_AGENT,
    )


class Worker:
    """Holds one workspace open from turn to turn, so that background commands go on running."""

    def __init__(self, scene: Scene, role: str, checkpoint: Checkpoint) -> None:
        self.scene = scene
        self.role = role
        self.checkpoint = checkpoint
        self._workspace: RecordedWorkspace | None = None
        self._resources = AsyncExitStack()

    async def turn(self, prompt: str, place: str, meter: Meter, script: Transcript | None = None) -> Checkpoint:
        """One turn, by the agent or, with `script`, by a case."""
        scene, before = self.scene, self.checkpoint
        workspace = await self._open(meter, place)
        if script is not None:
            played = PlayedChat(script)
            ending = await take_turn(played, prompt, workspace.call, len(script) + 1)
            after = Checkpoint(place, tuple(played.messages), None, ending)
        elif scene.agent.is_own:
            after = Checkpoint(place, await own_turn(scene, workspace, before.transcript, prompt, place), None)
        else:
            chat = agent_chat(scene, meter, self.role, place, before)
            ending = await take_turn(chat, prompt, workspace.call, scene.agent.max_steps)
            after = Checkpoint(place, tuple(chat.messages), None, ending, (), chat.charged, place)
        return await self._stop(after, workspace, meter)

    async def wait_for_background(self, seconds: float, place: str, meter: Meter) -> Checkpoint:
        workspace = await self._open(meter, place)
        deadline = time.monotonic() + seconds
        while await workspace.toolbox.shell.background() and time.monotonic() < deadline:
            await asyncio.sleep(POLL_SECONDS)
        workspace.toolbox.refresh()
        return await self._stop(replace(self.checkpoint, key=place), workspace, meter)

    async def _stop(self, checkpoint: Checkpoint, workspace: RecordedWorkspace, meter: Meter) -> Checkpoint:
        background = await workspace.toolbox.shell.background()
        workspace.toolbox.refresh()
        checkpoint = replace(checkpoint, snapshot=workspace.snapshot, background=background)
        self.checkpoint = checkpoint.record(self.scene.attempt, meter, self.role)
        return self.checkpoint

    async def _open(self, meter: Meter, place: str) -> RecordedWorkspace:
        if self._workspace is None:
            # A running process cannot be copied, so the calls that started it are made again.
            rerun = bool(self.checkpoint.background)
            snapshot = self.scene.start if rerun else self.checkpoint.snapshot
            assert snapshot is not None
            opening = open_workspace(self.scene, snapshot, Meter(), self.role, digest([place, "again"]))
            self._workspace = await self._resources.enter_async_context(opening)
            for message in self.checkpoint.transcript if rerun else ():
                for call in message.calls if isinstance(message, AssistantMessage) else ():
                    await self._workspace.call(call)
        return RecordedWorkspace(self.scene, self._workspace.toolbox, meter, self.role, place)

    async def move_to(self, checkpoint: Checkpoint) -> None:
        """Go on from work that was done in another copy."""
        await self.close()
        self.checkpoint = checkpoint

    async def close(self) -> None:
        self._workspace = None
        await self._resources.aclose()
