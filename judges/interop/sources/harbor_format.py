"""Reading a Harbor task's folder, and saying what in it we cannot run."""

import filecmp
import os
import re
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from judges.errors import UserError, explain
from judges.tasks.files import read_text, read_toml

NetworkMode = Literal["public", "no-network", "allowlist"]

CANARY = re.compile(r"(?i)(?=.*canary)(#.*|<!--.*-->)")
HOST_VARIABLE = re.compile(r"\$\{(?P<name>[^}:]+)(:-(?P<default>.*))?\}")
MEBIBYTES = {"G": 1024, "M": 1, "K": 1 / 1024}
COMPOSE_FILES = ("docker-compose.yaml", "docker-compose.yml", "compose.yaml", "compose.yml")
PARTS = ("task.toml", "instruction.md", "environment", "environment/Dockerfile", "solution", "tests")


class _Section(BaseModel):
    """Harbor ignores keys that it does not know, and published tasks have many."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    env: dict[str, str] = Field(default_factory=dict)

    def variables(self) -> dict[str, str]:
        """`env`, with each `${NAME:-default}` at its default. This machine's variables are never read."""
        templates = {name: HOST_VARIABLE.fullmatch(value) for name, value in self.env.items()}
        return {name: found["default"] or "" if found else self.env[name] for name, found in templates.items()}

    def host_variables(self) -> list[str]:
        """The variables of this machine that `env` cannot do without."""
        templates = filter(None, map(HOST_VARIABLE.fullmatch, self.env.values()))
        return [found["name"] for found in templates if found["default"] is None]


class _Phase(_Section):
    timeout_sec: float | None = Field(default=None, gt=0)
    user: str | None = None
    network_mode: NetworkMode | None = None


class _Verifier(_Phase):
    timeout_sec: float = Field(default=600, gt=0)
    environment_mode: Literal["shared", "separate"] | None = None
    environment: dict[str, Any] | None = None


class _Container(_Section):
    docker_image: str | None = None
    os: str = "linux"
    workdir: str | None = None
    cpus: float | None = None
    memory_mb: int | None = None
    network_mode: NetworkMode = "public"
    gpus: int | None = None
    tpu: object = None
    mcp_servers: tuple[object, ...] = ()
    healthcheck: object = None

    @model_validator(mode="before")
    @classmethod
    def _older_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        older: dict[str, object] = {"network_mode": "no-network"} if given.get("allow_internet") is False else {}
        if isinstance(size := given.get("memory"), str):
            if not (found := re.fullmatch(r"([\d.]+) *([GMK])", size.strip().upper())):
                raise ValueError(f"memory: {size!r} is no size such as 2G or 512M")
            older["memory_mb"] = int(float(found[1]) * MEBIBYTES[found[2]])
        return older | given


class HarborSettings(BaseModel):
    """What we need of a Harbor task.toml."""

    metadata: dict[str, Any] = Field(default_factory=dict)
    agent: _Phase = _Phase()
    verifier: _Verifier = _Verifier()
    solution: _Section = _Section()
    environment: _Container = _Container()
    steps: tuple[object, ...] = ()

    def has_network(self, phase: _Phase) -> bool:
        """Whether Harbor would give the agent, or the verifier, the whole network."""
        return (phase.network_mode or self.environment.network_mode) == "public"


@dataclass(frozen=True, slots=True)
class HarborTask:
    """A Harbor task that we can run."""

    folder: Path
    instruction: str
    settings: HarborSettings

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Read a task. One that is malformed, or that we cannot run, is a UserError that gives every cause."""
        if outside := [name for name in PARTS if not (folder / name).resolve().is_relative_to(folder.resolve())]:
            raise UserError(f"{outside[0]} is a link that leads out of the task's folder")
        try:
            settings = HarborSettings.model_validate(read_toml(folder / "task.toml"))
        except ValidationError as error:
            raise explain(error, "task.toml") from None
        if causes := _unsupported(folder, settings) or _missing(folder, settings) or _leaks(folder):
            raise UserError("; ".join(causes))
        instruction = without_canary(read_text(folder / "instruction.md"))
        if not instruction.strip():
            raise UserError("instruction.md is empty")
        return cls(folder, instruction, settings)

    @property
    def tags(self) -> list[str]:
        """The category, difficulty and tags of its metadata."""
        given = [self.settings.metadata.get(key) for key in ("category", "difficulty", "tags")]
        words = [word for each in given for word in (each if isinstance(each, list) else [each])]
        return list(dict.fromkeys(word.strip() for word in words if isinstance(word, str) and word.strip()))


def without_canary(instruction: str) -> str:
    """Leave out the comment lines at the top that mark a benchmark's text for those who filter training data."""
    lines = dropwhile(lambda line: CANARY.fullmatch(line.strip()), instruction.split("\n"))
    return "\n".join(dropwhile(lambda line: not line.strip(), lines))


def harbor_folders(top: Path) -> list[Path]:
    """The one task in `top`, or all below it."""
    if not top.is_dir():
        raise UserError(f"{top}: no such folder")
    found = []
    for name, folders, files in os.walk(top):
        is_task = "task.toml" in files or ("instruction.md" in files and "tests" in folders)
        found += [Path(name)] if is_task else []
        folders[:] = [] if is_task else sorted(each for each in folders if not each.startswith("."))
    if not found:
        older = any(top.glob("task.yaml")) or any(top.glob("*/task.yaml"))
        advice = "; `harbor task migrate` converts tasks that have a task.yaml" if older else ""
        raise UserError(f"{top}: holds no Harbor task (a folder with a task.toml and an instruction.md){advice}")
    return found


def _unsupported(folder: Path, settings: HarborSettings) -> list[str]:
    container, verifier = settings.environment, settings.verifier
    from_host = [name for part in (container, verifier, settings.solution) for name in part.host_variables()]
    causes = {
        "it has several steps": settings.steps,
        "it has a compose file": any((folder / "environment" / name).exists() for name in COMPOSE_FILES),
        "it needs a GPU or TPU": container.gpus or container.tpu,
        f"it needs a {container.os} container": container.os.lower() != "linux",
        "it gives the agent MCP servers": container.mcp_servers,
        "it has a health check, so it needs running services": container.healthcheck,
        "its verifier runs in a separate environment": verifier.environment_mode == "separate"
        or verifier.environment is not None,
        f"it asks for this machine's variables ({', '.join(dict.fromkeys(from_host))})": from_host,
    }
    return [cause for cause, applies in causes.items() if applies]


def _missing(folder: Path, settings: HarborSettings) -> list[str]:
    needed = ["instruction.md", "tests/test.sh", "solution/solve.sh"]
    needed += [] if settings.environment.docker_image else ["environment/Dockerfile"]
    return [f"it has no {name}" for name in needed if not (folder / name).is_file()]


def _leaks(folder: Path) -> list[str]:
    """Some published tasks build their solution and tests into the image."""
    return [
        f"{copy.relative_to(folder)} is a copy of {script.relative_to(folder)}, which the agent could read"
        for script in (folder / "solution" / "solve.sh", folder / "tests" / "test.sh")
        for copy in (folder / "environment").rglob(script.name)
        if copy.is_file() and filecmp.cmp(copy, script, shallow=False)
    ]
