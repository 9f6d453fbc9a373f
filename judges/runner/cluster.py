"""The same runner on Dask workers, which share no folder with the client and send back each record as it is written."""

import asyncio
import contextlib
import dataclasses
import itertools
import secrets
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from judges.agents.hiding import conceal
from judges.episode.job import Job
from judges.errors import UserError
from judges.experiment.settings import Experiment, SandboxChoice
from judges.experiment.setup import Setup
from judges.judge import settings_of, with_members
from judges.ledger.bodies import Body, OpenBody
from judges.ledger.copying import blobs_of
from judges.ledger.records import Record
from judges.ledger.storage import Ledger, record_from_row, row_of
from judges.progress import Advance
from judges.recording.context import RunContext
from judges.recording.endpoints import Endpoints
from judges.runner.scheduling import jobs_of, open_arms, run_jobs
from judges.sandbox import choose_sandbox
from judges.truth.examiner import Examiner, cores

WORKER_WAIT_SECONDS = 60


@dataclasses.dataclass(frozen=True)
class Parcel:
    """Some items, with all that a worker needs to take them up where they stand."""

    id: str
    topic: str
    setup: Setup
    sandbox: SandboxChoice | None
    concurrency: int
    records: list[Record[Body]]
    blobs: list[bytes]
    hidden: tuple[Path, ...]
    """What a command agent must not see, where a worker has it too."""


def check_distributable(experiment: Experiment, reuse: object) -> None:
    specs = [settings_of(each).model for judge in experiment.judges.values() for each in with_members(judge)]
    specs += [agent.model for agent in (experiment.agent, *experiment.agent_variants.values())]
    uses_exchange = any(spec and spec.provider == "exchange" for spec in specs)
    for used, name in ((experiment.max_cost is not None, "max_cost"), (reuse, "--reuse"), (uses_exchange, "exchange:")):
        if used:
            raise UserError(f"{name} needs one process, so it cannot go with --scheduler")


async def run_on_cluster(
    address: str, context: RunContext, setup: Setup, sandbox: SandboxChoice, concurrency: int, advance: Advance
) -> None:
    try:
        from distributed import Client
    except ImportError:
        raise UserError("--scheduler needs Dask: install this package with its [dask] extra") from None
    async with contextlib.AsyncExitStack() as stack:
        try:
            client = await stack.enter_async_context(Client(address, asynchronous=True, set_as_default=False))
            await client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
        except (OSError, ValueError) as error:
            raise UserError(f"{address}: no Dask scheduler with a worker answers there: {error}") from error
        threads = sum((await client.nthreads()).values())
        kind = sandbox if context.sandbox else None
        dispatch = _Dispatch(client, context, setup, kind, max(concurrency // threads, 1), advance)
        await dispatch.run(min(threads, concurrency))


class _Dispatch:
    def __init__(
        self, client: Any, context: RunContext, setup: Setup, sandbox: SandboxChoice | None, size: int, advance: Advance
    ) -> None:
        self.client, self.context, self.setup, self.sandbox = client, context, setup, sandbox
        self.size, self.advance = size, advance
        self.topic = f"judges-{secrets.token_hex(8)}"
        self.events: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
        self.out: dict[str, tuple[Any, list[Job]]] = {}
        self.attempts: defaultdict[str, list[str]] = defaultdict(list)
        for record in context.ledger.records(OpenBody):
            self.attempts[record.data.item].append(record.id)

    async def run(self, parcels: int) -> None:
        self.client.subscribe_topic(self.topic, lambda event: self.events.put_nowait(event[1]))
        jobs = self._unfinished()
        while True:
            halted = self.context.endpoints.halted
            while not halted and len(self.out) < parcels and (chosen := list(itertools.islice(jobs, self.size))):
                self._send(chosen)
            if not self.out:
                return
            try:
                self._take(await asyncio.wait_for(self.events.get(), 1))
            except TimeoutError:
                await self._raise_failures()

    def _unfinished(self) -> Iterator[Job]:
        for job in jobs_of(self.context, self.setup, None):
            if open_arms(job):
                yield job
            else:
                self.advance(len(self.setup.arms))

    def _send(self, jobs: list[Job]) -> None:
        ledger = self.context.ledger
        planned = dict.fromkeys(id for job in jobs for id in (job.task.id, job.item.id))
        records = [ledger.record(id) for id in planned]
        records += [each for job in jobs for id in self.attempts[job.item.id] for each in ledger.records(attempt=id)]
        blobs = [ledger.get(name) for name in {name for record in records for name in blobs_of(record, ledger)}]
        hidden = self.context.concealment.hidden if self.context.concealment else ()
        parcel = Parcel(secrets.token_hex(8), self.topic, self.setup, self.sandbox, self.size, records, blobs, hidden)
        self.out[parcel.id] = self.client.submit(_Delivery(parcel), key=f"judges-{parcel.id}"), jobs

    def _take(self, event: dict[str, Any]) -> None:
        if event["parcel"] not in self.out:  # From a worker that was given up for dead.
            return
        if "rows" in event:
            for blob in event["blobs"]:
                self.context.ledger.put(blob)
            records = [record_from_row(row) for row in event["rows"]]
            self.context.ledger.append(*records)
            for record in records:
                if isinstance(record.data, OpenBody):
                    self.attempts[record.data.item].append(record.id)
            return
        _, jobs = self.out.pop(event["parcel"])
        if event.get("lost"):
            self._send(jobs)
        elif "error" in event:
            raise UserError(event["error"])
        else:
            self.context.endpoints.halted = self.context.endpoints.halted or event["halted"]
            self.advance(len(jobs) * len(self.setup.arms))

    async def _raise_failures(self) -> None:
        for future, _ in self.out.values():
            if future.status in ("error", "cancelled") or self.client.status != "running":
                cause = await future.exception() if future.status == "error" else "the scheduler was lost"
                raise UserError(f"the cluster failed: {cause}. Run again to resume.")


class _Forwarding(Ledger):
    """A worker's ledger, in memory. Once `send` is set, what is written goes to the client too."""

    def __init__(self) -> None:
        super().__init__()
        self.send: Callable[..., None] | None = None
        self._known: set[str] = set()
        self._unsent: list[bytes] = []

    def put(self, data: bytes) -> str:
        name = super().put(data)
        if self.send and name not in self._known:
            self._unsent.append(data)
        self._known.add(name)
        return name

    def append(self, *records: Record[Body], commit: bool = True) -> None:
        super().append(*records, commit=commit)
        if self.send:
            blobs, self._unsent = self._unsent, []
            self.send(rows=[row_of(record) for record in records], blobs=blobs)


@dataclasses.dataclass(frozen=True)
class _Delivery:
    """A callable, because Dask would search a task's arguments for graph keys."""

    parcel: Parcel

    def __call__(self) -> None:
        from distributed import get_client, get_worker

        parcel, worker, client = self.parcel, get_worker(), get_client()

        def send(**event: Any) -> None:
            worker.log_event(parcel.topic, event | {"parcel": parcel.id})

        # Dask runs a dead worker's task again as it was. Only the client knows which calls have been paid for since.
        if client.get_metadata([parcel.topic, parcel.id], default=False):
            return send(lost=True)
        client.set_metadata([parcel.topic, parcel.id], True)
        try:
            send(halted=asyncio.run(self._work(send, max(cores() // worker.state.nthreads, 1))))
        except UserError as error:
            send(error=str(error))

    async def _work(self, send: Callable[..., None], check_slots: int) -> str:
        parcel = self.parcel
        with _Forwarding() as ledger, tempfile.TemporaryDirectory(prefix="judges-") as scratch:
            for blob in parcel.blobs:
                ledger.put(blob)
            ledger.append(*parcel.records)
            ledger.send = send
            sandbox = choose_sandbox(parcel.sandbox, limits=parcel.setup.limits) if parcel.sandbox else None
            async with contextlib.aclosing(Endpoints()) as endpoints:
                concealment = conceal(sandbox, parcel.setup.agents.values(), parcel.hidden) if sandbox else None
                context = RunContext(ledger, endpoints, sandbox, Path(scratch), concealment=concealment)
                examiner = Examiner(sandbox, ledger, slots=check_slots) if sandbox else None
                await run_jobs(jobs_of(context, parcel.setup, examiner), parcel.concurrency, lambda _: None)
                return endpoints.halted
