"""Snapshots of a folder that someone is working in. Nothing in it, or in its repository, is changed."""

import shutil
import tempfile
from pathlib import Path

from judges.errors import UserError
from judges.git import GitError, git
from judges.snapshots import BlobStore, Snapshot, take_snapshot


def repository_of(folder: Path) -> Path | None:
    try:
        return Path(git(folder, "rev-parse", "--show-toplevel").removesuffix("\n"))
    except GitError:
        return None


def _is_ignored(folder: Path) -> bool:
    try:
        return bool(git(folder, "check-ignore", "."))
    except GitError:
        return False


def present(folder: Path, store: BlobStore) -> Snapshot:
    """In a repository, the files that git does not ignore, so that keys and virtual environments stay behind."""
    if not folder.is_dir():
        raise UserError(f"{folder}: no such folder")
    if repository_of(folder) is None or _is_ignored(folder):
        return take_snapshot(folder, store, portable=True)
    listed = git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    with tempfile.TemporaryDirectory() as copy:
        for path in set(listed.split("\0")) - {""}:
            source, target = folder / path, Path(copy, path)
            is_inside = source.parent.resolve() == folder.resolve() / Path(path).parent
            if is_inside and (source.is_symlink() or source.is_file()):
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(source, target, follow_symlinks=False)
        return take_snapshot(Path(copy), store, portable=True)


def committed(folder: Path, revision: str, store: BlobStore) -> Snapshot:
    try:
        tree = git(folder, "rev-parse", "--verify", "--end-of-options", f"{revision}:./").strip()
    except GitError:
        raise UserError(f"{folder}: has no git revision {revision!r} to take the diff from") from None
    top = repository_of(folder) or folder
    with tempfile.TemporaryDirectory() as scratch:
        copy, index = Path(scratch, "copy"), f"{scratch}/index"
        copy.mkdir()
        git(top, "read-tree", tree, GIT_INDEX_FILE=index)
        git(top, "checkout-index", "--all", f"--prefix={copy}/", GIT_INDEX_FILE=index)
        return take_snapshot(copy, store, portable=True)
