"""Making the decision, at any preferences, once for each agent's work."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from judges.analysis import columns
from judges.analysis.flips import FLIP_COLUMNS, flip_table
from judges.analysis.intervals import Array
from judges.analysis.losses import outcome_losses, verdict_losses
from judges.analysis.outcomes import Outcomes
from judges.analysis.preferences import Preferences
from judges.analysis.recommendation import Recommendation, recommend, undecided
from judges.analysis.standings import LOSS_COLUMNS, Standings
from judges.analysis.tuning import Tuning
from judges.analysis.verdicts import Verdicts

AGENT_COLUMNS = ("agent", "agent_identity", "agent_model")


class Conclusion(NamedTuple):
    """A recommendation, with what lies behind it."""

    recommendation: Recommendation
    thresholds: dict[str, float]
    standings: Standings | None = None

    def tables(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The `losses` and `flips` tables."""
        if self.standings is None:
            losses, flips = pd.DataFrame(columns=LOSS_COLUMNS), pd.DataFrame(columns=FLIP_COLUMNS)
        else:
            losses, flips = self.standings.table(self.recommendation.judge is not None), flip_table(self.standings)
        return losses.assign(agent=self.recommendation.agent), flips.assign(agent=self.recommendation.agent)


@dataclass(frozen=True)
class Decider:
    """The verdicts or outcomes of judges that may be compared with one another."""

    evidence: Verdicts | Outcomes
    agent: str = ""

    @cached_property
    def tuning(self) -> Tuning:
        """Counted once, for all preferences. Outcomes have no confidences."""
        return Tuning(self.evidence if isinstance(self.evidence, Verdicts) else Verdicts(pd.DataFrame()))

    def decide(self, preferences: Preferences, tuned: bool | Collection[str] = True) -> Conclusion:
        """`tuned` says which tuned variants are in the running: all, none, or those named."""
        evidence, thresholds = self.evidence, {}
        if not len(evidence.table):
            return Conclusion(undecided("There are no verdicts.", self.agent), {})
        if isinstance(evidence, Outcomes):
            losses = outcome_losses(evidence, preferences)
        elif "loop" in evidence.designs:
            cause = "In the loop design judges are compared on outcomes, and there are none."
            return Conclusion(undecided(cause, self.agent), {})
        else:
            fitted = self.tuning.fit(preferences)
            losses, thresholds = verdict_losses(evidence, preferences, fitted), fitted.thresholds
        if (evidence.truth == columns.UNKNOWN).all():
            return Conclusion(undecided("No verdict has a known truth.", self.agent), {})
        if not losses.counted:
            return Conclusion(
                undecided("The only kind of error that the table can show costs nothing.", self.agent), {}
            )
        arms = [
            arm
            for arm, option in enumerate(losses.options)
            if option.name == option.judge
            or (option.judge in thresholds and (tuned if isinstance(tuned, bool) else option.name in tuned))
        ]
        standings = Standings(losses, arms)
        return Conclusion(recommend(standings, thresholds, self.agent), thresholds, standings)


def deciders(evidence: Verdicts | Outcomes) -> list[Decider]:
    """One for each agent whose work has judges of its own, in the table's order.

    A judge that saw a better agent's work would otherwise get the credit for it.
    """
    table = evidence.table
    undecidable = not len(table) or (isinstance(evidence, Verdicts) and "loop" in evidence.designs)
    if undecidable or not any(name in table for name in AGENT_COLUMNS):
        return [Decider(evidence)]
    judge, agent = columns.judge_names(table).codes, columns.key(table, AGENT_COLUMNS)
    pair = columns.combine(judge, agent)
    agents_of = pd.Series(columns.per_code(pair, agent)).groupby(columns.per_code(pair, judge)).agg(frozenset)
    if agents_of.nunique() == 1:
        return [Decider(evidence)]
    group = pd.factorize(pd.factorize(agents_of)[0][judge])[0]
    groups = [group == code for code in range(group.max() + 1)]
    if isinstance(evidence, Verdicts):
        groups = _merged(groups, evidence.item)
    if len(groups) == 1:
        return [Decider(evidence)]
    return [Decider(type(evidence)(table[rows]), _agent_label(table, rows)) for rows in groups]


def _merged(groups: list[Array], item: Array) -> list[Array]:
    """Judges can be compared after all if they were given the same work, or part of it, as with fixed cases."""
    kept: list[tuple[set[int], Array]] = []
    for work, rows in sorted(((set(item[rows].tolist()), rows) for rows in groups), key=lambda each: -len(each[0])):
        if (whole := next((members for larger, members in kept if work <= larger), None)) is None:
            kept.append((work, rows.copy()))
        else:
            whole |= rows
    return sorted((rows for _, rows in kept), key=lambda rows: int(rows.argmax()))


def _agent_label(table: pd.DataFrame, rows: Array) -> str:
    """Whatever tells this agent from the table's others."""
    parts = []
    for name, form in (("agent_model", "{}"), ("agent", "{}"), ("run", "in run {}")):
        codes, values = columns.identifiers(table, name, blanks=True)
        if len(values) > 1 and (value := values[codes[np.argmax(rows)]]):
            parts.append(form.format(value))
    return " ".join(parts) or "with no variant"
