"""What only a container does: a checkpoint of the whole file system, its image's identity, and clearing up."""

import asyncio
import json
import os
import signal
import subprocess
import sys

import psutil
import pytest
from pydantic import ValidationError

from judges.errors import UserError
from judges.sandbox import Environment, Limits, choose_sandbox, pinned
from judges.snapshots import MemoryStore, diff, snapshot_of, texts_of
from tests.containers import base_image, owned_by, podman  # noqa: F401
from tests.sandbox.processes import eventually


@pytest.fixture
def image(base_image):  # noqa: F811
    return base_image


def in_turn(environment, *commands, store=None):
    """Run each command in a new container that holds what the one before left."""
    sandbox, store = choose_sandbox(), store or MemoryStore()

    async def main():
        snapshots, outputs = [snapshot_of({}, store)], []
        for command in commands:
            async with sandbox.working_copy(snapshots[-1], store, environment) as copy:
                outputs.append((await copy.run(command)).output)
                await copy.refresh()
                snapshots.append(copy.snapshot)
        return outputs, snapshots

    try:
        return asyncio.run(main())
    finally:
        sandbox.close()


def test_keys_that_are_not_set_change_no_stored_form():
    assert Environment().model_dump(mode="json") == {"python": None, "read_only": [], "variables": {}, "setup": None}
    assert Limits().model_dump() == {"timeout": 120, "output": 100_000, "memory": 4096}
    for keys in ({"image": "a", "setup": "b"}, {"workdir": "/a"}, {"image": "--privileged"}):
        with pytest.raises(ValidationError):
            Environment(**keys)


@pytest.mark.slow
@pytest.mark.parametrize("workdir", [None, "/"])
def test_a_checkpoint_covers_the_whole_file_system(image, workdir):
    work = """cd /app; echo three >> /etc/motd; rm given.txt /bin/vi; mkdir given.txt '(image)'; echo a > '(image)/a'
        rm -r /etc/site; mkdir /etc/site; echo c > /etc/site/c.conf; rmdir /root; ln -s /tmp /root
        echo s > /usr/s; chown 5:6 /usr/s; chmod 4711 /usr/s; touch /tmp/t; chmod 700 /usr"""
    look = "find /app /etc/site /etc/motd /root /usr /tmp /bin/vi -exec stat -c '%N %F %a %u %g' {} + | sort"
    (made, seen), (_, first, second) = in_turn(Environment(image=image, workdir=workdir), f"{work}\n{look}", look)
    assert "regular file 4711 5 6" in made
    assert seen == made
    assert second.digest == first.digest


@pytest.mark.slow
def test_a_diff_shows_the_images_files_as_changed_or_removed(image):
    store, work = MemoryStore(), "echo more >> given.txt; sed -i s/two/2/ /etc/motd; rm -r /etc/site; rm $(mktemp)"
    _, (start, end) = in_turn(Environment(image=image), work, store=store)
    shown = diff(start, end, store)
    assert " given\n+more\n" in shown
    assert " one\n-two\n+2\n" in shown
    assert "--- a/(container)/etc/site/deep/b.conf\n+++ /dev/null" in shown
    assert shown.index("given.txt") < shown.index("motd")
    assert texts_of(end, store) == {"given.txt": "given\nmore\n", "(container)/etc/motd": "one\n2\n"}


@pytest.mark.slow
def test_a_container_goes_on_when_the_work_removes_its_tools_or_kills_everything(image):
    sandbox, store = choose_sandbox(), MemoryStore()

    async def main():
        async with sandbox.working_copy(snapshot_of({}, store), store, Environment(image=image)) as copy:
            await copy.run("kill -9 -1; kill -9 $$", timeout=20)
            await copy.run("rm /bin/cat /bin/stat /bin/head /bin/setsid; echo a > b")
            assert "b" in await copy.refresh()
            assert await copy.read_bytes("/app/b") == b"a\n"

    asyncio.run(main())


@pytest.mark.slow
def test_the_identity_follows_the_image_and_the_dockerfiles_folder(image, tmp_path):
    store, built = MemoryStore(), Environment(dockerfile=tmp_path / "Dockerfile")
    image_id = podman("image", "inspect", "--format", "{{.Id}}", image).strip()
    assert pinned(Environment(image=image), store).identity == image_id
    with pytest.raises(UserError, match="now has the id"):
        in_turn(Environment(image=image, identity="0" * 64), "true")
    built.dockerfile.write_text(f"FROM {image} AS first\nFROM first\nCOPY note /note\n")
    (tmp_path / "note").write_text("first")
    first = pinned(built, store)
    (tmp_path / "note").write_text("second")
    assert first.identity.endswith(f"+{image_id}")
    assert first.identity != pinned(built, store).identity
    assert in_turn(first, "cat /note", store=store)[0] == ["first"]
    (tmp_path / "task.toml").touch()
    with pytest.raises(UserError, match="hidden files"):
        pinned(built, store)


@pytest.mark.slow
def test_a_bad_image_gives_its_cause(image, tmp_path, monkeypatch):
    dockerfile = tmp_path / "Dockerfile"
    dockerfile.write_text(f"FROM {image}\nCOPY missing /\n")
    with pytest.raises(UserError, match=r"(?s)does not build.*missing"):
        in_turn(Environment(dockerfile=dockerfile), "true")
    dockerfile.write_text(f"FROM {image}\nRUN rm /bin/stat\n")
    with pytest.raises(UserError, match="the image has no stat"):
        in_turn(Environment(dockerfile=dockerfile), "true")
    monkeypatch.setenv("JUDGES_CONTAINER_ENGINE", str(tmp_path / "podman"))
    with pytest.raises(UserError, match="not installed"):
        in_turn(Environment(image=image), "true")


@pytest.mark.slow
def test_only_a_container_that_is_given_the_network_has_an_interface(image):
    environment = Environment(image=image, network="checks")
    assert in_turn(environment, "ls /sys/class/net")[0] == ["lo\n"]
    assert in_turn(environment.for_checks(), "ls /sys/class/net")[0] == ["eth0\nlo\n"]


@pytest.mark.slow
@pytest.mark.parametrize("janitor_too", [False, True])
def test_no_container_or_image_is_left_after_a_kill(image, tmp_path, monkeypatch, janitor_too):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "image").mkdir()
    (tmp_path / "image/Dockerfile").write_text(f"FROM {image}\nRUN touch /built\n")
    program = f"""
from judges.sandbox import Environment
from tests.sandbox.test_containers import in_turn
in_turn(Environment(dockerfile="{tmp_path}/image/Dockerfile"), "sleep 300")
"""
    claims = tmp_path / "cache/agent-judges/containers/podman"
    with subprocess.Popen([sys.executable, "-c", program], env=os.environ | {"TMPDIR": str(tmp_path)}) as process:
        try:
            assert eventually(lambda: list(claims.glob("[!.]*")))
            (claim,) = claims.glob("[!.]*")
            assert eventually(lambda: len(owned_by(claim.name)) == 2)
            for child in psutil.Process(process.pid).children() if janitor_too else ():
                child.send_signal(signal.SIGKILL)
        finally:
            process.kill()
    if janitor_too:
        assert owned_by(claim.name)
        in_turn(Environment(image=image), "true")
    assert eventually(lambda: not claim.exists())
    assert owned_by(claim.name) == []


@pytest.mark.slow
def test_doctor_tries_the_engine(image, cli):
    found = json.loads(cli("doctor", "--format", "json").stdout)["containers"]
    assert (found["name"], found["works"]) == ("podman", True)
