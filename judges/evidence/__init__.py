"""The records of a run: their types, the ledger that holds them, and what can be proved from it."""

from judges.evidence.claims import claims_table
from judges.evidence.integrity import Damage
from judges.evidence.score import EpisodeScore, EvidenceScore
from judges.evidence.subjects import FullScore, full_score
from judges.evidence.tracing import seen_by, trace
from judges.evidence.verification import Verification, verify

__all__ = [
    "Damage",
    "EpisodeScore",
    "EvidenceScore",
    "FullScore",
    "Verification",
    "claims_table",
    "full_score",
    "seen_by",
    "trace",
    "verify",
]
