"""The one agent loop, and how a verdict ends an episode."""

from collections.abc import Callable
from typing import Literal

from judges.judge import Chat, UseTool, Verdict
from judges.messages import UserMessage
from judges.models.base import ModelError
from judges.tools import refused

TurnEnding = Literal[
    "end",
    "length",
    "refusal",
    "invalid",
    "overflow",
    "step_limit",
    "cut_off",
    "timeout",
    "crashed",
    "barred",
    "too_large",
]
"""`timeout` and `crashed` end a user's own agent or a program. `barred` is a provider's policy against the
conversation. `too_large` is work that has outgrown a snapshot."""
EpisodeEnding = Literal["accepted", "exhausted", "stopped", "stalled", "abstained", "error"]


async def take_turn(
    chat: Chat, prompt: str, use_tool: UseTool, max_steps: int, decided: Callable[[], bool] = lambda: False
) -> TurnEnding:
    """Let a model work until it stops calling tools, or `decided` holds. Agents and tool-using judges both run here."""
    chat.messages.append(UserMessage(prompt))
    for _ in range(max_steps):
        try:
            reply = await chat.next()
        except ModelError as error:
            if error.kind == "overflow":
                return "overflow"
            raise
        for call in reply.message.calls:
            # Providers want every call answered, even one from a reply that was cut short.
            usable = reply.stop == "end"
            chat.messages.append(await use_tool(call) if usable else refused(call, "the reply was cut short"))
        if reply.stop != "end" or not reply.message.calls or decided():
            return reply.stop
    return "step_limit"


def ending_after(verdict: Verdict) -> EpisodeEnding | None:
    """How this verdict ends an episode, or None if the agent is to revise the work."""
    if verdict.value == "accept":
        return "accepted"
    if verdict.value == "abstain":
        return "abstained"
    if verdict.value == "error":
        return "error"
    if verdict.stop:
        return "stalled" if verdict.stalled else "stopped"
    return None
