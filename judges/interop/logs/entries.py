"""Checkpoints, as the tasks and items of a run."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from judges.digests import digest
from judges.experiment.frozen import FrozenTask
from judges.ledger.bodies import Item, LoggedVerdict
from judges.ledger.records import to_json
from judges.ledger.storage import Ledger
from judges.logs import Conversation, name_of
from judges.tasks import Brief
from judges.tasks.rubric import goal_as_rubric, parse_rubric


@dataclass
class ImportEntry:
    """One checkpoint of an import."""

    task: FrozenTask
    item: Item
    file: Path | None = None
    """The log that it is new from. None if the import held it already."""
    notes: tuple[str, ...] = ()


def entry_of(conversation: Conversation, file: Path, ledger: Ledger) -> ImportEntry:
    """The name ends in a digest of the work, so a label can never land on a log that has since changed."""
    task, log, label = _task_of(conversation), name_of(file), conversation.label
    messages = ledger.put_transcript(conversation.transcript)
    verdicts = tuple(
        LoggedVerdict(each.judge, each.verdict, each.status, encodable(each.reason)) for each in conversation.verdicts
    )
    # A resumed session repeats earlier requests in a new file, perhaps without the turns before them.
    run = [log, conversation.position] if conversation.sample else None
    origin = digest([messages, conversation.stamp or task.digest, run])
    key = digest([origin, task.digest, label, list(map(to_json, verdicts)), conversation.finished])
    name = f"{_slug(log, 60)}:{_slug(conversation.position, 40)}:{key[:8]}"
    item = Item(
        key,
        task.name,
        name,
        name,
        messages=messages,
        label=label,
        verdicts=verdicts,
        finished=conversation.finished,
        cluster=_slug(conversation.session, 36) if conversation.session else "",
        origin=origin,
    )
    return ImportEntry(task, item, file, conversation.notes)


def log_of(item: Item) -> str:
    return item.name.partition(":")[0]


def _task_of(conversation: Conversation) -> FrozenTask:
    goal, text = encodable(conversation.goal), encodable(conversation.rubric).strip()
    bare = Brief(goal, rubric=goal_as_rubric(goal), requirements="")
    given = replace(bare, rubric=parse_rubric(text, source="its rubric"), requirements=text) if text else bare
    fingerprint = digest([goal, text])
    opening = goal[:200].partition("\n\n")[0].lower()
    name = encodable(conversation.task or "").strip() or f"{_slug(opening, 40)}-{fingerprint[:8]}"
    return FrozenTask(name, fingerprint, {"specific": given, "none": bare})


def encodable(text: str) -> str:
    """Logs cut text in the middle of a surrogate pair, which tables and model APIs refuse."""
    return text.encode(errors="replace").decode()


def _slug(text: str, length: int) -> str:
    return re.sub(r"[^\w.]+", "-", text)[:length].strip("-.") or "log"
