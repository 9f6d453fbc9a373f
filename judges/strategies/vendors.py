"""The vendors' own judges, run in their own programs."""

from dataclasses import replace
from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from judges.judge import ProgramReply, Sight, UnusableReply, Verdict, View
from judges.messages import closing_message
from judges.programs.claude_code import ClaudeGoalCheck
from judges.strategies.base import ModelJudge

LONGEST_GOAL = 4000
"""Characters. Both programs refuse more."""


class _VendorJudge(ModelJudge):
    @model_validator(mode="after")
    def _is_left_as_it_is(self) -> Self:
        if self.rubric or self.threshold is not None or self.feedback != "detailed":
            raise ValueError("it is measured as it is, so it takes no rubric, threshold or feedback setting")
        return self

    def _goal_of(self, view: View) -> tuple[str, tuple[str, ...]]:
        """A goal that is too long for the program is pointed to, as its user would have to do."""
        goal = view.brief.render()
        if len(goal.encode("utf-16-le", errors="replace")) // 2 <= LONGEST_GOAL:
            return goal, ()
        return self.prompt("program_long_goal"), ("the goal, which is only pointed to",)


class ClaudeGoal(_VendorJudge):
    """The real /goal of the installed Claude Code. It reads the conversation of any agent."""

    program_path: Path | None = None
    """By default, `claude` on PATH."""
    program_version: str | None = None
    """The version that must be installed, as `claude --version` prints it. By default, any."""

    @property
    def sees(self) -> frozenset[Sight]:
        return frozenset({"transcript"})

    async def judge(self, view: View) -> Verdict:
        condition, cut = self._goal_of(view)
        check = ClaudeGoalCheck(self.program_path, closing_message(view.transcript) or "(no closing message)")
        reply = await view.show_to("claude-code", check, condition, self.program_version)
        if reply.goal is None:  # The program lets the agent stop, which says nothing about the work.
            raise _no_verdict(reply, "/goal recorded no verdict")
        status, reason = reply.goal.status, reply.goal.reason
        if status == "met":
            return Verdict("accept", reason, status=status, cut=cut)
        if status == "not_met":
            return Verdict("reject", reason, status=status, next_prompt=reply.goal.feedback or None, cut=cut)
        return Verdict("reject", reason, status=status, stop=True, stalled=status == "unfinished", cut=cut)


class CodexGoal(_VendorJudge):
    """The real goals of Codex, which must be the agent. Each verdict is one turn towards the goal, in its session."""

    token_budget: int | None = Field(default=None, ge=1)
    max_steps: int = Field(default=50, ge=1)

    @model_validator(mode="after")
    def _is_the_agent(self) -> Self:
        if self.model is not None:
            raise ValueError("Codex judges its goal with the agent's own model, so it takes no model settings")
        return self

    @property
    def sees(self) -> frozenset[Sight]:
        return frozenset({"conversation"})

    async def judge(self, view: View) -> Verdict:
        fork, (objective, cut) = view.fork(), self._goal_of(view)
        if fork is None:
            raise TypeError('it needs program = "codex" as the agent')
        left = None if self.token_budget is None else self.token_budget - fork.tokens_before
        if left is not None and left <= 0:
            return Verdict("abstain", "The token budget was spent before this turn.", status="budget_limited")
        reply = await fork.go_on(objective, self.max_steps, as_goal=True, token_budget=left)
        if reply.goal is None or (reply.ending != "end" and reply.goal.status != "complete"):
            raise _no_verdict(reply, "the turn towards the goal failed")
        verdicts = {
            "complete": Verdict("accept", status="complete"),
            "active": Verdict("reject", status="active", next_prompt=""),
            "blocked": Verdict("reject", status="blocked", stop=True),
            "paused": Verdict("abstain", status="paused"),
            "budgetLimited": Verdict("abstain", status="budget_limited"),
        }
        if reply.goal.status not in verdicts:
            raise UnusableReply(f"the goal ended as {reply.goal.status}", reply.goal.reason)
        return replace(verdicts[reply.goal.status], reason=reply.goal.reason, cut=cut)


def _no_verdict(reply: ProgramReply, what: str) -> UnusableReply:
    status = "unusable_reply" if reply.ending in ("end", "crashed") else reply.ending
    return UnusableReply(f"{what}: {reply.cause}".removesuffix(": "), closing_message(reply.messages), status)
