"""Reading and writing a workspace's files from our own process, without ever following a link out of it."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from judges.errors import SandboxError
from judges.sandbox.settings import WORKSPACE

MAX_FILE_BYTES = 32 * 2**20
MAX_LINKS = 40
MACHINE_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.EMFILE, errno.ENFILE, errno.ENOMEM)


class FileToolError(Exception):
    """The message is for the model, and names no host path."""


def read_bytes(folder: Path, path: str) -> bytes:
    """The contents of a file inside `folder`."""
    with _opened(folder, path, os.O_RDONLY) as file:
        if os.fstat(file.fileno()).st_size > MAX_FILE_BYTES:
            raise too_large(path)
        return file.read(MAX_FILE_BYTES)


def write_bytes(folder: Path, path: str, data: bytes) -> None:
    """Create or replace a file inside `folder`."""
    with _opened(folder, path, os.O_WRONLY | os.O_CREAT) as file:
        file.write(data)
        file.truncate()


def too_large(path: str) -> FileToolError:
    """The refusal of a file over MAX_FILE_BYTES."""
    return FileToolError(f"{path!r} is larger than {MAX_FILE_BYTES >> 20} MiB; use a command")


@contextmanager
def _opened(folder: Path, path: str, flags: int) -> Iterator[IO[bytes]]:
    try:
        with ExitStack() as stack:
            descriptor = _descend(folder, path, flags, stack)
            if not stat.S_ISREG(mode := os.fstat(descriptor).st_mode):
                raise FileToolError(f"{path!r} is {'a folder' if stat.S_ISDIR(mode) else 'not a regular file'}")
            with open(descriptor, "wb" if flags & os.O_WRONLY else "rb", closefd=False) as file:
                yield file
    except OSError as error:
        if error.errno in MACHINE_FAULTS:
            raise SandboxError(f"{path!r}: {error.strerror}") from error
        raise FileToolError(f"{path!r}: {error.strerror}") from None
    except ValueError:
        raise FileToolError(f"{path!r} is not a valid path") from None


def _descend(folder: Path, path: str, flags: int, stack: ExitStack) -> int:
    """Open a path one name at a time, resolving links ourselves, so that no check can go stale before its use."""
    outside = FileToolError(f"{path!r} is outside the workspace")
    trail = [os.open(folder, os.O_RDONLY | os.O_DIRECTORY)]
    stack.callback(os.close, trail[0])

    def names(target: Path) -> list[str]:
        if not target.is_absolute():
            return list(target.parts)
        for root in (folder.resolve(), WORKSPACE):
            if target.is_relative_to(root):
                del trail[1:]
                return list(target.relative_to(root).parts)
        raise outside

    pending, links = names(Path(path)), 0
    while pending:
        name = pending.pop(0)
        if name == "..":
            trail.pop()
            if not trail:
                raise outside
        elif target := _link_target(name, trail[-1]):
            if (links := links + 1) > MAX_LINKS:
                raise FileToolError(f"{path!r} is a loop of links")
            pending[:0] = names(Path(target))
        else:
            if pending and flags & os.O_CREAT:
                with suppress(FileExistsError):
                    os.mkdir(name, 0o755, dir_fd=trail[-1])
            how = os.O_RDONLY | os.O_DIRECTORY if pending else flags
            trail.append(os.open(name, how | os.O_NOFOLLOW | os.O_NONBLOCK, 0o644, dir_fd=trail[-1]))
            stack.callback(os.close, trail[-1])
    return trail[-1]


def _link_target(name: str, parent: int) -> str | None:
    try:
        return os.readlink(name, dir_fd=parent)
    except OSError:
        return None
