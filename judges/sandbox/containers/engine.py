"""Podman or Docker: calling it, naming images exactly, and removing all that we made with it."""

import asyncio
import fcntl
import json
import os
import re
import secrets
import shutil
import subprocess
import tempfile
import weakref
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from judges.errors import SandboxError, UserError
from judges.sandbox.dependencies import cache_folder
from judges.sandbox.settings import Environment
from judges.snapshots import BlobStore, take_snapshot

ENGINES = ("podman", "docker")
ENGINE_VARIABLE = "JUDGES_CONTAINER_ENGINE"
CALL_SECONDS = 600
BUILD_SECONDS = 3600
OWNER_LABEL = "agent-judges.owner"

# It waits for its input to end, which happens when our process ends in any way.
JANITOR = f"""
read -r _
engine=$1 ours=label={OWNER_LABEL}=${{2##*/}}
containers=$("$engine" ps -aq --filter "$ours") || exit
for container in $containers; do "$engine" kill "$container"; "$engine" rm -f "$container"; done
images=$("$engine" images -q --filter "$ours") || exit
[ -z "$images" ] || "$engine" rmi -f $images || exit
rm -f "$2"
"""


@dataclass(frozen=True, slots=True)
class Image:
    """What the engine knows of an image."""

    id: str
    workdir: str
    created: int
    """In nanoseconds since the epoch."""
    volumes: tuple[str, ...]
    disk: Path | None
    """A folder on the disk that holds containers' files, if that disk is on this machine."""


@dataclass(frozen=True, slots=True)
class Engine:
    """The `podman` or `docker` command."""

    program: str

    @classmethod
    def installed(cls) -> "Engine":
        """The one that JUDGES_CONTAINER_ENGINE names, or else Podman, or else Docker."""
        wanted = (os.environ[ENGINE_VARIABLE],) if os.environ.get(ENGINE_VARIABLE) else ENGINES
        for name in wanted:
            if program := shutil.which(name):
                return cls(program)
        raise UserError(f"the task runs in a container, and {' or '.join(wanted)} is not installed")

    @property
    def name(self) -> str:
        """Which of the two it is. Some systems install Podman under Docker's name."""
        return "podman" if "podman" in Path(self.program).resolve().name else "docker"

    def call(
        self, *arguments: str, seconds: float = CALL_SECONDS, stdin: int = subprocess.DEVNULL, expected: int = 0
    ) -> bytes:
        """The command's standard output. Any exit status but `expected` is a SandboxError."""
        try:
            done = subprocess.run(
                [self.program, *arguments], stdin=stdin, capture_output=True, timeout=seconds, start_new_session=True
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise SandboxError(f"{self.name} {arguments[0]} failed: {error}") from error
        if done.returncode != expected:
            raise SandboxError(f"{self.name} {arguments[0]} failed: {done.stderr.decode(errors='replace').strip()}")
        return done.stdout

    def image(self, name: str) -> Image:
        """An image by name or id. One that is not here is pulled."""
        try:
            described = self.call("image", "inspect", name)
        except SandboxError:
            try:
                self.call("pull", "--quiet", name, seconds=BUILD_SECONDS)
            except SandboxError as error:
                raise UserError(f"the image {name} is not on this machine, and {error}") from error
            described = self.call("image", "inspect", name)
        facts = json.loads(described)[0]
        config = facts.get("Config") or {}
        layer = ((facts.get("GraphDriver") or {}).get("Data") or {}).get("UpperDir") or ""
        disk = next((folder for folder in Path(layer).parents[:-1] if os.path.exists(folder)), None)
        created = int(datetime.fromisoformat(facts.get("Created") or "1970-01-01T00:00Z").timestamp() * 10**9)
        volumes = tuple(config.get("Volumes") or ())
        return Image(facts["Id"].removeprefix("sha256:"), config.get("WorkingDir") or "/", created, volumes, disk)

    def exact_image(self, name: str, identity: str | None) -> Image:
        """The image of that name, which must have the id `identity` if that is given."""
        image = self.image(name)
        if identity not in (None, image.id):
            raise UserError(f"the image {name} now has the id {image.id}, and the task needs {identity}")
        return image


class Owner:
    """Labels the containers and images that we make, and has them removed when we end, even if we are killed."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        claims = cache_folder().with_name("containers") / engine.name
        claims.mkdir(parents=True, exist_ok=True)
        self._clean_up_after_others(claims)
        self.token = secrets.token_hex(8)
        self.label = f"{OWNER_LABEL}={self.token}"
        with tempfile.NamedTemporaryFile(dir=claims, prefix=".", delete=False) as claim:
            fcntl.flock(claim, fcntl.LOCK_EX)  # The janitor inherits the lock, and holds it for as long as it lives.
            os.rename(claim.name, claims / self.token)
            self._janitor = self._start_janitor(claims / self.token, subprocess.PIPE, claim.fileno())
        self._builds: list[subprocess.Popen[bytes]] = []
        self.close = weakref.finalize(self, _dismiss, self._janitor, self._builds, os.getpid())

    async def build(self, context: Path, dockerfile: str) -> Image:
        """Build an image, with the network. A Dockerfile that does not build is a UserError."""
        tag = f"localhost/agent-judges:{secrets.token_hex(8)}"
        command = [self.engine.program, "build", "--force-rm", "--label", self.label, "--tag", tag]
        command += ["--layers=false"] if self.engine.name == "podman" else []
        assert self._janitor.stdin
        with tempfile.TemporaryFile() as log:
            # An interrupted build leaves pieces with no label. So it runs to its end, and the janitor waits for it.
            build = subprocess.Popen(
                [*command, "--file", str(context / dockerfile), str(context)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[self._janitor.stdin.fileno()],
                start_new_session=True,
            )
            self._builds.append(build)
            try:
                async with asyncio.timeout(BUILD_SECONDS):
                    while build.poll() is None:
                        await asyncio.sleep(0.02)
            except TimeoutError:
                build.terminate()
                raise SandboxError(f"the image was not built within {BUILD_SECONDS} s") from None
            if build.returncode:
                log.seek(0)
                raise UserError(f"the task's image does not build:\n{log.read()[-2000:].decode(errors='replace')}")
        return await asyncio.to_thread(self.engine.image, tag)

    def _clean_up_after_others(self, claims: Path) -> None:
        """A claim that nobody locks belongs to a process that was killed together with its janitor."""
        for path in claims.glob("[!.]*"):
            with suppress(BlockingIOError, FileNotFoundError), path.open() as claim:
                fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
                self._start_janitor(path, subprocess.DEVNULL, claim.fileno()).wait()

    def _start_janitor(self, claim: Path, stdin: int, lock: int) -> "subprocess.Popen[bytes]":
        return subprocess.Popen(
            ["/bin/sh", "-c", JANITOR, "janitor", self.engine.program, str(claim)],
            stdin=stdin,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[lock],
            cwd="/",
            start_new_session=True,
        )


def _dismiss(janitor: "subprocess.Popen[bytes]", builds: "Sequence[subprocess.Popen[bytes]]", owner: int) -> None:
    assert janitor.stdin
    janitor.stdin.close()
    if os.getpid() == owner and all(build.poll() is not None for build in builds):
        with suppress(subprocess.TimeoutExpired):
            janitor.wait(60)


def image_identity(environment: Environment, store: BlobStore) -> str:
    """A name for a container's image that changes whenever the image would.

    A Dockerfile gives another id at each build. So its identity is a snapshot of its folder, which goes into `store`,
    and the ids of the images that it starts from.
    """
    engine, dockerfile = Engine.installed(), environment.dockerfile
    if dockerfile is None:
        return engine.exact_image(str(environment.image), environment.identity).id
    if not dockerfile.is_file():
        raise UserError(f"{dockerfile}: the task's `dockerfile` is not a file")
    if any(dockerfile.parent.glob("**/task.toml")):
        raise UserError(f"{dockerfile}: put it in a folder with no task in it, or the image could hold hidden files")
    bases = [engine.image(name).id for name in _base_images(dockerfile.read_text(errors="replace"))]
    return "+".join([take_snapshot(dockerfile.parent, store, portable=True).digest, *bases])


def _base_images(dockerfile: str) -> list[str]:
    """The images that FROM lines name outright, which leaves out earlier stages and names made from variables."""
    lines = re.findall(r"(?im)^\s*FROM\s+(?:--\S+\s+)*(\w\S*)(?:\s+AS\s+(\S+))?\s*$", dockerfile)
    stages = {"scratch", *(stage.lower() for _, stage in lines)}
    return list(dict.fromkeys(name for name, _ in lines if name.lower() not in stages and "$" not in name))
