"""Model calls for 3 one-call judges at 4 budgets, in one run and in 12. The model is a script that counts."""

import itertools
import json
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import TASK

BUDGETS = (1, 2, 3, 5)
REPEATS = 200


def count_calls(names: str, budgets: tuple[int, ...], controls: bool) -> int:
    import judges
    from judges.messages import UserMessage
    from judges.models import call, scripted

    calls, chance = itertools.count(), random.Random(f"{names}{budgets}")

    def script(request):
        next(calls)
        if request.schema:
            return json.dumps({"ok": chance.random() < 0.5, "reason": "A coin."})
        steps = next(n for n, message in enumerate(reversed(request.messages)) if isinstance(message, UserMessage))
        return call("read_file", path="absent") if steps < 4 else "Done."

    with tempfile.TemporaryDirectory() as folder:
        (task := Path(folder, "task")).mkdir()
        (task / "task.toml").write_text(TASK)
        agent, observers = judges.Agent(model=scripted(script)), {name: judges.Observer() for name in names}
        settings = {"design": "loop", "budgets": budgets, "repeats": REPEATS, "controls": controls, "concurrency": 1}
        judges.run(
            judges.Experiment(tasks=task, agent=agent, judges=observers, **settings),
            Path(folder, "run"),
            progress=False,
        )
    return next(calls)


def calls() -> Iterator[str]:
    apart = sum(count_calls(name, (budget,), False) for name in "abc" for budget in BUDGETS)
    for controls in (False, True):
        together = count_calls("abc", BUDGETS, controls)
        what = "one run with the controls" if controls else "one run"
        yield f"{REPEATS} starts: 12 runs {apart:,} calls; {what} {together:,}; {apart / together:.2f} (target 4)"
