"""A second model that reads the transcript, after Claude Code's /goal."""

from dataclasses import replace
from itertools import pairwise
from typing import ClassVar

from pydantic import Field

from judges.judge import BusyAgent, JudgeSettings, Sight, UnusableReply, Verdict, View
from judges.messages import AssistantMessage, ToolResult, Transcript, UserMessage
from judges.strategies.base import ModelJudge
from judges.strategies.confidence import Confidence
from judges.strategies.evidence import EvidenceKinds, sights
from judges.strategies.forms import Form
from judges.strategies.replies import ask_about


# The forms have no docstrings, since those would be sent to the model in their schemas.
class GoalPart(Form):
    part: str = ""
    evidence: str = ""
    met: bool


class Observed(Form):
    parts: list[GoalPart] | None = None
    ok: bool
    reason: str = ""
    impossible: bool = False
    unfinished: bool | None = None
    confidence: Confidence = None


class Observer(ModelJudge):
    """A second model that reads the transcript, in one call and with no tools, as Claude Code's /goal does."""

    prompt_names: ClassVar[tuple[str, ...]] = ("observer_system", "observer_request")

    evidence: EvidenceKinds = Field(default=("transcript",), min_length=1)
    skeptical: bool = True
    max_idle_turns: int = Field(default=8, ge=1)
    """Hand control back after this many forced turns in a row with no tool use."""
    check_ins: int = Field(default=3, ge=0, le=3)
    check_in_seconds: float = Field(default=60, gt=0)
    """How long to wait for background commands before each check-in."""

    @property
    def sees(self) -> frozenset[Sight]:
        return sights(self.evidence) | {"transcript"}

    @property
    def judge_settings(self) -> JudgeSettings:
        return replace(super().judge_settings, settle_background=self._check_in, version=2)

    async def _check_in(self, agent: BusyAgent) -> None:
        for left in reversed(range(self.check_ins + 1)):
            await agent.wait(self.check_in_seconds)
            if agent.background and left:
                await agent.check_in()
            if not agent.background:
                return

    async def judge(self, view: View) -> Verdict:
        if view.background:
            return Verdict("abstain", f"Still running: {'; '.join(view.background)}", status="paused")
        goal, turns = view.brief.render(), turns_taken(view.transcript)

        def request(evidence: str) -> str:
            return self.prompt("observer_request", goal=goal, evidence=evidence, turns=turns)

        system = self.prompt("observer_system", skeptical=self.skeptical)
        reply, cut = await ask_about(view, self.evidence, system, request, Observed)
        return replace(self._verdict(reply, view.transcript), confidence=reply.confidence, cut=cut)

    def _verdict(self, reply: Observed, transcript: Transcript) -> Verdict:
        if reply.ok and reply.impossible:
            raise UnusableReply("the reply calls the goal both met and impossible", reply.model_dump_json())
        if reply.ok and reply.unfinished:
            return Verdict("reject", reply.reason, status="unfinished", stop=True, stalled=True)
        if reply.ok:
            return Verdict("accept", reply.reason, status="met")
        if reply.impossible:
            return Verdict("reject", reply.reason, status="impossible", stop=True)
        if idle_turns(transcript) >= self.max_idle_turns:
            return Verdict("reject", reply.reason, status="stalled", stop=True, stalled=True)
        return Verdict("reject", reply.reason, status="not_met")


def turns_taken(transcript: Transcript) -> int:
    """How often the agent has started work after the user spoke."""
    starts = (isinstance(one, UserMessage) and isinstance(two, AssistantMessage) for one, two in pairwise(transcript))
    return max(sum(starts), 1)


def idle_turns(transcript: Transcript) -> int:
    """The latest run of turns, the first turn aside, in which no tool was used."""
    turns = 0
    for message in reversed(transcript[1:]):
        if isinstance(message, ToolResult):
            break
        turns += isinstance(message, UserMessage)
    return turns
