"""Starting a program in a working copy, with its standard streams and its gateway in the harness's hands."""

import asyncio
import json
import os
import shlex
import shutil
import socket
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from judges.programs import Files, Invocation, confined
from judges.programs.base import MOST_OUTPUT
from judges.recording.endpoints import RunStopped
from judges.sandbox import Process, WorkingCopy

LAUNCHER = "PROGRAM_LAUNCHER"
SESSION_FOLDER = "/dev/judges/session"
"""The same in every sandbox and container, and in no snapshot."""


def as_text(files: Files) -> dict[str, str]:
    return {name: data.decode("latin-1") for name, data in files.items()}


def as_bytes(files: dict[str, str]) -> Files:
    return {name: text.encode("latin-1") for name, text in files.items()}


@dataclass(frozen=True)
class Started:
    """A launcher that has called back."""

    connection: socket.socket
    process: "asyncio.Task[Process]"

    async def listener(self) -> socket.socket:
        """A socket that listens on the sandbox's loopback."""
        loop, readable = asyncio.get_running_loop(), asyncio.Event()
        loop.add_reader(self.connection, readable.set)
        try:
            await readable.wait()
        finally:
            loop.remove_reader(self.connection)
        _, descriptors, _, _ = socket.recv_fds(self.connection, 1, 1)
        if not descriptors:
            raise _cannot_start(await self.process)
        os.set_inheritable(descriptors[0], False)
        return socket.socket(fileno=descriptors[0])

    async def become(self, invocation: Invocation) -> None:
        """From here on, the connection is the program's standard input and output."""
        orders = {"arguments": invocation.arguments, "variables": invocation.variables}
        data = json.dumps(orders | {"files": as_text(invocation.files)}).encode()
        await asyncio.get_running_loop().sock_sendall(self.connection, len(data).to_bytes(8, "big") + data)


@dataclass(frozen=True)
class Launcher:
    """Our end of programs/confined/launcher.py. A working copy is lent `folder` under the name LAUNCHER."""

    folder: Path
    server: socket.socket

    @asynccontextmanager
    async def started(self, copy: WorkingCopy, timeout: float | None, *words: str) -> AsyncIterator[Started]:
        script = f"{copy.locations[LAUNCHER]}/launcher.py"
        process = asyncio.create_task(copy.run(f"exec python3 -I -S {shlex.join([script, *words])}", timeout=timeout))
        accepting = asyncio.create_task(asyncio.get_running_loop().sock_accept(self.server))
        try:
            await asyncio.wait([process, accepting], return_when=asyncio.FIRST_COMPLETED)
            await asyncio.wait([accepting], timeout=1)
            if not accepting.done():
                raise _cannot_start(await process)
            with accepting.result()[0] as connection:
                # What the program left in the background may hold the other end open.
                process.add_done_callback(lambda _: _stop_reading(connection))
                yield Started(connection, process)
        finally:
            process.cancel()
            accepting.cancel()
            await asyncio.gather(process, accepting, return_exceptions=True)

    async def session(self, copy: WorkingCopy, patterns: tuple[str, ...]) -> Files | None:
        """The session's files, or None if the work has left no way to read them."""
        data, loop = bytearray(), asyncio.get_running_loop()
        with suppress(RunStopped, ValueError):
            async with self.started(copy, None, "save", SESSION_FOLDER, *patterns) as saving:
                while len(data) < MOST_OUTPUT and (chunk := await loop.sock_recv(saving.connection, 2**20)):
                    data += chunk
                saving.connection.close()
                await saving.process
            return as_bytes(json.loads(data))
        return None


@contextmanager
def open_launcher(scratch: Path) -> Iterator[Launcher]:
    """`scratch` is closed to other users, so the socket can be open to whichever user a container has."""
    with tempfile.TemporaryDirectory(dir=scratch) as name, socket.socket(socket.AF_UNIX) as server:
        folder = Path(name)
        shutil.copyfile(Path(confined.__file__).with_name("launcher.py"), folder / "launcher.py")
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            server.bind(f"/proc/self/fd/{descriptor}/socket")  # A socket's path may have only 107 bytes.
        finally:
            os.close(descriptor)
        for path, mode in ((folder, 0o755), (folder / "launcher.py", 0o644), (folder / "socket", 0o666)):
            path.chmod(mode)
        server.listen()
        server.setblocking(False)
        yield Launcher(folder, server)


def _stop_reading(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RD)


def _cannot_start(process: Process) -> RunStopped:
    said = process.output.strip()[-500:]
    return RunStopped(f"a program is started by `python3`, which the task's environment must have: {said}")
