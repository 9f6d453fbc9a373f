"""A verdict, with what the harness knows about how it was reached."""

from dataclasses import dataclass, field
from typing import Self

from judges.judge import Verdict
from judges.ledger.bodies import GradedLine, JudgeContext, VerdictBody
from judges.ledger.records import Assertion
from judges.recording.attempt import Attempt, Meter
from judges.recording.checkpoints import Checkpoint


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    meter: Meter = field(default_factory=Meter)
    context: JudgeContext = "none"
    models: tuple[str, ...] = ()
    outage: bool = False
    """The error is the machine's or the provider's, so a resumed run asks again."""
    handed_back: Checkpoint | None = None
    """The conversation and work as the judge left them, if it went on in the agent's own."""
    edits: tuple[str, ...] = ()
    """The submitted files that it changed there."""
    edited: Checkpoint | None = None
    """That work once it is recorded as edited, in the paired design."""
    on_revision: Self | None = None
    """The verdict that the judge has already given on the work that it handed back."""

    def record(self, attempt: Attempt, id: str, judge: str, round: int, checkpoint: str) -> None:
        verdict = self.verdict
        data = VerdictBody(
            value=verdict.value,
            reason=verdict.reason,
            feedback=verdict.feedback,
            status=verdict.status,
            criteria=tuple(
                GradedLine(line.id, line.met, line.reason, line.observation, line.examined) for line in verdict.criteria
            ),
            stop=verdict.stop,
            raw=verdict.raw,
            round=round,
            checkpoint=checkpoint,
            after=self.edited.id if self.edited else None,
            context=self.context,
            models=self.models,
            meter=self.meter.total(),
            confidence=None if verdict.confidence is None else float(verdict.confidence),
            cut=verdict.cut,
        )
        attempt.write(Assertion, data, id, producer=judge, refs=(checkpoint, *self.meter.records))
