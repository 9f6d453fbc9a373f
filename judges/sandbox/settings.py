"""What a task and an experiment can ask of a sandbox."""

from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

WORKSPACE = Path("/workspace")
"""Where commands see their folder, if the backend can move it."""


class Environment(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    python: Path | None = None
    """The interpreter that `python` runs. By default, ours with our libraries."""
    read_only: tuple[Path, ...] = ()
    variables: dict[Annotated[str, Field(pattern=r"^[^=\x00]+$")], Annotated[str, Field(pattern=r"^[^\x00]*$")]] = {}
    setup: str | None = None
    """A command that runs once, with the network, and fills `$DEPENDENCIES`."""


class Limits(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    timeout: float = Field(default=120, gt=0, allow_inf_nan=False)
    """Seconds for a command."""
    output: int = Field(default=100_000, ge=100)
    """Bytes kept of a command's output, half from its start and half from its end."""
    memory: int = Field(default=4096, ge=16)
    """MiB of data for each process."""
