"""Telling a log's format from its contents."""

import contextlib
import json
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from judges.errors import UserError
from judges.logs import atif, claude_code, codex, inspect_ai, mini_swe_agent, outcomes, plain, swe_agent
from judges.logs.conversations import MAX_DEPTH, Conversation, Event, Interjection, by_request
from judges.logs.records import NotALog, read_lines, read_records, within_limit, zipfile, zstd
from judges.messages import Message, Transcript, UserMessage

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
    with _explained(path):
        if path.suffix.lower() == ".eval":
            yield from inspect_ai.read_archive(path)
        else:
            yield from _conversations(read_records(path), path)


def read_transcript(path: str | Path) -> Transcript:
    """The whole of a Claude Code or Codex session that may still be going on, without goal records or feedback."""
    path = Path(path).expanduser()
    with _explained(path):
        records = (record for record in read_lines(path, skip_damaged=True) if isinstance(record, dict))
        opening = []
        for record in records:
            opening.append(record)
            if (events := _session_events(record, chain(opening, records))) is not None:
                said = (UserMessage(each.text) if isinstance(each, Interjection) else each for each in events)
                return tuple(each for each in said if isinstance(each, Message))
        raise NotALog("holds no Claude Code or Codex conversation")


def name_of(path: Path) -> str:
    trial = atif.trial_of(path)
    return trial.name if trial else re.sub(r"(?i)(\.(jsonl?|ndjson|traj|eval|gz|zst))+$", "", path.name)


def _session_events(record: dict[str, Any], records: Iterable[Any]) -> Iterator[Event] | None:
    for reader in (claude_code, codex, outcomes):
        if reader.recognises(record):
            events: Iterator[Event] = reader.events(each for each in records if isinstance(each, dict))
            return events
    return None


def _conversations(records: Iterator[Any], path: Path) -> Iterator[Conversation]:
    opening = []
    for record in islice(records, OPENING_RECORDS):
        opening.append(record)
        everything = chain(opening, records)
        if isinstance(record, dict) and (events := _session_events(record, everything)) is not None:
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
            yield each if each.place and each.task else replace(each, place=f"{number}.{each.place}".rstrip("."))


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
def _explained(path: Path) -> Iterator[None]:
    try:
        if path.exists() and not path.is_file():
            raise ValueError("is not a regular file")
        yield
    except NotALog as error:
        raise LogError(path, str(error), damaged=False) from None
    except json.JSONDecodeError as error:
        cause = f"is not valid JSON ({error.msg}, line {error.lineno})" if error.doc.strip() else "is empty"
        raise LogError(path, cause) from None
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
