"""What the hook keeps between stops: how often it has sent the agent back, and what came of each stop."""

import json
import os
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Literal

import msgspec

from judges.logs.records import read_lines

Result = Literal["accepted", "sent_back", "budget_spent", "given_up", "not_judged", "failed"]


def state_folder() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state") / "agent-judges"


def outcomes_file() -> Path:
    return state_folder() / "outcomes.jsonl"


class Blocks(msgspec.Struct):
    """How often one hook has sent one session's agent back since the user last spoke. Codex sets no cap of its own."""

    count: int = 0
    prompts: str | None = None
    """A digest of what the user had typed by then, if the log could be read."""
    log_size: int = 0

    @classmethod
    def load(cls, key: str) -> "Blocks":
        try:
            return msgspec.json.decode((state_folder() / key).read_bytes(), type=cls)
        except (FileNotFoundError, msgspec.DecodeError):
            return cls()

    def save(self, key: str) -> None:
        if self.count:
            _write(state_folder() / key, msgspec.json.encode(self), os.O_TRUNC)
        else:
            (state_folder() / key).unlink(missing_ok=True)


class StopRecord(msgspec.Struct):
    """What the hook did at one stop."""

    time: str
    result: Result
    judge: str
    reason: str
    verdict: str | None = None
    confidence: float | None = None
    folder: str | None = None
    session: str | None = None


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


def record(stop: StopRecord) -> None:
    """In one write, since several hooks may end at once."""
    _write(outcomes_file(), json.dumps(msgspec.to_builtins(stop)).encode() + b"\n", os.O_APPEND)


def recorded() -> Iterator[StopRecord]:
    if outcomes_file().exists():
        yield from (msgspec.convert(line, StopRecord) for line in read_lines(outcomes_file(), skip_damaged=True))


def _write(path: Path, data: bytes, mode: int) -> None:
    """Reasons quote the user's work, so the files are theirs alone."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | mode, 0o600), "wb", buffering=0) as file:
        file.write(data)
