import pytest

import judges
from tests.report.hostile import hostile_run, wide_run
from tests.report.imported import imported_run, two_runs
from tests.runs import RIGHT, WRONG, experiment, write_tasks


@pytest.fixture(scope="session")
def paired(tmp_path_factory):
    return hostile_run(tmp_path_factory.mktemp("paired"))


@pytest.fixture(scope="session")
def loop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("loop")
    tasks = write_tasks(folder / "tasks", 1, {"right": RIGHT, "wrong": WRONG})
    return judges.run(experiment(tasks, design="loop", budgets=[1, 2]), folder / "run", progress=False)


@pytest.fixture(scope="session")
def imported(tmp_path_factory):
    return imported_run(tmp_path_factory.mktemp("imported"))


@pytest.fixture(scope="session")
def before_and_after(tmp_path_factory):
    return two_runs(tmp_path_factory.mktemp("two"))


@pytest.fixture(scope="session")
def wide(tmp_path_factory):
    return wide_run(tmp_path_factory.mktemp("wide"))
