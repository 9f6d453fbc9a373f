"""A run over logs that nobody saw happen."""

import random

import judges
from judges.experiment.frozen import FrozenTask
from judges.ledger.bodies import Item, LoggedVerdict
from judges.ledger.storage import Ledger
from judges.messages import AssistantMessage, ToolCall, ToolResult, UserMessage
from judges.models import scripted
from judges.tasks import Brief
from tests.runs import observed


def imported_run(folder, logs=2, observers=1, words=10):
    """Each log has `words` random words of tool output, and a verdict of its own by `goal`."""
    chance = random.Random(0)
    vocabulary = ["".join(chance.choices("etaoinshrdlu", k=6)) for _ in range(2000)]
    with Ledger(folder / "logs", write=True) as ledger:
        for number in range(logs):
            task = f"log-{number}"
            transcript = [
                UserMessage(f"Mend {task}."),
                AssistantMessage(calls=(ToolCall("1", "bash", {"command": "pytest"}),)),
                ToolResult("1", "bash", " ".join(chance.choices(vocabulary, k=words)) + "\n3 passed in 0.1s"),
                AssistantMessage("All tests pass."),
            ]
            frozen = FrozenTask(task, task, {"specific": Brief(transcript[0].text)})
            about = {"label": ("done", "not_done")[number % 2], "verdicts": (LoggedVerdict("goal", "accept"),)}
            item = Item(task, task, "1", "1", messages=ledger.put_transcript(transcript), **about)
            ledger.append(frozen.to_record(), frozen.item_record(item))
    model = scripted(lambda _: observed(chance.random() < 0.5), "coin")
    panel = {f"observer-{number}": judges.Observer(model=model) for number in range(observers)}
    return judges.run(judges.Experiment(logs=folder / "logs", judges=panel), folder / "run", progress=False)
