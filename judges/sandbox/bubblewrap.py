"""Confinement in Linux namespaces: a shell has its own file tree, processes and loopback."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from judges.errors import SandboxError
from judges.sandbox.concealing import cover
from judges.sandbox.sandbox import SYSTEM_FOLDERS, SYSTEM_SETTINGS, Sandbox, ShellLayout
from judges.sandbox.settings import Limits
from judges.sandbox.toolchain import Grant

# As process 1 the supervisor cannot be killed by a command, and takes every process with it when it ends.
# Under root, bwrap keeps its capabilities unless told to drop them.
ISOLATION = ("--unshare-all", "--as-pid-1", "--die-with-parent", "--new-session", "--cap-drop", "ALL")

Mount = tuple[str, ...]
"""Arguments of bwrap, of which the last is the path in the sandbox."""


class Bubblewrap(Sandbox):
    """The backend that `auto` tries first."""

    name = "bubblewrap"
    moves_folders = True

    def __init__(self, hide: Sequence[Path], limits: Limits) -> None:
        program = shutil.which("bwrap")
        if program is None:
            raise SandboxError("bwrap is not installed")
        super().__init__(hide, limits)
        self._program = program
        can_limit = b"--size" in subprocess.run([program, "--help"], capture_output=True).stdout
        size = ("--size", str(limits.memory * 2**20)) if can_limit else ()
        self._system: list[Mount] = [("--proc", "/proc"), ("--dev", "/dev")]
        self._system += [(*size, "--tmpfs", folder) for folder in ("/tmp", "/dev/shm")]
        self._system.append(("--ro-bind", str(_write_settings(self.scratch / "etc")), "/etc"))
        for name in filter(os.path.exists, SYSTEM_FOLDERS):
            is_link = os.path.islink(name)
            self._system += (
                [("--symlink", os.readlink(name), name)] if is_link else self._bind(Grant.in_place(Path(name)))
            )
        self._toolchain_mounts = {grant: self._mount(grant) for grant in self._toolchain.grants}

    def launch(self, layout: ShellLayout) -> list[str]:
        mounts = [*self._system, ("--ro-bind", str(layout.private.source), str(layout.private.target))]
        for grant in (layout.workspace, *layout.grants):
            mounts += self._toolchain_mounts.get(grant) or self._mount(grant)
        for source, target in [mount[1:] for mount in mounts if mount[0] == "--ro-bind"] if layout.hidden else ():
            inside = (path for path in layout.hidden if path.is_relative_to(source))
            mounts += [cover(path, target / path.relative_to(source)) for path in inside]
        if layout.network:  # The host's network settings are mounted into /etc, which needs room for them.
            etc = self.scratch / "etc"
            mounts = [mount for mount in mounts if mount[-1] != "/etc"]
            mounts[:0] = [("--ro-bind", str(path), f"/etc/{path.name}") for path in etc.iterdir() if path.name != "ssl"]
        arguments = [self._program, *ISOLATION, "--hostname", "sandbox", *["--share-net"] * layout.network]
        for mount in sorted(dict.fromkeys(mounts), key=lambda mount: mount[-1].count("/")):
            arguments += mount
        for name, value in layout.variables.items():
            arguments += ("--setenv", name, value)
        return [*arguments, "--remount-ro", "/", "--chdir", str(layout.workspace.target), "--", *layout.supervisor]

    def _mount(self, grant: Grant) -> list[Mount]:
        top = "/".join(str(grant.target).split("/")[:2])
        in_system = top in SYSTEM_FOLDERS and not any(map(grant.source.is_relative_to, self.hidden))
        return [] if in_system and not grant.writable else self._bind(grant)

    def _bind(self, grant: Grant) -> list[Mount]:
        """Mount a folder, and cover whatever is hidden inside it."""
        source, target = str(grant.source), str(grant.target)
        mounts: list[Mount] = [("--bind" if grant.writable else "--ro-bind", source, target)]
        for path in self.hidden:
            if str(path).startswith(source + "/"):
                mounts.append(cover(path, grant.target / path.relative_to(source)))
        return mounts


def _write_settings(folder: Path) -> Path:
    """An /etc of our own. One mount of a copy is quicker than a mount for each file."""
    folder.mkdir()
    for name in SYSTEM_SETTINGS:
        source = Path("/etc", name)
        if source.is_dir():
            shutil.copytree(source, folder / name, symlinks=True)
        elif os.access(source, os.R_OK):
            (folder / name).parent.mkdir(exist_ok=True)
            shutil.copyfile(source, folder / name)
    (folder / "hosts").write_text("127.0.0.1 localhost sandbox\n::1 localhost\n")
    (folder / "passwd").write_text(f"user:x:{os.getuid()}:{os.getgid()}::/tmp:/bin/bash\n")
    (folder / "group").write_text(f"user:x:{os.getgid()}:\n")
    return folder
