import copy
import os
import subprocess

from judges.snapshots import Entry, snapshot_of

GIT = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
AUTHOR = "git config user.name Tester && git config user.email tester@example.invalid"


def files(store, contents):
    encoded = {path: data.encode() if isinstance(data, str) else data for path, data in contents.items()}
    return snapshot_of({path: Entry("file", 0o644, store.put(data)) for path, data in encoded.items()}, store)


def unremembering(store):
    """The same blobs, in a store from which no snapshot has been loaded yet."""
    return copy.copy(store)


def sh(folder, command):
    done = subprocess.run(["bash", "-ec", command], cwd=folder, capture_output=True, env=os.environ | GIT)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode(errors="surrogateescape")
