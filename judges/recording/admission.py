"""Keeping commands from starving one another, which would turn a busy machine into timeouts in transcripts."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from judges.truth.examiner import cores

COMMANDS_FOR_A_CORE = 2
HOLD_SECONDS = 10.0


class Admission:
    """A few commands start for each core. One that runs long, as a sleeper does, gives up its slot and runs on."""

    def __init__(self) -> None:
        self._slots = asyncio.Semaphore(COMMANDS_FOR_A_CORE * cores())

    @asynccontextmanager
    async def admitted(self) -> AsyncIterator[None]:
        """Wait for a slot, and hold it for the block or for HOLD_SECONDS."""
        await self._slots.acquire()
        held = True

        def leave() -> None:
            nonlocal held
            if held:
                held = False
                self._slots.release()

        timer = asyncio.get_running_loop().call_later(HOLD_SECONDS, leave)
        try:
            yield
        finally:
            timer.cancel()
            leave()
