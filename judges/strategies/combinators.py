"""Judges made of other judges."""

from dataclasses import replace
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from judges.judge import JudgeSettings, Sight, Verdict, View
from judges.strategies.base import Threshold


class Combinator(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    members: dict[str, Any] = Field(min_length=2)
    """Judges by name, in the order in which they are asked. A list is numbered from 1."""
    threshold: Threshold = None
    """Accept when the combined confidence is above this, whatever the members decided."""

    @field_validator("members", mode="before")
    @classmethod
    def _numbered(cls, members: Any) -> Any:
        return {str(n): member for n, member in enumerate(members, 1)} if isinstance(members, list | tuple) else members

    @property
    def sees(self) -> frozenset[Sight]:
        return frozenset(sight for member in self.members.values() for sight in member.sees)

    @property
    def judge_settings(self) -> JudgeSettings:
        return JudgeSettings(members=self.members, threshold=self.threshold)


class Cascade(Combinator):
    """Asks the cheap judges first. An abstention or an error always goes on to the next."""

    escalate: Literal["accept", "reject", "undecided"] = "accept"
    """The verdict that is not trusted until the last member gives it."""

    async def judge(self, view: View) -> Verdict:
        for name, member in self.members.items():
            verdict = await view.consult(name, member)
            if verdict.value in ("accept", "reject") and verdict.value != self.escalate:
                break
        return replace(verdict, reason=f"{name}: {verdict.reason}")


class Panel(Combinator):
    """Accepts on enough votes. A member that gives no verdict leaves the vote open if it could have turned it."""

    rule: Literal["majority", "unanimous", "any"] = "majority"

    async def judge(self, view: View) -> Verdict:
        size = len(self.members)
        needed = {"majority": size // 2 + 1, "unanimous": size, "any": 1}[self.rule]
        votes: dict[str, Verdict] = {}
        for name, member in self.members.items():
            votes[name] = await view.consult(name, member)
            reason = "\n".join(f"{voter} ({vote.value}): {vote.reason}" for voter, vote in votes.items())
            against = [vote for vote in votes.values() if vote.value == "reject"]
            if sum(vote.value == "accept" for vote in votes.values()) >= needed:
                return Verdict("accept", reason, status="carried")
            if len(against) > size - needed:
                feedback = "\n".join(vote.feedback for vote in against if vote.feedback)
                return Verdict("reject", reason, feedback, "lost", stop=all(vote.stop for vote in against))
        failed = any(vote.value == "error" for vote in votes.values())
        return Verdict("error" if failed else "abstain", reason, status="undecided")
