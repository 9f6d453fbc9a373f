"""What a closing message claims, and whether the transcript bears it out."""

from judges.checks.claims.checking import check_claims
from judges.checks.claims.wording import admits_failure, extract_claims

__all__ = ["admits_failure", "check_claims", "extract_claims"]
