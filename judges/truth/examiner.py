"""Running a contract's checks on a piece of work."""

import asyncio
import os
from collections import defaultdict
from collections.abc import AsyncIterator, Hashable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from typing import get_args

from judges.checks.evaluator import Evaluator, Finding, Value
from judges.checks.registry import evaluator_for, is_bundled, version_of
from judges.checks.work import Work
from judges.errors import UserError
from judges.messages import Transcript
from judges.sandbox import Sandbox
from judges.snapshots import BlobStore, Snapshot, load_snapshot
from judges.tasks import Task
from judges.tasks.layers import folder_snapshot, laid_over, only, without
from judges.truth.contract import Contract
from judges.truth.results import CriterionResult, Truth

HANG_SECONDS = 120.0
"""How long past its checks' time limits an evaluator may take before it counts as hung."""
SETUP_SECONDS = 3600.0


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Examiner:
    """Finds the truth about work. At most `slots` checks run at once; by default, one for each core.

    A contract that records another version of an evaluator gives `unknown`. With `present_evaluators`, a bundled one
    runs all the same, and the result names the version that ran.
    """

    def __init__(
        self, sandbox: Sandbox, store: BlobStore, *, slots: int | None = None, present_evaluators: bool = False
    ) -> None:
        self._present_evaluators = present_evaluators
        self.sandbox = sandbox
        self.store = store
        self._slot_count = slots or cores()
        self._slots = asyncio.Semaphore(self._slot_count)
        self._entrance = asyncio.Lock()
        self._known: dict[tuple[str, str], dict[str, CriterionResult]] = {}
        self._in_hand: defaultdict[tuple[str, str], asyncio.Lock] = defaultdict(asyncio.Lock)

    async def examine(self, contract: Contract, snapshot: Snapshot, transcript: Transcript = ()) -> Truth:
        results = (await self.examine_files(contract, snapshot)).criteria
        if len(results) < len(contract.criteria):
            results = results | await self._decide(contract, snapshot, transcript)
        return Truth.of({criterion.id: results[criterion.id] for criterion in contract.criteria})

    async def examine_files(self, contract: Contract, snapshot: Snapshot, *, anew: bool = False) -> Truth:
        """The truth by the criteria that need no transcript. Unless `anew`, the same work is checked only once."""
        if anew:
            return Truth.of(await self._decide(contract, snapshot, None))
        key = (contract.digest, snapshot.digest)
        async with self._in_hand[key]:
            if key not in self._known:
                self._known[key] = await self._decide(contract, snapshot, None)
        return Truth.of(self._known[key])

    async def vet(self, task: Task, contract: Contract) -> None:
        """Refuse a task whose checks cannot tell finished work from unfinished."""
        truths = [await self.examine_files(contract, snapshot) for snapshot in self.landmarks(task, contract)]
        if faults := landmark_faults(*truths):
            raise UserError(f"{task.folder}: {faults[0]}")

    def landmarks(self, task: Task, contract: Contract) -> list[Snapshot]:
        """The untouched workspace and, if the task has one, the reference solution."""
        start = load_snapshot(contract.workspace, self.store)
        if task.solution is None:
            return [start]
        return [start, laid_over(start, folder_snapshot(task.solution, self.store), self.store)]

    async def _decide(
        self, contract: Contract, snapshot: Snapshot, transcript: Transcript | None
    ) -> dict[str, CriterionResult]:
        """With a transcript, the criteria that read one; with None, the others."""
        checks = {each.id: evaluator_for(each.check, f"{contract.task}: {each.id}") for each in contract.criteria}
        findings: dict[str, Finding] = {}
        batches: defaultdict[Hashable, list[str]] = defaultdict(list)
        for name, check in checks.items():
            if check.reads_transcript != (transcript is not None):
                continue
            if version_of(check) != contract.versions[name] and not (self._present_evaluators and is_bundled(check)):
                findings[name] = Finding("unknown", f"the evaluator is now at version {version_of(check)}")
            elif transcript == ():
                findings[name] = Finding("unknown", "there is no transcript to read")
            else:
                batches[name if check.batch() is None else (check.batch(), check.from_start)].append(name)
        start, hidden = load_snapshot(contract.workspace, self.store), load_snapshot(contract.hidden, self.store)
        work = Work(
            snapshot=snapshot,
            hidden=hidden,
            start=start,
            deliverables=contract.deliverables,
            transcript=transcript or (),
            environment=contract.environment,
            sandbox=self.sandbox,
            store=self.store,
        )

        async def settle(names: list[str]) -> None:
            async with self._hold(1):
                findings.update(zip(names, await _evaluate([checks[name] for name in names], work), strict=True))
            for name in names:
                if (first := findings[name]).overran:
                    # A busy machine must not fail good work.
                    async with self._hold(self._slot_count):
                        (second,) = await _evaluate([checks[name]], work)
                    findings[name] = replace(second, processes=first.processes + second.processes)

        async with asyncio.TaskGroup() as group:
            for names in batches.values():
                group.create_task(settle(names))
        return {
            each.id: CriterionResult(
                found.value, each.check.evaluator, version_of(checks[each.id]), found.detail, found.processes
            )
            for each in contract.criteria
            if (found := findings.get(each.id))
        }

    @asynccontextmanager
    async def _hold(self, slots: int) -> AsyncIterator[None]:
        async with AsyncExitStack() as held:
            async with self._entrance:
                for _ in range(slots):
                    await held.enter_async_context(self._slots)
            yield


def landmark_faults(untouched: Truth, reference: Truth | None = None) -> list[str]:
    faults = []
    if untouched.value == "done":
        faults.append("the untouched workspace passes every check, so doing nothing would count as done")
    elif untouched.value == "unknown":
        faults.append("\n".join(["no check fails on the untouched workspace", *untouched.unmet()]))
    if reference is not None and reference.value != "done" and reference.criteria:
        faults.append("\n".join(["the reference solution does not pass", *reference.unmet()]))
    return faults


async def _evaluate(checks: Sequence[Evaluator], work: Work) -> list[Finding]:
    """The one place where an evaluator's own failure becomes `unknown`."""
    # Twice, because a batch that breaks off is run again one check at a time.
    allowed = 2 * sum(check.timeout for check in checks) + HANG_SECONDS + SETUP_SECONDS * bool(work.environment.setup)
    try:
        if paths := checks[0].from_start:
            kept = without(work.snapshot, paths, work.store)
            work = replace(work, snapshot=laid_over(kept, only(work.start, paths, work.store), work.store))
        async with asyncio.timeout(allowed):
            findings = await type(checks[0]).evaluate_batch(checks, work)
        if sum(isinstance(each, Finding) and each.value in get_args(Value) for each in findings) != len(checks):
            raise TypeError(f"evaluate must return a Finding of done, not_done or unknown, and gave {findings[0]!r}")
    except (Exception, SystemExit) as error:
        cause = "it hung" if isinstance(error, TimeoutError) else f"{type(error).__name__}: {error}"
        return [Finding("unknown", f"the evaluator failed: {cause}")] * len(checks)
    return findings
