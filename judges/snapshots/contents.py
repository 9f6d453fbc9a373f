"""Reading the files of a snapshot without restoring it."""

import contextlib

from judges.snapshots.changes import is_bookkeeping, working_folder_first
from judges.snapshots.git_formats import in_git_folder
from judges.snapshots.trees import BlobStore, Snapshot


def file_bytes(snapshot: Snapshot, path: str, store: BlobStore) -> bytes | None:
    """None for a path that is absent or no file."""
    entry = snapshot.entries.get(path)
    return store.get(entry.content) if entry and entry.kind == "file" else None


def file_text(snapshot: Snapshot, path: str, store: BlobStore) -> str | None:
    """None for a file that is absent or not text."""
    data = file_bytes(snapshot, path, store)
    with contextlib.suppress(UnicodeDecodeError):
        return None if data is None else data.decode()
    return None


def work_paths(snapshot: Snapshot) -> tuple[str, ...]:
    """The files and links to show a reader: not those of `.git`, nor a container's bookkeeping."""
    paths = (path for path, entry in snapshot.entries.items() if entry.kind != "dir")
    shown = (path for path in paths if not (in_git_folder(path) or is_bookkeeping(path)))
    return tuple(sorted(shown, key=working_folder_first))


def texts_of(snapshot: Snapshot, store: BlobStore) -> dict[str, str | None]:
    """Each of the `work_paths`, with its text if it has one."""
    return {path: file_text(snapshot, path, store) for path in work_paths(snapshot)}
