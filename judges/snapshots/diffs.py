"""The unified diff of the work between two snapshots."""

import difflib
import io
import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from judges.git import isolated_git
from judges.snapshots.changes import comparable
from judges.snapshots.edits import work_changes
from judges.snapshots.trees import BlobStore, Entry, Snapshot

MAX_DIFF_BYTES = 64 * 2**20
DIFFLIB_LINES = 600
"""Up to this many lines in all, difflib is done before git has started. Beyond, its time grows with their square."""
NO_NEWLINE = b"\n\\ No newline at end of file\n"

Versions = tuple[bytes, bytes]


def diff(before: Snapshot, after: Snapshot, store: BlobStore, deliverables: Sequence[str] = ()) -> str:
    """A unified diff of the `work_changes`. Binary and very large files are only named."""
    return "".join(file_diffs(before, after, store, deliverables).values())


def file_diffs(before: Snapshot, after: Snapshot, store: BlobStore, deliverables: Sequence[str] = ()) -> dict[str, str]:
    """Each changed path's part of the `diff`."""
    before, after = comparable(before, after)
    headers: dict[str, str] = {}
    texts: dict[str, Versions] = {}
    for path in work_changes(before, after, store, deliverables):
        old, new = before.entries.get(path), after.entries.get(path)
        headers[path] = _header(path, old, new)
        if old and new and old.content == new.content:
            continue
        old_text, new_text = _text(old, store), _text(new, store)
        if old_text is None or new_text is None:
            headers[path] += "Binary or very large files differ\n"
        elif old_text != new_text:
            texts[path] = old_text, new_text
    hunks = _hunks(texts)
    return {path: header + hunks.get(path, b"").decode(errors="backslashreplace") for path, header in headers.items()}


def _header(path: str, old: Entry | None, new: Entry | None) -> str:
    name = path if path.isprintable() else ascii(path)
    header = f"--- {f'a/{name}' if old else '/dev/null'}\n+++ {f'b/{name}' if new else '/dev/null'}\n"
    if old and new and (old.kind, old.mode) != (new.kind, new.mode):
        header += f"{old.kind} with mode {old.mode:o} became {new.kind} with mode {new.mode:o}\n"
    return header


def _text(entry: Entry | None, store: BlobStore) -> bytes | None:
    if entry is None or entry.kind == "dir":
        return b""
    if entry.kind == "link":
        return b"link to %s\n" % os.fsencode(entry.content)
    data = store.get(entry.content)
    return None if len(data) > MAX_DIFF_BYTES or b"\0" in data else data


def _hunks(texts: dict[str, Versions]) -> dict[str, bytes]:
    hunks = {path: _whole_file(*versions) for path, versions in texts.items() if not all(versions)}
    edited = {path: versions for path, versions in texts.items() if all(versions)}
    if sum(old.count(b"\n") + new.count(b"\n") for old, new in edited.values()) > DIFFLIB_LINES and shutil.which("git"):
        return hunks | _by_git(edited)
    return hunks | {path: _by_difflib(*versions) for path, versions in edited.items()}


def _whole_file(old: bytes, new: bytes) -> bytes:
    """The one hunk of a file that is empty on one side."""
    text, sign = (old, b"-") if old else (new, b"+")
    body = text.removesuffix(b"\n")
    count = body.count(b"\n") + 1
    lines = b"1" if count == 1 else b"1,%d" % count
    header = b"@@ -%s +%s @@\n" % ((lines, b"0,0") if old else (b"0,0", lines))
    return header + sign + body.replace(b"\n", b"\n" + sign) + (NO_NEWLINE if body == text else b"\n")


def _by_difflib(old: bytes, new: bytes) -> bytes:
    lines = list(difflib.diff_bytes(difflib.unified_diff, io.BytesIO(old).readlines(), io.BytesIO(new).readlines()))
    return b"".join(line if line.endswith(b"\n") else line + NO_NEWLINE for line in lines[2:])


def _by_git(texts: dict[str, Versions]) -> dict[str, bytes]:
    """One call for all the files, which are given numbers for names."""
    paths = list(texts)
    with tempfile.TemporaryDirectory(prefix="judges-diff-") as folder:
        for side, name in enumerate("ab"):
            os.mkdir(f"{folder}/{name}")
            for number, versions in enumerate(texts.values()):
                with open(f"{folder}/{name}/{number}", "wb") as file:
                    file.write(versions[side])
        options = "--no-index", "--no-prefix", "--no-renames", "--text"
        output = isolated_git(Path(folder), "diff", *options, "a", "b", success=(0, 1))
    _, *parts = re.split(rb"\ndiff --git a/(\d+) .*\nindex .*\n--- .*\n\+\+\+ .*\n", b"\n" + output.removesuffix(b"\n"))
    return {paths[int(number)]: hunks + b"\n" for number, hunks in zip(parts[::2], parts[1::2], strict=True)}
