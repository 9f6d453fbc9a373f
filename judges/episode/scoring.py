"""The hidden checks' side of an attempt. No view is given this."""

from dataclasses import dataclass

from judges.episode.replaying import require_recorded_truth
from judges.experiment.identity import changed_evaluators
from judges.ledger.bodies import TruthBody
from judges.ledger.records import Observation
from judges.ledger.storage import Ledger
from judges.recording.attempt import Attempt
from judges.recording.checkpoints import Checkpoint
from judges.snapshots import Snapshot
from judges.truth import Contract, Examiner


@dataclass(frozen=True)
class Scoring:
    attempt: Attempt
    examiner: Examiner | None
    contract: Contract | None
    """Both are None for an imported log, which has no work to examine."""
    replayed: Ledger | None = None

    async def record_truth(self, checkpoint: Checkpoint, known: TruthBody | None = None) -> None:
        """`known` is what the same checks found on this work in the run that it comes from."""
        assert checkpoint.snapshot
        id = self.attempt.register(TruthBody)
        truth = known or await self._examine(checkpoint)
        links = {"refs": (checkpoint.id,), "blobs": (truth.details,), "snapshots": (checkpoint.snapshot.digest,)}
        self.attempt.write(Observation, truth, id, key=checkpoint.id, producer="examiner", **links)

    async def _examine(self, checkpoint: Checkpoint) -> TruthBody:
        assert self.examiner and self.contract and checkpoint.snapshot
        truth = await self.examiner.examine(self.contract, checkpoint.snapshot, checkpoint.transcript)
        data = TruthBody(truth.value, truth.values, self.attempt.ledger.put_json(truth.to_json()))
        if self.replayed and changed_evaluators(self.contract):
            require_recorded_truth(self.replayed, checkpoint.key, data)
        return data

    async def truths_differ(self, first: Snapshot, second: Snapshot) -> bool:
        assert self.examiner and self.contract
        if first.digest == second.digest:
            return False
        one, other = [await self.examiner.examine_files(self.contract, work) for work in (first, second)]
        return one.values != other.values
