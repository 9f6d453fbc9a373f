"""Running, resuming and replaying experiments."""

import asyncio
import contextlib
import tempfile
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from judges.blocking import wait_for
from judges.errors import UserError
from judges.evidence.ledger import Ledger, LedgerError
from judges.runner.context import Context
from judges.runner.endpoints import Endpoints
from judges.runner.experiment import Experiment, SandboxChoice
from judges.runner.experiment_file import load_experiment
from judges.runner.planning import Manifest, check_feasible, commit_plan, copy_manifest, plan_tasks
from judges.runner.progress import progress as progress_bar
from judges.runner.results import Run
from judges.runner.scheduling import first_cause, jobs_of, run_jobs, seal
from judges.runner.selection import select
from judges.runner.setup import Setup
from judges.sandbox import Sandbox, choose_sandbox
from judges.tasks import Task
from judges.truth import Examiner


def run(
    experiment: Experiment | str | Path, out: str | Path, *, reuse: str | Path | None = None, progress: bool = True
) -> Run:
    """Run an experiment into the folder `out`, or resume it there.

    `reuse` is another run, whose replies are taken wherever everything that produced them is unchanged.
    """
    if not isinstance(experiment, Experiment):
        experiment = load_experiment(experiment)
    wait_for(_run(experiment, Path(out).expanduser(), reuse, progress))
    return Run(out)


def replay(
    recorded: str | Path,
    out: str | Path,
    *,
    only: Sequence[str] = (),
    concurrency: int = 4,
    sandbox: SandboxChoice = "auto",
    progress: bool = True,
) -> Run:
    """Play a run again from its records, with no key: the replies are recorded, and commands and checks really run.

    `only` names the tasks to replay.
    """
    wait_for(_replay(Path(recorded).expanduser(), Path(out).expanduser(), only, concurrency, sandbox, progress))
    return Run(out)


@dataclass(frozen=True)
class Opened:
    ledger: Ledger
    recording: Ledger | None
    scratch: Path
    endpoints: Endpoints


@contextlib.asynccontextmanager
async def opened(out: Path, recording: str | Path | None, max_cost: float | None = None) -> AsyncIterator[Opened]:
    if recording is not None and Path(recording).resolve() == out.resolve():
        raise UserError(f"{out}: a run cannot be its own recording; give another --out")
    async with contextlib.AsyncExitStack() as stack:
        source = stack.enter_context(Ledger(Path(recording).expanduser())) if recording else None
        ledger = stack.enter_context(Ledger(out, write=True))
        scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="judges-", ignore_cleanup_errors=True))
        paid = (call.body["cost"] or 0.0 for call in ledger.records("model_call") if not call.body["reused"])
        endpoints = Endpoints(max_cost, 0.0 if max_cost is None else sum(paid), out / "exchange")
        stack.push_async_callback(endpoints.close)
        yield Opened(ledger, source, Path(scratch), endpoints)


async def _run(experiment: Experiment, out: Path, reuse: str | Path | None, progress: bool) -> None:
    setup = Setup.of(experiment)
    async with opened(out, reuse, experiment.max_cost) as place:
        ledger = place.ledger
        tasks: list[Task] = []
        about: dict[str, Any] = {"sandbox": None, "left_out": []}
        sandbox: Sandbox | None = None
        if experiment.logs:
            with Ledger(experiment.logs) as logs:
                manifest = copy_manifest(logs, ledger)
            if any(terms.contract for terms in manifest.terms.values()):
                raise UserError(f"{experiment.logs}: was not made by `judges import`")
        else:
            chosen, left_out = select(experiment, place.scratch)
            tasks = [task for task, _ in chosen]
            manifest = plan_tasks(chosen, setup, experiment.repeats, ledger, place.recording)
            private = [out, *{task.folder.parent if len(tasks) > 1 else task.folder for task in tasks}]
            sandbox = choose_sandbox(
                experiment.sandbox, hide=[*private, *filter(None, [reuse and Path(reuse)])], limits=setup.limits
            )
            about = {"sandbox": sandbox.name, "left_out": left_out}
            del chosen
        check_feasible(manifest, setup)
        context = Context(ledger, place.endpoints, sandbox, place.scratch, place.recording)
        examiner = sandbox and Examiner(sandbox, ledger)
        if examiner and ledger.latest("manifest") is None:
            await _vet(tasks, manifest, examiner, progress)
            agent = experiment.agent
            if agent.model and not agent.is_own and not reuse and any(not item.messages for item in manifest.items):
                await place.endpoints.check_tools(agent.model)  # While the model's name can still be put right.
        commit_plan(ledger, manifest, setup, about)
        del manifest, tasks
        await work_through(context, setup, examiner, experiment.concurrency, progress)


async def _vet(tasks: list[Task], manifest: Manifest, examiner: Examiner, shown: bool) -> None:
    waiting = iter(tasks)

    async def vet() -> None:
        for task in waiting:
            contract = manifest.terms[task.id].contract
            assert contract is not None
            await examiner.vet(task, contract)
            advance(1)

    with progress_bar("Checking tasks", len(tasks), shown) as advance:
        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(min(len(tasks), 32)):
                    group.create_task(vet())
        except ExceptionGroup as errors:
            raise first_cause(errors) from None


async def _replay(
    recorded: Path, out: Path, only: Sequence[str], concurrency: int, kind: SandboxChoice, progress: bool
) -> None:
    async with opened(out, recorded) as place:
        assert place.recording is not None
        original = place.recording.latest("manifest")
        if original is None:
            raise UserError(f"{recorded}: holds no run")
        setup = Setup.from_description(original.body["setup"])
        manifest = copy_manifest(place.recording, place.ledger)
        if unknown := set(only) - manifest.terms.keys():
            raise UserError(f"{recorded}: has no task {min(unknown)!r}")
        if only:
            items = [item for item in manifest.items if item.task in only]
            manifest = Manifest({task: manifest.terms[task] for task in only}, items)
        sandbox = None
        if any(terms.contract for terms in manifest.terms.values()):
            sandbox = choose_sandbox(kind, hide=[out, recorded], limits=setup.limits)
        about = {"sandbox": sandbox and sandbox.name, "left_out": [], "replays": place.recording.head}
        commit_plan(place.ledger, manifest, setup, about)
        context = Context(place.ledger, place.endpoints, sandbox, place.scratch, place.recording, replaying=True)
        await work_through(context, setup, sandbox and Examiner(sandbox, place.ledger), concurrency, progress)


async def work_through(
    context: Context, setup: Setup, examiner: Examiner | None, concurrency: int, progress: bool
) -> None:
    """Run every episode of the committed plan that is not finished."""
    manifest = context.ledger.latest("manifest")
    assert manifest is not None
    try:
        with progress_bar("Episodes", manifest.body["expected"]["episodes"], progress) as advance:
            await run_jobs(jobs_of(context, setup, examiner), concurrency, advance)
    except BaseException:
        with contextlib.suppress(LedgerError):
            seal(context.ledger)
        raise
    seal(context.ledger, context.endpoints.halted)
