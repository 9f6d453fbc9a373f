"""Does the judge improve the outcome? Rates, spending and paired differences from a table of episodes."""

from collections.abc import Sequence
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from judges.analysis import columns
from judges.analysis.columns import DONE, NOT_DONE, TRUTHS, UNKNOWN, Clusters, Coded
from judges.analysis.intervals import Array, Ratio, rate_columns
from judges.analysis.pairing import Pairing, difference_table
from judges.analysis.runs import with_distinct_names
from judges.errors import UserError

BREAKDOWNS = ("tags", "kind")
COMPARED = ("success", "broken_shipped", "good_held_back")
ENDINGS = ("accepted", "exhausted", "stopped", "abstained", "stalled", "paused", "error")
UNANSWERED = ("abstained", "paused", "error")
SPENDING = ("rounds", "agent_tokens", "judge_tokens", "agent_cost", "judge_cost", "seconds")


class Outcomes:
    """A checked table of episodes, as arrays. An arm is a judge at a budget."""

    def __init__(self, table: pd.DataFrame) -> None:
        table = columns.require(table, "outcomes", ("task", "judge", "budget", "accepted", "truth"))
        [table] = with_distinct_names(table)
        self.table = table
        self.unit = columns.evidence_units(table, columns.identifiers(table, "task").codes)
        judge, names = columns.judge_names(table)
        budget = columns.numbers(table, "budget")
        if not (budget >= 0).all():
            raise UserError(f"row {table.index[~(budget >= 0)][0]} of the outcomes has no valid budget")
        self.arm = columns.combine(judge, budget.astype(int))
        self.arms = pd.DataFrame(
            {
                "judge": names[columns.per_code(self.arm, judge)],
                "budget": columns.per_code(self.arm, budget).astype(int),
                "control": columns.per_code(self.arm, columns.flags(table, "control")),
            }
        )
        self.accepted = columns.flags(table, "accepted")
        self.impossible = columns.flags(table, "impossible")
        self.truth = columns.choices(table, "truth", TRUTHS, blank="unknown")
        self.first_truth = columns.choices(table, "first_truth", TRUTHS, blank="unknown")
        endings = columns.choices(table, "ending", ENDINGS, blank="exhausted")
        self.ending = np.where(self.accepted, ENDINGS.index("accepted"), endings)
        self.unanswered = np.isin(self.ending, [ENDINGS.index(ending) for ending in UNANSWERED])

    @cached_property
    def item(self) -> Array:
        """One code for each thing that arms are paired on."""
        return columns.key(self.table, ("task", "item", "repeat"))

    @cached_property
    def pairing(self) -> Pairing:
        """The arms' episodes, matched by item."""
        return Pairing(self.arm, self.item, self.unit)

    def measures(self) -> dict[str, Ratio]:
        """For each rate, the rows that count and the rows among which they count."""
        done, broken, known = self.truth == DONE, self.truth == NOT_DONE, self.truth != UNKNOWN
        began_done = known & (self.first_truth == DONE)
        began_broken = known & (self.first_truth == NOT_DONE) & ~self.impossible
        # A crash also leaves an impossible task unaccepted, but that is nobody's success.
        gave_up_rightly = ~self.accepted & (self.ending != ENDINGS.index("error"))
        return {
            "success": Ratio(known & np.where(self.impossible, gave_up_rightly, self.accepted & done), known),
            "broken_shipped": Ratio(self.accepted & broken, known),
            "good_held_back": Ratio(~self.accepted & done, known),
            "done": Ratio(done, known),
            "broken_among_accepted": Ratio(self.accepted & broken, self.accepted & known),
            "rescued": Ratio(began_broken & done, began_broken),
            "damaged": Ratio(began_done & broken, began_done),
        }

    def rates(self) -> pd.DataFrame:
        """See `outcome_rates`."""
        return self._grouped(np.arange(len(self.arm)), self.arm).sort_values(["judge", "budget"], ignore_index=True)

    def breakdowns(self, by: Sequence[str] = BREAKDOWNS) -> pd.DataFrame:
        """See `outcome_breakdowns`."""

        def part(name: str, rows: Array, values: Coded) -> pd.DataFrame:
            group = columns.combine(values.codes, self.arm[rows])
            table = self._grouped(rows, group)
            table.insert(0, "group", values.names[columns.per_code(group, values.codes)])
            table.insert(0, "by", name)
            return table.sort_values(["group", "judge", "budget"])

        nothing = np.zeros(0, np.intp)
        parts = [part(*piece) for piece in columns.slices(self.table, by)]
        return columns.stack(parts, part("", nothing, Coded(nothing, nothing)))

    def differences(self) -> pd.DataFrame:
        """See `outcome_differences`."""
        judges, budgets = self.arms["judge"].to_numpy(), self.arms["budget"].to_numpy()
        # Having no judge uses no budget, so if it is listed once it is set against every budget.
        everywhere = (judges == "no_judge") & (np.count_nonzero(judges == "no_judge") == 1)
        order = self.arms.sort_values(["control", "budget", "judge"]).index.tolist()
        pairs = [(a, b) for a, b in combinations(order, 2) if budgets[a] == budgets[b] or everywhere[[a, b]].any()]
        measures = self.measures()
        table = difference_table(self.pairing, {name: measures[name] for name in COMPARED}, pairs)
        first, second = table["first"].to_numpy(), table["second"].to_numpy()
        table.insert(1, "budget", np.where(everywhere[first], budgets[second], budgets[first]))
        return table.assign(first=judges[first], second=judges[second])

    def _grouped(self, rows: Array, group: Array) -> pd.DataFrame:
        clusters = Clusters(group, self.unit[rows])
        arms = self.arms.iloc[columns.per_code(group, self.arm[rows])]
        figures = {name: arms[name].to_numpy() for name in arms.columns} | clusters.sizes()
        figures["unknown"] = clusters.rows.total(self.truth[rows] == UNKNOWN).astype(int)
        for code, ending in enumerate(ENDINGS):
            figures[ending] = clusters.rows.total(self.ending[rows] == code).astype(int)
        for name, (top, bottom) in self.measures().items():
            figures |= rate_columns(name, clusters.ratio(Ratio(top[rows], bottom[rows])), clusters.groups)
        for name in SPENDING:
            figures[name] = clusters.mean(columns.numbers(self.table, name)[rows])
        figures["tokens"] = figures["agent_tokens"] + figures["judge_tokens"]
        figures["cost"] = figures["agent_cost"] + figures["judge_cost"]
        return pd.DataFrame(figures)


def outcome_rates(outcomes: pd.DataFrame) -> pd.DataFrame:
    """A row for each judge and budget: how episodes ended, rates with intervals, and mean spending per episode."""
    return Outcomes(outcomes).rates()


def outcome_differences(outcomes: pd.DataFrame) -> pd.DataFrame:
    """A row for each measure, budget and pair of judges or controls: first minus second, from shared first attempts."""
    return Outcomes(outcomes).differences()


def outcome_breakdowns(outcomes: pd.DataFrame, by: str | Sequence[str] = BREAKDOWNS) -> pd.DataFrame:
    """`outcome_rates` within each value of the columns `by`."""
    by = [by] if isinstance(by, str) else by
    return Outcomes(outcomes if by is BREAKDOWNS else columns.require(outcomes, "outcomes", by)).breakdowns(by)
