"""Running a user's own program with all that it usually has, except the sight of some paths."""

import os
import shutil
import subprocess
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from glob import glob
from pathlib import Path

from judges.errors import UserError
from judges.git import GitError, git
from judges.sandbox.toolchain import own_data

# Its own /proc leads to no other process's files, its own /dev has no disks, and with no capability it cannot unmount.
OPTIONS = ("--unshare-pid", "--die-with-parent", "--cap-drop", "ALL", "--dev-bind", "/", "/")
SYSTEM = ("--proc", "/proc", "--dev", "/dev")
DEVICES = ("/dev/shm", "/dev/nvidia*", "/dev/dri", "/dev/kfd", "/dev/accel*", "/dev/dxg", "/dev/kvm", "/dev/fuse")


class CannotConceal(UserError):
    """Paths cannot be hidden from a user's own program here."""


@dataclass(frozen=True, slots=True)
class Concealment:
    """Made by `Sandbox.concealment`."""

    program: str
    hidden: tuple[Path, ...]

    @classmethod
    def of(cls, paths: Iterable[Path]) -> "Concealment":
        """Hide these paths, their copies in other checkouts, and the git objects that hold them."""
        program = shutil.which("bwrap")
        if program is None:
            raise CannotConceal("bwrap is not installed")
        tried = subprocess.run([program, *OPTIONS, *SYSTEM, "--", "true"], capture_output=True, text=True)
        if tried.returncode:
            raise CannotConceal(tried.stderr.strip())
        return cls(program, outermost(_with_git_copies({path.resolve() for path in paths})))

    def command(
        self, arguments: Sequence[str], folder: Path, workspace: Path, installed: Mapping[Path, str] | None = None
    ) -> list[str]:
        """The command line that runs `arguments` in `folder`. Of all working copies it sees only `workspace`.

        `installed` is the environment's field of that name: there the program finds the workspace's code instead.
        """
        folder, workspace = folder.resolve(), workspace.resolve()
        self.check_folder(folder)
        mounts: list[tuple[str, ...]] = [("--dev-bind", path, path) for pattern in DEVICES for path in glob(pattern)]
        mounts += [cover(path, path) for path in self.hidden if path.exists()]
        # A source repository often holds the virtual environment that the task, or the program itself, runs in.
        kept = [found.parent for path in self.hidden if path.is_dir() for found in path.glob("*/pyvenv.cfg")]
        mounts += [("--ro-bind", str(path), str(path)) for path in kept if not path.is_symlink()]
        mounts += [cover(path, path) for path in own_data() if path.exists() and any(map(path.is_relative_to, kept))]
        mounts.append(("--bind", str(workspace), str(workspace)))
        for path, name in (installed or {}).items():
            own = (workspace / name).resolve()
            if not path.exists():
                continue
            if name and own.is_relative_to(workspace) and own.exists() and own.is_dir() == path.is_dir():
                mounts.append(("--bind", str(own), str(path)))
            else:
                mounts.append(cover(path, path))
        words = [word for mount in mounts for word in mount]
        return [self.program, *OPTIONS, *SYSTEM, *words, "--chdir", str(folder), "--", *arguments]

    def check_folder(self, folder: Path) -> None:
        """Refuse a starting folder that is itself to be hidden."""
        for path in self.hidden:
            if folder.resolve().is_relative_to(path):
                raise CannotConceal(f"the agent starts in {folder}, and must not see {path}; move it out of there")


def cover(path: Path, seen_at: Path) -> tuple[str, ...]:
    """Arguments of bwrap that put an empty folder, or an unreadable file, where `path` would be seen."""
    return ("--tmpfs", str(seen_at)) if path.is_dir() else ("--ro-bind", os.devnull, str(seen_at))


def outermost(paths: set[Path]) -> tuple[Path, ...]:
    """The paths that lie inside none of the others."""
    return tuple(sorted(path for path in paths if paths.isdisjoint(path.parents)))


def _with_git_copies(paths: set[Path]) -> set[Path]:
    names: dict[Path, set[Path]] = {}
    for path in outermost(paths):
        for folder in (path, *path.parents):
            if os.path.exists(folder / ".git") or _is_git_folder(folder):
                names.setdefault(folder, set()).add(path.relative_to(folder))
    found = set(paths)
    for top, relative in names.items():
        for repository in _related(top):
            found.add(repository)
            found |= {(checkout / name).resolve() for checkout in _checkouts(repository) for name in relative}
    return found


def _related(top: Path) -> set[Path]:
    """The repository at `top`, and those on this machine that it borrows objects from or names as remotes."""
    found: set[Path] = set()
    pending = [top]
    while pending:
        repository = _git_folder(pending.pop())
        if repository is None or repository in found:
            continue
        found.add(repository)
        objects = repository / "objects"
        pending.append(objects.resolve().parent)
        pending += [(objects / line).resolve().parent for line in _lines(objects / "info" / "alternates")]
        with suppress(GitError):  # Git also fails when nothing matches.
            remotes = git(Path("/"), "config", "--file", str(repository / "config"), "--get-regexp", r"remote\..*\.url")
            addresses = [line.partition(" ")[2].removeprefix("file://") for line in remotes.splitlines()]
            base = repository.parent if repository.name == ".git" else repository
            pending += [base / os.path.expanduser(address) for address in addresses]
    return found


def _git_folder(folder: Path) -> Path | None:
    """Where a checkout or a bare repository keeps its objects. Git itself will not say for another user's."""
    own = folder / ".git" if os.path.exists(folder / ".git") else folder
    for line in _lines(own):
        own = folder / line.removeprefix("gitdir: ")
    for line in _lines(own / "commondir"):
        own = own / line
    return own.resolve() if os.path.isdir(own / "objects") else None


def _is_git_folder(folder: Path) -> bool:
    return os.path.isfile(folder / "HEAD") and os.path.isdir(folder / "objects")


def _checkouts(repository: Path) -> Iterator[Path]:
    if repository.name == ".git":
        yield repository.parent
    for pointer in repository.glob("worktrees/*/gitdir"):
        yield from ((pointer.parent / line).parent for line in _lines(pointer))


def _lines(path: Path) -> list[str]:
    return os.fsdecode(path.read_bytes()).splitlines() if os.path.isfile(path) else []
