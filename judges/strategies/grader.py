"""A fresh context that grades the work against a rubric, after Anthropic's Outcomes."""

from collections.abc import Sequence
from typing import ClassVar, Literal

from pydantic import Field

from judges.judge import CriterionVerdict, Sight, UnusableReply, Verdict, View
from judges.models import estimate_tokens
from judges.strategies.base import ModelJudge
from judges.strategies.evidence import EvidenceKinds, list_files, present, sights
from judges.strategies.replies import Form, ask, investigate, require_every_criterion
from judges.tools import WORK_TOOLS, browser_tools

DEFAULT_ITERATIONS = 3
MOST_ITERATIONS = 20


class Grade(Form):
    id: str
    reason: str
    met: bool


class Grading(Form):
    criteria: list[Grade]
    summary: str
    result: Literal["satisfied", "needs_revision", "failed"]


def unmet_lines(criteria: Sequence[CriterionVerdict]) -> str:
    return "\n".join(f"- {line.id} (not met): {line.reason}" for line in criteria if not line.met)


class Grader(ModelJudge):
    """A fresh context that grades each line of the rubric, with tools on a copy of the work, as Outcomes does."""

    prompt_names: ClassVar[tuple[str, ...]] = ("grader_system", "grader_request", "verdict_reminder")

    evidence: EvidenceKinds = Field(default=("workspace",), min_length=1)
    tools: bool = True
    """Whether it explores the workspace with tools, or is shown the files' text."""
    skeptical: bool = True
    max_iterations: int = Field(default=DEFAULT_ITERATIONS, ge=1, le=MOST_ITERATIONS)
    """The experiment's budget, under the name that Outcomes gives it."""
    max_steps: int = Field(default=30, ge=1)

    @property
    def sees(self) -> frozenset[Sight]:
        return sights(self.evidence)

    async def judge(self, view: View) -> Verdict:
        grading = await self._grade(view)
        if grading.result == "failed":
            return Verdict("abstain", grading.summary, status="failed")
        require_every_criterion([grade.id for grade in grading.criteria], view.brief, grading)
        criteria = tuple(CriterionVerdict(grade.id, grade.met, grade.reason) for grade in grading.criteria)
        satisfied = all(line.met for line in criteria)
        if satisfied != (grading.result == "satisfied"):
            raise UnusableReply(f"the result {grading.result} contradicts its criteria", grading.model_dump_json())
        if satisfied:
            return Verdict("accept", grading.summary, status="satisfied", criteria=criteria)
        feedback = unmet_lines(criteria)
        return Verdict(
            "reject", grading.summary, feedback, "needs_revision", criteria, last_status="max_iterations_reached"
        )

    async def _grade(self, view: View) -> Grading:
        brief = view.brief
        explores = self.tools and "workspace" in self.evidence
        system = self.prompt("grader_system", tools=explores, skeptical=self.skeptical)

        def request(evidence: str) -> str:
            return self.prompt("grader_request", goal=brief.render(), criteria=brief.rubric.items, evidence=evidence)

        room = view.window - estimate_tokens(system + request(""))
        if not explores:
            return await ask(view, system, request(present(view, self.evidence, room)), Grading)
        shown = present(view, [name for name in self.evidence if name != "workspace"], room // 2)
        prompts = request(f"{shown}\n\n{list_files(view)}".strip()), self.prompt("verdict_reminder")
        tools = WORK_TOOLS + browser_tools(brief.browser)
        async with view.workspace() as workspace:
            return await investigate(view, system, prompts, tools, workspace.call, Grading, self.max_steps)


class Critic(Grader):
    """One call that grades the diff alone."""

    evidence: EvidenceKinds = Field(default=("diff",), min_length=1)
    tools: bool = False
