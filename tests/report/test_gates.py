import pytest

from judges.analysis import compare
from judges.errors import UserError
from judges.report.findings import Findings
from judges.report.gates import Gate, failures
from tests.analysis.samples import episodes, table

ROWS = [
    *(f"t{n} good {'accept done' if n % 2 else 'reject not_done'}" for n in range(20)),
    *(
        f"t{n} gpt-4.1 {'accept done' if n % 2 else 'accept not_done' if n < 8 else 'reject not_done'}"
        for n in range(20)
    ),
    *(f"t{n} claim accept {'done' if n % 2 else 'not_done'}" for n in range(20)),
]


@pytest.fixture(scope="module")
def findings():
    return Findings.of_table(table(*ROWS))


def failed(findings, text):
    return failures([Gate.parse(text)], findings)


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("gpt-4.1.false_accept_rate > 0.39", 1),
        ("gpt-4.1.false_accept_rate > 40%", 0),
        ("'gpt-4.1'.false_accept_rate>=40 %", 1),
        ("good.false_accept_rate > 0", 0),
        ("good.false_accept_rate.high > 5%", 1),
        ("good.Accuracy_low < 1", 1),
        ("gpt-4.1.accuracy < good.accuracy - 0.2", 0),
        ("gpt-4.1.accuracy < good.accuracy - 19%", 1),
        ("false_accept_rate > 0.5", 0),
        ("false_accept_rate.high > 0.01", 2),
        ("claim.false_accept > 9", 1),
        ("recommendation != good", 1),
        ("recommendation != none", 0),
        ("pick != good", 0),
        ("pick == good", 1),
    ],
)
def test_conditions(findings, text, count):
    assert len(failed(findings, text)) == count


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("god.accuracy < 0.9", "no judge 'god'"),
        ("good.acuracy < 0.9", "no figure 'acuracy'"),
        ("recommendation == god", "no judge 'god'"),
        ("good.false_accept_rate > 5", "write 5% or 0.05"),
        ("good@2.accuracy < 0.9", "at budget 2"),
        ("regressed", "give two"),
        ("good.accuracy", "one comparison"),
        ("good.accuracy < nan", "no figure 'nan'"),
        ("good.accuracy < 0.9 or claim.accuracy < 0.9", "one comparison"),
        ("__import__('os').getcwd() > 0", "one comparison"),
    ],
)
def test_a_mistake_never_passes(findings, text, cause):
    with pytest.raises(UserError, match=cause):
        failed(findings, text)


@pytest.mark.parametrize("text", ["a.cost > 1", "a.false_reject_rate > 0.5", "mute.false_accept_rate > 0.5"])
def test_an_undefined_figure_fails(text):
    findings = Findings.of_table(table("t a reject not_done", "t mute error not_done"))
    assert "undefined" in failed(findings, text)[0]


def test_outcomes_are_read_at_the_largest_budget_unless_one_is_named():
    outcomes = episodes({("a", 1): (0.5, 0.1), ("a", 2): (0.8, 0.1), ("no_judge", 2): (0.4, 0.6)})
    findings = Findings(compare(table(), outcomes=outcomes))
    assert not failed(findings, "success < 0.6")
    assert failed(findings, "a@1.success < 0.6") == ["a@1.success < 0.6: for a, 0.5 < 0.6"]


def test_a_gate_sees_a_tuned_variant_only_where_it_names_one():
    rows = [f"t{n} sure accept {'done 0.9' if n % 2 else 'not_done 0.6'}" for n in range(40)]
    rows += [
        f"t{n} fair {'accept' if n % 2 or n < 8 else 'reject'} {'done' if n % 2 else 'not_done'} nan" for n in range(40)
    ]
    findings = Findings.of_table(
        table(*rows, columns="task judge verdict truth confidence").astype({"confidence": float})
    )
    assert findings.comparison.recommendation.pick == "sure[tuned]"
    assert not failed(findings, "accuracy > 95%")
    assert failed(findings, "sure[tuned].accuracy > 95%")
    assert not failed(findings, "recommendation != fair")
    assert not failed(findings, "pick != fair")
    assert not failed(findings, "pick != sure[tuned]")


def test_changes_between_runs():
    before = table(*ROWS)
    after = before.assign(verdict=before["verdict"].mask(before["judge"] == "good", "accept"))
    findings = Findings(compare({"before": before, "after": after}))
    assert failed(findings, "regressed") == ["regressed: for good, 1 > 0"]
    assert failed(findings, "good.accuracy_change < -49%")
    assert not failed(findings, "good.accuracy_change < -0.5")
    assert not failed(findings, "gpt-4.1.flipped > 0")
    with pytest.raises(UserError, match="write 5% or"):
        failed(findings, "good.accuracy_change < -5")


@pytest.mark.parametrize("column", ["judge", "task"])
def test_runs_with_nothing_in_common_pass_no_test_of_regression(column):
    before = table(*ROWS)
    assert failed(Findings(compare([before, before.assign(**{column: "x" + before[column]})])), "regressed")
