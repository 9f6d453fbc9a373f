"""Measuring what each judge would be sent, on a sample of the work, with no call to any model."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

from judges.agents.worker import work_from_start
from judges.episode.view import CheckpointView
from judges.experiment.kinds import is_bundled
from judges.experiment.planning import Manifest
from judges.experiment.settings import SandboxChoice
from judges.experiment.setup import Setup
from judges.judge import Judge, with_members
from judges.ledger.bodies import Item, OpenBody
from judges.ledger.storage import Ledger
from judges.messages import AssistantMessage, UserMessage
from judges.models import Model, ModelSpec, Pending, Reply, Request
from judges.models.estimates import estimate_usage
from judges.models.scripts import ScriptedModel
from judges.recording.attempt import Attempt, Meter
from judges.recording.checkpoints import Checkpoint
from judges.recording.context import AttemptContext, RunContext
from judges.recording.endpoints import Endpoints
from judges.runner.scheduling import each_of
from judges.sandbox import choose_sandbox
from judges.snapshots import load_snapshot
from judges.strategies import ClaudeGoal, ModelJudge

SAMPLE = 12
PLAYED_SAMPLE = 4
"""Of cases, whose commands have to run."""


class _Measuring(Endpoints):
    """Notes the size of a request, and sends nothing."""

    tokens: int | None = None

    def model(self, spec: ModelSpec) -> Model:
        return ScriptedModel(())

    async def complete(self, spec: ModelSpec, request: Request) -> Reply:
        self.tokens = estimate_usage(request, AssistantMessage()).input
        raise Pending


@dataclass
class Sizes:
    """Tokens, in each sampled piece of work."""

    transcripts: list[int] = field(default_factory=list)
    prompts: defaultdict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    """The first request of each bundled judge, by the judge's `id`."""

    def prompt(self, judge: Judge) -> float | None:
        return fmean(self.prompts[id(judge)]) if self.prompts[id(judge)] else None


async def rehearse(
    items: list[Item], manifest: Manifest, setup: Setup, ledger: Ledger, scratch: Path, sandbox: SandboxChoice
) -> Sizes:
    """A case's commands really run, since their output is most of what an observer reads."""
    confinement = (
        choose_sandbox(sandbox, hide=manifest.private_folders, limits=setup.limits) if manifest.has_checks else None
    )
    sizes = Sizes()
    # A user's judge could spend money of its own if it were asked.
    members = {id(each): each for judge in setup.judges.values() for each in with_members(judge)}.values()
    asked = [each for each in members if isinstance(each, ModelJudge) and is_bundled(each)]
    # A program writes its own prompts, and has to run for that.
    has_program = any(agent.program for agent in setup.agents.values())
    asked = [
        each for each in asked if not (isinstance(each, ClaudeGoal) or (has_program and "conversation" in each.sees))
    ]

    async def measure(item: Item) -> None:
        endpoints = _Measuring()
        run = RunContext(ledger, endpoints, confinement, scratch)
        attempt = Attempt(ledger, item.key, "", OpenBody("", None))
        context = AttemptContext.of(run, attempt, setup.agents[item.agent], manifest.tasks[item.task])
        checkpoint = await _checkpoint(context, item)
        sizes.transcripts.append(estimate_usage(Request("", checkpoint.transcript), AssistantMessage()).input)
        for judge in asked:
            endpoints.tokens = None
            with contextlib.suppress(Pending):
                await CheckpointView(context, checkpoint, judge, "", attempt.id, Meter(), may_mend=False).judgement()
            if endpoints.tokens is not None:
                sizes.prompts[id(judge)].append(endpoints.tokens)

    played = manifest.has_checks and not all(item.given for item in items)
    with contextlib.closing(confinement) if confinement else contextlib.nullcontext():
        await each_of(_spread(items, ledger, PLAYED_SAMPLE if played else SAMPLE), measure, PLAYED_SAMPLE)
    return sizes


def _spread(items: list[Item], ledger: Ledger, most: int) -> Iterator[Item]:
    """Evenly over the sizes of their transcripts."""
    ordered = sorted(items, key=lambda item: ledger.size(item.messages) if item.messages else 0)
    count = min(most, len(ordered))
    return (ordered[(2 * number + 1) * len(ordered) // (2 * count)] for number in range(count))


async def _checkpoint(context: AttemptContext, item: Item) -> Checkpoint:
    ledger = context.run.ledger
    if item.messages is None:
        return Checkpoint(item.key, (UserMessage(context.brief.render()), AssistantMessage("Done.")), context.start)
    messages = ledger.get_transcript(item.messages)
    if item.given and item.given.snapshot:
        return Checkpoint(item.key, messages, load_snapshot(item.given.snapshot, ledger))
    if context.start is None:
        return Checkpoint(item.key, messages, None)
    played = await work_from_start(context, item.key, messages)
    return Checkpoint(item.key, played.transcript, played.snapshot)
