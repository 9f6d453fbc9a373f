"""Who answers, what each has seen, and who may take which request. Read and write it under the folder's lock."""

import json
import time
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from judges.errors import UserError
from judges.models.base import Origin
from judges.models.exchange.folder import Folder, keys, reading, write_whole

PRESENT = 600
"""Seconds after its last command for which an answerer counts as present."""


@dataclass
class HeldConversation:
    """A conversation that an answerer has taken, and how far it has read."""

    number: int
    task: str
    known: int = 0
    """How many messages the answerer has read or written."""
    fingerprint: str = ""
    """Of those messages."""
    ending: str | None = None
    """Its role and the tools that its last reply called, until another request follows. None when none can."""
    answered: float = 0
    released: bool = False


@dataclass
class Answerer:
    """One named context that answers requests, and all that it has been shown."""

    name: str
    role: str = ""
    continues: list[str] = field(default_factory=list)
    conversations: dict[str, HeldConversation] = field(default_factory=dict)
    shown: list[str] = field(default_factory=list)
    """Request keys. A request's number is its position here, from 1."""
    definitions: list[str] = field(default_factory=list)
    """Digests of the system prompts, tool lists and schemas shown."""
    followed: list[str] = field(default_factory=list)
    """The endings after which a conversation has been seen to go on."""
    unread: str = ""
    """The pages left of the request with the key `paging`."""
    paging: str = ""
    again: list[str] = field(default_factory=list)
    """The keys of open requests that are yet to be shown again."""
    rereading: bool = False
    active: float = 0

    def holds(self, conversation: str) -> bool:
        """Whether it has taken this conversation and not been released from it."""
        return conversation in self.conversations and not self.conversations[conversation].released

    def forget(self, open_keys: list[str]) -> None:
        """Take it that the answerer has lost all that it was shown."""
        self.definitions, self.unread, self.again, self.rereading = [], "", open_keys, True
        for conversation in self.conversations.values():
            conversation.known = 0

    def is_fresh_for(self, origin: Origin, role: str = "") -> bool:
        """Whether it may start on this conversation, if nobody owns it."""
        if (self.role or role) not in ("", origin.role):
            return False
        return all(conversation.task != origin.task for conversation in self.conversations.values())


class Roster:
    """The answerers of one folder."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self.answerers: dict[str, Answerer] = {}
        for name in sorted(keys(folder.answerers)):
            with reading(folder.answerers / f"{name}.json") as file:
                fields = json.load(file)
                held = {key: HeldConversation(**value) for key, value in fields["conversations"].items()}
                self.answerers[name] = Answerer(**fields | {"conversations": held})
        self._holders = {key: a for a in self.answerers.values() for key in a.conversations if a.holds(key)}

    def owner(self, origin: Origin) -> Answerer | None:
        """The only answerer who may take this request, if there is one."""
        if holder := self._holders.get(origin.conversation):
            return holder
        parent = self._holders.get(origin.parent)
        if parent and origin.role in parent.continues and origin.conversation not in parent.conversations:
            return parent
        return None

    def save(self, answerer: Answerer) -> None:
        """Write an answerer's state to the folder."""
        write_whole(self._folder.answerers / f"{answerer.name}.json", json.dumps(answerer, default=vars))


def release(folder: Folder, name: str) -> int:
    """Free all that an answerer holds for others to take. Gives how many pending requests that frees."""
    with folder.locked():
        roster = Roster(folder)
        if not (answerer := roster.answerers.get(name.lower())):
            raise UserError(f"{folder.path}: no answerer is named {name}; there are: {', '.join(roster.answerers)}")
        freed = sum(roster.owner(ticket.origin) is answerer for ticket in folder.pending())
        for conversation in answerer.conversations.values():
            conversation.released = True
        answerer.forget([])
        answerer.active = 0
        roster.save(answerer)
    return freed


def status(folder: Folder) -> dict[str, Any]:
    """Counts of requests by role, and what each answerer holds."""
    with folder.locked():
        roster, pending, going = Roster(folder), folder.pending(), folder.run_is_going()
    present = {name: a for name, a in roster.answerers.items() if time.time() - a.active < PRESENT}
    answered = Counter(folder.answered_roles())
    roles = {
        role: {"pending": 0, "answered": answered[role], "held": 0, "stranded": 0, "answerers_needed": 0}
        for role in sorted({*answered, *(ticket.origin.role for ticket in pending)})
    }
    holding: Counter[str] = Counter()
    unowned: dict[tuple[str, str], list[Origin]] = {}
    for origin in (ticket.origin for ticket in pending):
        counts = roles[origin.role]
        counts["pending"] += 1
        if owner := roster.owner(origin):
            holding[owner.name] += 1
            counts["held"] += 1
            counts["stranded"] += owner.name not in present
        else:
            unowned.setdefault((origin.role, origin.task), []).append(origin)
    for (role, _), origins in unowned.items():
        # Each answerer can take one conversation of a task, so the rest need new ones.
        beyond = max(0, len(origins) - sum(a.is_fresh_for(origins[0]) for a in present.values()))
        roles[role]["stranded"] += beyond
        roles[role]["answerers_needed"] = max(roles[role]["answerers_needed"], beyond)
    answerers = {
        name: {"role": a.role, "conversations": len(a.conversations), "held": holding[name], "present": name in present}
        for name, a in roster.answerers.items()
    }
    return {"run_is_going": going, "roles": roles, "answerers": answerers}


def status_text(counts: dict[str, Any]) -> str:
    """`status` as a table."""
    width = max(map(len, ["role", *counts["roles"]]))
    lines = [f"{'role':{width}}  pending  answered  held  stranded  answerers needed"]
    for role, row in counts["roles"].items():
        cells = "{pending:7}  {answered:8}  {held:4}  {stranded:8}  {answerers_needed:16}".format(**row)
        lines.append(f"{role:{width}}  {cells}")
    lines.append("Stranded: pending, and no present answerer may take it.")
    for name, row in counts["answerers"].items():
        if row["held"]:
            state = "present" if row["present"] else f"absent; --release {name} frees them"
            lines.append(f"{name} ({row['role']}) holds {row['held']}: {state}")
    lines.append("A run is going." if counts["run_is_going"] else "No run is going.")
    return "\n".join(lines)
