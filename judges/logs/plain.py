"""OpenAI and Anthropic message lists, bare or in a record such as tau-bench's."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from judges.logs.conversations import WHOLE_DIALOGUE, Conversation, LoggedTurn, by_request, label_of
from judges.message_lists import read_messages, text_of
from judges.messages import Message, UserMessage

LISTS = ("messages", "traj")
LABELS = ("reward", "resolved", "truth")
TEMPLATES = (
    ("<pr_description>", "</pr_description>"),
    ("Here's the issue text:\nISSUE:\n", "\nINSTRUCTIONS:"),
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
    for conversation in as_one_or_by_request(messages, whole, label=label_of(score), task=task):
        yield replace(conversation, sample=whole)


def as_one_or_by_request(messages: Sequence[Message], whole: bool, **about: Any) -> Iterator[Conversation]:
    """A run of a named or scored task is judged whole, since its label says nothing of its parts."""
    if whole:
        asked = [message.text for message in messages if isinstance(message, UserMessage)]
        opening = asked[0] if asked else ""
        task = task_in(opening)
        yield LoggedTurn(messages).conversation(WHOLE_DIALOGUE if len(asked) > 1 and task == opening else task, **about)
    else:
        yield from (replace(each, goal=task_in(each.goal)) for each in by_request(messages))


def task_in(prompt: str) -> str:
    for before, after in TEMPLATES:
        task, found, _ = prompt.partition(before)[2].partition(after)
        if found and task.strip():
            return task.strip()
    return prompt
