"""Working through a run's manifest, a bounded number of attempts at a time."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from functools import lru_cache
from typing import TypeVar

from judges.episode.job import Job
from judges.experiment.frozen import FrozenTask
from judges.experiment.setup import Setup
from judges.ledger.bodies import Arm, ContractBody, Item, SealBody
from judges.ledger.records import Observation
from judges.ledger.storage import Ledger
from judges.progress import Advance
from judges.recording.checkpoints import Checkpoint
from judges.recording.context import RunContext
from judges.truth import Examiner

T = TypeVar("T")


def jobs_of(context: RunContext, setup: Setup, examiner: Examiner | None) -> Iterator[Job]:
    """Read from the ledger as they are needed, so that memory does not grow with the run."""

    @lru_cache(maxsize=8)
    def task(id: str) -> FrozenTask:
        return FrozenTask.from_record(context.ledger.record(id, ContractBody))

    for record in context.ledger.records(Item):
        yield Job(context, setup, examiner, task(record.refs[0]), record.data)


def open_arms(job: Job) -> list[Arm]:
    return [arm for arm in job.setup.arms if not job.is_finished(arm.episode_key(job.item.key))]


async def run_jobs(jobs: Iterator[Job], concurrency: int, advance: Advance) -> None:
    slots = asyncio.Semaphore(concurrency)

    async def run_episode(job: Job, arm: Arm, first: Checkpoint) -> None:
        async with slots:
            await job.episode(arm, first)
        advance(1)

    async def run_job(job: Job) -> None:
        if job.run.endpoints.halted:
            return
        arms = open_arms(job)
        async with slots:
            first = await job.first_turn() if arms else None
        advance(len(job.setup.arms) - (len(arms) if first else 0))
        if first:
            async with asyncio.TaskGroup() as episodes:
                for arm in arms:
                    episodes.create_task(run_episode(job, arm, first))

    await each_of(jobs, run_job, concurrency)


async def each_of(things: Iterator[T], work: Callable[[T], Awaitable[None]], concurrency: int) -> None:
    """The first failure cancels the rest, and is raised as itself."""

    async def take_turns() -> None:
        for thing in things:
            await work(thing)

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(concurrency):
                group.create_task(take_turns())
    except ExceptionGroup as errors:
        raise first_cause(errors) from None


def first_cause(error: BaseException) -> BaseException:
    return first_cause(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def seal(ledger: Ledger, halted: str = "") -> None:
    """End the chain with a record that says so. A run that added nothing keeps its head digest."""
    count, kind = ledger.query("SELECT seq, kind FROM records ORDER BY seq DESC LIMIT 1").fetchone()
    if kind != SealBody.KIND:
        ledger.append(Observation(f"seal:{count}", SealBody(count, halted)))
