"""Judges made of other judges."""

from collections.abc import Iterable
from dataclasses import replace
from statistics import fmean
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from judges.judge import JudgeSettings, Sight, Verdict, View
from judges.strategies.base import Threshold


class Combinator(BaseModel):
    """The base of a judge that consults others."""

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
        return JudgeSettings(members=self.members, threshold=self.threshold, version=2)


class Cascade(Combinator):
    """Asks the cheap judges first. An abstention or an error always goes on to the next."""

    escalate: Literal["accept", "reject", "undecided"] = "accept"
    """The verdict that is not trusted until the last member gives it."""

    async def judge(self, view: View) -> Verdict:
        asked = []
        for name, member in self.members.items():
            verdict = await view.consult(name, member)
            asked.append(verdict)
            if verdict.value in ("accept", "reject") and verdict.value != self.escalate:
                break
        return replace(verdict, reason=f"{name}: {verdict.reason}", cut=_all_cut(asked))


class Panel(Combinator):
    """Accepts on enough votes. A member that gives no verdict leaves the vote open if it could have turned it."""

    rule: Literal["majority", "unanimous", "any"] = "majority"

    async def judge(self, view: View) -> Verdict:
        size = len(self.members)
        needed = {"majority": size // 2 + 1, "unanimous": size, "any": 1}[self.rule]
        votes: dict[str, Verdict] = {}
        for name, member in self.members.items():
            votes[name] = await view.consult(name, member)
            if verdict := _decided(list(votes.values()), needed, size):
                break
        else:
            failed = any(vote.value == "error" for vote in votes.values())
            verdict = Verdict("error" if failed else "abstain", status="undecided")
        reason = "\n".join(f"{voter} ({vote.value}): {vote.reason}" for voter, vote in votes.items())
        return replace(verdict, reason=reason, cut=_all_cut(votes.values()))


def _decided(votes: list[Verdict], needed: int, size: int) -> Verdict | None:
    """The panel's verdict, once the votes still to come cannot change it."""
    stated = [vote.confidence for vote in votes if vote.confidence is not None]
    confidence = fmean(stated) if stated else None
    if sum(vote.value == "accept" for vote in votes) >= needed:
        return Verdict("accept", status="carried", confidence=confidence)
    against = [vote for vote in votes if vote.value == "reject"]
    if len(against) <= size - needed:
        return None
    if all(vote.confidence is None for vote in against):
        confidence = None  # The mean would speak only for the members that lost.
    feedback = "\n".join(vote.feedback for vote in against if vote.feedback)
    return Verdict("reject", "", feedback, "lost", stop=all(vote.stop for vote in against), confidence=confidence)


def _all_cut(verdicts: Iterable[Verdict]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(phrase for verdict in verdicts for phrase in verdict.cut))
