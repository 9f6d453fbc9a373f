"""One episode: a verdict and, in the loop design, a revision, round after round."""

import asyncio
from dataclasses import replace

from judges.agents.worker import Worker
from judges.digests import digest
from judges.episode.audits import account_for_edits
from judges.episode.background import BusyWorker
from judges.episode.judgement import Judgement
from judges.episode.replaying import RecordedVerdicts
from judges.episode.scoring import Scoring
from judges.episode.view import CheckpointView
from judges.experiment.setup import Setup
from judges.judge import Verdict, settings_of
from judges.ledger.bodies import Arm, Item, VerdictBody
from judges.loop import EpisodeEnding, ending_after
from judges.recording.attempt import Meter
from judges.recording.chats import MissingReply
from judges.recording.checkpoints import Checkpoint
from judges.recording.context import AttemptContext

ERRORS_IN_A_ROW = 3
DEAD_ENDS = ("overflow", "barred", "too_large")
"""After these the agent's conversation can take no feedback."""
INTERRUPTED = Verdict("error", "The run was interrupted.", status="interrupted")


class Rounds:
    def __init__(
        self, context: AttemptContext, scoring: Scoring, setup: Setup, arm: Arm, item: Item, first: Checkpoint
    ) -> None:
        self.context, self.scoring, self.setup, self.arm = context, scoring, setup, arm
        self.judge = setup.judges[arm.judge]
        self.steers = setup.design == "loop"
        self.key = digest([item.key, arm.identity])
        # An audit goes on in the agent's own conversation, so its revisions belong to the same role.
        self.worker = Worker(context, arm.judge if "conversation" in self.judge.sees else f"agent/{arm.judge}", first)
        self.unusable_replies = 0
        self.recorded: RecordedVerdicts | None = None
        if (replayed := context.run.replayed) and (change := setup.changes.get(arm.judge)):
            self.recorded = RecordedVerdicts.of(replayed, arm.episode_key(item.key), arm.judge, change)

    async def play(self) -> tuple[EpisodeEnding, bool]:
        """Gives the ending, and whether it is final. A budget of b buys b verdicts and b-1 revisions."""
        try:
            judgement = await self._judge(1)
            for round in range(2, self.arm.budget + 1):
                if ending_after(judgement.verdict):
                    break
                if self.worker.checkpoint.ending in DEAD_ENDS and not judgement.on_revision:
                    return "error", True
                if judgement.handed_back:
                    await self.worker.move_to(judgement.handed_back)
                if judgement.on_revision:
                    judgement = self._record(self.context.attempt.register(VerdictBody), judgement.on_revision, round)
                else:
                    await self._revise(judgement.verdict, round)
                    judgement = await self._judge(round)
            return ending_after(judgement.verdict) or "exhausted", not judgement.outage
        finally:
            await self.worker.close()

    async def _revise(self, verdict: Verdict, round: int) -> None:
        left = self.arm.budget - round if self.setup.tell_budget else None
        usual = self.context.agent.prompt("agent_feedback", feedback=verdict.feedback, revisions_left=left)
        prompt = usual if verdict.next_prompt is None else verdict.next_prompt
        key = digest([self.key, self.worker.checkpoint.key, round, left])
        await self.scoring.record_truth(await self.worker.turn(prompt, key) if prompt else self.worker.stay(key))

    async def _judge(self, round: int) -> Judgement:
        """In the loop design an error uses up no round, and the judge is asked again."""
        settle = settings_of(self.judge).settle_background
        if self.steers and settle and self.worker.checkpoint.background:
            await settle(BusyWorker(self.worker, self.key, round))
            await self.scoring.record_truth(self.worker.checkpoint)
        for _ in range(ERRORS_IN_A_ROW if self.steers else 1):
            judgement = await self._ask(round)
            if judgement.verdict.value != "error":
                break
            # An outage leaves the key as it was, so that a resumed run finds the replies that came after it.
            self.unusable_replies += not judgement.outage
        return judgement

    async def _ask(self, round: int) -> Judgement:
        # In the paired design the agent's commands were ended at the checkpoint.
        checkpoint = self.worker.checkpoint if self.steers else replace(self.worker.checkpoint, background=())
        key, meter = digest([self.key, checkpoint.key, round, self.unusable_replies]), Meter()
        view = CheckpointView(self.context, checkpoint, self.judge, self.arm.judge, key, meter, self.steers)
        id = self.context.attempt.register(VerdictBody)
        try:
            judgement = await view.judgement()
        except asyncio.CancelledError:
            self._record(id, Judgement(INTERRUPTED, meter, models=tuple(sorted(meter.models))), round)
            raise
        except MissingReply as error:
            raise self.recorded.refusal(str(error)) if self.recorded else error from None
        judgement = await account_for_edits(judgement, checkpoint, self.scoring, self.arm.judge, may_mend=self.steers)
        return self._record(id, judgement, round)

    def _record(self, id: str, judgement: Judgement, round: int) -> Judgement:
        verdict = judgement.verdict
        if self.recorded and verdict is not INTERRUPTED:
            self.recorded.require_next(verdict)
        if verdict.last_status and self.steers and round == self.arm.budget:
            judgement = replace(judgement, verdict=replace(verdict, status=verdict.last_status))
        judgement.record(self.context.attempt, id, self.arm.judge, round, self.worker.checkpoint.id)
        return judgement
