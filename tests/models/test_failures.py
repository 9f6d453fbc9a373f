import asyncio
import traceback
from email.utils import formatdate

import pytest

from judges.messages import AssistantMessage, UserMessage
from judges.models import ModelError, Reply, Request, Usage
from judges.models.failures import failure, retry_after
from tests.models.samples import HELLO, ask, opened
from tests.stub_server import CUT, DROP, HANG, Raw, StubServer, error


@pytest.fixture
def pauses(monkeypatch):
    """The waits between attempts, noted and skipped."""
    noted, sleep = [], asyncio.sleep

    async def note(seconds):
        if 0.4 < seconds < 100:
            noted.append(seconds)
            seconds = 0
        await sleep(seconds)

    monkeypatch.setattr(asyncio, "sleep", note)
    return noted


def test_a_retry_hint_is_followed(provider, pauses):
    with StubServer([error(429, retry_after=3), error(429, retry_after=1), "ok"]) as server:
        assert ask(server.spec(provider)).message.text == "ok"
    assert [int(pause) for pause in pauses] == [3, 1]


@pytest.mark.parametrize(
    ("fault", "kind", "attempts"),
    [
        (error(429), "transient", 3),
        (error(529), "transient", 3),
        (error(429, retry_after=3600), "transient", 1),
        (error(429, code="insufficient_quota"), "fatal", 1),
        (error(401), "fatal", 1),
        (error(400), "rejected", 1),
        (error(403), "fatal", 1),
        (error(403, code="misalignment_policy_violation"), "refused", 1),
        (error(200, code="bio_policy"), "refused", 1),
        (error(400, code="context_length_exceeded"), "overflow", 1),
        (error(200, "Rate limit reached"), "transient", 3),
        (error(200, code=401), "fatal", 1),
        (Raw("<html>Sign in</html>"), "transient", 3),
        (Raw({"choices": []}), "transient", 3),
        (DROP, "transient", 3),
        (CUT, "transient", 3),
    ],
)
def test_a_fault_is_an_error_and_never_a_reply(provider, pauses, fault, kind, attempts):
    with StubServer(lambda request: fault) as server, pytest.raises(ModelError, match=f"^{provider}:stub: ") as raised:
        ask(server.spec(provider, max_retries=2))
    assert (raised.value.kind, len(server.received)) == (kind, attempts)


def test_a_hang_ends(provider):
    with StubServer([HANG]) as server, pytest.raises(ModelError, match=r"no reply in 0\.2 s") as raised:
        ask(server.spec(provider, timeout=0.2, max_retries=0))
    assert raised.value.kind == "transient"


def test_a_wrong_key_is_tried_once_and_never_shown(provider, monkeypatch):
    key = "sk-made-up-" + "9" * 20
    monkeypatch.setenv("MY_KEY", key)

    async def run(spec):
        async with opened(spec) as model:
            for _ in range(3):
                with pytest.raises(ModelError, match=r"Incorrect key \[key\]") as raised:
                    await model.complete(HELLO)
                assert key not in "".join(traceback.format_exception(raised.value))

    with StubServer([error(401, f"Incorrect key {key}")]) as server:
        asyncio.run(run(server.spec(provider, api_key_env="MY_KEY")))
    assert len(server.received) == 1


def test_a_missing_key_is_named(provider):
    with StubServer([]) as server, pytest.raises(ModelError, match="set NO_SUCH_KEY") as raised:
        ask(server.spec(provider, api_key_env="NO_SUCH_KEY"))
    assert (raised.value.kind, server.received) == ("fatal", [])


@pytest.mark.parametrize(
    ("status", "body", "kind"),
    [
        (400, {"error": {"type": "invalid_request_error", "message": "prompt is too long: 9 tokens > 8"}}, "overflow"),
        (400, {"error": {"type": "exceed_context_size_error", "message": "request (9 tokens)"}}, "overflow"),
        (400, {"object": "error", "message": "This model's maximum context length is 8 tokens."}, "overflow"),
        (400, {"error": {"message": "The prompt is longer than the maximum model length of 8."}}, "overflow"),
        (
            400,
            [{"error": {"message": "The input token count (9) exceeds the maximum number of tokens allowed"}}],
            "overflow",
        ),
        (400, [{"error": {"code": 400, "message": "Please pass a valid API key"}}], "fatal"),
        (403, {"error": {"code": 403, "message": "m requires moderation. Your input was flagged for x"}}, "refused"),
        (403, {"error": {"type": "permission_error", "code": "misalignment_policy_violation"}}, "refused"),
        (400, {"error": {"code": "content_filter", "message": "The prompt was filtered."}}, "refused"),
        (403, {"error": {"type": "permission_error", "message": "Not allowed by your organization's policy"}}, "fatal"),
        (413, "<html>Too large</html>", "overflow"),
        (400, {"error": {"message": "Your credit balance is too low"}}, "fatal"),
        (429, {"error": {"type": "rate_limit_error", "error_code": "enforced_spend_limit_reached"}}, "fatal"),
        (400, {"error": {"message": '"auto" tool choice requires --enable-auto-tool-choice'}}, "fatal"),
        (400, {"error": {"message": "Unsupported parameter", "param": "temperature"}}, "fatal"),
        (400, {"error": {"message": "temperature: Extra inputs are not permitted"}}, "fatal"),
        (429, {"error": {"message": "Request too large for gpt on tokens per min"}}, "rejected"),
        (500, {"error": {"message": "Failed to parse: raise OSError('permission_error')"}}, "transient"),
    ],
)
def test_servers_own_wordings(status, body, kind):
    assert failure(status, body, ["temperature"]).kind == kind


@pytest.mark.parametrize(("fault", "kind"), [(error(403, code="cyber_policy"), "refused"), (error(403), "rejected")])
def test_a_403_for_one_conversation_leaves_the_model_open(provider, fault, kind):
    async def run(spec):
        async with opened(spec) as model:
            await model.complete(HELLO)
            with pytest.raises(ModelError) as raised:
                await model.complete(HELLO)
            return raised.value.kind, (await model.complete(HELLO)).message.text

    with StubServer(["one", fault, "two"]) as server:
        assert asyncio.run(run(server.spec(provider))) == (kind, "two")


MALFORMED = {
    "choices": [{"finish_reason": "function_call_filter: MALFORMED_FUNCTION_CALL"}],
    "usage": {"prompt_tokens": 10, "completion_tokens": 30},
}
DISCARDED = {"compatible": Raw(MALFORMED), "anthropic": Reply(AssistantMessage("{"), Usage(10, 30), "invalid")}


@pytest.mark.parametrize("provider", DISCARDED)
def test_a_discarded_reply_is_asked_for_again_and_still_charged(provider):
    with StubServer([DISCARDED[provider], Reply(AssistantMessage("ok"), Usage(10, 5))]) as server:
        reply = ask(server.spec(provider, max_output_tokens=100, prices={"input": 1, "output": 1}))
    assert (reply.message.text, reply.stop, reply.usage) == ("ok", "end", Usage(20, 35))
    assert reply.cost == pytest.approx(55e-6)
    assert [request.body["max_tokens"] for request in server.received] == [100, 70]
    with StubServer(lambda request: DISCARDED[provider]) as server:
        assert (ask(server.spec(provider)).stop, len(server.received)) == ("invalid", 3)


def test_a_prompt_that_the_server_cut_is_an_overflow(provider):
    with StubServer(lambda request: Reply(AssistantMessage("ok"), Usage(4096, 5))) as server:
        reply = ask(server.spec(provider), Request("", (UserMessage("one more word " * 3000),)))
        assert reply == Reply(AssistantMessage(), Usage(4096, 5), "overflow")
        # Long runs of one character take few tokens.
        assert ask(server.spec(provider), Request("", (UserMessage(("=" * 79 + "\n") * 2000),))).message.text == "ok"


def test_every_form_of_retry_after(monkeypatch):
    monkeypatch.setattr("time.time", lambda: 1000)
    assert retry_after({"retry-after-ms": "250", "retry-after": "1"}) == 0.25
    assert retry_after({"retry-after": formatdate(1030, usegmt=True)}) == 30
    assert retry_after({"retry-after": "soon"}) is None
