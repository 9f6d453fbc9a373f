"""What differs between two snapshots."""

from dataclasses import replace

from judges.snapshots.trees import Entry, Snapshot, differing, parent_of

OUTSIDE = "(container)"
"""In a container's snapshot, the folder for what lies outside the working folder."""
IMAGE = "(image)"
"""In a container's snapshot, the folder of bookkeeping, which is no part of the work."""
ORIGINALS = f"{IMAGE}/files/"
"""Below this is the image's own version of each path that the work changed or removed."""


def changed_paths(before: Snapshot, after: Snapshot) -> tuple[str, ...]:
    """Paths added, removed or changed. A folder that came or went is named only if nothing in it is."""
    if before.tree == after.tree:
        return ()
    old, new = (each.entries for each in comparable(before, after))
    paths = differing(old, new)
    implied = set(map(parent_of, paths))
    named = (path for path in paths if path not in implied or (path in old and path in new))
    return tuple(sorted(named, key=working_folder_first))


def working_folder_first(path: str) -> tuple[bool, str]:
    """A sort key. One installed package makes thousands of files outside, which would bury the work."""
    return path.partition("/")[0] == OUTSIDE, path


def is_bookkeeping(path: str) -> bool:
    return path.partition("/")[0] == IMAGE


def comparable(before: Snapshot, after: Snapshot) -> tuple[Snapshot, Snapshot]:
    """The two snapshots, to read files from and not to store.

    A container's snapshot holds only what differs from its image, so each is given the image's version of the files
    that only the other one changed.
    """
    if IMAGE not in before.entries and IMAGE not in after.entries:
        return before, after
    return replace(before, entries=_with_originals(before, after)), replace(
        after, entries=_with_originals(after, before)
    )


def _with_originals(snapshot: Snapshot, other: Snapshot) -> dict[str, Entry]:
    originals = {
        path.removeprefix(ORIGINALS): entry
        for path, entry in other.entries.items()
        if path.startswith(ORIGINALS) and entry.kind != "dir" and path not in snapshot.entries
    }
    return originals | {path: entry for path, entry in snapshot.entries.items() if not is_bookkeeping(path)}
