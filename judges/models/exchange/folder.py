"""The exchange's files. A request lies in requests/ until the run collects its reply; replies/ only ever grows."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO, Any

from judges.errors import UserError
from judges.messages import AssistantMessage, message_from_json, message_to_json
from judges.models.base import ModelError, Origin, Reply, Request, ToolSpec, Usage


@dataclass(frozen=True, slots=True)
class Ticket:
    """The first line of a request's file: enough to route it without reading the rest."""

    origin: Origin
    model: str
    limit: int | None
    params: dict[str, Any]
    posted: float


class Folder:
    """An exchange on disk."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.requests = path / "requests"
        self.replies = path / "replies"
        self.answerers = path / "answerers"

    @classmethod
    def existing(cls, path: Path) -> "Folder":
        """The exchange at `path`, or the one inside the run folder there."""
        for folder in (cls(path), cls(path / "exchange")):
            if folder.requests.is_dir():
                return folder
        raise UserError(f"{path}: no exchange folder is here; a run makes one at its first exchange: request")

    def attach(self) -> IO[str]:
        """Make the folder, and show that a run is going for as long as the file returned stays open."""
        for part in (self.answerers, self.replies, self.requests):
            part.mkdir(parents=True, exist_ok=True)
        file = (self.path / "running.lock").open("a")
        fcntl.flock(file, fcntl.LOCK_SH)
        return file

    def run_is_going(self) -> bool:
        """Call it under the lock, or two who ask would take each other for a run."""
        with (self.path / "running.lock").open("a") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other answerers out."""
        with (self.path / "answering.lock").open("a") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield

    def post(self, ticket: Ticket, request: Request) -> None:
        """Leave a request, unless it is there already: someone may be reading that one."""
        path = self.requests / f"{ticket.origin.key}.jsonl"
        if not path.exists():
            body = {
                "system": request.system,
                "messages": [message_to_json(message) for message in request.messages],
                "tools": [asdict(tool) for tool in request.tools],
                "schema": request.schema,
            }
            write_whole(path, f"{json.dumps(asdict(ticket))}\n{json.dumps(body)}\n")

    def pending(self) -> list[Ticket]:
        """The requests that have no reply."""
        tickets = []
        # Listed in this order, a request that is collected meanwhile is never taken for an open one.
        for key in sorted(keys(self.requests) - keys(self.replies)):
            with suppress(FileNotFoundError), reading(self.requests / f"{key}.jsonl") as file:
                fields = json.loads(file.readline())
                tickets.append(Ticket(**fields | {"origin": Origin(**fields["origin"])}))
        return tickets

    def request(self, ticket: Ticket) -> Request:
        """The whole of a pending request."""
        with reading(self.requests / f"{ticket.origin.key}.jsonl") as file:
            file.readline()
            body = json.loads(file.readline())
            messages = tuple(map(message_from_json, body["messages"]))
            tools = tuple(ToolSpec(**tool) for tool in body["tools"])
            return Request(body["system"], messages, tools, body["schema"], ticket.origin)

    def record(self, ticket: Ticket, answerer: str, reply: Reply | ModelError) -> None:
        """Keep a reply for good. Call it under the lock."""
        path = self.replies / f"{ticket.origin.key}.json"
        if path.exists():
            raise UserError(f"{path}: this request has its reply already")
        fields: dict[str, Any] = {"answerer": answerer, "origin": asdict(ticket.origin)}
        if isinstance(reply, ModelError):
            fields["error"] = [reply.kind, str(reply)]
        else:
            fields |= {"message": message_to_json(reply.message), "usage": asdict(reply.usage), "stop": reply.stop}
        write_whole(path, json.dumps(fields) + "\n", durable=True)

    def collect(self, key: str) -> Reply | ModelError | None:
        """The reply, if it has come. Its request is then removed."""
        path = self.replies / f"{key}.json"
        if not path.exists():
            return None
        (self.requests / f"{key}.jsonl").unlink(missing_ok=True)
        with reading(path) as file:
            fields = json.load(file)
            if "error" in fields:
                return ModelError(*fields["error"])
            message = message_from_json(fields["message"])
            if not isinstance(message, AssistantMessage):
                raise ValueError("the message is not an assistant's")
            return Reply(message, Usage(**fields["usage"]), fields["stop"])

    def answered_roles(self) -> Iterator[str]:
        """The role of each reply."""
        for key in keys(self.replies):
            with reading(self.replies / f"{key}.json") as file:
                yield json.load(file)["origin"]["role"]


def keys(part: Path) -> set[str]:
    """The names, without suffix, of the finished files in a part of the exchange."""
    names = (name for name in os.listdir(part) if name.endswith((".json", ".jsonl")) and name[0] != ".")
    return {name.rpartition(".")[0] for name in names}


@contextmanager
def reading(path: Path) -> Iterator[IO[str]]:
    """Open a file, and report anything wrong with its contents as damage to it."""
    with path.open(encoding="utf-8") as file:
        try:
            yield file
        except (ValueError, LookupError, TypeError) as error:
            raise UserError(f"{path}: the file is damaged ({type(error).__name__}: {error})") from error


def write_whole(path: Path, text: str, *, durable: bool = False) -> None:
    """A reader sees all of `text` or none of it."""
    draft = path.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("w", encoding="utf-8") as file:
            file.write(text)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
