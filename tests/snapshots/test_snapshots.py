import json
import os
import time

import pytest

from judges.snapshots import (
    Entry,
    WorkspaceTooLarge,
    changed_paths,
    diff,
    load_snapshot,
    restore,
    snapshot_blobs,
    snapshot_of,
    take_snapshot,
)
from tests.snapshots.helpers import files, unremembering


def test_odd_contents_survive_a_round_trip(folder, store, tmp_path):
    (tmp_path / "secret").write_text("marker")
    for name in ("empty", "locked", "__pycache__"):
        (folder / name).mkdir()
    for name in ("a\nb", os.fsdecode(b"\xff"), "locked/file", "__pycache__/x.pyc"):
        (folder / name).write_bytes(b"\0\xfe\r\n")
    (folder / "a\nb").chmod(0o751)
    (folder / "locked/file").chmod(0)
    (folder / "locked").chmod(0)
    (folder / "out").symlink_to(tmp_path)
    os.mkfifo(folder / "pipe")
    taken = take_snapshot(folder, store)
    assert set(taken.entries) == {"a\nb", "\udcff", "empty", "locked", "locked/file", "out"}
    assert [taken.entries[name].mode for name in ("a\nb", "locked", "locked/file")] == [0o751, 0, 0]
    assert set(snapshot_blobs(taken.digest, store)) == set(store.blobs)
    assert b"marker" not in store.blobs.values()
    restored = restore(load_snapshot(taken.digest, unremembering(store)), store, tmp_path / "copy")
    assert take_snapshot(tmp_path / "copy", store, previous=restored) == taken
    assert take_snapshot(tmp_path / "copy", store).tree == taken.tree == snapshot_of(taken.entries, store).digest


def test_an_edit_that_keeps_size_and_time_is_seen(folder, store):
    file, previous = folder / "a", None
    for number in range(6):
        file.write_text(str(number))
        os.utime(file, (0, 0))
        time.sleep(0.03 * (number % 2))
        previous = take_snapshot(folder, store, previous=previous)
        assert store.get(previous.entries["a"].content) == b"%d" % number


def test_an_edit_among_many_files_stores_little(folder, store):
    before = restore(files(store, {f"{number}.txt": str(number) for number in range(2000)}), store, folder)
    size = sum(map(len, store.blobs.values()))
    (folder / "7.txt").write_text("edited")
    after = take_snapshot(folder, store, previous=before)
    assert changed_paths(before, after) == ("7.txt",)
    assert sum(map(len, store.blobs.values())) - size < size / 10
    assert load_snapshot(after.digest, unremembering(store)).entries == after.entries


def test_a_portable_digest_ignores_the_umask(folder, store):
    (folder / "a").touch(0o644)
    before = take_snapshot(folder, store, portable=True)
    (folder / "a").chmod(0o664)
    assert take_snapshot(folder, store, portable=True) == before != take_snapshot(folder, store)


def test_only_the_files_asked_for_are_read(folder, store):
    restore(files(store, {"a/b": "1", "a/key": "2", "c/d": "3"}), store, folder)
    assert list(take_snapshot(folder, store, only=["a/b", "gone"]).entries) == ["a", "a/b"]


def test_a_huge_file_is_refused_unread(folder, store):
    with (folder / "huge").open("wb") as file:
        file.truncate(2**34)
    with pytest.raises(WorkspaceTooLarge, match="huge"):
        take_snapshot(folder, store)


def test_restoring_replaces_a_link_and_does_not_write_through_it(folder, store, tmp_path):
    (folder / "d").symlink_to(tmp_path)
    restore(snapshot_of({"d/f": Entry("file", 0o644, store.put(b"x"))}, store), store, folder)
    assert (folder / "d/f").read_text() == "x"
    assert not (tmp_path / "f").exists()


@pytest.mark.parametrize("names", [[".."], ["/a"], ["a/b"], ["a", "a"]])
def test_a_crafted_listing_is_refused(store, names):
    listing = store.put(json.dumps([[name, "link", 0, "x"] for name in names]).encode())
    with pytest.raises(ValueError, match="invalid entry"):
        load_snapshot(listing, store)


def test_a_diff_shows_text_and_names_binaries(folder, store):
    (folder / "a").write_text("one\n")
    before = take_snapshot(folder, store)
    (folder / "a").write_text("two")
    (folder / "d").mkdir()
    (folder / "d/b").write_bytes(b"\0")
    assert diff(before, take_snapshot(folder, store), store) == (
        "--- a/a\n+++ b/a\n@@ -1 +1 @@\n-one\n+two\n\\ No newline at end of file\n"
        "--- /dev/null\n+++ b/d/b\nBinary or very large files differ\n"
    )
