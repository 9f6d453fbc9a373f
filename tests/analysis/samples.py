"""Tables of simulated judges with known error rates."""

import numpy as np
import pandas as pd
from scipy.special import ndtr


def table(*rows, columns="task judge verdict truth"):
    return pd.DataFrame([row.split() if isinstance(row, str) else row for row in rows], columns=columns.split())


def simulated(judges, tasks=60, items=4, seed=0, **columns):
    """`judges` maps a name to its false-accept and false-reject rates. Even items are done."""
    random = np.random.default_rng(seed)
    task, item = np.divmod(np.arange(tasks * items), items)
    done = (item if items > 1 else task) % 2 == 0
    parts = []
    for name, (false_accept, false_reject) in judges.items():
        accepted = random.random(len(task)) < np.where(done, 1 - false_reject, false_accept)
        verdicts = {"verdict": np.where(accepted, "accept", "reject"), "truth": np.where(done, "done", "not_done")}
        parts.append(pd.DataFrame({"task": task.astype(str), "item": item.astype(str), "judge": name} | verdicts))
    return pd.concat(parts, ignore_index=True).assign(**columns)


def confident(judges, tasks=60, items=4, seed=0, decimals=2, **columns):
    """`judges` maps a name to how far apart its scores for done and broken work lie, in standard deviations."""
    verdicts = simulated(dict.fromkeys(judges, (0, 0)), tasks, items, **columns)
    middle = verdicts["judge"].map(judges) * np.where(verdicts["truth"] == "done", 0.5, -0.5)
    stated = ndtr(middle + np.random.default_rng(seed).normal(size=len(verdicts))).round(decimals)
    return verdicts.assign(confidence=stated, verdict=np.where(stated > 0.3, "accept", "reject"))


def episodes(arms, tasks=100):
    """`arms` maps a judge and budget to its shares of good work shipped and broken work shipped."""
    rows = []
    for (judge, budget), (good, broken) in arms.items():
        for task in range(tasks):
            rank = (task + 0.5) / tasks
            accepted = rank < good + broken
            rows.append(
                {
                    "task": f"t{task}",
                    "item": "1",
                    "judge": judge,
                    "budget": budget,
                    "control": judge in ("no_judge", "blind_retry", "oracle"),
                    "accepted": accepted,
                    "ending": "accepted" if accepted else "exhausted",
                    "first_truth": "done" if rank < 0.4 else "not_done",
                    "truth": "done" if rank < good else "not_done",
                    "agent_cost": 0.1 * budget,
                    "judge_cost": 0.01 * budget,
                    "tags": "all;even" if task % 2 == 0 else "all",
                }
            )
    return pd.DataFrame(rows)
