"""Token counts where no tokenizer or server gives them."""

import json

from judges.messages import AssistantMessage, Message, ToolResult
from judges.models.base import Request, Usage


def estimate_tokens(text: str) -> int:
    """A token for every four bytes of UTF-8, so that scripts with few letters to a token count for more."""
    size = len(text) if text.isascii() else len(text.encode(errors="replace"))
    return (size + 3) // 4


def estimate_usage(request: Request, reply: AssistantMessage) -> Usage:
    definitions = [[tool.name, tool.description, tool.parameters] for tool in request.tools] or request.schema
    preamble = request.system + (json.dumps(definitions) if definitions else "")
    return Usage(estimate_tokens(preamble) + sum(map(_tokens, request.messages)), _tokens(reply), estimated=True)


def _tokens(message: Message) -> int:
    text = message.shown if isinstance(message, ToolResult) else message.text
    if isinstance(message, AssistantMessage):
        for call in message.calls:
            text += call.name + (call.malformed or json.dumps(call.arguments, ensure_ascii=False))
    return estimate_tokens(text)
