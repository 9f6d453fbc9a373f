"""Working copies in which every tool call is recorded."""

import io
import itertools
import tempfile
import time
import zipfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from judges.digests import digest
from judges.evidence.records import Observation
from judges.messages import ToolCall, ToolResult, message_to_json
from judges.runner.attempt import Meter
from judges.runner.context import Scene
from judges.sandbox import BlobStore, Snapshot, changed_paths, restore
from judges.tools import BASH, Toolbox

OFFICE_SUFFIXES = (".xlsx", ".docx", ".pptx")


@dataclass
class RecordedWorkspace:
    scene: Scene
    toolbox: Toolbox
    meter: Meter
    role: str
    place: str
    """With a call's position, it keys the stored result."""
    _positions: "itertools.count[int]" = field(default_factory=itertools.count)

    def __post_init__(self) -> None:
        self.given = self.toolbox.snapshot

    @property
    def snapshot(self) -> Snapshot:
        return self.toolbox.snapshot

    async def run(self, command: str) -> ToolResult:
        return await self.call(ToolCall("run", BASH.name, {"command": command}))

    async def call(self, call: ToolCall) -> ToolResult:
        attempt = self.scene.attempt
        key = digest([self.place, next(self._positions), call.name, call.arguments])
        id = attempt.register("tool_call")
        async with self.scene.context.admission.admitted():
            before, started = self.snapshot.digest, time.perf_counter()
            seen = replace(await self.toolbox.call(call), observation=id)
        seconds = round(time.perf_counter() - started, 4)
        body = {"call": asdict(call), "result": message_to_json(seen), "seconds": seconds}
        body |= {"before": before, "after": self.snapshot.digest}
        result = seen
        if stored := self.scene.context.stored("tool_call", key):
            earlier = stored[0].body
            if (earlier["result"]["exit_code"], earlier["result"]["is_error"]) != (seen.exit_code, seen.is_error):
                body["diverged"] = {"from": earlier["result"]["exit_code"], "to": seen.exit_code}
            elif (text := earlier.get("shown", earlier["result"]["text"])) != seen.text:
                # Stored replies answered that text, and signed reasoning is valid only after it.
                body["shown"], result = text, replace(seen, text=text)
        snapshots = tuple(dict.fromkeys((before, self.snapshot.digest)))
        attempt.write(Observation, "tool_call", body, id, key=key, producer=self.role, snapshots=snapshots)
        self.meter.add(id, seconds)
        self.meter.tool_calls += 1
        return result

    def edits(self) -> tuple[str, ...]:
        return edited_paths(self.given, self.snapshot, self.scene.brief.deliverables, self.scene.context.ledger)


@asynccontextmanager
async def open_workspace(
    scene: Scene, snapshot: Snapshot, meter: Meter, role: str, place: str
) -> AsyncIterator[RecordedWorkspace]:
    context = scene.context
    assert context.sandbox is not None
    with tempfile.TemporaryDirectory(dir=context.scratch, ignore_cleanup_errors=True) as name:
        restore(snapshot, context.ledger, Path(name))
        async with context.sandbox.shell(Path(name), scene.environment) as shell:
            yield RecordedWorkspace(scene, Toolbox(shell, context.ledger, snapshot), meter, role, place)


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


def file_bytes(snapshot: Snapshot, path: str, store: BlobStore) -> bytes | None:
    entry = snapshot.entries.get(path)
    return store.get(entry.content) if entry and entry.kind == "file" else None


def _document_parts(data: bytes | None) -> dict[str, int] | None:
    """An Office file's contents without its dates, which change whenever its script is run again."""
    try:
        parts = zipfile.ZipFile(io.BytesIO(data or b"")).infolist()
    except zipfile.BadZipFile:
        return None
    # A chart's data is a workbook inside the file, with dates of its own; the chart's part repeats its values.
    dated = ("docProps/core.xml", "ppt/embeddings/")
    return {part.filename: part.CRC for part in parts if not part.filename.startswith(dated)}
