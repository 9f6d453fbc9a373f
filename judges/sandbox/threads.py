"""File work off the event loop."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from judges.errors import SandboxError
from judges.snapshots.pool import in_thread

T = TypeVar("T")


@contextmanager
def machine_faults() -> Iterator[None]:
    """Files that cannot be read or written, as on a full disk, are an outage and no result."""
    try:
        yield
    except OSError as error:
        raise SandboxError(f"the workspace's files could not be read or written: {error}") from error


async def file_work(work: Callable[[], T]) -> T:
    """Do `work` in a thread."""
    with machine_faults():
        return await in_thread(work)
