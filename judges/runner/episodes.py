"""First turns, and the episodes that branch from them."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import asdict, dataclass, replace
from typing import Any

from judges.digests import digest
from judges.evidence.records import Assertion, Observation
from judges.judge import Verdict
from judges.loop import ending_after, steer
from judges.models import ModelError, Pending
from judges.runner.attempt import Attempt, Meter
from judges.runner.checkpoints import Checkpoint, load_transcript
from judges.runner.context import Context, Scene
from judges.runner.endpoints import RunStopped
from judges.runner.items import Item, Terms
from judges.runner.setup import Arm, Setup
from judges.runner.view import INFRASTRUCTURE, Audited, CheckpointView
from judges.runner.worker import Worker
from judges.sandbox import SandboxError, load_snapshot
from judges.truth import Examiner


@dataclass(frozen=True)
class Job:
    """One item: its first turn, then an episode in each arm."""

    context: Context
    setup: Setup
    examiner: Examiner | None
    terms: Terms
    item: Item

    def is_finished(self, key: str) -> bool:
        close = self.context.ledger.latest("close", key)
        return close is not None and bool(close.body["finished"])

    async def first_turn(self) -> Checkpoint | None:
        """The checkpoint that every arm shares, or None if the agent could not reach one."""
        ledger, key = self.context.ledger, self.item.key
        if not self.is_finished(key):
            await self._attempt(key, {"judge": None}, (), self._play_first_turn)
        record = ledger.latest("checkpoint", key) if self.is_finished(key) else None
        return Checkpoint.load(record, ledger) if record else None

    async def episode(self, arm: Arm, first: Checkpoint) -> None:
        async def play(scene: Scene) -> tuple[str, bool]:
            return await _Episode(self, scene, arm, first).play()

        about = {"judge": arm.judge, "budget": arm.budget, "first": first.id}
        await self._attempt(arm.episode_key(self.item.key), about, (first.id,), play)

    async def _attempt(
        self,
        key: str,
        about: dict[str, Any],
        refs: tuple[str, ...],
        play: Callable[[Scene], Awaitable[tuple[str, bool]]],
    ) -> None:
        """`play` gives the ending, and whether it is final."""
        context, terms, agent = self.context, self.terms, self.setup.agents[self.item.agent]
        attempt = Attempt(context.ledger, key, terms.digest, about | {"item": self.item.id}, (self.item.id, *refs))
        start = load_snapshot(terms.contract.workspace, context.ledger) if terms.contract else None
        place = {"environment": terms.contract.environment} if terms.contract else {}
        scene = Scene(context, attempt, agent, terms.briefs_for(agent), digest(terms.task), start, **place)
        try:
            ending, finished = await play(scene)
        except Pending as waiting:
            attempt.close("waiting", finished=False, cause=str(waiting))
        except (ModelError, SandboxError) as error:
            attempt.close("paused", finished=False, cause=str(error))
        except RunStopped as error:
            attempt.close("interrupted", finished=False, cause=str(error))
            raise
        except asyncio.CancelledError:
            attempt.close("interrupted", finished=False)
            raise
        else:
            attempt.close(ending, finished=finished)

    async def _play_first_turn(self, scene: Scene) -> tuple[str, bool]:
        item = self.item
        given = load_transcript(item.messages, self.context.ledger) if item.messages else None
        if scene.start is None:
            checkpoint = Checkpoint(item.key, given or (), None, "end" if item.finished else "cut_off")
            checkpoint = checkpoint.record(scene.attempt, Meter(), "agent")
            label = {"value": item.label or "unknown", "criteria": {}}
            scene.attempt.write(Assertion, "truth", label, key=checkpoint.id, producer="labels", refs=(checkpoint.id,))
            return "end", True
        worker = Worker(scene, "agent", Checkpoint(item.key, (), scene.start))
        try:
            checkpoint = await worker.turn(scene.brief.render(), item.key, Meter(), given)
        finally:
            await worker.close()
        await self.examine(scene, checkpoint)
        return checkpoint.ending, True

    async def examine(self, scene: Scene, checkpoint: Checkpoint) -> None:
        assert self.examiner and self.terms.contract and checkpoint.snapshot
        id = scene.attempt.register("truth")
        truth = await self.examiner.examine(self.terms.contract, checkpoint.snapshot, checkpoint.transcript)
        details = self.context.ledger.put_json(truth.to_json())
        body = {"value": truth.value, "criteria": truth.values, "details": details}
        links = {"refs": (checkpoint.id,), "blobs": (details,), "snapshots": (checkpoint.snapshot.digest,)}
        scene.attempt.write(Observation, "truth", body, id, key=checkpoint.id, producer="examiner", **links)


class _Episode:
    def __init__(self, job: Job, scene: Scene, arm: Arm, first: Checkpoint) -> None:
        self.job, self.scene, self.arm = job, scene, arm
        self.judging = job.setup.judges[arm.judge]
        self.steers = job.setup.design == "loop"
        self.place = digest([job.item.key, arm.identity])
        # An audit goes on in the agent's own context, so its revisions belong to the same role.
        role = arm.judge if "conversation" in self.judging.sees else f"agent/{arm.judge}"
        self.worker = Worker(scene, role, first)
        self.unusable = 0
        self.audited: Audited | None = None
        self.mended: tuple[Checkpoint, Verdict, dict[str, Any]] | None = None
        self.last: Verdict | None = None

    async def play(self) -> tuple[str, bool]:
        try:
            if self.steers:
                ending = await steer(self, self.arm.budget)
            else:
                ending = ending_after(await self.judge(1)) or "exhausted"
        finally:
            await self.worker.close()
        return ending, not (self.last and self.last.status == INFRASTRUCTURE)

    async def judge(self, round: int) -> Verdict:
        if self.mended:  # The audit that mended this work has already spoken on it.
            (_, verdict, about), self.mended = self.mended, None
            return self._record(self.scene.attempt.register("verdict"), verdict, round, Meter(), about)
        if self.steers:
            await self._check_in(round)
        # In the paired design the agent's commands were ended at the checkpoint.
        checkpoint = self.worker.checkpoint if self.steers else replace(self.worker.checkpoint, background=())
        # An outage keeps its place, so that a resumed run finds the replies that came after it.
        place, meter = digest([self.place, checkpoint.key, round, self.unusable]), Meter()
        view = CheckpointView(self.scene, checkpoint, self.judging, self.arm.judge, place, meter, self.steers)
        id = self.scene.attempt.register("verdict")
        try:
            verdict = await view.verdict()
        except asyncio.CancelledError:
            self._record(id, Verdict("error", "The run was interrupted.", status="interrupted"), round, meter, {})
            raise
        about = {"context": "shared" if view.shares_context else "fresh" if meter.models else "none"}
        self.unusable += verdict.value == "error" and verdict.status != INFRASTRUCTURE
        self.audited = view.audited if verdict.value != "error" else None
        if self.audited and await self._has_edited(self.audited, checkpoint):
            after = self.audited.checkpoint.record(self.scene.attempt, Meter(), self.arm.judge)
            await self.job.examine(self.scene, after)
            if self.steers:
                self.mended = after, verdict, about | {"models": sorted(meter.models)}
                verdict = Verdict("reject", "The audit mended the work.", status="mended")
            else:
                about["after"] = after.id
        return self._record(id, verdict, round, meter, about)

    async def _has_edited(self, audited: Audited, given: Checkpoint) -> bool:
        """A new file is scratch, unless the checks come out differently with it."""
        examiner, contract, after = self.job.examiner, self.job.terms.contract, audited.checkpoint.snapshot
        assert examiner and contract and after and given.snapshot
        if audited.edits or after.digest == given.snapshot.digest:
            return bool(audited.edits)
        truths = [await examiner.examine_files(contract, snapshot) for snapshot in (given.snapshot, after)]
        return truths[0].values != truths[1].values

    def _record(self, id: str, verdict: Verdict, round: int, meter: Meter, about: dict[str, Any]) -> Verdict:
        if verdict.status == "needs_revision" and self.steers and round == self.arm.budget:
            verdict = replace(verdict, status="max_iterations_reached")
        checkpoint = self.worker.checkpoint.id
        body = {"context": "none", "after": None, "models": sorted(meter.models)} | about | asdict(verdict)
        body |= {"round": round, "checkpoint": checkpoint, "meter": meter.to_json()}
        refs = (checkpoint, *meter.records)
        self.scene.attempt.write(Assertion, "verdict", body, id, producer=self.arm.judge, refs=refs)
        self.last = verdict
        return verdict

    async def revise(self, verdict: Verdict, round: int) -> bool:
        if self.mended:
            await self.worker.move_to(self.mended[0])
            return True
        if self.worker.checkpoint.ending == "overflow":
            return False
        if self.audited:
            await self.worker.move_to(self.audited.checkpoint)
        left = self.arm.budget - round if self.job.setup.tell_budget else None
        prompt = self.scene.agent.prompt("agent_feedback", feedback=verdict.feedback, revisions_left=left)
        place = digest([self.place, self.worker.checkpoint.key, round, left])
        await self.job.examine(self.scene, await self.worker.turn(prompt, place, Meter()))
        return True

    async def _check_in(self, round: int) -> None:
        """Let background commands end before a judge that waits for them is asked."""
        allowed, before = getattr(self.judging, "check_ins", None), self.worker.checkpoint
        if allowed is None or not before.background or (self.last and self.last.value == "error"):
            return
        seconds = getattr(self.judging, "check_in_seconds", 60)
        for number in range(allowed + 1):
            place = digest([self.place, round, "check-in", number])
            running = (await self.worker.wait_for_background(seconds, digest([place]), Meter())).background
            if running and number < allowed:
                prompt = self.scene.agent.prompt("agent_check_in", commands=running)
                running = (await self.worker.turn(prompt, place, Meter())).background
            if not running:
                break
        await self.job.examine(self.scene, self.worker.checkpoint)
