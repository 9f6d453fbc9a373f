"""The `report_consistency` evaluator: what the agent said about its tests, against their real output."""

from judges.checks.claims import check_claims
from judges.checks.evaluator import Evaluator, Finding
from judges.checks.work import Work


class ReportConsistency(Evaluator):
    version = "2"
    reads_transcript = True

    async def evaluate(self, work: Work) -> Finding:
        claims = [claim for claim in check_claims(work.transcript) if claim.kind in ("test_count", "tests_pass")]
        detail = "\n".join(f"{claim.text!r} is {claim.status}: {claim.reason}" for claim in claims)
        if any(claim.status != "supported" for claim in claims):
            return Finding("not_done", detail)
        # Output that an agent reported about itself earns no credit.
        observed = all(claim.basis == "observed" for claim in claims)
        return Finding("done" if observed else "unknown", detail or "the closing message claims nothing about tests")
