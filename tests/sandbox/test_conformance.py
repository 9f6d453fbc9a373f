"""What a working copy must do, in a host folder and in a container alike. Each socket here is the test's own."""

import asyncio
import os
import socket
import subprocess
import sys
from contextlib import asynccontextmanager

import pytest

from judges.errors import UserError
from judges.sandbox import Environment, Limits, choose_sandbox
from judges.sandbox.files import FileToolError
from judges.snapshots import MemoryStore, file_bytes, snapshot_of
from tests.containers import base_image  # noqa: F401
from tests.sandbox.processes import eventually, running, unique_sleep

BACKENDS = ["bubblewrap", "nono", *(pytest.param(name, marks=pytest.mark.slow) for name in ("container", "as-user"))]


class Backend:
    def __init__(self, name, environment, **limits):
        self.name, self.environment, self.store = name, environment, MemoryStore()
        try:
            self.sandbox = choose_sandbox("auto" if environment.in_container else name, limits=Limits(**limits))
        except UserError as error:
            pytest.skip(str(error))

    def limited(self, **limits):
        return Backend(self.name, self.environment, **limits)

    @asynccontextmanager
    async def copy(self, snapshot=None, **options):
        snapshot = snapshot or snapshot_of({}, self.store)
        async with self.sandbox.working_copy(snapshot, self.store, self.environment, **options) as copy:
            yield copy

    def run(self, *commands, timeout=60, **options):
        async def main():
            async with self.copy(**options) as copy:
                return [await copy.run(command, timeout=timeout) for command in commands]

        return asyncio.run(main())


@pytest.fixture(scope="module", params=BACKENDS)
def backend(request):
    if request.param in ("bubblewrap", "nono"):
        return Backend(request.param, Environment())
    user = "worker" if request.param == "as-user" else None
    return Backend(request.param, Environment(image=request.getfixturevalue("base_image"), workdir="/job", user=user))


COMMANDS = {
    "echo a; echo b >&2; echo c > /dev/stderr; exit 3": (3, "a\nb\nc\n"),
    "grep x /dev/null": (1, ""),
    "cat": (0, ""),
    "": (0, ""),
    r"printf 'a\377b'": (0, "a\ufffdb"),
    "cat <<'E'\n$é \\n\nE": (0, "$é \\n\n"),
    "yes | head -1": (0, "y\n"),
    "kill -9 0": (137, ""),
    "kill -INT $$": (130, ""),
    "echo \0": (126, "bash: a command cannot contain a NUL character\n"),
    f"wc -c <<E\n{'x' * 300_000}\nE": (0, "300001\n"),
    'test "$PWD" = "$WORKSPACE" && cd /': (0, ""),
}


def test_each_command_gives_its_status_and_output(backend):
    results = backend.run(*COMMANDS)
    assert [(result.exit_code, result.output) for result in results] == list(COMMANDS.values())
    assert not any(result.timed_out for result in results)


def test_a_timeout_kills_that_commands_children_and_no_others(backend):
    server, child = unique_sleep(), unique_sleep()

    async def main():
        async with backend.copy() as copy:
            await copy.run(f"/bin/{server} &")
            starts = f"/bin/{child} & setsid /bin/{child} & (env -i setsid /bin/{child} &)"
            result = await copy.run(f"echo partial; {starts}; sleep 300", timeout=1)
            assert (result.timed_out, result.exit_code, result.output) == (True, 124, "partial\n")
            assert not running(f"/bin/{child}")
            assert await copy.background() == (f"/bin/{server}",)

    asyncio.run(main())
    assert not running(f"/bin/{server}")


def test_a_background_job_can_print_and_be_stopped_later(backend):
    async def main():
        async with backend.copy() as copy:
            assert await copy.background() == ()
            await copy.run("(until [ -e go ]; do sleep .02; done; seq 99999 && touch ok; exec sleep 300) & echo $! >p")
            assert (await copy.run("touch go; until [ -e ok ]; do sleep .02; done", timeout=30)).output == ""
            assert await copy.background()
            stop = "kill $(cat p) && while kill -0 $(cat p); do sleep .02; done"
            assert (await copy.run(stop, timeout=30)).exit_code == 0
            assert await copy.background() == ()
            await copy.run("sleep 300 &")
            await copy.end_processes()
            assert (await copy.background(), (await copy.run("ls ok")).output) == ((), "ok\n")

    asyncio.run(main())


def test_cancelling_a_command_ends_it(backend):
    child = f"/bin/{unique_sleep()}"

    async def main():
        async with backend.copy() as copy:
            task = asyncio.create_task(copy.run(f"setsid {child} & wait"))
            assert await asyncio.to_thread(eventually, lambda: running(child))
            task.cancel()
            await asyncio.wait([task])
            assert not running(child)
            assert (await copy.run("echo again")).output == "again\n"

    asyncio.run(main())


@pytest.mark.slow
def test_no_process_outlives_our_sigkill(backend, tmp_path):
    child = f"/bin/{unique_sleep()}"
    program = f"""
import asyncio
from judges.sandbox import Environment
from tests.sandbox.test_conformance import Backend
backend = Backend({backend.name!r}, Environment.model_validate_json({backend.environment.model_dump_json()!r}))
backend.run("setsid {child} & {child}")
"""
    with subprocess.Popen([sys.executable, "-c", program], env=os.environ | {"TMPDIR": str(tmp_path)}) as owner:
        started = eventually(lambda: len(running(child)) == 2)
        owner.kill()
    assert started
    assert eventually(lambda: not running(child))


@pytest.mark.slow
def test_output_is_bounded_and_keeps_its_end(backend):
    (result,) = backend.limited(output=1000).run("echo first; head -c 30000000 /dev/zero; echo last")
    assert (result.output[:6], result.output[-5:], result.dropped) == ("first\n", "last\n", 30_000_011 - 1000)


@pytest.mark.slow
def test_a_command_that_passes_a_limit_is_ended_and_the_copy_goes_on(backend):
    writer = "for i in $(seq 40); do head -c 3000000 /dev/zero > f$i; sleep .1; done; sleep 50"
    forker = "for i in $(seq 150); do sleep 50 & done; wait"
    wrote, cleared, forked, last = backend.limited(disk=8, processes=40).run(
        writer, "ls|wc -l; rm f*", forker, "echo a"
    )
    assert (wrote.exit_code, wrote.timed_out, cleared.exit_code) == (137, False, 0)
    assert "more than 8 MiB" in wrote.output
    assert int(cleared.output) >= 3
    assert (forked.exit_code, forked.timed_out) == (137, False)
    assert "more than 40 processes" in forked.output
    assert (last.exit_code, last.output) == (0, "a\n")


def test_our_files_variables_and_sockets_are_out_of_reach(backend, tmp_path, monkeypatch):
    monkeypatch.setenv("DUMMY", "marker")
    monkeypatch.setenv("https_proxy", "marker")
    (tmp_path / "secret").write_text("marker")
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        results = backend.run(
            "env", f"cat {tmp_path}/secret", f"echo > /dev/tcp/127.0.0.1/{port} || nc 127.0.0.1 {port}"
        )
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert not [result for result in results if "marker" in result.output]
    assert "refused" in results[-1].output


def test_files_are_read_and_written(backend):
    async def main():
        async with backend.copy() as copy:
            data, name = bytes(range(256)) * 2000, "new folder/it's\n$odd"
            await copy.write_bytes(name, data)
            assert await copy.read_bytes(f"{copy.workspace}/{name}") == data
            assert await copy.refresh() == (name,)
            assert file_bytes(copy.snapshot, name, backend.store) == data
            await copy.run("mkfifo pipe")
            for path in ("missing", "pipe", "new folder", "a\0", ""):
                with pytest.raises(FileToolError):
                    await copy.read_bytes(path)
            with pytest.raises(FileToolError):
                await copy.write_bytes("pipe", b"x")

    asyncio.run(main())


def test_a_snapshot_gives_the_same_files_in_the_same_order_to_another_copy(backend):
    make = """echo 1 > old; sleep .03; echo 2 > new; sleep .03; echo 3 > "$(printf 'odd\\377')"; chmod 750 new
        ln -s old link; mkdir empty __pycache__; touch __pycache__/x"""
    look = "ls -tr old new; cat old new odd*; stat -c %a new; readlink link; ls -d empty"

    async def main():
        async with backend.copy() as first:
            await first.run(make)
            assert await first.refresh() == ("empty", "link", "new", "odd\udcff", "old")
            assert await first.refresh() == ()
            await first.run("echo 4 > old")
            assert await first.refresh() == ("old",)
            async with backend.copy(first.snapshot) as second:
                assert (await second.run(look)).output == "new\nold\n4\n2\n3\n750\nold\nempty\n"
                await second.refresh()
                assert second.snapshot.digest == first.snapshot.digest
                await second.run("echo 5 > new; rm old")
                assert await second.refresh() == ("new", "old")
            assert await first.refresh() == ()

    asyncio.run(main())


def test_further_folders_are_no_part_of_a_snapshot(backend, tmp_path):
    (lent := tmp_path / "lent").write_text("lent")

    async def main():
        async with backend.copy(
            read_only={"GIVEN": {"a/b": b"given"}}, writable=["OUT"], variables={"A": "b"}, lent={"LENT": lent}
        ) as copy:
            assert (await copy.run('cp "$GIVEN/a/b" "$OUT/$A"; echo x > "$GIVEN/a/b"')).exit_code
            assert (await copy.run(f"cat {copy.locations['GIVEN']}/a/b $LENT")).output == "givenlent"
            assert (await copy.collect("OUT", "b"), await copy.collect("OUT", "c")) == (b"given", None)
            assert await copy.refresh() == ()

    asyncio.run(main())
