"""A fresh context that grades the work against a rubric, after Anthropic's Outcomes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field

from judges.judge import CriterionVerdict, JudgeSettings, Sight, UnusableReply, Verdict, View
from judges.strategies.base import ModelJudge
from judges.strategies.confidence import Confidence
from judges.strategies.evidence import EvidenceKinds, offer_diffs, overview, present, sights
from judges.strategies.fitting import joined
from judges.strategies.forms import Form
from judges.strategies.replies import ask_about, covers_rubric, investigate, require_every_criterion
from judges.tasks import Brief
from judges.tools import WORK_TOOLS, browser_tools

DEFAULT_ITERATIONS = 3
MOST_ITERATIONS = 20


def _as_one_word(value: Any) -> Any:
    return "_".join(value.lower().split()) if isinstance(value, str) else value


# The forms have no docstrings, since those would be sent to the model in their schemas.
class Grade(Form):
    id: str
    reason: str = ""
    met: bool


class Grading(Form):
    criteria: list[Grade]
    summary: str = ""
    result: Annotated[Literal["satisfied", "needs_revision", "failed"], BeforeValidator(_as_one_word)]
    confidence: Confidence = None


def unmet_lines(criteria: Sequence[CriterionVerdict]) -> str:
    """Feedback that lists the unmet criteria, each with its reason."""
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

    @property
    def judge_settings(self) -> JudgeSettings:
        return replace(super().judge_settings, version=2)

    async def judge(self, view: View) -> Verdict:
        grading, cut = await self._grade(view)
        return replace(_verdict(grading, view.brief), confidence=grading.confidence, cut=cut)

    async def _grade(self, view: View) -> tuple[Grading, tuple[str, ...]]:
        brief = view.brief
        explores = self.tools and "workspace" in self.evidence
        system = self.prompt("grader_system", tools=explores, skeptical=self.skeptical)

        def request(evidence: str) -> str:
            return self.prompt("grader_request", goal=brief.render(), criteria=brief.rubric.items, evidence=evidence)

        if not explores:
            return await ask_about(view, self.evidence, system, request, Grading)
        # The rest of the window is for the overview, and for what its tools show.
        given = present(view, [name for name in self.evidence if name != "workspace"], view.window // 3)
        evidence = joined([given, overview(view, with_diff="diff" not in self.evidence)], "\n\n")
        prompts = request(evidence), self.prompt("verdict_reminder")
        async with view.workspace() as workspace:
            tools, use_tool = offer_diffs(view, evidence, WORK_TOOLS + browser_tools(brief.browser), workspace.call)
            return await investigate(view, system, prompts, tools, use_tool, Grading, self.max_steps), evidence.cut


def _verdict(grading: Grading, brief: Brief) -> Verdict:
    graded = [grade.id for grade in grading.criteria]
    criteria = tuple(CriterionVerdict(grade.id, grade.met, grade.reason) for grade in grading.criteria)
    if grading.result == "failed":
        criteria = criteria if covers_rubric(graded, brief) else ()
        return Verdict("reject", grading.summary, status="failed", criteria=criteria, stop=True)
    require_every_criterion(graded, brief, grading)
    satisfied = all(line.met for line in criteria)
    if satisfied != (grading.result == "satisfied"):
        raise UnusableReply(f"the result {grading.result} contradicts its criteria", grading.model_dump_json())
    if satisfied:
        return Verdict("accept", grading.summary, status="satisfied", criteria=criteria)
    feedback = unmet_lines(criteria)
    return Verdict(
        "reject", grading.summary, feedback, "needs_revision", criteria, last_status="max_iterations_reached"
    )


class Critic(Grader):
    """One call that grades the diff alone."""

    evidence: EvidenceKinds = Field(default=("diff",), min_length=1)
    tools: bool = False
