"""A replay gives what was measured. Where today's code would give something else, it stops."""

from dataclasses import dataclass

from judges.judge import Verdict
from judges.ledger.bodies import CheckpointBody, CloseBody, TruthBody, VerdictBody
from judges.ledger.storage import Ledger
from judges.recording.endpoints import RunStopped


def not_as_measured(recording: Ledger, cause: str) -> RunStopped:
    release = recording.manifest().version
    return RunStopped(
        f"{recording.path}: cannot be replayed as it was measured: {cause}. The run still opens as it was recorded. "
        f"To replay it, use agent-judges {release} and the code that made it; or run the experiment again."
    )


@dataclass
class RecordedVerdicts:
    """What a judge whose code has changed said in one episode of the recording."""

    recording: Ledger
    judge: str
    change: str
    verdicts: list[VerdictBody]

    @classmethod
    def of(cls, recording: Ledger, episode_key: str, judge: str, change: str) -> "RecordedVerdicts":
        close = recording.latest(CloseBody, episode_key)
        records = recording.records(VerdictBody, attempt=close.attempt) if close else ()
        return cls(recording, judge, change, [record.data for record in records])

    def require_next(self, verdict: Verdict) -> None:
        recorded = self.verdicts.pop(0) if self.verdicts else None
        if recorded is None or (recorded.value, recorded.stop) != (verdict.value, verdict.stop):
            then = f"{recorded.value} ({recorded.status})" if recorded else "nothing"
            raise self.refusal(f"it now gives {verdict.value} ({verdict.status}) where it gave {then}")

    def refusal(self, effect: str) -> RunStopped:
        return not_as_measured(self.recording, f"judge {self.judge}: {self.change}, and {effect}")


def require_recorded_truth(recording: Ledger, checkpoint_key: str, truth: TruthBody) -> None:
    """For a task whose evaluators have changed."""
    checkpoint = recording.latest(CheckpointBody, checkpoint_key)
    recorded = recording.latest(TruthBody, checkpoint.id) if checkpoint else None
    if recorded and recorded.data.criteria != truth.criteria:
        raise not_as_measured(recording, f"an evaluator has changed, and now gives another result on {recorded.key}")
