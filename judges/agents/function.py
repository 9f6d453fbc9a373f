"""A Python function as the agent. It is the user's own code in the user's process, so it is not confined."""

import asyncio
import concurrent.futures
import contextlib
import inspect
import threading
from collections.abc import Callable
from typing import Any

from judges.agents.turn import Answer, Turn, read_answer
from judges.errors import SandboxError, is_outage
from judges.experiment.kinds import import_object
from judges.experiment.settings import Agent
from judges.ledger.storage import LedgerError
from judges.messages import ToolResult
from judges.recording.workspaces import RecordedWorkspace
from judges.snapshots import WorkspaceTooLarge


class ConfinedCommands:
    """`turn.run`. A plain function waits for the result in its own thread, and an async one awaits it."""

    def __init__(self, workspace: RecordedWorkspace) -> None:
        self._workspace = workspace
        self._loop = asyncio.get_running_loop()
        self._thread = threading.current_thread()
        self._running: set[asyncio.Task[Any]] = set()
        self._over = False

    def __call__(self, command: str) -> Any:
        if threading.current_thread() is self._thread:
            return self._run(command)
        return asyncio.run_coroutine_threadsafe(self._run(command), self._loop).result()

    async def _run(self, command: str) -> ToolResult:
        if self._over:
            raise RuntimeError("the turn is over")
        task = asyncio.create_task(self._workspace.run(command))
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        return await task

    async def end(self) -> None:
        """A function that overruns cannot be stopped, but its commands can."""
        self._over = True
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)


async def call_function(agent: Agent, turn: Turn) -> Answer:
    function = import_object(agent.function, "agent") if isinstance(agent.function, str) else agent.function
    try:
        async with asyncio.timeout(agent.timeout) as limit:
            returned = await _in_own_thread(lambda: function(turn))
            return Answer(read_answer(await returned if inspect.isawaitable(returned) else returned))
    except LedgerError:
        raise
    except (Exception, SystemExit) as error:
        if limit.expired():
            return Answer((), "timeout", f"it did not stop within {agent.timeout:g} s")
        if isinstance(error, WorkspaceTooLarge):
            return Answer((), "too_large", str(error))
        if is_outage(error):
            raise SandboxError(f"the agent met an outage: {type(error).__name__}: {error}") from error
        return Answer((), "crashed", f"{type(error).__name__}: {error}")


async def _in_own_thread(work: Callable[[], Any]) -> Any:
    """In a pool it would spend its time limit waiting for a thread, and one that hangs would never give it back."""
    future: concurrent.futures.Future[Any] = concurrent.futures.Future()

    def run() -> None:
        with contextlib.suppress(concurrent.futures.InvalidStateError):  # The turn was given up meanwhile.
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error if isinstance(error, Exception) else RuntimeError(repr(error)))

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)
