"""A measured judge as one function call: the same prompts, truncation and parser, on live work."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from judges.blocking import wait_for
from judges.deployment import working_tree
from judges.episode.view import CheckpointView
from judges.errors import UserError
from judges.experiment.frozen import FrozenTask
from judges.experiment.settings import Agent
from judges.judge import Judge, Verdict, apply_threshold, with_members
from judges.ledger.bodies import OpenBody
from judges.message_lists import read_messages
from judges.messages import Message, Transcript
from judges.models import Pending
from judges.recording.attempt import Attempt, Meter
from judges.recording.checkpoints import Checkpoint
from judges.recording.context import AttemptContext, RunContext
from judges.recording.endpoints import RunStopped
from judges.runner.running import opened
from judges.sandbox import Environment, Limits, choose_sandbox
from judges.snapshots import Snapshot
from judges.strategies import ModelJudge
from judges.tasks import Brief, parse_rubric
from judges.tasks.rubric import goal_as_rubric


@dataclass(frozen=True)
class Deployed:
    """A measured judge. Call it on a piece of work."""

    name: str
    judge: Judge
    agent: Agent
    """The measured agent's settings, whose model a judge with none of its own uses."""
    limits: Limits
    budget: int
    """The verdicts that a hook gives on one request."""
    threshold: float | None = None
    """The confidence above which it accepts, if it is tuned."""

    @property
    def needs_workspace(self) -> bool:
        return bool({"workspace", "diff"} & set(self.judge.sees))

    @property
    def _shows_changes(self) -> bool:
        return any("workspace" in each.sees and isinstance(each, ModelJudge) for each in with_members(self.judge))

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
                    if "diff" in sees or (self._shows_changes and _has_start(Path(workspace), base)):
                        start = _start(Path(workspace), work, base, context)
                if "workspace" in sees:
                    context = replace(context, sandbox=choose_sandbox(limits=self.limits))
                attempt = Attempt(context.ledger, "live", "", OpenBody("", self.name))
                live = AttemptContext(context, attempt, self.agent, briefs, "live", start, environment or Environment())
                checkpoint = Checkpoint("live", _transcript(transcript or ()), work, background=tuple(background))
                view = CheckpointView(live, checkpoint, self.judge, self.name, "live", Meter(), may_mend=False)
                return apply_threshold((await view.judgement()).verdict, self.threshold)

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


def _has_start(workspace: Path, base: str | Path) -> bool:
    """A folder with no commit has no default to compare with. A base that the user names has to exist."""
    return base != "HEAD" or working_tree.has_commits(workspace)


def _start(workspace: Path, work: Snapshot, base: str | Path, context: RunContext) -> Snapshot:
    if isinstance(base, Path):
        return working_tree.present(base, context.ledger)
    return working_tree.committed(workspace, work, base, context.ledger)


def _transcript(messages: Sequence[Any]) -> Transcript:
    try:
        return read_messages(messages) if not all(isinstance(each, Message) for each in messages) else tuple(messages)
    except (ValueError, KeyError) as error:
        raise UserError(f"transcript: {error}") from error
