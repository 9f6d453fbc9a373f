"""A commit of a git repository as a snapshot."""

import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from judges.git import GitError, git, git_bytes
from judges.snapshots.git_formats import BLOB, COMMIT, NAME_BYTES, TREE, index_file, pack_index, pack_pieces
from judges.snapshots.restoring import packed_files
from judges.snapshots.scanning import MAX_FILE_BYTES, WorkspaceTooLarge
from judges.snapshots.times import FileTimes
from judges.snapshots.trees import (
    FOLDER,
    MAX_ENTRIES,
    BlobStore,
    Entry,
    Snapshot,
    completed,
    put_snapshot,
    snapshot_of,
)

MAX_COMMIT_BYTES = 2**30
LINK, SUBMODULE, SUBTREE = 0o120000, 0o160000, 0o040000
OBJECT_TYPES = {b"commit": COMMIT, b"tree": TREE, b"blob": BLOB}
CONFIG = """\
[core]
\trepositoryformatversion = 0
\tfilemode = true
\tbare = false
\tlogallrefupdates = true
[gc]
\tauto = 0
[user]
\tname = Agent
\temail = agent@example.invalid
"""
# The files are as they were committed, so converting them on the way back would make them look changed.
ATTRIBUTES = "* -text -ident -filter -working-tree-encoding\n"


class _TreeItem(NamedTuple):
    path: bytes
    mode: int
    name: str


def commit_files(repository: Path, commit: str, store: BlobStore) -> Snapshot:
    """The files of a commit, byte for byte as they were committed. A submodule is an empty folder."""
    return _CommitObjects(repository, commit, store).files


def repository_snapshot(repository: Path, commit: str, store: BlobStore) -> Snapshot:
    """The files of a commit, in a git repository that holds this commit and no object of any other.

    The pack of the files' contents is made on restoring, so commits share in the store whatever files they share.
    """
    found = _CommitObjects(repository, commit, store)
    if len(found.name) != 2 * NAME_BYTES:
        raise GitError(f"{repository}: only a repository with SHA-1 object names can be a workspace")
    digests = packed_files(found.files)
    contents = pack_pieces(len(digests), ((BLOB, store.get(digest)) for digest in digests))
    files_pack, files_index = pack_index([bytes.fromhex(found.file_names[digest]) for digest in digests], contents)
    pieces = list(pack_pieces(len(found.other_objects), found.other_objects.values()))
    other_pack, other_index = pack_index(list(map(bytes.fromhex, found.other_objects)), iter(pieces))
    listed = [(item.path, item.mode, bytes.fromhex(item.name)) for item in found.items if item.mode != SUBTREE]
    files = {
        "HEAD": b"ref: refs/heads/main\n",
        "refs/heads/main": f"{found.name}\n".encode(),
        "shallow": f"{found.name}\n".encode(),
        "config": CONFIG.encode(),
        "info/attributes": ATTRIBUTES.encode(),
        "index": index_file(listed),
        f"objects/pack/{files_pack}.idx": files_index,
        f"objects/pack/{other_pack}.idx": other_index,
        f"objects/pack/{other_pack}.pack": b"".join(pieces),
        # Without this, `git gc` would copy every file into a new pack, which would have to be stored.
        f"objects/pack/{files_pack}.keep": b"",
    }
    entries = {f".git/{path}": Entry("file", 0o644, store.put(data)) for path, data in files.items()}
    entries[f".git/objects/pack/{files_pack}.pack"] = Entry("pack", 0o444, found.files.tree)
    return put_snapshot(completed({**found.files.entries, **entries}), FileTimes(), store, found.files)


class _CommitObjects:
    """Reads a commit, and stores its files."""

    def __init__(self, repository: Path, revision: str, store: BlobStore) -> None:
        self.repository = repository
        self.name, root = _resolve(repository, revision)
        self.items = self._list_items()
        self.file_names: dict[str, str] = {}
        """Git's name for each file's digest."""
        self.other_objects: dict[str, tuple[int, bytes]] = {}
        """The commit, its trees and its links' targets."""
        regular = {item.name for item in self.items if item.mode not in (LINK, SUBMODULE, SUBTREE)}
        wanted = dict.fromkeys([self.name, root, *(item.name for item in self.items if item.mode != SUBMODULE)])
        links, digests = {item.name for item in self.items if item.mode == LINK}, {}
        for name, kind, data in self._read_objects(list(wanted)):
            if name in regular:
                digests[name] = store.put(data)
                self.file_names[digests[name]] = name
            if name not in regular or name in links:
                self.other_objects[name] = kind, data
        entries = {}
        for path, mode, name in self.items:
            if mode == LINK:
                entry = Entry("link", 0o777, os.fsdecode(self.other_objects[name][1]))
            elif mode in (SUBMODULE, SUBTREE):
                entry = FOLDER
            else:
                entry = Entry("file", 0o755 if mode & 0o100 else 0o644, digests[name])
            entries[os.fsdecode(path)] = entry
        self.files = snapshot_of(entries, store)

    def _list_items(self) -> list[_TreeItem]:
        items, total = [], 0
        for line in git_bytes(self.repository, "ls-tree", "-rtlz", "--full-tree", self.name).split(b"\0")[:-1]:
            about, _, path = line.partition(b"\t")
            mode, _, name, size_text = about.split()
            size = int(size_text) if size_text.isdigit() else 0
            where = f"{self.repository}: {os.fsdecode(path)!r} in commit {self.name[:12]}"
            if {b"", b".", b"..", b".git"} & set(path.lower().split(b"/")):
                raise GitError(f"{where} is a path that git would not check out")
            if size > MAX_FILE_BYTES:
                raise WorkspaceTooLarge(f"{where} is larger than {MAX_FILE_BYTES >> 20} MiB")
            total += size
            items.append(_TreeItem(path, int(mode, 8), name.decode()))
        if total > MAX_COMMIT_BYTES or len(items) > MAX_ENTRIES:
            limits = f"{MAX_COMMIT_BYTES >> 30} GiB or {MAX_ENTRIES:,} files"
            raise WorkspaceTooLarge(f"{self.repository}: commit {self.name[:12]} holds more than {limits}")
        return items

    def _read_objects(self, names: list[str]) -> Iterator[tuple[str, int, bytes]]:
        output = io.BytesIO(git_bytes(self.repository, "cat-file", "--batch", stdin="\n".join([*names, ""]).encode()))
        for name in names:
            _, kind, *size = output.readline().split()
            if kind not in OBJECT_TYPES:
                raise GitError(f"{self.repository}: lacks object {name} of commit {self.name[:12]}; clone it whole")
            yield name, OBJECT_TYPES[kind], output.read(int(size[0]))
            output.readline()


def _resolve(repository: Path, revision: str) -> tuple[str, str]:
    """The names of a commit and of its tree."""
    git(repository, "rev-parse", "--git-dir")
    try:
        commit = git(repository, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}").strip()
    except GitError:
        raise GitError(f"{repository}: has no commit {revision!r}") from None
    return commit, git(repository, "rev-parse", f"{commit}^{{tree}}").strip()
