import json
import math

import pandas as pd
import pytest

from judges.analysis import Preferences, compare
from judges.analysis.deciding import Decider
from judges.analysis.verdicts import Verdicts
from judges.errors import UserError
from tests.analysis.samples import episodes, simulated, table

OPPOSITES = {"strict": (0.02, 0.4), "lenient": (0.4, 0.02)}
ARMS = {
    ("no_judge", 1): (0.4, 0.6),
    ("blind_retry", 2): (0.45, 0.55),
    ("grader", 1): (0.4, 0.1),
    ("grader", 2): (0.7, 0.1),
    ("oracle", 2): (0.95, 0),
}


def advice(verdicts, **preferences):
    return Decider(Verdicts(verdicts)).decide(Preferences(**preferences)).recommendation


def test_a_clearly_better_judge_is_named():
    judges = {"poor": (0.4, 0.2), "good": (0.1, 0.05), "worse": (0.5, 0.3)}
    assert {advice(simulated(judges, seed=seed)).judge for seed in range(20)} == {"good"}


@pytest.mark.slow
@pytest.mark.parametrize(("tasks", "items"), [(20, 4), (200, 1)])
def test_identical_judges_are_not_told_apart(tasks, items):
    twins = {"a": (0.2, 0.2), "b": (0.2, 0.2)}
    named = [advice(simulated(twins, tasks, items, seed)).judge for seed in range(200)]
    assert named.count(None) >= 0.94 * len(named)


def test_two_good_judges_stay_in_the_running_and_more_tasks_settle_it():
    judges = {"a": (0.1, 0.1), "b": (0.16, 0.16), "c": (0.6, 0.3)}
    result = advice(simulated(judges, tasks=30))
    assert (result.judge, set(result.contenders)) == (None, {"a", "b"})
    assert "Clearly worse: c" in result.reason
    assert f"{result.more_tasks:,} more tasks" in result.reason
    assert advice(simulated(judges, tasks=600)).judge == "a"


@pytest.mark.parametrize(
    ("preferences", "expected"),
    [
        ({"false_accept_cost": 10}, "strict"),
        ({"false_reject_cost": 10}, "lenient"),
        ({"base_rate": 0.95}, "lenient"),
        ({"base_rate": 0.1}, "strict"),
        ({"false_reject_cost": 10, "max_false_accept_rate": 0.15}, "strict"),
    ],
)
def test_the_choice_follows_the_preferences(preferences, expected):
    assert advice(simulated(OPPOSITES, 100), **preferences).judge == expected


def test_the_loss_and_the_flip_by_hand():
    rows = ["1 s reject done", "2 s accept done", "3 s reject not_done", "4 s error not_done"]
    rows += ["1 l accept done", "2 l accept done", "3 l accept not_done", "4 l reject not_done"]
    verdicts = table(*rows).assign(cost=[0.0] * 4 + [0.5] * 4)
    result = compare(verdicts, preferences=Preferences(false_accept_cost=3, base_rate=0.8))
    assert result.losses.set_index("judge")["loss"].to_dict() == pytest.approx({"l": 0.3, "s": 0.4})
    assert result.flips["judge"].tolist() == ["l", "s", "l", "s"]
    assert result.flips["high"].tolist() == pytest.approx([4, math.inf, 0.2, math.inf])
    lenient = compare(verdicts, preferences=Preferences(false_accept_cost=3, base_rate=0.8, fallback="accept"))
    assert lenient.losses.set_index("judge").loc["s", "loss"] == pytest.approx(0.7)


def test_a_ceiling_must_be_shown_and_not_merely_met():
    small = advice(simulated({"a": (0, 0), "b": (0.6, 0)}, 20), max_false_accept_rate=0.05)
    assert small.judge is None and "no judge is shown" in small.reason
    enough = simulated({"a": (0, 0), "b": (0.6, 0)}, 20 + small.more_tasks)
    assert advice(enough, max_false_accept_rate=0.05).judge == "a"
    assert "No judge can" in advice(simulated({"b": (0.6, 0)}), max_false_accept_rate=0.05).reason


def test_a_judge_that_always_fails_cannot_win():
    verdicts = pd.concat([simulated({"works": (0.3, 0.1)}), simulated({"fails": (0, 0)}, verdict="error")])
    result = advice(verdicts, false_accept_cost=100)
    assert result.judge == "works"
    assert "rejecting everything would do as well" in result.reason


def test_money_separates_equal_judges_unless_a_cost_is_unknown():
    same = simulated({"cheap": (0.1, 0.1)}, cost=0.01)
    verdicts = pd.concat([same, same.assign(judge="dear", cost=0.5)], ignore_index=True)
    assert advice(verdicts).judge is None
    assert advice(verdicts, money_weight=1).judge == "cheap"
    verdicts.loc[0, "cost"] = None
    result = advice(verdicts, money_weight=1)
    assert result.judge is None and "unknown for cheap" in result.reason


def test_easy_items_of_its_own_do_not_make_a_judge_the_leader():
    shared = simulated({"good": (0.2, 0.2), "poor": (0.5, 0.5)})
    easy = simulated({"poor": (0, 0)}, 600)
    assert advice(pd.concat([shared, easy.assign(task="easy" + easy["task"])])).judge == "good"


def test_outcomes_name_judge_and_budget_and_never_the_oracle():
    verdicts = simulated({"grader": (0.5, 0.5), "other": (0, 0)}, design="loop")
    result = compare(verdicts, outcomes=episodes(ARMS))
    assert (result.design, result.recommendation.judge, result.recommendation.budget) == ("loop", "grader", 2)
    assert result.differences.empty and len(result.judges) == 2
    assert "oracle" not in set(result.flips["judge"])
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["recommendation"]["budget"] == 2
    thrifty = compare(verdicts, outcomes=episodes(ARMS), preferences=Preferences(money_weight=6))
    assert thrifty.recommendation.budget == 1
    assert compare(verdicts).recommendation.judge is None
    with pytest.raises(UserError, match="cannot be pooled"):
        compare(verdicts.assign(design="paired"), outcomes=episodes(ARMS))


def test_the_base_rate_reweights_episodes_by_their_first_attempt():
    losses = compare(pd.DataFrame(), outcomes=episodes(ARMS), preferences=Preferences(base_rate=0.9)).losses
    assert losses.set_index("judge").loc["no_judge", ["broken_shipped", "loss"]].tolist() == pytest.approx([0.1, 0.2])


def test_outcome_rates_by_hand():
    outcomes = table(
        [1, "not_done", "done", True, "accepted", False],
        [2, "done", "not_done", True, "accepted", False],
        [3, "done", "done", False, "exhausted", False],
        [4, "not_done", "not_done", False, "stopped", True],
        [5, "not_done", "not_done", False, "error", True],
        [6, "done", "unknown", True, "accepted", False],
        columns="task first_truth truth accepted ending impossible",
    ).assign(judge="a", budget=2, agent_cost=0.3, judge_cost=0.1)
    row = compare(pd.DataFrame(), outcomes=outcomes).to_dict()["outcomes"][0]
    expected = {
        "success": (2, 5),
        "broken_shipped": (1, 5),
        "good_held_back": (1, 5),
        "rescued": (1, 1),
        "damaged": (1, 2),
    }
    assert {name: (row[name]["count"], row[name]["of"]) for name in expected} == expected
    assert [row[name] for name in ("unknown", "error", "agent_cost", "cost")] == pytest.approx([1, 1, 0.3, 0.4])


def test_outcomes_are_paired_at_the_same_budget():
    result = compare(pd.DataFrame(), outcomes=episodes(ARMS))
    gaps = result.outcome_differences.query("measure == 'success' and first == 'grader'")
    found = gaps.set_index(["budget", "second"])["difference"].to_dict()
    assert found == pytest.approx(
        {(1, "no_judge"): 0, (2, "no_judge"): 0.3, (2, "blind_retry"): 0.25, (2, "oracle"): -0.25}
    )
    assert set(result.outcome_breakdowns.query("group == 'even'")["n"]) == {50}


@pytest.mark.parametrize(
    "mistake",
    [
        {"base_rate": 80},
        {"money_weight": -1},
        {"false_accept_cost": math.nan},
        {"fallback": "retry"},
        {"false_accept_cost": 0, "false_reject_cost": 0},
    ],
)
def test_impossible_preferences_are_refused(mistake):
    with pytest.raises(UserError, match=next(iter(mistake))):
        Preferences(**mistake)
