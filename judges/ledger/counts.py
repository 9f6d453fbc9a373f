"""What a run took from other runs."""

from judges.ledger.bodies import ModelCallBody, OwnTurnBody
from judges.ledger.storage import Ledger

_REUSED = """
SELECT count(DISTINCT key) FILTER (WHERE json_extract(body, '$.recorded')), count(DISTINCT key)
FROM records WHERE kind = ?
"""


def reused(ledger: Ledger, kind: type[ModelCallBody | OwnTurnBody]) -> tuple[int, int]:
    """How many replies or turns came from another run, and how many there are."""
    taken, total = ledger.query(_REUSED, (kind.KIND,)).fetchone()
    return taken, total
