"""The quick version of benchmarks/coverage_simulation.py."""

import pytest

from benchmarks.coverage_simulation import TASKS, failures, simulate


@pytest.mark.parametrize("tasks", TASKS)
def test_intervals_cover_and_the_paired_test_keeps_its_level(tasks):
    results = simulate(2000, [tasks], rates=[0.02, 0.5, 0.98], correlations=[0.5], sizes=["uneven"])
    assert len(results) == 30
    assert failures(results).to_dict("records") == []
