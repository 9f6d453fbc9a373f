"""A container's snapshot, which holds what differs from its image. docs/containers.md describes the form."""

import io
import json
import stat
import tarfile
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from judges.digests import canonical
from judges.sandbox.containers import reading
from judges.sandbox.containers.channel import quoted
from judges.sandbox.containers.container import Container
from judges.sandbox.containers.reading import FileStatus, Ownership
from judges.sandbox.threads import file_work
from judges.snapshots import BlobStore, Entry, FileTimes, Snapshot, WorkspaceTooLarge, file_bytes, restore, snapshot_of
from judges.snapshots.changes import IMAGE, ORIGINALS, OUTSIDE
from judges.snapshots.scanning import CACHES, MAX_BYTES, MAX_FILE_BYTES
from judges.snapshots.times import SECOND
from judges.snapshots.trees import MAX_ENTRIES, completed, folders_above

OWNERS = f"{IMAGE}/owners.json"
ROOT: Ownership = (0, 0, 0)

Original = tuple[Entry, Ownership]
ReadOriginals = Callable[[list[str], list[str]], Awaitable[dict[str, Original]]]
"""Gives what the image has at some paths, and below some folders."""


@dataclass(frozen=True, slots=True)
class Naming:
    """Between a container's paths and a snapshot's."""

    workdir: str

    def key(self, path: str) -> str:
        """The snapshot's name for an absolute path."""
        inside = path.removeprefix(self.workdir.rstrip("/") + "/")
        return OUTSIDE + path if inside == path or inside.partition("/")[0] in (OUTSIDE, IMAGE) else inside

    def path(self, key: str) -> str:
        """The absolute path of a snapshot's entry."""
        top, _, rest = key.partition("/")
        return f"/{rest}" if top == OUTSIDE else str(PurePosixPath(self.workdir, key))


def work_of(snapshot: Snapshot) -> dict[str, Entry]:
    """What the container holds beside its image, by the snapshot's names."""
    entries = snapshot.entries.items()
    return {key: entry for key, entry in entries if key != OUTSIDE and key.partition("/")[0] != IMAGE}


def originals_of(snapshot: Snapshot) -> dict[str, Entry]:
    """The image's version of what the work changed or removed."""
    entries = snapshot.entries.items()
    found = {key.removeprefix(ORIGINALS): entry for key, entry in entries if key.startswith(ORIGINALS)}
    return {key: entry for key, entry in found.items() if key != OUTSIDE}


def _is_cache(path: str) -> bool:
    return not CACHES.isdisjoint(path.split("/"))


class Checkpointer:
    """Puts a snapshot into one container, and takes later ones from it."""

    def __init__(self, container: Container, store: BlobStore, read_originals: ReadOriginals) -> None:
        self._container, self._store, self._read_originals = container, store, read_originals
        self._naming = Naming(container.workdir)
        self._started = time.time_ns()
        self._known: dict[str, tuple[FileStatus, Entry]] = {}

    async def restore(self, snapshot: Snapshot) -> None:
        """Make a new container hold `snapshot`."""
        work, path_of = work_of(snapshot), self._naming.path
        originals = originals_of(snapshot).items()
        gone = {key for key, old in originals if key not in work or (work[key].kind == "dir") != (old.kind == "dir")}
        await self.remove(path_of(key) for key in sorted(gone) if key.rpartition("/")[0] not in gone)
        stored = json.loads(file_bytes(snapshot, OWNERS, self._store) or b"{}")
        usual, others = stored.get("usual", (*self._container.user, 0)), stored.get("others", {})
        clock = self._clock(snapshot.times)
        members = {
            path_of(key): (entry, others.get(key, self._usual_owner(key, usual)), clock(key))
            for key, entry in work.items()
        }
        await self._unpack(members)
        files = {path: entry for path, (entry, _, _) in members.items() if entry.kind in ("file", "pack")}
        statuses = await reading.statuses(self._container.as_root, list(files))
        self._known = {path: (status, files[path]) for path, status in statuses.items()}

    async def put(self, folder: str, files: Snapshot) -> None:
        """Write `files` into a folder, over what is there. They belong to root, and anybody may read and run them."""
        now = time.time_ns()
        entries = files.entries.items()
        await self._unpack({f"{folder}/{key}": (entry._replace(mode=0o755), ROOT, now) for key, entry in entries})

    async def remove(self, paths: Iterable[str]) -> None:
        """Remove files and folders, whoever owns them."""
        if names := quoted(*paths):
            await self._container.as_root.ask(f'for _path in {names}; do $_own/rm -rf "$_path"; done')

    async def take(self) -> Snapshot:
        """A snapshot of the container as it is now."""
        listed = await self._container.changed_paths()
        listed = {path: change for path, change in listed.items() if not _is_cache(path)}
        if len(listed) > MAX_ENTRIES // 2:
            raise WorkspaceTooLarge(f"more than {MAX_ENTRIES // 2:,} files differ from the image")
        statuses, entries = await self._read(list(listed))
        # What was inside a folder that is removed, made anew or replaced by a file is not listed.
        in_image = [path for path, change in listed.items() if change != "A"]
        originals = await self._read_originals(in_image, [])
        folders = [path for path, (entry, _) in originals.items() if entry.kind == "dir"]
        emptied = [
            path for path in folders if listed[path] == "D" or path not in entries or entries[path].kind != "dir"
        ]
        originals |= await self._read_originals([], emptied)
        originals = {path: original for path, original in originals.items() if not _is_cache(path)}
        return await file_work(lambda: self._assemble(statuses, entries, originals))

    async def _read(self, paths: list[str]) -> tuple[dict[str, FileStatus], dict[str, Entry]]:
        channel = self._container.as_root
        now = int(await channel.ask(": >$_own/now; $_own/stat -c %Y $_own/now")) * SECOND
        statuses = await reading.statuses(channel, paths)
        for path, status in statuses.items():
            if status.size > MAX_FILE_BYTES:
                raise WorkspaceTooLarge(f"{path!r} is larger than {MAX_FILE_BYTES >> 20} MiB, the most for a snapshot")
        if sum(status.size for status in statuses.values()) > MAX_BYTES:
            raise WorkspaceTooLarge(f"the changes to the image exceed {MAX_BYTES >> 30} GiB, the most for a snapshot")
        entries = {path: entry for path, (status, entry) in self._known.items() if statuses.get(path) == status}
        unread = {path: status for path, status in statuses.items() if path not in entries}
        entries |= await reading.entries(channel, unread, self._store)
        # Some `stat` programs give whole seconds, so a file written in this one could change again unseen.
        unsettled = {path for path, status in unread.items() if status.changed >= now}
        self._known = {path: (statuses[path], entry) for path, entry in entries.items() if path not in unsettled}
        return statuses, entries

    def _assemble(
        self, statuses: Mapping[str, FileStatus], entries: Mapping[str, Entry], originals: Mapping[str, Original]
    ) -> Snapshot:
        workdir, key_of = self._container.workdir, self._naming.key
        on_the_way = {workdir, *map(str, PurePosixPath(workdir).parents)}
        current = {path: (entry, statuses[path].ownership) for path, entry in entries.items()}
        # The engine also lists each folder above a change, and one in which a file came and went.
        changed = {
            path
            for path in (current.keys() | originals.keys()) - on_the_way
            if current.get(path) != originals.get(path) or entries[path].kind != "dir"
        }
        keys = set(map(key_of, changed))
        paths = {key: self._naming.path(key) for key in (keys | folders_above(keys)) - {"", OUTSIDE}}
        work = completed({key: entries[path] for key, path in paths.items() if path in entries})
        work.pop(OUTSIDE, None)
        kept = {ORIGINALS + key: originals[path][0] for key, path in paths.items() if path in originals}
        usual = (*self._container.user, 0)
        present = {key: statuses[paths[key]] for key in work if paths[key] in statuses}
        others = {
            key: each.ownership for key, each in present.items() if each.ownership != self._usual_owner(key, usual)
        }
        if work:
            kept[OWNERS] = Entry("file", 0o644, self._store.put(canonical({"usual": usual, "others": others})))
        moments = {key: status.modified for key, status in present.items() if not stat.S_ISDIR(status.mode)}
        return snapshot_of(work | kept, self._store, FileTimes.observed(moments, self._started))

    def _usual_owner(self, key: str, in_workspace: Ownership) -> Ownership:
        return ROOT if key.startswith(f"{OUTSIDE}/") else in_workspace

    def _clock(self, times: FileTimes) -> Callable[[str], int]:
        """Times in the snapshot's order, which are in the past and yet after those of the image's files."""
        now = time.time_ns()
        step = max(1000, min(SECOND, (now - self._container.image.created) // (times.newest + 2)))
        self._started = base = now - (times.newest + 1) * step

        def clock(key: str) -> int:
            is_dated = key in times.dates or key in times.future
            return times.clock(key, base) if is_dated else base + times.ranks.get(key, 0) * step

        return clock

    async def _unpack(self, members: Mapping[str, tuple[Entry, Ownership, int]]) -> None:
        if members:
            with tempfile.TemporaryFile() as archive:
                await file_work(lambda: self._pack(members, archive))
                await self._container.unpack(archive.fileno())

    def _pack(self, members: Mapping[str, tuple[Entry, Ownership, int]], file: IO[bytes]) -> None:
        with tarfile.open(fileobj=file, mode="w", format=tarfile.PAX_FORMAT) as archive:
            for path, (entry, (user, group, special), moment) in sorted(members.items()):
                member = tarfile.TarInfo(path.lstrip("/"))
                member.mode, member.uid, member.gid = entry.mode | special & 0o7000, user, group
                member.pax_headers = {"mtime": f"{moment // SECOND}.{moment % SECOND:09}"}
                data = b""
                if entry.kind == "dir":
                    member.type = tarfile.DIRTYPE
                elif entry.kind == "link":
                    member.type, member.linkname = tarfile.SYMTYPE, entry.content
                else:
                    data = self._contents(entry)
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))
        file.seek(0)

    def _contents(self, entry: Entry) -> bytes:
        if entry.kind == "file":
            return self._store.get(entry.content)
        with tempfile.TemporaryDirectory() as folder:
            restore(Snapshot("", {"pack": entry}), self._store, Path(folder))
            return Path(folder, "pack").read_bytes()
