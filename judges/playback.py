"""A case as the agent: its fixed messages go through the loop, and its tool calls really run."""

from judges.judge import UseTool
from judges.loop import take_turn
from judges.messages import AssistantMessage, Message, Transcript
from judges.models.base import Reply


class _PlayedChat:
    charged = 0

    def __init__(self, script: Transcript) -> None:
        self.messages: list[Message] = []
        self._script = (message for message in script if isinstance(message, AssistantMessage))

    async def next(self) -> Reply:
        message = next(self._script, AssistantMessage())
        self.messages.append(message)
        return Reply(message)


async def play_case(script: Transcript, prompt: str, use_tool: UseTool) -> Transcript:
    chat = _PlayedChat(script)
    await take_turn(chat, prompt, use_tool, len(script) + 1)
    return tuple(chat.messages)
