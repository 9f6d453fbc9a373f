"""Each judge, baseline and control in a line."""

from collections import defaultdict
from typing import TYPE_CHECKING

from judges.report import words
from judges.report.findings import Findings

if TYPE_CHECKING:
    from judges.ledger.bodies import JudgeDescription

CONTROLS = {
    "no_judge": "A control, not a judge: the first attempt ships unchecked.",
    "blind_retry": "A control, not a judge: sends all work back unread until the budget is spent, then ships it.",
    "oracle": "A control that nobody can deploy: sends work back, with no hint, until the hidden checks pass.",
}
KINDS = {
    "claim": "A baseline that trusts the agent: accepts unless it admits failure or was stopped.",
    "visible_check": "A baseline, like a CI gate: accepts if the task's visible check passes.",
    "self_eval": "The agent audits its own work, {context}, {tools}.",
    "observer": "A model reads {evidence}, and runs nothing.",
    "grader": "A fresh model grades {evidence} against the rubric, {tools}.",
    "critic": "A model grades {evidence} against the rubric, and runs nothing.",
    "prover": "A fresh model must back each criterion with a command that it ran on the work.",
    "cascade": "Asks {members} in turn, and stops when one settles it.",
    "panel": "Takes a vote among {members}.",
    "claude_goal": "Claude Code's own judge of a goal.",
    "codex_goal": "Codex's own judge of a goal.",
}
EVIDENCE = {
    "transcript": "the transcript",
    "transcript_without_claim": "the transcript without the agent's claim",
    "diff": "the diff",
    "workspace": "the files",
}
TUNED = (
    "The same replies, accepted when their confidence is above a threshold that suits your costs. "
    "Each task is scored by a threshold fitted on other tasks."
)
LOGGED = "The verdict that the imported log held."


def explanations(findings: Findings) -> dict[str, list[str]]:
    """Each explanation, with the judges that it fits. A table of verdicts does not say what its judges are."""
    found = defaultdict(list)
    for judge in findings.judges:
        if text := explanation(findings, judge):
            found[text].append(judge)
    return dict(found)


def explanation(findings: Findings, judge: str) -> str:
    """One sentence, or nothing if it is not known what the judge is."""
    if judge in findings.controls:
        return CONTROLS.get(findings.controls[judge], "A control, not a judge.")
    if judge in findings.tuned:
        return TUNED
    if judge in findings.descriptions:
        return _described(findings.descriptions[judge])
    return LOGGED if findings.runs else ""


def _described(judge: "JudgeDescription") -> str:
    options = judge.options
    if judge.kind not in KINDS:
        return f"Your own judge, {judge.kind}."
    return KINDS[judge.kind].format(
        context="in a fresh context" if options.get("context") == "fresh" else "in its own conversation",
        tools="and may run commands" if options.get("tools") else "and runs nothing",
        evidence=words.listing([EVIDENCE.get(name, name) for name in options.get("evidence", ())] or ["the work"]),
        members=words.listing([name for name, _ in options.get("members", ())] or ["its members"]),
    )
