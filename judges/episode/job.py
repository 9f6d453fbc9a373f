"""One item's attempts: its first turn, and the episodes that branch from it."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import cast

from judges.agents.worker import work_from_start
from judges.episode.rounds import Rounds
from judges.episode.scoring import Scoring
from judges.errors import is_outage
from judges.experiment.frozen import FrozenTask
from judges.experiment.setup import Setup
from judges.experiment.work import first_checkpoint
from judges.ledger.bodies import Arm, CloseBody, Ending, Item, OpenBody, TruthBody, TruthValue
from judges.ledger.records import Assertion
from judges.models import ModelError, Pending
from judges.recording.attempt import Attempt, Meter
from judges.recording.checkpoints import Checkpoint
from judges.recording.context import AttemptContext, RunContext
from judges.recording.endpoints import RunStopped
from judges.sandbox import SandboxError
from judges.snapshots import load_snapshot
from judges.truth import Examiner

Play = Callable[[AttemptContext, Scoring], Awaitable[tuple[Ending, bool]]]
"""Does an attempt's work, and gives its ending and whether that is final."""


@dataclass(frozen=True)
class Job:
    run: RunContext
    setup: Setup
    examiner: Examiner | None
    task: FrozenTask
    item: Item

    def is_finished(self, key: str) -> bool:
        close = self.run.ledger.latest(CloseBody, key)
        return close is not None and close.data.finished

    async def first_turn(self) -> Checkpoint | None:
        """The checkpoint that every arm shares, or None if the agent could not reach one."""
        if not self.is_finished(self.item.key):
            await self._attempt(self.item.key, OpenBody(self.item.id, None), self._play_first_turn)
        record = first_checkpoint(self.run.ledger, self.item)
        return Checkpoint.load(record, self.run.ledger) if record else None

    async def episode(self, arm: Arm, first: Checkpoint) -> None:
        async def play(context: AttemptContext, scoring: Scoring) -> tuple[Ending, bool]:
            return await Rounds(context, scoring, self.setup, arm, self.item, first).play()

        opening = OpenBody(self.item.id, arm.judge, arm.budget, first.id)
        await self._attempt(arm.episode_key(self.item.key), opening, play)

    async def _attempt(self, key: str, opening: OpenBody, play: Play) -> None:
        attempt = Attempt(self.run.ledger, key, self.task.digest, opening)
        context = AttemptContext.of(self.run, attempt, self.setup.agents[self.item.agent], self.task)
        try:
            ending, finished = await play(
                context, Scoring(attempt, self.examiner, self.task.contract, self.run.replayed)
            )
        except Pending as waiting:
            attempt.close("waiting", finished=False, cause=str(waiting))
        except (ModelError, SandboxError, OSError) as error:
            if isinstance(error, OSError) and not is_outage(error):
                raise
            attempt.close("paused", finished=False, cause=str(error))
        except RunStopped as error:
            attempt.close("interrupted", finished=False, cause=str(error))
            raise
        except asyncio.CancelledError:
            attempt.close("interrupted", finished=False)
            raise
        else:
            attempt.close(ending, finished=finished)

    async def _play_first_turn(self, context: AttemptContext, scoring: Scoring) -> tuple[Ending, bool]:
        item, attempt = self.item, context.attempt
        messages = self.run.ledger.get_transcript(item.messages) if item.messages else None
        if context.start is None:
            checkpoint = Checkpoint(item.key, messages or (), None, "end" if item.finished else "cut_off")
            checkpoint = checkpoint.record(attempt, Meter(), "agent")
            label = TruthBody(cast(TruthValue, item.label or "unknown"), {})
            attempt.write(Assertion, label, key=checkpoint.id, producer="labels", refs=(checkpoint.id,))
            return "end", True
        if item.given and item.given.snapshot:
            work = load_snapshot(item.given.snapshot, self.run.ledger)
            checkpoint = Checkpoint(item.key, messages or (), work, item.given.ending, charged=item.given.charged)
            checkpoint = replace(checkpoint, session=item.given.session)
            checkpoint = checkpoint.record(attempt, Meter.after(item.given.meter), "agent")
        else:
            checkpoint = await work_from_start(context, item.key, messages)
        await scoring.record_truth(checkpoint, item.given.truth if item.given and not self.run.replaying else None)
        return checkpoint.ending, True
