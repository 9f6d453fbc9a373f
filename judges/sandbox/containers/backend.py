"""Opening working copies in containers."""

import asyncio
import stat
import tempfile
from collections import defaultdict
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

from judges.errors import UserError
from judges.sandbox.containers import reading
from judges.sandbox.containers.channel import quoted
from judges.sandbox.containers.checkpoints import Checkpointer, Original
from judges.sandbox.containers.container import PRIVATE, Container, started
from judges.sandbox.containers.engine import Engine, Image, Owner, image_identity
from judges.sandbox.copies import WorkingCopy
from judges.sandbox.files import FileToolError
from judges.sandbox.settings import Environment, Limits
from judges.sandbox.shell import Process
from judges.sandbox.threads import file_work
from judges.snapshots import BlobStore, Entry, Snapshot, load_snapshot, restore

MAX_ORIGINAL_BYTES = 2**20
"""The image's version of a file is kept only for diffs, which say little of a larger one."""


class ContainerCopy(WorkingCopy):
    """A working copy that is a container's whole file system. Paths may be absolute."""

    def __init__(
        self, container: Container, checkpointer: Checkpointer, snapshot: Snapshot, locations: Mapping[str, str]
    ) -> None:
        self._container, self._checkpointer = container, checkpointer
        self.snapshot, self.workspace, self.locations = snapshot, container.workdir, locations
        self._turn = asyncio.Lock()

    async def run(self, command: str, *, timeout: float | None = None) -> Process:
        async with self._turn:
            return await self._container.run(command, timeout)

    async def background(self) -> tuple[str, ...]:
        async with self._turn:
            return await self._container.background()

    async def end_processes(self) -> None:
        async with self._turn:
            await self._container.end_processes()

    async def read_bytes(self, path: str) -> bytes:
        async with self._turn:
            return await self._container.read_bytes(path)

    async def write_bytes(self, path: str, data: bytes) -> None:
        async with self._turn:
            await self._container.write_bytes(path, data)

    async def collect(self, name: str, path: str) -> bytes | None:
        with suppress(FileToolError):
            return await self.read_bytes(f"{self.locations[name]}/{path}")
        return None

    async def put(self, folder: str, files: Snapshot) -> None:
        """Write files into any folder, as root."""
        async with self._turn:
            await self._checkpointer.put(folder, files)

    async def remove(self, *paths: str) -> None:
        """Remove files and folders, as root."""
        async with self._turn:
            await self._checkpointer.remove(paths)

    async def make_folders(self, *paths: str) -> None:
        """Make folders in which anybody may write."""
        async with self._turn:
            await self._container.as_root.ask(f"$_own/mkdir -p -m 777 {quoted(*paths)}")

    async def _take_snapshot(self) -> Snapshot:
        async with self._turn:
            return await self._checkpointer.take()


class ImageFiles:
    """Reads an image's own files, in a container where no command runs. Each is read once."""

    def __init__(self, owner: Owner, image: Image, store: BlobStore) -> None:
        self._owner, self._image, self._store = owner, image, store
        self._known: dict[str, Original | None] = {}
        self._below: dict[str, list[str]] = {}
        self._users = 0
        self._open: tuple[Container, AsyncExitStack] | None = None
        self._turn = asyncio.Lock()

    @asynccontextmanager
    async def in_use(self) -> AsyncIterator[None]:
        """The container, once it is needed, stays until the last working copy of the image is closed."""
        self._users += 1
        try:
            yield
        finally:
            self._users -= 1
            if not self._users:
                opened, self._open, self._turn = self._open, None, asyncio.Lock()
                if opened:
                    await opened[1].aclose()

    async def read(self, paths: list[str], folders: list[str]) -> dict[str, Original]:
        """What the image has at `paths` and below `folders`."""
        async with self._turn:
            for folder in set(folders) - self._below.keys():
                self._below[folder] = await reading.paths_below((await self._container()).as_root, [folder])
            paths = [*paths, *(path for folder in folders for path in self._below[folder])]
            if unknown := [path for path in paths if path not in self._known]:
                await self._learn(unknown)
        return {path: original for path in paths if (original := self._known[path])}

    async def _learn(self, paths: list[str]) -> None:
        channel = (await self._container()).as_root
        statuses = await reading.statuses(channel, paths)
        large = {path for path, each in statuses.items() if stat.S_ISREG(each.mode) and each.size > MAX_ORIGINAL_BYTES}
        entries = await reading.entries(
            channel, {path: statuses[path] for path in statuses.keys() - large}, self._store
        )
        for path in large:
            stand_in = self._store.put(b"\0a file of %d bytes in the image" % statuses[path].size)
            entries[path] = Entry("file", statuses[path].mode & 0o777, stand_in)
        self._known |= {path: (entries[path], statuses[path].ownership) if path in entries else None for path in paths}

    async def _container(self) -> Container:
        if self._open is None:
            stack, environment = AsyncExitStack(), Environment(image=self._image.id, user="0:0", workdir="/")
            opening = started(self._owner, self._image, environment, Limits(), {})
            self._open = await stack.enter_async_context(opening), stack
        return self._open[0]


class Containers:
    """A sandbox's containers and images. All are removed when it is closed or dropped, or our process ends."""

    def __init__(self, scratch: Path, limits: Limits) -> None:
        self._scratch, self._limits = scratch, limits
        self._owner = Owner(Engine.installed())
        self._images: dict[str, Image] = {}
        self._preparing: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._files: dict[tuple[str, BlobStore], ImageFiles] = {}

    @asynccontextmanager
    async def working_copy(
        self,
        snapshot: Snapshot,
        store: BlobStore,
        environment: Environment,
        read_only: Mapping[str, Path],
        writable: Sequence[str],
        variables: Mapping[str, str],
    ) -> AsyncIterator[ContainerCopy]:
        """As `Sandbox.working_copy`, with the read-only folders already laid out on this machine."""
        image = await self._image(environment, store)
        files = self._files.setdefault((image.id, store), ImageFiles(self._owner, image, store))
        locations = {name: f"{PRIVATE}/folders/{name.lower()}" for name in (*read_only, *writable)}
        environment = environment.model_copy(update={"variables": {**environment.variables, **locations, **variables}})
        mounts = {locations[name]: folder for name, folder in read_only.items()}
        limits = environment.limits(self._limits)
        async with files.in_use(), started(self._owner, image, environment, limits, mounts) as container:
            checkpointer = Checkpointer(container, store, files.read)
            copy = ContainerCopy(container, checkpointer, snapshot, locations)
            if writable:
                await copy.make_folders(*(locations[name] for name in writable))
            await checkpointer.restore(snapshot)
            yield copy

    def close(self) -> None:
        """Remove the images that were built."""
        self._owner.close()

    async def _image(self, environment: Environment, store: BlobStore) -> Image:
        if environment.identity is None:
            identity = await asyncio.to_thread(image_identity, environment, store)
            environment = environment.model_copy(update={"identity": identity})
        key = f"{environment.identity} {environment.dockerfile and environment.dockerfile.name}"
        if key not in self._images:
            async with self._preparing[key]:
                if key not in self._images:
                    self._images[key] = await self._prepare(environment, store)
        return self._images[key]

    async def _prepare(self, environment: Environment, store: BlobStore) -> Image:
        engine = self._owner.engine
        if environment.dockerfile and (context := environment.build_context):
            with tempfile.TemporaryDirectory(dir=self._scratch) as folder:
                await file_work(lambda: restore(load_snapshot(context, store), store, Path(folder)))
                image = await self._owner.build(Path(folder), environment.dockerfile.name)
        else:
            image = await asyncio.to_thread(engine.exact_image, str(environment.image), environment.identity)
        if image.volumes and engine.name == "docker":
            raise UserError(f"the image has the volume {image.volumes[0]}, which Docker keeps out of a checkpoint")
        return image
