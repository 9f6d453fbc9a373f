"""Running, resuming and replaying experiments."""

import contextlib
import tempfile
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from judges.agents.hiding import conceal
from judges.blocking import wait_for
from judges.errors import UserError
from judges.experiment.file import load_experiment
from judges.experiment.grants import require_trust
from judges.experiment.planning import Manifest, check_feasible, copy_manifest, plan_experiment
from judges.experiment.resuming import commit_plan
from judges.experiment.settings import Experiment, SandboxChoice
from judges.experiment.setup import Setup
from judges.ledger.bodies import ManifestBody, ModelCallBody
from judges.ledger.storage import Ledger, LedgerError
from judges.progress import Advance, counting
from judges.recording.context import RunContext
from judges.recording.endpoints import Endpoints
from judges.results.run import Run
from judges.runner.cluster import check_distributable, run_on_cluster
from judges.runner.scheduling import each_of, jobs_of, run_jobs, seal
from judges.sandbox import choose_sandbox
from judges.tasks import Task
from judges.truth import Examiner

TASKS_VETTED_AT_ONCE = 32


def run(
    experiment: Experiment | str | Path,
    out: str | Path,
    *,
    reuse: str | Path | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> Run:
    """Run an experiment into the folder `out`, or resume it there.

    `reuse` is another run, whose replies are taken wherever everything that produced them is unchanged. `scheduler` is
    the address of a Dask scheduler, whose workers then do the work.
    """
    if not isinstance(experiment, Experiment):
        experiment = load_experiment(experiment)
    if scheduler:
        check_distributable(experiment, reuse)
    wait_for(_run(experiment, _path(out), _path(reuse) if reuse else None, scheduler, progress))
    return Run(out)


def replay(
    recorded: str | Path,
    out: str | Path,
    *,
    only: Sequence[str] = (),
    concurrency: int = 4,
    sandbox: SandboxChoice = "auto",
    trust: bool = False,
    progress: bool = True,
) -> Run:
    """Play a run again from its records, with no key: the replies are recorded, and commands and checks really run.

    `only` names the tasks to replay. Without `trust`, a run that needs an import, a folder of this machine or the
    network is refused.
    """
    wait_for(_replay(_path(recorded), _path(out), only, concurrency, sandbox, trust, progress))
    return Run(out)


def _path(path: str | Path) -> Path:
    return Path(path).expanduser()


@contextlib.asynccontextmanager
async def opened(
    out: Path | None, recording: Path | None = None, max_cost: float | None = None
) -> AsyncIterator[RunContext]:
    """A context with no sandbox yet. With no `out`, its ledger lives in memory."""
    if out and recording and recording.resolve() == out.resolve():
        raise UserError(f"{out}: a run cannot be its own recording; give another --out")
    async with contextlib.AsyncExitStack() as stack:
        source = stack.enter_context(Ledger(recording)) if recording else None
        ledger = stack.enter_context(Ledger(out, write=True))
        scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="judges-", ignore_cleanup_errors=True))
        paid = (call.data.cost or 0.0 for call in ledger.records(ModelCallBody) if not call.data.reused)
        endpoints = Endpoints(max_cost, 0.0 if max_cost is None else sum(paid), out and out / "exchange")
        stack.push_async_callback(endpoints.aclose)
        yield RunContext(ledger, endpoints, None, Path(scratch), source)


async def _run(experiment: Experiment, out: Path, reuse: Path | None, scheduler: str | None, progress: bool) -> None:
    setup = Setup.of(experiment, out, *filter(None, [reuse]))
    async with opened(out, reuse, experiment.max_cost) as context, contextlib.AsyncExitStack() as stack:
        context, examiner = await _prepare(experiment, setup, context, stack, progress)
        with sealing(context, progress) as advance:
            if scheduler:
                await run_on_cluster(scheduler, context, setup, experiment.sandbox, experiment.concurrency, advance)
            else:
                await run_jobs(jobs_of(context, setup, examiner), experiment.concurrency, advance)


async def _prepare(
    experiment: Experiment, setup: Setup, context: RunContext, stack: contextlib.AsyncExitStack, progress: bool
) -> tuple[RunContext, Examiner | None]:
    """Everything that can be refused is refused before the plan is written, while it can still be put right."""
    ledger = context.ledger
    manifest = plan_experiment(experiment, setup, ledger, context.scratch, context.recording)
    examiner = None
    if manifest.has_checks:
        hide = [*setup.private, *manifest.private_folders]
        sandbox = choose_sandbox(experiment.sandbox, hide=hide, limits=setup.limits)
        stack.callback(sandbox.close)
        context = replace(context, sandbox=sandbox, concealment=conceal(sandbox, setup.agents.values(), hide))
        examiner = Examiner(sandbox, ledger)
    if examiner and ledger.latest(ManifestBody) is None:
        await _vet(manifest, examiner, progress)
        agent, from_scratch = experiment.agent, any(item.messages is None for item in manifest.items)
        if agent.model and from_scratch and not (agent.is_own or agent.program) and not context.recording:
            await context.endpoints.check_tools(agent.model)
    _commit(context, manifest, setup)
    return context, examiner


def _commit(context: RunContext, manifest: Manifest, setup: Setup) -> None:
    replays = context.recording.head if context.recording and context.replaying else None
    commit_plan(context.ledger, manifest, setup, context.sandbox.name if context.sandbox else None, replays)


async def _vet(manifest: Manifest, examiner: Examiner, shown: bool) -> None:
    async def vet(task: Task) -> None:
        contract = manifest.tasks[task.id].contract
        assert contract is not None
        await examiner.vet(task, contract)
        advance(1)

    with counting("Checking tasks", len(manifest.sources), shown) as advance:
        await each_of(iter(manifest.sources), vet, TASKS_VETTED_AT_ONCE)


async def _replay(
    recorded: Path, out: Path, only: Sequence[str], concurrency: int, kind: SandboxChoice, trust: bool, progress: bool
) -> None:
    async with opened(out, recorded) as context, contextlib.AsyncExitStack() as stack:
        assert context.recording is not None
        described = context.recording.manifest().setup
        manifest = copy_manifest(context.recording, context.ledger, only)
        require_trust(recorded, judges=described.judges.values(), tasks=manifest.tasks.values(), trusted=trust)
        setup = Setup.from_description(described)
        has_work = manifest.has_checks
        sandbox = choose_sandbox(kind, hide=[out, recorded], limits=setup.limits) if has_work else None
        if sandbox:
            stack.callback(sandbox.close)
        context = replace(context, sandbox=sandbox, replaying=True)
        _commit(context, manifest, setup)
        examiner = Examiner(sandbox, context.ledger, present_evaluators=True) if sandbox else None
        with sealing(context, progress) as advance:
            await run_jobs(jobs_of(context, setup, examiner), concurrency, advance)


async def run_logs(context: RunContext, manifest: Manifest, setup: Setup, progress: bool = True) -> None:
    """Write the plan of imported logs, whose transcripts are in the context's ledger, and judge them."""
    check_feasible(manifest, setup)
    _commit(context, manifest, setup)
    with sealing(context, progress) as advance:
        await run_jobs(jobs_of(context, setup, None), 1, advance)


@contextlib.contextmanager
def sealing(context: RunContext, progress: bool) -> Iterator[Advance]:
    """Show the episodes' progress, and seal the ledger however they end."""
    try:
        with counting("Episodes", context.ledger.manifest().expected.episodes, progress) as advance:
            yield advance
    except BaseException:
        with contextlib.suppress(LedgerError):
            seal(context.ledger)
        raise
    seal(context.ledger, context.endpoints.halted)
