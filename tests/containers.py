"""Podman with the storage that `.ci/podman` sets up, and a small image. Import the fixtures where they are wanted."""

import io
import os
import shutil
import subprocess
import tarfile
import uuid
from pathlib import Path

import pytest

SETTINGS = Path.home() / ".cache" / "agent-judges" / "podman"
VARIABLES = {
    "JUDGES_CONTAINER_ENGINE": "podman",
    "CONTAINERS_CONF": str(SETTINGS / "containers.conf"),
    "CONTAINERS_STORAGE_CONF": str(SETTINGS / "storage.conf"),
    "CONTAINERS_REGISTRIES_CONF": str(SETTINGS / "registries.conf"),
}
BASE_IMAGE = "localhost/judges-test-base"
FILES = {
    "etc/passwd": "root:x:0:0::/root:/bin/sh\nworker:x:1000:1000::/tmp:/bin/sh\n",
    "etc/group": "root:x:0:\nworker:x:1000:\n",
    "etc/motd": "one\ntwo\n",
    "etc/site/a.conf": "a\n",
    "etc/site/deep/b.conf": "b\n",
    "app/given.txt": "given\n",
}


def podman(*arguments, **options):
    done = subprocess.run(["podman", *arguments], env=os.environ | VARIABLES, capture_output=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


@pytest.fixture(scope="module")
def base_image():
    """The name of an image that holds BusyBox and FILES, and works in /app. Commands use the tests' Podman."""
    if not (SETTINGS / "storage.conf").exists() or not shutil.which("podman"):
        pytest.skip("needs Podman; run .ci/podman")
    name = f"{BASE_IMAGE}:{uuid.uuid4().hex[:12]}"
    podman("import", "--quiet", "--change", "WORKDIR=/app", "--message", name, "-", name, input=_root_archive())
    with pytest.MonkeyPatch.context() as patch:
        for variable, value in VARIABLES.items():
            patch.setenv(variable, value)
        yield name
    podman("rmi", "--force", name)


def _root_archive():
    busybox, data = shutil.which("busybox"), io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:

        def add(name, content=b"", **fields):
            member = tarfile.TarInfo(name)
            for field, value in {"size": len(content), "mtime": 10**9, **fields}.items():
                setattr(member, field, value)
            archive.addfile(member, io.BytesIO(content))

        for folder in ("app", "bin", "etc", "etc/site", "etc/site/deep", "root", "usr", "usr/local", "usr/local/bin"):
            add(folder, type=tarfile.DIRTYPE, mode=0o755)
        add("tmp", type=tarfile.DIRTYPE, mode=0o1777)
        add("bin/busybox", Path(busybox).read_bytes(), mode=0o755)
        for command in set(subprocess.check_output([busybox, "--list"], text=True).split()) - {"busybox"}:
            add(f"bin/{command}", type=tarfile.SYMTYPE, linkname="busybox")
        for name, text in FILES.items():
            add(name, text.encode())
    return data.getvalue()


def owned_by(token):
    """The containers and images that carry one sandbox's label."""
    ours = f"label=agent-judges.owner={token}"
    return podman("ps", "-aq", "--filter", ours).split() + podman("images", "-q", "--filter", ours).split()
