"""Calling evaluators, so that neither their own failure nor the machine's counts against the work."""

import asyncio
import re
import sqlite3
from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

from judges.checks.evaluator import Evaluator, Finding, Value, overrun
from judges.checks.work import Work
from judges.errors import SandboxError, UserError
from judges.sandbox.files import MACHINE_FAULTS
from judges.snapshots import WorkspaceTooLarge

HANG_SECONDS = 120.0
"""How long past its checks' time limits an evaluator may take before it counts as hung."""
SETUP_SECONDS = 3600.0
"""For a `setup` command, or for building an image."""
TRIES_ALONE = 3
MAX_STRETCH = 10
"""The most by which a time limit grows on a loaded machine."""
TOLERANCE = 0.1
"""Of the measured share of a check's time that was its own."""
KILLED = 137
_RAN_SHORT = re.compile(
    r"No space left on device|Disk quota exceeded|Cannot allocate memory|Resource temporarily unavailable"
    r"|can't start new thread|Too many open files in system|TimeoutExpired|Timeout \(?>"
)


async def evaluate(checks: Sequence[Evaluator], work: Work) -> list[Finding]:
    """The findings of one batch. An evaluator's failure is `unknown`, and the machine's is a SandboxError."""
    # Twice, because a batch that breaks off is run again one check at a time.
    allowed = 2 * sum(check.timeout for check in checks) + HANG_SECONDS
    if work.environment.setup or work.environment.in_container:
        allowed += SETUP_SECONDS
    try:
        async with asyncio.timeout(allowed):
            findings = await type(checks[0]).evaluate_batch(checks, checks[0].prepare(work))
        if sum(isinstance(each, Finding) and each.value in get_args(Value) for each in findings) != len(checks):
            raise TypeError(f"evaluate must return a Finding of done, not_done or unknown, and gave {findings[0]!r}")
    except WorkspaceTooLarge as error:
        return [Finding("not_done", str(error))] * len(checks)
    except (SandboxError, UserError):
        raise
    except (Exception, SystemExit) as error:
        if _is_machine_fault(error):
            raise SandboxError(f"a check could not run on this machine: {error}") from error
        cause = "it hung" if isinstance(error, TimeoutError) else f"{type(error).__name__}: {error}"
        return [Finding("unknown", f"the evaluator failed: {cause}")] * len(checks)
    return findings


def may_be_disturbed(finding: Finding) -> bool:
    """Whether a check failed in a way that other users of the machine can cause."""
    if finding.value == "done":
        return False
    if finding.overran or _RAN_SHORT.search(finding.detail):
        return True
    return any(
        each.timed_out or each.exit_code == KILLED or _RAN_SHORT.search(each.output) for each in finding.processes
    )


async def evaluate_alone(check: Evaluator, work: Work) -> Finding:
    """Run a check again while no other runs. Time in which it waited for a processor does not count against it."""
    from judges.truth.load import LoadMeter

    limit = check.timeout
    for _ in range(TRIES_ALONE):
        meter = LoadMeter()
        async with meter.measuring():
            stretched = check.model_copy(update={"timeout": limit})
            (finding,) = await evaluate([stretched], replace(work, variables=meter.variables))
        if not finding.processes:
            return finding
        seconds = max(process.seconds for process in finding.processes)
        own = meter.own_seconds(seconds)
        if limit > check.timeout and own > check.timeout * (1 + TOLERANCE):
            return overrun(check.timeout, *finding.processes)
        if not finding.overran:
            # A limit inside the check, such as a test's own, cannot be stretched.
            if may_be_disturbed(finding) and own < seconds / 2 and seconds > 1:
                break
            return finding
        if own >= min(seconds, check.timeout) * (1 - TOLERANCE):
            return finding if limit == check.timeout else overrun(check.timeout, *finding.processes)
        if limit == check.timeout * MAX_STRETCH:
            break
        limit = check.timeout * min(MAX_STRETCH, (1 + 3 * TOLERANCE) * seconds / max(own, seconds / MAX_STRETCH))
    raise SandboxError(
        f"the machine is too busy for a check, which waited {seconds - own:.0f} of {seconds:.0f} s to run"
    )


def _is_machine_fault(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno in MACHINE_FAULTS
    return isinstance(error, MemoryError) or getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
