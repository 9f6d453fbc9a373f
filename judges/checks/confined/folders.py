"""Noticing and undoing what a check did to a folder."""

# ruff: noqa: UP037
import os
import stat
from contextlib import suppress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

KEPT_FILES = 1000
KEPT_FILE_BYTES = 200_000


def stamps(paths: "Iterable[str]") -> "dict[str, tuple[int, ...]]":
    """For each path that exists, numbers that change whenever it does. A folder's contents do not count."""
    found: "dict[str, tuple[int, ...]]" = {}
    for path in paths:
        with suppress(OSError):
            each = os.lstat(path)
            is_folder = stat.S_ISDIR(each.st_mode)
            found[path] = (
                (each.st_mode,) if is_folder else (each.st_mode, each.st_mtime_ns, each.st_ctime_ns, each.st_size)
            )
    return found


def tree(folder: str) -> "list[str]":
    """Every path under a folder. A folder comes before its contents."""
    return [os.path.join(root, name) for root, dirs, files in os.walk(folder) for name in dirs + files]


def copy_folder(source: str, target: str) -> None:
    """Copy a folder with its links, modes and times. Importing shutil would take longer."""
    os.mkdir(target)
    for path, (mode, *times) in stamps(tree(source)).items():
        copy = target + path[len(source) :]
        if stat.S_ISDIR(mode):
            os.mkdir(copy)
        elif stat.S_ISLNK(mode):
            os.symlink(os.readlink(path), copy)
        else:
            _write(copy, _read(path), mode, times[0])


class Backup:
    """Enough of a folder to undo the usual changes. After any other, a new sandbox is quicker than a whole copy."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.stamps = stamps(tree(folder))
        small = [path for path, each in self.stamps.items() if stat.S_ISREG(each[0]) and each[-1] <= KEPT_FILE_BYTES]
        self.contents: "dict[str, bytes]" = {}
        for path in small[:KEPT_FILES]:
            with suppress(OSError):
                self.contents[path] = _read(path)

    def restore(self) -> bool:
        """Put the folder back as it was, and say whether that could be done."""
        now = stamps(tree(self.folder))
        changed = {path for path, before in self.stamps.items() if now.get(path) != before}
        if changed - set(self.contents):
            return False
        try:
            for path in reversed(list(now)):
                if path in changed or path not in self.stamps:
                    (os.rmdir if stat.S_ISDIR(now[path][0]) else os.unlink)(path)
            for path in changed:
                _write(path, self.contents[path], *self.stamps[path][:2])
        except OSError:
            return False
        self.stamps.update(stamps(changed))
        return True


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def _write(path: str, data: bytes, mode: int, modified: int) -> None:
    with open(path, "xb") as file:
        file.write(data)
    os.chmod(path, stat.S_IMODE(mode))
    os.utime(path, ns=(modified, modified))
