"""How a run's work came about, where that bears on reading its figures."""

from collections import Counter
from collections.abc import Iterator

from judges.experiment.identity import members_of
from judges.ledger.bodies import Item, JudgeDescription, ManifestBody, ModelCallBody, OwnTurnBody
from judges.ledger.queries import reused
from judges.ledger.storage import Ledger

ENDINGS = {"timeout": "ran out of time", "crashed": "failed"}


def remarks_on(ledger: Ledger, manifest: ManifestBody) -> Iterator[str]:
    if not manifest.replays:
        for kind, noun in ((ModelCallBody, "model replies"), (OwnTurnBody, "turns of the agent")):
            taken, total = reused(ledger, kind)
            if taken:
                yield f"{taken:,} of {total:,} {noun} were reused from another run."
    yield from _given_work(ledger, manifest)
    turns = {record.key: record.data for record in ledger.records(OwnTurnBody) if record.producer == "agent"}
    for ending, words in ENDINGS.items():
        if causes := [turn.cause for turn in turns.values() if turn.ending == ending]:
            yield (
                f"The agent {words} in {len(causes):,} of {len(turns):,} turns (first: {causes[0][:200]}). "
                "That work is judged as it was left."
            )


def _given_work(ledger: Ledger, manifest: ManifestBody) -> Iterator[str]:
    given = [record.data.given for record in ledger.records(Item) if record.data.given]
    if copied := sum(bool(work.digest) for work in given):
        yield f"{copied:,} first attempts, with their truths, are checkpoints of another run."
    setup = manifest.setup
    authors = Counter(work.author for work in given if work.author)
    if reported := sum(not work.digest for work in given):
        yield f"{reported:,} first attempts are recorded ones: their transcripts are reported, and were not seen here."
    auditors = [name for name in setup.order if _audits(setup.judges[name])]
    if authors and auditors:
        whose = ", ".join(f"{author} ({count:,})" for author, count in authors.most_common(5))
        models = ", ".join(sorted({agent.model_name for agent in setup.agents.values()}))
        yield f"In {', '.join(auditors)}, {models} continued the conversations of {whose}."


def _audits(judge: JudgeDescription) -> bool:
    return judge.kind == "self_eval" or any(map(_audits, members_of(judge).values()))
