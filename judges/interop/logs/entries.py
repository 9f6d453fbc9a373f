"""Checkpoints, as the tasks and items of a run."""

import re

from judges.digests import digest
from judges.experiment.frozen import FrozenTask
from judges.ledger.bodies import Item, LoggedVerdict
from judges.ledger.records import to_json
from judges.ledger.storage import Ledger
from judges.logs.conversations import Conversation
from judges.strategies.evidence import shorten
from judges.strategies.observer import CONDITION_LIMIT
from judges.tasks import Brief
from judges.tasks.rubric import goal_as_rubric, parse_rubric

# What `shorten` says it left out, and the brief's headings, take the rest.
ROOM = CONDITION_LIMIT - 120


def task_of(conversation: Conversation) -> FrozenTask:
    """The briefs fit an observer. The transcript keeps the whole request, and the rubric all its lines."""
    goal, text = encodable(conversation.goal), encodable(conversation.rubric).strip()
    shown = shorten(goal, ROOM)
    briefs = dict.fromkeys(("specific", "none"), Brief(shown, rubric=goal_as_rubric(shown), requirements=""))
    if text:
        room = min(len(goal), max(ROOM // 2, ROOM - len(text)))
        rubric = parse_rubric(text, source="its rubric")
        briefs["specific"] = Brief(shorten(goal, room), rubric=rubric, requirements=shorten(text, ROOM - room))
    fingerprint = digest([goal, text])
    name = encodable(conversation.task or "").strip() or f"{_slug(goal[:200].lower(), 40)}-{fingerprint[:8]}"
    return FrozenTask(name, fingerprint, briefs)


def is_shortened(conversation: Conversation) -> bool:
    return len(conversation.goal) + len(conversation.rubric.strip()) > ROOM


def item_of(conversation: Conversation, log: str, task: FrozenTask, ledger: Ledger) -> Item:
    """The name ends in a digest of the work, so a label can never land on a log that has since changed."""
    messages = ledger.put_transcript(conversation.transcript)
    verdicts = tuple(
        LoggedVerdict(each.judge, each.verdict, each.status, encodable(each.reason)) for each in conversation.verdicts
    )
    # A resumed session repeats its earlier requests in a new file, and they are the same work.
    origin = [log, conversation.place] if conversation.sample else None
    key = digest([task.digest, messages, origin, conversation.label, list(map(to_json, verdicts))])
    name = f"{_slug(log, 60)}:{_slug(conversation.place, 40)}:{key[:8]}"
    label, finished = conversation.label, conversation.finished
    return Item(key, task.name, name, name, messages=messages, label=label, verdicts=verdicts, finished=finished)


def encodable(text: str) -> str:
    """Logs cut text in the middle of a surrogate pair, which tables and model APIs refuse."""
    return text.encode(errors="replace").decode()


def _slug(text: str, length: int) -> str:
    return re.sub(r"[^\w.]+", "-", text)[:length].strip("-.") or "log"
