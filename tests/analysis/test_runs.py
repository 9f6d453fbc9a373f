import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

from judges.analysis import compare, judge_rates, outcome_rates, tasks_needed
from judges.errors import UserError
from tests.analysis.samples import confident, episodes, simulated, table


def as_run(rows, label, identities=None, **columns):
    """With the columns that a run's tables have. Unless told otherwise, two runs have the same work and judges."""
    about = {"run": label, "judge_identity": rows["judge"].replace(identities or {}), "agent_identity": "agent"}
    return rows.assign(**about | {"work_digest": rows["task"] + "/" + rows["item"]} | columns)


BEFORE = simulated({"observer": (0.1, 0.1), "claim": (1, 0)})
AFTER = simulated({"observer": (0.5, 0.1), "claim": (1, 0)})


def test_different_identities_are_never_pooled_and_the_same_one_is():
    result = compare(pd.concat([as_run(BEFORE, "a", model="m1"), as_run(AFTER, "b", {"observer": "new"}, model="m1")]))
    assert result.judges.set_index("judge")["n"].to_dict() == {
        "observer[run=a]": 240,
        "observer[run=b]": 240,
        "claim": 480,
    }
    assert (result.runs, result.recommendation.judge) == (("a", "b"), "observer[run=a]")
    assert result.run_differences.to_numpy().tolist() == [["a", "b", "observer", "identity", "observer", "new"]]
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["runs"] == ["a", "b"]
    pd.testing.assert_frame_equal(compare(result.verdicts).changes, result.changes)


def test_the_single_tables_keep_identities_apart_too():
    joined = pd.concat([as_run(BEFORE, "a"), as_run(AFTER, "b", {"observer": "new"})])
    assert set(judge_rates(joined)["judge"]) == {"observer[run=a]", "observer[run=b]", "claim"}
    assert len(tasks_needed(joined, gap=0.1)) == 3
    rows = episodes({("grader", 2): (0.7, 0.1)})
    assert len(outcome_rates(pd.concat([as_run(rows, "a"), as_run(rows, "b", {"grader": "new"})]))) == 2


def test_identities_are_kept_apart_without_a_run_column_and_tables_without_any():
    joined = pd.concat([as_run(BEFORE, "a"), as_run(AFTER, "b", {"observer": "new"})]).drop(columns="run")
    assert set(compare(joined).judges["judge"]) == {"observer[identity=observer]", "observer[identity=new]", "claim"}
    assert "observer[run=new]" in set(compare({"old": BEFORE, "new": AFTER}).judges["judge"])
    assert compare([BEFORE, AFTER]).runs == ("1", "2")
    own_column = compare(pd.concat([BEFORE.assign(run=1), AFTER.assign(run=2)]))
    assert own_column.runs == () and len(own_column.judges) == 2


@pytest.mark.parametrize("identities", [{}, {"observer": "new"}])
def test_a_regression_is_found_and_its_verdicts_listed(identities):
    result = compare(pd.concat([as_run(BEFORE, "a"), as_run(AFTER, "b", identities)]))
    changes, differing = result.changes.set_index("judge"), BEFORE["verdict"] != AFTER["verdict"]
    assert changes["regressed"].to_dict() == {"claim": 0, "observer": 1}
    assert changes.loc["observer", ["flipped", "newly_wrong", "newly_right"]].tolist() == [differing.sum()] * 2 + [0]
    assert changes.loc["observer", "false_accept_rate_change"] == pytest.approx(differing.sum() / 120)
    assert (
        result.flipped[["task", "item"]].to_numpy().tolist() == BEFORE[differing][["task", "item"]].to_numpy().tolist()
    )
    assert set(result.verdicts.iloc[result.flipped["row_after"]]["run"]) == {"b"}
    assert set(result.flipped["before"] + ">" + result.flipped["after"]) == {"reject>accept"}
    assert compare({"b": AFTER, "a": BEFORE}).changes["regressed"].tolist() == [0, 0]


def test_work_is_paired_by_its_digest_and_not_by_its_name():
    renamed = as_run(AFTER, "b").assign(item="x" + AFTER["item"])
    assert compare(pd.concat([as_run(BEFORE, "a"), renamed])).changes["n"].tolist() == [240, 240]
    other_work = as_run(AFTER, "b", work_digest="new" + AFTER["item"], truth=AFTER["truth"][::-1].to_numpy())
    result = compare(pd.concat([as_run(BEFORE, "a"), other_work]))
    assert result.changes["n"].tolist() == [0, 0] and result.changes["regressed"].isna().all()
    assert result.flipped.empty and result.judges["flip_rate_of"].tolist() == [0, 0]
    assert result.run_differences[["subject", "before"]].to_numpy().tolist() == [["work", "240 of 240"]]


def test_rates_before_and_after_cover_only_the_shared_work():
    part = AFTER[AFTER["task"].astype(int) < 20]
    result = compare(pd.concat([as_run(BEFORE, "a"), as_run(part, "b")]))
    row = result.changes.set_index("judge").loc["observer"]
    expected = compare(BEFORE.loc[part.index]).judges.set_index("judge").loc["observer", "accuracy"]
    assert (row["tasks"], row["accuracy_before"]) == (20, pytest.approx(expected))
    assert result.run_differences["subject"].tolist() == ["tasks"]


def test_changed_truths_contracts_models_and_judges_are_said():
    old = as_run(
        table("1 x a accept done", "2 x a accept done", columns="task item judge verdict truth"),
        "a",
        contract="c",
        model="m1",
    )
    new = pd.concat([old, old.assign(judge="b")]).assign(
        run="b", model="m2", contract=["c", "d"] * 2, truth=["done", "not_done"] * 2
    )
    assert compare(pd.concat([old, new])).run_differences.iloc[:, 2:].to_numpy().tolist() == [
        ["a", "model", "m1", "m2"],
        ["b", "judge", "absent", "present"],
        ["tasks", "contract changed", "", "2"],
        ["work", "truth changed", "", "1 of 2"],
    ]


def test_the_order_of_repeats_flips_nothing():
    first = table("1 a accept done", "1 a reject done", "2 a accept done", "2 a accept done")
    second = table("1 a reject done", "1 a accept done", "2 a accept done", "2 a error done")
    assert compare([first, second]).flipped[["task", "after", "change"]].to_numpy().tolist() == [
        ["2", "error", "newly_wrong"]
    ]


def test_loop_runs_are_compared_on_outcomes():
    old, new = (episodes({("grader", 2): shares, ("oracle", 2): (1, 0)}) for shares in ((0.7, 0.1), (0.5, 0.3)))
    joined = pd.concat([as_run(old, "a"), as_run(new, "b", {"grader": "x", "oracle": "y"})])
    result = compare(pd.DataFrame(), outcomes=joined)
    row = result.changes.iloc[0]
    assert [row["judge"], row["budget"], row["newly_wrong"], row["regressed"]] == ["grader", 2, 20, 1]
    assert row["success_change"] == pytest.approx(-0.2)
    assert result.recommendation.pick == "grader[run=a]"


def test_designs_cannot_be_set_side_by_side_and_paths_are_refused():
    with pytest.raises(UserError, match="cannot be pooled"):
        compare([BEFORE.assign(design="paired"), AFTER.assign(design="loop")])
    for paths in ("runs/a", ["runs/a", "runs/b"]):
        with pytest.raises(UserError, match="read_verdicts"):
            compare(paths)


def swept(rows, label, own_attempts=True):
    return rows.assign(judge=rows["judge"] + label, agent=label, item=rows["item"] + label * own_attempts)


def test_no_pick_compares_judges_across_agents_own_attempts():
    hard, easy = simulated({"a": (0.2, 0.2), "b": (0.5, 0.5)}), confident({"a": 0.5, "b": 4.0})
    result = compare(pd.concat([swept(hard, ""), swept(easy, "[model=x]")]))
    assert [(each.agent, each.pick_judge) for each in result.recommendations][1] == ("[model=x]", "b[model=x]")
    assert (result.recommendation.judge, result.recommendation.contenders) == ("a", ("a",))
    assert result.losses.groupby("agent")["pick"].sum().tolist() == [1, 1]
    same_cases = compare(pd.concat([swept(hard, ""), swept(easy, "[model=x]", own_attempts=False)]))
    assert [each.pick_judge for each in same_cases.recommendations] == ["b[model=x]"]


def test_runs_of_different_agents_have_a_pick_each():
    other = as_run(AFTER, "b", agent_identity="other", work_digest="other" + AFTER["item"])
    result = compare(pd.concat([as_run(BEFORE, "a"), other]))
    assert [each.pick for each in result.recommendations] == ["observer[run=a]", "observer[run=b]"]


def test_the_agent_plays_no_part_in_fixed_cases():
    cases = BEFORE.assign(design="paired", case=BEFORE["item"])
    result = compare(pd.concat([as_run(cases, "a"), as_run(cases, "b", agent_identity="other")]))
    assert set(result.judges["judge"]) == {"observer", "claim"}
    assert result.run_differences.empty and len(result.recommendations) == 1


def test_each_agent_of_a_loop_has_its_own_pick_and_never_its_oracle():
    rows = episodes({("grader", 2): (0.7, 0.1), ("no_judge", 2): (0.4, 0.6), ("oracle", 2): (1, 0)})
    result = compare(pd.DataFrame(), outcomes=pd.concat([swept(rows, label, False) for label in ("", "[model=x]")]))
    assert [each.judge for each in result.recommendations] == ["grader", "grader[model=x]"]


def test_agreement_matches_scikit_learn_and_needs_no_truth():
    verdicts = simulated({"a": (0.2, 0.1), "b": (0.3, 0.3)})
    verdicts.loc[::9, "verdict"] = "abstain"
    a, b = (rows.reset_index() for _, rows in verdicts.groupby("judge"))
    wrong = np.where(a["truth"] == "done", "reject", "accept")
    row, blind = (compare(rows).agreement.iloc[0] for rows in (verdicts, verdicts.assign(truth="unknown")))
    assert row["agreement"] == blind["agreement"] == pytest.approx((a["verdict"] == b["verdict"]).mean())
    assert row["kappa"] == pytest.approx(cohen_kappa_score(a["verdict"], b["verdict"]))
    assert row["both_wrong"] == ((a["verdict"] == wrong) & (b["verdict"] == wrong)).sum()


def test_the_requests_of_one_session_count_as_one_unit():
    rows = table(*(f"{task} a accept {'done' if task < 90 else 'not_done'}" for task in range(120)))
    result = compare(rows.assign(cluster=np.arange(120) // 30))
    figures = result.judges.iloc[0]
    assert (figures["tasks"], figures["accuracy"], result.unit_of_evidence) == (4, 0.75, "cluster")
    assert figures["accuracy_low"] == pytest.approx(0.19, abs=0.01) and figures["accuracy_high"] == 1
    bridged = pd.concat([rows.assign(cluster=(np.arange(120) // 30).astype(str)), rows[:1].assign(cluster="1")])
    assert compare(bridged).judges["tasks"].item() == 3
    assert compare(rows.assign(cluster="")).judges["tasks"].item() == 120
