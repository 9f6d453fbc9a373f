"""What differs between two snapshots."""

import difflib
import io
import os
from collections.abc import Iterator

from judges.snapshots.trees import BlobStore, Entry, Snapshot

MAX_DIFF_BYTES = 1_000_000


def changed_paths(before: Snapshot, after: Snapshot) -> tuple[str, ...]:
    """Paths added, removed or changed. A folder that came or went is named only if nothing in it is."""
    if before.digest == after.digest:
        return ()
    paths = {path for path, _ in before.entries.items() ^ after.entries.items()}
    implied = {path.rpartition("/")[0] for path in paths}
    return tuple(sorted(p for p in paths if p not in implied or (p in before.entries and p in after.entries)))


def diff(before: Snapshot, after: Snapshot, store: BlobStore) -> str:
    """A unified diff. Binary and very large files are only named."""
    return "".join(
        line
        for path in changed_paths(before, after)
        for line in _diff_entry(path, before.entries.get(path), after.entries.get(path), store)
    )


def _diff_entry(path: str, old: Entry | None, new: Entry | None, store: BlobStore) -> Iterator[str]:
    name = path if path.isprintable() else ascii(path)
    yield f"--- a/{name}\n" if old else "--- /dev/null\n"
    yield f"+++ b/{name}\n" if new else "+++ /dev/null\n"
    if old and new and old[:2] != new[:2]:
        yield f"{old.kind} with mode {old.mode:o} became {new.kind} with mode {new.mode:o}\n"
    if old and new and old.content == new.content:
        return
    old_lines, new_lines = _lines(old, store), _lines(new, store)
    if old_lines is None or new_lines is None:
        yield "Binary or very large files differ\n"
        return
    for line in list(difflib.unified_diff(old_lines, new_lines))[2:]:
        yield line if line.endswith("\n") else line + "\n\\ No newline at end of file\n"


def _lines(entry: Entry | None, store: BlobStore) -> list[str] | None:
    if entry is None or entry.kind == "dir":
        return []
    data = store.get(entry.content) if entry.kind == "file" else b"link to %s\n" % os.fsencode(entry.content)
    if len(data) > MAX_DIFF_BYTES or b"\0" in data:
        return None
    return [line.decode(errors="backslashreplace") for line in io.BytesIO(data)]
