"""Finding, among logs that are read again, the checkpoints that release 0.1.0 imported from them.

That release read goals, prompts and results otherwise, so a checkpoint is known by what the agent said and called.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from judges.digests import digest
from judges.interop.logs.entries import ImportEntry, log_of
from judges.ledger.bodies import Item
from judges.ledger.storage import Ledger
from judges.logs.events import without_added_context
from judges.messages import AssistantMessage, Message, UserMessage

ABOUT_GOALS = re.compile(r"(create|get|update)_goal|left out")


def same_checkpoints(
    old: Sequence[ImportEntry], new: Sequence[ImportEntry], ledger: Ledger
) -> Iterator[tuple[ImportEntry, ImportEntry]]:
    """Pairs of an old entry and a new one. No entry is in two pairs."""
    by_work: dict[str, list[ImportEntry]] = defaultdict(list)
    for entry in old:
        by_work[_work(ledger.get_transcript(entry.item.messages or ""))].append(entry)
    unmatched = [(entry, _works(ledger.get_transcript(entry.item.messages or ""))) for entry in (new if old else ())]
    for fits in (_same_position, _same_log, _is_from_a_session):
        left = []
        for entry, works in unmatched:
            found = ((work, each) for work in works for each in by_work[work] if fits(each.item, entry.item))
            if match := next(found, None):
                by_work[match[0]].remove(match[1])
                yield match[1], entry
            else:
                left.append((entry, works))
        unmatched = left


def _same_position(old: Item, new: Item) -> bool:
    return old.name.rpartition(":")[0] == new.name.rpartition(":")[0]


def _same_log(old: Item, new: Item) -> bool:
    return bool(new.cluster) and log_of(old) == log_of(new)


def _is_from_a_session(old: Item, new: Item) -> bool:
    """A session's file may have been renamed. Runs of a task count apart, however alike they are."""
    return bool(new.cluster)


def _works(transcript: Sequence[Message]) -> list[str]:
    """From each of the user's messages on, since what is now an aside or a "continue" used to begin a request."""
    starts = [index for index, message in enumerate(transcript) if index and isinstance(message, UserMessage)]
    return [_work(transcript[start:]) for start in (0, *starts[-3:])]


def _work(transcript: Sequence[Message]) -> str:
    prompt = ""
    words: list[str] = []
    calls: list[object] = []
    for message in transcript:
        if isinstance(message, UserMessage) and not (words or calls):
            prompt = without_added_context(message.text) or prompt
        elif isinstance(message, AssistantMessage):
            words += message.text.split()
            calls += [[call.name, call.arguments] for call in message.calls if not ABOUT_GOALS.search(repr(call))]
    return digest([prompt, words, calls])
