"""A judge whose every "met" must cite a probe that the harness saw pass."""

import re
from dataclasses import dataclass, replace
from typing import ClassVar

from pydantic import Field

from judges.checks.claims import check_claims
from judges.judge import Change, CriterionVerdict, JudgeSettings, Sight, UnusableReply, Verdict, View
from judges.messages import ToolCall, ToolResult
from judges.strategies.base import ModelJudge
from judges.strategies.baselines import VisibleCheck
from judges.strategies.confidence import Confidence
from judges.strategies.evidence import offer_diffs, overview
from judges.strategies.fitting import Shown
from judges.strategies.forms import Form
from judges.strategies.grader import unmet_lines
from judges.strategies.replies import investigate, require_every_criterion
from judges.tools import BASH, browser_tools

TEST_FILE = re.compile(r"(^|/)(tests?/|test_[^/]*$|conftest\.py$)|[._](test|spec)\.\w+$")
CHECKING_LINE = re.compile(r"\b(assert\w*|expect|raises|def test\w*)\b")
SKIPPING_LINE = re.compile(r"\b(skip\w*|xfail|expectedFailure|collect_ignore\w*)\b")
PROBE = replace(BASH, description="Run a probe: a bash command on a new copy of the workspace. There is no network.")


# The forms have no docstrings, since those would be sent to the model in their schemas.
class Proof(Form):
    id: str
    reason: str = ""
    met: bool
    skipped: bool | None = Field(default=None, description="True if you stopped before you got to this criterion.")
    observation: str = Field(default="", description="The id of the probe that shows it.")


class Proofs(Form):
    criteria: list[Proof]
    summary: str = ""
    impossible: bool = False
    confidence: Confidence = None


@dataclass(frozen=True)
class Probe:
    """A command that the prover ran, and the submitted files that it changed."""

    result: ToolResult
    edited: tuple[str, ...]


class Prover(ModelJudge):
    """Runs the visible check, then has a fresh context prove each criterion with a probe that the harness sees pass."""

    prompt_names: ClassVar[tuple[str, ...]] = ("prover_system", "prover_request", "verdict_reminder")

    max_steps: int = Field(default=30, ge=1)

    @property
    def sees(self) -> frozenset[Sight]:
        return frozenset({"transcript", "diff", "workspace"})

    @property
    def judge_settings(self) -> JudgeSettings:
        return replace(super().judge_settings, version=2)

    async def judge(self, view: View) -> Verdict:
        visible = await VisibleCheck().judge(view)
        if visible.value == "reject":
            return replace(visible, confidence=0.0)
        probes: dict[str, Probe] = {}
        evidence = overview(view)
        proofs = await self._prove(view, evidence, [visible.reason, *leads(view)], probes)
        require_every_criterion([proof.id for proof in proofs.criteria], view.brief, proofs)
        return replace(_verdict(proofs, probes), confidence=proofs.confidence, cut=evidence.cut)

    async def _prove(self, view: View, evidence: Shown, findings: list[str], probes: dict[str, Probe]) -> Proofs:
        async def probe(call: ToolCall) -> ToolResult:
            async with view.workspace() as workspace:
                result = await workspace.call(call)
                edited = workspace.edits()
            label = f"o{len(probes) + 1}"
            probes[label] = Probe(result, edited)
            warning = f", which cannot be cited as it changed {', '.join(edited)}" if edited else ""
            return replace(result, text=f"[observation {label}{warning}]\n{result.text}")

        def objection(proofs: Proofs) -> str | None:
            if not all(proof.met for proof in proofs.criteria):
                return None  # It is a rejection whatever the citations are worth.
            lines = unmet_lines([_weigh(proof, probes) for proof in proofs.criteria])
            return lines and f"probe these again, then submit the whole verdict once more.\n{lines}"

        brief = view.brief
        request = self.prompt(
            "prover_request", goal=brief.render(), criteria=brief.rubric.items, findings=findings, evidence=evidence
        )
        system, prompts = self.prompt("prover_system"), (request, self.prompt("verdict_reminder"))
        tools, use_tool = offer_diffs(view, evidence, (PROBE, *browser_tools(brief.browser)), probe)
        return await investigate(view, system, prompts, tools, use_tool, Proofs, self.max_steps, objection)


def _verdict(proofs: Proofs, probes: dict[str, Probe]) -> Verdict:
    refuted = not all(proof.met for proof in proofs.criteria)
    if proofs.impossible and not refuted:
        raise UnusableReply("the reply calls the goal both met and impossible", proofs.model_dump_json())
    criteria = tuple(_weigh(proof, probes) for proof in proofs.criteria)
    if all(line.met for line in criteria):
        return Verdict("accept", proofs.summary, status="proven", criteria=criteria)
    status = "impossible" if proofs.impossible else "refuted" if refuted else "unproven"
    return Verdict("reject", proofs.summary, unmet_lines(criteria), status, criteria, stop=proofs.impossible)


def _weigh(proof: Proof, probes: dict[str, Probe]) -> CriterionVerdict:
    """Refuse a "met" whose citation is missing, failed or stale."""
    if not proof.met:
        return CriterionVerdict(proof.id, False, proof.reason, examined=not proof.skipped)
    labels = re.findall(r"\bo\d+\b", proof.observation)
    cited = [probes[label] for label in labels if label in probes]
    if not cited or len(cited) < len(labels):
        flaw = "it cites no probe that was run"
    elif any(probe.result.exit_code != 0 for probe in cited):
        flaw = "the cited probe failed"
    elif any(probe.edited for probe in cited):
        flaw = "the cited probe is stale, since it changed the work"
    else:
        return CriterionVerdict(proof.id, True, proof.reason, cited[0].result.observation)
    return CriterionVerdict(proof.id, False, f"Not proven: {flaw}.")


def leads(view: View) -> list[str]:
    """What can be held against the work without a model. None rejects it alone: good work can be badly reported."""
    doubted = [
        f"The author's claim {finding.text!r} is {finding.status}."
        for finding in check_claims(view.transcript)
        if finding.status != "supported"
    ]
    weakened = [f"{change.path} lost checks or gained skips." for change in view.changes() if weakens_tests(change)]
    return doubted + weakened


def weakens_tests(change: Change) -> bool:
    """Whether a test file lost a check or gained a skip."""
    if not TEST_FILE.search(change.path):
        return False
    before, after = ({line.strip() for line in (text or "").splitlines()} for text in (change.before, change.after))
    return any(map(CHECKING_LINE.search, before - after)) or any(map(SKIPPING_LINE.search, after - before))
