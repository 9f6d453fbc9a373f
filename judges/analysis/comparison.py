"""Every table, the recommendation and the provenance, from one call."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from judges.analysis import columns
from judges.analysis.losses import outcome_losses, verdict_losses
from judges.analysis.notebook import summary_html
from judges.analysis.outcomes import Outcomes
from judges.analysis.preferences import Preferences
from judges.analysis.recommendation import Recommendation, decide, undecided
from judges.analysis.verdicts import Verdicts
from judges.errors import UserError

LISTED_TABLES = (
    *("confusion", "differences", "breakdowns", "criteria"),
    *("outcomes", "outcome_differences", "outcome_breakdowns", "losses", "flips"),
)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """A table that does not apply has its columns and no rows.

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
    recommendation: Recommendation
    preferences: Preferences
    provenance: tuple[str, ...]
    notes: tuple[str, ...]
    """What a reader must know before trusting the figures."""

    def _repr_html_(self) -> str:
        table = self.outcomes if self.design == "loop" else self.judges
        return summary_html(self.recommendation.reason, self.notes, table, self.design)

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON: a rate is `{value, low, high, count, of}`, and what is unknown or unbounded is None."""
        return {
            "design": self.design,
            "judges": {row.pop("judge"): row for row in as_records(self.judges)},
            "recommendation": {key: _plain(value) for key, value in asdict(self.recommendation).items()},
            **{name: as_records(getattr(self, name)) for name in LISTED_TABLES},
            "preferences": {key: _plain(value) for key, value in asdict(self.preferences).items()},
            "provenance": list(self.provenance),
            "notes": list(self.notes),
        }

    def __repr__(self) -> str:
        return f"<Comparison of {len(self.judges)} judges, {self.design} design. {self.recommendation.reason}>"


def compare(
    verdicts: pd.DataFrame,
    *,
    criteria: pd.DataFrame | None = None,
    outcomes: pd.DataFrame | None = None,
    preferences: Preferences = Preferences(),  # noqa: B008 (frozen)
) -> Comparison:
    """Compare judges on their verdicts or, given the `outcomes` of the loop design, on what became of the work."""
    judged, nothing = Verdicts(verdicts), Verdicts(pd.DataFrame({"criterion": []}))
    lines = nothing if criteria is None or criteria.empty else Verdicts(criteria)
    episodes = Outcomes(pd.DataFrame() if outcomes is None else outcomes)
    if len(episodes.table) and "paired" in judged.designs:
        raise UserError("outcomes come from the loop design and cannot be pooled with verdicts from the paired design")
    loop = len(episodes.table) > 0 or "loop" in judged.designs
    if len(episodes.table):
        decision = decide(outcome_losses(episodes, preferences))
    elif loop:
        decision = undecided("in the loop design judges are compared on outcomes, and there are none.")
    elif len(judged.table):
        decision = decide(verdict_losses(judged, preferences))
    else:
        decision = undecided("there are no verdicts.")
    rates, slices = judged.rates(), judged.breakdowns()
    sources = (columns.identifiers(table, "provenance", blanks=True).names for table in (judged.table, episodes.table))
    provenance = tuple(sorted({name for names in sources for name in names} - {""}))
    return Comparison(
        design="loop" if loop else "paired",
        judges=rates,
        confusion=judged.confusion(),
        differences=(nothing if loop else judged).differences(),
        breakdowns=columns.stack([slices, lines.breakdowns(["criterion"])], slices),
        criteria=lines.criteria(),
        outcomes=episodes.rates(),
        outcome_differences=episodes.differences(),
        outcome_breakdowns=episodes.breakdowns(),
        losses=decision.losses,
        flips=decision.flips,
        recommendation=decision.recommendation,
        preferences=preferences,
        provenance=provenance,
        notes=tuple(_notes(judged, episodes, rates, provenance, loop)),
    )


def _notes(
    judged: Verdicts, episodes: Outcomes, rates: pd.DataFrame, provenance: tuple[str, ...], loop: bool
) -> Iterator[str]:
    if "scripted" in provenance:
        yield "Scripted models took part. Their figures test the machinery and are no evidence about judges."
    for what, truth in (("verdicts", judged.truth), ("outcomes", episodes.truth)):
        if unknown := np.count_nonzero(truth == columns.UNKNOWN):
            yield f"The truth is unknown for {unknown:,} of {len(truth):,} {what}; error rates leave those out."
    if edited := rates["edited"].sum():
        yield (
            f"In {edited:,} of the verdicts the judge edited the work. They are scored against the work as it was; "
            "accuracy_worst and accuracy_best bound the other reading."
        )
    if 0 < (tasks := max(len(judged.task_names), episodes.task.max(initial=-1) + 1)) < 6:
        yield f"No paired test can reach 5% with fewer than 6 tasks, and the table has {tasks}."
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


def as_records(table: pd.DataFrame) -> list[dict[str, Any]]:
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
