"""Asking a model for a verdict: in one call, or after it has used tools."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress

from pydantic import BaseModel

from judges.judge import Chat, UnusableReply, UseTool, View
from judges.loop import TurnEnding, take_turn
from judges.messages import AssistantMessage, ToolCall, ToolResult, UserMessage
from judges.models import ModelError, ToolSpec, estimate_tokens
from judges.strategies.evidence import EvidenceKind, present
from judges.strategies.forms import F, parse, strict_schema
from judges.tasks import Brief
from judges.tools import answered, refused

SUBMIT = "submit_verdict"
SMALLER_PROMPTS = 6
"""How often the evidence is cut by a third when a server finds the prompt too long."""
CAUSES = {
    "length": "the reply reached the output limit; raise max_output_tokens",
    "refusal": "the model refused",
    "invalid": "the provider discarded the reply",
    "overflow": "the conversation outgrew the context window",
    "step_limit": "the judge reached its step limit with no verdict; raise max_steps",
}


def last_words(chat: Chat) -> str:
    """The text of the model's latest message."""
    return next((message.text for message in reversed(chat.messages) if isinstance(message, AssistantMessage)), "")


def require_whole(ending: TurnEnding, chat: Chat) -> None:
    """Refuse a turn that the model did not end itself."""
    if ending != "end":
        raise UnusableReply(CAUSES[ending], last_words(chat), status=ending)


def covers_rubric(graded: Sequence[str], brief: Brief) -> bool:
    """Whether these ids name each criterion once."""
    return Counter(graded) == Counter(item.id for item in brief.rubric.items)


def require_every_criterion(graded: Sequence[str], brief: Brief, reply: BaseModel) -> None:
    """Refuse a reply that omits, repeats or invents a criterion."""
    if not covers_rubric(graded, brief):
        expected = [item.id for item in brief.rubric.items]
        raise UnusableReply(f"the reply grades {list(graded)}, not {expected} once each", reply.model_dump_json())


async def ask(view: View, system: str, prompt: str, form: type[F]) -> F:
    """One call, with no tools, whose reply fills `form`."""
    chat = view.chat(system, schema=strict_schema(form))
    chat.messages.append(UserMessage(prompt))
    reply = await chat.next()
    if reply.stop == "overflow":
        raise ModelError("overflow", f"the server cut the prompt to {reply.usage.input:,} tokens; raise its window")
    require_whole(reply.stop, chat)
    return parse(reply.message.text, form, prompt)


async def ask_about(
    view: View, kinds: Sequence[EvidenceKind], system: str, request: Callable[[str], str], form: type[F]
) -> tuple[F, tuple[str, ...]]:
    """`ask`, with as much evidence as fits into `request`. Gives the reply, and what was cut from the evidence."""
    room = view.window - estimate_tokens(system + request("") + json.dumps(strict_schema(form)))
    evidence, tries = present(view, kinds, room), 0
    while True:
        try:
            return await ask(view, system, request(evidence), form), evidence.cut
        except ModelError as error:
            # Token counts are estimates, and a local server's window may be smaller than we were told.
            if error.kind != "overflow" or tries == SMALLER_PROMPTS:
                raise
            smaller = present(view, kinds, estimate_tokens(evidence) * 2 // 3)
            if len(smaller) >= len(evidence):
                raise
            evidence, tries = smaller, tries + 1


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

    async def turn(prompt: str) -> None:
        require_whole(await take_turn(chat, prompt, use, max_steps, lambda: bool(submitted)), chat)

    def given() -> F:
        if submitted:
            return submitted[0]
        shown = "\n".join(message.text for message in chat.messages if not isinstance(message, AssistantMessage))
        return parse(last_words(chat), form, shown)

    request, reminder = prompts
    await turn(request)
    with suppress(UnusableReply):
        return given()
    await turn(reminder)
    return given()
