"""A measured judge as one function call: the same prompts, truncation and parser, on live work."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from msgspec import structs

from judges.blocking import wait_for
from judges.deployment import working_tree
from judges.episode.view import CheckpointView
from judges.errors import UserError
from judges.experiment.frozen import FrozenTask
from judges.experiment.identity import describe, members_of, rebuild
from judges.experiment.kinds import FREE_KINDS
from judges.experiment.settings import Agent
from judges.judge import Judge, Verdict, settings_of, with_members
from judges.ledger.bodies import JudgeDescription, OpenBody
from judges.ledger.records import to_json
from judges.message_lists import read_messages
from judges.messages import Message, Transcript
from judges.models import ModelSpec, Pending
from judges.recording.attempt import Attempt, Meter
from judges.recording.checkpoints import Checkpoint
from judges.recording.context import AttemptContext, RunContext
from judges.recording.endpoints import RunStopped
from judges.results.run import Run
from judges.runner.running import opened
from judges.sandbox import Environment, Limits, choose_sandbox
from judges.snapshots import Snapshot
from judges.strategies import ModelJudge
from judges.strategies.grader import DEFAULT_ITERATIONS
from judges.tasks import Brief, parse_rubric
from judges.tasks.files import parse
from judges.tasks.rubric import goal_as_rubric


@dataclass(frozen=True)
class Deployed:
    name: str
    judge: Judge
    agent: Agent
    """The measured agent's settings, whose model a judge with none of its own uses."""
    limits: Limits
    budget: int

    @property
    def needs_workspace(self) -> bool:
        return bool({"workspace", "diff"} & set(self.judge.sees))

    def __call__(
        self,
        goal: str,
        *,
        transcript: Sequence[Any] | None = None,
        workspace: str | Path | None = None,
        rubric: str | None = None,
        visible_check: str | None = None,
        base: str | Path = "HEAD",
        environment: Environment | None = None,
        background: Sequence[str] = (),
        deadline: float | None = None,
    ) -> Verdict:
        """Judge one piece of work. A failure of the judge is an `error` verdict.

        `transcript` is a list of this package's, OpenAI's or Anthropic's messages. `rubric` is Markdown. `base` is what
        the diff is taken from: a git revision, or the `Path` of a folder.
        """
        sees = set(self.judge.sees)
        if "conversation" in sees:
            raise UserError(f"{self.name}: self-evaluation needs the agent's live conversation; use `judges hook`")
        for needed, given in (("transcript", transcript), ("workspace", workspace)):
            if given is None and (self.needs_workspace if needed == "workspace" else needed in sees):
                raise UserError(f"{self.name}: needs a {needed}")
        briefs = self.briefs(goal, rubric, visible_check)

        async def judge() -> Verdict:
            async with opened(None) as context:
                work = start = None
                if workspace is not None and self.needs_workspace:
                    work = working_tree.present(Path(workspace), context.ledger)
                    start = _base(Path(workspace), base, context) if "diff" in sees else work
                if "workspace" in sees:
                    context = replace(context, sandbox=choose_sandbox(limits=self.limits))
                attempt = Attempt(context.ledger, "live", "", OpenBody("", self.name))
                live = AttemptContext(context, attempt, self.agent, briefs, "live", start, environment or Environment())
                checkpoint = Checkpoint("live", _transcript(transcript or ()), work, background=tuple(background))
                view = CheckpointView(live, checkpoint, self.judge, self.name, "live", Meter(), may_mend=False)
                return (await view.judgement()).verdict

        try:
            return wait_for(asyncio.wait_for(judge(), deadline))
        except TimeoutError:
            return Verdict("error", f"there was no verdict within {deadline:g} s", status="interrupted")
        except (RunStopped, Pending) as error:
            return Verdict("error", str(error), status="infrastructure")

    def briefs(self, goal: str, rubric: str | None, visible_check: str | None) -> dict[str, Brief]:
        bare = Brief(goal, (), visible_check, goal_as_rubric(goal), requirements="")
        given = bare if rubric is None else replace(bare, rubric=parse_rubric(rubric), requirements=None)
        return FrozenTask("live", "", {"specific": given, "vague": given, "none": bare}).briefs_for(self.agent)


def deploy(
    run: Run | str | Path,
    judge: str | None = None,
    *,
    model: str | ModelSpec | None = None,
    base_url: str | None = None,
    api_key_env: str | None = None,
) -> Deployed:
    """A run's judge, by default its only one with a model or else the recommended one.

    `model` replaces the models that were measured, whose error rates then no longer apply. A run never names the
    variable that holds a key; `api_key_env` does, for the models that have a `base_url`.
    """
    run = run if isinstance(run, Run) else Run(run)
    setup = run.manifest.setup
    name = judge or _default_judge(run)
    if name not in setup.judges:
        raise UserError(f"{run.folder}: has no judge {name!r}; it has {', '.join(setup.order)}")
    if isinstance(model, str):
        model = parse(ModelSpec, {"model": model, "base_url": base_url}, "--model")

    def connected(measured: dict[str, Any] | None) -> dict[str, Any] | None:
        settings = dict(model) if model else measured and measured | ({"base_url": base_url} if base_url else {})
        return (
            settings | {"api_key_env": api_key_env}
            if settings and api_key_env and settings.get("base_url")
            else settings
        )

    def rewired(description: JudgeDescription) -> JudgeDescription:
        options = dict(description.options)
        if isinstance(options.get("model"), dict):
            options["model"] = connected(options["model"])
        if members := members_of(description):
            options["members"] = [(label, to_json(rewired(member))) for label, member in members.items()]
        return structs.replace(description, options=options)

    measured = setup.judges[name]
    built = rebuild(rewired(measured), f"judge {name}")
    if _code(describe(built)) != _code(measured):
        raise UserError(f"judge {name}: its code has changed since it was measured; measure it again")
    main = setup.agents[""]
    kept = {"prompts": main.prompts, "rubric": main.rubric, "names_check": main.names_check}
    agent = parse(Agent, kept | {"model": connected(main.model)}, "agent")
    for each in with_members(built):
        spec = settings_of(each).model or agent.model
        if isinstance(each, ModelJudge) and "conversation" not in each.sees and spec and spec.provider == "exchange":
            raise UserError(f"judge {name}: was measured through the exchange, so it needs a --model")
    budget = max(setup.budgets) if run.design == "loop" else DEFAULT_ITERATIONS
    return Deployed(name, built, agent, Limits(**setup.limits), budget)


def _default_judge(run: Run) -> str:
    setup = run.manifest.setup
    names = [name for name in setup.order if setup.judges[name].kind not in FREE_KINDS]
    chosen = names[0] if len(names) == 1 else run.compare().recommendation.judge
    if chosen not in setup.judges:
        raise UserError(f"{run.folder}: recommends no judge, so name one with --judge: {', '.join(setup.order)}")
    return str(chosen)


def _code(description: JudgeDescription) -> list[Any]:
    return [description.code, *map(_code, members_of(description).values())]


def _base(workspace: Path, base: str | Path, context: RunContext) -> Snapshot:
    if isinstance(base, Path):
        return working_tree.present(base, context.ledger)
    return working_tree.committed(workspace, base, context.ledger)


def _transcript(messages: Sequence[Any]) -> Transcript:
    try:
        return read_messages(messages) if not all(isinstance(each, Message) for each in messages) else tuple(messages)
    except (ValueError, KeyError) as error:
        raise UserError(f"transcript: {error}") from error
