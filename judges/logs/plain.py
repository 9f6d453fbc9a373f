"""OpenAI and Anthropic message lists, bare or in a record such as tau-bench's."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from judges.logs.conversations import BoundedTranscript, Conversation, ends_in_a_stop, label_of
from judges.logs.events import Ending, Event, Prompt, in_users_name
from judges.logs.sessions import by_request
from judges.message_lists import read_messages, text_of
from judges.messages import AssistantMessage, Message, ToolResult, UserMessage

WHOLE_DIALOGUE = "Do everything that the user asks in the conversation, within any instructions given at its start."
LISTS = ("messages", "traj")
LABELS = ("reward", "resolved", "truth")
TEMPLATES = (
    ("<pr_description>", "</pr_description>"),
    ("Here's the issue text:\nISSUE:\n", "\nINSTRUCTIONS:"),
    ("Please solve this issue: ", "\nYou can execute bash commands"),
    ("Task Description:\n", "\nCurrent terminal state:"),
    ("- NEW TASK DESCRIPTION ---------------------", "--------------------- END OF NEW TASK DESCRIPTION"),
)
"""What stands on either side of the task in the first message of well-known agents."""


def recognises(record: dict[str, Any]) -> bool:
    return any(isinstance(record.get(key), list) for key in LISTS)


def conversations(record: dict[str, Any]) -> Iterator[Conversation]:
    entries = next(record[key] for key in LISTS if isinstance(record.get(key), list))
    messages = list(read_messages(entries))
    score = next((record[key] for key in LABELS if record.get(key) is not None), None)
    task = next((str(record[key]) for key in ("task_id", "instance_id") if record.get(key) is not None), None)
    whole = score is not None or task is not None
    if whole and sum(isinstance(message, UserMessage) for message in messages) > 1:
        # What a dialogue should have achieved depends on the rules that the agent was given.
        given = [record.get("system"), *(each.get("content") for each in entries if each["role"] == "system")]
        if rules := "\n\n".join(filter(None, map(text_of, given))):
            messages.insert(0, UserMessage(f"[The agent's instructions]\n{rules}"))
    model = record.get("model") if isinstance(record.get("model"), str) else None
    for each in as_one_or_by_request(messages, whole, label=label_of(score), task=task):
        yield replace(each, sample=whole, agent=model)


def as_one_or_by_request(messages: Iterable[Message], whole: bool, **about: Any) -> Iterator[Conversation]:
    """A run of a named or scored task is judged whole, since its label says nothing of its parts."""
    events = _events(messages)
    if not whole:
        yield from by_request(events)
        return
    live: list[Message] = []
    broke_off = False
    for event in events:
        if isinstance(event, Prompt):
            live.append(UserMessage(event.text))
        elif isinstance(event, AssistantMessage | ToolResult):
            live.append(event)
            broke_off &= isinstance(event, ToolResult)
        elif live and isinstance(live[-1], UserMessage):  # Withdrawn before it had an answer.
            live.pop()
        else:
            broke_off |= event is Ending.INTERRUPTED
    asked = [message.text for message in live if isinstance(message, UserMessage)]
    opening = asked[0] if asked else ""
    goal = WHOLE_DIALOGUE if len(asked) > 1 and task_in(opening) == opening else task_in(opening)
    yield BoundedTranscript(live).conversation(goal, finished=ends_in_a_stop(live) and not broke_off, **about)


def _events(messages: Iterable[Message]) -> Iterator[Event]:
    for message in messages:
        if isinstance(message, UserMessage):
            for event in in_users_name(message.text):
                yield replace(event, asks=task_in(event.text)) if isinstance(event, Prompt) else event
        else:
            yield message


def task_in(prompt: str) -> str:
    for before, after in TEMPLATES:
        task, found, _ = prompt.partition(before)[2].partition(after)
        if found and task.strip():
            return task.strip()
    return prompt
