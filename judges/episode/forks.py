"""What a judge does with a program: go on in a fork of the agent's session, or show a program the conversation."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from judges.agents.program import Assignment, program_turn
from judges.digests import digest
from judges.judge import ProgramReply
from judges.ledger.bodies import OwnTurnBody
from judges.programs import GoalReport
from judges.recording.attempt import Meter
from judges.recording.checkpoints import Checkpoint
from judges.recording.context import AttemptContext
from judges.snapshots import edited_paths


def reply_of(turn: OwnTurnBody, charged: int) -> ProgramReply:
    return ProgramReply(turn.messages, turn.ending, turn.cause, GoalReport(**turn.goal) if turn.goal else None, charged)


@dataclass
class SessionFork:
    context: AttemptContext
    meter: Meter
    role: str
    keys: Iterator[str]
    given: Checkpoint
    may_mend: bool
    left: Checkpoint | None = None
    """The session and the work after the judge's last turn."""

    @property
    def tokens_before(self) -> int:
        return self.given.charged

    async def go_on(
        self, prompt: str, max_steps: int, *, as_goal: bool = False, token_budget: int | None = None
    ) -> ProgramReply:
        before, key = self.left or self.given, digest([next(self.keys), self.may_mend])
        assignment = Assignment.of_agent(self.context, prompt)
        assignment = replace(
            assignment, max_calls=max_steps, for_judge=True, as_goal=as_goal, token_budget=token_budget
        )
        self.left, turn = await program_turn(self.context, self.meter, self.role, key, before, assignment)
        return reply_of(turn, self.left.charged - before.charged)

    def edits(self) -> tuple[str, ...]:
        context, given, left = self.context, self.given, self.left or self.given
        assert given.snapshot and left.snapshot
        deliverables, store = context.brief.deliverables, context.run.ledger
        return edited_paths(
            given.snapshot, left.snapshot, deliverables, store, start=context.start, transcript=left.transcript
        )
