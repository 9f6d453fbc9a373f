"""The work that an evaluator examines."""

import tempfile
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from judges.messages import Transcript
from judges.sandbox import Environment, Process, Sandbox, Shell
from judges.snapshots import BlobStore, Snapshot, restore

MAX_REPORT_BYTES = 50_000_000


@dataclass(frozen=True, slots=True)
class Work:
    snapshot: Snapshot
    hidden: Snapshot
    start: Snapshot
    """The workspace as the agent was given it."""
    deliverables: tuple[str, ...]
    transcript: Transcript
    environment: Environment
    sandbox: Sandbox
    store: BlobStore

    @property
    def files(self) -> list[str]:
        return sorted(path for path, entry in self.snapshot.entries.items() if entry.kind == "file")

    def read(self, path: str) -> bytes:
        """A file of the workspace. Links are not followed."""
        entry = self.snapshot.entries.get(path)
        if entry is None or entry.kind != "file":
            raise FileNotFoundError(path)
        return self.store.get(entry.content)

    async def run(self, command: str, timeout: float) -> Process:
        """Run one command, confined, on a fresh copy."""
        async with self.shell() as shell:
            return await shell.run(command, timeout=timeout)

    @asynccontextmanager
    async def shell(self, read_only: Sequence[Path] = (), writable: Sequence[Path] = ()) -> AsyncIterator[Shell]:
        """A confined shell on a fresh copy of the workspace. `$HIDDEN` names the hidden files, which are read-only."""
        with scratch_folder() as scratch:
            folder, hidden = scratch / "workspace", scratch / "hidden"
            restore(self.snapshot, self.store, folder)
            restore(self.hidden, self.store, hidden)
            async with self.sandbox.shell(
                folder,
                self.environment,
                read_only=(hidden, *read_only),
                writable=writable,
                variables={"HIDDEN": str(hidden)},
            ) as shell:
                yield shell


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="judges-check-", ignore_cleanup_errors=True) as folder:
        yield Path(folder).resolve()


def left_behind(path: Path) -> bytes:
    """A report that a closed shell wrote. Nothing, if it is missing, a link, a pipe or too large."""
    usable = not path.is_symlink() and path.is_file() and path.stat().st_size <= MAX_REPORT_BYTES
    return path.read_bytes() if usable else b""
