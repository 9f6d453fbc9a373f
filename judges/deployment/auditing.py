"""Self-evaluation in a hook: the agent is asked once to audit its work, and what it then says is the verdict."""

from collections.abc import Sequence
from dataclasses import replace

from judges.judge import Judge, JudgeSettings, Sight, Verdict, View, with_members
from judges.messages import closing_message
from judges.strategies import Claim, SelfEval
from judges.strategies.combinators import Combinator
from judges.strategies.confidence import stated_confidence
from judges.tasks import Brief

NO_SUCH_TOOL = "If you have no `update_goal` tool or no open goal, give your conclusion in your reply instead."
TOO_LONG = "[...]\n\nThe goal is too long to quote whole here. Audit the work against all of it, as given in {}."


class AuditedClaim:
    """The agent's word after its audit, with the confidence that it stated."""

    sees: tuple[Sight, ...] = ("transcript",)

    def __init__(self, audit: SelfEval) -> None:
        self.judge_settings = JudgeSettings(threshold=audit.threshold)

    def judge(self, view: View) -> Verdict:
        return replace(Claim().judge(view), confidence=stated_confidence(closing_message(view.transcript)))


def self_evaluation_in(judge: Judge) -> SelfEval | None:
    return next((each for each in with_members(judge) if isinstance(each, SelfEval)), None)


def audit_request(audit: SelfEval, brief: Brief, room: int, sources: Sequence[str]) -> str:
    goal = brief.render()
    if len(goal) > room // 2:
        goal = f"{goal[: room // 2]} {TOO_LONG.format(' and '.join(sources))}"
    counts = {"used": "unknown", "budget": None, "remaining": None, "turn": 2}
    request = audit.prompt("self_eval_audit", goal=goal, transcript="", tools=audit.tools, may_mend=True, **counts)
    return f"{request}\n\n{NO_SUCH_TOOL}"


def after_audit(judge: Judge) -> Judge:
    if isinstance(judge, Combinator):
        members = {name: after_audit(member) for name, member in judge.members.items()}
        return judge.model_copy(update={"members": members})
    return AuditedClaim(judge) if isinstance(judge, SelfEval) else judge
