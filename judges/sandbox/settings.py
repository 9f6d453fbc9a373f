"""What a task and an experiment can ask of a sandbox."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, SerializerFunctionWrapHandler, model_serializer, model_validator

WORKSPACE = Path("/workspace")
"""Where commands see their folder, if the backend can move it."""

Word = Annotated[str, Field(pattern=r"^[^\s\x00-][^\s\x00]*$")]
"""A value that a container engine cannot take for an option."""


class _Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    def _stored(self, values: dict[str, Any], always: tuple[str, ...]) -> dict[str, Any]:
        """Leave out the other fields while they have their defaults, so that adding one changes no stored digest."""
        fields = type(self).model_fields
        return {key: value for key, value in values.items() if key in always or value != fields[key].default}


class Limits(_Settings):
    """What one command, and one working copy, may use."""

    timeout: float = Field(default=120, gt=0, allow_inf_nan=False)
    """Seconds for a command."""
    output: int = Field(default=100_000, ge=100)
    """Bytes kept of a command's output, half from its start and half from its end."""
    memory: int = Field(default=4096, ge=16)
    """MiB of data for each process, or of memory for a whole container."""
    disk: int = Field(default=8192, ge=1)
    """MiB of files in a working copy."""
    processes: int = Field(default=2048, ge=32)
    """Processes and threads at one time in a working copy."""

    @model_serializer(mode="wrap")
    def _serialize(self, handler: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return self._stored(handler(self), always=("timeout", "output", "memory"))


class Environment(_Settings):
    """Where a task's commands run: on this machine, or with `image` or `dockerfile` in a container."""

    python: Path | None = None
    """The interpreter that `python` runs. By default, ours with our libraries."""
    read_only: tuple[Path, ...] = ()
    variables: dict[Annotated[str, Field(pattern=r"^[^=\x00]+$")], Annotated[str, Field(pattern=r"^[^\x00]*$")]] = {}
    setup: str | None = None
    """A command that runs once, with the network, and fills `$DEPENDENCIES`."""
    timeout: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    """Seconds for a command, instead of the experiment's limit."""
    installed: dict[Path, str] = {}
    """Installed copies of the workspace's modules, which commands must not see. Freezing the task finds them."""

    image: Word | None = None
    dockerfile: Path | None = None
    """The folder that holds it is the build's context."""
    workdir: Annotated[str, Field(pattern=r"^/[^\x00\n]*$")] | None = None
    """The workspace's path in the container. By default, the image's working folder."""
    user: Word | None = None
    """Who runs commands in the container. By default, the image's user."""
    network: Literal["none", "checks", "all"] = "none"
    """Whose containers have the network: nobody's, those of the hidden checks, or also the agent's and the judges'."""
    cpus: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    memory: int | None = Field(default=None, ge=16)
    """MiB, instead of the experiment's limit."""
    identity: Word | None = None
    """Exactly which image it is. `pinned` fills it in when the task is frozen."""

    @property
    def in_container(self) -> bool:
        """Whether commands run in a container."""
        return self.image is not None or self.dockerfile is not None

    @property
    def build_context(self) -> str | None:
        """The digest of the snapshot that a pinned Dockerfile is built from."""
        return self.identity.partition("+")[0] if self.dockerfile and self.identity else None

    def for_checks(self) -> Self:
        """The environment that the hidden checks get."""
        return self.model_copy(update={"network": "all"}) if self.network == "checks" else self

    def limits(self, usual: Limits) -> Limits:
        """The experiment's limits, with those that this environment sets instead."""
        return usual.model_copy(update=self.model_dump(include={"timeout", "memory"}))

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.image and self.dockerfile:
            raise ValueError("give `image` or `dockerfile`, not both")
        given = self.model_dump(exclude_defaults=True)
        if self.in_container and (keys := sorted(given.keys() & {"python", "read_only", "setup", "installed"})):
            raise ValueError(f"`{keys[0]}` is not for a container; put what it provides into the image")
        if not self.in_container and (
            keys := sorted(given.keys() & {"workdir", "user", "network", "cpus", "identity"})
        ):
            raise ValueError(f"`{keys[0]}` is only for a container; give `image` or `dockerfile` too")
        return self

    @model_serializer(mode="wrap")
    def _serialize(self, handler: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return self._stored(handler(self), always=("python", "read_only", "variables", "setup"))
