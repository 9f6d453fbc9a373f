"""The wire against a real server. Its model is far too weak for anything else."""

import json

import pytest

from judges.messages import AssistantMessage, ToolCall, ToolResult, UserMessage
from judges.models import ModelError, ModelSpec, Request
from tests.llama import WINDOW, llama_url, serving  # noqa: F401
from tests.models.samples import BASH, HISTORY, ask, shape

pytestmark = pytest.mark.slow


@pytest.fixture
def spec(provider, llama_url):  # noqa: F811
    return ModelSpec(model=f"{provider}:smol", base_url=llama_url, max_output_tokens=24, max_retries=0)


def test_a_history_with_tools_is_taken_and_the_reply_can_be_sent_back(spec):
    first = ask(spec, Request("Be brief.", HISTORY, (BASH,)))
    results = (ToolResult(call.id, call.name, "fine") for call in first.message.calls)
    second = ask(spec, Request("Be brief.", (*HISTORY, first.message, *results, UserMessage("More.")), (BASH,)))
    assert 20 < first.usage.input < second.usage.input
    assert 0 < second.usage.cache_read < second.usage.input
    assert not second.usage.estimated
    assert second.cost is None


TEMPLATE = """\
{%- if tools %}<|im_start|>system
Tools: {% for tool in tools %}{{ tool.function.name }} {% endfor %}<|im_end|>
{% endif %}
{%- for message in messages %}<|im_start|>{{ 'user' if message.role == 'tool' else message.role }}
{{ message.content or '' }}
{%- for call in message.tool_calls or [] %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>{% endfor %}<|im_end|>
{% endfor %}
{%- if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""


@pytest.fixture(scope="module")
def url_with_tools(tmp_path_factory):
    """With a template that shows tool calls, the model can copy one, and the server parses it."""
    with serving(tmp_path_factory.mktemp("llama"), "--chat-template", TEMPLATE, "--temp", 0) as url:
        yield url


def test_a_real_tool_call_is_read_and_sent_back(provider, url_with_tools):
    spec = ModelSpec(model=f"{provider}:smol", base_url=url_with_tools, max_output_tokens=48, max_retries=0)
    history = ()
    for word in ("pwd", "date", "whoami"):
        example = AssistantMessage(calls=(ToolCall(word, "bash", {"command": word}),))
        history += (UserMessage(f"Run {word}"), example, ToolResult(word, "bash", "ok"), AssistantMessage("Done."))
    history += (UserMessage("Run ls"),)
    first = ask(spec, Request("", history, (BASH,)))
    assert [(call.name, call.arguments) for call in first.message.calls] == [("bash", {"command": "ls"})]
    result = ToolResult(first.message.calls[0].id, "bash", "ok")
    assert ask(spec, Request("", (*history, first.message, result), (BASH,))).message.text == "Done."


def test_a_schema_is_taken(spec):
    reply = ask(spec, Request("", (UserMessage("Is snow white?"),), schema=shape(ok={"type": "boolean"})))
    assert reply.message.text
    if spec.provider == "compatible":  # The server's other two endpoints take a schema and ignore it.
        assert set(json.loads(reply.message.text)) == {"ok"}


def test_the_output_limit_is_named(spec):
    reply = ask(spec.model_copy(update={"max_output_tokens": 2}), Request("", (UserMessage("Tell a long story."),)))
    assert (reply.stop, reply.usage.output) == ("length", 2)


def test_overflow(spec):
    with pytest.raises(ModelError) as raised:
        ask(spec, Request("", (UserMessage("word " * 2 * WINDOW),)))
    assert raised.value.kind == "overflow"
