"""What to use, at what budget, and how sure that is."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from judges.analysis import advice
from judges.analysis.standings import EQUAL, Standings

Basis = Literal["winner", "tie", "cheaper", "only_judge", "ceiling_not_shown", "unmeasured", "no_data"]


@dataclass(frozen=True, kw_only=True)
class Recommendation:
    """The decision. `pick` is what to use; `judge` is set only if a winner is shown."""

    pick: str | None = None
    """A judge's name, which may end in `[tuned]`. None only if there is nothing to go on."""
    pick_judge: str | None = None
    """The pick without `[tuned]`."""
    threshold: float | None = None
    """For a tuned pick, the confidence above which to accept."""
    budget: int | None = None
    """The pick's, in the loop design."""
    loss: float | None = None
    """The pick's expected loss for each piece of work."""
    regret: float | None = None
    """With 95% confidence, the most that the pick's loss exceeds the best's. None if that cannot be bounded."""
    basis: Basis = "no_data"
    judge: str | None = None
    """The judge that is shown to beat every other."""
    leader: str | None = None
    """The judge with the lowest estimated loss, whether or not its lead is shown."""
    contenders: tuple[str, ...] = ()
    """The judges that may be the best."""
    beats_trust: bool | None = None
    """Whether some judge is shown to do better than accepting every claim."""
    more_tasks: int | None = None
    base_rate: float | None = None
    agent: str = ""
    """Whose work this is about, where the table has several agents."""
    headline: str
    grounds: tuple[str, ...] = ()
    """Sentences, the most important first."""
    unit: str = ""
    """A sentence that says what the losses are measured in."""

    @property
    def reason(self) -> str:
        """All of the words, as one paragraph."""
        return " ".join(filter(None, (self.headline, *self.grounds, self.unit)))


def undecided(cause: str, agent: str = "") -> Recommendation:
    """For a table that gives nothing to go on."""
    return Recommendation(headline="No judge can be picked.", grounds=(cause,), agent=agent)


def recommend(standings: Standings, thresholds: Mapping[str, float], agent: str = "") -> Recommendation:
    """Sum up the standings. `thresholds` are those to deploy, by untuned judge."""
    pick, basis = standings.options[standings.pick], _basis(standings)
    threshold = thresholds.get(pick.judge) if pick.name != pick.judge else None
    measured = basis != "unmeasured"
    regret = _known(standings.regret[standings.pick]) if measured else None
    more_tasks, plan = advice.plan(standings) if basis in ("tie", "ceiling_not_shown") else (None, "")
    grounds = [
        advice.trust(standings) if measured else "",
        *GROUNDS[basis](standings),
        advice.losses(standings, regret),
        advice.rejecting_everything(standings) if measured else "",
        *advice.set_aside(standings),
        plan,
    ]
    return Recommendation(
        pick=pick.name,
        pick_judge=pick.judge,
        threshold=threshold,
        budget=pick.budget,
        loss=_known(standings.loss.value[standings.pick]),
        regret=regret,
        basis=basis,
        judge=standings.winner if basis in ("winner", "cheaper") else None,
        leader=standings.options[standings.leader].name,
        contenders=standings.names(standings.among("contender", "unmeasured")),
        beats_trust=bool(standings.trust[1]) if standings.trust and measured else None,
        more_tasks=more_tasks,
        base_rate=_known(standings.losses.base_rate),
        agent=agent,
        headline=advice.headline(pick, threshold, agent),
        grounds=tuple(filter(None, grounds)),
        unit=advice.unit(standings.losses.preferences),
    )


def _basis(standings: Standings) -> Basis:
    if standings.standing[standings.pick] == "over_ceiling":
        return "ceiling_not_shown"
    if not len(standings.field) or "unmeasured" in standings.standing or advice.missing_truth(standings):
        return "unmeasured"
    if not standings.within_ceiling[standings.leader]:
        return "ceiling_not_shown"
    if standings.against_leader(standings.contest.gaps.value)[standings.pick] > EQUAL:
        return "cheaper"
    if standings.winner:
        return "winner"
    return "only_judge" if len({option.judge for option in standings.options}) == 1 else "tie"


def _known(value: float) -> float | None:
    return None if math.isnan(value) else float(value)


GROUNDS = {
    "winner": advice.winner,
    "tie": advice.tie,
    "cheaper": advice.cheaper,
    "only_judge": advice.only_judge,
    "ceiling_not_shown": advice.ceiling_not_shown,
    "unmeasured": advice.unmeasured,
}
