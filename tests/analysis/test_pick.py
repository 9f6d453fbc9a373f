import math

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtri

import judges
from benchmarks import selection_simulation
from judges.analysis import Preferences, compare
from judges.analysis.selection import effective_rivals
from tests.analysis.samples import confident, episodes, simulated, table
from tests.analysis.test_recommendation import ARMS, advice


def copies(verdicts, **spending):
    return pd.concat([verdicts.assign(judge=name, **columns) for name, columns in spending.items()], ignore_index=True)


def test_a_tie_has_a_pick_and_a_regret_and_no_winner():
    verdicts = simulated({"a": (0.1, 0.1), "b": (0.16, 0.16)}, tasks=30)
    result = advice(verdicts.assign(cost=verdicts["judge"].map({"a": 0.01, "b": 0.03})))
    assert (result.pick, result.judge, result.basis) == ("a", None, "tie")
    assert result.reason.startswith("Use a. b may be as good, and costs 3 times as much.")
    assert "winner" not in result.reason and 0 < result.regret < 0.1


def test_a_winner_has_no_regret_and_the_regret_is_in_the_users_units():
    assert advice(simulated({"good": (0.05, 0.05), "poor": (0.4, 0.4)})).regret == 0
    twins = simulated({"a": (0.2, 0.2), "b": (0.2, 0.2)})
    assert advice(twins, false_accept_cost=50, false_reject_cost=50).regret == pytest.approx(50 * advice(twins).regret)


@pytest.mark.parametrize(
    "spending",
    [
        {"a": {"cost": 0.5}, "z": {"cost": 0.1}},
        {"a": {"tokens": 900}, "z": {"tokens": 100}},
        {"a": {"cost": math.nan, "tokens": math.nan}, "z": {"cost": 0.1, "tokens": 100}},
        {"a": {"tokens": math.nan}, "z": {"tokens": 100}},
    ],
)
def test_of_equals_the_one_known_to_be_cheaper_is_picked(spending):
    result = advice(copies(simulated({"x": (0.1, 0.1)}), **spending))
    assert (result.pick, result.judge) == ("z", None)
    # They were alike on these tasks, and may differ on others.
    assert result.regret > 0
    assert "nothing" not in result.reason


def test_a_cheaper_judge_is_picked_only_once_it_is_shown_to_be_within_the_margin():
    def choice(tasks, cost=0.01, **given):
        verdicts = copies(simulated({"x": (0.1, 0.1)}, tasks), dear={"cost": 1.0}, cheap={"cost": cost})
        slips = verdicts.query("judge == 'cheap' and truth == 'done' and verdict == 'accept'").index[::100]
        verdicts.loc[slips, "verdict"] = "reject"
        return advice(verdicts, **given)

    assert choice(30).pick == choice(500, cost=math.nan).pick == choice(500, loss_margin=0.001).pick == "dear"
    shown = choice(500)
    assert (shown.pick, shown.leader, shown.basis) == ("cheap", "dear", "cheaper")
    assert shown.regret <= 0.02 and "margin of 0.02" in shown.reason


def test_an_unknown_cost_is_not_free_when_money_counts():
    verdicts = copies(simulated({"x": (0.1, 0.1)}), a={"cost": math.nan}, z={"cost": 0.1})
    result = advice(verdicts, money_weight=1)
    assert (result.pick, result.regret, result.basis, set(result.contenders)) == ("z", None, "unmeasured", {"a", "z"})


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("tasks", [1, 8])
def test_money_with_no_spread_to_measure_still_gives_a_pick(tasks):
    verdicts = copies(simulated({"x": (0, 0)}, tasks), a={"cost": 0.1}, b={"cost": 0.1})
    for rows in (verdicts, verdicts[verdicts["truth"] == "done"]):
        result = advice(rows, money_weight=1, false_reject_cost=0)
        assert result.pick == "a" and "nan" not in result.reason


def test_under_a_ceiling_there_is_always_a_pick():
    judges = {"strict": (0.1, 0.5), "lenient": (0.3, 0.0)}
    results = [advice(simulated(judges, 200), max_false_accept_rate=ceiling) for ceiling in (0.5, 0.2, 0.11, 0.01)]
    assert [(each.pick, each.judge) for each in results] == [
        ("lenient", "lenient"),
        ("strict", "strict"),
        ("strict", None),
        ("strict", None),
    ]


def test_it_says_when_no_judge_beats_trusting_the_agent():
    verdicts = simulated({"a": (0.3, 0.2), "b": (0.4, 0.3)})
    assert advice(verdicts).beats_trust is True and "trusting" not in advice(verdicts).reason
    mostly_done = advice(verdicts, base_rate=0.95)
    assert mostly_done.beats_trust is False and "No judge beats trusting the agent" in mostly_done.grounds[0]
    useless = compare(pd.DataFrame(), outcomes=episodes({("no_judge", 1): (0.6, 0.4), ("a", 1): (0.6, 0.4)}))
    assert (useless.recommendation.pick, useless.recommendation.beats_trust) == ("no_judge", False)


def test_of_equal_budgets_the_smallest_is_picked():
    result = compare(pd.DataFrame(), outcomes=episodes(ARMS | {("grader", 3): ARMS["grader", 2]})).recommendation
    assert (result.pick, result.budget, result.judge) == ("grader", 2, "grader")


def test_a_judge_wins_whether_or_not_its_tuned_variant_is_told_apart():
    verdicts = pd.concat([confident({"good": 3.0}), simulated({"poor": (0.4, 0.4)})])
    result = compare(verdicts).recommendation
    assert (result.judge, set(result.contenders)) == ("good", {"good", "good[tuned]"})


def test_identical_arms_are_counted_once():
    verdicts = simulated({"a": (0.1, 0.1), "b": (0.14, 0.14), "c": (0.18, 0.18), "d": (0.2, 0.2)}, tasks=30)
    more = copies(verdicts[verdicts["judge"] == "c"], e={}, f={}, g={})
    few, many = (
        compare(rows, preferences=Preferences(base_rate=0.5))
        .losses.set_index("judge")
        .loc[list("abcd"), ["p", "regret"]]
        for rows in (verdicts, pd.concat([verdicts, more]))
    )
    assert many["p"].tolist() == pytest.approx(few["p"].tolist())
    assert many["regret"]["a"] == pytest.approx(few["regret"]["a"])


@pytest.mark.parametrize(("rivals", "dunnett"), [(2, 1.916), (5, 2.234), (9, 2.417)])
def test_the_critical_value_is_just_above_dunnetts(rivals, dunnett):
    counted = effective_rivals(np.ones(rivals), np.ones((rivals, rivals)))
    assert dunnett <= ndtri(1 - 0.05 / counted) < ndtri(1 - 0.05 / rivals)
    assert effective_rivals(np.ones(rivals), np.zeros((rivals, rivals))) == 1


def test_the_samples_base_rate_is_not_taken_as_exact():
    rows = [
        f"{task} {judge} {judge} {'done' if task < 56 else 'not_done'}"
        for task in range(100)
        for judge in ("accept", "reject")
    ]
    assert advice(table(*rows)).judge is None
    assert advice(table(*rows), base_rate=0.56).judge == "accept"


@pytest.mark.slow
def test_the_loop_study_rules_out_having_no_judge():
    result = judges.study("loop").compare(false_accept_cost=10, base_rate=0.8).recommendation
    assert "no_judge" not in result.contenders and result.beats_trust


@pytest.mark.slow
def test_the_best_is_among_the_contenders_and_noise_gains_nothing():
    results = selection_simulation.simulate(150, [20, 200], rates=[0.5, 0.98], correlations=[0.05], sizes=["one"])
    assert results[selection_simulation.SHARES].mean().min() >= 0.93
    assert results["best_is_tuned"].mean() > 0.5
    assert selection_simulation.failures(results).empty
