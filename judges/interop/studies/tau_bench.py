"""tau-bench: how often an agent with no judge succeeds every time."""

from collections import defaultdict
from math import comb

from judges.interop.studies.study import Figure, Files, Result, Study, share
from judges.logs import read_log

PUBLISHED = ("0.420", "0.273", "0.220", "0.200")


def compute(files: Files) -> Result:
    """pass^k for k from 1 to 4."""
    trials = defaultdict(list)
    for run in read_log(files["gpt-4o-airline.json"]):
        trials[run.task].append(run.label == "done")
    figures = []
    for k, published in enumerate(PUBLISHED, 1):
        value = share(comb(sum(done), k) / comb(len(done), k) for done in trials.values())
        figures.append(Figure("GPT-4o, airline", f"pass^{k}", published, value))
    return Result(figures)


STUDY = Study(
    name="tau-bench",
    title="tau-bench's airline leaderboard: the chance that k tries of a task all succeed",
    repository="sierra-research/tau-bench",
    commit="59a200c6d575d595120f1cb70fea53cef0632f6b",
    upstream="historical_trajectories",
    folder="tau-bench-airline",
    credit="Shunyu Yao, Noah Shinn, Pedram Razavi and Karthik Narasimhan, arXiv:2406.12045 (MIT). "
    "The labels come from the benchmark's check of the final database and of required outputs.",
    notes=("The authors have since corrected some of these tasks, so some labels may be wrong.",),
    compute=compute,
)
