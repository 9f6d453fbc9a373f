"""From tables of verdicts and outcomes to rates, tests and a recommendation."""

from judges.analysis.columns import TUNED
from judges.analysis.comparison import Comparison, Scenario, compare
from judges.analysis.correction import corrected_pass_rate
from judges.analysis.outcomes import outcome_breakdowns, outcome_differences, outcome_rates
from judges.analysis.planning import detectable_gap, items_needed, non_inferiority, tasks_needed
from judges.analysis.preferences import Preferences
from judges.analysis.recommendation import Recommendation
from judges.analysis.verdicts import breakdowns, criterion_rates, differences, judge_rates

__all__ = [
    "TUNED",
    "Comparison",
    "Preferences",
    "Recommendation",
    "Scenario",
    "breakdowns",
    "compare",
    "corrected_pass_rate",
    "criterion_rates",
    "detectable_gap",
    "differences",
    "items_needed",
    "judge_rates",
    "non_inferiority",
    "outcome_breakdowns",
    "outcome_differences",
    "outcome_rates",
    "tasks_needed",
]
