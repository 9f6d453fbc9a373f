"""What can be proved from a run's records: verification, tracing and the scores."""

from judges.evidence.claims import claims_table
from judges.evidence.integrity import Damage
from judges.evidence.score import EpisodeScore, EvidenceScore
from judges.evidence.subjects import FullScore, full_score
from judges.evidence.tracing import trace
from judges.evidence.verification import Verification, verify
from judges.results.verdicts import seen_by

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
