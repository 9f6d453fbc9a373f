"""The work that an evaluator examines."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Literal

from judges.messages import Transcript
from judges.sandbox import Environment, Process, Sandbox, WorkingCopy
from judges.sandbox.copies import Files
from judges.snapshots import BlobStore, Snapshot

Mocked = Literal["missing", "all"]
"""Which of the work's modules and names a stand-in replaces by mocks."""


@dataclass(frozen=True, slots=True)
class Work:
    """One workspace, with what a check needs to know about its task."""

    snapshot: Snapshot
    hidden: Snapshot
    start: Snapshot
    """The workspace as the agent was given it."""
    deliverables: tuple[str, ...]
    transcript: Transcript
    environment: Environment
    sandbox: Sandbox
    store: BlobStore
    reference: Snapshot | None = None
    """The workspace with the task's solution, if it has one."""
    request: str = ""
    """The words in which the work was asked for."""
    stand_in: Mocked | None = None
    """The check is to run with mocks, to show what it does whatever the work is."""
    variables: Mapping[str, str] = field(default_factory=dict)

    @property
    def files(self) -> list[str]:
        """The path of each file in the workspace."""
        return sorted(path for path, entry in self.snapshot.entries.items() if entry.kind == "file")

    def read(self, path: str) -> bytes:
        """A file of the workspace. Links are not followed."""
        entry = self.snapshot.entries.get(path)
        if entry is None or entry.kind != "file":
            raise FileNotFoundError(path)
        return self.store.get(entry.content)

    async def run(self, command: str, timeout: float) -> Process:
        """Run one command, confined, on a fresh copy."""
        async with self.copy() as copy:
            return await copy.run(command, timeout=timeout)

    def copy(
        self, read_only: Mapping[str, Files] | None = None, writable: Sequence[str] = ()
    ) -> AbstractAsyncContextManager[WorkingCopy]:
        """A fresh, confined copy of the workspace. `$HIDDEN` names the hidden files, which are read-only."""
        return self.sandbox.working_copy(
            self.snapshot,
            self.store,
            self.environment,
            read_only={"HIDDEN": self.hidden, **(read_only or {})},
            writable=writable,
            variables=self.variables,
        )
