"""Every table, the recommendation and the provenance, from one call."""

import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from judges.analysis import columns
from judges.analysis.agreement import agreement_table
from judges.analysis.changes import changes_between
from judges.analysis.columns import TUNED, Coded
from judges.analysis.confidence import calibration_table, tradeoff_table
from judges.analysis.contrasts import contrast_table
from judges.analysis.deciding import Decider, deciders
from judges.analysis.notebook import summary_html
from judges.analysis.outcomes import Outcomes
from judges.analysis.preferences import Preferences
from judges.analysis.recommendation import Recommendation
from judges.analysis.runs import Compared, Inputs, gather, run_labels, with_distinct_names
from judges.analysis.selection import MIN_TASKS
from judges.analysis.tuning import with_variants, without_variants
from judges.analysis.verdicts import Verdicts
from judges.errors import UserError

LISTED_TABLES = (
    *("confusion", "differences", "breakdowns", "criteria"),
    *("outcomes", "outcome_differences", "outcome_breakdowns", "losses", "flips"),
    *("calibration", "tradeoffs", "agreement", "changes", "flipped", "run_differences"),
)
SCRIPTED = "Scripted models took part. Their figures test the machinery and are no evidence about judges."


class Scenario(NamedTuple):
    """The decision at one set of preferences."""

    preferences: Preferences
    recommendation: Recommendation
    thresholds: dict[str, float]


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What `compare` found. A table that does not apply has its columns and no rows.

    A rate `x` comes with `x_low` and `x_high` (its 95% interval), and `x_count` and `x_of` (the counts behind it).
    """

    design: str
    judges: pd.DataFrame
    confusion: pd.DataFrame
    differences: pd.DataFrame
    breakdowns: pd.DataFrame
    criteria: pd.DataFrame
    outcomes: pd.DataFrame
    outcome_differences: pd.DataFrame
    outcome_breakdowns: pd.DataFrame
    losses: pd.DataFrame
    flips: pd.DataFrame
    calibration: pd.DataFrame
    tradeoffs: pd.DataFrame
    agreement: pd.DataFrame
    changes: pd.DataFrame
    flipped: pd.DataFrame
    run_differences: pd.DataFrame
    verdicts: pd.DataFrame
    """The verdicts as they were scored: with the tuned variants' rows last, and with each judge's final name."""
    episodes: pd.DataFrame
    """The outcomes as they were scored."""
    recommendations: tuple[Recommendation, ...]
    """One for each agent whose work has judges of its own."""
    thresholds: dict[str, float]
    """For each judge that gives confidences, the threshold to deploy at these preferences."""
    preferences: Preferences
    runs: tuple[str, ...]
    """The runs' labels if there are several, the baseline first."""
    unit_of_evidence: Literal["task", "cluster"]
    """What the `tasks` columns count."""
    provenance: tuple[str, ...]
    notes: tuple[str, ...]
    """What a reader must know before trusting the figures."""
    _deciders: tuple[Decider, ...]

    @property
    def recommendation(self) -> Recommendation:
        """What to use. With several agents, this is for the first one's work."""
        return self.recommendations[0]

    def recommend(
        self, preferences: Preferences | None = None, *, tuned: bool | Collection[str] = True
    ) -> Recommendation:
        """Decide again, without remaking the tables. `tuned` admits all tuned variants, none, or those named."""
        return self._deciders[0].decide(preferences or self.preferences, tuned).recommendation

    def grid(self, false_accept_costs: Iterable[float], base_rates: Iterable[float | None]) -> list[Scenario]:
        """The decision at each cost and base rate, with the other preferences as they are."""
        scenarios, base_rates = [], list(base_rates)
        for cost in false_accept_costs:
            for base_rate in base_rates:
                preferences = replace(self.preferences, false_accept_cost=cost, base_rate=base_rate)
                decision = self._deciders[0].decide(preferences)
                scenarios.append(Scenario(preferences, decision.recommendation, decision.thresholds))
        return scenarios

    def _repr_html_(self) -> str:
        table = self.outcomes if self.design == "loop" else self.judges
        return summary_html([*(each.reason for each in self.recommendations), *self.notes], table, self.design)

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON: a rate is `{value, low, high, count, of}`, and what is unknown or unbounded is None."""
        recommendations = [_fields(each) | {"reason": each.reason} for each in self.recommendations]
        return {
            "design": self.design,
            "judges": {row.pop("judge"): row for row in as_records(self.judges)},
            "recommendation": recommendations[0],
            "recommendations": recommendations,
            "thresholds": self.thresholds,
            **{name: as_records(getattr(self, name)) for name in LISTED_TABLES},
            "preferences": _fields(self.preferences),
            "runs": list(self.runs),
            "unit_of_evidence": self.unit_of_evidence,
            "provenance": list(self.provenance),
            "notes": list(self.notes),
        }

    def __repr__(self) -> str:
        return f"<Comparison of {len(self.judges)} judges, {self.design} design. {self.recommendation.reason}>"


def compare(
    verdicts: Compared,
    *,
    criteria: pd.DataFrame | None = None,
    outcomes: pd.DataFrame | None = None,
    preferences: Preferences = Preferences(),  # noqa: B008 (frozen)
    tuned: bool = True,
) -> Comparison:
    """Compare judges on their verdicts or, given the `outcomes` of the loop design, on what became of the work.

    `verdicts` is a table or a run, or several of them in a list or by label. `tuned=False` adds no tuned variants.
    """
    inputs = gather(verdicts, criteria, outcomes)
    inputs = Inputs(*with_distinct_names(*map(without_variants, inputs)))
    given, episodes = Verdicts(inputs.verdicts), Outcomes(inputs.outcomes)
    nothing = Verdicts(pd.DataFrame({"criterion": []}))
    lines = nothing if inputs.criteria.empty else Verdicts(inputs.criteria)
    if len(episodes.table) and "paired" in given.designs:
        raise UserError("outcomes come from the loop design and cannot be pooled with verdicts from the paired design")
    loop = len(episodes.table) > 0 or "loop" in given.designs
    paired = nothing if loop else given
    judged = with_variants(given, preferences) if tuned and not loop else given
    each_agent = deciders(episodes if len(episodes.table) else judged)
    decisions = [decider.decide(preferences) for decider in each_agent]
    thresholds = {name: value for decision in decisions for name, value in decision.thresholds.items()}
    losses, flips = zip(*(decision.tables() for decision in decisions), strict=True)
    evidence = episodes if len(episodes.table) else paired
    runs = run_labels(episodes.table if len(episodes.table) else given.table)
    changes = changes_between(evidence, runs if len(evidence.table) else ())
    slices, names = judged.breakdowns(), Coded(given.judge, given.judges)
    sources = (columns.identifiers(table, "provenance", blanks=True).names for table in (given.table, episodes.table))
    provenance = tuple(sorted({name for found in sources for name in found} - {""}))
    clustered = given.unit.max(initial=-1) + 1 < len(given.task_names)
    return Comparison(
        design="loop" if loop else "paired",
        judges=_with_tuning(judged.rates(), set(given.judges), thresholds),
        confusion=judged.confusion(),
        differences=(nothing if loop else judged).differences(),
        breakdowns=columns.stack([slices, lines.breakdowns(["criterion"])], slices),
        criteria=lines.criteria(),
        outcomes=episodes.rates(),
        outcome_differences=episodes.differences(),
        outcome_breakdowns=episodes.breakdowns(),
        losses=columns.stack(losses, losses[0]),
        flips=columns.stack(flips, flips[0]),
        calibration=calibration_table(given.confidence, given.truth, names, given.unit),
        tradeoffs=tradeoff_table(given.confidence, given.truth, names, given.verdict),
        agreement=agreement_table(paired),
        changes=changes.summary,
        flipped=changes.flipped,
        run_differences=contrast_table(evidence.table, runs if len(evidence.table) else ()),
        verdicts=judged.table,
        episodes=episodes.table,
        recommendations=tuple(decision.recommendation for decision in decisions),
        thresholds=thresholds,
        preferences=preferences,
        runs=runs,
        unit_of_evidence="cluster" if clustered else "task",
        provenance=provenance,
        notes=tuple(_notes(given, episodes, provenance, loop)),
        _deciders=tuple(each_agent),
    )


def _with_tuning(rates: pd.DataFrame, untuned: set[str], thresholds: dict[str, float]) -> pd.DataFrame:
    sources = ["" if name in untuned else name.removesuffix(TUNED) for name in rates["judge"]]
    fitted = np.array([thresholds.get(source, np.nan) for source in sources])
    return rates.assign(tuned_from=pd.Series(sources, dtype="str"), threshold=fitted)


def _notes(judged: Verdicts, episodes: Outcomes, provenance: tuple[str, ...], loop: bool) -> Iterator[str]:
    if "scripted" in provenance:
        yield SCRIPTED
    for what, truth in (("verdicts", judged.truth), ("outcomes", episodes.truth)):
        if unknown := np.count_nonzero(truth == columns.UNKNOWN):
            yield f"The truth is unknown for {unknown:,} of {len(truth):,} {what}; error rates leave those out."
    if edited := np.count_nonzero(columns.flags(judged.table, "edited")):
        yield (
            f"In {edited:,} of the verdicts the judge edited the work. They are scored against the work as it was; "
            "accuracy_worst and accuracy_best bound the other reading."
        )
    units = max(judged.unit.max(initial=-1), episodes.unit.max(initial=-1)) + 1
    if units < len(judged.task_names):
        yield (
            f"The {len(judged.task_names):,} tasks are related, as the requests of one session are. "
            f"Intervals and tests count each cluster once, and there are {units:,}."
        )
    if 0 < units < MIN_TASKS:
        yield f"No paired test can reach 5% with fewer than {MIN_TASKS} tasks, and the table has {units}."
    yield from _confidence_notes(judged)
    if loop:
        yield "In the loop design each judge saw different work, so rates per verdict describe it and compare nothing."
        return
    if len({items.tobytes() for items in judged.pairing.items}) > 1:
        yield (
            "The judges did not all see the same items. Each judge's rates cover its own; "
            "differences and the recommendation use those that both judges saw."
        )
    if repeats := len(judged.table) - sum(map(len, judged.pairing.items)):
        yield (
            f"{repeats:,} of the rows repeat a judge's {'item' if 'item' in judged.table else 'task'}. "
            "They count as repeats, and intervals rest on the number of tasks."
        )


def _confidence_notes(judged: Verdicts) -> Iterator[str]:
    stated = ~np.isnan(judged.confidence)
    if "confidence" in judged.table and not stated.any():
        cells = judged.table["confidence"][judged.verdict <= columns.REJECT]
        if (cells.notna() & (cells != "")).any():
            yield "The confidence column is not used, since not every value is a probability such as 0.85 or 85%."
    judges, sizes = judged.judge[stated], len(judged.judges)
    doubts = np.bincount(judges, judged.confidence[stated] < 0.5, sizes)
    rejects = np.bincount(judges, judged.verdict[stated] == columns.REJECT, sizes)
    for name in sorted(judged.judges[(doubts == 0) & (rejects >= MIN_TASKS)]):
        yield (
            f"{name} rejects work, yet never gives a confidence below 50%. "
            "A confidence is read as the probability that the work is done, and not that the verdict is right."
        )


def _fields(record: Recommendation | Preferences) -> dict[str, Any]:
    return {key: _plain(value) for key, value in asdict(record).items()}


def as_records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """A table's rows as JSON, with each figure's interval and counts gathered under its name."""
    values = {str(name): [_plain(value) for value in table[name].tolist()] for name in table.columns}
    fields: dict[str, list[Any]] = dict(values)
    for name in values:
        if f"{name}_low" in values:
            parts = {"value": fields[name]}
            parts |= {
                key: fields.pop(f"{name}_{key}") for key in ("low", "high", "count", "of") if f"{name}_{key}" in values
            }
            fields[name] = [dict(zip(parts, row, strict=True)) for row in zip(*parts.values(), strict=True)]
    return [dict(zip(fields, row, strict=True)) for row in zip(*fields.values(), strict=True)]


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return list(value) if isinstance(value, tuple) else value
