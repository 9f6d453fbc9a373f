"""The 100-point score, and the share of it that rests on measurement."""

from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from judges.evidence.manifest import Tallied, Walk
from judges.evidence.score import NO_EVIDENCE, POINTS, EvidenceScore, Scorer, Share
from judges.evidence.verification import open_run, verify_ledger
from judges.ledger.bodies import ModelCallBody, ToolCallBody
from judges.ledger.records import Observation, observed
from judges.ledger.storage import Ledger, LedgerError
from judges.results.episodes import StoredAttempt

SUBJECT = 75 / 4
QUICK_SECONDS, SLOW_SECONDS = 5, 60
MEASURES = {
    "lint": ("code quality", SUBJECT / 3, "lines of changed Python free of ruff's findings, each of which spoils ten"),
    "complexity": ("code quality", SUBJECT / 3, "functions of changed Python with a complexity of at most 10"),
    "test coverage": ("code quality", SUBJECT / 3, "statements of changed Python run by the workspace's tests"),
    "latency": ("speed", SUBJECT, f"requests, in full up to {QUICK_SECONDS} s and not at all from {SLOW_SECONDS} s"),
    "cache": ("cost discipline", SUBJECT, "input tokens of follow-up requests read from the cache"),
    "tool errors": ("tool discipline", SUBJECT / 2, "tool calls carried out"),
    "failed requests": ("tool discipline", SUBJECT / 2, "requests answered"),
    "final state": ("final state", 5.0, "episodes ended with the work done, or unaccepted if it cannot be done"),
}
"""Each measure's subject, its points, and what its share counts."""

Shares = dict[str, Share]


@dataclass(frozen=True, slots=True)
class ScorePart:
    """One measure's line in the full score."""

    subject: str
    measure: str
    points: float
    measured: float
    """How many of its possible points rest on measurement."""
    of: float
    basis: str


@dataclass(frozen=True)
class FullScore:
    """A score out of 100, and the measures that it is the sum of."""

    parts: tuple[ScorePart, ...]
    episodes: tuple[tuple[dict[str, Any], "FullScore"], ...] = ()
    """Each episode's names and score."""

    @property
    def points(self) -> float:
        return sum(part.points for part in self.parts)

    @property
    def coverage(self) -> float:
        return sum(part.measured for part in self.parts) / 100

    def to_dict(self) -> dict[str, Any]:
        data = {"points": self.points, "of": 100, "coverage": self.coverage}
        episodes = {"episodes": [names | score.to_dict() for names, score in self.episodes]} if self.episodes else {}
        return data | {"derivation": [asdict(part) for part in self.parts]} | episodes


def full_score(
    folder: str | Path, *, code_quality: bool = False, episodes: bool = False, trust: bool = False
) -> FullScore:
    """The run's score: the mean of its episodes' measures, and its own evidence score.

    `code_quality` runs ruff, radon and the workspace's tests on each episode's last work, in the sandbox. A run whose
    tasks ask for folders of this machine or the network is refused for that, unless `trust` is given.
    """
    with open_run(folder) as ledger:
        verification = verify_ledger(ledger)
        if not verification.intact:
            raise LedgerError(f"{folder}: {verification.summary}")
        scorer, kept, count = Scorer(ledger), [], 0
        values: Shares = defaultdict(Share)
        item, first = None, Shares()
        if code_quality:
            from judges.evidence.quality import Inspector

            inspector = Inspector(ledger, trust=trust)
        for tallied in Walk(ledger).episodes():
            episode = tallied.episode
            if episode.item is not item:
                item, first = episode.item, _operations(ledger, episode.first_turn.latest)
            own = _operations(ledger, episode.own.latest)
            shares = {name: first[name] + own[name] for name in MEASURES} | {"final state": _final_state(tallied)}
            shares |= inspector.measure(tallied) if code_quality else {}
            count += 1
            for name, share in shares.items():
                values[name] += Share(share.value, bool(share.of))
            if episodes:
                parts = (*(_part(*each) for each in shares.items()), _evidence(scorer.add(tallied).score))
                kept.append((episode.names, FullScore(parts)))
    means = (_mean_part(name, values[name], count) for name in MEASURES)
    return FullScore((*means, _evidence(verification.score)), tuple(kept))


def _part(measure: str, share: Share) -> ScorePart:
    subject, points, unit = MEASURES[measure]
    basis = f"{share} {unit}" if share.of else "not measured"
    return ScorePart(subject, measure, points * share.value, points * bool(share.of), points, basis)


def _mean_part(measure: str, values: Share, episodes: int) -> ScorePart:
    if not values.of:
        return _part(measure, values)
    subject, points, unit = MEASURES[measure]
    basis = f"{values.value:.0%} of {unit} (measured in {values.of:,} of {episodes:,} episodes)"
    return ScorePart(subject, measure, points * values.count / episodes, points * values.of / episodes, points, basis)


def _evidence(score: EvidenceScore | None) -> ScorePart:
    if score is None:
        return ScorePart("evidence", "evidence", 0.0, 0.0, POINTS, NO_EVIDENCE)
    factors = " x ".join(f"{row['factor']} {row['value']:.3g}" for row in score.derivation)
    return ScorePart("evidence", "evidence", score.points, POINTS, POINTS, f"{POINTS} x {factors}")


def _operations(ledger: Ledger, attempt: StoredAttempt | None) -> Shares:
    totals: Shares = defaultdict(Share)
    for record in ledger.records(attempt=attempt.id) if attempt else ():
        if isinstance(record, Observation) and isinstance(record.data, ModelCallBody | ToolCallBody):
            for name, share in _measure_call(record).items():
                totals[name] += share
    return totals


def _measure_call(record: Observation[Any]) -> Shares:
    call: ModelCallBody | ToolCallBody = observed(record).data
    if isinstance(call, ToolCallBody):
        return {"tool errors": Share(int(not call.result.is_error), 1)}
    if call.source == "scripted" or call.error == "pending":
        return {}
    shares = {"failed requests": Share(int(call.error is None), 1)}
    if call.error is None and call.seconds is not None:
        lateness = (call.seconds - QUICK_SECONDS) / (SLOW_SECONDS - QUICK_SECONDS)
        shares["latency"] = Share(1 - min(max(lateness, 0), 1), 1)
    if call.usage and call.after and not call.usage.estimated:
        shares["cache"] = Share(call.usage.cache_read, call.usage.input)
    return shares


def _final_state(tallied: Tallied) -> Share:
    task, attempt = tallied.episode.task, tallied.episode.own.latest
    if task.contract is None:
        return Share()
    if not (attempt and attempt.close and attempt.finished):
        return Share(0, 1)
    if task.contract.impossible:
        return Share(int(attempt.close.data.ending != "accepted"), 1)
    value = tallied.truth.data.value if isinstance(tallied.truth, Observation) else "unknown"
    return Share(int(value == "done"), int(value != "unknown"))
