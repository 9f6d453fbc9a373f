"""One running container: its commands and its files."""

import asyncio
import os
import re
import secrets
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path, PurePosixPath

from judges.errors import SandboxError, UserError
from judges.sandbox import usage
from judges.sandbox.containers.channel import Channel, marker, quoted
from judges.sandbox.containers.engine import Engine, Image, Owner
from judges.sandbox.files import MAX_FILE_BYTES, FileToolError, too_large
from judges.sandbox.output import Excerpt
from judges.sandbox.settings import Environment, Limits
from judges.sandbox.shell import MAX_ARGUMENT_BYTES, TIMED_OUT, Process, refusal_of
from judges.sandbox.toolchain import PROGRAMS

PRIVATE = "/dev/judges"
"""Memory that holds our tools and further folders. No image has anything there, and no checkpoint covers it."""
SPARE_THREADS = 16
GRACE_SECONDS = 10
NOT_FOUND = 127


class Container:
    """Made by `started`. Its first process runs the commands, as the task's user, and no command can kill it."""

    workdir: str
    user: tuple[int, int]
    """The user's and the group's number."""
    as_root: Channel
    """For reading and placing files, whoever owns them."""

    def __init__(self, engine: Engine, name: str, commands: Channel, limits: Limits, image: Image) -> None:
        self.engine, self.name, self.limits, self.image = engine, name, limits, image
        self._commands = self.as_root = commands
        self._own_sessions = " 1 "
        self._disk = usage.DiskGauge(image.disk, limits, self._disk_used) if image.disk else None
        self._watcher: asyncio.Task[None] | None = None
        self._measuring = asyncio.Lock()

    async def run(self, command: str, timeout: float | None) -> Process:
        """Run a command in the working folder."""
        if refusal := refusal_of(command):
            return refusal
        script = command.encode(errors="replace")
        if len(script) > MAX_ARGUMENT_BYTES:
            await self._commands.ask(f"$_own/head -c {len(script)} >$_own/script", script)
            script = b'eval "$(%s/1/cat %s/1/script)"' % (PRIVATE.encode(), PRIVATE.encode())
        excerpt, begin, end = Excerpt(self.limits.output), marker(), marker()
        if self._disk and (self._watcher is None or self._watcher.done()):
            self._watcher = asyncio.create_task(self._watch_disk(self._disk))
        started, timed_out = time.perf_counter(), True
        try:
            await self._commands.send(f"_make_room; printf {begin}; _start {quoted(os.fsdecode(script))} {end}")
            await self._commands.read_until(begin, None)
            timed_out = not await self._ends_within(self.limits.timeout if timeout is None else timeout, end, excerpt)
        finally:
            if timed_out:
                await self._interrupt(end, excerpt)
            await self._commands.ask("_kill_unspared; _finish" if timed_out else "_finish")
        status, crowded = map(int, (await self._commands.ask("echo $_status $_crowded; _crowded=0")).split())
        seconds, output = time.perf_counter() - started, excerpt.text()
        if excess := usage.too_many_processes(self.limits) if crowded else await self._disk_excess():
            status, output = usage.KILLED, output + usage.killed_note(excess)
        return Process(command, TIMED_OUT if timed_out else status, output, timed_out, seconds, excerpt.dropped)

    async def background(self) -> tuple[str, ...]:
        """The command lines still running from earlier commands."""
        gap = marker()
        answer = await self._commands.ask(f"_make_room; _spared={quoted(self._own_sessions)}; _print_unspared {gap}")
        lines = answer.decode(errors="replace").split(gap)[:-1]
        return tuple(line.rstrip("\0").replace("\0", " ") for line in lines)

    async def end_processes(self) -> None:
        """End all that earlier commands left running."""
        await self._commands.ask(f"_spared={quoted(self._own_sessions)}; _kill_unspared")

    async def read_bytes(self, path: str) -> bytes:
        """A file's contents, read as the task's user."""
        data = await self._on_file(path, f'$_own/head -c {MAX_FILE_BYTES + 1} "$_path"')
        if len(data) > MAX_FILE_BYTES:
            raise too_large(path)
        return data

    async def write_bytes(self, path: str, data: bytes) -> None:
        """Create or replace a file, as the task's user."""
        await self._commands.ask(f"_make_room; $_own/head -c {len(data)} >$_own/data", data)
        await self._on_file(path, '$_own/mkdir -p "${_path%/*}/" && $_own/cat $_own/data >"$_path"')

    async def changed_paths(self) -> dict[str, str]:
        """Each path that may differ from the image, with the engine's letter: A, C or D (added, changed, deleted)."""
        await self._commands.ask("_make_room")
        listing = os.fsdecode(await self.call("diff", self.name)).removesuffix("\n")
        return {line[2:]: line[0] for line in sorted(re.split(r"\n(?=[ACD] /)", listing)) if line}

    async def unpack(self, archive: int) -> None:
        """Unpack an open tar file at the root. The engine does it, so the image needs no tar."""
        keep_owners = ["--archive=false"] if self.engine.name == "podman" else []
        await self.call("cp", *keep_owners, "-", f"{self.name}:/", stdin=archive)

    async def call(self, *arguments: str, **options: int) -> bytes:
        """Call the engine, off the event loop."""
        return await asyncio.to_thread(self.engine.call, *arguments, **options)

    async def _on_file(self, path: str, action: str) -> bytes:
        if "\0" in path or not path or re.search("[\ud800-\udfff]", path):
            raise FileToolError(f"{path!r} is not a valid path")
        gap = marker()
        answer = await self._commands.ask(
            f"_make_room; _path={quoted(str(PurePosixPath(self.workdir, path)))}; "
            'if [ -d "$_path" ]; then echo it is a folder; false; '
            'elif [ -e "$_path" ] && [ ! -f "$_path" ]; then echo it is not a regular file; false; '
            f"else ({action}) 2>&1; fi; printf {gap}$?"
        )
        data, _, status = answer.rpartition(gap.encode())
        if status != b"0":
            await self._disk_excess()
            raise FileToolError(f"{path!r}: {data.decode(errors='replace').strip().rpartition(': ')[2]}")
        return data

    async def _ends_within(self, seconds: float, end: str, excerpt: Excerpt) -> bool:
        try:
            async with asyncio.timeout(seconds):
                await self._commands.read_until(end, excerpt.add)
        except TimeoutError:
            return False
        return True

    async def _interrupt(self, end: str, excerpt: Excerpt) -> None:
        await self._commands.send("")
        if not await self._ends_within(GRACE_SECONDS, end, excerpt):  # The command has killed the guard.
            await self._kill_from_outside()
            await self._ends_within(GRACE_SECONDS, end, excerpt)

    async def _kill_from_outside(self) -> None:
        await self.call("exec", self.name, f"{PRIVATE}/1/sh", "-c", "kill -9 -1; true")

    async def _watch_disk(self, disk: usage.DiskGauge) -> None:
        """Stop a writer, also one in the background. The next `_disk_excess` then says why."""
        while True:
            await asyncio.sleep(2 * usage.POLL_SECONDS)
            async with self._measuring:
                with suppress(SandboxError):
                    if not await disk.excess():
                        continue
                await self._kill_from_outside()
                return

    async def _disk_excess(self) -> str | None:
        async with self._measuring:
            if self._disk is None or (excess := await self._disk.excess()) is None:
                return None
            await self.end_processes()
            await self._disk.allow_clearing_up()
            return excess

    async def _disk_used(self) -> int:
        return int(await self.call("container", "inspect", "--size", "--format", "{{.SizeRw}}", self.name))

    async def _set_up(self, workdir: str, servant: list[str], stack: AsyncExitStack) -> None:
        user, group = map(int, (await self._commands.ask("$_own/stat -c '%u %g' $_own")).split())
        self.user = (user, group)
        if user:
            self.as_root = Channel([self.engine.program, "exec", "-i", "--user", "0:0", self.name, "/bin/sh", *servant])
            stack.push_async_callback(self.as_root.close)
            self._own_sessions += (await self.as_root.ask("_describe /proc/$$; echo $_session' '")).decode()[:-1]
        make = f'[ -d "$_path" ] || {{ $_own/mkdir -p "$_path" && $_own/chown {user}:{group} "$_path"; }}'
        real = await self.as_root.ask(f'_path={quoted(workdir)}; {make}; (cd "$_path" && pwd -P)')
        if not real:
            raise SandboxError(f"the container's working folder {workdir} cannot be made")
        self.workdir = os.fsdecode(real[:-1])
        await self._commands.ask(f"export WORKSPACE={quoted(self.workdir)}")

    async def _stop(self) -> None:
        if self._watcher:
            self._watcher.cancel()
            await asyncio.gather(self._watcher, return_exceptions=True)
        if not await self._commands.close():
            with suppress(SandboxError):  # The janitor tries again.
                await self.call("rm", "--force", "--volumes", self.name)


@asynccontextmanager
async def started(
    owner: Owner, image: Image, environment: Environment, limits: Limits, read_only: Mapping[str, Path]
) -> AsyncIterator[Container]:
    """A new container, which ends with the block or with our process. `read_only` mounts host folders by their path."""
    engine, name = owner.engine, f"judges-{secrets.token_hex(8)}"
    threads, blocks = limits.processes + SPARE_THREADS, limits.disk * 2048 + 1
    servant = ["-c", (PROGRAMS / "servant.sh").read_text(), "sh", str(limits.processes), str(blocks)]
    options = ["--interactive", "--rm", "--name", name, "--label", owner.label, "--pull", "never", "--no-healthcheck"]
    options += ["--log-driver", "none", "--hostname", "sandbox", "--tmpfs", f"{PRIVATE}:exec,mode=1777"]
    options += ["--memory", f"{limits.memory}m", "--pids-limit", str(threads), "--workdir", "/"]
    options += ["--cpus", str(min(environment.cpus, os.cpu_count() or 1))] if environment.cpus else []
    options += ["--user", environment.user] if environment.user else []
    options += [] if environment.network == "all" else ["--network", "none"]
    if engine.name == "podman":
        options += ["--image-volume", "ignore", f"--http-proxy={str(environment.network == 'all').lower()}"]
    for variable, value in environment.variables.items():
        options += ["--env", f"{variable}={value}"]
    for target, source in read_only.items():
        options += ["--volume", f"{source}:{target}:ro"]
    # SELinux would otherwise refuse these folders, unless we relabelled files that may be the user's.
    options += ["--security-opt", "label=disable"] if read_only else []
    async with AsyncExitStack() as stack:
        commands = Channel([engine.program, "run", *options, "--entrypoint", "/bin/sh", image.id, *servant])
        container = Container(engine, name, commands, limits, image)
        stack.push_async_callback(container._stop)
        try:
            await container._set_up(environment.workdir or image.workdir, servant, stack)
        except SandboxError as error:
            await stack.aclose()
            if commands.status == NOT_FOUND:
                raise UserError(f"the task's image lacks a program that we need: {error}") from None
            raise
        yield container
