"""Running a contract's checks on a piece of work."""

import asyncio
import os
from collections import defaultdict
from collections.abc import AsyncIterator, Hashable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace

from judges.checks.evaluator import Evaluator, Finding
from judges.checks.registry import evaluator_for, is_bundled, version_of
from judges.checks.reward import solve
from judges.checks.work import Mocked, Work
from judges.errors import UserError
from judges.messages import Transcript
from judges.sandbox import Sandbox
from judges.snapshots import BlobStore, Snapshot, load_snapshot
from judges.tasks import Task
from judges.tasks.layers import folder_snapshot
from judges.truth.baselines import weigh_lapses, weigh_obstacle
from judges.truth.contract import Contract
from judges.truth.evaluation import evaluate, evaluate_alone, may_be_disturbed
from judges.truth.results import CriterionResult, Truth

STAND_IN_SECONDS = 20.0
"""A loop that waits for a mock to run out never ends."""
MENDING_ADVICE = (
    "Mend the check or the task's environment. If the work is meant to provide what is missing, list it in "
    "`deliverables` or add a solution/."
)

Findings = dict[str, Finding]
"""By criterion."""


def cores() -> int:
    """How many processors this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Examiner:
    """Finds the truth about work. At most `slots` checks run at once; by default, one for each core.

    A fault of the machine raises SandboxError, and nothing of that examination is kept. A contract that records
    another version of an evaluator gives `unknown`. With `present_evaluators`, a bundled one runs all the same, and
    the result names the version that ran.
    """

    def __init__(
        self, sandbox: Sandbox, store: BlobStore, *, slots: int | None = None, present_evaluators: bool = False
    ) -> None:
        self.sandbox = sandbox
        self.store = store
        self._present_evaluators = present_evaluators
        self._slot_count = slots or cores()
        self._slots = asyncio.Semaphore(self._slot_count)
        self._entrance = asyncio.Lock()
        self._known: dict[tuple[str, str, Mocked | None], Findings] = {}
        self._in_hand: defaultdict[tuple[str, str, Mocked | None], asyncio.Lock] = defaultdict(asyncio.Lock)

    async def examine(self, contract: Contract, snapshot: Snapshot, transcript: Transcript = ()) -> Truth:
        """The truth by all the criteria."""
        results = (await self.examine_files(contract, snapshot)).criteria
        if len(results) < len(contract.criteria):
            checks = {name: check for name, check in _checks(contract).items() if check.reads_transcript}
            if transcript:
                findings = await self._run(
                    contract, checks, replace(self._work(contract, snapshot), transcript=transcript)
                )
            else:
                findings = dict.fromkeys(checks, Finding("unknown", "there is no transcript to read"))
            results = results | _results(contract, findings)
        return Truth.of({criterion.id: results[criterion.id] for criterion in contract.criteria})

    async def examine_files(self, contract: Contract, snapshot: Snapshot, *, anew: bool = False) -> Truth:
        """The truth by the criteria that need no transcript. Unless `anew`, the same work is checked only once."""
        findings = await (self._find(contract, snapshot) if anew else self._find_once(contract, snapshot))
        settled = {name: await self._settle(contract, name, finding) for name, finding in findings.items()}
        return Truth.of(_results(contract, settled))

    async def vet(self, task: Task, contract: Contract) -> None:
        """Refuse a task whose checks cannot run, or cannot tell finished work from unfinished."""
        truths = [await self.examine_files(contract, each) for each in await self.landmarks(task, contract)]
        faults = await self.obstacles(contract) if len(truths) == 1 else []
        if faults := faults or landmark_faults(*truths):
            raise UserError(f"{task.folder}: {faults[0]}")

    async def landmarks(self, task: Task, contract: Contract) -> list[Snapshot]:
        """The untouched workspace and, if the task has one, the reference solution."""
        start = load_snapshot(contract.workspace, self.store)
        if task.solution and task.solution_is_script:
            script = folder_snapshot(task.solution, self.store)
            async with self._hold(1):
                solved = await solve(self.sandbox, self.store, contract.environment, start, script)
            return [start, solved.snapshot]
        reference = task.reference(start, self.store)
        return [start] if reference is None else [start, reference]

    async def obstacles(self, contract: Contract) -> list[str]:
        """What keeps checks from running on any work, as far as that can be seen without a solution."""
        untouched = await self._baseline(contract, contract.workspace)
        # The untouched workspace can fail a check before it reaches its obstacle, and the stand-in lacks nothing.
        on_stand_in = await self._baseline(contract, contract.workspace, "missing")
        found = {name: each.obstacle for name, each in on_stand_in.items() if each.value == "unknown" and each.obstacle}
        found |= {name: each.obstacle for name, each in untouched.items() if each.obstacle}
        return [
            f"{name} would be unknown for all work, because its check cannot run: {obstacle}\n{MENDING_ADVICE}"
            for name, obstacle in found.items()
        ]

    async def _settle(self, contract: Contract, name: str, finding: Finding) -> Finding:
        """Decide whose doing an obstacle or a lapse is."""
        known = contract.reference or contract.workspace
        if finding.obstacle:
            finding = weigh_obstacle(finding, (await self._baseline(contract, known))[name])
        if finding.lapses and finding.value != "not_done":
            baseline = await self._baseline(contract, known, None if contract.reference else "all")
            finding = weigh_lapses(finding, baseline.get(name), on_stand_in=contract.reference is None)
        return finding

    async def _baseline(self, contract: Contract, digest: str, stand_in: Mocked | None = None) -> Findings:
        known = self._known.get((contract.digest, digest, stand_in))
        return known or await self._find_once(contract, load_snapshot(digest, self.store), stand_in)

    async def _find_once(self, contract: Contract, snapshot: Snapshot, stand_in: Mocked | None = None) -> Findings:
        key = (contract.digest, snapshot.digest, stand_in)
        async with self._in_hand[key]:
            if key not in self._known:
                self._known[key] = await self._find(contract, snapshot, stand_in)
        return self._known[key]

    async def _find(self, contract: Contract, snapshot: Snapshot, stand_in: Mocked | None = None) -> Findings:
        """Run the checks that need no transcript. Only some can run on a stand-in."""
        work = replace(self._work(contract, snapshot), stand_in=stand_in)
        checks = {name: check for name, check in _checks(contract).items() if not check.reads_transcript}
        if stand_in:
            checks = {
                name: check.model_copy(update={"timeout": min(check.timeout, STAND_IN_SECONDS)})
                for name, check in checks.items()
                if check.runs_on_stand_in(work)
            }
        return await self._run(contract, checks, work)

    def _work(self, contract: Contract, snapshot: Snapshot) -> Work:
        request = [contract.goal, contract.rubric, contract.visible_check or "", *(c.text for c in contract.criteria)]
        return Work(
            snapshot=snapshot,
            hidden=load_snapshot(contract.hidden, self.store),
            start=load_snapshot(contract.workspace, self.store),
            deliverables=contract.deliverables,
            transcript=(),
            environment=contract.environment.for_checks(),
            sandbox=self.sandbox,
            store=self.store,
            reference=load_snapshot(contract.reference, self.store) if contract.reference else None,
            request="\n".join(request),
        )

    async def _run(self, contract: Contract, checks: dict[str, Evaluator], work: Work) -> Findings:
        findings: Findings = {}
        batches: defaultdict[Hashable, list[str]] = defaultdict(list)
        for name, check in checks.items():
            if version_of(check) != contract.versions[name] and not (self._present_evaluators and is_bundled(check)):
                findings[name] = Finding("unknown", f"the evaluator is now at version {version_of(check)}")
            else:
                batches[(name,) if check.batch() is None else (check.batch(), check.from_start)].append(name)

        async def run_batch(names: list[str]) -> None:
            async with self._hold(1):
                findings.update(zip(names, await evaluate([checks[name] for name in names], work), strict=True))
            for name in names:
                # A search for obstacles decides no truth, so it is not worth stopping every other check for.
                if may_be_disturbed(first := findings[name]) and work.stand_in != "missing":
                    async with self._hold(self._slot_count):
                        second = await evaluate_alone(checks[name], work)
                    findings[name] = replace(second, processes=first.processes + second.processes)

        try:
            async with asyncio.TaskGroup() as group:
                for names in batches.values():
                    group.create_task(run_batch(names))
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        return findings

    @asynccontextmanager
    async def _hold(self, slots: int) -> AsyncIterator[None]:
        async with AsyncExitStack() as held:
            async with self._entrance:
                for _ in range(slots):
                    await held.enter_async_context(self._slots)
            yield


def landmark_faults(untouched: Truth, reference: Truth | None = None) -> list[str]:
    """Why the checks cannot be trusted, given their truths on the untouched workspace and the reference solution."""
    faults = []
    if untouched.value == "done":
        faults.append("the untouched workspace passes every check, so doing nothing would count as done")
    elif untouched.value == "unknown":
        faults.append("\n".join(["no check fails on the untouched workspace", *untouched.unmet()]))
    if reference is not None and reference.value != "done" and reference.criteria:
        faults.append("\n".join(["the reference solution does not pass", *reference.unmet()]))
    return faults


def _checks(contract: Contract) -> dict[str, Evaluator]:
    return {each.id: evaluator_for(each.check, f"{contract.task}: {each.id}") for each in contract.criteria}


def _results(contract: Contract, findings: Findings) -> dict[str, CriterionResult]:
    checks = _checks(contract)
    return {
        each.id: CriterionResult(
            found.value, each.check.evaluator, version_of(checks[each.id]), found.detail, found.processes
        )
        for each in contract.criteria
        if (found := findings.get(each.id))
    }
