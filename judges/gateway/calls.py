"""Writing a program's model calls to the ledger, and taking them from a turn that is already recorded."""

from collections import deque
from collections.abc import Iterable
from dataclasses import asdict

from msgspec.structs import replace

from judges.digests import digest
from judges.ledger.bodies import ModelCallBody
from judges.ledger.copying import copy_blobs
from judges.ledger.records import Observation
from judges.ledger.storage import Ledger
from judges.messages import Transcript, message_to_json
from judges.models import Request
from judges.recording.attempt import Attempt, Meter

CONVERSATIONS = 8
"""How many a program is expected to hold at once, as it does with helpers."""


class CallLog:
    """The model calls of one turn."""

    def __init__(self, attempt: Attempt, meter: Meter, role: str, key: str) -> None:
        self._attempt, self._meter, self._role, self._key = attempt, meter, role, key
        self._latest: deque[tuple[str, Transcript]] = deque(maxlen=CONVERSATIONS)
        self.ids: list[str] = []
        self.charged = 0
        """Uncached input plus output tokens."""

    def announce(self) -> str:
        """Give a call its identity before it is sent."""
        return self._attempt.register(ModelCallBody)

    def write(self, id: str, request: Request, call: ModelCallBody) -> None:
        """A call that goes on from an earlier one records only the messages that follow."""
        preamble = {"system": request.system, "tools": list(map(asdict, request.tools)), "schema": request.schema}
        after, known = None, 0
        for earlier in self._latest:
            if request.messages[: len(earlier[1])] == earlier[1]:
                after, known = earlier[0], len(earlier[1])
                self._latest.remove(earlier)
                break
        self._latest.appendleft((id, (*request.messages, *filter(None, [call.reply]))))
        sent = tuple(map(message_to_json, request.messages[known:]))
        self._add(id, replace(call, preamble=self._attempt.ledger.put_json(preamble), after=after, messages_json=sent))

    def take_over(self, ids: Iterable[str], source: Ledger) -> None:
        """Record again, as not paid for, the calls that `source` has under these ids."""
        renamed: dict[str | None, str] = {}
        for id in ids:
            record, renamed[id] = source.record(id, ModelCallBody), self.announce()
            copy_blobs(record, source, self._attempt.ledger)
            recorded = record.data.recorded or source is not self._attempt.ledger
            call = replace(record.data, reused=id, recorded=recorded, after=renamed.get(record.data.after))
            self._add(renamed[id], call)

    def _add(self, id: str, call: ModelCallBody) -> None:
        links = {"refs": (call.after,) if call.after else (), "blobs": (call.preamble,)}
        key = digest([self._key, "call", len(self.ids)])
        self._attempt.write(Observation, call, id, key=key, producer=self._role, **links)
        self.ids.append(id)
        meter = self._meter
        meter.add(id, 0.0, call.cost)  # Its time is within the turn's.
        meter.models.add(call.model)
        meter.provenance.add(call.provenance)
        meter.calls += call.error is None
        if call.usage:
            meter.usage += call.usage
            self.charged += call.usage.total - call.usage.cache_read
