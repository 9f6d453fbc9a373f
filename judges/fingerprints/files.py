"""The files and variables that a piece of text names.

Any word that is also the name of a file counts. A false match only refuses a stored result, and a miss would reuse one.
"""

import hashlib
import os
import re
import shutil
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

CODE_SUFFIXES = (".py", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl")
MOST_FILES = 5000
MOST_BYTES = 2**30
LONGEST_SCRIPT = 2**20
NOT_INPUT = re.compile(r"^(\.git|\.venv|venv|node_modules|__pycache__|\.\w+_cache|.*\.(log|pyc))$")
NOT_THE_CODE = frozenset({"ledger.sqlite", "task.toml", "pyvenv.cfg", "conda-meta"})
"""A folder that holds one of these is a run, a task or installed libraries."""
INSTALLED = frozenset({"node_modules", "site-packages"})
"""A script under one of these counts, and what it names does not."""
SYSTEM_FOLDERS = ("/dev", "/proc", "/sys", "/bin", "/sbin", "/usr/bin", "/usr/sbin", "/etc")
SECRET = re.compile(r"key|token$|secret|password|credential", re.IGNORECASE)
PER_PROCESS = frozenset({"PATH", "HOME", "USER", "PWD", "OLDPWD", "SHLVL", "SHELL", "TERM", "TMPDIR", "LANG", "_"})
_WORD = re.compile(r"(>+\s*\S+)|([\w./~@+-]+)")
"""What follows `>` is written, and not read."""


class TooMuch(Exception):
    """Something could not be read, or is too large to be."""


class NamedFiles:
    def __init__(self, private: Iterable[Path] = (), *, code_only: bool = False) -> None:
        self.found: list[tuple[str, str]] = []
        foreign = [*map(Path, SYSTEM_FOLDERS), Path(__file__).parent.parent, *private]
        self._foreign = tuple(f"{path.resolve()}/" for path in foreign)
        self._code_only = code_only
        self._seen: set[Path | str] = set()
        self._bytes = 0
        self._unread: deque[tuple[str, list[Path]]] = deque()
        self._names_in = cache(_names_in)

    def follow_command(self, command: str, folder: Path) -> None:
        for word in _words(command):
            if "/" not in word and (program := shutil.which(word)):
                self._add_program(Path(program), folder)
            self.follow_word(word, [folder], any_folder=True)

    def _add_program(self, program: Path, folder: Path) -> None:
        """A version manager's shim names every interpreter that it has, and none of them is the user's code."""
        if program.parent.name != "shims":
            self.add(program, [folder])

    def follow_word(self, word: str, folders: list[Path], *, any_folder: bool = False) -> None:
        """A bare word names a folder only if that is a package, or with `any_folder`."""
        if word in os.environ and word not in PER_PROCESS and not SECRET.search(word):
            self._add_variable(word)
        if not word.strip("./~"):
            return
        for path in self._readings(word, folders):
            is_package = os.path.isfile(path / "__init__.py") or os.path.isfile(path / "__main__.py")
            if os.path.isfile(path):
                self.add(path, folders)
            elif os.path.isdir(path) and (any_folder or is_package or "/" in word):
                self.add_folder(path, folders)

    def add_folder(self, folder: Path, folders: list[Path]) -> None:
        folder = folder.resolve()
        # One that holds the code's own folder is only somewhere to stand, as in `cd ..` or `/tmp/`.
        if folder in self._seen or len(folder.parts) <= 2 or folders[-1].resolve().is_relative_to(folder):
            return
        self._seen.add(folder)
        for parent, inner, names in os.walk(folder):
            if self._is_foreign(Path(parent)) or NOT_THE_CODE.intersection([*names, *inner]):
                inner.clear()
                continue
            inner[:] = sorted(name for name in inner if not NOT_INPUT.match(name))
            for name in sorted(names):
                self.add(Path(parent, name), [folder, folders[-1]])

    def add(self, path: Path, folders: list[Path]) -> None:
        name, path = path.name, path.resolve()
        if path in self._seen or NOT_INPUT.match(name) or self._is_foreign(path) or not os.path.isfile(path):
            return
        self._seen.add(path)
        try:
            size = path.stat().st_size
            with path.open("rb") as file:
                is_script = path.suffix in CODE_SUFFIXES or file.read(2) == b"#!" or name == "Makefile"
                if self._code_only and not is_script:
                    return
                self._bytes += size
                if len(self.found) >= MOST_FILES or self._bytes > MOST_BYTES:
                    raise TooMuch(f"it names more than {MOST_FILES:,} files or {MOST_BYTES >> 30} GiB")
                file.seek(0)
                self.found.append((name, hashlib.file_digest(file, "sha256").hexdigest()))
            is_followed = is_script and size <= LONGEST_SCRIPT and INSTALLED.isdisjoint(path.parts)
            text = path.read_text(errors="replace") if is_followed else ""
        except OSError as error:
            raise TooMuch(f"{name} cannot be read: {error.strerror}") from error
        self._unread.append((text, list(dict.fromkeys([path.parent, *folders[-2:]]))))

    def finish(self) -> list[tuple[str, str]]:
        """Follow the words of the scripts that were found. Gives each file's or variable's name, with a digest."""
        while self._unread:
            text, folders = self._unread.popleft()
            for word in _words(text):
                self.follow_word(word, folders)
        return self.found

    def _readings(self, word: str, folders: list[Path]) -> Iterator[Path]:
        """The word as a path, as the end of `$HERE/path`, as a module, and as a script without its suffix."""
        module = word.strip(".").replace(".", "/")
        names = os.path.expanduser(word), word.partition("/")[2], module, module.partition("/")[0]
        for name in dict.fromkeys(filter(None, names)):
            first = name.partition("/")[0]
            for folder in folders:
                if first in ("", ".", "..") or first in self._names_in(folder):
                    yield from (folder / f"{name}{suffix}" for suffix in ("", *CODE_SUFFIXES))

    def _add_variable(self, name: str) -> None:
        if name not in self._seen and not self._code_only:
            self._seen.add(name)
            self.found.append((f"${name}", hashlib.sha256(os.fsencode(os.environ[name])).hexdigest()))

    def _is_foreign(self, path: Path) -> bool:
        return f"{path}/".startswith(self._foreign)


def _words(text: str) -> list[str]:
    return list(dict.fromkeys(word for _, word in _WORD.findall(text) if word))


def _names_in(folder: Path) -> frozenset[str]:
    """With and without their suffixes. Looking words up here saves asking the file system about each."""
    names = os.listdir(folder) if os.access(folder, os.R_OK) and folder.is_dir() else []
    return frozenset([*names, *(os.path.splitext(name)[0] for name in names)])
