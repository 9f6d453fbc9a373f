"""What all backends share: deciding what a shell may see, and with which variables."""

import asyncio
import os
import shutil
import sys
import tempfile
import weakref
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from judges.digests import digest
from judges.errors import SandboxError, UserError
from judges.sandbox import dependencies
from judges.sandbox.concealing import CannotConceal, Concealment
from judges.sandbox.copies import Files, HostCopy, WorkingCopy, as_snapshot
from judges.sandbox.installed import IMPORT_ROOTS
from judges.sandbox.settings import WORKSPACE, Environment, Limits
from judges.sandbox.shell import SUPERVISOR, Launch, Shell
from judges.sandbox.threads import machine_faults
from judges.sandbox.toolchain import Grant, Interpreter, add_interpreter, build_toolchain, own_data, own_secrets
from judges.sandbox.usage import machine_threads
from judges.snapshots import BlobStore, Snapshot
from judges.snapshots.pool import FilledFolder, FolderPool

if TYPE_CHECKING:
    from judges.sandbox.containers.backend import Containers

SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin")
SYSTEM_FOLDERS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
SYSTEM_SETTINGS = (
    *("alternatives", "ld.so.cache", "fonts", "chromium", "chromium.d", "mime.types", "os-release"),
    *("protocols", "services", "ssl/openssl.cnf", "debian_version", "lsb-release", "apache2/mime.types"),
)
"""What programs need from /etc. The rest of it can hold the host's secrets."""


@dataclass(frozen=True, slots=True)
class ShellLayout:
    """One shell's confinement."""

    supervisor: list[str]
    workspace: Grant
    private: Grant
    grants: tuple[Grant, ...]
    variables: dict[str, str]
    network: bool
    hidden: tuple[Path, ...]
    """What this shell must not see, beside what the sandbox hides from all."""


class Sandbox(ABC):
    """A way to confine commands on this machine. `choose_sandbox` makes one."""

    name: ClassVar[str]
    moves_folders: ClassVar[bool] = False
    """Whether commands can see a folder under another name than the host's."""

    def __init__(self, hide: Sequence[Path], limits: Limits) -> None:
        self.limits = limits
        bash = shutil.which("bash", path=os.pathsep.join(SYSTEM_PATH))
        if bash is None:
            raise SandboxError("bash is not installed")
        self._supervisor = [bash, "--norc", "-c", SUPERVISOR, "supervisor"]
        self.scratch = Path(tempfile.mkdtemp(dir=_scratch_root()))
        weakref.finalize(self, _remove, self.scratch, os.getpid())
        secrets = (*hide, *own_secrets(), Path.home(), self.scratch.parent, Path(tempfile.gettempdir()))
        self.hidden = tuple({Path(path).resolve() for path in secrets if os.path.exists(path)} - {Path("/")})
        self._tools = self._grant(self.scratch / "venv", "/opt/venv")
        self._toolchain = build_toolchain(self._tools.source, self._tools.target, self.hidden)
        self._pool = FolderPool(self.scratch / "copies")
        self._interpreters: dict[Path, Interpreter] = {}

    @abstractmethod
    def launch(self, layout: ShellLayout) -> list[str]:
        """The command line that starts the supervisor under `layout`."""

    def concealment(self, hide: Sequence[Path]) -> Concealment:
        """A way to run a user's own program without the sight of `hide`, our bundled data and all working copies.

        It raises CannotConceal, with the cause, where that cannot be done.
        """
        if not self.moves_folders:
            raise CannotConceal(f"the sandbox `{self.name}` cannot hide folders from a program; bubblewrap can")
        return Concealment.of([*hide, *filter(Path.exists, own_data()), self.scratch.parent])

    @asynccontextmanager
    async def working_copy(
        self,
        snapshot: Snapshot,
        store: BlobStore,
        environment: Environment | None = None,
        *,
        read_only: Mapping[str, Files] | None = None,
        writable: Sequence[str] = (),
        variables: Mapping[str, str] | None = None,
        lent: Mapping[str, Path] | None = None,
        reuse: bool = True,
    ) -> AsyncIterator[WorkingCopy]:
        """A fresh copy of `snapshot` to run commands on. No file or process of it outlives the block.

        `read_only` and `writable` give commands further folders, each named by a variable such as HIDDEN. The writable
        ones start empty. None of them is part of a snapshot. Pass `reuse=False` if a process outside the sandbox is
        given the folder, and no later copy is made from its files. `lent` is like `read_only`, for files and folders of
        this machine that stay where they are, such as an installed program.
        """
        environment, read_only, variables = environment or Environment(), read_only or {}, variables or {}
        async with AsyncExitStack() as stack:

            async def lay_out(files: Files) -> FilledFolder:
                # Elsewhere than on Linux a process can outlive its shell.
                pooled = self._pool.filled(*as_snapshot(files, store), reuse=reuse and sys.platform == "linux")
                with machine_faults():
                    return await stack.enter_async_context(pooled)

            given = {name: (await lay_out(files)).folder for name, files in read_only.items()}
            for folder in given.values():
                folder.chmod(0o755)  # A container's user may not be ours.
            for name, path in (lent or {}).items():
                if environment.in_container and any(secret.is_relative_to(path.resolve()) for secret in self.hidden):
                    raise UserError(f"{path}: holds hidden files, so a container cannot be given it")
                given[name] = path
            if environment.in_container:
                opening = self.containers.working_copy(snapshot, store, environment, given, writable, variables)
                yield await stack.enter_async_context(opening)
                return
            workspace = await lay_out(snapshot)
            empty = {name: (await lay_out({})).folder for name in writable}
            locations = {name: str(folder) for name, folder in (given | empty).items()}
            async with self.shell(
                workspace.folder,
                environment,
                read_only=list(given.values()),
                writable=list(empty.values()),
                variables={**locations, **variables},
            ) as shell:
                yield HostCopy(shell, store, workspace.snapshot, locations)

    def close(self) -> None:
        """Remove the images that were built, which otherwise stay until the sandbox is dropped or our process ends."""
        if containers := vars(self).pop("containers", None):
            containers.close()

    @cached_property
    def containers(self) -> "Containers":
        """What runs the tasks that name an image or a Dockerfile."""
        from judges.sandbox.containers.backend import Containers

        return Containers(self.scratch, self.limits)

    @asynccontextmanager
    async def shell(
        self,
        folder: Path,
        environment: Environment | None = None,
        *,
        read_only: Sequence[Path] = (),
        writable: Sequence[Path] = (),
        variables: Mapping[str, str] | None = None,
    ) -> AsyncIterator[Shell]:
        """A shell in `folder`. It starts with its first command, and nothing outlives it.

        Commands see `read_only` and `writable` under the host's names, so those names should give nothing away.
        """
        environment = environment or Environment()
        if environment.in_container:
            raise UserError("a container has no folder on this machine; use `working_copy` instead of `shell`")

        async def prepare(private: Path) -> Launch:
            grants = [*map(Grant.in_place, read_only), *(Grant.in_place(path, True) for path in writable)]
            installed = await self._set_up(environment) if environment.setup else None
            return self._prepare(folder, environment, installed, grants, variables or {}, private)

        workspace = self._grant(folder.resolve(), WORKSPACE).target
        python = self._tools.target / "bin" / "python"
        shell = Shell(folder, workspace, environment.limits(self.limits), python, self.scratch, prepare, writable)
        try:
            yield shell
        finally:
            await shell.close()

    def _grant(self, source: Path, name: Path | str, writable: bool = False) -> Grant:
        return Grant(source, Path(name) if self.moves_folders else source, writable)

    def _prepare(
        self,
        folder: Path,
        environment: Environment,
        installed: Grant | None,
        extra: Sequence[Grant],
        variables: Mapping[str, str],
        private: Path,
        network: bool = False,
    ) -> Launch:
        for path in environment.read_only:
            if not path.exists():
                raise UserError(f"{path}: the task's `read_only` folder does not exist")
        workspace = self._grant(folder.resolve(), WORKSPACE, writable=True)
        pipes = self._grant(private, "/run/shell")
        temporary = "/tmp" if self.moves_folders else str(private / "tmp")
        own = self._interpreter(environment.python)
        grants = [*self._toolchain.grants, *own.grants, *map(Grant.in_place, environment.read_only), *extra]
        commands = [*own.path, *self._toolchain.path]
        given = {"HOME": temporary, "TMPDIR": temporary, "WORKSPACE": str(workspace.target)}
        given |= {"LANG": "C.UTF-8", "TZ": "UTC", "TERM": "dumb"}
        # Without bytecode nothing can go stale, and without buffers a command that is killed has shown its output.
        given |= {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONUNBUFFERED": "1", "PYTHONNOUSERSITE": "1"}
        if installed:
            grants.append(installed)
            given |= {"DEPENDENCIES": str(installed.target), "NODE_PATH": f"{installed.target}/node_modules"}
            commands[:0] = [installed.target / name for name in dependencies.COMMAND_FOLDERS]
        lent = [installed.source / "node_modules"] if installed else []
        lent += [path for path in environment.read_only if path.name == "node_modules"]
        if modules := next(filter(Path.is_dir, lent), None):  # Node's `import` looks only in the folders above a file.
            grants.append(self._grant(modules.resolve(), "/node_modules"))
            commands.insert(0, grants[-1].target / ".bin")
            given.setdefault("NODE_PATH", str(grants[-1].target))
        if roots := {name.partition("/")[0] for name in environment.installed.values()}.intersection(IMPORT_ROOTS):
            given["WORKSPACE_IMPORT_ROOTS"] = " ".join(sorted(roots))
        given["PATH"] = os.pathsep.join((*map(str, commands), *SYSTEM_PATH))
        given |= {**environment.variables, **variables}
        given["PYTHONPATH"] = os.pathsep.join(filter(None, (f"{self._tools.target}/startup", given.get("PYTHONPATH"))))
        limits = environment.limits(self.limits)
        # The kernel may count all of a user's processes, so its limit only backs up our own count.
        ceilings = (limits.memory * 1024, limits.disk * 1024 + 1, machine_threads() + 4 * limits.processes)
        supervisor = [*self._supervisor, *map(str, ceilings)]
        hidden = tuple(filter(Path.exists, environment.installed))
        layout = ShellLayout(supervisor, workspace, pipes, tuple(grants), given, network, hidden)
        return Launch(self.launch(layout), pipes.target)

    def _interpreter(self, python: Path | None) -> Interpreter:
        if python is None:
            return Interpreter((), ())
        if python not in self._interpreters:
            name = f"python-{len(self._interpreters)}"
            self._interpreters[python] = add_interpreter(python, self._tools.source / name, self._tools.target / name)
        return self._interpreters[python]

    async def _set_up(self, environment: Environment) -> Grant:
        """Run the task's `setup` unless its result is cached. It sees no workspace, which an agent could poison."""
        folder = dependencies.cache_folder() / digest([self.name, *dependencies.identity(environment)])[:32]
        async with dependencies.filling(folder) as needed:
            if needed:
                target = self._grant(folder, "/opt/dependencies", writable=True)
                grants, variables = dependencies.network_access(target.target)
                prepare = partial(self._prepare, folder, environment, target, grants, variables, network=True)
                shell = Shell(folder, folder, self.limits, Path(), self.scratch, partial(asyncio.to_thread, prepare))
                await dependencies.install(shell, environment.setup or "")
        return self._grant(folder, "/opt/dependencies")


def _scratch_root() -> Path:
    """One folder for the scratch files of all this user's runs, so that one cover hides those yet to start."""
    root = Path(tempfile.gettempdir(), f"judges-{os.getuid()}")
    try:
        root.mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise SandboxError(f"{root}: {error.strerror}") from error
    if root.is_symlink() or root.stat().st_uid != os.getuid():
        raise SandboxError(f"{root} belongs to another user; set TMPDIR to a folder of your own")
    return root.resolve()


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # A forked child inherits the finaliser.
        shutil.rmtree(folder, ignore_errors=True)
