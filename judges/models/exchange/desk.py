"""One answerer's visit to the exchange: take its replies, then show what it is to answer next."""

import re
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

from judges.digests import digest
from judges.errors import UserError
from judges.messages import AssistantMessage, ToolResult, Transcript
from judges.models.base import Origin, Reply, Request
from judges.models.exchange import notation
from judges.models.exchange.folder import Folder, Ticket, keys
from judges.models.exchange.notation import Refused
from judges.models.exchange.roster import Answerer, HeldConversation, Roster

LINGER = 10
"""Seconds to wait for a conversation to go on before starting another."""
LONGEST_STEP = 180
"""Seconds after a reply for which a running command may still bring a next request."""
QUIET = 30
"""Seconds with no new conversation for a role, after which a run is taken to have posted all that it can."""
_FRAME = 500
"""Characters kept for the lines before and after the requests."""


@dataclass
class Visit:
    """What one run of `judges answer` recorded, refused and showed."""

    state: Literal["requests", "more", "refused", "nothing_yet", "nothing_left"] = "requests"
    recorded: list[int] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)
    open: list[int] = field(default_factory=list)
    """The numbers of the requests that await this answerer's reply."""
    text: str = ""


@dataclass
class Desk:
    """Serves one answerer, with the options of `judges answer`."""

    folder: Folder
    name: str
    role: str = ""
    continues: Sequence[str] = ()
    batch: int = 1
    max_chars: int = 28_000
    full: bool = False
    printable: Callable[[str], str] = str
    """Applied before text is measured against `max_chars`."""

    def __post_init__(self) -> None:
        self.name = self.name.lower()
        if not re.fullmatch(r"[a-z0-9][a-z0-9_.-]{0,63}", self.name):
            raise UserError(f"--as {self.name}: a name is up to 64 letters, digits, dots, dashes and underscores")

    def visit(self, replies: str = "", wait: float = 0) -> Visit:
        """Record these replies, then show what is next, waiting up to `wait` seconds for something."""
        visit, start = Visit(), time.monotonic()
        if replies.strip():
            with self._seated():
                self._take(replies, visit)
        while True:
            posted = keys(self.folder.requests)
            with self._seated():
                deadline = start + LINGER
                if time.monotonic() >= deadline or not self._should_linger(visit):
                    self._show(visit)
                    deadline = start + wait
                    if visit.state != "nothing_yet" or time.monotonic() >= deadline:
                        return visit
            until = min(time.monotonic() + 2, deadline)
            while time.monotonic() < until and keys(self.folder.requests) <= posted:
                time.sleep(0.1)

    @contextmanager
    def _seated(self) -> Iterator[None]:
        with self.folder.locked():
            self._roster = Roster(self.folder)
            me = self._me = self._roster.answerers.get(self.name) or Answerer(self.name)
            if me.role and self.role not in ("", me.role):
                raise UserError(f"{self.name} plays {me.role}, and an answerer plays one role only")
            me.continues = sorted({*me.continues, *self.continues})
            me.active = time.time()
            self._pending = {ticket.origin.key: ticket for ticket in self.folder.pending()}
            me.again = [key for key in me.again if key in self._pending]
            if me.paging not in self._pending:
                me.unread = ""
            yield
            if me.conversations:
                self._roster.save(me)

    def _open(self) -> dict[int, Ticket]:
        tickets = ((number, self._pending.get(key)) for number, key in enumerate(self._me.shown, 1))
        return {number: ticket for number, ticket in tickets if ticket and self._me.holds(ticket.origin.conversation)}

    def _mine(self) -> list[Ticket]:
        """Requests that only this answerer may take."""
        return [ticket for ticket in self._pending.values() if self._roster.owner(ticket.origin) is self._me]

    def _take(self, text: str, visit: Visit) -> None:
        try:
            replies = notation.split_replies(text)
        except Refused as cause:
            visit.refused.append(f"REFUSED: {cause}.")
            return
        times = Counter(number for number, _ in replies)
        for number, lines in dict(replies).items():
            try:
                if times[number] > 1:
                    raise Refused("it is given twice; write one reply to a request")
                self._record(number, lines)
                visit.recorded.append(number)
            except Refused as cause:
                visit.refused.append(f"REFUSED reply {number}: {str(cause)[:400]}.")

    def _record(self, number: int, lines: list[str]) -> None:
        me = self._me
        if not 0 < number <= len(me.shown):
            raise Refused("you have been shown no request with that number")
        if me.shown[number - 1] not in self._pending:
            raise Refused("that request has its reply already, and a reply is never replaced")
        if not (ticket := self._open().get(number)):
            raise Refused("that conversation was released, and is no longer yours")
        if me.unread and me.paging == ticket.origin.key:
            raise Refused("you have not read all its pages; run the command with no reply for the next one")
        request = self.folder.request(ticket)
        message = notation.parse_reply(lines, request)
        self.folder.record(ticket, me.name, Reply(message))
        del self._pending[ticket.origin.key]
        conversation = me.conversations[ticket.origin.conversation]
        conversation.known = len(request.messages) + 1
        conversation.fingerprint = _fingerprint((*request.messages, message))
        called = sorted({call.name for call in message.calls})
        conversation.ending = " ".join([ticket.origin.role, *called]) if request.tools else None
        conversation.answered = time.time()

    def _going_on(self, within: float) -> set[str]:
        """Conversations answered in the last `within` seconds whose next request may be on its way.

        A run does not say when a conversation is over. An ending that led nowhere twice, and never anywhere, is
        taken for a last word.
        """
        me, now = self._me, time.time()
        idle = {key: c for key, c in me.conversations.items() if c.ending is not None and not c.released}
        for ticket in self._mine():
            idle.pop(ticket.origin.conversation if me.holds(ticket.origin.conversation) else ticket.origin.parent, None)
        dead_ends = Counter(c.ending for c in idle.values() if now - c.answered >= LINGER)
        recent = {key: c.ending for key, c in idle.items() if now - c.answered < within}
        return {key for key, ending in recent.items() if ending in me.followed or dead_ends[ending] < 2}

    def _should_linger(self, visit: Visit) -> bool:
        if not visit.recorded or visit.refused or not self.folder.run_is_going():
            return False
        return bool(self._going_on(LINGER))

    def _show(self, visit: Visit) -> None:
        me = self._me
        me.rereading = me.rereading and bool(me.unread or me.again)
        # The same command fetches the next page, so --full starts over only once its pages are read.
        if self.full and not me.rereading and not visit.refused:
            me.forget([ticket.origin.key for ticket in self._open().values()])
        parts = [f"Recorded: {_numbers(visit.recorded)}."] if visit.recorded else []
        if visit.refused:
            parts += visit.refused
        elif me.unread:
            parts.append(f"@@@ request {me.shown.index(me.paging) + 1}, next page")
            parts.append(self._page(self.max_chars - _FRAME))
        else:
            parts += self._deal()
        visit.open = list(self._open())
        numbers = _numbers(visit.open)
        if visit.refused:
            visit.state = "refused"
            closing = f"Still open: {numbers}. Send a mended reply." if numbers else "Run the command with no reply."
        elif me.unread or me.again:
            visit.state = "more"
            closing = "@@@ MORE to read before you answer. Run the command again, with no reply, for the next page."
        elif visit.open:
            visit.state = "requests"
            closing = (
                f"@@@ end. Open: {numbers}. Answer on stdin: `@@@ reply {visit.open[0]}`, text, then any "
                "`@@@ call TOOL` and `@@@ arg NAME` lines. --full shows all again."
            )
        else:
            left, cause = self._outlook()
            visit.state = "nothing_left" if left else "nothing_yet"
            advice = "Stop here." if left else "Run the command again with --wait 60."
            closing = f"NOTHING {'LEFT' if left else 'YET'}: {cause}. {advice}"
            me.active *= not left
        visit.text = self.printable("\n".join([*parts, closing]))

    def _deal(self) -> list[str]:
        """Claim and write out as many requests as the batch and the page have room for."""
        me = self._me
        again = [self._pending[key] for key in me.again]
        parts: list[str] = []
        room = self.max_chars - _FRAME - 8 * self.batch
        for ticket in self._candidates(again):
            if ticket not in again and len(self._open()) >= self.batch:
                break
            definitions = list(me.definitions)
            text = self.printable("\n".join(self._write(ticket, self.folder.request(ticket), definitions)))
            if parts and len(text) > room:
                break
            self._claim(ticket.origin)
            me.definitions, me.unread, me.paging = definitions, text, ticket.origin.key
            parts.append(self._page(room))
            room -= len(text) + 1
        return parts

    def _candidates(self, again: list[Ticket]) -> Iterator[Ticket]:
        yield from again
        yield from sorted((t for t in self._mine() if t.origin.key not in self._me.shown), key=lambda t: t.posted)
        # Shuffled, since in the run's order the first answerer would get the same kind of case from every task.
        for ticket in sorted(self._pending.values(), key=lambda t: digest([self.name, t.origin.conversation])):
            if not self._roster.owner(ticket.origin) and self._me.is_fresh_for(ticket.origin, self.role):
                yield ticket

    def _claim(self, origin: Origin) -> None:
        me = self._me
        if origin.key in me.again:
            me.again.remove(origin.key)
            return
        me.shown.append(origin.key)
        me.role = me.role or origin.role
        if before := me.conversations.get(origin.conversation) or me.conversations.get(origin.parent):
            if before.ending is not None and before.ending not in me.followed:
                me.followed.append(before.ending)
            before.ending = None
        me.conversations.setdefault(origin.conversation, HeldConversation(len(me.conversations) + 1, origin.task))

    def _write(self, ticket: Ticket, request: Request, definitions: list[str]) -> Iterator[str]:
        """The request, less what this answerer knows. Adds the definitions that it spells out to `definitions`."""
        me, origin = self._me, ticket.origin
        if not definitions:
            definitions.append("guide")
            yield notation.GUIDE
        held = me.conversations.get(origin.conversation)
        before = held if held and held.known else me.conversations.get(origin.parent)
        known = 0
        if before and before.fingerprint == _fingerprint(request.messages[: before.known]):
            known = before.known
        if not before or not known:
            start = "from its start"
        elif before is held:
            start = "after your last reply in it"
        else:
            start = f"a copy of conversation {before.number} that goes on after your last reply there"
        number = me.shown.index(origin.key) + 1 if origin.key in me.shown else len(me.shown) + 1
        yield f"@@@ request {number}: conversation {held.number if held else len(me.conversations) + 1}, {start}"

        tools = "\n".join(map(notation.describe, request.tools))
        schema = notation.compact(request.schema) if request.schema else ""
        reminders = {
            "tools": ": " + ", ".join(map(notation.signature, request.tools)),
            "reply schema": ": " + ", ".join((request.schema or {}).get("properties", ())),
        }
        for title, text in (("system prompt", request.system), ("tools", tools), ("reply schema", schema)):
            if not text:
                continue
            if (key := digest([title, text])[:16]) in definitions:
                yield f"@@@ {title} #{definitions.index(key)}, as before{reminders.get(title, '') if not known else ''}"
            else:
                definitions.append(key)
                yield notation.section(f"{title} #{len(definitions) - 1}", text)
        for message in request.messages[known:]:
            yield from notation.sections(message)

    def _page(self, room: int) -> str:
        """Take the next page off the unread text, ending it with a whole line where one is near."""
        text = self._me.unread
        end = text.rfind("\n", room // 2, room) if len(text) > room else len(text)
        if end >= 0:
            page, self._me.unread = text[:end], text[end + 1 :]
        else:
            page = f"{text[:room]}\n@@@ (this line goes on after the page break)"
            self._me.unread = "\\" * text.startswith("@@@", room) + text[room:]
        return page

    def _outlook(self) -> tuple[bool, str]:
        """Whether this answerer, with nothing to answer now, can stop; and why."""
        me, going = self._me, self.folder.run_is_going()
        posted = keys(self.folder.requests)
        if not going and not posted:
            return (True, "the run is over") if keys(self.folder.replies) else (False, "no request has come")
        if posted.intersection(me.shown) - self._pending.keys():
            return False, "the run has not collected your replies" + ("" if going else ", and must be resumed first")
        tasks = {conversation.task for conversation in me.conversations.values() if not conversation.released}
        revises = any(role.startswith("agent/") for role in (me.role, *me.continues))
        being_judged = revises and any(
            t.origin.task in tasks and t.origin.role != me.role for t in self._pending.values()
        )
        if being_judged or (going and self._going_on(LONGEST_STEP)):
            return False, "a conversation of yours may still go on"
        barred = [t for t in self._pending.values() if t.origin.role == me.role and not self._roster.owner(t.origin)]
        if barred and (not going or time.time() - max(ticket.posted for ticket in barred) > QUIET):
            return True, f"the {len(barred)} open for your role are on tasks that you have met, and need someone new"
        roles = Counter(ticket.origin.role for ticket in self._pending.values())
        others = ", ".join(f"{role} {count}" for role, count in roles.most_common(8)) or "none"
        return False, f"the run is not over, but no request is free for you (pending: {others})"


def _fingerprint(messages: Transcript) -> str:
    """Tool output is left out, since a resume may run a command again and print another timing."""
    said = [
        [message.text, [[c.name, c.arguments] for c in message.calls] if isinstance(message, AssistantMessage) else 0]
        for message in messages
        if not isinstance(message, ToolResult)
    ]
    return digest([len(messages), said])[:16]


def _numbers(numbers: Sequence[int]) -> str:
    return ", ".join(map(str, numbers))
