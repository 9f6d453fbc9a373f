"""File work off the event loop."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from judges.errors import SandboxError

T = TypeVar("T")


async def in_thread(work: Callable[[], T]) -> T:
    """Do `work` in a thread. Cancelling waits for it, or it would write into a folder being removed."""
    task = asyncio.ensure_future(asyncio.to_thread(work))
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        await asyncio.gather(task, return_exceptions=True)
        raise
    except OSError as error:
        raise SandboxError(f"the workspace's files could not be read or written: {error}") from error
