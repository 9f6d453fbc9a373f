"""A verdict is scored against the work that it was given on, also when the judge changed that work."""

from dataclasses import replace

from judges.episode.judgement import Judgement
from judges.episode.scoring import Scoring
from judges.judge import Verdict
from judges.recording.attempt import Meter
from judges.recording.checkpoints import Checkpoint

MENDED = Verdict("reject", "The audit mended the work.", status="mended")


async def account_for_edits(
    judgement: Judgement, given: Checkpoint, scoring: Scoring, judge: str, *, may_mend: bool
) -> Judgement:
    """Edited work gets a checkpoint and a truth of its own.

    Where the judge may mend, the given work counts as rejected, and the verdict is kept for the mended work.
    """
    left = judgement.handed_back
    is_the_revision = may_mend and judgement.verdict.next_prompt == ""
    if left is None or is_the_revision:
        return judgement
    assert given.snapshot and left.snapshot
    # A new file is scratch, unless the checks come out differently with it.
    if not (judgement.edits or await scoring.truths_differ(given.snapshot, left.snapshot)):
        return judgement
    left = left.record(scoring.attempt, Meter(), judge)
    await scoring.record_truth(left)
    if not may_mend:
        return replace(judgement, edited=left)
    declared = replace(judgement, meter=Meter(), handed_back=left)
    return replace(judgement, verdict=MENDED, handed_back=left, on_revision=declared)
