"""Reading many files of a container in few requests."""

import os
import re
import stat
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from judges.sandbox.containers.channel import Channel, marker, quoted
from judges.sandbox.threads import file_work
from judges.snapshots import BlobStore, Entry, WorkspaceTooLarge
from judges.snapshots.scanning import MAX_FILE_BYTES

BATCH_PATH_CHARACTERS = 24_000
BATCH_BYTES = 32 * 2**20

Ownership = tuple[int, int, int]
"""A user, a group, and the setuid, setgid and sticky bits."""


class FileStatus(NamedTuple):
    """What `stat` says of a file, link or folder. Times are in nanoseconds."""

    mode: int
    user: int
    group: int
    size: int
    inode: int
    modified: int
    changed: int

    @property
    def ownership(self) -> Ownership:
        """What a snapshot's entry has no room for."""
        return self.user, self.group, self.mode & 0o7000


async def statuses(channel: Channel, paths: Sequence[str]) -> dict[str, FileStatus]:
    """Of those paths that exist and are no pipe, socket or device."""
    found, gap = {}, marker()
    for batch in _batches(dict.fromkeys(paths, 0)):
        answer = await channel.ask(f"$_own/stat -c '%f %u %g %s %i|%Y %y|%Z %z|%n{gap}' {quoted(*batch)}")
        for row in os.fsdecode(answer).split(f"{gap}\n")[:-1]:
            numbers, modified, changed, path = row.split("|", 3)
            mode, *others = numbers.split()
            status = FileStatus(int(mode, 16), *(*map(int, others), _nanoseconds(modified), _nanoseconds(changed)))
            if stat.S_IFMT(status.mode) in (stat.S_IFREG, stat.S_IFDIR, stat.S_IFLNK):
                found[path] = status
    return found


async def entries(channel: Channel, wanted: Mapping[str, FileStatus], store: BlobStore) -> dict[str, Entry]:
    """A snapshot's entry for each path. The files' contents go into `store`."""
    found = {path: Entry("dir", each.mode & 0o777, "") for path, each in wanted.items() if stat.S_ISDIR(each.mode)}
    gap = marker()
    for batch in _batches({path: 0 for path, each in wanted.items() if stat.S_ISLNK(each.mode)}):
        answer = await channel.ask(f'for _path in {quoted(*batch)}; do $_own/readlink -n "$_path"; printf {gap}; done')
        targets = zip(batch, os.fsdecode(answer).split(gap), strict=False)
        found |= {path: Entry("link", 0o777, target) for path, target in targets if target}
    for batch in _batches({path: each.size for path, each in wanted.items() if stat.S_ISREG(each.mode)}):
        digests = await _store_files(channel, batch, store)
        for path, digest in zip(batch, digests, strict=False):
            found[path] = Entry("file", wanted[path].mode & 0o777, digest)
    return found


async def paths_below(channel: Channel, folders: Sequence[str]) -> list[str]:
    """Every path inside these folders, without following links."""
    script = f'for _top in {quoted(*folders)}; do [ -L "$_top" ] || _print_tree "$_top"; done'
    return os.fsdecode(await channel.ask(script)).split("\0")[:-1]


async def _store_files(channel: Channel, paths: Sequence[str], store: BlobStore) -> list[str]:
    """One `cat` reads them all, with a marker after each, so a file that changes meanwhile shifts no other."""
    gap, answer = marker(), bytearray()

    def keep(data: bytes) -> None:
        answer.extend(data)
        if len(answer) > MAX_FILE_BYTES + 2 * BATCH_BYTES:
            raise WorkspaceTooLarge(f"{paths[-1]!r} or a file near it grew past the most for a snapshot")

    names = " ".join(f"{quoted(path)} $_own/gap" for path in paths)
    await channel.ask(f"printf {gap} >$_own/gap; $_own/cat {names}", sink=keep)
    return await file_work(lambda: [store.put(data) for data in bytes(answer).split(gap.encode())[:-1]])


def _batches(sizes: Mapping[str, int]) -> Iterator[list[str]]:
    batch: list[str] = []
    characters = total = 0
    for path, size in sizes.items():
        batch.append(path)
        characters, total = characters + len(path) + 24, total + size
        if characters > BATCH_PATH_CHARACTERS or total > BATCH_BYTES:
            yield batch
            batch, characters, total = [], 0, 0
    if batch:
        yield batch


def _nanoseconds(text: str) -> int:
    """From whole seconds followed by a date, which has the fraction."""
    fraction = re.search(r"\.(\d{9})", text)
    return int(text.split()[0]) * 10**9 + int(fraction[1] if fraction else 0)
