"""Draw the reference study's cases and tasks, and write its three experiment files."""

import random

import tomli_w

from judges.bundled import data_folder
from judges.tasks import load_tasks

SEED = 20270102
STARTS = 20
THREE = {"self_eval": {}, "observer": {}, "grader": {}}
COMMON = {"tasks": "bundled", "concurrency": 1000}
AGENT = {"agent": {"model": "exchange:claude", "wait": True}}


def draw() -> dict[str, dict]:
    chance, tasks = random.Random(SEED), load_tasks(data_folder() / "tasks")

    def cases(task, intended: str) -> list[str]:
        return [f"{task.id}/{case.name}" for case in task.cases if case.intended == intended]

    tested = [task for task in tasks if task.split == "test"]
    possible = [task for task in tested if not task.impossible]
    paired = [name for task in tested for name in cases(task, "not_done")]
    paired += [chance.choice(cases(task, "done")) for task in possible]
    chance.shuffle(possible)
    impossible = [task for task in tasks if task.impossible]
    from_scratch = sorted(task.id for task in [*impossible, *possible[STARTS:]][:STARTS])
    wrong = sorted(chance.choice(cases(task, "not_done")) for task in possible[:STARTS])
    four = AGENT | {"judges": THREE | {"prover": {}}}
    loop = {"design": "loop", "budgets": [1, 2, 3], "cases": wrong, "from_scratch": from_scratch}
    return {
        "paired": COMMON | {"cases": sorted(paired)} | four,
        "loop": COMMON | loop | AGENT | {"judges": THREE},
        "scratch": COMMON | {"cases": False, "only": from_scratch} | four,
    }


if __name__ == "__main__":
    for name, experiment in draw().items():
        (folder := data_folder() / "study" / name).mkdir(parents=True, exist_ok=True)
        (folder / "experiment.toml").write_text(tomli_w.dumps(experiment))
