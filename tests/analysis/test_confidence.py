import json

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import calibration_curve
from sklearn.metrics import brier_score_loss, roc_auc_score, roc_curve

from judges.analysis import Preferences, compare, judge_rates
from judges.judge import Verdict, apply_threshold
from tests.analysis.samples import confident, episodes, simulated, table


@pytest.mark.parametrize("decimals", [1, 2, 9])
def test_auroc_and_calibration_agree_with_scikit_learn(decimals):
    verdicts = confident({"sharp": 2.0, "blunt": 0.5, "backwards": -1.0}, tasks=40, decimals=decimals)
    result = compare(verdicts)
    for judge, rows in verdicts.groupby("judge"):
        done, stated = rows["truth"] == "done", rows["confidence"]
        figures = result.judges.set_index("judge").loc[judge]
        assert figures["auroc"] == pytest.approx(roc_auc_score(done, stated))
        assert figures["brier"] == pytest.approx(brier_score_loss(done, stated))
        shares, means = calibration_curve(done, stated, n_bins=10)
        bins = result.calibration[result.calibration["judge"] == judge]
        assert bins["done"].tolist() == pytest.approx(shares)
        assert bins["confidence"].tolist() == pytest.approx(means)
        assert figures["calibration_error"] == pytest.approx(np.average(abs(shares - means), weights=bins["n"]))
        accepts_broken, accepts_done, _ = roc_curve(done, stated, drop_intermediate=False)
        curve = result.tradeoffs[result.tradeoffs["judge"] == judge]
        ours = set(zip(curve["false_accept_rate"].round(9), (1 - curve["false_reject_rate"]).round(9), strict=True))
        # No threshold accepts a confidence of 0.
        assert ours | {(1, 1)} == set(zip(accepts_broken.round(9), accepts_done.round(9), strict=True))


def test_repeats_do_not_narrow_the_auroc_interval_and_a_perfect_ranking_still_has_one():
    verdicts = confident({"a": 1.0, "perfect": 20.0}, tasks=30)
    once, repeated = (judge_rates(rows).set_index("judge") for rows in (verdicts, pd.concat([verdicts] * 10)))
    assert repeated["auroc_low"].tolist() == pytest.approx(once["auroc_low"].tolist())
    assert once.loc["perfect", "auroc"] == 1 > once.loc["perfect", "auroc_low"] > 0.8


def test_tuning_rescues_a_judge_that_ranks_well_and_accepts_everything():
    verdicts = simulated({"eager": (1, 0), "plain": (0.25, 0.25)})
    stated = np.where(verdicts["truth"] == "done", 0.95, 0.75)
    result = compare(verdicts.assign(confidence=np.where(verdicts["judge"] == "eager", stated, np.nan)))
    choice, judges = result.recommendation, result.judges.set_index("judge")
    assert (choice.pick, choice.pick_judge, choice.threshold, choice.judge) == (
        "eager[tuned]",
        "eager",
        0.85,
        "eager[tuned]",
    )
    assert "eager[tuned] is the winner" in choice.reason and "eager without tuning" in choice.reason
    assert judges["false_accept_rate"].loc[["eager", "eager[tuned]"]].tolist() == [1, 0]
    assert judges["tuned_from"].to_dict() == {"eager[tuned]": "eager", "plain": "", "eager": ""}
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["thresholds"] == {"eager": 0.85}
    assert result.recommend(tuned=False).judge == result.recommend(tuned=["plain[tuned]"]).judge == "plain"
    assert set(compare(result.verdicts, tuned=False).judges["judge"]) == {"eager", "plain"}


@pytest.mark.parametrize(
    "given", [{}, {"false_accept_cost": 6, "base_rate": 0.7}, {"false_reject_cost": 3}, {"max_false_accept_rate": 0.3}]
)
def test_each_task_is_scored_by_the_threshold_that_the_other_tasks_would_deploy(given):
    verdicts, preferences = confident({"a": 1.2}, tasks=8, items=6, decimals=1), Preferences(**given)
    verdicts.loc[::7, "confidence"] = np.nan
    verdicts.loc[::11, "verdict"] = "error"
    tuned = compare(verdicts, preferences=preferences).verdicts.query("tuned_from == 'a'")
    for task, rows in verdicts.groupby("task"):
        others = compare(verdicts[verdicts["task"] != task], preferences=preferences)
        own = [
            Verdict(row.verdict, confidence=None if pd.isna(row.confidence) else row.confidence)
            for row in rows.itertuples()
        ]
        expected = [apply_threshold(verdict, others.thresholds["a"]).value for verdict in own]
        assert tuned["verdict"][tuned["task"] == task].tolist() == expected


def test_the_threshold_has_the_lowest_loss_and_follows_the_costs():
    verdicts = confident({"a": 1.5}, tasks=100)
    done, stated = verdicts["truth"] == "done", verdicts["confidence"]
    scenarios = compare(verdicts).grid([0.2, 1, 10], [0.7])
    for preferences, recommendation, thresholds in scenarios:

        def loss(threshold, cost=preferences.false_accept_cost):
            return 0.3 * cost * (stated[~done] > threshold).mean() + 0.7 * (stated[done] <= threshold).mean()

        assert loss(thresholds["a"]) == pytest.approx(min(map(loss, np.linspace(0, 1, 201))))
        assert recommendation == compare(verdicts, preferences=preferences).recommendation
    low, middle, high = (scenario.thresholds["a"] for scenario in scenarios)
    assert low < middle < high


def test_a_constant_confidence_gives_no_threshold():
    result = compare(simulated({"a": (1, 0)}, tasks=32, items=1, confidence=0.5))
    assert result.judges[["false_accept_rate", "false_reject_rate"]].to_numpy().tolist() == [[1, 0], [1, 0]]
    assert result.thresholds == {} and result.recommendation.pick == "a"


def test_a_tuned_threshold_keeps_within_the_ceiling():
    result = compare(confident({"a": 1.5}, tasks=400), preferences=Preferences(max_false_accept_rate=0.1))
    rates = result.judges.set_index("judge")
    assert rates.loc["a[tuned]", "false_accept_rate_high"] < 0.1 < rates.loc["a", "false_accept_rate"]
    assert result.recommendation.pick == "a[tuned]"


def test_the_order_of_rows_and_an_earlier_tuning_change_nothing():
    verdicts = confident({"a": 1.0}, tasks=700, decimals=9)
    first = compare(verdicts)
    earlier = compare(verdicts, preferences=Preferences(false_accept_cost=9)).verdicts
    for rows in (verdicts.sample(frac=1, random_state=0), earlier):
        pd.testing.assert_frame_equal(compare(rows).judges, first.judges)


def test_the_loop_design_describes_confidences_and_tunes_nothing():
    result = compare(confident({"a": 1.0}, design="loop"), outcomes=episodes({("a", 1): (0.5, 0.2)}))
    assert result.judges["judge"].tolist() == ["a"] and result.judges["auroc"].item() > 0.6
    assert result.thresholds == {}


@pytest.mark.parametrize("cells", [["high", "low"], [4, 5], [True, False], [0.5, -0.1]])
def test_a_column_with_no_probabilities_is_not_used(cells):
    result = compare(table("1 a accept done", "2 a reject not_done").assign(confidence=cells))
    assert result.judges["judge"].tolist() == ["a"] and result.judges["auroc"].isna().all()
    assert any("confidence column is not used" in note for note in result.notes)


def test_confidence_in_the_verdict_is_pointed_out():
    assert "never gives a confidence below 50%" in compare(simulated({"a": (0.1, 0.1)}, confidence=0.9)).notes[0]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "rows",
    [
        [["1", "accept", "done", 0.9]],
        [["1", "accept", "done", 0.9], ["2", "reject", "not_done", 0.0]],
        [["1", "accept", "unknown", 0.9], ["2", "reject", "not_done", None]],
        [["1", "accept", "done", 1.0], ["2", "accept", "not_done", 1.0], ["3", "accept", "done", 1.0]],
    ],
)
@pytest.mark.parametrize("given", [{}, {"base_rate": 0.5, "max_false_accept_rate": 0.1}, {"money_weight": 1}])
def test_thin_tables_with_confidences_still_give_a_pick(rows, given):
    verdicts = table(*rows, columns="task verdict truth confidence").assign(judge="a")
    result = json.loads(json.dumps(compare(verdicts, preferences=Preferences(**given)).to_dict(), allow_nan=False))
    assert result["recommendation"]["pick_judge"] == "a"
    assert "nan" not in result["recommendation"]["reason"]
