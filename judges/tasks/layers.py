"""Snapshots of a task's folders, and laying one over another."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath

from judges.sandbox import BlobStore, Entry, Snapshot, take_snapshot
from judges.sandbox.trees import Row, put_listing


def snapshot_of(folder: Path, store: BlobStore) -> Snapshot:
    """A missing folder counts as empty, since git keeps no empty ones."""
    return take_snapshot(folder, store, portable=True) if folder.is_dir() else _assemble({}, store)


def laid_over(below: Snapshot, above: Snapshot, store: BlobStore) -> Snapshot:
    files = {path for path, entry in above.entries.items() if entry.kind != "dir"}
    kept = {path: entry for path, entry in below.entries.items() if files.isdisjoint(_lineage(path))}
    return _assemble(kept | dict(above.entries), store)


def without(snapshot: Snapshot, paths: Iterable[str], store: BlobStore) -> Snapshot:
    roots = _normal(paths)
    return _assemble({path: each for path, each in snapshot.entries.items() if roots.isdisjoint(_lineage(path))}, store)


def only(snapshot: Snapshot, paths: Iterable[str], store: BlobStore) -> Snapshot:
    """These files and folders, with the folders that lead to them."""
    roots = _normal(paths)
    kept = {step for path in snapshot.entries if not roots.isdisjoint(_lineage(path)) for step in _lineage(path)}
    return _assemble({path: snapshot.entries[path] for path in kept}, store)


def _normal(paths: Iterable[str]) -> set[str]:
    return {str(PurePosixPath(path)) for path in paths}


def _lineage(path: str) -> Iterator[str]:
    while path:
        yield path
        path = path.rpartition("/")[0]


def _assemble(entries: Mapping[str, Entry], store: BlobStore) -> Snapshot:
    rows: defaultdict[str, list[Row]] = defaultdict(list)
    for path in sorted(entries, reverse=True):  # A folder's contents come before the folder.
        kind, mode, content = entries[path]
        parent, _, name = path.rpartition("/")
        rows[parent].append(
            (name, kind, mode, put_listing(rows.pop(path, []), store.put) if kind == "dir" else content)
        )
    return Snapshot(put_listing(rows[""], store.put), dict(sorted(entries.items())))
