"""Telling a log's format from its contents."""

import contextlib
import json
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from judges.errors import UserError
from judges.logs import atif, claude_code, codex, inspect_ai, mini_swe_agent, outcomes, plain, swe_agent
from judges.logs.conversations import MAX_DEPTH, Conversation
from judges.logs.events import Event
from judges.logs.records import NotALog, read_lines, read_records, within_limit, zipfile, zstd
from judges.logs.sessions import LiveSession, by_request, live_session

OPENING_RECORDS = 1000
UNKNOWN = "is in none of the log formats that can be read"


class LogError(UserError):
    """A file that cannot be read as a log."""

    def __init__(self, path: Path, cause: str, *, damaged: bool = True) -> None:
        super().__init__(f"{path}: {cause}")
        self.cause, self.damaged = cause, damaged


def read_log(path: str | Path) -> Iterator[Conversation]:
    """The checkpoints of one log file, read as they are asked for."""
    path = Path(path).expanduser()
    with explained(path):
        if path.suffix.lower() == ".eval":
            yield from inspect_ai.read_archive(path)
        else:
            yield from _conversations(read_records(path), path)


def read_session(path: Path, closing: str = "") -> LiveSession:
    """A Claude Code or Codex session that is still going on. `closing` is the last message, which it may still lack."""

    def read() -> Iterator[Any]:
        return read_lines(path, skip_damaged=True)

    with explained(path):
        for record in read():
            if (events := _session_events(record, path, read)) is not None:
                return live_session(events, closing)
        raise NotALog("holds no Claude Code or Codex conversation")


def name_of(path: Path) -> str:
    """A log's name: its file's without the endings, or its Harbor trial's."""
    trial = atif.trial_of(path)
    return trial.name if trial else re.sub(r"(?i)(\.(jsonl?|ndjson|traj|eval|gz|zst))+$", "", path.name)


def _session_events(record: Any, path: Path, read: Callable[[], Iterable[Any]]) -> Iterator[Event] | None:
    """The events of the session that this record is part of, if it is part of one."""

    def objects() -> Iterator[dict[str, Any]]:
        return (each for each in read() if isinstance(each, dict))

    if not isinstance(record, dict):
        return None
    if claude_code.recognises(record):
        return claude_code.events(objects)
    if codex.recognises(record):
        return codex.events(objects, path)
    return outcomes.events(objects()) if outcomes.recognises(record) else None


def _conversations(records: Iterator[Any], path: Path) -> Iterator[Conversation]:
    opening = []
    for record in islice(records, OPENING_RECORDS):
        opening.append(record)
        everything = chain(opening, records)
        if (events := _session_events(record, path, lambda: read_records(path))) is not None:
            return by_request(events)
        if _is_message(record):
            return _runs([_gathered(everything)], path)
        if _run(record, path) is not None:
            return _runs(everything, path)
        if isinstance(record, dict) and isinstance(page := record.get("data") or record.get("events"), list):
            pages = (each.get("data") or each.get("events") or () for each in everything)
            if any(isinstance(each, dict) and outcomes.recognises(each) for each in page):
                return by_request(outcomes.events(chain.from_iterable(pages)))
    raise NotALog(UNKNOWN)


def _is_message(record: Any) -> bool:
    return isinstance(record, dict) and "role" in record


def _gathered(messages: Iterable[Any]) -> list[Any]:
    gathered, size = [], 0
    for message in messages:
        within_limit(size := size + len(json.dumps(message, ensure_ascii=False)))
        gathered.append(message)
    return gathered


def _runs(records: Iterable[Any], path: Path) -> Iterator[Conversation]:
    for number, record in enumerate(records, 1):
        if (conversations := _run(record, path)) is None:
            raise ValueError(f"record {number} {UNKNOWN}")
        for each in conversations:
            if not (each.position and each.task):
                each = replace(each, position=f"{number}.{each.position}".rstrip("."))
            yield each


def _run(record: Any, path: Path) -> Iterator[Conversation] | None:
    """The checkpoints of a record that holds a whole run."""
    if isinstance(record, list) and record and _is_message(record[0]):
        record = {"messages": record}
    if not isinstance(record, dict):
        return None
    if atif.recognises(record):
        return atif.conversations(record, path)
    if inspect_ai.recognises(record):
        return inspect_ai.conversations(record, record["samples"])
    if swe_agent.recognises(record):
        return swe_agent.conversations(record, name_of(path))
    if mini_swe_agent.recognises(record):
        return mini_swe_agent.conversations(record, name_of(path))
    return plain.conversations(record) if plain.recognises(record) else None


@contextlib.contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turns whatever goes wrong in reading a file into a `LogError` that names it."""
    try:
        if path.exists() and not path.is_file():
            raise ValueError("is not a regular file")
        yield
    except NotALog as error:
        raise LogError(path, str(error), damaged=False) from None
    except json.JSONDecodeError as error:
        raise LogError(path, f"is not valid JSON ({error.msg}, line {error.lineno})") from None
    except RecursionError:
        raise LogError(path, f"is nested more than {MAX_DEPTH} deep, which is the limit") from None
    except (
        OSError,
        ValueError,
        EOFError,
        NotImplementedError,
        zlib.error,
        zstd.ZstdError,
        zipfile.BadZipFile,
    ) as error:
        raise LogError(path, getattr(error, "strerror", None) or str(error)) from error
    except (LookupError, TypeError, AttributeError) as error:
        # The formats are other programs' internals, with no schema to check against.
        raise LogError(path, f"has a record of an unexpected shape ({type(error).__name__}: {error})") from error
