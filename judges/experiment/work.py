"""Work that exists before a run starts: a recorded attempt, or another run's checkpoint."""

from collections.abc import Iterator

from msgspec.structs import replace

from judges.digests import digest
from judges.errors import UserError
from judges.experiment.frozen import FrozenTask
from judges.experiment.settings import Agent
from judges.ledger.bodies import CheckpointBody, CloseBody, GivenWork, Item, MessageBody, TruthBody
from judges.ledger.copying import copy_blobs
from judges.ledger.records import Record, to_json
from judges.ledger.storage import Ledger


def first_checkpoint(ledger: Ledger, item: Item) -> Record[CheckpointBody] | None:
    """What the item's first turn left, once that turn is finished."""
    close = ledger.latest(CloseBody, item.key)
    return ledger.latest(CheckpointBody, item.key) if close and close.data.finished else None


def work_digest(ledger: Ledger, task: FrozenTask, item: Item, first: Record[CheckpointBody]) -> str:
    """Equal in any two runs whose judges were given the same first attempt."""
    if item.given and item.given.digest:
        return item.given.digest
    if item.messages:
        start = task.contract.workspace if task.contract else task.digest
        return digest([task.name, start, item.messages, item.given and item.given.snapshot])
    closing = [message.data.text for message in ledger.records(MessageBody, attempt=first.attempt)]
    return digest([item.key, first.data.snapshot, closing])


def checkpoints_of(
    source: Ledger, ledger: Ledger, tasks: dict[str, FrozenTask], items: list[Item], agent: Agent, agent_digest: str
) -> Iterator[Item]:
    """The first attempts of the run in `source`, as items that need no agent. Their bytes are copied to `ledger`."""
    agents = source.manifest().setup.agents
    for item in items:
        first, author = first_checkpoint(source, item), agents[item.agent]
        if first is None:
            raise UserError(f"{source.path}: {item.task}/{item.name} has no checkpoint yet; finish that run first")
        if (author.rubric, author.names_check) != (agent.rubric, agent.names_check):
            told = f"rubric = {author.rubric!r} and names_check = {str(author.names_check).lower()}"
            raise UserError(f"agent: the agent of {source.path} had {told}; the judges must be told the same")
        truth = source.latest(TruthBody, first.id)
        for record in filter(None, (first, truth)):
            copy_blobs(record, source, ledger)
        given = GivenWork(
            snapshot=first.data.snapshot,
            ending=first.data.ending,
            author=item.given.author if item.given else "" if item.messages else author.name,
            digest=work_digest(source, tasks[item.task], item, first),
            charged=first.data.charged,
            session=first.data.session,
            meter=first.data.meter,
            truth=truth.data if truth and truth.data.details else None,
            agent=item.given.agent if item.given and item.given.agent else digest(to_json(author)),
        )
        key = digest([item.key, given.digest, first.data.transcript, agent_digest])
        names = {"name": item.name + item.agent, "work": item.work + item.agent * (item.case is None)}
        yield replace(item, key=key, agent="", messages=first.data.transcript, given=given, **names)
