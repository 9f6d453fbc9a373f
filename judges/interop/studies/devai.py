"""DevAI: an agent that grades requirements, against human experts."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from judges.analysis import judge_rates
from judges.interop.studies.study import Figure, Files, Result, Study, Value, share, verdict_row
from judges.logs.records import read_document

DEVELOPERS = ("MetaGPT", "GPT-Pilot", "OpenHands")
PUBLISHED = {
    "alignment %": ("92.07", "86.61", "90.16"),
    "judge: met %": ("23.49", "46.44", "43.44"),
    "judge: met with prerequisites %": ("6.01", "30.60", "28.14"),
    "judge: solved %": ("0.00", "5.45", "3.63"),
    "human: met %": ("22.13", "44.80", "42.89"),
    "human: met with prerequisites %": ("6.55", "28.96", "28.68"),
    "human: solved %": ("0.00", "1.81", "1.81"),
    "human: self-termination %": ("41.81", "5.45", "54.54"),
}


def compute(files: Files) -> Result:
    """The experts' and the judge's figures for each agent, and the judge's verdicts."""
    values, tables = {}, []
    for developer in DEVELOPERS:
        judge, human = (_tasks(files, f"{developer}/{who}_as_a_judge/") for who in ("agent", "human"))
        table = pd.DataFrame(
            verdict_row(task, f"{developer}/{number}", f"on {developer}", said["satisfied"], true["satisfied"])
            for task in human
            for number, (said, true) in enumerate(
                zip(judge[task]["requirements"], human[task]["requirements"], strict=True)
            )
        )
        values[developer] = {
            "alignment %": Value.of(judge_rates(table).iloc[0], "accuracy"),
            "human: self-termination %": share(task["executed_successfully"] for task in human.values()),
            **dict(_shares("judge", judge)),
            **dict(_shares("human", human)),
        }
        tables.append(table)
    figures = [
        Figure(developer, measure, text, values[developer][measure].in_percent())
        for measure, texts in PUBLISHED.items()
        for developer, text in zip(DEVELOPERS, texts, strict=True)
    ]
    return Result(figures, pd.concat(tables, ignore_index=True))


def _tasks(files: Files, folder: str) -> dict[str, Any]:
    names = (name for name in files if name.startswith(f"judgment/{folder}"))
    return {name.rpartition("/")[2].removesuffix(".json"): read_document(files[name]) for name in names}


def _shares(who: str, tasks: dict[str, Any]) -> Iterator[tuple[str, Value]]:
    owners, met, supported, solved = [], [], [], []
    for name, task in tasks.items():
        lines = task["requirements"]
        satisfied = {line["requirement_id"]: line["satisfied"] for line in lines}
        owners += [name] * len(lines)
        met += [line["satisfied"] for line in lines]
        supported += [line["satisfied"] and all(satisfied[id] for id in line["prerequisites"]) for line in lines]
        solved.append(all(line["satisfied"] for line in lines))
    yield f"{who}: met %", share(met, owners)
    yield f"{who}: met with prerequisites %", share(supported, owners)
    yield f"{who}: solved %", share(solved)


STUDY = Study(
    name="devai",
    title="Agent-as-a-Judge on DevAI, Tables 3 and 2: a rubric grader that sees the workspace and the trajectory",
    repository="metauto-ai/agent-as-a-judge",
    commit="43c2fa7b84ef0c1522e8250576e6798bace29dd0",
    upstream="benchmark",
    folder="devai-judgments",
    credit="Mingchen Zhuge, Changsheng Zhao, Dylan Ashley, Wenyi Wang, Dmitrii Khizbullin, Yunyang Xiong, Zechun Liu, "
    "Ernie Chang, Raghuraman Krishnamoorthi, Yuandong Tian, Yangyang Shi, Vikas Chandra and Jürgen Schmidhuber, "
    "arXiv:2410.10934 (MIT). The labels are the consensus of three human experts, who appear under pseudonyms.",
    notes=(
        "Known mismatches: the human rates of requirements met and of tasks solved for GPT-Pilot.",
        "The files hold 366 requirements where the paper says 365, and its percentages are truncated, not rounded.",
        "The black-box and LLM-as-a-Judge verdicts were not released, so those rows cannot be recomputed.",
    ),
    compute=compute,
    truncates=True,
)
