"""A second model that reads the transcript, after Claude Code's /goal."""

from dataclasses import replace
from typing import ClassVar

from pydantic import Field

from judges.judge import BusyAgent, JudgeSettings, Sight, UnusableReply, Verdict, View
from judges.messages import ToolResult, Transcript, UserMessage
from judges.models import estimate_tokens
from judges.models.base import ModelError
from judges.strategies.base import ModelJudge
from judges.strategies.evidence import EvidenceKinds, present, sights
from judges.strategies.replies import Form, ask

CONDITION_LIMIT = 4000


class Observed(Form):
    ok: bool
    reason: str
    impossible: bool = False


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
        return replace(super().judge_settings, settle_background=self._check_in)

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
        reply = await self._read(view)
        if reply.ok and reply.impossible:
            raise UnusableReply("the reply calls the goal both met and impossible", reply.model_dump_json())
        if reply.ok:
            return Verdict("accept", reply.reason, status="met")
        if reply.impossible:
            return Verdict("reject", reply.reason, status="impossible", stop=True)
        if idle_turns(view.transcript) >= self.max_idle_turns:
            return Verdict("reject", reply.reason, status="stalled", stop=True, stalled=True)
        return Verdict("reject", reply.reason, status="not_met")

    async def _read(self, view: View) -> Observed:
        system, goal = self.prompt("observer_system", skeptical=self.skeptical), view.brief.render()
        room = view.window - estimate_tokens(system + goal)
        retries = 3
        while True:
            evidence = present(view, self.evidence, room)
            try:
                return await ask(view, system, self.prompt("observer_request", goal=goal, evidence=evidence), Observed)
            except ModelError as error:
                # Token counts are estimates, and a local server's window may be smaller than we were told.
                if error.kind != "overflow" or not retries:
                    raise
                room, retries = estimate_tokens(evidence) // 2, retries - 1


def idle_turns(transcript: Transcript) -> int:
    """The latest run of turns, the first turn aside, in which no tool was used."""
    turns = 0
    for message in reversed(transcript[1:]):
        if isinstance(message, ToolResult):
            break
        turns += isinstance(message, UserMessage)
    return turns
