import asyncio
import contextlib
import mmap
import os
import random
import shutil

import pytest

from judges.snapshots import FolderPool, load_snapshot, take_snapshot
from tests.snapshots.helpers import files, unremembering

CONTENTS = {f"{top}/{middle}/{name}": top + middle + name for top in "abc" for middle in "de" for name in "fg"}


@pytest.fixture
def pool(tmp_path, monkeypatch):
    for module in ("pool", "restoring"):
        monkeypatch.setattr(f"judges.snapshots.{module}.LARGE", 1)
    return FolderPool(tmp_path / "copies")


def disturb(folder, chance):
    """One of the things that a command may do, at a path that need not exist."""
    path, other = (
        folder.joinpath(*(chance.choice(n) for n in ("abcx", "dex", "fgx")[: chance.randint(1, 3)])) for _ in "12"
    )
    if not all(each.resolve().is_relative_to(folder) for each in (path.parent, other.parent)) or path.is_fifo():
        return

    def overwrite_in_secret():
        status = path.stat()
        path.write_bytes(chance.randbytes(status.st_size))
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))

    def move_behind_a_link():
        moved = path.with_name(f"moved-{chance.random()}")
        path.rename(moved)
        path.symlink_to(moved.name)

    actions = [
        lambda: path.write_text(str(chance.random())),
        overwrite_in_secret,
        move_behind_a_link,
        path.unlink,
        path.mkdir,
        path.read_bytes,
        lambda: os.utime(path),
        lambda: shutil.rmtree(path),
        lambda: path.rename(other),
        lambda: path.chmod(chance.choice([0o700, 0o750, 0o777])),
        lambda: os.link(path, other),
        lambda: os.mkfifo(path),
        lambda: (path / "__pycache__").mkdir(),
        lambda: os.setxattr(path, "user.note", b"for the next user"),
    ]
    with contextlib.suppress(OSError):
        chance.choice(actions)()


def everything(folder):
    paths = sorted(os.path.join(top, name) for top, *names in os.walk(folder) for group in names for name in group)
    return [os.path.relpath(path, folder) for path in paths]


@pytest.mark.slow
def test_a_repaired_copy_is_like_a_new_one_and_a_quick_scan_like_a_full_one(pool, store):
    chance, snapshots, fetched, reused = random.Random(1), [files(store, CONTENTS)], [], 0
    store.get = lambda digest: fetched.append(digest) or store.blobs[digest]

    async def use(snapshot):
        nonlocal reused
        fetched.clear()
        async with pool.filled(snapshot, store) as copy:
            folder = copy.folder
            found = {path: os.lstat(folder / path) for path in snapshot.entries}
            reused += len(fetched) < sum(entry.kind == "file" for entry in snapshot.entries.values())
            assert everything(folder) == list(snapshot.entries)
            for path, status in found.items():
                assert not os.listxattr(folder / path, follow_symlinks=False)
                assert snapshot.entries[path].kind != "file" or (status.st_nlink, status.st_atime) == (
                    1,
                    status.st_mtime,
                )
            latest = take_snapshot(folder, store, previous=copy.snapshot)
            assert latest == snapshot
            assert take_snapshot(folder, store).tree == snapshot.tree
            for _ in range(3):
                for _ in range(chance.randrange(4)):
                    disturb(folder, chance)
                latest = take_snapshot(folder, store, previous=latest)
                assert latest.tree == take_snapshot(folder, store).tree
            snapshots.append(load_snapshot(latest.digest, unremembering(store)))

    for _ in range(120):
        asyncio.run(use(chance.choice(snapshots[-3:] + snapshots[:1])))
    assert reused > 30


def test_a_write_through_a_memory_map_does_not_reach_the_next_user(pool, store):
    async def main():
        async with pool.filled(files(store, CONTENTS), store) as copy:
            with open(copy.folder / "a/d/f", "r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
                mapped[:1] = mapped[1:2]
        async with pool.filled(files(store, CONTENTS), store) as copy:
            return (copy.folder / "a/d/f").read_text()

    assert asyncio.run(main()) == "adf"


def test_copies_in_use_share_nothing_and_one_that_is_not_to_be_reused_is_removed(pool, store, tmp_path):
    async def main():
        snapshot = files(store, CONTENTS)
        async with pool.filled(snapshot, store) as one, pool.filled(snapshot, store, reuse=False) as other:
            (one.folder / "a/d/f").write_text("changed")
            assert (other.folder / "a/d/f").read_text() == "adf"
        return one.folder

    assert [asyncio.run(main())] == list((tmp_path / "copies").iterdir())
    pool.close()
    assert not list((tmp_path / "copies").iterdir())
