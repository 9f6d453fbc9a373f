"""A shell: one confined supervisor that runs each command and outlives it, so that background jobs survive."""

import asyncio
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from judges.errors import SandboxError
from judges.sandbox import usage
from judges.sandbox.output import OutputPipe
from judges.sandbox.settings import Limits
from judges.sandbox.threads import file_work

if TYPE_CHECKING:
    import psutil

TIMED_OUT = 124
PATIENCE = 60
"""Seconds for the sandbox itself to start, or to stop something."""
MAX_ARGUMENT_BYTES = 32_000

# Bash starts in a millisecond, Python in twenty. Its standard streams are a socket, which unlike a pipe cannot be
# opened again through /proc to forge a status. The limit is on data, not address space, of which Node and Chromium
# reserve far more than they use. A reply is the exit status, then 1 if it is certain that nothing is left running.
SUPERVISOR = """
exec 2>/dev/null; ulimit -c 0; ulimit -d "$1"; ulimit -f "$2"; ulimit -u "$3"; umask 022; set -m
echo ready
while IFS= read -r -d '' _pipe && IFS= read -r -d '' _command; do
    (exec -a bash "$BASH" -c -- "$_command") </dev/null >"$_pipe" 2>&1 &
    wait $!; _status=$?
    [ $$ != 1 ] || kill -0 -1
    echo $_status $?
done
"""


@dataclass(frozen=True, slots=True)
class Process:
    """How one command ended."""

    command: str
    exit_code: int
    output: str
    """Standard output and standard error, together."""
    timed_out: bool = False
    seconds: float = 0.0
    dropped: int = 0
    """Bytes left out of the middle of the output."""


def refusal_of(command: str) -> Process | None:
    """The outcome of a command that no shell can be given."""
    return Process(command, 126, "bash: a command cannot contain a NUL character\n") if "\0" in command else None


@dataclass(frozen=True, slots=True)
class Launch:
    """How to start a confined supervisor."""

    arguments: list[str]
    """A program whose one child is the supervisor, and which ends only when all its descendants have."""
    pipes: Path
    """Where the supervisor sees the shell's named pipes."""


class Shell:
    """Runs commands one after another, each in a new `bash` that starts in the workspace."""

    def __init__(
        self,
        folder: Path,
        workspace: Path,
        limits: Limits,
        python: Path,
        scratch: Path,
        prepare: Callable[[Path], Awaitable[Launch]],
        writable: Sequence[Path] = (),
    ) -> None:
        self.folder = folder
        self.workspace = workspace
        """The folder as commands see it."""
        self.limits = limits
        self.python = python
        """Our own interpreter as commands see it, whichever one the task chose."""
        self._scratch, self._prepare = scratch, prepare
        self._supervisor: _Supervisor | None = None
        self._turn = asyncio.Lock()
        self._closed = False
        self._writable = (folder, *writable)
        self._disk = usage.DiskGauge(scratch, limits, self._disk_used)
        self._processes = usage.Gauge(limits.processes, usage.machine_threads, self._threads)
        self._watcher: asyncio.Task[str] | None = None

    async def run(self, command: str, *, timeout: float | None = None) -> Process:
        """Run a command. `timeout` replaces the limit's seconds."""
        if refusal := refusal_of(command):
            return refusal
        async with self._turn:
            if self._closed:
                raise SandboxError("the shell is closed")
            try:
                return await self._run(command, self.limits.timeout if timeout is None else timeout)
            except BaseException as error:
                await self.end_processes()
                if isinstance(error, OSError):
                    raise SandboxError(f"the sandbox failed: {error!r}") from error
                raise

    async def background(self) -> tuple[str, ...]:
        """The command lines still running from earlier commands."""
        if self._supervisor is None or self._supervisor.alone or self._supervisor.aborted:
            return ()
        from judges.sandbox.programs.processes import command_lines

        return command_lines(self._supervisor.members())

    async def close(self) -> None:
        """End all that is running, and take no more commands."""
        self._closed = True
        await self.end_processes()

    async def end_processes(self) -> None:
        """End all that is running. The next command starts afresh, with an empty /tmp."""
        supervisor, self._supervisor = self._supervisor, None
        watcher, self._watcher = self._watcher, None
        try:
            if watcher:
                watcher.cancel()
                await asyncio.gather(watcher, return_exceptions=True)
        finally:
            if supervisor:
                await supervisor.stop()

    async def _run(self, command: str, seconds: float) -> Process:
        earlier_note = await self._settle_excess()
        if self._supervisor is None:
            self._supervisor = _Supervisor(Path(tempfile.mkdtemp(dir=self._scratch)))
            await self._supervisor.start(await self._prepare(self._supervisor.private))
            self._watcher = asyncio.create_task(self._watch(self._supervisor))
        process = await self._supervisor.run(command, seconds, self.limits.output)
        note = await self._settle_excess()
        if not note and (excess := await self._excess()):
            note = await self._end_for(excess)
        status = usage.KILLED if note else process.exit_code
        return replace(process, exit_code=status, output=earlier_note + process.output + note)

    async def _watch(self, supervisor: "_Supervisor") -> str:
        """Wait until a limit is passed, also by a background job. Then end everything, and say which it was."""
        excess = None
        try:
            while excess is None:
                await asyncio.sleep(usage.POLL_SECONDS)
                excess = None if supervisor.alone else await self._excess()
        except (SandboxError, OSError):
            supervisor.abort()
            raise
        supervisor.abort()
        return excess

    async def _settle_excess(self) -> str:
        """If the watcher has ended everything, clear up and give its note, or raise its error."""
        if not (self._watcher and self._watcher.done()):
            return ""
        return await self._end_for(self._watcher.result())

    async def _end_for(self, excess: str) -> str:
        await self.end_processes()
        await self._disk.allow_clearing_up()
        return usage.killed_note(excess)

    async def _excess(self) -> str | None:
        return usage.too_many_processes(self.limits) if await self._processes.is_over() else await self._disk.excess()

    async def _disk_used(self) -> int:
        private = [self._supervisor.private] if self._supervisor else []
        return await file_work(lambda: usage.disk_used([*self._writable, *private]))

    async def _threads(self) -> int:
        from judges.sandbox.programs.processes import count_threads

        return count_threads(self._supervisor.members()) if self._supervisor else 0


class _Supervisor:
    def __init__(self, private: Path) -> None:
        self.private = private
        self.alone = True
        """Whether it is certain that no command, and nothing that one started, is running."""
        self.aborted = False
        self._busy = False
        self._leader: subprocess.Popen[bytes] | None = None
        self._pipes: list[OutputPipe] = []
        self._loop = asyncio.get_running_loop()

    async def start(self, launch: Launch) -> None:
        self._seen_at = launch.pipes
        self._socket, theirs = socket.socketpair()
        self._socket.setblocking(False)
        with theirs:
            end = theirs.fileno()
            self._leader = subprocess.Popen(
                launch.arguments, stdin=end, stdout=end, stderr=end, env={}, cwd="/", start_new_session=True
            )
        said = b""
        async with asyncio.timeout(PATIENCE):
            # Only this word tells a sandbox that could not start from a command that exits with the same status.
            while not said.endswith(b"ready\n"):
                if not (more := await self._loop.sock_recv(self._socket, 4096)):
                    raise SandboxError(f"the sandbox did not start: {said.decode(errors='replace').strip()}")
                said += more

    async def run(self, command: str, timeout: float, limit: int) -> Process:
        name, script = secrets.token_hex(8), command.encode(errors="replace")
        if len(script) > MAX_ARGUMENT_BYTES:
            with (self.private / f"{name}.sh").open("xb") as file:
                file.write(script)
            script = b'eval "$(<"%s")"' % bytes(self._seen_at / f"{name}.sh")
        earlier = [] if self.alone else self.members()
        pipe = OutputPipe(self.private / name, limit)
        self._pipes = [*(old for old in self._pipes if not old.closed), pipe]
        self._busy, self.alone = True, False
        started = time.perf_counter()
        await self._loop.sock_sendall(self._socket, b"%s\0%s\0" % (bytes(self._seen_at / name), script))
        reply = await self._reply(timeout)
        timed_out = reply is None
        if reply is None:
            reply = await self._interrupt(earlier)
        if self.aborted:
            reply = b"%d 1" % usage.KILLED
        if not reply:
            raise SandboxError("the sandbox ended while a command was running")
        status, alone = map(int, reply.split())
        self._busy, self.alone = False, bool(alone)
        pipe.finish()
        seconds = time.perf_counter() - started
        code = TIMED_OUT if timed_out else status
        return Process(command, code, pipe.excerpt.text(), timed_out, seconds, pipe.excerpt.dropped)

    def members(self) -> "list[psutil.Process]":
        from judges.sandbox.programs.processes import supervised

        return supervised(self._leader.pid) if self._leader else []

    def abort(self) -> None:
        """End the supervisor and with it every process, which is quicker than they can multiply."""
        assert self._leader
        self.aborted = True
        self._leader.terminate()

    async def stop(self) -> None:
        try:
            if self._leader:
                if self._busy and not self.aborted:
                    await self._interrupt([])
                with suppress(OSError):
                    self._socket.shutdown(socket.SHUT_WR)
                while await self._reply(PATIENCE):  # The leader holds the socket until everything has ended.
                    pass
        finally:
            if self._leader:
                self._leader.terminate()
                self._leader.wait()
                self._socket.close()
            for pipe in self._pipes:
                pipe.finish()
                pipe.close()
            shutil.rmtree(self.private, ignore_errors=True)

    async def _reply(self, timeout: float) -> bytes | None:
        """The supervisor's next line: empty if it has gone, None if there is none in time."""
        # Waiting apart from reading loses no line to the timeout, and lets a line beat a timer that fires late.
        readable = asyncio.Event()
        self._loop.add_reader(self._socket.fileno(), readable.set)
        timer = self._loop.call_later(timeout, readable.set)
        try:
            await readable.wait()
            return self._socket.recv(4096)
        except BlockingIOError:
            return None
        except ConnectionError:
            return b""
        finally:
            timer.cancel()
            self._loop.remove_reader(self._socket.fileno())

    async def _interrupt(self, spared: "list[psutil.Process]") -> bytes:
        """Kill the running command and all that it started, and give the supervisor's reply."""
        from judges.sandbox.programs.processes import kill_all

        reply, deadline = None, time.monotonic() + PATIENCE
        while kill_all(self.members(), spared) or reply is None:
            if time.monotonic() > deadline:
                raise SandboxError("a command could not be stopped")
            if reply is None:
                reply = await self._reply(0.02)
            else:
                await asyncio.sleep(0.002)
        return reply
