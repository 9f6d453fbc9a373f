"""Talking to one shell inside a container. One call of the engine then serves every command and file."""

import asyncio
import os
import secrets
import shlex
import socket
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress

from judges.errors import SandboxError
from judges.sandbox.shell import PATIENCE

ANSWER_SECONDS = 600
CHUNK = 2**18

Sink = Callable[[bytes], object]


def quoted(*words: str) -> str:
    """Words for a request, which must stay one line."""
    return " ".join(map(shlex.quote, words)).replace("\n", "'\"$_nl\"'")


def marker() -> str:
    """A word that no output holds by chance."""
    return secrets.token_hex(12)


class Channel:
    """Sends requests to programs/servant.sh, one at a time."""

    def __init__(self, arguments: Sequence[str]) -> None:
        self._loop = asyncio.get_running_loop()
        self._socket, theirs = socket.socketpair()
        self._socket.setblocking(False)
        self._complaints = tempfile.TemporaryFile()  # noqa: SIM115
        self._unread = b""
        with theirs:
            self._client = subprocess.Popen(
                arguments,
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=self._complaints,
                start_new_session=True,
            )

    async def ask(self, script: str, data: bytes = b"", sink: Sink | None = None) -> bytes:
        """What `script` prints, unless `sink` takes that. The script must read all of `data` from its input."""
        edge, answer = marker(), bytearray()
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                await self.send(f"printf {edge}; {script}; printf {edge}")
                await self.read_until(edge, None)  # Only now is it certain that no other reader gets the data.
                await self._send(data)
                await self.read_until(edge, sink or answer.extend)
        except TimeoutError:
            raise SandboxError(f"the container did not answer within {ANSWER_SECONDS} s") from None
        return bytes(answer)

    async def send(self, line: str) -> None:
        """Send a request without waiting for its answer."""
        await self._send(os.fsencode(line) + b"\n")

    async def read_until(self, word: str, sink: Sink | None) -> None:
        """Give `sink` all that comes before `word`. Cancelling it loses nothing."""
        wanted = word.encode()
        while True:
            before, found, after = self._unread.partition(wanted)
            if not found:
                before, after = before[: -len(wanted)], before[-len(wanted) :]
            self._unread = after
            if sink:
                sink(before)
            if found:
                return
            self._unread += await self._receive()

    async def close(self) -> bool:
        """End the shell, and say whether the engine's command ended with it."""
        try:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_WR)
            with suppress(SandboxError, TimeoutError):
                async with asyncio.timeout(PATIENCE / 4):
                    while True:
                        await self._receive()
            with suppress(subprocess.TimeoutExpired):
                await asyncio.to_thread(self._client.wait, 1)
            return self._client.poll() is not None
        finally:
            self._client.kill()
            self._client.wait()
            self._socket.close()
            self._complaints.close()

    @property
    def status(self) -> int | None:
        """How the engine's command ended."""
        return self._client.returncode

    async def _send(self, data: bytes) -> None:
        try:
            await self._loop.sock_sendall(self._socket, data)
        except OSError:
            raise self._ended() from None

    async def _receive(self) -> bytes:
        readable = asyncio.Event()
        self._loop.add_reader(self._socket.fileno(), readable.set)
        try:
            await readable.wait()
        finally:
            self._loop.remove_reader(self._socket.fileno())
        with suppress(ConnectionError):
            if data := self._socket.recv(CHUNK):
                return data
        raise self._ended()

    def _ended(self) -> SandboxError:
        said = os.pread(self._complaints.fileno(), 2000, 0).decode(errors="replace").strip()
        return SandboxError(f"the container did not start, or has ended: {said}")
