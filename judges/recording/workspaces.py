"""Working copies in which every tool call is recorded."""

import itertools
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace

from judges.digests import digest
from judges.ledger.bodies import Divergence, ToolCallBody
from judges.ledger.records import Observation
from judges.messages import AssistantMessage, ToolCall, ToolResult, Transcript, message_to_json
from judges.recording.attempt import Meter
from judges.recording.context import AttemptContext
from judges.sandbox import WorkingCopy
from judges.snapshots import Snapshot, edited_paths
from judges.tools import BASH, call_tool


@dataclass
class RecordedWorkspace:
    """A working copy whose tool calls are written to the ledger."""

    context: AttemptContext
    copy: WorkingCopy
    meter: Meter
    role: str
    key: str
    """With a call's position, it keys the stored result."""
    transcript: Transcript = ()
    """The calls that made the work, followed by those made here."""
    _positions: "itertools.count[int]" = field(default_factory=itertools.count)

    def __post_init__(self) -> None:
        self.given = self.copy.snapshot

    @property
    def snapshot(self) -> Snapshot:
        """The files after the last call."""
        return self.copy.snapshot

    async def run(self, command: str, timeout: float | None = None) -> ToolResult:
        """Run a command. `timeout` replaces its usual time limit."""
        return await self.call(ToolCall("run", BASH.name, {"command": command}), timeout=timeout)

    async def call(self, call: ToolCall, *, timeout: float | None = None) -> ToolResult:
        """Carry out a tool call, and record it."""
        attempt = self.context.attempt
        key = digest([self.key, next(self._positions), call.name, call.arguments])
        id = attempt.register(ToolCallBody)
        async with self.context.run.admission.admitted():
            before, started = self.snapshot.digest, time.perf_counter()
            result = replace(await call_tool(self.copy, call, timeout), observation=id)
        seconds = round(time.perf_counter() - started, 4)
        shown, diverged = self._against_recording(key, result)
        data = ToolCallBody(call, message_to_json(result), seconds, before, self.snapshot.digest, shown, diverged)
        snapshots = tuple(dict.fromkeys((before, self.snapshot.digest)))
        attempt.write(Observation, data, id, key=key, producer=self.role, snapshots=snapshots)
        self.meter.add(id, seconds)
        self.meter.tool_calls += 1
        self.transcript = (*self.transcript, AssistantMessage("", (call,)), result)
        return result if shown is None else replace(result, text=shown)

    def _against_recording(self, key: str, result: ToolResult) -> tuple[str | None, Divergence | None]:
        """The recorded output to show instead of a different one, or how the command ended differently."""
        stored = self.context.run.stored(ToolCallBody, key)
        if stored is None:
            return None, None
        earlier, shown = stored[0].data.result, stored[0].data.shown
        if (earlier.exit_code, earlier.is_error) != (result.exit_code, result.is_error):
            return None, Divergence(earlier.exit_code, result.exit_code)
        # Stored replies answered that text, and signed reasoning is valid only after it.
        text = earlier.text if shown is None else shown
        return None if text == result.text else text, None

    def edits(self) -> tuple[str, ...]:
        """What was changed here of the work as it was given."""
        context = self.context
        return edited_paths(
            self.given,
            self.snapshot,
            context.brief.deliverables,
            context.run.ledger,
            start=context.start,
            transcript=self.transcript,
        )


@asynccontextmanager
async def open_workspace(
    context: AttemptContext, snapshot: Snapshot, meter: Meter, role: str, key: str, transcript: Transcript = ()
) -> AsyncIterator[RecordedWorkspace]:
    """A fresh copy of `snapshot` in the task's environment. `transcript` tells how that work was made."""
    run = context.run
    assert run.sandbox is not None
    reuse = not context.agent.is_own
    async with run.sandbox.working_copy(snapshot, run.ledger, context.environment, reuse=reuse) as copy:
        yield RecordedWorkspace(context, copy, meter, role, key, transcript)
