"""The one place where a model's reply becomes a verdict's fields. Nothing is searched for, guessed or mended."""

import json
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from judges.errors import explain
from judges.judge import Chat, UnusableReply, UseTool, View
from judges.loop import TurnEnding, take_turn
from judges.messages import AssistantMessage, ToolCall, ToolResult, UserMessage
from judges.models.base import ToolSpec
from judges.tasks import Brief
from judges.tools import answered, refused

SUBMIT = "submit_verdict"
WHOLE_FENCE = re.compile(r"```(?:json)?\s*\n(.*)\n```", re.DOTALL)
CAUSES = {
    "length": "the reply reached the output limit; raise max_output_tokens",
    "refusal": "the model refused",
    "invalid": "the provider discarded the reply",
    "overflow": "the conversation outgrew the context window",
    "step_limit": "the judge reached its step limit with no verdict; raise max_steps",
}


class Form(BaseModel):
    """The fields of a structured reply."""

    model_config = ConfigDict(strict=True, extra="forbid", frozen=True)


F = TypeVar("F", bound=BaseModel)


@cache
def strict_schema(form: type[BaseModel]) -> dict[str, Any]:
    """The form's schema as providers' strict modes want it: every field required, none other allowed."""
    schema = form.model_json_schema()
    for node in (schema, *schema.get("$defs", {}).values()):
        node.pop("title", None)
        if "properties" in node:
            node |= {"required": list(node["properties"]), "additionalProperties": False}
            for field in node["properties"].values():
                field.pop("title", None)
                field.pop("default", None)
    return schema


def parse(text: str, form: type[F]) -> F:
    """The whole text must be one JSON object, so that no verdict that it quotes can be taken for its own."""
    fenced = WHOLE_FENCE.fullmatch(text.strip())
    body = fenced[1] if fenced else text
    try:
        json.loads(body, object_pairs_hook=_without_repeats)
        return form.model_validate_json(body, strict=True)
    except ValidationError as error:
        raise UnusableReply(str(explain(error, "the reply")), text) from error
    except (ValueError, RecursionError) as error:
        raise UnusableReply(f"the reply is not one JSON object: {error}", text) from error


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) != len(pairs):
        raise ValueError("a key is given twice")
    return fields


def last_words(chat: Chat) -> str:
    return next((message.text for message in reversed(chat.messages) if isinstance(message, AssistantMessage)), "")


def require_whole(ending: TurnEnding, chat: Chat) -> None:
    if ending != "end":
        raise UnusableReply(CAUSES[ending], last_words(chat), status=ending)


def require_every_criterion(graded: Sequence[str], brief: Brief, reply: BaseModel) -> None:
    expected = [item.id for item in brief.rubric.items]
    if Counter(graded) != Counter(expected):
        raise UnusableReply(f"the reply grades {list(graded)}, not {expected} once each", reply.model_dump_json())


async def ask(view: View, system: str, prompt: str, form: type[F]) -> F:
    """One call, with no tools, whose reply fills `form`."""
    chat = view.chat(system, schema=strict_schema(form))
    chat.messages.append(UserMessage(prompt))
    reply = await chat.next()
    require_whole(reply.stop, chat)
    return parse(reply.message.text, form)


async def investigate(
    view: View,
    system: str,
    prompts: tuple[str, str],
    tools: tuple[ToolSpec, ...],
    use_tool: UseTool,
    form: type[F],
    max_steps: int,
    objection: Callable[[F], str | None] = lambda _: None,
) -> F:
    """Let the model use tools until it submits `form`.

    The verdict is a tool call because some servers drop tool calls when a reply schema is set. `prompts` are the
    request and the one reminder that a model gets if it stops without a verdict. `objection` can send one back.
    """
    chat = view.chat(system, (*tools, ToolSpec(SUBMIT, "Give your verdict.", strict_schema(form), strict=True)))
    submitted: list[F] = []
    may_object = True

    async def use(call: ToolCall) -> ToolResult:
        nonlocal may_object
        if call.name != SUBMIT:
            known = any(tool.name == call.name for tool in tools)
            return await use_tool(call) if known else refused(call, f"there is no tool named {call.name!r}")
        raw = json.dumps(call.arguments) if call.malformed is None else call.malformed
        if submitted:
            raise UnusableReply("the reply holds two verdicts", raw)
        verdict = parse(raw, form)
        if may_object and (cause := objection(verdict)):
            may_object = False
            return refused(call, cause)
        submitted.append(verdict)
        return answered(call, "Recorded.")

    for prompt in prompts:
        require_whole(await take_turn(chat, prompt, use, max_steps, lambda: bool(submitted)), chat)
        if submitted:
            return submitted[0]
        if last_words(chat).lstrip().startswith(("{", "```")):
            break
    return parse(last_words(chat), form)
