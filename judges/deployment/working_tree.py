"""Snapshots of a folder that someone is working in. Nothing in it, or in its repository, is changed."""

import os
import tempfile
from pathlib import Path

from judges.errors import UserError
from judges.git import GitError, git, git_bytes
from judges.snapshots import BlobStore, Snapshot, laid_over, take_snapshot, without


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


def has_commits(folder: Path) -> bool:
    try:
        return bool(git(folder, "rev-parse", "--verify", "HEAD:./"))
    except GitError:
        return False


def _listed(folder: Path, *arguments: str) -> list[str]:
    return git(folder, *arguments).split("\0")[:-1]


def _untracked(folder: Path) -> list[str]:
    return _listed(folder, "ls-files", "-z", "--others", "--exclude-standard")


def present(folder: Path, store: BlobStore) -> Snapshot:
    """In a repository, the files that git does not ignore, so that keys and virtual environments stay behind."""
    if not folder.is_dir():
        raise UserError(f"{folder}: no such folder")
    files = None
    if repository_of(folder) and not _is_ignored(folder):
        files = [*_listed(folder, "ls-files", "-z", "--cached", "--recurse-submodules"), *_untracked(folder)]
    return take_snapshot(folder, store, portable=True, times=True, only=files)


def committed(folder: Path, work: Snapshot, revision: str, store: BlobStore) -> Snapshot:
    """The folder as it is at a revision. `work` is the folder now, so only the files that differ are read."""
    try:
        tree = git(folder, "rev-parse", "--verify", "--end-of-options", f"{revision}:./").strip()
    except GitError:
        raise UserError(f"{folder}: has no git revision {revision!r} to take the diff from") from None
    differing = ["diff-index", "-z", "--name-only", "--relative", "--ignore-submodules", "--end-of-options", revision]
    changed = _listed(folder, *differing, "--")
    earlier = set(_listed(folder, "ls-tree", "-rz", "--name-only", "--full-tree", tree)).intersection(changed)
    top = repository_of(folder) or folder
    with tempfile.TemporaryDirectory() as scratch:
        copy, index = Path(scratch, "copy"), {"GIT_INDEX_FILE": f"{scratch}/index"}
        copy.mkdir()
        git_bytes(top, "read-tree", tree, variables=index)
        names = b"".join(os.fsencode(path) + b"\0" for path in earlier)
        git_bytes(top, "checkout-index", "-z", "--stdin", f"--prefix={copy}/", stdin=names, variables=index)
        before = take_snapshot(copy, store, portable=True)
    return laid_over(without(work, [*changed, *_untracked(folder)], store), before, store)
