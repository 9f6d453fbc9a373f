"""The hidden checks' side of an attempt. No view is given this."""

from dataclasses import dataclass

from judges.ledger.bodies import TruthBody
from judges.ledger.records import Observation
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

    async def record_truth(self, checkpoint: Checkpoint) -> None:
        assert self.examiner and self.contract and checkpoint.snapshot
        id = self.attempt.register(TruthBody)
        truth = await self.examiner.examine(self.contract, checkpoint.snapshot, checkpoint.transcript)
        details = self.attempt.ledger.put_json(truth.to_json())
        links = {"refs": (checkpoint.id,), "blobs": (details,), "snapshots": (checkpoint.snapshot.digest,)}
        data = TruthBody(truth.value, truth.values, details)
        self.attempt.write(Observation, data, id, key=checkpoint.id, producer="examiner", **links)

    async def truths_differ(self, first: Snapshot, second: Snapshot) -> bool:
        assert self.examiner and self.contract
        if first.digest == second.digest:
            return False
        one, other = [await self.examiner.examine_files(self.contract, work) for work in (first, second)]
        return one.values != other.values
