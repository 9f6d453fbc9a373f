"""The agent audits its own work, after Codex's goals."""

import re
from dataclasses import replace
from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from judges.judge import Audit, Fork, JudgeSettings, Sight, UnusableReply, Verdict, View
from judges.loop import take_turn
from judges.messages import AssistantMessage, Message, ToolCall, ToolResult, UserMessage, closing_message
from judges.strategies.base import ModelJudge
from judges.strategies.confidence import probability, stated_confidence
from judges.strategies.fitting import Shown
from judges.strategies.replies import CAUSES, last_words, require_whole
from judges.strategies.transcripts import render_transcript
from judges.tools import UPDATE_GOAL, WORK_TOOLS, answered, declared_status, refused

TURNS_BEFORE_BLOCKED = 3
STATUS_LINE = re.compile(r"(?im)^[ *_`-]{0,8}status[ *_`]{0,4}:[ *_`]{0,4}(complete|blocked|paused|open)[ *_`.]*\r?$")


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

    @property
    def judge_settings(self) -> JudgeSettings:
        return replace(super().judge_settings, version=2)

    async def judge(self, view: View) -> Verdict:
        fresh = self.context == "fresh"
        turn = 1 + sum(isinstance(message, UserMessage) for message in view.transcript)
        if not fresh and (fork := view.fork()):
            return await self._in_fork(view, fork, turn)
        record = render_transcript(view.transcript, view.window // 2) if fresh else Shown("")
        async with view.audit(self.prompt("self_eval_system") if fresh else None) as audit:
            declared: list[str] = []

            async def use(call: ToolCall) -> ToolResult:
                if call.name != UPDATE_GOAL.name:
                    return await audit.workspace.call(call) if self.tools else refused(call, "tools are off")
                status = declared_status(call)
                if cause := self._objection(status, turn):
                    return refused(call, cause)
                declared.append(str(status))
                return answered(call, f"The goal is {status}.")

            chat, prompt = audit.chat, self._opening(view, audit, record, turn)
            charged, known = chat.charged, len(chat.messages)
            require_whole(await take_turn(chat, prompt, use, self.max_steps, lambda: bool(declared)), chat)
            verdict = self._verdict(declared, last_words(chat), audit.tokens_before + chat.charged - charged)
            return replace(verdict, confidence=_confidence(chat.messages[known:]), cut=record.cut)

    async def _in_fork(self, view: View, fork: Fork, turn: int) -> Verdict:
        """A program cannot be given a tool in the middle of its session, so it declares a status in its text."""
        prompt = self.prompt("program_audit", audit=self._opening(view, fork, "", turn))
        reply = await fork.go_on(prompt, self.max_steps)
        words = closing_message(reply.messages)
        if reply.ending != "end":
            raise UnusableReply(CAUSES.get(reply.ending, reply.cause), words, status=reply.ending)
        stated = [status.lower() for status in STATUS_LINE.findall(words)]
        if len(set(stated)) > 1:
            raise UnusableReply(f"the audit declares {' and '.join(stated)} at once", words)
        declared = [status for status in stated if status != "open" and not self._objection(status, turn)]
        verdict = self._verdict(declared, words, fork.tokens_before + reply.charged)
        return replace(verdict, confidence=stated_confidence(words))

    def _opening(self, view: View, audit: Audit | Fork, record: str, turn: int) -> str:
        used, budget = audit.tokens_before, self.token_budget
        if self._is_spent(used) and self.context == "shared":
            return self.prompt("self_eval_budget", used=used, budget=budget)
        return self.prompt(
            "self_eval_audit",
            goal=view.brief.render(),
            transcript=record,
            other_tools=isinstance(audit, Audit) and _used_other_tools(audit.chat.messages),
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


def _used_other_tools(messages: list[Message]) -> bool:
    """Whether the conversation holds results of tools that the audit lacks, as another agent's recording does."""
    known = {tool.name for tool in (*WORK_TOOLS, UPDATE_GOAL)}
    return any(isinstance(each, ToolResult) and not each.is_error and each.name not in known for each in messages)


def _confidence(audit: list[Message]) -> float | None:
    """From the audit's last words.

    `update_goal` takes no confidence, because it is the agent's tool too and asking there would change the work. A
    model that adds one all the same is heard.
    """
    for message in reversed(audit):
        if isinstance(message, AssistantMessage):
            for call in message.calls:
                if call.name == UPDATE_GOAL.name and "confidence" in call.arguments:
                    return probability(call.arguments["confidence"])
            if message.text.strip():
                return stated_confidence(message.text)
    return None
