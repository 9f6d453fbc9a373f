import os
import shutil
import sys
import time

import pytest

from judges.snapshots import changed_paths, laid_over, load_snapshot, restore, take_snapshot, without
from tests.snapshots.helpers import files, sh, unremembering

needs_make = pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")
PROJECT = {
    "Makefile": "out: middle\n\tcp middle out\nmiddle: source\n\tcp source middle\nlist: notes\n\tls notes > list\n",
    "source": "one\n",
    "notes/a": "",
    "notes/b": "",
}
PAUSE = "sleep 0.03"


def after(command, store, folder, start=PROJECT):
    given = restore(files(store, start), store, folder)
    sh(folder, command)
    return take_snapshot(folder, store, previous=given)


@needs_make
@pytest.mark.parametrize(
    "command",
    [
        f"make; {PAUSE}; echo two > source",
        f"echo two > source; {PAUSE}; make",
        f"make; {PAUSE}; echo forged > out",
        f"make; {PAUSE}; touch source",
        f"make; {PAUSE}; echo two > source; touch -d 2020-01-01 source",
        f"make; {PAUSE}; echo two > middle; {PAUSE}; echo three > source; touch -d tomorrow out",
        f"make out list; {PAUSE}; rm notes/a",
        f"make out list; {PAUSE}; touch notes/c",
        f"make out list; {PAUSE}; echo more >> notes/a",
    ],
)
def test_make_does_in_a_copy_what_it_does_in_the_folder(command, store, folder, tmp_path):
    restore(load_snapshot(after(command, store, folder).digest, unremembering(store)), store, tmp_path / "copy")
    check = "make out list 2>/dev/null; cat out list"
    assert sh(tmp_path / "copy", check) == sh(folder, check)


def test_the_same_work_has_one_digest_whenever_it_is_done(store, tmp_path):
    command = f"mkdir -p a/b; echo 1 > a/b/c; {PAUSE}; sed -i s/one/two/ source; {PAUSE}; rm notes/a"
    assert len({after(command, store, tmp_path / str(run)).digest for run in range(4)}) == 1


def test_steps_keep_their_order_within_one_tick_of_the_clock(store, folder):
    snapshot, now = restore(files(store, PROJECT), store, folder), time.time_ns()
    for name in "cab":
        (folder / name).touch()
        os.utime(folder / name, ns=(now, now))
        snapshot = take_snapshot(folder, store, previous=snapshot)
    assert snapshot.times.ranks == {"c": 1, "a": 2, "b": 3}


def test_the_order_is_in_the_digest_and_is_no_change(store, tmp_path):
    one, other = (after(f"touch {a}; {PAUSE}; touch {b}", store, tmp_path / a) for a, b in ("xy", "yx"))
    assert one != other and one.tree == other.tree and changed_paths(one, other) == ()


def test_looking_leaves_the_digest(store, folder):
    look = "cat notes/a; touch notes/lock; rm notes/lock; mkdir notes/__pycache__"
    assert after(look, store, folder) == files(store, PROJECT)


def test_a_date_that_was_set_is_kept_and_nothing_lies_in_the_future(store, folder, tmp_path):
    restore(after("touch -d @1500000000 notes/a; touch source", store, folder), store, tmp_path / "copy")
    assert (tmp_path / "copy/notes/a").stat().st_mtime == 1_500_000_000
    assert time.time() - 60 < (tmp_path / "copy/source").stat().st_mtime < time.time()


def test_old_bytecode_is_not_run(store, folder, tmp_path):
    run = f"env -u PYTHONDONTWRITEBYTECODE {sys.executable} -S -c 'import a'"
    restore(after(f"{run}; echo 'print(2)' > a.py", store, folder, {"a.py": "print(1)\n"}), store, tmp_path / "copy")
    assert sh(tmp_path / "copy", run) == "2\n"


def test_derived_snapshots_keep_the_order(store, folder):
    built = after(f"touch middle; {PAUSE}; touch out", store, folder)
    assert laid_over(built, files(store, {"source": "two"}), store).times.ranks == {"middle": 1, "out": 2, "source": 3}
    assert without(built, ["middle"], store).times.ranks == {"out": 1}


def test_a_snapshot_without_times_has_the_digest_that_0_1_0_gave(store, folder):
    sh(folder, "mkdir -p a/empty many; echo 1 > a/b; ln -s a/b link; cd many; touch {1..200}; chmod +x 7")
    released = "97b2abbe9a22f0895cee2e18f259e202c2d8a41c4d93d5708f9892d05bb11c6a"
    assert take_snapshot(folder, store, portable=True).digest == released
