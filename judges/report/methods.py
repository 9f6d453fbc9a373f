"""A methods paragraph, from what a run recorded."""

from collections.abc import Iterator
from importlib.metadata import version
from typing import TYPE_CHECKING

from judges.report.findings import Findings, findings_of
from judges.report.words import counted, listing, one_line

if TYPE_CHECKING:
    from judges.report.findings import Source
    from judges.results.run import Run


def methods_of(source: "Source") -> str:
    """A paragraph for a paper: what was run, and how it was analysed."""
    findings = findings_of(source)
    work = [findings.of(label, " ".join(_work(run))) for label, run in findings.runs.items()]
    sentences = [*_design(findings), *work, *_analysis(findings)]
    return one_line(" ".join([*sentences, *findings.warnings, *findings.notes]))


def _design(findings: Findings) -> Iterator[str]:
    judges = findings.comparison.judges
    kinds = {name: judge.kind for name, judge in findings.descriptions.items()}
    named = []
    for name, model in zip(judges["judge"], judges["model"], strict=True):
        about = ", ".join(part for part in (kinds.get(name), model) if part and part != name)
        if name not in findings.tuned:
            named.append(f"{name} ({about})" if about else name)
    release = listing(sorted({run.manifest.version for run in findings.runs.values()}) or [version("agent-judges")])
    yield f"We compared {counted(len(named), 'judge')} with agent-judges {release}: {listing(named or ['none'])}."
    yield f"They gave {counted(findings.verdict_count, 'verdict')} on {counted(findings.tasks, 'task')}."
    if findings.has_outcomes:
        outcomes = findings.comparison.outcomes
        budgets = listing(map(str, sorted(outcomes["budget"].unique())))
        yield f"In the loop design, each judge steered the agent from a shared first attempt, at budgets of {budgets}."
        yield "A budget of b buys b verdicts and b-1 revisions."
        if len(controls := outcomes["judge"][outcomes["control"]].unique()):
            yield f"The controls were {listing(controls)}."
    elif findings.comparison.design == "paired":
        yield "In the paired design, judges are compared on the pieces of work that both saw."
    yield findings.sources


def _work(run: "Run") -> Iterator[str]:
    setup, items = run.manifest.setup, run.tables.items
    if run.manifest.sandbox is None:
        yield f"The work was {counted(len(items), 'imported transcript')}."
    else:
        fixed = sum(item.case is not None for item in items)
        agents = {
            agent.function or (agent.command and "a command") or agent.model_name for agent in setup.agents.values()
        }
        attempts = counted(len(items), "first attempt")
        yield f"Of {attempts}, {fixed:,} were fixed cases and {len(items) - fixed:,} the agent's own."
        if any(agents) and (fixed < len(items) or run.design == "loop"):
            yield f"The agent was {listing(sorted(filter(None, agents)))}."
        if (repeats := max((item.repeat for item in items), default=1)) > 1:
            yield f"These include {repeats} repeats of each."
        yield f"Truth came from hidden checks, run on a fresh copy of the work (sandbox: {run.manifest.sandbox})."
    if run.design == "loop":
        told = "told its budget, and each was run apart" if setup.tell_budget else None
        yield f"The agent was {told or 'not told its budget, so smaller budgets were read off the longest episode'}."
    yield f"The run's records end in the digest {run.head[:16]}."


def _analysis(findings: Findings) -> Iterator[str]:
    yield "Abstentions and errors stay in the denominators."
    unit = "task" if findings.comparison.unit_of_evidence == "task" else "group of related tasks"
    yield f"Rates have 95% t intervals, clustered by {unit} and with four pseudo-tasks added."
    if len(findings.comparison.differences) or len(findings.comparison.outcome_differences):
        yield "Paired differences were tested by flipping each task's sign, with Holm's correction within a measure."
    if findings.tuned:
        yield "A tuned variant accepts above a threshold of confidence, fitted for each task on other tasks."
    yield "The pick has the lowest estimated loss, or is cheaper and shown to be within a margin of it."
    yield f"Losses were worked out a{findings.assumptions[1:]}"
