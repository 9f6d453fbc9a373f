"""The workload on Inspect AI with its `local` sandbox, which isolates nothing: URL EPISODES CONCURRENCY LOGS."""

import sys

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import get_model
from inspect_ai.scorer import Score, accuracy, scorer
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import bash
from inspect_ai.util import sandbox


@scorer(metrics=[accuracy()])
def observer_and_check():
    async def score(state, target):
        verdict = await get_model().generate("\n".join(message.text for message in state.messages))
        check = await sandbox().exec(["bash", "-c", "grep -qx 42 answer.txt"])
        return Score(value=float(check.success), explanation=verdict.completion)

    return score


def main(url: str, episodes: int, concurrency: int, logs: str) -> None:
    samples = [Sample("Write six times seven to answer.txt.") for _ in range(episodes)]
    task = Task(samples, solver=[use_tools(bash()), generate()], scorer=observer_and_check(), sandbox="local")
    model = get_model("openai-api/stub/stub", base_url=url, api_key="none")
    (log,) = eval(task, model=model, max_samples=concurrency, max_connections=concurrency, log_dir=logs, display="none")
    assert (log.results.completed_samples, log.results.scores[0].metrics["accuracy"].value) == (episodes, 1)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4])
