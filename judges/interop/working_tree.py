"""Snapshots of a folder that someone is working in. Nothing in it, or in its repository, is changed."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from judges.errors import UserError
from judges.sandbox import BlobStore, Snapshot, take_snapshot


def git(folder: Path, *arguments: str, **variables: str) -> str | None:
    """What git printed, or None if it failed."""
    environment = os.environ | {"GIT_OPTIONAL_LOCKS": "0"} | variables
    done = subprocess.run(["git", "-C", folder, *arguments], capture_output=True, env=environment, check=False)
    return None if done.returncode else os.fsdecode(done.stdout)


def repository_of(folder: Path) -> Path | None:
    top = git(folder, "rev-parse", "--show-toplevel") if shutil.which("git") else None
    return Path(top.removesuffix("\n")) if top else None


def present(folder: Path, store: BlobStore) -> Snapshot:
    """In a repository, the files that git does not ignore, so that keys and virtual environments stay behind."""
    if not folder.is_dir():
        raise UserError(f"{folder}: no such folder")
    if repository_of(folder) is None or git(folder, "check-ignore", "-q", ".") is not None:
        return take_snapshot(folder, store, portable=True)
    listed = git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    if listed is None:
        raise UserError(f"{folder}: git cannot list its files")
    with tempfile.TemporaryDirectory() as copy:
        for path in set(listed.split("\0")) - {""}:
            source, target = folder / path, Path(copy, path)
            is_inside = source.parent.resolve() == folder.resolve() / Path(path).parent
            if is_inside and (source.is_symlink() or source.is_file()):
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(source, target, follow_symlinks=False)
        return take_snapshot(Path(copy), store, portable=True)


def committed(folder: Path, revision: str, store: BlobStore) -> Snapshot:
    top = repository_of(folder)
    tree = top and git(folder, "rev-parse", "--verify", "--end-of-options", f"{revision}:./")
    if not top or not tree:
        raise UserError(f"{folder}: has no git revision {revision!r} to take the diff from")
    with tempfile.TemporaryDirectory() as scratch:
        copy, index = Path(scratch, "copy"), f"{scratch}/index"
        copy.mkdir()
        for arguments in (("read-tree", tree.strip()), ("checkout-index", "--all", f"--prefix={copy}/")):
            if git(top, *arguments, GIT_INDEX_FILE=index) is None:
                raise UserError(f"{folder}: git cannot check out {revision!r}")
        return take_snapshot(copy, store, portable=True)
