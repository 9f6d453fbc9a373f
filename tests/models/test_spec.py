import asyncio

import pytest
from pydantic import ValidationError

from judges.errors import UserError
from judges.models import ModelError, ModelSpec, ScriptedModel, Usage, call, open_model, scripted
from tests.models.samples import HELLO, ask

LOCAL = {"model": "compatible:m", "base_url": "http://127.0.0.1:8080/v1"}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"model": "gpt-6-sol"}, "provider:name"),
        ({"model": "compatible:m"}, "needs a base_url"),
        (LOCAL | {"base_url": "127.0.0.1:8080"}, "http://"),
        (LOCAL | {"base_url": "http://me:SECRET@127.0.0.1/v1"}, "password"),
        (LOCAL | {"api_key_env": "sk-SECRET"}, "not the key itself"),
        (LOCAL | {"params": {"extra_headers": {"a": "SECRET"}}}, "api_key_env"),
        (LOCAL | {"params": {"max_tokens": 5}}, "max_output_tokens"),
        (LOCAL | {"params": {"stream": True}}, "one whole reply"),
        (LOCAL | {"context_window": 10, "max_output_tokens": 10}, "less than"),
        (LOCAL | {"temperature": 0}, "Extra inputs"),
        ({"model": "anthropic:m", "params": {"temperature": 0}}, "no longer takes sampling"),
        ({"model": "openai:m", "params": {"reasoning_effort": "low"}}, "reasoning = "),
    ],
)
def test_mistakes_are_explained(settings, cause):
    with pytest.raises(ValidationError, match=cause) as raised:
        ModelSpec(**settings)
    assert "SECRET" not in str(raised.value)


def test_identity_holds_what_can_change_a_reply():
    plain = ModelSpec(**LOCAL).identity()
    assert ModelSpec(**LOCAL, timeout=1, max_retries=0, api_key_env="K", check_tools=False).identity() == plain
    for change in ({"params": {"temperature": 1}}, {"base_url": "http://127.0.0.1:1"}, {"max_output_tokens": 9}):
        identity = ModelSpec(**LOCAL | change).identity()
        assert plain != identity == ModelSpec(**identity).identity()


def test_an_endpoint_from_the_environment_is_recorded_but_changes_no_record(monkeypatch):
    recorded = ModelSpec(model="openai:m").identity()
    monkeypatch.setenv("OPENAI_BASE_URL", LOCAL["base_url"])
    assert ModelSpec(model="openai:m").identity()["base_url"] == LOCAL["base_url"]
    assert ModelSpec(**recorded).identity() == recorded


def test_vendor_prices_and_windows():
    haiku = ModelSpec(model="anthropic:claude-haiku-4-5")
    assert haiku.window == 200_000
    assert haiku.price(Usage(1000, 10, cache_read=900)) == pytest.approx((100 + 90 + 50) / 1e6)
    assert haiku.price(Usage(1000, cache_write=1000)) == pytest.approx(0.00125)
    for_an_hour = ModelSpec(model=haiku.model, params={"cache_control": {"type": "ephemeral", "ttl": "1h"}})
    assert for_an_hour.price(Usage(1000, cache_write=1000)) == pytest.approx(0.002)
    flex = ModelSpec(model="openai:gpt-5.4", params={"service_tier": "flex"})
    assert flex.price(Usage(1000)) == pytest.approx(ModelSpec(model=flex.model).price(Usage(1000)) / 2)
    assert ModelSpec(**LOCAL | {"model": "compatible:gpt-5.4"}).price(Usage(1000)) is None


def test_a_list_is_played_in_turn():
    async def run():
        model = ScriptedModel(["a", call("greet", name="x"), ModelError("transient", "busy")])
        assert (await model.complete(HELLO)).message.text == "a"
        assert (await model.complete(HELLO)).message.calls[0].arguments == {"name": "x"}
        for cause in ("busy", "used up"):
            with pytest.raises(ModelError, match=cause):
                await model.complete(HELLO)

    asyncio.run(run())


async def echo(request):
    return request.messages[-1].text


def test_a_script_by_import_path():
    assert ask(ModelSpec(model="scripted:tests.models.test_spec:echo")).message.text == "Hello"
    with pytest.raises(UserError, match="scripted:module:function"):
        open_model(ModelSpec(model="scripted:no_such_module:f"))


def test_different_scripts_have_different_identities():
    def saying(text):
        return scripted(lambda request: text)

    specs = [saying("a"), saying("b"), scripted(lambda r: "a"), scripted(lambda r: "b"), scripted(["a"]), scripted([])]
    assert len({spec.model for spec in specs}) == 6
    assert saying("a").identity() == specs[0].identity()
