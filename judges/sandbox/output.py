"""Collecting a command's output in bounded memory."""

import asyncio
import os
from pathlib import Path

CHUNK = 2**16
MAX_PIPE_BYTES = 2**20


class Excerpt:
    """The start and the end of a stream of bytes."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._kept = bytearray()
        self.dropped = 0

    def add(self, data: bytes) -> None:
        """Take the stream's next bytes."""
        self._kept += data
        if (excess := len(self._kept) - self._limit) > 0:
            del self._kept[self._limit // 2 : self._limit // 2 + excess]
            self.dropped += excess

    def text(self) -> str:
        """What is kept, with a note where the rest was."""
        gap = b"\n[... %d bytes left out ...]\n" % self.dropped if self.dropped else b""
        middle = self._limit // 2
        return (self._kept[:middle] + gap + self._kept[middle:]).decode(errors="replace")


class OutputPipe:
    """One command's own named pipe, so that what it leaves running cannot print into a later command's output."""

    def __init__(self, path: Path, limit: int) -> None:
        os.mkfifo(path, 0o600)
        self._path, flags = path, os.O_NONBLOCK | os.O_NOFOLLOW
        self._reader = os.open(path, os.O_RDONLY | flags)
        self._writer: int | None = os.open(path, os.O_WRONLY | flags)  # Puts off the end of file until `finish`.
        self._loop = asyncio.get_running_loop()
        self._loop.add_reader(self._reader, self._read)
        self.excerpt = Excerpt(limit)
        self.closed = False

    def finish(self) -> None:
        """Take what has been written. Later output is read and dropped, or a server would die of its next log line."""
        if self._writer is None:
            return
        os.close(self._writer)
        self._path.unlink(missing_ok=True)
        for _ in range(MAX_PIPE_BYTES // CHUNK + 1):
            if not self._read():
                break
        self._writer = None

    def close(self) -> None:
        """Stop reading."""
        if not self.closed:
            self.closed = True
            self._loop.remove_reader(self._reader)
            os.close(self._reader)

    def _read(self) -> bool:
        try:
            data = os.read(self._reader, CHUNK)
        except BlockingIOError:
            return False
        if not data:
            self.close()
        elif self._writer is not None:
            self.excerpt.add(data)
        return bool(data)
