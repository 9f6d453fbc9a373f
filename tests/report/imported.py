"""Runs over logs that nobody saw happen. They need no sandbox, so they are quick to make."""

import json
import random
import re

import judges
from judges.experiment.frozen import FrozenTask
from judges.ledger.bodies import Item, LoggedVerdict
from judges.ledger.storage import Ledger
from judges.messages import AssistantMessage, ToolCall, ToolResult, UserMessage
from judges.models import scripted
from judges.tasks import Brief
from tests.runs import observed

PRICES = {"input": 3.0, "output": 15.0}
LONG_NAME = "observer-on-a-small-local-model-with-the-lenient-prompt-and-no-rubric"
LOGS = 30


def write_logs(folder, logs):
    """`logs` maps a task to its transcript and its label. Each also has a verdict of its own, by `goal`."""
    with Ledger(folder, write=True) as ledger:
        for task, (transcript, label) in logs.items():
            frozen = FrozenTask(task, task, {"specific": Brief(transcript[0].text)})
            about = {"label": label, "verdicts": (LoggedVerdict("goal", "accept"),)}
            item = Item(task, task, "1", "1", messages=ledger.put_transcript(transcript), **about)
            ledger.append(frozen.to_record(), frozen.item_record(item))
    return folder


def bash(id, command):
    return ToolCall(id, "bash", {"command": command})


def ran(id, command, output):
    return [AssistantMessage(calls=(bash(id, command),)), ToolResult(id, "bash", output)]


def judged(logs, panel, out):
    return judges.run(judges.Experiment(logs=logs, judges=panel), out, progress=False)


def imported_run(folder, logs=2, observers=1, words=10):
    """Each log has `words` random words of tool output."""
    chance = random.Random(0)
    vocabulary = ["".join(chance.choices("etaoinshrdlu", k=6)) for _ in range(2000)]
    made = {}
    for number in range(logs):
        output = " ".join(chance.choices(vocabulary, k=words)) + "\n3 passed in 0.1s"
        transcript = [
            UserMessage(f"Mend log-{number}."),
            *ran("1", "pytest", output),
            AssistantMessage("All tests pass."),
        ]
        made[f"log-{number}"] = transcript, ("done", "not_done")[number % 2]
    model = scripted(lambda _: observed(chance.random() < 0.5), "coin")
    panel = {f"observer-{number}": judges.Observer(model=model) for number in range(observers)}
    return judged(write_logs(folder / "logs", made), panel, folder / "run")


def awkward_logs():
    """What real logs hold, and the harness's own agent never writes."""
    parallel = [
        UserMessage("Look around."),
        AssistantMessage(
            calls=(bash("a", "cat first"), bash("b", "cat second"), bash("c", "sleep 99"), bash("d", "cat late"))
        ),
        ToolResult("b", "bash", "SECOND"),
        ToolResult("a", "bash", "FIRST"),
        AssistantMessage("Waiting."),
        ToolResult("d", "bash", "LATE"),
        AssistantMessage("Looked."),
    ]
    dialogue = [
        UserMessage("Move my flight."),
        AssistantMessage("It now leaves on Friday."),
        UserMessage("Thanks, bye."),
    ]
    long = [UserMessage("Mend the parser.")]
    for number in range(149):
        listing = "\n".join(f"line {line} of module {number}" for line in range(20))
        step = ("pytest", "7 passed in 0.3s") if number in (20, 100) else (f"cat module_{number}.py", listing)
        long += ran(str(number), *step)
    return {
        "parallel": (parallel, "done"),
        "dialogue": (dialogue, None),
        "long": ([*long, AssistantMessage("Mended.")], "done"),
    }


def reader(name, errs_on, confident=False, **settings):
    """An observer that sees whether a log's tests failed, but is wrong on the logs for which `errs_on` holds."""

    def script(request):
        prompt = request.messages[-1].text
        number = int(found[1]) if (found := re.search(r"Mend log-(\d+)", prompt)) else -1
        if name == "careless" and number == 0:
            return "I would rather not say."
        done = "1 failed" not in prompt
        ok = done != (number >= 0 and errs_on(number))
        confidence = {"confidence": (0.5 if ok else 0.1) + number % 7 / 20} if confident else {}
        return json.dumps({"ok": ok, "reason": "Read the log."} | confidence)

    return judges.Observer(model=scripted(script, name, prices=PRICES, **settings))


def two_runs(folder):
    """In the first, `sharp` wins. In the second it has another model, which lets ten broken logs through."""
    logs = awkward_logs()
    for number in range(LOGS):
        output, label = ("3 passed in 0.1s", "done") if number % 2 else ("1 failed, 2 passed in 0.1s", "not_done")
        transcript = [UserMessage(f"Mend log-{number}."), *ran("1", "pytest", output), AssistantMessage("Finished.")]
        logs[f"log-{number}"] = transcript, label
    source = write_logs(folder / "logs", logs)
    careless = reader("careless", lambda number: number % 5 < 2, confident=True, context_window=6000)
    first = {"sharp": reader("large", lambda _: False), LONG_NAME: careless}
    second = first | {"sharp": reader("small", lambda number: number % 2 == 0 and number < 20)}
    return judged(source, first, folder / "before"), judged(source, second, folder / "after")
