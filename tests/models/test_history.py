"""Histories go out valid, whoever wrote them, and in the same bytes every time."""

import json
import random
import re

import pytest

from judges.digests import canonical
from judges.messages import (
    AssistantMessage,
    ToolCall,
    ToolResult,
    UserMessage,
    message_from_json,
    message_to_json,
    paired,
)
from judges.models import Request
from judges.models.protocols import PROTOCOLS
from tests.models.samples import HELLO, WRITE, ask
from tests.stub_server import StubServer

IDS = {"anthropic": r"[\w-]{1,64}", "openai": r"[\w-]{1,64}", "compatible": r"[A-Za-z0-9]{9}"}


def turns(provider, history):
    body = PROTOCOLS[provider].write(Request("", tuple(history), (WRITE,)), "stub", 100, {})
    return body.get("messages") or body["input"]


def events(provider, history):
    """What was sent, as (kind, call id, name or text)."""
    for turn in turns(provider, history):
        for part in turn["content"] if provider == "anthropic" else [turn, *turn.get("tool_calls", ())]:
            if part.get("type") in ("tool_use", "function_call", "function"):
                yield "call", part.get("call_id") or part["id"], part.get("function", part)["name"]
            elif id := part.get("tool_use_id") or part.get("call_id") or part.get("tool_call_id"):
                yield "result", id, part.get("output") or part["content"]
            else:
                yield turn["role"], None, part.get("text") or part["content"]


def foreign_history(chance):
    ids = ["", "a", "a", "functions.Bash:0", "toolu_01AbC", "x" * 90, "é", "c00001001"]
    names = ["Bash", "goals.update_goal", "", "mcp__" + "y" * 70]
    history = []
    for number in range(chance.randint(1, 12)):
        calls = tuple(ToolCall(chance.choice(ids), chance.choice(names), {}) for _ in range(chance.randint(0, 3)))
        result = ToolResult(chance.choice(ids), "Bash", f"output {number}.")
        history.append(chance.choice([UserMessage("Go on."), AssistantMessage("", calls), result, result]))
    return [*history, UserMessage("Audit the work.")]


def test_any_recorded_history_is_sent_validly_and_loses_no_output(provider):
    chance = random.Random(0)
    for _ in range(300):
        history = foreign_history(chance)
        sent = list(events(provider, history))
        assert sent[0][0] == sent[-1][0] == "user"
        waiting, used, previous = [], set(), None
        for kind, id, text in sent:
            if kind == "call":
                assert re.fullmatch(IDS[provider], id, re.ASCII)
                assert re.fullmatch(r"[\w-]{1,64}", text, re.ASCII)
                assert id not in used
                used.add(id)
                waiting.append(id)
            elif kind == "result":
                assert id == waiting.pop(0)
            else:
                assert not waiting
                assert provider != "compatible" or (previous, kind) not in [(kind, kind), ("result", "user")]
            previous = kind
        assert all(message.text in str(sent) for message in history if isinstance(message, ToolResult))
        longer = [*history, AssistantMessage("", (ToolCall("a", "bash", {}),)), ToolResult("a", "bash", "ok")]
        assert list(events(provider, longer))[: len(sent)] == sent


def test_results_are_paired_by_id_with_the_latest_call():
    first, second = (AssistantMessage("", (ToolCall("a", name, {}), ToolCall("b", name, {}))) for name in "12")
    a, b, stray = (ToolResult(id, "", id) for id in "abz")
    assert paired((first, b, second, stray, b, a)) == (first, b, second, a, b, stray)


@pytest.mark.parametrize("written_by", ["the model", "a case"])
def test_a_stored_conversation_is_sent_in_the_same_bytes(provider, written_by):
    message = AssistantMessage("Writing.", (ToolCall("", "write_file", {"path": "é", "content": {"z": 1, "a": 2}}),))
    if written_by == "the model":
        with StubServer([message]) as server:
            message = ask(server.spec(provider)).message
    live = [*HELLO.messages, message, ToolResult(message.calls[0].id, "write_file", "Saved.")]
    stored = [message_from_json(json.loads(canonical(message_to_json(each)))) for each in live]
    sent = json.dumps(turns(provider, stored))
    assert sent == json.dumps(turns(provider, live))
    if written_by == "the model":
        assert re.search(r'path\\?": .*content\\?": \{\\?"z', sent)
