"""A working copy: a snapshot laid out where commands can run on it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from judges.sandbox import files
from judges.sandbox.shell import Process, Shell
from judges.sandbox.threads import file_work, machine_faults
from judges.snapshots import BlobStore, Entry, MemoryStore, Snapshot, changed_paths, snapshot_of, take_snapshot
from judges.snapshots.git_formats import in_git_folder
from judges.snapshots.stamps import LARGE

Files = Snapshot | Mapping[str, bytes]
"""A folder's contents: a snapshot in the copy's store, or each file's bytes by its path."""


class WorkingCopy(ABC):
    """Made by `Sandbox.working_copy`. Nothing that happens in it reaches another copy."""

    snapshot: Snapshot
    """The files as they were at the last `refresh`."""
    workspace: str
    """The folder that commands start in, as they see it."""
    locations: Mapping[str, str]
    """Where commands see each further folder. The variable of that name holds the same path."""
    folder: Path | None = None
    """The workspace on this machine. A container has none."""

    @abstractmethod
    async def run(self, command: str, *, timeout: float | None = None) -> Process:
        """Run a command in a new shell. What it leaves in the background keeps running."""

    @abstractmethod
    async def background(self) -> tuple[str, ...]:
        """The command lines still running from earlier commands."""

    @abstractmethod
    async def end_processes(self) -> None:
        """End all that earlier commands left running. The files stay, and further commands can run."""

    @abstractmethod
    async def read_bytes(self, path: str) -> bytes:
        """A file's contents, or FileToolError."""

    @abstractmethod
    async def write_bytes(self, path: str, data: bytes) -> None:
        """Create or replace a file, with its folders, or FileToolError."""

    @abstractmethod
    async def collect(self, name: str, path: str) -> bytes | None:
        """A file that commands left in the writable folder `name`. None if it is missing, no file or too large."""

    @abstractmethod
    async def _take_snapshot(self) -> Snapshot: ...

    async def refresh(self) -> tuple[str, ...]:
        """Bring `snapshot` up to date, and give the paths outside .git that changed."""
        before, self.snapshot = self.snapshot, await self._take_snapshot()
        return tuple(path for path in changed_paths(before, self.snapshot) if not in_git_folder(path))


class HostCopy(WorkingCopy):
    """A working copy in a temporary folder of this machine."""

    folder: Path

    def __init__(self, shell: Shell, store: BlobStore, snapshot: Snapshot, locations: Mapping[str, str]) -> None:
        self.shell, self._store, self.snapshot, self.locations = shell, store, snapshot, locations
        self.folder, self.workspace = shell.folder, str(shell.workspace)

    async def run(self, command: str, *, timeout: float | None = None) -> Process:
        return await self.shell.run(command, timeout=timeout)

    async def background(self) -> tuple[str, ...]:
        return await self.shell.background()

    async def end_processes(self) -> None:
        await self.shell.end_processes()

    async def read_bytes(self, path: str) -> bytes:
        return files.read_bytes(self.folder, path)

    async def write_bytes(self, path: str, data: bytes) -> None:
        files.write_bytes(self.folder, path, data)

    async def collect(self, name: str, path: str) -> bytes | None:
        with suppress(files.FileToolError):
            return files.read_bytes(Path(self.locations[name]), path)
        return None

    async def _take_snapshot(self) -> Snapshot:
        def take() -> Snapshot:
            with machine_faults():
                return take_snapshot(self.folder, self._store, previous=self.snapshot)

        return take() if len(self.snapshot.entries) < LARGE else await file_work(take)


def as_snapshot(given: Files, store: BlobStore) -> tuple[Snapshot, BlobStore]:
    """The files as a snapshot, and the store that holds it. Loose bytes are kept out of the run's store."""
    if isinstance(given, Snapshot):
        return given, store
    loose = MemoryStore()
    return snapshot_of({path: Entry("file", 0o755, loose.put(data)) for path, data in given.items()}, loose), loose
