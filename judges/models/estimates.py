"""Token counts where no tokenizer or server gives them."""

import json
import re

from judges.messages import AssistantMessage, Message, ToolResult
from judges.models.base import Request, Usage

SMALLEST_WINDOW = 2000
"""No server cuts a prompt to less, so a smaller count of its tokens has another cause."""
_PIECE = re.compile(r"[!-/:-@\[-`{-~]?[A-Za-z_\x80-\U0010ffff]+|[0-9]+|[!-/:-@\[-`{-~]+")
"""Words, numbers and runs of punctuation. Tokenizers split text at least this finely."""


def estimate_tokens(text: str) -> int:
    """A token for every four bytes of UTF-8, so that scripts with few letters to a token count for more."""
    size = len(text) if text.isascii() else len(text.encode(errors="replace"))
    return (size + 3) // 4


def estimate_usage(request: Request, reply: AssistantMessage) -> Usage:
    """A call's tokens, marked as estimated."""
    definitions = [[tool.name, tool.description, tool.parameters] for tool in request.tools] or request.schema
    texts = [request.system + (json.dumps(definitions) if definitions else ""), *map(_text, request.messages)]
    return Usage(sum(map(estimate_tokens, texts)), estimate_tokens(_text(reply)), estimated=True)


def was_truncated(request: Request, usage: Usage) -> bool:
    """Whether the server counted fewer tokens than the prompt can have, as Ollama does when it cuts one to fit."""
    if usage.estimated or usage.input < SMALLEST_WINDOW:
        return False
    text = "\n".join([request.system, *map(_text, request.messages)])
    # The first test is cheap, and clears nearly every request.
    return usage.input < estimate_tokens(text) and usage.input < 0.9 * len(_PIECE.findall(text))


def _text(message: Message) -> str:
    text = message.shown if isinstance(message, ToolResult) else message.text
    if isinstance(message, AssistantMessage):
        for call in message.calls:
            text += call.name + (call.malformed or json.dumps(call.arguments, ensure_ascii=False))
    return text
