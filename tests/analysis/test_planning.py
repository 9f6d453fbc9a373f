import numpy as np
import pandas as pd
import pytest

from judges.analysis import (
    corrected_pass_rate,
    detectable_gap,
    differences,
    items_needed,
    non_inferiority,
    tasks_needed,
)
from judges.errors import UserError
from tests.analysis.samples import simulated

PAIR = {"a": (0.1, 0.1), "b": (0.2, 0.2)}


@pytest.mark.parametrize(("gap", "discordance", "one", "three"), [(0.3, 0.4, 33, 44), (0.05, 0.2, 626, 835)])
def test_connors_formula(gap, discordance, one, three):
    assert (items_needed(gap, discordance), items_needed(gap, discordance, comparisons=3)) == (one, three)


def test_the_planned_sample_has_about_the_planned_power():
    pilot = simulated(PAIR, 400)
    tasks = int(tasks_needed(pilot, 0.1)["tasks"].item())
    found = [differences(simulated(PAIR, tasks, seed=seed))["significant"].iloc[0] for seed in range(100)]
    assert 0.7 <= np.mean(found) <= 0.92
    assert detectable_gap(pilot, tasks)["gap"].item() == pytest.approx(0.1, abs=0.005)
    assert detectable_gap(pilot, 5)["gap"].isna().all()


def test_a_large_p_value_is_not_non_inferiority():
    twins = {"cheap": (0.1, 0.1), "dear": (0.1, 0.1)}
    assert not non_inferiority(simulated(twins, 8), 0.05)["non_inferior"].any()
    assert non_inferiority(simulated(twins, 600), 0.05)["non_inferior"].all()
    by_false_accepts = non_inferiority(simulated(PAIR, 600), 0.03, measure="false_accept_rate")
    assert by_false_accepts.set_index("judge")["non_inferior"].to_dict() == {"a": True, "b": False}
    with pytest.raises(UserError, match="unknown measure"):
        non_inferiority(simulated(PAIR), 0.05, measure="speed")


def production(judges, pass_rate, rows):
    accepted = np.random.default_rng(1).random(len(judges) * rows) < pass_rate
    return pd.DataFrame({"judge": np.repeat(judges, rows), "verdict": np.where(accepted, "accept", "reject")})


@pytest.mark.parametrize(("tasks", "rows"), [(20, 1000), (60, 200), (200, 30)])
@pytest.mark.parametrize("share", [0.1, 0.7, 0.95])
def test_the_corrected_rate_covers_the_true_share(tasks, rows, share):
    """Each of 200 judges is one simulated study."""
    judges = {f"j{n}": (0.25, 0.1) for n in range(200)}
    live = production(list(judges), share * 0.9 + (1 - share) * 0.25, rows)
    result = corrected_pass_rate(simulated(judges, tasks), live).dropna()
    assert len(result) > 190
    assert result.eval(f"corrected_low <= {share} <= corrected_high").mean() >= 0.93
    assert result["corrected"].median() == pytest.approx(share, abs=0.05)


def test_the_correction_declines_what_it_cannot_support():
    labelled = simulated({"coin": (0.5, 0.5), "moved": (0.4, 0.05)}, 200)
    result = corrected_pass_rate(labelled, production(["coin", "moved"], 0.05, 500))
    assert result["corrected"].isna().all()
    assert "chance" in result["declined"][0] and "contradicts" in result["declined"][1]
    with pytest.raises(UserError, match="no labelled verdicts"):
        corrected_pass_rate(labelled, production(["new"], 0.5, 5))
