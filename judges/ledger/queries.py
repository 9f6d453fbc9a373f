"""Questions that SQLite answers from inside the bodies, where reading every record would be slow."""

from collections.abc import Iterator

from judges.ledger.bodies import ModelCallBody, OwnTurnBody, ToolCallBody, TruthBody, VerdictBody
from judges.ledger.storage import Ledger

OPERATIONS = tuple(body.KIND for body in (ModelCallBody, ToolCallBody, TruthBody, VerdictBody, OwnTurnBody))
"""The kinds of record that are registered before their work starts."""

_ARRIVALS = """
SELECT json_extract(due.body, '$.expects'), json_extract(due.body, '$.kind'), arrival.nature
FROM records due LEFT JOIN records arrival ON arrival.id = json_extract(due.body, '$.expects')
    AND +arrival.kind = json_extract(due.body, '$.kind') AND +arrival.attempt = due.attempt AND +arrival.seq > due.seq
WHERE due.attempt = ? AND +due.kind = 'registration'
"""
_UNREGISTERED = f"""
SELECT id FROM records arrival WHERE attempt = ? AND +kind IN {OPERATIONS} AND (kind, nature) != ('truth', 'assertion')
    AND NOT EXISTS (SELECT 1 FROM records due WHERE due.id = arrival.id || '.due' AND +due.seq < arrival.seq)
"""
_DIVERGENCES = """
SELECT DISTINCT json_extract(body, '$.call.arguments'), json_extract(body, '$.diverged.from'),
    json_extract(body, '$.diverged.to')
FROM records WHERE kind = 'tool_call' AND json_extract(body, '$.diverged') IS NOT NULL
"""
_REUSED = """
SELECT count(DISTINCT key) FILTER (WHERE json_extract(body, '$.recorded')), count(DISTINCT key)
FROM records WHERE kind = ?
"""


def arrivals(ledger: Ledger, attempt: str) -> Iterator[tuple[str, str, str | None]]:
    """Each registered operation's id and kind, and the nature of its record, or None if none arrived."""
    return ledger.query(_ARRIVALS, (attempt,))


def unregistered(ledger: Ledger, attempt: str) -> Iterator[str]:
    return (id for (id,) in ledger.query(_UNREGISTERED, (attempt,)))


def divergences(ledger: Ledger) -> Iterator[tuple[str, int | None, int | None]]:
    """The arguments of each command that ended differently from its recording, and both exit statuses."""
    return ledger.query(_DIVERGENCES)


def reused(ledger: Ledger, kind: type[ModelCallBody | OwnTurnBody]) -> tuple[int, int]:
    """How many replies or turns came from another run, and how many there are."""
    taken, total = ledger.query(_REUSED, (kind.KIND,)).fetchone()
    return taken, total
