"""The file tools. They run in our own process, so they must never follow a link out of the workspace."""

import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from judges.sandbox.output import Excerpt
from judges.sandbox.settings import WORKSPACE

MAX_FILE_BYTES = 32 * 2**20
SHOWN_BYTES = 256 * 2**10
MAX_LINKS = 40


class FileToolError(Exception):
    """The message is for the model, and names no host path."""


def read_file(folder: Path, path: str) -> str:
    """A text file's contents; of a very long one, the start and the end."""
    with _opened(folder, path, os.O_RDONLY) as file:
        data = _contents(file, path)
    if b"\0" in data:
        raise FileToolError(f"{path!r} is a binary file of {len(data)} bytes; inspect it with a command")
    excerpt = Excerpt(SHOWN_BYTES)
    excerpt.add(data)
    return excerpt.text()


def write_file(folder: Path, path: str, content: str) -> None:
    data = _encoded(content)
    with _opened(folder, path, os.O_WRONLY | os.O_CREAT) as file:
        file.write(data)
        file.truncate()


def edit_file(folder: Path, path: str, old: str, new: str) -> None:
    """Replace the one occurrence of `old`. Every other byte stays as it is."""
    if not old:
        raise FileToolError("the text to replace is empty")
    before, after = _encoded(old), _encoded(new)
    with _opened(folder, path, os.O_RDWR) as file:
        data = _contents(file, path)
        if before not in data and b"\r\n" in data:  # Models write plain newlines, whatever the file has.
            before, after = (text.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n") for text in (before, after))
        if before not in data:
            raise FileToolError(f"the text to replace does not occur in {path!r}")
        if data.find(before) != data.rfind(before):
            raise FileToolError(f"the text to replace occurs more than once in {path!r}; give more of its context")
        file.seek(0)
        file.write(data.replace(before, after))
        file.truncate()


def _encoded(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise FileToolError("the text is not valid Unicode") from None


def _contents(file: IO[bytes], path: str) -> bytes:
    if os.fstat(file.fileno()).st_size > MAX_FILE_BYTES:
        raise FileToolError(f"{path!r} is larger than {MAX_FILE_BYTES >> 20} MiB; use a command")
    return file.read(MAX_FILE_BYTES)


@contextmanager
def _opened(folder: Path, path: str, flags: int) -> Iterator[IO[bytes]]:
    try:
        with ExitStack() as stack:
            descriptor = _descend(folder, path, flags, stack)
            if not stat.S_ISREG(mode := os.fstat(descriptor).st_mode):
                raise FileToolError(f"{path!r} is {'a folder' if stat.S_ISDIR(mode) else 'not a regular file'}")
            access = {os.O_RDONLY: "rb", os.O_WRONLY: "wb", os.O_RDWR: "r+b"}[flags & os.O_ACCMODE]
            with open(descriptor, access, closefd=False) as file:
                yield file
    except OSError as error:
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
