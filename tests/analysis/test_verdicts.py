import json
import subprocess
import sys

import pandas as pd
import pytest

from judges.analysis import breakdowns, compare, differences, judge_rates
from judges.errors import UserError
from tests.analysis.samples import simulated, table

CELLS = ["true_accept", "false_accept", "true_reject", "false_reject"]


def only(frame):
    assert len(frame) == 1
    return frame.iloc[0]


def accuracy_gap(verdicts):
    return only(differences(verdicts).query("measure == 'accuracy'"))


def test_errors_stay_in_the_denominator():
    rows = [f"{n} A accept done" if n < 5 else f"{n} A error not_done" for n in range(10)]
    rows += [f"{n} B {'accept' if n < 7 else 'reject'} {'done' if n < 5 else 'not_done'}" for n in range(10)]
    result = compare(table(*rows))
    assert result.judges[["judge", "accuracy", "coverage", "error"]].to_numpy().tolist() == [
        ["B", 0.8, 1.0, 0],
        ["A", 0.5, 0.5, 5],
    ]
    assert result.recommendation.leader == "B"


@pytest.mark.parametrize("items", [False, True])
def test_repeats_do_not_pose_as_tasks(items):
    once = table(*(f"{n} a {'accept' if n < 5 else 'reject'} done" for n in range(10)))
    repeated = pd.concat([once] * 20, ignore_index=True)
    row = only(judge_rates(repeated.assign(item=repeated.index) if items else repeated))
    assert (row["n"], row["tasks"]) == (200, 10)
    assert row["accuracy_low"] <= 0.24 and row["accuracy_high"] >= 0.76
    assert row["accuracy_low"] == pytest.approx(only(judge_rates(once))["accuracy_low"])


@pytest.mark.parametrize("tasks", [1, 2, 20, 500])
@pytest.mark.parametrize("errors", [(0, 0), (1, 1), (0, 1)])
def test_no_interval_has_zero_width(tasks, errors):
    result = compare(simulated({"a": errors, "b": errors}, tasks))
    checked = 0
    for frame in (result.judges, result.differences, result.losses):
        for name in (column.removesuffix("_low") for column in frame if column.endswith("_low")):
            for value, low, high in frame[[name, f"{name}_low", f"{name}_high"]].dropna().to_numpy():
                assert low <= value <= high and high - low > 1e-3, name
                checked += 1
    assert checked > 20


def test_each_count_lands_in_its_own_cell():
    cells = ["accept done"] + ["accept not_done"] * 2 + ["reject not_done"] * 3 + ["reject done"] * 4
    verdicts = table(*(f"{n} a {cell}" for n, cell in enumerate([*cells, "abstain done", "accept unknown"])))
    result = compare(verdicts)
    row = only(result.judges)
    assert row[[*CELLS, "abstain", "error", "unknown", "n"]].tolist() == [1, 2, 3, 4, 1, 0, 1, 12]
    names = ["accuracy", "false_accept_rate", "false_reject_rate", "broken_among_accepted", "coverage"]
    assert row[names].tolist() == pytest.approx([4 / 11, 2 / 5, 4 / 6, 2 / 3, 11 / 12])
    assert result.confusion.iloc[:, 2:].to_numpy().tolist() == [[1, 4, 1, 0], [2, 3, 0, 0], [1, 0, 0, 0]]
    assert "unknown for 1 of 12" in result.notes[0]


def test_each_criterion_has_its_own_truth():
    lines = table("t a accept done clear", "t a reject not_done vague", columns="task judge verdict truth criterion")
    result = compare(table("t a reject not_done"), criteria=lines)
    assert result.criteria[CELLS].to_numpy().tolist() == [[1, 0, 0, 0], [0, 0, 1, 0]]
    assert only(compare(lines).judges)[CELLS].tolist() == [1, 0, 1, 0]


def test_a_vague_rubric_line_comes_first():
    lines = pd.concat(
        [simulated({"a": (0, 0)}, 5, criterion="clear"), simulated({"a": (1, 0)}, 5, criterion="vague")],
    )
    result = compare(simulated({"a": (0, 0)}, 5), criteria=lines)
    assert result.criteria["criterion"].tolist() == ["vague"] * 5 + ["clear"] * 5
    assert result.breakdowns.set_index("group")["false_accept_rate"].to_dict() == {"clear": 0, "vague": 1}


def test_a_row_counts_once_under_each_tag():
    verdicts = table("1 a accept done", "2 a accept not_done", "3 a reject done").assign(tags=["x;y;x", "y", None])
    assert breakdowns(verdicts)[["by", "group", "n", "accuracy"]].to_numpy().tolist() == [
        ["tag", "x", 1, 1.0],
        ["tag", "y", 2, 0.5],
    ]
    with pytest.raises(UserError, match="no column team"):
        breakdowns(verdicts, "team")


def test_flips_are_counted_among_pairs_of_verdicts_on_the_same_work():
    verdicts = table(*["1 a accept done"] * 2, "1 a reject done", "1 a reject done", "1 b accept done")
    rates = judge_rates(verdicts.assign(item=range(5), work=list("wwwvw"))).set_index("judge")
    assert rates.loc["a", ["flip_rate_count", "flip_rate_of"]].tolist() == [2, 3]
    assert pd.isna(rates.loc["b", "flip_rate"])


def test_edits_bound_accuracy_both_ways():
    verdicts = table("1 a accept not_done", "2 a accept done", "3 a accept done", "4 a accept not_done")
    edited = verdicts.assign(edited=[True, True, False, None], truth_after=["done", "not_done", None, "done"])
    row = only(judge_rates(edited))
    assert row[["edited", "accuracy_worst", "accuracy", "accuracy_best"]].tolist() == [2, 0.25, 0.5, 0.75]


def test_one_unknown_cost_makes_the_mean_unknown():
    verdicts = table("1 a accept done", "2 a accept done", "1 b accept done").assign(cost=[0, None, 2])
    assert {name: row["cost"] for name, row in compare(verdicts).to_dict()["judges"].items()} == {"a": None, "b": 2}


def test_judges_are_compared_on_the_items_that_both_saw():
    easy = [f"{n} a accept done" for n in range(30)]
    hard = [f"{n} {judge} accept not_done" for n in range(30, 40) for judge in "ab"]
    result = compare(table(*easy, *hard))
    assert accuracy_gap(table(*easy, *hard))[["n", "difference", "p"]].tolist() == [10, 0, 1]
    assert result.recommendation.judge is None
    assert "same items" in result.notes[0]


def test_row_order_duplicates_and_a_missing_item_column_leave_the_test_alone():
    verdicts = simulated({"a": (0.1, 0.1), "b": (0.3, 0.2)})
    names = ["difference", "difference_low", "difference_high", "p"]
    expected = pytest.approx(accuracy_gap(verdicts)[names].tolist())
    for variant in (
        verdicts.sample(frac=1, random_state=0),
        verdicts.drop(columns="item").sample(frac=1, random_state=0),
        pd.concat([verdicts] * 3),
        pd.concat([verdicts, verdicts.query("judge == 'a'")]),
        verdicts.astype("category"),
    ):
        assert accuracy_gap(variant)[names].tolist() == expected


@pytest.mark.parametrize(
    ("verdicts", "message"),
    [
        (table("1 a yes done"), "row 0: verdict is 'yes'"),
        (table("1 a accept done").drop(columns="truth"), "no column truth"),
        (table([None, "a", "accept", "done"]), "row 0 has no task"),
        (table("1 a accept done", "1 b accept not_done"), "conflicting truths"),
        (table("1 a accept done", "2 a accept done").assign(design=["paired", "loop"]), "mixes"),
        (table("1 a accept done").assign(cost="free"), "cost must hold numbers"),
        (table(*(f"1 j{n} accept done" for n in range(201))), "at most 200"),
    ],
)
def test_refusals(verdicts, message):
    with pytest.raises(UserError, match=message):
        compare(verdicts)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "verdicts",
    [
        pd.DataFrame(),
        table("1 a accept done"),
        table("1 a error unknown", "1 b error unknown"),
        table("1 a accept done", "2 b reject not_done"),
        table("1 a accept done", "2 a reject not_done", "3 b accept done", "4 b reject not_done"),
        simulated({"a": (0, 0), "b": (1, 1)}, tasks=1),
        simulated({"a": (0, 0), "b": (1, 1)}).query("truth == 'not_done'"),
    ],
)
def test_thin_tables_give_strict_json_and_no_winner(verdicts):
    result = json.loads(json.dumps(compare(verdicts).to_dict(), allow_nan=False))
    assert result["recommendation"]["judge"] is None
    known = len(verdicts) and (verdicts["truth"] != "unknown").any()
    assert result["recommendation"]["pick"] == ("a" if known else None)
    assert "winner" not in result["recommendation"]["reason"]


def test_the_json_shape():
    result = compare(table("1 a accept done").assign(provenance="scripted")).to_dict()
    judge = result["judges"]["a"]
    assert [judge[name] for name in ["n", "tasks", *CELLS, "abstain", "error"]] == [1, 1, 1, 0, 0, 0, 0, 0]
    assert judge["false_accept_rate"] == {"value": None, "low": None, "high": None, "count": 0, "of": 0}
    assert judge["accuracy"]["value"] == 1
    assert result["provenance"] == ["scripted"]
    assert "no evidence" in result["notes"][0]


def test_the_import_stays_light():
    code = "import sys, judges.analysis; print(*{'scipy.stats', 'pydantic', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
