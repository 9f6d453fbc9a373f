import asyncio
import json
from dataclasses import replace

import pytest

from judges.errors import UserError
from judges.messages import AssistantMessage, ToolCall, ToolResult, UserMessage
from judges.models import Reply, Request, Usage, call
from tests.models.samples import BASH, HELLO, HISTORY, SCHEMA, ask, check, opened
from tests.stub_server import Raw, StubServer, error


def sent(provider, request, **settings):
    with StubServer(["ok"]) as server:
        ask(server.spec(provider, **settings), request)
    return server.received[0].body


@pytest.mark.parametrize("request_", [Request("S", HISTORY, (BASH,)), Request("S", HISTORY[:1], schema=SCHEMA)])
def test_a_request_arrives_whole(provider, request_):
    seen = []
    with StubServer(lambda request: seen.append(request) or call("bash", command="a\nb")) as server:
        reply = ask(server.spec(provider), request_)
    assert seen == [request_]
    assert [(c.name, c.arguments) for c in reply.message.calls] == [("bash", {"command": "a\nb"})]


def test_the_same_call_costs_the_same_on_every_provider(provider):
    usage = Usage(1000, 50, cache_read=900, cache_write=60)
    with StubServer(lambda request: Reply(AssistantMessage("ok"), usage)) as server:
        prices = {"input": 2, "output": 10, "cache_read": 0.2, "cache_write": 2.5}
        priced, unpriced = ask(server.spec(provider, prices=prices)), ask(server.spec(provider))
    assert priced.usage == usage
    assert priced.cost == pytest.approx((40 * 2 + 900 * 0.2 + 60 * 2.5 + 50 * 10) / 1e6)
    assert unpriced.cost is None


@pytest.mark.parametrize(
    "counts",
    [
        {"prompt_tokens": 1000, "total_tokens": 1100, "prompt_cache_hit_tokens": 900, "prompt_cache_miss_tokens": 100},
        {"prompt_tokens": 1000, "cached_tokens": 900},
        {"prompt_tokens": 1000, "cache_read_input_tokens": 900, "prompt_tokens_details": {"cached_tokens": 900}},
        {"prompt_tokens": 100, "total_tokens": 200, "prompt_tokens_details": {"cached_tokens": 900}},
        {"prompt_tokens": 100, "total_tokens": 1100, "prompt_tokens_details": {"cached_tokens": 900}},
    ],
)
def test_every_way_of_counting_cached_tokens_costs_the_same(counts):
    body = {"choices": [{"message": {"content": "ok"}}], "usage": counts | {"completion_tokens": 100}}
    with StubServer([Raw(body)]) as server:
        reply = ask(server.spec(prices={"input": 1, "output": 2, "cache_read": 0.1}))
    assert reply.usage == Usage(1000, 100, cache_read=900)
    assert reply.cost == pytest.approx(0.00039)


def test_reasoning_in_the_text_is_hidden_from_readers_and_goes_back_to_its_model():
    content = "<think>\nI could not run it.\n</think>\n\nDone."
    with StubServer([content]) as server:
        message = ask(server.spec()).message
    assert message.text == "Done."
    assert (
        sent("compatible", Request("", (*HELLO.messages, message, *HELLO.messages)))["messages"][1]["content"]
        == content
    )


def test_missing_usage_is_estimated():
    with StubServer([Raw({"choices": [{"message": {"content": "x" * 40}}]})]) as server:
        assert ask(server.spec()).usage == Usage(5, 10, estimated=True)


@pytest.mark.parametrize("stop", ["length", "refusal"])
def test_an_unfinished_reply_is_charged_and_runs_no_tool(provider, stop):
    message = replace(call("bash", command="rm -r build"), text='{"ok": tr')
    with StubServer([Reply(message, Usage(9, 512), stop), Reply(AssistantMessage(), Usage(9, 512), stop)]) as server:
        assert ask(server.spec(provider)) == Reply(AssistantMessage('{"ok": tr'), Usage(9, 512), stop)
        assert ask(server.spec(provider)) == Reply(AssistantMessage(), Usage(9, 512), stop)


@pytest.mark.parametrize("raw", ['{"command": "ls', "[1]"])
def test_malformed_arguments_are_kept_but_not_sent_back(provider, raw):
    seen = []
    broken = AssistantMessage(calls=(ToolCall("a", "bash", {}, raw),))
    with StubServer(lambda request: seen.append(request) or broken) as server:
        assert ask(server.spec(provider)).message == broken
        ask(server.spec(provider), Request("", (*HELLO.messages, broken, ToolResult("a", "bash", "no")), (BASH,)))
    assert [(call.arguments, call.malformed) for call in seen[1].messages[1].calls] == [({}, None)]


def test_calls_get_ids_of_their_own(provider):
    doubled = AssistantMessage(calls=tuple(ToolCall(id, "bash", {}) for id in ("call00001", "", "c", "c")))
    with StubServer([doubled]) as server:
        message = ask(server.spec(provider), Request("", HISTORY, (BASH,))).message
    assert len({"", "call00001", "call00002", *(c.id for c in message.calls)}) == 7
    results = [ToolResult(c.id, "bash", "ok") for c in message.calls]
    body = json.dumps(sent(provider, Request("", (*HISTORY, message, *results), (BASH,))))
    assert [body.count(f'"{c.id}"') for c in message.calls] == [2, 2, 2, 2]


THINKING = [
    {"type": "thinking", "thinking": "", "signature": "SIGNED"},
    {"type": "tool_use", "id": "a", "name": "bash", "input": {"command": "ls"}},
]
REASONING = [
    {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "SIGNED"},
    {"type": "message", "role": "assistant", "phase": "commentary", "content": [{"type": "output_text", "text": "Hm"}]},
    {"type": "function_call", "id": "fc_1", "call_id": "a", "name": "bash", "arguments": '{"command":"ls"}'},
]
CHAT = {
    "role": "assistant",
    "content": "",
    "reasoning_content": "SIGNED",
    "tool_calls": [{"id": "a", "type": "function", "function": {"name": "bash", "arguments": "{}"}}],
}


@pytest.mark.parametrize(
    ("provider", "body", "returned", "native"),
    [
        (
            "anthropic",
            {"content": THINKING, "stop_reason": "tool_use"},
            lambda b: b["messages"][1]["content"],
            THINKING,
        ),
        ("openai", {"output": REASONING, "status": "completed"}, lambda b: b["input"][1:-1], REASONING),
        ("compatible", {"choices": [{"message": CHAT}]}, lambda b: b["messages"][1], CHAT),
    ],
)
def test_native_blocks_go_back_unchanged_and_only_to_their_model(provider, body, returned, native):
    with StubServer([Raw(body)]) as server:
        message = ask(server.spec(provider)).message
    request = Request("", (*HELLO.messages, message, ToolResult("a", "bash", "x")), (BASH,))
    assert returned(sent(provider, request)) == native
    assert "SIGNED" not in json.dumps(sent(provider, request, name="another"))


@pytest.mark.parametrize("provider", ["anthropic", "compatible"])
def test_turns_alternate_and_none_is_empty(provider):
    history = (UserMessage("a"), UserMessage("b\udc80"), AssistantMessage(), UserMessage(""))
    turns = sent(provider, Request("", history))["messages"]
    assert [turn["role"] for turn in turns] == ["user", "assistant", "user"]
    assert all("(empty message)" in str(turn["content"]) for turn in turns[1:])


def test_anthropic_caches_a_conversation_but_only_the_system_prompt_of_a_single_call():
    assert sent("anthropic", Request("S", HISTORY, (BASH,)))["cache_control"] == {"type": "ephemeral"}
    single = sent("anthropic", replace(HELLO, schema=SCHEMA), params={"output_config": {"effort": "low"}})
    assert "cache_control" not in single
    assert single["system"][0]["cache_control"] == {"type": "ephemeral"}
    assert single["output_config"] == {"effort": "low", "format": {"type": "json_schema", "schema": SCHEMA}}


def test_openai_stores_nothing_and_parameters_pass_through():
    body = sent("openai", HELLO, params={"reasoning": {"effort": "low"}}, max_output_tokens=77)
    assert (body["store"], body["reasoning"], body["max_output_tokens"]) == (False, {"effort": "low"}, 77)
    assert sent("compatible", HELLO, params={"min_p": 0.1}).keys() == {"model", "messages", "min_p"}


def test_a_priced_server_is_held_to_the_output_limit():
    assert sent("compatible", HELLO, prices={"input": 1, "output": 1}, context_window=4000)["max_tokens"] == 1000


def test_nothing_of_a_vendor_reaches_a_compatible_server(monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(name, "made-up-secret")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: made-up-secret\nAuthorization: Bearer made-up-secret")
    monkeypatch.setenv("MY_KEY", "my-own\n")
    with StubServer(lambda request: "ok") as server:
        ask(server.spec())
        ask(server.spec(api_key_env="MY_KEY"))
        ask(server.spec("anthropic"))
    assert "made-up-secret" not in repr(server.received[:2])
    assert [r.headers["authorization"] for r in server.received[1:]] == ["Bearer my-own", "Bearer made-up-secret"]


def test_many_calls_are_in_flight_at_once():
    everyone = asyncio.Barrier(150)

    async def together(request):
        await everyone.wait()
        return request.messages[0].text

    async def run(spec):
        async with opened(spec) as model:
            return await asyncio.gather(*(model.complete(Request("", (UserMessage(str(n)),))) for n in range(150)))

    with StubServer(together) as server:
        replies = asyncio.run(run(server.spec(timeout=60, max_retries=0)))
    assert [reply.message.text for reply in replies] == [str(n) for n in range(150)]


def test_the_tool_check_outlasts_unlucky_replies(provider):
    with StubServer(["Sure!", error(400), "```bash\nls\n```", call("anything")]) as server:
        check(server.spec(provider))
    assert len(server.received) == 4


def test_the_tool_check_refuses_calls_left_as_text():
    with StubServer(lambda request: "<tool_call>bash</tool_call>") as server:
        check(server.spec(check_tools=False))
        assert not server.received
        with pytest.raises(UserError, match=r"no tool call.*<tool_call>.*check_tools = false"):
            check(server.spec())


def test_the_tool_check_names_a_wrong_key():
    with StubServer([error(401, "bad key")]) as server, pytest.raises(UserError, match="401: bad key"):
        check(server.spec())
