"""The agent audits its own work, after Codex's goals."""

from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from judges.judge import Audit, Sight, UnusableReply, Verdict, View
from judges.loop import take_turn
from judges.messages import ToolCall, ToolResult, UserMessage
from judges.strategies.base import ModelJudge
from judges.strategies.evidence import render_transcript
from judges.strategies.replies import last_words, require_whole
from judges.tools import UPDATE_GOAL, answered, declared_status, refused

TURNS_BEFORE_BLOCKED = 3


class SelfEval(ModelJudge):
    """The agent audits its own work, in a copy of its own conversation, as under a Codex goal."""

    prompt_names: ClassVar[tuple[str, ...]] = ("self_eval_audit", "self_eval_budget", "self_eval_system")

    tools: bool = True
    """When false the definitions stay, and every call but `update_goal` is refused."""
    context: Literal["shared", "fresh"] = "shared"
    """`fresh` gives the same audit to a new context that reads the transcript."""
    token_budget: int | None = Field(default=None, ge=1)
    pause_requested: bool = False
    """Whether the goals ask for a pause, without which `paused` is refused."""
    max_steps: int = Field(default=30, ge=1)

    @model_validator(mode="after")
    def _is_the_agent(self) -> Self:
        if self.model is not None:
            raise ValueError("self-evaluation runs on the agent's own model, and takes no model settings")
        if self.rubric is not None and self.context == "shared":
            raise ValueError("self-evaluation remembers the agent's rubric; set rubric under [agent]")
        return self

    @property
    def sees(self) -> frozenset[Sight]:
        return frozenset({"conversation", "transcript"})

    async def judge(self, view: View) -> Verdict:
        fresh = self.context == "fresh"
        async with view.audit(self.prompt("self_eval_system") if fresh else None) as audit:
            turn = 1 + sum(isinstance(message, UserMessage) for message in view.transcript)
            declared: list[str] = []

            async def use(call: ToolCall) -> ToolResult:
                if call.name != UPDATE_GOAL.name:
                    return await audit.workspace.call(call) if self.tools else refused(call, "tools are off")
                status = declared_status(call)
                if cause := self._objection(status, turn):
                    return refused(call, cause)
                declared.append(str(status))
                return answered(call, f"The goal is {status}.")

            start = audit.chat.charged
            prompt = self._opening(view, audit, turn)
            require_whole(await take_turn(audit.chat, prompt, use, self.max_steps, lambda: bool(declared)), audit.chat)
            return self._verdict(declared, last_words(audit.chat), audit.tokens_before + audit.chat.charged - start)

    def _opening(self, view: View, audit: Audit, turn: int) -> str:
        used, budget = audit.tokens_before, self.token_budget
        if self._is_spent(used) and self.context == "shared":
            return self.prompt("self_eval_budget", used=used, budget=budget)
        return self.prompt(
            "self_eval_audit",
            goal=view.brief.render(),
            transcript=render_transcript(view.transcript, view.window // 2) if self.context == "fresh" else "",
            used=used,
            budget=budget,
            remaining=None if budget is None else max(budget - used, 0),
            tools=self.tools,
            may_mend=audit.may_mend,
            turn=turn,
        )

    def _is_spent(self, used: int) -> bool:
        return self.token_budget is not None and used >= self.token_budget

    def _objection(self, status: str | None, turn: int) -> str | None:
        if status is None:
            return "status is complete, blocked or paused"
        if status == "blocked" and turn < TURNS_BEFORE_BLOCKED:
            return f"blocked needs the same obstacle on three turns in a row, and this is turn {turn}"
        if status == "paused" and not self.pause_requested:
            return "the user has not asked for a pause"
        return None

    def _verdict(self, declared: list[str], words: str, used: int) -> Verdict:
        if len(set(declared)) > 1:
            raise UnusableReply(f"the audit declares {' and '.join(declared)} at once", words)
        if "complete" in declared:
            return Verdict("accept", words, status="complete")
        if "blocked" in declared:
            return Verdict("reject", words, status="blocked", stop=True)
        if self._is_spent(used):
            return Verdict("abstain", words, status="budget_limited")
        if declared:
            return Verdict("abstain", words, status="paused")
        if not words.strip():
            raise UnusableReply("the audit ended with an empty reply", words)
        return Verdict("reject", words, status="no_declaration")
