"""The decision at other costs and base rates, worked out beforehand for the page to choose from."""

from dataclasses import dataclass

from judges.analysis import Preferences, Recommendation
from judges.report import words
from judges.report.explanations import explanation
from judges.report.findings import Findings, assumptions_of
from judges.report.rounds import rounds_sentence

COST_RATIOS = (0.2, 1, 3, 10, 50)
"""Of a false accept to a false reject."""
BASE_RATES = (0.2, 0.5, 0.8, 0.95)
SAMPLE = "sample"


@dataclass(frozen=True)
class WordedDecision:
    """One recommendation, as the first screen gives it."""

    headline: str
    pick: str
    """What the pick is."""
    grounds: str
    rounds: str
    small_print: str


def worded(
    findings: Findings, choice: Recommendation, given: Preferences, thresholds: dict[str, float]
) -> WordedDecision:
    """`thresholds` are those that go with these preferences."""
    what = choice.pick and explanation(findings, choice.pick)
    tuned = ", ".join(f"{judge} {words.threshold(value)}" for judge, value in thresholds.items())
    small_print = [assumptions_of(given, choice), tuned and f"Tuned thresholds: {tuned}."]
    return WordedDecision(
        choice.headline,
        f"{choice.pick}: {what}" if what else "",
        " ".join(filter(None, [_record(findings, choice, given), *choice.grounds])),
        rounds_sentence(findings, choice.pick),
        " ".join(filter(None, small_print)),
    )


def _record(findings: Findings, choice: Recommendation, given: Preferences) -> str:
    """The pick's errors. Those of a tuned variant are known only at the costs that it was tuned for."""
    comparison = findings.comparison
    rows = findings.rows.get(choice.pick or "")
    if not rows or findings.has_outcomes or (choice.pick in findings.tuned and given != comparison.preferences):
        return ""
    row = rows[0]
    broken = f"{row['false_accept']:,} of {row['false_accept_rate_of']:,.0f}"
    good = f"{row['false_reject']:,} of {row['false_reject_rate_of']:,.0f}"
    unanswered = row["abstain"] + row["error"]
    silence = f" It gave no answer on {unanswered:,}." * bool(unanswered)
    return f"It accepted broken work in {broken} cases, and rejected good work in {good}.{silence}"


@dataclass(frozen=True)
class CostGrid:
    """The reader's two choices, each as its labels by value, and the decision for each pair of values."""

    costs: dict[str, str]
    rates: dict[str, str]
    own: tuple[str, str]
    """The report's own choices."""
    decisions: dict[tuple[str, str], WordedDecision]


def cost_grid(findings: Findings) -> CostGrid | None:
    """None where there is no single pick to follow."""
    comparison = findings.comparison
    given = comparison.preferences
    if comparison.recommendation.pick is None or len(comparison.recommendations) > 1:
        return None
    unit = given.false_reject_cost or given.false_accept_cost
    costs = sorted({given.false_accept_cost, *(round(unit * ratio, 10) for ratio in COST_RATIOS)})
    rates = [None, *sorted({*BASE_RATES, *filter(None, [given.base_rate])})]
    return CostGrid(
        {f"{cost:g}": f"{cost:g}" for cost in costs},
        {_rate_key(rate): f"{100 * rate:g}%" if rate else "as in this sample" for rate in rates},
        _keys(given),
        {
            _keys(each.preferences): worded(findings, each.recommendation, each.preferences, each.thresholds)
            for each in comparison.grid(costs, rates)
        },
    )


def _rate_key(rate: float | None) -> str:
    return SAMPLE if rate is None else f"{rate:g}"


def _keys(given: Preferences) -> tuple[str, str]:
    return f"{given.false_accept_cost:g}", _rate_key(given.base_rate)
