"""A run over logs that nobody saw happen."""

import random

import judges
from judges.evidence.ledger import Ledger
from judges.messages import AssistantMessage, ToolCall, ToolResult, UserMessage, message_to_json
from judges.models import scripted
from judges.runner.items import Item, Terms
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
            terms = Terms(task, task, {"specific": Brief(transcript[0].text)})
            about = {"label": ("done", "not_done")[number % 2], "verdicts": ({"judge": "goal", "verdict": "accept"},)}
            item = Item(task, task, "1", "1", messages=ledger.put_json(list(map(message_to_json, transcript))), **about)
            ledger.append(terms.to_record(), item.to_record(terms))
    model = scripted(lambda _: observed(chance.random() < 0.5), "coin")
    panel = {f"observer-{number}": judges.Observer(model=model) for number in range(observers)}
    return judges.run(judges.Experiment(logs=folder / "logs", judges=panel), folder / "run", progress=False)
