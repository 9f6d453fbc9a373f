"""Laying a unified diff over a snapshot."""

import os
import re
import tempfile
from pathlib import Path

from judges.errors import UserError
from judges.git import GitError, isolated_git
from judges.snapshots.hunks import recounted
from judges.snapshots.layers import with_entries
from judges.snapshots.restoring import restore
from judges.snapshots.scanning import take_snapshot
from judges.snapshots.trees import BlobStore, MemoryStore, Snapshot, differing, folders_above, snapshot_of

READINGS = ((), ("--ignore-whitespace",))
"""The strictest first. A patch that was read as text has lost the carriage returns of a file that has them."""


class PatchError(UserError):
    """A patch cannot be read, or does not fit the files."""


def apply_patch(snapshot: Snapshot, patch: bytes | str, store: BlobStore) -> Snapshot:
    """The snapshot with the whole patch applied, as by `git apply`. Only the files that it names are read."""
    data = patch.encode(errors="surrogateescape") if isinstance(patch, str) else patch
    data = data.removeprefix(b"\xef\xbb\xbf")
    if not data.strip():
        return snapshot
    if data.count(b"\n") == data.count(b"\r\n"):  # Saved on Windows, or captured through a terminal.
        data = data.replace(b"\r\n", b"\n")
    if not data.endswith(b"\n"):
        data += b"\n"
    data, failures = recounted(data), []
    for reading in READINGS:
        try:
            return _apply(snapshot, data, (f"-p{_prefix_depth(data, snapshot)}", *reading), store)
        except GitError as error:
            failures.append(error.cause)
    causes = [line.removeprefix("error: ") for line in failures[0].splitlines()]
    raise PatchError(f"the patch does not apply: {'; '.join(causes[:6])}")


def _prefix_depth(patch: bytes, snapshot: Snapshot) -> int:
    """0 where both sides have one name, as from `git diff --no-prefix`; 1 for `a/` and `b/` or two folders."""
    if headers := re.findall(rb'(?m)^diff --git "?(.+)$', patch):
        return int(all(re.match(rb"\w/", header) and not re.fullmatch(rb"(.+) \1", header) for header in headers))
    names = re.search(rb'(?m)^--- "?([^\t\n]+).*\n\+\+\+ "?([^\t\n]+)', patch)
    paths = [os.fsdecode(name) for name in names.groups() if name != b"/dev/null"] if names else []
    tops = {path.partition("/")[0] for path in paths}
    is_prefixed = tops <= {"a", "b"} or not tops <= snapshot.entries.keys()
    return int(is_prefixed and all("/" in path for path in paths))


def _apply(snapshot: Snapshot, patch: bytes, options: tuple[str, ...], store: BlobStore) -> Snapshot:
    with tempfile.TemporaryDirectory(prefix="judges-patch-") as name:
        folder = Path(name)

        def git_apply(*arguments: str) -> bytes:
            return isolated_git(folder, "apply", "--whitespace=nowarn", *options, *arguments, stdin=patch)

        # Read backwards, a patch gives the old names of what it renames.
        listed = git_apply("--numstat", "-z") + git_apply("--numstat", "-z", "--reverse")
        named = {os.fsdecode(line.split(b"\t", 2)[-1]) for line in listed.split(b"\0")}
        needed = (named | folders_above(named)) & snapshot.entries.keys()
        before = restore(snapshot_of({path: snapshot.entries[path] for path in needed}, store), store, folder)
        git_apply()
        patched = MemoryStore()
        after = take_snapshot(folder, patched, portable=True)
    entries = dict(snapshot.entries)
    for path in differing(before.entries, after.entries):
        old, new = before.entries.get(path), after.entries.get(path)
        if new is None:
            del entries[path]
        elif new.kind != "dir" or old is None or old.kind != "dir":
            if new.kind == "file":
                store.put(patched.get(new.content))
            entries[path] = new
    # Git removed the folders that it emptied, of which some hold files that it was not shown.
    for path in folders_above(entries) - entries.keys() - {""}:
        entries[path] = snapshot.entries[path]
    return with_entries(snapshot, entries, store)
