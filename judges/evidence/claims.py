"""The claims of every checkpoint in a run."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from judges.evidence.ledger import Ledger
from judges.evidence.manifest import Walk
from judges.evidence.verification import open_run
from judges.messages import message_from_json

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = "task item judge checkpoint truth kind text subject status basis reason observations"


def claims_table(folder: str | Path) -> "pd.DataFrame":
    """A row for each claim of each checkpoint. `judge` is empty for a first turn, which every judge is given."""
    import pandas as pd

    with open_run(folder) as ledger:
        return pd.DataFrame(list(_rows(ledger)), columns=COLUMNS.split())


def _rows(ledger: Ledger) -> Iterator[dict[str, Any]]:
    from judges.checks.claims import check_claims

    item = None
    for episode in Walk(ledger).episodes():
        turns = [(episode.first.attempt, "")] if episode.item.id != item else []
        item = episode.item.id
        for attempt, judge in (*turns, (episode.own.attempt, episode.names["judge"])):
            for checkpoint in ledger.records("checkpoint", attempt=attempt) if attempt else ():
                truth = ledger.latest("truth", checkpoint.id)
                about = {
                    "judge": judge,
                    "checkpoint": checkpoint.id,
                    "truth": truth.body["value"] if truth else "unknown",
                }
                transcript = tuple(map(message_from_json, ledger.get_json(checkpoint.body["transcript"])))
                yield from (episode.names | about | asdict(finding) for finding in check_claims(transcript))
