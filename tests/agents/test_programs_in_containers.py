"""A program in a task's own container, which has no network."""

import io
import json
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
from pathlib import Path

import pytest

from tests.agents.test_programs import Looks, usage_is_what_the_stub_sent
from tests.agents.with_programs import MODELS, agent_on, made_up_key, play, runs, says, stub  # noqa: F401
from tests.containers import _root_archive, base_image, podman  # noqa: F401
from tests.runs import rows, write_task

pytestmark = pytest.mark.slow

LEFT_OUT = re.compile(r"/(site-packages|dist-packages|test|__pycache__|idlelib|ensurepip|config-[^/]*)(/|$)")
SYSTEM_LIBRARIES = ("libpthread.so.0", "libdl.so.2", "librt.so.1", "libgcc_s.so.1", "libstdc++.so.6")


@pytest.fixture(scope="module")
def image(base_image):  # noqa: F811
    """The small image, with this machine's bash and Python and the libraries that they need."""
    python, standard, bash = Path(sys.executable).resolve(), Path(sysconfig.get_path("stdlib")), shutil.which("bash")
    linked = subprocess.run(["ldd", python, bash, *standard.glob("lib-dynload/*")], capture_output=True, text=True)
    libraries = {Path(path) for path in re.findall(r"(/\S+) \(0x", linked.stdout)}
    libc = next(path for path in libraries if path.name.startswith("libc.so"))
    libraries |= set(filter(Path.exists, map(libc.with_name, SYSTEM_LIBRARIES)))
    data = io.BytesIO(_root_archive())
    with tarfile.open(fileobj=data, mode="a", dereference=True) as archive:
        archive.add(standard, filter=lambda member: None if LEFT_OUT.search(member.name) else member)
        for path in (python, *libraries):
            archive.add(path)
        archive.add(bash, "bin/bash")
        link = tarfile.TarInfo("usr/local/bin/python3")
        link.type, link.linkname = tarfile.SYMTYPE, str(python)
        archive.addfile(link)
    name = f"{base_image}-python"
    podman("import", "--quiet", "--change", "WORKDIR=/app", "-", name, input=data.getvalue())
    yield name
    podman("rmi", "--force", name)


@pytest.mark.parametrize("program", MODELS)
def test_a_program_works_in_the_tasks_container(tmp_path, image, program):
    task = write_task(tmp_path / "task", environment={"image": image})
    with stub([runs(program, "echo 42 > answer.txt; cat /etc/motd; pwd"), says(program, "Done.")]) as server:
        run = play(task, tmp_path / "out", agent_on(server, program), {"looks": Looks()})
    [(truth, reason)] = rows(run.verdicts, "looks", "truth", "reason")
    shown = json.loads(reason)
    assert (truth, shown["changed"]) == ("done", ["answer.txt"])
    assert any("one\ntwo\n/app" in text for text in shown["texts"])
    assert usage_is_what_the_stub_sent(server, tmp_path / "out")
