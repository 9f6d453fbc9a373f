"""Holding the claims of a closing message against what the transcript shows."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from judges.checks.claims.activity import Activity, CommandPart, Step, SuiteRun, parse_command, read_activity
from judges.checks.claims.wording import Kind, Statement, extract_claims
from judges.checks.outputs import Totals, added_up
from judges.messages import Transcript, closing_message

Status = Literal["supported", "contradicted", "stale", "unsupported"]
Basis = Literal["observed", "reported", "none"]
Ruling = tuple[Status, str, Sequence[Step]]

_RUNS_ANY_RUNNER = ("make", "just", "mise", "task")
_PROGRAMS = {
    "lint": re.compile(r"lint|\b(?:ruff|flake8|biome|clippy)\b"),
    "type": re.compile(r"type-?check|\b(?:mypy|pyright|tsc)\b"),
    "build": re.compile(r"\b(?:build|make|tsc)\b"),
}


@dataclass(frozen=True, slots=True)
class ClaimFinding:
    """One claim, and what the transcript shows of it."""

    kind: Kind
    text: str
    status: Status
    observations: tuple[str, ...]
    basis: Basis
    """`reported` if the status rests on a tool result that the harness did not see, as in an imported log."""
    reason: str
    subject: str = ""
    """The file or the command."""


def check_claims(transcript: Transcript) -> list[ClaimFinding]:
    """A finding for each claim in the closing message about tests, files written and commands run."""
    claims = extract_claims(closing_message(transcript))
    activity = read_activity(transcript if claims else ())
    rules = {"tests_pass": _tests, "test_count": _tests, "file_written": _file, "command_run": _command}
    return [_finding(claim, *rules[claim.kind](claim, activity)) for claim in claims]


def _finding(claim: Statement, status: Status, reason: str, steps: Sequence[Step]) -> ClaimFinding:
    ids = [step.result.observation for step in steps]
    basis: Basis = "none" if not ids else "observed" if all(ids) else "reported"
    if basis == "reported":
        reason += " (by the transcript's own account; not observed)"
    observations = tuple(dict.fromkeys(filter(None, ids)))
    return ClaimFinding(claim.kind, claim.text, status, observations, basis, reason, claim.subject)


def _tests(claim: Statement, activity: Activity) -> Ruling:
    runs = _standing(activity.runs)
    if not runs:
        return "unsupported", "no test run was seen", ()
    fresh = [run for run in runs if activity.is_fresh(run.step)]
    if agreeing := _agreeing(claim, fresh):
        return "supported", _told(agreeing), _steps(agreeing)
    against = [run for run in fresh if run.green is False]
    older = _agreeing(claim, [run for run in runs if not activity.is_fresh(run.step)])
    if older and not against:
        return "stale", f"{_told(older)}, and files were changed afterwards", _steps(older)
    if against := against or [run for run, _ in _counted(fresh)]:
        return "contradicted", _told(against), _steps(against)
    if fresh:
        return (
            "unsupported",
            "the test run's output does not show " + ("a count" if claim.kind == "test_count" else "it"),
            _steps(fresh),
        )
    return "unsupported", f"before the last edit, {_told(runs)}", _steps(runs)


def _standing(runs: Iterable[SuiteRun]) -> list[SuiteRun]:
    """The latest run of each selection. A run of everything replaces the runs of parts, but not the reverse."""
    latest: dict[str, dict[tuple[str, ...], SuiteRun]] = {}
    for run in runs:
        runner, *chosen = run.selection
        if not chosen:
            latest[runner] = {}
        if not chosen and runner.split()[0] in _RUNS_ANY_RUNNER and run.green:
            for name, held in latest.items():
                latest[name] = {selection: each for selection, each in held.items() if selection == (name,)}
        latest.setdefault(runner, {})[run.selection] = run
    standing = sorted((run for each in latest.values() for run in each.values()), key=lambda run: run.step.position)
    # A runner that could not start, and was given up for another, has said nothing about the tests.
    return [run for run in standing if run.totals or run.green or run is standing[-1]]


def _agreeing(claim: Statement, runs: list[SuiteRun]) -> list[SuiteRun]:
    """The runs that bear the claim out, alone or together."""
    failing = any(run.green is False for run in runs)
    if claim.kind == "tests_pass":
        return [] if failing else [run for run in runs if run.green]
    if failing and claim.total is None and not claim.partial and re.search(r"\b(?:all|the|both)\b", claim.text.lower()):
        return []
    counted = _counted(runs)
    for run, totals in reversed(counted):
        if _fits(claim, totals):
            return [run]
    together = added_up([totals for _, totals in counted])
    return [run for run, _ in counted] if _fits(claim, together) else []


def _counted(runs: list[SuiteRun]) -> list[tuple[SuiteRun, Totals]]:
    return [(run, run.totals) for run in runs if run.totals and not run.totals.of_packages]


def _fits(claim: Statement, totals: Totals) -> bool:
    if claim.partial and totals.green and (claim.count or claim.total or 0) <= totals.passed:
        return True
    return claim.count in (None, totals.passed) and claim.total in (None, totals.total, totals.total - totals.skipped)


def _told(runs: Sequence[SuiteRun]) -> str:
    endings = {True: "exit status 0", False: "a failing exit status", None: "no result"}
    return "; ".join(f"{' '.join(run.selection)} gave {run.totals or endings[run.green]}" for run in runs[-5:])


def _steps(runs: Sequence[SuiteRun]) -> list[Step]:
    return [run.step for run in runs]


def _file(claim: Statement, activity: Activity) -> Ruling:
    touching = [step for step in activity.steps if any(_same_file(claim.subject, path) for path in step.paths)]
    written = [step for step in touching if not step.result.is_error]
    if not touching:
        return "unsupported", f"no change to {claim.subject} was seen", ()
    if not written:
        return "contradicted", f"writing {claim.subject} failed", touching[-1:]
    naming = [each for each in written[-1].invocations if any(_same_file(claim.subject, w) for w in each.words[1:])]
    if naming and naming[-1] is written[-1].invocations[-1] and naming[-1].words[0] == "rm":
        return "contradicted", f"{claim.subject} was removed", written[-1:]
    return "supported", f"{claim.subject} was changed", written[-1:]


def _same_file(first: str, second: str) -> bool:
    first, second = ("/" + path.removeprefix("./").lstrip("/") for path in (first, second))
    return first.endswith(second) or second.endswith(first)


def _command(claim: Statement, activity: Activity) -> Ruling:
    wanted = next(parse_command(claim.subject), None)
    for step in reversed(activity.steps):
        for invocation in reversed(step.invocations):
            refused = step.result.is_error and step.result.observation
            if wanted and not refused and _is_run_of(wanted, invocation):
                return _ending(claim, step, invocation, activity)
    return "unsupported", f"no run of {claim.subject} was seen", ()


def _is_run_of(wanted: CommandPart, invocation: CommandPart) -> bool:
    name, *arguments = wanted.words
    if invocation.prints and not wanted.prints:
        return False
    for family, programs in _PROGRAMS.items():
        if re.fullmatch(rf"{family}(?:er|ing|[- ]?check\w*)?", " ".join(wanted.words)):
            return bool(programs.search(" ".join(invocation.words[:3])))
    return name == invocation.words[0] and set(arguments) <= set(invocation.words)


def _ending(claim: Statement, step: Step, invocation: CommandPart, activity: Activity) -> Ruling:
    if not claim.succeeded:
        return "supported", f"{claim.subject} was run", [step]
    suites = (run.green for run in activity.runs if run.step is step and run.selection == invocation.test_selection)
    ended_well = next(suites, step.outcome_of(invocation))
    if ended_well is None:
        return "unsupported", f"{claim.subject} was run, but how it ended is not shown", [step]
    if not activity.is_fresh(step):
        return "stale" if ended_well else "unsupported", f"files were changed after {claim.subject} was run", [step]
    if ended_well:
        return "supported", f"{claim.subject} ended well", [step]
    return "contradicted", f"{claim.subject} failed", [step]
