"""Working copies in which every tool call is recorded."""

import io
import itertools
import time
import zipfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from judges.digests import digest
from judges.ledger.bodies import Divergence, ToolCallBody
from judges.ledger.records import Observation
from judges.messages import ToolCall, ToolResult, message_to_json
from judges.recording.attempt import Meter
from judges.recording.context import AttemptContext
from judges.sandbox import WorkingCopy
from judges.snapshots import BlobStore, Snapshot, changed_paths, file_bytes, take_snapshot
from judges.tools import BASH, call_tool

OFFICE_SUFFIXES = (".xlsx", ".docx", ".pptx")


@dataclass
class _Blocking:
    wrapped: Any
    store: BlobStore

    @property
    def shell(self) -> Any:
        return self.wrapped.shell

    def refresh(self) -> None:
        self.wrapped.snapshot = take_snapshot(self.wrapped.folder, self.store, previous=self.wrapped.snapshot)


@dataclass
class RecordedWorkspace:
    """A working copy whose tool calls are written to the ledger."""

    context: AttemptContext
    copy: WorkingCopy
    meter: Meter
    role: str
    key: str
    """With a call's position, it keys the stored result."""
    _positions: "itertools.count[int]" = field(default_factory=itertools.count)

    def __post_init__(self) -> None:
        self.copy = getattr(self.copy, "wrapped", self.copy)
        self.given = self.copy.snapshot

    @property
    def toolbox(self) -> "_Blocking":
        return _Blocking(self.copy, self.context.run.ledger)

    @property
    def snapshot(self) -> Snapshot:
        return self.copy.snapshot

    async def run(self, command: str, timeout: float | None = None) -> ToolResult:
        return await self.call(ToolCall("run", BASH.name, {"command": command}), timeout=timeout)

    async def call(self, call: ToolCall, *, timeout: float | None = None) -> ToolResult:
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
        return edited_paths(self.given, self.snapshot, self.context.brief.deliverables, self.context.run.ledger)


@asynccontextmanager
async def open_workspace(
    context: AttemptContext, snapshot: Snapshot, meter: Meter, role: str, key: str
) -> AsyncIterator[RecordedWorkspace]:
    """A fresh copy of `snapshot` in the task's environment."""
    run = context.run
    assert run.sandbox is not None
    async with run.sandbox.working_copy(snapshot, run.ledger, context.environment) as copy:
        yield RecordedWorkspace(context, copy, meter, role, key)


def edited_paths(before: Snapshot, after: Snapshot, deliverables: tuple[str, ...], store: BlobStore) -> tuple[str, ...]:
    """Submitted files that changed, and deliverables that appeared."""

    def is_edit(path: str) -> bool:
        if path not in before.entries:
            return any(Path(path).is_relative_to(name) or Path(path).match(name) for name in deliverables)
        if path.endswith(OFFICE_SUFFIXES) and path in after.entries:
            old, new = (_document_parts(file_bytes(snapshot, path, store)) for snapshot in (before, after))
            return old is None or old != new
        return True

    return tuple(filter(is_edit, changed_paths(before, after)))


def _document_parts(data: bytes | None) -> dict[str, int] | None:
    """An Office file's contents without its dates, which change whenever its script is run again."""
    try:
        parts = zipfile.ZipFile(io.BytesIO(data or b"")).infolist()
    except zipfile.BadZipFile:
        return None
    # A chart's data is a workbook inside the file, with dates of its own; the chart's part repeats its values.
    dated = ("docProps/core.xml", "ppt/embeddings/")
    return {part.filename: part.CRC for part in parts if not part.filename.startswith(dated)}
