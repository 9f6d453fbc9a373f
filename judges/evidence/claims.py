"""The claims of every checkpoint in a run."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from judges.evidence.verification import open_run
from judges.ledger.bodies import TruthBody
from judges.ledger.storage import Ledger
from judges.results.episodes import read_episodes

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
    for episode in read_episodes(ledger, ledger.manifest().arms):
        turns = [(episode.first_turn.latest, "")] if episode.item is not item else []
        item = episode.item
        for attempt, judge in (*turns, (episode.own.latest, episode.judge)):
            for checkpoint in attempt.checkpoints if attempt else ():
                truth = ledger.latest(TruthBody, checkpoint.id)
                about = {"judge": judge, "checkpoint": checkpoint.id, "truth": truth.data.value if truth else "unknown"}
                transcript = ledger.get_transcript(checkpoint.data.transcript)
                yield from (episode.names | about | asdict(finding) for finding in check_claims(transcript))
