"""Telling the work's doing from the check's, by what the same check gives on work that is known."""

from dataclasses import replace

from judges.checks.evaluator import Finding

SHOWN_LAPSES = 5


def weigh_obstacle(finding: Finding, baseline: Finding) -> Finding:
    """Settle a finding that met an obstacle. `baseline` is on the reference, or else on the untouched workspace."""
    if baseline.value == "done":
        return replace(finding, value="not_done")
    if finding.value != "unknown" and finding.obstacle != baseline.obstacle:
        return finding
    rest = finding.detail.removeprefix(finding.obstacle)
    return replace(
        finding, value="unknown", detail=f"the check could not run: {finding.obstacle}\n{rest.strip()}".strip()
    )


def weigh_lapses(finding: Finding, baseline: Finding | None, *, on_stand_in: bool = False) -> Finding:
    """Settle a finding with lapses. `baseline` is on the reference, or else on the stand-in if the check has one."""
    expected = set(baseline.lapses if baseline else ())
    caused = [lapse for lapse in finding.lapses if lapse not in expected]
    if not caused:
        return finding
    listed = "\n".join(caused[:SHOWN_LAPSES])
    if on_stand_in and baseline and (baseline.value == "unknown" or baseline.overran):
        return replace(
            finding, value="unknown", detail=f"{listed}\nOnly a solution/ can show whether that is expected."
        )
    return replace(finding, value="not_done", detail=listed)
